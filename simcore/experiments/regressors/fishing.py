"""Searching until p is small finds effects that are not there, and exaggerates those that are."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from simcore.engine.draws import Column, Draws
from simcore.errors import InputError
from simcore.figure.marks import Curve, Histogram, Mark, Rule
from simcore.figure.report import Axis, BigNumber, Panel, Report, Row, in_columns
from simcore.figure.results import Result
from simcore.figure.theme import ESTIMATORS, Role
from simcore.lab.ladder import Ladder
from simcore.model.functions import MISSING
from simcore.modelled import params
from simcore.modelled.cells import Modelled, main_cell, rung
from simcore.modelled.readings import Readings, report_of
from simcore.modelled.searches import SEARCHES, one_study
from simcore.numbers import Range, percent, readable
from simcore.panels.samples import latest_value
from simcore.panels.words import Lesson, formula
from simcore.study import shared, statistics
from simcore.study.experiment import Experiment, Preset, Progress, Published, Setup
from simcore.study.settings import Choice, Follows, Number
from simcore.theory.predictions import Theory
from simcore.theory.significance import significant

_TRIES = (1, 2, 5, 10, 20, 50)
_WAYS = {  # its label, what is tried, and how
    "outcomes": (
        "Several outcomes",
        "outcomes",
        "Two groups are compared on each outcome, and the least p is reported.",
    ),
    "peeking": (
        "Peeking",
        "looks",
        "Two groups are compared at evenly spaced looks, from a fifth of the data on. The study stops at the first "
        "significant one.",
    ),
    "screening": (
        "Screening",
        "regressors",
        "The regressors with p below 0.25 are kept and fitted again (Freedman). p is that of the F test, and the "
        "estimate is that of x1.",
    ),
}


def cells(setup: Setup) -> list[Modelled]:
    way, n = setup["way"], setup["n"]
    most = n - 6 if way == "screening" else math.inf
    if setup["tries"] > most:
        raise InputError(f"With n = {n}, at most {most} regressors can be screened.", "tries")

    def sizes(tries: int) -> dict[str, float]:
        return {"groups": tries, "size": n} if way == "outcomes" else {}

    model = SEARCHES[way]
    only_p = "\n".join(line for line in model.splitlines() if not line.startswith("watch") or "found_p =" in line)
    ladder = [rung(setup, only_p, "tries", tries, **sizes(tries)) for tries in _TRIES if tries <= most]
    return [main_cell(setup, model, "", **sizes(setup["tries"])), *ladder]


def _shift(progress: Progress) -> float:
    return progress["effect"] / progress["sigma"] * math.sqrt(progress["n"] / 2)


def _theory(progress: Progress, tries: float) -> Theory:
    """Of the share that is significant."""
    if progress["way"] == "screening":
        return Theory(1 - progress["level"], "exact") if not (tries or progress["effect"]) else Theory()
    if progress["way"] == "peeking" and tries > 1:
        return Theory()
    return Theory(
        1 - (1 - significant(_shift(progress), 2 * progress["n"] - 2, progress["level"]).share) ** max(tries, 1),
        "exact",
    )


def _is_small(draws: Draws, name: str, level: float) -> Column:
    return statistics.column(draws, "p < 1 - level", p=f"watch.{name}_p", level=level)


def _named(result: Result, caption: str, role: Role = Role.SECOND) -> Result:
    return replace(result, key=result.key._replace(source="watch"), label=caption, caption=caption, role=role)


def _two_rows(
    progress: Progress, columns: Sequence[Column], x: Axis, bins: int, peaks: Sequence[float], second: str
) -> Panel:
    rows = [
        Row(name, role, (0, peak))
        for name, role, peak in zip(("One planned test", second), ESTIMATORS, peaks, strict=False)
    ]
    marks: list[Mark] = [
        Histogram(column, bins, progress.setup.goal, role=row.role, label=row.label, named="", row=place)
        for place, (column, row) in enumerate(zip(columns, rows, strict=True))
    ]
    return Panel("", "", x, Axis("", (0, 2), holds=False), marks, answer="x", rows=rows, titled_rows=True)


def _p_values(run: Readings, rates: Sequence[Result]) -> Panel:
    progress, tries = run.progress, run.progress["tries"]
    peak = max(20 * (rates[1].theory.value or 0.25), 1.5)
    columns = [run.draws[f"watch.{name}_p"] for name in ("planned", "found")]
    panel = _two_rows(progress, columns, Axis("p", (0, 1), closed=True), 20, (peak, peak), "After the search")
    marks = [
        Rule("x", 0, end=1 - progress["level"], role=Role.MISS, label="Significant", named="beside", weight=0.4),
        *panel.marks,
    ]
    if not progress["effect"]:
        marks.append(Curve(np.ones_like, role=Role.THEORY, label="Theory", row=0, weight=0.8))
    if not progress["effect"] and progress["way"] == "outcomes":
        marks.append(
            Curve(lambda p: tries * np.abs(1 - p) ** (tries - 1), role=Role.THEORY, label="Theory", row=1, weight=0.8)
        )
    newest = [
        BigNumber(f"{row.label}: this\xa0p", readable(latest_value(run.draws, column.name), 2), role=row.role)
        for row, column in zip(panel.rows, columns, strict=True)
    ]
    return replace(panel, key="p", title="All p-values", marks=marks, results=statistics.keys(*rates), newest=newest)


def _claims(run: Readings) -> tuple[Panel, list[Result]]:
    """The estimates that the search reports as significant."""
    progress, effect, planned = run.progress, run.progress["effect"], run.expected["watch.planned"]

    def among_claims(text: str) -> Column:
        names = {name: f"watch.{name}" for name in ("claimed", "found")}
        return statistics.column(run.draws, f"ifelse(claimed, {text}, none)", none=MISSING, effect=effect, **names)

    spread = planned.law.spread * (2 if progress["way"] == "peeking" else 1.1)
    x, peak = Axis("estimated effect", (effect - 4 * spread, effect + 4 * spread)), 0.5 / planned.law.spread
    panel = _two_rows(
        progress,
        [run.draws["watch.planned"], among_claims("found")],
        x,
        progress["bins"],
        (peak, peak),
        "Significant finds",
    )
    results = [
        _named(statistics.average(among_claims("abs(found)"), ("found", "size"), "", Theory()), "Mean size of a find")
    ]
    if effect:
        exact = significant(_shift(progress), 2 * progress["n"] - 2, progress["level"])
        known = progress["tries"] == 1 and progress["way"] != "screening"
        wrong, times = (Theory(value, "exact") if known else Theory() for value in exact[1:])
        results = [
            _named(
                statistics.average(among_claims("abs(found/effect)"), ("found", "exaggeration"), "", times),
                "A find is this many times the\xa0truth",
            ),
            _named(
                statistics.rate(among_claims("found*effect < 0"), ("found", "wrong_sign"), "", wrong),
                "Finds with the wrong\xa0sign",
            ),
        ]
    results = [replace(result, cause="nothing is significant") for result in results]
    marks = [*panel.marks, Rule("x", effect, role=Role.TRUTH, label="Truth", weight=0.7)]
    return replace(
        panel, key="estimates", title="What gets reported", marks=marks, results=statistics.keys(*results)
    ), results


def _lesson(progress: Progress) -> Lesson:
    alpha, tries = 1 - progress["level"], progress["tries"]
    lesson: Lesson = [_WAYS[progress["way"]][2]]
    if not progress["effect"]:
        lesson.append(f"There is no effect, so one planned test is significant {percent(alpha)} of the time.")
        if progress["way"] == "outcomes":
            lesson.append(formula(r"1 - (1 - \alpha)^{@} = @", tries, _theory(progress, tries), digits=3))
    return [*lesson, "Only a large estimate is significant. So where a test has little power, the finds exaggerate."]


def report(progress: Progress) -> Report:
    run, ladder, level = Readings(progress), Ladder(progress), progress["level"]
    rates = [
        _named(
            statistics.rate(_is_small(run.draws, name, level), (name, "rejection"), "", _theory(progress, tries)),
            caption,
            role,
        )
        for name, tries, caption, role in (
            ("planned", 0, "One planned test: significant", Role.SIMULATED),
            ("found", progress["tries"], "After the search: significant", Role.SECOND),
        )
    ]
    shares = [_is_small(draws, "found", level).moments.mean().value for draws in ladder.rungs]
    marks = ladder.series(shares, "After the search", Role.SECOND, [_theory(progress, k) for k in ladder.values])
    if not progress["effect"]:
        marks.append(Rule("y", 1 - level, role=Role.TEXTBOOK, label="Claimed", weight=0.8))
    tried = _WAYS[progress["way"]][1]
    y = Axis("significant", (0, 1.03), closed=True)
    growth = ladder.panel("tries", "The more tries", ladder.axis(tried, log=True), y, progress["tries"], marks, rates)
    estimates, sizes = _claims(run)
    tables, size = {"Share": rates, "Among the finds": sizes}, f"two groups of {progress['n']:,}"
    if progress["way"] == "screening":
        first = Theory() if progress["effect"] else Theory(progress["tries"] / (progress["n"] - 1), "exact")
        tables["Mean R²"], size = (
            [run.mean("watch.first_r2", "R² of all", first), run.mean("watch.second_r2", "R² of those kept")],
            "",
        )
    words = run.words(
        _lesson(progress),
        of=("y",) if progress["way"] == "screening" else ("a", "b"),
        gist=f"true effect {readable(progress['effect'])}",
        size=size,
    )
    return report_of(
        in_columns([_p_values(run, rates)], [growth, estimates]), tables, words, [*rates, sizes[0]], ("p", "estimates")
    )


def _size_for(way: str, n: int) -> int:
    return max(n, 100) if way == "screening" else n


EXPERIMENT = Experiment(
    "fishing",
    "Several regressors",
    6,
    "Fishing",
    "What if we search until p < 0.05?",
    [
        Number("tries", "Tries", 20, Range(1, 100, (1, 50), whole=True, log=True), in_gist=True),
        Choice("way", "Search by", "outcomes", {key: label for key, (label, *_) in _WAYS.items()}, in_bar=True),
        params.effect("effect", "True effect", 0, 1),
        params.noise(1),
        replace(params.sample_size(50, most=2000, typical=200), follows=Follows("way", _size_for)),
        replace(shared.level(0.95), display=False),
        shared.bins(),
    ],
    2000,
    cells,
    report,
    presets=[
        Preset("A small effect, exaggerated", {"effect": 0.1, "tries": 1}),
        Preset("Freedman (1983): screening", {"way": "screening", "n": 100, "tries": 50, "m": 1000}),
        Preset(
            "Simmons and others: peeking",
            {"way": "peeking", "tries": 41},
            published=Published("Simmons, Nelson and Simonsohn (2011)", {"watch.found.rejection": 0.221}),
        ),
        Preset(
            "Gelman and Carlin: the winner’s curse",
            {"tries": 1, "effect": 2, "sigma": 81, "n": 200},
            published=Published(
                "Gelman and Carlin (2014)", {"watch.found.exaggeration": 9.7, "watch.found.wrong_sign": 0.24}
            ),
        ),
    ],
    sample_panel=one_study,
    keywords="p-hacking, multiple testing, multiple comparisons, data dredging, optional stopping, stepwise, "
    "winner’s curse, publication bias, type M error, type S error, Freedman’s paradox, false positives",
)
