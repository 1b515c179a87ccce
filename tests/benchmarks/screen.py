"""The speed of the real window at 1920×1080."""

import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication, QDialog

from betahat.app import prepare
from betahat.player import DEFAULT_SECONDS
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
        self.times, self._painted = [], lambda: None
        tab.stage.canvas.views[-1].viewport().installEventFilter(self)

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            self.times.append(time.perf_counter())
            self._painted()
        return False

    def wait(self, until):
        """For the end of the first paint at which `until` holds. Polling would slow the threads being timed."""
        loop = QEventLoop()
        self._painted = lambda: until() and loop.quit()
        loop.exec()
        self._painted = lambda: None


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
    tab.player.set_pace(DEFAULT_SECONDS)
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


def drag(shown, tab, key, moves=21):
    """Milliseconds from each move of a slider until its picture is painted."""
    slider, times = tab.form.fields[key].slider, []
    slider.setValue(slider.maximum() // 4)
    wait(lambda: not tab.player.busy)
    slider.setSliderDown(True)
    paints = Paints(tab)
    for _ in range(moves):
        start, setup = time.perf_counter(), tab.player.setup
        while tab.player.setup == setup:
            slider.setValue(slider.value() + slider.singleStep())
        paints.wait(lambda: not tab.player.busy)
        times.append(1e3 * (time.perf_counter() - start))
    slider.setSliderDown(False)
    return np.median(times)


def sliders(names=None):
    # The others make many fits for each replication, or have no σ.
    comparable = [name for name in experiments() if name not in ("consistency", "rates", "clt", "data", "resample")]
    with window() as shown:
        for name in names or comparable:
            tab = ready(shown, name, n=30, m=10_000)
            tab.player.go_to(10_000)
            yield (
                f"Slider to picture, n = 30, m = 10,000: {name}",
                f"median {drag(shown, tab, 'sigma'):.0f} ms",
                "≤ 50 ms",
            )


def extremes():
    with window() as shown:
        stalls, pauses, cancels = {}, {}, {}
        for name in (name for name, e in experiments().items() if "n" in e.all_params):
            tab = ready(shown, name, n=1_000_000, m=10_000)
            tab.player.set_pace(None)
            for times, act in ((pauses, tab.player.pause), (cancels, tab.player.reset)):
                tab.player.run()
                until = time.perf_counter() + 1.2
                stalls[name] = max(stalls.get(name, 0), wait(lambda until=until: time.perf_counter() > until, ms=5))
                start = time.perf_counter()
                act()
                wait(lambda tab=tab: not tab.player.busy)
                times[name] = time.perf_counter() - start
        for what, times in (("longest stall", stalls), ("pause", pauses), ("reset", cancels)):
            worst = max(times, key=times.get)
            measured = (
                f"median {1e3 * np.median(list(times.values())):.0f} ms, worst {1e3 * times[worst]:.0f} ms ({worst})"
            )
            yield f"All tabs at n = 1,000,000: {what}", measured, "≤ 100 ms"
        for m in (10**4, 10**7):
            for name in ("variance", "distribution"):
                rate, worst, stall, seconds = play(ready(shown, name, n=6, m=m))
                yield (
                    f"Run to m = {m:,}, n = 6: {name}",
                    f"{rate:.0f} fps (worst second {worst}), stall {stall * 1e3:.0f} ms, {seconds:.1f} s",
                    "flat",
                )


def big_file():
    with window() as shown, tempfile.TemporaryDirectory() as folder:
        table = np.random.default_rng(1).normal(size=(10**6, 3))
        np.savetxt(path := Path(folder, "big.csv"), table, "%.6f", ",", header="x,z,y", comments="")
        start = time.perf_counter()
        shown.open_file(path)
        stall = wait(lambda: shown.jobs.idle, ms=5)
        shown.findChild(QDialog).accept()
        stall = max(stall, wait(lambda: not shown.tab.player.busy, ms=5))
        assert len(shown.tab.player.outcome.setup["data"].y) == 10**6
        yield (
            "Open and fit a CSV file of a million rows",
            f"{time.perf_counter() - start:.1f} s, stall {1e3 * stall:.0f} ms",
            "",
        )
