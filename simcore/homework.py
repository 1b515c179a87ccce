"""A different data set for each student, and what the fits make of it."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from simcore.engine.arrays import Columns
from simcore.engine.sample import Sample
from simcore.engine.streams import BlockStreams
from simcore.errors import InputError
from simcore.estimators.estimator import Estimator
from simcore.estimators.fitting import Fits
from simcore.estimators.inference import normal_critical, t_critical
from simcore.estimators.measurement import Measurement
from simcore.lab.starters import fits_of
from simcore.model.evaluation import Scope
from simcore.model.expressions import Call, Draw, Expr, FromFit, Name, Varies, names_in, walk
from simcore.model.functions import FUNCTIONS, GROUP, MISSING, TIME, is_hidden
from simcore.model.process import Process
from simcore.model.variables import KEPT
from simcore.study.experiment import Setup

MOST_STUDENTS = 10_000
_MOST_NUMBERS = 200_000_000  # in all files
_PARTS = ("estimate", "se", "p", "ci_low", "ci_high")


def _lag_columns(inputs: list[Expr]) -> dict[str, Expr]:
    """A lag that has a start holds a value from before the first row."""
    lags = (part for expr in inputs for part in walk(expr) if isinstance(part, Call) and part.name == "lag")
    started = dict.fromkeys(lag for lag in lags if lag.args[2] != MISSING)
    return {f"lag_{names_in(lag.args[0])[0]}{f'_{index}' if index else ''}": lag for index, lag in enumerate(started)}


class Homework:
    """Raises InputError."""

    def __init__(self, setup: Setup) -> None:
        cell = setup.cells[0]
        if not (isinstance(cell.source, Process) and isinstance(cell.measure, Measurement)):
            raise InputError("Homework comes from a simulated tab or a model. Use your fit as the truth first.")
        largest, self._seed = setup.experiment.starter.largest_n, setup["seed"]
        self.process = cell.source if cell.source.n <= largest else replace(cell.source, n=largest)
        self._level, self._measure = setup.values.get("level", 0.95), cell.measure
        self._fits = [fit for fit in cell.measure.estimators if fit.name in fits_of(setup)]
        inputs = [expr for fit in self._fits for expr in fit.problem.inputs]
        variables = {one.name: one for one in self.process.variables}
        drawn = [name for name, one in variables.items() if any(isinstance(part, Draw) for part in walk(one.expr))]
        used = names_in(*inputs) or drawn
        if not any(Varies.SAMPLE in variables[name].varies for name in used if name in variables):
            raise InputError("Nothing in this model is drawn afresh, so every student would get the same data.")
        calls = (part for expr in inputs for part in walk(expr) if isinstance(part, Call))
        over_time = any(FUNCTIONS[call.name].over == "time" for call in calls)
        counters = [GROUP, TIME] if self.process.groups > 1 else [TIME] if over_time or TIME.name in used else []
        self._columns: dict[str, Expr] = {name.name[1:]: name for name in counters}
        self._columns |= {name: Name(name) for name in used if not is_hidden(name)} | _lag_columns(inputs)
        self._keeps = [name for name in used if name.startswith(KEPT)]
        keeps = (set(names_in(*fit.problem.inputs)) & set(self._keeps) for fit in self._fits)
        self._drops_rows = bool(self._keeps) and all(keeps) and not over_time

    @property
    def names(self) -> list[str]:
        return list(self._columns)

    def check_size(self, students: int) -> None:
        if not 1 <= students <= MOST_STUDENTS:
            raise InputError(f"Homework is for 1 to {MOST_STUDENTS:,} students, not {students:,}.")
        if (count := students * self.process.n * len(self._columns)) > _MOST_NUMBERS:
            raise InputError(f"That is {count:,} numbers in all, and the limit is {_MOST_NUMBERS:,}. Lower n.")

    def sample_of(self, student: str) -> Sample:
        """It depends on the seed and the ID alone."""
        place = int.from_bytes(hashlib.sha256(student.encode()).digest()[:16])
        return self.process.draw(BlockStreams(self._seed, "homework", place, 1))

    def table_of(self, sample: Sample) -> Columns:
        """Without the rows that no fit may see."""
        scope = Scope(sample.columns, sample.n, sample.groups)
        with np.errstate(all="ignore"):
            table = {name: scope.rows(scope.value(expr))[0] for name, expr in self._columns.items()}
        keeps = {name[1:]: np.nan_to_num(scope.rows(sample[name])[0]) for name in self._keeps}
        if not self._drops_rows:
            return table | keeps
        seen = np.any(list(keeps.values()), axis=0)
        return {name: values[seen] for name, values in (table | (keeps if len(keeps) > 1 else {})).items()}

    def _answers(self, fit: Estimator, fits: Fits) -> Iterator[tuple[str, float]]:
        def value(what: str, term: int) -> float:
            return float(np.ravel(fits.value(FromFit(what, fit.name, term)))[0])

        for term, name in ((term, name) for term, name in enumerate(fit.term_names) if name):
            estimate, se, p, critical = value("coef", term), np.nan, np.nan, np.nan
            if fit.errors:
                se, p, df = (value(what, term) for what in ("se", "p", "df"))
                critical = (
                    normal_critical(self._level)
                    if fit.uses_normal
                    else t_critical(self._level, int(df))
                    if df > 0
                    else np.nan
                )
            numbers = (estimate, se, p, estimate - critical * se, estimate + critical * se)
            yield from ((f"{fit.name}.{name}.{part}", number) for part, number in zip(_PARTS, numbers, strict=True))

    def key_of(self, sample: Sample) -> dict[str, float]:
        """A model without a fit has its watched numbers."""
        with np.errstate(all="ignore"):
            if not self._fits:
                return {name: float(values[0]) for name, values in self._measure(sample).items()}
            fits = Fits(sample, self._fits)
            return dict(answer for fit in self._fits for answer in self._answers(fit, fits))
