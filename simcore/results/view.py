"""How a run is looked at. None of it changes the draws."""

from typing import NamedTuple


class View(NamedTuple):
    goal: int  # the m at which the run ends
    level: float = 0.95
    bins: int = 50
    is_log: bool = True  # the axis of m
    uses_normal: bool = False  # for intervals and tests, in place of t
    has_pictures: bool = True  # otherwise only the results are wanted, and no pilot need find axes
    has_time: bool = True  # otherwise it goes without theory that is slow to work out
