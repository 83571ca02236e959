"""What a trained model's folder says of itself. Reading it needs no torch."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from jetloom.errors import JetloomError
from jetloom.files import check_stamp, read_json

DESCRIPTION, WEIGHTS, EXAMPLES = FILES = ("model.json", "weights.safetensors", "examples.safetensors")
FEEDERS = "scores"  # the folder of the models whose outputs are inputs


def is_shipped(name: str) -> bool:
    """Whether `module:Class` is one of jetloom's own networks."""
    return re.fullmatch(r"jetloom\.(models|nn)\.[a-z]\w*:[A-Z]\w*", name) is not None


def describe(folder: Path, trust_code: bool) -> dict[str, Any]:
    """Its model.json. One that would run other code than jetloom's or the current folder's needs `trust_code`."""
    try:
        about: dict[str, Any] = read_json(folder / DESCRIPTION)
        check_stamp(about, "model", folder)
        if any(Path(FEEDERS, name).name != name or name == ".." for name in about.get("scores", [])):
            raise ValueError("it takes the scores of a model that is not in it")
        foreign = list(_foreign_code(about["blueprint"]))
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise JetloomError(
            f"{folder} is not a model's folder: its {DESCRIPTION} cannot be read ({error}). Name one such as "
            "results/demo/models/gn1."
        ) from error
    if foreign and not trust_code:
        raise JetloomError(
            f"The model in {folder} would run Python code that is not jetloom's: {', '.join(foreign)}. If you trust "
            "its author, add --trust-code (`trust_code` in Python and in a study)."
        )
    return about


def _foreign_code(blueprint: dict[str, Any]) -> Iterator[str]:
    """The classes that need trust. For the others, the blueprint is changed so that nothing else can be imported."""
    architecture, sources = blueprint["architecture"], blueprint["sources"]
    if not all(re.fullmatch(r"(\w+/)*\w+\.py", name) for name in sources):
        raise ValueError("it holds code under a name that no module has")
    if is_shipped(architecture):
        blueprint |= {"import_from": None, "sources": {}}
    elif _defines(sources, architecture) and are_in(sources, Path()):
        blueprint["import_from"] = str(Path.cwd())
    else:
        yield architecture
    yield from (name for name in blueprint["wrappers"] if not is_shipped(name))
    for member in blueprint["members"]:
        yield from _foreign_code(member)


def _defines(sources: dict[str, str], architecture: str) -> bool:
    module, _, attribute = architecture.partition(":")
    place = PurePosixPath(*module.split("."))
    return attribute.isidentifier() and not sources.keys().isdisjoint([f"{place}.py", f"{place}/__init__.py"])


def are_in(sources: dict[str, str], folder: Path) -> bool:
    """Whether `folder` has these files, unchanged."""
    return all((folder / name).is_file() and text_of(folder / name) == text for name, text in sources.items())


def text_of(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="surrogateescape")
