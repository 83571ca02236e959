"""The split into training, validation and test events, and the check that no event is there twice."""

from collections.abc import Sequence

import numpy as np

from jetloom.errors import JetloomError
from jetloom.physics.hashing import uniform
from jetloom.ragged import Array
from jetloom.study.tables import SPLITS, Split

TRAIN, VALIDATION, TEST = range(len(SPLITS))


def split_of(event_id: Array, fractions: Split) -> Array:
    """Each event's place in SPLITS, from its identity alone. A change of the validation share moves no test event."""
    return np.select(
        [uniform(event_id, 0) < edge for edge in (fractions.test, fractions.test + fractions.validation)],
        [TEST, VALIDATION],
        TRAIN,
    ).astype(np.int8)


def refuse_duplicates(sample: str, paths: Sequence[str], event_ids: Sequence[Array]) -> None:
    """`event_ids` holds the identities of each file's events."""
    ids = np.sort(np.concatenate(event_ids))
    repeated = ids[1:][ids[1:] == ids[:-1]]
    if len(repeated):
        holders = [path for path, own in zip(paths, event_ids, strict=True) if repeated[0] in own]
        raise JetloomError(
            f"Sample {sample!r} has {len(repeated)} events twice, for one in {' and '.join(holders[:3])}. Jobs that "
            "shared a seed make the same events: remove the copies, or make them again with their own seeds."
        )
