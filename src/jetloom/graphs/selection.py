"""Applying a selection to a table, with every removal counted."""

import numpy as np

from jetloom.cutflow import Cutflow
from jetloom.study.expressions import parse
from jetloom.study.recipes import Selection
from jetloom.table import Table

TRACKLESS = "jets without a track"


def select_nodes(table: Table, selection: Selection, cutflow: Cutflow) -> Table:
    for kind, wanted in selection.nodes.items():
        nodes = table.nodes[kind]
        # Decide on the few columns that the cuts name, and move the many others only once.
        passing = np.ones(nodes.n_items, bool)
        for cut in wanted.cuts:
            holds = parse(cut).holds(table, kind)
            cutflow.count(kind, f"fails {cut}", (passing & ~holds).sum())
            passing = passing & holds
        kept = nodes.indices().keep(passing)
        if wanted.order:
            kept = kept.descending(parse(wanted.order)(table, kind)[kept["index"]])
        if wanted.limit:
            cutflow.count(kind, f"beyond the first {wanted.limit}", (kept.place >= wanted.limit).sum())
            kept = kept.keep(kept.place < wanted.limit)
        table = table.with_nodes(kind, nodes.pick(kept["index"], kept.offsets))
    return table


def select_jets(table: Table, selection: Selection, cutflow: Cutflow) -> Table:
    if selection.cut is None:
        return table
    return cutflow.cut_jets(table, f"fails {selection.cut}", parse(selection.cut).holds(table))
