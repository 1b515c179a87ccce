"""A fit as a course writes it, with R’s usual functions or with statsmodels. This is what the two languages share."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from simcore.estimators.errors.kinds import ERRORS
from simcore.estimators.estimator import Estimator
from simcore.estimators.methods import METHODS
from simcore.estimators.problem import Errors, Problem
from simcore.model.expressions import Call, Expr, FromFit, Name, Number, call, walk
from simcore.model.functions import GROUP, TIME
from simcore.model.process import Process
from simcore.scripts.expressions import Code

WEIGHT = "weight_"


class Lacking(Exception):
    """The language has no library for this. Its message names what is lacking."""


def _is_rare_level(column: Expr) -> bool:
    """Whether it stands for the values of a factor that no pilot has met, and so is nearly always 0."""
    return any(isinstance(part, Call) and part.name == "outside" for part in walk(column))


class LibraryFit:
    """The steps that fit one problem, and the code for anything that is asked of it. Any of that may raise Lacking."""

    def __init__(self, code: Code, problem: Problem, name: str, process: Process, keeps_rows: bool = False) -> None:
        """With `keeps_rows` its rows are a table with a name of its own, for later steps to use."""
        self.code = code
        self.problem = problem
        self.method = METHODS[problem.method]
        self.process = process
        self.name = code.identifier(("library", problem), name)
        self.rows = code.identifier(("rows", problem), f"{name} rows") if keeps_rows else "data"
        self.keeps_rows = keeps_rows
        self.regressors = [x for x in problem.regressors if problem.terms or not _is_rare_level(x)]
        self.has_intercept = problem.intercept or bool(problem.absorb)  # a library has one beside any effects
        self.steps: list[str] = []
        self._further: dict[object, str] = {}  # the names of what later steps have worked out

    def column(self, expr: Expr, name: str = "term") -> str:
        """What it is called in the table of rows."""
        if isinstance(expr, Name):
            return self.code(expr)
        typed = self.code(expr)
        return self.code.identifier(("in a formula", expr), typed if len(typed) < 17 else name)

    def columns(self) -> dict[str, str]:
        """The code for each column of that table."""
        problem = self.problem
        others = (*self.regressors, *problem.instruments, *filter(None, [problem.groups]), *problem.absorb)
        columns = {self.column(problem.response, "response"): self.code.rows(problem.response)}
        columns |= {self.column(expr): self.code.rows(expr) for expr in (*others, *problem.also_defined)}
        return columns | ({WEIGHT: self.code.rows(problem.weights)} if problem.weights else {})

    def chosen(self) -> list[str]:
        """The code for what is not 0 in the rows that it wants, if it does not want all."""
        tests = [self.problem.where] if self.problem.where else []
        tests += [call("!=", self.problem.weights, Number(0))] if self.problem.weights else []
        return [self.code.rows(call("&", *tests) if tests[1:] else tests[0])] if tests else []

    def right_side(self, terms: Sequence[str], intercept: bool, factor: str) -> str:
        effects = [factor.format(self.column(one)) for one in self.problem.absorb]
        return " + ".join([*([] if intercept or effects else ["0"]), *terms, *effects]) or "1"

    def place(self, term: int) -> int:
        """Of that coefficient among the library's, counted from 0."""
        if self.problem.intercept and not term:
            return 0
        regressor = self.problem.regressors[term - self.problem.intercept]
        return self.regressors.index(regressor) + self.has_intercept

    def once(self, key: object, name: str, value: str) -> str:
        """The name of a further step, which is added when it is first needed."""
        if key not in self._further:
            self._further[key] = self.code.identifier((self.problem, key), f"{self.name} {name}")
            self.steps.append(self.code.language.assign(self._further[key], value))
        return self._further[key]

    def check_errors(self, errors: Errors) -> None:
        """Raises Lacking where the libraries' errors are not Betahat's."""
        problem, title = self.problem, ERRORS[errors.kind].title
        has_gaps = self.process.groups > 1 or problem.where or problem.weights
        if errors.kind == "prewhitened" or (errors.kind == "newey_west" and has_gaps):
            raise Lacking(f"{title} errors for this fit")
        is_crossed = {errors.cluster, *problem.absorb} == {GROUP, TIME} and errors.cluster not in problem.absorb
        if errors.kind == "cluster" and problem.absorb and not is_crossed:
            raise Lacking("clustered errors that do not count absorbed effects")

    def coefficient(self, term: int) -> str:
        raise NotImplementedError

    def error(self, term: int, errors: Errors) -> str:
        raise NotImplementedError

    def covariance(self, errors: Errors) -> str:
        raise NotImplementedError

    def df(self, term: int, errors: Errors) -> str:
        raise NotImplementedError

    def resampled(self, term: int, errors: Errors) -> str:
        """Its estimates by the pairs bootstrap."""
        raise NotImplementedError

    def used_places(self) -> str:
        """The places of the rows that are used, among all."""
        raise NotImplementedError

    def in_rows(self, expr: Expr) -> str:
        """Its values in the rows that are used."""
        values = self.code.rows(expr)
        return f"{values if values.isidentifier() else f'({values})'}[{self.used_places()}]"

    def index_of(self, term: int) -> str:
        """The code by which a script's own function is told that coefficient."""
        raise NotImplementedError

    def wald(self, smaller: Problem, errors: Errors) -> str:
        """Two numbers: Wald's χ² for the test that the smaller problem suffices, and its number of restrictions."""
        raise NotImplementedError

    def measure(self, asked: FromFit) -> str:
        """Any number of the whole fit, such as R²."""
        raise NotImplementedError

    def fitted_values(self) -> str:
        """In the rows that are used."""
        raise NotImplementedError

    def leverages(self) -> str:
        """In the rows that are used."""
        raise NotImplementedError

    def _in_all_rows(self, values: str) -> str:
        if self.problem.instruments:
            raise Lacking("the residuals of iv")
        return f"in_all_rows({values}, {self.used_places()}, n)"

    def _prediction(self, asked: FromFit) -> str:
        is_fitted = [True] * self.problem.intercept + [x in self.regressors for x in self.problem.regressors]
        parts = (f"{self.coefficient(term)} * ({self.code(x)})" for term, x in enumerate(asked.args) if is_fitted[term])
        index = f"({' + '.join(parts)})"
        return self.code.spelled(self.method.family.mean_function, [index]) if self.method.family else index

    def answer(self, estimator: Estimator, asked: FromFit) -> str:
        errors, term, code = estimator.errors or Errors(), asked.term, self.code
        inference = ERRORS[errors.kind].inference
        units = [self.in_rows(errors.cluster)] if errors.cluster else []
        match asked.what, inference:
            case "coef", _:
                return self.coefficient(term)
            case "infinite", _:
                return "0"
            case "predict", _:
                return self._prediction(asked)
            case "resid", _:
                return f"(({code(self.problem.response)}) - {self._in_all_rows(self.fitted_values())})"
            case "hatvalues", _:
                return self._in_all_rows(self.leverages())
            case "se", "percentiles":
                return code.spelled("sd", [self.resampled(term, errors)])
            case "p", "percentiles":
                return f"percentile_p({self.resampled(term, errors)})"
            case "confint", "percentiles":
                return code.spelled("quantile", [self.resampled(term, errors), code(asked.args[0])])
            case "p", "test":
                return f"wild_p({', '.join([self.name, self.index_of(term), str(errors.number), *units])})"
            case "se", _:
                return self.error(term, with_plain_kind(errors))
            case "df", _:
                return self.df(term, errors)
        return self.measure(asked)


def with_plain_kind(errors: Errors) -> Errors:
    """The wild bootstrap reports the robust or clustered error that it tests with."""
    return errors._replace(kind="cluster" if errors.cluster else "HC1") if errors.kind == "wild" else errors


def from_error(estimator: Estimator, asked: FromFit, answer: Callable[[FromFit], str], code: Code) -> str:
    """A p-value or an end of an interval, from the estimate, its error and its degrees of freedom."""
    estimate, error = (answer(replace(asked, what=what, args=())) for what in ("coef", "se"))
    df = None if estimator.uses_normal else answer(replace(asked, what="df", args=()))
    if asked.what == "p":
        return f"p_value({estimate}, {error}, {df or code.language.words[math.inf]})"
    share = code(asked.args[0])
    critical = code.spelled("qt", [share, df]) if df else code.spelled("qnorm", [share])
    return f"({estimate} + {critical} * {error})"
