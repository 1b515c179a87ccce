"""A tab’s model with its settings filled in, and the same at other values of one setting."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache

from simcore.engine.cells import Cell
from simcore.lab.cells import cell_of
from simcore.lab.ladder import as_rung
from simcore.model.parser import parse
from simcore.model.statements import Model, Setting
from simcore.model.text import statement_text
from simcore.program.binding import bind
from simcore.program.bound import BoundModel
from simcore.study.experiment import Setup
from simcore.study.settings import Number

Modelled = Cell[BoundModel]


def _settings(setup: Setup, model: str, given: Mapping[str, float]) -> tuple[Setting, ...]:
    """Its sizes, and the numbers that it names."""
    numbers = {key: param for key, param in setup.params.items() if isinstance(param, Number)}
    values = {key: setup[key] for key in numbers} | {**given}
    sizes = ["groups", "size"] if "groups" in values else ["n"]
    named = {*re.findall(r"\w+", model)} - {"n", *sizes}
    others = [key for key in values if key in named]
    return (
        *(Setting(key, values[key]) for key in sizes),
        *(Setting(key, values[key], numbers[key].range.typical if key in numbers else None) for key in others),
    )


@lru_cache(maxsize=128)
def _bound(settings: tuple[Setting, ...], model: str, seed: int) -> Modelled:
    return cell_of(bind(Model("", (*settings, *parse(model).statements)), seed=seed), seed)


def main_cell(setup: Setup, model: str, further: str = "", **given: float) -> Modelled:
    """`given` are numbers beside the settings. The Lab gets the model without the `further` lines."""
    settings = _settings(setup, model, given)
    if setup.values.get("level", 0.95) != 0.95 and all(one.name != "level" for one in settings):
        settings += (Setting("level", setup["level"]),)
    text = "\n".join(map(statement_text, settings)) + f"\n\n{model.strip()}\n"
    return replace(_bound(_settings(setup, model + further, given), model + further, setup["seed"]), origin=text)


def side_cell(setup: Setup, name: str, model: str, **given: float) -> Modelled:
    """It fits the samples of the main cell, so the two agree wherever their settings do."""
    return replace(_bound(_settings(setup, model, given), model, setup["seed"]), name=name, stream="model")


def rung(setup: Setup, model: str, key: str, value: float, **given: float) -> Modelled:
    """For a curve against one setting."""
    return as_rung(_bound(_settings(setup, model, {key: value, **given}), model, setup["seed"]), key, value)


def rungs(setup: Setup, model: str, key: str, values: Iterable[float]) -> list[Modelled]:
    return [rung(setup, model, key, value) for value in values]
