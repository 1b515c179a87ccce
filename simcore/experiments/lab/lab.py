"""The experiment whose model is typed."""

import math
from collections.abc import Sequence
from dataclasses import replace

from simcore.figure.headline import MOST
from simcore.figure.report import Panel, Report, Words, in_columns
from simcore.figure.tables import result_table
from simcore.lab import scatter, settings
from simcore.lab.causes import diagram_panel
from simcore.lab.expectations import expectations
from simcore.lab.notes import about_replications, about_rows_and_moments
from simcore.lab.results import overview, results_of
from simcore.lab.watched import MOST_DRAWN, grouped, panel_of
from simcore.model.parser import parse
from simcore.model.statements import Setting
from simcore.model.text import caption_text
from simcore.panels.words import printed
from simcore.study import shared
from simcore.study.experiment import Experiment, Progress
from simcore.study.settings import ModelParam

_LESSON = (
    "Each replication draws a sample from the model and fits it.",
    "Theory comes from the model alone, and only where a rule gives it. Elsewhere there is no curve.",
)


def _beside(first: Panel, others: Sequence[Panel]) -> list[Panel]:
    """The others stand in columns of up to three."""
    columns = math.ceil(len(others) / 3)
    placed = {panel.key: panel for panel in in_columns([first], *(others[index::columns] for index in range(columns)))}
    return [placed[panel.key] for panel in (first, *others)]


def _words(progress: Progress, notes: Sequence[str], lesson: Sequence[str]) -> Words:
    setup, process = progress.setup, progress.setup.cells[0].source
    typeset, plain = printed(process)
    offered = [f"{param.name} = {param.show(setup[param.key])}" for param in setup.own_params if param.in_gist]
    lines = [caption_text(one) for one in parse(setup["model"]).statements if not isinstance(one, Setting)]
    return Words(
        typeset, "; ".join(lines), [*_LESSON, *lesson], notes, [plain[0], *offered[:1], f"n = {process.cost:,}"]
    )


def report(progress: Progress) -> Report:
    (draws,) = progress.draws.values()
    expected = expectations(draws.cell, progress.has_pictures)
    results = [results_of(draws, one, progress["level"]) for one in expected]
    if not progress.has_pictures:
        return Report([], [result for own in results for result in own], [], Words())
    groups = grouped(list(zip(expected, results, strict=True))[:MOST_DRAWN])
    watched = [panel_of(progress, draws, group, alone=len(groups) == 1) for group in groups]
    sample, lesson = scatter.sample_panel(progress, draws.count - 1)
    diagram = diagram_panel(progress.setup)
    # It takes the sample's place also where a scene has chosen its panels.
    first = replace(diagram, key=sample.key) if progress[settings.VIEW.key] == "diagram" else sample
    notes = about_rows_and_moments(draws, expected)
    if progress[settings.VIEW.key] == "intervals" and not any(one.has_interval for group in groups for one in group):
        notes.append(
            "Only a watched coefficient has intervals, as in: watch x truth 1, and only if its errors give them."
        )
    if len(expected) > MOST_DRAWN:
        notes.append(f"The first {MOST_DRAWN} of {len(expected)} watched numbers are drawn.")
    return Report(
        _beside(first, watched),
        [result for own in results for result in own],
        [result_table(one.title, own) for one, own in zip(expected, results, strict=True)],
        _words(progress, notes, lesson),
        focus=(first.key, watched[0].key) if first.diagram or len(watched) == 1 else (watched[0].key, watched[1].key),
        headline=tuple(key for panel in watched for key in panel.results or ())[:MOST],
        overview=[overview(expected, results)],
        margin=[replace(diagram, title="")],
    )


EXPERIMENT = Experiment(
    "lab",
    "Lab",
    1,
    "Lab",
    "What does this model give?",
    [
        ModelParam("model", "Model", (settings.EXAMPLES / "schooling.model").read_text("utf-8"), in_words=True),
        settings.LEVEL,
        shared.bins(),
        settings.VIEW,
        settings.LEAD,
    ],
    10_000,
    settings.cells,
    report,
    first_columns=(),
    brings=settings.params_of,
    undefined=about_replications,
    sample_panel=lambda progress, draws, row: scatter.sample_panel(progress, row)[0],
    keywords="type a model, simulation, logit, linear probability, regression to the mean, lagged dependent variable",
)
