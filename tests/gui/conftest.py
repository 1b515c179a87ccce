import threading

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QMessageBox

from betahat.app import prepare
from betahat.shell.window import Window


@pytest.fixture
def open_window(qtbot, recwarn):
    """Opens real windows with real workers. Fails a test that leaves a thread or a paint error behind."""
    prepare()
    opened = []

    def open_one():
        opened.append(window := Window())
        window.show()
        window.activateWindow()
        qtbot.waitUntil(lambda: window.tab.player.outcome is not None and window.isActiveWindow(), timeout=240_000)
        return window

    yield open_one
    for window in opened:
        window.close_without_asking()
        assert window.worker.isFinished()
        window.deleteLater()
    assert not [t for t in threading.enumerate() if t.name.startswith(("betahat-block", "betahat-files"))]
    assert not [w for w in recwarn if "Ignored exception" in str(w.message) or w.category is RuntimeWarning]


@pytest.fixture
def window(open_window):
    return open_window()


@pytest.fixture
def settle(qtbot, window):
    """Waits until the last request is on screen, and returns its outcome."""

    def wait():
        qtbot.waitUntil(
            lambda: window.jobs.idle and not (window.tab.player.busy or window.tab.sliding.moving), timeout=240_000
        )
        return window.tab.player.outcome

    return wait


@pytest.fixture
def press(qtbot, window, settle):
    def one(key, modifier=Qt.KeyboardModifier.NoModifier):
        QApplication.processEvents()  # after a wait, the window is active again only now
        qtbot.keyClick(window.focusWidget() or window, key, modifier)
        return settle()

    return one


@pytest.fixture
def reply(qapp):
    """Clicks the buttons with these texts in the next questions, and gives the list of all that are asked."""
    asked, wanted = [], []

    def look():
        if isinstance(box := QApplication.activeModalWidget(), QMessageBox):
            asked.append(box.text())
            text = wanted.pop(0) if wanted else ""
            found = [button for button in box.buttons() if text and text in button.text().replace("&", "")]
            (found[0] if found else box.escapeButton() or box.buttons()[-1]).click()

    def with_answers(*texts):
        asked.clear()
        wanted[:] = texts
        return asked

    (timer := QTimer(interval=10)).timeout.connect(look)
    timer.start()
    yield with_answers
    timer.stop()
