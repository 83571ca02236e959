"""The skim: read each event once, label its jets, and write one row for each."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from jetloom.cutflow import READ, Cutflow
from jetloom.errors import JetloomError, suggest
from jetloom.graphs.columns import skim_columns
from jetloom.graphs.flavour import flavour_jets
from jetloom.graphs.rows import Jets, jet_table
from jetloom.graphs.selection import select_jets, select_nodes
from jetloom.graphs.store import writing
from jetloom.physics.ancestry import annotate
from jetloom.readers import open_source
from jetloom.readers.records import Events, Reading, Source
from jetloom.study.expressions import parse
from jetloom.study.recipes import RECIPES, Selection
from jetloom.table import Table


def skim(
    files: Sequence[str],
    out: Path,
    recipe: str,
    reading: Reading,
    radius: float | None = None,
    selection: Selection | None = None,
    chunk_entries: int | None = None,
) -> Cutflow:
    """Skim `files` into `out`. Without a `selection`, every jet that the recipe finds is kept, with all its nodes."""
    cutflow, provenance = Cutflow(), dict[int, dict[str, Any]]()
    first_columns = None
    with writing(out, "skim") as writer:
        for path in files:
            with open_source(path, reading) as source:
                if source.file_id in provenance:
                    raise JetloomError(
                        f"{path} is the same file as {provenance[source.file_id]['path']}. List it once."
                    )
                columns = skim_columns(source.contents, RECIPES[recipe], reading)
                if differing := set(columns) ^ set(first_columns := first_columns or columns):
                    raise JetloomError(f"{path} and {files[0]} differ in {min(differing)}. Skim them separately.")
                wanted = _checked(selection or Selection(), columns, path)
                about = provenance[source.file_id] = _describe(source)
                for table in _tables(source, _finder(source, radius), chunk_entries, cutflow, about):
                    writer.write(select_jets(select_nodes(table, wanted, cutflow), wanted, cutflow))
        writer.metadata = {"recipe": recipe, "files": list(provenance.values()), "cutflow": cutflow.stored()}
    return cutflow


def _checked(selection: Selection, columns: list[str], path: str) -> Selection:
    cut = parse(selection.cut or "true")
    for name in sorted(cut.columns.difference(columns)):
        raise JetloomError(f"The skim of {path} has no column {name!r}. {suggest(name, columns)}")
    if cut.kind:
        raise JetloomError(f"{selection.cut!r} is a cut on each {cut.kind}, not on jets. Reduce it, as with count().")
    return selection.possible_with(columns)


def _describe(source: Source) -> dict[str, Any]:
    about = {"path": source.path, "file_id": source.file_id, "format": source.format, "events": source.n_entries}
    return about | {"sum_of_weights": 0.0, "details": source.provenance()}


def _finder(source: Source, radius: float | None) -> Callable[[Events], Jets]:
    if not source.reading.large_r:
        return flavour_jets
    from jetloom.graphs import large_r  # fastjet takes a while to load

    if radius is None and source.reading.stored_jets:
        for start in range(0, source.n_entries, 50):
            probe = source.read(start, min(start + 50, source.n_entries), Cutflow())
            if probe.links["part"].n_items:
                radius = large_r.stored_radius(probe, source.path)
                break
    return partial(large_r.large_r_jets, radius=radius or large_r.RADIUS)


def _tables(
    source: Source, find: Callable[[Events], Jets], chunk_entries: int | None, cutflow: Cutflow, about: dict[str, Any]
) -> Iterator[Table]:
    step = chunk_entries or source.chunk_entries
    for start in range(0, max(source.n_entries, 1), step):  # a file of no events still gives its columns
        events = source.read(start, min(start + step, source.n_entries), cutflow)
        if events.particles is not None:
            events = replace(events, particles=annotate(events.particles))
        cutflow.count("event", READ, len(events.weight))
        cutflow.note("events with a negative weight", events.weight < 0)
        about["sum_of_weights"] += float(np.sum(events.weight, dtype=np.float64, where=np.isfinite(events.weight)))
        jets = find(events)
        yield jet_table(
            events, jets if source.reading.constituents else jets.without("part"), source.file_id, start, cutflow
        )
