"""One number from a classifier's probabilities."""

import numpy as np

from jetloom.ragged import Array

_TINY = 1e-300


def discriminant(probabilities: dict[str, Array], signal: str, fractions: dict[str, float]) -> Array:
    """ln[p_signal / sum of f p_background]: D_b, for the signal b and the fractions f_c and 1 - f_c."""
    background = sum(fraction * probabilities[name] for name, fraction in fractions.items())
    values: Array = np.log(np.maximum(probabilities[signal], _TINY)) - np.log(np.maximum(background, _TINY))
    return values


def model_fractions(
    members: dict[str, list[str]], signal: str, fractions: dict[str, float]
) -> tuple[str, dict[str, float]]:
    """The signal and the fractions in terms of a model's own classes; those that it does not know are left out.

    >>> model_fractions({"H": ["Hbb"], "QCD": ["bb", "other"]}, "Hbb", {"bb": 0.1, "other": 0.4, "top": 0.5})
    ('H', {'QCD': 1.0})
    """
    own = next(name for name, group in members.items() if signal in group)
    shares = {name: sum(fractions[each] for each in group) for name, group in members.items() if name != own}
    return own, {name: share / sum(shares.values()) for name, share in shares.items()}
