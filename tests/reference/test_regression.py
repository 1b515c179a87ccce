"""The regression of one data set against exact arithmetic and statsmodels, and resampling against scipy."""

from fractions import Fraction

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import simcore
from simcore.estimators.data.regression import Regression
from simcore.estimators.errors.kinds import ERROR_KINDS
from simcore.experiments import find
from simcore.experiments.your_data.truth import setups_from
from simcore.model.datasets import Dataset, Values, example

RNG = np.random.default_rng(4)
A, B, NOISE = RNG.normal(size=(3, 40))
Y = 1 + A - 2 * B + NOISE * (1 + A * A)


def exact_fit(x, y, degree):
    """Coefficients and standard errors, by Gauss–Jordan elimination on the normal equations in fractions."""
    rows, y, k = [[Fraction(v) ** p for p in range(degree + 1)] for v in x], list(map(Fraction, y)), degree + 1
    table = [
        [sum(r[i] * r[j] for r in rows) for j in range(k)]
        + [sum(r[i] * v for r, v in zip(rows, y, strict=True))]
        + [i == j for j in range(k)]
        for i in range(k)
    ]
    for i in range(k):
        table[i] = [v / table[i][i] for v in table[i]]
        table = [
            row if j == i else [v - row[i] * p for v, p in zip(row, table[i], strict=True)]
            for j, row in enumerate(table)
        ]
    b = [row[k] for row in table]
    s2 = sum((v - sum(c * t for c, t in zip(b, r, strict=True))) ** 2 for r, v in zip(rows, y, strict=True)) / (
        len(y) - k
    )
    return list(map(float, b)), [float(s2 * table[i][k + 1 + i]) ** 0.5 for i in range(k)]


@pytest.mark.parametrize(
    ("x", "degree", "noise"),
    [
        (np.arange(21.0), 5, 0),
        (np.arange(21.0), 5, 2e7),
        (RNG.uniform(-8.8, -3.1, 82), 10, 1e3),
        (np.arange(1990.0, 2025), 4, 1e6),
    ],
    ids=["no residuals", "huge residuals", "degree 10", "years"],
)
def test_hard_polynomials_keep_12_digits(x, degree, noise):
    y = sum(x**power for power in range(degree + 1)) + noise * np.random.default_rng(1).normal(size=len(x))
    found, (coefficients, errors) = Regression({"x": x}, y, degree).coefficients(0.95), exact_fit(x, y, degree)
    assert found.estimate == pytest.approx(coefficients, rel=1e-12, abs=0)
    assert found.se == pytest.approx(errors, rel=1e-12, abs=0)


@pytest.mark.parametrize("kind", ERROR_KINDS)
@pytest.mark.parametrize("intercept", [True, False])
def test_the_tables_agree_with_statsmodels(kind, intercept):
    fit, columns = (
        Regression({"a": A, "b": B}, Y, 2, intercept),
        np.c_[np.ones(40), A, A * A, B, B * B][:, 1 - intercept :],
    )
    reference = sm.OLS(Y, columns).fit(cov_type=kind.replace("classical", "nonrobust"), use_t=True)
    found, plain = fit.coefficients(0.9, kind), sm.OLS(Y, columns).fit()
    expected = np.c_[reference.params, reference.bse, reference.pvalues, reference.conf_int(0.1)]
    assert np.c_[found.estimate, found.se, found.p, found.low, found.high] == pytest.approx(expected, rel=1e-9)
    assert [fit.anova.f, fit.anova.p, fit.anova.r_squared] == pytest.approx(
        [plain.fvalue, plain.f_pvalue, plain.rsquared], rel=1e-9
    )
    assert fit.leverage == pytest.approx(plain.get_influence().hat_matrix_diag)
    assert fit.predict({"a": A, "b": B}, kind)[1] == pytest.approx(reference.get_prediction(columns).se_mean)


@given(st.integers(-60, 60), st.integers(-60, 60), st.sampled_from([0, 2000, 10**12]), st.sampled_from([0, -(10**12)]))
def test_results_do_not_depend_on_units_or_offsets(x_power, y_power, x_offset, y_offset):
    a, y = np.round(100 * A), np.round(100 * Y)
    base = Regression({"a": a, "b": B}, y).coefficients(0.95, "HC3")
    moved = Regression(
        {"a": (a + x_offset) * 2.0 ** (x_power / 2 // 1), "b": B}, (y + y_offset) * 2.0 ** (y_power / 2 // 1)
    )
    assert moved.coefficients(0.95, "HC3").t[1:] == pytest.approx(base.t[1:], rel=1e-11)


def test_the_examples_have_their_published_fits():
    fits = {
        name: Regression(example(name).regressors, example(name).y)
        for name in ["cars", *(f"anscombe{i}" for i in range(1, 5))]
    }
    assert fits.pop("cars").estimates == pytest.approx([-17.5791, 3.9324], abs=1e-4)
    assert [[*fit.estimates, fit.anova.r_squared] for fit in fits.values()] == [
        pytest.approx([3, 0.5, 0.667], abs=0.003)
    ] * 4


def test_bootstraps_agree_with_the_errors_they_estimate_and_with_scipy():
    data = Dataset("", ("y", "a", "b"), tuple(map(Values, (Y, A, B))))
    results = simcore.run("resample", data=data, term="b", m=20_000).results
    model = sm.OLS(Y, np.c_[np.ones(40), A, B])
    for method, kind in (("residual", "nonrobust"), ("wild", "HC1")):
        found = results[f"{method}.slope.se"]
        assert found["theory"] == pytest.approx(model.fit(cov_type=kind).bse[2])
        assert found["value"] == pytest.approx(found["theory"], abs=3 * found["mc_se"])
    slope = lambda y, a, b: np.linalg.lstsq(np.c_[np.ones(40), a, b], y)[0][2]  # noqa: E731
    pairs = stats.bootstrap((Y, A, B), slope, paired=True, n_resamples=5000, method="percentile", rng=1).standard_error
    assert results["pairs.slope.se"]["value"] == pytest.approx(
        pairs, abs=3 * np.sqrt(5) * results["pairs.slope.se"]["mc_se"]
    )


def test_the_permutation_p_agrees_with_all_orders_even_with_ties():
    x, y = np.array([1.0, 2, 3, 4, 5, 6, 7]), np.array([0.2, 0.4, 0.1, 0.4, 0.5, 0.2, 0.7])
    exact = stats.permutation_test(
        (y,), lambda v: abs(np.corrcoef(x, v)[0, 1]), permutation_type="pairings", alternative="greater"
    )
    found = simcore.run("resample", data=Dataset("", ("y", "x"), (Values(y), Values(x))), m=30_000).results[
        "permutation.slope.p"
    ]
    assert found["value"] == pytest.approx(exact.pvalue, abs=3 * found["mc_se"])


@pytest.mark.parametrize("own_residuals", [False, True])
def test_a_fit_used_as_the_truth_has_the_classical_variance(own_residuals):
    cars, setups = example("cars"), {s.experiment.name: s for s in setups_from(find("data").setup(), own_residuals)}
    assert len(setups) == 13
    for name, setup in setups.items():
        assert simcore.run(name, **setup.settings(), m=3).report.panels
    found = simcore.run("variance", **setups["variance"].settings()).results["fixed.slope.variance"]
    assert found["theory"] == pytest.approx(stats.linregress(cars.regressors["speed"], cars.y).stderr ** 2)
    assert found["value"] == pytest.approx(found["theory"], abs=3 * found["mc_se"])
