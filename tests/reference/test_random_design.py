"""The quadrature for random x, against tabulated values and closed forms."""

import numpy as np
import pytest
from scipy import integrate, stats

import simcore
from simcore.experiments.line_reports import by_design
from simcore.figure.theme import Role
from simcore.theory.random_design import random_design


def laws(**settings):
    (coefficients,) = by_design(simcore.run("variance", design="random", m=1, **settings).progress)
    return {one.name: one.prediction for one in coefficients}


@pytest.mark.parametrize(
    ("settings", "slope", "intercept"),
    [
        ({"n": 5}, 38.784, 6.4542),
        ({"n": 10}, 7.9156, 2.3248),
        ({"n": 30}, 1.57691, 0.65568),
        ({"n": 1000}, 0.036324, 0.018054),
        ({"n": 30, "sigma": 1, "x": "uniform(0,10)"}, 0.0042666, 0.141237),
    ],
)
def test_tabulated_variances(settings, slope, intercept):
    found = laws(**settings)
    assert [found["slope"].variance.value, found["intercept"].variance.value] == pytest.approx(
        [slope, intercept], rel=1e-4
    )
    assert found["slope"].variance.kind == "exact"


@pytest.mark.parametrize(("z", "tail"), [(1, 0.3253), (3, 0.1116), (8, 0.00795)])
def test_tabulated_tails_by_density_and_by_quantile(z, tail):
    shape, grid = laws(n=10)["slope"].shape, np.geomspace(z, 1e4, 5000)
    assert integrate.trapezoid(shape.density(2.2 + grid), grid) == pytest.approx(tail, rel=1e-3)
    assert shape.quantile(np.array(1 - tail)) - 2.2 == pytest.approx(z, rel=1e-3)


@pytest.mark.parametrize("n", [4, 5, 6, 11, 12, 99, 100, 5000, 1_000_000])
def test_normal_x_has_closed_forms(n):
    found = laws(n=n, x="normal(7,2)")
    assert found["slope"].variance.value == pytest.approx(9 / (4 * (n - 3)), rel=1e-7)
    assert found["intercept"].variance.value == pytest.approx(9 * (1 / n + (49 + 4 / n) / (4 * (n - 3))), rel=1e-7)
    t, p = stats.t(n - 1, 2.2, 1.5 / np.sqrt(n - 1)), np.array([0.01, 0.3, 0.5, 0.9])
    assert found["slope"].shape.density(t.ppf(p)) == pytest.approx(t.pdf(t.ppf(p)), rel=1e-3)
    assert t.cdf(found["slope"].shape.quantile(p)) == pytest.approx(p, rel=1e-3)
    if n > 5:
        assert found["slope"].higher_moments()[1].value == pytest.approx(6 / (n - 5), abs=1e-6)


@pytest.mark.parametrize("x", ["uniform(0,10)", "exponential(2)"])
@pytest.mark.parametrize("n", [3, 5, 40])
def test_simulated_slopes_follow_the_exact_density(x, n):
    slopes = simcore.run("distribution", n=n, x=x, design="random", m=100_000).draws["slope"]
    edges = laws(n=n, x=x)["slope"].shape.quantile(np.linspace(0, 1, 41)[1:-1])
    assert stats.chisquare(np.bincount(np.searchsorted(edges, slopes))).pvalue > 0.001


def test_only_a_new_family_or_size_needs_a_new_integral():
    laws(n=77)
    before = random_design.cache_info().misses
    laws(n=77, sigma=5, beta1=0, x="exponential(0.3)")
    assert random_design.cache_info().misses == before


def test_the_textbook_curve_is_optional():
    panel = simcore.run("variance", n=5, design="random", textbook=True, m=2).report.panels[1]
    assert [mark.value for mark in panel.marks if mark.role == Role.TEXTBOOK] == pytest.approx([9 / (5 * 0.25)])
