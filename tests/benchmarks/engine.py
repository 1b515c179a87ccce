"""The speed of the engine, beside baselines timed in the same run."""

import time

import numpy as np

from simcore.engine.runs import Pool
from simcore.experiments import find
from simcore.session import simulate


def best(*jobs, repeats=7):
    """The shortest time of each job. They take turns, so that a busy moment hits all alike."""
    times = np.empty((repeats, len(jobs)))
    for repeat in range(repeats):
        for index, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            times[repeat, index] = time.perf_counter() - start
    return times.min(axis=0)


def run(name, workers=None, **settings):
    with Pool(workers) as pool:
        simulate(find(name).setup(settings), pool)


def draw_alone():
    rng, block = np.random.Generator(np.random.SFC64(1)), np.empty(125_000)
    for _ in range(160):
        rng.standard_exponential(out=block)
        rng.standard_normal(out=block)


def fits():
    jobs = [lambda w=w: run("unbiasedness", w, design="random") for w in (1, 2)]
    drawing, one, two = best(draw_alone, *jobs)
    yield "20,000 fits, n = 1000, random x: drawing alone", f"{drawing:.3f} s", ""
    yield "  one worker", f"{one:.3f} s, {one / drawing:.2f}× drawing", "≤ 1.35×"
    yield "  two workers", f"{two:.3f} s, {one / two:.2f}× as fast", "≥ 1.7×"
