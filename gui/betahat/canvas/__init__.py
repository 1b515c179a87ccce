"""Paints panels on screen. Nothing outside this package imports pyqtgraph."""

import os

os.environ["PYQTGRAPH_QT_LIB"] = "PySide6"

from pyqtgraph.util.garbage_collector import GarbageCollector

from betahat.canvas.grid import Canvas
from betahat.canvas.legend import Legend

__all__ = ["Canvas", "GarbageCollector", "Legend"]
