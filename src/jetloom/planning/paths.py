"""Users' paths and glob patterns."""

import glob
from pathlib import Path

from jetloom.errors import JetloomError


def expand(patterns: list[str], folders: tuple[Path, ...]) -> list[str]:
    """The files that the patterns match, each pattern in the first of `folders` where it matches any."""
    found: dict[Path, str] = {}
    for pattern in patterns:
        matches = next(filter(None, (_matches(pattern, folder) for folder in folders)), None)
        if not matches:
            raise JetloomError(f"No file matches {pattern!r}, in {' or '.join(map(str, folders))}. Check the path.")
        for path in matches:
            if (real := path.resolve()) in found:
                raise JetloomError(f"{path} is listed twice, once as {found[real]}. List each file once.")
            found[real] = str(path)
    return list(found.values())


def _matches(pattern: str, folder: Path) -> list[Path]:
    folder = Path() if folder == Path.cwd() else folder
    path = Path(pattern).expanduser()
    if (folder / path).is_file():
        return [folder / path]
    names = glob.glob(str(path), root_dir=folder, recursive=True)  # noqa: PTH207 (Path.glob refuses absolute patterns)
    return [folder / name for name in sorted(names) if (folder / name).is_file()]
