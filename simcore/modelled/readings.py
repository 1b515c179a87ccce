"""The watched numbers of a tab’s model as results, panels and a report, in the tab’s own words."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from simcore.figure.headline import rounded
from simcore.figure.report import BigNumber, Formula, Panel, Report, Words
from simcore.figure.results import Result
from simcore.figure.tables import result_table
from simcore.figure.theme import Role
from simcore.lab import watched
from simcore.lab.expectations import expected_of
from simcore.lab.results import results_of
from simcore.lab.watched import Member
from simcore.numbers import digits_for, readable
from simcore.panels.intervals import newest_number
from simcore.panels.samples import latest_value
from simcore.panels.words import Lesson, printed
from simcore.study import statistics
from simcore.study.experiment import Progress
from simcore.theory.predictions import Prediction, Theory

_WORDS = {"mse": "mean squared error", "coverage": "covers the\xa0truth", "rejection": "finds an\xa0effect"}
_USUAL = ("mean", "variance", "coverage")


def statistic_of(rivals: Sequence[Member], statistic: str) -> list[Result]:
    return [result for rival in rivals for result in rival.results if result.key.statistic == statistic]


class Readings:
    """A watched number is called FIT.TERM or watch.NAME."""

    def __init__(self, progress: Progress, quantity: str = "slope") -> None:
        """`quantity` is what the rivals estimate."""
        self.progress, self.draws, self._quantity = progress, progress.draws["model"], quantity
        found = expected_of(progress, self.draws)
        self.expected = {f"{one.watched.fit or 'watch'}.{one.watched.name}": one for one in found}
        self._level = progress.setup.values.get("level", 0.95)

    def _words_for(self, statistic: str) -> str:
        return f"mean {self._quantity}" if statistic == "mean" else _WORDS.get(statistic, statistic)

    def rival(
        self,
        name: str,
        label: str,
        theory: Prediction | None = None,
        wanted: Sequence[str] = _USUAL,
        role: Role | None = None,
    ) -> Member:
        """`theory` is for where the tab knows more than the general rules do."""
        one = self.expected[name]._replace(uses_normal=self.progress.setup.values.get("quantile") == "normal")
        if theory:
            law = replace(one.law, mean=theory.mean, variance=theory.variance, shape=theory.shape)
            one = one._replace(prediction=theory, law=law)
        results = [
            replace(r, label=label, caption=f"{label}: {self._words_for(r.key.statistic)}", role=role or r.role)
            for r in results_of(self.draws, one, self._level, wanted)
        ]
        return Member(one, results, label)

    def mean(self, name: str, caption: str, theory: Theory | None = None, role: Role | None = None) -> Result:
        """Of one further number, or its share if it is a test."""
        (result,) = self.rival(name, caption, Prediction(theory) if theory else None, ["mean"], role).results
        return replace(result, caption=caption, truth=None)

    def _newest(self, rival: Member) -> BigNumber:
        if rival.test:
            return newest_number(watched.intervals_of(self.progress, self.draws, rival), self._level)
        latest, spread = latest_value(self.draws, rival.column), rival.expected.law.variance.value
        value = readable(latest, max(digits_for(latest, 2 * spread**0.5), 1)) if spread else rounded(latest)
        truth = f"truth {readable(rival.expected.truth, 3)}"
        return BigNumber(f"{rival.name}: this\xa0estimate", value, "", truth, rival.role, Role.TRUTH)

    def with_newest(self, panel: Panel, rivals: Sequence[Member]) -> Panel:
        """After a single step the large numbers are those of that sample."""
        return replace(panel, newest=list(map(self._newest, rivals))) if self.draws.count == 1 else panel

    def _finished(self, panel: Panel, key: str, rivals: Sequence[Member], statistic: str) -> Panel:
        return replace(
            self.with_newest(panel, rivals), key=key, results=statistics.keys(*statistic_of(rivals, statistic))
        )

    def histograms(self, rivals: Sequence[Member], statistic: str = "mean") -> Panel:
        """It leads with that statistic."""
        panel = watched.histograms_panel(self.progress, self.draws, rivals, [rival.name for rival in rivals])
        panel = replace(panel, x=replace(panel.x, label=f"estimated {self._quantity}", share=""))
        return self._finished(panel, "estimates", rivals, statistic)

    def intervals(self, rivals: Sequence[Member]) -> Panel:
        panel = watched.intervals_panel(self.progress, self.draws, rivals)
        return self._finished(replace(panel, y=replace(panel.y, label="")), "intervals", rivals, "coverage")

    def tables_of(self, rivals: Sequence[Member]) -> dict[str, list[Result]]:
        """One for each statistic, by its title."""
        names = dict.fromkeys(result.key.statistic for rival in rivals for result in rival.results)
        return {self._words_for(name).capitalize(): statistic_of(rivals, name) for name in names}

    def words(self, lesson: Lesson, lines: int = 3, of: tuple[str, ...] = (), gist: str = "", size: str = "") -> Words:
        """They state so many `lines` of the process, or of what makes the variables `of`.

        On a slide `gist` stands for the first line, and `size` for the rows.
        """
        setup, process = self.progress.setup, self.draws.cell.process.process
        typeset, plain = printed(replace(process, observed=of) if of else process)
        if len(plain) > lines:
            typeset, plain = [*typeset[:lines], Formula(r"\cdots")], [*plain[:lines], "…"]
        grouped = f"{process.groups:,} groups of {process.n // process.groups:,}"
        size = size or (grouped if process.groups > 1 else f"n = {process.n:,}")
        own = [f"{param.name} = {param.show(setup[param.key])}" for param in setup.own_params if param.in_gist]
        return Words(typeset, "; ".join([*plain, size]), lesson, gist=[gist or plain[0], *own, size])


def report_of(
    panels: Sequence[Panel],
    tables: Mapping[str, Sequence[Result]],
    words: Words,
    headline: Sequence[Result],
    focus: tuple[str, ...] = (),
) -> Report:
    results = [result for table in tables.values() for result in table]
    shown = [result_table(title, table) for title, table in tables.items()]
    return Report(panels, results, shown, words, focus, statistics.keys(*headline))
