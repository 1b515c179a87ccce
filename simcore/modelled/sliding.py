"""Holding something fixed: the cloud slides, in x and then in y, into what that leaves of each."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from simcore.engine.arrays import Floats
from simcore.estimators.kernels.line import LineFit
from simcore.figure.marks import Mark
from simcore.figure.report import Axis, Panel
from simcore.figure.theme import Role
from simcore.modelled.cloud import Cloud
from simcore.numbers import Range
from simcore.panels.samples import straight
from simcore.study.experiment import Progress
from simcore.study.settings import Slide

SLIDE = Slide("slide", "Take it out", 0, Range(0, 2, (0, 2)), display=True, shared=True)
Part = Callable[[Floats], Floats]  # of a variable: what that which is held fixed explains of it


def explained_by(z: Floats) -> Part:
    def part(values: Floats) -> Floats:
        fit = LineFit(z, values)
        return fit.intercept + fit.slope * z

    return part


def places(progress: Progress, cloud: Cloud, part: Part) -> tuple[Floats, Floats]:
    far = progress[SLIDE.key]
    return cloud.x - min(far, 1) * part(cloud.x), cloud.y - max(far - 1, 0) * part(cloud.y)


def _axis(axis: Axis, has_moved: bool, held: str) -> Axis:
    """It holds the points before and after, and so stays still while they move."""
    reach = max(map(abs, axis.limits))
    return Axis(f"{axis.label}, without {held}" if has_moved else axis.label, (-reach, reach), holds=False)


def sliding_panel(
    progress: Progress, cloud: Cloud, at: tuple[Floats, Floats], by: str, held: str, under: Sequence[Mark] = ()
) -> Panel:
    """The line is fitted to the points where they are: the first fit’s at the start, the second’s once x has moved."""
    far = progress[SLIDE.key]
    with np.errstate(all="ignore"):
        fit = LineFit(*at)
        intercept, slope = float(fit.intercept), float(fit.slope)
    role = Role.SECOND if far >= 1 else Role.DATA if far else Role.SIMULATED
    line = replace(straight(intercept, slope, role, f"Slope {slope:z.2f}".replace("-", "−"), 1.5), named="tip")
    marks = [*cloud.points(by=by, at=at, named=""), *cloud.if_drawn(*under, line)]
    moved = f"{held} taken out of {cloud.x_axis.label}{' and y' if far > 1 else ''}"
    title = f"{moved[0].upper() if len(held) > 1 else moved[0]}{moved[1:]}" if far else cloud.title
    axes = {"x": _axis(cloud.x_axis, far > 0, held), "y": _axis(cloud.y_axis, far > 1, held)}
    return replace(cloud.panel(marks, SLIDE.key, title, f"Bolder: more {by}."), **axes)  # type: ignore[arg-type]


def without_z(progress: Progress, row: int) -> Panel:
    cloud = Cloud(progress, row)
    with np.errstate(all="ignore"):
        at = places(progress, cloud, explained_by(cloud["z"]))
    return sliding_panel(progress, cloud, at, "z", "z")
