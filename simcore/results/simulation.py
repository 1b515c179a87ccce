"""The replications of one model so far, and the numbers that are watched in them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from simcore.engine.draws import Draws
from simcore.estimators.formulas import term_parts
from simcore.figure.results import Result
from simcore.figure.theme import ESTIMATORS, Role
from simcore.lazy import lazy
from simcore.model.expressions import Expr, Name, asked_of_fits, replaced
from simcore.model.r.translation import own_model
from simcore.model.statements import Definition, Fit, Report, Watch
from simcore.program.bound import BoundModel, Watched
from simcore.results import statistics
from simcore.results.cells import MAIN, ModelCell
from simcore.results.columns import stored_in
from simcore.results.expectations import Expectations, expectations_of
from simcore.results.quantities import Quantity
from simcore.results.reports import reported
from simcore.results.view import View


def fit_role(place: int) -> Role:
    """Each fit has a colour, for as long as there are any."""
    return ESTIMATORS[place] if place < len(ESTIMATORS) else Role.DATA


def _role_of(model: BoundModel, watched: Watched) -> Role:
    """A number that comes from one fit has its colour, and any other one that no fit has."""
    lines = {estimator.name: estimator.copy_of or estimator.name for estimator in model.estimators}
    fits = list(dict.fromkeys(lines.values()))
    steps = [one.expr for one in model.process.needed_for(watched.value).variables] if model.process.solver else []
    used = {lines[part.fit] for part in asked_of_fits(watched.value) or asked_of_fits(*steps)}
    return fit_role(fits.index(used.pop()) if len(used) == 1 else len(fits))


@lru_cache(maxsize=32)
def labels_in(text: str) -> Mapping[str, str]:
    """By the name of a fit, a watch, a report or a variable, what the comment after its line calls it.

    A watched term is found under “watch” and that term.
    """
    labels = {}
    for one in own_model(text).statements:
        if one.label and isinstance(one, Definition | Fit | Watch | Report):
            labels[one.name or f"watch {':'.join(term_parts(one.expressions[0]))}"] = one.label
    return labels


class Ladder(NamedTuple):
    """The same model at several values of one setting."""

    setting: str
    label: str
    now: float  # its value in the main run
    rungs: Sequence["Simulation"]

    @property
    def values(self) -> list[float]:
        return [rung.cell.varied or 0.0 for rung in self.rungs]


@dataclass(frozen=True, eq=False)
class Simulation:
    """Ask it for a watched number as FIT.TERM or watch.NAME."""

    draws: Draws
    view: View
    text: str  # of its model
    ladder: Ladder | None = None
    _known: dict[str, Quantity] = field(default_factory=dict, init=False)

    @property
    def cell(self) -> ModelCell:
        return self.draws.cell

    @property
    def model(self) -> BoundModel:
        return self.cell.model

    @property
    def labels(self) -> Mapping[str, str]:
        return labels_in(self.text)

    @lazy
    def expectations(self) -> Expectations:
        return expectations_of(self.cell, self.view.has_time)

    def _noun(self, watched: Watched) -> str:
        """For a watched term, the label of its line."""
        keys = (f"watch {watched.fit}.{watched.name}", f"watch {watched.name}")
        return next(filter(None, map(self.labels.get, keys)), "") if watched.fit and not watched.is_test else ""

    def quantity(self, watched: Watched) -> Quantity:
        """Also of a number that the model does not watch, if it follows from the columns that are kept."""
        expected, (fit, name), labels = self.expectations.of(watched, self.view.has_pictures), watched[:2], self.labels
        label = (watched.is_test and labels.get(f"watch {fit}")) or labels.get(fit or name, fit or name)
        noun = self._noun(watched)
        terms = {one.name for one in self.model.watched if one.fit and not one.is_test}
        has_term = bool(fit) and not watched.is_test
        # A cell that has a name of its own gives it to the results, and each of its columns that of a number.
        is_named = MAIN not in (self.cell.stream, self.cell.name)
        column = expected.parts.get("estimate") if is_named else None
        return Quantity(
            draws=self.draws,
            view=self.view,
            expectations=self.expectations,
            expected=expected,
            source=self.cell.name if is_named else fit or "watch",
            name=column.name if isinstance(column, Name) else name,
            label=label,
            noun=noun or (label if not has_term else name if name == "intercept" else f"coefficient of {name}"),
            title=f"{label}, {noun or name}" if has_term and len(terms) > 1 else label,
            heading=f"{label}: {noun or name}" if has_term else label,
            role=_role_of(self.model, watched),
        )

    def __getitem__(self, key: str) -> Quantity:
        if key not in self._known:
            self._known[key] = self.quantity(next(one for one in self.model.watched if one.key == key))
        return self._known[key]

    @property
    def quantities(self) -> list[Quantity]:
        return [self[watched.key] for watched in self.model.watched]

    def of_term(self, term: str) -> list[Quantity]:
        """In each fit that has it."""
        return [self[watched.key] for watched in self.model.watched if watched.fit and watched.name == term]

    def watch(
        self, name: str, value: str, truth: str = "", se: str = "", df: str = "", **given: float | str | Expr
    ) -> Quantity:
        """A further number, as arithmetic on the columns of the draws. It needs no new run, and has its theory."""
        meanings = {Name(column): expr for column, expr in stored_in(self.cell).items()}
        estimate, *others = (
            replaced(statistics.filled_in(text, **given), meanings) if text else None for text in (value, truth, se, df)
        )
        assert estimate is not None
        return self.quantity(Watched("", name, estimate, others[0], others[1], others[2]))

    def set_apart(self, keys: Sequence[str]) -> None:
        """From now on these numbers differ in colour, since they share a picture."""
        if len({self[key].role for key in keys}) < len(keys):
            for key, role in zip(keys, (*ESTIMATORS, Role.SAMPLE, Role.DATA), strict=False):
                self._known[key] = self[key].but(role=role)

    @lazy
    def reports(self) -> list[Result]:
        """What its `report` lines give."""
        columns = {one.name: self[one.key].values for one in self.model.watched if not one.fit and self.model.reports}
        return [
            reported(self.draws, report, columns, self.labels.get(report.name, report.name), self.view.has_time)
            for report in self.model.reports
        ]

    @property
    def results(self) -> list[Result]:
        return [*(result for quantity in self.quantities for result in quantity.results), *self.reports]
