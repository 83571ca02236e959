"""Parquet files as a store."""

from typing import IO, Any

import awkward as ak
import pyarrow as pa
import pyarrow.parquet as pq

from jetloom.readers.stores import Store


class Parquet(Store):
    """Each column is decoded in order and in small batches, since one row group may hold a whole file."""

    name = "table"

    def __init__(self, path: str, stream: IO[bytes], file_id: int) -> None:
        self.path, self.file_id = path, file_id
        self._file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        self.n_entries, self.depths = self._file.metadata.num_rows, {}
        self._open: dict[str, tuple[int, Any, Any]] = {}  # the first entry held, those held, and the batches to come
        for field in self._file.schema_arrow:
            kind, depth = field.type, 0
            while hasattr(kind, "value_field"):
                kind, depth = kind.value_type, depth + 1
            if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
                self.depths[field.name] = depth

    def decode(self, name: str, start: int, stop: int) -> Any:
        if name not in self._open or start < self._open[name][0]:
            nothing = pa.chunked_array([], self._file.schema_arrow.field(name).type)
            self._open[name] = 0, nothing, self._file.iter_batches(4096, columns=[name], use_threads=False)
        first, held, batches = self._open[name]
        while first + len(held) < stop:
            held = pa.chunked_array([*held.chunks, next(batches)[0]])
        self._open[name] = start, held[start - first :], batches
        found = ak.from_arrow(held[start - first : stop - first].combine_chunks())
        return ak.fill_none(found, [], axis=0) if self.depths[name] else found
