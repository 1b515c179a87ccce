"""lm, glm and R's tests, as our own fits and tests."""

from dataclasses import replace

from simcore.model.arguments import given_arguments, without
from simcore.model.expressions import Call, Expr, Name, children, key_of, named
from simcore.model.mistakes import ModelError
from simcore.model.text import text_of

TESTS = ("t.test", "oneway.test", "anova")
_PARAMETERS = {
    "lm": ["formula", "data", "subset", "weights"],
    "glm": ["formula", "family", "data", "weights", "subset"],
}
_OURS = ("se", "where", "absorb", "random", "screen")  # which lm and glm take too
# A family and its link → our method
_FAMILIES = {
    ("binomial", ""): "logit",
    ("binomial", "logit"): "logit",
    ("binomial", "probit"): "probit",
    ("poisson", ""): "poisson",
    ("poisson", "log"): "poisson",
    ("gaussian", ""): "ols",
    ("gaussian", "identity"): "ols",
}


def is_formula(typed: Expr) -> bool:
    return isinstance(typed, Call) and typed.name == "~"


def is_fit(typed: Expr) -> bool:
    """Whether it is the call of a fit or a test, in R's words or in ours."""
    if not isinstance(typed, Call) or not typed.name[:1].isalpha() or typed.name == "sample":
        return False
    return typed.name in (*_PARAMETERS, *TESTS, "step") or any(map(is_formula, typed.args[:1]))


def _method_of(family: Expr) -> str:
    link = given_arguments(family, ["link"]).get("link") if isinstance(family, Call) else None
    key = (getattr(family, "name", ""), link.name if isinstance(link, Name) else "?" * bool(link))
    if key not in _FAMILIES:
        advice = " For quasi-likelihood, use poisson with se = HC1." if key[0] == "quasipoisson" else ""
        raise ModelError(f'The family is binomial, binomial(link = "probit"), poisson or gaussian.{advice}', family.at)
    return _FAMILIES[key]


def _refuse_powers(terms: Expr) -> None:
    match terms:
        case Call("^"):
            problem = f"In R’s formulas {text_of(terms)} is no power. For the power, write I({text_of(terms)})."
            raise ModelError(problem, terms.at)
        case Call("+" | "-" | "*" | ":", args):
            for arg in args:
                _refuse_powers(arg)


def own_call(typed: Call) -> tuple[Call, Expr | None]:
    """The call in our words, and what it was given as its `data`."""
    match typed:
        case Call("ivreg", (Call("~", (response, Call("|", (terms, instruments)))), *others)):
            own = (Call("~", (response, terms), at=typed.args[0].at), named("instruments", instruments), *others)
            typed = Call("iv", own, at=typed.at)
    if typed.name not in _PARAMETERS:
        typed, data = without(typed, "data")
        typed, subset = without(without(typed, "trace")[0], "subset")
        return replace(typed, args=(*typed.args, named("where", subset))) if subset else typed, data
    ours = [arg for arg in typed.args if key_of(arg) in _OURS]
    theirs = replace(typed, args=tuple(arg for arg in typed.args if key_of(arg) not in _OURS))
    given = given_arguments(theirs, _PARAMETERS[typed.name], required=1)
    if not is_formula(formula := given["formula"]):
        raise ModelError(f"A fit starts with a formula, as in {typed.name}(y ~ x).", formula.at)
    _refuse_powers(children(formula)[1])
    method = _method_of(given["family"]) if "family" in given else "ols"
    options = [named(ours, given[key]) for key, ours in (("weights", "weights"), ("subset", "where")) if key in given]
    return Call(method, (formula, *options, *ours), at=typed.at), given.get("data")
