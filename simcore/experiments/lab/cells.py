"""The cell of a typed model, and one more for each value of a setting that it varies."""

from dataclasses import replace
from functools import lru_cache

from simcore.errors import InputError
from simcore.experiments.lab.settings import TABLE, numbers_of
from simcore.experiments.setup import Setup
from simcore.model.datasets import Dataset
from simcore.model.gaps import GapFinder
from simcore.model.mistakes import (
    MAX_VARIED_RESAMPLED,
    MAX_VARIED_ROWS,
    ModelError,
    Position,
    refuse_above,
)
from simcore.model.parser import parse
from simcore.model.statements import Show
from simcore.numbers import readable
from simcore.pictures.shown import panel_key
from simcore.program.binding import bind
from simcore.program.bound import Picture
from simcore.results.cells import ModelCell, as_rung, cell_of, refuse_twins
from simcore.results.columns import column_of, columns_of
from simcore.results.lost_rows import lost_rows


@lru_cache(maxsize=64)
def _bound(
    text: str, numbers: tuple[tuple[str, float], ...], seed: int, level: float, table: Dataset | None, is_rung: bool
) -> tuple[ModelCell, tuple[Picture, ...]]:
    """Kept, since moving the setting that is varied changes none of the other cells."""
    typed = parse(text)
    if is_rung:  # which is not drawn, and may lack a term that a picture names
        typed = replace(typed, statements=tuple(one for one in typed.statements if not isinstance(one, Show)))
    model = bind(typed, dict(numbers), seed=seed, table=table)
    if model.objections:
        raise model.objections[0]
    refuse_twins(list(map(panel_key, model.watched)))
    gaps = GapFinder(model.process)
    lost = (
        (column_of(one, "dropped"), lost_rows(one.value, model.process, gaps)) for one in model.watched if not one.fit
    )
    columns = [*columns_of(model, level), *((name, count) for name, count in lost if count)]
    return cell_of(model, seed, columns), model.pictures


def bound(setup: Setup, is_rung: bool = False) -> tuple[ModelCell, tuple[Picture, ...]]:
    """Its main cell, and what its `show` lines ask for."""
    return _bound(
        setup["model"], tuple(numbers_of(setup).items()), setup["seed"], setup["level"], setup[TABLE.key], is_rung
    )


def _rung(setup: Setup, key: str, value: float, at: Position) -> ModelCell:
    """The cell that a sweep has at this value."""
    try:
        return as_rung(bound(setup.with_values({key: value}), is_rung=True)[0], key, value)
    except ModelError as error:
        raise ModelError(
            f"With {key} = {readable(value, 9)}, which is varied: {error.problem}", error.at if error.at.line else at
        ) from None
    except InputError as error:
        raise ModelError(str(error), at) from None


def cells(setup: Setup) -> list[ModelCell]:
    found, vary = [bound(setup)[0]], parse(setup["model"]).vary
    if not (vary and (varied := found[0].model.varied)):
        return found
    rows = resampled = 0
    for value in reversed(varied.values):  # the largest first, so that a limit is met soon
        found.insert(1, rung := _rung(setup, varied.setting, value, vary.values.at))
        rows += rung.source.cost
        resampled += rung.source.cost * rung.model.resamples
        refuse_above(MAX_VARIED_ROWS, rows, "for varied values times rows", vary.at)
        refuse_above(MAX_VARIED_RESAMPLED, resampled, "for varied values times resamples times rows", vary.at)
    return found
