"""The Inference chapter against R 4.2's `lm` on the class sample, and against scipy.stats."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

import simcore
from simcore.experiments import find
from simcore.figure.marks import Band, Line, Text
from simcore.theory import distributions


def values(outcome, field="value"):
    return {name.split(".", 1)[1]: result[field] for name, result in outcome.results.items()}


def test_the_class_sample_agrees_with_r_to_12_digits():
    found = values(simcore.run("fit"))
    fifteen_digits = {
        "intercept.estimate": 1.52828551269511,
        "intercept.se": 0.452417875870425,
        "slope.estimate": 4.92575860264190,
        "slope.se": 0.0746622796370789,
        "sample.s": 1.05116471834559,
        "sample.sxx": 198.216160460243,
    }
    nine_digits = {
        "anova.ss_model": 4809.338089067,
        "anova.ss_residual": 30.938523423,
        "anova.ss_total": 4840.27661249,
        "anova.f": 4352.54988,
        "slope.ci_low": 4.802523021,
        "slope.ci_high": 5.048994184,
    }
    for reference, tolerance in ((fifteen_digits, 1e-13), (nine_digits, 1e-9)):
        assert {name: found[name] for name in reference} == pytest.approx(reference, rel=tolerance, abs=0)
    assert [row[1] for row in simcore.run("fit").report.tables[0].rows] == ["1", "28", "29"]


def test_theory_on_the_class_x_and_the_three_intervals():
    outcome = simcore.run("intervals")
    theory = values(outcome, "theory")
    names = ("slope.variance", "intercept.variance", "slope.quantile_low", "slope.quantile_high", "slope.coverage")
    assert [theory[name] for name in names] == pytest.approx(
        [0.005044997329, 0.18524136, 4.886483, 5.113517, 0.89], rel=1e-7
    )
    texts = [mark.text for mark in outcome.report.panels[2].marks if isinstance(mark, Text)]
    assert (texts[0], texts[2]) == ("Theory: 4.886 to 5.114", "Class sample: 4.803 to 5.049")
    covariance = simcore.run("covariance", x="class30", sigma=1, m=2).results["fixed.raw.covariance"]
    assert covariance["theory"] == pytest.approx(-0.02768349, rel=1e-7)


def test_the_normal_quantile_falls_short_by_its_exact_amount():
    result = simcore.run("intervals", n=5, quantile="normal", m=20_000).results["fixed.slope.coverage"]
    assert result["theory"] == pytest.approx(2 * stats.t.cdf(stats.norm.ppf(0.945), 3) - 1)
    assert abs(result["value"] - result["theory"]) < 3 * result["mc_se"]


def test_display_options_redraw_no_data(experiment):
    setup = experiment.setup()
    for key, value in {"level": 0.5, "bins": 11, "x0": 1}.items():
        if key in experiment.setup().params and experiment.setup().params[key].display:
            assert setup.changed({key: value}).cells == setup.cells


@pytest.mark.parametrize("df", [1, 3, 8, 28, 5000])
@pytest.mark.parametrize("shift", [0, -1.25, 4])
def test_noncentral_t_and_chi_square(df, shift):
    t, critical = np.linspace(-3, 3, 13) + shift, stats.t.ppf(0.975, df)
    assert distributions.noncentral_t_density(t, df, shift) == pytest.approx(
        stats.nct.pdf(t, df, shift), rel=1e-5, abs=1e-9
    )
    power = stats.nct.sf(critical, df, shift) + stats.nct.sf(critical, df, -shift)
    assert distributions.t_test_power(np.array(float(shift)), df, 0.95) == pytest.approx(power, rel=1e-7)
    at = stats.chi2.ppf([0.01, 0.5, 0.99], df)
    assert distributions.chi_square(df).density(at) == pytest.approx(stats.chi2.pdf(at, df))


def test_under_the_null_f_has_its_density_and_p_is_flat():
    outcome = simcore.run("tests")
    f, p = (next(m for m in outcome.report.panels[i].marks if isinstance(m, Line)) for i in (1, 2))
    assert f.y[1:] == pytest.approx(stats.f.pdf(f.x[1:], 1, 8), rel=2e-3)
    assert p.y[1:-1] == pytest.approx(1, rel=1e-3)
    assert stats.kstest(outcome.draws["p"], "uniform").pvalue > 0.001


def test_the_bands_of_a_sample_agree_with_statsmodels():
    outcome = simcore.run("band", m=5)
    sample = outcome.setup.cells[0].sample(4)
    prediction, confidence = [m for m in outcome.report.panels[0].marks if isinstance(m, Band)]
    reference = sm.OLS(sample["y"], sm.add_constant(sample["x"])).fit().get_prediction(sm.add_constant(confidence.x))
    for band, new in ((confidence, False), (prediction, True)):
        assert np.c_[band.low, band.high] == pytest.approx(reference.conf_int(obs=new, alpha=0.11))


def test_covariance_and_correlation_are_those_of_the_draws():
    outcome = simcore.run("covariance", x_offset=3)
    found, draws = values(outcome), outcome.draws
    for name, column in (("raw", "intercept"), ("centred", "centred")):
        assert found[f"{name}.covariance"] == pytest.approx(np.cov(draws["slope"], draws[column])[0, 1])
        assert found[f"{name}.correlation"] == pytest.approx(np.corrcoef(draws["slope"], draws[column])[0, 1])
    assert draws["slope"] == pytest.approx(simcore.run("covariance").draws["slope"])


@pytest.mark.parametrize(
    ("points", "slope", "cause"),
    [
        ("0.1,1; 0.1,2; 0.1,4", None, "does not vary"),
        ("1,2; 2,5", 3, "as many coefficients as points"),
        ("0.1,0.3; 0.2,0.6; 0.3,0.9", 3, "perfect"),
        ("1,0.1; 2,0.1; 3,0.1", 0, "y does not vary"),
    ],
)
def test_degenerate_edits_are_explained_and_not_tested(points, slope, cause):
    outcome = simcore.run("fit", points=points)
    assert (values(outcome)["slope.estimate"], values(outcome)["slope.p"]) == (pytest.approx(slope), None)
    assert cause in " ".join(outcome.all_notes())
    assert find("fit").setup(outcome.summary()["settings"])["points"] == outcome.setup["points"]
