"""Holds BLAS to one thread while blocks are worked out, since the number of its threads can move a sum's last bits."""

import threading
from functools import cache
from typing import Any

_lock = threading.Lock()


@cache
def _libraries() -> list[Any]:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers


class _OneThread:
    """The limit holds for the whole process, so it is lifted only when the last block has ended."""

    def __init__(self) -> None:
        self._blocks = 0
        self._usual: list[int] = []

    def __enter__(self) -> None:
        with _lock:
            self._blocks += 1
            if self._blocks == 1:
                self._usual = [library.num_threads for library in _libraries()]
                for library in _libraries():
                    library.set_num_threads(1)

    def __exit__(self, *_: object) -> None:
        with _lock:
            self._blocks -= 1
            if self._blocks == 0:
                for library, threads in zip(_libraries(), self._usual, strict=True):
                    library.set_num_threads(threads)


ONE_BLAS_THREAD = _OneThread()
