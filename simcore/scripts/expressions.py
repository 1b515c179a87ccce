"""Prints bound expressions as R or Python. No name that a user typed reaches a script unless it is harmless."""

import builtins
import keyword
import math
import re
import unicodedata
from collections.abc import Callable, Hashable, Sequence

from simcore.engine.arrays import Floats
from simcore.model.evaluation import constant
from simcore.model.expressions import Call, Draw, Expr, FromFit, Listed, Name, Number, Past, Varies, walk
from simcore.model.functions import FUNCTIONS, GROUP, SHUFFLES, TIME, varies
from simcore.model.laws import LAWS
from simcore.model.process import Variable
from simcore.model.text import ATOM, Printed, operation, signed_number
from simcore.scripts.languages import LANGUAGES, Language, R

_OF_R = "function repeat next TRUE FALSE NULL NA NaN Inf NA_real_ NA_integer_ NA_character_ NA_complex_ cov cor"
_OWN = "m n t now time group draws sizes rng data values rows drawn training Intercept C"
_IMPORTED = "np special stats SimpleNamespace pd sm smf plt sys IV2SLS anova_oneway"
_RESERVED = {*keyword.kwlist, *dir(builtins), *_OF_R.split(), *_OWN.split(), *_IMPORTED.split()}

TRAINING = Name("`training", Varies.ROW)  # 1 in the rows outside one fold


class Identifiers:
    """One for each thing, the same in both languages."""

    def __init__(self) -> None:
        self._given: dict[Hashable, str] = {}
        self._taken = _RESERVED | {name for language in LANGUAGES for name in language.helpers}

    def __call__(self, kind: Hashable, name: str) -> str:
        if (kind, name) not in self._given:
            letters = "".join(map(_in_ascii, name))
            stem = re.sub(r"[^A-Za-z0-9]+", "_", letters).strip("_")[:40]
            stem = stem if stem[:1].isalpha() else f"v{stem}"
            candidates = (f"{stem}_{number}" if number else stem for number in range(len(self._taken) + 1))
            self._given[kind, name] = found = next(one for one in candidates if one not in self._taken)
            self._taken.add(found)
        return self._given[kind, name]


def _in_ascii(character: str) -> str:
    words = unicodedata.name(character, "").split()
    return words[-1].lower() if words[:1] == ["GREEK"] else unicodedata.normalize("NFKD", character)[0]


class Code:
    """It collects the settings and the lists of values that what it prints refers to."""

    def __init__(self, language: Language, n: int, groups: int) -> None:
        self.language, self.identifier, self._n = language, Identifiers(), n
        self.settings: dict[str, float] = {}
        self.lists: dict[str, Floats] = {}
        self.groups = "1"
        self.resize(n, groups)
        self.kind = "variable"  # of the names
        self.from_fit: Callable[[FromFit], str] = str
        self._defining: Variable | None = None  # time by time

    def resize(self, n: int, groups: int) -> None:
        """For the code of a sample of this size. In that code n stands for its own."""
        self._n = n
        self.groups = self._setting(Number(groups, "groups")) if groups > 1 else "1"

    def __call__(self, expr: Expr) -> str:
        return self._printed(expr)[0]

    def rows(self, expr: Expr) -> str:
        """With a value for each."""
        return self(expr if varies(expr) & Varies.ROW else Call("+", (expr, Call("*", (Number(0), TIME)))))

    def definition(self, variable: Variable) -> str:
        name = self.identifier("variable", variable.name)
        if not variable.start:
            return self.language.assign(name, self(variable.expr))
        self._defining = variable
        step, self._defining = self(variable.expr), None
        return self.language.loop(name, step)

    def listed(self, kind: Hashable, name: str, values: Floats) -> str:
        self.lists[identifier := self.identifier(kind, name)] = values
        return identifier

    def _setting(self, number: Number) -> str:
        if (number.name, number.value) == ("n", self._n):
            return "n"
        self.settings[name := self.identifier(number.value, number.name)] = number.value
        return name

    def _printed(self, expr: Expr) -> Printed:
        match expr:
            case Number(value, name):
                return (self._setting(expr), ATOM) if name else signed_number(self.language.number(value))
            case Listed(values, name):
                return self.listed(values, name or "values", values.array), ATOM
            case Name(name):
                text = {TIME.name: "time", GROUP.name: "group", TRAINING.name: "training"}.get(name) or self.identifier(
                    self.kind, name
                )
                return (f"{text}[now]" if self._defining and expr.varies & Varies.ROW else text), ATOM
            case Past(steps) if self._defining and self._defining.start:
                own = self.identifier("variable", self._defining.name)
                return self.language.past(own, steps, self(self._defining.start)), ATOM
            case Draw():
                return self._draw(expr), ATOM
            case FromFit():
                return self.from_fit(expr), ATOM
        assert isinstance(expr, Call)
        folded = constant(expr)
        if folded is not None and not all(math.isfinite(constant(part) or 0) for part in walk(expr)):
            return signed_number(self.language.number(folded))  # Python's own floats would raise an error
        return self._call(expr)

    def _spelling(self, function: str) -> str:
        return FUNCTIONS[function].r if isinstance(self.language, R) else FUNCTIONS[function].python

    def spelled(self, function: str, args: Sequence[str]) -> str:
        return self._spelling(function).format(*args, all=", ".join(args))

    def _call(self, expr: Call) -> Printed:
        if expr.name in SHUFFLES or expr.name == "position":
            return self.spelled(expr.name, list(map(self.rows, expr.args))), ATOM
        if self._spelling(expr.name):
            return self.spelled(expr.name, list(map(self, expr.args))), ATOM
        return operation(expr, self._printed, "**" if expr.name == "^" and not isinstance(self.language, R) else "")

    def _draw(self, draw: Draw) -> str:
        law, level = LAWS[draw.law], draw.level & Varies.ROW
        count, over, firsts = "n" if level else "1", "", ""
        if self._defining:
            count = self.groups if Varies.GROUP in level else "1"
        elif level == Varies.GROUP:
            count = self.groups
            over = "group" if self.groups != "1" else "0 * time + 1"
            firsts = "time == 1"
        elif level == Varies.TIME and self.groups != "1":
            size = f"n / {self.groups}" if isinstance(self.language, R) else f"n // {self.groups}"
            count, over, firsts = size, "time", "group == 1"
        args = []
        for arg, parameter in zip(draw.args, law.parameters, strict=True):
            text = self(arg)
            if firsts and varies(arg) & Varies.ROW:
                text = f"({text})[{firsts}]"
            elif self._defining and count == "1" and varies(arg) & Varies.ROW:
                text = f"({text})[{self.language.first}]"
            if parameter.legal and constant(arg) is None:
                text = f"within_range({text}, {', '.join(self.language.numbers([parameter.low, parameter.high]))})"
            args.append(text)
        drawn = (law.r if isinstance(self.language, R) else law.python).format(*args, n=count)
        if not level and not isinstance(self.language, R):
            return f"{drawn}[0]"
        return self.language.spread(drawn, over if over.isalpha() else f"({over})") if over else drawn
