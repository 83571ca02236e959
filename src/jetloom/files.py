"""Outputs that appear whole or not at all, and the versions of the stored formats."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from jetloom.errors import JetloomError

FORMAT_VERSIONS = {
    "toy": 1,
    "skim": 1,
    "cache": 1,
    "model": 1,
    "predictions": 1,
    "onnx": 1,
    "checkpoint": 1,
    "trial": 1,
}


@contextmanager
def whole(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` if the block succeeds, and is removed if not."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with whole(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=1))


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def stamp(kind: str) -> dict[str, Any]:
    """The entries that open the metadata of every stored file."""
    return {"format": kind, "format_version": FORMAT_VERSIONS[kind]}


def check_stamp(metadata: dict[str, Any], kind: str, path: object) -> None:
    if metadata.get("format") != kind:
        raise JetloomError(f"{path} is not a jetloom {kind} file.")
    if metadata["format_version"] > FORMAT_VERSIONS[kind]:
        raise JetloomError(
            f"{path} has {kind} format {metadata['format_version']}, and this jetloom reads up to "
            f"{FORMAT_VERSIONS[kind]}. Upgrade jetloom."
        )
