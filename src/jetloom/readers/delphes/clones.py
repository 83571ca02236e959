"""The split TClonesArrays of a Delphes tree, read as flat columns, and the references between them."""

from bisect import bisect_left, bisect_right
from functools import cached_property

import numpy as np

from jetloom.errors import JetloomError, UnreadableError, suggest
from jetloom.loops import loop
from jetloom.ragged import Array, Ragged, offsets_of
from jetloom.readers.rootfile import Branch
from jetloom.readers.stores import Tree, decoding

ID_BITS = 0xFFFFFF  # the top byte of a unique ID numbers the process that wrote it, and references lack it
_REFERENCE = np.dtype([("version", ">u2"), ("id", ">u4"), ("bits", ">u4"), ("process", ">u2")])  # a stored TRef
_TYPES = {1: "i1", 2: "i2", 3: "i4", 5: "f4", 8: "f8", 11: "u1", 12: "u2", 13: "u4", 16: "i8", 17: "u8", 18: "?"}


class Clones:
    """One collection, such as `Track`. Its own branch holds the number of objects in each event."""

    def __init__(self, store: Tree, branch: Branch, n_entries: int) -> None:
        self.name, self.kind = branch.name, branch.clones
        self._store, self._n_entries = store, n_entries
        self._branches = {leaf.name.removeprefix(f"{self.name}."): leaf for leaf in branch.branches} | {"": branch}
        self._last_basket: dict[str, tuple[int, memoryview]] = {}

    def __contains__(self, field: str) -> bool:
        return field in self._branches

    def require(self, *fields: str) -> None:
        for field in fields:
            if field not in self:
                near = suggest(f"{self.name}.{field}", [f"{self.name}.{other}" for other in self._branches if other])
                raise JetloomError(
                    f"{self._store.path} lacks the branch {self.name}.{field}. {near} Write it with the card."
                )

    @cached_property
    def _offsets(self) -> Array:
        data = b"".join(self._basket("", number) for number in range(len(self._edges("")) - 1))
        if len(data) != 4 * self._n_entries or (counts := np.frombuffer(data, ">i4")).min(initial=0) < 0:
            raise self._damaged("")
        return offsets_of(counts)

    def read(self, start: int, stop: int, **fields: str) -> Ragged:
        """The entries `start:stop`, with `column="Field"` for each column wanted."""
        self.require(*fields.values())
        offsets = self._offsets[start : stop + 1] - self._offsets[start]
        return Ragged(offsets, {column: self._numbers(field, start, stop) for column, field in fields.items()})

    def references(self, field: str, start: int, stop: int) -> Ragged:
        """A TRef or TRefArray field: one row for each object, with the `id` of each object that it points at."""
        self.require(field)
        if field == "Particle":  # Delphes names its TRefArrays in the plural
            stored = np.frombuffer(b"".join(self._pieces(field, start, stop, _REFERENCE.itemsize)), _REFERENCE)
            return Ragged(np.arange(len(stored) + 1), {"id": (stored["id"] & ID_BITS).astype(np.int32)})
        baskets = self._baskets(field, start, stop)
        data = np.frombuffer(b"".join(data for _, _, data in baskets), np.uint8)
        skipped = self._offsets[start] - baskets[0][0] if baskets else 0
        offsets = np.zeros(self._offsets[stop] - self._offsets[start] + 1, np.int64)
        _reference_arrays(data, np.int64(skipped), offsets, ids := np.empty(len(data) // 4, np.int32))
        if offsets[-1] < 0:
            raise self._damaged(field)
        return Ragged(offsets, {"id": ids[: offsets[-1]]})

    def _numbers(self, field: str, start: int, stop: int) -> Array:
        dtype = np.dtype(_TYPES[self._branches[field].type_code])
        values, at = np.empty(self._offsets[stop] - self._offsets[start], dtype), 0
        for piece in self._pieces(field, start, stop, dtype.itemsize):
            part = values[at : (at := at + len(piece) // dtype.itemsize)]
            if dtype.itemsize == 4:
                _swap_bytes(np.frombuffer(piece, np.uint32), part.view(np.uint32))
            else:
                part[:] = np.frombuffer(piece, dtype.newbyteorder(">"))
        return values

    def _pieces(self, field: str, start: int, stop: int, size: int) -> list[memoryview]:
        """The bytes of these entries, for a field of `size` bytes an object."""
        pieces = []
        for first, end, data in self._baskets(field, start, stop):
            if len(data) != (end - first) * size:
                raise self._damaged(field)
            pieces.append(data[max(self._offsets[start] - first, 0) * size : (self._offsets[stop] - first) * size])
        return pieces

    def _baskets(self, field: str, start: int, stop: int) -> list[tuple[int, int, memoryview]]:
        """Those that hold these entries, each after the range of its objects."""
        edges = self._edges(field)
        numbers = range(bisect_right(edges, start) - 1, bisect_left(edges, stop))
        return [(self._offsets[edges[n]], self._offsets[edges[n + 1]], self._basket(field, n)) for n in numbers]

    def _edges(self, field: str) -> tuple[int, ...]:
        edges = self._branches[field].edges
        return edges if edges[-1] >= self._n_entries else (*edges, self._n_entries)

    def _basket(self, field: str, number: int) -> memoryview:
        branch = self._branches[field]
        if self._last_basket.get(field, (-1,))[0] != number:
            with decoding(self._store.path):
                if number < len(branch.baskets):
                    data = self._store.root.basket(*branch.baskets[number])
                else:  # a job that was cut short leaves its last entries in the tree's own record
                    data = memoryview(b"".join(held.data for held in self._store.tree[branch.name].embedded_baskets))
            self._last_basket[field] = number, data
        return self._last_basket[field][1]

    def _damaged(self, field: str) -> UnreadableError:
        branch = self._branches[field].name
        return UnreadableError(f"{self._store.path} cannot be read ({branch} is damaged). Copy or make it again.")


@loop
def _swap_bytes(stored: Array, values: Array) -> None:
    """Several times as fast as numpy's."""
    for at in range(len(values)):
        word = stored[at]
        values[at] = (word >> 24) | (word >> 8 & 0xFF00) | (word << 8 & 0xFF0000) | (word << 24)


@loop
def _reference_arrays(data: Array, skipped: np.int64, offsets: Array, ids: Array) -> None:
    """The offsets and IDs of stored TRefArrays, after the first `skipped`. The last offset is -1 if the bytes run out.

    Each is its length (4 bytes), 12 of versions and flags, a name after its own length (1), 10 more, then the IDs.
    """
    at = filled = 0
    for number in range(-skipped, len(offsets) - 1):
        end = at + 4 + (data[at + 1] * 65536 + data[at + 2] * 256 + data[at + 3] if at + 17 <= len(data) else len(data))
        if end > len(data):
            offsets[-1] = -1
            break
        if number >= 0:
            for place in range(at + 27 + data[at + 16], end - 3, 4):
                ids[filled], filled = data[place + 1] * 65536 + data[place + 2] * 256 + data[place + 3], filled + 1
            offsets[number + 1] = filled
        at = end


def resolve(targets: Ragged, wanted: Array, offsets: Array) -> Array:
    """The flat index of the target whose `id` each of `wanted` is, or -1. `offsets` marks out their events."""
    ids, found = (targets["id"] & ID_BITS).astype(np.int32), np.full(len(wanted), -1)
    latest = np.full(ids.max(initial=0) + 1, -1)
    _resolve(targets.offsets, ids, offsets, wanted.astype(np.int32, copy=False), latest, found)
    return found


@loop
def _resolve(target_offsets: Array, ids: Array, offsets: Array, wanted: Array, latest: Array, found: Array) -> None:
    for event in range(len(offsets) - 1):
        for target in range(target_offsets[event + 1] - 1, target_offsets[event] - 1, -1):
            latest[ids[target]] = target  # backwards, so that the first holder of an ID wins
        for item in range(offsets[event], offsets[event + 1]):
            if 0 < wanted[item] < len(latest) and latest[wanted[item]] >= target_offsets[event]:
                found[item] = latest[wanted[item]]
