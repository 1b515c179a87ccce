"""A fit or a test as a model names it."""

from dataclasses import dataclass

from simcore.estimators.errors.kinds import ERRORS, ErrorKind
from simcore.estimators.formulas import spelling, term_parts
from simcore.estimators.methods import METHODS, Method
from simcore.estimators.problem import Errors, Problem
from simcore.model.expressions import Expr, Name
from simcore.model.mistakes import Position


@dataclass(frozen=True, kw_only=True)
class Estimator:
    name: str
    problem: Problem
    terms: tuple[tuple[str, ...], ...] = ()  # the parts of each coefficient's name, the intercept's first
    errors: Errors | None = None
    further_numbers: int = 0  # that the errors of one sample hold, beside its columns
    at: Position

    @property
    def method(self) -> Method:
        return METHODS[self.problem.method]

    @property
    def error_kind(self) -> ErrorKind | None:
        return ERRORS[self.errors.kind] if self.errors else None

    @property
    def term_names(self) -> list[str]:
        return [":".join(parts) for parts in self.terms]

    @property
    def uses_normal(self) -> bool:
        """For its tests, in place of t."""
        return bool(self.errors and self.errors.uses_normal)

    @property
    def has_df_by_term(self) -> bool:
        return bool(self.error_kind and self.error_kind.df) or "random" in self.method.options

    @property
    def inputs(self) -> list[Expr]:
        """All that it takes from a sample: its problem's, and any clusters."""
        errors = self.errors or self.problem.errors
        own = [errors.cluster] if errors and errors.cluster else []
        return [*self.problem.inputs, *(expr for part in self.problem.parts for expr in part.inputs), *own]

    @property
    def reference_law(self) -> str:
        """Of a test's statistic, if what it tests is true: t, F or χ²."""
        if self.problem.method == "t.test":
            return "t"
        return "χ²" if self.problem.errors and self.problem.errors.uses_normal else "F"

    @property
    def width(self) -> int:
        """How many columns it works on."""
        return max(len(problem.inputs) for problem in (self.problem, *self.problem.parts))

    @property
    def effort(self) -> float:
        """About how many passes over a column it takes to fit one sample."""
        refits = self.errors.number * ERRORS[self.errors.kind].effort if self.errors else 0
        return self.method.effort * self.width * (1 + self.width / 20) * (1 + refits)

    def place_of(self, term: Expr) -> int | None:
        if isinstance(term, Name) and term.name in self.term_names:  # as in `factor(g)2`
            return self.term_names.index(term.name)
        wanted = spelling(term_parts(term))
        return next((place for place, parts in enumerate(self.terms) if spelling(parts) == wanted), None)
