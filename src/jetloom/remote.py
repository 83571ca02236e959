"""Files at a URL: how long to wait for their server, and how to tell its failure from a file's."""

import os
import re
from typing import Any

import fsspec

from jetloom import extras
from jetloom.errors import JetloomError

# In seconds. XRootD's own settings wait ten minutes for a connection and half an hour for an answer.
_PATIENCE = {
    "XRD_CONNECTIONWINDOW": "8",
    "XRD_CONNECTIONRETRY": "4",
    "XRD_STREAMERRORWINDOW": "30",
    "XRD_REQUESTTIMEOUT": "300",
    "XRD_TIMEOUTRESOLUTION": "2",
}
# XRootD's client raises a plain OSError for everything.
_OUTAGE = re.compile(r"\[FATAL\]|\[ERROR\] (?!Server responded with an error: \[3011\])")


def file_system(url: str) -> tuple[Any, str]:
    """fsspec's file system for `url`, and the path within it."""
    if "root://" in url:
        extras.require("xrootd", f"Reading {url}")
        for name, value in _PATIENCE.items():
            os.environ.setdefault(name, value)
    system, inner = fsspec.url_to_fs(url)
    return system, inner


def open_remote(url: str) -> Any:
    system, inner = file_system(url)
    return system.open(inner)


def refuse_outage(url: str, error: Exception) -> None:
    """Raise if the server failed or refused. The file may be sound, so it must not be skipped as unreadable."""
    if isinstance(error, ConnectionError | TimeoutError) or _OUTAGE.search(str(error)):
        raise JetloomError(
            f"The server of {url} does not serve it ({str(error).strip()}). Check the address and your credentials, "
            "or run again when the server is back."
        ) from error
