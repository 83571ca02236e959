"""The table for truth tagging: a row for each event, whose nodes are its jets, each with its bin of a tagger."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from jetloom.errors import JetloomError
from jetloom.evaluation.discriminant import discriminant, model_fractions
from jetloom.evaluation.roc import cuts_keeping
from jetloom.graphs.store import Stored, writing
from jetloom.ragged import Array, Ragged
from jetloom.study.expressions import parse
from jetloom.study.tagging import TaggedEvents
from jetloom.table import Table

OF_EVENT = ("weight", "file_id", "entry", "event_id", "sample")


@dataclass(frozen=True)
class Tagger:
    predictions: Path
    members: dict[str, list[str]]


def gather_events(
    out: Path, files: dict[str, Path], columns: list[str], settings: TaggedEvents, tagger: Tagger | None
) -> None:
    """`files` are the splits of the table of jets. `settings` has its defaults filled in.

    Each of `columns` becomes `node_COLUMN`. `node_flavour` is the jet's class, and `node_label` the number of working
    points that it passes.
    """
    stored = {split: Stored(files[split], "cache") for split in ("train", "validation", "test")}
    about, points = stored["test"].metadata, sorted(settings.working_points, reverse=True)
    if not (cuts := sorted(settings.cuts)):
        jets = Table.join(list(_scored(stored["validation"], [], settings, tagger)))
        signal = jets.keep(jets["label"] == about["classes"].index(settings.signal))
        if not signal["weight"].sum() > 0:
            raise JetloomError(f"No {settings.signal!r} jet is there to set the cuts on. Add events, or give `cuts`.")
        cuts = cuts_keeping(signal["tagger"], signal["weight"], np.array(points)).tolist()
    for split, source in stored.items():
        with writing(out / f"{split}.parquet", "cache") as writer:
            identities = []
            for jets in _whole_events(_scored(source, columns, settings, tagger)):
                writer.write(events := _events(jets, columns, np.array(cuts), _pileups(about)))
                identities.append(np.stack([events["sample"], events["event_id"]]))
            if np.unique(both := np.concatenate(identities, axis=1), axis=1).shape != both.shape:
                raise JetloomError(
                    "Some events' jets are not next to one another in the files, so they cannot be put together. Sort "
                    "the files by event."
                )
            writer.metadata = {"split": split, "classes": settings.bins, "flavours": about["classes"]}
            writer.metadata |= {"samples": {name: {} for name in about["samples"]}, "working_points": points}
            writer.metadata |= {"cuts": cuts, "definition": {"tagged_events": settings.model_dump()}}


def _scored(stored: Stored, columns: list[str], settings: TaggedEvents, tagger: Tagger | None) -> Iterator[Table]:
    """The jets of the chosen samples, with the `tagger`'s discriminant."""
    names, score = list(stored.metadata["samples"]), parse(settings.score or "0")
    samples = [names.index(name) for name in settings.samples or names]
    predicted = tagger and Stored(tagger.predictions / f"{stored.metadata['split']}.parquet", "predictions")
    for group, chunk in enumerate(stored.chunks([*OF_EVENT, "label", *columns, *score.columns])):
        values = score(chunk)
        if tagger and predicted:
            table = predicted.read([f"p_{name}" for name in tagger.members], [group])
            own = model_fractions(tagger.members, str(settings.signal), settings.fractions)
            values = discriminant({name: table[f"p_{name}"] for name in tagger.members}, *own)
        jets = Table(chunk.n_rows, chunk.scalars | {"tagger": values})
        yield jets.keep(np.isin(jets["sample"], samples))


def _starts(jets: Table) -> Array:
    new = np.ones(jets.n_rows, bool)
    new[1:] = (jets["event_id"][1:] != jets["event_id"][:-1]) | (np.diff(jets["sample"]) != 0)
    return np.flatnonzero(new)


def _whole_events(chunks: Iterator[Table]) -> Iterator[Table]:
    """The last event of each chunk may go on in the next, so it waits for that."""
    waiting = next(chunks)
    for chunk in chunks:
        last = _starts(waiting).max(initial=0)
        yield waiting.take(np.arange(last))
        waiting = Table.join([waiting.take(np.arange(last, waiting.n_rows)), chunk])
    yield waiting


def _pileups(about: dict[str, Any]) -> dict[int, float]:
    """By file, the mean pile-up that jetloom simulated it with, or zero."""
    details = {file["file_id"]: file["details"] for sample in about["samples"].values() for file in sample["files"]}
    return {file: own.get("detector", own).get("pileup") or 0.0 for file, own in details.items()}


def _events(jets: Table, columns: list[str], cuts: Array, pileups: dict[int, float]) -> Table:
    starts = _starts(jets)
    scalars = {name: jets[name][starts] for name in OF_EVENT}
    files, file = np.unique(scalars["file_id"], return_inverse=True)
    simulated = np.array([pileups[each] for each in files.tolist()])[file]
    scalars["mu"] = (jets["mu"][starts] if "mu" in columns else simulated).astype(np.float32)
    scalars |= {"jet_index": np.zeros(len(starts), np.int32), "label": np.zeros(len(starts), np.int16)}
    scalars["train_weight"] = np.ones(len(starts), np.float32)  # any reweighting would spoil the calibration
    passed = (jets["tagger"][:, None] >= cuts).sum(axis=1).astype(np.int8)
    nodes = {name: jets[name] for name in columns} | {"flavour": jets["label"], "label": passed}
    return Table(len(starts), scalars, {"node": Ragged(np.append(starts, jets.n_rows), nodes)})
