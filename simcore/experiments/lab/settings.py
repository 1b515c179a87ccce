"""The settings of a typed model: its plain numbers, its table, and the choices for its plots."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from betahat_resources import FOLDER
from simcore.editing.rewriting import with_values
from simcore.errors import quoted
from simcore.experiments import shared
from simcore.experiments.settings import Choice, Number, Param, TableParam
from simcore.experiments.setup import Setup
from simcore.model.datasets import Dataset
from simcore.model.mistakes import MAX_N, ModelError
from simcore.model.parser import parse
from simcore.model.statements import Setting
from simcore.numbers import Range
from simcore.pictures.shown import SLIDING
from simcore.program.binding import bind
from simcore.program.bound import STATISTICS, BoundModel
from simcore.results.plottable import plottable

EXAMPLES = FOLDER / "models"
LEVEL = shared.level(0.95)
_OF_PLOTS: dict[str, Any] = {"display": True, "shared": True, "in_bar": True}
_VIEWS = {"histograms": "Histograms", "means": "Running means", "intervals": "Intervals", "diagram": "Diagram"}
VIEW = Choice("plot-view", "View", "histograms", _VIEWS, **_OF_PLOTS)
LEAD = Choice("plot-numbers", "Numbers", "automatic", {one: one for one in ("automatic", *STATISTICS)}, **_OF_PLOTS)
SLIDE = replace(shared.SLIDE, key=SLIDING, default=2)
TABLE = TableParam("data-table", "Table", None, in_words=True)
X, Y, COLOUR = "plot-x", "plot-y", "plot-colour"
OF_THE_PICTURES = (VIEW.key, X, Y, COLOUR)  # which change the pictures that a model would have
AUTOMATIC, NO_COLOUR = "(automatic)", "(none)"
_TAKEN = {"m": "the number of replications", "seed": "the seed", "bins": "the number of bins", "model": "the text"}
_TAKEN |= dict.fromkeys((VIEW.key, LEAD.key, SLIDE.key, X, Y, COLOUR), "a choice for the plots") | {
    TABLE.key: "the table"
}
_SIZES = ("n", "groups", "size")
_LARGEST = 1.7e308
_FARTHEST = 1e300  # that a slider goes


def _param(setting: Setting, whole: bool) -> Param:
    name, value, label = setting.name, setting.value, setting.comment or setting.name
    if name in _TAKEN:
        raise ModelError(f"{quoted(name)} is {_TAKEN[name]} of a run. Give this setting another name.", setting.at)
    if name == LEVEL.key:
        if not LEVEL.range.low <= value <= LEVEL.range.high:
            raise ModelError(f"level is that of the intervals and tests, so it must be {LEVEL.range}.", setting.at)
        return replace(LEVEL, default=value, display=False)
    own: dict[str, Any] = {"in_gist": setting.slider is not None and name != "n"}
    if not whole:
        low, high = setting.slider or (min(0, 2 * value), max(0, 2 * value))
        low, high = max(low, -_FARTHEST), min(high, _FARTHEST)
        typical = (low, high) if high - low > 1 / _FARTHEST else (-1, 1)
        return Number(name, label, value, Range(-_LARGEST, _LARGEST, typical), **own)
    log = name in _SIZES
    low, high = setting.slider or (max(value // 10, 2) if log else 1, max((5 if name == "n" else 2) * value, 10))
    low = min(max(math.ceil(low), log), MAX_N - 1)
    typical = (low, min(max(math.floor(high), low + 1), MAX_N))
    return Number(name, label, int(value), Range(int(log), MAX_N, typical, whole=True, log=log), **own)


def _plot_params(bound: BoundModel) -> list[Param]:
    names = {name: name for name in plottable(bound)}
    axes = {AUTOMATIC: "automatic"} | names
    return [
        Choice(Y, "Up", AUTOMATIC, axes, **_OF_PLOTS),
        Choice(X, "Across", AUTOMATIC, axes, **_OF_PLOTS),
        Choice(COLOUR, "Colour", AUTOMATIC, {AUTOMATIC: "automatic", NO_COLOUR: "none"} | names, **_OF_PLOTS),
    ]


@lru_cache(maxsize=16)
def _params(text: str, table: Dataset | None) -> list[Param]:
    model = parse(text)
    bound = bind(model, table=table)
    sliding = [SLIDE] if any(picture.kind == "partialling" for picture in bound.pictures) else []
    return [*(_param(one, one.name in bound.counts) for one in model.settings), *sliding, *_plot_params(bound)]


def params_of(values: Mapping[str, Any]) -> Sequence[Param]:
    return _params(values["model"], values[TABLE.key])


def numbers_of(setup: Setup) -> dict[str, float]:
    """The values of the settings that its text defines."""
    return {setting.name: setup[setting.name] for setting in parse(setup["model"]).settings}


def text_of(setup: Setup) -> str:
    """With those values in it."""
    return with_values(setup["model"], numbers_of(setup))


def with_text(setup: Setup, text: str, others: Mapping[str, object]) -> Setup:
    """Every number is as the text has it, wherever its slider was. Raises InputError."""
    return setup.changed({**others, "model": text, **{one.name: one.value for one in parse(text).settings}})
