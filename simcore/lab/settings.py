"""A model's plain numbers as settings, and the cell that they give."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from betahat_resources import FOLDER
from simcore.engine.cells import BLOCK_NUMBERS, Cell
from simcore.errors import quoted
from simcore.estimators.estimator import Estimator
from simcore.estimators.measurement import BoundModel, Measurement, Watched, bind
from simcore.lab.counting import infinite_coefficient, value_at_infinity, verdict_of_all_samples
from simcore.lab.editing import with_values
from simcore.lab.lost_rows import lost_rows
from simcore.lab.plottable import plottable
from simcore.model import expressions
from simcore.model.evaluation import constant
from simcore.model.expressions import Expr, FromFit, call, names_in, walk
from simcore.model.gaps import GapFinder
from simcore.model.mistakes import MAX_N, MeaninglessModel, ModelError, Position
from simcore.model.parser import parse
from simcore.model.statements import Setting
from simcore.numbers import Range
from simcore.study import shared
from simcore.study.experiment import Setup
from simcore.study.settings import Choice, Number, Param

EXAMPLES = FOLDER / "models"
LEVEL = shared.level(0.95)
_OF_PLOTS: dict[str, Any] = {"display": True, "shared": True, "in_bar": True}
_VIEWS = {"histograms": "Histograms", "means": "Running means", "intervals": "Intervals", "diagram": "Diagram"}
VIEW = Choice("plot-view", "View", "histograms", _VIEWS, **_OF_PLOTS)
_LEADS = ("mean", "median", "variance", "bias", "mse", "coverage", "rejection")
LEAD = Choice("plot-numbers", "Numbers", "automatic", {one: one for one in ("automatic", *_LEADS)}, **_OF_PLOTS)
X, Y, COLOUR = "plot-x", "plot-y", "plot-colour"
AUTOMATIC, NO_COLOUR = "(automatic)", "(none)"
_TAKEN = {"m": "the number of replications", "seed": "the seed", "bins": "the number of bins", "model": "the text"}
_TAKEN |= dict.fromkeys((VIEW.key, LEAD.key, X, Y, COLOUR), "a choice for the plots")
_SIZES = ("n", "groups", "size")
_LARGEST = 1.7e308
_FARTHEST = 1e300  # that a slider goes
# In one block: the numbers of all variables; the effort, of about a third of a second; and the numbers of a series
_MOST_HELD = 2**25  # numbers in the variables of a block
_USUAL_EFFORT, _MOST_EFFORT = 2**24, 2**28  # of a block; the first takes about a twentieth of a second
_IN_STEPS = 3_000_000  # numbers in a column that is worked out time by time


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
def _params(text: str) -> list[Param]:
    model = parse(text)
    bound = bind(model)
    return [*(_param(setting, setting.name in bound.counts) for setting in model.settings), *_plot_params(bound)]


def params_of(values: Mapping[str, Any]) -> Sequence[Param]:
    return _params(values["model"])


def column_of(watched: Watched, what: str = "estimate") -> str:
    """Its name among the draws."""
    if watched.is_test and what in ("p", "df", "df1"):
        return f"{watched.fit}.{what}"
    if watched.fit:
        return f"{watched.fit}.{watched.name}.{what}"
    return f"watch.{watched.name}" if what == "estimate" else f"watch.{watched.name}.{what}"


def panel_key(watched: Watched) -> str:
    return f"{watched.name}.{watched.fit}" if watched.fit else f"watch.{watched.name}"


def df_column(estimator: Estimator, watched: Watched) -> str:
    return column_of(watched, "df") if estimator.has_df_by_term else f"{estimator.name}.df"


def _columns_for_tests(estimator: Estimator, watched: Watched, level: float) -> list[tuple[str, Expr]]:
    """Those that the interval of a watched coefficient follows from, or the verdict of a test."""
    kind, asked = estimator.error_kind, watched.value
    assert isinstance(asked, FromFit)

    def column(what: str) -> tuple[str, Expr]:
        return column_of(watched, what), replace(asked, what=what)

    def end(name: str, sign: str) -> tuple[str, Expr]:
        share = call("/", call(sign, expressions.Number(1), expressions.Number(level, "level")), expressions.Number(2))
        return column_of(watched, name), replace(asked, what="confint", args=(share,))

    if watched.is_test:
        return [column("p"), column("df1"), column("df")]
    if not kind:
        return []
    if kind.inference == "percentiles":
        return [column("se"), end("low", "-"), end("high", "+")]
    if kind.inference == "test":
        return [column("se"), column("p")]
    df = FromFit("df", estimator.name, asked.term if estimator.has_df_by_term else 0)
    return [column("se")] if estimator.uses_normal else [column("se"), (df_column(estimator, watched), df)]


def _columns(model: BoundModel, level: float) -> list[tuple[str, Expr]]:
    columns: list[tuple[str, Expr]] = []
    for watched in model.watched:
        columns.append((column_of(watched), watched.value))
        if watched.truth and constant(watched.truth) is None:
            columns.append((column_of(watched, "truth"), watched.truth))
        if watched.fit:
            columns += _columns_for_tests(model.estimator(watched.fit), watched, level)
        if coefficient := infinite_coefficient(model, watched):
            columns.append((column_of(watched, "infinite"), replace(coefficient, what="infinite")))
            if watched.value != coefficient:
                columns.append((column_of(watched, "limit"), value_at_infinity(watched, coefficient)))
        if verdict := verdict_of_all_samples(model, watched):
            columns.append((column_of(watched, "counted"), verdict))
    asked = [part.fit for _, expr in columns for part in walk(expr) if isinstance(part, FromFit)]
    return columns + [(f"{fit}.dropped", FromFit("dropped", fit)) for fit in asked]


def _refuse_twins(names: Sequence[str]) -> None:
    if twins := [name for name, count in Counter(names).items() if count > 1]:
        problem = f"Two numbers of this model would be called {quoted(twins[0])}. Give one a name without a dot."
        raise MeaninglessModel(problem, Position())


def cell_of(
    bound: BoundModel, seed: int, level: float = 0.95, further: Sequence[tuple[str, Expr]] = ()
) -> Cell[BoundModel]:
    """It keeps the watched numbers, what goes with them, and the `further` columns."""
    columns = tuple(dict.fromkeys([*_columns(bound, level), *further]))
    _refuse_twins([name for name, _ in columns])
    process = replace(bound.process, spare=bound.process.spare - {*names_in(*(expr for _, expr in further))})
    held = _MOST_HELD // (process.n * max(len(process.variables), 1))
    # Each part of a block draws all of it again, so a part must take several times as long as that.
    effort = min(max(24 * BLOCK_NUMBERS * len(process.variables), _USUAL_EFFORT), _MOST_EFFORT)
    effort = _MOST_EFFORT if process.is_stepwise else effort
    return Cell(
        name="model",
        source=process,
        measure=Measurement(bound.estimators, columns),
        seed=seed,
        process=bound,
        most=max(min(held, int(effort / bound.effort)), 1),
        fewest=_IN_STEPS // process.n if process.is_stepwise else 1,
    )


def cells(setup: Setup) -> list[Cell[BoundModel]]:
    model = parse(setup["model"])
    bound = bind(model, {setting.name: setup[setting.name] for setting in model.settings}, seed=setup["seed"])
    if bound.objections:
        raise bound.objections[0]
    _refuse_twins(list(map(panel_key, bound.watched)))
    gaps = GapFinder(bound.process)
    lost = {
        column_of(one, "dropped"): lost_rows(one.value, bound.process, gaps) for one in bound.watched if not one.fit
    }
    return [cell_of(bound, setup["seed"], setup["level"], [(name, count) for name, count in lost.items() if count])]


def numbers_of(setup: Setup) -> dict[str, float]:
    """The values of the settings that its text defines."""
    return {setting.name: setup[setting.name] for setting in parse(setup["model"]).settings}


def text_of(setup: Setup) -> str:
    """With those values in it."""
    return with_values(setup["model"], numbers_of(setup))


def with_text(setup: Setup, text: str, others: Mapping[str, object]) -> Setup:
    """Every number is as the text has it, wherever its slider was. Raises InputError."""
    return setup.changed({**others, "model": text, **{one.name: one.value for one in parse(text).settings}})
