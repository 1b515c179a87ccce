"""Three bootstraps and the permutation test, beside the classical answer."""

from dataclasses import replace

import numpy as np

from simcore.engine.cells import Cell
from simcore.engine.summaries import Estimate
from simcore.estimators.data.regression import Regression
from simcore.estimators.data.resampling import Method, Resampler
from simcore.experiments import shared
from simcore.experiments.setup import Counter, Experiment, Progress, Setup
from simcore.experiments.words import Lesson, formula
from simcore.experiments.your_data import fitted, observed
from simcore.figure.marks import Rule
from simcore.figure.report import Axis, Panel, Report, in_rows
from simcore.figure.results import Result
from simcore.figure.tables import interval_table, result_table
from simcore.figure.theme import Role
from simcore.numbers import percent, readable
from simcore.results import statistics
from simcore.theory import distributions
from simcore.theory.resampling import resampling_limit


def _bootstraps(setup: Setup) -> tuple[Method, ...]:
    """Residuals cannot move between clusters that differ in size."""
    return ("pairs", "wild") if setup["cluster"] else ("pairs", "residual", "wild")


def cells(setup: Setup) -> list[Cell[Resampler]]:
    """Only least squares has residuals that can be moved about."""
    methods: tuple[Method, ...] = (*_bootstraps(setup), "permutation") if setup["method"] == "ols" else ("pairs",)
    return [observed.resampling_cell(setup, method) for method in methods]


def _permutation(progress: Progress, resampler: Resampler, t: float, p: float) -> tuple[Result, Panel]:
    shuffled, df = progress.draws["permutation"], resampler.model.fit.test_df
    extreme = statistics.column(shuffled, "abs(t) >= least", least=abs(t) * (1 - 1e-9))  # a tie must survive rounding
    share, count = extreme.tally.rate(), extreme.tally.defined
    chance = Estimate((share.value * count + 1) / (count + 1), share.error)  # the observed order counts as one
    test = statistics.result(
        extreme, ("slope", "p"), "permutation p", chance, resampling_limit(resampler, p), count=count
    )
    clustered = resampler.model.fit.clusters
    test = statistics.captioned(test, "p by flipping clusters" if clustered else "p by permutation")
    test = replace(test, subject=observed.subject_of(resampler), at_floor=count > 0 and share.value == 0)
    far = min(max(4.5, 1.1 * abs(np.nan_to_num(t))), 12)
    rule = Rule("x", t, role=Role.SAMPLE, label=f"Observed t = {readable(t, 3)}")
    x, null = Axis("t if there were no effect", (-far, far)), distributions.student(df) if df else None
    panel = observed.resampled_panel(
        progress, shuffled["t"], "Flipping clusters" if clustered else "Permutation test", x, null, [rule], [test]
    )
    return test, replace(panel, note="The observed t is off the axis.") if abs(t) > far else panel


def _lesson(fit: Regression) -> Lesson:
    chance, intercept = formula(r"p = \frac{1 + \text{as extreme}}{1 + m}"), fit.intercept or bool(fit.effects)
    if fit.family:
        return [
            "The bootstrap treats the sample as the population. "
            f"It draws whole {'clusters' if fit.clusters else 'rows'}. "
            "The other ways move residuals about, which would give responses that this method cannot have."
        ]
    if fit.clusters:
        return [
            f"The bootstrap treats the {fit.clusters.size:,} clusters as the population. Pairs draws whole "
            "clusters. Wild flips the signs of a cluster’s residuals together, which gives the clustered error.",
            "The test flips in the same way what the model without this term leaves unexplained.",
            chance,
        ]
    exact = intercept and not fit.is_weighted
    return [
        "The bootstrap treats the sample as the population. Pairs draws whole rows. Residual keeps x and draws the "
        f"{'' if exact else 'centred '}residuals with replacement, which assumes equal noise"
        f"{' and gives the classical standard error' if exact else ''}. "
        "Wild keeps each residual with its x and flips its sign at random, which gives the HC1 error.",
        formula(r"y^* = \hat y \pm e\,\sqrt{\frac{n}{n - k}}"),
        "The permutation test shuffles what the model without this term leaves unexplained, "
        f"{'' if intercept else 'and with no intercept flips its signs at random too, '}so any effect is chance.",
        chance,
    ]


def report(progress: Progress) -> Report:
    resampler, level = progress.setup.cells[0].model, progress["level"]
    fit, term = resampler.model.fit, resampler.term
    classical = fit.coefficients(level)
    estimate, se, t, p = (float(v[term]) for v in (classical.estimate, classical.se, classical.t, classical.p))
    methods = [name for name in progress.draws if name != "permutation"]
    errors = [observed.bootstrap_se(progress.draws[method]) for method in methods]
    reach = 4.5 * max(error.theory.value or 0 for error in errors) or 4.5 * se
    x = Axis(f"coefficient of {fit.terms[term]}", (estimate - reach, estimate + reach), share="slope")
    law = distributions.normal() if fit.uses_normal else distributions.student(fit.test_df)
    curve = law.placed(estimate, se) if se > 0 else None
    intervals, panels, results = list[tuple[str, float, float]](), [], [*errors]
    for method, error in zip(methods, errors, strict=True):
        slopes = progress.draws[method]["slope"]
        low, high = ends = observed.percentile_interval(
            progress.draws[method]["limit"] if fit.family else slopes, level
        )
        intervals.append((method, low.value, high.value))
        results += ends
        rules = [Rule("x", end.value, role=Role.SECOND, label=f"{percent(level)} interval") for end in ends]
        title = f"{method.capitalize()} bootstrap"
        panels.append(observed.resampled_panel(progress, slopes, title, x, curve, rules, [error]))
    intervals.append((fit.kind_used("classical"), classical.low[term], classical.high[term]))
    said = observed.data_words(resampler.model, _lesson(fit), fit.notes())
    if fit.family:
        tables = [result_table("Method", errors), interval_table(intervals, level, se)]
        return Report(panels, results, tables, said, ("pairs",), (errors[0].key,))
    test, shuffled = _permutation(progress, resampler, t, p)
    tables = [result_table("Method", [*errors, test]), interval_table(intervals, level, se)]
    headline = (errors[0].key, test.key)
    return Report(
        in_rows(panels[:2], [*panels[2:], shuffled]), [*results, test], tables, said, ("pairs", "permutation"), headline
    )


EXPERIMENT = Experiment(
    name="resample",
    chapter="Your data",
    position=2,
    title="Resample",
    question="What would we find if the study were repeated?",
    params=[*observed.MODEL_PARAMS, shared.bins()],
    m=5000,
    cells=cells,
    report=report,
    sample_panel=fitted.resample_panel,
    presets=observed.PRESETS,
    counter=Counter("m", "resamples"),
    keywords="bootstrap, permutation test, randomization test, wild bootstrap",
)
