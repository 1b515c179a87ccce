"""The side of the Lab: the text with its hint and its mistake, the sliders, and the diagram."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QSplitter, QWidget

from betahat.canvas.grid import Canvas
from betahat.lab.editor import Editor
from betahat.tab.tab import Tab
from betahat.widgets.controls import button, column, label, row, with_plot_background
from betahat.widgets.style import Style
from simcore.errors import InputError
from simcore.lab.editing import defined_names, hint_at, span_of
from simcore.lab.settings import numbers_of
from simcore.model.mistakes import ModelError

_SHARES = (480, 250, 270)  # of the height, for the text, the sliders and the diagram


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
        for index, part in enumerate((top, tab.form, self.diagram)):
            self.addWidget(part)
            self.setStretchFactor(index, _SHARES[index])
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

    def _set_style(self, style: Style) -> None:
        """On a slide the text takes the room of the diagram, which can be shown among the plots."""
        font = self._tab.form.font()
        self.setFont(font)
        self.editor.set_style(style, font.pixelSize())
        self.diagram.set_style(replace(style, em=font.pixelSize()))
        self.diagram.setVisible(not style.presenting)
        self.setSizes([10 * share for share in _SHARES])
