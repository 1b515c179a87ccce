"""The rows that a watch passes over because a value is undefined there, as a number of each sample."""

from simcore.model.expressions import Call, Draw, Expr, Number, call, walk
from simcore.model.functions import FUNCTIONS, MISSING, TIME, filters_around, summarised_by
from simcore.model.gaps import GapFinder
from simcore.model.process import Process


def summarised(value: Expr, process: Process) -> list[Expr]:
    """What the means, quantiles and the like are taken of, in a watched number and in the variables behind it."""
    lines = [value, *(variable.expr for variable in process.needed_for(value).variables if not variable.start)]
    calls = (part for line in lines for part in walk(line) if isinstance(part, Call) and part.name != "last")
    summaries = (one for one in calls if FUNCTIONS[one.name].over == "sample" or one.name == "group_mean")
    args = (arg for one in summaries for arg in summarised_by(one))
    return [arg for arg in dict.fromkeys(args) if not any(isinstance(part, Draw) for part in walk(arg))]


def lost_rows(value: Expr, process: Process, gaps: GapFinder) -> Expr | None:
    """How many rows any of its summaries wants and finds undefined. None if there can be none."""
    lost = []
    for tests, inner in map(filters_around, summarised(value, process)):
        if any(map(gaps, [*tests, inner])):
            zero_unless_undefined: Expr = call("*", Number(0), inner)
            for test in reversed(tests):
                zero_unless_undefined = call("ifelse", test, zero_unless_undefined, Number(0))
            lost.append(call("is.na", zero_unless_undefined))
    if not lost:
        return None
    in_any = call("max", *lost) if lost[1:] else lost[0]
    return call("sum", call("ifelse", TIME, in_any, MISSING))
