"""From study files to a checked `Study`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jetloom.study.document import Document
from jetloom.study.schema import SIZES, Study


@dataclass(frozen=True)
class Loaded:
    """`folders` are where the study's relative paths and modules are looked for, in order."""

    study: Study
    document: Document
    folders: tuple[Path, ...]


def load_study(paths: Sequence[Path], overrides: Mapping[str, Any] | None = None) -> Loaded:
    document = Document({"name": paths[0].stem if paths else "study"})
    for path in paths:
        document.read(path)
    document.update(dict(overrides or {}))
    size = str(document.data.get("size")).lower()
    document.data = _at_size(document.data, size if size in SIZES else "small")
    folders = dict.fromkeys([Path.cwd(), *(path.absolute().parent for path in paths)])
    return Loaded(document.validate(Study), document, tuple(folders))


def _at_size(value: Any, size: str) -> Any:
    """Choose from each `{smoke: ..., small: ..., paper: ...}`."""
    if isinstance(value, list):
        return [_at_size(item, size) for item in value]
    if not isinstance(value, dict):
        return value
    if set(value) == set(SIZES):
        return _at_size(value[size], size)
    return {key: _at_size(inner, size) for key, inner in value.items()}
