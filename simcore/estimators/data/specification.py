"""A model of observed data as a setting, with its frame and its fit worked out once."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from simcore.errors import InputError
from simcore.estimators.data.formulas import Formulas
from simcore.estimators.data.frame import Frame
from simcore.estimators.data.regression import Regression, term_title
from simcore.lazy import lazy
from simcore.model.datasets import Dataset
from simcore.model.expressions import Name

_FITTING = threading.Lock()  # so that a pool's threads do not all fit a large data set at once


@dataclass(frozen=True)
class Specification:
    data: Dataset
    degree: int = 1  # of each regressor that is a column of numbers as it stands
    intercept: bool = True
    formulas: Formulas = Formulas()  # noqa: RUF009 (immutable)

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "Specification":
        formulas = Formulas(*(values[key] for key in Formulas._fields))
        return cls(values["data"], values["degree"], values["intercept"], formulas)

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
    frame = model.frame
    return Regression(
        frame.regressors,
        frame.y,
        model.degree,
        frame.intercept,
        linear=[name for name, degree in model.degrees.items() if degree == 1],
        weights=frame.weights,
        absorbed=frame.absorbed,
        clusters=frame.clusters,
    )
