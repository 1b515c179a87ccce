"""The five assumptions of each fit, as the JSON and the Lab give them."""

import json

import pytest

import simcore
from simcore.figure.mathematics import parts
from simcore.figure.report import Formula
from simcore.teaching.hide_theory import hide_theory

NAMES = ("linear", "exogenous", "equal_variance", "independent", "normal")
ROWS, PANEL = "n = 40; x = uniform(1, 3); a = normal();", "groups = 8; size = 5; a = normal() per group;"


def signs(text):
    found = simcore.run("lab", model=text, m=2).assumptions["f"]
    return "".join({True: "+", False: "-", None: "?"}[found[name]["holds"]] for name in NAMES), found


@pytest.mark.parametrize(
    ("text", "wanted", "words"),
    [
        (ROWS + "y = x + normal(); f = ols(y ~ x)", "+++++", ""),
        (ROWS + "y = x + 0*x^2 + 0*a + normal(0, x^0); f = ols(y ~ x)", "+++++", ""),
        (ROWS + "y = x^2 + normal(); f = ols(y ~ x)", "-++++", "shape of y"),
        (ROWS + "y = x^2 + normal(); f = ols(y ~ poly(x, 2))", "+++++", ""),
        (ROWS + "square = x^2; y = x^2 + normal(); f = ols(y ~ square)", "+++++", ""),
        (ROWS + "y = log(2*x) + normal(); f = ols(y ~ log(x))", "?++++", ""),
        (ROWS + "g = resample(1:3); y = 2*g + normal(); f = ols(y ~ factor(g))", "?++++", ""),
        (ROWS + "y = 5 + x + normal(); f = ols(y ~ 0 + x)", "-++++", "has an intercept"),
        (ROWS + "z = a + normal(); y = z + a + normal(); f = ols(y ~ z)", "+-+++", "a is left out, and moves z"),
        (ROWS + "z = a + normal(); y = z + a + normal(); f = ols(y ~ z + a)", "+++++", ""),
        (ROWS + "y = a + normal(); z = y + normal(); f = ols(y ~ a + z)", "+-+++", "z is moved by y itself"),
        (ROWS + "y = a + normal(); keep y > 0; f = ols(y ~ a)", "+-?+?", "chosen or weighted by y"),
        (ROWS + "y = a + normal(); keep a > 0; f = ols(y ~ a)", "+++++", ""),
        (ROWS + "y = normal(0, x); f = ols(y ~ x)", "++-++", "changes with x"),
        (ROWS + "y = normal(0, sqrt(x)); f = ols(y ~ x, weights = 1/x)", "+++++", ""),
        (ROWS + "y = x + ar1(a, 0.5); f = ols(y ~ x)", "+++-+", "from one time to the next"),
        (ROWS + "y = x + ar1(a, 0); f = ols(y ~ x)", "+++++", ""),
        (ROWS + "y = x + t(5); f = ols(y ~ x)", "++++-", "Student t(5)"),
        (ROWS + "y = bernoulli(x/4); f = ols(y ~ x)", "++-+-", "Bernoulli"),
        (ROWS + "y = 0.5*lag(y) + a start 0; f = ols(y ~ lag(y))", "+-???", "the past of y"),
        (ROWS + "y = log(a) + x; f = ols(y ~ x)", "?????", "which rows are defined"),
        ("x = 1:6; z = c(1, 1, 2, 3, 5, 8); y = x + z + normal(); f = ols(y ~ x)", "+-+++", "z is left out"),
        (PANEL + "x = normal(); y = x + a + normal(); f = ols(y ~ x)", "+++-+", "the rows of a group share a"),
        (PANEL + "x = a + normal(); y = x + a + normal(); f = ols(y ~ x, absorb = group)", "+++++", ""),
        (PANEL + "x = a + normal(); y = x + a + normal(); f = ols(y ~ x + factor(group))", "+++++", ""),
        ("data cars resampled; f = ols(dist ~ speed)", "???+-", "from a table"),
    ],
)
def test_each_holds_is_broken_or_cannot_be_told(text, wanted, words):
    found, own = signs(text)
    assert found == wanted
    assert words in " ".join(assumption["why"] for assumption in own.values())


def test_the_json_points_at_the_lines(cli):
    status, out, _ = cli("run", "schooling.model", "--m", 5, "--json")
    found = json.loads(out)["assumptions"]
    assert (status, list(found), tuple(found["long"])) == (0, ["short", "long"], NAMES)
    assert found["short"]["exogenous"] == {
        "holds": False,
        "why": "ability is left out, and moves educ",
        "lines": [6, 7],
    }
    assert simcore.run("heteroskedasticity", m=2).assumptions["line"]["equal_variance"]["holds"] is False


@pytest.mark.parametrize(
    ("model", "sentences"),
    [
        (
            "schooling.model",
            ["educ is biased by 0.05", "add what is left out", "educ is unbiased.", "intervals are exact"],
        ),
        ("clusters.model", ["classical errors cannot be trusted", "se = cluster(group)", "trusted with many groups"]),
        ("collider.model", ["unbiased for −1, which is not the truth that is watched"]),
        ("lagged-y.model", ["tends to 0.8, as periods are added", "take more periods"]),
    ],
)
def test_what_follows_is_said_and_then_hidden_while_the_class_predicts(model, sentences):
    report = simcore.run(model, m=5).report
    shown, hidden = (" ".join(finding.text for finding in own.words.why) for own in (report, hide_theory(report)))
    assert [sentence for sentence in sentences if sentence not in shown] == []
    assert hidden == "The theory is hidden until it is revealed."


def test_the_theory_panel_has_the_formula_with_the_current_numbers():
    def formulas(model):
        return [item.tex for item in simcore.run(model, m=5).report.words.lesson if isinstance(item, Formula)]

    assert r"\frac{\text{Cov}(x, y)}{\text{Var}(x)} = \frac{{1.04}}{{8}} = 0.13" in formulas("schooling.model")[0]
    assert "P(|t(38; {1.581})| > {2.024}) = 0.3379" in formulas("power-by-n.model")[0]
    assert all(parts(f"${tex}$") for tex in formulas("ipw.model"))
