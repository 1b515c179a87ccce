"""A model's `data` line: where its table comes from, and what becomes of it."""

import json
import os

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import simcore
from simcore import InputError
from simcore.estimators.data.specification import Specification
from simcore.experiments import find
from simcore.experiments.your_data.truth import setups_from
from simcore.files.lectures import read_lecture, write_lecture
from simcore.files.model_tables import table_for
from simcore.files.models import setup_named
from simcore.teaching.lecture import Lecture, Scene
from simcore.teaching.staging import Staging

RANDOM = np.random.default_rng(4)
WAGES = pd.DataFrame(
    {
        "wage": RANDOM.lognormal(2, 0.5, 40).round(2),
        "educ": RANDOM.integers(8, 18, 40) + 0.5,
        "region": RANDOM.choice(["North", "South", "West"], 40),
        "secret": RANDOM.normal(size=40).round(3),
    }
)
WAGES.loc[[3, 17], "wage"] = WAGES.loc[5, "secret"] = np.nan
FIT = "fit = ols(log(wage) ~ educ + region)"
SLOPE = smf.ols("np.log(wage) ~ educ + region", WAGES).fit().params["educ"]


@pytest.fixture
def model(tmp_path):
    (folder := tmp_path / "course" / "data").mkdir(parents=True)
    WAGES.to_csv(folder / "wages.csv", index=False)

    def write(text):
        (folder.parent / "a.model").write_text(text, "utf-8")
        return folder.parent / "a.model"

    return write


def test_its_columns_are_fixed_variables_and_rows_that_miss_a_used_value_are_dropped(model):
    outcome = simcore.run(model(f'data "data/wages.csv"\n{FIT}\nwatch educ\nwatch rows = n'), m=3)
    assert outcome.draws["fit.educ.estimate"] == pytest.approx([SLOPE] * 3)
    assert outcome.results["watch.rows.mean"]["value"] == 38
    assert "2 dropped for a missing value in data/wages.csv: rows 5, 19." in " ".join(outcome.all_notes())
    assert list(outcome.summary()["settings"]["data-table"]["columns"]) == ["wage", "educ", "region"]


@pytest.mark.parametrize(
    "saved",
    [
        lambda path: WAGES.to_csv(path, sep=";", decimal=",", index=False),
        lambda path: path.write_text("Wages, 2024\n\n" + WAGES.rename(columns=str.upper).to_csv(index=False) + "\n\n"),
        lambda path: WAGES.to_csv(path, sep="\t", index=False, encoding="utf-16"),
    ],
)
def test_a_file_as_people_save_it_gives_the_same(model, saved):
    path = model(f'data "data\\wages.csv"\n{FIT}')
    saved(path.parent / "data" / "wages.csv")
    assert simcore.run(path, m=1).draws["fit.educ.estimate"] == pytest.approx([SLOPE])


def test_a_doubt_about_the_file_is_settled_on_the_data_line(model):
    path = model('data "t.csv"\nfit = ols(y ~ x)')
    (path.parent / "t.csv").write_text("x,y\n" + "".join(f"{x},{2 * x + 1}\n" for x in range(30)) + "30,-999\n")
    with pytest.raises(InputError, match=r"Line 1, column 1: .* Add (missing = \S+) or .* to this line") as raised:
        simcore.run(path, m=1)
    advice = str(raised.value).partition(" Add ")[2].partition(" or ")[0]
    assert simcore.run(model(f'data "t.csv" {advice}\nfit = ols(y ~ x)'), m=1).draws["fit.x.estimate"] == pytest.approx(
        [2]
    )


@pytest.mark.parametrize(("drawn", "correction"), [("sampled", 1 - 10 / 40), ("resampled", 39 / 40)])
def test_rows_are_drawn_without_or_with_replacement(model, drawn, correction):
    lines = f'n = 10\ndata "data/wages.csv" {drawn}\nwatch a = mean(educ) truth population'
    results = simcore.run(model(lines), m=40_000).results
    assert results["watch.a.mean"]["value"] - results["watch.a.bias"]["value"] == pytest.approx(WAGES.educ.mean())
    for name, right in (("bias", 0), ("variance", correction * WAGES.educ.var() / 10)):
        assert results[f"watch.a.{name}"]["value"] == pytest.approx(right, abs=4 * results[f"watch.a.{name}"]["mc_se"])


def test_the_population_has_every_step_of_the_model_on_the_rows_that_pass(model):
    lines = f"""low = 10; data "data/wages.csv" resampled where = educ > low; n = 20; {FIT}; keep resid(fit) > 0
    watch educ truth population; watch top = mean(wage) truth population"""
    rows = WAGES[WAGES.educ > 9].dropna(subset="wage")
    fit = smf.ols("np.log(wage) ~ educ + region", rows).fit()
    truths = [one.truth.value for one in setup_named(model(lines), {"low": 9}).cells[0].model.watched]
    assert truths == pytest.approx([fit.params["educ"], rows.wage[fit.resid > 0].mean()])


@pytest.mark.parametrize(
    "name", ["../../outside.csv", "data/../../../outside.csv", "..\\x.csv", "C:x.csv", "link.csv", "//host/x.csv", None]
)
def test_a_path_cannot_leave_the_folder(model, tmp_path, name):
    WAGES.to_csv(outside := tmp_path / "outside.csv", index=False)
    path = model(f'data "{name or outside}"\n{FIT}')
    if name == "link.csv":
        if os.name == "nt":
            pytest.skip("needs links")
        (path.parent / name).symlink_to(outside)
    with pytest.raises(InputError, match="beside the model’s file or below it"):
        simcore.run(path, m=1)


def test_a_scene_holds_its_columns_and_never_reads_the_disk(model, tmp_path, monkeypatch):
    path = model(f'data "data/wages.csv" resampled\n{FIT}')
    scene = Scene.record("s", setup_named(path, {}), 5, Staging())
    write_lecture(Lecture("l", (scene, scene)), saved := path.parent / "l.json")
    fields = json.loads(saved.read_text("utf-8"))
    assert [list(entry["columns"]) for entry in fields["data"]] == [["wage", "educ", "region"]]
    monkeypatch.chdir(path.parent)
    (opened, _) = read_lecture(saved).scenes
    assert opened.setup == scene.setup and not opened.draws_differ() and opened.setup.own_data()
    with pytest.raises(InputError, match="Nothing is called “secret”"):
        opened.setup.changed({"model": opened.setup["model"] + "\nwatch a = mean(secret)"})
    with pytest.raises(InputError, match="There is no table"):
        find("lab").setup({"model": opened.setup["model"]})


def test_a_misspelt_column_is_met_with_those_of_the_file(model):
    with pytest.raises(InputError, match=r"Line 2, column 18: .* Did you mean “region”"):
        simcore.run(model('data "data/wages.csv"\nfit = ols(wage ~ regoin)'), m=1)


def test_a_model_without_a_table_has_no_setting_for_one():
    assert (
        "data-table"
        not in simcore.run("lab", model="data(cars); b[i] <- coef(lm(dist ~ ., cars))[2]", m=1).summary()["settings"]
    )


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("data cars; n = 20; watch a = mean(dist)", "n is the number of rows"),
        ("n = 20; data cars; watch a = mean(dist)", "add sampled or resampled"),
        ("data cars sampled; n = 51; watch a = mean(dist)", "Write resampled"),
        ("data cars; data anscombe1; watch a = mean(dist)", "one data line"),
        ("data cars; speed = 1.6*speed; watch a = mean(speed)", "already has a meaning"),
        ("data cars; y = dist + normal(); watch a = mean(y) truth population", "new draws too"),
        ("data cars where = speed > 99; watch a = mean(dist)", "No row"),
        ("data cars seperator = 2; watch a = mean(dist)", "“separator”"),
        ("data iris; watch a = mean(x)", "come with Betahat are cars"),
        ("data cars; watch a = mean(sped)", "“speed”"),
    ],
)
def test_a_mistake_says_what_to_do(lines, words):
    with pytest.raises(InputError, match=words):
        simcore.run("lab", model=lines, m=1)


@pytest.mark.parametrize("own_residuals", [False, True])
@pytest.mark.parametrize(
    ("settings", "is_in_the_file"),
    [
        ({"formula": "log(wage) ~ educ*region"}, True),
        ({"formula": "wage ~ educ + secret", "where": 'region != "West"', "weights": "educ - 8.5"}, True),
        ({"formula": "wage ~ poly(educ, 2) + lag(secret)"}, False),
    ],
)
def test_a_fit_as_the_truth_names_its_table_and_has_its_rows(model, settings, is_in_the_file, own_residuals):
    folder = model("").parent / "data"
    whole = table_for('data "wages.csv"; fit = ols(wage ~ .)', folder)
    fitted = find("data").setup({"data": whole, **settings})
    (setup,) = setups_from(fitted, own_residuals)
    assert 'data "wages.csv"' in setup["model"] and "c(" not in setup["model"].replace("numeric(", "")
    observed = Specification.of(fitted.values).fit
    outcome = simcore.run("lab", **setup.settings(), m=4000)
    (watched,) = setup.cells[0].model.watched
    assert (setup.cells[0].source.n, setup[watched.truth.name]) == (observed.n, pytest.approx(observed.estimates[1]))
    sd = outcome.results[f"{watched.key}.sd"]
    assert sd["value"] == pytest.approx(observed.coefficients(0.95, "classical").se[1], abs=4 * sd["mc_se"])
    if is_in_the_file:
        (folder / "truth.model").write_text(setup["model"], "utf-8")
        assert simcore.run(folder / "truth.model", m=4000).results == outcome.results


def test_a_level_of_a_table_is_matched_in_any_letter_case_or_else_refused(tmp_path):
    (tmp_path / "t.csv").write_text("region,beds\nNorth,1\nSouth,5\nNorth,3\nWest,9\n")
    (path := tmp_path / "m.model").write_text('data "t.csv"\nwatch a = mean(beds, where = region == "north")\n')
    assert simcore.run(path, m=2).results["watch.a.mean"]["value"] == 2
    path.write_text(path.read_text().replace("north", "Nrth"))
    with pytest.raises(simcore.InputError, match="has no level “Nrth”"):
        simcore.run(path, m=2)
