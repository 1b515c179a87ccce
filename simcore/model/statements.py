"""A model as it was typed."""

from dataclasses import dataclass, field

from simcore.model.expressions import Call, Expr, Name
from simcore.model.mistakes import Position

OWN_DATA = "# your data"  # ends a line that lists observed values


@dataclass(frozen=True, kw_only=True)
class Statement:
    comment: str = ""
    at: Position = field(default=Position(), compare=False, repr=False)

    @property
    def lists_data(self) -> bool:
        """Whether it is marked as holding the user's observed values."""
        return OWN_DATA in f"# {self.comment}"

    @property
    def expressions(self) -> list[Expr]:
        """All that stand in it."""
        match self:
            case Definition():
                return list(filter(None, (self.expr, self.copies, self.start)))
            case Keep():
                return [self.condition]
            case Fit():
                return [self.response, self.terms, *(value for _, value in self.options)]
            case Watch():
                return list(filter(None, (self.expr, self.truth)))
        return []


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
        named = (Call("=", (Name(key), value), at=value.at) for key, value in self.options)
        return Call(self.method, (Call("~", (self.response, self.terms), at=self.at), *named), at=self.method_at)


@dataclass(frozen=True)
class Watch(Statement):
    name: str  # empty if `expr` is a term, to be watched in every fit
    expr: Expr
    truth: Expr | None = None


@dataclass(frozen=True)
class Model:
    question: str
    statements: tuple[Statement, ...]

    @property
    def settings(self) -> list[Setting]:
        return [statement for statement in self.statements if isinstance(statement, Setting)]
