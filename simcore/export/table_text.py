"""Tables as CSV (unrounded), and as Markdown and LaTeX (as shown). A cell's text stays text."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from simcore.disk.atomic import write_text
from simcore.disk.csv_text import line, marker
from simcore.figure.report import Table

# What pylatexenc leaves as it is, though a table or TeX's usual font would take it for something else
_IN_A_TABLE = {"[": "{[}", "*": "{*}", "|": r"\textbar", "\n": " "}
_ACCENTS = {"\u0302": "hat", "\u0304": "bar"}


def as_csv(tables: Sequence[Table]) -> str:
    return "\n".join("".join(map(line, table.exact or [table.header, *table.rows])) for table in tables)


def as_markdown(tables: Sequence[Table]) -> str:
    def row(cells: Sequence[str]) -> str:
        return "| " + " | ".join(re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", " ".join(c.split())) for c in cells) + " |\n"

    return "\n".join(
        row(t.header) + "|:--" + "|--:" * (len(t.header) - 1) + "|\n" + "".join(map(row, t.rows)) for t in tables
    )


@cache
def _latex_escaper() -> Callable[[str], str]:
    from pylatexenc import latexencode

    def accented(letter: re.Match[str]) -> str:
        return rf"\ensuremath{{\{_ACCENTS[letter[2]]}{{{escape(letter[1])}}}}}"

    rules = [
        latexencode.UnicodeToLatexConversionRule(
            latexencode.RULE_REGEX, [(re.compile(r"(\w)([\u0302\u0304])"), accented)]
        ),
        latexencode.UnicodeToLatexConversionRule(latexencode.RULE_DICT, str.maketrans(_IN_A_TABLE)),
        "defaults",
    ]
    escape = latexencode.UnicodeToLatexEncoder(conversion_rules=rules, unknown_char_warning=False).unicode_to_latex
    return escape


def as_latex(tables: Sequence[Table]) -> str:
    def row(cells: Sequence[str]) -> str:
        return " & ".join(map(_latex_escaper(), cells)) + " \\\\\n"

    def tabular(table: Table) -> str:
        body = "\\hline\n".join(["", row(table.header), "".join(map(row, table.rows)), ""])
        return f"\\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}\n{body}\\end{{tabular}}\n"

    return "\n".join(map(tabular, tables))


# ending → name and writer
TABLE_FORMATS: dict[str, tuple[str, Callable[[Sequence[Table]], str]]] = {
    ".csv": ("CSV", as_csv),
    ".md": ("Markdown", as_markdown),
    ".tex": ("LaTeX", as_latex),
}


def write_table_file(tables: Sequence[Table], path: Path) -> None:
    text = TABLE_FORMATS[path.suffix.lower()][1](tables)
    write_text(path, marker([text]) + text if path.suffix.lower() == ".csv" else text)
