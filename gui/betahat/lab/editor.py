"""The box in which a model is typed."""

import re
from collections.abc import Collection, Iterable, Sequence

from PySide6.QtCore import QEvent, QKeyCombination, QMimeData, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QFocusEvent,
    QKeyEvent,
    QKeySequence,
    QResizeEvent,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
)
from PySide6.QtWidgets import QListWidget, QPlainTextDocumentLayout, QPlainTextEdit, QTextEdit

from betahat.lab.highlighting import Highlighter, from_qt, to_qt
from betahat.lab.line_numbers import LineNumbers
from betahat.system.fonts import fixed_width
from betahat.widgets.style import Style
from simcore.editing.completion import completions
from simcore.editing.rewriting import Change, as_setting
from simcore.figure.theme import Role
from simcore.model.mistakes import MAX_CHARACTERS

_Key = Qt.Key
_REDO = QKeyCombination(Qt.KeyboardModifier.ControlModifier, _Key.Key_Y)  # which Qt knows only on Windows
_STEPS: dict[int, int] = {_Key.Key_Down: 1, _Key.Key_Up: -1}


def _alike(one: str, other: str) -> int:
    """For how many of their first characters."""
    return next((i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))


def _difference(old: str, new: str) -> Change:
    """The one change that turns `old` into `new`, without what they share at either end."""
    start = _alike(old, new)
    tail = _alike(old[start:][::-1], new[start:][::-1])
    return Change(start, len(old) - tail, new[start : len(new) - tail])


class Editor(QPlainTextEdit):
    erased = Signal(str, int, bool)  # the text before an edit, how much of it went, and whether other text came
    typed = Signal()  # the user has changed the text
    refused = Signal(str)
    left = Signal()  # by Esc
    save_wanted = Signal()

    def __init__(self) -> None:
        super().__init__(tabChangesFocus=True, placeholderText="Type n = 100, or choose one of the Examples.")
        self.setAccessibleName("The model")
        self.columns: Sequence[str] = ()  # of the model's table, to offer as it is typed
        self.setAcceptDrops(False)  # the window opens a dropped file
        self._style = Style()
        self._highlighters: list[Highlighter] = []
        self._by_user = True
        self._last_text = ""
        self._overwritten = 0  # characters, by the changes that are being applied
        self.offers: list[Change] = []
        self._offer_was_chosen = False
        self.offer_list = QListWidget(self.viewport())
        self.offer_list.setAccessibleName("Names that would complete this one")
        self.offer_list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.offer_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.offer_list.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.offer_list.itemClicked.connect(self._complete)
        self.offer_list.hide()
        self._numbers = LineNumbers(self)
        self.textChanged.connect(self._changed)
        self.cursorPositionChanged.connect(self._withdraw_offers)
        self.verticalScrollBar().valueChanged.connect(self._place_offers)

    def new_document(self) -> QTextDocument:
        """Each has an undo of its own."""
        document = QTextDocument(self)
        document.setDocumentLayout(QPlainTextDocumentLayout(document))
        self._highlighters.append(Highlighter(document))
        return document

    def show_document(self, document: QTextDocument) -> None:
        self._by_user = False
        self.underline(None)
        self.setDocument(document)
        document.setDefaultFont(self.font())
        self._last_text, self._by_user = self.text, True

    @property
    def text(self) -> str:
        return self.toPlainText()

    @property
    def place(self) -> int:
        return from_qt(self.text, self.textCursor().position())

    def _changed(self) -> None:
        """Highlighting counts as a change for Qt."""
        before, self._last_text = self._last_text, self.text
        if self._last_text != before and self._by_user:
            start, end, new = _difference(before, self._last_text)
            self.erased.emit(before, max(end - start, self._overwritten), bool(new))
            self.typed.emit()

    def selecting(self, start: int, end: int) -> QTextCursor:
        text, cursor = self.text, QTextCursor(self.document())
        cursor.setPosition(to_qt(text, start))
        cursor.setPosition(to_qt(text, end), QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def apply(self, changes: Iterable[Change], by_user: bool = False, joined: bool = False) -> None:
        """As one step to undo, or if it is `joined` as part of the last."""
        self._by_user, whole = by_user, QTextCursor(self.document())
        whole.joinPreviousEditBlock() if joined else whole.beginEditBlock()
        for start, end, text in changes:
            self._overwritten += end - start
            self.selecting(start, end).insertText(text)
        whole.endEditBlock()
        self._last_text, self._by_user, self._overwritten = self.text, True, 0

    def replace_text(self, new: str) -> None:
        """Only the part that differs, so that the cursor stays if it can."""
        if self.text != new:
            self.apply([_difference(self.text, new)])

    def mark_lines(self, lines: Collection[int]) -> None:
        self._numbers.mark(lines, self._style.theme.colour(Role.MISS))

    def underline(self, span: tuple[int, int] | None) -> None:
        marks = []
        if span:
            mark, look, colour = QTextEdit.ExtraSelection(), QTextCharFormat(), QColor(self._style.theme.alert)
            look.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
            look.setUnderlineColor(colour)
            colour.setAlphaF(0.2)
            look.setBackground(colour)
            mark.cursor, mark.format = self.selecting(*span), look
            marks.append(mark)
        self.setExtraSelections(marks)

    def _withdraw_offers(self) -> None:
        self.offers, self._offer_was_chosen = [], False
        self.offer_list.hide()

    def _offer(self) -> None:
        """In a list that takes no focus, so that no key is lost to it."""
        self.offers, offers = completions(self.text, self.place, self.columns), self.offer_list
        offers.clear()
        offers.addItems([offer.text for offer in self.offers])
        offers.setCurrentRow(0)
        offers.setVisible(bool(self.offers))
        self._place_offers()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """A hint or a mistake takes its room from here."""
        super().resizeEvent(event)
        if self.hasFocus():
            self.ensureCursorVisible()
        self._place_offers()

    def _place_offers(self) -> None:
        if self.offers:
            offers = self.offer_list
            at, room, row = self.cursorRect(), self.viewport().rect(), offers.sizeHintForRow(0)
            below, width = room.bottom() - at.bottom(), min(offers.sizeHintForColumn(0) + 16, room.width())
            height = min(len(self.offers), max(max(below, at.top()) - 4, row) // row) * row + 4
            top = at.bottom() + 1 if height <= below or below >= at.top() else at.top() - height
            offers.setGeometry(min(at.left(), room.right() - width), top, width, height)

    def _complete(self) -> None:
        if self.offers:
            self.apply([self.offers[self.offer_list.currentRow()]], by_user=True)
            self._withdraw_offers()

    def _handles_offer(self, key: int) -> bool:
        """Enter takes an offer only once the arrows have chosen one, so that it still ends a line."""
        if key in _STEPS:
            self.offer_list.setCurrentRow((self.offer_list.currentRow() + _STEPS[key]) % len(self.offers))
            self._offer_was_chosen = True
        elif key == _Key.Key_Tab or (key in (_Key.Key_Return, _Key.Key_Enter) and self._offer_was_chosen):
            self._complete()
        elif key == _Key.Key_Escape:
            self._withdraw_offers()
        else:
            return False
        return True

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent):
            own = event.key() in (_Key.Key_Escape, *_STEPS) or event.matches(QKeySequence.StandardKey.Save)
            if event.type() == QEvent.Type.ShortcutOverride and (own or event.keyCombination() == _REDO):
                event.accept()
                return True
            if event.type() == QEvent.Type.KeyPress and self.offers and self._handles_offer(event.key()):
                return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == _Key.Key_Escape:
            self.left.emit()
        elif event.matches(QKeySequence.StandardKey.Save):
            self.save_wanted.emit()
        elif event.keyCombination() == _REDO:
            self.redo()
        elif event.key() in (_Key.Key_Return, _Key.Key_Enter):  # with Shift, Qt would not end the paragraph
            self.insertPlainText("\n")
            self.ensureCursorVisible()
        else:
            before = self._last_text
            super().keyPressEvent(event)
            if event.text().isprintable() and event.text() and self._last_text != before:
                self._offer()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._withdraw_offers()
        super().focusOutEvent(event)

    def insertFromMimeData(self, source: QMimeData) -> None:
        if len(self.text) - len(self.textCursor().selectedText()) + len(source.text()) > MAX_CHARACTERS:
            self.refused.emit(f"That would make the model longer than the limit of {MAX_CHARACTERS:,} characters.")
        else:
            self.apply([Change(*self._selection(), plain(source.text()))], by_user=True)
            self.ensureCursorVisible()

    def _selection(self) -> tuple[int, int]:
        cursor = self.textCursor()
        return from_qt(self.text, cursor.selectionStart()), from_qt(self.text, cursor.selectionEnd())

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = self.createStandardContextMenu()
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if changes := as_setting(self.text, from_qt(self.text, self.cursorForPosition(event.pos()).position())):
            menu.addSeparator()
            menu.addAction("Give this number a slider", lambda: self.apply(changes, by_user=True))
        menu.popup(event.globalPos())

    def set_style(self, style: Style, pixels: int) -> None:
        self._style = style
        font = fixed_width(pixels)
        self.setFont(font)
        self._numbers.fit()
        self.offer_list.setFont(font)
        for highlighter in self._highlighters:
            highlighter.set_theme(style.theme)


def plain(text: str) -> str:
    """With the line ends and spaces that the editor gives back."""
    return re.sub("\r\n?|[\u2028\u2029\ufdd0\ufdd1]", "\n", text).replace("\xa0", " ")
