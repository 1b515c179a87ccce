"""Prints a model so that it parses back the same. Spaces are where R puts them, which gives terms R's names."""

import re
from collections.abc import Callable

from simcore.model.datasets import EXAMPLES
from simcore.model.expressions import Call, Expr, FromFit, Listed, Name, Number, named
from simcore.model.functions import PRECEDENCE
from simcore.model.statements import (
    Assignment,
    Command,
    Data,
    Definition,
    Fit,
    Keep,
    Model,
    Report,
    Setting,
    Show,
    Statement,
    Vary,
    Watch,
)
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
    return name if is_plain_name(name) or name == "." else f"`{name}`"


def in_quotes(text: str) -> str:
    marks = next((marks for marks in ('""', "''", "“”") if marks[1] not in text), "‘’")
    return marks[0] + text + marks[1]


def _with_part(whole: Expr) -> str:
    """As it stands before [ or $."""
    is_number = isinstance(whole, Number) or (isinstance(whole, Call) and whole.name == "column")
    return bracketed(_printed(whole), ATOM + is_number)


def _printed(expr: Expr) -> Printed:
    match expr:
        case Number(value):
            return signed_number(typed(value))
        case Name(name):
            return in_quotes(name) if expr.quoted else name_text(name), ATOM
        case Listed(values):
            return f"c({', '.join(map(typed, values.array))})", ATOM
        case Call("=", (key, value)):
            return f"{text_of(key)} = {text_of(value)}", ATOM
        case Call("[", (whole, *indices)) if indices:
            return f"{_with_part(whole)}[{', '.join(map(text_of, indices))}]", ATOM
        case Call("$", (whole, Name() as part)):
            return f"{_with_part(whole)}${text_of(part)}", ATOM
        case Call(""):
            return "", ATOM
        case FromFit():
            return expr.title, ATOM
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
        case Data(source, drawn, options):
            table = name_text(source) if source in EXAMPLES else in_quotes(source)
            return " ".join(filter(None, ["data", table, drawn, *(text_of(named(*one)) for one in options)]))
        case Report(name, expr):
            return f"report {name_text(name)} = {text_of(expr)}"
        case Vary(setting, values):
            return f"vary {text_of(setting)} in {text_of(values)}"
        case Show(picture):
            return f"show {text_of(picture)}"
        case Assignment(target, expr):
            return f"{text_of(target)} = {text_of(expr)}"
        case Command(expr):
            return text_of(expr)
    assert isinstance(statement, Watch)
    name = f"{name_text(statement.name)} = " if statement.name else ""
    endings = (_ending(word, getattr(statement, word)) for word in ("truth", "se", "df", "against"))
    return f"watch {name}{text_of(statement.expr)}{''.join(endings)}"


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
