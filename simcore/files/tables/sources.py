"""Rows of cells, from text or from a workbook."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

from simcore.errors import InputError
from simcore.files.atomic import read_bytes
from simcore.files.tables.cells import Cell
from simcore.files.tables.options import SEPARATORS
from simcore.stats.datasets import tidy

MAX_BYTES = 300_000_000
_MOST_WORKBOOK_CELLS = 30_000_000
_LINE = re.compile(r"[^\r\n]*(?:\r\r\n|\r\n|\r|\n)|[^\r\n]+")

Row = tuple[int, list[Cell]]  # its number in the file, counted from 1


class Source(Protocol):
    name: str
    sheets: list[str]  # empty for text

    def rows(self, part: str) -> Iterator[Row]:
        """The rows that are not empty, of this sheet or under this separator."""

    def length(self, part: str) -> int:
        """About how many rows there are."""


class TextSource:
    def __init__(self, name: str, text: str) -> None:
        if len(text) > MAX_BYTES:
            raise InputError(f"{name} is larger than the limit of {MAX_BYTES // 10**6} MB.")
        self.name, self.sheets, self._text = name, list[str](), text.lstrip("\ufeff").rstrip("\x1a\x00")
        self._length = max(text.count("\n"), text.count("\r"))

    def length(self, part: str) -> int:
        return self._length

    def rows(self, part: str) -> Iterator[Row]:
        lines: Iterator[str] = (match[0] for match in _LINE.finditer(self._text))
        delimiter = SEPARATORS[part]
        if part == "wide-space":
            lines, delimiter = (re.sub(r"[ \t]{2,}|\t", "\t", line.strip()) for line in lines), "\t"
        elif part == "space":
            lines = (line.strip().replace("\t", " ") for line in lines)
        reader, number = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1
        try:
            for cells in reader:
                stripped: list[Any] = [cell.strip() for cell in cells]
                if reader.line_num > number + 1 and any(
                    cell.count(delimiter) > reader.line_num - number for cell in cells
                ):
                    raise csv.Error("a quotation mark is opened and swallows the rows after it")
                if any(stripped):
                    yield number, stripped
                number = reader.line_num + 1
        except csv.Error as error:
            raise InputError(f"{self.name}, row {number}: {error}.") from None


class WorkbookSource:
    def __init__(self, name: str, content: bytes) -> None:
        import python_calamine

        self.name = name
        self._failures = (python_calamine.CalamineError, zipfile.BadZipFile, OSError)
        self._loaded: tuple[str, Any] = ("", None)
        try:
            if content.startswith(b"PK"):
                self._refuse_huge(zipfile.ZipFile(io.BytesIO(content)))
            self._book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        except self._failures as error:
            raise InputError(f"{name} is damaged, locked, or not a workbook: {error}") from None
        sheets = [s for s in self._book.sheets_metadata if s.typ == python_calamine.SheetTypeEnum.WorkSheet]
        visible = [s for s in sheets if s.visible == python_calamine.SheetVisibleEnum.Visible]
        self.sheets = [sheet.name for sheet in visible or sheets]
        if not self.sheets:
            raise InputError(f"{name} has no sheets.")

    def _refuse_huge(self, archive: zipfile.ZipFile) -> None:
        """A small file can unpack to far more, and one stray cell makes a sheet as large as its corner says."""
        if sum(entry.file_size for entry in archive.infolist()) > 4 * MAX_BYTES:
            raise InputError(f"{self.name} unpacks to more than the limit of {4 * MAX_BYTES // 10**6:,} MB.")
        for entry in archive.namelist():
            with archive.open(entry) as part:
                corner = re.search(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', part.read(4000))
            columns = sum((letter - 64) * 26**i for i, letter in enumerate(corner[1][::-1])) if corner else 0
            if corner and columns * int(corner[2]) > _MOST_WORKBOOK_CELLS:
                place = (corner[1] + corner[2]).decode()
                raise InputError(
                    f"A sheet of {self.name} reaches cell {place}; the limit is {_MOST_WORKBOOK_CELLS:,} cells."
                )

    def _sheet(self, name: str) -> Any:
        if self._loaded[0] != name:
            try:
                self._loaded = (name, self._book.get_sheet_by_name(name, load_merged_cells=False))
            except self._failures as error:
                raise InputError(f"{self.name} is damaged: {error}") from None
        return self._loaded[1]

    def length(self, part: str) -> int:
        return self._sheet(part).total_height

    def rows(self, part: str) -> Iterator[Row]:
        sheet = self._sheet(part)
        for number, values in enumerate(sheet.iter_rows() if sheet.height else [], start=1):
            cells: list[Cell] = [float(v) if type(v) in (int, float) else str(v).strip() for v in values]
            if any(cell != "" for cell in cells):
                yield number, cells


def open_source(path: Path) -> Source:
    import charset_normalizer

    content, name = read_bytes(path, MAX_BYTES), tidy(path.name)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return WorkbookSource(name, content)
    text = charset_normalizer.from_bytes(
        content, cp_isolation=["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"], threshold=1
    ).best()
    if text is None:
        raise InputError(f"{name} is neither a workbook nor text in UTF-8, UTF-16 or Windows-1252.")
    return TextSource(name, str(text))
