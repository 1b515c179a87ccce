"""Where the theory of some results comes from: the rule in words, and its formula with the current numbers."""

from collections.abc import Sequence

from simcore.figure.report import Formula
from simcore.figure.results import Result
from simcore.numbers import tex

_SIGNS = {"exact": "=", "asymptotic": r"\approx", None: r"\to"}


def formulas(results: Sequence[Result]) -> list[str | Formula]:
    """A name or a rule that has just been given is not given again."""
    items, named, said = list[str | Formula](), "", ""
    for result in results:
        theory, source = result.theory, result.caption.rpartition(": ")[0] or result.caption
        if (value := theory.tends_to if theory.value is None else theory.value) is None:
            continue
        if words := [*[f"{source}."] * (source != named), *[theory.rule] * (theory.rule not in ("", said))]:
            items.append(" ".join(words))
        statistic = "share" if result.is_share and result.key.statistic == "mean" else result.key.statistic or "value"
        left = " = ".join(filter(None, [rf"\text{{{statistic}}}", theory.formula]))
        items.append(Formula(f"{left} {_SIGNS[theory.kind]} {tex(value, min(theory.digits or 4, 4))}"))
        named, said = source, theory.rule or said
    return items
