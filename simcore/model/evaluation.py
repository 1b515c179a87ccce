"""Works out a bound expression for a batch of replications at once, in the order in which it is written."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from simcore.engine.arrays import Columns, Floats, frozen
from simcore.engine.cancellation import raise_if_cancelled
from simcore.engine.streams import BlockStreams, uniform
from simcore.model.arithmetic import orthogonal_polynomials, within
from simcore.model.expressions import Call, Draw, Expr, FromFit, Listed, Name, Number, Past, Varies, children, uses_past
from simcore.model.functions import FUNCTIONS, GROUP, TIME, Function
from simcore.model.laws import LAWS, Law

# Worked out once, since flags are slow to take apart
_LEVELS = {
    level: (level & Varies.ROW, Varies.GROUP in level, Varies.TIME in level, Varies.SAMPLE in level)
    for level in map(Varies, range(8))
}


class Scope:
    """Call it where numpy's warnings are off: an undefined value is NaN, and no error."""

    def __init__(
        self,
        columns: Mapping[str, Floats],
        n: int = 1,
        groups: int = 1,
        streams: BlockStreams | None = None,
        from_fit: Callable[[FromFit], Floats] | None = None,
    ) -> None:
        self.columns = columns
        self.n = n
        self.groups = groups
        self.size = n // groups
        self._streams, self._from_fit = streams, from_fit
        self.spare: Columns = {}  # further columns, each handed over to its one user
        self._polynomials: dict[tuple[Expr, Expr], tuple[list[Floats], Iterator[Floats]]] = {}

    def value(self, expr: Expr) -> Floats:
        """Of the shape (replications or 1, n or 1), or a scalar."""
        if isinstance(expr, Number):
            return np.float64(expr.value)  # type: ignore[return-value]
        if isinstance(expr, Name):
            return self._column(expr.name)
        if isinstance(expr, Call):
            if expr.name == "polynomial":
                return self._polynomial(*expr.args)
            function, args = FUNCTIONS[expr.name], map(self.value, expr.args)
            return function.numpy(*args) if function.over in ("row", "sample") else self._over_rows(function, *args)
        if isinstance(expr, Draw):
            return self._draw(expr)
        if isinstance(expr, Listed):
            return expr.values.array
        assert isinstance(expr, FromFit)
        assert self._from_fit is not None
        values = np.asarray(self._from_fit(expr), float)
        return frozen(values.view() if values.ndim == 2 else values.reshape(-1, 1))

    def rows(self, values: Floats) -> Floats:
        """With a value for every row."""
        if values.ndim == 2 and values.shape[1] == self.n:
            return values
        return np.broadcast_to(values, (len(values) if values.ndim else 1, self.n))

    def by_group(self, values: Floats) -> Floats:
        """A view of the shape (replications or 1, groups, times)."""
        return self.rows(values).reshape(-1, self.groups, self.size)

    def _column(self, name: str) -> Floats:
        if name == TIME.name:
            return self._spread(np.arange(1.0, self.size + 1)[None], Varies.TIME)
        if name == GROUP.name:
            return self._spread(np.arange(1.0, self.groups + 1)[None], Varies.GROUP)
        if name in self.spare:
            return self.spare.pop(name)
        values = self.columns[name]
        return frozen(values.view()) if values.flags.writeable else values

    def _polynomial(self, x: Expr, degree: Expr, at: Expr) -> Floats:
        """Each column of a poly() follows from those before it, so they are worked out together."""
        if (x, at) not in self._polynomials:
            self._polynomials[x, at] = [], orthogonal_polynomials(self.value(x), None if at == x else self.value(at))
        columns, further = self._polynomials[x, at]
        while len(columns) < self.value(degree):
            columns.append(frozen(next(further)))
        return columns[int(self.value(degree)) - 1]

    def _over_rows(self, function: Function, *args: Floats) -> Floats:
        if function.over == "design":
            return function.numpy(self.n, *args)[None]
        if function.over == "rows":
            return function.numpy(*map(self.rows, args))
        first, *others = args
        shape = np.broadcast_shapes((1, self.n), *(arg.shape for arg in args))
        series = self.by_group(first if first.shape == shape else np.broadcast_to(first, shape))
        result = function.numpy(series, *(self.by_group(arg) if arg.ndim else arg for arg in others))
        return result.reshape(-1, self.n)

    def _spread(self, values: Floats, level: Varies) -> Floats:
        """From a value for each group or time to one for each row, in the same memory order."""
        if values.shape[1] in (1, self.n):
            return self.rows(values) if level else values
        axis, turned = (1, values) if values.flags.c_contiguous else (0, values.T)
        if level == Varies.GROUP:
            spread = np.repeat(turned, self.size, axis)
        else:
            spread = np.tile(turned, (1, self.groups) if axis else (self.groups, 1))
        return spread if axis else spread.T

    def standard(self, draw: Draw, *args: float) -> Floats:
        """What its sampler draws. A shaped law that is given no arguments draws uniform values."""
        assert self._streams is not None
        law, (level, by_group, by_time, by_sample) = LAWS[draw.law], _LEVELS[draw.level]
        count = (self.groups if by_group else 1) * (self.size if by_time else 1)
        source = self._streams.fresh if by_sample else self._streams.fixed
        values = source(draw.stream, uniform if law.shaped and not args else law.sampler, count, *args)
        return values if count == self.n else self._spread(values, level)

    def _draw(self, draw: Draw) -> Floats:
        law, args = LAWS[draw.law], [self.value(arg) for arg in draw.args]
        if not any(arg.ndim for arg in args):
            return self.standard(draw, *map(float, args)) if law.shaped else law.place(self.standard(draw), *args)
        return _placed(law, self.standard(draw), args)


def _placed(law: Law, standard: Floats, args: Sequence[Floats]) -> Floats:
    """For arguments that vary. The draw is undefined wherever one of them is not legal."""
    legal = [within(a, p.low, p.high) if p.legal and a.ndim else a for a, p in zip(args, law.parameters, strict=True)]
    return law.place(standard, *legal)


def recursion(expr: Expr, start: Expr, scope: Scope) -> Floats:
    """A variable that uses its own past, time by time, across all groups and replications at once."""
    past: list[Floats] = []  # each of the shape (replications or 1, groups)
    first = frozen(scope.by_group(scope.value(start))[..., 0])

    def present_of(values: Floats) -> Callable[[], Floats]:
        series = frozen(scope.by_group(values))
        return lambda: series[..., len(past)]

    def step_of(part: Expr) -> Callable[[], Floats]:
        """Taking the expression apart once saves doing so at every time."""
        if not uses_past(part):
            values = scope.value(part)
            return present_of(values) if values.ndim == 2 else lambda: values
        if isinstance(part, Past):
            return lambda: past[-part.steps] if part.steps <= len(past) else first
        args = list(map(step_of, children(part)))
        if isinstance(part, Draw):
            standard = present_of(scope.standard(part))
            return lambda: _placed(LAWS[part.law], standard(), [arg() for arg in args])
        assert isinstance(part, Call)
        function = FUNCTIONS[part.name].numpy
        return lambda: function(*[arg() for arg in args])

    step = step_of(expr)
    for _ in range(scope.size):
        raise_if_cancelled()
        past.append(frozen(step()))
    series = np.stack(np.broadcast_arrays(*past), axis=-1)
    return series.reshape(len(series), scope.n)


def constant(expr: Expr) -> float | None:
    """Its value, if it depends on settings alone."""
    if isinstance(expr, Number):
        return expr.value
    if not _is_scalar(expr):
        return None
    with np.errstate(all="ignore"):
        return float(Scope({}).value(expr))


def _is_scalar(expr: Expr) -> bool:
    if isinstance(expr, Call):
        return FUNCTIONS[expr.name].over == "row" and all(map(_is_scalar, expr.args))
    return isinstance(expr, Number)
