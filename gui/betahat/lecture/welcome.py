"""The strip that offers the shipped lectures at the first start."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from betahat.widgets.controls import button, label, row
from simcore.files.lectures import shipped


class Welcome(QWidget):
    def __init__(self, open_lecture: Callable[[Path], None]) -> None:
        super().__init__()
        self.offers = [button(title, partial(open_lecture, path)) for title, path in shipped()]
        close = button("✕", self.hide, "Hide the offer of lectures", "They stay in the Lecture menu")
        close.setFixedWidth(2 * close.sizeHint().height())
        self.setLayout(row(label("Ready to teach:"), *self.offers, None, close, margin=6))
