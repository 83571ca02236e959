"""A split of the cache as blocks of jets in memory: one block if it fits, and else a stream of them."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np

from jetloom.errors import JetloomError
from jetloom.graphs.store import Stored
from jetloom.ragged import Array, kernel, offsets_of
from jetloom.study.recipes import TRACK_TRUTH
from jetloom.table import Table, kind_among, node_kind


@dataclass(frozen=True)
class Block:
    """Jets as the packer wants them, with each node's features side by side."""

    offsets: Array  # [jets + 1]
    nodes: Array  # [nodes, node features]
    jets: Array  # [jets, jet features]
    label: Array
    weight: Array
    origin: Array  # [nodes]
    vertex: Array

    @classmethod
    def of(cls, table: Table, inputs: Sequence[str]) -> "Block":
        """Labels that `table` lacks are -1, and weights 1."""
        kind = kind_among(inputs)
        offsets = table.nodes[kind].offsets if kind else np.zeros(table.n_rows + 1, np.int64)

        def column(name: str, size: int, dtype: type, default: int) -> Array:
            return table[name].astype(dtype) if name in table.names else np.full(size, default, dtype)

        return cls(
            offsets,
            _side_by_side(table, [name for name in inputs if node_kind(name)], offsets[-1]),
            _side_by_side(table, [name for name in inputs if not node_kind(name)], table.n_rows),
            column("label", table.n_rows, np.int32, -1),
            column("train_weight", table.n_rows, np.float32, 1),
            column("track_origin", offsets[-1], np.int8, -1),
            column("track_vertex", offsets[-1], np.int16, -1),
        )

    @classmethod
    def join(cls, blocks: list["Block"]) -> "Block":
        counts = np.concatenate([block.counts for block in blocks])
        names = ("nodes", "jets", "label", "weight", "origin", "vertex")
        return cls(offsets_of(counts), *(np.concatenate([getattr(block, name) for block in blocks]) for name in names))

    def __len__(self) -> int:
        return len(self.label)

    @cached_property
    def counts(self) -> Array:
        return np.diff(self.offsets)


def _side_by_side(table: Table, names: list[str], size: int) -> Array:
    columns = np.empty((len(names), size), np.float32)
    for column, name in zip(columns, names, strict=True):
        column[:] = table[name]
        if not np.isfinite(column).all():
            raise JetloomError(
                f"The input {name} is not always finite. Select on isfinite({name}), or replace it by a feature such "
                f"as where(isfinite({name}), {name}, 0)."
            )
    return _transposed(columns)


@kernel
def _transposed(columns: Array) -> Array:
    rows = np.empty(columns.shape[::-1], np.float32)
    for start in range(0, len(rows), 256):  # in tiles that stay in the cache: several times numpy's speed
        for feature in range(len(columns)):
            for row in range(start, min(start + 256, len(rows))):
                rows[row, feature] = columns[feature, row]
    return rows


class Blocks:
    """`class_weights` replaces the cache's training weights by one for each class."""

    def __init__(
        self, stored: Stored, inputs: Sequence[str], memory_gb: float, class_weights: Array | None = None
    ) -> None:
        self.stored, self._inputs, self._class_weights = stored, inputs, class_weights
        has_tracks = any(node_kind(name) == "track" for name in inputs)
        labels = ["label", "train_weight", *(TRACK_TRUTH if has_tracks else ())]
        self._columns = [*inputs, *(name for name in labels if name in stored.names)]
        size = 4 * stored.n_values(self._columns) + 32 * stored.n_rows
        # Joining row groups takes twice a block's size. A stream also holds the block in use, and the one before.
        self._n_blocks = 1 if 2 * size <= memory_gb * 1e9 else ceil(4 * size / (memory_gb * 1e9))
        self._n_blocks = min(self._n_blocks, len(stored.group_rows))

    def __len__(self) -> int:
        return self.stored.n_rows

    def _read(self, groups: Sequence[int]) -> Block:
        with ThreadPoolExecutor(4) as pool:
            block = Block.join(list(pool.map(self._read_group, groups)))
        if self._class_weights is not None:
            block.weight[:] = self._class_weights[block.label]
        return block

    def _read_group(self, group: int) -> Block:
        return Block.of(self.stored.read(self._columns, [group]), self._inputs)

    @cached_property
    def _whole(self) -> Block:
        return self._read(range(len(self.stored.group_rows)))

    def sample(self) -> Block:
        """Row groups from all over the file, to take statistics from; the same whatever the memory."""
        n_groups = len(self.stored.group_rows)
        return self._read(np.unique(np.linspace(0, n_groups - 1, 8).round().astype(int)).tolist())

    def stream(self, rng: np.random.Generator | None = None) -> Iterator[Block]:
        """Each jet once: in the file's order or, with `rng`, each block a random share of every part of the file."""
        if self._n_blocks == 1:
            yield self._whole
            return
        groups = np.arange(len(self.stored.group_rows))
        if rng is None:
            shares = np.array_split(groups, self._n_blocks)
        else:
            turns = np.concatenate([rng.permutation(self._n_blocks) for _ in groups[:: self._n_blocks]])
            shares = [groups[turns[: len(groups)] == block] for block in range(self._n_blocks)]
        with ThreadPoolExecutor(1) as reader:
            ahead = reader.submit(self._read, shares[0].tolist())
            for share in shares[1:]:
                block = ahead.result()
                ahead = reader.submit(self._read, share.tolist())
                yield block
            yield ahead.result()
