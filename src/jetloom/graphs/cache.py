"""The cache: the skims' selected jets with their classes and weights, in one Parquet file for each split.

The skims are read in chunks, twice: once to count, and once to write.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import to_jsonable_python

from jetloom.cutflow import Cutflow
from jetloom.errors import JetloomError
from jetloom.graphs.classify import Classifier
from jetloom.graphs.distort import distort
from jetloom.graphs.split import TEST, TRAIN, VALIDATION, refuse_duplicates
from jetloom.graphs.store import Stored, writing
from jetloom.graphs.weights import Binning, equalising_weights
from jetloom.physics import hashing
from jetloom.ragged import Array
from jetloom.study.expressions import parse
from jetloom.study.recipes import FLAGS, STORED_SPLIT
from jetloom.study.tables import SPLITS
from jetloom.study.variations import Distortion
from jetloom.table import Table


@dataclass
class Skimmed:
    """A sample's skims. Without a `cross_section` in pb it has that of its files, or 1."""

    skims: list[Path]
    cross_section: float | None = None
    split: str | None = None
    distortion: Distortion | None = None


@dataclass
class _Survey:
    """What the first pass learns of a sample."""

    counts: Array  # [splits, classes]
    cutflow: Cutflow = field(default_factory=Cutflow)
    files: list[dict[str, Any]] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    labels: list[Array] = field(default_factory=list)  # of training jets
    spectra: list[Array] = field(default_factory=list)


def build_cache(
    out: Path,
    samples: dict[str, Skimmed],
    columns: list[str],
    classifier: Classifier,
    reweight: list[str],
    skimming: dict[str, Any] | None = None,
    test_only: bool = False,
) -> None:
    """Write `train.parquet`, `validation.parquet` and `test.parquet` in `out`, with the `columns` all samples share.

    `skimming` has the skims' `recipe`, `reading` and `radius`, for the footer. With `test_only` the others are empty.
    """
    classes = list(classifier.classes)
    surveys = {name: _survey(name, sample, columns, classifier, reweight) for name, sample in samples.items()}
    if test_only:
        binning, weights = Binning([np.zeros(0) for _ in reweight]), np.ones((len(classes), 1))
    else:
        _refuse_empty(classes, sum(survey.counts for survey in surveys.values()), surveys)
        binning, weights = _reweighting(list(surveys.values()), len(classes), reweight)
        shares = np.array([each.share for each in classifier.classes.values()])
        weights *= (shares / shares.mean())[:, None]

    described = {}
    with ExitStack() as stack:
        writers = [stack.enter_context(writing(out / f"{split}.parquet", "cache")) for split in SPLITS]
        for number, (name, sample) in enumerate(samples.items()):
            survey = surveys[name]
            about = _normalisation(name, sample, survey.files)
            for table in _chunks(sample, columns):
                table = distort(table, sample.distortion, survey.cutflow) if sample.distortion else table
                table = classifier(table, name, sample.split, survey.cutflow)
                train_weight = weights[table["label"], binning.index(_spectra(table, reweight))].astype(np.float32)
                survey.cutflow.note(
                    "training jets of weight zero, in a reweighting bin that some class does not reach",
                    (table["split"] == TRAIN) & (train_weight == 0),
                )
                side = table.scalars.pop("split")
                for own in {*FLAGS, STORED_SPLIT}.difference(columns):
                    table.scalars.pop(own, None)
                table.scalars.update(
                    sample=np.full(table.n_rows, number, np.int16),
                    weight=table["weight"] * about["cross_section"] / about["sum_of_weights"],
                    train_weight=train_weight,
                )
                for index, writer in enumerate(writers):
                    writer.write(table.keep((side == index) & (index == TEST or not test_only)))
            jets = {split: survey.counts[index].tolist() for index, split in enumerate(SPLITS)}
            described[name] = about | {"jets": jets, "cutflow": survey.cutflow.stored(), "files": survey.files}
            described[name]["skipped"] = survey.skipped
            described[name]["distortion"] = to_jsonable_python(sample.distortion)
        for split, writer in zip(SPLITS, writers, strict=True):
            edges = {text: edges.tolist() for text, edges in zip(reweight, binning.edges, strict=True)}
            writer.metadata = {"split": split, "classes": classes, "samples": described, "reweighting_edges": edges}
            writer.metadata["definition"] = to_jsonable_python((skimming or {}) | {"classifier": classifier})


def _own_columns(skim: Stored, columns: list[str]) -> list[str]:
    """`columns`, and the flags and split that only some samples may have."""
    if missing := [name for name in columns if name not in skim.names]:
        raise JetloomError(
            f"{skim.metadata['files'][0]['path']} gives no {missing[0]}, which the study uses or its sample's first "
            "file has. Put files of another kind in a sample of their own."
        )
    return [*columns, *(name for name in (*FLAGS, STORED_SPLIT) if name in skim.names and name not in columns)]


def _chunks(sample: Skimmed, columns: list[str]) -> Iterator[Table]:
    for skim in (Stored(path, "skim") for path in sample.skims):
        if skim.metadata["files"]:
            yield from skim.chunks(_own_columns(skim, columns))


def _spectra(table: Table, reweight: list[str]) -> Array:
    return np.array([parse(text)(table) for text in reweight], np.float32).reshape(len(reweight), table.n_rows)


def _survey(name: str, sample: Skimmed, columns: list[str], classifier: Classifier, reweight: list[str]) -> _Survey:
    survey = _Survey(np.zeros((len(SPLITS), len(classifier.classes)), np.int64))
    identities, with_jets = [], 0
    for skim in (Stored(path, "skim") for path in sample.skims):
        survey.cutflow.add(skim.metadata["cutflow"])
        survey.files += skim.metadata["files"]
        survey.skipped += skim.metadata["skipped"]
        if not skim.metadata["files"]:
            continue
        identities.append(_identities(skim))
        available = _own_columns(skim, columns)
        lean, deciding = classifier.deciding(available, reweight)
        entries = []
        for chunk in skim.chunks(available if sample.distortion else deciding):
            chunk = distort(chunk, sample.distortion, Cutflow()) if sample.distortion else chunk
            table = lean(chunk, name, sample.split, Cutflow())
            np.add.at(survey.counts, (table["split"], table["label"]), 1)
            entries.append(table["entry"])
            survey.labels.append(table["label"][table["split"] == TRAIN])
            survey.spectra.append(_spectra(table, reweight)[:, table["split"] == TRAIN])
        with_jets += len(np.unique(np.concatenate(entries)))
    if not survey.files:
        raise JetloomError(f"No file of sample {name!r} can be read. {survey.skipped[0]}")
    refuse_duplicates(name, [file["path"] for file in survey.files], identities)
    survey.cutflow.count("event", "no jet is kept", survey.cutflow.left("event") - with_jets)
    return survey


def _identities(skim: Stored) -> Array:
    """One for each entry. Event numbers recur among an event's jets and between productions, so with them, an entry
    is a copy only if its first jet is the same too."""
    jets = skim.read(["event_id", "entry", "pt", "eta"])
    first = jets.take(np.unique(jets["entry"], return_index=True)[1])
    measured = [] if skim.metadata["files"][0]["generator_record"] else [first["pt"], first["eta"]]
    return hashing.mix(first["event_id"], *measured)


def _refuse_empty(classes: list[str], counts: Any, surveys: dict[str, _Survey]) -> None:
    for number, name in enumerate(classes):
        if not counts[:, number].any():
            read = sum(survey.cutflow.left("jet") for survey in surveys.values())
            raise JetloomError(
                f"The class {name!r} is empty: none of the {read} jets read passes both `select` and its expression. "
                "Check them, or remove the class."
            )
        if not counts[TRAIN, number]:
            raise JetloomError(f"The class {name!r} has no jet to train on. Add events, or remove the class.")
    if not counts[VALIDATION].any():
        raise JetloomError("The validation split has no jet. Add events, or raise `graphs.split.validation`.")


def _reweighting(surveys: list[_Survey], n_classes: int, reweight: list[str]) -> tuple[Binning, Array]:
    labels = np.concatenate([labels for survey in surveys for labels in survey.labels])
    spectra = np.concatenate([spectra for survey in surveys for spectra in survey.spectra], axis=1)
    binning = Binning.of(spectra, np.bincount(labels).min())
    counts = np.bincount(binning.index(spectra) * n_classes + labels, minlength=binning.size * n_classes)
    weights = equalising_weights(counts.reshape(-1, n_classes).T)
    if not weights.any():
        raise JetloomError(
            f"The classes have no range of {' and '.join(reweight)} in common, so their spectra cannot be equalised. "
            "Use samples that overlap, or set `graphs.reweight: []`."
        )
    return binning, weights


def _normalisation(name: str, sample: Skimmed, files: list[dict[str, Any]]) -> dict[str, Any]:
    total, events = (sum(file[key] for file in files) for key in ("sum_of_weights", "events"))
    if total <= 0:
        raise JetloomError(f"The weights of the {events} events of sample {name!r} sum to {total}. Add more events.")
    if sample.cross_section is not None:
        cross_section, source = sample.cross_section, "study"
    elif all("cross_section" in file["details"] for file in files):
        cross_section = sum(file["details"]["cross_section"] * file["events"] for file in files) / events
        source = "generator"
    else:
        cross_section, source = 1.0, "assumed"
    return {"events": events, "sum_of_weights": total, "cross_section": cross_section, "cross_section_from": source}
