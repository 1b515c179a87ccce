"""A simulated number beside its theory, and what it is called."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from simcore.figure.theme import Role
from simcore.model.expressions import Expr
from simcore.theory.predictions import Theory


class ResultKey(NamedTuple):
    """Users know it by its dotted name, which nothing takes apart again."""

    source: str  # a cell; for a typed model a fit, or "watch"
    quantity: str
    statistic: str
    variant: str = ""  # such as the kind of error behind a test
    at: str = ""  # the value of a setting that a model varies, as in n=10

    def __str__(self) -> str:
        return f"{self.source}.{self.short}"

    @property
    def short(self) -> str:
        """The same in every cell."""
        return ".".join(filter(None, (self.quantity, self.statistic, self.variant))) + (self.at and f"[{self.at}]")


class Statistic(NamedTuple):
    """How a result follows from the columns of a cell, for a script to do the same."""

    cell: str
    value: Expr


@dataclass(frozen=True)
class Result:
    key: ResultKey
    label: str
    value: float
    mc_se: float
    theory: Theory
    count: int  # of replications behind it
    skewness: float = 0.0  # of the value from run to run; NaN if its error is too unreliable to judge a gap by
    statistic: Statistic | None = None
    is_share: bool = False
    caption: str = ""  # what a room calls it, where it stands alone
    role: Role = Role.SIMULATED
    detail: str = ""  # for an observed value, in place of an error and a theory
    published: float | None = None
    truth: float | None = None  # what it aims at, for where there is no theory
    subject: str = ""  # which coefficient it is of, where its key does not say
    left_out: int = 0  # replications in which it is undefined
    cause: str = "it is undefined"  # of that
    basis: str = ""  # how it counts replications that have no plain value, if it does not leave them out
    at_floor: bool = False  # it is a p-value, and the least that so many replications can give

    @property
    def name(self) -> str:
        return str(self.key)

    @property
    def gap(self) -> float:
        """The distance from theory, in Monte Carlo errors."""
        if self.theory.value is None or not self.mc_se > 0:
            return math.nan
        is_rounding = math.isclose(self.value, self.theory.value, rel_tol=1e-11)
        return 0.0 if is_rounding else (self.value - self.theory.value) / self.mc_se


def counterpart(key: ResultKey, others: Iterable[Result]) -> Result | None:
    """By its key, or else from another cell, so that fixed x can be compared with random x."""
    alike = [result for result in others if result.key[1:] == key[1:]]
    return next((result for result in alike if result.key == key), alike[0] if len(alike) == 1 else None)
