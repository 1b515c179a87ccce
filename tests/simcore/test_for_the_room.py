"""Headline numbers, intervals, pins, names in place, and mathematics in a lecturer's words."""

import json
import math
from collections import defaultdict
from functools import reduce
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import simcore
from simcore.engine.runs import Pool
from simcore.experiments import experiments, find
from simcore.figure.headline import as_percent, rounded
from simcore.figure.marks import Segments
from simcore.figure.mathematics import Outline, flowed, parts
from simcore.figure.placing import place
from simcore.figure.theme import ESTIMATORS, Role
from simcore.files.lectures import read_lecture, shipped
from simcore.teaching.session import Session
from simcore.teaching.staging import Pin, Staging

OLD = Path(__file__).parents[1] / "data" / "lectures-version-1"


def measure(text, bold):
    return 0.6 * len(text)


def played(name, settings, staging=None, stepped=False):
    setup = find(name).setup(settings)
    with Pool() as pool:
        (session := Session(setup, staging)).play(setup.goal, pool)
    return session.outcome(setup.goal, stepped=stepped)


def test_rounding_for_a_room():
    shares = [0.2584, 0.05, 0.9965, 0.004, 0.99999, 0, 1, math.nan]
    assert list(map(as_percent, shares)) == ["26%", "5%", "99.7%", "0.4%", "> 99.9%", "0%", "100%", "–"]
    values = [(2.1988, 0.0013), (0.03574, 0.0005), (-0.997, 0.017), (-0.004, 0.023), (12345.6, 1), (1.86, 0.084)]
    assert [rounded(*pair) for pair in values] == ["2.20", "0.0357", "−1.00", "0.00", "12,300", "1.86"]


@pytest.mark.parametrize(
    ("name", "results"),
    [
        ("heteroskedasticity", ["fixed.slope.rejection.classical", "fixed.slope.rejection.HC3"]),
        (
            "time-series",
            ["fixed.slope.rejection.classical", "fixed.slope.rejection.HAC", "fixed.differences.rejection"],
        ),
        ("collinearity", ["random.slope.rejection", "random.slope_z.rejection"]),
        ("tests", ["fixed.slope.rejection"]),
        ("intervals", ["fixed.slope.coverage"]),
        ("band", ["fixed.confidence.coverage", "fixed.prediction.coverage"]),
    ],
)
def test_the_red_intervals_are_those_that_make_the_rate(name, results):
    outcome = simcore.run(name, m=40, level=0.6)
    (panel,) = (panel for panel in outcome.report.panels if panel.title.startswith("Red intervals"))
    red = [len(mark.x) / 40 for mark in panel.marks if isinstance(mark, Segments) and mark.role == Role.MISS]
    rates = [outcome.results[key]["value"] for key in results]
    assert red == pytest.approx([1 - rate for rate in rates] if "coverage" in results[0] else rates)


@pytest.mark.parametrize("seed", range(1, 7))
def test_the_first_interval_is_that_of_statsmodels(seed):
    outcome = played("unbiasedness", {"m": 1, "n": 8, "seed": seed, "x": "uniform(0,1)"}, stepped=True)
    x, y = outcome.setup.cells[0].sample(0).pair
    low, high = sm.OLS(y, sm.add_constant(x)).fit().conf_int()[1]
    (number,) = outcome.report.numbers
    shown = [float(end.replace("−", "-")) for end in number.detail.split(": ")[1].split("\xa0to\xa0")]
    assert shown == pytest.approx([low, high], abs=(high - low) / 30)
    assert number.foot == ("catches the truth" if low <= 2.2 <= high else "misses the truth")


def test_an_estimator_keeps_one_colour_and_truth_and_theory_theirs(experiment):
    report, roles = simcore.run(experiment.name, m=20).report, defaultdict(set)
    for panel in report.panels:
        for named in (*panel.marks, *panel.rows):
            roles[named.label].add(named.role)
    assert {label for label, own in roles.items() if label and len(own & {*ESTIMATORS, Role.SAMPLE}) > 1} <= {
        "Simulated",
        "Newest sample",
        "Holds the truth",
        "Holds 0",
    }
    assert roles["Truth"] <= {Role.TRUTH} and roles["Theory"] <= {Role.THEORY}


@pytest.mark.parametrize(
    ("name", "change", "labels", "values", "foot"),
    [
        ("omitted", {"rho": -0.7}, ("x alone: mean slope, ρ = 0.7", "ρ = −0.7"), ("1.70", "0.300"), "theory × 0.176"),
        ("sampling", {"beta1": -1}, ("Mean slope, β₁ = 2.2", "β₁ = −1"), ("2.19", "−1.01"), "theory − 3.2"),
        ("sampling", {"sigma": 3.1}, ("Variance of the slope, σ = 3", "σ = 3.1"), (), "theory × 1.07"),
        ("unbiasedness", {"sigma": 6}, ("Variance of the slope, fixed x, σ = 3", "σ = 6"), (), "theory × 4"),
    ],
)
def test_a_pin_is_compared_in_the_result_that_changed(name, change, labels, values, foot):
    plain = find(name).setup()
    old, new, ratio = played(name, change, Staging((Pin(plain, plain.goal),))).report.numbers
    assert ((old.label, new.label), ratio.foot) == (labels, foot)
    for number, value in zip((old, new), values, strict=False):
        assert float(number.value.replace("−", "-")) == pytest.approx(float(value.replace("−", "-")), abs=0.011)


def test_rates_in_one_panel_with_fresh_runs():
    outcome = simcore.run("rates", overlay=True, fresh=True, m=300, n=20)
    error, variance = outcome.report.panels
    fresh = next(mark for mark in error.marks if mark.label == "Fresh mean of m")
    assert {"One sample", "Fresh mean of m"} <= {mark.label for mark in variance.marks}
    assert fresh.x.tolist() == [100, 200, 300]
    assert fresh.y == pytest.approx(np.abs(outcome.draws["slope"][outcome.draws["cell"] == "fixed-fresh"] - 2.2))


def test_three_variances_of_the_class_sample():
    panel = next(panel for panel in simcore.run("intervals").report.panels if panel.key == "fixed.variances")
    assert [mark.x_end[0] for mark in panel.marks if isinstance(mark, Segments)] == [
        pytest.approx(1 / 198.216, rel=1e-5),
        pytest.approx(1 / 198.216, rel=3 * math.sqrt(2 / 1000)),
        pytest.approx(0.0746623**2, rel=1e-5),
    ]


REPORTS = {}


@given(st.sampled_from(list(experiments())), st.floats(0.1, 120), st.floats(0.1, 60))
def test_words_are_placed_at_any_size_and_those_among_the_marks_never_overlap(name, width, height):
    if name not in REPORTS:
        REPORTS[name] = simcore.run(name, m=30).report
    for placed in place(REPORTS[name].panels, width, height, measure):
        boxes = [letters.box for letters in placed.letters if letters.role or letters.backed]
        assert np.isfinite([placed.box, *boxes]).all()
        for a, b in combinations(boxes, 2):
            assert (
                min(a.right, b.right) - max(a.left, b.left) < 1e-6 or min(a.bottom, b.bottom) - max(a.top, b.top) < 1e-6
            )


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        (r"Is $\hat\beta_1 \le \frac12$, or $x$?", [r"\hat\beta_1 \le \frac12", "x"]),
        ("It costs $5, or $6 with tax.", []),
        ("From $5-$10 or 5$ and 6$", []),
        ("For $5 we get $x^2$", ["x^2"]),
        (r"\$x$ and $$y$$", []),
        (r"$\frac{a}$ $x^$ $\nosuch y$ ${x$ $\def\a{\a\a}\a$ $\hspace{999em}x$", []),
    ],
)
def test_what_is_mathematics_and_what_stays_as_typed(text, formulas):
    found = parts(text)
    assert [part.tex for part in found if isinstance(part, Outline)] == formulas
    assert "".join(part if isinstance(part, str) else f"${part.tex}$" for part in found) == text


@given(
    st.lists(st.sampled_from([*"$$$ \\{}^_x5&中", r"\frac", r"\sqrt", r"\left(", "word" * 9]), max_size=30).map("".join)
)
def test_any_words_flow_within_their_width_and_lose_nothing(text):
    pieces, _ = flowed(text, 12, measure)
    spelt = [p.content if isinstance(p.content, str) else f"${p.content.tex}$" for p in pieces]
    assert "".join(spelt).replace(" ", "") == text.replace(" ", "")
    assert all(p.left + measure(p.content.rstrip(), False) <= 12.01 for p in pieces if isinstance(p.content, str))


def test_mathematics_is_drawn_on_paper():
    plain, typeset = (played("fit", {}, Staging(question=text)).figure() for text in ("Is $5 it?", r"Is $\beta$ it?"))
    assert [text.get_text() for text in typeset.texts[:2]] == ["Is ", " it?"]
    assert (plain.texts[0].get_text(), len(typeset.artists) - len(plain.artists)) == ("Is $5 it?", 1)


@pytest.mark.parametrize("path", sorted(OLD.iterdir()), ids=lambda path: path.stem)
def test_the_first_lectures_keep_their_draws_and_panels(path):
    for scene, saved in zip(read_lecture(path).scenes, json.loads(path.read_bytes())["scenes"], strict=True):
        assert not scene.draws_differ()
        shown = Session(scene.setup, Staging(panels=scene.staging.panels)).outcome(0).report.panels
        assert {panel.key for panel in shown} == set(saved["panels"])


def test_shipped_intervals_are_of_95_percent():
    scenes = (scene for _, path in shipped() for scene in read_lecture(path).scenes)
    assert [scene.title for scene in scenes if scene.setup.values.get("level", 0.95) != 0.95] == ["A stricter test"]


def test_a_pin_that_changes_nothing_leaves_the_headline():
    pin = Pin(find("resample").setup(), 40)
    assert played("resample", {"m": 90}, Staging((pin,))).report.numbers == played("resample", {"m": 90}).report.numbers


def test_the_tails_of_t_beyond_the_normal_quantile():
    result = simcore.run("tests", n=5).results["fixed.slope.rejection.normal"]
    assert result["theory"] == pytest.approx(2 * stats.t.sf(stats.norm.isf(0.025), 3))
    assert result["value"] == pytest.approx(result["theory"], abs=3 * result["mc_se"])


@pytest.mark.parametrize("layer", [r"\frac{1}{%s}", "{%s}", r"\left(%s\right)", "x^{%s}"])
def test_tex_that_is_nested_too_deeply_to_typeset_stays_text(layer):
    def nested(depth):
        return "$" + reduce(lambda inner, _: layer % inner, range(depth), "x") + "$"

    assert (isinstance(parts(nested(4))[0], str), parts(nested(14))) == (False, [nested(14)])
