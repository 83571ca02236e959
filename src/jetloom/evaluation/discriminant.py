"""One number from a classifier's probabilities."""

import numpy as np

from jetloom.ragged import Array

_TINY = 1e-300


def discriminant(probabilities: dict[str, Array], signal: str, fractions: dict[str, float]) -> Array:
    """ln[p_signal / sum of f p_background]: D_b, for the signal b and the fractions f_c and 1 - f_c."""
    background = sum(fraction * probabilities[name] for name, fraction in fractions.items())
    values: Array = np.log(np.maximum(probabilities[signal], _TINY)) - np.log(np.maximum(background, _TINY))
    return values
