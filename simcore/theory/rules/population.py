"""The population that a model samples from, as points with masses. A point is a row, or else a whole group."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from simcore.engine.arrays import Columns, Floats, frozen
from simcore.lazy import lazy
from simcore.model.evaluation import Scope, constant
from simcore.model.expressions import Call, Draw, Expr, Listed, Name, Varies, substituted, walk
from simcore.model.functions import FUNCTIONS, GROUP, TIME, varies
from simcore.model.laws import LAWS
from simcore.model.process import Variable
from simcore.theory.rules import lattice
from simcore.theory.rules.polynomials import NoRule
from simcore.theory.rules.reading import Reading, is_fixed

_MOST_ROWS = 220_000
_MOST_SPLITS = 2
_MOST_COPIED = 3  # kinds of unit in a fixed design that each get a copy of the points
_MOST_STRATA = 64
_JUMPING = ("median", "quantile", "<", "<=", ">", ">=", "floor", "ceiling", "round", "sign", "%%")
_REPEATING = ("dummy", "recycle", "dummy_at", "recycle_at")  # designs that stay the same as the sample grows
_FROM_NORMAL = {
    "normal": lambda z: z,
    "lognormal": lambda z: z,
    "exponential": lambda z: -scipy.special.log_ndtr(-z),
    "geometric": lambda z: -scipy.special.log_ndtr(-z),
    "laplace": lambda z: -np.sign(z) * np.log(2 * scipy.special.ndtr(-np.abs(z))),
    "cauchy": lambda z: np.sign(z) / np.tan(math.pi * scipy.special.ndtr(-np.abs(z))),
}


def _jumps(part: Expr) -> bool:
    if isinstance(part, Draw):
        return (LAWS[part.law].is_count and part.law != "bernoulli") or LAWS[part.law].takes_lists
    return (
        isinstance(part, Call)
        and part.name in _JUMPING
        and bool(varies(part) & Varies.ROW or part.name in _JUMPING[:2])
    )


class Kinds(NamedTuple):
    """The different units of a design."""

    firsts: NDArray[np.intp]  # the first place of each
    counts: NDArray[np.intp]
    are_in_order: bool  # they are few, or else each is much like its neighbours


class Recipe:
    """How the variables that some numbers need follow from the draws of one unit. Raises NoRule if they do not."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.is_grouped = reading.process.groups > 1
        self.units = reading.process.groups if self.is_grouped else reading.n
        self.times = reading.n // self.units
        self.variables: dict[str, Variable] = {}
        self.draws: dict[str, Draw] = {}
        self.design: dict[str, Floats] = {}  # by name, in the shape (units or 1, times or 1)
        self.table: tuple[str, int, bool] | None = None  # the name of its row, its length, and if it is resampled
        self.has_a_limit = True  # its design stays the same as the sample grows
        self.is_smooth = True  # nothing in it jumps as a draw changes, but the binary draws that are split

    def _leaf(self, expr: Expr) -> Expr:
        values = self.reading.fixed(expr)
        if not values.ndim or not varies(expr) & Varies.ROW:
            return self.reading.as_number(expr)
        table = values.reshape(self.units, self.times)
        if np.array_equal(table, np.broadcast_to(table[:1], table.shape), equal_nan=True):
            table = table[:1]
        behind = [expr, *(variable.expr for variable in self.reading.process.needed_for(expr).variables)]
        parts = [part for own in behind for part in walk(own)]
        designs = {part.name for part in parts if isinstance(part, Call) and FUNCTIONS[part.name].over != "row"}
        is_repeated = designs and designs <= set(_REPEATING) and not any(isinstance(part, Draw) for part in parts)
        self.has_a_limit &= len(table) == 1 or bool(is_repeated and not {TIME, GROUP} & set(parts))
        same = (name for name, own in self.design.items() if np.array_equal(own, table, equal_nan=True))
        name = next(same, f"`{len(self.design)}")
        self.design[name] = table
        return Name(name, Varies.ROW)

    def _row_of_table(self, name: str, count: float, is_resampled: bool) -> Expr:
        if self.is_grouped or self.table not in (None, (name, count, is_resampled)):
            raise NoRule
        self.table = (name, int(count), is_resampled)
        self.has_a_limit &= is_resampled
        return Name(name, Varies.ROW)

    def part(self, expr: Expr) -> Expr | None:
        """What a part of an expression becomes, or None if only its arguments change."""
        if is_fixed(expr) and not isinstance(expr, Listed):
            return expr if constant(expr) is not None else self._leaf(expr)
        self.is_smooth &= not _jumps(expr)
        match expr:
            case Call("distinct_rows", (Draw(stream=stream), count)):
                return self._row_of_table(stream, constant(count) or 0, is_resampled=False)
            case Call("+", (Call("floor", (Call("*", (Draw("uniform", stream=stream), count)),)), _)) if (
                stream[0] == "`"
            ):
                return self._row_of_table(stream, constant(count) or 0, is_resampled=True)
            case Draw(level=level):
                if Varies.SAMPLE not in level or (Varies.GROUP if self.is_grouped else Varies.TIME) not in level:
                    raise NoRule
                self.draws[expr.stream] = expr
            case Call(name) if FUNCTIONS[name].over == "rows" or (
                FUNCTIONS[name].over == "time" and not self.is_grouped
            ):
                raise NoRule
        return None

    def add(self, variable: Variable) -> None:
        """One that follows from no number of the whole sample."""
        if variable.start and not self.is_grouped:
            raise NoRule
        expr, start = (own and substituted(own, self.part) for own in (variable.expr, variable.start))
        self.variables[variable.name] = variable._replace(expr=expr or variable.expr, start=start)

    def width_of(self, draw: Draw) -> int:
        return self.times if self.is_grouped and Varies.TIME in draw.level else 1

    @property
    def split(self) -> list[str]:
        """The binary draws whose two outcomes each get a copy of the points."""
        binary = (draw for draw in self.draws.values() if draw.law == "bernoulli" and self.width_of(draw) == 1)
        return [draw.stream for draw in binary][: _MOST_SPLITS - (self.times > 10)]

    @property
    def mirrored(self) -> list[str]:
        """The last other draw, which is mostly the noise. A further copy has its opposite values."""
        others = [stream for stream in self.draws if stream not in self.split]
        is_all_but_exact = (
            self.is_smooth and len(others) < 5 and self.times == 1 and len(self.kinds.counts) <= _MOST_COPIED
        )
        return [] if is_all_but_exact or len(others) + len(self.design) < 2 else others[-1:]

    @lazy
    def kinds(self) -> Kinds:
        """Of the units in its fixed design. Ask for them once all its variables are known."""
        designs = [table for table in self.design.values() if len(table) > 1] or [np.zeros((1, 1))]
        rows = np.nan_to_num(np.hstack(designs), nan=np.inf)
        _, firsts, counts = np.unique(rows, axis=0, return_index=True, return_counts=True)
        columns = np.array([table[firsts, 0] for table in designs])
        for order in np.argsort(columns, axis=1, kind="stable") if len(counts) > _MOST_STRATA else ():
            steps = np.sign(np.diff(columns[:, order]))
            if all(np.count_nonzero(np.diff(own[own != 0])) < 5 for own in steps):
                return Kinds(firsts[order], counts[order], True)
        return Kinds(firsts, counts, len(counts) <= _MOST_STRATA)

    def sizes(self) -> Sequence[int]:
        """Of three lattices, the finest last."""
        count = sum(self.width_of(draw) for stream, draw in self.draws.items() if stream not in self.split)
        kinds = len(self.kinds.counts)
        copies = 2 ** len(self.split + self.mirrored) * (kinds if kinds <= _MOST_COPIED else 1)
        most = min(_MOST_ROWS // self.times, 16_400 if self.is_smooth else 33_000) / copies
        sizes = [size for size in lattice.SIZES if 2 * count < size <= min(most, 4100 if self.is_smooth else most)]
        if len(sizes) < 3:
            raise NoRule
        return sizes[-4:][0], sizes[-2 if len(sizes) < 4 else -3], sizes[-1]


@lru_cache(maxsize=32)
def _shaped(law: str, args: tuple[float, ...], points: tuple[int, int, int, bool], rows: range, sign: int) -> Floats:
    """Kept, since these quantiles are slow."""
    shares = _as_shares(sign * lattice.normal_points(*points)[0][rows.start : rows.stop].T)
    return frozen(LAWS[law].place(shares, *map(np.float64, args)))


def _as_shares(z: Floats) -> Floats:
    return np.clip(scipy.special.ndtr(z), 1e-15, 1 - 1e-15)


class Population(Scope):
    """Its columns have a row for each time of each point. Use it where numpy's warnings are off."""

    def __init__(self, recipe: Recipe, size: int) -> None:
        self._recipe, self._split, self._mirrored = recipe, recipe.split, recipe.mirrored
        self._places, count = dict[str, range](), 0
        for draw in sorted(recipe.draws.values(), key=recipe.width_of):
            width = 0 if draw.stream in self._split else recipe.width_of(draw)
            self._places[draw.stream], count = range(count, count + width), count + width
        counts = recipe.kinds.counts
        self._points = (size, count, (len(counts) > _MOST_COPIED) + bool(recipe.table), recipe.is_smooth)
        self._z, even, masses = lattice.normal_points(*self._points)
        self._copies = 2 ** len(self._split + self._mirrored) * (len(counts) if len(counts) <= _MOST_COPIED else 1)
        self.count = size * self._copies
        self.masses = np.tile(masses, self._copies) / self._copies
        self.strata: list[tuple[NDArray[np.intp], float]] = []  # with the share of each that a sample is sure to hold
        self.has_known_strata = recipe.kinds.are_in_order
        self._drawn: dict[str, Floats] = {}
        self._own: Columns = {}
        super().__init__(self._own, self.count * recipe.times, self.count if recipe.is_grouped else 1)
        self._place_listed(even)
        for variable in recipe.variables.values():
            self._own[variable.name] = frozen(np.atleast_2d(variable.values(self)))
        for stream in self._split:  # so that the masses are settled
            self.value(recipe.draws[stream])

    def _picked(self, shares: Floats | None, counts: NDArray[np.intp], taken: float) -> NDArray[np.intp]:
        """A kind of unit for each point, by its share or else by its copy. Few kinds each get just their mass."""
        if shares is None:
            kinds = (np.arange(self.count) // self._points[0] >> len(self._split)) % len(counts)
        else:
            kinds = np.tile(np.searchsorted(np.cumsum(counts) / counts.sum(), shares), self._copies)
        if len(counts) <= _MOST_STRATA:
            found = np.bincount(kinds, self.masses, len(counts))
            if not found.all():
                raise NoRule
            self.masses = self.masses * (counts / counts.sum() / found)[kinds]
        elif self._points[0] < 2 * len(counts) and not taken:
            raise NoRule
        if taken:
            self.strata.append((kinds * min(len(counts), _MOST_STRATA) // len(counts), taken))
        return kinds

    def _place_listed(self, even: Floats) -> None:
        recipe, units, (firsts, counts, _) = self._recipe, np.zeros(self.count, int), self._recipe.kinds
        if len(counts) > 1:
            units = firsts[self._picked(even[0] if len(counts) > _MOST_COPIED else None, counts, taken=1)]
        for name, table in recipe.design.items():
            picked = np.broadcast_to(table[units if len(table) > 1 else 0 * units], (self.count, recipe.times))
            self._own[name] = frozen(picked.reshape(1, -1))
        if recipe.table:
            name, count, is_resampled = recipe.table
            rows = self._picked(even[-1], np.ones(count, int), taken=0 if is_resampled else recipe.units / count)
            self._own[name] = frozen(np.asarray(rows[None] + 1, float))
            self.has_known_strata &= is_resampled or count <= _MOST_STRATA or recipe.units < 0.05 * count

    def standard(self, draw: Draw, *args: float) -> Floats:
        rows, signs = self._places[draw.stream], (1, -1) if draw.stream in self._mirrored else (1,)
        if args:
            halves = [_shaped(draw.law, args, self._points, rows, sign) for sign in signs]
        else:
            halves = [
                _FROM_NORMAL.get(draw.law, _as_shares)(sign * self._z[rows.start : rows.stop].T) for sign in signs
            ]
        values = np.vstack([np.tile(half, (self._copies // len(signs), 1)) for half in halves])
        return np.broadcast_to(values, (self.count, self._recipe.times)).reshape(1, -1).copy()

    def value(self, expr: Expr) -> Floats:
        if not isinstance(expr, Draw) or expr.stream not in self._split:
            return super().value(expr)
        if expr.stream not in self._drawn:
            chance = self.by_unit(self.value(expr.args[0]))[0, :, 0]
            is_one = np.arange(self.count) // self._points[0] >> self._split.index(expr.stream) & 1
            is_legal = (chance >= 0) & (chance <= 1)
            self.masses = self.masses * np.where(is_legal, 2 * np.where(is_one, chance, 1 - chance), 1)
            self._drawn[expr.stream] = frozen(np.repeat(np.where(is_legal, is_one, np.nan), self._recipe.times)[None])
        return self._drawn[expr.stream]

    def by_unit(self, values: Floats) -> Floats:
        """In the shape (trials or 1, points, times)."""
        return self.rows(np.asarray(values, float)).reshape(-1, self.count, self._recipe.times)

    def at(self, numbers: Columns, exprs: Sequence[Expr]) -> list[Floats]:
        """The values of each, by unit, with these numbers of the whole sample. Each has the shape (trials, 1)."""
        self._own |= {name: frozen(values) for name, values in numbers.items()}
        return [self.by_unit(self.value(expr)) for expr in exprs]

    def within_strata(self, influence: Floats) -> Floats:
        """Without what the listed units add, which a sample that is sure to hold them does not vary by."""
        for kinds, taken in self.strata:
            sums = np.array([np.bincount(kinds, self.masses * column) for column in influence.T]).T
            means = sums / np.maximum(np.bincount(kinds, self.masses), 1e-300)[:, None]
            influence = influence - (1 - math.sqrt(1 - taken)) * means[kinds]
        return influence
