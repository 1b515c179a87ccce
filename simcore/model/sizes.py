"""How many rows a sample has. A setting says so, or else a table, a list or one of R's draws."""

from collections.abc import Collection

from simcore.model.expressions import Expr, Name, Number, Varies, call
from simcore.model.functions import GROUP, TIME
from simcore.model.mistakes import MAX_N, MAX_NUMBERS, ModelError, Position, refuse_above
from simcore.model.names import Names


class Sizes:
    def __init__(self, names: Names, defined: Collection[str]) -> None:
        """`defined` are the names that some line of the model defines."""
        self._names = names
        self.grouped = "groups" in defined
        self.row = Varies.ROW if self.grouped else Varies.TIME  # how a value in each row varies
        self.is_set_by_a_line = self.grouped or "n" in defined
        self.fallback: int | None = None  # the number of rows, if nothing claims another
        self._shape: dict[str, int] = {}
        self._columns = 0
        if not self.is_set_by_a_line:
            names.deferred["n"] = self._settle

    @property
    def known(self) -> int | None:
        return self._shape.get("n")

    @property
    def groups(self) -> int:
        return self._shape.get("groups", 1)

    @property
    def row_number(self) -> Expr:
        return call("row_number") if self.grouped else TIME

    def sets_size(self, name: str) -> bool:
        return name in (("groups", "size") if self.grouped else ("n",))

    def _settle(self, at: Position) -> None:
        if not self.known and self.fallback and not self.is_set_by_a_line:
            self.claim(self.fallback, "", at)
        if not self.known:
            advice = "groups = 10 needs size = 30 beside it" if self.grouped else "write n = 100"
            raise ModelError(f"Say first how many rows a sample has: {advice}.", at)

    def n(self, at: Position) -> int:
        self._settle(at)
        return self._shape["n"]

    def set(self, name: str, at: Position) -> None:
        """Takes in a setting that has just been defined."""
        if self.grouped and name == "n":
            raise ModelError("With groups, n is groups times size. Give size in place of n.", at)
        if not self.sets_size(name):
            return
        count = self._names.whole(Name(name, at=at), name, 1, MAX_N)
        if self._shape.setdefault(name, count) != count:
            raise ModelError(f"n is the number of rows, and the lines above have made that {self.known:,}.", at)
        if {"groups", "size"} <= self._shape.keys():
            self._shape["n"] = self._shape["groups"] * self._shape["size"]
            refuse_above(MAX_N, self._shape["n"], "rows", at)
            self._names.define("n", Number(self._shape["n"], "n"), at)
        self.count_columns(0, at)

    def give(self, n: int) -> None:
        """For a model whose n is no line of its text."""
        self._shape["n"] = n
        self._names.deferred.pop("n", None)

    def unit(self, level: Varies | None) -> Expr:
        """What counts the things that a value of this level is drawn for: the groups, the times, or else the rows."""
        units = {Varies.GROUP: GROUP, Varies.TIME: TIME} if self.grouped and level else {}
        return units.get((level or Varies.NEVER) & Varies.ROW, self.row_number)

    def claim(self, count: int, advice: str, at: Position, level: Varies | None = None) -> None:
        """Something has so many values, one for each unit of that level. Gives the `advice` if there are others."""
        if not (self.known or self.grouped):
            refuse_above(MAX_N, count, "rows", at)
            self.give(count)
            self.count_columns(0, at)
            if not self.is_set_by_a_line:
                self._names.known["n"] = Number(count, "n")
        n = self.n(at)
        units: dict[Expr, tuple[int, str]] = {
            GROUP: (self.groups, "groups"),
            TIME: (n // self.groups, "times" if self.grouped else "rows"),
        }
        wanted, noun = units.get(self.unit(level), (n, "rows"))
        if count != wanted:
            values = f"{count:,} value{'s' * (count != 1)}"
            raise ModelError(f"This has {values}, and a sample has {wanted:,} {noun}. {advice}", at)

    def count_columns(self, count: int, at: Position) -> None:
        self._columns += count
        refuse_above(MAX_NUMBERS, self._columns * (self.known or 1), "for rows times columns", at)
