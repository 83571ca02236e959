"""Groups of items that links join."""

import numpy as np

from jetloom.ragged import Array, kernel


@kernel
def union_find(size: int, one: Array, other: Array) -> Array:
    """For each of `size` items, the first item that the links between `one` and `other` join it to."""
    parent = np.arange(size)
    for link in range(len(one)):
        a, b = one[link], other[link]
        while parent[a] != a:
            parent[a] = parent[parent[a]]
            a = parent[a]
        while parent[b] != b:
            parent[b] = parent[parent[b]]
            b = parent[b]
        parent[max(a, b)] = min(a, b)
    for item in range(size):  # a parent is never after its child, so one pass in order reaches the roots
        parent[item] = parent[parent[item]]
    return parent
