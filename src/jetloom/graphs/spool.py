"""Arrays kept on disk between two passes, so that memory does not grow with the number of jets."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import numpy as np

from jetloom.graphs.store import needing_space
from jetloom.ragged import Array


class Spool:
    """Append arrays, then go through them as often as needed. `size` is the sum of their last dimensions."""

    def __init__(self, file: IO[bytes], folder: Path) -> None:
        self._file, self._folder, self._count, self.size = file, folder, 0, 0

    def append(self, values: Array) -> None:
        with needing_space(self._folder):
            np.save(self._file, values)
        self._count, self.size = self._count + 1, self.size + values.shape[-1]

    def __iter__(self) -> Iterator[Array]:
        self._file.seek(0)
        return (np.load(self._file) for _ in range(self._count))


@contextmanager
def spooling(folder: Path) -> Iterator[Spool]:
    """In `folder`, since a node's own /tmp may be small, or be memory."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryFile(buffering=0, dir=folder) as file:
        yield Spool(file, folder)
