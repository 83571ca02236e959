"""How the process treats its memory."""

import ctypes
import platform
from functools import cache

import numpy as np

_HUGE_PAGES = 256 << 20  # bytes
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from malloc.h


@cache
def keep_freed_memory() -> None:
    """glibc hands each large array back to the system, and faulting its pages in again can take half of the time."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, -1)
        np.empty(_HUGE_PAGES, np.uint8)  # numpy asks for huge pages under a large array, and the heap now keeps them
