"""A model of observed data as a setting, with its frame and its fit worked out once."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from simcore.errors import InputError, quoted
from simcore.estimators.data.formulas import Formulas
from simcore.estimators.data.frame import Frame
from simcore.estimators.data.generalised import GeneralisedRegression
from simcore.estimators.data.regression import Regression, term_title
from simcore.estimators.methods import METHODS
from simcore.lazy import lazy
from simcore.model.datasets import Dataset
from simcore.model.expressions import Name
from simcore.numbers import listed

DATA_METHODS = {"ols": "Least squares"} | {name: name.capitalize() for name, row in METHODS.items() if row.family}
_FITTING = threading.Lock()  # so that a pool's threads do not all fit a large data set at once


@dataclass(frozen=True)
class Specification:
    data: Dataset
    degree: int = 1  # of each regressor that is a column of numbers as it stands
    intercept: bool = True
    formulas: Formulas = Formulas()  # noqa: RUF009 (immutable)
    method: str = "ols"  # one of DATA_METHODS

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "Specification":
        formulas = Formulas(*(values[key] for key in Formulas._fields))
        return cls(values["data"], values["degree"], values["intercept"], formulas, values["method"])

    @property
    def frame(self) -> Frame:
        return _frame(self.data, self.formulas, self.intercept)

    @property
    def fit(self) -> Regression:
        with _FITTING:
            return _fit(self)

    @lazy
    def degrees(self) -> dict[str, int]:
        degrees = {name: self.degree if isinstance(one, Name) else 1 for name, one in self.frame.columns.items()}
        if max(degrees.values()) < self.degree:
            raise InputError("The degree applies to regressors that are plain numbers, and there are none.", "degree")
        return degrees

    @lazy
    def slopes(self) -> list[str]:
        return [term_title(name, power) for name, degree in self.degrees.items() for power in range(1, degree + 1)]

    @property
    def is_plain(self) -> bool:
        """Every row stands alone and counts the same."""
        return not (self.formulas.weights or self.formulas.absorb or self.formulas.cluster)


@lru_cache(maxsize=6)
def _frame(data: Dataset, formulas: Formulas, intercept: bool) -> Frame:
    return Frame(data, formulas, intercept)


@lru_cache(maxsize=5)
def _fit(model: Specification) -> Regression:
    frame, family = model.frame, METHODS[model.method].family
    columns = (frame.regressors, frame.y, model.degree, frame.intercept)
    linear = [name for name, degree in model.degrees.items() if degree == 1]
    if not family:
        return Regression(
            *columns, linear=linear, weights=frame.weights, absorbed=frame.absorbed, clusters=frame.clusters
        )
    if frame.absorbed:
        raise InputError(f"{model.method} cannot absorb effects. Put them in the formula with factor().", "absorb")
    if len(illegal := frame.rows[~family.is_legal(frame.y)]):
        advice = f" For a test, write I({frame.response_name} > …)." if family.law == "bernoulli" else ""
        problem = f"{model.method} needs a response that is {family.legal}, and {quoted(frame.response_name)} is not"
        raise InputError(f"{problem} in {listed(illegal.tolist())}.{advice}", "method")
    return GeneralisedRegression(family, *columns, linear=linear, weights=frame.weights, clusters=frame.clusters)
