"""Every random number in Betahat comes from here."""

import secrets
import zlib
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.random import SFC64, Generator, SeedSequence

from simcore.engine.arrays import Floats, frozen
from simcore.engine.cancellation import raise_if_cancelled
from simcore.engine.memory import Memory

Sampler = Callable[..., Floats]  # (generator, shape, *arguments) → values
# A slider replays the same numbers again and again, and drawing them takes much of its time.
remembered = Memory(most_bytes=120_000_000)
_REMEMBERED = 3_200_000  # how many of the first numbers of a stream are worth keeping
_ENOUGH_TO_LOOP = 32  # replications; with fewer, numpy's inner loop must run over the observations


def new_seed() -> int:
    """Short enough to read out to a class."""
    return secrets.randbelow(99_999) + 1


def generator(seed: int, stream: str, block: int, purpose: str) -> Generator:
    key = (zlib.crc32(stream.encode()), block, zlib.crc32(purpose.encode()))
    return Generator(SFC64(SeedSequence(seed, spawn_key=key)))


def uniform(rng: Generator, shape: tuple[int, ...]) -> Floats:
    return rng.random(shape)


class BlockStreams(NamedTuple):
    """The random numbers of `rows` replications, the first of which is number `start`."""

    seed: int
    stream: str
    start: int
    rows: int
    part: range | None = None  # those of them that are wanted, counted from 0
    inner: tuple[int, ...] = ()  # the replications among them at which a new generator takes over

    def fresh(self, purpose: str, sampler: Sampler, n: int, *args: float) -> Floats:
        """New values for each replication, shape (replications, n)."""
        if (self.rows >= _ENOUGH_TO_LOOP or self.inner) and (self.start + self.rows) * n <= _REMEMBERED:
            return remembered.get((self, purpose, sampler, n, args), lambda: self.draw(purpose, sampler, n, args))
        return self.draw(purpose, sampler, n, args)

    def draw(self, purpose: str, sampler: Sampler, n: int, args: tuple[float, ...]) -> Floats:
        # Drawn an observation at a time, so that raising n adds points to each sample and moves none.
        edges = list(pairwise((self.start, *self.inner, self.start + self.rows)))
        first, last = self.start + self.wanted.start, self.start + self.wanted.stop
        pieces = []
        for start, stop in edges:
            drawn = sampler(generator(self.seed, self.stream, start, purpose), (n, stop - start), *args)
            pieces.append(drawn[:, max(first - start, 0) : max(last - start, 0)])
            raise_if_cancelled()
        values = (np.concatenate(pieces, axis=1) if self.inner or self.part else pieces[0]).T
        together = min(len(values), max(stop - start for start, stop in edges))
        return values if together >= _ENOUGH_TO_LOOP else np.ascontiguousarray(values)

    @property
    def wanted(self) -> range:
        """Those of its replications that it draws, counted from 0."""
        return self.part or range(self.rows)

    def of_replication(self, index: int, purpose: str) -> Generator:
        """For resampling one of those that are wanted. It does not depend on what is drawn together with that one."""
        return generator(self.seed, self.stream, self.start + self.wanted[index], f"`{purpose}")

    def fixed(self, purpose: str, sampler: Sampler, n: int, *args: float) -> Floats:
        """What all replications share, shape (1, n). A smaller design is a prefix of a larger one."""
        return _design(self.seed, purpose, sampler, 1 << n.bit_length(), args)[None, :n]


@lru_cache(maxsize=16)
def _design(seed: int, purpose: str, sampler: Sampler, n: int, args: tuple[float, ...]) -> Floats:
    return frozen(sampler(generator(seed, "design", 0, purpose), (n,), *args))
