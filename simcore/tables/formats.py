"""What a file is, by its first bytes. One that cannot be read is named, with the way out."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Sequence
from typing import IO, Any

from simcore.errors import InputError

STATA = re.compile(rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01[\x00-\xff]")
SPSS = re.compile(rb"\$FL[23]")
R = re.compile(rb"RD[XAB][23]\r?\n|[XB]\n\x00{0,3}[\x02\x03]|A\r?\n[23]\r?\n\d{6}\r?\n")
_PACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
}
_AS_CSV = "Open it in {} and save the table as CSV."
_OTHERS = {
    rb"\x00{12}\xc2\xea\x81\x60": ("a SAS data set", _AS_CSV.format("SAS")),
    rb"HEADER RECORD\*{7}LIB": ("a SAS transport file", _AS_CSV.format("SAS, or with haven in R,")),
    rb"(?s).{0,460}SPSS PORT FILE": ("an SPSS portable file", "Open it in SPSS and save it as .sav."),
    rb"PAR1[\x00-\x1f]": ("a Parquet file", _AS_CSV.format("R or Python")),
    rb"ARROW1|FEA1": ("an Arrow or Feather file", _AS_CSV.format("R or Python")),
    rb"\x89HDF": ("an HDF5 file", _AS_CSV.format("the program that made it")),
    rb"\x93NUMPY": ("a NumPy array", _AS_CSV.format("Python")),
    rb"\x80[\x02-\x05]": ("a Python pickle", _AS_CSV.format("Python")),
    rb"MATLAB \d": ("a MATLAB file", _AS_CSV.format("MATLAB")),
    rb"New MicroTSP Workfile|EViews File": ("an EViews workfile", _AS_CSV.format("EViews")),
    rb"(?s)<\?xml.{0,300}gretldata": ("a gretl data file", _AS_CSV.format("gretl")),
    rb"SQLite format 3": ("an SQLite database", "Export one table of it as CSV."),
    rb"\x00\x01\x00\x00Standard (Jet|ACE)": ("an Access database", "Export one table of it as CSV."),
    rb"%PDF-": ("a PDF document", "Copy its table into a spreadsheet, and save that."),
    rb"\{\\rtf": ("formatted text (RTF)", "Save it as plain text."),
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": ("a picture", "Open the table that it shows."),
    rb"\x28\xb5\x2f\xfd": ("compressed with zstd", "Unpack it, or in R save it with compress = TRUE."),
    rb"7z\xbc\xaf|Rar!\x1a": ("an archive", "Unpack it first."),
    rb"(?is)\s*(<!doctype html|<html|<table)": (
        "a web page",
        "Download the file itself, or open this in a spreadsheet and save it as .xlsx.",
    ),
    rb"\s*<\?xml": ("an XML file", "If a spreadsheet opens it, save it there as .xlsx."),
    rb"\s*(\[\s*)?\{\s*\"[^\"]*\"\s*:": ("a JSON file", "Save its table as CSV."),
}
_ARCHIVES = {
    "xl/workbook.bin": ("a binary workbook", "Save it as .xlsx."),
    "word/document.xml": ("a Word document", "Copy its table, and paste it here."),
    "ppt/presentation.xml": ("a PowerPoint deck", "Copy its table, and paste it here."),
    "Index/Document.iwa": ("a file of Apple’s Numbers or Pages", "Export it as .xlsx or CSV."),
    "xdata.json": ("a jamovi file", "Export it as CSV."),
}


def refuse_other(name: str, content: bytes) -> None:
    start = content[:600].removeprefix(b"\xef\xbb\xbf")
    for pattern, (what, cure) in _OTHERS.items():
        if re.match(pattern, start):
            raise InputError(f"{name} is {what}, which Betahat cannot read. {cure}")


def refuse_archive(name: str, members: Sequence[str]) -> None:
    """Unless it is a workbook that can be read."""
    for member, (what, cure) in _ARCHIVES.items():
        if member in members:
            raise InputError(f"{name} is {what}. {cure}")
    if not any(member == "content.xml" or member.lower().endswith("workbook.xml") for member in members):
        raise InputError(f"{name} is a zip archive, and no workbook. Unpack it first.")


def unpacked(name: str, content: bytes, limit: int) -> bytes:
    """As it is, if it is not compressed."""
    if not (unpack := next((unpack for magic, unpack in _PACKERS.items() if content.startswith(magic)), None)):
        return content
    try:
        with unpack(io.BytesIO(content)) as file:
            content = file.read(limit + 1)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"{name} is compressed, and damaged or cut short: {error}") from None
    if len(content) > limit:
        raise InputError(f"{name} unpacks to more than the limit of {limit // 10**6:,} MB.")
    return content
