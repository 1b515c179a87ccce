"""Three bootstraps and the permutation test, beside the classical answer."""

from dataclasses import replace

import numpy as np

from simcore.engine.arrays import Columns, Floats
from simcore.engine.cells import Cell
from simcore.engine.draws import Column
from simcore.engine.summaries import Estimate
from simcore.estimators.resampling import Method, Resampler, refit
from simcore.figure.marks import Curve, Histogram, Mark, Rule
from simcore.figure.report import Axis, Panel, Report, Table, in_rows
from simcore.figure.tables import result_table
from simcore.figure.theme import Role
from simcore.numbers import digits_for, percent, readable
from simcore.panels import observed
from simcore.panels.histograms import density_top, newest
from simcore.panels.words import Lesson, formula
from simcore.study.experiment import Counter, Experiment, Progress, Setup
from simcore.study.line import BINS
from simcore.study.statistics import result
from simcore.theory import distributions
from simcore.theory.line import Theory

_BOOTSTRAPS: tuple[Method, ...] = ("pairs", "residual", "wild")


def cells(setup: Setup) -> list[Cell[Resampler]]:
    model, term = observed.model_and_term(setup)
    methods: list[Method] = [*_BOOTSTRAPS, "permutation"]
    resamplers = [Resampler(model, method, term, method == "permutation" and not model.intercept) for method in methods]
    return [Cell(resampler.method, resampler, setup["seed"], refit, (resampler,)) for resampler in resamplers]


def _as_extreme(columns: Columns, observed: float) -> Floats:
    return np.heaviside(np.abs(columns["t"]) - abs(observed) * (1 - 1e-9), 1)  # a tie must survive rounding


def _panel(
    progress: Progress, column: Column, title: str, x: Axis, shape: distributions.Shape | None, rules: list[Mark]
) -> Panel:
    bins, goal, (low, high) = progress["bins"], progress.setup.goal, x.limits
    peak = float(shape.density(np.linspace(low, high, 41)).max()) if shape else 1 / (high - low or 1)
    marks: list[Mark] = [Histogram(column, bins, goal, role=Role.SIMULATED, label="Resampled")]
    if shape:
        marks.append(Curve(shape.density, role=Role.THEORY, label="Classical t curve"))
    y = Axis("density", (0, density_top(1.1 * peak, (low, high if high > low else low + 1), bins, goal)), share=x.share)
    return Panel(column.cell.name, title, x, y, [*marks, *rules, newest(column, label="")], answer="x")


def report(progress: Progress) -> Report:
    resampler, level = progress.setup.cells[0].process, progress["level"]
    fit, term = resampler.model.fit, resampler.term
    classical = fit.coefficients(level)
    estimate, se, t, p = (float(v[term]) for v in (classical.estimate, classical.se, classical.t, classical.p))
    errors = [observed.bootstrap_se(progress.draws[method]) for method in _BOOTSTRAPS]
    reach = 4.5 * max(error.theory.value or 0 for error in errors)
    x = Axis(f"coefficient of {fit.terms[term]}", (estimate - reach, estimate + reach), share="slope")
    curve = distributions.student(fit.df).placed(estimate, se) if se > 0 else None
    intervals, panels, results = list[tuple[str, float, float]](), [], [*errors]
    for method in _BOOTSTRAPS:
        slopes = progress.draws[method]["slope"]
        low, high = slopes.quantiles(np.array([1 - level, 1 + level]) / 2)
        intervals.append((method, low, high))
        results += [
            result(slopes, f"slope.{name}", name, Estimate(end), Theory())
            for name, end in (("ci_low", low), ("ci_high", high))
        ]
        rules: list[Mark] = [
            Rule("x", end, role=Role.SECOND, label=f"{percent(level)} percentile interval") for end in (low, high)
        ]
        panels.append(_panel(progress, slopes, f"{method.capitalize()} bootstrap", x, curve, rules))
    intervals.append(("classical", classical.low[term], classical.high[term]))

    shuffled = progress.draws["permutation"]
    extreme = shuffled.derive(_as_extreme, t)
    share, count = extreme.moments.rate(), extreme.moments.count
    chance = Estimate((share.value * count + 1) / (count + 1), share.error)  # the observed order counts as one
    test = result(extreme, "slope.p", "permutation p", chance, observed.resampling_limit(resampler, p))
    far = min(max(4.5, 1.1 * abs(np.nan_to_num(t))), 12)
    rules = [Rule("x", t, role=Role.MISS, label=f"Observed t = {readable(t, 3)}")]
    null = distributions.student(fit.df) if fit.df else None
    panels.append(
        _panel(progress, shuffled["t"], "Permutation test", Axis("t if there were no effect", (-far, far)), null, rules)
    )

    if abs(t) > far:
        panels[-1] = replace(panels[-1], note="The observed t is off the axis.")
    header = (f"{percent(level)} interval", "from", "to")
    rows = [(name, *(readable(end, digits_for(end, se / 3)) for end in ends)) for name, *ends in intervals]
    lesson: Lesson = [
        "The bootstrap treats the sample as the population. Pairs draws whole rows. Residual keeps x and draws the "
        f"{'' if fit.intercept else 'centred '}residuals with replacement, which assumes equal noise"
        f"{' and gives the classical standard error' if fit.intercept else ''}. "
        "Wild keeps each residual with its x and flips its sign at random, which gives the HC1 error.",
        formula(r"y^* = \hat y \pm e\,\sqrt{\frac{n}{n - k}}"),
        "The permutation test shuffles what the model without this term leaves unexplained, "
        f"{'' if fit.intercept else 'and with no intercept flips its signs at random too, '}so any effect is chance.",
        formula(r"p = \frac{1 + \text{as extreme}}{1 + m}"),
    ]
    tables = [result_table("Method", [*errors, test]), Table(header, rows, exact=[header, *intervals])]
    words = observed.data_words(resampler.model, lesson, fit.notes())
    headline = (errors[0].name, test.name)
    return Report(in_rows(panels[:2], panels[2:]), [*results, test], tables, words, ("pairs", "permutation"), headline)


EXPERIMENT = Experiment(
    "resample",
    "Your data",
    2,
    "Resample",
    "What would we find if the study were repeated?",
    [*observed.MODEL_PARAMS, BINS],
    5000,
    cells,
    report,
    presets=observed.PRESETS,
    counter=Counter("m", "resamples"),
)
