"""What is particular to the tabs of the Estimates chapter."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import simcore
from simcore.experiments import find
from simcore.figure.marks import Band, Bars, Line, Points, Rule, Segments
from simcore.figure.tables import is_called_out
from simcore.figure.theme import Role


def marks(outcome, key, kind):
    (panel,) = [p for p in outcome.report.panels if p.key == key]
    return [mark for mark in panel.marks if isinstance(mark, kind)]


def test_consistency_fits_the_classic_sizes():
    sizes = [*range(100, 1000, 100), *range(1000, 20_000, 500), *range(20_000, 100_001, 1000)]
    assert simcore.run("consistency", design="fixed").draws["n"].tolist() == sizes


@pytest.mark.parametrize("largest", [50, 1000, 100_000, 300_000])
def test_the_random_funnel_is_the_closed_form_for_normal_x(largest):
    outcome = simcore.run("consistency", n=largest, x="normal(0,2)", design="random", m=1)
    (funnel,) = marks(outcome, "random.slope", Band)
    known = funnel.x > 3
    assert (funnel.high - 2.2)[known] == pytest.approx(1.959964 * 3 / 2 / np.sqrt(funnel.x[known] - 3), rel=1e-3)
    assert np.isnan(funnel.high[~known]).all()


@pytest.mark.parametrize("name", ["consistency", "unbiasedness"])
def test_the_large_sample_band_is_offered_for_random_x(name):
    outcome = simcore.run(name, n=1000, design="random", textbook=True, m=200)
    _, upper = [mark for mark in marks(outcome, "random.slope", Line) if mark.role == Role.TEXTBOOK]
    observations = upper.x * (1000 if name == "unbiasedness" else 1)
    assert upper.y - 2.2 == pytest.approx(1.959964 * 3 / (0.5 * np.sqrt(observations)))


def test_fresh_checkpoints_are_47_independent_runs():
    draws = simcore.run("variance", n=10, design="fixed", fresh=True).draws
    fits = draws["fits"][draws["cell"] == "fixed-fresh"]
    assert (len(fits), fits.sum()) == (47, 394_000)


def test_against_observations_used_both_rates_lie_on_one_line():
    outcome = simcore.run("rates", observations=True, m=100)
    other, own = [m for m in marks(outcome, "m.error", Line) if m.role != Role.SIMULATED]
    assert own.y == pytest.approx(np.exp(np.interp(np.log(own.x), np.log(other.x), np.log(other.y))), rel=0.1)


def test_a_heavy_tailed_histogram_counts_what_is_outside_and_divides_by_all():
    outcome = simcore.run("distribution", noise="cauchy", n=30, design="fixed")
    (bars,) = marks(outcome, "fixed.slope", Bars)
    slopes = outcome.draws["slope"]
    outside = int(((slopes < bars.edges[0]) | (slopes > bars.edges[-1])).sum())
    assert outside > 100
    assert bars.heights @ np.diff(bars.edges) == pytest.approx(1 - outside / 10_000)
    assert f"{outside:,} of 10,000 out of view" in outcome.report.panels[1].note


@pytest.mark.parametrize("m", [1, 7, 150])
def test_a_finished_histogram_is_a_density_and_fits_its_axis(m):
    outcome = simcore.run("sampling", m=m)
    (bars,) = marks(outcome, "fixed.slope", Bars)
    assert bars.heights @ np.diff(bars.edges) == pytest.approx(1)
    assert bars.heights.max() <= outcome.report.panels[2].y.limits[1]


@pytest.mark.parametrize(
    ("settings", "moments"),
    [
        ({"noise": "cauchy"}, 0),
        ({"noise": "t(2)"}, 1),
        ({"n": 3}, 1),
        ({"noise": "t(4)"}, 2),
        ({"n": 5}, 2),
        ({"n": 6}, 4),
    ],
)
def test_nothing_is_shown_that_does_not_exist(settings, moments):
    outcome = simcore.run("variance", **{"n": 20, "design": "random", "m": 50} | settings)
    mean, variance = (outcome.results[f"random.slope.{name}"] for name in ("mean", "variance"))
    present = [mean["theory"], mean["mc_se"], variance["theory"], variance["mc_se"]]
    assert [value is not None for value in present] == [moments >= order for order in (1, 2, 2, 4)]
    assert bool(marks(outcome, "random.slope", Rule)) == (moments >= 2)
    assert bool(marks(outcome, "random.slope", Band)) == (moments >= 4)
    assert ("exists" in outcome.report.panels[1].note) == (moments < 4)


def test_clt_presets_switch_the_noise_and_keep_the_rest():
    setup = find("clt").setup({"n": 7})
    skewed = setup.with_preset(setup.experiment.presets[1])
    assert (skewed["n"], str(skewed["noise"]), skewed["sigma"]) == (7, "beta(1.1,9)", 0.093505)


@pytest.mark.parametrize("n", [2001, 4000, 6000, 60_000, 1_000_000])
def test_a_thinned_scatter_shows_every_part_of_a_design_that_repeats(n):
    outcome = simcore.run("fit", n=n, workers=1)
    (points,), (sticks,) = marks(outcome, "sample", Points), marks(outcome, "sample", Segments)
    counts = np.unique(points.x, return_counts=True)[1]
    assert (len(points.x), len(counts)) == (2000, 30)
    assert counts == pytest.approx(2000 / 30, rel=0.35)
    assert len(set(sticks.x)) >= 26


@pytest.mark.parametrize(("name", "m"), [("sampling", 232), ("time-series", 220)])
def test_an_early_gap_is_shown_and_only_a_late_one_is_called_out(name, m):
    """These default runs stray beyond 4 errors early on, and agree with the theory in the end."""
    report = simcore.run(name, m=m).report
    stray = max((r for r in report.results if r.theory.kind == "exact"), key=lambda r: abs(r.gap))
    assert (stray.gap < -4, any(table.alerts for table in report.tables)) == (True, False)
    assert is_called_out(replace(stray, count=1000, skewness=0))
    assert not any(map(is_called_out, simcore.run(name).report.results))


def large_sample_curve(name, key, **settings):
    outcome = simcore.run(name, n=10, design="random", x="normal(3,2)", sigma=4, textbook=True, m=1, **settings)
    (curve,) = [mark for mark in marks(outcome, key, Line) if mark.role == Role.TEXTBOOK]
    return curve


def test_the_large_sample_formula_in_rates_clt_and_covariance():
    curve = large_sample_curve("rates", "n.variance")
    assert curve.y == pytest.approx(16 / (4 * curve.x))
    curve = large_sample_curve("rates", "m.error")
    assert curve.y == pytest.approx(np.sqrt(16 / (4 * 10 * curve.x)))
    curve = large_sample_curve("clt", "m10.slope")  # the exact variance has n − 3 in place of n
    assert curve.y == pytest.approx(stats.norm.pdf(curve.x, 0, np.sqrt(7 / 10)), rel=1e-4)
    curve = large_sample_curve("covariance", "raw", beta0=0, beta1=0, level=0.9)
    points, information = np.array([curve.y, curve.x]), 10 / 16 * np.array([[1, 3], [3, 3**2 + 2**2]])
    assert np.einsum("ik,ij,jk->k", points, information, points) == pytest.approx(stats.chi2.ppf(0.9, 2))
