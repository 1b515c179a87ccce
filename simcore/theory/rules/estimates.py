"""The exact moments of least-squares estimates from a random design, and of the residual sum of squares."""

import math
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np

from simcore.engine.arrays import Floats
from simcore.estimators.problem import Problem
from simcore.theory import distributions
from simcore.theory.distributions import Shape
from simcore.theory.predictions import Prediction, Tails, Theory, exactly, tex
from simcore.theory.rules import designs
from simcore.theory.rules.designs import Line
from simcore.theory.rules.moments import Moments, known
from simcore.theory.rules.polynomials import NoRule, streams_of
from simcore.theory.rules.regression import Regression, Regressions, is_normal, is_symmetric, plain_normals
from simcore.theory.rules.totals import Total, lacking

_UNBIASED = "Given the regressors, the mean of y is a line in them. The estimate is centred on that line."
_AVERAGED = "Its variance given the regressors is averaged over their law."
_SQUARES = "The residuals are linear in independent draws."


def _shape(regression: Regression, contrast: Floats, centre: float, sigma: float) -> Shape | None:
    """The law that it has under normal noise."""
    (places,) = np.nonzero(contrast)
    if len(places) != 1:
        return None
    others = [place for place in range(len(contrast)) if place != places[0]]
    size = sigma * abs(contrast[places[0]])
    with suppress(NoRule):
        spread = designs.spread_left(regression, regression.columns[places[0]], others)
        if spread.df:
            return distributions.student(spread.df).placed(centre, size / math.sqrt(spread.values @ spread.masses))
        return distributions.normal_mixture(spread.values**-0.5, spread.masses).placed(centre, size)
    line = designs.line_of(regression, regression.columns)
    return line.design.slope_shape.placed(centre, size / abs(line.sd)) if line and places[0] else None


def _cumulant(regression: Regression, order: int) -> float | None:
    """Of the standardised noise, if it is the same in every row."""
    with suppress(NoRule):
        cumulant = regression.moments.cumulant(regression.response, order)
        return None if cumulant.ndim else float(cumulant) / (regression.common_variance or 1) ** (order / 2)
    return None


def _higher_moments(
    line: Line | None, contrast: Floats, third: float | None, fourth: float | None
) -> tuple[Theory, Theory]:
    """The skewness and the excess kurtosis, from those of the noise where the estimate has them."""
    if not line:
        return exactly(0) if third == 0 else Theory(), Theory()
    factor, skewness, kurtosis = line.factor(contrast), Theory(), Theory()
    if third is not None:
        skewness = exactly(third and third * line.weight_sum(contrast, 3) / factor**1.5)
    if fourth is not None:
        of_noise = fourth and fourth * line.weight_sum(contrast, 4)
        kurtosis = exactly((3 * line.squared_factor(contrast) + of_noise) / factor**2 - 3)
    return skewness, kurtosis


def _lacking(regression: Regression, order: int) -> Theory:
    """Why that moment does not exist, if that is sure. Random x can bunch up, and a line through it is then steep."""
    if (by_noise := lacking(regression.noise, order)).why or not regression.df or regression.df >= order:
        return by_noise
    random = [column for column in regression.regressors if column.fixed is None]
    is_normal_design = all(len(plain_normals(column)) == len(column.random.terms) for column in random)
    if not (designs.line_of(regression, regression.columns) or is_normal_design) or regression.problem.absorb:
        return Theory()
    count = len(random)
    cause = f"with {f'{count} random regressors' if count > 1 else 'random x'} and n = {regression.used.sum()}"
    return Theory(why=Tails(regression.df + 1, cause).lacks(order))


def _formula_of_mean(regression: Regression, contrast: Floats, offset: float) -> str:
    problem = regression.problem
    is_plain = problem.intercept and not (problem.where or problem.weights or offset) and contrast.tolist() == [0, 1]
    with suppress(NoRule):
        spread = known(Moments(regression.expansion).variance(regression.regressors[0])) if is_plain else np.zeros(())
        if regression.coefficients is not None and not spread.ndim and spread:
            formula = r"\frac{\text{Cov}(x, y)}{\text{Var}(x)} = \frac{@}{@}"
            return tex(formula, float(regression.coefficients[1] * spread), float(spread))
    return r"E(\hat\beta \mid X)"


def contrast_of(regression: Regression, contrast: Floats, offset: float, order: float) -> Prediction:
    """For the offset plus a combination of the coefficients, which has moments below the `order`."""
    if regression.coefficients is None:
        return _without_a_mean(regression, contrast, offset)
    terms = (contrast * regression.coefficients)[contrast != 0]
    centre, tolerance = offset + float(terms.sum()), 1e-12 * (abs(offset) + float(np.abs(terms).sum()))
    if not math.isfinite(centre) or not regression.noise:
        raise NoRule
    centre = centre if abs(centre) > tolerance else 0.0
    mean = exactly(centre, _UNBIASED, _formula_of_mean(regression, contrast, offset))
    has_normal_noise = is_normal(regression.response, regression.given)
    found = Prediction(
        mean=mean if order > 1 else _lacking(regression, 1),
        median=mean if has_normal_noise or is_symmetric(regression.noise, regression.given) else Theory(),
        variance=_lacking(regression, 2),
        tolerance=tolerance,
    )
    if not (noise := regression.common_variance):
        return found
    shape = _shape(regression, contrast, centre, math.sqrt(noise))
    limit_shape = shape and replace(shape, kind="asymptotic")
    found = replace(found, shape=shape if has_normal_noise else None, limit_shape=limit_shape)
    with suppress(NoRule):
        if order > 2:
            factor, line = designs.mean_factor(regression, contrast), designs.line_of(regression, regression.columns)
            third, fourth = (_cumulant(regression, k) if order > k else None for k in (3, 4))
            return replace(
                found,
                variance=exactly(noise * factor, _AVERAGED, tex(r"\sigma^2\,E\,(X'X)^{-1} = @ \cdot @", noise, factor)),
                limit_shape=limit_shape or distributions.normal("asymptotic").placed(centre, math.sqrt(noise * factor)),
                higher_moments=cache(lambda: _higher_moments(line, contrast, third, fourth)),
            )
    return found


def _without_a_mean(regression: Regression, contrast: Floats, offset: float) -> Prediction:
    """Symmetric noise that has no mean still leaves the estimate symmetric about the line."""
    response, given = regression.response, regression.given
    noise = response.only(monomial for monomial in response.terms if not streams_of(monomial) <= given)
    line = regression.span.coordinates(response - noise)
    is_apart = all(atom.streams <= given or atom.streams.isdisjoint(given) for atom in noise.atoms)
    if line is None or not (is_apart and is_symmetric(noise, given)):
        raise NoRule
    median = exactly(offset + (contrast * line)[contrast != 0].sum(), "Given the regressors, its law is symmetric.")
    return Prediction(lacking(noise, 1), median, lacking(noise, 2), tolerance=1e-12 * abs(median.value or 0))


def _variance_of_squares(regression: Regression, basis: Floats, root: Floats, misfit: Floats) -> float:
    """For a fixed design with this orthonormal basis and independent noise. The rows are scaled by `root`."""
    if not regression.is_independent:
        raise NoRule
    variances = root**2 * known(regression.moments.variance(regression.response))
    third, fourth = (root**order * regression.moments.cumulant(regression.response, order) for order in (3, 4))
    slack = (root != 0) * (1 - (basis**2).sum(axis=0))
    trace = np.sum(variances**2 * (2 * slack - 1)) + np.sum((basis * variances @ basis.T) ** 2)
    return float(2 * trace + np.sum(fourth * slack**2 + 4 * misfit * (variances * misfit + third * slack)))


def _of_fixed_design(regression: Regression) -> Prediction:
    reading, problem = regression.reading, regression.problem
    fit = reading.fitted(problem)
    basis, root = (reading.in_all_rows(problem, values[0]) for values in (fit.solution.basis, fit.rows.ones))
    mean = np.where(root == 0, 0, root * known(regression.mean))
    misfit = mean - basis @ mean @ basis if regression.coefficients is None else 0 * mean
    variances = np.where(root == 0, 0, root**2 * known(regression.moments.variance(regression.response)))
    if not variances.any():
        raise NoRule
    if regression.is_independent:
        unfitted = 1 - (basis**2).sum(axis=0)
        left = float(variances @ np.where(unfitted > 1e-12, unfitted, 0))
    else:
        fitted = sum(Total(regression.response.times(root * one), regression.expansion).variance for one in basis)
        if (left := float(variances.sum()) - fitted) < 1e-9 * variances.sum():  # it is lost in rounding
            raise NoRule
    found = Prediction(exactly(float(misfit @ misfit) + left, _SQUARES, r"\sum E(e_i^2)"))
    with suppress(NoRule):
        return replace(found, variance=exactly(_variance_of_squares(regression, basis, root, misfit), _SQUARES))
    return found


def residual_squares(regression: Regression) -> Prediction:
    """Of the RSS, for noise of any law."""
    if not regression.df:
        raise NoRule
    if not regression.given and not regression.problem.absorb and len(regression.columns) <= 30:
        return _of_fixed_design(regression)
    if regression.coefficients is None or not (noise := regression.common_variance):
        raise NoRule
    return Prediction(
        exactly(regression.df * noise, _SQUARES, tex(r"(n - k)\,\sigma^2 = @ \cdot @", regression.df, noise))
    )


def mean_of_f(regressions: Regressions, problem: Problem) -> tuple[Theory, int]:
    """For the test that all slopes are 0, with the degrees of freedom of its denominator."""
    regression = regressions.of(problem)
    if problem.method != "ols" or not (regression.is_classical and regression.df and regression.common_variance):
        raise NoRule
    df, level = regression.df, regressions.of(replace(problem, regressors=(), terms=()))
    if df <= 2:
        return Theory(why=f"F has no mean with {df} degree{'s' * (df > 1)} of freedom for the residuals."), df
    if not level.df or level.df <= df or not np.array_equal(level.used, regression.used):
        raise NoRule
    explained = (residual_squares(level).mean.value or math.nan) / regression.common_variance - df
    return exactly(explained / (level.df - df) * df / (df - 2), "Its numerator and denominator are independent."), df
