"""Users' paths and glob patterns."""

import glob
import os
from pathlib import Path

from jetloom.errors import JetloomError
from jetloom.remote import file_system, refuse_outage


def expand(patterns: list[str], folders: tuple[Path, ...]) -> list[str]:
    """The files that the patterns match, each local pattern in the first of `folders` where it matches any."""
    found: dict[str, str] = {}
    for pattern in patterns:
        remote = is_remote(pattern)
        matches = (
            _remote_matches(pattern) if remote else next(filter(None, (_matches(pattern, f) for f in folders)), [])
        )
        if not matches:
            places = "" if remote else f", in {' or '.join(map(str, folders))}"
            raise JetloomError(f"No file matches {pattern!r}{places}. Check the path.")
        for path in map(str, matches):
            if (real := path if remote else os.path.realpath(path)) in found:
                raise JetloomError(f"{path} is listed twice, once as {found[real]}. List each file once.")
            found[real] = path
    return list(found.values())


def is_remote(path: str) -> bool:
    return "://" in path


def state_of(path: str) -> tuple[int, str]:
    """A file's size and time."""
    if not is_remote(path):
        stat = Path(path).stat()
        return stat.st_size, str(stat.st_mtime_ns)
    system, inner = file_system(path)
    info = system.info(inner)  # from the listing, which spares a request for each file
    return info["size"], str(info.get("mtime") or system.modified(inner))


def _remote_matches(pattern: str) -> list[str]:
    try:
        system, inner = file_system(pattern)
        # By default a folder that cannot be listed counts as empty, and its files would be left out unnoticed.
        paths = system.glob(inner, on_error="raise") if glob.has_magic(inner) else system.glob(inner)
        return [pattern.removesuffix(inner) + path for path in sorted(paths)]
    except (OSError, ValueError, ImportError) as error:
        refuse_outage(pattern, error)
        raise JetloomError(f"{pattern} cannot be listed: {error}. Check the address and your credentials.") from error


def _matches(pattern: str, folder: Path) -> list[Path]:
    folder = Path() if folder == Path.cwd() else folder
    path = Path(pattern).expanduser()
    if (folder / path).is_file():
        return [folder / path]
    names = glob.glob(str(path), root_dir=folder, recursive=True)  # noqa: PTH207 (Path.glob refuses absolute patterns)
    return [folder / name for name in sorted(names) if (folder / name).is_file()]
