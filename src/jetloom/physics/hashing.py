"""Hashes of arrays, and random numbers that are a function of the object they belong to.

A draw keyed on a track's own numbers does not depend on which other tracks were read with it.
"""

from typing import Any

import numpy as np

from jetloom.loops import loop
from jetloom.ragged import Array, Ragged


def mix(*columns: Array | int) -> Array:
    """A 64-bit hash of each row of the columns: the SplitMix64 finaliser, chained."""
    state = np.zeros(1, np.uint64)
    for column in columns:
        state = np.ascontiguousarray(state ^ _bits(np.asarray(column)))
        _scramble_all(state.reshape(-1))
    return state


def _scrambled(word: Any) -> Any:
    word += np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ word >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ word >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return word ^ word >> np.uint64(31)


@loop
def _scramble_all(words: Array) -> None:
    for at in range(len(words)):
        words[at] = _scrambled(words[at])


def _bits(values: Array) -> Array:
    if values.dtype.kind == "f":
        values = values.astype(np.float32, copy=False).view(np.uint32)
    return values.astype(np.uint64, copy=False)


def row_hashes(items: Ragged, item_hashes: Array) -> Array:
    """One hash for each row, whatever the order of its items."""
    running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(item_hashes, dtype=np.uint64)])
    return np.diff(running[items.offsets])


def record_hashes(particles: Ragged) -> Array:
    """One hash for each event, of its particles' `pid` and `pt` in any order, leaving out those of pid 0."""
    pid, pt = particles["pid"].astype(np.int32, copy=False), particles["pt"].astype(np.float32, copy=False)
    _hash_records(particles.offsets, pid, pt.view(np.uint32), hashes := np.empty(particles.n_rows, np.uint64))
    return hashes


@loop
def _hash_records(offsets: Array, pid: Array, pt: Array, hashes: Array) -> None:
    for event in range(len(hashes)):
        own, total = slice(offsets[event], offsets[event + 1]), np.uint64(0)
        for code, bits in zip(pid[own], pt[own]):  # noqa: B905 (numba's zip has no `strict`)
            total += _scrambled(np.uint64(np.int64(code) << 32 | bits)) if code else np.uint64(0)
        hashes[event] = total


def uniform(key: Array, stream: int) -> Array:
    """One number in (0, 1) for each key; each `stream` is an independent draw."""
    draws: Array = ((mix(key, stream) >> np.uint64(12)) + 0.5) * 2.0**-52
    return draws


def normal(key: Array, stream: int) -> Array:
    """One standard normal number for each key, by the Box-Muller transform."""
    key = mix(key, stream)
    draws: Array = np.sqrt(-2 * np.log(uniform(key, 0))) * np.cos(2 * np.pi * uniform(key, 1))
    return draws
