"""The same control removes a bias, hides an effect, or makes a bias, by its place among the causes."""

from dataclasses import replace

from simcore.experiments import shared
from simcore.experiments.cells import cell_for
from simcore.experiments.reports import compared, estimates, of_any_row, report_of, tables_of
from simcore.experiments.settings import Choice
from simcore.experiments.setup import Experiment, Preset, Progress, Setup, Written
from simcore.experiments.words import Lesson, words
from simcore.figure.report import Panel, Report, in_columns
from simcore.numbers import Range
from simcore.pictures.diagram import diagram
from simcore.pictures.partialling import partialling

_PROCESSES = {
    "confounder": "z = normal(0, 1)\nx = pull*z + normal(0, 1)\ny = effect*x + pull*z + normal(0, 1)",
    "mediator": "x = normal(0, 1)\nz = pull*x + normal(0, 1)\ny = effect*x + pull*z + normal(0, 1)",
    "collider": "x = normal(0, 1)\ny = effect*x + normal(0, 1)\nz = pull*x + pull*y + normal(0, 1)",
}
FITS = """

alone = ols(y ~ x)  # Without z
both = ols(y ~ x + z)  # With z
watch x truth effect{through_z}  # slope

show partialling(both, x)
show diagram()
show histogram(x)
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


def model(setup: Setup) -> Written:
    return Written(
        _PROCESSES[setup["role"]] + FITS.format(through_z=" + pull^2" if setup["role"] == "mediator" else "")
    )


def _diagram(progress: Progress) -> Panel:
    """x and y keep their places, so that only the arrows change."""
    panel, places = diagram(progress.simulation(), f"z is a {progress['role']}"), {"x": 1j, "y": 1 + 1j, "z": 0.5 + 0j}
    assert panel.diagram is not None
    nodes = tuple(node._replace(place=places[node.name]) for node in panel.diagram.nodes)
    return replace(panel, diagram=panel.diagram._replace(nodes=nodes, captions=(), size=1.6))


def _sample(progress: Progress, row: int | None = None) -> Panel:
    return partialling(progress.simulation(), "both", "x", progress["slide"], row)


def report(progress: Progress) -> Report:
    rivals = progress.simulation().of_term("x")
    lesson: Lesson = [
        _lesson(progress["role"], progress["pull"], progress["effect"]),
        "The truth is what y does when x is raised by 1. In all three cases z moves with x and with y"
        ", so the data alone cannot tell which it is."
        if progress["pull"] > 0 and progress["effect"] >= 0
        else "The truth is what y does when x is raised by 1.",
    ]
    panels = in_columns([_diagram(progress), _sample(progress)], [estimates(rivals)])
    said = words(progress, lesson, gist=f"z is a {progress['role']}")
    return report_of(panels, tables_of(rivals), said, compared(rivals, "mean"), ("diagram", "estimates"))


EXPERIMENT = Experiment(
    name="controls",
    chapter="Causes",
    position=1,
    title="Controls",
    question="Should we control for z?",
    params=[
        shared.departure("pull", "Arrows at z", 1, Range(-100, 100, (0, 2)), "arrows at z"),
        Choice("role", "z is a", "confounder", {role: role.capitalize() for role in _PROCESSES}, in_bar=True),
        shared.SLIDE,
        shared.effect("effect", "x on y, directly", 0.5),
        shared.sample_size(200),
        shared.level(0.95),
        shared.bins(60),
    ],
    m=2000,
    model=model,
    cells=lambda setup: [cell_for(setup)],
    report=report,
    sample_panel=of_any_row(_sample),
    presets=[Preset("An effect made by the control", {"role": "collider", "effect": 0})],
    keywords="confounder, confounding, mediator, mediation, collider, bad controls, DAG, causal graph, back door",
)
