"""The error that users can mend, and the hint that goes with a mistyped name."""

from collections.abc import Iterable
from difflib import get_close_matches


class JetloomError(Exception):
    """A fault in the user's input. The message names the place, the cause and the cure."""


class UnreadableError(JetloomError):
    """A file is missing, damaged or of no kind that can be opened."""


def suggest(name: str, valid: Iterable[str]) -> str:
    """Name the nearest valid names, or list the valid ones when none is near.

    >>> suggest("Epochs", ["epochs", "seeds"])
    "Did you mean 'epochs'?"
    >>> suggest("colour", ["epochs", "seeds"])
    'Choose from: epochs, seeds.'
    """
    by_lower = {option.lower(): option for option in valid}
    if near := get_close_matches(name.lower(), by_lower, n=3):
        return f"Did you mean {' or '.join(repr(by_lower[option]) for option in near)}?"
    options = list(by_lower.values())
    if not options:
        return "There is none to choose from."
    return f"Choose from: {', '.join(options[:40])}{', ...' * (len(options) > 40)}."
