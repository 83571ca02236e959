"""Rows of varying length, held as flat columns: the particles of events, or the tracks of jets."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Columns = dict[str, Array]
_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile a loop over flat columns with numba, once for each installation."""
    import numba

    return cast(_Function, numba.njit(cache=True, nogil=True)(function))


def offsets_of(counts: Array) -> Array:
    """Where each row starts, and where the last one ends.

    >>> offsets_of(np.array([2, 0, 3])).tolist()
    [0, 2, 2, 5]
    """
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])


def spans(starts: Array, counts: Array) -> Array:
    """The ranges `start .. start + count`, one after another.

    >>> spans(np.array([7, 2]), np.array([2, 3])).tolist()
    [7, 8, 2, 3, 4]
    """
    offsets = offsets_of(counts)
    index: Array = np.repeat(starts - offsets[:-1], counts) + np.arange(offsets[-1])
    return index


@dataclass(frozen=True)
class Ragged:
    """Row `r` holds the items `offsets[r]:offsets[r + 1]` of every column."""

    offsets: Array
    columns: Columns

    @classmethod
    def from_counts(cls, counts: Array, columns: Columns) -> Ragged:
        return cls(offsets_of(counts), columns)

    @classmethod
    def from_rows(cls, row: Array, n_rows: int, columns: Columns) -> Ragged:
        """Group items by their `row`, keeping their order. Items of row -1 are left out."""
        index = np.flatnonzero(row >= 0)
        index = index[np.argsort(row[index], kind="stable")]
        offsets = offsets_of(np.bincount(row[index], minlength=n_rows))
        return cls(offsets, columns).pick(index, offsets)

    @classmethod
    def merge(cls, parts: Sequence[Ragged]) -> Ragged:
        """Join collections of the same events, row by row."""
        if len(parts) == 1:
            return parts[0]
        columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0].columns}
        return cls.from_rows(np.concatenate([part.row for part in parts]), parts[0].n_rows, columns)

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    @property
    def n_rows(self) -> int:
        return len(self.offsets) - 1

    @property
    def n_items(self) -> int:
        return int(self.offsets[-1])

    @cached_property
    def counts(self) -> Array:
        return np.diff(self.offsets)

    @cached_property
    def row(self) -> Array:
        """The row of each item."""
        return np.repeat(np.arange(self.n_rows), self.counts)

    @property
    def place(self) -> Array:
        """The position of each item within its row."""
        place: Array = np.arange(self.n_items) - self.offsets[self.row]
        return place

    def sum(self, values: Array) -> Array:
        return np.bincount(self.row, values, minlength=self.n_rows).astype(np.float64, copy=False)

    def with_columns(self, **columns: Array) -> Ragged:
        return Ragged(self.offsets, self.columns | columns)

    def only(self, *names: str) -> Ragged:
        return Ragged(self.offsets, {name: self[name] for name in names})

    def indices(self) -> Ragged:
        """The same rows, with each item's flat `index` as the only column."""
        return Ragged(self.offsets, {"index": np.arange(self.n_items)})

    def pick(self, index: Array, offsets: Array) -> Ragged:
        """The items at `index`, in the rows that `offsets` marks out."""
        return Ragged(offsets, {name: values.take(index, axis=0) for name, values in self.columns.items()})

    def keep(self, wanted: Array) -> Ragged:
        """The same rows, with only the items where `wanted` is true."""
        index = np.flatnonzero(wanted)
        return self if len(index) == self.n_items else self.pick(index, np.searchsorted(index, self.offsets))

    def take_rows(self, rows: Array) -> Ragged:
        counts = self.counts[rows]
        return self.pick(spans(self.offsets[rows], counts), offsets_of(counts))

    def descending(self, key: Array) -> Ragged:
        """Each row's items by falling `key`; ties keep their order."""
        # A float32's bits, flipped as below, sort as the number does: one integer sort orders rows and keys.
        bits = (-key.astype(np.float32) + np.float32(0)).view(np.int32)
        bits ^= bits >> 31 & 0x7FFFFFFF
        keys, room = (self.row << 32) + bits, int(self.counts.max(initial=0)).bit_length()
        if self.n_rows.bit_length() + room > 31:
            return self.pick(np.argsort(keys, kind="stable"), self.offsets)
        # Sorting values is several times as fast as sorting indices, so each carries its place in its lowest bits.
        place = np.sort(keys << room | self.place) & (1 << room) - 1
        return self.pick(self.offsets[self.row] + place, self.offsets)
