"""Tables as CSV (unrounded), and as Markdown and LaTeX (as shown). A cell's text stays text."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from simcore.figure.report import Table
from simcore.files.atomic import write_text
from simcore.files.csv_text import line, marker

_LATEX = str.maketrans(
    {mark: "\\" + mark for mark in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "[": "{[}", "*": "{*}"}
    | {"–": "--", "’": "'", "\n": " "}
    | {mark: f"${mark}$" for mark in "<>|"}
    | {"−": "$-$", "±": r"$\pm$", "×": r"$\times$", "²": "$^2$", "₀": "$_0$", "₁": "$_1$", "₂": "$_2$"}
    | {"β": r"$\beta$", "σ": r"$\sigma$", "ρ": r"$\rho$", "γ": r"$\gamma$", "ε": r"$\varepsilon$"}
)


def as_csv(tables: Sequence[Table]) -> str:
    return "\n".join("".join(map(line, table.exact or [table.header, *table.rows])) for table in tables)


def as_markdown(tables: Sequence[Table]) -> str:
    def row(cells: Sequence[str]) -> str:
        return "| " + " | ".join(re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", " ".join(c.split())) for c in cells) + " |\n"

    return "\n".join(
        row(t.header) + "|:--" + "|--:" * (len(t.header) - 1) + "|\n" + "".join(map(row, t.rows)) for t in tables
    )


def as_latex(tables: Sequence[Table]) -> str:
    def row(cells: Sequence[str]) -> str:
        return " & ".join(cell.translate(_LATEX) for cell in cells) + " \\\\\n"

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
