"""The little of ROOT's format that a Delphes skim needs: the keys of a file, and where a tree's baskets are.

Importing uproot, and its reading of every branch and leaf, would be a third of that skim. It is the tests' reference
for this, and reads all else.
"""

import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import deflate

Fetch = Callable[[int, int], Any]  # the bytes of a file, from a start and a size
_COUNTED, _NEW_CLASS, _CLASS = 0x40000000, 0xFFFFFFFF, 0x80000000  # in the word before an object
_LARGEST_BLOCK = 0xFFFFFF


class _Cursor:
    def __init__(self, data: Any, at: int = 0) -> None:
        self.data, self.at = data, at

    def take(self, layout: str) -> tuple[Any, ...]:
        start, self.at = self.at, self.at + struct.calcsize(f">{layout}")
        return struct.unpack_from(f">{layout}", self.data, start)

    def text(self) -> str:
        (size,) = self.take("B")
        (size,) = self.take("i") if size == 255 else (size,)
        return str(self.take(f"{size}s")[0], errors="surrogateescape")

    def enter(self) -> tuple[int, int]:
        """The version of the object that starts here, and where it ends."""
        size, version = self.take("Ih")
        return version, self.at - 2 + size - _COUNTED

    def skip(self, objects: int) -> None:
        for _ in range(objects):
            self.at = self.enter()[1]


@dataclass(frozen=True)
class Key:
    kind: str
    start: int
    size: int
    header_size: int


@dataclass(frozen=True)
class Branch:
    """Basket `n` holds the entries `edges[n]:edges[n + 1]`. Any after the last edge are in the tree's own record."""

    name: str
    edges: tuple[int, ...]
    baskets: list[tuple[int, int]]  # each one's start and size in the file
    branches: list["Branch"]
    clones: str  # the class that a TClonesArray holds
    type_code: int


class RootFile:
    """From the file's first 100 bytes. `size` is the one that it should have."""

    def __init__(self, header: bytes, fetch: Fetch) -> None:
        self.fetch, cursor = fetch, _Cursor(header, 4)
        version, self._begin = cursor.take("ii")
        wide = "q" if version >= 1_000_000 else "i"
        self.size, _, self._name_size, _, uuid = cursor.take(f"{wide}{wide}8xi5x{wide}6x16s")
        self.uuid = int.from_bytes(uuid)

    @cached_property
    def keys(self) -> dict[str, Key]:
        """The newest cycle of each object, by its path."""
        found = list(self._directory(self._begin + self._name_size, ""))
        newest = {name: key for _, name, key in sorted(found, key=lambda entry: entry[0])}
        return {name: newest[name] for _, name, _ in found}

    def _directory(self, start: int, prefix: str) -> Iterator[tuple[int, str, Key]]:
        cursor = _Cursor(self.fetch(start, 42))
        version, size = cursor.take("h8xi4x")
        if not (listing := cursor.take("3q" if version > 1000 else "3i")[2]):
            return
        cursor = _Cursor(self.fetch(listing, size))
        _key(cursor)
        for _ in range(*cursor.take("i")):
            cycle, name, key = _key(cursor)
            yield cycle, prefix + name, key
            if key.kind in ("TDirectory", "TDirectoryFile"):
                yield from self._directory(key.start + key.header_size, f"{prefix}{name}/")

    def text(self, key: Key) -> str:
        """A TObjString."""
        return _Cursor(_inflated(self.fetch(key.start, key.size)), 16).text()

    def tree(self, key: Key) -> tuple[int, int, list[Branch]]:
        """A TTree's entries, its inflated size in bytes, and its branches."""
        # Classes are referred to by their place in the record, which counts the key's header.
        cursor = _Cursor(bytes(key.header_size) + _inflated(self.fetch(key.start, key.size)), key.header_size)
        if (version := cursor.enter()[0]) not in (19, 20):
            raise ValueError(f"a TTree of version {version}; rewrite it with ROOT 6's hadd")
        cursor.skip(4)
        entries, size, ranges = cursor.take("qq48xI48x")
        cursor.at += 2 * (1 + 8 * ranges)
        cursor.skip(version > 19)
        return entries, size, list(_branches(cursor))

    def basket(self, start: int, size: int) -> memoryview:
        """A basket's data, without the table of its entries."""
        record = self.fetch(start, size)
        (header_size,) = struct.unpack_from(">h", record, 14)
        (end,) = struct.unpack_from(">i", record, header_size - 5)
        return _inflated(record)[: end - header_size]


def _key(cursor: _Cursor) -> tuple[int, str, Key]:
    size, version, header_size, cycle = cursor.take("ih8xhh")
    start, _ = cursor.take("2q" if version > 1000 else "2i")
    kind, name, _ = cursor.text(), cursor.text(), cursor.text()
    return cycle, name, Key(kind, start, size, header_size)


def _inflated(record: Any) -> memoryview:
    size, header_size = struct.unpack_from(">i4xh", record, 6)
    stored = memoryview(record)[header_size:]
    if len(stored) == size:
        return stored
    if bytes(stored[:2]) == b"ZL" and size <= _LARGEST_BLOCK:  # one block of zlib, as Delphes writes
        return memoryview(deflate.zlib_decompress(stored[9:], size))
    import uproot

    chunk = uproot.source.chunk.Chunk.wrap(None, bytes(stored))
    return memoryview(uproot.compression.decompress(chunk, uproot.Cursor(0), {}, len(stored), size).raw_data)


def _branches(cursor: _Cursor) -> Iterator[Branch]:
    """A TObjArray of them."""
    cursor.take("16x")
    cursor.text()
    for _ in range(*cursor.take("i4x")):
        size, tag = cursor.take("II")
        end, named = cursor.at - 4 + size - _COUNTED, cursor.at if tag == _NEW_CLASS else tag - _CLASS + 2
        kind = cursor.data[named : cursor.data.index(0, named)]
        cursor.at += (len(kind) + 1) * (tag == _NEW_CLASS)
        if kind in (b"TBranch", b"TBranchElement"):
            yield _branch(cursor, kind == b"TBranchElement")
        cursor.at = end


def _branch(cursor: _Cursor, is_element: bool) -> Branch:
    element_version = cursor.enter()[0] if is_element else 0
    version, end = cursor.enter()
    if version not in (12, 13):
        raise ValueError(f"a TBranch of version {version}; rewrite it with ROOT 6's hadd")
    name = _Cursor(cursor.data, cursor.at + 16).text()
    cursor.skip(2)
    (written,) = cursor.take("12xi8x")
    cursor.skip(version > 12)
    (room,) = cursor.take("4xI36x")
    branches = list(_branches(cursor))
    cursor.skip(2)  # the leaves, and the baskets not written
    sizes, edges, starts = (cursor.take(f"x{room}{code}") for code in "iqq")
    clones, type_code, cursor.at = "", 0, end
    if is_element:
        _, _, clones = cursor.text(), cursor.text(), cursor.text()
        (type_code,) = cursor.take("14xi" if element_version > 9 else "16xi")
    baskets = list(zip(starts[:written], sizes[:written], strict=True))
    return Branch(name, edges[: written + 1], baskets, branches, clones, type_code)
