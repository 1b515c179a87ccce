"""Least squares as a course writes it, with R’s lm() or a statsmodels formula, and where that can be trusted."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from simcore.engine.streams import BlockStreams
from simcore.estimators.estimator import Errors, Estimator, Problem
from simcore.model.evaluation import Scope
from simcore.model.expressions import Expr, FromFit, Name, Varies
from simcore.model.functions import GROUP, TIME, varies
from simcore.model.process import Process
from simcore.scripts.expressions import Code
from simcore.scripts.languages import R

_PILOT_NUMBERS, _PILOT = 200_000, 50
_RARE = 30  # rows; a value that is in fewer may be missing from some sample
_INDEPENDENT = 1e-5  # of a column's length must be left by the others; lm() drops it below 1e-7
_MOST_EFFECTS = 300
_DIMENSIONS = {Varies.GROUP: GROUP, Varies.TIME: TIME}


def _is_sound(table: np.ndarray, weights: np.ndarray, intercept: bool, random: Sequence[bool]) -> bool:
    """`table` has the response and then the regressors, in the rows that one sample uses."""
    x = np.column_stack([np.ones((len(table), int(intercept))), table[:, 1:]]) * np.sqrt(weights)[:, None]
    if not np.isfinite(table).all() or len(x) < x.shape[1] + 2 or weights.max() > 1e12 * weights.min():
        return False
    for values, is_random in zip(table.T[1:], random, strict=True):
        counts = np.unique(values, return_counts=True)[1]
        if (len(counts) < 3 and not intercept) or (is_random and counts.max() > max(len(values) - _RARE, 2)):
            return False
    both = np.column_stack([x, table[:, 0] * np.sqrt(weights)])
    basis, triangle = np.linalg.qr(both)
    leverage = (basis[:, :-1] ** 2).sum(axis=1).max()
    return bool((np.abs(np.diag(triangle)) > _INDEPENDENT * np.linalg.norm(both, axis=0)).all() and leverage < 1 - 1e-8)


def is_regular(problem: Problem, process: Process, seed: int) -> bool:
    """Whether a pilot finds every coefficient well determined. Otherwise the libraries each go their own way."""
    process = process.needed_for(*problem.inputs)
    count = max(min(_PILOT_NUMBERS // (process.n * len(problem.inputs)), _PILOT), 1)
    scope = Scope(process.draw(BlockStreams(seed, "pilot", 0, count)).columns, process.n, process.groups)

    def values(expr: Expr | None) -> np.ndarray:
        return np.broadcast_to(scope.value(expr) if expr else 1.0, (count, process.n))

    chosen = [Varies.SAMPLE in varies(expr) for expr in (problem.where, problem.weights) if expr]
    random = [any(chosen) or Varies.SAMPLE in varies(expr) for expr in problem.regressors]
    with np.errstate(all="ignore"):
        tables = np.stack([values(expr) for expr in (problem.response, *problem.regressors)], axis=-1)
        weights = values(problem.weights) * (np.abs(values(problem.where)) > 0)
        used = (weights > 0) & ~np.isnan(tables).any(axis=-1)
        if used.sum(axis=1).min() < (_RARE / 2 if np.ptp(used.sum(axis=1)) else 1) or np.isinf(weights).any():
            return False
        has_level = problem.intercept or bool(problem.absorb)
        return all(_is_sound(t[u], w[u], has_level, random) for t, w, u in zip(tables, weights, used, strict=True))


def can_show(problem: Problem, process: Process) -> bool:
    """Whether the library has the method."""
    effects = sum(
        n
        for kind, n in zip(_DIMENSIONS, (process.groups, process.n // process.groups), strict=True)
        if kind in problem.absorb
    )
    plain = problem.method == "ols" or (problem.method == "logit" and not problem.weights)
    return plain and not problem.screen and effects <= _MOST_EFFECTS


def can_answer(estimator: Estimator, asked: FromFit, process: Process) -> bool:
    """Whether it gives that just as Betahat does."""
    problem, kind = estimator.problem, estimator.errors and estimator.errors.kind
    if problem.method != "ols" or problem.absorb or problem.screen or asked.what == "dropped":
        return False
    if asked.what in ("se", "p") and kind in ("newey_west", "prewhitened"):
        return kind == "newey_west" and process.groups == 1 and not (problem.where or problem.weights)
    return asked.what not in ("vif", "f") or bool(problem.intercept and problem.regressors and not problem.weights)


def seconds(code: Code, problem: Problem, n: int) -> float:
    """About what one fit takes."""
    terms = len(problem.regressors) + 1
    return (0.0008 + 0.0001 * terms if isinstance(code.language, R) else 0.003 + 0.0005 * terms) + 3e-8 * n * terms**2


class LibraryFit:
    def __init__(self, code: Code, estimator: Estimator) -> None:
        self._code, self._problem, self._in_r = code, estimator.problem, isinstance(code.language, R)
        self.name = code.identifier("fit", estimator.name)
        named = zip(self._problem.regressors, estimator.term_names[self._problem.intercept :], strict=True)
        self._columns = {self._column(expr, name if 0 < len(name) < 17 else "term"): expr for expr, name in named}
        self.steps = self._in_r_steps() if self._in_r else self._python_steps()

    def _column(self, expr: Expr, name: str) -> str:
        return self._code(expr) if isinstance(expr, Name) else self._code.identifier(("in a formula", expr), name)

    def _formula(self, response: str, terms: Sequence[str], factor: str) -> str:
        problem = self._problem
        effects = [factor.format(self._code(name)) for kind, name in _DIMENSIONS.items() if kind in problem.absorb]
        return f"{response} ~ {' + '.join([*([] if problem.intercept or effects else ['0']), *terms, *effects]) or 1}"

    def _in_r_steps(self) -> list[str]:
        code, problem = self._code, self._problem
        response, *terms = (
            code(expr) if isinstance(expr, Name) and varies(expr) & Varies.ROW else f"I({code.rows(expr)})"
            for expr in (problem.response, *problem.regressors)
        )
        options = [self._formula(response, terms, "factor({})"), *(["binomial"] if problem.method == "logit" else [])]
        options += [f"weights = 1 * ({code.rows(problem.weights)})"] if problem.weights else []
        options += [f"subset = ({code.rows(problem.where)}) != 0"] if problem.where else []
        return [f"{self.name} <- {'glm' if problem.method == 'logit' else 'lm'}({', '.join(options)})"]

    def _python_steps(self) -> list[str]:
        code, problem = self._code, self._problem
        columns = {(response := self._column(problem.response, "response")): problem.response, **self._columns}
        columns |= {code(name): name for kind, name in _DIMENSIONS.items() if kind in problem.absorb}
        tests = {name: expr for name, expr in (("weight_", problem.weights), ("keep_", problem.where)) if expr}
        entries = ", ".join(f'"{name}": {code.rows(expr)}' for name, expr in (columns | tests).items())
        rows = f'.query("{" and ".join(f"{name} != 0" for name in tests)}")' if tests else ""
        formula = f'"{self._formula(response, list(self._columns), "C({})")}", data'
        call = f'wls({formula}, weights=data["weight_"])' if problem.weights else f"ols({formula})"
        call = f"glm({formula}, family=sm.families.Binomial())" if problem.method == "logit" else call
        return [f"data = pd.DataFrame({{{entries}}}).dropna(){rows}", f"{self.name} = smf.{call}.fit()"]

    def _error(self, term: int, place: str, errors: Errors) -> str:
        fit, over = self.name, errors.cluster and self._code(_DIMENSIONS[errors.cluster])
        if self._in_r:
            return {
                "classical": f'coef(summary({fit}))[{place}, "Std. Error"]',
                "cluster": f"clustered_se({fit}, {place}, {over})",
                "newey_west": f"newey_west_se({fit}, {place}, {errors.lags})",
            }.get(errors.kind, f'robust_se({fit}, {place}, "{errors.kind}")')
        robust = f"{fit}.get_robustcov_results({{}}).bse[{term}]"
        return {
            "classical": f"{fit}.bse[{place}]",
            "cluster": robust.format(f'"cluster", groups={over}[{fit}.resid.index].astype(int)'),
            "newey_west": robust.format(f'"HAC", maxlags={errors.lags}, use_correction=True'),
        }.get(errors.kind, f"{fit}.{errors.kind}_se[{place}]")

    def answer(self, estimator: Estimator, asked: FromFit) -> str:
        fit, errors = self.name, estimator.errors or Errors("classical")
        names = ["Intercept", *self._columns][not self._problem.intercept :]
        place = str(asked.term + 1) if self._in_r else f'"{names[asked.term]}"'
        error, over = self._error(asked.term, place, errors), errors.cluster and self._code(_DIMENSIONS[errors.cluster])
        point = ", ".join(map(self._code, asked.args))
        spellings = {
            "coef": (f"coef({fit})[[{place}]]", f"{fit}.params[{place}]"),
            "se": (error, error),
            "df": (f"(length(unique({over}[rows_of({fit})])) - 1)", f"(len(set({over}[{fit}.resid.index])) - 1)")
            if over
            else (f"df.residual({fit})", f"{fit}.df_resid"),
            "r2": (f"summary({fit})$r.squared", f"{fit}.rsquared"),
            "adj_r2": (f"summary({fit})$adj.r.squared", f"{fit}.rsquared_adj"),
            "rss": (f"deviance({fit})", f"{fit}.ssr"),
            "sigma": (f"sigma({fit})", f"np.sqrt({fit}.scale)"),
            "f": (f"summary({fit})$fstatistic[[1]]", f"{fit}.fvalue"),
            "vif": (f"vif_of({fit}, {place})", f"vif_of({fit}, {asked.term})"),
            "predict": (f"sum(coef({fit}) * c({point}))", f"({fit}.params @ np.hstack([{point}]))"),
        }
        if asked.what == "p":
            return "p_value({})".format(
                ", ".join(self.answer(estimator, replace(asked, what=w)) for w in ("coef", "se", "df"))
            )
        return spellings[asked.what][not self._in_r]

    def said_error(self, estimator: Estimator, asked: FromFit) -> str:
        """A line that prints the estimator's own standard error of that term."""
        assert estimator.errors is not None
        words = f"Standard error of {estimator.term_names[asked.term]}, {estimator.errors.name}: "
        return self._code.language.said(words, self.answer(estimator, replace(asked, what="se")))
