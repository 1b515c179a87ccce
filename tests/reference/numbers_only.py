"""A run without its pictures and its slow theory, which take a random model longer than its samples do."""

from simcore.engine.runs import Pool, Run
from simcore.experiments import find
from simcore.experiments.setup import Progress
from simcore.teaching.outcome import Outcome
from simcore.teaching.staging import Staging


def numbers_of(setup, m):
    with Pool(1) as pool:
        (run := Run(setup.cells)).advance(m, pool)
    progress = Progress(setup, m, run.draws(m), has_pictures=False, has_time=False)
    return Outcome(progress, setup.experiment.report(progress), Staging())


def run_typed(model, m, **settings):
    return numbers_of(find("lab").setup({"model": model, "m": m, **settings}), m)
