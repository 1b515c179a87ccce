"""Large-sample theory for least squares on one long series, if it is stationary and linear in independent draws.

Each variable is then a weighted sum of past shocks. Those weights give all its covariances, and Bartlett's formula the
variance of a slope.
"""

import math
from dataclasses import replace

import numpy as np

from simcore.engine.arrays import Floats
from simcore.estimators.problem import Errors, Problem
from simcore.model.expressions import Expr, Number, Varies, walk
from simcore.theory import distributions
from simcore.theory.predictions import Prediction, Theory
from simcore.theory.rules.expansion import Expansion
from simcore.theory.rules.moments import Moments, known
from simcore.theory.rules.polynomials import Monomial, NoRule, of_monomial
from simcore.theory.rules.rates import MOST_BIAS, Nearness, Testing
from simcore.theory.rules.reading import Reading
from simcore.theory.rules.totals import Total

_LENGTH = 4096  # of the past that is followed. What still counts after half of it is not stationary.
_RULE = "The series are stationary, so a long sample shows their covariances."


class Series:
    """The slopes of one fit. Raises NoRule."""

    def __init__(self, reading: Reading, problem: Problem) -> None:
        is_plain = problem.method == "ols" and problem.intercept and not (problem.where or problem.weights)
        if not is_plain or problem.absorb or reading.process.groups > 1 or not 0 < len(problem.regressors) <= 8:
            raise NoRule
        process = reading.process.needed_for(*problem.inputs)
        if any(Varies.SAMPLE not in variable.varies for variable in process.variables):
            raise NoRule
        exprs = [*problem.inputs, *(variable.expr for variable in process.variables)]
        parts = (part for expr in exprs for part in walk(expr))
        self._has_a_limit = not any(isinstance(part, Number) and part.name in reading.model.sized for part in parts)
        model = reading.model._replace(
            process=replace(process.resized(_LENGTH), solver=None), estimators=(), watched=()
        )
        self._expansion, self._n = Expansion(Reading(model, reading.seed)), reading.n - problem.missing
        loads = list(map(self._loads, (problem.response, *problem.regressors)))
        shocks = list(dict.fromkeys(shock for own in loads for shock in own))
        moments = Moments(self._expansion)
        sds = np.sqrt([float(known(moments.variance(of_monomial(shock)))) for shock in shocks])
        self._kurtoses = np.array([float(moments.cumulant(of_monomial(shock), 4)) for shock in shocks]) / sds**4
        table = np.array([[own.get(shock, np.zeros(_LENGTH)) for shock in shocks] for own in loads]) * sds[:, None]
        y, self._x = table[0], table[1:]
        spread = np.einsum("jst,kst->jk", self._x, self._x)
        if np.linalg.cond(spread) > 1e9:
            raise NoRule
        self._bread = np.linalg.inv(spread)
        self.slopes = self._bread @ np.einsum("jst,st->j", self._x, y)
        self._noise = y - np.einsum("j,jst->st", self.slopes, self._x)
        if np.sum(self._noise**2) < 1e-20 * np.sum(y**2):
            raise NoRule

    def _loads(self, expr: Expr) -> dict[Monomial, Floats]:
        """Of its last value on each shock, at each time."""
        value = self._expansion(expr)
        if np.ptp(np.broadcast_to(value.constant, _LENGTH)[_LENGTH // 2 :]) > 1e-6 * np.abs(value.constant).max():
            raise NoRule
        last = Total(value.random.times(np.arange(_LENGTH) == _LENGTH - 1), self._expansion).polynomial.random
        if any(factor.ndim for _, factor in value.random) or len(last.streams) < len(last.terms):
            raise NoRule
        loads = {shock: np.broadcast_to(weights, _LENGTH) for shock, weights in last}
        size = max((np.abs(weights).max() for weights in loads.values()), default=0)
        lasting = {shock: weights for shock, weights in loads.items() if np.abs(weights).max() > 1e-7 * size}
        for shock, weights in lasting.items():
            is_drawn = len(shock) == 1 and shock[0].is_local and shock[0].is_alike and shock[0].levels == {Varies.TIME}
            if not is_drawn or np.abs(weights[: _LENGTH // 2]).max() > 1e-7 * size:
                raise NoRule
        return lasting

    @staticmethod
    def _covariances(first: Floats, second: Floats) -> Floats:
        """At each lag, and then at each lead from the farthest on."""
        spectra = [np.fft.rfft(loads, 2 * _LENGTH) for loads in (first, second)]
        return np.fft.irfft((spectra[0] * np.conj(spectra[1])).sum(axis=0))

    def testing(self, contrast: Floats, errors: Errors | None) -> Testing:
        """For a combination of the slopes. What it claims is NaN for errors whose limit is not known."""
        x, noise = np.einsum("j,jst->st", self._bread @ contrast, self._x), self._noise
        of_x, of_noise, between = self._covariances(x, x), self._covariances(noise, noise), self._covariances(x, noise)
        products = x * noise
        fourth = self._covariances(products * self._kurtoses[:, None], products)
        of_scores = of_x * of_noise + between * np.roll(between[::-1], 1) + fourth
        lags = np.minimum(np.arange(2 * _LENGTH), np.arange(2 * _LENGTH, 0, -1))
        claimed, kind = math.nan, errors.kind if errors and not errors.cluster else ""
        if kind == "classical":
            claimed = of_x[0] * of_noise[0]
        elif errors and kind in ("HC0", "HC1", "HC2", "HC3", "newey_west"):
            claimed = float(of_scores @ np.maximum(1 - lags / (1 + errors.number), 0))
        elif kind == "prewhitened":
            claimed = of_scores.sum()
        memories = [np.abs(own).sum() / own[0] for own in (of_noise, *(self._covariances(v, v) for v in self._x))]
        memory, count = max(memories), len(self.slopes)
        has_feedback = np.abs(between).max() > 1e-9 * math.sqrt(of_x[0] * of_noise[0])
        repeats = max(memory, 1 + (errors.number if errors else 0), 3 * (kind == "prewhitened"))
        nearness = Nearness(
            leverage=(count + 3 + max(self._kurtoses.max(), 0) / 2) * repeats / self._n,
            bias=2 * math.sqrt(memory * count / self._n) if has_feedback else 0.0,
        )
        return Testing(
            centre=float(f"{self.slopes @ contrast:.9f}"),
            variance=float(of_scores.sum()) / self._n,
            claimed=float(claimed) / self._n,
            nearness=nearness,
            is_robust=kind != "classical",
            grows="many periods",
            has_a_limit=self._has_a_limit,
            tolerance=1e-6,
        )

    def prediction(self, contrast: Floats) -> Prediction:
        found = self.testing(contrast, None)
        near, centre = found.nearness, Theory(found.centre, "asymptotic", limit=found.grows, rule=_RULE)
        if near.bias > MOST_BIAS or not near.has_its_variance:
            centre = Theory(tends_to=found.centre, limit=found.grows, rule=_RULE) if self._has_a_limit else Theory()
        is_spread = near.has_its_variance and near.bias <= 1.5 * MOST_BIAS
        formula = r"\frac{1}{n}\sum_k \text{Cov}(x_t u_t, x_{t-k} u_{t-k})/\text{Var}(x)^2"
        variance = Theory(found.variance, "asymptotic", limit=found.grows, rule=_RULE, formula=formula)
        is_normal = is_spread and centre.value is not None
        normal = distributions.normal("asymptotic").placed(found.centre, math.sqrt(found.variance))
        return Prediction(
            mean=centre,
            median=centre,
            variance=variance if is_spread else Theory(),
            shape=normal if is_normal else None,
            tolerance=1e-8,
            is_near_normal=is_normal,
        )
