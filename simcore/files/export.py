"""Writes an outcome's figure and data."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from simcore.engine.store import CHUNK
from simcore.errors import InputError
from simcore.figure.series import COLUMNS, series
from simcore.files.atomic import make_folder, write_text, writing
from simcore.files.csv_text import line, write_columns
from simcore.files.table_text import TABLE_FORMATS
from simcore.outcome import Outcome

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FIGURE_FORMATS = ("png", "svg", "pdf")


def teacher_path(handout: Path) -> Path:
    return handout.with_name(f"{handout.stem}-teacher{handout.suffix}")


def write_drawing(draw: Callable[[], "Figure"], path: Path) -> None:
    from simcore.files.figures import save

    kind = path.suffix.lower().removeprefix(".")
    if kind not in FIGURE_FORMATS:
        raise InputError(f"Cannot write {path}: a figure's name must end in .png, .svg or .pdf.")
    with writing(path, binary=True) as file:
        save(draw(), file, kind)


def write_figure(outcome: Outcome, path: Path, panel: str | None = None) -> None:
    write_drawing(lambda: outcome.figure(panel), path)


def write_summary(outcome: Outcome, path: Path) -> None:
    write_text(path, json.dumps(outcome.summary(), indent=2, allow_nan=False) + "\n")


def write_tables(outcome: Outcome, path: Path) -> None:
    write_text(path, TABLE_FORMATS[path.suffix.lower()][1](outcome.report.tables))


def write_draws(outcome: Outcome, path: Path) -> None:
    names = outcome.column_names
    with writing(path) as file:
        file.write(line(["cell", "replication", *names]))
        for cell, draws in outcome.progress.draws.items():
            for start in range(0, draws.count, CHUNK):
                stop = min(start + CHUNK, draws.count)
                columns = [draws[name].values(start, stop) if name in draws.names else None for name in names]
                write_columns(file, [cell], [np.arange(start + 1.0, stop + 1), *columns])


def write_sample(outcome: Outcome, path: Path) -> None:
    latest = {cell: draws for cell, draws in outcome.progress.draws.items() if draws.count}
    samples = {cell: draws.cell.sample(draws.count - 1) for cell, draws in latest.items()}
    others = list(dict.fromkeys(name for sample in samples.values() for name in sample.others))
    with writing(path) as file:
        file.write(line(["cell", "replication", "x", "y", *others]))
        for cell, sample in samples.items():
            write_columns(file, [cell, latest[cell].count], [sample.x, sample.y, *map(sample.others.get, others)])


def write_series(outcome: Outcome, path: Path) -> None:
    with writing(path) as file:
        file.write(line(["panel", "series", "mark", *COLUMNS]))
        for panel in outcome.report.panels:
            for mark in panel.marks:
                lead = [panel.key, mark.label or mark.role, type(mark).__name__.lower()]
                write_columns(file, lead, list(map(series(mark).get, COLUMNS)))


FILES: dict[str, Callable[[Outcome, Path], None]] = {
    "draws.csv": write_draws,
    "sample.csv": write_sample,
    "series.csv": write_series,
    **{f"figure.{kind}": write_figure for kind in FIGURE_FORMATS},
    **{f"tables{ending}": write_tables for ending in TABLE_FORMATS},
    "summary.json": write_summary,
}


def write_all(outcome: Outcome, folder: Path) -> None:
    make_folder(folder)
    for name, write in FILES.items():
        write(outcome, folder / name)
