"""A user's own modules, kept as text in the model so that it runs without the study."""

import pkgutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from jetloom.model_folder import are_in, text_of

_unpacked: dict[str, TemporaryDirectory[str]] = {}  # kept, since a module may import another at any time


def sources_under(folder: str) -> dict[str, str]:
    """The text of each module that has been imported from `folder`, by its path there."""
    found = {}
    for name, module in list(sys.modules.items()):
        path, place = Path(vars(module).get("__file__") or ""), Path(folder, *name.split("."))
        if path in (place.with_suffix(".py"), place / "__init__.py") and name.partition(".")[0] != "jetloom":
            found[path.relative_to(folder).as_posix()] = text_of(path)
    return found


def resolve(name: str, folder: str | None, sources: dict[str, str]) -> Any:
    """`module:attribute`, from `folder` unless that no longer has these `sources`, and then from themselves."""
    if sources and not (folder and are_in(sources, Path(folder))):
        folder = _unpack(sources)
    if folder:
        sys.path[:] = [folder, *(other for other in sys.path if other != folder)]
        packages = {path.partition("/")[0].removesuffix(".py") for path in sources} - {"jetloom"}
        for loaded in [each for each in sys.modules if each.partition(".")[0] in packages]:
            if not Path(vars(sys.modules[loaded]).get("__file__") or "").is_relative_to(folder):
                del sys.modules[loaded]  # another model's module of the same name
    return pkgutil.resolve_name(name)


def _unpack(sources: dict[str, str]) -> str:
    if (key := repr(sources)) not in _unpacked:
        _unpacked[key] = TemporaryDirectory(prefix="jetloom-model-")
        for name, text in sources.items():
            (path := Path(_unpacked[key].name, name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8", errors="surrogateescape")
    return _unpacked[key].name
