"""Large-sample theory for any number of a model whose rows, or whose groups, are independent.

The solutions of its equations are near normal about their limits. That law is carried through the number's arithmetic.
A value is a prediction only where the process shows it to be near. Otherwise it is only what the number tends to.
"""

import math
from collections.abc import Sequence

import numpy as np

from simcore.engine.arrays import Floats, frozen
from simcore.lazy import lazy
from simcore.model.evaluation import Scope
from simcore.model.expressions import Call, Expr, Number, walk
from simcore.model.functions import is_test
from simcore.theory import distributions
from simcore.theory.predictions import Prediction, Theory, tex
from simcore.theory.rules import lattice
from simcore.theory.rules.equations import Equation, System, whitened
from simcore.theory.rules.lowering import ERRORS, SMALL, UNITS, Lowering
from simcore.theory.rules.polynomials import NoRule
from simcore.theory.rules.rates import MOST_BIAS, MOST_LEVERAGE, Nearness, Testing

_STEPPING = ("floor", "ceiling", "round", "sign", "abs", "min", "max", "ifelse", "%%")
_MOST_DOUBT = 0.08  # of a value that is predicted, in its sds
_MOST_RESHAPED = 1.15  # the factor by which arithmetic may change a variance from what its slopes give
_BENDING = 3  # how much more a leverage counts in a fit whose mean is not linear
_LIMIT = "In a large sample its numbers are near those of the population, and vary as a mean does."


def _with_digits(value: float, error: float) -> tuple[float, int]:
    """With one digit more than its error leaves sure, and the number of those that are."""
    if abs(value) <= 2 * error or not value:
        return 0.0, 6
    digits = min(max(math.floor(math.log10(abs(value))) - math.floor(math.log10(2 * error + 1e-300)), 2), 6)
    plain = float(f"{value:.{digits}g}")
    return plain if abs(plain - value) <= error else float(f"{value:.{digits + 1}g}"), digits


class Limit:
    """Of one lowered expression. Raises NoRule."""

    def __init__(self, lowering: Lowering, expr: Expr, order: float) -> None:
        """The scores of its equations have moments below this `order`."""
        if order <= 1:
            raise NoRule
        self._has_a_variance = order > 2
        self._lowering, self._expr, self._system = lowering, expr, lowering.systems[-1]
        self._names, self.units = self._system.used_by(expr), lowering.recipe.units
        self.grows = "many groups" if lowering.recipe.is_grouped else "large n"
        self._values = [float(self._at(system.values(self._names)[None])[0]) for system in lowering.systems]
        self.value = self._values[-1]
        self.error = max(
            abs(self.value - self._values[1]) / 2, abs(self.value - self._values[0]) / 4, 1e-13 * abs(self.value)
        )
        if not math.isfinite(sum(self._values)):
            raise NoRule

    def _at(self, points: Floats, units: float = 0, errors: float = 1, small: float = 0) -> Floats:
        columns = {name: frozen(points[:, place, None].copy()) for place, name in enumerate(self._names)}
        numbers = {UNITS: units or self.units, ERRORS: errors, SMALL: small}
        columns |= {name.name: np.full((1, 1), float(value)) for name, value in numbers.items()}
        return np.broadcast_to(Scope(columns).value(self._expr), (len(points), 1))[:, 0]

    @lazy
    def _gradient(self) -> Floats:
        centre, system = self._system.values(self._names), self._system
        steps = 1e-4 * np.sqrt(np.diag(system.covariance(system.influences(self._names))) / self.units)
        steps = np.maximum(steps, 1e-7 * np.abs(centre) + 1e-150)
        return (self._at(centre + np.diag(steps)) - self._at(centre - np.diag(steps))) / (2 * steps)

    def _influence(self, system: System) -> Floats:
        return system.influences(self._names) @ self._gradient

    @lazy
    def _variances(self) -> list[float]:
        return [float(own.population.masses @ self._influence(own) ** 2) / self.units for own in self._lowering.systems]

    @property
    def variance(self) -> float:
        return self._variances[-1]

    @lazy
    def _behind(self) -> list[Equation]:
        """All the equations that it rests on."""
        found, wanted = [], set(self._names)
        for equation in reversed(self._lowering.equations.values()):
            if any(name.name in wanted for name in equation.names):
                found.append(equation)
                wanted.update(self._system.used_by(*equation.exprs))
        return found

    @lazy
    def _unsteadiness(self) -> float:
        """From the kurtosis of the earlier numbers that its equations take, in a sample of one."""
        system = self._system
        squares = system.influences(system.used_by(*(expr for own in self._behind for expr in own.exprs))) ** 2
        kurtoses = system.population.masses @ squares**2 / (system.population.masses @ squares) ** 2
        return float(np.nanmax([0, *kurtoses])) * 2 / 3

    def _nearness_of(self, influence: Floats, bias: float) -> Nearness:
        system = self._system
        shares = system.population.masses * influence**2
        variance = float(shares.sum())
        leverages = [system.solved[own].leverage * (_BENDING if own.family else 1) for own in self._behind]
        leverage = float(shares @ np.max(leverages, axis=0)) / variance
        return Nearness(
            leverage=max(leverage, self._unsteadiness) / self.units,
            rare=float(shares[influence**2 > self.units * variance].sum()) / variance,
            skewness=abs(float(shares @ influence)) / variance**1.5 / math.sqrt(self.units),
            bias=abs(bias) / math.sqrt(variance * self.units),
        )

    @lazy
    def _bias(self) -> float:
        """Times the number of units, and without what its arithmetic adds by bending."""
        by_divisors = float(self._at(self._system.values(self._names)[None], small=1)[0]) - self.value
        return float(self._lowering.systems[0].biases(self._names) @ self._gradient) + by_divisors * self.units

    @lazy
    def is_steady(self) -> bool:
        """Whether its variance holds still as the points grow, and all else that it needs is known."""
        coarse, middle, fine = self._variances
        is_still = abs(middle - fine) <= 0.1 * fine and abs(coarse - fine) <= 0.3 * fine
        return bool(
            fine > 1e-24 * self.value**2
            and is_still
            and self._has_a_variance
            and self._system.population.has_known_strata
        )

    @lazy
    def nearness(self) -> Nearness:
        """Where the parts of its influence cancel, what is left out counts for more."""
        found, system = self._nearness_of(self._influence(self._system), self._bias), self._system
        slopes, parts = dict(zip(self._names, self._gradient, strict=True)), 0.0
        for equation in self._behind:
            direct = system.solved[equation].direct @ [slopes.get(name.name, 0.0) for name in equation.names]
            parts += math.sqrt(system.population.masses @ direct**2 / self.units)
        return found._replace(leverage=found.leverage * max(parts**2 / self.variance / 4, 1))

    @lazy
    def _outcomes(self) -> tuple[Floats, Floats]:
        """Its values where the solutions have their normal law, and the mass of each."""
        directions, _ = whitened(self._system.influences(self._names), self._system.population.masses)
        z, _, masses = lattice.normal_points(4093, len(directions))
        return self._at(self._system.values(self._names) + z.T @ directions / math.sqrt(self.units)), masses

    def _near(self, value: float, error: float, formula: str = "") -> Theory:
        rounded, digits = _with_digits(value, error)
        return Theory(rounded, "asymptotic", limit=self.grows, digits=digits, rule=_LIMIT, formula=formula)

    @lazy
    def tends_to(self) -> Theory:
        """No prediction. It needs a process that stays the same as the sample grows."""
        centre = self._system.values(self._names)[None]
        far, farther = (float(self._at(centre, units)[0]) for units in (1e12, 1e14))
        sized = self._lowering.recipe.reading.model.sized
        exprs = [self._expr, *(expr for own in self._behind for expr in own.exprs)]
        exprs += [variable.expr for variable in self._lowering.recipe.variables.values()]
        is_sized = any(isinstance(part, Number) and part.name in sized for expr in exprs for part in walk(expr))
        size = max(abs(self.value), math.sqrt(self.variance))
        is_still = math.isclose(far, self.value, rel_tol=0.5) and math.isclose(far, farther, abs_tol=1e-5 * size)
        if is_sized or not (self._lowering.recipe.has_a_limit and is_still and self.error < 0.02 * size):
            return Theory()
        value, digits = _with_digits(farther, self.error + 1e-7 * size)
        return Theory(tends_to=value, limit=self.grows, digits=digits, rule=_LIMIT)

    def _is_exact_mean(self) -> bool:
        """A mean is centred on the population's at any n, and so is the gap between the means of two kinds of row."""
        if len(self._behind) != 1 or self._lowering.recipe.is_grouped or self._system.population.strata:
            return False
        equation = self._behind[0]
        rows, is_linear = self._system.solved[equation].rows, not (equation.family or equation.is_huber)
        kinds = len(np.unique(rows.x[0, rows.weights[0, :, 0] != 0, 0], axis=0)) if len(equation.regressors) < 3 else 0
        is_plain = np.isin(rows.weights, (0, 1)).all() and equation.share is None and not equation.instruments
        values, masses = self._outcomes
        is_straight = math.isclose(masses @ (values - self.value) ** 2, self.variance, rel_tol=1e-6)
        is_sure = self.error < 3e-5 * math.sqrt(self.variance)
        return bool(is_linear and is_plain and kinds == len(equation.regressors) and is_straight and is_sure)

    def _smooth(self) -> Prediction:
        sd, (values, masses) = math.sqrt(self.variance), self._outcomes
        mean = float(masses @ values)
        spread, near = float(masses @ (values - mean) ** 2), self.nearness
        middle = float(np.quantile(values, 0.5, weights=masses, method="inverted_cdf"))
        is_sure = self.error <= max(_MOST_DOUBT * sd, 2e-3 * abs(self.value)) and near.leverage <= 3 * MOST_LEVERAGE
        from_errors = abs(float(self._at(self._system.values(self._names)[None], errors=1.1)[0]) - self.value) / 0.1
        is_sure = is_sure and from_errors * near.leverage <= MOST_BIAS * sd
        is_lumpy = self.units < 40 and len(np.unique(self._influence(self._system).round(9))) < 30
        limit, shift = self._near(self.value, self.error + 1e-7 * sd), self._bias / self.units - self.value
        is_centred = is_sure and abs(mean + shift) <= MOST_BIAS * sd
        is_median = (
            is_sure
            and abs(middle + shift) + near.skewness / 6 * sd <= MOST_BIAS * sd
            and near.rare < 0.25
            and not is_lumpy
        )
        is_spread = 1 / _MOST_RESHAPED < spread / self.variance < _MOST_RESHAPED and near.has_its_variance
        is_spread = is_spread and from_errors * math.sqrt(near.leverage) < 0.25 * sd
        formula = tex(r"\frac{E(\text{influence}^2)}{n} = \frac{@}{@}", self.variance * self.units, self.units)
        variance = self._near(self.variance, abs(self._variances[1] - self.variance) / 2, formula)
        normal = distributions.normal("asymptotic").placed(self.value, sd)
        is_normal = is_centred and is_median and is_spread and near.is_normal
        exact = Theory(limit.value, "exact", digits=limit.digits, rule="It is centred on the population’s value.")
        return Prediction(
            mean=exact if self._is_exact_mean() else limit if is_centred else self.tends_to,
            median=limit if is_median else self.tends_to,
            variance=variance if is_spread else Theory(),
            shape=normal if is_normal else None,
            tolerance=2 * self.error + 1e-6 * sd,
            is_near_normal=is_normal,
        )

    def _each_is_near(self) -> bool:
        """Whether all the solutions that it uses have their normal law, and no combination of them nearly cancels."""
        systems, masses = self._lowering.systems, self._system.population.masses
        influences = self._system.influences(self._names)
        sds = np.sqrt(masses @ influences**2)
        errors = np.abs(systems[1].values(self._names) - systems[-1].values(self._names))
        spreads = np.sqrt(systems[1].population.masses @ systems[1].influences(self._names) ** 2)
        if (
            not (sds > 0).all()
            or (errors > _MOST_DOUBT * sds / math.sqrt(self.units)).any()
            or (np.abs(spreads / sds - 1) > 0.05).any()
        ):
            return False
        own = list(map(self._nearness_of, influences.T, systems[0].biases(self._names)))
        if ERRORS in walk(self._expr):  # which are taken for constants
            own = [near._replace(leverage=2 * near.leverage, skewness=2 * near.skewness) for near in own]
        is_apart = np.linalg.eigvalsh(self._system.covariance(influences / sds))[0] > 0.02
        return bool(is_apart and self._system.population.has_known_strata and all(near.has_its_rates for near in own))

    def _carried(self) -> Prediction:
        """For a test, or any other function that its slopes do not describe."""
        values, masses = self._outcomes
        mean = float(masses @ values)
        variance = float(masses @ (values - mean) ** 2)
        if not (self._names and self._has_a_variance and math.isfinite(variance) and self._each_is_near()):
            raise NoRule
        if is_test(self._expr):
            return Prediction(self._near(mean, 0.002), variance=self._near(variance, 0.002))
        if len(np.unique(values)) < 50 or masses @ (values - mean) ** 4 > 20 * variance**2:
            raise NoRule
        median = float(np.quantile(values, 0.5, weights=masses, method="inverted_cdf"))
        error = 0.01 * math.sqrt(variance)
        return Prediction(self._near(mean, error), self._near(median, error), self._near(variance, 0.03 * variance))

    def testing(self, error: "Limit | None", is_robust: bool) -> Testing:
        """With this standard error, or else by a bootstrap."""
        if not self._names or not self.is_steady or (not error and self._system.population.strata):
            raise NoRule
        values, masses = self._outcomes
        mean, sd = float(masses @ values), math.sqrt(self.variance)
        bending = abs(float(masses @ (values - mean) ** 3)) / sd**3
        is_sure = self.error <= 2 * _MOST_DOUBT * sd and abs(masses @ (values - mean) ** 2 / self.variance - 1) < 0.15
        near = self.nearness._replace(skewness=self.nearness.skewness + bending)
        return Testing(
            centre=self.value,
            variance=self.variance,
            claimed=error.value**2 if error else self.variance,
            nearness=near if is_sure else near._replace(leverage=math.inf),
            is_robust=is_robust,
            grows=self.grows,
            has_a_limit=self.tends_to.tends_to is not None,
            tolerance=2 * self.error + 1e-6 * sd,
        )

    def prediction(self) -> Prediction:
        parts: Sequence[Expr] = list(walk(self._expr))
        has_steps = any(is_test(part) or (isinstance(part, Call) and part.name in _STEPPING) for part in parts)
        if not self._names:
            is_near = self.error <= 0.02 * abs(self.value) and ERRORS not in parts
            return Prediction(self._near(self.value, self.error) if is_near else Theory())
        if is_test(self._expr) or not np.isfinite(self._outcomes[0]).all():
            return self._carried() if is_test(self._expr) else Prediction(self.tends_to, self.tends_to)
        values, masses = self._outcomes
        is_flat = self.variance < 0.05 * masses @ (values - masses @ values) ** 2
        if is_flat or (has_steps and ERRORS in parts):
            return self._carried()
        return self._smooth() if self.is_steady else Prediction(self.tends_to, self.tends_to)
