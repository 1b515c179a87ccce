"""Writes an outcome's figure and data."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from simcore.disk.atomic import explained, make_folder, read_bytes, write_text, writing, writing_together
from simcore.disk.csv_text import line, marker, write_columns
from simcore.disk.endings import ending_of
from simcore.engine.arrays import Columns
from simcore.engine.cancellation import part_of_progress, progress_to, report_progress
from simcore.engine.cells import Source
from simcore.engine.sample import Sample
from simcore.engine.store import CHUNK
from simcore.errors import InputError
from simcore.experiments.setup import own_words
from simcore.export.table_text import TABLE_FORMATS, write_table_file
from simcore.figure.destinations import FigureChoice
from simcore.figure.series import COLUMNS, series
from simcore.model.functions import KEPT
from simcore.model.process import Process
from simcore.teaching.outcome import Outcome

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FIGURE_FORMATS = ("png", "svg", "pdf")


def teacher_path(handout: Path) -> Path:
    return handout.with_name(f"{handout.stem}-teacher{handout.suffix}")


def write_drawing(draw: Callable[[], "Figure"], path: Path) -> str:
    """Returns a message if a character could not be printed."""
    from simcore.figure.printing.sheet import save

    kind = ending_of(path, "a figure", [f".{kind}" for kind in FIGURE_FORMATS]).removeprefix(".")
    with writing(path, binary=True) as file:
        return save(draw(), file, kind)


def write_figure(outcome: Outcome, path: Path, panel: str | None = None, choice: FigureChoice | None = None) -> str:
    return write_drawing(lambda: outcome.figure(panel, choice), path)


def write_summary(outcome: Outcome, path: Path) -> None:
    write_text(path, json.dumps(outcome.summary(), indent=2, allow_nan=False) + "\n")


def write_tables(outcome: Outcome, path: Path) -> None:
    write_table_file(outcome.report.tables, path)


def write_draws(outcome: Outcome, path: Path) -> None:
    names, cells = outcome.column_names, outcome.progress.draws
    with writing(path) as file:
        file.write(marker([*cells, *names]) + line(["cell", "replication", *names]))
        for index, (cell, draws) in enumerate(cells.items()):
            for start in range(0, draws.count, CHUNK):
                stop = min(start + CHUNK, draws.count)
                report_progress((index + start / draws.count) / len(cells))
                with progress_to(lambda share: None):  # rows that are drawn again would tell their own
                    columns = [draws[name].values(start, stop) if name in draws.names else None for name in names]
                write_columns(file, [cell], [np.arange(start + 1.0, stop + 1), *columns])


def _written_columns(sample: Sample, source: Source) -> Columns:
    """All that it takes to fit it again: also its groups and times, and a 0 or 1 for each keep."""
    columns = {name.lstrip("`"): values for name, values in sample.columns.items() if name.startswith(KEPT)}
    if sample.groups > 1:
        group, time = np.divmod(np.arange(sample.n), sample.n // sample.groups)
        columns |= {"group": group + 1.0, "time": time + 1.0}
    observed = {name: sample[name] for name in sample.observed}
    if isinstance(source, Process):
        observed = {name: source.as_written(name, values) for name, values in observed.items()}
    return observed | {name: values for name, values in columns.items() if name not in observed}


def write_sample(outcome: Outcome, path: Path) -> None:
    latest = {cell: draws for cell, draws in outcome.progress.draws.items() if draws.count}
    samples = {
        cell: _written_columns(draws.cell.sample(draws.count - 1), draws.cell.source) for cell, draws in latest.items()
    }
    observed = [name for draws in outcome.progress.draws.values() for name in draws.cell.source.observed]
    names = list(dict.fromkeys([*observed, *(name for columns in samples.values() for name in columns)]))
    has_text = any(values.dtype == object for columns in samples.values() for values in columns.values())
    with writing(path) as file:
        file.write(
            marker([*samples, *names, own_words(outcome.setup) * has_text]) + line(["cell", "replication", *names])
        )
        for cell, columns in samples.items():
            write_columns(file, [cell, latest[cell].count], list(map(columns.get, names)))


def write_series(outcome: Outcome, path: Path) -> None:
    with writing(path) as file:
        labels = [
            text
            for panel in outcome.report.panels
            for mark in panel.marks
            if series(mark)
            for text in (panel.key, mark.label)
        ]
        file.write(marker(labels) + line(["panel", "series", "mark", *COLUMNS]))
        for panel in outcome.report.panels:
            for mark in panel.marks:
                lead = [panel.key, mark.label or mark.role, type(mark).__name__.lower()]
                write_columns(file, lead, list(map(series(mark).get, COLUMNS)))


FILES: dict[str, Callable[[Outcome, Path], str | None]] = {
    "draws.csv": write_draws,
    "sample.csv": write_sample,
    "series.csv": write_series,
    **{f"figure.{kind}": write_figure for kind in FIGURE_FORMATS},
    **{f"tables{ending}": write_tables for ending in TABLE_FORMATS},
    "summary.json": write_summary,
}


def _holds_an_export(folder: Path) -> bool:
    with suppress(InputError, ValueError, RecursionError):
        summary = json.loads(read_bytes(folder / "summary.json", None))
        return isinstance(summary, dict) and summary.keys() >= {"experiment", "version", "seed", "results"}
    return False


def prepare_folder(folder: Path) -> None:
    """The user named the folder and not its files, so only an earlier export may be replaced."""
    with explained("read", folder):
        taken = [name for name in FILES if (folder / name).exists()]
    if taken and not _holds_an_export(folder):
        raise InputError(
            f"The export would replace {folder / taken[0]}, which is not from an earlier one. Choose another folder."
        )
    make_folder(folder)


def write_all(outcome: Outcome, folder: Path) -> str:
    """Returns a message if a character could not be printed."""
    prepare_folder(folder)
    rows = sum(draws.count for draws in outcome.progress.draws.values())
    edges = [0, *np.linspace((rows + 30_000) / (rows + 300_000), 1, len(FILES))]  # the draws can take nearly all
    messages = []
    with writing_together(folder) as drafts:
        for index, (name, write) in enumerate(FILES.items()):
            with part_of_progress(*edges[index : index + 2]):
                messages.append(write(outcome, drafts / name))
    return next(filter(None, messages), "")
