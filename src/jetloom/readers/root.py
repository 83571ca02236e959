"""Opening ROOT files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import uproot

from jetloom.errors import JetloomError

uproot.ZLIB.library = "deflate"


@contextmanager
def open_root(path: str) -> Iterator[Any]:
    try:
        with Path(path).open("rb") as stream:
            magic = stream.read(4)
    except OSError as error:
        raise JetloomError(f"{path} cannot be opened: {error.strerror}. Check the path.") from error
    if magic != b"root":
        raise JetloomError(f"{path} is not a ROOT file. Check the path, and that the file was copied whole.")
    # As a dictionary, or uproot would take a colon in the path for the start of a tree's name.
    with uproot.open({path: None}, array_cache=None) as file:
        if file.file.fEND > file.file.source.num_bytes:
            raise JetloomError(f"{path} is truncated. Copy or make it again.")
        yield file


def tree_names(file: Any) -> list[str]:
    return list(file.keys(cycle=False, filter_classname=["TTree", "*RNTuple"]))


def file_id(file: Any) -> int:
    """A positive int64 from the UUID in the file's header, which survives copying and renaming."""
    high, low = divmod(int(file.file.uuid.int), 2**64)
    return (high ^ low) >> 1
