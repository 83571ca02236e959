"""The columns that a skim will have, known before it runs."""

from jetloom.physics.features import derivable
from jetloom.readers.records import Contents, Reading
from jetloom.study.recipes import BOOKKEEPING, TRACK_TRUTH, Recipe


def skim_columns(contents: Contents, recipe: Recipe, reading: Reading) -> list[str]:
    names = [*contents.jet, *recipe.columns, *BOOKKEEPING]
    if contents.particles:
        names += [*recipe.labels, *recipe.flags, *(TRACK_TRUTH if contents.track else ())]
    with_parts = reading.constituents and not recipe.clusters_tracks
    for kind, measured in (("track", contents.track), ("part", contents.part if with_parts else ())):
        names += [f"{kind}_{name}" for name in (*measured, *derivable(kind, measured))]
    return list(dict.fromkeys(names))
