"""The process in words and formulas, with the current numbers filled in."""

import re
from collections.abc import Sequence

from simcore.engine.cells import Cell
from simcore.experiment import Progress
from simcore.experiments._settings import laws_of
from simcore.figure.report import Formula, Words
from simcore.numbers import readable, tex
from simcore.stats.model import Process
from simcore.stats.theory import noise_tails
from simcore.stats.x_laws import RandomX

Lesson = list[str | Formula]


def formula(template: str, *numbers: float | None, digits: int = 5) -> Formula:
    """LaTeX in which each @ stands for the next number. Var, Cov, Corr, RSS, sd and se are set upright."""
    first, *rest = re.sub(r"(?<![A-Za-z])(Var|Cov|Corr|RSS|sd|se)(?![A-Za-z])", r"\\text{\1}", template).split("@")
    return Formula(first + "".join(f"{{{tex(v, digits)}}}{text}" for v, text in zip(numbers, rest, strict=True)))


def signed(value: float, symbol: str, typeset: bool = True) -> str:
    size = (tex if typeset else readable)(abs(value), 6)
    return f"{('-' if typeset else '−') if value < 0 else '+'} {size}{symbol}"


def line_tex(intercept: float, slope: float) -> str:
    return tex(intercept, 6) + " " + signed(slope, r"\,x")


def noise_tex(process: Process) -> str:
    if process.normal:
        return rf"\varepsilon \sim N(0,\ {{{tex(process.sigma)}}}^2)"
    size = "sd" if noise_tails(process).has(2) else "scale"
    return rf"\varepsilon \sim {process.noise.tex()},\ \text{{{size}}}\ {tex(process.sigma)}"


def words(progress: Progress, lesson: Sequence[str | Formula], n: str = "") -> Words:
    process: Process = progress.setup.cells[0].process
    has_sd, random = noise_tails(process).has(2), isinstance(process.x, RandomX)
    equation = [
        rf"y = {line_tex(process.beta0, process.beta1)} + \varepsilon",
        noise_tex(process),
        (r"x \sim " if random else r"x:\ ")
        + process.x.tex()
        + (signed(process.x_offset, "") if process.x_offset else ""),
    ]
    design = progress["design"] if random else "fixed"
    moved = " " + signed(process.x_offset, "", typeset=False) if process.x_offset else ""
    plain = [
        f"y = {readable(process.beta0, 6)} {signed(process.beta1, 'x', typeset=False)} + ε",
        f"ε: {process.noise.describe()} with {'sd' if has_sd else 'scale'} {readable(process.sigma)}",
        f"x: {process.x.describe()}{moved}, {'fixed and random' if design == 'both' else design}",
        n or f"n = {process.n:,}",
    ]
    law = "" if process.normal else f", {process.noise.describe()} noise"
    gist = f"{plain[0]}, σ = {readable(process.sigma)}{law}, {plain[-1]}"
    notes = []
    if not has_sd:
        notes.append(f"The noise has no variance, so σ = {readable(process.sigma)} is its scale.")
    if design != progress["design"]:
        notes.append("This x is not random, so there is only a fixed design.")
    return Words([Formula(line) for line in equation], "; ".join(plain), lesson, notes, gist)


def variance_lesson(cell: Cell[Process]) -> Lesson:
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
    if slope.kind == "asymptotic":
        return [
            "With x random under this law, only the large-sample variance is known here. It is too small at small n.",
            formula(r"Var(\hat\beta_1) \approx \frac{\sigma^2}{n\,Var(x)} = @", slope.value),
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
    cells = [cell for cell in progress.setup.cells if cell.name in ("fixed", "random")]
    return list(dict.fromkeys(item for cell in cells for item in variance_lesson(cell)))
