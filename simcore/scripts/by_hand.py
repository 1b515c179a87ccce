"""Prints a fit by the script’s own functions, which treat every odd sample as Betahat does."""

from collections.abc import Sequence

from simcore.estimators.errors.kinds import ERROR_KINDS
from simcore.estimators.estimator import Estimator
from simcore.estimators.methods import METHODS
from simcore.estimators.problem import Errors, Problem
from simcore.model.expressions import Expr, FromFit, Number, Varies, call
from simcore.model.functions import GROUP, TIME, varies
from simcore.scripts.expressions import Code
from simcore.scripts.library import with_plain_kind

_ERRORS = (*ERROR_KINDS, "newey_west", "prewhitened", "cluster")


def is_written_by_hand(estimator: Estimator, asked: FromFit) -> bool:
    """Whether a script has its own functions for that."""
    errors = estimator.errors or Errors()
    if asked.what in ("se", "df"):
        errors = with_plain_kind(errors)
    needs_errors = asked.what in ("se", "df", "p", "confint")
    return estimator.method.by_hand and asked.what != "deviance" and (not needs_errors or errors.kind in _ERRORS)


class HandFit:
    def __init__(self, code: Code, problem: Problem, name: str) -> None:
        self._code = code
        self._problem = problem
        self._words = code.language.words
        self.name = code.identifier("fit", name)
        self.steps = [code.language.assign(self.name, self._solved())]

    def _design(self, columns: Sequence[Expr]) -> str:
        return f"design(n, {', '.join(map(self._code, [Number(1), *columns][not self._problem.intercept :]))})"

    def _solved(self) -> str:
        code, problem = self._code, self._problem
        if problem.is_plain_line:
            return f"fit_line({code.rows(problem.response)}, {code(problem.regressors[0])})"
        where = problem.where
        for needed in (*problem.also_defined, *(one for one in problem.absorb if one not in (GROUP, TIME))):
            where = call("+", where or Number(1), call("*", Number(0), needed))  # undefined wherever that is
        options = {
            "Z": problem.instruments and self._design(problem.instruments),
            "intercept": not problem.intercept and self._words[False],
            "weights": problem.weights and code(problem.weights),
            "where": where and code(where),
            "absorb": problem.absorb and code.language.collection(list(map(code.rows, problem.absorb))),
        }
        args = [code.rows(problem.response), self._design(problem.regressors)]
        data = f"observe({', '.join([*args, *(f'{key} = {value}' for key, value in options.items() if value)])})"
        numbers = [code(Number(value)) for _, value in problem.numbers]
        return f"fit_ols({data})" if numbers == ["0"] else f"fit_{problem.method}({', '.join([data, *numbers])})"

    def _error(self, coefficient: str, errors: Errors) -> str:
        if errors.cluster:
            return f"se_clustered({coefficient}, {self._code.rows(errors.cluster)})"
        match errors.kind:
            case "classical":
                return f"se_classical({coefficient})"
            case "newey_west":
                return f"se_newey_west({coefficient}, {errors.number}, time)"
            case "prewhitened":
                return f"se_prewhitened({coefficient}, {self._code(self._problem.regressors[0])})"
        return f"se_robust({coefficient}, {ERROR_KINDS.index(errors.kind) - 1})"

    def _prediction(self, columns: Sequence[Expr]) -> str:
        values, family = ", ".join(map(self._code, columns)), METHODS[self._problem.method].family
        in_rows = any(varies(column) & Varies.ROW for column in columns)
        index = f"predictions({self.name}, design(n, {values}))" if in_rows else f"prediction({self.name}, {values})"
        return self._code.spelled(family.mean_function, [index]) if family else index

    def answer(self, estimator: Estimator, asked: FromFit) -> str:
        fit, errors = self.name, with_plain_kind(estimator.errors or Errors())
        coefficient = f"{fit}, {asked.term + self._code.language.first}"
        match asked.what:
            case "predict":
                return self._prediction(asked.args)
            case "se":
                return self._error(coefficient, errors)
            case "df" if errors.cluster:
                return f"residual_df({fit}, {self._code.rows(errors.cluster)})"
        return {
            "coef": f"estimate({coefficient})",
            "infinite": f"infinite({coefficient})",
            "r2": f"r_squared({fit}, {self._words[False]})",
            "adj_r2": f"r_squared({fit}, {self._words[True]})",
            "rss": f"residual_ss({fit})",
            "sigma": f"((residual_ss({fit}) / residual_df({fit}))**0.5)",
            "f": f"f_ratio({fit})",
            "vif": f"inflation({coefficient})",
            "df": f"residual_df({fit})",
            "dropped": f"dropped({fit})",
            "resid": f"residuals_of({fit})",
            "hatvalues": f"leverages_of({fit})",
        }[asked.what]
