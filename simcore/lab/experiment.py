"""A histogram and a table for each watched number of a typed model."""

import math
from collections.abc import Sequence
from dataclasses import replace

from betahat_resources import FOLDER
from simcore.engine.draws import Draws
from simcore.errors import quoted
from simcore.experiments import find
from simcore.figure.marks import Rule
from simcore.figure.report import Axis, Panel, Report, Words, in_rows
from simcore.figure.results import Result
from simcore.figure.tables import result_table
from simcore.figure.theme import Role
from simcore.lab import settings
from simcore.lab.expectations import Expected, expectations
from simcore.lab.results import results_of
from simcore.numbers import readable
from simcore.panels import histograms, samples
from simcore.panels.words import printed
from simcore.study import shared
from simcore.study.experiment import Experiment, Progress, about_undefined
from simcore.study.settings import ModelParam

EXAMPLES = FOLDER / "models"
_MOST_PANELS = 12
_LESSON = (
    "Each replication draws a sample from the model and fits it.",
    "Theory comes from the model alone, and only where a rule gives it. Elsewhere there is no curve.",
)


def _panel(progress: Progress, draws: Draws, own: Expected, alike: Sequence[Expected], lead: Result) -> Panel:
    """Fits of the same term share its axis."""
    ends = [end for one in alike for end in (*one.view, *([] if one.truth is None else [one.truth]))]
    name, limits = own.watched.name, samples.padded(min(ends), max(ends), 0.02)
    x = Axis(f"coefficient of {name}" if own.watched.fit else name, limits, share=f"{bool(own.watched.fit)} {name}")
    marks = histograms.theory_curve(own.law.shape)
    if own.truth is not None:
        marks.append(Rule("x", own.truth, role=Role.TRUTH, label="Truth", weight=0.7, tells=True))
    peak = min(histograms.peak_of(own.law), progress["bins"] / (limits[1] - limits[0] or 1))
    key = settings.column_of(own.watched)
    panel = histograms.density_panel(progress, key, own.title, draws[key], x, peak, marks)
    return replace(panel, y=replace(panel.y, share=""), claims=histograms.claims(own.law.shape), results=(lead.key,))


def _notes(draws: Draws, expected: Sequence[Expected]) -> list[str]:
    notes = []
    for estimator in draws.cell.process.estimators:
        if (column := f"{estimator.name}.dropped") in draws.names and (rows := draws[column].moments.mean().value):
            share = f"{readable(rows, 3)} of {draws.cell.source.cost:,} rows"
            notes.append(f"{quoted(estimator.name)} drops {share} on average, since a value is undefined there.")
    for order, moment in ((1, "mean"), (2, "variance")):
        if titles := [quoted(one.title) for one in expected if order - 1 < max(one.law.tails.index, 0.5) <= order]:
            notes.append(f"A {moment} may not exist for {', '.join(titles)}, so the median leads.")
    if len(expected) > _MOST_PANELS:
        notes.append(f"The first {_MOST_PANELS} of {len(expected)} watched numbers are drawn.")
    return notes


def report(progress: Progress) -> Report:
    (draws,) = progress.draws.values()
    expected, process = expectations(draws.cell), draws.cell.source
    results = [results_of(draws, one, progress["level"]) for one in expected]
    panels = []
    for one, own in list(zip(expected, results, strict=True))[:_MOST_PANELS]:
        alike = [other for other in expected if other.watched.name == one.watched.name]
        panels.append(_panel(progress, draws, one, alike if one.watched.fit else [one], own[0]))
    across = 1 if len(panels) < 4 else math.ceil(len(panels) / 4) if len(panels) > 8 else 2
    typeset, plain = printed(process)
    gist = f"{plain[0]}, n = {process.cost:,}"
    return Report(
        in_rows(*(panels[start : start + across] for start in range(0, len(panels), across))),
        [result for own in results for result in own],
        [result_table(one.title, own) for one, own in zip(expected, results, strict=True)],
        Words(typeset, "; ".join(plain), _LESSON, _notes(draws, expected), gist),
        headline=tuple(own[0].key for own in results[:4]),
    )


def _undefined(progress: Progress) -> list[str]:
    (draws,) = progress.draws.values()
    notes = []
    for one in expectations(draws.cell):
        estimate, error = (settings.column_of(one.watched, what) for what in ("estimate", "se"))
        known = draws[estimate].moments.count
        notes += about_undefined(one.title, draws.count - known, draws.count)
        if error in draws.names:
            notes += about_undefined(one.title, known - draws[error].moments.count, draws.count, "standard error")
    return notes


LAB = Experiment(
    "lab",
    "Lab",
    1,
    "Lab",
    "What does this model give?",
    [
        ModelParam("model", "Model", (EXAMPLES / "schooling.model").read_text("utf-8"), in_words=True),
        settings.LEVEL,
        shared.bins(),
    ],
    10_000,
    settings.cells,
    report,
    first_columns=(),
    brings=settings.params_of,
    undefined=_undefined,
)


def any_experiment(name: str) -> Experiment:
    """A tab, or the one that has none."""
    return LAB if name.strip().lower() == LAB.name else find(name)
