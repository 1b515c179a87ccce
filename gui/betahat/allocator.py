"""Keeps the memory that Linux's C library holds on to near what the window really uses."""

import ctypes
import platform

_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """glibc gives each thread a heap and keeps up to 64 MB free in each, so a long session would creep upward."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
