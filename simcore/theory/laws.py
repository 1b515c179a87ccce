"""What the laws of x and of the noise share: a name with arguments, such as `beta(1.1,9)`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, TypeVar

from simcore.engine.arrays import Floats
from simcore.errors import InputError, quoted
from simcore.model.datasets import Values
from simcore.model.expressions import Expr, Name, Number, call
from simcore.numbers import Range, readable, typed


class Argument(NamedTuple):
    name: str
    default: float
    range: Range


@dataclass(frozen=True)
class ChosenLaw:
    args: tuple[float, ...] = ()
    data: Values | None = None  # for a law made of observed values

    name: ClassVar[str]
    title: ClassVar[str]
    observed: ClassVar[bool] = False
    arguments: ClassVar[tuple[Argument, ...]] = ()

    def __str__(self) -> str:
        return self.name + (f"({','.join(map(typed, self.args))})" if self.args else "")

    @classmethod
    def usage(cls) -> str:
        names = ",".join(argument.name.upper() for argument in cls.arguments)
        return cls.name + (f"({names})" if names else "")

    def listed(self) -> Floats:
        assert self.data is not None
        return self.data.array

    def describe(self) -> str:
        parts = [
            (f"{a.name} " if len(a.name) > 1 else "") + readable(v, 10)
            for a, v in zip(self.arguments, self.args, strict=True)
        ]
        return self.title + (f"({', '.join(parts)})" if parts else "")

    def expression(self, stream: str) -> Expr:
        """In the language of models."""
        return drawn(self.name, self.args, stream)


def drawn(law: str, args: Sequence[float | Expr], stream: str) -> Expr:
    return call(
        law, *(arg if isinstance(arg, Expr) else Number(arg) for arg in args), call("=", Name("stream"), Name(stream))
    )


L = TypeVar("L", bound=ChosenLaw)


def parse_law(text: str, families: Mapping[str, type[L]], what: str) -> L:
    match = re.fullmatch(r"(\w+) *(?:\((.*)\))?", text.strip().lower())
    families = {name: family for name, family in families.items() if not family.observed}
    if not match or match[1] not in families:
        known = ", ".join(family.usage() for family in families.values())
        raise InputError(f"{what} must be one of {known}; not {quoted(text)}.")
    family = families[match[1]]
    given = match[2].split(",") if (match[2] or "").strip() else [typed(a.default) for a in family.arguments]
    if len(given) != len(family.arguments):
        raise InputError(f"{what} must be written {family.usage()}, not {quoted(text)}.")
    pairs = zip(family.arguments, given, strict=True)
    return family(tuple(a.range.parse(raw, f"The {a.name} of {family.name} {what}") for a, raw in pairs))
