"""A fit as data: what it solves, and which standard errors it reports."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from simcore.lazy import lazy
from simcore.model.expressions import Expr
from simcore.model.functions import first_missing


class Errors(NamedTuple):
    kind: str = "classical"  # a row of the table ERRORS
    number: int = 0  # of lags, or of resamples
    cluster: Expr | None = None
    uses_normal: bool = False  # for tests and intervals, in place of t

    def with_cluster(self, change: Callable[[Expr], Expr]) -> "Errors":
        return self._replace(cluster=self.cluster and change(self.cluster))


class FormulaTerm(NamedTuple):
    """What a formula adds or takes away as a whole, such as all the indicators of a factor."""

    columns: tuple[int, ...]  # their places among the regressors
    within: tuple[int, ...]  # the places of the terms that contain it, as a:b contains a
    blocks: tuple[tuple[Expr, ...], ...]  # the columns of each variable that it multiplies


@dataclass(frozen=True, kw_only=True)
class Problem:
    """Fits that differ only in their errors share one, and it is solved once."""

    method: str  # a row of the table METHODS
    response: Expr
    regressors: tuple[Expr, ...] = ()
    intercept: bool = True
    weights: Expr | None = None
    where: Expr | None = None
    absorb: tuple[Expr, ...] = ()
    instruments: tuple[Expr, ...] = ()
    groups: Expr | None = None  # that have a random intercept, or that a test compares
    terms: tuple[FormulaTerm, ...] = ()  # for a method that chooses among them
    numbers: tuple[tuple[str, float], ...] = ()  # its further arguments, such as lambda
    also_defined: tuple[Expr, ...] = ()  # a row in which one of these is undefined is dropped too
    parts: tuple["Problem", ...] = ()  # the fits that it builds on
    errors: Errors | None = None  # for a test that uses those of a fit

    def number(self, name: str) -> float:
        """A further argument, or 0 if its method has none of that name."""
        return dict(self.numbers).get(name, 0.0)

    @lazy
    def inputs(self) -> list[Expr]:
        """All that it takes from a sample, starting with a regressor and the response."""
        first = [*self.regressors[:1], self.response]
        optional = filter(None, (self.weights, self.where, self.groups))
        return [*first, *self.regressors[1:], *self.instruments, *optional, *self.absorb, *self.also_defined]

    def with_inputs(self, change: Callable[[Expr], Expr], regroup: Callable[[Expr], Expr]) -> "Problem":
        """The same on other columns. `regroup` is for those that make groups."""

        def each(exprs: tuple[Expr, ...]) -> tuple[Expr, ...]:
            return tuple(map(change, exprs))

        return replace(
            self,
            response=change(self.response),
            regressors=each(self.regressors),
            weights=self.weights and change(self.weights),
            where=self.where and change(self.where),
            absorb=tuple(map(regroup, self.absorb)),
            instruments=each(self.instruments),
            groups=self.groups and regroup(self.groups),
            terms=tuple(term._replace(blocks=tuple(map(each, term.blocks))) for term in self.terms),
            also_defined=each(self.also_defined),
            parts=tuple(part.with_inputs(change, regroup) for part in self.parts),
            errors=self.errors and self.errors.with_cluster(regroup),
        )

    @lazy
    def missing(self) -> int:
        """The first times, at which a lag is missing in every sample."""
        return max(map(first_missing, self.inputs))

    @lazy
    def skipped(self) -> int:
        """How many of those times are cut off, which is quicker than masking them unless there is a mask anyway."""
        return 0 if self.where or self.weights else self.missing

    @property
    def is_plain_line(self) -> bool:
        """Whether it is ols(y ~ x), with nothing more."""
        return self == Problem(method="ols", response=self.response, regressors=self.regressors[:1] or (self.response,))
