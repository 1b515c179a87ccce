"""The process in words and formulas, with the current numbers filled in."""

import math
import re
from collections.abc import Iterator, Sequence

from simcore.engine.cells import Cell
from simcore.figure.report import Formula, Words
from simcore.model.process import Process
from simcore.numbers import percent, readable, tex
from simcore.study.experiment import Progress
from simcore.study.line import laws_of
from simcore.theory.line import Theory, noise_tails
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


def averaged(process: Process, expression: str) -> str:
    """LaTeX that depends on x, averaged over x if that is random."""
    return expression if process.fixed else rf"E\left[{expression}\right]"


def signed(value: float, symbol: str, typeset: bool = True) -> str:
    size = (tex if typeset else readable)(abs(value), 6)
    return f"{('-' if typeset else '−') if value < 0 else '+'} {size}{symbol}"


def noise_tex(process: Process) -> str:
    if process.normal:
        return rf"\varepsilon \sim N(0,\ {{{tex(process.sigma)}}}^2)"
    size = "sd" if noise_tails(process).has(2) else "scale"
    return rf"\varepsilon \sim {process.noise.tex()},\ \text{{{size}}}\ {tex(process.sigma)}"


def _departures(process: Process) -> Iterator[tuple[str, str]]:
    """Each part of the process, typeset and plain."""
    if unequal := process.unequal:
        raised = unequal.gamma != 1
        typeset, plain = (" " + signed(unequal.shift, "", flag) if unequal.shift else "" for flag in (True, False))
        yield (
            rf"\text{{times}}\ |x{typeset}|" + f"^{{{tex(unequal.gamma)}}}" * raised,
            f"noise times |x{plain}|" + f" to the power {readable(unequal.gamma)}" * raised,
        )
    if outliers := process.outliers:
        share, size = tex(100 * outliers.share), tex(outliers.size)
        yield (
            rf"{share}\%\ \text{{of it times}}\ {size}",
            f"{percent(outliers.share)} of the noise times {readable(outliers.size)}",
        )
    if memory := process.persistence:
        plain = f"AR(1) with ρ = {readable(memory.rho_x)} in x and {readable(memory.rho_noise)} in ε"
        yield rf"\text{{AR(1):}}\ \rho_x = {tex(memory.rho_x)},\ \rho_\varepsilon = {tex(memory.rho_noise)}", plain
    if process.second:
        yield rf"\text{{Corr}}(x, z) = {tex(process.second.rho)}", f"Corr(x, z) = {readable(process.second.rho)}"
    if part := process.endogeneity:
        tangle = part.rho * math.sqrt(1 - part.strength**2)
        # Noise that has no variance has no correlation either.
        name, typeset = (
            ("Corr(x, ε)", r"\text{Corr}(x, \varepsilon)") if noise_tails(process).has(2) else ("ρ", r"\rho")
        )
        tangle = tangle if noise_tails(process).has(2) else part.rho
        plain = f"{name} = {readable(tangle, 3)}, Corr(x, z) = {readable(part.strength)}"
        yield rf"{typeset} = {tex(tangle, 3)},\ \text{{Corr}}(x, z) = {tex(part.strength)}", plain
        if part.x_error:
            yield (
                rf"x\ \text{{is seen with error of sd}}\ {tex(part.x_error, 3)}",
                f"error in x of sd {readable(part.x_error, 3)}",
            )


def words(progress: Progress, lesson: Sequence[str | Formula], n: str = "", notes: Sequence[str] = ()) -> Words:
    process: Process = progress.setup.cells[0].process
    has_sd, random = noise_tails(process).has(2), isinstance(process.x, RandomX)
    departures = list(_departures(process))

    def model(typeset: bool) -> str:
        terms = [(process.beta1, "x"), *([(process.second.beta2, "z")] if process.second else [])]
        slopes = " ".join(signed(value, r"\," * typeset + name, typeset) for value, name in terms)
        return f"y = {(tex if typeset else readable)(process.beta0, 6)} {slopes} + " + (
            r"\varepsilon" if typeset else "ε"
        )

    def moved(typeset: bool) -> str:
        return " " + signed(process.x_offset, "", typeset) if process.x_offset else ""

    x_line = (r"x \sim " if random else r"x:\ ") + process.x.tex() + moved(True)
    equation = [model(True), x_line, noise_tex(process), *(typeset for typeset, _ in departures)]
    design, size = progress["design"] if random else "fixed", n or f"n = {process.n:,}"
    noise = f"ε: {process.noise.describe()} with {'sd' if has_sd else 'scale'} {readable(process.sigma)}"
    x = f"x: {process.x.describe()}{moved(False)}, {'fixed and random' if design == 'both' else design}"
    broken = [plain for _, plain in departures]
    usual = [f"σ = {readable(process.sigma)}", *[f"{process.noise.describe()} noise"] * (not process.normal)]
    said = list(notes)
    if not has_sd:
        said.append(f"The noise has no variance, so σ = {readable(process.sigma)} is its scale.")
    if design != progress["design"]:
        said.append("This x is not random, so there is only a fixed design.")
    gist = ", ".join([model(False), *(broken or usual), size])
    return Words(
        [Formula(line) for line in equation], "; ".join([model(False), noise, x, *broken, size]), lesson, said, gist
    )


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
