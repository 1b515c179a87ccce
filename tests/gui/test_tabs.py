"""Drives the real window through its real worker."""

import threading

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QGuiApplication, QImage, QWheelEvent
from PySide6.QtWidgets import QApplication, QFileDialog

import simcore
from betahat.running import worker
from simcore.disk.atomic import write_text
from simcore.engine.cancellation import raise_if_cancelled
from simcore.figure.marks import Points

Key = Qt.Key


def coloured_pixels(widget):
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGBA8888)
    pixels = np.frombuffer(image.constBits(), np.uint8).reshape(-1, 4)[:, :3]
    return int((np.ptp(pixels, axis=1) > 100).sum())


def type_into(qtbot, field, text):
    field.entry.setFocus()
    field.entry.selectAll()
    qtbot.keyClicks(field.entry, text)
    qtbot.keyClick(field.entry, Key.Key_Return)


def test_every_tab_steps_runs_paints_and_agrees_with_the_library(qtbot, window, settle, experiment):
    tab = window.open_tab(experiment.name)
    settle()
    assert coloured_pixels(tab.stage.canvas) > 200
    assert tab.stage.heading.text == experiment.setup().question
    tab.form.edit("m", 120)
    tab.player.go_to(0)
    for step, m in ((1, 1), (10, 11)):
        tab.transport.steps[step].click()
        assert settle().m == m
        assert coloured_pixels(tab.stage.canvas) > 200
    tab.transport.full_speed.click()
    tab.transport.run.click()
    assert settle().results == simcore.run(experiment.name, m=120, **experiment.first_setup().settings()).results
    assert coloured_pixels(tab.stage.canvas) > 200
    tab.stage.theory_button.click()
    qtbot.waitUntil(lambda: tab.stage.lesson.settled and tab.form.equation.settled, timeout=60_000)
    assert not window.toast.isVisible()


def test_it_opens_on_sampling_and_says_what_to_press(window):
    assert (window.tab.player.setup.experiment.name, window.tab.player.m) == ("sampling", 0)
    assert "Press Run" in window.tab.stage.notes.text()


def test_keys_run_pause_step_extend_and_reset(qtbot, window, settle):
    player = window.tab.player

    def press(key):
        qtbot.keyClick(window.tab.stage, key)

    press(Key.Key_Space)
    qtbot.waitUntil(lambda: player.m > 0)
    press(Key.Key_Space)
    paused = player.m
    assert settle().m == paused < 1000
    press(Key.Key_2)
    press(Key.Key_1)
    assert settle().m == paused + 11
    press(Key.Key_F)
    press(Key.Key_Space)
    assert settle().m == 1000
    press(Key.Key_Space)
    assert settle().m == player.setup.goal == 2000
    press(Key.Key_3)
    assert (settle().m, player.setup.goal) == (3000, 4000)
    press(Key.Key_N)
    assert window.tab.form.fields["seed"].entry.text() == str(settle().setup["seed"])
    press(Key.Key_R)
    window.tab.form.restore_defaults()
    assert (settle().m, player.setup) == (0, player.setup.experiment.setup())


def test_dragging_replays_the_same_numbers_on_still_axes(window, settle):
    tab, seen = window.tab, []
    tab.player.go_to(500)
    before = settle()
    tab.player.shown.connect(lambda: seen.append(tab.player.outcome))
    slider = tab.form.fields["sigma"].slider
    slider.setSliderDown(True)
    for _ in range(5):
        slider.setValue(slider.value() + 15)
        after = settle()
    assert {outcome.m for outcome in seen} == {500}
    assert after.report.panels[2].x == before.report.panels[2].x
    assert after.setup["sigma"] > 4
    assert after.draws["slope"] - 2.2 == pytest.approx((before.draws["slope"] - 2.2) * after.setup["sigma"] / 3)
    slider.setSliderDown(False)
    assert settle().results == after.results


@pytest.mark.parametrize(
    ("key", "text"), [("n", "2"), ("n", "1000001"), ("sigma", "0"), ("sigma", "nan"), ("beta1", "<b>two")]
)
def test_a_bad_value_is_refused_beside_its_field_and_the_run_stays(qtbot, window, settle, key, text):
    form = window.tab.form
    window.tab.player.go_to(20)
    good = settle()
    type_into(qtbot, form.fields[key], text)
    assert form.errors[key].isVisible()
    assert text in form.errors[key].text()
    assert settle() is good
    type_into(qtbot, form.fields[key], "8")
    assert not form.errors[key].isVisible()
    assert (settle().setup[key], settle().m) == (8, 20)


def test_a_law_and_its_arguments_are_edited_in_the_form(qtbot, window, settle):
    field = window.tab.form.fields["x"]
    field.family.box.setCurrentIndex(index := field.family.box.findData("uniform"))
    field.family.box.activated.emit(index)
    type_into(qtbot, field.arguments[1], "-3")
    assert "does not vary" in window.tab.form.errors["x"].text()
    type_into(qtbot, field.arguments[1], "4")
    assert str(settle().setup["x"]) == "uniform(0,4)"


def test_an_unexpected_error_is_shown_and_logged_and_the_window_goes_on(window, settle, monkeypatch, private_home):
    with monkeypatch.context() as patch:
        patch.setattr(worker.Session, "outcome", lambda *args, **more: 1 / 0)
        window.tab.form.edit("sigma", 5)
        settle()
    assert "ZeroDivisionError" in window.toast.text.text()
    assert "Traceback" in (private_home / "betahat.log").read_text()
    window.tab.player.step(10)
    assert (settle().m, window.tab.form.fields["sigma"].entry.text()) == (10, "3")


def test_switching_tabs_and_closing_in_mid_run(qtbot, window, settle):
    first = window.open_tab("variance")
    first.player.change({"n": 1_000_000, "m": 10_000_000})
    first.player.set_pace(None)
    first.player.run()
    qtbot.waitUntil(lambda: first.player.m > 0, timeout=60_000)
    window.open_tab("clt").player.step(10)
    left_at = first.player.m
    assert settle().m == 10
    window.open_tab("variance")
    assert settle().m == left_at
    first.player.run()  # the fixture closes the window on it


def test_hover_reads_out_a_point_and_zoom_has_a_reset(window, settle):
    window.tab.player.step(1)
    settle()
    view = window.tab.stage.canvas.views[0]
    points, plane = next(m for m in view.panel.marks if isinstance(m, Points)), view.plane()
    at = QPointF(float(plane.x.pixels(points.x[3])), float(plane.y.pixels(points.y[3])))
    assert [float(line.split(" = ")[1]) for line in view.readout(at).splitlines()[1:]] == pytest.approx(
        [points.x[3], points.y[3]], rel=1e-3
    )
    wheel = QWheelEvent(
        at,
        view.mapToGlobal(at),
        QPoint(),
        QPoint(0, 240),
        Qt.MouseButton.NoButton,
        Qt.KeyboardModifier.NoModifier,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(view.viewport(), wheel)
    assert np.ptp(window.tab.as_seen().report.panels[0].x.limits) < 0.8 * np.ptp(view.panel.x.limits)
    assert window.tab.as_seen().report.panels[0].x.limits == tuple(view.plot.vb.viewRange()[0])
    view.reset_button.click()
    assert window.tab.as_seen().report.panels[0].x == view.panel.x


def test_export_all_in_mid_run_writes_the_frame_that_was_on_screen(qtbot, window, settle, monkeypatch, tmp_path):
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *args: str(tmp_path))
    (tmp_path / "betahat-sampling").mkdir()
    player = window.tab.player
    player.set_pace(60)
    player.run()
    qtbot.waitUntil(lambda: player.m > 0)
    m = player.m
    window.exporter.everything()
    player.go_to(500)
    settle()
    draws = pd.read_csv(tmp_path / "betahat-sampling-2" / "draws.csv", converters={"slope": float})
    assert np.array_equal(draws.slope, simcore.run("sampling", m=m).draws["slope"])


def test_one_panel_is_saved_and_copied_and_a_bad_path_is_explained(window, settle, monkeypatch, tmp_path):
    for folder in (tmp_path, tmp_path / "missing"):
        monkeypatch.setattr(
            QFileDialog, "getSaveFileName", lambda *args, f=folder: (str(f / "slope"), "SVG drawing (*.svg)")
        )
        window.exporter.figure("fixed.slope")
        QApplication.activeModalWidget().accept()
        settle()
    assert (tmp_path / "slope.svg").read_text().count('id="axes_') == 1
    assert "Cannot write" in window.toast.text.text()
    window.exporter.copy("fixed.slope")
    settle()
    assert QGuiApplication.clipboard().image().width() == 1650


def test_reset_does_not_wait_for_the_report_in_hand(qtbot, window, settle, monkeypatch):
    outcome, stuck = worker.Session.outcome, threading.Event()

    def endless_once_running(session, m, *args, **more):
        while m:
            stuck.set()
            raise_if_cancelled()
        return outcome(session, m, *args, **more)

    monkeypatch.setattr(worker.Session, "outcome", endless_once_running)
    window.tab.player.run()
    qtbot.waitUntil(stuck.is_set, timeout=60_000)
    window.tab.transport.reset.click()
    assert (settle().m, window.toast.isVisible()) == (0, False)


@pytest.mark.parametrize(
    ("value", "shown"), [(-17.579094890510948, "-17.5791"), (1.23456789e-05, "1.23e-05"), (123456789.5, "1.23e+08")]
)
def test_a_long_number_is_rounded_in_its_box_and_kept_whole_in_the_run(qtbot, window, settle, value, shown):
    field = window.tab.form.fields["beta1"]
    type_into(qtbot, field, repr(value))
    field.entry.editingFinished.emit()
    assert (field.entry.text(), settle().setup["beta1"]) == (shown, value)


@pytest.mark.parametrize("name", ["draws.csv", "missing/draws.csv"])
def test_closing_waits_for_an_export_without_freezing_and_stays_open_if_it_fails(
    qtbot, window, tmp_path, name, monkeypatch
):
    monkeypatch.setattr("betahat.export.exporter.choose", lambda parent, text, finish, *others: finish)
    go_on, path = threading.Event(), tmp_path / name
    window.exporter.write(path, lambda path: go_on.wait() and write_text(path, "whole"))
    closed_at_once = window.close()
    said = window.toast.text.text()
    go_on.set()
    qtbot.waitUntil(lambda: window.jobs.idle)
    assert (closed_at_once, "closes as soon as" in said) == (False, True)
    assert window.isVisible() == ("Cannot write" in window.toast.text.text()) == (not path.exists()) == ("/" in name)
