"""The commands that act on whichever tab is on screen."""

from functools import partial

from betahat.tab.tab import Tab
from betahat.tab.tabs import Tabs
from betahat.tab.transport import STEPS
from betahat.widgets.commands import SEPARATOR, Command, Entry


def run_commands(tabs: Tabs) -> list[Entry]:
    def step(replications: int) -> None:
        tabs.current.player.step(replications)

    return [
        Command("&Run, pause or extend", lambda: tabs.current.player.toggle(), ["Space", "Ctrl+R"]),
        *(Command(f"Add {size}", partial(step, size), [str(key)]) for key, size in enumerate(STEPS, start=1)),
        Command("Go &back one", partial(step, -1), ["Backspace"]),
        Command("R&eset", lambda: tabs.current.player.reset(), ["R"]),
        SEPARATOR,
        Command("&Full speed on or off", lambda: tabs.current.transport.full_speed.toggle(), ["F"]),
        Command("&New seed", lambda: tabs.current.form.new_seed(), ["N"]),
        Command("Restore &defaults", lambda: tabs.current.form.restore_defaults(), ["Ctrl+D"]),
    ]


def teaching_commands(tabs: Tabs) -> list[Entry]:
    return [
        Command("&Pin this run", lambda: tabs.current.teaching.add_pin(), ["P"]),
        Command("&Remove the pins", lambda: tabs.current.teaching.unpin.click(), ["Shift+P"]),
        SEPARATOR,
        Command("Predict, then re&veal", lambda: tabs.current.teaching.advance(), ["H"]),
        Command("Type the class’s &guess…", lambda: tabs.current.type_guess(), ["G"]),
    ]


def view_commands(tabs: Tabs) -> list[Entry]:
    return [
        Command("The full table of &values", lambda: tabs.current.stage.table_button.toggle(), ["V"]),
        Command("The &theory", lambda: tabs.current.stage.theory_button.toggle(), ["T"]),
        Command("Wh&y, for a typed model", lambda: tabs.current.stage.why_button.toggle(), ["Y"]),
        Command("The next v&iew or case", lambda: tabs.current.bar.next_view(), ["I"]),
        Command("&Slide the points on", lambda: tabs.current.sliding.step(1), ["M"]),
        Command("&Reset view", lambda: tabs.current.reset_view(), ["0"]),
        Command("&One panel at a time", lambda: tabs.current.next_panel(), ["O"]),
        Command("&All panels", lambda: tabs.current.show_only(), ["A"]),
    ]


def panel_commands(tab: Tab, key: str) -> list[Entry]:
    """For the panel that was clicked."""
    commands: list[Entry] = []
    shown = [panel.key for panel in tab.stage.canvas.panels]
    if len(shown) > 1:
        others = [other for other in shown if other != key]
        commands.append(Command("Show only this panel", partial(tab.show_only, key)))
        commands.append(Command("Hide this panel", partial(tab.show_only, *others)))
    if tab.player.staging.panels:
        commands.append(Command("Show all panels", tab.show_only))
    return [*commands, Command("Reset view", tab.reset_view)]
