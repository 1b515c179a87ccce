"""Runs a reader in a process of its own, where a damaged file can crash it and a large one holds up no window."""

import multiprocessing
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import TypeVar

from simcore.engine.cancellation import raise_if_cancelled

T = TypeVar("T")


def _serve(pipe: Connection) -> None:
    try:
        pipe.send((pipe.recv()(), None))
    except Exception as error:
        pipe.send((None, error))


def apart(work: Callable[[], T]) -> T:
    """Raises what `work` raises, or ChildProcessError."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs,), daemon=True)
    with theirs:
        process.start()
    try:
        ours.send(work)
        while not ours.poll(0.05):
            raise_if_cancelled()
        result, error = ours.recv()
    except (EOFError, OSError):
        raise ChildProcessError("its reader stopped") from None
    finally:
        process.kill()
        process.join()
        ours.close()
    if error:
        raise error
    return result
