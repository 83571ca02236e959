"""From events and the jets that a recipe found in them to rows of the graph table."""

from dataclasses import dataclass, replace

import numpy as np

from jetloom.cutflow import READ, Cutflow
from jetloom.physics import hashing
from jetloom.physics.features import derive
from jetloom.physics.origins import track_truth
from jetloom.ragged import Array, Columns, Ragged
from jetloom.readers.records import KINEMATICS, Events
from jetloom.table import Table

NOT_FINITE = "a value that is not finite"


@dataclass(frozen=True)
class Jets:
    """The jets of each event, and for each kind of node the flat `index` of each jet's nodes."""

    jets: Ragged
    links: dict[str, Ragged]

    def without(self, kind: str) -> "Jets":
        return replace(self, links={other: links for other, links in self.links.items() if other != kind})


def members(owner: Array, n_jets: int) -> Ragged:
    """Links, from the flat index of the jet (or -1) that each node belongs to."""
    return Ragged.from_rows(owner, n_jets, {"index": np.arange(len(owner))})


def jet_table(events: Events, found: Jets, file_id: int, first_entry: int, cutflow: Cutflow) -> Table:
    """One row for each jet, its nodes by falling pT. Jets and nodes that are not finite are dropped and counted."""
    jets, event = found.jets, found.jets.row
    scalars: Columns = jets.columns | {name: jets[name].astype(np.float32, copy=False) for name in KINEMATICS}
    scalars |= {
        "weight": events.weight[event].astype(np.float64),
        "file_id": np.full(jets.n_items, file_id, np.int64),
        "entry": first_entry + event,
        "jet_index": jets.place.astype(np.int32),
        "event_id": event_ids(events)[event],
    }
    table = Table(jets.n_items, scalars)
    cutflow.count("jet", READ, table.n_rows)
    for kind, source in (("track", events.tracks), ("part", events.parts)):
        if source is None or kind not in found.links:
            continue
        links = found.links[kind]
        links = links.descending(source["pt"][links["index"]])
        nodes = source.pick(links["index"], links.offsets)
        if "particle" in nodes:
            link = nodes.columns.pop("particle")
            assert events.particles is not None
            nodes = nodes.with_columns(**track_truth(link, event[nodes.row], nodes.offsets, events.particles))
        table = table.with_nodes(kind, derive(kind, nodes, scalars))
        cutflow.count(kind, READ, nodes.n_items)

    table = cutflow.cut_jets(table, NOT_FINITE, _finite({name: table[name] for name in (*KINEMATICS, "weight")}))
    for kind in list(table.nodes):
        table = cutflow.cut_nodes(table, kind, NOT_FINITE, _finite(table.nodes[kind].columns))
    return table


def _finite(columns: Columns) -> Array:
    finite: Array = np.logical_and.reduce(
        [np.isfinite(values) for values in columns.values() if values.dtype.kind == "f"]
    )
    return finite


def event_ids(events: Events) -> Array:
    """What identifies each event, whatever its file is called and whichever detector saw it: its generator record.

    Without one, it is what was measured.
    """
    if (particles := events.particles) is not None:
        hashes = hashing.mix(particles["pid"].astype(np.int64) << 32 | particles["pt"].view(np.uint32))
        ids = hashing.row_hashes(particles, hashes * (particles["pid"] != 0))
    else:
        ids = np.zeros(len(events.weight), np.uint64)
    if not ids.all():
        seen = next(items for items in (events.jets, events.parts) if items is not None)
        ids = np.where(ids > 0, ids, hashing.row_hashes(seen, hashing.mix(seen["pt"], seen["eta"], seen["phi"])))
    return ids.view(np.int64)
