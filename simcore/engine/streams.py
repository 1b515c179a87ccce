"""Every random number in Betahat comes from here."""

import secrets
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from types import MethodType

import numpy as np
from numpy.random import SFC64, Generator, SeedSequence

from simcore.engine.arrays import Floats, frozen
from simcore.engine.cancellation import raise_if_cancelled
from simcore.model.process import Draw, Process
from simcore.theory.x_laws import XLaw

_REMEMBERED = 500_000  # how many of the first numbers of a stream are worth keeping


def new_seed() -> int:
    """Short enough to read out to a class."""
    return secrets.randbelow(99_999) + 1


def generator(seed: int, stream: str, block: int, purpose: str) -> Generator:
    key = (zlib.crc32(stream.encode()), block, zlib.crc32(purpose.encode()))
    return Generator(SFC64(SeedSequence(seed, spawn_key=key)))


def fixed_design(seed: int, purpose: str, law: XLaw, n: int) -> Floats:
    """Shape (n,). One stream serves every n, so a smaller design is a prefix of a larger one."""
    return _design(seed, purpose, law, 1 << n.bit_length() if law.nested else n)[:n]


@lru_cache(maxsize=16)
def _design(seed: int, purpose: str, law: XLaw, n: int) -> Floats:
    return frozen(law.design(generator(seed, "design", 0, purpose), n))


@dataclass(frozen=True)
class BlockStreams:
    """The random numbers of `rows` replications, the first of which is number `start`."""

    seed: int
    stream: str
    start: int
    rows: int

    def fresh(self, purpose: str, draw: Draw, n: int) -> Floats:
        if self.rows >= 32 and (self.start + self.rows) * n <= _REMEMBERED:
            # A bound method hashes by identity, so its law and its function are passed apart.
            owner = (draw.__self__,) if isinstance(draw, MethodType) else ()
            return remembered(self, purpose, getattr(draw, "__func__", draw), owner, n).copy(order="K")
        return self._draw(purpose, draw, n)

    def _draw(self, purpose: str, draw: Draw, n: int) -> Floats:
        # Drawn an observation at a time, so that raising n adds points to each sample and moves none.
        values = draw(generator(self.seed, self.stream, self.start, purpose), (n, self.rows)).T
        raise_if_cancelled()
        return values if self.rows >= 32 else np.ascontiguousarray(values)  # numpy needs long inner loops

    def fixed(self, purpose: str, law: XLaw, n: int) -> Floats:
        return fixed_design(self.seed, purpose, law, n)[None]


@lru_cache(maxsize=32)
def remembered(
    block: BlockStreams, purpose: str, draw: Callable[..., Floats], owner: tuple[object, ...], n: int
) -> Floats:
    """A slider replays the same numbers again and again, and copying them is far quicker than drawing them."""
    return frozen(block._draw(purpose, partial(draw, *owner), n))


@lru_cache(maxsize=2)
def fixed_x(process: Process, seed: int) -> Floats:
    """The x that this process has under a fixed design, shape (n,)."""
    return frozen(replace(process, fixed=True).draw_x(BlockStreams(seed, "", 0, 1))[0])


def typical_x(process: Process, seed: int) -> Floats:
    """Shape (designs, n): the fixed x, or else some that the law gives, from a stream that no run uses."""
    if process.fixed:
        return fixed_x(process, seed)[None]
    return process.draw_x(BlockStreams(0, "typical designs", 0, min(max(100_000 // process.n, 4), 2000)))
