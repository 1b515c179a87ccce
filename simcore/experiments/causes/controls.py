"""The same control removes a bias, hides an effect, or makes a bias, by its place among the causes."""

from simcore.figure.report import Axis, Panel, Report, in_columns
from simcore.lab.causes import diagram_of
from simcore.modelled import params, sliding
from simcore.modelled.cells import Modelled, main_cell
from simcore.modelled.cloud import of_any_row
from simcore.modelled.readings import Readings, report_of, statistic_of
from simcore.numbers import Range
from simcore.panels.words import Lesson
from simcore.study import shared
from simcore.study.experiment import Experiment, Preset, Progress, Setup
from simcore.study.settings import Choice

_PROCESSES = {
    "confounder": "z = normal(0, 1)\nx = pull*z + normal(0, 1)\ny = effect*x + pull*z + normal(0, 1)",
    "mediator": "x = normal(0, 1)\nz = pull*x + normal(0, 1)\ny = effect*x + pull*z + normal(0, 1)",
    "collider": "x = normal(0, 1)\ny = effect*x + normal(0, 1)\nz = pull*x + pull*y + normal(0, 1)",
}
FITS = """

alone = ols(y ~ x)
both = ols(y ~ x + z)
watch x truth effect{through_z}
"""
_LESSONS = {
    "confounder": "z causes both x and y. Left out, it passes for an effect of x. Control for it.",
    "mediator": "x works partly through z. Holding z fixed shuts that path and leaves only the direct effect. "
    "For the whole effect of x, leave z out.",
    "collider": "x and y both cause z. Among rows with the same z, more x must go with {noise} of y’s own noise, "
    "so the control makes a bias. Leave z out.",
}
_PATHS_CANCEL = (
    "x and y both cause z, but here x’s own arrow into z just cancels its path through y. So the control makes no "
    "bias, which it would at any other effect."
)


def _lesson(role: str, pull: float, effect: float) -> str:
    if not pull:
        return "With no arrows at z, the control changes nothing on average."
    if role == "collider" and effect == -1:
        return _PATHS_CANCEL
    return _LESSONS[role].format(noise="less" if effect > -1 else "more")


def cells(setup: Setup) -> list[Modelled]:
    fits = FITS.format(through_z=" + pull^2" if setup["role"] == "mediator" else "")
    return [main_cell(setup, _PROCESSES[setup["role"]] + fits)]


def _diagram(progress: Progress) -> Panel:
    """x and y keep their places, so that only the arrows change."""
    cell, unit = progress.setup.cells[0], Axis("", (0, 1), holds=False)
    drawn, places = diagram_of(cell.origin, cell), {"x": 1j, "y": 1 + 1j, "z": 0.5 + 0j}
    drawn = drawn._replace(
        nodes=tuple(node._replace(place=places[node.name]) for node in drawn.nodes), captions=(), size=1.6
    )
    return Panel("diagram", f"z is a {progress['role']}", unit, unit, [], results=(), takes_pins=False, diagram=drawn)


def report(progress: Progress) -> Report:
    run = Readings(progress)
    rivals = [run.rival("alone.x", "Without z"), run.rival("both.x", "With z")]
    lesson: Lesson = [
        _lesson(progress["role"], progress["pull"], progress["effect"]),
        "The truth is what y does when x is raised by 1. In all three cases z moves with x and with y"
        ", so the data alone cannot tell which it is."
        if progress["pull"] > 0 and progress["effect"] >= 0
        else "The truth is what y does when x is raised by 1.",
    ]
    panels = in_columns([_diagram(progress), sliding.without_z(progress, progress.m - 1)], [run.histograms(rivals)])
    words = run.words(lesson, gist=f"z is a {progress['role']}")
    return report_of(panels, run.tables_of(rivals), words, statistic_of(rivals, "mean"), ("diagram", "estimates"))


EXPERIMENT = Experiment(
    "controls",
    "Causes",
    1,
    "Controls",
    "Should we control for z?",
    [
        shared.departure("pull", "Arrows at z", 1, Range(-100, 100, (0, 2)), "arrows at z"),
        Choice("role", "z is a", "confounder", {role: role.capitalize() for role in _PROCESSES}, in_bar=True),
        sliding.SLIDE,
        params.effect("effect", "x on y, directly", 0.5),
        params.sample_size(200),
        shared.level(0.95),
        shared.bins(60),
    ],
    2000,
    cells,
    report,
    presets=[Preset("An effect made by the control", {"role": "collider", "effect": 0})],
    sample_panel=of_any_row(sliding.without_z),
    keywords="confounder, confounding, mediator, mediation, collider, bad controls, DAG, causal graph, back door",
)
