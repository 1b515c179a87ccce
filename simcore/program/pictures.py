"""Checks a `show` line against the model."""

from collections.abc import Callable

from simcore.errors import quoted
from simcore.estimators.estimator import Estimator
from simcore.model.arguments import given_arguments, without
from simcore.model.expressions import Call, Expr, FromFit, Name, Varies, children, key_of, walk
from simcore.model.functions import is_test, varies
from simcore.model.levels import codes_of
from simcore.model.mistakes import ModelError, suggestion
from simcore.model.names import Names, Place
from simcore.model.r.fits import is_formula
from simcore.model.text import text_of
from simcore.program.bound import STATISTICS, BoundModel, Picture, Watched
from simcore.program.watches import places_of

# The kind → what its brackets hold, and what it draws
KINDS = {
    "sample": ("y ~ x", "this sample and its fits"),
    "population": ("x", "the law of a variable, with this sample under it"),
    "fan": ("fit", "the earlier fitted lines"),
    "residuals": ("fit", "the residuals against the fitted values"),
    "paths": ("y", "a series over time, with the earlier ones faint"),
    "partialling": ("fit, x", "the points as the other regressors are taken out"),
    "histogram": ("name, …", "how each number varies between samples"),
    "qq": ("name, …", "the quantiles of each number against those of its law"),
    "pvalues": ("name, …", "the p-values of each"),
    "running": ("name, …", "how a statistic settles as m grows"),
    "intervals": ("name, …", "the latest intervals, with the misses in red"),
    "cloud": ("name, name", "one number against the other"),
    "curve": ("name, …", "a statistic against the varied setting"),
    "diagram": ("", "what causes what"),
}
_OF_THE_RUN = ("running", "curve")  # which can draw a report, and take `of`


class Pictures:
    def __init__(self, model: BoundModel, names: Names, fit_called: Callable[[Expr], Estimator]) -> None:
        self._model = model
        self._names = names
        self._fit_called = fit_called

    def _variable(self, typed: Expr) -> Expr:
        if not varies(bound := codes_of(self._names.resolve_any(typed, Place(observed=True)))) & Varies.ROW:
            raise ModelError(
                f"{quoted(text_of(typed))} is the same in every row, so there is nothing to draw.", typed.at
            )
        return bound

    def _fit(self, typed: Expr) -> Estimator:
        if (fit := self._fit_called(typed)).method.is_test:
            raise ModelError(f"{quoted(fit.name)} is a test. To draw it, write show histogram({fit.name}).", typed.at)
        return fit

    def _watched(self, typed: Expr) -> list[Watched]:
        """Those that a name stands for: a named watch, a test, a term in every fit, or fit.term."""
        model, name = self._model, typed.name if isinstance(typed, Name) else None
        if named := [one for one in model.watched if name == (one.fit if one.is_test else "" if one.fit else one.name)]:
            return named
        is_known = name and (name in self._names.numbers or any(one.name == name for one in model.estimators))
        try:
            terms = (
                [] if is_known else [(fit.name, fit.term_names[place]) for fit, place in places_of(typed, model.fits)]
            )
        except ModelError:
            known = [
                *(one.fit if one.is_test else one.name for one in model.watched),
                *(one.name for one in model.reports),
            ]
            advice = suggestion(text_of(typed), known) or f" There are {', '.join(dict.fromkeys(known))}."
            raise ModelError(f"Nothing that is watched is called {quoted(text_of(typed))}.{advice}", typed.at) from None
        if found := [one for one in model.watched if one[:2] in terms]:
            return found
        raise ModelError(f"{quoted(text_of(typed))} is not watched. Add a watch line for it.", typed.at)

    @staticmethod
    def _is_p(watched: Watched) -> bool:
        parts = list(walk(watched.value))
        is_asked = any(isinstance(part, FromFit) and part.what == "p" for part in parts)
        is_worked_out = any(isinstance(part, Call) and part.name in ("pt", "pf", "pnorm", "pchisq") for part in parts)
        return (is_asked or is_worked_out) and not is_test(watched.value)

    def _check_statistic(self, watched: Watched, kind: str, statistic: str, typed: Expr) -> None:
        inference = self._model.inference_of(watched)
        if (kind == "intervals" or statistic == "coverage") and inference in ("", "test"):
            lacking = "an interval. Give its watch se …, or its fit errors that have one"
        elif kind == "pvalues" and (inference == "percentiles" or not (inference or self._is_p(watched))):
            lacking = "a p-value. Name a coefficient, a test, or a watch such as p(fit, x)"
        elif statistic in ("bias", "mse", "coverage") and not watched.truth:
            lacking = "a truth. Add that to its watch"
        elif statistic == "rejection" and not inference:
            lacking = "a test. Give its watch se …, or use of = mean for a share"
        else:
            return
        raise ModelError(f"For this picture {quoted(text_of(typed))} needs {lacking}.", typed.at)

    def _of_numbers(self, typed: Call) -> Picture:
        kind = typed.name
        typed, of = without(typed, "of") if kind in _OF_THE_RUN else (typed, None)
        if of and not (isinstance(of, Name) and of.name in STATISTICS):
            raise ModelError(f"of is one of {', '.join(STATISTICS)}.", of.at)
        if not typed.args or any(map(key_of, typed.args)):
            raise ModelError(f"Write show {kind}({KINDS[kind][0]}).", typed.at)
        if kind == "curve" and not self._model.varied:
            raise ModelError(
                "A curve needs a setting to run along. Add a line such as: vary n in c(10, 30, 100).", typed.at
            )
        statistic, keys = of.name if isinstance(of, Name) else "", []
        for arg in typed.args:
            is_report = any(Name(one.name) == arg for one in self._model.reports)
            if is_report and isinstance(arg, Name) and not any(one.name == arg.name for one in self._model.watched):
                if kind not in _OF_THE_RUN:
                    raise ModelError("A report is one number, which running() and curve() can draw.", arg.at)
                keys.append(f"report.{arg.name}")
                continue
            for watched in self._watched(arg):
                self._check_statistic(watched, kind, statistic, arg)
                keys.append(watched.key)
        if kind == "cloud" and len(keys) != 2:
            raise ModelError(
                f"A cloud is of two numbers, and these are {len(keys)}. Name a term as fit.term.", typed.at
            )
        return Picture(kind, tuple(keys), statistic)

    def bind(self, typed: Expr) -> Picture:
        name = typed.name if isinstance(typed, Name | Call) else ""
        if name not in KINDS:
            advice = suggestion(name, KINDS) or f" There are {', '.join(KINDS)}."
            raise ModelError(f"No picture is called {quoted(name or text_of(typed))}.{advice}", typed.at)
        if not isinstance(typed, Call):
            raise ModelError(f"Write show {name}({KINDS[name][0]}).", typed.at)
        match name:
            case "sample":
                given = given_arguments(typed, ["formula", "by"], required=1)
                if not is_formula(given["formula"]):
                    raise ModelError("Write show sample(y ~ x), with by = g if you like.", typed.at)
                axes = (*children(given["formula"]), *filter(None, [given.get("by")]))
                return Picture(name, variables=tuple(map(self._variable, axes)))
            case "population" | "paths":
                given = given_arguments(typed, ["x", "y", "z"][: 3 if name == "paths" else 1], required=1)
                return Picture(name, variables=tuple(map(self._variable, given.values())))
            case "fan" | "residuals":
                return Picture(name, (self._fit(given_arguments(typed, ["fit"], required=1)["fit"]).name,))
            case "partialling":
                given = given_arguments(typed, ["fit", "x"], required=2)
                ((fit, place),) = places_of(given["x"], [self._fit(given["fit"])])
                if fit.problem.method != "ols" or place < fit.problem.intercept:
                    raise ModelError("Partialling out is for a regressor of an ols fit.", typed.at)
                return Picture(name, (fit.name, fit.term_names[place]))
            case "diagram":
                given_arguments(typed, [])
                return Picture(name)
        return self._of_numbers(typed)
