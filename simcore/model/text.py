"""Prints a model so that it parses back the same. Spaces are where R puts them, which gives terms R's names."""

import re
from collections.abc import Callable

from simcore.model.expressions import Call, Expr, Listed, Name, Number
from simcore.model.functions import PRECEDENCE
from simcore.model.statements import Definition, Fit, Keep, Model, Setting, Statement, Watch
from simcore.model.tokens import is_plain_name
from simcore.numbers import typed

ATOM = 99  # the precedence of what never needs brackets
_LIST = re.compile(r"(?<![\w.])c\([-+\de., ]+\)")  # of plain numbers
_MOST_IN_A_CAPTION = 6
Printed = tuple[str, int]  # text, and how tightly it holds together


def bracketed(printed: Printed, needed: int, brackets: str = "({})") -> str:
    text, strength = printed
    return text if strength >= needed else brackets.format(text)


def signed_number(text: str) -> Printed:
    return text, PRECEDENCE["negative"] if text[0] in "-−" else ATOM


def operation(expr: Call, show: Callable[[Expr], Printed], sign: str = "") -> Printed:
    """An operator, with the brackets that keep the order of evaluation."""
    strength, parts = PRECEDENCE[expr.name], list(map(show, expr.args))
    if len(parts) == 1:
        return ("-" if expr.name == "negative" else "!") + bracketed(parts[0], strength + 1), strength
    left = bracketed(parts[0], strength + (expr.name == "^" or strength == PRECEDENCE["<"]))
    gap = "" if expr.name in ("^", "/", ":", "%%") else " "
    return f"{left}{gap}{sign or expr.name}{gap}{bracketed(parts[1], strength + (expr.name != '^'))}", strength


def name_text(name: str) -> str:
    return name if is_plain_name(name) else f"`{name}`"


def _printed(expr: Expr) -> Printed:
    match expr:
        case Number(value):
            return signed_number(typed(value))
        case Name(name):
            return name_text(name), ATOM
        case Listed(values):
            return f"c({', '.join(map(typed, values.array))})", ATOM
        case Call("=", (key, value)):
            return f"{text_of(key)} = {text_of(value)}", ATOM
        case Call("[", (whole, index)):
            return f"{text_of(whole)}[{text_of(index)}]", ATOM
        case Call("column", (Call("factor" | "poly") as term, Number() as number)):
            return text_of(term) + text_of(number), ATOM
        case Call(name, args) if name in PRECEDENCE and len(args) == (1 if name.isalpha() else 2):
            return operation(expr, _printed)
    assert isinstance(expr, Call)
    return f"{name_text(expr.name)}({', '.join(map(text_of, expr.args))})", ATOM


def text_of(expr: Expr) -> str:
    return _printed(expr)[0]


def _ending(word: str, expr: Expr | None) -> str:
    return f" {word} {text_of(expr)}" if expr else ""


def statement_text(statement: Statement) -> str:
    match statement:
        case Setting(name, value, slider):
            ends = " from {} to {}".format(*map(typed, slider)) if slider else ""
            return f"{name_text(name)} = {typed(value)}{ends}"
        case Definition(name, expr, per, fixed, copies, start):
            level = (f" per {per}" if per else "") + (" fixed" if fixed else "")
            return f"{name_text(name)} = {text_of(expr)}{level}{_ending('times', copies)}{_ending('start', start)}"
        case Keep(condition):
            return f"keep {text_of(condition)}"
        case Fit(name):
            return f"{name_text(name)} = {text_of(statement.call)}"
    assert isinstance(statement, Watch)
    name = f"{name_text(statement.name)} = " if statement.name else ""
    return f"watch {name}{text_of(statement.expr)}{_ending('truth', statement.truth)}"


def caption_text(statement: Statement) -> str:
    """For others to see. A list is only counted if it is the user's data, or long enough that it may be."""
    most = 0 if statement.lists_data else _MOST_IN_A_CAPTION

    def counted(listed: re.Match[str]) -> str:
        count = listed[0].count(",") + 1
        return f"{count:,} given values" if count > most else listed[0]

    return _LIST.sub(counted, statement_text(statement))


def model_text(model: Model) -> str:
    lines = [statement_text(one) + (f"  # {one.comment}" if one.comment else "") for one in model.statements]
    return "".join(f"{line}\n" for line in ([f"# {model.question}", *lines] if model.question else lines))
