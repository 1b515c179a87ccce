"""What the reports of the tabs about a straight line share: their numbers, the places of their panels, and words."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from simcore.engine.arrays import Floats
from simcore.engine.draws import Draws
from simcore.engine.summaries import Estimate
from simcore.estimators.inference import t_critical
from simcore.estimators.kernels.line import LineFit
from simcore.experiments import line
from simcore.experiments.setup import Progress, Setup
from simcore.experiments.words import Lesson, formula, printed
from simcore.figure.headline import interval_number
from simcore.figure.report import Axis, BigNumber, Panel, Report, Words, in_columns, in_rows
from simcore.figure.results import Result, ResultKey
from simcore.figure.tables import result_table
from simcore.figure.theme import Role
from simcore.model.expressions import Varies
from simcore.numbers import percent, readable
from simcore.pictures.intervals import newest_number
from simcore.pictures.parts import straight
from simcore.pictures.running import running
from simcore.pictures.samples import one_line
from simcore.pictures.scatter import Scatter
from simcore.results import statistics
from simcore.results.cells import ModelCell
from simcore.results.quantities import Quantity
from simcore.results.simulation import Simulation
from simcore.theory.ladder import ladder_sds
from simcore.theory.predictions import Tails, Theory

_CAPTIONS = {"mean": "Mean {}", "variance": "Variance of the {}"}


def is_fixed(cell: ModelCell) -> bool:
    return any(one.name == "x" and Varies.SAMPLE not in one.varies for one in cell.model.process.variables)


def design_title(cell: ModelCell) -> str:
    return "Fixed x" if is_fixed(cell) else "Random x"


def averaged(cell: ModelCell, expression: str) -> str:
    """LaTeX that depends on x, averaged over x if that is random."""
    return expression if is_fixed(cell) else rf"E\left[{expression}\right]"


def noise_tails(setup: Setup) -> Tails:
    return Tails(setup["noise"].tail_index(), f"with {setup['noise'].describe()} noise")


def tails_of(setup: Setup, cell: ModelCell, lost: int = 0, of: str = "with random x") -> Tails:
    """Random x can bunch up, and then a line through it is arbitrarily steep. The fit has `lost` further df."""
    tails, index = noise_tails(setup), setup["n"] - lost - 1
    return tails if is_fixed(cell) or tails.index <= index else Tails(index, f"{of} and n = {setup['n']}")


def with_tails(quantity: Quantity, tails: Tails) -> Quantity:
    """A tab knows just which moments exist, where the rules only know those that are sure to."""
    found = quantity.prediction

    def moment(order: int, theory: Theory) -> Theory:
        return theory if tails.has(order) else Theory(why=tails.lacks(order))

    def higher_moments() -> tuple[Theory, Theory]:
        return moment(3, found.higher_moments()[0]), moment(4, found.higher_moments()[1])

    moments = {"mean": moment(1, found.mean), "variance": moment(2, found.variance)}
    return quantity.but(tails=tails, prediction=replace(found, **moments, higher_moments=higher_moments))  # type: ignore[arg-type]


def textbook_variance(setup: Setup, cell: ModelCell, name: str) -> float | None:
    """Of the intercept or the slope under random x, with Sxx taken for n·Var(x)."""
    if is_fixed(cell) or not noise_tails(setup).has(2):
        return None
    mean, sd = setup["x"].moments()
    mean += setup.values.get("x_offset", 0)
    return setup["sigma"] ** 2 / setup["n"] * (1 + (mean / sd) ** 2 if name == "intercept" else sd**-2)


def coefficients(progress: Progress, draws: Draws) -> list[Quantity]:
    """The intercept and the slope. They wait for no slow theory, but draw the density that they tend to."""
    setup, found = progress.setup, []
    simulation, in_time = (
        Simulation(draws, progress.view._replace(has_time=False), setup.written.text),
        progress.simulation(draws),
    )
    for name, key in (("intercept", "line.intercept"), ("slope", "line.x")):
        one = with_tails(simulation[key], tails_of(setup, draws.cell))
        prediction = replace(one.prediction, shape=one.prediction.shape or one.prediction.limit_shape)
        textbook = textbook_variance(setup, draws.cell, name) if setup.values.get("textbook") else None
        found.append(one.but(prediction=prediction, textbook_variance=textbook, expectations=in_time.expectations))
    return found


def by_design(progress: Progress) -> list[list[Quantity]]:
    """The intercept and the slope under each."""
    return [coefficients(progress, progress.draws[design]) for design in line.designs(progress.setup)]


def of_design(panel: Panel, key: str, cell: ModelCell) -> Panel:
    """Shown alone, it leads with the results in the tables that are about what its key names."""
    return replace(panel, key=key, results=None).of_cell(cell.name)


def grid(designs: Sequence[Sequence[Quantity]], picture: Callable[[Quantity, str], Panel]) -> list[Panel]:
    """A picture of each coefficient under this title, with a column for each design if there are two."""
    columns = [
        [
            of_design(picture(one, f"{design_title(one.draws.cell)}: {one.name}"), one.name, one.draws.cell)
            for one in own
        ]
        for own in designs
    ]
    return in_columns(*columns) if columns[1:] else in_rows(columns[0])


def running_grid(progress: Progress, designs: Sequence[Sequence[Quantity]], statistic: str) -> list[Panel]:
    """With any fresh runs."""
    return grid(designs, lambda one, title: running([one], statistic, title, progress.draws.get(f"{one.source}-fresh")))


def moments(quantities: Sequence[Quantity]) -> list[Result]:
    return [
        one.result(statistic, f"{one.name} {statistic}", caption.format(one.name))
        for one in quantities
        for statistic, caption in _CAPTIONS.items()
    ]


def latest_estimate(quantity: Quantity) -> Result:
    """The newest of a cell whose samples grow. Its Monte Carlo error is its own standard error."""
    draws, name, tails = quantity.draws, quantity.name, quantity.expected.tails
    value, error, n = (statistics.latest_value(draws, key) for key in (name, f"{name}_se", "n"))
    label, theory = (
        f"{name} at n = {n:,.0f}" if draws.count else name,
        tails.theory(1, quantity.expected.truth or 0, "exact"),
    )
    how = statistics.statistic("last", draws[name])
    return statistics.result(draws[name], (name, "estimate"), label, Estimate(value, error), theory, tails.index, how)


def sds_at_sizes(setup: Setup, cell: ModelCell, name: str) -> Floats:
    """Of the intercept or the slope, for a cell whose samples grow. NaN where it has none."""
    return (setup["sigma"] if noise_tails(setup).has(2) else np.nan) * ladder_sds(cell, setup["x"])[name]


def report_by_design(
    progress: Progress,
    panels: Sequence[Panel],
    results: Sequence[Sequence[Result]],
    words: Words,
    leads: Sequence[str] = (),
    listed: Collection[str] = (),
    focus: tuple[str, ...] = (),
) -> Report:
    """Each design has its `results`, and tables of those whose statistic is `listed`, or of all.

    The statistics of the slope that it `leads` with come down to the last if there are two designs. By default
    it leads with the last result of each table.
    """
    cells, every, tables = [progress.draws[design].cell for design in line.designs(progress.setup)], list[Result](), []
    for cell, found in zip(cells, results, strict=True):
        where = f", {design_title(cell).lower()}" if cells[1:] else ""
        own = [replace(one, caption=(one.caption or one.label[0].upper() + one.label[1:]) + where) for one in found]
        rows = [one for one in own if not listed or one.key.statistic in listed]
        half = 0 if cells[1:] else len(rows) // 2  # two short tables leave the plots more height than a long one
        tables += [result_table(design_title(cell), part) for part in (rows[:half], rows[half:]) if part]
        every += own
    headline = tuple(
        ResultKey(cell.name, "slope", name) for cell in cells for name in (leads[-1:] if cells[1:] else leads)
    )
    return with_first_slope(progress, Report(panels, every, tables, words, focus, headline))


def with_first_slope(progress: Progress, report: Report, rivals: Sequence[Quantity] = ()) -> Report:
    """After a single step the large number is that sample's slope with its interval, unless a panel has its own.

    The first of any `rivals` is that slope, and the others stand beside it.
    """
    first = next(iter(progress.draws.values()))
    if progress.m != 1 or first.count != 1 or any(panel.newest for panel in report.panels):
        return report
    with np.errstate(all="ignore"):
        fit, level = LineFit(*first.cell.sample(0).pair), progress.view.level
        half = t_critical(level, fit.n - 2) * float(np.sqrt(fit.rss / fit.sxx / (fit.n - 2)))
    label = f"{rivals[0].label}: this\xa0estimate" if rivals else "This sample’s slope"
    number = slope_number(label, float(fit.slope), half, progress["beta1"], level)
    return replace(
        report, panels=[replace(report.panels[0], newest=[number, *map(newest_number, rivals[1:])]), *report.panels[1:]]
    )


def slope_number(label: str, slope: float, half: float, truth: float, level: float) -> BigNumber:
    """With its interval, and whether that catches the truth."""
    missed = abs(slope - truth) > half
    what, verdict = f"{percent(level)} interval", f"{'misses' if missed else 'catches'} the truth"
    return interval_number(label, slope, (slope - half, slope + half), what, verdict, missed, Role.SIMULATED)


def sample_panel(progress: Progress, draws: Draws, row: int) -> Panel:
    """The sample behind one replication, which may be of another size than the tab's n, or one of many."""
    panel = one_line(draws, row)
    truth = straight(progress["beta0"], progress["beta1"], Role.TRUTH, "Truth")
    (low, high), ends = panel.y.limits, truth.function(np.array(panel.x.limits))
    return replace(
        panel, marks=[panel.marks[0], truth, *panel.marks[1:]], y=Axis("y", (min(low, *ends), max(high, *ends)))
    )


def latest_sample(simulation: Simulation, fits: Mapping[str, str], by: str | None = None) -> Panel:
    """The newest sample with the truth and these fits, each under its label."""
    scatter = Scatter(simulation)
    curves = (mark for fit, label in fits.items() for mark in scatter.curves(fit, label))
    return replace(scatter.panel([*scatter.points(by=by), *scatter.truth(weight=1), *curves]), takes_pins=True)


def words(progress: Progress, lesson: Lesson, n: str = "", notes: Sequence[str] = ()) -> Words:
    setup, said, designs = progress.setup, list(notes), line.designs(progress.setup)
    typeset, plain = printed(setup.cells[0].source)
    if not noise_tails(setup).has(2):
        said.append(f"The noise has no variance, so σ = {readable(setup['sigma'])} is its scale.")
    if setup["design"] == "both" and not designs[1:]:
        said.append("This x is not random, so there is only a fixed design.")
    size = n or f"n = {setup['n']:,}"
    own = [f"{param.name} = {param.show(setup[param.key])}" for param in setup.own_params if param.in_gist]
    usual = [
        f"σ = {readable(setup['sigma'])}",
        *([] if line.is_normal(setup) else [f"{setup['noise'].describe()} noise"]),
    ]
    whole = "; ".join([*plain, f"{' and '.join(designs)} x", size])
    return Words(typeset, whole, lesson, said, [plain[0], *(own or usual), size])


def _variance_lesson(setup: Setup, intercept: Quantity, slope: Quantity) -> Lesson:
    first, second = intercept.prediction.variance.value, slope.prediction.variance.value
    if not second:
        why = slope.prediction.variance.why
        return [f"{why} The sample variance never settles: each rare, huge estimate throws it up again."]
    if is_fixed(slope.draws.cell):
        sigma = setup["sigma"]
        return [
            "With x fixed, both variances are exact for any noise that has a variance. Sxx is Σ(x − x̄)².",
            formula(
                r"Var(\hat\beta_1) = \frac{\sigma^2}{S_{xx}} = \frac{@^2}{@} = @", sigma, sigma**2 / second, second
            ),
            formula(r"Var(\hat\beta_0) = \sigma^2\left(\frac{1}{n} + \frac{\bar x^2}{S_{xx}}\right) = @", first),
        ]
    return [
        "With x random, Sxx varies too, and the exact variance averages over it.",
        formula(r"Var(\hat\beta_1) = \sigma^2\,E\left[\frac{1}{S_{xx}}\right] = @", second),
        formula(r"Var(\hat\beta_0) = \sigma^2\,E\left[\frac{1}{n} + \frac{\bar x^2}{S_{xx}}\right] = @", first),
        "Textbooks give its large-sample limit, which is too small when n is small.",
        formula(r"\frac{\sigma^2}{n\,Var(x)} = @", textbook_variance(setup, slope.draws.cell, "slope")),
    ]


def variance_lessons(setup: Setup, designs: Sequence[Sequence[Quantity]]) -> Lesson:
    """The variance of both coefficients under each design."""
    return list(dict.fromkeys(item for own in designs for item in _variance_lesson(setup, *own)))
