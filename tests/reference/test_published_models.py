"""The example models against exact values, an independent simulation and the published figures that they follow."""

import math
from functools import cache

import pytest

import simcore
from simcore.files.models import examples

# Model, result, value, and the error of that value: its Monte Carlo error, or else half its last digit
VALUES = [
    ("drop-the-top", "everyone.x.coverage", 0.948, 0.001),
    ("drop-the-top", "trimmed.x.mean", 0.077, 0.001),
    ("collider", "alone.female.mean", -3, 0),
    ("collider", "controlled.female.mean", 0.6, 0),
    ("collider", "both.female.mean", -1, 0),
    ("clusters", "classical.x.coverage", 0.515, 0.002),
    ("clusters", "clustered.x.coverage", 0.912, 0.002),
    ("clusters", "watch.beyond_196.mean", 0.132, 0.002),  # as Cameron, Gelbach and Miller (2008), table 2
    ("nickell", "watch.memory.mean", 0.1681, 0.0002),
    ("instruments", "plain.x.median", 1.792, 0.0005),  # Angrist and Pischke (2009), 4.6.4: 1.79, 1 and 1.53
    ("instruments", "one.x.median", 1.00, 0.005),
    ("instruments", "many.x.median", 1.529, 0.0015),
    ("cutoff", "wide.treated.mean", 1.162, 0.002),
    ("cutoff", "wide.treated.rejection", 0.953, 0.0015),
    ("cutoff", "near.treated.rejection", 0.058, 0.0015),
    ("overfit", "watch.by_line.mse", 0.0089, 0.00005),
    ("overfit", "watch.by_curve.mse", 0.0104, 0.0001),
    ("regression-to-the-mean", "line.first.mean", 0.5, 0),
    ("lagged-y", "line.lag(y).mean", 0.8 - (1 + 3 * 0.8) / 29, 0.004),  # Kendall (1954), to order 1/n
    ("probability", "watch.by_logit.median", 1 / (1 + math.exp(-3)), 0.001),
]
EXACT = {"short.educ.mean": 0.13, "short.educ.variance": 0.18 / 1576}
EXACT |= {"long.educ.mean": 0.08, "long.educ.variance": 0.16 / 784}


@cache
def results(name):
    return simcore.run(f"{name}.model", m=4000 if name == "instruments" else 20_000).results


@pytest.mark.parametrize(("model", "name", "value", "error"), VALUES)
def test_known_values(model, name, value, error):
    ours = results(model)[name]
    assert ours["value"] == pytest.approx(value, abs=3 * math.hypot(ours["mc_se"], error))


@pytest.mark.parametrize(("name", "value"), EXACT.items())
def test_schooling_has_its_exact_theory_and_meets_it(name, value):
    ours = results("schooling")[name]
    assert (ours["theory"], ours["theory_kind"]) == (pytest.approx(value, rel=1e-12), "exact")
    assert ours["value"] == pytest.approx(value, abs=3 * ours["mc_se"])


def test_every_example_is_checked_and_has_theory_only_where_a_rule_applies():
    names = [path.stem for path in examples()]
    assert set(names) == {"schooling", *(model for model, *_ in VALUES)}
    with_theory = {name for name in names if any(result["theory"] is not None for result in results(name).values())}
    assert with_theory == {"schooling", "instruments", "regression-to-the-mean"}


def test_an_estimate_with_no_mean_leads_with_its_median_and_shows_no_error_that_needs_one():
    found = results("instruments")
    assert next(name for name in found if name.startswith("one.")) == "one.x.median"
    assert [found[f"one.x.{name}"]["mc_se"] for name in ("mean", "variance", "bias", "mse")] == [None] * 4
    assert found["many.x.mean"]["mc_se"] > 0
