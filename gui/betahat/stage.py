"""What the room looks at: the question, the plots, the numbers and the theory."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QFrame, QScrollArea, QSizePolicy, QWidget

from betahat.canvas import Canvas, Legend
from betahat.controls import button, column, label, paper, row
from betahat.formulas import Passage
from betahat.look import Look
from betahat.table_view import TableView
from simcore.figure.report import legend
from simcore.outcome import Outcome


class Stage(QWidget):
    def __init__(self, question: str) -> None:
        super().__init__()
        self._outcome: Outcome | None = None
        self.heading = label(question, wrap=True)
        self.theory_button = button("▸ The theory", name="Show the theory", tip="T")
        self.theory_button.setCheckable(True)
        self.theory_button.toggled.connect(self._fold)
        self.legend, self.canvas, self.tables = Legend(), Canvas(), TableView()
        self.notes = label(wrap=True)
        self.notes.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Minimum)
        self.lesson = Passage()
        self.drawer = QScrollArea(widgetResizable=True)
        self.drawer.setAccessibleName("The theory")
        self.drawer.setWidget(paper(self.lesson))
        self.drawer.setFrameShape(QFrame.Shape.NoFrame)
        self.drawer.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.drawer.hide()
        self.detail, self.detail_box = Canvas(), QWidget()
        self.detail_close = button("Close this sample")
        self.detail_box.setLayout(column(self.detail, self.detail_close, grow=self.detail))
        self.detail_box.hide()
        plots = column(self.legend, self.canvas, grow=self.canvas, gap=2)
        middle = row(plots, self.detail_box, self.drawer, grow=plots, gap=10)
        top = row(self.heading, self.theory_button, grow=self.heading)
        rows = column(top, middle, self.tables, self.notes, grow=middle, gap=2)
        rows.setContentsMargins(12, 6, 10, 2)
        self.setLayout(rows)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        paper(self)

    def _fold(self, opened: bool) -> None:
        self.drawer.setVisible(opened)
        self.theory_button.setText(f"{'▾' if opened else '▸'} The theory")

    def show_outcome(self, outcome: Outcome) -> None:
        before, self._outcome, report = self._outcome, outcome, outcome.report
        self.legend.show_entries(legend(report.panels))
        self.canvas.show_panels(report.panels, announce=before is not None and outcome.m > before.m)
        self.tables.show_tables(report.tables, afresh=before is None or before.setup is not outcome.setup)
        self.detail_box.setVisible(outcome.detail is not None)
        self.detail.show_panels([outcome.detail] if outcome.detail else [])
        self.lesson.set_items(report.words.lesson)
        self.notes.setForegroundRole(QPalette.ColorRole.Text if outcome.m else QPalette.ColorRole.Link)
        prompt = [] if outcome.m else ["▶ Press Run (Space) to test the theory, or +1 to take one step."]
        self.notes.setText(" ".join([*prompt, *report.words.notes]) or " ")

    def set_look(self, look: Look) -> None:
        self.heading.setFont(look.font(1.4, bold=True))
        self.notes.setFont(look.font())
        self.drawer.setFixedWidth(23 * look.em)
        self.detail_box.setFixedWidth(21 * look.em)
        self.lesson.set_style(look.theme, look.em)
        for part in (self.legend, self.canvas, self.detail, self.tables):
            part.set_look(look)
