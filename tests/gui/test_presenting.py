"""What if, the second screen, the keys after a dialog, messages, and what comes back."""

from pathlib import Path

import pytest
from PySide6.QtCore import QPoint, QRect, Qt, QTimer
from PySide6.QtWidgets import QAbstractButton, QAbstractSlider, QApplication, QFileDialog, QLineEdit

from betahat.lecture import presenter, second_screen
from betahat.lecture.scene_dialog import SceneDialog
from betahat.widgets import messages
from simcore.figure.marks import Points, Rule
from simcore.figure.mathematics import Outline
from simcore.figure.theme import Role
from simcore.files.lectures import read_lecture, write_lecture
from simcore.teaching.lecture import Lecture, Scene
from simcore.teaching.staging import Staging

Key = Qt.Key
SAVED = Path(__file__).parents[1] / "data" / "six-lectures"
MISLEADS = SAVED / "3-when-it-misleads.json"


@pytest.fixture
def lecture(window, settle, monkeypatch):
    monkeypatch.setattr(presenter, "_RUN_SECONDS", 0.05)
    window.open_file(MISLEADS)
    settle()
    return window.document.lecture


def answering(text):
    """Types into the next dialog, as a user would."""

    def type_and_accept():
        dialog = QApplication.activeModalWidget()
        dialog.activateWindow()
        dialog.findChild(QLineEdit).setText(text)
        dialog.accept()

    QTimer.singleShot(30, type_and_accept)


def test_a_lecture_opens_on_its_question_and_a_new_one_clears_it(window, settle, lecture):
    stage, scene = window.tab.stage, lecture.scenes[0]
    assert (stage.heading.text, stage.answer.text, settle().m) == (scene.question, "", 0)
    assert [number.foot for number in stage.numbers.numbers] == ["theory ?"] * 2
    assert [piece.content.tex for piece in stage.heading.pieces if isinstance(piece.content, Outline)] == ["|x|"]
    window.lecture_panel.list.setCurrentRow(1)
    window.document.new()
    for name in ("omitted", "heteroskedasticity"):
        tab = window.open_tab(name)
        assert (settle().question, tab.stage.answer.text) == (tab.player.setup.question, "")


def test_the_key_setting_moves_and_the_lecture_carries_on_from_there(window, press, lecture):
    scene = lecture.scenes[0]
    press(Key.Key_F5)
    press(Key.Key_PageDown)
    plots = window.tab.stage.canvas.geometry()
    moved = press(Key.Key_Down)
    assert (moved.setup["gamma"], moved.m, moved.question) == (0.8, 1, moved.setup.question)
    assert window.tab.stage.canvas.geometry() == plots
    assert press(Key.Key_Up).question == scene.question
    window.tab.stage.strip.slider.setValue(0)
    press(Key.Key_S)
    form = window.tab.form
    assert form.isVisible()
    assert form.fields["n"].entry.font().pixelSize() >= 19
    form.edit("n", 50)
    shown = [press(Key.Key_PageDown) for _ in range(3)][-1]
    assert (shown.setup["gamma"], shown.setup["n"], shown.m, shown.staging.hidden) == (0, 50, scene.m, False)
    assert (window.tab.stage.answer.text, form.isVisible()) == ("", False)
    assert window.tab.stage.numbers.numbers[0].foot.startswith("theory 5%")
    press(Key.Key_PageDown)
    assert press(Key.Key_PageUp).setup == scene.setup
    assert (window.document.lecture, window.document.unsaved) == (read_lecture(MISLEADS), False)


def test_a_second_screen_gets_the_slide_and_losing_it_loses_nothing(qtbot, window, press, settle, lecture, monkeypatch):
    screens = [window.screen()]
    monkeypatch.setattr(second_screen, "screens", lambda: list(filter(None, screens * 2)))
    show, (first, second, *_) = window.presenter, lecture.scenes
    press(Key.Key_F5)
    qtbot.waitUntil(window.isActiveWindow)
    stage, console = window.tab.stage, show.console
    assert (stage.window(), console.window(), window.isFullScreen()) == (show.audience, window, False)
    assert window.tab.form.isVisible() and window.tab.transport.isVisible() and stage.strip.isVisible()
    assert (stage.answer.text, console.notes.toPlainText()) == ("", first.notes)
    assert first.staging.answer in console.answer.text and second.title in console.coming.text
    for _ in range(7):
        press(Key.Key_PageDown)
    before = press(Key.Key_Up)
    assert (window.tab.stage.window(), stage.window(), before.m) == (show.audience, window, 10)
    press(Key.Key_B)
    for screen, home in ((None, window), (window.screen(), show.audience), (None, window)):
        screens[0] = screen
        QApplication.instance().screenRemoved.emit(None)
        qtbot.waitUntil(lambda home=home: window.tab.stage.window() is home)
        assert (settle().results, show.scene, show.step) == (before.results, 1, 2)
        assert (show.blank.window(), show.blank.isVisible(), console.isVisible()) == (home, True, bool(screen))
    assert window.isFullScreen() and not show.audience.isVisible()


def test_space_runs_after_typing_a_setting_and_a_guess(qtbot, window, press):
    entry = window.tab.form.fields["n"].entry
    entry.setFocus()
    entry.setText("40")
    press(Key.Key_Return)
    press(Key.Key_H)
    answering("2")
    press(Key.Key_G)
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    window.tab.player.seconds = None
    shown = press(Key.Key_Space)
    assert (shown.setup["n"], shown.staging.guess.low, shown.m) == (40, 2, 1000)


def test_the_keys_work_after_a_dialog_that_was_opened_from_a_box(qtbot, window, press):
    window.tab.form.fields["n"].entry.setFocus()
    answering("A scene")
    window.lecture_panel.add()
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    assert press(Key.Key_2).m == 10


def test_a_typed_guess_is_in_view_on_every_axis_of_its_quantity(window, press, settle):
    window.resize(1920, 1080)
    tab = window.open_tab("intervals")
    press(Key.Key_H)
    answering("7 to 9")
    tab.teaching.type_guess(tab.stage.canvas.panels[0], ())
    marked = {
        (panel.key, mark.axis): getattr(panel, mark.axis).limits
        for panel in settle().report.panels
        for mark in panel.marks
        if isinstance(mark, Rule) and mark.role == Role.GUESS
    }
    assert marked.keys() == {("fixed.slope", "x"), ("fixed.three", "x"), ("fixed.stack", "y")}
    assert all(low < 5 and high > 9 for low, high in marked.values())


def test_a_guess_at_a_rate_stands_beside_it(window, settle, lecture):
    answering("10%")
    window.tab.type_guess()
    assert settle().report.numbers[1][:2] == ("Our guess", "10%")


def test_a_message_covers_no_control_and_goes_away(qtbot, window, monkeypatch):
    monkeypatch.setattr(messages, "_MILLISECONDS", 100)
    monkeypatch.setattr(messages, "_PER_CHARACTER", 0)
    toast = window.toast
    toast.say("Something that takes several lines to say. " * 8, stay=True)
    controls = [w for kind in (QAbstractButton, QAbstractSlider, QLineEdit) for w in window.findChildren(kind)]
    places = [QRect(w.mapTo(window, QPoint()), w.size()) for w in controls if w.isVisible() and w.parent() is not toast]
    assert len(places) > 20
    assert not any(toast.geometry().intersects(place) for place in places)
    qtbot.waitUntil(toast.isHidden)


def test_a_new_scene_offers_its_panels_and_keeps_notes(window, settle, monkeypatch, tmp_path):
    def fill_in(dialog):
        assert [key for key, box in dialog.panels.items() if box.isChecked()] == ["sample", "intervals"]
        dialog.panels["slopes"].click()
        dialog.notes.setPlainText("Mine\nalone")
        dialog.setting.setCurrentIndex(dialog.setting.findData("n"))
        return 1

    window.open_tab("heteroskedasticity")
    settle()
    monkeypatch.setattr(SceneDialog, "exec", fill_in)
    window.lecture_panel.add()
    window.lecture_panel.update_scene()
    window.document.undo()
    write_lecture(window.document.lecture, tmp_path / "l.json")
    (scene,) = read_lecture(tmp_path / "l.json").scenes
    assert (scene.staging.panels, scene.staging.setting) == (("sample", "intervals", "slopes"), "n")
    assert scene.notes == "Mine\nalone"


def test_the_last_lecture_the_recent_ones_and_the_folder_come_back(window, open_window, monkeypatch, tmp_path):
    paths = [tmp_path / f"{name}.json" for name in "ab"]
    for path in paths:
        write_lecture(Lecture(path.stem, read_lecture(MISLEADS).scenes[:1]), path)
        monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *args, path=path: (str(path), ""))
        window.open_file(window.dialogs.to_open("", ""))
    window.close()
    later = open_window()
    later.reopen_lecture()
    assert (later.document.lecture.title, later.document.recent, later.dialogs.folder) == ("b", paths[::-1], tmp_path)
    assert later.tab.stage.answer.text == ""


def test_no_coefficient_is_left_off_a_slide_silently(window, press, settle):
    tab = window.open_tab("data")
    tab.player.change({"degree": 9})
    window.presenter.start()
    settle()
    assert tab.stage.tables.tables[0].rows[-1][:2] == ("6 more:", "press V")
    press(Key.Key_V)
    assert len(tab.stage.tables.tables[0].rows) == 10
    assert tab.stage.tables.height() <= tab.stage.tables.parent().height() or "scroll" in tab.stage.notes.text()


def test_a_data_fit_is_pinned_before_any_resample(window, press):
    tab = window.open_tab("data")
    press(Key.Key_R)
    press(Key.Key_P)
    tab.form.edit("degree", 2)
    report = press(Key.Key_0).report
    assert {"degree = 1", "degree = 2"} <= {mark.label for mark in report.panels[0].marks}
    assert [number.value for number in report.numbers] == ["3.93", "0.913", "× 0.23"]


def test_the_first_step_shows_a_sample_and_its_interval(window, press, experiment):
    window.open_tab(experiment.name)
    press(Key.Key_R)
    shown = press(Key.Key_1)
    panels = [*shown.report.panels, *filter(None, [shown.detail])]
    if experiment.chapter != "Your data":
        assert any(
            isinstance(m, Points) and m.role in (Role.DATA, Role.SHADED) and len(m.x) > 4
            for p in panels
            for m in p.marks
        )
    if experiment.chapter != "Your data" and experiment.name not in ("curves", "overfitting", "fishing"):  # have none
        assert "% interval" in shown.report.numbers[0].detail
        assert shown.report.numbers[0].foot.split()[0] in ("catches", "misses", "rejects", "does")


def test_a_scene_with_nothing_to_reveal_has_no_dead_click(window, press, settle, tmp_path):
    scene = Scene.record("", window.open_tab("fit").player.setup, 1, Staging())
    write_lecture(Lecture("", (scene, scene)), tmp_path / "l.json")
    window.open_file(tmp_path / "l.json")
    press(Key.Key_F5)
    assert [(press(Key.Key_PageDown).m, window.presenter.scene) for _ in range(2)] == [(1, 0), (0, 1)]


def test_a_guess_at_a_slope_is_never_drawn_as_a_height_among_the_points(window, settle):
    window.open_file(SAVED / "2-confidence-interval.json")
    settle()
    answering("5")
    window.tab.type_guess()
    report = settle().report
    assert report.numbers[1][:2] == ("Our guess", "5")
    assert not any(mark.role == Role.GUESS for mark in report.panels[0].marks)


def test_the_keys_work_where_the_room_s_window_takes_the_focus(qtbot, window, press, settle, lecture, monkeypatch):
    monkeypatch.setattr(second_screen, "screens", lambda: [window.screen()] * 2)
    show = window.presenter
    show.audience.setWindowFlag(Qt.WindowType.WindowDoesNotAcceptFocus, False)  # as Wayland ignores it
    press(Key.Key_F5)
    show.audience.activateWindow()
    qtbot.waitUntil(show.audience.isActiveWindow)
    for key in (Key.Key_PageDown, Key.Key_Right, Key.Key_1):
        qtbot.keyClick(show.audience, key)
        settle()
    assert (show.step, settle().m) == (2, 11)
