"""The window and the exports put ink in the same place, for each kind of mark that a tab draws."""

from dataclasses import replace

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PySide6.QtGui import QImage

import simcore
from betahat.canvas.grid import Canvas
from betahat.widgets.style import Style
from simcore.figure.marks import Text

INSET = 3  # pixels, which keep the axes out


def extent(pixels, left, top, right, bottom):
    """Of the ink in that box, as shares of it."""
    inside = pixels[round(top) + INSET : round(bottom) - INSET, round(left) + INSET : round(right) - INSET, :3]
    down, across = np.nonzero(inside.min(axis=2) < 250)
    if not len(down):
        return None
    return np.array([across.min(), across.max(), down.min(), down.max()]) / np.repeat(inside.shape[1::-1], 2)


def in_the_window(canvas, panel):
    canvas.show_panels([panel])
    (view,) = canvas.views
    image = view.grab().toImage().convertToFormat(QImage.Format.Format_RGBA8888)
    pixels = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)
    return extent(pixels, *view.plane().box)


def in_an_export(outcome, panel):
    figure = replace(outcome, report=replace(outcome.report, panels=[panel])).figure(panel.key)
    (paper := FigureCanvasAgg(figure)).draw()
    pixels, box = np.asarray(paper.buffer_rgba()), figure.axes[0].get_window_extent()
    return extent(pixels, box.x0, len(pixels) - box.y1, box.x1, len(pixels) - box.y0)


def test_each_kind_of_mark_is_drawn_alike(qtbot, experiment):
    qtbot.addWidget(canvas := Canvas())
    canvas.set_style(Style())
    canvas.resize(800, 500)
    canvas.show()
    outcome, kinds = simcore.run(experiment.name, m=min(experiment.m, 60)), {}
    for panel in outcome.report.panels:
        for mark in (mark for mark in panel.marks if not isinstance(mark, Text)):
            rows = [row._replace(label="") for row in panel.rows]
            alone = replace(
                panel, marks=[replace(mark, label="")], rows=rows, note="", claims=(), at=(0, 0), span=(1, 1)
            )
            kinds.setdefault((type(mark), mark.row is None), replace(alone, answer="y"))
    seen = {kind: (in_the_window(canvas, panel), in_an_export(outcome, panel)) for kind, panel in kinds.items()}
    assert any(ours is not None for ours, _ in seen.values())
    for kind, (ours, exported) in seen.items():
        assert (ours is None) == (exported is None), kind
        assert ours is None or np.abs(ours - exported).max() < 0.08, kind
