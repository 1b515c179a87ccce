"""A fit of observed data as the text of a model, whose truth is its coefficients."""

import re

import numpy as np
from numpy.typing import NDArray

from simcore.engine.arrays import Floats
from simcore.errors import InputError
from simcore.estimators.data.specification import Specification
from simcore.model.datasets import tidy
from simcore.model.expressions import Call, Expr, Name, Number, call, names_in, substituted, walk
from simcore.model.functions import FUNCTIONS
from simcore.model.mistakes import MAX_CHARACTERS, MAX_N
from simcore.model.statements import OWN_DATA
from simcore.model.text import text_of
from simcore.numbers import typed
from simcore.panels.samples import thinned

_MOST_TERMS = 60
_ROOM = MAX_CHARACTERS - 2000  # so that the user can still add to it
_RESERVED = (
    "n",
    "m",
    "seed",
    "bins",
    "model",
    "level",
    "groups",
    "size",
    "time",
    "group",
    "intercept",
    "watch",
    "keep",
)


class _Text:
    """Of the fit on some of its rows."""

    def __init__(self, model: Specification, rows: NDArray[np.intp]) -> None:
        self._model, self._rows = model, rows
        self._taken = {*_RESERVED, "sigma", "fit", "pi", "TRUE", "FALSE", "NA"}
        self._sources: dict[str, Name] = {}
        self._named: dict[Expr, Expr] = {}  # so that a product is written with the regressors that it is made of
        self.data, self.derived = list[str](), list[str]()

    def name(self, wanted: str) -> str:
        stem = re.sub(r"\W+", "_", wanted.replace("^", "_")).strip("_")[:40]
        name = stem = stem if stem.isidentifier() else "x"
        while name in self._taken:
            name = f"{stem}_{len(self._taken)}"
            stem += "_"
        self._taken.add(name)
        return name

    def listed(self, values: Floats) -> str:
        return f"c({', '.join(typed(float(f'{value:.12g}')) for value in values[self._rows].tolist())})"

    def observed(self, wanted: str, values: Floats) -> str:
        self.data.append(f"{(name := self.name(wanted))} = recycle({self.listed(values)})  {OWN_DATA}")
        return name

    def variable(self, wanted: str, expr: Expr) -> str:
        """Worked out from the observed columns, if it depends on its own row alone."""
        frame = self._model.frame
        calls = [part.name for part in walk(expr) if isinstance(part, Call)]
        lacks = any(np.isnan(frame.values(Name(name))).any() for name in names_in(expr))
        if lacks or not all(FUNCTIONS[name].over == "row" and FUNCTIONS[name].typed for name in calls):
            return self.observed(wanted, frame.values(expr))
        for source in (source for source in names_in(expr) if source not in self._sources):
            self._sources[source] = Name(self.observed(source, frame.values(Name(source))))
        own = substituted(
            expr, lambda part: self._sources[part.name] if isinstance(part, Name) else self._named.get(part)
        )
        if isinstance(own, Name):
            return own.name
        self.derived.append(f"{(name := self.name(wanted))} = {text_of(own)}")
        self._named[expr] = Name(name)
        return name


def _written(model: Specification, term: int, own_residuals: bool, rows: NDArray[np.intp]) -> str:
    fit, frame, text = model.fit, model.frame, _Text(model, rows)
    columns = [(frame.columns[name], power) for name, degree in model.degrees.items() for power in range(1, degree + 1)]
    xs = [
        text.variable(title, x if power == 1 else call("^", x, Number(power)))
        for title, (x, power) in zip(model.slopes, columns, strict=True)
    ]
    y, names = text.name(frame.response_name), [text.name(f"b_{x}") for x in ["0"] * fit.intercept + xs]
    parts = [*names[: fit.intercept], *(f"{b}*{x}" for b, x in zip(names[fit.intercept :], xs, strict=True))]
    noise, options, values = "sigma*normal(0, 1)", "", dict(zip(names, fit.estimates, strict=True))
    if own_residuals and fit.family:
        raise InputError(f"A {model.method} fit has no residuals that could be drawn again. Use its method’s law.")
    if own_residuals:
        scaled = (fit.residuals * fit.root)[rows]
        standard = np.zeros(fit.n)
        standard[rows] = np.round((scaled - scaled.mean()) / (scaled.std() or 1), 4)
        text.data.append(f"{(u := text.name('noise'))} = resample({text.listed(standard)})  {OWN_DATA}")
        noise = f"sigma*{u}"
    if fit.is_weighted:
        w = text.observed("weight", fit.weights)
        noise, options = f"{noise}/sqrt({w})", f", weights = {w}"
    if fit.family:
        response = f"{fit.family.law}({fit.family.mean_function}({' + '.join(parts)}))"
    else:
        response, values["sigma"] = " + ".join([*parts, noise]), fit.residual_sd
    numbers = [f"{name} = {typed(float(f'{value:.12g}'))}" for name, value in values.items()]
    some = (
        [f"# The regressors of {len(rows):,} of its {fit.n:,} rows are used over and over."]
        if len(rows) < fit.n
        else []
    )
    lines = [
        [
            f"# What if the fit of {tidy(model.data.title, 60) or 'your data'} were the truth?",
            *some,
            f"n = {min(fit.n, MAX_N)}",
            *numbers,
        ],
        text.data,
        [*text.derived, f"{y} = {response}"],
        [
            f"fit = {model.method}({y} ~ {'' if fit.intercept else '0 + '}{' + '.join(xs)}{options})",
            f"watch {xs[term - fit.intercept]} truth {names[term]}",
        ],
    ]
    return "\n\n".join(map("\n".join, lines)) + "\n"


def _some_rows(model: Specification, count: int) -> NDArray[np.intp]:
    """Spread evenly, with those of most leverage for each coefficient, so that no rare level is lost."""
    fit = model.fit
    if count >= fit.n:
        return np.arange(fit.n)
    needed = [np.abs(vector).argmax() for vector in fit.basis.vectors]
    return np.unique(np.concatenate([thinned(fit.n, count), needed]))


def model_from(model: Specification, term: int, own_residuals: bool) -> str:
    """The regressors are fixed at their observed values, of as many rows as the text has room for."""
    fit = model.fit
    if fit.effects:
        raise InputError("A fit with absorbed effects cannot become the truth. Put them in the formula with factor().")
    if len(fit.terms) > _MOST_TERMS:
        raise InputError(f"A fit with more than {_MOST_TERMS} coefficients cannot become the truth.")
    count = min(fit.n, _ROOM // 3)
    while len(text := _written(model, term, own_residuals, _some_rows(model, count))) > _ROOM:
        if (count := int(0.95 * count * _ROOM / len(text))) < len(fit.terms):
            raise InputError("The values of these regressors are too many for the text of a model.")
    return text
