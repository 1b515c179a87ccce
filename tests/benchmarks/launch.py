"""From starting a process to its first painted plot."""

import compileall
import subprocess
import sys
from pathlib import Path

from engine import best

WATCH = """
import os
from PySide6.QtCore import QEvent, QObject, QTimer
class Watch(QObject):
    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            QTimer.singleShot(0, lambda: os._exit(0))
        return False
watch = Watch()
"""
BARE = f"""{WATCH}
import pyqtgraph as pg
app = pg.mkQApp()
plot = pg.PlotWidget()
plot.plot([1, 3, 2])
plot.viewport().installEventFilter(watch)
plot.resize(1280, 720)
plot.show()
app.exec()
"""
OURS = f"""{WATCH}
from betahat import app
from betahat.canvas import grid
make = grid.Canvas._new_view
def watched(canvas):
    (view := make(canvas)).viewport().installEventFilter(watch)
    return view
grid.Canvas._new_view = watched
app.main()
"""


def start():
    for package in ("simcore", "gui"):  # as installing does
        compileall.compile_dir(Path(__file__).parents[2] / package, quiet=1)
    bare, ours = best(*(lambda c=c: subprocess.run([sys.executable, "-c", c], check=True) for c in (BARE, OURS)))
    yield "Start to first plot", f"{ours:.2f} s, {ours / bare:.2f}× a bare pyqtgraph window ({bare:.2f} s)"
