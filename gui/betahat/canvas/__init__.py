"""Paints panels on screen. Nothing outside this package imports pyqtgraph."""

import os

os.environ["PYQTGRAPH_QT_LIB"] = "PySide6"

from betahat.canvas.grid import Canvas
from betahat.canvas.legend import Legend

__all__ = ["Canvas", "Legend"]
