"""The assumptions of each fit, and what follows from them."""

from collections.abc import Sequence
from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from betahat.widgets.style import Style
from simcore.figure.report import Finding


class WhyView(QLabel):
    def __init__(self) -> None:
        super().__init__(wordWrap=True, textFormat=Qt.TextFormat.RichText, alignment=Qt.AlignmentFlag.AlignTop)
        self.findings: Sequence[Finding] = ()
        self._style = Style()

    def show_findings(self, findings: Sequence[Finding]) -> None:
        if findings != self.findings:
            self.findings = findings
            self._write()

    def set_style(self, style: Style) -> None:
        self._style = style
        self.setFont(style.font(0.85 if style.presenting else 1))
        self._write()

    def _paragraph(self, finding: Finding, is_first: bool) -> str:
        theme, em = self._style.theme, self._style.em
        title = f'<b style="color: {theme.colour(finding.role)}">{escape(finding.title)}</b>' if finding.title else ""
        text = (": " if title and finding.text else "") + escape(finding.text)
        above = 0 if is_first else 0.8 * em if finding.is_heading else 0 if title else 0.3 * em
        size = "; font-size: large" if finding.is_heading else ""
        return f'<p style="margin: {round(above)}px 0 0 0; color: {theme.text}{size}">{title}{text}</p>'

    def _write(self) -> None:
        self.setText("".join(self._paragraph(finding, not place) for place, finding in enumerate(self.findings)))
        self.setAccessibleDescription(" ".join(f"{finding.title} {finding.text}" for finding in self.findings))
