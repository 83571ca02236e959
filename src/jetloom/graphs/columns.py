"""The columns that a skim will have, known before it runs."""

from jetloom.physics.features import derivable
from jetloom.readers.records import Contents, Reading
from jetloom.study.recipes import BOOKKEEPING, FLAGS, TRACK_TRUTH, Recipe


def skim_columns(contents: Contents, recipe: Recipe, reading: Reading) -> list[str]:
    names = [*contents.jet, *BOOKKEEPING]
    if contents.particles:
        names += [*recipe.labels, *FLAGS, *(TRACK_TRUTH if contents.track else ())]
    for kind, measured in (("track", contents.track), ("part", contents.part if reading.constituents else ())):
        names += [f"{kind}_{name}" for name in (*measured, *derivable(kind, measured))]
    return list(dict.fromkeys(names))
