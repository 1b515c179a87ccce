"""Betahat's simulations, without the window.

>>> outcome = simcore.run("distribution", n=30, m=10_000, seed=1)
>>> outcome.results["fixed.slope.variance"], outcome.draws, outcome.figure()
"""

from typing import TYPE_CHECKING

from simcore.errors import InputError
from simcore.version import __version__

if TYPE_CHECKING:
    from pathlib import Path

    from simcore.teaching.outcome import Outcome

__all__ = ["InputError", "__version__", "run"]


def run(experiment: "str | Path", *, workers: int | None = None, **settings: object) -> "Outcome":
    """Runs an experiment or a model file to the end. `settings` include `m` and `seed`. Raises InputError."""
    from simcore.engine.runs import Pool
    from simcore.files.models import setup_named
    from simcore.teaching.session import simulate

    setup = setup_named(experiment, settings)
    with Pool(workers) as pool:
        return simulate(setup, pool)
