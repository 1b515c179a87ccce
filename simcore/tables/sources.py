"""Rows of cells, from text or from a workbook."""

import codecs
import csv
import io
import locale
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any, Protocol

from simcore.disk.atomic import read_bytes
from simcore.engine.cancellation import cancellable
from simcore.errors import InputError, quoted
from simcore.model.datasets import tidy
from simcore.tables import formats
from simcore.tables.cells import Merged, Row, is_number
from simcore.tables.options import SEPARATORS
from simcore.tables.r_files import RFile
from simcore.tables.stata_spss import StataOrSpss
from simcore.tables.workbooks import OldWorkbook, Workbook

MAX_BYTES = 300_000_000
_LINE = re.compile(r"[^\r\n]*(?:\r\r\n|\r\n|\r|\n)|[^\r\n]+")
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")


class Source(Protocol):
    name: str
    sheets: list[str]  # empty for text

    def rows(self, part: str) -> Iterator[Row]:
        """The rows that are not empty, of this sheet or under this separator."""

    def length(self, part: str) -> int:
        """About how many rows there are."""

    def merged(self, part: str) -> list[Merged]:
        """The cells that reach down several rows."""


def _holds_rows(lines: Sequence[str], delimiter: str, width: int) -> bool:
    """Whether the lines of one quoted record are rows of their own, with numbers under one another."""
    rows = (cells for line in lines if len(cells := line.split(delimiter)) >= width)
    numbers = Counter(place for cells in rows for place, cell in enumerate(cells) if is_number(cell.strip('" \r\n')))
    return max(numbers.values(), default=0) > 1


class TextSource:
    def __init__(self, name: str, text: str, encoding: str = "") -> None:
        if len(text) > MAX_BYTES:
            raise InputError(f"{name} is larger than the limit of {MAX_BYTES // 10**6} MB.")
        self.name = name
        self.sheets = list[str]()
        self._text = text.lstrip("\ufeff").rstrip("\x1a\x00")
        self.encoding = encoding  # empty if it never was bytes
        self._length = max(text.count("\n"), text.count("\r"))

    def length(self, part: str) -> int:
        return self._length

    def merged(self, part: str) -> list[Merged]:
        return []

    def filled_rows(self, part: str) -> int:
        """How many rows are not empty. It is far quicker than reading them."""
        lines, delimiter = self._lines(part) if "space" in part else (io.StringIO(self._text, ""), SEPARATORS[part])
        with suppress(csv.Error):  # reading them says where
            return sum(map(any, cancellable(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))))
        return 0

    def line(self, number: int) -> str:
        return next(islice(_LINE.finditer(self._text), number - 1, None))[0]

    def _lines(self, part: str) -> tuple[Iterator[str], str]:
        """And the one character that separates their cells."""
        lines = map(itemgetter(0), _LINE.finditer(self._text))
        if part == "wide-space":
            return (re.sub(r"[ \t]{2,}|\t", "\t", line.strip()) for line in lines), "\t"
        if part == "space":
            return (line.strip().replace("\t", " ") for line in lines), " "
        return lines, SEPARATORS[part]

    def unquoted_rows(self, part: str) -> Iterator[Row]:
        """Good enough to tell the separator of a file whose quotes are broken."""
        lines, delimiter = self._lines(part)
        for number, line in enumerate(lines, start=1):
            if any(cells := [cell.strip('" \t\r\n') for cell in line.split(delimiter)]):
                yield number, list(cells)

    def rows(self, part: str) -> Iterator[Row]:
        lines, delimiter = self._lines(part)
        record: list[str] = []  # the lines of the row being read; an empty one stands for the end of the file

        def recorded() -> Iterator[str]:
            for line in lines:
                record.append(line or "\n")
                yield line
            record.append("")

        number = 1
        try:
            for cells in csv.reader(recorded(), delimiter=delimiter, skipinitialspace=True):
                if len(record) > 1:
                    unclosed = not record[-1] and (delimiter in cells[-1] or any(map(str.strip, record[1:])))
                    if unclosed or _holds_rows(record, delimiter, len(cells)):
                        raise csv.Error
                stripped: list[Any] = [*map(str.strip, cells)]
                if any(stripped):
                    yield number, stripped
                number += len(record)
                record.clear()
        except csv.Error as error:
            cause = "a quotation mark is opened and swallows what follows it" if len(record) > 1 else error
            raise InputError(f"{self.name}, row {number}: {cause}.") from None


def own_code_page() -> str:
    name = codecs.lookup(locale.getencoding()).name
    return "cp1252" if name in ("utf-8", "ascii") else name


def open_source(path: Path, encoding: str | None = None) -> Source:
    import chardet

    name = tidy(path.name)
    content = formats.unpacked(name, read_bytes(path, MAX_BYTES), MAX_BYTES)
    if formats.R.match(content):
        return RFile(name, content, encoding)
    if formats.STATA.match(content) or formats.SPSS.match(content):
        return StataOrSpss(name, content, "Stata" if formats.STATA.match(content) else "SPSS", encoding)
    formats.refuse_other(name, content)
    if content.startswith(b"PK\x03\x04"):
        return Workbook(name, content)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        if "EncryptedPackage".encode("utf-16-le") in content:
            raise InputError(f"{name} is locked with a password. Save a copy without one.")
        return OldWorkbook(name, content)
    known = [*_UNICODE, own_code_page()]
    encoding = (
        encoding
        or chardet.detect(
            content,
            max_bytes=len(content) or 1,
            include_encodings=known,
            no_match_encoding=known[-1],
            compat_names=False,
        )["encoding"]
    )
    if encoding is None:
        raise InputError(
            f"{name} is neither a workbook nor text, nor a file of Stata, SPSS or R. Save its table as CSV."
        )
    try:
        return TextSource(name, content.decode(encoding), encoding)
    except UnicodeError:
        raise InputError(f"{name} is not text in {encoding}. Name its encoding, such as --encoding cp1250.") from None
    except LookupError:
        raise InputError(
            f"There is no encoding {quoted(encoding)}. Some are utf-8, cp1250, cp1251 and cp932."
        ) from None
