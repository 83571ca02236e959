"""Parquet files as a store."""

from bisect import bisect_right
from itertools import accumulate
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
        sizes = (self._file.metadata.row_group(number).num_rows for number in range(self._file.num_row_groups))
        self._group_starts = list(accumulate(sizes, initial=0))
        self._open: dict[str, tuple[int, Any, Any]] = {}  # the first entry held, those held, and the batches to come
        for field in self._file.schema_arrow:
            kind, depth = field.type, 0
            while hasattr(kind, "value_field"):
                kind, depth = kind.value_type, depth + 1
            if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
                self.depths[field.name] = depth

    def decode(self, name: str, start: int, stop: int) -> Any:
        first, held, batches = self._open.get(name) or self._from_group_of(name, start)
        if not first <= start <= first + len(held):  # a Dask worker's chunks have gaps between them
            nearer = self._from_group_of(name, start)
            first, held, batches = nearer if start < first or nearer[0] > first else (first, held, batches)
        while first + len(held) < stop:
            passed = min(start - first, len(held))
            first, held = first + passed, pa.chunked_array([*held[passed:].chunks, next(batches)[0]])
        self._open[name] = first, held, batches
        found = ak.from_arrow(held[start - first : stop - first].combine_chunks())
        return ak.fill_none(found, [], axis=0) if self.depths[name] else found

    def _from_group_of(self, name: str, entry: int) -> tuple[int, Any, Any]:
        groups = range(max(bisect_right(self._group_starts, entry) - 1, 0), self._file.num_row_groups)
        batches = self._file.iter_batches(4096, list(groups), [name], use_threads=False)
        return self._group_starts[groups.start], pa.chunked_array([], self._file.schema_arrow.field(name).type), batches
