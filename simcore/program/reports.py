"""Binds a `report` line: arithmetic on summaries of the named watches, over all replications."""

from collections.abc import Collection, Sequence

from simcore.errors import quoted
from simcore.model.expressions import Call, Expr, Name, Number, Varies, children, walk
from simcore.model.functions import FUNCTIONS, TIME, varies
from simcore.model.mistakes import ModelError
from simcore.model.names import Names, Place
from simcore.model.statements import Report
from simcore.model.vocabulary.calculations import Calculations
from simcore.program.bound import Reported

SUMMARIES = ("mean", "sd", "var", "median", "quantile", "skewness", "cor", "cov")


def summaries_in(value: Expr) -> list[Call]:
    return list(dict.fromkeys(part for part in walk(value) if isinstance(part, Call) and part.name in SUMMARIES))


def _names_for(names: Names, watches: Collection[str], earlier: Sequence[Reported]) -> Names:
    """In which each replication is a row, and each named watch a variable."""
    own = Names({}, {})
    own.learn(Calculations(own))
    for name, meaning in names.known.items():
        reason = f"A report takes named watches, and {quoted(name)} is none. Add one, as in: watch b = …"
        own.known[name] = meaning if isinstance(meaning, Number) else reason
    own.known |= {name: Name(name, Varies.TIME) for name in watches}
    own.numbers |= {one.name: one.value for one in earlier if one.name not in watches}
    return own


def bind_report(report: Report, names: Names, watches: Collection[str], earlier: Sequence[Reported]) -> Reported:
    """`names` are those of the model so far, of which `watches` have been watched."""
    takes = f"A report takes {', '.join(SUMMARIES)} of named watches, and arithmetic."
    for part in walk(report.expr):
        if isinstance(part, Call) and part.name not in (*SUMMARIES, "=", "I"):
            is_summary = part.name in ("min", "max") and len(part.args) == 1
            if part.name not in FUNCTIONS or FUNCTIONS[part.name].over != "row" or is_summary:
                one_each = "A report is one number, so give each quantile a line of its own."
                raise ModelError(one_each if part.name in ("c", "seq", ":") else takes, part.at)
        if part == Name("n") and "n" in names.deferred:
            names.resolve(part, Place())
    own = _names_for(names, watches, earlier)
    value = own.resolve(report.expr, Place(asks_fits=True))
    summaries = summaries_in(value)
    if varies(value) & Varies.ROW or not summaries:
        raise ModelError("A report is one number of the whole run, such as mean(b) or cor(b0, b1).", report.expr.at)
    for summary in (part for part in walk(value) if isinstance(part, Call) and FUNCTIONS[part.name].over == "sample"):
        if summary.name not in SUMMARIES:
            raise ModelError(takes, summary.at)
        if any(summaries_in(arg) for arg in children(summary)):
            raise ModelError(
                "One summary of the run cannot stand inside another. Use the truth or a setting.", summary.at
            )
        if TIME in walk(summary):
            raise ModelError(
                f"This {summary.name} takes no watch, and so is the same in every replication.", summary.at
            )
    return Reported(report.name, value)
