"""Rows of cells from a workbook. A damaged or oversized one is refused before a library unpacks it."""

import io
import math
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import time, timedelta
from typing import IO, Any
from xml.parsers import expat

from simcore.engine.cancellation import Cancelled, raise_if_cancelled
from simcore.errors import InputError
from simcore.tables.cells import Entry, Hours, Merged, Row
from simcore.tables.formats import refuse_archive
from simcore.tables.stored import MOST_CELLS, MOST_UNPACKED

_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s(?:[^<>]*?\s)?r=["']([A-Za-z]+)(\d{1,12})["'][^<>]*(?<!/)>""")
_FILLED_ROW = re.compile(rb"""<(?:\w+:)?row\s(?:[^<>]*?\s)?r=["'](\d{1,12})["'][^<>]*><(?:\w+:)?c>""")
_LONG_DURATION = re.compile(r"PT(\d+)H(\d+)M(\d+(?:\.\d+)?)S")  # as calamine leaves one in an ods file


@contextmanager
def explained(name: str, what: str = "a workbook") -> Iterator[None]:
    try:
        yield
    except (InputError, Cancelled, KeyboardInterrupt):
        raise
    except UnicodeError:
        raise InputError(f"{name} has text in an unknown encoding. Name it, such as --encoding cp1252.") from None
    except BaseException as error:  # a parser fed with damage raises anything, and a Rust panic is no Exception
        raise InputError(f"{name} is damaged, locked, or not {what}: {str(error)[:200] or 'no reason given'}") from None


def _entry(value: object) -> Entry:
    match value:
        case int() | float() if not isinstance(value, bool):
            return float(value)
        case timedelta():
            return Hours(value / timedelta(hours=1))
        case time():
            return Hours(value.hour + value.minute / 60 + (value.second + value.microsecond / 1e6) / 3600)
        case str() if value.startswith("PT") and (parts := _LONG_DURATION.fullmatch(value)):
            return Hours(int(parts[1]) + int(parts[2]) / 60 + float(parts[3]) / 3600)
    return str(value).strip()


def _numbered(rows: Iterable[Iterable[object]]) -> Iterator[Row]:
    for number, values in enumerate(rows, start=1):
        cells = [value if type(value) is float else _entry(value) for value in values]
        if any(cell != "" for cell in cells):
            yield number, cells


def _corner(part: IO[bytes]) -> tuple[int, int]:
    """The last column and row that hold anything. A sheet need not state them, or state them truly."""
    column, row, tail = b"A", 0, b""
    while piece := part.read(2**20):  # reading to the end also checks the checksum
        raise_if_cancelled()
        places = _FILLED_CELL.findall(text := tail + piece)
        column = max({column, *(letters.upper() for letters, _ in places)}, key=lambda c: (len(c), c))
        row = max([row, *map(int, {digits for _, digits in places}), *map(int, _FILLED_ROW.findall(text))])
        tail = piece[-1000:]
    return sum((letter - 64) * 26**i for i, letter in enumerate(column[:9][::-1])), row


def _ods_corner(part: IO[bytes], merged: dict[str, list[Merged]]) -> tuple[int, int]:
    """That of its largest sheet. Here a row or cell says how often it repeats. It notes `merged` cells by sheet."""
    largest = corner = (0, 0)
    row = column = 0
    sheet = ""

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal largest, corner, row, column, sheet
        if tag == "table:table":
            corner, row, sheet = (0, 0), 0, attributes.get("table:name", "")
        elif tag == "table:table-row":
            raise_if_cancelled()
            row, column = row + int(attributes.get("table:number-rows-repeated", 1)), 0
        elif tag.endswith("table-cell"):
            if (height := int(attributes.get("table:number-rows-spanned", 1))) > 1:
                merged.setdefault(sheet, []).append(Merged(column, row, row + height - 1))
            column += int(attributes.get("table:number-columns-repeated", 1))
            if any(key.startswith("office:") for key in attributes):
                corner = (max(corner[0], column), row)
                largest = max(largest, corner, key=math.prod)

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.ParseFile(part)
    return largest


def _letters(column: int) -> str:
    return _letters((column - 1) // 26) + chr(65 + (column - 1) % 26) if column else ""


class Workbook:
    """xlsx and ods."""

    def __init__(self, name: str, content: bytes) -> None:
        import python_calamine

        self.name = name
        self._loaded: tuple[str, Any] = ("", None)
        self._in_ods: dict[str, list[Merged]] = {}  # which calamine does not give
        with explained(name):
            self._check(zipfile.ZipFile(io.BytesIO(content)))
            self._book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [s for s in self._book.sheets_metadata if s.typ == python_calamine.SheetTypeEnum.WorkSheet]
        visible = [s for s in sheets if s.visible == python_calamine.SheetVisibleEnum.Visible]
        self.sheets = [sheet.name for sheet in visible or sheets]
        if not self.sheets:
            raise InputError(f"{name} has no sheets.")

    def _check(self, archive: zipfile.ZipFile) -> None:
        """A small file can unpack to far more, and one stray cell makes a sheet as large as its corner says."""
        if sum(entry.file_size for entry in archive.infolist()) > MOST_UNPACKED:
            raise InputError(f"{self.name} unpacks to more than the limit of {MOST_UNPACKED // 10**6:,} MB.")
        refuse_archive(self.name, archive.namelist())
        self._is_ods = "content.xml" in archive.namelist()
        for entry in archive.infolist():
            with archive.open(entry) as part:
                columns, rows = _ods_corner(part, self._in_ods) if entry.filename == "content.xml" else _corner(part)
            if rows * columns > MOST_CELLS:
                raise InputError(
                    f"A sheet of {self.name} reaches cell {_letters(columns)}{rows}; the limit is {MOST_CELLS:,} "
                    "cells. If that is a stray entry, delete it."
                )

    def _sheet(self, name: str) -> Any:
        if self._loaded[0] != name:
            with explained(self.name):
                self._loaded = (name, self._book.get_sheet_by_name(name, load_merged_cells=not self._is_ods))
        return self._loaded[1]

    def length(self, part: str) -> int:
        return self._sheet(part).total_height

    def merged(self, part: str) -> list[Merged]:
        sheet = self._sheet(part)
        ranges = [] if self._is_ods else sheet.merged_cell_ranges or []
        found = self._in_ods.get(part) or [Merged(left, top + 1, bottom + 1) for (top, left), (bottom, _) in ranges]
        first = sheet.start[1] if sheet.height else 0  # rows come without the empty columns before that
        return [one._replace(place=one.place - first) for one in found]

    def rows(self, part: str) -> Iterator[Row]:
        sheet = self._sheet(part)
        return _numbered(sheet.iter_rows() if sheet.height else [])


class OldWorkbook:
    """xls, which has no checksum. xlrd is pure Python, so damage cannot make it abort the program."""

    def __init__(self, name: str, content: bytes) -> None:
        import xlrd

        self.name = name
        with explained(name):
            self._book = xlrd.open_workbook(
                file_contents=content, ragged_rows=True, formatting_info=True, logfile=io.StringIO()
            )
        sheets = self._book.sheets()
        self.sheets = [sheet.name for sheet in [s for s in sheets if not s.visibility] or sheets]
        if not self.sheets:
            raise InputError(f"{name} has no sheets.")

    def length(self, part: str) -> int:
        return self._book.sheet_by_name(part).nrows

    def merged(self, part: str) -> list[Merged]:
        return [Merged(left, top + 1, end) for top, end, left, _ in self._book.sheet_by_name(part).merged_cells]

    def rows(self, part: str) -> Iterator[Row]:
        import xlrd

        def value(cell: Any) -> object:
            if cell.ctype == xlrd.XL_CELL_DATE and 0 <= cell.value < 2_900_000:
                return xlrd.xldate_as_datetime(cell.value, self._book.datemode)
            return {xlrd.XL_CELL_BOOLEAN: bool(cell.value), xlrd.XL_CELL_ERROR: ""}.get(cell.ctype, cell.value)

        sheet = self._book.sheet_by_name(part)
        return _numbered(
            [*map(value, cells), *[""] * (sheet.ncols - len(cells))] if cells else [] for cells in sheet.get_rows()
        )
