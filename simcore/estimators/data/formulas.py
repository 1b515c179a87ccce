"""The texts that state a model of observed data, and the columns that they name."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from simcore.errors import InputError, quoted
from simcore.estimators.data.habits import for_prefix, refuse_habits
from simcore.model.datasets import plain
from simcore.model.expressions import Call, Expr, Name, Number, call, children, substituted, summed, walk, with_children
from simcore.model.mistakes import ModelError, suggestion
from simcore.model.parser import parse_expression
from simcore.model.text import text_of
from simcore.model.tokens import is_plain_name

_QUOTED = re.compile(r"""`[^`]*`|"([^"]*)"|'([^']*)'|[“„]([^“”]*)[“”]""")
CONSTANTS = ("pi", "TRUE", "FALSE", "NA")
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
CATEGORICAL = ("factor", "as.factor", "relevel")
_ALL_OTHERS = Name(".")
_WHAT = {
    "formula": "formula",
    "where": "filter",
    "weights": "weights",
    "absorb": "absorbed effects",
    "cluster": "clusters",
}


class Formulas(NamedTuple):
    """As typed. Each is also the key of a setting."""

    formula: str = ""
    where: str = ""
    weights: str = ""
    absorb: str = ""
    cluster: str = ""


def refusal(key: str, error: InputError) -> InputError:
    return InputError(f"In the {_WHAT[key]}: {error.problem if isinstance(error, ModelError) else error}", key)


def literal(text: str) -> Name:
    """A text in quotes is kept as a name that begins with one."""
    return Name('"' + text.replace("`", "'") + '"')


def literal_text(expr: Expr) -> str | None:
    return expr.name[1:-1] if isinstance(expr, Name) and expr.name[0] == expr.name[-1] == '"' else None


def typed_text(expr: Expr) -> str:
    def unwrapped(match: re.Match[str]) -> str:
        return f"'{match[1]}'" if '"' in match[1] else f'"{match[1]}"'

    return re.sub(r'`"([^`]*)"`', unwrapped, text_of(expr))


@lru_cache(maxsize=64)
def parsed(text: str, is_formula: bool = False) -> Expr:
    def kept(match: re.Match[str]) -> str:
        if match[0][0] in "`.":
            return "`.`" if match[0] == "." else match[0]
        return f"`{literal(match[match.lastindex or 0]).name}`"

    refuse_habits(text, is_formula)
    return parse_expression(re.sub(rf"{_QUOTED.pattern}|(?<![\w.])\.(?![\w.])", kept, " ".join(text.split())))


def typeable(column: str) -> str:
    return column.replace("`", "'")


def column_called(name: str, columns: Sequence[str]) -> str | None:
    """In any letter case, unless two differ only in that."""
    for same in (str, plain):
        if len(found := [column for column in columns if same(typeable(column)) == same(name)]) == 1:
            return found[0]
    if found:
        raise InputError(f"{quoted(name)} could be {' or '.join(map(quoted, found[:3]))}.")
    return None


def _spelt(expr: Expr, columns: Sequence[str], may_be_text: bool = False) -> Expr:
    """With each column spelt as in the table."""
    match expr:
        case Name() if may_be_text and literal_text(expr) is not None:
            return expr
        case Name(name):
            name = literal_text(expr) or name
            if (found := column_called(name, columns)) or name in CONSTANTS:
                return Name(typeable(found or name))
            if twins := [column for column in columns if plain(column).startswith(f"{plain(name)} (column ")]:
                raise InputError(
                    f"{len(twins)} columns are called {quoted(name)}. Write `{twins[0]}` or `{twins[-1]}`."
                )
            advice = (
                for_prefix(name)
                or suggestion(name, columns)
                or f" There are {', '.join(map(quoted, columns[:20]))}{', …' * (len(columns) > 20)}."
            )
            raise InputError(f"There is no column {quoted(name)}.{advice}{' A level goes in quotes.' * may_be_text}")
        case Call("as.Date", (day,)) if literal_text(day) is not None:
            return day
        case Call("%in%", (first, Call("c", values))):
            return call("%in%", _spelt(first, columns), call("c", *(_spelt(one, columns, True) for one in values)))
        case Call("=", (key, value)):
            return Call("=", (key, _spelt(value, columns, key == Name("ref"))))
        case Call(name, (first, second)) if name in (*COMPARISONS, "relevel"):
            turned = literal_text(first) is not None and isinstance(second, Name) and literal_text(second) is None
            return Call(name, (_spelt(first, columns, turned), _spelt(second, columns, not turned)))
    return with_children(expr, lambda child: _spelt(child, columns))


def summands(expr: Expr) -> list[Expr]:
    return [*summands(expr.args[0]), expr.args[1]] if isinstance(expr, Call) and expr.name == "+" else [expr]


def _as_columns(text: str, columns: Sequence[str]) -> Expr:
    """A list of columns needs no backquotes."""
    found = [
        column_called(part.strip(), columns)
        for part in ([text] if column_called(text.strip(), columns) else text.split("+"))
    ]
    return parsed("+".join(f"`{typeable(name)}`" for name in filter(None, found)) if all(found) else text)


def _with_all_others(formula: Expr, columns: Sequence[str]) -> Expr:
    """A dot stands for every column that is not in the response."""
    if not (isinstance(formula, Call) and formula.name == "~" and _ALL_OTHERS in walk(formula.args[1])):
        return formula
    taken = {column_called(name, columns) for name, _ in uses(formula.args[0])}
    others = summed([Name(typeable(column)) for column in columns if column not in taken] or [Number(1)])
    return call(
        "~", formula.args[0], substituted(formula.args[1], lambda part: others if part == _ALL_OTHERS else None)
    )


def _about_backquotes(text: str, columns: Sequence[str]) -> str:
    bare = plain(_QUOTED.sub("", text))
    odd = (
        name
        for name in columns
        if not is_plain_name(name) and re.search(rf"(?<![\w.]){re.escape(plain(name))}(?![\w.])", bare)
    )
    return next((f"Put this name in backquotes: `{typeable(name)}`." for name in odd), "")


def _expression(key: str, text: str, columns: Sequence[str]) -> Expr:
    try:
        typed = parsed(text, key == "formula") if key in ("formula", "where") else _as_columns(text, columns)
        found = _spelt(_with_all_others(typed, columns), columns)
        if key == "formula" and isinstance(found, Call) and found.name == "~" and not any(uses(found.args[0])):
            raise InputError("The response must be a column.")
    except InputError as error:
        advice = _about_backquotes(text, columns)
        raise refusal(key, InputError(advice) if advice else error) from None
    return found


def expressions(formulas: Formulas, columns: Sequence[str]) -> dict[str, Expr]:
    """By key, for those that are given. Raises InputError."""
    found = {key: _expression(key, text, columns) for key, text in formulas._asdict().items() if text.strip()}
    if "formula" in found and not (isinstance(whole := found["formula"], Call) and whole.name == "~"):
        raise InputError("A formula has the response, then ~, then the regressors, as in y ~ x + z.", "formula")
    return found


def uses(expr: Expr, as_category: bool = False) -> Iterator[tuple[str, bool]]:
    """Each name, and whether only its categories matter there."""
    match expr:
        case Name(name) if literal_text(expr) is None:
            yield name, as_category
        case Call("=", (_, value)):
            yield from uses(value)
        case Call(name, args):
            texts = name in COMPARISONS[:2] and any(literal_text(arg) is not None for arg in args)
            texts = texts or (name == "%in%" and any(literal_text(one) is not None for one in children(args[1])))
            for arg in children(expr):
                yield from uses(arg, name in (*CATEGORICAL, "is.na") or texts or (as_category and name in ("+", ":")))


def needed(formulas: Formulas, columns: Sequence[str]) -> dict[str, bool]:
    """The columns that they use, the response first, each with whether it serves only as categories."""
    by_name, found = {typeable(column): column for column in columns}, dict[str, bool]()
    for key, expr in expressions(formulas, columns).items():
        for name, as_category in uses(expr, key in ("absorb", "cluster")):
            if name in by_name:
                found[by_name[name]] = found.get(by_name[name], True) and as_category
    return found


def _compares_with_a_code(expr: Expr) -> bool:
    """As id == "01" does, where the quotes ask for those very digits."""
    is_equality = isinstance(expr, Call) and expr.name in COMPARISONS[:2]
    return is_equality and any(re.fullmatch(r"[\d.,]+", literal_text(side) or "") for side in children(expr))


def grouping(formulas: Formulas, columns: Sequence[str]) -> set[str]:
    """The columns that make groups or factors anywhere in them, or are compared with a code."""
    names = set[str]()
    for key, expr in expressions(formulas, columns).items():
        factors = [part for part in walk(expr) if isinstance(part, Call) and part.name in CATEGORICAL]
        codes = filter(_compares_with_a_code, walk(expr))
        for part in [expr] if key in ("absorb", "cluster") else [*factors, *codes]:
            names.update(name for name, as_category in uses(part, True) if as_category)
    return {column for column in columns if typeable(column) in names}
