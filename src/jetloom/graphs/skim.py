"""The skim: read each event once, label its jets, and write one row for each."""

import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from jetloom.cutflow import READ, Cutflow
from jetloom.errors import JetloomError, UnreadableError, suggest
from jetloom.graphs.columns import skim_columns
from jetloom.graphs.flavour import flavour_jets
from jetloom.graphs.rows import Jets, jet_table
from jetloom.graphs.selection import TRACKLESS, select_jets, select_nodes
from jetloom.graphs.store import writing
from jetloom.memory import keep_freed_memory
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
    skip_unreadable: bool = False,
) -> Cutflow:
    """Skim `files` into `out`. Without a `selection`, every jet that the recipe finds is kept, with all its nodes."""
    keep_freed_memory()
    cutflow, provenance, first_columns = Cutflow(), dict[int, dict[str, Any]](), None
    skipped = {path: fault for path in files if skip_unreadable and (fault := _fault_in(path, reading, radius))}
    readable = [path for path in files if path not in skipped]
    cutflow.count("file", READ, len(files))
    cutflow.count("file", "unreadable, and skipped", len(files) - len(readable))
    with writing(out, "skim") as writer:
        for path in readable:
            with open_source(path, reading) as source:
                if source.file_id in provenance:
                    raise JetloomError(
                        f"{path} is the same file as {provenance[source.file_id]['path']}. List it once."
                    )
                RECIPES[recipe].require(source.clusters, source.contents.track, path)
                columns = skim_columns(source.contents, RECIPES[recipe], reading)
                if differing := set(columns) ^ set(first_columns := first_columns or columns):
                    raise JetloomError(f"{path} and {readable[0]} differ in {min(differing)}. Skim them separately.")
                wanted = _checked(selection or Selection(), columns, path)
                about = provenance[source.file_id] = _describe(source)
                for table in _tables(source, _finder(source, radius, recipe), chunk_entries, cutflow, about):
                    table = select_jets(select_nodes(table, wanted, cutflow), wanted, cutflow)
                    if "track" in table.nodes and selection:
                        cutflow.note(TRACKLESS, table.nodes["track"].counts == 0)
                    writer.write(table)
                about["sum_of_weights"] = source.sum_of_weights() or about["sum_of_weights"]
        if not readable:
            writer.write(Table(0, {"entry": np.zeros(0, np.int64)}))
        writer.metadata = {"recipe": recipe, "files": list(provenance.values()), "cutflow": cutflow.stored()}
        writer.metadata["skipped"] = list(skipped.values())
    return cutflow


def first_jets(source: Source, entries: int, cutflow: Cutflow) -> Table:
    """The jets of a file's first entries, unselected."""
    return next(_tables(source, _finder(source, None), entries, cutflow, _describe(source)))


def _fault_in(path: str, reading: Reading, radius: float | None) -> str | None:
    """A trial reading, since damage may be anywhere, and half a file must not reach the skim."""
    try:
        with open_source(path, reading) as source:
            deque(_tables(source, _finder(source, radius), None, Cutflow(), _describe(source)), maxlen=0)
    except UnreadableError as error:
        print(f"Skipping: {error}", file=sys.stderr)
        return str(error)
    return None


def _checked(selection: Selection, columns: list[str], path: str) -> Selection:
    cut = parse(selection.cut or "true")
    for name in sorted(cut.columns.difference(columns)):
        raise JetloomError(f"The skim of {path} has no column {name!r}. {suggest(name, columns)}")
    if cut.kind:
        raise JetloomError(f"{selection.cut!r} is a cut on each {cut.kind}, not on jets. Reduce it, as with count().")
    return selection.possible_with(columns)


def _describe(source: Source) -> dict[str, Any]:
    about = {"path": source.path, "file_id": source.file_id, "format": source.format, "events": source.n_entries}
    return about | {
        "sum_of_weights": 0.0,
        "generator_record": source.contents.particles,
        "details": source.provenance(),
    }


def _finder(source: Source, radius: float | None, recipe: str | None = None) -> Callable[[Events], Jets]:
    if not (source.reading.large_r and source.clusters):
        return flavour_jets
    from jetloom.graphs import large_r, track_jets  # fastjet takes a while to load

    if radius is None and source.reading.stored_jets:
        for start in range(0, source.n_entries, 50):
            probe = source.read(start, min(start + 50, source.n_entries), Cutflow())
            if probe.links["part"].n_items:
                radius = large_r.stored_radius(probe, source.path)
                break
    return partial(
        track_jets.track_jets if recipe == "track_jets" else large_r.large_r_jets, radius=radius or large_r.RADIUS
    )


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
