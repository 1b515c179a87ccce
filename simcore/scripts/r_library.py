"""A fit by R’s usual functions: lm, glm and step, and those of the packages nlme, sandwich and estimatr."""

from collections.abc import Sequence

from simcore.estimators.problem import Errors, Problem
from simcore.model.expressions import Expr, FromFit, Name, Varies
from simcore.model.functions import varies
from simcore.model.process import Process
from simcore.scripts.expressions import Code
from simcore.scripts.library import WEIGHT, Lacking, LibraryFit

_ESTIMATR = {"cluster": "stata"}  # its names for errors, where they are not ours


class RFit(LibraryFit):
    def __init__(self, code: Code, problem: Problem, name: str, process: Process, keeps_rows: bool = False) -> None:
        super().__init__(code, problem, name, process, keeps_rows)
        if not self.method.r:
            raise Lacking(problem.method)
        self._has_table = bool(keeps_rows or problem.where or problem.weights or problem.also_defined)
        self._full = self.name  # the fit that has every coefficient
        if self._has_table:
            entries = [f"{name} = {value}" for name, value in self.columns().items()]
            entries += [f".where = {chosen}" for chosen in self.chosen()]
            self.steps.append(f"{self.rows} <- used_rows({', '.join(entries)})")
        if problem.terms:
            self._full = self.once("full", "full", self._call("lm({formula}{rows}{weights})", self.rows))
        self.steps.append(f"{self.name} <- {self._call(self.method.r, self.rows)}")

    def _block(self, columns: Sequence[Expr]) -> str:
        """Several columns that step must take or leave together are one matrix."""
        return (
            self.code.identifier(("in a formula", tuple(columns)), "block") if columns[1:] else self.column(columns[0])
        )

    def columns(self) -> dict[str, str]:
        blocks = (block for term in self.problem.terms for block in term.blocks)
        columns = super().columns()
        for block in blocks:
            values = ", ".join(map(self.code.rows, block))
            columns[self._block(block)] = f"I(1 * cbind({values}, deparse.level = 0))" if block[1:] else values
        return columns

    def column(self, expr: Expr, name: str = "term") -> str:
        if self._has_table or (isinstance(expr, Name) and varies(expr) & Varies.ROW):
            return super().column(expr, name)
        return f"I({self.code.rows(expr)})"

    def _right_side(self, columns: Sequence[Expr], intercept: bool) -> str:
        return self.right_side(list(map(self.column, columns)), intercept, "factor({})")

    def _call(self, template: str, rows: str, **more: str) -> str:
        problem, response = self.problem, self.column(self.problem.response, "response")
        terms = [":".join(map(self._block, term.blocks)) for term in problem.terms] or list(
            map(self.column, self.regressors)
        )
        return template.format(
            formula=f"{response} ~ {self.right_side(terms, problem.intercept, 'factor({})')}",
            rows=f", data = {rows}" if self._has_table else "",
            weights=f", weights = {WEIGHT}" if problem.weights else "",
            variances=f", weights = nlme::varFixed(~ I(1 / {WEIGHT}))" if problem.weights else "",
            instruments=self._right_side(problem.instruments, problem.intercept),
            groups=self.column(problem.groups) if problem.groups else "",
            full=self._full,
            **{name: self.code.language.number(value) for name, value in problem.numbers},
            **{"errors": '"classical"', **more},
        )

    def _of_term(self, values: str, term: int, otherwise: str = "NA") -> str:
        """From values that are named as the coefficients are."""
        if self.keeps_rows and not self.problem.groups:  # which may lack some
            return f"of_term({values}, names(coef({self._full}))[{self.index_of(term)}], {otherwise})"
        return f"{values}[[{self.index_of(term)}]]"

    def _coefficients(self, fit: str) -> str:
        return f"nlme::fixef({fit})" if self.problem.groups else f"coef({fit})"

    def coefficient(self, term: int) -> str:
        if self.problem.terms:
            return self._of_term(f"coef({self.name})", term, otherwise="0")
        return f"{self._coefficients(self.name)}[[{self.index_of(term)}]]"

    def index_of(self, term: int) -> str:
        return str(self.place(term) + 1)

    def used_places(self) -> str:
        return f"as.integer(rownames({self.rows}))" if self.keeps_rows else f"rows_of({self.name})"

    def fitted_values(self) -> str:
        return f"fitted({self.name})"

    def leverages(self) -> str:
        return f"hatvalues({self.name})"

    def _by_estimatr(self, errors: Errors) -> str:
        """The name of the same fit by estimatr, with these errors."""
        if errors.kind == "newey_west":
            raise Lacking("Newey-West errors for iv")
        clusters = self.once(errors.cluster, "clusters", self.in_rows(errors.cluster)) if errors.cluster else ""
        if not self.problem.instruments:
            return self.once(errors, errors.kind, f"with_cr2({self.name}, {clusters})")
        options = f'"{_ESTIMATR.get(errors.kind, errors.kind)}"' + (clusters and f", clusters = {clusters}")
        return self.once(errors, errors.kind, self._call(self.method.r, self.rows, errors=options))

    def covariance(self, errors: Errors) -> str:
        self.check_errors(errors)
        if errors.kind == "classical":
            return f"vcov({self.name})"
        if errors.kind == "CR2" or self.problem.instruments:
            return f"vcov({self._by_estimatr(errors)})"
        if errors.cluster:
            return f'sandwich::vcovCL({self.name}, {self.in_rows(errors.cluster)}, type = "HC1")'
        if errors.kind == "newey_west":
            return f"sandwich::NeweyWest({self.name}, {errors.number}, prewhite = FALSE, adjust = TRUE)"
        return f'sandwich::vcovHC({self.name}, "{errors.kind}")'

    def error(self, term: int, errors: Errors) -> str:
        self.check_errors(errors)
        fit = f"{self.name}, {self.index_of(term)}"
        if self.problem.method != "ols" or errors.kind in ("classical", "CR2"):
            return self._of_term(f"sqrt(diag({self.covariance(errors)}))", term)
        # The script's own few lines spare a student the package sandwich.
        if errors.cluster:
            return f"clustered_se({fit}, {self.code.rows(errors.cluster)})"
        return (
            f"newey_west_se({fit}, {errors.number})"
            if errors.kind == "newey_west"
            else f'robust_se({fit}, "{errors.kind}")'
        )

    def df(self, term: int, errors: Errors) -> str:
        if self.problem.groups:
            return self._of_term(f"{self.name}$fixDF$X", term)
        if errors.kind == "CR2":
            return self._of_term(f"{self._by_estimatr(errors)}$df", term)
        if errors.cluster:
            return f"(length(unique({self.in_rows(errors.cluster)})) - 1)"
        return f"({self.name}$nobs - {self.name}$rank)" if self.problem.instruments else f"df.residual({self.name})"

    def resampled(self, term: int, errors: Errors) -> str:
        count = len(self.regressors) + self.has_intercept
        refit = f"function(rows) coef({self._call(self.method.r, 'rows')})[1:{count}]"
        args = [refit, self.rows, str(errors.number), *([self.in_rows(errors.cluster)] if errors.cluster else [])]
        return f"{self.once(errors, 'resampled', 'resampled(' + ', '.join(args) + ')')}[{self.index_of(term)}, ]"

    def _design(self, columns: Sequence[Expr], intercept: bool) -> str:
        terms = [self.column(x) if x in self.regressors else f"I({self.in_rows(x)})" for x in columns]
        return f"model.matrix(~ {self.right_side(terms, intercept, 'factor({})')}, {self.rows})"

    def wald(self, smaller: Problem, errors: Errors) -> str:
        designs = (
            self._design(self.regressors, self.problem.intercept),
            self._design(smaller.regressors, smaller.intercept),
        )
        return f"wald(coef({self.name}), {self.covariance(errors)}, {', '.join(designs)})"

    def measure(self, asked: FromFit) -> str:
        fit, problem = self.name, self.problem
        spellings = {"sigma": f"sigma({fit})", "deviance": f"deviance({fit})", "icc": f"icc({fit})"}
        spellings |= {"dropped": f'attr({self.rows}, "dropped")'} if self.keeps_rows else {}
        if not (problem.absorb or problem.instruments):
            spellings |= {"r2": f"summary({fit})$r.squared", "adj_r2": f"summary({fit})$adj.r.squared"}
            spellings |= {"rss": f"deviance({fit})"}
            if problem.intercept and problem.regressors:
                spellings["f"] = f"c(summary({fit})$fstatistic, NA)[[1]]"
            if problem.intercept and not (problem.weights or problem.terms):
                spellings["vif"] = f"vif_of({fit}, {self.index_of(asked.term)})"
        if asked.what not in spellings or (asked.what == "sigma" and problem.instruments):
            raise Lacking(f"{asked.what} for this fit")
        return spellings[asked.what]
