"""What sets one model apart from its edited versions, in a few words."""

from collections.abc import Sequence
from dataclasses import replace

from simcore.model.expressions import Call, Expr, Name, Number
from simcore.model.statements import Definition, Fit, Keep, Model, Setting, Show, Statement
from simcore.model.text import statement_text, text_of

_LONGEST = 32  # characters


def _lines(model: Model) -> list[Statement]:
    """The value of a setting is compared as a setting."""
    return [replace(one, comment="") for one in model.statements if not isinstance(one, Setting | Show)]


def _changed_part(own: Expr, other: Expr) -> Expr:
    """The smallest that holds all of the change, and is more than a bare number."""
    if isinstance(own, Call) and isinstance(other, Call) and (own.name, len(own.args)) == (other.name, len(other.args)):
        changed = [pair for pair in zip(own.args, other.args, strict=True) if pair[0] != pair[1]]
        if len(changed) == 1 and not all(isinstance(part, Number | Name) for part in changed[0]):
            return _changed_part(*changed[0])
    return own


def _short(line: Statement, others: Sequence[Statement]) -> str:
    name = getattr(line, "name", "")
    match line, next((other for other in others if name and getattr(other, "name", "") == name), None):
        case Definition() as own, Definition() as other if len(statement_text(own)) > _LONGEST:
            return f"{name}: {text_of(_changed_part(own.expr, other.expr))}" if own.expr != other.expr else ""
        case Fit() as own, Fit() as other if own.options != other.options:
            added = [f"{key} = {text_of(value)}" for key, value in own.options if (key, value) not in other.options]
            return ", ".join(added) or "no " + ", ".join(
                key for key, _ in other.options if key not in dict(own.options)
            )
        case Fit() as own, _:
            return f"{text_of(own.response)} ~ {text_of(own.terms)}"
    return statement_text(line)


def difference(model: Model, others: Sequence[Model]) -> str:
    """Empty if there is none, or if it cannot be said briefly."""
    own, theirs = _lines(model), list(map(_lines, others))
    apart = [line for line in own if any(line not in lines for lines in theirs)]
    lacking = [line for lines in theirs for line in lines if line not in own]
    if len(apart) == 1:
        said = _short(apart[0], lacking)
    else:
        said = "all rows" if not apart and any(isinstance(line, Keep) for line in lacking) else ""
        said = "" if any(isinstance(line, Keep) for line in own) else said
    lists_data = "c(" in said and any(one.lists_data for one in model.statements)
    return said if len(said) <= _LONGEST and not lists_data else ""
