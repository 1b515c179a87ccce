"""The exporter’s entries in the Export menu, and in those of a panel and of the tables."""

from collections.abc import Sequence
from functools import partial

from betahat.export.exporter import Exporter
from betahat.tab.tabs import Tabs
from betahat.widgets.commands import SEPARATOR, Command, Entry, Submenu, literal
from simcore.export.table_text import TABLE_FORMATS
from simcore.figure.report import Table


def _table_copies(exporter: Exporter, only: int | None = None) -> list[Entry]:
    return [
        Command(f"As {name}", partial(exporter.copy_tables, ending, only))
        for ending, (name, _) in TABLE_FORMATS.items()
    ]


def export_commands(exporter: Exporter, tabs: Tabs) -> list[Entry]:
    def each_panel() -> list[Entry]:
        panels = tabs.current.stage.canvas.panels
        return [Command(f"{literal(panel.title)}…", partial(exporter.figure, panel.key)) for panel in panels]

    return [
        Command("Save &figure…", exporter.figure, ["Ctrl+E"]),
        Submenu("Save one &panel", each_panel),
        Command("&Copy figure", exporter.copy, ["Ctrl+Shift+C"]),
        SEPARATOR,
        Command("Save &draws as CSV…", exporter.draws),
        Command("Save plotted &series as CSV…", exporter.series),
        Command("Save &tables…", exporter.tables),
        Submenu("C&opy tables", _table_copies(exporter)),
        SEPARATOR,
        Command("Export &all…", exporter.everything, ["Ctrl+Shift+E"]),
    ]


def panel_exports(exporter: Exporter, key: str) -> list[Entry]:
    return [
        Command("Save this panel…", partial(exporter.figure, key)),
        Command("Copy this panel", partial(exporter.copy, key)),
    ]


def table_exports(exporter: Exporter, tables: Sequence[Table]) -> list[Entry]:
    each_table = [
        Submenu(f"Copy “{literal(table.header[0])}”", _table_copies(exporter, index))
        for index, table in enumerate(tables)
    ]
    return [
        *each_table,
        Submenu("Copy all tables", _table_copies(exporter)),
        Command("Save tables…", exporter.tables),
    ]
