"""Searching until p is small finds effects that are not there, and exaggerates those that are."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from simcore.engine.draws import Column, Draws
from simcore.errors import InputError
from simcore.experiments import shared
from simcore.experiments.cells import cell_for
from simcore.experiments.regressors.searches import SEARCHES, one_study
from simcore.experiments.reports import (
    leading,
    report_of,
)
from simcore.experiments.settings import Choice, Follows, Number
from simcore.experiments.setup import Experiment, Preset, Progress, Published, Setup, Written
from simcore.experiments.words import Lesson, formula, words
from simcore.figure.marks import Rule
from simcore.figure.report import (
    Axis,
    BigNumber,
    Panel,
    Report,
    in_columns,
)
from simcore.figure.results import Result
from simcore.figure.theme import Role
from simcore.model import expressions
from simcore.model.functions import MISSING
from simcore.numbers import Range, percent, readable
from simcore.pictures import curves
from simcore.pictures.histograms import histogram, pvalues
from simcore.results import statistics
from simcore.results.cells import ModelCell, as_rung
from simcore.theory import distributions
from simcore.theory.predictions import Prediction, Theory, exactly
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


SHOWN = """
show pvalues(planned_p, found_p)
show histogram(planned, found)
"""


def _text(setup: Setup, tries: int) -> str:
    """With several outcomes, a group of rows is one of them."""
    sizes = f"groups = {tries}\nsize = {setup['n']}\n" if setup["way"] == "outcomes" else ""
    return sizes + SEARCHES[setup["way"]]


def cells(setup: Setup) -> list[ModelCell]:
    most = setup["n"] - 6 if setup["way"] == "screening" else math.inf
    if setup["tries"] > most:
        raise InputError(f"With n = {setup['n']}, at most {most} regressors can be screened.", "tries")

    def rung(tries: int) -> ModelCell:
        only_p = (
            line for line in _text(setup, tries).splitlines() if not line.startswith("watch") or "found_p =" in line
        )
        return as_rung(cell_for(setup, "\n".join(only_p), numbers={"tries": tries}), "tries", tries)

    return [cell_for(setup), *(rung(tries) for tries in _TRIES if tries <= most)]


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


def _named(result: Result, caption: str, role: Role = Role.SECOND) -> Result:
    return replace(result, key=result.key._replace(source="watch"), label=caption, caption=caption, role=role)


def _significant(progress: Progress, draws: Draws, name: str, tries: float) -> Result:
    is_small = statistics.column(draws, "p < 1 - level", p=f"watch.{name}_p", level=progress["level"])
    return statistics.rate(is_small, (name, "rejection"), "", _theory(progress, tries))


def _p_values(progress: Progress, rates: Sequence[Result]) -> Panel:
    """Without an effect one p is uniform, and the least of several has a beta law."""
    simulation, ps = progress.simulation(), []
    for name, role, tries in (("planned", Role.SIMULATED, 1), ("found", Role.SECOND, progress["tries"])):
        is_known = not progress["effect"] and (name == "planned" or progress["way"] == "outcomes")
        ps.append(
            simulation[f"watch.{name}_p"].but(
                role=role, prediction=Prediction(shape=_least_of(tries) if is_known else None)
            )
        )
    numbers = [
        BigNumber(
            f"{one.label}: this\xa0p", readable(statistics.latest_value(one.draws, one.watched.key), 2), role=one.role
        )
        for one in ps
    ]
    return leading(replace(pvalues(ps), newest=numbers), "p", *rates)


def _least_of(count: int) -> distributions.Shape:
    """Uniform values."""
    return distributions.Shape(
        lambda p: count * np.abs(1 - p) ** (count - 1), lambda share: 1 - (1 - share) ** (1 / count), "exact"
    )


def _claims(progress: Progress) -> tuple[Panel, list[Result]]:
    """The estimates that the search reports as significant."""
    planned, effect = progress.simulation()["watch.planned"].but(role=Role.SIMULATED), progress["effect"]

    def among_claims(text: str) -> expressions.Expr:
        names = {name: f"watch.{name}" for name in ("claimed", "found")}
        return statistics.filled_in(f"ifelse(claimed, {text}, none)", none=MISSING, effect=effect, **names)

    def column(text: str) -> Column:
        return statistics.derived(planned.draws, among_claims(text))

    finds = planned.but(
        label="Significant finds", role=Role.SECOND, parts={"estimate": among_claims("found")}, prediction=Prediction()
    )
    reach = 4 * planned.expected.spread * (2 if progress["way"] == "peeking" else 1.1)
    panel = histogram(
        [planned, finds], "What gets reported", x=Axis("estimated effect", (effect - reach, effect + reach))
    )
    results = [_named(statistics.average(column("abs(found)"), ("found", "size"), "", Theory()), "Mean size of a find")]
    if effect:
        exact = significant(_shift(progress), 2 * progress["n"] - 2, progress["level"])
        known = progress["tries"] == 1 and progress["way"] != "screening"
        wrong, times = (Theory(value, "exact") if known else Theory() for value in exact[1:])
        results = [
            _named(
                statistics.average(column("abs(found/effect)"), ("found", "exaggeration"), "", times),
                "A find is this many times the\xa0truth",
            ),
            _named(
                statistics.rate(column("found*effect < 0"), ("found", "wrong_sign"), "", wrong),
                "Finds with the wrong\xa0sign",
            ),
        ]
    results = [replace(result, cause="nothing is significant") for result in results]
    return leading(panel, "estimates", *results), results


def _stated(setup: Setup) -> dict[str, str]:
    effect, sigma, tries = readable(setup["effect"]), readable(setup["sigma"]), setup["tries"]
    if setup["way"] == "screening":
        return {
            f"y = {effect}·x1 + N(0, {sigma}²)": rf"y = {effect}\,x_1 + N(0, {sigma}^2)",
            f"{tries} regressors x ~ N(0, 1)": rf"\text{{{tries} regressors}}\ x \sim N(0, 1)",
        }
    tried = f"{tries} {_WAYS[setup['way']][1][: None if tries > 1 else -1]}"
    return {
        f"untreated ~ N(0, {sigma}²)": rf"\text{{untreated}} \sim N(0, {sigma}^2)",
        f"treated ~ N({effect}, {sigma}²)": rf"\text{{treated}} \sim N({effect}, {sigma}^2)",
        f"a t test at each of {tried}": rf"\text{{a t test at each of {tried}}}",
    }


def _lesson(progress: Progress) -> Lesson:
    alpha, tries = 1 - progress["level"], progress["tries"]
    lesson: Lesson = [_WAYS[progress["way"]][2]]
    if not progress["effect"]:
        lesson.append(f"There is no effect, so one planned test is significant {percent(alpha)} of the time.")
        if progress["way"] == "outcomes":
            lesson.append(formula(r"1 - (1 - \alpha)^{@} = @", tries, _theory(progress, tries), digits=3))
    return [*lesson, "Only a large estimate is significant. So where a test has little power, the finds exaggerate."]


def report(progress: Progress) -> Report:
    simulation, ladder, level = progress.simulation(), progress.ladder, progress["level"]
    rates = [
        _named(_significant(progress, simulation.draws, "planned", 0), "One planned test: significant", Role.SIMULATED),
        _named(_significant(progress, simulation.draws, "found", progress["tries"]), "After the search: significant"),
    ]
    shares = [
        _significant(progress, rung.draws, "found", tries)
        for rung, tries in zip(ladder.rungs, ladder.values, strict=True)
    ]
    claimed = [] if progress["effect"] else [Rule("y", 1 - level, role=Role.TEXTBOOK, label="Claimed", weight=0.8)]
    x, y = curves.x_axis(ladder, _WAYS[progress["way"]][1], is_log=True), Axis("significant", (0, 1.03), closed=True)
    growth = curves.curve(
        ladder, [curves.series_from(shares, "After the search", Role.SECOND)], "The more tries", x, y, rates, claimed
    )
    reported, sizes = _claims(progress)
    tables, size = {"Share": rates, "Among the finds": sizes}, f"two groups of {progress['n']:,}"
    if progress["way"] == "screening":
        known = {} if progress["effect"] else {"mean": exactly(progress["tries"] / (progress["n"] - 1))}
        first, second = simulation["watch.first_r2"].but(known=known), simulation["watch.second_r2"]
        tables["Mean R²"], size = [one.result("mean", one.label, one.label) for one in (first, second)], ""
    said = words(
        progress, _lesson(progress), f"true effect {readable(progress['effect'])}", size, _stated(progress.setup)
    )
    panels = in_columns([_p_values(progress, rates)], [replace(growth, key="tries"), reported])
    return report_of(panels, tables, said, [*rates, sizes[0]], ("p", "estimates"))


def _size_for(way: str, n: int) -> int:
    return max(n, 100) if way == "screening" else n


EXPERIMENT = Experiment(
    name="fishing",
    chapter="Several regressors",
    position=6,
    title="Fishing",
    question="What if we search until p < 0.05?",
    params=[
        Number("tries", "Tries", 20, Range(1, 100, (1, 50), whole=True, log=True), in_gist=True),
        Choice("way", "Search by", "outcomes", {key: label for key, (label, *_) in _WAYS.items()}, in_bar=True),
        shared.effect("effect", "True effect", 0, 1),
        shared.noise(1),
        replace(shared.sample_size(50, most=2000, typical=200), follows=Follows("way", _size_for)),
        replace(shared.level(0.95), display=False),
        shared.bins(),
    ],
    m=2000,
    model=lambda setup: Written(_text(setup, setup["tries"]) + SHOWN),
    cells=cells,
    report=report,
    sample_panel=one_study,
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
    keywords="p-hacking, multiple testing, multiple comparisons, data dredging, optional stopping, stepwise, "
    "winner’s curse, publication bias, type M error, type S error, Freedman’s paradox, false positives",
)
