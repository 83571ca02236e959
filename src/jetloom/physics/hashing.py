"""Hashes of arrays, and random numbers that are a function of the object they belong to.

A draw keyed on a track's own numbers does not depend on which other tracks were read with it.
"""

from typing import Any

import numpy as np

from jetloom.ragged import Array, Ragged


def mix(*columns: Array | int) -> Array:
    """A 64-bit hash of each row of the columns: the SplitMix64 finaliser, chained."""
    state = np.zeros(1, np.uint64)
    for column in columns:
        state = scrambled(state ^ _bits(np.asarray(column)))
    return state


def scrambled(word: Any) -> Any:
    """Of an array of uint64 or, compiled, of one."""
    word += np.uint64(0x9E3779B97F4A7C15)
    word ^= word >> np.uint64(30)
    word *= np.uint64(0xBF58476D1CE4E5B9)
    word ^= word >> np.uint64(27)
    word *= np.uint64(0x94D049BB133111EB)
    word ^= word >> np.uint64(31)
    return word


def _bits(values: Array) -> Array:
    if values.dtype.kind == "f":
        values = values.astype(np.float32, copy=False).view(np.uint32)
    return values.astype(np.uint64, copy=False)


def row_hashes(items: Ragged, item_hashes: Array) -> Array:
    """One hash for each row, whatever the order of its items."""
    running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(item_hashes, dtype=np.uint64)])
    return np.diff(running[items.offsets])


def uniform(key: Array, stream: int) -> Array:
    """One number in (0, 1) for each key; each `stream` is an independent draw."""
    draws: Array = ((mix(key, stream) >> np.uint64(12)).view(np.int64) + 0.5) * 2.0**-52
    return draws


def normal(key: Array, stream: int) -> Array:
    """One standard normal number for each key, by the Box-Muller transform."""
    key = mix(key, stream)
    draws: Array = np.sqrt(-2 * np.log(uniform(key, 0))) * np.cos(2 * np.pi * uniform(key, 1))
    return draws
