"""The samples that are fitted together, with the columns and groups that their fits share."""

from collections.abc import Iterable

from simcore.engine.arrays import frozen
from simcore.engine.sample import Sample
from simcore.estimators.groups import Groups, Panel
from simcore.estimators.kernels.line import Centred, LineFit
from simcore.model.evaluation import Scope
from simcore.model.expressions import Expr
from simcore.model.functions import GROUP, TIME


class Batch:
    """Wherever it takes `skipped`, so many of each group's first times are left out."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self.scope = Scope(sample.columns, sample.n, sample.groups)
        self._columns: dict[tuple[Expr, int], Centred] = {}
        self._groups: dict[tuple[Expr, int], Groups] = {}
        self._lines: dict[tuple[Centred, Centred], LineFit] = {}

    def column(self, expr: Expr, skipped: int) -> Centred:
        if (column := self._columns.get((expr, skipped))) is None:
            values = self.scope.rows(self.scope.value(expr))
            if skipped:
                values = self.scope.by_group(values)[..., skipped:].reshape(len(values), -1)
            column = self._columns[expr, skipped] = Centred(frozen(values))
        return column

    def groups(self, expr: Expr, skipped: int) -> Groups:
        if (expr, skipped) not in self._groups:
            if expr in (GROUP, TIME):
                n = self.sample.n - skipped * self.sample.groups
                self._groups[expr, skipped] = Panel(n, self.sample.groups, by_time=expr == TIME)
            else:
                self._groups[expr, skipped] = Groups.by_value(self.column(expr, skipped).values)
        return self._groups[expr, skipped]

    def line(self, x: Centred, y: Centred) -> LineFit:
        """A first stage that is also a fit of its own is then done once."""
        if (x, y) not in self._lines:
            self._lines[x, y] = LineFit(x, y)
        return self._lines[x, y]

    def release(self, exprs: Iterable[Expr], skipped: int) -> None:
        """Lets these columns go, and the lines that use them."""
        gone = {self._columns.pop((expr, skipped), None) for expr in exprs}
        self._lines = {pair: line for pair, line in self._lines.items() if gone.isdisjoint(pair)}
