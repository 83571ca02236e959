"""Working through chunks in order: in this process, or on the Dask workers that JETLOOM_DASK describes."""

import os
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from math import ceil
from typing import Protocol, TypeVar, cast

VARIABLE = "JETLOOM_DASK"
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_held = threading.local()


class Map(Protocol):
    """As the built-in `map`: in order, and never far ahead of its consumer."""

    def __call__(self, function: Callable[[_Item], _Result], items: Iterable[_Item], /) -> Iterator[_Result]: ...


@contextmanager
def mapping() -> Iterator[Map]:
    if settings := os.environ.get(VARIABLE):
        from jetloom.graphs.workers import dask_map

        with dask_map(settings) as spread:
            yield spread
        return
    try:
        yield map
    finally:
        _release()


def spans(n_entries: int, target: int) -> list[tuple[int, int]]:
    """Even chunks of about `target` entries, by coffea's rule. A file of no entries has one, which gives its columns.

    >>> spans(10, 3), spans(0, 3)
    ([(0, 4), (4, 8), (8, 10)], [(0, 0)])
    """
    size = max(ceil(n_entries / max(round(n_entries / target), 1)), 1)
    return [(start, min(start + size, n_entries)) for start in range(0, max(n_entries, 1), size)]


def kept_open(key: Hashable, opening: Callable[[], AbstractContextManager[_Result]]) -> _Result:
    """Each thread keeps its latest file open, since opening one can cost as much as a chunk of it.

    Workers may outlive a job, so `key` must be one that no other job uses.
    """
    if getattr(_held, "key", None) != key:
        _release()
        _held.stack = ExitStack()
        _held.file, _held.key = _held.stack.enter_context(opening()), key
    return cast(_Result, _held.file)


def _release() -> None:
    with getattr(_held, "stack", ExitStack()):
        vars(_held).clear()
