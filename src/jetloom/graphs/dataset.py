"""A split of a cache as a torch_geometric Dataset."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch_geometric.data import Data, Dataset

from jetloom.errors import JetloomError, suggest
from jetloom.graphs.store import Stored
from jetloom.ragged import offsets_of
from jetloom.table import Table, node_kind


class JetDataset(Dataset):  # type: ignore[misc]
    """One complete graph for each jet of `path`, such as `results/demo/cache/train.parquet`.

    The `track_*` or `part_*` columns of `inputs` make `x` [nodes, features], and the others `u` [1, features]. `y` is
    the class, and `weight` and `train_weight` are the cache's. Row groups are read when first used, and then kept.
    """

    def __init__(self, path: str | Path, inputs: Sequence[str]) -> None:
        super().__init__()
        self._stored = Stored(Path(path), "cache")
        for name in inputs:
            if name not in self._stored.names:
                raise JetloomError(f"{path} has no column {name!r}. {suggest(name, self._stored.names)}")
        kinds = {node_kind(name) for name in inputs} - {None}
        if len(kinds) != 1:
            raise JetloomError("The inputs need track_* columns or part_* columns, and not both.")
        self._kind, self._inputs = str(kinds.pop()), list(inputs)
        self._starts = offsets_of(np.array(self._stored.group_rows))
        self._groups: dict[int, Table] = {}
        self.classes: list[str] = self._stored.metadata["classes"]

    def len(self) -> int:
        return self._stored.n_rows

    def get(self, idx: int) -> Data:
        group = int(np.searchsorted(self._starts, idx, side="right")) - 1
        if group not in self._groups:
            self._groups[group] = self._stored.read([*self._inputs, "label", "weight", "train_weight"], [group])
        table, row = self._groups[group], idx - self._starts[group]
        first, end = table.nodes[self._kind].offsets[row : row + 2]
        x = np.stack([table[name][first:end] for name in self._inputs if node_kind(name)], axis=1, dtype=np.float32)
        return Data(
            x=torch.from_numpy(x),
            edge_index=torch.nonzero(~torch.eye(len(x), dtype=torch.bool)).T,
            u=torch.tensor([[float(table[name][row]) for name in self._inputs if not node_kind(name)]]),
            y=torch.tensor([int(table["label"][row])]),
            **{name: torch.tensor([float(table[name][row])]) for name in ("weight", "train_weight")},
        )
