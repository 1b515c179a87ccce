"""A process as on a blackboard, in TeX or in plain text, with its numbers worked out."""

import math
import re
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from simcore.engine.arrays import net
from simcore.model.datasets import Levels
from simcore.model.evaluation import constant
from simcore.model.expressions import (
    Call,
    Draw,
    Expr,
    FromFit,
    Listed,
    Name,
    Number,
    Past,
    Varies,
    asked_of_fits,
    call,
    substituted,
    walk,
    with_children,
)
from simcore.model.functions import FUNCTIONS, KEPT, PRECEDENCE, SHUFFLES, STEP, TIME, filters_around, shown_name
from simcore.model.laws import LAWS
from simcore.model.process import Process, Variable
from simcore.model.text import ATOM, Printed, bracketed, operation, signed_number
from simcore.numbers import readable, tex

_GREEK = {"epsilon": ("ε", r"\varepsilon"), "alpha": ("α", r"\alpha"), "eta": ("η", r"\eta"), "nu": ("ν", r"\nu")}
_MOST_IN_A_STEP = 50  # parts, up to which it is written out where it is used
_SCALED = ("normal", "cauchy", "laplace")  # a centre and a scale


class _Sum(NamedTuple):
    constant: float
    terms: list[tuple[float, Expr]]

    def times(self, factor: float) -> "_Sum":
        return _Sum(self.constant * factor, [(factor * own, term) for own, term in self.terms if factor])


def _as_sum(expr: Expr) -> _Sum:
    if (value := constant(expr)) is not None and math.isfinite(value):
        return _Sum(value, [])
    match expr:
        case Call("+" | "-" as sign, (a, b)):
            left, right = _as_sum(a), _as_sum(b).times(1 if sign == "+" else -1)
            return _Sum(net([left.constant, right.constant]), left.terms + right.terms)
        case Call("negative", (a,)):
            return _as_sum(a).times(-1)
        case Call("*", (a, b)):
            left, right = _as_sum(a), _as_sum(b)
            if left.terms and right.terms:
                return _Sum(0, [(1, call("*", _written(left), _written(right)))])
            return right.times(left.constant) if right.terms else left.times(right.constant)
        case Call("/", (a, b)) if divisor := constant(b):
            return _as_sum(a).times(1 / divisor)
        case Call("^", (a, b)) if constant(b) in (0, 1):
            return _as_sum(a) if constant(b) else _Sum(1, [])
        case Call("ceiling" | "floor"):  # a rounded factor inside would move its steps
            return _Sum(0, [(1, expr)])
        case Call("ar1", (a, b)) if constant(b) == 0:
            return _as_sum(a)
        case Draw(law, (centre, scale)) if (
            law in _SCALED and (size := constant(scale)) is not None and constant(centre) is not None
        ):
            standard = Draw(law, (Number(0), Number(1)), "", expr.level)
            return _Sum(constant(centre) or 0, [(size, standard)] if size else [])
    return _Sum(0, [(1, with_children(expr, lambda child: _written(_as_sum(child))))])


def _as_recursion(total: _Sum) -> _Sum:
    """c + k·ar1(u, ρ) is ρ times its last value, plus c(1 − ρ) + k·u."""
    match total.terms:
        case [(factor, Call("ar1", (shocks, Number(rho))))]:
            new = _as_sum(shocks).times(factor)
            return _Sum(net([total.constant * (1 - rho), new.constant]), [(rho, Past(1)), *new.terms])
    return total


def _written(total: _Sum) -> Expr:
    """The constant first and the noise last. A standard draw takes up its factor, and if it is alone the constant."""
    offset, parts = total.constant, list[tuple[float, Expr]]()
    for factor, term in sorted(total.terms, key=lambda pair: isinstance(pair[1], Name) and pair[1].name in _GREEK):
        if isinstance(term, Draw) and term.law in _SCALED and term.args == (Number(0), Number(1)):
            centre, offset = (offset, 0.0) if len(total.terms) == 1 else (0.0, offset)
            factor, term = 1, Draw(term.law, (Number(centre), Number(abs(factor))), "", term.level)
        parts.append((factor, term if math.isclose(abs(factor), 1) else call("*", Number(abs(factor)), term)))
    if offset or not parts:
        parts.insert(
            len(parts) if offset < 0 and len(parts) == 1 and parts[0][0] == 1 else 0, (offset, Number(abs(offset)))
        )
    (sign, written), *rest = parts
    if sign < 0:
        first = written.args[0] if isinstance(written, Call) and written.name == "*" else None
        negative = call("negative", first or written)
        written = call("*", negative, written.args[1]) if first and isinstance(written, Call) else negative
    for sign, term in rest:
        written = call("+" if sign > 0 else "-", written, term)
    return written


class _Printer:
    def __init__(self, typeset: bool) -> None:
        self._typeset, self._defined = typeset, ""
        self.looks_back = False  # whether the last right side has an earlier time in it
        self._comma, self._space = (",", r"\ ") if typeset else (", ", " ")

    def _words(self, text: str) -> str:
        """A user's name stays text."""
        letters = re.sub(r"[_\W]", " ", text)
        return rf"\text{{{letters}}}" if self._typeset else text

    def _number(self, value: float) -> str:
        return (tex if self._typeset else readable)(value, 6 if value == round(value, 6) else 3)

    def _title(self, text: str) -> str:
        """Such as resid(fit): its words as text, and of its signs those that TeX leaves as they are."""
        if not self._typeset:
            return text
        return "".join(
            part if part in "(),=+-*/<>" else self._words(part)
            for part in re.findall(r"[(),=+*/<>-]|[^(),=+*/<>-]+", text)
        )

    def name(self, name: str) -> str:
        if name.startswith(STEP):
            return self._title(shown_name(name))
        if name in _GREEK:
            return _GREEK[name][self._typeset]
        return name if len(name) == 1 and name.isalpha() else self._words(name.replace("`", ""))

    def _earlier(self, name: str, steps: float) -> str:
        self.looks_back = True
        return f"{self.name(name)}_{{t-{steps:g}}}" if self._typeset else f"{self.name(name)}[t−{steps:g}]"

    def _text(self, expr: Expr) -> str:
        return self._show(expr)[0]

    def _show(self, expr: Expr) -> Printed:
        match expr:
            case Number(value):
                return signed_number(self._number(value))
            case Name(name):
                return self.name(name), ATOM
            case Listed(values, name):
                return self._title(name or f"{len(values)} given values"), ATOM
            case FromFit():
                return self._title(expr.title), ATOM
            case Past(steps):
                return self._earlier(self._defined, steps), ATOM
            case Draw():
                return self._law(expr), ATOM
        assert isinstance(expr, Call)
        return self._operator(expr) if expr.name in PRECEDENCE else (self._function(expr), ATOM)

    def _law(self, draw: Draw) -> str:
        args, title = list(map(self._text, draw.args)), LAWS[draw.law].title
        if draw.law == "normal" and draw.args[1] != Number(1):
            args[1] = self._text(call("^", draw.args[1], Number(2)))
        if draw.law == "exponential":
            args[0] = self._words("rate") + self._space + args[0]
        return f"{title if len(title) == 1 else self._words(title)}({self._comma.join(args)})"

    def _operator(self, expr: Call) -> Printed:
        strength, parts = PRECEDENCE[expr.name], list(map(self._show, expr.args))
        if expr.name == "^" and (self._typeset or parts[1][0] == "2"):
            base = bracketed(parts[0], ATOM)
            return f"{{{base}}}^{{{parts[1][0]}}}" if self._typeset else f"{base}²", strength
        if expr.name == "*":
            left, right = bracketed(parts[0], strength), bracketed(parts[1], strength)
            tight = constant(expr.args[0]) is not None and not right[0].isdigit()
            gap = (r"\," if tight else r" \cdot ") if self._typeset else "" if tight and len(right) == 1 else "·"
            return left + gap + right, strength
        if self._typeset and (spelling := FUNCTIONS[expr.name].tex):
            return spelling.format(*(bracketed(part, strength + 1) for part in parts)), strength
        text, _ = operation(expr, dict(zip(expr.args, parts, strict=True)).__getitem__)
        return text if self._typeset else re.sub(r"(?<!e)-", "−", text), strength

    def _function(self, expr: Call) -> str:
        match expr:
            case Call("NA"):
                return self._words("NA")
            case Call("recycle" | "recycle_at" | "listed" | "recoded", (values, *_)):
                return self._text(values)
            case Call("in_row", (values, _)):
                return self._comma.join([self._text(values), self._words("in a drawn row")])
            case Call("element", (values, place)):
                return f"({self._text(values)})[{self._text(place)}]"
            case Call("distinct_rows", (_, count)):
                return self._space.join([self._words("different numbers up to"), self._text(count)])
            case Call("dummy_at", (share, _)):
                expr = call("dummy", share)
            case Call(name, (values, _, *within)) if name in SHUFFLES:
                blocks = [filters_around(block)[1] for block in within[:1]]
                by = [self._words("within") + self._space + self._text(one) for one in blocks if isinstance(one, Name)]
                verb = self._words("shuffled" if name.startswith("shuffled") else "redrawn")
                return f"{verb}({self._comma.join([self._text(values), *by])})"
            case Call("ifelse", (test, seen, Call("NA"))) if test == TIME:
                return self._text(seen)
            case Call("grid", (low, high)):
                return self._space.join(
                    [self._words("evenly from"), self._text(low), self._words("to"), self._text(high)]
                )
            case Call("lag", (Name(name), Number(steps), _)):
                return self._earlier(name, steps)
            case Call("lag", (series, steps, _)):
                expr = Call("lag", (series,) if steps == Number(1) else (series, steps))
            case Call("recursion", (innovations, rho, _)):
                return f"({self._text(_written(_as_sum(call('+', call('*', rho, Past(1)), innovations))))})"
        args, spelling = list(map(self._text, expr.args)), FUNCTIONS[expr.name].tex
        if spelling and (self._typeset or "\\" not in spelling):
            return spelling.format(*args)
        return f"{self._words(expr.name)}({self._comma.join(args)})"

    def _centred(self, total: _Sum) -> str:
        """A law that has been moved to the mean 0 is named by its shape and its sd."""
        match total.terms:
            case [(factor, Draw(law, args))] if law != "normal" and factor > 0:
                values = [arg.values.array if isinstance(arg, Listed) else constant(arg) for arg in args]
                if any(value is None for value in values):
                    return ""
                with np.errstate(all="ignore"):
                    mean, sd = LAWS[law].moments(*map(np.asarray, values))
                if abs(factor * mean + total.constant) < 1e-9 * factor * sd:
                    own = LAWS[law].shaped or LAWS[law].takes_lists
                    shape = self._law(total.terms[0][1]) if own else self._words(LAWS[law].title)  # type: ignore[arg-type]
                    size = self._words("sd") + self._space + self._number(float(f"{factor * sd:.3g}"))
                    return self._comma.join([shape, *([self._words("centred")] if total.constant else []), size])
        return ""

    def right_side(self, variable: Variable, grouped: bool) -> str:
        self.looks_back = False
        self._defined, total = variable.name, _as_recursion(_as_sum(variable.expr))
        written, drawn_as = _written(total), r"\,\sim\," if self._typeset else "~"
        if centred := self._centred(total):
            return f"{drawn_as} {centred}"
        text = self._text(written)
        if isinstance(written, Call) and written.name == "recursion":
            text = text[1:-1]
        if isinstance(written, Call) and written.name == "==":
            text = f"({text})"
        levels = {
            Varies.NEVER: "per sample",
            Varies.GROUP: "per group",
            **({Varies.TIME: "per time"} if grouped else {}),
        }
        if level := levels.get(variable.varies & Varies.ROW):
            text += self._comma + self._words(level)
        return f"{drawn_as if isinstance(written, Draw) else '='} {text}"


def plain_name(name: str) -> str:
    return _Printer(typeset=False).name(name)


def _with_labels(expr: Expr, levels: Levels) -> Expr:
    """Of what gives a variable that holds text: with that text in place of its codes."""
    match expr:
        case Number(code) if code in dict(levels):
            return Name(f"“{dict(levels)[code]}”")
        case Call("ifelse", (test, yes, no)):
            return call("ifelse", test, _with_labels(yes, levels), _with_labels(no, levels))
        case Call("recoded", (codes, Listed(old), Listed(new))):
            labels = (dict(levels).get(code, "") for code in new.array.tolist())
            return _with_labels(codes, tuple(zip(old.array.tolist(), labels, strict=True)))
    return expr


def _as_read(process: Process) -> list[Variable]:
    """Its named variables. They have text for codes, and in place of a step what that is, unless it is of a fit."""
    levels, steps = dict(process.levels), dict[str, Expr]()

    def as_read(part: Expr) -> Expr | None:
        match part:
            case Name(name):
                return steps.get(name)
            case Call("==" | "!=" as sign, (Name(name) as variable, Number() as code)) if name in levels:
                return call(sign, variable, _with_labels(code, levels[name]))
            case Call("==", (Call("or_else", (Call("outside", (x, Listed(values))), _)), Number(0))) if len(values) < 9:
                tests = (call("==", x, Number(value)) for value in values.array.tolist())
                return substituted(reduce(lambda a, b: call("|", a, b), tests), as_read)
            case Call("ifelse", (Call("outside"), Call("NA"), x)):
                return substituted(x, as_read)
        return None

    read, after_fits = [], set[str]()
    for variable in process.variables:
        expr = _with_labels(substituted(variable.expr, as_read), levels.get(variable.name, ()))
        if not variable.name.startswith(STEP):
            read.append(variable._replace(expr=expr))
        elif asked_of_fits(variable.expr) or not after_fits.isdisjoint(variable.uses):
            after_fits.add(variable.name)
        elif len(list(walk(expr))) < _MOST_IN_A_STEP:
            steps[variable.name] = expr
    return read


def _lines(variables: Sequence[Variable], grouped: bool, typeset: bool) -> list[tuple[list[Variable], str]]:
    """Variables that have the same law share a line."""
    printer, lines = _Printer(typeset), dict[tuple[str, str], dict[str, Variable]]()
    for variable in variables:
        right = printer.right_side(variable, grouped)
        name = printer.name(variable.name) + (("_t" if typeset else "[t]") if printer.looks_back else "")
        lines.setdefault((right, variable.name if right[0] == "=" else ""), {})[name] = variable
    dots = r"\ldots" if typeset else "…"

    def listed(names: list[str]) -> str:
        return ", ".join(names if len(names) < 7 else [*names[:3], dots, *names[-2:]])

    return [(list(own.values()), f"{listed(list(own))} {right}") for (right, _), own in lines.items()]


def equations(process: Process, typeset: bool) -> list[str]:
    """Of what the fits use, the first response first."""
    response = process.observed[:2][-1]
    variables = _as_read(process.needed_for(*map(Name, process.observed)))
    variables.sort(key=lambda one: (one.name != response, one.name not in process.observed))
    return [line for _, line in _lines(variables, process.groups > 1, typeset)]


def equations_in_order(process: Process, typeset: bool) -> list[tuple[list[Variable], str]]:
    """Of all its variables, each cause before its effects. Each line comes with the variables that it makes."""
    variables = [one for one in _as_read(process) if not one.name.startswith(KEPT)]
    return _lines(variables, process.groups > 1, typeset)
