"""Three ways to keep trying until p is small, as models.

Each watches the estimate and p of the one test that was planned, those that the search ends on, and whether it
claims an effect for that estimate.
"""

import numpy as np

from simcore.engine.arrays import Floats
from simcore.engine.draws import Draws
from simcore.estimators.inference import t_critical
from simcore.estimators.problem import Errors
from simcore.experiments.setup import Progress
from simcore.figure.marks import Line, Mark, Points, Rule
from simcore.figure.report import Axis, Panel
from simcore.figure.theme import Role
from simcore.pictures.parts import padded
from simcore.results.replication import Replication

_OUTCOMES = """
a = normal(0, sigma)
b = effect + normal(0, sigma)
gap = group_mean(b) - group_mean(a)
score = gap/sqrt(group_mean((a - group_mean(a))^2 + (b - group_mean(b))^2)/(size - 1))

watch planned = mean(gap, where = group == 1) truth effect  # One planned test
watch planned_p = 2*pt(-abs(mean(score, where = group == 1)), 2*size - 2)  # One planned test
watch found = mean(gap, where = abs(score) == quantile(abs(score), 1)) truth effect  # After the search
watch found_p = 2*pt(-quantile(abs(score), 1), 2*size - 2)  # After the search
watch claimed = found_p < 1 - level
"""
_PEEKING = """
a = normal(0, sigma)
b = effect + normal(0, sigma)
sum_a = lag(sum_a) + a start 0
sum_b = lag(sum_b) + b start 0
squares = lag(squares) + a^2 + b^2 start 0
gap = (sum_b - sum_a)/time
score = gap/sqrt((squares - (sum_a^2 + sum_b^2)/time)/(time*(time - 1)))
first = ceiling(n/5)
look = time >= first & floor((n - time)*(tries - 1)/(n - first)) > floor((n - time - 1)*(tries - 1)/(n - first))
stop = quantile(ifelse(look & abs(score) > qt((1 + level)/2, 2*time - 2), time, n), 0)

watch planned = last(gap) truth effect  # One planned test
watch planned_p = 2*pt(-abs(last(score)), 2*n - 2)  # One planned test
watch found = mean(gap, where = time == stop) truth effect  # After the search
watch found_p = 2*pt(-abs(mean(score, where = time == stop)), 2*stop - 2)  # After the search
watch claimed = found_p < 1 - level
"""
_SCREENING = """
x = normal(0, 1) times tries
y = effect*x1 + normal(0, sigma)

first = ols(y ~ x)
second = ols(y ~ x, screen = 0.25)
watch planned = coef(first, x1) truth effect  # One planned test
watch planned_p = 1 - pf(f(first), tries, df(first))  # One planned test
watch found = ifelse(p(first, x1) < 0.25, coef(second, x1), 0) truth effect  # After the search
watch found_p = ifelse(df(second) < n - 1, 1 - pf(f(second), n - 1 - df(second), df(second)), 1)  # After the search
watch claimed = p(first, x1) < 0.25 & p(second, x1) < 1 - level
watch first_r2 = r2(first)  # R² of all
watch second_r2 = r2(second)  # R² of those kept
"""
SEARCHES = {"outcomes": _OUTCOMES, "peeking": _PEEKING, "screening": _SCREENING}


def _tries(progress: Progress, draws: Draws, row: int) -> tuple[Floats, Floats, list[int], str]:
    """Where each stands, its t, its degrees of freedom, and what the first of those is."""
    sample, n, count = draws.cell.sample(row), progress["n"], progress["tries"]
    places = np.arange(1.0, count + 1)
    if progress["way"] == "outcomes":
        return places, sample["score"][::n], [2 * n - 2] * count, "outcome"
    if progress["way"] == "peeking":
        sizes = np.flatnonzero((sample["look"] > 0) | (np.arange(n) == n - 1)) + 1
        return sizes.astype(float), sample["score"][sizes - 1], (2 * sizes - 2).tolist(), "size of each group"
    first = draws.cell.model.estimators[0]
    fit = Replication(draws.cell.model, sample).fitted(first)
    t = [fit.solution.coefficient(j) / fit.standard_error(j, Errors()) for j in range(1, count + 1)]
    return places, np.ravel(t), [n - count - 1] * count, "regressor"


def one_study(progress: Progress, draws: Draws, row: int) -> Panel:
    """Every test that it tried."""
    with np.errstate(all="ignore"):
        x, t, dfs, name = _tries(progress, draws, row)
    bounds = np.array([t_critical(progress["level"], df) for df in dfs])
    beyond, limits = np.abs(t) > bounds, padded(x[0] - 0.5, x[-1] + 0.5, 0.02)
    across, reach = np.array([limits[0], *x, limits[1]]), 1.15 * max(np.abs(t).max(), 1.5 * bounds.max())
    marks: list[Mark] = [
        Rule("y", 0, role=Role.DATA, weight=0.3),
        *(
            Line(
                across,
                side * np.pad(bounds, 1, "edge"),
                role=Role.MISS,
                label="Significant",
                named="beside",
                weight=0.6,
            )
            for side in (1, -1)
        ),
        Points(x[~beyond], t[~beyond], role=Role.DATA, label="Tests", named=""),
        Points(x[beyond], t[beyond], role=Role.MISS, label="Significant", named="", weight=1.5),
    ]
    return Panel("replication", f"Study {row + 1:,}", Axis(name, limits), Axis("t", (-reach, reach)), marks)
