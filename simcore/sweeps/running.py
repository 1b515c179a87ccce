"""Runs the combinations of a sweep, here or on a Dask cluster. Both run the same blocks."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from simcore.engine.cancellation import Stop, never
from simcore.engine.runs import Pool, Run
from simcore.engine.store import CHUNK
from simcore.errors import InputError
from simcore.experiments import find
from simcore.experiments.setup import Progress, Setup
from simcore.sweeps.grid import Point, Sweep
from simcore.version import __version__

_STRIDE = 8 * CHUNK
_CONNECT_SECONDS = 15


def summarise(setup: Setup, pool: Pool, stop: Stop = never) -> Point | None:
    """The results of a whole run, or None if it was stopped. Rows are let go once they are summed up."""
    run, results = Run(setup.cells), None
    for m in [*range(_STRIDE, setup.goal, _STRIDE), setup.goal]:
        if run.advance(m, pool, stop) < m:
            run.rest()
            return None
        progress = Progress(setup, m, run.draws(m), has_pictures=False)
        results = setup.experiment.report(progress).results  # which folds in the new chunks
        for store in run.stores:
            store.forget(before=store.cell.rows_at(m) - CHUNK)
    return results


def locally(
    sweep: Sweep, todo: Sequence[int], workers: int | None = None, stop: Stop = never
) -> Iterator[tuple[int, Point]]:
    with Pool(workers) as pool:
        for index in todo:
            if stop() or (point := summarise(sweep.setup_at(index), pool, stop)) is None:
                return
            yield index, point


def _on_worker(experiment: str, values: dict[str, Any], versions: tuple[str, str]) -> Point | None:
    if versions != _versions():
        raise InputError(
            "A worker has Betahat {} and NumPy {}, but this computer has {} and {}.".format(*_versions(), *versions)
        )
    with Pool(1) as pool:
        return summarise(Setup(find(experiment), values), pool)


def _versions() -> tuple[str, str]:
    """Other versions might draw other numbers."""
    return __version__, np.__version__


def on_cluster(sweep: Sweep, todo: Sequence[int], address: str) -> Iterator[tuple[int, Point]]:
    """A task is a whole combination, so only summaries cross the network. Dask reruns those of a lost worker."""
    try:
        import distributed
    except ImportError:
        raise InputError('--scheduler needs Dask. In Betahat\'s folder, run: pip install ".[cluster]"') from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        with distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False) as client:
            client.wait_for_workers(1, timeout=20 * _CONNECT_SECONDS)
            name = sweep.setup.experiment.name
            tasks = {
                client.submit(_on_worker, name, dict(sweep.setup_at(i).values), _versions(), pure=False): i
                for i in todo
            }
            for task in distributed.as_completed(tasks, loop=client.loop):
                yield tasks.pop(task), task.result()
    except InputError:
        raise
    except (OSError, ValueError, ImportError, distributed.KilledWorker, distributed.CancelledError) as error:
        raise InputError(f"The cluster at {address} failed: {error}. The same command resumes the sweep.") from None
