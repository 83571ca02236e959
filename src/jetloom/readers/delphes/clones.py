"""The split TClonesArrays of a Delphes tree, read as flat columns, and the references between them."""

import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import deflate
import numpy as np

from jetloom.errors import JetloomError, UnreadableError, suggest
from jetloom.ragged import Array, Ragged, kernel, offsets_of
from jetloom.readers.stores import Tree, decoding

ID_BITS = 0xFFFFFF  # the top byte of a unique ID numbers the process that wrote it, and references lack it
_REFERENCE = np.dtype([("version", ">u2"), ("id", ">i4"), ("bits", ">u4"), ("process", ">u2")])  # a stored TRef


class Clones:
    """One collection, such as `Track`. Its own branch holds the number of objects in each event."""

    def __init__(self, path: str, branch: Any) -> None:
        self.name: str = branch.name
        self.kind: str = branch.member("fClonesName")
        self._path, self._branch = path, branch
        self._branches = {leaf.name.removeprefix(f"{self.name}."): leaf for leaf in branch.branches}
        self._edges: dict[str, list[int]] = {}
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
        with decoding(self._path):
            data = b"".join(_payload(self._branch, number) for number in range(self._branch.num_baskets))
            return offsets_of(np.frombuffer(data, ">u4", self._branch.num_entries))

    def read(self, start: int, stop: int, **fields: str) -> Ragged:
        """The entries `start:stop`, with `column="Field"` for each column wanted."""
        self.require(*fields.values())
        offsets = self._offsets[start : stop + 1] - self._offsets[start]
        return Ragged(offsets, {column: self._values(field, start, stop) for column, field in fields.items()})

    def references(self, field: str, start: int, stop: int) -> Ragged:
        """A TRef or TRefArray field: one row for each object, with the `id` of each object that it points at."""
        self.require(field)
        if field == "Particle":  # Delphes names its TRefArrays in the plural
            ids = self._values(field, start, stop, _REFERENCE, "id") & ID_BITS
            return Ragged(np.arange(len(ids) + 1), {"id": ids})
        baskets = list(self._baskets(field, start, stop))
        data, count = b"".join(data for _, _, data in baskets), int(self._offsets[stop] - self._offsets[start])
        offsets, ids = _reference_arrays(np.frombuffer(data, np.uint8), -baskets[0][0] if baskets else 0, count)
        if offsets[-1] < 0:
            raise self._damaged(field)
        return Ragged(offsets, {"id": ids})

    def _values(self, field: str, start: int, stop: int, record: Any = None, member: str | None = None) -> Array:
        """A field of numbers, or one `member` of a field of records."""
        record = record or self._branches[field].interpretation.content.from_dtype
        dtype = (record[member] if member else record).newbyteorder("=")
        values = np.empty(self._offsets[stop] - self._offsets[start], dtype)
        for first, end, data in self._baskets(field, start, stop):
            if len(data) != (end - first) * record.itemsize:
                raise self._damaged(field)
            stored = np.frombuffer(data, record)[max(-first, 0) : len(values) - first]
            values[max(first, 0) : end] = stored[member] if member else stored
        return values

    def _baskets(self, field: str, start: int, stop: int) -> Iterator[tuple[int, int, Any]]:
        """Those that hold these entries, each after the range of its objects, counted from the first of `start`.

        Delphes writes a basket every few events, and uproot's bookkeeping for each costs more than inflating it.
        """
        with decoding(self._path):
            if field not in self._edges:
                self._edges[field] = self._branches[field].entry_offsets
            edges = self._edges[field]
            first, end = bisect_right(edges, start) - 1, bisect_left(edges, stop)
            bounds = (self._offsets[edges[first : end + 1]] - self._offsets[start]).tolist()
            for number in range(first, end):
                if self._last_basket.get(field, (-1,))[0] != number:
                    self._last_basket[field] = number, _payload(self._branches[field], number)
                yield bounds[number - first], bounds[number - first + 1], self._last_basket[field][1]

    def _damaged(self, field: str) -> UnreadableError:
        return UnreadableError(f"{self._path} cannot be read ({self.name}.{field} is damaged). Copy or make it again.")


def collections_of(store: Tree) -> dict[str, Clones]:
    """By name; of two with one name, the first."""
    found: dict[str, Clones] = {}
    for branch in store.tree.branches:
        if branch.member("fClonesName", none_if_missing=True):
            found.setdefault(branch.name, Clones(store.path, branch))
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


@kernel
def _reference_arrays(data: Array, skipped: int, count: int) -> tuple[Array, Array]:
    """The offsets and IDs of `count` stored TRefArrays. The last offset is -1 if the bytes run out.

    Each is its length (4 bytes), 12 of versions and flags, a name after its own length (1), 10 more, then the IDs.
    """
    offsets, ids = np.zeros(count + 1, np.int64), np.empty(len(data) // 4, np.int32)
    at = filled = 0
    for number in range(-skipped, count):
        end = at + 4 + (data[at + 1] * 65536 + data[at + 2] * 256 + data[at + 3] if at + 17 <= len(data) else len(data))
        if end > len(data):
            offsets[-1] = -1
            break
        if number >= 0:
            for place in range(at + 27 + data[at + 16], end - 3, 4):
                ids[filled], filled = data[place + 1] * 65536 + data[place + 2] * 256 + data[place + 3], filled + 1
            offsets[number + 1] = filled
        at = end
    return offsets, ids[:filled]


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
