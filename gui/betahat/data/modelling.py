"""Changes the model of the user’s data, and reads from the open table whatever columns that takes."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from PySide6.QtCore import QObject

from betahat.data.columns import ColumnList
from betahat.running.job import Job
from betahat.running.jobs import Jobs
from betahat.tab.fields import FormulaField
from betahat.tab.tab import Tab
from betahat.widgets.commands import literal
from betahat.widgets.controls import choose
from simcore.engine.cancellation import Cancelled
from simcore.errors import InputError
from simcore.estimators.data.formulas import Formulas
from simcore.estimators.data.specification import Specification
from simcore.estimators.data.ticking import formula_of
from simcore.experiments.setup import Setup
from simcore.model.datasets import Dataset
from simcore.tables.open_table import Heading, OpenTable
from simcore.tables.options import Ambiguous, answered

_OF_THE_MODEL = (*Formulas._fields, "method")


def formula_in(setup: Setup) -> str:
    """Also where the settings only imply one."""
    return setup["formula"] or formula_of(setup["data"].names[0], setup["data"].names[1:])


def fitted(setup: Setup, table: OpenTable | None, changes: Mapping[str, Any]) -> Setup:
    """With these changes, and already fitted. It takes a while, and raises InputError."""
    values = {**setup.values, **changes}
    formulas = Formulas(*(values[key].strip() for key in Formulas._fields))
    formulas = formulas._replace(formula=formulas.formula or formula_in(setup))
    values |= formulas._asdict() | ({"data": table.read(formulas).data} if table else {})
    model = Specification.of(values)
    if values["term"] not in model.slopes:
        values["term"] = ""
    model.fit  # noqa: B018
    return setup.changed(values)


class Modelling(QObject):
    def __init__(self, tab: Tab, jobs: Jobs, table_of: Callable[[Dataset], OpenTable | None]) -> None:
        super().__init__(tab)
        self._tab, self._jobs, self._table_of = tab, jobs, table_of
        self._job: Job | None = None
        self._wanted: dict[str, str] = {}  # what is typed or ticked, and not yet fitted
        self._shown: tuple[object, ...] = ()
        self.columns = ColumnList()
        field = tab.form.fields["formula"]
        assert isinstance(field, FormulaField)
        field.add_below(self.columns)
        self.columns.edited.connect(partial(self.edit, "formula"))
        tab.form.editors |= {key: partial(self.edit, key) for key in _OF_THE_MODEL}
        tab.player.changed.connect(self._follow)
        self._follow()

    def _show(self, formula: str) -> None:
        data = self._tab.player.setup["data"]
        table = self._table_of(data)
        own = [Heading(name, data.coding(name).kind != "text") for name in data.names]
        with suppress(InputError):  # the form says what is wrong with it
            self.columns.show_formula(formula, table.headings() if table else own, data)

    def _follow(self) -> None:
        setup = self._tab.player.setup
        if (now := (setup["data"], *(setup[key] for key in _OF_THE_MODEL))) != self._shown:
            self._shown, self._wanted = now, {}
            if self._job:
                self._job.cancel()
            self._show(formula_in(setup))

    def edit(self, key: str, text: str) -> None:
        """One that is refused stays, since the next may mend it, as a filter mends a log of 0."""
        self._wanted[key] = text
        self._tab.form.fields[key].show_value(text)
        if key == "formula":
            self._show(text)
        self._start(key)

    def _start(self, key: str) -> None:
        if self._job:
            self._job.cancel()
        setup = self._tab.player.setup
        table = self._table_of(setup["data"])
        work = partial(fitted, setup, table, dict(self._wanted))
        job = self._job = self._jobs.start(
            work,
            lambda found: None if job.cancelled else self._adopt(key, setup, found),
            lambda error: None if job.cancelled else self._failed(key, table, error),
            "Fitting your data",
            "table",
        )

    def _adopt(self, key: str, base: Setup, setup: Setup) -> None:
        if self._tab.player.setup is base:
            self._shown = ()
            self._tab.player.load(setup)
        else:  # another setting was changed meanwhile
            self._start(key)

    def _failed(self, key: str, table: OpenTable | None, error: BaseException) -> None:
        if isinstance(error, Ambiguous) and table:
            answers = {literal(answer.text): answer for answer in error.answers}
            if answer := answers.get(choose(self._tab, error.question, *answers, "Cancel")):
                table.options = answered(table.options, answer)
                self._start(key)
                return
            error = InputError(error.question)
        if isinstance(error, InputError | Cancelled):
            said = "The fit was cancelled." if isinstance(error, Cancelled) else str(error)
            blamed = getattr(error, "key", "")
            self._tab.form.show_error(
                blamed if blamed in self._wanted else key, f"{said} The picture is of the last model that ran."
            )
        else:
            self._jobs.failed.emit(error)
