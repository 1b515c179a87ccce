"""Two-stage least squares, where the rows are independent and all but the noise is linear in normal draws."""

import math
from dataclasses import replace

import numpy as np

from simcore.engine.arrays import Floats
from simcore.estimators.estimator import Estimator
from simcore.theory import distributions
from simcore.theory.distributions import Kind, Shape
from simcore.theory.predictions import Prediction, Theory, tex
from simcore.theory.ratios import ratio_of_normals
from simcore.theory.rules.polynomials import Atom, NoRule, Polynomial, Shock
from simcore.theory.rules.rates import Nearness, Testing
from simcore.theory.rules.regression import Regressions, plain_normals

# Concentration, about the first stage's F, from which the limit is near: in the middle, and in its moments and tests
_STRONG, _VERY_STRONG = 8, 50
_MOST_BIAS, _MOST_LEAN = 0.05, 0.15  # in sds. A lean of 0.15 moves the 2.5% points by about 30%.
_RULE = "The instruments are unrelated to the noise, and move the regressors."


def _loads(polynomial: Polynomial) -> dict[Atom, float]:
    """On the shocks that stand in it by themselves, and that have the variance 1."""
    single = ((monomial[0], value) for monomial, value in polynomial if len(monomial) == 1 and not value.ndim)
    return {
        atom: float(value) for atom, value in single if isinstance(atom, Shock) and not atom.args and atom.moments[1:]
    }


class Instrumented:
    """Least squares on the loads of the normal shocks is the population's projection. Raises NoRule."""

    def __init__(self, regressions: Regressions, estimator: Estimator) -> None:
        problem, reading = estimator.problem, regressions.reading
        if problem.method != "iv" or not problem.intercept or problem.weights or problem.where or problem.absorb:
            raise NoRule
        forms = list(map(regressions.expansion, (problem.response, *problem.regressors, *problem.instruments)))
        loads, self._n, self._errors = [_loads(forms[0]), *map(plain_normals, forms[1:])], reading.n, estimator.errors
        atoms = sorted({atom for own in loads for atom in own}, key=lambda atom: atom.key)
        pairs = zip(loads, forms, strict=True)
        is_linear = all(len(own) == len(form.random.terms) and form.is_alike for own, form in pairs)
        if not is_linear or any(map(reading.gaps, problem.inputs)) or {atom.varies for atom in atoms} != {reading.row}:
            raise NoRule
        self._is_normal = len(loads[0]) == len(plain_normals(forms[0]))
        self._has_light_tails = reading.tails(problem.response) > 2.9
        count = len(problem.regressors)
        table = np.array([[own.get(atom, 0.0) for atom in atoms] for own in loads])
        self._means = np.array([float(form.constant) for form in forms[: count + 1]])
        y, self._x, self._z = table[0], table[1 : count + 1], table[count + 1 :]
        if np.linalg.matrix_rank(self._z) < len(self._z):
            raise NoRule
        onto = np.linalg.pinv(self._z) @ self._z
        self._fitted, self._surplus = self._x @ onto, len(self._z) - count
        self._left = np.where(np.abs(self._x - self._fitted) > 1e-13 * np.abs(self._x).max(), self._x - self._fitted, 0)
        self._is_relevant = np.linalg.matrix_rank(self._fitted, tol=1e-9 * np.abs(self._x).max()) == count
        if not self._is_relevant and len(self._z) > 1:
            raise NoRule
        self._bread = np.linalg.inv(self._fitted @ self._fitted.T) if self._is_relevant else np.zeros((1, 1))
        self._slopes = self._bread @ self._fitted @ y
        self._noise = y - self._slopes @ self._x
        size = self._noise @ self._noise
        # With instruments that disagree on the slopes, the noise is not unrelated to them.
        if np.sum((self._noise @ onto) ** 2) > 1e-20 * size or not size > 1e-26 * self._n * (
            y @ y + self._means[0] ** 2
        ):
            raise NoRule

    @property
    def _concentration(self) -> float:
        """n times what the instruments explain against what they leave, in the worst direction."""
        worst = np.abs(np.linalg.eigvals(self._bread @ self._left @ self._left.T)).max()
        return self._n / worst if worst > 0 else math.inf

    @property
    def _is_strong(self) -> bool:
        has_rows = self._has_light_tails and self._n >= 20 * (len(self._z) + 1)
        return has_rows and self._concentration >= max(_STRONG, (4 * self._surplus) ** 2)

    def _of_term(self, term: int) -> tuple[float, float, float]:
        """Its limit, its large-sample sd, and by how many of those each surplus instrument moves its median."""
        contrast: Floats = np.eye(len(self._slopes))[term - 1] if term else -self._means[1:]
        parts = np.append(contrast * self._slopes, 0 if term else self._means[0])
        centre = float(f"{parts.sum():.12g}") if abs(parts.sum()) > 1e-12 * np.abs(parts).sum() else 0.0
        sd = math.sqrt(self._noise @ self._noise * (contrast @ self._bread @ contrast + (not term)) / self._n)
        centre = centre if abs(centre) > 1e-12 * sd else 0.0
        return centre, sd, abs(float(contrast @ self._bread @ self._left @ self._noise)) / self._n / sd  # Nagar (1959)

    def _exact_shape(self) -> Shape:
        """Of the error of the slope, with one regressor and one instrument."""
        left, noise = self._left[0], self._noise
        determinant = float(np.sum((np.outer(left, noise) - np.outer(noise, left)) ** 2)) / 2
        if not determinant > 1e-20 * (left @ left) * (noise @ noise):
            raise NoRule
        relevance = float(np.linalg.norm(self._fitted))
        return ratio_of_normals(self._n, relevance, float(left @ left), float(left @ noise), determinant)

    def prediction(self, term: int) -> Prediction:
        return self._with_exact_parts(self._in_large_samples(term) if self._is_relevant else Prediction(), term)

    def _in_large_samples(self, term: int) -> Prediction:
        centre, sd, lean = self._of_term(term)
        limit, tolerance = Theory(tends_to=centre, rule=_RULE), 1e-11 * (abs(centre) + sd)
        found = Prediction(limit, limit, tolerance=tolerance)
        if self._is_strong and self._surplus * lean <= _MOST_BIAS:
            near, normal = (
                Theory(centre, "asymptotic", rule=_RULE),
                distributions.normal("asymptotic").placed(centre, sd),
            )
            found = replace(found, median=near, shape=normal if lean <= _MOST_LEAN else None)
            if self._concentration >= _VERY_STRONG:
                formula = tex(r"\frac{\sigma^2}{n\,\text{Var}(\hat x)} = \frac{@}{@}", sd**2 * self._n, self._n)
                found = replace(found, mean=near, variance=replace(near, value=sd**2, formula=formula))
        return found

    def _with_exact_parts(self, found: Prediction, term: int) -> Prediction:
        if not self._left.any() and (len(self._z) > 1 or not term or not self._is_normal):
            return found
        if not self._left.any():  # it is least squares, then
            sd = math.sqrt(self._noise @ self._noise * self._bread[0, 0] / (self._n - 1))
            shape = distributions.student(self._n - 1).placed(float(self._slopes[0]), sd)
            return replace(found, shape=shape, median=Theory(float(f"{self._slopes[0]:.12g}"), "exact"))
        cause = f"for IV with {('no', 'one')[self._surplus > 0]} instrument to spare."
        found = replace(found, mean=Theory(why=f"No mean exists {cause}")) if not self._surplus else found
        found = replace(found, variance=Theory(why=f"No variance exists {cause}")) if self._surplus < 2 else found
        if len(self._z) > 1 or not term or self._n < 3 or not (self._is_normal or self._has_light_tails):
            return found
        kind: Kind = "exact" if self._is_normal else "asymptotic"
        shape = replace(self._exact_shape().placed(float(self._slopes[0]), 1), kind=kind)
        rule = "Given the instrument, the error is a ratio of two correlated normal values."
        return replace(found, shape=shape, median=Theory(float(f"{shape.at(0.5):.7g}"), kind, rule=rule))

    def testing(self, term: int) -> Testing:
        if not (self._errors and self._is_relevant) or self._errors.cluster:
            raise NoRule
        centre, sd, lean = self._of_term(term)
        is_near = self._is_strong and self._concentration >= _VERY_STRONG
        nearness = Nearness(
            leverage=(len(self._z) + 3) / self._n if is_near else math.inf,
            skewness=12 * lean,
            bias=self._surplus * lean,
        )
        return Testing(
            centre, sd**2, sd**2, nearness, self._errors.kind != "classical", tolerance=1e-11 * (abs(centre) + sd)
        )
