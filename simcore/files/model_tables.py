"""Finds the table that a model's `data` line names, and reads the columns that the model uses."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, Any

from simcore.disk.atomic import explained
from simcore.errors import InputError, quoted
from simcore.model.datasets import EXAMPLES, Dataset, plain
from simcore.model.expressions import Call, Expr, Name, Number, names_in
from simcore.model.mistakes import ModelError, UnknownName, suggestion
from simcore.model.r.translation import own_model
from simcore.model.statements import Data, Fit, Model
from simcore.model.table import READING_OPTIONS, column_uses
from simcore.model.text import in_quotes, name_text, text_of
from simcore.program.binding import bind
from simcore.tables.options import CHOICES, DECIMALS, SEPARATORS, Ambiguous, Options

if TYPE_CHECKING:
    from simcore.tables.open_table import OpenTable

_LEGAL = {"separator": tuple(SEPARATORS), "decimal": tuple(DECIMALS)} | {key: row[0] for key, row in CHOICES.items()}


def _word(typed: Expr) -> str:
    return typed.name if isinstance(typed, Name) else text_of(typed)


def _options(data: Data) -> Options:
    given: dict[str, Any] = {}
    for key, typed in (option for option in data.options if option[0] in READING_OPTIONS):
        given[key] = _word(typed)
        if key == "missing":
            given[key] = tuple(map(_word, typed.args if isinstance(typed, Call) and typed.name == "c" else [typed]))
        elif key == "header_row":
            if not isinstance(typed, Number) or typed.value % 1:
                raise ModelError("header_row is the number of a row, or 0 for none.", typed.at)
            given[key] = int(typed.value)
        elif given[key] not in _LEGAL.get(key, [given[key]]):
            raise ModelError(f"{key} is one of {', '.join(map(in_quotes, _LEGAL[key]))}.", typed.at)
    return Options(**given)


def _path_of(data: Data, folder: Path | None) -> Path | None:
    """None if there is no such file. A model from a stranger must reach nothing outside its folder, even by a link."""
    outside = ModelError(
        f"A table lies beside the model’s file or below it, and {quoted(data.source)} does not.", data.at
    )
    written = PureWindowsPath(data.source)  # which takes either kind of slash
    if written.drive or written.root or ".." in written.parts:
        raise outside
    if folder is None:
        return None
    with explained("read", folder / written.name):
        path = folder.joinpath(*written.parts).resolve()
        if not path.is_relative_to(folder.resolve()):
            raise outside
        return path if path.is_file() else None


@lru_cache(maxsize=1)
def _opened(path: Path, version: tuple[int, int], options: Options, wanted: tuple[str, ...]) -> "OpenTable":
    """Kept for as long as the file has this `version`, so that typing does not parse it again."""
    from simcore.tables.layout import find_layout
    from simcore.tables.open_table import OpenTable
    from simcore.tables.sources import open_source

    return OpenTable(find_layout(open_source(path, options.encoding), options, wanted), options, path)


def _in_formulas(model: Model) -> tuple[str, ...]:
    """Names that the table must have. They can tell which of its sheets is meant, and which row is its header."""
    fit = next((one for one in model.statements if isinstance(one, Fit)), None)
    names = names_in(fit.response, fit.terms) if fit else []
    return tuple(name for name in names if name not in (*model.lines, ".", "time", "n", "TRUE", "raw"))


def _advise_on_names(model: Model, columns: Dataset, labels: Sequence[str]) -> None:
    """Raises ModelError for a name that is nothing, since only here are all the table's columns known."""
    try:
        bind(model, table=columns)
    except UnknownName as error:
        listed = f" The table has {', '.join(map(name_text, labels[:20]))}{', …' * (len(labels) > 20)}."
        if not error.problem.endswith("?"):
            raise ModelError(error.problem + (suggestion(error.name, labels) or listed), error.at) from None
    except ModelError:
        pass  # it is told of with the settings of the run


def _columns(model: Model, data: Data, table: "OpenTable", held: Dataset | None) -> Dataset:
    from simcore.tables.columns import read_columns

    labels, uses = table.layout.labels, list(column_uses(model, table.layout.labels))
    if held and {label for _, label, _ in uses} <= set(held.names):
        return held
    places = sorted({labels.index(label) for _, label, _ in uses}) or [0]
    groups = {labels.index(label) for _, label, makes_groups in uses if makes_groups}
    categories = groups - {labels.index(label) for _, label, makes_groups in uses if not makes_groups}
    reading = read_columns(table.layout, places, table.options, categories, gaps=True, groups=groups)
    note = " ".join(filter(None, [reading.data.note, reading.about_skipped()]))
    columns = replace(reading.data, title=data.source, note=note[:500])
    _advise_on_names(model, columns, labels)
    return columns


def table_for(
    text: str, folder: Path | None, opened: "OpenTable | None" = None, held: Dataset | None = None
) -> Dataset | None:
    """None if the model needs none or none is found. Raises InputError.

    It is the file in the model's `folder`, or else the `opened` table of that name. The columns that are `held`
    already serve if they are all that the model uses, or if there is no other source.
    """
    model = own_model(text)
    if not (data := model.data) or data.source in EXAMPLES:
        return None
    held = held if held and plain(held.title) == plain(data.source) else None
    options, path = _options(data), _path_of(data, folder)
    try:
        if path:
            with explained("read", path):
                version = (path.stat().st_mtime_ns, path.stat().st_size)
            return _columns(model, data, _opened(path, version, options, _in_formulas(model)), held)
        if opened and plain(opened.layout.source.name) == plain(data.source):
            return _columns(model, data, opened, held)
    except Ambiguous as doubt:
        answers = (
            f"{one.option} = {in_quotes(one.value) if isinstance(one.value, str) else one.value}"
            for one in doubt.answers
        )
        raise ModelError(f"{doubt.question} Add {' or '.join(answers)} to this line.", data.at) from None
    except ModelError:
        raise
    except InputError as error:
        raise ModelError(str(error), data.at) from None
    return held
