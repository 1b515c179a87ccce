"""What the window asks of Linux to stay small and quick. Elsewhere these do nothing."""

import ctypes
import os
import platform
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_GLIBC = ctypes.CDLL(None) if sys.platform == "linux" and platform.libc_ver()[0] == "glibc" else None


def share_one_heap() -> None:
    """glibc gives each thread a heap and keeps up to 64 MB free in each, so a long session would creep upward."""
    if _GLIBC:
        # The one heap keeps enough for the arrays of the largest n, which would otherwise be faulted in each time.
        for option, value in ((_M_ARENA_MAX, 1), (_M_MMAP_THRESHOLD, 32 << 20), (_M_TRIM_THRESHOLD, 192 << 20)):
            _GLIBC.mallopt(option, value)


def release_free_memory() -> None:
    """Or the program would stay as large as its largest run has made it."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)


def lower_priority() -> None:
    """Lets painting go first when the cores are busy. Only on Linux is niceness a matter of the calling thread."""
    if sys.platform == "linux":
        os.nice(10)
