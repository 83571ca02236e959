"""The split TClonesArrays of a Delphes tree, read as flat columns, and the references between them."""

import struct
from bisect import bisect_left, bisect_right
from functools import cached_property
from typing import Any

import awkward as ak
import deflate
import numpy as np

from jetloom.errors import JetloomError, suggest
from jetloom.ragged import Array, Ragged, kernel, offsets_of
from jetloom.readers.stores import Tree

ID_BITS = 0xFFFFFF  # the top byte of a unique ID numbers the process that wrote it, and references lack it


class Clones:
    """One collection, such as `Track`."""

    def __init__(self, path: str, tree: Any, branch: Any) -> None:
        self.name: str = branch.name
        self.kind: str = branch.member("fClonesName")
        self._path, self._tree = path, tree
        self._branches = {leaf.name.removeprefix(f"{self.name}."): leaf for leaf in branch.branches}
        self._last_basket: dict[str, tuple[int, bytes]] = {}

    def __contains__(self, field: str) -> bool:
        return field in self._branches

    def require(self, *fields: str) -> None:
        for field in fields:
            if field not in self:
                near = suggest(f"{self.name}.{field}", [f"{self.name}.{other}" for other in self._branches])
                raise JetloomError(f"{self._path} lacks the branch {self.name}.{field}. {near} Write it with the card.")

    @cached_property
    def _offsets(self) -> Array:
        return offsets_of(self._tree[f"{self.name}_size"].array(library="np"))

    def read(self, start: int, stop: int, **fields: str) -> Ragged:
        """The entries `start:stop`, with `column="Field"` for each column wanted."""
        self.require(*fields.values())
        offsets = self._offsets[start : stop + 1] - self._offsets[start]
        return Ragged(offsets, {column: self._values(field, start, stop) for column, field in fields.items()})

    def references(self, field: str, start: int, stop: int) -> Ragged:
        """A TRef or TRefArray field: one row for each object, with the `id` of each object that it points at."""
        self.require(field)
        records = ak.flatten(self._branches[field].array(entry_start=start, entry_stop=stop))
        if "ref" in records.fields:
            return Ragged(np.arange(len(records) + 1), {"id": records.ref.to_numpy() & ID_BITS})
        return Ragged.from_counts(ak.num(records.refs).to_numpy(), {"id": ak.ravel(records.refs).to_numpy() & ID_BITS})

    def _values(self, field: str, start: int, stop: int) -> Array:
        # Delphes writes a basket every few events, and uproot's bookkeeping for each costs more than inflating it.
        branch = self._branches[field]
        dtype, edges = branch.interpretation.content.from_dtype, branch.entry_offsets
        first, end = bisect_right(edges, start) - 1, bisect_left(edges, stop)
        data = b"".join([self._basket(field, number) for number in range(first, end)])
        skipped, count = np.diff(self._offsets[[edges[first], start, stop]])
        values: Array = np.frombuffer(data, dtype, count, skipped * dtype.itemsize).astype(dtype.newbyteorder("="))
        return values

    def _basket(self, field: str, number: int) -> bytes:
        if self._last_basket.get(field, (-1,))[0] != number:
            self._last_basket[field] = number, _payload(self._branches[field], number)
        return self._last_basket[field][1]


def collections_of(store: Tree) -> dict[str, Clones]:
    """By name; of two with one name, the first."""
    found: dict[str, Clones] = {}
    for branch in store.tree.branches:
        if branch.member("fClonesName", none_if_missing=True):
            found.setdefault(branch.name, Clones(store.path, store.tree, branch))
    return found


def _payload(branch: Any, number: int) -> Any:
    """A basket's data. One block of zlib, Delphes's way, is inflated here; uproot does the rest."""
    if number < branch.member("fWriteBasket"):
        raw = memoryview(branch.basket_chunk_cursor(number)[0].raw_data)
        size, key_size = struct.unpack_from(">i4xh", raw, 6)
        if bytes(raw[key_size : key_size + 2]) == b"ZL" and size <= 0xFFFFFF:
            (last,) = struct.unpack_from(">i", raw, key_size - 5)
            return memoryview(deflate.zlib_decompress(raw[key_size + 9 :], size))[: last - key_size]
    return branch.basket(number).data


def resolve(targets: Ragged, wanted: Array, offsets: Array) -> Array:
    """The flat index of the target whose `id` each of `wanted` is, or -1. `offsets` marks out their events."""
    return _resolve(targets.offsets, (targets["id"] & ID_BITS).astype(np.int32), offsets, wanted.astype(np.int32))


@kernel
def _resolve(target_offsets: Array, ids: Array, offsets: Array, wanted: Array) -> Array:
    found = np.full(len(wanted), -1)
    latest = np.full(ids.max() + 1 if len(ids) else 0, -1)
    for event in range(len(offsets) - 1):
        for target in range(target_offsets[event + 1] - 1, target_offsets[event] - 1, -1):
            latest[ids[target]] = target  # backwards, so that the first holder of an ID wins
        for item in range(offsets[event], offsets[event + 1]):
            if 0 < wanted[item] < len(latest) and latest[wanted[item]] >= target_offsets[event]:
                found[item] = latest[wanted[item]]
    return found
