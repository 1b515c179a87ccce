"""Paints panels on screen. Nothing outside this package imports pyqtgraph."""

import os

os.environ["PYQTGRAPH_QT_LIB"] = "PySide6"
