"""HDF5 files as a store: structured data sets as ATLAS writes them, or a pandas table."""

import pickletools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import awkward as ak
import h5py
import hdf5plugin  # noqa: F401 (registers Blosc and the other filters)

from jetloom.ragged import Array
from jetloom.readers.stores import Store, decoding


class HDF5(Store):
    """Columns are named `data_set.field` or, in a pandas table, as pandas names them."""

    name = "table"

    def __init__(self, path: str, file: Any, file_id: int) -> None:
        self.path, self.file_id, self._last = path, file_id, dict[str, tuple[int, int, Array]]()
        self._columns: dict[str, tuple[Any, str | None, int | None]] = {}  # the data set, its field, and the column
        for name, item in file.items():
            if isinstance(item, h5py.Dataset):
                self._columns |= {f"{name}.{field}": (item, field, None) for field in item.dtype.names or ()}
            elif "pandas_type" in item.attrs:
                self._columns |= _pandas_columns(item)
        self.depths = {
            name: data.ndim - 1 if column is None else 0
            for name, (data, field, column) in self._columns.items()
            if (data.dtype[field] if field else data.dtype).base.kind in "biuf"
        }
        self.n_entries = max((len(data) for data, _, _ in self._columns.values()), default=0)

    def numbers(self, name: str, start: int, stop: int) -> Array:
        data, field, column = self._columns[name]
        if self._last.get(data.name, ())[:2] != (start, stop):  # a row's fields are stored, and inflated, together
            self._last[data.name] = start, stop, data[start:stop]
        rows = self._last[data.name][2]
        values: Array = rows[field] if field else rows
        values = values if column is None else values.reshape(len(values), -1)[:, column]
        return values.astype("f4") if values.dtype == "f2" else values

    def flat(self, name: str, start: int, stop: int) -> Array:
        """Without awkward, whose cost for each call is most of the time for a table of 800 columns."""
        with decoding(self.path):
            return self.numbers(name, start, stop).reshape(-1)

    def decode(self, name: str, start: int, stop: int) -> Any:
        return ak.from_numpy(self.numbers(name, start, stop).copy())


def _pandas_columns(group: Any) -> dict[str, tuple[Any, str | None, int | None]]:
    found: dict[str, tuple[Any, str | None, int | None]] = {}
    if table := group.get("table"):
        for field in table.dtype.names:
            # The names are a pickled list of strings. They are read off its opcodes, and nothing is unpickled.
            codes = pickletools.genops(bytes(table.attrs[f"{field}_kind"])) if field != "index" else ()
            names = [text for code, text, _ in codes if "UNICODE" in code.name or "STRING" in code.name]
            found |= {str(name): (table, field, column) for column, name in enumerate(names)}
    for block in range(group.attrs.get("nblocks", 0)):
        names = group[f"block{block}_items"][:]
        found |= {name.decode(): (group[f"block{block}_values"], None, column) for column, name in enumerate(names)}
    return found


@contextmanager
def open_hdf5(path: str, stream: IO[bytes], file_id: int) -> Iterator[HDF5]:
    with h5py.File(stream, "r") as file:
        yield HDF5(path, file, file_id)
