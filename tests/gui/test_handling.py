"""The pointer and the keys on the plots themselves."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from scipy import stats

from simcore.figure.marks import Points

LEFT = Qt.MouseButton.LeftButton


def pixel(view, x, y):
    return QPoint(round(float(view.plane().x.pixels(x))), round(float(view.plane().y.pixels(y))))


def drag(qtbot, view, start, end):
    qtbot.mousePress(view.viewport(), LEFT, pos=start)
    qtbot.mouseMove(view.viewport(), (start + end) / 2)
    qtbot.mouseMove(view.viewport(), end)
    qtbot.mouseRelease(view.viewport(), LEFT, pos=end)


def points_of(panel):
    return next(mark for mark in panel.marks if isinstance(mark, Points))


def middles_of(segments):
    return Points(segments.x, (segments.y + segments.y_end) / 2, role=segments.role)


def test_points_are_dragged_added_and_deleted_and_all_of_it_undone(qtbot, window, settle):
    tab = window.open_tab("fit")
    tab.form.restore_defaults()
    original, view = settle().results, tab.stage.canvas.views[0]

    def follows(n):
        slope, points = settle().results["fixed.slope.estimate"]["value"], points_of(view.panel)
        assert (len(points.x), slope) == (n, pytest.approx(stats.linregress(points.x, points.y).slope))
        return points

    points = follows(30)
    drag(qtbot, view, pixel(view, points.x[11], points.y[11]), pixel(view, 2, 45))
    points = follows(30)
    assert (points.x[11], points.y[11]) == pytest.approx((2, 45), abs=0.3)
    for n in (31, 30):
        qtbot.mouseDClick(view.viewport(), LEFT, pos=pixel(view, 8, 10))
        follows(n)
    qtbot.keyClick(view, Qt.Key.Key_Delete)
    follows(29)
    for _ in range(4):
        qtbot.keyClick(tab.stage, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert settle().results == original
    tab.player.undo(redo=True)
    assert follows(30).y[11] > 40
    tab.transport.steps[1].click()
    assert follows(30).y[11] < 12


@pytest.mark.parametrize(
    ("name", "panel"), [("intervals", 1), ("covariance", 0), ("consistency", 3), ("distribution", 3)]
)
def test_clicking_a_replication_shows_the_sample_behind_it(qtbot, window, settle, name, panel):
    tab = window.open_tab(name)
    tab.player.change({"view": "qq"} if name == "distribution" else {})
    tab.player.go_to(70 if name == "intervals" else 8)
    settle()
    view = tab.stage.canvas.views[panel]
    points = points_of(view.panel) if name != "intervals" else middles_of(view.panel.marks[0])
    qtbot.mouseClick(view.viewport(), LEFT, pos=pixel(view, points.x[0], points.y[0]))
    sample = points_of(settle().detail)
    assert tab.stage.detail.isVisible()
    assert np.polyfit(sample.x, sample.y, 1)[0] == pytest.approx(points.x[0] if name == "covariance" else points.y[0])
    tab.stage.detail_close.click()
    assert settle().detail is None


def test_x0_is_dragged_on_the_plot(qtbot, window, settle):
    tab = window.open_tab("band")
    settle()
    view = tab.stage.canvas.views[0]
    drag(qtbot, view, pixel(view, 8, 0), pixel(view, 3, 0))
    assert settle().setup["x0"] == pytest.approx(3, abs=0.05)
    assert view.seen() is view.panel


@pytest.mark.parametrize(
    ("ending", "expected"),
    [(".csv", "slope,4.92575860264"), (".md", "| slope | 4.92576 | 0.0746623 |"), (".tex", r"p & 89\% t from & to")],
)
def test_tables_are_copied(window, settle, ending, expected):
    window.open_tab("fit").form.restore_defaults()
    settle()
    window.exporter.copy_tables(ending)
    assert expected in QGuiApplication.clipboard().text()
