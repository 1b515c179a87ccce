"""Fits whose variables are all linear in normal draws, with independent rows."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from simcore.engine.arrays import Floats, dot
from simcore.estimators.estimator import Estimator
from simcore.estimators.kernels.least_squares import MultipleFit
from simcore.estimators.kernels.linear import Contrast, Design
from simcore.model.evaluation import constant
from simcore.model.expressions import Call, Draw, Expr, Name, Varies
from simcore.model.process import Process
from simcore.theory import distributions
from simcore.theory.predictions import ROUNDING, Prediction, Theory

Form = dict[str, float]  # the load on each stream's standard normal, and the mean under ""
# Concentration, about the first stage's F, from which IV's limit is near: in the middle, and in its moments and tests
_STRONG, _VERY_STRONG = 8, 50
_MOST_BIAS, _MOST_LEAN = 0.05, 0.15  # in sds. A lean of 0.15 moves the 2.5% points by about 30%.


class _NotLinear(Exception):
    pass


def _combined(*parts: tuple[float, Form]) -> Form:
    total: Form = defaultdict(float)
    for factor, form in parts:
        for key, load in form.items():
            total[key] += factor * load
    return total


def _form(expr: Expr, known: dict[str, Form], row: Varies) -> Form:
    if (value := constant(expr)) is not None:
        return {"": value}
    match expr:
        case Name(name) if name in known:
            return known[name]
        case Draw("normal", (mean, sd), stream, level) if row in level and (size := constant(sd)) is not None:
            return _combined((1, _form(mean, known, row)), (size, {stream: 1}))
        case Call("+" | "-" as sign, (a, b)):
            return _combined((1, _form(a, known, row)), (1 if sign == "+" else -1, _form(b, known, row)))
        case Call("negative", (a,)):
            return _combined((-1, _form(a, known, row)))
        case Call("*", (a, b)) if (factor := constant(a)) is not None or (factor := constant(b)) is not None:
            return _combined((factor, _form(a if constant(a) is None else b, known, row))) if factor else {}
        case Call("/", (a, b)) if divisor := constant(b):
            return _combined((1 / divisor, _form(a, known, row)))
    raise _NotLinear


def _system(process: Process, exprs: Sequence[Expr]) -> tuple[Floats, Floats] | None:
    """The means, and a row of loads for each expression. Least squares on the loads is the population's projection."""
    known: dict[str, Form] = {}
    row = Varies.SAMPLE | (Varies.ROW if process.groups > 1 else Varies.TIME)
    for variable in process.needed_for(*exprs).variables:
        try:
            known[variable.name] = _form(variable.expr, known, row)
        except _NotLinear:
            continue
    try:
        forms = [_form(expr, known, row) for expr in exprs]
    except _NotLinear:
        return None
    keys = list(dict.fromkeys(["", *(key for form in forms for key in form)]))
    table = np.array([[form.get(key, 0.0) for key in keys] for form in forms])
    return (table[:, 0], table[:, 1:]) if len(keys) > 1 and np.abs(table).max() < 1e100 else None


def _plain(estimator: Estimator, method: str) -> bool:
    problem = estimator.problem
    unusual = problem.weights or problem.where or problem.absorb
    return problem.method == method and bool(problem.regressors) and not unusual


def _contrast(estimator: Estimator, term: int, means: Floats, design: Design) -> tuple[Contrast, float]:
    """A coefficient is this combination of the slopes, plus this."""
    if estimator.problem.intercept and not term:
        return dict(enumerate(-means[1 : 1 + len(design.basis)])), float(means[0])
    return {term - estimator.problem.intercept: 1.0}, 0.0


def _rounding(fit: MultipleFit, means: Floats, y: Floats) -> float:
    """In a value of y."""
    slopes = np.abs(np.array(fit.coefficients))
    size = (
        abs(means[0])
        + math.sqrt(dot(y, y))
        + dot(slopes, np.abs(means[1 : 1 + len(slopes)]) + np.sqrt(np.array(fit.design.sizes)))
    )
    return ROUNDING * float(size)


def least_squares(process: Process, estimator: Estimator, term: int) -> Prediction | None:
    """It is centred on the projection, and a slope's error is a scaled t."""
    problem = estimator.problem
    if not _plain(estimator, "ols") or not (system := _system(process, [problem.response, *problem.regressors])):
        return None
    means, (y, *x) = system
    k, is_intercept = len(x), problem.intercept and not term
    df = process.n - k + (not problem.intercept)
    if df < 1 or (not problem.intercept and means.any()):
        return None
    fit = MultipleFit(design := Design(x, intercept=False, passes=2), y)
    contrast, offset = _contrast(estimator, term, means, design)
    noise = float(fit.rss)
    factor = float(design.variance_factor(contrast))
    centre = offset + float(fit.value(contrast))
    rounding = _rounding(fit, means, y)
    if not noise > (1e3 * rounding) ** 2 * process.n:  # also if the regressors are collinear
        return None
    scale = math.sqrt(noise * factor / df)
    variance = noise * (
        1 / process.n + (factor + k / process.n) / max(df - 2, 1) if is_intercept else factor / max(df - 2, 1)
    )
    tolerance = rounding * math.sqrt(factor + is_intercept)
    centre = centre if abs(centre) > tolerance else 0.0

    def rejects(distance: float, level: float) -> Theory:
        """The noncentrality varies with the sample, as the root of a χ²."""
        if not (estimator.errors and estimator.errors.kind == "classical") or df < 2 or (distance and is_intercept):
            return Theory()
        if not distance:
            return Theory(1 - level, "exact")
        s, mass = distributions.scale_mixture(df, coarse=df > 10)
        return Theory(
            min(float(dot(distributions.t_test_power(distance / scale * s, df - 1, level), mass)), 1), "exact"
        )

    why = f"with {k} random regressor{'s' if k > 1 else ''} and n = {process.n}."
    return Prediction(
        Theory(centre, "exact") if df > 1 else Theory(why=f"No mean exists {why}"),
        Theory(centre, "exact"),
        Theory(variance, "exact") if df > 2 else Theory(why=f"No variance exists {why}"),
        None if is_intercept else distributions.student(df).placed(centre, scale),
        tolerance,
        rejects,
    )


def _concentration(fitted: Sequence[Floats], unexplained: Sequence[Floats], n: int) -> float:
    """n times the share that the instruments explain against the share that they leave, in the worst direction."""
    basis = Design(fitted, intercept=False, passes=2)
    rest = np.array([sum(c * v for c, v in zip(own, unexplained, strict=False)) for own in basis.combinations])
    rest /= np.sqrt(basis.squares)[:, None]
    worst = np.linalg.eigvalsh(np.einsum("in,jn->ij", rest, rest))[-1] if np.isfinite(rest).all() else math.inf
    return n / worst if worst > 0 else math.inf


def instrumental(process: Process, estimator: Estimator, term: int) -> Prediction | None:
    """The large-sample law, where the instruments are strong enough for it to be near."""
    problem, k = estimator.problem, len(estimator.problem.regressors)
    exprs = [problem.response, *problem.regressors, *problem.instruments]
    if not (_plain(estimator, "iv") and problem.intercept) or not (system := _system(process, exprs)):
        return None
    means, (y, *others) = system
    x = others[:k]
    first = Design(others[k:], intercept=False, passes=2)
    surplus = len(others) - 2 * k
    unexplained = [first.project(column, passes=2)[0] for column in x]
    fitted = [column - rest for column, rest in zip(x, unexplained, strict=True)]
    strength = _concentration(fitted, unexplained, process.n)
    if not strength >= max(_STRONG, (4 * surplus) ** 2) or process.n < 20 * (k + surplus + 1):
        return None
    fit = MultipleFit(design := Design(fitted, intercept=False, passes=2), y)
    u = y - sum(b * column for b, column in zip(fit.coefficients, x, strict=True))
    noise, rounding, is_intercept = float(dot(u, u)), _rounding(fit, means, y), not term
    invalid = sum(first.sums_of_squares(first.project(u)[1])) > 1e-20 * noise  # then they disagree on the slope
    if invalid or not noise > (1e3 * rounding) ** 2 * process.n:
        return None
    contrast, offset = _contrast(estimator, term, means, design)
    factor, centre = float(design.variance_factor(contrast)) + is_intercept, offset + float(fit.value(contrast))
    tolerance = rounding * math.sqrt(factor)
    sd = math.sqrt(noise * factor / process.n)
    # Each surplus instrument moves the median by this many sds, and the law is lopsided by as much (Nagar 1959).
    pull = np.linalg.solve(np.inner(fitted, fitted), np.inner(unexplained, u))
    lean = abs(float(sum(share * pull[place] for place, share in contrast.items()))) / process.n / sd
    if surplus * lean > _MOST_BIAS:
        return None
    near = strength >= _VERY_STRONG
    centre = centre if abs(centre) > tolerance else 0.0
    moments = [Theory(value, "asymptotic") if near else Theory() for value in (centre, sd**2)]
    if any(
        rest.any() and dot(rest, rest) > 1e-20 * dot(column, column)
        for rest, column in zip(unexplained, x, strict=True)
    ):
        cause = f"for IV with {('no', 'one')[surplus > 0]} instrument to spare."
        moments[surplus:] = [Theory(why=f"No {name} exists {cause}") for name in ("mean", "variance")[surplus:]]

    def rejects(distance: float, level: float) -> Theory:
        classical = estimator.errors and estimator.errors.kind == "classical"
        return Theory(1 - level, "asymptotic") if near and classical and not distance else Theory()

    shape = distributions.normal("asymptotic").placed(centre, sd) if lean <= _MOST_LEAN else None
    return Prediction(moments[0], Theory(centre, "asymptotic"), moments[1], shape, tolerance, rejects)
