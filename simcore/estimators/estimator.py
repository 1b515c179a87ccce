"""A fit or a test as a model names it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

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
    copy_of: str = ""  # the line's name, if its response is copies and this is the fit of one of them
    at: Position

    @property
    def method(self) -> Method:
        return METHODS[self.problem.method]

    @property
    def error_kind(self) -> ErrorKind | None:
        return ERRORS[self.errors.kind] if self.errors else None

    @property
    def is_first(self) -> bool:
        """Of the fits of its line."""
        return not self.copy_of or self.name == f"{self.copy_of}[1]"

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
    def resamples(self) -> int:
        """How many its errors take."""
        return self.errors.number if self.errors and "resamples" in ERRORS[self.errors.kind].parameters else 0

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
        parts = term_parts(term)
        spellings = [spelling(parts), spelling([part.removesuffix("TRUE") for part in parts])]  # R's for a test
        places = (place for wanted in spellings for place, own in enumerate(self.terms) if spelling(own) == wanted)
        return next(places, None)

    def with_inputs(self, change: Callable[[Expr], Expr], regroup: Callable[[Expr], Expr]) -> "Estimator":
        """The same on other columns. `regroup` is for those that make groups."""
        errors = self.errors and self.errors.with_cluster(regroup)
        return replace(self, problem=self.problem.with_inputs(change, regroup), errors=errors)
