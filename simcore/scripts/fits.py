"""Prints the fits of a model, and what is asked of them."""

import math
from collections.abc import Collection, Sequence

from simcore.estimators.estimator import Errors, Estimator, Problem
from simcore.estimators.linear import ERROR_KINDS
from simcore.model.expressions import Expr, FromFit, Number, Varies
from simcore.scripts.expressions import Code
from simcore.scripts.library import LibraryFit

_DIMENSIONS = {Varies.GROUP: "group", Varies.TIME: "time"}


class FitCode:
    """Fits that differ only in their errors are solved once."""

    def __init__(self, code: Code, estimators: Sequence[Estimator], by_library: Collection[Problem] = ()) -> None:
        """Any other problem is solved by the script’s own functions."""
        self._by_library, self._library = by_library, dict[Problem, LibraryFit]()
        self._code, self._words = code, code.language.words
        self._estimators = {estimator.name: estimator for estimator in estimators}
        self._names: dict[Problem, str] = {}
        self.steps: list[str] = []

    def _design(self, problem: Problem, columns: Sequence[Expr]) -> str:
        return f"design(n, {', '.join(map(self._code, [Number(1), *columns][not problem.intercept :]))})"

    def _solve(self, problem: Problem) -> str:
        code = self._code
        if len(problem.regressors) == 1 and problem == Problem("ols", problem.response, problem.regressors):
            return f"fit_line({code.rows(problem.response)}, {code(problem.regressors[0])})"
        effects = [name for kind, name in _DIMENSIONS.items() if kind in problem.absorb]
        options = {
            "Z": problem.instruments and self._design(problem, problem.instruments),
            "intercept": not problem.intercept and self._words[False],
            "weights": problem.weights and code(problem.weights),
            "where": problem.where and code(problem.where),
            "absorb": effects and code.language.collection(effects),
        }
        args = [code.rows(problem.response), self._design(problem, problem.regressors)]
        data = f"observe({', '.join([*args, *(f'{key} = {value}' for key, value in options.items() if value)])})"
        if problem.screen:
            return f"fit_screened({data}, {code(Number(problem.screen))})"
        if problem.method not in ("ridge", "lasso"):
            return f"fit_{problem.method}({data})"
        return (
            f"fit_{problem.method}({data}, {code(Number(problem.penalty))})" if problem.penalty else f"fit_ols({data})"
        )

    def _fit(self, estimator: Estimator) -> str:
        if estimator.problem not in self._names:
            name = self._names[estimator.problem] = self._code.identifier("fit", estimator.name)
            self.steps.append(self._code.language.assign(name, self._solve(estimator.problem)))
        return self._names[estimator.problem]

    def _error(self, coefficient: str, errors: Errors, problem: Problem) -> str:
        match errors.kind:
            case "classical":
                return f"se_classical({coefficient})"
            case "newey_west":
                return f"se_newey_west({coefficient}, {errors.lags}, time)"
            case "prewhitened":
                return f"se_prewhitened({coefficient}, {self._code(problem.regressors[0])})"
            case "cluster":
                nested = self._words[errors.cluster in problem.absorb]
                return f"se_clustered({coefficient}, {_DIMENSIONS[errors.cluster]}, {nested})"
        return f"se_robust({coefficient}, {ERROR_KINDS.index(errors.kind) - 1})"

    def __call__(self, asked: FromFit) -> str:
        estimator = self._estimators[asked.fit]
        if estimator.problem in self._by_library:
            if estimator.problem not in self._library:
                self._library[estimator.problem] = LibraryFit(self._code, estimator)
                self.steps += self._library[estimator.problem].steps
            return self._library[estimator.problem].answer(estimator, asked)
        fit, errors = self._fit(estimator), estimator.errors or Errors("classical")
        coefficient = f"{fit}, {asked.term + self._code.language.first}"
        error = self._error(coefficient, errors, estimator.problem)
        df = f"residual_df({fit}, {_DIMENSIONS[errors.cluster]})" if errors.cluster else f"residual_df({fit})"
        if asked.what == "predict":
            index = f"prediction({fit}, {', '.join(map(self._code, asked.args))})"
            return self._code.spelled("logistic", [index]) if estimator.problem.method == "logit" else index
        return {
            "coef": f"estimate({coefficient})",
            "infinite": f"infinite({coefficient})",
            "se": error,
            "p": f"p_value(estimate({coefficient}), {error}, {self._words[math.inf] if estimator.uses_normal else df})",
            "r2": f"r_squared({fit}, {self._words[False]})",
            "adj_r2": f"r_squared({fit}, {self._words[True]})",
            "rss": f"residual_ss({fit})",
            "sigma": f"((residual_ss({fit}) / residual_df({fit}))**0.5)",
            "f": f"f_ratio({fit})",
            "vif": f"inflation({coefficient})",
            "df": df,
            "dropped": f"dropped({fit})",
        }[asked.what]
