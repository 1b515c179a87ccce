"""A model of observed data as a setting, with its frame and its fit worked out once."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from simcore.engine.arrays import Floats
from simcore.errors import InputError, quoted
from simcore.estimators.data.formulas import Formulas
from simcore.estimators.data.frame import Frame, Mask, Regressors
from simcore.estimators.data.generalised import GeneralisedRegression
from simcore.estimators.data.regression import Regression, term_title
from simcore.estimators.groups import Groups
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

    def without(self, place: int) -> Regression:
        """The fit without one of the rows that it uses. Columns such as poly() and lag() stay as they are."""
        return _solved(self, np.arange(len(self.frame.y)) != place, self.frame.weights)

    def unweighted(self) -> Regression:
        return _solved(self, slice(None), None)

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
    return _solved(model, slice(None), model.frame.weights)


def _among(groups: Groups, kept: Mask | slice) -> Groups:
    """Numbered again, since a group may have lost its only row."""
    if isinstance(kept, slice):
        return groups
    present, codes = np.unique(groups.codes[kept], return_inverse=True)
    return Groups(codes, len(present), groups.name)


def _solved(model: Specification, kept: Mask | slice, weights: Floats | None) -> Regression:
    frame, family = model.frame, METHODS[model.method].family
    if not len(y := frame.y[kept]):
        raise InputError("No row is left.")
    columns = (Regressors(frame, kept), y, model.degree, frame.intercept)
    linear = [name for name, degree in model.degrees.items() if degree == 1]
    weights, clusters = None if weights is None else weights[kept], frame.clusters and _among(frame.clusters, kept)
    if not family:
        absorbed = [_among(groups, kept) for groups in frame.absorbed]
        return Regression(*columns, linear=linear, weights=weights, absorbed=absorbed, clusters=clusters)
    if frame.absorbed:
        raise InputError(f"{model.method} cannot absorb effects. Put them in the formula with factor().", "absorb")
    if len(illegal := frame.rows[~family.is_legal(frame.y)]):
        advice = f" For a test, write I({frame.response_name} > …)." if family.law == "bernoulli" else ""
        problem = f"{model.method} needs a response that is {family.legal}, and {quoted(frame.response_name)} is not"
        raise InputError(f"{problem} in {listed(illegal.tolist())}.{advice}", "method")
    return GeneralisedRegression(family, *columns, linear=linear, weights=weights, clusters=clusters)
