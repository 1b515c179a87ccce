"""The font of the exports, which comes with matplotlib. With it the window is laid out alike on every computer."""

from importlib.util import find_spec
from pathlib import Path

from PySide6.QtGui import QFont, QFontDatabase, QGuiApplication

FAMILY, FIXED_WIDTH = "DejaVu Sans", "DejaVu Sans Mono"


def load() -> None:
    package = find_spec("matplotlib")  # importing it would slow the start
    assert package and package.origin
    folder = Path(package.origin).parent / "mpl-data" / "fonts" / "ttf"
    for name in ("Sans", "SansMono"):
        for face in ("", "-Bold", "-Oblique", "-BoldOblique"):
            QFontDatabase.addApplicationFont(str(folder / f"DejaVu{name}{face}.ttf"))
    QGuiApplication.setFont(QFont(FAMILY))


def fixed_width(pixels: int) -> QFont:
    font = QFont(FIXED_WIDTH)
    font.setPixelSize(pixels)
    return font
