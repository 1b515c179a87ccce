"""Draws one panel with matplotlib."""

from typing import Any, cast

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.textpath import text_to_path
from matplotlib.ticker import NullLocator
from matplotlib.transforms import offset_copy

from simcore.figure.marks import Band, Bars, Line, Mark, Points, Rule, Segments, Text, dash_of
from simcore.figure.printing.fonts import families
from simcore.figure.report import Panel
from simcore.figure.theme import FILL_OPACITY, LIGHT, PENS, Role
from simcore.figure.ticks import ticks

FONT = 9.0
_LINE, _SYMBOL = 1.5, 4.0
_MARKERS = {"circle": "o", "square": "s", "diamond": "D", "triangle": "^", "drop": "v", "cross": "X"}
_MOST_VECTOR_POINTS = 2500


def _stroke(mark: Mark) -> dict[str, Any]:
    dash = dash_of(mark)
    return {
        "color": LIGHT.colour(mark.role),
        "linewidth": _LINE * mark.weight,
        "linestyle": (0, dash) if dash else "-",
        "alpha": mark.opacity,
    }


def _symbols(mark: Mark) -> dict[str, Any]:
    shape = {"marker": _MARKERS[PENS[mark.role].symbol], "markersize": _SYMBOL * mark.weight}
    return _stroke(mark) | shape | {"linestyle": "none", "markeredgewidth": 0}


def _fill(mark: Band | Bars) -> dict[str, Any]:
    opacity = mark.opacity * FILL_OPACITY["band" if isinstance(mark, Band) else "bars"]
    return {"facecolor": to_rgba(LIGHT.colour(mark.role), opacity), "linewidth": 0}


def legend_handle(mark: Mark) -> Artist:
    if isinstance(mark, Band) or (isinstance(mark, Bars) and not mark.outline):
        return Patch(**_fill(mark))
    return Line2D([], [], **(_symbols(mark) if isinstance(mark, Points) else _stroke(mark)))


def _draw_mark(axes: Axes, mark: Mark, order: int) -> None:
    match mark:
        case Line():
            axes.plot(mark.x, mark.y, zorder=order, **_stroke(mark))
        case Band():
            axes.fill_between(mark.x, mark.low, mark.high, zorder=order, **_fill(mark))
        case Points(arrive="drop"):  # its tip rests on the value
            lifted = offset_copy(
                axes.transData, cast("Figure", axes.figure), y=_SYMBOL * mark.weight / 2, units="points"
            )
            axes.plot(mark.x, mark.y, zorder=order, transform=lifted, **_symbols(mark))
        case Points():
            axes.plot(mark.x, mark.y, zorder=order, rasterized=len(mark.x) > _MOST_VECTOR_POINTS, **_symbols(mark))
        case Segments() if len(mark.x):
            ends = np.stack([mark.x, mark.y, mark.x_end, mark.y_end], axis=1).reshape(-1, 2, 2)
            fade = np.linspace(0, 1, len(ends) + 1)[1:] if mark.fading else 1
            axes.add_collection(
                LineCollection(list(ends), zorder=order, **_stroke(mark) | {"alpha": mark.opacity * fade})
            )
        case Bars(outline=True):
            axes.stairs(mark.heights, mark.edges, zorder=order, **_stroke(mark))
        case Bars():
            axes.stairs(
                mark.base + mark.heights, mark.edges, baseline=mark.base, fill=True, zorder=order, **_fill(mark)
            )
        case Rule(end=float(end)):
            colour = LIGHT.colour(mark.role)
            look: dict[str, Any] = {"facecolor": to_rgba(colour, FILL_OPACITY["band"]), "edgecolor": colour}
            (axes.axvspan if mark.axis == "x" else axes.axhspan)(mark.value, end, zorder=order, **look)
        case Rule():
            (axes.axvline if mark.axis == "x" else axes.axhline)(mark.value, zorder=order, **_stroke(mark))
        case Text():
            look = {"color": LIGHT.colour(mark.role), "fontsize": FONT - 1, "clip_on": True}
            if mark.role != Role.DATA:  # so that no rule strikes through it
                look["bbox"] = {"facecolor": "white", "linewidth": 0, "pad": 0.5}
            axes.annotate(
                mark.text, (mark.x, mark.y), (0, 5), textcoords="offset points", ha="center", zorder=order, **look
            )


def text_width(text: str, size: float, bold: bool = False) -> float:
    font = FontProperties(family=families(text), size=size, weight="bold" if bold else "normal")
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0] / 72


def left_margin(panel: Panel, height: float) -> float:
    labels = ticks(panel.y, panel.y.limits, height * 72 / FONT, upright=True)
    return 0.32 + max((text_width(label, FONT - 1) for _, label in labels), default=0)


def draw_panel(axes: Axes, panel: Panel, inches: tuple[float, float], note: str) -> None:
    """`inches` is the size of its plotting area, and `note` is wrapped to fit that."""
    axes.set_xscale("log" if panel.x.log else "linear")
    axes.set_yscale("log" if panel.y.log else "linear")
    for side, axis, length in ((axes.xaxis, panel.x, inches[0]), (axes.yaxis, panel.y, inches[1])):
        chosen = ticks(axis, axis.limits, length * 72 / FONT, upright=side is axes.yaxis)
        side.set_ticks([value for value, _ in chosen], [label for _, label in chosen])
        side.set_minor_locator(NullLocator())
        side.set_label_text(axis.label, fontsize=FONT)
    axes.set_xlim(panel.x.limits)
    axes.set_ylim(panel.y.limits)
    for order, mark in enumerate(panel.marks, start=3):
        _draw_mark(axes, mark, order)
    room = inches[0] - (text_width(panel.tag, FONT - 2) + 0.1 if panel.tag else 0)
    size = FONT * min(1, room / max(text_width(panel.title, FONT, bold=True), 0.1))
    axes.set_title(panel.title, loc="left", y=1, fontsize=size, fontweight="bold")
    axes.set_title(panel.tag, loc="right", y=1, fontsize=FONT - 2, color=LIGHT.muted)
    axes.tick_params(labelsize=FONT - 1)
    axes.spines[["top", "right"]].set_visible(False)
    if note:
        backing = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1}
        look: dict[str, Any] = {"fontsize": FONT - 2, "color": LIGHT.muted, "bbox": backing, "in_layout": False}
        axes.text(0.02, 0.98, note, transform=axes.transAxes, va="top", zorder=1000, **look)
