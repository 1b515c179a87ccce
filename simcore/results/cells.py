"""The cell that repeats a model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from simcore.engine.cells import BLOCK_NUMBERS, Cell
from simcore.errors import quoted
from simcore.model.expressions import Expr, names_in
from simcore.model.mistakes import MeaninglessModel, Position
from simcore.numbers import typed
from simcore.program.bound import BoundModel

ModelCell = Cell[BoundModel]
MAIN = "model"  # the name of the cell, unless a tab has its own
_MOST_HELD = 2**25  # numbers in the variables of a block
_USUAL_EFFORT, _MOST_EFFORT = 2**24, 2**28  # of a block; the first takes about a twentieth of a second
_IN_STEPS = 3_000_000  # numbers in a column that is worked out time by time


def refuse_twins(names: Sequence[str]) -> None:
    if twins := [name for name, count in Counter(names).items() if count > 1]:
        problem = f"Two numbers of this model would be called {quoted(twins[0])}. Give one a name without a dot."
        raise MeaninglessModel(problem, Position())


def cell_of(model: BoundModel, seed: int, columns: Sequence[tuple[str, Expr]]) -> ModelCell:
    """It keeps these columns. The model's pictures are left out, so that other pictures need no new run."""
    columns = tuple(dict.fromkeys(columns))
    refuse_twins([name for name, _ in columns])
    process = replace(model.process, spare=model.process.spare - {*names_in(*(expr for _, expr in columns))})
    held = _MOST_HELD // (process.n * max(len(process.variables), 1))
    # Each part of a block draws all of it again, so a part must take several times as long as that.
    effort = min(max(24 * BLOCK_NUMBERS * len(process.variables), _USUAL_EFFORT), _MOST_EFFORT)
    effort = _MOST_EFFORT if process.is_stepwise else effort
    return Cell(
        name=MAIN,
        source=process,
        measure=model.measurement(columns),
        seed=seed,
        model=model._replace(pictures=()),
        most=max(min(held, int(effort / model.effort)), 1),
        fewest=_IN_STEPS // process.n if process.is_stepwise else 1,
    )


def as_rung(cell: ModelCell, setting: str, value: float) -> ModelCell:
    """The cell for this value of a setting, on the random numbers of the main one."""
    return replace(cell, name=f"{setting}={typed(value)}", stream=MAIN, varied=float(value))
