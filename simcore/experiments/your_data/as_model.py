"""A fit of observed data as a model, whose truth is its coefficients and whose table is those data."""

import re
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from simcore.engine.arrays import Floats
from simcore.errors import InputError
from simcore.estimators.data.specification import Specification
from simcore.model.datasets import Coding, Dataset, Values, codings_or_none, tidy
from simcore.model.expressions import Call, Expr, Name, Number, call, names_in, substituted, walk
from simcore.model.functions import FUNCTIONS
from simcore.model.lines import STARTS
from simcore.model.mistakes import MAX_N
from simcore.model.names import BUILT_IN
from simcore.model.statements import Data
from simcore.model.text import name_text, statement_text, text_of
from simcore.numbers import typed

_MOST_TERMS = 60
_RESERVED = ("n", "m", "seed", "bins", "model", "level", "groups", "size", "time", "group", "intercept", "sigma", "fit")


class _Text:
    """Collects the lines that make the regressors, and the columns of the table that those use."""

    def __init__(self, model: Specification) -> None:
        self._frame = model.frame
        self._own = {name.replace("`", "'"): name for name in model.data.names}  # by the name that formulas use
        self._taken = {*_RESERVED, *STARTS, *BUILT_IN, *self._own}
        self._used: set[str] = set()  # the columns that a line names
        self._named: dict[Expr, Expr] = {}  # so that a product is written with the regressors that it is made of
        self.added: dict[str, Floats] = {}  # columns that no line can work out from those of the file
        self.lines: list[str] = []

    def name(self, wanted: str) -> str:
        stem = re.sub(r"\W+", "_", wanted.replace("^", "_")).strip("_")[:40]
        name = stem = stem if stem.isidentifier() else "x"
        while name in self._taken:
            name = f"{stem}_{len(self._taken)}"
            stem += "_"
        self._taken.add(name)
        return name

    def response(self, wanted: str) -> str:
        """The name for the new response. It can be that of the observed one, if no line needs that."""
        self._taken -= self._own.keys() - {*self._used, *_RESERVED, *STARTS, *BUILT_IN}
        return self.name(f"new_{wanted}" if wanted in self._taken else wanted)

    def column(self, wanted: str, values: Floats) -> Name:
        """A further one, from its values in the rows that the fit uses."""
        self.added[name := self.name(wanted)] = np.full(len(self._frame.used), np.nan)
        self.added[name][self._frame.used] = values
        return Name(name)

    def _levels(self, name: str) -> dict[float, str]:
        return dict(self._frame.names.coding(Name(name)).levels)

    def as_typed(self, bound: Expr) -> Expr | None:
        """In the columns of the file, if it depends on its own row alone and a model can say it."""

        def typed_part(part: Expr) -> Expr | None:
            match part:
                case Call("==" | "!=" as sign, (Name(name), Number(code))) if code in self._levels(name):
                    return self._named.get(part) or call(
                        sign, Name(name), Name(self._levels(name)[code].replace("`", "'"), quoted=True)
                    )
            return self._named.get(part)

        calls = [FUNCTIONS[part.name] for part in walk(bound) if isinstance(part, Call)]
        is_plain = all(function.over == "row" and function.typed for function in calls)
        has_gaps = any(np.isnan(self._frame.values(Name(name))).any() for name in names_in(bound))
        is_nameable = set(names_in(bound)) <= self._own.keys() - {*_RESERVED, *BUILT_IN}
        if not (is_plain and is_nameable) or has_gaps:
            return None
        self._used.update(names_in(bound))
        return substituted(bound, typed_part)

    def variable(self, wanted: str, bound: Expr) -> str:
        """The name of a regressor or of the weights."""
        if not (value := self.as_typed(bound)):
            return self.column(wanted, self._frame.values(bound)).name
        if isinstance(value, Name) and not self._levels(value.name):
            return name_text(value.name)
        name = self.name(wanted)
        self.lines.append(f"{name} = {text_of(call('as.numeric', value) if isinstance(value, Name) else value)}")
        self._named[bound] = Name(name)
        return name

    def filter(self) -> Expr | None:
        """What leaves just the rows that the fit uses, if those are not all."""
        frame = self._frame
        if frame.used.all():
            return None
        tests = list(map(self.as_typed, frame.conditions))
        if None in tests or frame.has_lags:
            return self.column("used", np.ones(frame.used.sum()))
        return reduce(partial(call, "&"), filter(None, tests))


def _table(data: Dataset, added: dict[str, Floats]) -> Dataset:
    """An example that has further columns is one no more."""
    return replace(
        data,
        title=data.title or "your data",
        names=(*data.names, *added),
        columns=(*data.columns, *(Values(values, gaps=True) for values in added.values())),
        codings=codings_or_none([*map(data.coding, data.names), *[Coding()] * len(added)]),
        example="" if added else data.example,
    )


def model_from(model: Specification, term: int, own_residuals: bool) -> tuple[str, Dataset | None]:
    """Its text, and its table unless that is an example. The regressors are fixed at their observed values."""
    fit, frame, text = model.fit, model.frame, _Text(model)
    if fit.effects:
        raise InputError("A fit with absorbed effects cannot become the truth. Put them in the formula with factor().")
    if len(fit.terms) > _MOST_TERMS or fit.n > MAX_N:
        raise InputError(f"A fit with more than {_MOST_TERMS} coefficients or {MAX_N:,} rows cannot become the truth.")
    if own_residuals and fit.family:
        raise InputError(f"A {model.method} fit has no residuals that could be drawn again. Use its method’s law.")
    where = text.filter()
    columns = [(frame.columns[name], power) for name, degree in model.degrees.items() for power in range(1, degree + 1)]
    xs = [
        text.variable(title, x if power == 1 else call("^", x, Number(power)))
        for title, (x, power) in zip(model.slopes, columns, strict=True)
    ]
    right = ("" if fit.intercept else "0 + ") + " + ".join(xs)
    weights = text.variable("weight", frame.bound_weights) if frame.bound_weights else ""
    options = f", weights = {weights}" if weights else ""

    names = [text.name(f"b_{x}") for x in ["0"] * fit.intercept + xs]
    values = dict(zip(names, fit.estimates, strict=True))
    line = " + ".join([*names[: fit.intercept], *(f"{b}*{x}" for b, x in zip(names[fit.intercept :], xs, strict=True))])
    noise, watched = "normal(0, 1)", xs[term - fit.intercept]
    if own_residuals:
        observed, noise = text.name("observed"), text.name("noise")
        residuals = f"resid({observed})" + (f"*sqrt({weights})" if weights else "")
        text.lines.append(
            f"{observed} = ols({text.variable(f'observed_{frame.response_name}', frame.response)} ~ {right}{options})"
        )
        text.lines.append(f"{noise} = sample(scale({residuals})*sqrt(n/(n - 1)), replace = TRUE)")
        watched = name_text(f"fit.{watched.strip('`')}")
    y = text.response(frame.response_name)
    if fit.family:
        text.lines.append(f"{y} = {fit.family.law}({fit.family.mean_function}({line}))")
    else:
        text.lines.append(f"{y} = {line} + sigma*{noise}" + (f"/sqrt({weights})" if weights else ""))
        values["sigma"] = fit.residual_sd

    table = _table(model.data, text.added)
    data = Data(table.example or table.title, options=(("where", where),) if where else ())
    blocks = [
        [f"# What if the fit of {tidy(model.data.title, 60) or 'your data'} were the truth?", statement_text(data)],
        [f"{name} = {typed(float(f'{value:.12g}'))}" for name, value in values.items()],
        text.lines,
        [f"fit = {model.method}({y} ~ {right}{options})", f"watch {watched} truth {names[term]}"],
    ]
    return "\n\n".join(map("\n".join, blocks)) + "\n", None if table.example else table
