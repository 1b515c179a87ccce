"""The speed of the real window at 1920×1080."""

import random
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication, QDialog

from betahat.app import prepare
from betahat.running.player import DEFAULT_SECONDS
from betahat.shell.window import Window
from simcore.experiments import experiments
from simcore.experiments.line import MAX_N
from simcore.model.datasets import MAX_ROWS, Dataset, Values


def wait(until=lambda: True, ms=1):
    """Runs the event loop, and returns the longest time that it did not turn."""
    loop, timer, beats = (QEventLoop(), QTimer(interval=ms, timerType=Qt.TimerType.PreciseTimer), [time.perf_counter()])
    timer.timeout.connect(lambda: (beats.append(time.perf_counter()), until() and loop.quit()))
    timer.start()
    loop.exec()
    timer.stop()
    return np.diff(beats).max()


class Paints(QObject):
    """When each frame has been painted."""

    def __init__(self, tab):
        super().__init__()
        self.times, self._painted = [], lambda: None
        self._ending = QTimer(self, singleShot=True, interval=0)
        self._ending.timeout.connect(self._ended)
        for view in tab.stage.canvas.views:
            view.viewport().installEventFilter(self)

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            self._ending.start()  # once for all the panels of a frame
        return False

    def _ended(self):
        self.times.append(time.perf_counter())
        self._painted()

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
    rate, worst = len(paints.times) / seconds, each_second[: max(1, int(seconds))].min()
    return f"{rate:.0f} fps (worst second {worst}), stall {stall * 1e3:.0f} ms, {seconds:.1f} s"


def frames(names=None):
    with window() as shown:
        for name in names or [e.name for e in experiments().values() if e.m > 1]:
            yield f"Default run: {name}", play(ready(shown, name))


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
    others = ("consistency", "rates", "clt")
    comparable = [name for name, one in experiments().items() if "noise" in one.defaults.params and name not in others]
    with window() as shown:
        for name in names or comparable:
            tab = ready(shown, name, n=30, m=10_000)
            tab.player.go_to(10_000)
            yield (
                f"Slider to picture, n = 30, m = 10,000: {name}",
                f"median {drag(shown, tab, 'sigma'):.0f} ms",
            )


def key_sliders(names=None):
    modelled = [
        name
        for name, one in experiments().items()
        if one.model and "design" not in one.defaults.values and name != "lab"
    ]
    with window() as shown:
        for name in names or modelled:
            (tab := ready(shown, name)).player.go_to(experiments()[name].m)
            key = experiments()[name].params[0].key
            yield f"Key slider to picture, default run: {name}", f"median {drag(shown, tab, key, moves=7):.0f} ms"


def lab():
    with window() as shown:
        shown.open_file(Path("schooling.model"))
        wait(lambda: shown.lab.text.settled and not shown.tab.player.busy, ms=100)
        assert shown.tab.player.m == 2000
        for key in ("pull", "n"):
            yield (
                f"Slider to picture, schooling.model, m = 2,000: {key}",
                f"median {drag(shown, shown.tab, key):.0f} ms",
            )


def largest(experiment):
    params = experiment.setup().params
    if sizes := [key for key in ("n", "groups", "size", "units") if key in params]:
        return {**{key: min(params[key].range.high, MAX_N) for key in sizes}, "m": 10_000}
    table = np.random.default_rng(1).normal(size=(2, MAX_ROWS))
    return {"data": Dataset("Largest", ("y", "x"), tuple(map(Values, table)))}


def extremes(names=None):
    """Each act interrupts a run at full speed three times, and the slowest counts."""
    with window() as shown:
        found = defaultdict(lambda: defaultdict(float))
        for name in names or experiments():
            tab = ready(shown, name, **largest(experiments()[name]))
            player, paints, setup = tab.player, Paints(tab), tab.player.setup
            player.set_pace(None)
            acts = {"pause": player.pause, "reset": player.reset}
            if "n" in setup.values:
                acts["change to a small n"] = partial(player.change, {"n": max(30, setup.params["n"].range.low)})
            for what, act in [*acts.items()] * 3:
                player.load(setup, m=setup.experiment.start)
                wait(lambda player=player: not player.busy, ms=5)
                player.run()
                until = time.perf_counter() + random.uniform(0.6, 0.9)
                stall = wait(lambda until=until: time.perf_counter() > until, ms=5)
                start = time.perf_counter()
                act()
                if player.busy:  # then the act ends with a new picture
                    paints.wait(lambda p=player: p.outcome.setup is p.setup and (p.running or not p.busy))
                for key, seconds in ((what, time.perf_counter() - start), ("longest stall", stall)):
                    found[key][name] = max(found[key][name], 1e3 * seconds)
        for what, times in found.items():
            worst = ", ".join(f"{times[name]:.0f} ({name})" for name in sorted(times, key=times.get)[::-1][:3])
            yield f"All tabs at the largest n: {what}", f"median {np.median([*times.values()]):.0f} ms; {worst}"


def long_runs():
    with window() as shown:
        for name, m in product(("variance", "distribution"), (10**4, 10**7)):
            yield f"Run to m = {m:,}, n = 6: {name}", play(ready(shown, name, n=6, m=m))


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
        )


def big_model():
    """The peak of memory is that of the whole process, so run this part alone."""
    import resource

    with window() as shown, tempfile.TemporaryDirectory() as folder:
        rng = np.random.default_rng(1)
        with (path := Path(folder, "big.csv")).open("w") as file:
            file.write("sector,firm,x,y\n")
            for _ in range(100):
                rows = zip(*rng.integers([[20], [1000]], size=(2, 10**4)), *rng.normal(size=(2, 10**4)), strict=True)
                file.writelines(f"sector {sector},firm {firm},{x:.6f},{y:.6f}\n" for sector, firm, x, y in rows)

        def timed(act):
            start = time.perf_counter()
            act()
            stall = wait(lambda: shown.jobs.idle and not shown.tab.player.busy, ms=5)
            return f"{time.perf_counter() - start:.1f} s, stall {1e3 * stall:.0f} ms"

        yield "Open a million rows with two text columns", timed(partial(shown.open_file, path))
        timed(shown.findChild(QDialog).accept)
        edit = shown.tab.form.edit
        took = timed(lambda: (edit("formula", "y ~ x + sector"), edit("absorb", "firm")))
        assert shown.tab.player.outcome.setup["absorb"]
        yield "Fit and draw a 20-level factor, 1,000 absorbed groups", took
        yield "Peak memory", f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB"
