"""What the room looks at: the question, the plots, the numbers and the theory."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QPalette, QResizeEvent
from PySide6.QtWidgets import QFrame, QScrollArea, QSizePolicy, QWidget

from betahat.canvas.grid import Canvas
from betahat.canvas.legend import Legend
from betahat.widgets.controls import button, column, label, row, with_plot_background
from betahat.widgets.formulas import Passage
from betahat.widgets.style import Style
from betahat.widgets.table_view import TableView
from simcore.figure.report import Panel, Report, grid_size, in_rows, legend
from simcore.outcome import Outcome

_SMALLEST_PANEL = {False: (9.5, 8), True: (13.5, 9)}  # ems of width and height that it needs, at a desk and in a hall
_AROUND_PANELS, _FOR_PINS = 10, 3  # ems of height that the rest of a slide takes


def _scrolling(content: QWidget, name: str) -> QScrollArea:
    frame = QScrollArea(widgetResizable=True)
    frame.setAccessibleName(name)
    frame.setWidget(with_plot_background(content))
    frame.setFrameShape(QFrame.Shape.NoFrame)
    frame.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return frame


class Stage(QWidget):
    def __init__(self, question: str) -> None:
        super().__init__()
        self._outcome: Outcome | None = None
        self._style = Style()
        self.place = ""  # where in a lecture
        self.heading = label(question, wrap=True)
        self.notes = label(wrap=True)
        self.counter = label()
        for text in (self.heading, self.notes):
            text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Minimum)
        self.theory_button = button("▸ The theory", name="Show the theory", tip="T")
        self.theory_button.setCheckable(True)
        self.theory_button.toggled.connect(self._show_theory)
        self.legend, self.canvas = Legend(), Canvas()
        self.tables = TableView()
        self._table_frame = _scrolling(self.tables, "Tables")
        self.tables.resized.connect(self._fit_tables)
        self.lesson = Passage()
        self.drawer = _scrolling(self.lesson, "The theory")
        self.drawer.hide()
        self.detail, self.detail_box = Canvas(), QWidget()
        self.detail_close = button("Close this sample")
        self.detail_box.setLayout(column(self.detail, self.detail_close, grow=self.detail))
        self.detail_box.hide()
        plots = column(self.legend, self.canvas, grow=self.canvas, gap=2)
        middle = row(plots, self.detail_box, self.drawer, grow=plots, gap=10)
        top = row(self.heading, self.theory_button, grow=self.heading)
        foot = row(self.notes, self.counter, grow=self.notes)
        self._rows = column(top, middle, self._table_frame, foot, grow=middle, gap=2)
        self._rows.setContentsMargins(12, 6, 10, 2)
        self.setLayout(self._rows)
        self.setAccessibleName("The experiment")
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        with_plot_background(self)

    def _fit_tables(self) -> None:
        """A model with many coefficients scrolls, so that the plots keep their room."""
        self._table_frame.setFixedHeight(min(self.tables.height(), round(0.36 * self.height())))

    def _show_theory(self, opened: bool) -> None:
        self.drawer.setVisible(opened)
        self.theory_button.setText(f"{'▾' if opened else '▸'} The theory")
        self._show_again()

    def _readable_panels(self, report: Report, pinned: bool) -> Sequence[Panel]:
        """Large text on a small screen leaves room for the two panels that matter most."""
        rows, columns = grid_size(report.panels)
        drawers = self.drawer.maximumWidth() if self.theory_button.isChecked() else 0
        width = (self.width() - drawers) / self._style.em * min(panel.span[1] for panel in report.panels) / columns
        for_pins = _FOR_PINS if pinned else 0
        height = (self.height() / self._style.em - _AROUND_PANELS - for_pins) / rows
        least = _SMALLEST_PANEL[self._style.presenting]
        if len(report.panels) < 3 or not self.isVisible() or (width > least[0] and height > least[1]):
            return report.panels
        return in_rows([panel for panel in report.panels if panel.key in report.focus] or report.panels[-2:])

    def _show_words(self, outcome: Outcome) -> None:
        staging, words = outcome.staging, outcome.report.words
        presenting = self._style.presenting
        answer = "" if staging.hidden else staging.answer
        self.heading.setText(answer if presenting and answer else outcome.question)
        self.heading.setForegroundRole(QPalette.ColorRole.Link if presenting and answer else QPalette.ColorRole.Text)
        if presenting:  # room for the longer of the two, so that revealing the answer moves no plot
            area, metrics = QRect(0, 0, self.width() - 24, 10_000), self.heading.fontMetrics()
            heights = [
                metrics.boundingRect(area, Qt.TextFlag.TextWordWrap, t).height()
                for t in (outcome.question, staging.answer)
            ]
            self.heading.setMinimumHeight(min(max(heights), self.height() // 3))
            self.counter.setText(f"{outcome.count()}    {self.place}".rstrip())
        prompt = "▶ Press Run (Space) to test the theory, or +1 to take one step."
        if staging.hidden:
            prompt = "▶ Mark the class’s guess: click a value or drag a range on a plot. Then Run, then Reveal."
        hint = "Press A to show all panels again." if staging.panels else words.hint
        if len(self.canvas.views) < len(outcome.report.panels):
            hint = "There is room for two panels only. Press O to see each in turn."
        lead = f"{words.gist}." if presenting else prompt if not outcome.m else answer or hint
        self.notes.setForegroundRole(
            QPalette.ColorRole.Link if lead in (prompt, answer or None) else QPalette.ColorRole.Text
        )
        self.notes.setText("  ".join(filter(None, [lead, *words.notes])) or " ")
        self.lesson.set_items(words.lesson)

    def show_outcome(self, outcome: Outcome) -> None:
        before, self._outcome = self._outcome, outcome
        report = outcome.report
        panels = self._readable_panels(report, bool(outcome.staging.pins))
        self.legend.show_entries(legend(panels))
        self.canvas.interaction.guessing = outcome.staging.hidden and not outcome.m
        self.canvas.show_panels(panels, announce=before is not None and outcome.m > before.m)
        afresh = before is None or before.setup is not outcome.setup or before.staging is not outcome.staging
        self.tables.show_tables(report.brief if self._style.presenting else report.tables, afresh)
        self.detail_box.setVisible(outcome.detail is not None)
        self.detail.show_panels([outcome.detail] if outcome.detail else [])
        self._show_words(outcome)
        self._rows.activate()  # now, or the plots would be painted in their old places and then again

    def _show_again(self) -> None:
        if outcome := self._outcome:
            self._outcome = None
            self.show_outcome(outcome)

    def clear(self) -> None:
        """Before another scene, so that not one frame of the last one's answer shows."""
        self._outcome = None
        self.canvas.reset_views()
        self.canvas.show_panels([])
        self.legend.show_entries([])
        self.tables.show_tables([], afresh=True)
        self.lesson.set_items([])
        self.heading.clear()
        self.notes.setText(" ")

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_tables()
        self._show_again()

    def set_style(self, style: Style) -> None:
        self._style = style
        self.heading.setFont(style.font(1.1 if style.presenting else 1.4, bold=True))
        self.heading.setMinimumHeight(0)
        self.notes.setFont(style.font())
        self.counter.setFont(style.font(bold=True))
        self.detail_close.setFont(style.font())
        self.counter.setVisible(style.presenting)
        self.theory_button.setVisible(not style.presenting)
        self.drawer.setFixedWidth((18 if style.presenting else 23) * style.em)
        self.detail_box.setFixedWidth((15 if style.presenting else 21) * style.em)
        self.lesson.set_theme(style.theme, style.em)
        for part in (self.legend, self.canvas, self.detail, self.tables):
            part.set_style(style)
        self._show_again()
