"""Formulas on a table against R: its term names, estimates, errors, tests and resamples."""

import csv
import json
import subprocess

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import simcore
from simcore.estimators.data.formulas import Formulas
from simcore.estimators.data.resampling import NOISE, TIMES
from simcore.estimators.data.specification import Specification
from simcore.experiments.your_data.truth import setups_from
from simcore.tables.columns import read_for
from simcore.tables.layout import layout_for
from simcore.tables.options import Options
from simcore.tables.sources import open_source

NO_R = pytest.mark.needs("sandwich")


def staff():
    """An unbalanced panel, with gaps."""
    rng, n = np.random.default_rng(16), 240
    firm, age = rng.integers(30, size=n), rng.uniform(20, 60, n).round(1)
    table = {
        "firm": [f"F{code}" for code in firm],
        "year": rng.integers(2001, 2007, n),
        "region": rng.choice(["west", "east", "north", "south"], n),
        "union": rng.random(n) < 0.4,
        "age": age,
        "hours": rng.uniform(5, 50, n).round(),
        "Hired on": (pd.Timestamp("1990-01-01") + pd.to_timedelta(rng.integers(9000, size=n), "D")).strftime("%F"),
        "pay": np.exp(1 + 0.02 * age + rng.normal(0, 0.3, 30)[firm] + rng.normal(0, age / 100)).round(3),
    }
    frame = pd.DataFrame(table)
    frame.loc[[3, 50], "age"] = frame.loc[[7], "region"] = None
    return frame


STAFF = staff()
# Ours, and what R is given besides: in the formula, and as arguments of lm
CASES = [
    ("log(pay) ~ age + I(age^2) + region", {}, "", ""),
    ("pay ~ log(age)*region + union", {"se": "HC1"}, "", ""),
    ("sqrt(pay) ~ region:age + factor(year)", {"se": "HC3"}, "", ""),
    ("pay ~ 0 + region*union + poly(hours, 3)", {}, "", ""),
    ('pay ~ age + I(region == "west") + I(hours > 20)', {}, "", ""),
    ("log10(pay) ~ scale(age) + log(hours, 2) + as.factor(year) + is.na(region)", {}, "", ""),
    ("pay ~ hours", {"where": "!is.na(age)"}, "", "subset = !is.na(age)"),
    ("I(pay/hours) ~ `Hired on` + union:age", {}, "", ""),
    (
        "pay ~ age + region",
        {"where": 'year >= 2003 & region != "east"'},
        "",
        'subset = year >= 2003 & region != "east"',
    ),
    ("pay ~ age + union", {"weights": "1/hours^2", "se": "HC2"}, "", "weights = 1/hours^2"),
    ("pay ~ age + region", {"cluster": "firm", "weights": "hours"}, "", "weights = hours"),
    ("pay ~ age + region", {"absorb": "firm + year"}, "+ firm + factor(year)", ""),
    ("pay ~ age", {"absorb": "firm + year + region", "se": "HC2"}, "+ firm + factor(year) + region", ""),
    (
        "pay ~ age",
        {"absorb": "region:year", "weights": "hours", "se": "HC1"},
        "+ interaction(region, year)",
        "weights = hours",
    ),
    ("pay ~ age", {"absorb": "year", "cluster": "firm"}, "+ factor(year)", ""),
]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    STAFF.to_csv(path := tmp_path_factory.mktemp("staff") / "staff.csv", index=False)
    return path


@pytest.fixture
def fit(cli, path):
    def call(*formulas, **options):
        flags = [part for key, value in options.items() for part in (f"--{key}", value)]
        code, out, err = cli("fit", path, *(f"--formula={one}" for one in formulas), *flags, "--json")
        assert code == (0 if out else 2)
        return json.loads(out) if out else err

    return call


def settings(path, formula, **others):
    formulas = Formulas(formula, **others)
    data = read_for(layout_for(open_source(path), Options(), formulas), formulas, Options()).data
    return {"data": data, **formulas._asdict()}


def in_r(path, lines):
    start = "library(sandwich); d <- read.csv('staff.csv', check.names = F, na.strings = ''); "
    start += "d$union <- d$union == 'True'; d$`Hired on` <- as.Date(d$`Hired on`)\n"
    (path.parent / "fits.R").write_text(start + "\n".join(lines))
    done = subprocess.run(["Rscript", "--vanilla", "fits.R"], capture_output=True, text=True, cwd=path.parent)
    assert done.returncode == 0, done.stderr
    return [line.split("\t") for line in done.stdout.splitlines()]


@NO_R
def test_fits_are_those_of_lm(fit, path):
    lines = []
    for formula, options, added, arguments in CASES:
        kind = f"vcovHC(m, '{options.get('se', 'const')}')" if "se" in options else "vcov(m)"
        lines += [
            f"m <- lm({formula} {added}, d, {arguments}); v <- {'vcovCL(m, ~firm)' if 'cluster' in options else kind}",
            "s <- summary(m); known <- colnames(v); cat(known, sep = '\\t'); cat('\\n')",
            "for (row in list(coef(m)[known], sqrt(diag(v)), c(nobs(m), s$r.squared, s$adj.r.squared, s$sigma))) "
            "{ cat(sprintf('%.17g', row), sep = '\\t'); cat('\\n') }",
        ]
    printed = in_r(path, lines)
    for place, (formula, options, added, _) in enumerate(CASES):
        ours, (names, *numbers) = fit(formula, **options), printed[4 * place : 4 * place + 4]
        coef, se, summary = (np.array(row, float) for row in numbers)
        own = slice(1, 1 + len(ours["terms"])) if added else slice(None)
        assert ours["terms"] == [name.replace("(Intercept)", "intercept") for name in names[own]]
        assert (ours["coef"], ours["se"]) == (pytest.approx(coef[own], rel=1e-9), pytest.approx(se[own], rel=1e-9))
        assert [ours[key] for key in ("n_used", "r_squared", "adj_r_squared", "residual_sd")] == pytest.approx(summary)


def test_effects_inside_the_clusters_cost_no_degrees_of_freedom(fit):
    rows = STAFF.dropna(subset="age")
    within = rows[["pay", "age"]] - rows.groupby("firm")[["pay", "age"]].transform("mean")
    theirs = smf.ols("pay ~ age", within).fit(
        cov_type="cluster", cov_kwds={"groups": pd.factorize(rows.firm)[0]}, use_t=True
    )
    ours = fit("pay ~ age", absorb="firm", cluster="firm")
    assert [*ours["se"], *ours["p"]] == pytest.approx([theirs.bse["age"], theirs.pvalues["age"]], rel=1e-9)
    assert (ours["within_r_squared"], ours["n_clusters"]) == (pytest.approx(theirs.rsquared), 30)


def test_a_base_level_is_chosen_and_names_match_in_any_case(fit):
    theirs = smf.ols("pay ~ C(region, Treatment('south'))", STAFF).fit()
    ours = fit('PAY ~ relevel(Region, ref = "South")')
    assert ours["terms"] == ["intercept", "regioneast", "regionnorth", "regionwest"]
    assert (ours["coef"], ours["dropped_rows"]) == (pytest.approx(list(theirs.params)), [9])


def test_a_dot_is_all_other_columns(fit):
    assert (
        fit("log(pay) ~ . - firm - `hired on`")["coef"] == fit("log(pay) ~ year + region + union + age + hours")["coef"]
    )


@pytest.mark.parametrize("day", ['"2000-01-01"', 'as.Date("2000-01-01")'])
def test_a_filter_takes_a_date(fit, day):
    assert fit("pay ~ hours", where=f"`hired on` < {day}")["n_used"] == (STAFF["Hired on"] < "2000").sum()


def test_a_log_of_zero_is_refused_with_its_rows_until_a_filter_leaves_them_out(fit):
    rows = np.flatnonzero(STAFF.hours <= 6) + 2
    said = fit("pay ~ log(hours - 6)")
    assert f"undefined in rows {', '.join(map(str, rows[:3]))}" in said
    assert fit("pay ~ log(hours - 6)", where=said.partition("add the filter ")[2].strip()[:-1])["n_used"] == 240 - len(
        rows
    )


@pytest.mark.parametrize(
    ("formula", "options", "cause"),
    [
        ("pay ~ agge", {}, "“age”"),
        ("pay", {}, "then ~"),
        ("pay ~ age + union#hours", {}, "write a:b"),
        ("pay ~ i.year", {}, "factor(year)"),
        ("pay = age + hours", {}, "~ in place of ="),
        ("reg pay age hours", {}, "only the formula"),
        ("lm(pay ~ age, data = staff)", {}, "only the formula"),
        ("pay ~ age, hours", {}, "joined by +"),
        ("pay ~ age | firm", {}, "--absorb"),
        ("pay ~ Hired on", {}, "`Hired on`"),
        ("pay ~ age", {"where": "union and age > 30"}, "Write &"),
        ("pay ~ age", {"where": "age != NA"}, "is.na"),
        ("region ~ age", {}, "holds text"),
        ("pay ~ log(region)", {}, "holds text"),
        ("pay ~ age", {"where": "region == west"}, "goes in quotes"),
        ("pay ~ age", {"where": 'region == "wset"'}, "“west”"),
        ("pay ~ age", {"where": "hours"}, "true or false"),
        ("pay ~ age", {"where": "year > 3000"}, "No row"),
        ("pay ~ age", {"where": "`Hired on` > 2000-01-01"}, "in quotes"),
        ("pay ~ age", {"weights": "hours - 10"}, "negative in rows"),
        ("pay ~ age", {"cluster": "firm + year"}, "one column"),
        ("pay ~ year", {"absorb": "year"}, "collinear with the absorbed effects"),
        ("pay ~ region", {"where": 'region == "west"'}, "in every row"),
        ("age ~ factor(pay)", {}, "at most 200 coefficients"),
        ("pay ~ age + normal(0, 1)", {}, "normal"),
    ],
)
def test_a_bad_model_is_refused_with_its_cause(fit, formula, options, cause):
    assert cause in fit(formula, **options)


def test_two_hundred_coefficients_fit(cli, tmp_path):
    level, y = np.arange(600) % 200, np.random.default_rng(1).normal(size=600)
    pd.DataFrame({"g": level, "y": y}).to_csv(tmp_path / "t.csv", index=False)
    found = json.loads(cli("fit", tmp_path / "t.csv", "--formula", "y ~ 0 + factor(g)", "--json")[1])
    assert found["coef"] == pytest.approx(y.reshape(3, 200).mean(axis=0), abs=1e-12)


def test_nested_models_get_the_f_test_whatever_they_are_called(fit):
    texts = ["pay ~ I(2*age)", "pay ~ age*union + hours", "pay ~ age + year"]
    small, large = (smf.ols(text, STAFF).fit() for text in texts[:2])
    tests = fit(*texts)["nested"]
    assert [(test["smaller"], test["larger"]) for test in tests] == [(1, 2), (1, 3)]
    assert [tests[0]["f"], tests[0]["p"], tests[0]["df"][0]] == pytest.approx(large.compare_f_test(small))
    robust = smf.ols(texts[1], STAFF).fit(cov_type="HC1").f_test("union[T.True] = age:union[T.True] = hours = 0")
    assert fit(*texts[:2], se="HC1")["nested"][0]["f"] == pytest.approx(robust.fvalue)


@pytest.mark.parametrize("ending", [".csv", ".md", ".tex"])
def test_models_on_different_rows_are_not_tested_and_their_table_says_so(fit, tmp_path, ending):
    found = fit("pay ~ hours", "pay ~ hours + age", out=(out := tmp_path / f"models{ending}"))
    assert (found["nested"], "different rows (n = 240, 238)" in found["notes"][0]) == ([], True)
    text = out.read_text("utf-8-sig")
    assert ["different" in text, "adjusted R" in text] == [True, True]
    if ending == ".csv":
        rows = {row[0]: row[1:] for row in csv.reader(text.splitlines()) if row}
        assert list(map(float, rows["hours (se)"])) == pytest.approx([model["se"][1] for model in found["models"]])


@pytest.mark.parametrize("others", [{}, {"absorb": "firm"}, {"absorb": "year", "weights": "hours"}])
def test_a_resample_takes_whole_clusters_and_is_fitted_by_the_formula(path, others):
    outcome = simcore.run("resample", m=4, term="age", **settings(path, "pay ~ union + age", cluster="firm", **others))
    rows = STAFF.dropna(subset="age").assign(w=lambda d: d.hours if "weights" in others else 1.0)
    formula = "pay ~ union + age" + (f" + C({others['absorb']})" if others else "")
    observed = smf.wls(formula, rows, weights=rows.w).fit()
    for cell in outcome.setup.cells[:2]:
        for index, slope in enumerate(outcome.progress.draws[cell.name]["slope"].values(0, 4)):
            sample = cell.sample(index)
            drawn = sample[TIMES] if cell.name == "pairs" else np.sign(sample[NOISE] * observed.resid.to_numpy())
            assert (rows.assign(drawn=drawn)[observed.resid.abs() > 1e-9].groupby("firm").drawn.nunique() == 1).all()
            again = (
                rows.loc[rows.index.repeat(drawn.astype(int))] if cell.name == "pairs" else rows.assign(pay=sample["y"])
            )
            assert slope == pytest.approx(smf.wls(formula, again, weights=again.w).fit().params["age"], rel=1e-8)


def test_the_wild_cluster_bootstrap_gives_the_clustered_error(path, fit):
    found = simcore.run("resample", m=4000, **settings(path, "pay ~ age", cluster="firm")).results["wild.slope.se"]
    (clustered,) = fit("pay ~ age", cluster="firm")["se"][1:]
    assert (found["theory"], found["value"]) == (
        pytest.approx(clustered),
        pytest.approx(clustered, abs=3 * found["mc_se"]),
    )


def marks_of(outcome, key, kind):
    (panel,) = (panel for panel in outcome.report.panels if panel.key == key)
    return [mark for mark in panel.marks if type(mark).__name__ == kind]


def test_each_group_has_its_curve_on_the_original_scale(path):
    outcome = simcore.run("data", m=1, term="age", **settings(path, "log(pay) ~ age*region + hours"))
    theirs = smf.ols("np.log(pay) ~ age*region + hours", rows := STAFF.dropna()).fit()
    lines = marks_of(outcome, "fit", "Line")
    assert [line.label for line in lines] == ["east", "north", "south", "west"]
    for line in lines:
        at = pd.DataFrame({"age": line.x, "region": line.label, "hours": rows.hours.mean()})
        assert line.y == pytest.approx(np.exp(theirs.predict(at)).to_numpy())
    (points,) = marks_of(outcome, "added", "Points")
    assert np.polyfit(points.x, points.y, 1)[0] == pytest.approx(theirs.params["age"])


@pytest.mark.parametrize("own_residuals", [False, True])
def test_a_fit_with_several_regressors_becomes_a_model_with_its_estimate_and_error(path, own_residuals):
    given = settings(path, "log(pay) ~ region + age + I(age^2)", weights="hours") | {"term": "age"}
    (setup,) = setups_from(observed := simcore.run("data", m=1, **given).setup, own_residuals)
    table = Specification.of(observed.values).fit.coefficients(0.95)
    results = simcore.run("lab", **setup.settings(), m=4000).results
    for name, value in (("mean", table.estimate[4]), ("variance", table.se[4] ** 2)):
        ours = results[f"fit.age.{name}"]
        assert ours["value"] == pytest.approx(value, abs=3.5 * ours["mc_se"])


def test_an_interaction_keeps_its_two_slopes_in_the_picture_and_in_the_lab(path):
    observed = simcore.run("data", m=1, **settings(path, 'pay ~ age*I(region == "west")'))
    (setup,) = setups_from(observed.setup, own_residuals=False)
    lab = simcore.run("lab", **setup.settings() | {"sigma": 1e-9}, m=1)
    theirs = [
        smf.ols("pay ~ age", rows).fit().params["age"] for _, rows in STAFF.dropna().groupby(STAFF.region == "west")
    ]
    for outcome, key in ((observed, "fit"), (lab, "sample")):
        assert sorted(np.polyfit(one.x, one.y, 1)[0] for one in marks_of(outcome, key, "Line")) == pytest.approx(
            sorted(theirs)
        )
