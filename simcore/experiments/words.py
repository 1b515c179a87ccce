"""The process in words and formulas, with the current numbers filled in."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

from simcore.experiments.setup import Progress
from simcore.figure.report import Formula, Words
from simcore.model.equations import equations
from simcore.model.process import Process
from simcore.numbers import tex
from simcore.theory.predictions import Theory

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


@lru_cache(maxsize=16)
def printed(source: Process) -> tuple[list[Formula], list[str]]:
    """Typeset, and plain."""
    return list(map(Formula, equations(source, typeset=True))), equations(source, typeset=False)


def words(
    progress: Progress,
    lesson: Lesson,
    gist: str = "",
    size: str = "",
    stated: Mapping[str, str] = {},
    of: tuple[str, ...] = (),
) -> Words:
    """They state the process as the model has it, or just what makes the variables `of`.

    Or else they state it as it is `stated`, in lines of plain text that each have their LaTeX.

    On a slide `gist` stands for the first line, and `size` for the rows.
    """
    setup, process = progress.setup, progress.simulation().cell.source
    assert isinstance(process, Process)
    typeset, plain = printed(replace(process, observed=of) if of else process)
    if stated:
        typeset, plain = list(map(Formula, stated.values())), list(stated)
    grouped = f"{process.groups:,} groups of {process.n // process.groups:,}"
    size = size or (grouped if process.groups > 1 else f"n = {process.n:,}")
    own = [f"{param.name} = {param.show(setup[param.key])}" for param in setup.own_params if param.in_gist]
    return Words(typeset, "; ".join([*plain, size]), lesson, gist=[gist or plain[0], *own, size])
