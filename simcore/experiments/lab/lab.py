"""The experiment whose model is typed."""

import math
from collections.abc import Sequence
from dataclasses import replace

from simcore.figure.headline import MOST
from simcore.figure.report import Formula, Panel, Report, Words, in_columns
from simcore.figure.results import Result
from simcore.figure.tables import result_table
from simcore.lab import scatter, settings
from simcore.lab.causes import diagram_panel
from simcore.lab.cells import cells
from simcore.lab.expectations import expected_of
from simcore.lab.formulas import formulas
from simcore.lab.notes import about_replications, about_rows_and_moments
from simcore.lab.reports import reported
from simcore.lab.results import overview, results_of
from simcore.lab.varying import Varying
from simcore.lab.watched import MOST_DRAWN, grouped, panel_of
from simcore.lab.why import findings
from simcore.model.parser import parse
from simcore.model.statements import Command, Setting, Show
from simcore.model.text import caption_text
from simcore.panels.words import printed
from simcore.study import shared, statistics
from simcore.study.experiment import Experiment, Progress
from simcore.study.settings import ModelParam

_FROM_THE_MODEL = "Theory comes from the model alone, and only where a rule gives it."


def _beside(first: Panel, others: Sequence[Panel]) -> list[Panel]:
    """The others stand in columns of up to three."""
    columns = math.ceil(len(others) / 3)
    placed = {panel.key: panel for panel in in_columns([first], *(others[index::columns] for index in range(columns)))}
    return [placed[panel.key] for panel in (first, *others)]


def _words(progress: Progress, notes: Sequence[str], lesson: Sequence[str | Formula]) -> Words:
    setup, process = progress.setup, progress.setup.cells[0].source
    typeset, plain = printed(process)
    offered = [f"{param.name} = {param.show(setup[param.key])}" for param in setup.own_params if param.in_gist]
    lines = [
        caption_text(one) for one in parse(setup["model"]).statements if not isinstance(one, Setting | Show | Command)
    ]
    return Words(
        equation=typeset,
        process="; ".join(lines),
        lesson=[*lesson, _FROM_THE_MODEL],
        notes=notes,
        gist=[plain[0], *offered[:1], f"n = {process.cost:,}"],
        why=findings(setup.cells[0], setup["model"], progress.has_time),
    )


def _with_reports(panels: Sequence[Panel], reports: Sequence[Result]) -> list[Panel]:
    """A report is what its model is about, so its number stands beside any of these panels."""
    keys = statistics.keys(*reports[:MOST])
    return [replace(panel, results=(*(panel.results or ())[: MOST - len(keys)], *keys)) for panel in panels]


def report(progress: Progress) -> Report:
    draws, labels = progress.draws["model"], settings.labels_of(progress.setup)
    expected = [one.labelled(labels) for one in expected_of(progress, draws)]
    results = [results_of(draws, one, progress["level"]) for one in expected]
    reports, varying = reported(progress, draws, labels), Varying(progress, labels)
    of_main_run = [*(result for own in results for result in own), *reports]
    if not progress.has_pictures:
        return Report([], [*of_main_run, *varying.results], [], Words())
    groups = grouped(list(zip(expected, results, strict=True))[:MOST_DRAWN])
    watched = [panel_of(progress, draws, group, alone=len(groups) == 1) for group in groups]
    by_key = {result.key: result for result in of_main_run}
    leads = [*reports, *(by_key[key] for panel in watched for key in panel.results or ())]
    curves, watched = varying.panels(leads, of_main_run), _with_reports(watched, reports)
    sample, lesson = scatter.sample_panel(progress, draws.count - 1)
    diagram = diagram_panel(progress.setup)
    # It takes the sample's place also where a scene has chosen its panels.
    first = replace(diagram, key=sample.key) if progress[settings.VIEW.key] == "diagram" else sample
    notes = about_rows_and_moments(draws, expected)
    if progress[settings.VIEW.key] == "intervals" and not any(one.has_interval for group in groups for one in group):
        notes.append(
            "Only a watched coefficient has intervals, or a number with an error: watch m = mean(x) se sd(x)/sqrt(n)."
        )
    if len(expected) > MOST_DRAWN:
        notes.append(f"The first {MOST_DRAWN} of {len(expected)} watched numbers are drawn.")
    tables = [result_table(one.title, own) for one, own in zip(expected, results, strict=True)]
    tables += [result_table("Of the whole run", reports)] if reports else []
    main = [*curves[:1], *watched]
    headline = list(
        dict.fromkeys([*statistics.keys(*reports), *(key for panel in main for key in panel.results or ())])
    )
    with_spreads = (own for key in headline[:MOST] for own in (key, key._replace(statistic="variance")))
    explained = [by_key[key] for key in dict.fromkeys(with_spreads) if key in by_key]
    return Report(
        panels=_beside(first, [*watched, *curves]),
        results=[*of_main_run, *varying.results],
        tables=[*tables, *varying.tables([key for panel in curves for key in panel.results or ()])],
        words=_words(progress, notes, [*formulas(explained), *lesson]),
        focus=(first.key, main[0].key) if first.diagram or len(main) == 1 else (main[0].key, main[1].key),
        headline=tuple(headline[:MOST]),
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
        settings.TABLE,
        settings.LEVEL,
        shared.bins(),
        settings.VIEW,
        settings.LEAD,
    ],
    10_000,
    cells,
    report,
    first_columns=(),
    brings=settings.params_of,
    undefined=about_replications,
    sample_panel=lambda progress, draws, row: scatter.sample_panel(progress, row)[0],
    keywords="type a model, simulation, logit, linear probability, regression to the mean, lagged dependent variable",
)
