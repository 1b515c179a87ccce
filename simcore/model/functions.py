"""One row for each function and operator: what it does, and how R, Python and TeX spell it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

import numpy as np
import scipy

from simcore.model import arithmetic as of
from simcore.model import ordering
from simcore.model.expressions import Call, Draw, Expr, FromFit, Name, Number, Past, Varies, children

_COMPARISONS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
_COMPARISONS |= {"==": np.equal, "!=": np.not_equal}
_TEX_SIGNS = {"<=": r"\leq", ">=": r"\geq", "==": "=", "!=": r"\neq"}
# As in R
PRECEDENCE = {"~": 1, "|": 2, "&": 3, "not": 4, **dict.fromkeys(_COMPARISONS, 5), "+": 6, "-": 6, "*": 7, "/": 7}
PRECEDENCE |= {"%%": 8, "%/%": 8, "%in%": 8, ":": 9, "negative": 10, "^": 11}


@dataclass(frozen=True)
class Function:
    """In a spelling, {0} is the first argument and {all} is all of them. An operator with none is written as typed."""

    parameters: str
    numpy: Callable[..., Any]
    r: str = ""
    python: str = ""
    tex: str = ""
    # What it works on: each row; all rows of a sample, for one number or for a value in each of the rows;
    # each group's series; or only the number of rows
    over: Literal["row", "sample", "rows", "time", "design"] = "row"
    defaults: Mapping[str, float] = field(default_factory=dict)
    constants: str = ""  # the parameters that may not vary
    typed: bool = True  # otherwise only binding writes it


def _plain(operation: np.ufunc, r: str, tex: str = "") -> Function:
    return Function("x", partial(of.in_place, operation), f"{r}({{0}})", f"np.{operation.__name__}({{0}})", tex)


def _summary(numpy: Callable[..., Any], r: str, python: str) -> Function:
    return Function("x", numpy, f"{r}(defined({{0}}))", python.format("defined({0})"), over="sample")


def _by_blocks(name: str, parameters: str) -> Function:
    spelling = f"{name}({{all}})" if name == "position" else f"{name}({{0}}, {{2}}, {{3}})"
    return Function(parameters, getattr(ordering, name), spelling, spelling, over="rows", typed=False)


FUNCTIONS: Mapping[str, Function] = {
    "+": Function("a b", of.add),
    "-": Function("a b", of.subtract),
    "*": Function("a b", of.multiply),
    "/": Function("a b", of.divide),
    "^": Function("a b", of.power),
    "%%": Function("a b", np.mod, python="np.mod({0}, {1})", tex=r"{0}\ \text{{mod}}\ {1}"),
    "negative": Function("x", partial(of.in_place, np.negative)),
    "not": Function("x", of.negation, python='compare({0}, "==", 0)', tex=r"\text{{not}}\ {0}"),
    "&": Function("a b", of.both, python="both({0}, {1})", tex=r"{0}\ \text{{and}}\ {1}"),
    "|": Function("a b", of.either, python="either({0}, {1})", tex=r"{0}\ \text{{or}}\ {1}"),
    **{
        sign: Function(
            "a b",
            of.comparison(operation),
            python=f'compare({{0}}, "{sign}", {{1}})',
            tex=f"{{0}} {_TEX_SIGNS.get(sign, sign)} {{1}}",
        )
        for sign, operation in _COMPARISONS.items()
    },
    "log": _plain(np.log, "log"),
    "log10": _plain(np.log10, "log10"),
    "log2": _plain(np.log2, "log2"),
    "is.na": Function("x", lambda x: np.isnan(x).astype(float), "(1 * is.na({0}))", "(1.0 * np.isnan({0}))"),
    "exp": _plain(np.exp, "exp"),
    "sqrt": _plain(np.sqrt, "sqrt", r"\sqrt{{{0}}}"),
    "abs": _plain(np.absolute, "abs", "|{0}|"),
    "sin": _plain(np.sin, "sin"),
    "cos": _plain(np.cos, "cos"),
    "tanh": _plain(np.tanh, "tanh"),
    "atanh": _plain(np.arctanh, "atanh"),
    "floor": _plain(np.floor, "floor"),
    "ceiling": _plain(np.ceil, "ceiling"),
    "sign": _plain(np.sign, "sign"),
    "round": Function("x digits", of.rounded, "rounded({all})", "rounded({all})", defaults={"digits": 0}),
    "logistic": Function("x", of.logistic, "plogis({0})", "logistic({0})"),
    "ifelse": Function(
        "test yes no",
        of.if_else,
        "if_else({all})",
        "if_else({all})",
        r"({1}\ \text{{if}}\ {0}, \text{{else}}\ {2})",
    ),
    "min": Function("...", of.of_several(np.minimum), "pmin({all})", "smallest({all})"),
    "max": Function("...", of.of_several(np.maximum), "pmax({all})", "largest({all})"),
    "pt": Function("q df", of.t_probability, "pt({all})", "special.stdtr({1}, {0})"),
    "qt": Function("p df", of.t_quantile, "qt({all})", "special.stdtrit({1}, {0})"),
    "pf": Function(
        "q df1 df2", lambda q, df1, df2: scipy.special.fdtr(df1, df2, np.maximum(q, 0)), "pf({all})", "pf({all})"
    ),
    "qf": Function(
        "p df1 df2", lambda p, df1, df2: scipy.special.fdtri(df1, df2, p), "qf({all})", "special.fdtri({1}, {2}, {0})"
    ),
    "pchisq": Function(
        parameters="q df",
        numpy=lambda q, df: scipy.special.chdtr(df, np.maximum(q, 0)),
        r="pchisq({all})",
        python="special.chdtr({1}, np.maximum({0}, 0))",
    ),
    "qchisq": Function(
        parameters="p df",
        numpy=lambda p, df: 2 * scipy.special.gammaincinv(df / 2, p),
        r="qchisq({all})",
        python="(2 * special.gammaincinv(({1}) / 2, {0}))",
    ),
    "pnorm": Function("q", lambda q: scipy.special.ndtr(q), "pnorm({0})", "special.ndtr({0})", r"\Phi({0})"),
    "qnorm": Function("p", lambda p: scipy.special.ndtri(p), "qnorm({0})", "special.ndtri({0})"),
    "dnorm": Function("x", of.normal_density, "dnorm({0})", "normal_density({0})", r"\phi({0})"),
    "mean": _summary(of.average, "mean", "np.mean({})"),
    "sum": _summary(of.total, "sum", "np.sum({})"),
    "var": _summary(of.variance, "var", "np.var({}, ddof=1)"),
    "sd": _summary(lambda x: np.sqrt(of.variance(x)), "sd", "np.std({}, ddof=1)"),
    "median": _summary(lambda x: of.quantile(x, np.array(0.5)), "median", "np.median({})"),
    "skewness": _summary(of.skewness, "skewness", "skewness({})"),
    "any": _summary(lambda x: 1.0 * (of.total(np.abs(x)) > 0), "any_of", "float(np.any({}))"),
    "all": _summary(lambda x: 1.0 * (of.total(of.negation(x)) == 0), "all_of", "float(np.all({}))"),
    "quantile": Function("x p", of.quantile, "percentile({all})", "percentile({all})", over="sample"),
    "cov": Function("x y", of.covariance, "paired(cov, {all})", "paired(np.cov, {all})", over="sample"),
    "cor": Function("x y", of.correlation, "paired(cor, {all})", "paired(np.corrcoef, {all})", over="sample"),
    "last": Function("x", of.last, "tail({0}, 1)", "last({0})", over="sample"),
    "minimum": Function(
        "x", of.extreme(np.fmin), "percentile({0}, 0)", "percentile({0}, 0)", "", "sample", typed=False
    ),
    "maximum": Function(
        "x", of.extreme(np.fmax), "percentile({0}, 1)", "percentile({0}, 1)", "", "sample", typed=False
    ),
    "trimmed_mean": Function(
        parameters="x trim",
        numpy=of.trimmed_mean,
        r="mean(defined({0}), trim = {1})",
        python="stats.trim_mean(defined({0}), {1})",
        over="sample",
        typed=False,
    ),
    "cumsum": Function("x", partial(np.cumsum, axis=1), "cumsum({0})", "np.cumsum({0})", over="rows"),
    "rank": Function(
        parameters="x",
        numpy=ordering.rank,
        r='rank({0}, na.last = "keep")',
        python='stats.rankdata({0}, nan_policy="omit")',
        over="rows",
    ),
    "duplicated": Function(
        parameters="x",
        numpy=ordering.duplicated,
        r="repeats({0})",
        python="repeats({0})",
        over="rows",
    ),
    # A script draws these in its language's own way, and has no use for the key.
    "shuffled": Function("x key", ordering.shuffled, "sample({0})", "rng.permutation({0})", over="rows", typed=False),
    "redrawn": Function(
        "x key", ordering.redrawn, "sample({0}, replace = TRUE)", "rng.choice({0}, n)", over="rows", typed=False
    ),
    "distinct_rows": Function(
        parameters="key count",
        numpy=ordering.distinct_rows,
        r="sample.int({1}, n)",
        python="(rng.choice({1}, n, replace=False) + 1.0)",
        over="rows",
        typed=False,
    ),
    "shuffled_within": _by_blocks("shuffled_within", "x key block unit"),
    "redrawn_within": _by_blocks("redrawn_within", "x key block unit"),
    "position": _by_blocks("position", "block unit"),
    "element": Function("values place", ordering.element, "element({all})", "element({all})", typed=False),
    "in_row": Function("values row", ordering.element, "{0}[{1}]", "element({all})", typed=False),  # of a table
    "dummy_at": Function("share place", of.dummy_at, "dummy_at({all})", "dummy_at({all})", typed=False),
    "recycle_at": Function(
        parameters="values place",
        numpy=lambda values, place: ordering.element(values, (place - 1) % len(values) + 1),
        r="recycle_at({all})",
        python="recycle_at({all})",
        typed=False,
    ),
    "lag": Function("x k", of.lagged, "lagged({all}, time)", "lagged({all}, time)", "", "time", {"k": 1}, "k"),
    "diff": Function("x k", of.subtract, over="time", defaults={"k": 1}, constants="k"),  # binding writes it out
    "ar1": Function(
        "x rho",
        of.autoregressive,
        "ar1({all}, time)",
        "ar1({all}, time)",
        r"\text{{AR(1)}}({0},\ \rho = {1})",
        over="time",
        constants="rho",
    ),
    "group_mean": Function("x", of.group_mean, "group_mean({0}, time)", "group_mean({0}, time)", over="time"),
    "grid": Function(
        "low high",
        lambda n, low, high: np.linspace(low, high, n),
        "seq({all}, length.out = n)",
        "np.linspace({all}, n)",
        over="design",
        constants="low high",
    ),
    "dummy": Function("share", of.dummy, "dummy({0}, n)", "dummy({0}, n)", over="design", constants="share"),
    "recycle": Function("values", lambda n, v: np.resize(v, n), "rep_len({0}, n)", "np.resize({0}, n)", over="design"),
    "listed": Function("values", lambda n, values: values, "{0}", "{0}", over="design", typed=False),
    "row_number": Function(
        "", lambda n: np.arange(1.0, n + 1), "seq_len(n)", "np.arange(1.0, n + 1)", over="design", typed=False
    ),
    "recursion": Function(
        "x rho before",
        of.linear_recursion,
        "recursion({all}, time)",
        "recursion({all}, time)",
        over="time",
        typed=False,
    ),
    "polynomial": Function(
        "x degree at", of.orthogonal_polynomial, "polynomial({all})", "polynomial({all})", typed=False
    ),
    "outside": Function(
        "x values",
        lambda x, values: ~np.isin(x, values) + 0 * x,
        "outside({all})",
        "outside({all})",
        typed=False,
    ),
    "or_else": Function(
        "x other", lambda x, other: np.where(np.isnan(x), other, x), "or_else({all})", "or_else({all})", typed=False
    ),
    "recoded": Function("x old new", np.interp, "{2}[match({0}, {1})]", "np.interp({all})", typed=False),
    "NA": Function("", lambda: np.array(np.nan), "NA_real_", "np.nan", typed=False),
}
MISSING = Call("NA")
SHUFFLES = ("shuffled", "redrawn", "shuffled_within", "redrawn_within")  # which only move their first argument about
# No typed name can hold a backquote, so these are safe beside any.
TIME, GROUP = Name("`time", Varies.TIME), Name("`group", Varies.GROUP)
KEPT = "`kept"  # begins the name of each keep's variable
STEP = "`="  # begins the name of a part of a line that is worked out by itself, such as resid(fit)


def is_hidden(name: str) -> bool:
    """Whether binding made it up."""
    return name[0] == "`"


def shown_name(name: str) -> str:
    """Without the mark of one that binding made up."""
    return name.removeprefix(STEP).lstrip("`")


def summarised_by(summary: Call) -> tuple[Expr, ...]:
    """The arguments whose rows it runs over, unlike the p of a quantile."""
    return summary.args[:1] if summary.name in ("quantile", "trimmed_mean") else summary.args


def is_test(expr: Expr) -> bool:
    """Whether it is a comparison, or made of some by “and”, “or”, “not”, “any” and “all”."""
    return isinstance(expr, Call) and (PRECEDENCE.get(expr.name, 99) <= PRECEDENCE["<"] or expr.name in ("any", "all"))


def filters_around(expr: Expr) -> tuple[list[Expr], Expr]:
    """The tests by which `keep` and `where` leave rows out of a bound expression, and the value inside them."""
    tests = []
    while isinstance(expr, Call) and expr.name == "ifelse" and expr.args[2] == MISSING:
        tests.append(expr.args[0])
        expr = expr.args[1]
    return tests, expr


def varies(expr: Expr) -> Varies:
    """Between what the values of a bound expression can differ."""
    if isinstance(expr, Name):
        return expr.varies
    found = Varies.NEVER
    for child in children(expr):
        if not isinstance(child, Number):
            found |= varies(child)
    match expr:
        case Draw():
            return found | expr.level
        case FromFit():
            return found | expr.varies
        case Past():
            return Varies.TIME
        case Call("group_mean"):
            return found & Varies.SAMPLE | Varies.GROUP
        case Call("polynomial", (x, _, at)):
            return varies(x) & Varies.SAMPLE | varies(at)
        case Call("shuffled_within" | "redrawn_within" | "position"):
            return found
        case Call(name) if (over := FUNCTIONS[name].over) != "row":
            return {"sample": found & Varies.SAMPLE, "time": found | Varies.TIME}.get(over, found | Varies.ROW)
    return found


def first_missing(expr: Expr) -> int:
    """At how many of the first times it is sure to be missing."""
    match expr:
        case Name():
            return expr.missing
        case FromFit():
            return 0
        case Call("lag", (x, Number(steps), before)):
            return int(steps) + first_missing(x) if before == MISSING else int(steps) - 1
        case Call("ifelse", (test, _, _)):
            return first_missing(test)
        case Call("^", (x, Number(value))) if value:
            return first_missing(x)
        case Call(name) if name in ("&", "|", "^", "is.na", "or_else") or FUNCTIONS[name].over != "row":
            return 0
    return max(map(first_missing, children(expr)), default=0)
