"""The side of the Lab: the text with its hint and its mistake, the sliders, and the diagram."""

import math
from dataclasses import replace

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QSizePolicy, QSplitter, QWidget

from betahat.canvas.grid import Canvas
from betahat.lab.editor import Editor
from betahat.tab.tab import Tab
from betahat.widgets.controls import button, column, label, row, with_plot_background
from betahat.widgets.style import Style
from simcore.editing.completion import defined_names, hint_at, span_of
from simcore.errors import InputError
from simcore.experiments.lab.settings import numbers_of
from simcore.model.mistakes import ModelError

_NARROWEST, _WIDEST = 27, 0.41  # in ems; as a share of the tab
_CHARACTER = 0.61  # the width of one, in ems
_SMALLEST_TYPE = 0.85  # of the usual, for a text with long lines
_LEAST_DIAGRAM, _MOST_DIAGRAM = 9, 20  # heights in ems


class Pane(QSplitter):
    def __init__(self, tab: Tab) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self._tab = tab
        self.editor = Editor()
        self.examples, self.open, self.save = (
            button("Examples"),
            button("Open…", name="Open a model"),
            button("Save…", name="Save the model"),
        )
        self.back = button("Back to my text", tip="This is the model of a scene. Your own text is as you left it.")
        self.hint, self.mistake = label(wrap=True), label(wrap=True, alert=True)
        for text in (self.hint, self.mistake):
            text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Minimum)
        self.diagram = with_plot_background(Canvas())
        self.diagram.setMinimumSize(100, 60)
        top, buttons = QWidget(), row(self.examples, self.open, self.save, None, self.back, gap=4)
        top.setLayout(column(buttons, self.editor, self.hint, self.mistake, grow=self.editor, gap=3, margin=4))
        for part in (top, tab.form, self.diagram):
            self.addWidget(part)
        self.setStretchFactor(0, 1)
        self._style, self._is_dragged, self._fitted = Style(), False, ""
        self.splitterMoved.connect(lambda: setattr(self, "_is_dragged", True))
        self._fitting = QTimer(self, singleShot=True, interval=0)
        self._fitting.timeout.connect(self._fit)
        tab.resized.connect(self._fitting.start)
        tab.form.reshaped.connect(self._fitting.start)
        tab.player.changed.connect(self._follow_text)
        self.setCollapsible(0, False)
        for hidden in (self.back, self.hint, self.mistake):
            hidden.hide()
        tab.replace_form(self)
        tab.restyled.connect(self._set_style)
        tab.player.shown.connect(self._show_diagram)
        tab.stage.blamed.connect(self.editor.mark_lines)
        self.editor.cursorPositionChanged.connect(self._show_hint)
        self.editor.typed.connect(self._show_hint)
        self.editor.left.connect(tab.take_keys)

    def _show_hint(self) -> None:
        hint = hint_at(self.editor.text, self.editor.place) if self.editor.hasFocus() else None
        self.hint.setText(str(hint or ""))
        self.hint.setVisible(hint is not None)

    def show_mistake(self, error: InputError | None) -> None:
        self.editor.underline(span_of(self.editor.text, error.at) if isinstance(error, ModelError) else None)
        self.mistake.setText(f"{error} The picture is of the last text that ran." if error else "")
        self.mistake.setVisible(error is not None)
        typed = set(defined_names(self.editor.text))
        for key in numbers_of(self._tab.player.setup):
            self._tab.form.fields[key].setEnabled(error is None or key in typed)

    def _show_diagram(self) -> None:
        """It is placed again only when it has changed, and not for every frame."""
        outcome = self._tab.player.outcome
        wanted = list(outcome.report.margin) if outcome else []
        if wanted != self.diagram.panels:
            self.diagram.show_panels(wanted)
            self._fitting.start()

    def _set_style(self, style: Style) -> None:
        self._style, self._is_dragged, font = style, False, self._tab.form.font()
        self.setFont(font)
        self.diagram.set_style(replace(style, em=font.pixelSize()))
        self._fit()

    def _follow_text(self) -> None:
        if (text := self._tab.player.setup["model"]) != self._fitted:
            self._fitted = text
            self._fitting.start()

    def _fit_width(self, em: int) -> None:
        """So that no line of code wraps, though on a slide the type keeps its size.

        The width changes in large steps, and so seldom while someone types.
        """
        longest = max((len(line) for line in self.editor.text.split("\n") if not line.startswith("#")), default=0)
        widest, columns = _WIDEST * self._tab.width(), 8 * math.ceil((longest + 8) / 8)
        pixels = max(
            min(em, int(widest / columns / _CHARACTER)), em if self._style.presenting else round(_SMALLEST_TYPE * em)
        )
        self.editor.set_style(self._style, pixels)
        self._tab.set_side_width(round(max(min(columns * _CHARACTER * pixels, widest), min(_NARROWEST * em, widest))))

    def _fit(self) -> None:
        """The text and the sliders come first. The diagram gets what they leave, and on a slide nothing."""
        em = self._tab.form.font().pixelSize()
        self._fit_width(em)
        if self._is_dragged:
            return
        text = (self.editor.blockCount() + 4) * self.editor.fontMetrics().lineSpacing() + self.open.sizeHint().height()
        sliders = min(self._tab.form.wanted_height(), max(self.height() - text, round(0.4 * self.height())))
        diagram = min(self.height() - text - sliders, _MOST_DIAGRAM * em)
        has_arrows = any(panel.diagram and panel.diagram.arrows for panel in self.diagram.panels)
        self.diagram.setVisible(has_arrows and diagram >= _LEAST_DIAGRAM * em and not self._style.presenting)
        diagram *= not self.diagram.isHidden()
        self.setSizes([self.height() - sliders - diagram - 2 * self.handleWidth(), sliders, diagram])
