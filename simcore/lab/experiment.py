"""A histogram and a table for each watched number of a typed model."""

import math
from collections.abc import Sequence
from dataclasses import replace

from betahat_resources import FOLDER
from simcore.engine.draws import Draws
from simcore.experiments import find
from simcore.figure.headline import MOST
from simcore.figure.marks import Rule
from simcore.figure.report import Axis, Limits, Panel, Report, Words, in_rows
from simcore.figure.results import Result
from simcore.figure.tables import result_table
from simcore.figure.theme import Role
from simcore.lab import settings
from simcore.lab.expectations import Expected, expectations
from simcore.lab.notes import about_replications, about_rows_and_moments
from simcore.lab.results import results_of
from simcore.model.parser import parse
from simcore.model.statements import Setting
from simcore.model.text import statement_text
from simcore.panels import histograms, samples
from simcore.panels.words import printed
from simcore.study import shared
from simcore.study.experiment import Experiment, Progress
from simcore.study.settings import ModelParam

EXAMPLES = FOLDER / "models"
_MOST_PANELS = 12
_LESSON = (
    "Each replication draws a sample from the model and fits it.",
    "Theory comes from the model alone, and only where a rule gives it. Elsewhere there is no curve.",
)


def _limits(alike: Sequence[Expected], bins: int) -> Limits:
    """No bar reaches past a bound, and a value that is often hit exactly lies in the middle of its bar."""
    ends = [end for one in alike for end in (*one.view, *([] if one.truth is None else [one.truth]))]
    (low, high), (least, most) = samples.padded(min(ends), max(ends), 0.02), alike[0].bounds
    if low < least < high or low < most < high:
        return max(low, least), min(high, most)
    atom = next((one.atom for one in alike if one.atom is not None and low < one.atom < high), None)
    width = (high - low) / bins
    shift = 0 if atom is None else (atom - low) % width - width / 2
    return low + shift, high + shift


def _panel(progress: Progress, draws: Draws, own: Expected, alike: Sequence[Expected], lead: Result) -> Panel:
    """Fits of the same term share its axis."""
    name, limits = own.watched.name, _limits(alike, progress["bins"])
    x = Axis(f"coefficient of {name}" if own.watched.fit else name, limits, share=f"{bool(own.watched.fit)} {name}")
    marks = histograms.theory_curve(own.law.shape)
    if own.truth is not None:
        marks.append(Rule("x", own.truth, role=Role.TRUTH, label="Truth", weight=0.7, tells=True))
    peak = min(histograms.peak_of(own.law), progress["bins"] / (limits[1] - limits[0] or 1))
    key = settings.column_of(own.watched)
    panel = histograms.density_panel(progress, key, own.title, draws[key], x, peak, marks, role=lead.role)
    return replace(panel, y=replace(panel.y, share=""), claims=histograms.claims(own.law.shape), results=(lead.key,))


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
    gist = [plain[0], f"n = {process.cost:,}"]
    lines = [statement_text(one) for one in parse(progress["model"]).statements if not isinstance(one, Setting)]
    notes = about_rows_and_moments(draws, expected)
    if len(expected) > _MOST_PANELS:
        notes.append(f"The first {_MOST_PANELS} of {len(expected)} watched numbers are drawn.")
    return Report(
        in_rows(*(panels[start : start + across] for start in range(0, len(panels), across))),
        [result for own in results for result in own],
        [result_table(one.title, own) for one, own in zip(expected, results, strict=True)],
        Words(typeset, "; ".join(lines), _LESSON, notes, gist),
        headline=tuple(own[0].key for own in results[:MOST]),
    )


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
    undefined=about_replications,
)


def any_experiment(name: str) -> Experiment:
    """A tab, or the one that has none."""
    return LAB if name.strip().lower() == LAB.name else find(name)
