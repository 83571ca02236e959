"""The `flavour` recipe: a file's own jets, with the tracks and labels that it stores, or else those by distance."""

from jetloom.graphs.rows import Jets, members
from jetloom.physics.kinematics import nearest
from jetloom.physics.labels import cone_labels, origin_flags
from jetloom.physics.tracking import association_cone
from jetloom.readers.records import Events

RADIUS = 0.4


def flavour_jets(events: Events) -> Jets:
    jets, links = events.jets, dict(events.links)
    assert jets is not None
    if events.tracks is not None and "track" not in links:
        links["track"] = members(nearest(jets, events.tracks, association_cone(jets["pt"])), jets.n_items)
    if events.particles is not None:
        jets = jets.with_columns(**cone_labels(jets, events.particles), **origin_flags(jets, events.particles, RADIUS))
    return Jets(jets, links)
