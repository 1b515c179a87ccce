"""What the room looks at: the question and its answer, the plots, the numbers and the theory."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPalette, QResizeEvent
from PySide6.QtWidgets import QAbstractButton, QFrame, QScrollArea, QSizePolicy, QWidget

from betahat.canvas.grid import Canvas
from betahat.running.player import Player
from betahat.system.keys import with_own_keys
from betahat.tab.headline import Headline
from betahat.tab.strip import Strip
from betahat.tab.why import WhyView
from betahat.widgets.controls import button, column, label, row, with_plot_background
from betahat.widgets.formulas import Passage
from betahat.widgets.prose import Prose
from betahat.widgets.style import Style
from betahat.widgets.table_view import TableView
from simcore.figure.report import Panel, Report, grid_size, in_rows
from simcore.figure.tables import shortened_table
from simcore.figure.theme import Role
from simcore.teaching.outcome import Outcome

_SMALLEST_PANEL = {False: (13, 10.5), True: (17, 11)}  # ems of width and height that it needs, at a desk and in a hall
_FOR_A_ROW, _AROUND_ROWS = 2.5, 4.5  # ems of height
_FOR_NUMBERS = 11  # ems of width
_WIDE = 50  # ems, from which the numbers stand beside the plots


def _scrolling(content: QWidget, name: str) -> QScrollArea:
    frame = QScrollArea(widgetResizable=True)
    frame.setAccessibleName(name)
    frame.setWidget(with_plot_background(content))
    frame.setFrameShape(QFrame.Shape.NoFrame)
    frame.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return frame


def _make_way(switch: QAbstractButton, is_needed: bool) -> None:
    if is_needed:
        switch.setChecked(False)


class Stage(QWidget):
    blamed = Signal(object)  # the lines of the model that the assumptions on show point at

    def __init__(self, player: Player) -> None:
        super().__init__()
        self._outcome: Outcome | None = None
        self._style = Style()
        self._asked: tuple[str, str] = ("", "")  # a scene's question and answer, whose room is kept while they are away
        self.heading, self.answer = Prose("The question", bold=True), Prose("The answer")
        self.heading.show_text(player.setup.question)
        self.notes = label(wrap=True)
        self.notes.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Minimum)
        self.table_button = button("Table", name="Show the full table", tip="V")
        self.theory_button = button("Theory", name="Show the theory", tip="T")
        self.why_button = button("Why", name="Show the assumptions of each fit", tip="Y")
        self.canvas, self.strip = Canvas(), Strip(player)
        self.beside, self.below = Headline(beside=True), Headline(beside=False)
        self.tables = TableView()
        self._table_frame = _scrolling(self.tables, "Tables")
        self.tables.resized.connect(self._fit_tables)
        self.lesson = Passage()
        self.drawer = _scrolling(self.lesson, "The theory")
        self.why = WhyView()
        self._why_frame = _scrolling(self.why, "The assumptions")
        self.detail, self.detail_box = Canvas(), QWidget()
        self.detail_close = button("Close this sample")
        self.detail_box.setLayout(column(self.detail, self.detail_close, grow=self.detail))
        for hidden in (self.drawer, self._why_frame, self.why_button, self.detail_box, self._table_frame):
            hidden.hide()
        for switch in (self.table_button, self.theory_button, self.why_button):
            switch.setCheckable(True)
            switch.toggled.connect(self._show_again)
        for opened, other in ((self.theory_button, self.why_button), (self.why_button, self.theory_button)):
            opened.toggled.connect(partial(_make_way, other))
        self._opens_on_table = player.setup.experiment.is_observed
        self.table_button.setChecked(self._opens_on_table)
        self._lay_out()
        self.setAccessibleName("The experiment")
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        with_plot_background(self)

    def _lay_out(self) -> None:
        self._pictures = QWidget()
        sides = (self.beside, self.drawer, self._why_frame)
        self._pictures.setLayout(row(self.detail_box, self.canvas, *sides, grow=self.canvas, gap=10))
        top = row(self.heading, self.table_button, self.theory_button, self.why_button, grow=self.heading)
        parts = (top, self.answer, self._pictures, self.below, self._table_frame, self.notes)
        inner = column(*parts, grow=self._pictures, gap=4)
        inner.setContentsMargins(12, 6, 10, 2)
        self._rows = column(inner, self.strip, grow=inner, gap=0)
        self.setLayout(self._rows)

    @property
    def numbers(self) -> Headline:
        """The one in use."""
        return self.below if self.beside.isHidden() else self.beside

    @property
    def _only_tables(self) -> bool:
        return self._style.presenting and self.table_button.isChecked()

    def _fit_tables(self) -> None:
        """Many coefficients scroll, so that the plots keep their room."""
        self._table_frame.setMinimumHeight(
            0 if self._only_tables else min(self.tables.height(), round(0.4 * self.height()))
        )
        self._table_frame.setMaximumHeight(100_000 if self._only_tables else self._table_frame.minimumHeight())

    def _readable_panels(self, report: Report, pinned: bool) -> Sequence[Panel]:
        """Large text on a small screen leaves room for the two panels that matter most, or for one."""
        em, (least_width, least_height) = self._style.em, _SMALLEST_PANEL[self._style.presenting]
        least_height *= 1.5 if pinned and self._style.presenting else 1
        width, height = self.canvas.width() / em, self.canvas.height() / em
        rows, columns = grid_size(report.panels)
        narrowest = width * min(panel.span[1] for panel in report.panels) / columns
        tall_enough = all(
            height * panel.span[0] / rows > max(least_height, _AROUND_ROWS + _FOR_A_ROW * len(panel.rows))
            for panel in report.panels
        )
        if not self.isVisible() or (narrowest > least_width and tall_enough):
            return report.panels
        chosen = [panel for panel in report.panels if panel.key in report.focus]
        chosen = chosen if len(chosen) > 1 else list(report.panels[-2:])
        return in_rows(chosen if width > 30 else chosen[-1:])

    def _show_question(self, outcome: Outcome) -> None:
        staging = outcome.staging
        if staging.question or staging.answer or not self._style.presenting:
            self._asked = (staging.question, staging.answer)
        self.heading.show_text(outcome.question, self._asked[:1], self.height() // 5)
        self.answer.show_text("" if staging.hidden else staging.answer, self._asked[1:], self.height() // 5)
        self.answer.setVisible(bool(self._asked[1]))

    def _show_notes(self, outcome: Outcome, panels: int) -> None:
        """`panels` are on show."""
        staging, words, presenting = outcome.staging, outcome.report.words, self._style.presenting
        prompt = "▶ Press Run (Space) to test the theory, or +1 to take one step."
        if staging.hidden:
            prompt = "▶ Mark the class’s guess: click or drag on a plot, or press G. Then Run, then Reveal."
        hint = "Press A to show all panels again." if staging.panels else with_own_keys(words.hint)
        is_drawn = outcome.m or (outcome.setup.experiment.is_observed and not staging.hidden)
        lead = "" if presenting else hint if is_drawn else prompt
        if panels < len(outcome.report.panels) and (staging.panels if presenting else is_drawn) and not outcome.detail:
            lead = f"There is room for {panels} of {len(outcome.report.panels)} panels. Press O to see each in turn."
        if self._table_frame.isVisible() and self.tables.height() > self._table_frame.height():
            lead = "The table goes on: scroll it."
        self.notes.setForegroundRole(QPalette.ColorRole.Link if lead == prompt else QPalette.ColorRole.Text)
        text = "  ".join(filter(None, [lead, *words.notes]))
        self.notes.setText(text or " ")
        self.notes.setVisible(bool(text) or not presenting)

    def _explains(self, report: Report) -> bool:
        return self.why_button.isChecked() and bool(report.words.why)

    def _show_why(self, report: Report) -> None:
        self.why_button.setVisible(bool(report.words.why) and not self._style.presenting)
        self._why_frame.setVisible(self._explains(report))
        self.why.show_findings(report.words.why if self._explains(report) else ())
        self.blamed.emit({line for finding in self.why.findings for line in finding.lines})

    def _show_numbers(self, report: Report, afresh: bool) -> None:
        has_drawer = self.theory_button.isChecked() or self._explains(report)
        room = (self.width() - (self.drawer.maximumWidth() if has_drawer else 0)) / self._style.em
        brief = [
            shortened_table(table, "press V")
            for table in report.brief
            if self._style.presenting and len(table.rows) > 2
        ]
        tables = [*report.overview, *report.tables] if self.table_button.isChecked() else brief
        self.beside.setVisible(room > _WIDE or bool(tables))
        self.below.setVisible(room <= _WIDE and not tables)
        for headline in (self.beside, self.below):
            headline.show_numbers(report.numbers if headline is self.numbers else (), afresh)
        self._pictures.setVisible(not self._only_tables)
        self._table_frame.setVisible(bool(tables))
        if tables or self.tables.tables:
            self.tables.show_tables(tables, afresh)

    def _settle(self) -> None:
        """Now, or the plots would be painted in their old places and then again."""
        for layout in (self._rows, self._pictures.layout()):
            assert layout is not None
            layout.activate()

    def show_outcome(self, outcome: Outcome) -> None:
        before, self._outcome = self._outcome, outcome
        report = outcome.report
        afresh = before is None or before.setup is not outcome.setup or before.staging is not outcome.staging
        self._show_question(outcome)
        self._show_numbers(report, afresh)
        self.drawer.setVisible(self.theory_button.isChecked())
        self.lesson.set_items(report.words.lesson)
        self._show_why(report)
        self.detail_box.setVisible(outcome.detail is not None)
        self.detail_close.setVisible(outcome.inspected)
        self.detail.show_panels([outcome.detail] if outcome.detail else [])
        if self._style.presenting:
            self.strip.show_outcome(outcome)
        if afresh:
            self._show_notes(outcome, len(report.panels))
        self._settle()
        panels = self._readable_panels(report, bool(outcome.staging.pins))
        self._show_notes(outcome, len(panels))
        self._settle()
        self.canvas.interaction.guessing = outcome.staging.hidden and not outcome.m
        self.canvas.show_panels(panels, announce=before is not None and outcome.m > before.m)

    def _show_again(self) -> None:
        if outcome := self._outcome:
            self._outcome = None
            self.show_outcome(outcome)

    def clear(self) -> None:
        """Before another scene, so that not one frame of the last one's answer shows."""
        self._outcome, self._asked = None, ("", "")
        self.canvas.reset_views()
        self.canvas.show_panels([])
        self.detail.show_panels([])
        self.numbers.show_numbers((), afresh=False)
        self.tables.show_tables([], afresh=True)
        self.lesson.set_items([])
        self.why.show_findings(())
        self.heading.show_text("")
        self.answer.show_text("")
        self.notes.setText(" ")
        self.strip.forget()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_tables()
        self._show_again()

    def set_style(self, style: Style) -> None:
        outcome, self._outcome = self._outcome, None
        if style.presenting != self._style.presenting:
            self.table_button.setChecked(self._opens_on_table and not style.presenting)
            self.strip.forget()
        self._style, theme = style, style.theme
        self.heading.set_look(style.em * (1.1 if style.presenting else 1.3), theme.text)
        self.answer.set_look(style.em * 1.1, theme.colour(Role.SIMULATED))
        self.notes.setFont(style.font(0.85 if style.presenting else 1))
        self.detail_close.setFont(style.font())
        for switch in (self.table_button, self.theory_button):
            switch.setVisible(not style.presenting)
        self.beside.setFixedWidth(_FOR_NUMBERS * style.em)
        for drawer in (self.drawer, self._why_frame):
            drawer.setFixedWidth((18 if style.presenting else 23) * style.em)
        self.detail_box.setFixedWidth((15 if style.presenting else 19) * style.em)
        self.lesson.set_theme(theme, style.em)
        for part in (self.canvas, self.detail, self.tables, self.beside, self.below, self.strip, self.why):
            part.set_style(style)
        if outcome:
            self.show_outcome(outcome)
