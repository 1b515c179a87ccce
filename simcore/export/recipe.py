"""A process as a recipe for a worksheet: its steps in order, in words and equations, and without its answers."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from simcore.experiments.setup import Setup
from simcore.model.equations import equations_in_order, plain_name
from simcore.model.expressions import Draw, Expr, Varies, walk
from simcore.model.functions import is_hidden, is_test
from simcore.model.process import Process, Variable
from simcore.model.r.translation import own_model
from simcore.model.statements import Definition, Fit, Keep, Report, Statement, Vary, Watch
from simcore.model.text import caption_text, text_of
from simcore.results.simulation import labels_in

_MOST_STEPS, _MOST_NAMES = 24, 6
_FITS = {
    "ols": "least squares",
    "iv": "instrumental variables",
    "logit": "a logit",
    "probit": "a probit",
    "poisson": "a Poisson regression",
    "ridge": "ridge",
    "lasso": "the lasso",
    "huber": "Huber’s method",
    "step": "backward elimination",
}


class Step(NamedTuple):
    words: str
    plain: str = ""  # its equation, if it has one
    tex: str = ""


def _listed(names: Sequence[str]) -> str:
    *first, last = names if len(names) <= _MOST_NAMES else [*names[:3], f"{len(names) - 3} more"]
    return f"{', '.join(first)} and {last}" if first else last


def _how(variables: Sequence[Variable], labels: Mapping[str, str], named: Collection[str]) -> str:
    """Of variables that share a line. Those that are `named` have lines too."""
    first = variables[0]
    made = _listed(
        [plain_name(one.name) + (f" ({labels[one.name]})" if one.name in labels else "") for one in variables]
    )
    causes = [plain_name(name) for name in dict.fromkeys(first.uses) if name in named]
    if not any(isinstance(part, Draw) for part in walk(first.expr)):
        if is_test(first.expr):
            return f"Set {made} to 1 where this holds, and else to 0."
        return f"Work out {made} from {_listed(causes)}." if causes else f"Work out {made}."
    given = f", given {_listed(causes)}" if causes else ""
    return f"Draw {made}{given}{'' if Varies.SAMPLE in first.varies else ', once for all samples'}."


def _option(key: str, value: str) -> str:
    return f", on the rows with {value}" if key == "where" else f", with {key} = {value}"


def _measuring(statement: Statement) -> str:
    """What a line that makes no variable does. A truth is an answer, so it is left out."""
    called = f" ({statement.label})" if statement.label else ""

    def said(expr: Expr) -> str:
        """As in a caption, which only counts a list that may be the user's data."""
        return caption_text(Keep(expr, comment=statement.comment)).removeprefix("keep ")

    match statement:
        case Keep(condition):
            return f"Keep only the rows with {said(condition)}."
        case Fit(name, method, response, terms, options):
            extras = "".join(_option(key, said(value)) for key, value in options)
            if method in _FITS:
                return f"Fit {said(response)} on {said(terms)} by {_FITS[method]}{extras}. Call it {name}{called}."
            return f"Test: {caption_text(statement)}."
        case Watch(name, expr):
            return f"Note {caption_text(Definition(name, expr)) if name else f'the result for {said(expr)}'}{called}."
        case Report(name, expr):
            return f"Over all samples, find {caption_text(Definition(name, expr))}{called}."
        case Vary(setting, values):
            return f"Do it all again for {setting.name} = {text_of(values).removeprefix('c(').removesuffix(')')}."
    return ""


def recipe(setup: Setup) -> list[Step]:
    """None for observed data. A tab has the steps that make its sample, and a typed model also its fits."""
    process = setup.cells[0].source
    if not isinstance(process, Process):
        return []
    text = setup["model"] if setup.is_typed else ""
    model = own_model(text) if text else None
    labels, lines = (labels_in(text), model.lines) if model else ({}, {})
    named = {variable.name for variable in process.variables if not is_hidden(variable.name)}
    placed = [
        (lines.get(own[0].name, 0), Step(_how(own, labels, named), plain, tex))
        for (own, plain), (_, tex) in zip(*(equations_in_order(process, both) for both in (False, True)), strict=True)
    ]
    placed += [(one.at.line, Step(said)) for one in (model.statements if model else ()) if (said := _measuring(one))]
    steps = [step for _, step in sorted(placed, key=lambda pair: pair[0])]
    rows = f"{process.groups:,} groups of {process.n // process.groups:,}" if process.groups > 1 else f"{process.n:,}"
    steps = [Step(f"Take {rows} rows."), *steps]
    return (
        steps
        if len(steps) <= _MOST_STEPS
        else [*steps[: _MOST_STEPS - 1], Step(f"And {len(steps) - _MOST_STEPS + 1} more steps.")]
    )
