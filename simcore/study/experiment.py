"""Every experiment is settings → named cells → a table of replications → a report."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from simcore.engine.cells import Cell
from simcore.engine.draws import Draws
from simcore.errors import InputError, LostInRounding, quoted
from simcore.figure.report import Report
from simcore.lazy import lazy
from simcore.numbers import Range
from simcore.study.recipe import MOMENTS, Recipe
from simcore.study.settings import Number, Param
from simcore.theory.x_laws import RandomX, XLaw

CHAPTERS = ("Estimates", "Inference", "Assumptions", "Your data")
MAX_M = 10_000_000
SEED = Number("seed", "Seed", 1, Range(0, 2**53 - 1, (1, 99), whole=True))


class Counter(NamedTuple):
    """What a run counts."""

    symbol: str
    noun: str


class Published(NamedTuple):
    source: str
    figures: Mapping[str, float]  # by the name of the result


@dataclass(frozen=True)
class Preset:
    name: str
    values: Mapping[str, object]
    keeps_others: bool = False  # otherwise every setting it does not name returns to its default
    published: Published | None = None


@dataclass(frozen=True, eq=False)
class Experiment:
    name: str
    chapter: str
    position: int  # within the chapter
    title: str
    question: str
    params: Sequence[Param]
    m: int
    cells: Callable[["Setup"], Sequence[Cell[Any]]]
    report: Callable[["Progress"], Report]
    recipe: Callable[["Setup"], Recipe] = lambda setup: MOMENTS  # for “Show the code”
    presets: Sequence[Preset] = ()
    counter: Counter = Counter("m", "replications")  # noqa: RUF009 (immutable)
    seed: int = 1
    start: int = 0  # the m that its tab opens at
    step_name: str = "+1"

    @lazy
    def all_params(self) -> dict[str, Param]:
        label = f"{self.counter.noun.capitalize()} {self.counter.symbol}"
        goal = Number("m", label, self.m, Range(1, MAX_M, (10, 100_000), whole=True, log=True))
        return {param.key: param for param in (*self.params, goal, replace(SEED, default=self.seed))}

    def setup(self, given: Mapping[str, object] | None = None, saved: bool = False) -> "Setup":
        defaults = {key: param.parse(param.default) for key, param in self.all_params.items()}
        return Setup(self, defaults).changed(given or {}, saved)


@dataclass(frozen=True)
class Setup:
    """An experiment with a value for each parameter, the seed and the target m among them."""

    experiment: Experiment
    values: Mapping[str, Any]

    def __getitem__(self, key: str) -> Any:
        return self.values[key]

    @property
    def goal(self) -> int:
        return self.values["m"]

    @lazy
    def cells(self) -> Sequence[Cell[Any]]:
        return self.experiment.cells(self)

    def changed(self, given: Mapping[str, object], saved: bool = False) -> "Setup":
        """A checked copy. Raises InputError. A `saved` one that rounding spoils is kept, and refuses only to run."""
        params, values = self.experiment.all_params, dict(self.values)
        for key, raw in given.items():
            if key not in params:
                raise InputError(f"{self.experiment.name} has no setting {quoted(key)}. It has {', '.join(params)}.")
            try:
                values[key] = params[key].parse(raw)
            except InputError as error:
                raise InputError(str(error), key) from None
        law, n = values.get("x"), params.get("n")
        if isinstance(law, XLaw) and law != self["x"] and isinstance(n, Number) and n.follows_x and "n" not in given:
            values["n"] = int(min(max(law.natural_size() or values["n"], n.range.low), n.range.high))
        if (
            isinstance(law, XLaw)
            and not isinstance(law, RandomX)
            and values["design"] == "random"
            and "design" not in given
        ):
            values["design"] = "fixed"
        setup = Setup(self.experiment, values)
        with suppress(LostInRounding) if saved else nullcontext():
            setup.cells  # noqa: B018 (building the cells checks the settings against each other)
        return setup

    def with_preset(self, preset: Preset) -> "Setup":
        base = self if preset.keeps_others else self.experiment.setup({"seed": self["seed"]})
        return base.changed(preset.values)

    @lazy
    def published(self) -> Published | None:
        """The figures of a published design, for as long as these settings are that design."""
        params = self.experiment.all_params
        for preset in self.experiment.presets:
            if preset.published and all(
                key == "m" or params[key].shared for key in self.differences(self.with_preset(preset))
            ):
                return preset.published
        return None

    def own_data(self) -> list[str]:
        """What the user's observed data in these settings are called."""
        return [name for param in self.experiment.params if (name := param.own_data(self[param.key]))]

    def differences(self, other: "Setup") -> list[str]:
        return [key for key, value in self.values.items() if value != other[key]]

    def settings(self) -> dict[str, Any]:
        """As JSON, without the seed and m."""
        return {param.key: param.dump(self[param.key]) for param in self.experiment.params}


def about_data(setups: Iterable[Setup]) -> str:
    """What to say of a file that these settings go into."""
    names = list(dict.fromkeys(name for setup in setups for name in setup.own_data()))
    return f"It holds your data: {', '.join(names[:4])}{' and more' if len(names) > 4 else ''}." if names else ""


@dataclass(frozen=True)
class Progress:
    """A run as it stood after m replications."""

    setup: Setup
    m: int
    draws: Mapping[str, Draws] = field(repr=False)

    def __getitem__(self, key: str) -> Any:
        return self.setup[key]
