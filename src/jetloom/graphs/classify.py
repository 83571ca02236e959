"""From a chunk of a skim to rows of the cache: features, cuts, the class and the split."""

from dataclasses import dataclass

import numpy as np

from jetloom.cutflow import Cutflow
from jetloom.errors import JetloomError
from jetloom.graphs.selection import TRACKLESS, select_jets, select_nodes
from jetloom.graphs.split import split_of
from jetloom.ragged import Array
from jetloom.study.expressions import parse
from jetloom.study.recipes import FLAGS, STORED_SPLIT, Selection
from jetloom.study.tables import SPLITS, Class, Split
from jetloom.table import Table, node_kind


@dataclass(frozen=True)
class Classifier:
    """Features come after the node cuts, so that a sum sees the nodes kept, unless one of those cuts needs them."""

    features: dict[str, str]
    selection: Selection
    classes: dict[str, Class]
    split: Split

    def columns(self, available: list[str], also: list[str]) -> list[str]:
        """Those of the skim's columns that decide a jet's class and split, and the expressions in `also`."""
        texts = [self.selection.cut, *(each.select for each in self.classes.values()), *also]
        texts += self.features.values()
        named = {column for text in texts if text for column in parse(text).columns}
        named |= self._needed_by_node_cuts() | {"event_id", "entry", STORED_SPLIT, *FLAGS}
        named.update({node_kind(name): name for name in available if node_kind(name)}.values())  # one of each kind
        return [name for name in available if name in named]

    def __call__(self, table: Table, sample: str, split: str | None, cutflow: Cutflow) -> Table:
        """The jets that pass, with `label` and `split` as places in the classes and in SPLITS."""
        early = self._needed_by_node_cuts()
        table = self._add_features(table, [name for name in self.features if name in early])
        table = select_nodes(table, self.selection, cutflow)
        table = self._add_features(table, [name for name in self.features if name not in early])
        table = select_jets(table, self.selection, cutflow)
        for flag, reason in FLAGS.items():
            if flag in table.scalars:
                table = cutflow.cut_jets(table, reason, table[flag] == 0)
        table = table.with_column("label", self._labels(table, sample))
        table = cutflow.cut_jets(table, "in no class", table["label"] >= 0)
        for name in self.features:
            if bad := np.count_nonzero(~np.isfinite(table[name])):
                raise JetloomError(
                    f"The feature {name} = {self.features[name]} is not finite {bad} times in sample {sample!r}. "
                    "Guard it, as with maximum() or where()."
                )
        if "track" in table.nodes:
            cutflow.note(TRACKLESS, table.nodes["track"].counts == 0)
        if split:
            return table.with_column("split", np.full(table.n_rows, SPLITS.index(split), np.int8))
        stored = self.split.stored and STORED_SPLIT in table.scalars
        return table.with_column("split", table[STORED_SPLIT] if stored else split_of(table["event_id"], self.split))

    def _needed_by_node_cuts(self) -> set[str]:
        needed = {column for nodes in self.selection.nodes.values() for column in nodes.columns}
        for name in reversed(self.features):
            if name in needed:
                needed |= parse(self.features[name]).columns
        return needed

    def _add_features(self, table: Table, names: list[str]) -> Table:
        for name in names:
            table = table.with_column(name, parse(self.features[name])(table, node_kind(name)).astype(np.float32))
        return table

    def _labels(self, table: Table, sample: str) -> Array:
        label, names = np.full(table.n_rows, -1, np.int16), list(self.classes)
        for number, (name, wanted) in enumerate(self.classes.items()):
            if wanted.samples is None or sample in wanted.samples:
                member = parse(wanted.select).holds(table)
                if len(taken := label[member & (label >= 0)]):
                    raise JetloomError(
                        f"The classes {names[taken[0]]!r} and {name!r} overlap: jets of sample {sample!r} are in both. "
                        "Make their expressions exclusive."
                    )
                label[member] = number
        return label
