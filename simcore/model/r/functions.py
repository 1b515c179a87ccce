"""R's draws and plain functions in our own words, and what to write for those that a model lacks."""

from dataclasses import replace

from simcore.model.arguments import arguments, given_arguments, without
from simcore.model.expressions import Call, Expr, Name, Number, call, key_of, named
from simcore.model.mistakes import ModelError
from simcore.model.tokens import NO_LOOPS
from simcore.model.vocabulary.draws import ROWS

# R's name → our law, and R's parameters with their defaults
DRAWS: dict[str, tuple[str, dict[str, float | None]]] = {
    "rnorm": ("normal", {"mean": 0, "sd": 1}),
    "runif": ("uniform", {"min": 0, "max": 1}),
    "rexp": ("exponential", {"rate": 1}),
    "rbinom": ("binomial", {"size": None, "prob": None}),
    "rpois": ("poisson", {"lambda": None}),
    "rt": ("t", {"df": None}),
    "rchisq": ("chisq", {"df": None}),
    "rbeta": ("beta", {"shape1": None, "shape2": None}),
    "rgamma": ("gamma", {"shape": None, "rate": 1}),
    "rlnorm": ("lognormal", {"meanlog": 0, "sdlog": 1}),
    "rcauchy": ("cauchy", {"location": 0, "scale": 1}),
    "rgeom": ("geometric", {"prob": None}),
    "rf": ("f", {"df1": None, "df2": None}),
    "rlogis": ("uniform", {"location": 0, "scale": 1}),
    "rweibull": ("exponential", {"shape": None, "scale": 1}),
}
RENAMED = {"plogis": "logistic", "pmin": "min", "pmax": "max", "unname": "I", "sample.int": "sample"}
SUMMARIES = ("mean", "sum", "var", "sd", "median", "quantile", "min", "max", "any", "all")  # of one variable
_TAILS = {"norm": (), "t": ("df",), "chisq": ("df",), "f": ("df1", "df2")}  # the parameters of each p… and q…
_ROBUST = "Give the fit its errors, as in fit = ols(y ~ x, se = HC1), and then use se(fit, x) or p(fit, x)."
_STORING = "Betahat keeps the results itself, so leave this line out."
ADVICE = {
    **dict.fromkeys(("replicate", "sapply", "lapply", "vapply", "map", "map_dbl"), NO_LOOPS),
    **dict.fromkeys(("apply", "tapply", "aggregate", "by"), "For each group’s mean, write mean(y, where = g == 1)."),
    **dict.fromkeys(("numeric", "vector", "list", "logical", "double", "append", "rbind"), _STORING),
    **dict.fromkeys(
        ("matrix", "cbind", "solve", "crossprod"),
        "A model has no matrices. For many variables, write x = normal(0, 1) times 5.",
    ),
    **dict.fromkeys(
        ("mvrnorm", "rmvnorm"),
        "For a correlation of rho, write x = normal(0, 1) and z = rho*x + normal(0, sqrt(1 - rho^2)).",
    ),
    **dict.fromkeys(("vcovHC", "vcovCL", "coeftest", "NeweyWest", "lm_robust", "hccm"), _ROBUST),
    **dict.fromkeys(("lmer", "lme"), "Write ols(y ~ x, random = group)."),
    **dict.fromkeys(("read.csv", "read_csv", "read.table", "load"), 'Write data "wages.csv" on a line of its own.'),
    **dict.fromkeys(("print", "cat", "hist", "plot"), "To see a number of each sample, write watch name = …"),
    **dict.fromkeys(("subset", "filter", "which"), "Write keep x > 0, or give a fit where = x > 0."),
    **dict.fromkeys(("sort", "order"), "For one value in order, write quantile(x, p), min(x) or max(x)."),
    **dict.fromkeys(("linearHypothesis", "waldtest", "lrtest"), "Fit both models, and write anova(small, large)."),
    "arima.sim": "Write ar1(normal(0, 1), rho), or y = rho*lag(y) + normal(0, 1) start 0.",
    "boot": "Write watch name = … se bootstrap(499).",
    "cor.test": "Its p is that of the slope: p(ols(y ~ x), x).",
    "glmnet": "Write lasso(y ~ x + z, lambda = 2), or ridge.",
    "ave": "In a model with groups, write group_mean(x).",
    "cut": 'Write ifelse(x < 0, "low", "high").',
    "gl": "Write factor(rep(1:3, each = 10)).",
    **dict.fromkeys(("table", "chisq.test"), "To count rows, write sum(x == 1), and work a statistic out from that."),
    "wilcox.test": "For two groups g in one variable y, the rank sum is sum(rank(y), where = g == 1).",
    **dict.fromkeys(("prop.test", "binom.test"), "For Wald’s interval, write watch p = mean(y) se sd(y)/sqrt(n)."),
    **dict.fromkeys(("dwtest", "bgtest"), "With e = resid(fit), Durbin and Watson’s d is sum(diff(e)^2)/sum(e^2)."),
    "bptest": "Its statistic is n*r2(ols(resid(fit)^2 ~ x)).",
    "IQR": "Write quantile(x, 0.75) - quantile(x, 0.25).",
    "prod": "Write exp(sum(log(x))).",
}
WORDS = (*DRAWS, *RENAMED, "qlogis", "as.integer", "seq_len", "seq_along", "head", "tail", "anyDuplicated")


def draw(typed: Call) -> Expr:
    """Such as rnorm(n, sd = 2), with the number of its values for binding to check."""
    law, defaults = DRAWS[typed.name]
    required = 1 + sum(default is None for default in defaults.values())
    given = given_arguments(typed, ["n", *defaults, *["scale"] * (law == "gamma")], required)
    if law == "gamma" and "scale" in given:
        if "rate" in given:
            raise ModelError("rgamma takes rate or scale, and not both.", typed.at)
        given["rate"] = Call("/", (Number(1), given["scale"]), at=given["scale"].at)
    args, rows = (
        [given.get(name) or Number(default or 0) for name, default in defaults.items()],
        named(ROWS, given["n"]),
    )
    standard = Call(law, (rows,), at=typed.at)
    if typed.name == "rlogis":
        return call("+", args[0], call("*", args[1], call("log", call("-", call("/", Number(1), standard), Number(1)))))
    if typed.name == "rweibull":
        return call("*", args[1], call("^", standard, call("/", Number(1), args[0])))
    if law == "binomial" and args[0] == Number(1):
        law, args = "bernoulli", args[1:]
    return Call(law, (*args, rows), at=typed.at)


def _is_true(flag: Expr, what: str) -> bool:
    if flag not in (Name("TRUE"), Name("FALSE")):
        raise ModelError(f"{what} is TRUE or FALSE.", flag.at)
    return flag == Name("TRUE")


def _of_a_law(typed: Call) -> Expr:
    """pnorm, qt and the like, with any mean, sd and lower.tail."""
    kind, law = typed.name[0], typed.name[1:]
    first = {"p": "q", "q": "p", "d": "x"}[kind]
    placing = ("mean", "sd") if law == "norm" else ()
    tail = ("lower.tail",) if kind != "d" else ()
    if len(typed.args) - any(key_of(arg) for arg in typed.args) > 1 + len(_TAILS[law]) + len(placing):
        raise ModelError(f"{typed.name} has too many arguments. Give lower.tail by its name.", typed.at)
    given = given_arguments(typed, [first, *_TAILS[law], *placing, *tail], required=1 + len(_TAILS[law]))
    is_upper = "lower.tail" in given and not _is_true(given["lower.tail"], "lower.tail")
    is_placed, is_symmetric = not given.keys().isdisjoint(placing), law in ("norm", "t")
    x, mean, sd = given[first], given.get("mean", Number(0)), given.get("sd", Number(1))
    if is_placed and kind != "q":
        x = call("/", call("-", x, mean), sd)
    if is_upper and kind == "p" and is_symmetric:
        x = call("negative", x)
    elif is_upper and kind == "q" and not is_symmetric:
        x = call("-", Number(1), x)
    value: Expr = Call(typed.name, (x, *(given[name] for name in _TAILS[law])), at=typed.at)
    if is_upper and (kind == "q") == is_symmetric:
        value = call("negative", value) if is_symmetric else call("-", Number(1), value)
    if is_placed and kind != "p":
        value = call("+", mean, call("*", sd, value)) if kind == "q" else call("/", value, sd)
    return value


def _head_or_tail(typed: Call) -> Expr:
    x, count = arguments(typed, ["x", "n"], {"n": 6})
    match count:
        case Number(value) if value < 0:
            count = call("+", call("length", x), count)
        case Call("negative", (left_out,)):
            count = call("-", call("length", x), left_out)
    first = Number(1) if typed.name == "head" else call("+", call("-", call("length", x), count), Number(1))
    rows = first if count == Number(1) else call(":", first, count if typed.name == "head" else call("length", x))
    return Call("[", (x, rows), at=typed.at)


def function(typed: Call) -> Expr:
    """In our own words, of which it may be one already. Its arguments have been translated."""
    match typed:
        case Call(name) if name in DRAWS:
            return draw(typed)
        case Call("plogis" | "qlogis", args) if len(args) != 1 or key_of(args[0]):
            raise ModelError(f"{typed.name} takes one argument here. Shift and scale that yourself.", typed.at)
        case Call("pmin" | "pmax", (only,)):
            return only
        case Call(name) if name in RENAMED:
            return replace(typed, name=RENAMED[name])
        case Call("qlogis", (p,)):
            return call("negative", call("log", call("-", call("/", Number(1), p), Number(1))))
        case Call("%/%", (a, b)):
            return Call("floor", (call("/", a, b),), at=typed.at)
        case Call("head" | "tail"):
            return _head_or_tail(typed)
        case Call("anyDuplicated", (x,)):
            return call("*", call("any", call("duplicated", x)), call("which.max", call("duplicated", x)))
        case Call("seq_len", (count,)):
            return Call(":", (Number(1), count), at=typed.at)
        case Call("seq_along", (x,)):
            return Call(":", (Number(1), call("length", x)), at=typed.at)
        case Call(name) if name == "dnorm" or (name[:1] in ("p", "q") and name[1:] in _TAILS):
            return _of_a_law(typed)
        case Call(name) if name in SUMMARIES:
            typed, _ = without(without(typed, "na.rm")[0], "names")  # undefined rows are always passed over
            rest, probs = without(typed, "probs")
            return replace(rest, args=(*rest.args, named("p", probs))) if probs else typed
        case Call(name) if name in ADVICE:
            raise ModelError(f"A model has no {name}(). {ADVICE[name]}", typed.at)
    return typed
