"""What is wrong with a model, and where. Also the limits that keep a stranger's model harmless."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import NamedTuple

from simcore.errors import InputError, Meaningless, quoted

MAX_CHARACTERS = 20_000
MAX_NAME = 60  # characters
MAX_QUOTED_NAME = 220  # which holds any name of a column
MAX_DEPTH = 100  # of operations inside one another; a sum of k terms has k − 1
MAX_OPERATIONS = 50_000  # once copies are written out
MAX_VARIABLES = 500
MAX_COPIES = 200
MAX_COEFFICIENTS = 200  # of one fit
MAX_FITS = 20
MAX_WATCHED = 24
MAX_N = 1_000_000
MAX_NUMBERS = 40_000_000  # rows times the columns of all variables and fits
MAX_LISTED = 40_000_000  # values in all lists
MAX_REPORTS = 24
MAX_PICTURES = 12
MAX_VARIED = 50  # values of a setting
FEWEST_RESAMPLES, MAX_RESAMPLES = 19, 10_000
MAX_RESAMPLED = 2_000_000_000  # resamples or folds, times rows, times coefficients
MAX_VARIED_ROWS = 5_000_000  # over all varied values
MAX_VARIED_RESAMPLED = 200_000_000  # the same times the resamples

# What others call our functions
_KNOWN_AS = {
    **{"N": "normal", "binom": "binomial", "ln": "log", "average": "mean", "variance": "var", "shuffle": "sample"},
    **{"reg": "ols", "regress": "ols", "feols": "ols", "ivreg": "iv", "aov": "anova", "rlm": "huber"},
}


class Position(NamedTuple):
    """Both count from 1. Line 0 is nowhere in particular."""

    line: int = 0
    column: int = 0


class ModelError(InputError):
    def __init__(self, problem: str, at: Position) -> None:
        super().__init__(f"Line {at.line}, column {at.column}: {problem}" if at.line else problem)
        self.problem, self.at = problem, at

    def __reduce__(self) -> tuple[type, tuple[str, Position]]:
        return type(self), (self.problem, self.at)


class UnknownName(ModelError):
    def __init__(self, problem: str, at: Position, name: str = "") -> None:
        super().__init__(problem, at)
        self.name = name


class MeaninglessModel(ModelError, Meaningless):
    """A mistake that an earlier version let pass, so a saved scene may hold it."""


def suggestion(name: str, known: Iterable[str], likeness: float = 0.0) -> str:
    """A sentence to append, or nothing. A `likeness` near 1 allows only slips of the keys."""
    by_case = {one.casefold(): one for one in known}
    close = get_close_matches(name.casefold(), by_case, 1, cutoff=max(likeness, 0.6 if len(name) < 5 else 0.7))
    if _KNOWN_AS.get(name) in by_case:
        close = [_KNOWN_AS[name]]
    return f" Did you mean {quoted(by_case[close[0]])}?" if close else ""


def refuse_above(limit: int, count: float, what: str, at: Position) -> None:
    if count > limit:
        raise ModelError(f"This is past the limit of {limit:,} {what}.", at)
