"""A fit as data: what it solves, and which standard errors it reports."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from simcore.engine.arrays import Floats
from simcore.errors import quoted
from simcore.estimators.formulas import INTERCEPT, Column, Formula, only_where, spelling, term_parts
from simcore.estimators.linear import ERROR_KINDS
from simcore.lazy import lazy
from simcore.model.expressions import Call, Expr, Name, Varies, call
from simcore.model.functions import first_missing
from simcore.model.mistakes import MAX_COEFFICIENTS, MeaninglessModel, ModelError, Position, suggestion
from simcore.model.names import Place, arguments
from simcore.model.statements import Fit
from simcore.model.variables import Variables

_MOST_LAGS = 1000
# By method. The first argument is required, if it is one that no other method takes.
_OPTIONS = {
    "ols": ("se", "weights", "where", "absorb", "screen"),
    "iv": ("instruments", "se", "weights", "where", "absorb"),
    "logit": ("se", "weights", "where"),
    "ridge": ("lambda", "weights", "where"),
    "lasso": ("lambda", "weights", "where"),
    "huber": ("where",),
}
_EXAMPLES = {"instruments": "instruments = z + w", "lambda": "lambda = 2"}
_DIMENSIONS = {"group": Varies.GROUP, "time": Varies.TIME}


class Errors(NamedTuple):
    kind: str  # one of ERROR_KINDS, newey_west, prewhitened or cluster
    lags: int = 0
    cluster: Varies = Varies.NEVER

    @property
    def name(self) -> str:
        return {"cluster": "clustered", "newey_west": "Newey-West"}.get(self.kind, self.kind)


@dataclass(frozen=True)
class Problem:
    """Fits that differ only in their errors share one, and it is solved once."""

    method: str
    response: Expr
    regressors: tuple[Expr, ...]
    intercept: bool = True
    weights: Expr | None = None
    where: Expr | None = None
    absorb: Varies = Varies.NEVER
    instruments: tuple[Expr, ...] = ()
    penalty: float = 0.0
    screen: float | None = None  # it is fitted again on the regressors whose p is below this

    @lazy
    def inputs(self) -> list[Expr]:
        optional = filter(None, (self.weights, self.where))
        return [*self.regressors[:1], self.response, *self.regressors[1:], *self.instruments, *optional]

    @lazy
    def missing(self) -> int:
        """The first times, at which a lag is missing in every sample."""
        return max(map(first_missing, self.inputs))

    @lazy
    def skipped(self) -> int:
        """Those are cut off, which is quicker than masking them, unless there is a mask anyway."""
        return 0 if self.where or self.weights else self.missing


@dataclass(frozen=True)
class Estimator:
    name: str
    problem: Problem
    terms: tuple[tuple[str, ...], ...]  # the parts of each coefficient's name, the intercept's first
    errors: Errors | None
    at: Position

    @property
    def term_names(self) -> list[str]:
        return [":".join(parts) for parts in self.terms]

    @property
    def uses_normal(self) -> bool:
        """For its tests, in place of t."""
        return self.problem.method in ("logit", "huber") and not (self.errors and self.errors.cluster)

    def place_of(self, term: Expr) -> int | None:
        wanted = spelling(term_parts(term))
        return next((place for place, parts in enumerate(self.terms) if spelling(parts) == wanted), None)


def _dimensions(expr: Expr, variables: Variables, what: str) -> Varies:
    match expr:
        case Call("+", (left, right)):
            return _dimensions(left, variables, what) | _dimensions(right, variables, what)
        case Name(name) if name in _DIMENSIONS and variables.grouped:
            return _DIMENSIONS[name]
    advice = "" if variables.grouped else " There are none: write groups = 10 and size = 30 in place of n."
    raise ModelError(f"{what} takes group or time.{advice}", expr.at)


def _errors(expr: Expr, variables: Variables) -> Errors:
    kinds = {kind.lower(): kind for kind in (*ERROR_KINDS, "prewhitened")}
    match expr:
        case Name(name) if name.lower() in kinds:
            return Errors(kinds[name.lower()])
        case Call("newey_west"):
            return Errors("newey_west", variables.names.whole(arguments(expr, ["lags"], {})[0], "lags", 0, _MOST_LAGS))
        case Call("cluster"):
            if (cluster := _dimensions(arguments(expr, ["group"], {})[0], variables, "cluster")) == Varies.ROW:
                raise ModelError("cluster takes group or time, and not both.", expr.at)
            return Errors("cluster", cluster=cluster)
    known = [*kinds.values(), "newey_west(4)", "cluster(group)"]
    advice = suggestion(expr.name, known) if isinstance(expr, Name | Call) else ""
    raise ModelError(f"se is one of {', '.join(known)}.{advice}", expr.at)


def _options(fit: Fit) -> Mapping[str, Expr]:
    options, legal = dict(fit.options), _OPTIONS[fit.method]
    for key, value in options.items():
        if key not in legal:
            advice = suggestion(key, legal) or f" It takes {', '.join(legal)}."
            raise ModelError(f"{fit.method} has no argument {quoted(key)}.{advice}", value.at)
    if legal[0] in _EXAMPLES and legal[0] not in options:
        raise ModelError(f"{fit.method} needs its {legal[0]}, as in {_EXAMPLES[legal[0]]}.", fit.at)
    return options


def _check(estimator: Estimator, variables: Variables, options: Mapping[str, Expr]) -> None:
    problem, errors = estimator.problem, estimator.errors
    if not estimator.terms:
        raise ModelError("This formula leaves no coefficient to estimate.", estimator.at)
    if problem.penalty < 0:
        raise ModelError("lambda must be 0 or more.", options["lambda"].at)
    if problem.screen is not None and not 0 < problem.screen <= 1:
        raise ModelError("screen is a p-value, above 0 and at most 1.", options["screen"].at)
    if problem.screen and (problem.weights or problem.where or problem.absorb):
        raise ModelError("screen is for a fit without where, keep, weights or absorb.", options["screen"].at)
    if problem.method == "iv" and len(problem.instruments) < len(problem.regressors):
        counts = f"There are {len(problem.instruments)} for {len(problem.regressors)} regressors."
        advice = "List those that need no instrument among them too."
        raise ModelError(f"iv needs at least as many instruments as regressors. {counts} {advice}", estimator.at)
    plain_line = len(problem.regressors) == 1 and problem == Problem("ols", problem.response, problem.regressors)
    if errors and errors.kind == "prewhitened" and (variables.grouped or not plain_line):
        raise ModelError("Prewhitened errors are for a plain ols(y ~ x) on all rows of one series.", options["se"].at)
    process = variables.process(estimator.at)
    if problem.missing >= process.n // process.groups:
        raise ModelError("A lag here reaches back before the first time in every row.", estimator.at)


def bind_fit(fit: Fit, variables: Variables, seed: int) -> Estimator:
    names, options, process = variables.names, _options(fit), variables.process(fit.at)

    def resolved(expr: Expr | None) -> Expr | None:
        return expr and names.resolve(expr, Place(observed=True))

    def typical(value: Expr) -> Floats:
        return process.typical(only_where(where, value), seed)

    chosen = resolved(options.get("where"))
    where = call("&", names.kept, chosen) if names.kept and chosen else names.kept or chosen
    formula = Formula(fit.terms, names, fit.response)
    absorb = _dimensions(options["absorb"], variables, "absorb") if "absorb" in options else Varies.NEVER
    intercept = formula.intercept and not absorb
    formula.intercept = constant = formula.intercept or bool(absorb)
    columns, instruments = formula.columns(typical), list[Column]()
    if "instruments" in options:
        listed = Formula(options["instruments"], names)
        listed.intercept = constant
        instruments = listed.columns(typical)
    variables.count_columns(len(columns) + len(instruments) + 1, fit.at)
    problem = Problem(
        fit.method,
        names.resolve(fit.response, Place(observed=True)),
        tuple(column.value for column in columns),
        intercept,
        resolved(options.get("weights")),
        where,
        absorb,
        tuple(column.value for column in instruments),
        names.number(options["lambda"], "lambda") if "lambda" in options else 0.0,
        names.number(options["screen"], "screen") if "screen" in options else None,
    )
    terms = [(INTERCEPT,), *(column.parts for column in columns)][0 if intercept else 1 :]
    if len(terms) > MAX_COEFFICIENTS:  # the formula has counted without the intercept
        problem_text = f"With the intercept, this is past the limit of {MAX_COEFFICIENTS} coefficients in a fit."
        names.objections.append(MeaninglessModel(problem_text, fit.at))
    errors = None if "lambda" in options else _errors(options.get("se", Name("classical")), variables)
    _check(estimator := Estimator(fit.name, problem, tuple(terms), errors, fit.at), variables, options)
    return estimator
