"""The speed of the real window at 1920×1080."""

import time
from contextlib import contextmanager

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication

from betahat.app import prepare
from betahat.window import Window
from simcore.experiments import experiments


def wait(until=lambda: True, ms=1):
    """Runs the event loop, and returns the longest time that it did not turn."""
    loop, timer, beats = (QEventLoop(), QTimer(interval=ms, timerType=Qt.TimerType.PreciseTimer), [time.perf_counter()])
    timer.timeout.connect(lambda: (beats.append(time.perf_counter()), until() and loop.quit()))
    timer.start()
    loop.exec()
    timer.stop()
    return np.diff(beats).max()


class Paints(QObject):
    def __init__(self, tab):
        super().__init__()
        self.times = []
        tab.stage.canvas.views[-1].viewport().installEventFilter(self)

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            self.times.append(time.perf_counter())
        return False


@contextmanager
def window():
    if not QApplication.instance():
        QApplication([])
    prepare()
    made = Window()
    made.resize(1920, 1080)
    made.show()
    yield made
    made.close_without_asking()


def ready(shown, name, **settings):
    tab = shown.open_tab(name)
    tab.player.load(tab.player.setup.experiment.setup(settings))
    tab.player.go_to(0)
    wait(lambda: not tab.player.busy and tab.form.equation.settled, ms=100)
    return tab


def play(tab):
    """Frames a second overall and in the worst second, the longest stall, and the duration."""
    paints, start = Paints(tab), time.perf_counter()
    tab.player.run()
    stall = wait(lambda: not tab.player.busy, ms=5)
    seconds = time.perf_counter() - start
    each_second = np.bincount((np.array(paints.times) - start).astype(int), minlength=int(seconds))
    return len(paints.times) / seconds, each_second[: max(1, int(seconds))].min(), stall, seconds


def frames(names=None):
    with window() as shown:
        for name in names or [e.name for e in experiments().values() if e.m > 1]:
            rate, worst, stall, seconds = play(ready(shown, name))
            measured = f"{rate:.0f} fps (worst second {worst}), stall {stall * 1e3:.0f} ms, {seconds:.1f} s"
            yield f"Default run: {name}", measured, "≥ 30 fps, ≤ 100 ms"
