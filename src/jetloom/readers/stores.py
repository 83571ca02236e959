"""Files as named columns, whatever holds them: a TTree, an RNTuple, Parquet or HDF5, on this machine or at a URL."""

import hashlib
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import awkward as ak
import fsspec
import numpy as np
import uproot

from jetloom.errors import JetloomError, UnreadableError, suggest
from jetloom.ragged import Array

uproot.ZLIB.library = "deflate"
_NUMBER = re.compile(r"(unsigned |std::)?(bool|char|short|int|long|float|double|u?int\d+_t|float(16|32|64))")
_SAMPLED_BYTES = 1 << 20


class Store(ABC):
    """One table of a file. `depths` has its numeric columns, each with the levels of lists in one entry."""

    path: str
    name: str
    file_id: int
    n_entries: int
    depths: dict[str, int]

    @abstractmethod
    def read(self, name: str, start: int, stop: int) -> Any:
        """A column's entries `start:stop`, as an awkward array."""

    def flat(self, name: str, start: int, stop: int) -> Array:
        return flatten(self.read(name, start, stop))

    def require(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.depths:
                raise JetloomError(f"{self.path} has no numeric branch {name!r}. {suggest(name, self.depths)}")


def flatten(array: Any) -> Array:
    values: Array = ak.to_numpy(ak.fill_none(ak.ravel(array), np.nan), allow_missing=False)
    return values


class Tree(Store):
    """A TTree or an RNTuple. The colons in ATLAS's RNTuple names are dots here, as in its TTrees."""

    def __init__(self, path: str, file: Any, name: str) -> None:
        high, low = divmod(int(file.file.uuid.int), 2**64)  # from the header, so it survives copying and renaming
        self.path, self.name, self.file, self.file_id = path, name, file, (high ^ low) >> 1

    @cached_property
    def tree(self) -> Any:
        return self.file[self.name]

    @cached_property
    def n_entries(self) -> int:  # type: ignore[override]
        return int(self.tree.num_entries)

    @cached_property
    def branches(self) -> dict[str, Any]:
        found = self.tree.values(recursive=isinstance(self.tree, uproot.TTree))
        return {branch.name.replace(":", "."): branch for branch in reversed(found)}

    @cached_property
    def depths(self) -> dict[str, int]:  # type: ignore[override]
        depths = {}
        for name, branch in reversed(self.branches.items()):
            inner, lists = re.subn(r"[\w:]*(vector|RVec|array)<|\[\d*\]", "", branch.typename)
            if _NUMBER.fullmatch(re.sub(r"(,\d+)?>", "", inner).strip()):
                depths[name] = lists
        return depths

    def read(self, name: str, start: int, stop: int) -> Any:
        return self.branches[name].array(entry_start=start, entry_stop=stop)


@contextmanager
def open_stores(path: str) -> Iterator[list[Store]]:
    """The tables of a file, whose kind is told by its first bytes. A fault in reading it becomes an UnreadableError."""
    remote = "://" in path
    try:
        with fsspec.open(path) if remote else Path(path).open("rb") as stream:
            magic = stream.read(64)
            if magic.startswith(b"root"):
                _refuse_truncated(path, magic, stream.seek(0, 2))
                with uproot.open({path: None} if remote else stream, array_cache=None, use_threads=False) as file:
                    yield _trees(path, file)
            elif magic.startswith(b"PAR1"):
                from jetloom.readers.parquet import Parquet

                yield [Parquet(path, stream, _digest(stream))]
            elif magic.startswith(b"\x89HDF"):
                from jetloom.readers.hdf5 import open_hdf5

                with open_hdf5(path, stream, _digest(stream)) as store:
                    yield [store]
            else:
                cure = "It is a Git LFS pointer: run `git lfs pull`." if b"git-lfs" in magic else "Check the path."
                raise UnreadableError(f"{path} is not a ROOT, Parquet or HDF5 file. {cure}")
    except (JetloomError, MemoryError, AssertionError):
        raise
    except Exception as error:  # a damaged file fails in whichever way the library that meets the damage does
        cause = getattr(error, "strerror", None) or f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
        raise UnreadableError(f"{path} cannot be read ({cause}). Check the path, or copy the file again.") from error


def _refuse_truncated(path: str, header: bytes, size: int) -> None:
    wide = int.from_bytes(header[4:8]) >= 1_000_000  # the version says whether offsets have 8 bytes
    if int.from_bytes(header[12 : 20 if wide else 16]) > size:
        raise UnreadableError(f"{path} is truncated. Copy or make it again.")


def _trees(path: str, file: Any) -> list[Store]:
    classes = file.classnames(cycle=False)
    if "ROOT::Experimental::RNTuple" in classes.values():
        raise UnreadableError(
            f"{path} holds an RNTuple from before format 1.0. Write it again with ROOT 6.34 or newer."
        )
    if names := [name for name, kind in classes.items() if kind in ("TTree", "TNtuple", "ROOT::RNTuple")]:
        return [Tree(path, file, name) for name in names]
    raise UnreadableError(f"{path} holds no tree. The job that wrote it may have failed: make it again.")


def _digest(stream: IO[bytes]) -> int:
    """A positive int64 from a file's size and from its start, middle and end."""
    size = stream.seek(0, 2)
    digest = hashlib.sha256(str(size).encode())
    for start in (0, size // 2, max(size - _SAMPLED_BYTES, 0)):
        stream.seek(start)
        digest.update(stream.read(_SAMPLED_BYTES))
    return int.from_bytes(digest.digest()[:8]) >> 1
