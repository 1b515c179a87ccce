"""One sample after another: each fitted line is one draw from a distribution."""

from simcore.engine.draws import Draws
from simcore.estimators.kernels.line import COEFFICIENTS
from simcore.figure.report import Formula, Panel, Report
from simcore.figure.theme import Role
from simcore.numbers import readable
from simcore.panels import designs, histograms, samples
from simcore.panels.words import variance_lessons, words
from simcore.study import line, shared
from simcore.study.experiment import Experiment, Preset, Progress
from simcore.theory.line import laws_of


def _sample_panel(draws: Draws, prefix: str, at: tuple[int, int], span: tuple[int, int]) -> Panel:
    x_axis, y_axis = samples.sample_axes(draws.cell)
    intercept, slope = (samples.latest_value(draws, name) for name in COEFFICIENTS)
    fitted = f"ŷ = {readable(intercept, 3)} {'−' if slope < 0 else '+'} {readable(abs(float(f'{slope:.3g}')), 6)}x"
    title = f"Sample {draws.count:,}: {fitted}" if draws.count else "The true line"
    marks = [
        samples.fan(draws, x_axis.limits),
        samples.data_points(*samples.latest_sample(draws).pair),
        samples.true_line(draws.cell.process),
        samples.straight(intercept, slope, Role.SIMULATED, "This fit", weight=1.5),
    ]
    return Panel("sample", prefix + title, x_axis, y_axis, marks, at, span, results=()).of_cell(draws.cell.name)


def report(progress: Progress) -> Report:
    cells, panels = designs.designs(progress), []
    for row, draws in enumerate(cells):
        alone = len(cells) == 1
        prefix = "" if alone else f"{line.design_title(draws.cell)}. "
        panels.append(_sample_panel(draws, prefix, (row, 0), (2 if alone else 1, 1)))
        for index, name in enumerate(COEFFICIENTS):
            at, law = (index, 1) if alone else (row, index + 1), laws_of(draws.cell)[name]
            panels.append(histograms.histogram_panel(progress, draws[name], law, name, f"All {name}s so far", at))
    lesson = [
        "The true line never moves. Each replication draws new noise, so it gives a new sample and a new fitted line.",
        Formula(r"\hat\beta_1 = \frac{S_{xy}}{S_{xx}},\quad \hat\beta_0 = \bar y - \hat\beta_1\,\bar x"),
        "A real study sees one sample only. The histograms show what else it might have found: "
        "they are the sampling distributions of the two estimates.",
        *variance_lessons(progress),
    ]
    focus, headline = (panels[0].key, panels[2].key), designs.slope_keys(progress, "mean", "variance")
    return Report(panels, *designs.tabulate(progress), words(progress, lesson), focus, headline)


EXPERIMENT = Experiment(
    "sampling",
    "Estimates",
    1,
    "Sampling",
    "How much does the fitted line change from sample to sample?",
    [*line.params(n=20, design="fixed", typical_n=(3, 120)), shared.bins(30), shared.TEXTBOOK],
    1000,
    line.cells,
    report,
    presets=[
        Preset("Five observations", {"n": 5}),
        Preset("Well-spread x", {"x": "uniform(0,10)"}),
        Preset("Outliers: t(2) noise", {"noise": "t(2)"}),
    ],
    keywords="sampling variation, sampling distribution, repeated samples, OLS, standard error",
)
