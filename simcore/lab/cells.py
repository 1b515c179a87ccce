"""The cell of a typed model, and one more for each value of a setting that it varies."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from simcore.engine.cells import BLOCK_NUMBERS, Cell
from simcore.errors import InputError, quoted
from simcore.lab.columns import column_of, columns_of, panel_key
from simcore.lab.ladder import as_rung
from simcore.lab.lost_rows import lost_rows
from simcore.lab.settings import TABLE, numbers_of
from simcore.model.datasets import Dataset
from simcore.model.expressions import Expr, names_in
from simcore.model.gaps import GapFinder
from simcore.model.mistakes import (
    MAX_VARIED_RESAMPLED,
    MAX_VARIED_ROWS,
    MeaninglessModel,
    ModelError,
    Position,
    refuse_above,
)
from simcore.model.parser import parse
from simcore.numbers import readable
from simcore.program.binding import bind
from simcore.program.bound import BoundModel
from simcore.study.experiment import Setup

_MOST_HELD = 2**25  # numbers in the variables of a block
_USUAL_EFFORT, _MOST_EFFORT = 2**24, 2**28  # of a block; the first takes about a twentieth of a second
_IN_STEPS = 3_000_000  # numbers in a column that is worked out time by time


def _refuse_twins(names: Sequence[str]) -> None:
    if twins := [name for name, count in Counter(names).items() if count > 1]:
        problem = f"Two numbers of this model would be called {quoted(twins[0])}. Give one a name without a dot."
        raise MeaninglessModel(problem, Position())


def cell_of(
    bound: BoundModel, seed: int, level: float = 0.95, further: Sequence[tuple[str, Expr]] = ()
) -> Cell[BoundModel]:
    """It keeps the watched numbers, what goes with them, and the `further` columns."""
    columns = tuple(dict.fromkeys([*columns_of(bound, level), *further]))
    _refuse_twins([name for name, _ in columns])
    process = replace(bound.process, spare=bound.process.spare - {*names_in(*(expr for _, expr in further))})
    held = _MOST_HELD // (process.n * max(len(process.variables), 1))
    # Each part of a block draws all of it again, so a part must take several times as long as that.
    effort = min(max(24 * BLOCK_NUMBERS * len(process.variables), _USUAL_EFFORT), _MOST_EFFORT)
    effort = _MOST_EFFORT if process.is_stepwise else effort
    return Cell(
        name="model",
        source=process,
        measure=bound.measurement(columns),
        seed=seed,
        process=bound,
        most=max(min(held, int(effort / bound.effort)), 1),
        fewest=_IN_STEPS // process.n if process.is_stepwise else 1,
    )


@lru_cache(maxsize=64)
def _cell(
    text: str, numbers: tuple[tuple[str, float], ...], seed: int, level: float, table: Dataset | None
) -> Cell[BoundModel]:
    """Kept, since moving the setting that is varied changes none of the other cells."""
    bound = bind(parse(text), dict(numbers), seed=seed, table=table)
    if bound.objections:
        raise bound.objections[0]
    _refuse_twins(list(map(panel_key, bound.watched)))
    gaps = GapFinder(bound.process)
    lost = {
        column_of(one, "dropped"): lost_rows(one.value, bound.process, gaps) for one in bound.watched if not one.fit
    }
    return cell_of(bound, seed, level, [(name, count) for name, count in lost.items() if count])


def _cell_for(setup: Setup) -> Cell[BoundModel]:
    return _cell(setup["model"], tuple(numbers_of(setup).items()), setup["seed"], setup["level"], setup[TABLE.key])


def _rung(setup: Setup, key: str, value: float, at: Position) -> Cell[BoundModel]:
    """The cell that a sweep has at this value."""
    try:
        return as_rung(_cell_for(setup.with_values({key: value})), key, value)
    except ModelError as error:
        raise ModelError(
            f"With {key} = {readable(value, 9)}, which is varied: {error.problem}", error.at if error.at.line else at
        ) from None
    except InputError as error:
        raise ModelError(str(error), at) from None


def cells(setup: Setup) -> list[Cell[BoundModel]]:
    found, vary = [_cell_for(setup)], parse(setup["model"]).vary
    if not (vary and (varied := found[0].process.varied)):
        return found
    rows = resampled = 0
    for value in reversed(varied.values):  # the largest first, so that a limit is met soon
        found.insert(1, rung := _rung(setup, varied.setting, value, vary.values.at))
        rows += rung.source.cost
        resampled += rung.source.cost * rung.process.resamples
        refuse_above(MAX_VARIED_ROWS, rows, "for varied values times rows", vary.at)
        refuse_above(MAX_VARIED_RESAMPLED, resampled, "for varied values times resamples times rows", vary.at)
    return found
