"""The split into training, validation and test events, and the check that no event is there twice."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jetloom.errors import JetloomError
from jetloom.graphs.spool import Spool
from jetloom.physics.hashing import uniform
from jetloom.ragged import Array
from jetloom.study.tables import SPLITS, Split

TRAIN, VALIDATION, TEST = range(len(SPLITS))
_SORTED_AT_ONCE = 20_000_000


def split_of(event_id: Array, fractions: Split) -> Array:
    """Each event's place in SPLITS, from its identity alone. A change of the validation share moves no test event."""
    return np.select(
        [uniform(event_id, 0) < edge for edge in (fractions.test, fractions.test + fractions.validation)],
        [TEST, VALIDATION],
        TRAIN,
    ).astype(np.int8)


def refuse_duplicates(sample: str, files: Sequence[dict[str, Any]], events: Spool) -> None:
    """`files` are as in a skim's footer. `events` holds arrays [2, events] of their hashes and their files' IDs."""
    repeated, rounds = [], np.uint64(events.size // _SORTED_AT_ONCE + 1)
    for remainder in range(rounds):
        ids = np.concatenate([ids[ids % rounds == remainder] for ids, _ in events])
        ids.sort()
        repeated.append(ids[1:][ids[1:] == ids[:-1]])
    if len(twice := np.concatenate(repeated)):
        holding = {int(file_id) for ids, file_ids in events for file_id in file_ids[ids == twice[0]]}
        holders = [file["path"] for file in files if file["file_id"] in holding]
        raise JetloomError(
            f"Sample {sample!r} has {len(twice)} events twice, for one in {' and '.join(holders[:3])}. Jobs that "
            "shared a seed make the same events: remove the copies, or make them again with their own seeds."
        )
