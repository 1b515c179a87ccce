"""Text as codes with levels: their order, the code of one, and the same text under other codes."""

from collections.abc import Iterable

from simcore.errors import quoted
from simcore.model.datasets import Levels, Values, plain
from simcore.model.evaluation import constant
from simcore.model.expressions import Expr, Labelled, Listed, Number, call
from simcore.model.mistakes import ModelError, Position, suggestion


def numbered(labels: Iterable[str]) -> Levels:
    return tuple((float(code), label) for code, label in enumerate(labels, start=1))


def alphabetical(labels: Iterable[str]) -> Levels:
    """As R sorts them: whatever their case, and then the small letter first."""
    return numbered(sorted(set(labels), key=lambda label: (label.casefold(), label.swapcase())))


def labels_of(levels: Levels) -> list[str]:
    return [label for _, label in levels]


def code_of(levels: Levels, text: str, owner: str, at: Position) -> float:
    """Of the level with this name, in any letter case. `owner` is what has these levels."""
    for same in (str, plain):
        if codes := [code for code, label in levels if same(label.replace("`", "'")) == same(text)]:
            return codes[0]
    labels = labels_of(levels)
    advice = suggestion(text, labels) or f" It has {', '.join(map(quoted, labels[:10]))}{', …' * (len(labels) > 10)}."
    raise ModelError(f"{quoted(owner)} has no level {quoted(text)}.{advice}", at)


def recoded(codes: Expr, new: dict[float, float]) -> Expr:
    """With each code replaced by its `new` one."""
    if all(old == code for old, code in new.items()):
        return codes
    if (only := constant(codes)) is not None:
        return Number(new[only]) if only in new else codes
    olds = sorted(new)
    return call("recoded", codes, Listed(Values(olds)), Listed(Values([new[old] for old in olds])))


def under(text: Labelled, levels: Levels) -> Expr:
    """Its codes among these levels, which include its own."""
    codes = {label: code for code, label in levels}
    return recoded(text.codes, {old: codes[label] for old, label in text.levels})


def in_order(value: Expr) -> Expr:
    """Numbers as they are, and text as the place of its level, counted from 1."""
    return under(value, numbered(labels_of(value.levels))) if isinstance(value, Labelled) else value


def codes_of(value: Expr) -> Expr:
    return value.codes if isinstance(value, Labelled) else value


def labelled_like(source: Expr, codes: Expr) -> Expr:
    """These codes with the levels of the `source`, if that is text."""
    return Labelled(codes, source.levels, source.is_number) if isinstance(source, Labelled) else codes
