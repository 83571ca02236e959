"""One reader for each format, chosen by what a file holds."""

from collections.abc import Iterator
from contextlib import contextmanager

from jetloom.errors import JetloomError
from jetloom.readers.delphes import Delphes
from jetloom.readers.records import Reading, Source
from jetloom.readers.root import open_root, tree_names
from jetloom.readers.toy import Toy

ROOT_FORMATS = (Toy, Delphes)


@contextmanager
def open_source(path: str, reading: Reading) -> Iterator[Source]:
    with open_root(path) as file:
        for reader in ROOT_FORMATS:
            if reader.recognises(file):
                yield reader(path, file, reading)
                return
        trees = ", ".join(tree_names(file)) or "no tree"
        raise JetloomError(f"{path} holds {trees}, not the output of Delphes or of the toy detector. Check the path.")
