"""The process in words and formulas, with the current numbers filled in."""

import re
from collections.abc import Sequence
from functools import lru_cache

from simcore.engine.cells import Cell
from simcore.figure.report import Formula, Words
from simcore.model.equations import equations
from simcore.model.process import Process
from simcore.numbers import readable, tex
from simcore.study.experiment import Progress
from simcore.study.line import ONE_DESIGN
from simcore.theory.line import laws_of, noise_tails
from simcore.theory.predictions import Theory
from simcore.theory.process import LineProcess
from simcore.theory.x_laws import RandomX

Lesson = list[str | Formula]


def formula(template: str, *numbers: Theory | float | None, digits: int = 5) -> Formula:
    """LaTeX in which each @ stands for the next number. Var, Cov, Corr, RSS, sd and se are set upright.

    The = before a large-sample value becomes ≈, and a last number that has no value is left out.
    """
    values = [number.value if isinstance(number, Theory) else number for number in numbers]
    if values and values[-1] is None and template.endswith(" = @"):
        template, values = template.removesuffix(" = @"), values[:-1]
    text, *rest = re.sub(r"(?<![A-Za-z])(Var|Cov|Corr|RSS|sd|se)(?![A-Za-z])", r"\\text{\1}", template).split("@")
    for number, value, after in zip(numbers[: len(values)], values, rest, strict=True):
        if isinstance(number, Theory) and number.kind == "asymptotic":
            text = re.sub(r"= $", r"\\approx ", text)
        text += f"{{{tex(value, digits)}}}{after}"
    return Formula(text)


def limit_formula(symbol: str, theory: Theory) -> list[Formula]:
    """What this tends to, if that is known."""
    limit = theory.tends_to if theory.value is None else theory.value
    return [] if limit is None else [formula(rf"{symbol} \to @", limit, digits=min(theory.digits or 3, 3))]


def averaged(process: LineProcess, expression: str) -> str:
    """LaTeX that depends on x, averaged over x if that is random."""
    return expression if process.fixed else rf"E\left[{expression}\right]"


@lru_cache(maxsize=16)
def printed(source: Process) -> tuple[list[Formula], list[str]]:
    """Typeset, and plain."""
    return list(map(Formula, equations(source, typeset=True))), equations(source, typeset=False)


def words(progress: Progress, lesson: Sequence[str | Formula], n: str = "", notes: Sequence[str] = ()) -> Words:
    cell = progress.setup.cells[0]
    process, (typeset, plain), said = cell.process, printed(cell.source), list(notes)
    design = progress["design"] if isinstance(process.x, RandomX) else "fixed"
    if not noise_tails(process).has(2):
        said.append(f"The noise has no variance, so σ = {readable(process.sigma)} is its scale.")
    if design != progress["design"]:
        said.append("This x is not random, so there is only a fixed design.")
    size = n or f"n = {process.n:,}"
    whole = "; ".join([*plain, f"{'fixed and random' if design == 'both' else design} x", size])
    marked = [param for param in progress.setup.own_params if param.in_gist]
    own = [f"{param.name} = {param.show(progress[param.key])}" for param in marked]
    usual = [f"σ = {readable(process.sigma)}", *([] if process.normal else [f"{process.noise.describe()} noise"])]
    return Words(typeset, whole, lesson, said, [plain[0], *(own or usual), size])


def variance_lesson(cell: Cell[LineProcess]) -> Lesson:
    """The variance of both coefficients under one design."""
    process, laws = cell.process, laws_of(cell)
    slope, intercept = laws["slope"].variance, laws["intercept"].variance
    if slope.value is None:
        return [f"{slope.why} The sample variance never settles: each rare, huge estimate throws it up again."]
    if process.fixed:
        sigma, sxx = process.sigma, process.sigma**2 / slope.value
        return [
            "With x fixed, both variances are exact for any noise that has a variance. Sxx is Σ(x − x̄)².",
            formula(r"Var(\hat\beta_1) = \frac{\sigma^2}{S_{xx}} = \frac{@^2}{@} = @", sigma, sxx, slope.value),
            formula(
                r"Var(\hat\beta_0) = \sigma^2\left(\frac{1}{n} + \frac{\bar x^2}{S_{xx}}\right) = @", intercept.value
            ),
        ]
    return [
        "With x random, Sxx varies too, and the exact variance averages over it.",
        formula(r"Var(\hat\beta_1) = \sigma^2\,E\left[\frac{1}{S_{xx}}\right] = @", slope.value),
        formula(
            r"Var(\hat\beta_0) = \sigma^2\,E\left[\frac{1}{n} + \frac{\bar x^2}{S_{xx}}\right] = @", intercept.value
        ),
        "Textbooks give its large-sample limit, which is too small when n is small.",
        formula(r"\frac{\sigma^2}{n\,Var(x)} = @", laws["slope"].textbook_variance),
    ]


def variance_lessons(progress: Progress) -> Lesson:
    cells = [cell for cell in progress.setup.cells if cell.name in ONE_DESIGN]
    return list(dict.fromkeys(item for cell in cells for item in variance_lesson(cell)))
