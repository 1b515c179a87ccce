"""A model as it was typed."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

from simcore.model.expressions import Call, Expr, Name, named
from simcore.model.mistakes import Position

OWN_DATA = "# your data"  # ends a line that lists observed values
_LONGEST_LABEL = 40  # characters


@dataclass(frozen=True, kw_only=True)
class Statement:
    comment: str = ""
    at: Position = field(default=Position(), compare=False, repr=False)

    @property
    def lists_data(self) -> bool:
        """Whether it is marked as holding the user's observed values."""
        return OWN_DATA in f"# {self.comment}"

    @property
    def label(self) -> str:
        """What the screen calls the thing that it defines. A long comment is only a remark."""
        return self.comment if len(self.comment) <= _LONGEST_LABEL and not self.lists_data else ""

    @property
    def expressions(self) -> list[Expr]:
        """All that stand in it."""
        parts = [getattr(self, one.name) for one in fields(self)]
        options = [value for _, value in getattr(self, "options", ())]
        return [part for part in (*parts, *options) if isinstance(part, Expr)]

    def with_expressions(self, change: Callable[[Expr], Expr]) -> Self:
        """With each of those changed, but for the options of a fit or a table."""
        parts = {one.name: getattr(self, one.name) for one in fields(self)}
        changed: dict[str, Any] = {name: change(part) for name, part in parts.items() if isinstance(part, Expr)}
        return replace(self, **changed)


@dataclass(frozen=True)
class Setting(Statement):
    name: str
    value: float
    slider: tuple[float, float] | None = None


@dataclass(frozen=True)
class Definition(Statement):
    name: str
    expr: Expr
    per: str = ""  # group, time or sample
    fixed: bool = False
    copies: Expr | None = None
    start: Expr | None = None


@dataclass(frozen=True)
class Keep(Statement):
    condition: Expr


@dataclass(frozen=True)
class Fit(Statement):
    name: str
    method: str
    response: Expr
    terms: Expr
    options: tuple[tuple[str, Expr], ...] = ()
    method_at: Position = field(default=Position(), compare=False, repr=False)

    @property
    def call(self) -> Call:
        """All that follows its name."""
        options = (named(key, value) for key, value in self.options)
        return Call(self.method, (Call("~", (self.response, self.terms), at=self.at), *options), at=self.method_at)


@dataclass(frozen=True)
class Watch(Statement):
    name: str  # empty if `expr` is a term, to be watched in every fit
    expr: Expr
    truth: Expr | None = None
    se: Expr | None = None
    df: Expr | None = None
    against: Expr | None = None


@dataclass(frozen=True)
class Data(Statement):
    source: str  # the name of an example, or of a file
    drawn: str = ""  # sampled or resampled
    options: tuple[tuple[str, Expr], ...] = ()  # where, and how to read the file


@dataclass(frozen=True)
class Report(Statement):
    name: str
    expr: Expr


@dataclass(frozen=True)
class Vary(Statement):
    setting: Name
    values: Expr


@dataclass(frozen=True)
class Show(Statement):
    picture: Expr


@dataclass(frozen=True)
class Assignment(Statement):
    """R's way to store a part of something, as in b[i] <- … or d$x <- …"""

    target: Expr
    expr: Expr


@dataclass(frozen=True)
class Command(Statement):
    """A call of R's that stands alone, such as set.seed(1)."""

    expr: Expr


@dataclass(frozen=True)
class Model:
    question: str
    statements: tuple[Statement, ...]

    @property
    def settings(self) -> list[Setting]:
        return [statement for statement in self.statements if isinstance(statement, Setting)]

    @property
    def data(self) -> Data | None:
        return next((statement for statement in self.statements if isinstance(statement, Data)), None)

    @property
    def vary(self) -> Vary | None:
        return next((statement for statement in self.statements if isinstance(statement, Vary)), None)

    @property
    def lines(self) -> dict[str, int]:
        """The number of the line that first defines each name."""
        kinds = Setting | Definition | Fit | Watch | Report
        return {one.name: one.at.line for one in self.statements[::-1] if isinstance(one, kinds) and one.name}
