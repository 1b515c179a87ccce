"""Pointing at an observation of Your data, and clicking it."""

import json

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt

from betahat.data.preview import DataPreview
from simcore.experiments.your_data.views import VIEWS

X, Y = np.arange(1.0, 10), np.array([2, 3.5, 3, 6, 5, 8, 7.5, 20, 9])
# A title, an empty row, the header and a row with a gap come first, so the outlier is in row 12.
TABLE = "Plots of land\n\nx,y\n0,NA\n" + "".join(f"{x},{y}\n" for x, y in zip(X, Y, strict=True))
OUTLIER = 12


@pytest.fixture
def tab(window, settle, tmp_path):
    (path := tmp_path / "land.csv").write_text(TABLE)
    window.resize(1280, 720)
    window.open_file(path)
    settle()
    window.findChild(DataPreview).accept()
    settle()
    window.tab.form.edit("formula", "y ~ x")
    settle()
    return window.tab


def where(view, row):
    points = next(mark for mark in view.panel.marks if mark.label == "Observations")
    place = points.rows.numbers.tolist().index(row)
    return QPointF(view.plane().x.pixel(points.x[place]), view.plane().y.pixel(points.y[place]))


def click(qtbot, view, at):
    qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=at.toPoint())


@pytest.mark.parametrize("name", VIEWS)
def test_a_point_names_its_row_and_two_clicks_on_one_spot_take_it_out_and_put_it_back(name, qtbot, tab, settle):
    tab.bar.buttons[name].click()
    settle()
    for view in tab.stage.canvas.views:
        at = where(view, OUTLIER)
        assert view.readout(at).startswith(f"Row {OUTLIER}\nClick for the fit without it")
        click(qtbot, view, at)
        outcome = settle()
        assert outcome.setup["without"] == OUTLIER
        expected = np.polyfit(X[Y < 20], Y[Y < 20], 1)[0]
        assert outcome.results["data.slope.without"]["value"] == pytest.approx(expected)
        assert [number.label for number in tab.stage.numbers.numbers[:2]] == ["Coefficient of x", "Without row 12"]
        assert view.readout(at).startswith(f"Row {OUTLIER}, left out\nClick to put it back")
        click(qtbot, view, at)
        assert "data.slope.without" not in settle().results


def test_the_form_and_undo_follow_a_click(qtbot, tab, settle):
    view, field = tab.stage.canvas.views[0], tab.form.fields["without"]
    for row in (OUTLIER, 5):
        click(qtbot, view, where(view, row))
        settle()
    assert field.entry.text() == "5"
    tab.player.undo()
    assert settle().setup["without"] == OUTLIER
    field.put_back.click()
    assert (settle().setup["without"], field.entry.text()) == (None, "")
    qtbot.keyClicks(field.entry, "7")
    qtbot.keyClick(field.entry, Qt.Key.Key_Return)
    assert settle().setup["without"] == 7


def test_of_two_equal_rows_the_one_that_is_out_is_put_back(qtbot, window, settle):
    """Rows 17 and 18 of the stopping distances are the same."""
    tab = window.open_tab("data")
    tab.player.change({"without": 18})
    settle()
    click(qtbot, view := tab.stage.canvas.views[0], where(view, 17))
    assert settle().setup["without"] is None


def test_the_row_of_a_file_is_not_kept_among_the_settings(window, tab, settle, private_home):
    tab.player.change({"without": OUTLIER, "view": "cook"})
    settle()
    window.close_without_asking()
    saved = json.loads(next(private_home.rglob("settings.json")).read_text())["experiments"]["data"]
    assert (saved["view"], "without" in saved) == ("cook", False)


@pytest.mark.parametrize("name", [name for name in VIEWS if name not in ("fit", "overview")])
def test_a_diagnostic_plot_is_large_on_a_small_screen(name, tab, settle):
    tab.bar.buttons[name].click()
    settle()
    assert [panel.key for panel in tab.stage.canvas.panels] == ["fit", name]
    box = tab.stage.canvas.views[1].plane().box
    assert min(box.width, box.height) > 270
