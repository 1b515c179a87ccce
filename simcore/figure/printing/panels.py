"""Draws one panel with matplotlib."""

from functools import lru_cache
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import NullLocator
from matplotlib.transforms import offset_copy

from simcore.figure.lettering import BASELINE
from simcore.figure.marks import Band, Bars, Line, Mark, Points, Rule, Segments, dash_of, symbol_of
from simcore.figure.placing import TICK, TICK_GAP, Placed
from simcore.figure.printing.fonts import families
from simcore.figure.theme import FILL_OPACITY, LIGHT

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
    shape = {"marker": _MARKERS[symbol_of(mark)], "markersize": _SYMBOL * mark.weight}
    return _stroke(mark) | shape | {"linestyle": "none", "markeredgewidth": 0}


def _fill(mark: Band | Bars) -> dict[str, Any]:
    opacity = mark.opacity * FILL_OPACITY["band" if isinstance(mark, Band) else "bars"]
    return {"facecolor": to_rgba(LIGHT.colour(mark.role), opacity), "linewidth": 0}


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


@lru_cache(maxsize=4096)
def measure(text: str, bold: bool = False) -> float:
    """In ems."""
    font = FontProperties(family=families(text), size=FONT, weight="bold" if bold else "normal")
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0] / FONT


def draw_panel(axes: Axes, placed: Placed) -> None:
    panel, box = placed.panel, placed.box
    axes.set_xscale("log" if panel.x.log else "linear")
    axes.set_yscale("log" if panel.y.log else "linear")
    for side, chosen in zip((axes.xaxis, axes.yaxis), placed.ticks, strict=True):
        side.set_ticks([value for value, _ in chosen], [label for _, label in chosen])
        side.set_minor_locator(NullLocator())
    axes.set_xlim(panel.x.limits)
    axes.set_ylim(panel.y.limits)
    for order, mark in enumerate(panel.marks, start=3):
        _draw_mark(axes, mark, order)
    axes.tick_params(labelsize=FONT, length=TICK * FONT, pad=TICK_GAP * FONT, color=LIGHT.muted)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set(color=LIGHT.muted, visible=not panel.diagram)
    for letters in placed.letters:
        place, baseline = letters.box, BASELINE * letters.size
        x, y = (place.left + baseline, place.bottom) if letters.upright else (place.left, place.top + baseline)
        look: dict[str, Any] = {
            "fontsize": FONT * letters.size,
            "fontweight": "bold" if letters.bold else "normal",
            "color": letters.colour(LIGHT),
            "rotation": 90 if letters.upright else 0,
            "bbox": {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 0.5} if letters.backed else None,
        }
        at = (x - box.left) / box.width, (box.bottom - y) / box.height
        axes.text(*at, letters.text, transform=axes.transAxes, rotation_mode="anchor", zorder=1000, **look)
