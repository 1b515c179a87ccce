"""Laws, fits and Monte Carlo errors against scipy.stats, statsmodels and exact arithmetic."""

from fractions import Fraction

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

import simcore
from simcore.engine.streams import BlockStreams
from simcore.engine.summaries import Moments, Tally, power_sums
from simcore.estimators.kernels.line import LineFit
from simcore.figure.marks import Line
from simcore.model.arithmetic import t_probability
from simcore.model.evaluation import Scope
from simcore.model.expressions import Varies
from simcore.model.names import Place
from simcore.model.parser import parse
from simcore.model.variables import Variables
from simcore.theory.laws import parse_law
from simcore.theory.noise_laws import NOISE_LAWS
from simcore.theory.x_laws import X_LAWS

NOISES = {
    "normal": stats.norm(),
    "beta(1.1,9)": stats.beta(1.1, 9),
    "uniform": stats.uniform(),
    "exponential": stats.expon(),
    "laplace": stats.laplace(),
    "t(7)": stats.t(7),
    "t(1.5)": stats.t(1.5),
    "cauchy": stats.cauchy(),
}
XS = {
    "exponential(2)": stats.expon(scale=0.5),
    "uniform(-1,4)": stats.uniform(-1, 5),
    "normal(3,2)": stats.norm(3, 2),
    "lognormal(1,0.5)": stats.lognorm(0.5, scale=np.e),
}


def drawn(law):
    expr = Variables(parse(""), {}, {}).names.resolve(law.expression("own"), Place("v", Varies.SAMPLE | Varies.TIME))
    return Scope({}, 50_000, streams=BlockStreams(1, "test", 0, 1)).value(expr)[0]


def moments(values):
    return Moments(values[0], power_sums(values - values[0]))


@pytest.mark.parametrize(("text", "reference"), NOISES.items())
def test_noise_is_the_standardised_scipy_law(text, reference):
    law, z = parse_law(text, NOISE_LAWS, "noise"), np.linspace(-3.1, 4, 40)
    mean, sd = (reference.mean(), reference.std()) if law.tail_index() > 2 else (0, 1)
    assert stats.kstest(mean + sd * drawn(law), reference.cdf).pvalue > 0.001
    assert law.density(z) == pytest.approx(sd * reference.pdf(mean + sd * z))
    if law.tail_index() > 4:
        assert law.skewness() == pytest.approx(reference.stats("s"))


@pytest.mark.parametrize(("text", "reference"), XS.items())
def test_x_is_the_scipy_law(text, reference):
    law = parse_law(text, X_LAWS, "x")
    assert stats.kstest(drawn(law), reference.cdf).pvalue > 0.001
    assert law.moments() == pytest.approx((reference.mean(), reference.std()))


def test_a_batch_of_fits_agrees_with_statsmodels():
    x, y = np.random.default_rng(2).normal(3, 2, (2, 5, 40))
    fit = LineFit(x, y)
    for row in range(5):
        reference = sm.OLS(y[row], sm.add_constant(x[row])).fit()
        errors = [np.sqrt(fit.rss / 38 * fit.variance_factor(term))[row] for term in (0, 1)]
        assert [fit.intercept[row], fit.slope[row]] == pytest.approx(reference.params, rel=1e-11)
        assert errors == pytest.approx(reference.bse, rel=1e-11)


@given(
    st.lists(st.tuples(st.integers(-50, 50), st.integers(-50, 50)), min_size=3, max_size=12),
    st.sampled_from([0, 1_700_000_000]),
)
def test_the_slope_agrees_with_exact_arithmetic_at_any_offset(pairs, offset):
    x_mean = Fraction(sum(x for x, _ in pairs), len(pairs))
    sxx, sxy = sum((x - x_mean) ** 2 for x, _ in pairs), sum((x - x_mean) * y for x, y in pairs)
    slope = LineFit(*(np.array(pairs, float).T + offset)).slope
    assert slope == pytest.approx(float(sxy / sxx), rel=1e-10, abs=1e-10) if sxx else np.isnan(slope)


@pytest.mark.parametrize("offset", [0, 3.9, 4.1, 1e9])
def test_a_long_sample_is_as_accurate_on_either_side_of_the_raw_sums_shortcut(offset):
    x, y = np.random.default_rng(5).normal(size=(2, 2000)) + np.array([[offset], [50]])
    exact_x = list(map(Fraction, x))
    mean = sum(exact_x) / 2000
    exact = sum((a - mean) * Fraction(b) for a, b in zip(exact_x, y, strict=True)) / sum(
        (a - mean) ** 2 for a in exact_x
    )
    assert LineFit(x, y).slope == pytest.approx(float(exact), abs=1e-11)


def test_monte_carlo_errors_match_the_scatter_of_repeated_runs():
    runs = [moments(values) for values in np.random.default_rng(3).beta(1.1, 9, (1000, 2000))]
    for statistic in (Moments.mean, Moments.variance, Moments.skewness):
        values, errors, _ = np.array([statistic(run) for run in runs]).T
        assert np.sqrt((errors**2).mean()) == pytest.approx(values.std(), rel=4 / np.sqrt(2000))


@pytest.mark.parametrize("ones", [0, 3, 995, 1000])
def test_a_rate_near_its_ends_takes_its_error_from_the_wilson_interval(ones):
    rate, error, _ = Tally(ones, 1000).rate()
    ends = proportion_confint(ones, 1000, 2 * stats.norm.sf(3), "wilson")
    assert (rate, 3 * error) == pytest.approx((ones / 1000, max(abs(end - rate) for end in ends)))


def test_the_variance_band_is_chi_square_for_normal_estimates():
    band = simcore.run("variance", x="class30", design="fixed", m=5000).report.panels[1].marks[0]
    expected = np.array(stats.chi2.interval(0.95, band.x - 1)) / (band.x - 1) * 9 * 0.005044997329
    assert np.array([band.low, band.high]) == pytest.approx(expected)


def test_the_kernel_density_agrees_with_scipy():
    outcome = simcore.run("clt", m=300, noise="exponential")
    slopes = outcome.draws["slope"][outcome.draws["cell"] == "m1"]
    z = (slopes - 2.2) / outcome.results["m1.slope.variance"]["theory"] ** 0.5
    (panel,) = [p for p in outcome.report.panels if p.key == "m1.slope"]
    curve = next(mark for mark in panel.marks if isinstance(mark, Line))
    assert curve.y == pytest.approx(stats.gaussian_kde(z, 0.9 * 300**-0.2 / z.std(ddof=1))(curve.x), abs=0.002)


@pytest.mark.parametrize("df", [1, 2, 3, 4, 7.5, 8, 29, 100, 101])
def test_t_probabilities(df):
    q = np.array([[-np.inf, -1e200, -500, -12, -3.3, -1, 0, 1e-9, 0.4, 2, 40, 1e200, np.inf, np.nan]]).T
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(t_probability(q, np.float64(df)), stats.t.cdf(q, df), rtol=1e-11)
