"""The title and closing slides, and that a slow scene neither blanks the screen nor is skipped."""

import threading
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication

from betahat.lecture import presenter
from betahat.lecture.scene_dialog import SceneDialog
from simcore.engine.runs import Pool
from simcore.experiments import find
from simcore.teaching.lecture import Lecture, Scene
from simcore.teaching.session import Session
from simcore.teaching.staging import Staging

FORWARD, BACK = Qt.Key.Key_PageDown, Qt.Key.Key_PageUp


def scene(name, m=1):
    return Scene.record(name, find(name).setup({"m": m}), m, Staging(question=f"{name}?", answer=f"{name}!"))


@pytest.fixture
def give(window, settle, press, monkeypatch):
    monkeypatch.setattr(presenter, "_RUN_SECONDS", 0.05)

    def start(*scenes, **cards):
        window.document.edit(Lecture("Week 1", scenes, **cards))
        press(Qt.Key.Key_F5)
        return window.presenter

    return start


@pytest.fixture
def gate(monkeypatch):
    """While it is shut, the worker finishes no picture."""
    opened, outcome = threading.Event(), Session.outcome

    def waiting(*args, **options):
        opened.wait(60)
        return outcome(*args, **options)

    monkeypatch.setattr(Session, "outcome", waiting)
    opened.set()
    yield opened
    opened.set()


def test_a_lecture_is_given_from_its_title_to_what_was_learnt_and_back(window, press, give):
    giving = give(scene("sampling"), opening="Why?", learnt=("One.", "Two."))

    def seen(key=None):
        outcome = press(key) if key else None
        if giving.curtain.isVisible():
            return [part.text for part in (giving.curtain.heading, *giving.curtain.points) if part.isVisible()]
        return outcome.m, outcome.staging.hidden

    title, closing = ["Week 1", "Why?"], ["What we learnt", "1. One.", "2. Two."]
    steps = [(0, True), (1, True), (1, False)]
    assert [seen(), *(seen(FORWARD) for _ in range(5))] == [title, *steps, closing, closing]
    assert giving.curtain.geometry() == window.rect()
    assert [seen(BACK) for _ in range(5)] == [*steps[::-1], title, title]
    press(Qt.Key.Key_Escape)
    assert not giving.curtain.isVisible()


def test_the_old_slide_stays_until_a_slow_scene_is_ready_and_clicks_skip_nothing(
    qtbot, window, settle, press, give, gate
):
    giving = give(scene("sampling"), scene("omitted"), scene("groups"))
    press(FORWARD)
    press(FORWARD)
    qtbot.wait(900)  # until the newest estimate has dropped
    old = window.grab().toImage()
    gate.clear()
    for _ in range(8):
        qtbot.keyClick(window, FORWARD)
    assert window.grab().toImage() == old
    gate.set()
    assert (settle().question, settle().m, giving.scene, giving.curtain.isVisible()) == ("omitted?", 0, 1, False)

    press(FORWARD)
    gate.clear()
    for _ in range(8):
        qtbot.keyClick(window, FORWARD)
    gate.set()
    settle()
    assert (window.tab.stage.answer.text, giving.scene) == ("omitted!", 1)


def test_the_next_scene_is_simulated_before_it_is_asked_for(qtbot, window, press, give, monkeypatch):
    played, play = threading.Event(), Session.play
    monkeypatch.setattr(Session, "play", lambda *args: (play(*args), played.set())[0])
    give(scene("sampling"), scene("omitted", m=3000))
    qtbot.waitUntil(played.is_set, timeout=60_000)
    press(FORWARD)
    tasks, submit = [], Pool.submit
    monkeypatch.setattr(Pool, "submit", lambda *args: (tasks.append(args), submit(*args))[1])
    last = [press(FORWARD) for _ in range(6)][-1]
    assert (last.question, last.m, last.staging.hidden, tasks) == ("omitted?", 3000, False, [])


def in_next_dialog(fill):
    def fill_and_accept():
        fill(dialog := QApplication.activeModalWidget())
        dialog.accept()

    QTimer.singleShot(30, fill_and_accept)


def test_a_lecturer_types_the_cards_and_a_scene_s_names(window, settle):
    window.document.edit(Lecture("Week 1", (scene("sampling"),)))
    in_next_dialog(lambda dialog: (dialog.opening.setText("Why?"), dialog.learnt[2].setText("That.")))
    window.lecture_panel.edit_cards()
    assert (window.document.lecture.opening, window.document.lecture.learnt) == ("Why?", ("That.",))

    def fill(dialog):
        assert isinstance(dialog, SceneDialog)
        dialog.names["x"].setText(" dose ")
        dialog.sample_first.setChecked(True)

    in_next_dialog(fill)
    window.lecture_panel.rename()
    told = replace(scene("sampling").staging, names=(("x", "dose"),), sample_first=True)
    assert (window.document.lecture.scenes[0].staging, settle().report.panels[0].x.label) == (told, "dose")
    window.lecture_panel.update_scene()
    assert window.document.lecture.scenes[0].staging == told
