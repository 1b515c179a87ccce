"""The views of the Fit tab, and the row that is left out: in files, in exports and in awkward data."""

import json
import warnings
from pathlib import Path

import numpy as np
import pytest

import simcore
from simcore.errors import InputError
from simcore.experiments import find
from simcore.experiments.your_data.views import VIEWS
from simcore.figure.marks import Line
from simcore.figure.theme import Role
from simcore.files.lectures import read_lecture, write_lecture
from simcore.files.students_copy import students_copy
from simcore.model.datasets import Dataset, Values
from simcore.scripts.languages import Python
from simcore.scripts.writer import script
from simcore.teaching.lecture import Lecture, Scene
from simcore.teaching.staging import Staging


def table(**columns):
    """As read from a file with a header, so its first row is row 2."""
    rows = Values(np.arange(len(columns["y"])) + 2)
    return Dataset("mine.csv", tuple(columns), tuple(Values(v, gaps=True) for v in columns.values()), rows=rows)


def slope_without(setup):
    return simcore.run("data", m=1, **setup.settings()).results["data.slope.without"]["value"]


def test_an_old_scene_keeps_its_panels_and_a_new_tab_opens_on_the_fit():
    old = read_lecture(Path(__file__).parents[1] / "data" / "lecture-version-1.json")
    setup = next(scene.setup for scene in old.scenes if scene.setup.experiment.name == "data")
    outcome = simcore.run("data", m=1, **setup.settings())
    assert [panel.key for panel in outcome.report.panels] == ["fit", "residuals", "qq", "leverage"]
    assert find("data").first_setup()["view"] == "fit"


def test_a_preset_keeps_the_view_and_puts_the_row_back():
    experiment = find("data")
    setup = experiment.setup({"view": "cook", "without": 3})
    for other in (setup.with_preset(experiment.presets[3]), setup.changed({"data": "anscombe3"})):
        assert (other["view"], other["without"]) == ("cook", None)
    assert setup.changed({"degree": 2})["without"] == 3


def test_the_line_without_a_row_is_drawn_beside_the_fit_and_the_caption_says_so():
    outcome = simcore.run("data", m=1, data="anscombe3", view="cook", without=3)
    data, lines = outcome.setup["data"], {m.role: m for m in outcome.report.panels[0].marks if isinstance(m, Line)}
    x, y = data.columns[1].array, data.y
    for role, rows in ((Role.SIMULATED, np.arange(11)), (Role.WITHOUT, np.arange(11) != 2)):
        assert lines[role].y == pytest.approx(np.polyval(np.polyfit(x[rows], y[rows], 1), lines[role].x))
    assert [number.value for number in outcome.report.numbers] == ["0.500", "0.345", "1.39"]
    assert "with and without row 3" in outcome.caption()


def test_a_scene_and_its_copy_for_students_leave_out_the_same_observation(tmp_path):
    data = table(y=[1, 5, np.nan, 2, 4, 30, 7], x=[1, 2, 3, 4, 5, 6, 7])
    setup = find("data").setup({"data": data, "formula": "y ~ x", "where": "x > 1", "view": "cook", "without": 7})
    write_lecture(Lecture("", (Scene.record("", setup, 1, Staging()),)), tmp_path / "l.json")
    lecture = read_lecture(tmp_path / "l.json")
    expected = pytest.approx(np.polyfit([2, 4, 5, 7], [5, 2, 4, 7], 1)[0])
    assert slope_without(lecture.scenes[0].setup) == expected
    assert slope_without(students_copy(lecture).scenes[0].setup) == expected


@pytest.mark.parametrize(
    ("settings", "note"),
    [
        ({"data": "anscombe4", "without": 8}, "Row 8 has leverage 1"),
        ({"without": 51}, "does not use row 51"),
        ({"formula": "dist ~ speed", "where": "speed > 4", "without": 1}, "does not use row 1"),
        (
            {"data": table(y=[0, 0, 1, 0, 1, 1], x=[1, 2, 3, 4, 5, 6]), "method": "logit", "without": 4},
            "no fit without row 4. The outcomes are separated",
        ),
    ],
)
def test_it_says_why_there_is_no_fit_without_a_row(settings, note):
    outcome = simcore.run("data", m=1, **settings)
    assert note in " ".join(outcome.report.words.notes)
    assert outcome.results.get("data.slope.without", {"value": None})["value"] is None


def test_a_mistyped_x_has_a_leverage_that_rounds_to_1_and_can_still_be_left_out():
    setup = find("data").setup({"data": table(y=[2, 4, 6, 9, 10], x=[1, 2, 3, 4, 5e12]), "without": 6})
    assert slope_without(setup) == pytest.approx(2.3)


@pytest.mark.parametrize("raw", ["0", "-1", "2.5", "x"])
def test_only_a_row_number_is_taken(raw):
    with pytest.raises(InputError, match="The row must be"):
        find("data").setup({"without": raw})


AWKWARD = {
    "two rows": {"data": table(y=[1, 3], x=[1, 2])},
    "three rows": {"data": table(y=[1, 3, 2], x=[1, 2, 3])},
    "one row": {"data": table(y=[1], x=[2]), "intercept": False},
    "perfect": {"data": table(y=[2, 4, 6, 8], x=[1, 2, 3, 4])},
    "constant": {"data": table(y=[5, 5, 5, 5], x=[1, 2, 3, 4])},
    "residuals of one size": {"data": table(y=[0.1, 0.3, 1.1, 1.3], x=[0, 0, 1, 1])},
    "leverage 1": {"data": "anscombe4"},
    "logit": {"formula": "I(dist > 40) ~ speed", "method": "logit"},
    "groups": {"formula": "log(dist) ~ speed*I(speed > 15)", "cluster": "speed", "se": "CR2"},
}


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("case", AWKWARD)
def test_every_view_of_awkward_data_is_reported_without_a_warning(case, view):
    with warnings.catch_warnings(action="error"):
        outcome = simcore.run("data", m=1, view=view, without=2, **AWKWARD[case])
    json.dumps(outcome.summary(), allow_nan=False)
    if view == "scale" and case not in ("leverage 1", "groups"):
        assert outcome.results.get("data.breusch_pagan.p", {"value": None})["value"] is None
        assert "The Breusch–Pagan test is" in " ".join(outcome.report.words.notes)


def test_a_large_table_shows_its_most_influential_rows_under_their_own_numbers():
    rng = np.random.default_rng(2)
    x = rng.normal(size=50_000)
    y = x + rng.normal(size=len(x))
    x[31_000], y[31_000] = 3.5, -0.5  # extreme in neither alone
    for view in ("cook", "leverage"):
        panel = simcore.run("data", m=1, data=table(y=y, x=x), view=view).report.panels[1]
        (points,) = (mark for mark in panel.marks if mark.label == "Observations")
        assert 31_002 in points.rows.numbers
        assert len(points.x) < 2010
        assert "Showing" in panel.note


@pytest.mark.parametrize("view", ["residuals", "scale", "qq", "cook", "leverage"])
def test_the_python_script_draws_the_plot_of_the_view(view, tmp_path, monkeypatch):
    import matplotlib.pyplot as plt

    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    outcome = simcore.run("data", m=5, view=view)
    with np.errstate():
        exec(script(outcome.setup, Python()), names := {})
    plt.close("all")
    (points,) = (mark for mark in outcome.report.panels[1].marks if mark.label == "Observations")
    assert np.sort(names["across"]) == pytest.approx(np.sort(points.x))
    assert np.sort(names["up"]) == pytest.approx(np.sort(points.y))
