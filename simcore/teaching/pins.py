"""Draws pinned runs under the current one, on shared axes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from simcore.figure.marks import Bars, Curve, Histogram, KernelDensity, Line, Mark, Points, Rule, Segments, Text
from simcore.figure.report import Axis, Limits, Panel
from simcore.figure.theme import ESTIMATORS, PINS, Role

_MOST_HEADROOM = 4  # times the height that the current run asks for


def _counterpart(panel: Panel, others: Sequence[Panel]) -> Panel | None:
    """By its key, or else from another cell, so that fixed x can be compared with random x."""
    alike = (other for other in others if panel.about and other.about and other.about[1] == panel.about[1])
    return next((other for other in others if other.key == panel.key), next(alike, None))


def _is_estimate(mark: Mark) -> bool:
    return mark.role in ESTIMATORS and isinstance(mark, Histogram | KernelDensity | Line | Curve | Points)


def _with_run(panel: Panel, run: str, alone: bool = False) -> list[Mark]:
    """Its main series says which run it is of. Beside rivals it keeps its name too, unless it is to stand `alone`."""
    series = [mark for mark in panel.marks if _is_estimate(mark)]
    main = min(series, key=lambda mark: (ESTIMATORS.index(mark.role), not (mark.label and mark.named)), default=None)
    if main is None:
        return list(panel.marks)
    alone = alone or bool(panel.rows) or not main.label or all(mark.role == main.role for mark in series)
    named = replace(main, label=run if alone else f"{main.label}, {run}", named=main.named or "end")
    return [named if mark is main else mark for mark in panel.marks]


def _pinned_marks(panel: Panel, role: Role, label: str) -> Iterator[Mark]:
    is_density = any(isinstance(mark, Histogram | KernelDensity) for mark in panel.marks)
    for plain, mark in zip(panel.marks, _with_run(panel, label, alone=True), strict=True):
        pinned_mark = replace(mark, role=role) if mark is not plain else replace(mark, role=role, label=label, named="")
        match pinned_mark:
            case Histogram():  # a pinned run has ended, so it is a density however young it was
                yield replace(pinned_mark, outline=True, may_tower=True, goal=len(pinned_mark.values))
            case KernelDensity():
                yield replace(pinned_mark, outline=True)
            case Text() | Bars() | Points(arrive="drop" | "pulse"):
                pass
            case _ if is_density or mark.role == Role.TEXTBOOK:
                pass
            case Points():
                yield replace(pinned_mark, link=None, edits="", total=0, opacity=0.6 * mark.opacity)
            case Segments():
                yield replace(pinned_mark, link=None)
            case Rule():
                yield replace(pinned_mark, drags="", weight=0.5)
            case _:
                yield replace(pinned_mark, weight=0.8 * mark.weight)


def _union(axis: Axis, other: Axis) -> Axis:
    return replace(axis, limits=(min(axis.limits[0], other.limits[0]), max(axis.limits[1], other.limits[1])))


def _heights(now: Limits, old: Limits, bins: int, across: Axis) -> Limits:
    """Beside a far narrower run, a histogram of so many bins must not be pressed flat."""
    low, high = min(now[0], old[0]), max(now[1], old[1])
    width = across.limits[1] - across.limits[0]
    if not (bins and width > 0):  # a perfect fit has no spread, and its limits are mended later
        return low, high
    all_in_one_bin = bins / width
    return 0, min(high, _MOST_HEADROOM * now[1], 1.15 * all_in_one_bin)


def _in_the_form_of(panel: Panel, old: Panel) -> Panel:
    """An edit of a model can turn one histogram into rows of them, or back. The one then stands for the first row."""
    if bool(panel.rows) == bool(old.rows) or not panel.answer == old.answer == "x":
        return old
    if panel.rows:
        marks = [replace(mark, row=0) for mark in old.marks]
        return replace(old, y=panel.y, marks=marks, rows=[panel.rows[0]._replace(limits=old.y.limits)])
    marks = [replace(mark, row=None) for mark in old.marks if not mark.row]
    return replace(old, y=replace(panel.y, limits=old.rows[0].limits), marks=marks, rows=())


def _is_alike(panel: Panel, old: Panel) -> bool:
    axes = ((panel.x, old.x), (panel.y, old.y))
    return bool(panel.rows) == bool(old.rows) and all(
        (a.log, a.ticks, a.label) == (b.log, b.ticks, b.label) for a, b in axes
    )


def _on_rows_of(panel: Panel, old: Panel) -> Panel:
    """An edit of a model can add, remove and reorder rows. They are matched by name, and the rest in their order."""
    names, olds = ([row.key or row.label for row in one.rows] for one in (panel, old))
    if names == olds:
        return old
    places: dict[int | None, int | None] = {None: None}
    places |= {index: names.index(name) for index, name in enumerate(olds) if name in names}
    unmatched = (index for index in range(len(olds)) if index not in places)
    places |= dict(zip(list(unmatched), [i for i in range(len(names)) if i not in places.values()], strict=False))
    rows = {new: old.rows[was] for was, new in places.items() if was is not None}
    marks = [replace(mark, row=places[mark.row]) for mark in old.marks if mark.row in places]
    return replace(old, marks=marks, rows=[rows.get(index, row) for index, row in enumerate(panel.rows)])


def with_pinned(panel: Panel, pinned: Sequence[Sequence[Panel]], labels: Sequence[str]) -> Panel:
    """`pinned` has the panels of each pin, and `labels` ends with that of the current run."""
    olds = [
        (_counterpart(panel, panels), role, label) for panels, role, label in zip(pinned, PINS, labels, strict=False)
    ]
    bins = next((mark.bins for mark in panel.marks if isinstance(mark, Histogram)), 0)
    merged, under = panel, list[Mark]()
    for old, role, label in olds:
        if old and panel.takes_pins and _is_alike(panel, old := _in_the_form_of(panel, old)):
            old = _on_rows_of(panel, old)
            under += _pinned_marks(old, role, label)
            x = _union(merged.x, old.x)
            rows = [
                a._replace(limits=_heights(a.limits, b.limits, bins, x))
                for a, b in zip(merged.rows, old.rows, strict=True)
            ]
            y = merged.y if rows else replace(merged.y, limits=_heights(merged.y.limits, old.y.limits, bins, x))
            merged = replace(merged, x=x, y=y, rows=rows)
    return replace(merged, marks=[*under, *_with_run(panel, labels[-1])]) if under else panel
