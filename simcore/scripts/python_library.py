"""A fit by a statsmodels formula."""

from collections.abc import Sequence

from simcore.estimators.problem import Errors, Problem
from simcore.model.expressions import Expr, FromFit
from simcore.model.process import Process
from simcore.scripts.expressions import Code
from simcore.scripts.library import WEIGHT, Lacking, LibraryFit


class PythonFit(LibraryFit):
    def __init__(self, code: Code, problem: Problem, name: str, process: Process, keeps_rows: bool = False) -> None:
        super().__init__(code, problem, name, process, keeps_rows)
        if not self.method.python:
            raise Lacking(problem.method)
        if problem.weights and "weights}" not in self.method.python:
            raise Lacking("a random intercept with weights")
        entries = ", ".join(f'"{name}": {value}' for name, value in self.columns().items())
        self.steps.append(f"{self.rows} = used_rows({', '.join([f'{{{entries}}}', *self.chosen()])})")
        self.steps.append(f"{self.name} = {self._call(self.rows)}")

    def _right_side(self, columns: Sequence[Expr], intercept: bool) -> str:
        return self.right_side(list(map(self.column, columns)), intercept, "C({})")

    def _call(self, rows: str) -> str:
        problem = self.problem
        weights = f'weights={rows}["{WEIGHT}"]' if problem.weights else ""
        response = self.column(problem.response, "response")
        return self.method.python.format(
            least_squares="wls" if weights else "ols",
            formula=f'"{response} ~ {self._right_side(self.regressors, problem.intercept)}"',
            instruments=f'"{self._right_side(problem.instruments, problem.intercept)}"',
            rows=rows,
            weights=weights and f", {weights}",
            var_weights=weights and f", var_{weights}",
            groups=f'"{self.column(problem.groups)}"' if problem.groups else "",
        )

    def _names(self) -> list[str]:
        return ["Intercept"] * self.has_intercept + list(map(self.column, self.regressors))

    def index_of(self, term: int) -> str:
        return f'"{self._names()[self.place(term)]}"'

    def coefficient(self, term: int) -> str:
        return f"{self.name}.params[{self.index_of(term)}]"

    def used_places(self) -> str:
        return f"{self.rows}.index" if self.keeps_rows else f"{self.name}.fittedvalues.index"

    def fitted_values(self) -> str:
        return f"mixed_fitted({self.name})" if self.problem.groups else f"{self.name}.fittedvalues"

    def leverages(self) -> str:
        return f"least_squares({f'working_fit({self.name})' if self.method.family else self.name}.model.wexog).leverage"

    def _with_errors(self, errors: Errors) -> str:
        """The fit with these errors, whose bse and cov_params() then are Betahat's."""
        self.check_errors(errors)
        if errors.kind == "classical":
            return self.name
        if errors.kind == "CR2" or self.problem.instruments:
            raise Lacking("CR2 errors" if errors.kind == "CR2" else "robust errors for iv")
        fit = f"working_fit({self.name})" if self.method.family else self.name
        options = f'"{errors.kind}"'
        if errors.cluster:
            options += f", groups=pd.factorize({self.in_rows(errors.cluster)})[0]"
        elif errors.kind == "newey_west":
            options = f'"HAC", maxlags={errors.number}, use_correction=True'
        return f"{fit}.get_robustcov_results({options})"

    def covariance(self, errors: Errors) -> str:
        return f"{self._with_errors(errors)}.cov_params()"

    def error(self, term: int, errors: Errors) -> str:
        if errors.kind == "classical":
            return f"{self.name}.bse[{self.index_of(term)}]"
        return f"{self._with_errors(errors)}.bse[{self.name}.params.index.get_loc({self.index_of(term)})]"

    def df(self, term: int, errors: Errors) -> str:
        if errors.kind == "CR2":
            raise Lacking("CR2 errors")
        if self.problem.groups:
            return "np.inf"
        return f"(len(set({self.in_rows(errors.cluster)})) - 1)" if errors.cluster else f"{self.name}.df_resid"

    def resampled(self, term: int, errors: Errors) -> str:
        refit = f"lambda rows: {self._call('rows')}.params"
        args = [refit, self.rows, str(errors.number), *([self.in_rows(errors.cluster)] if errors.cluster else [])]
        return f"{self.once(errors, 'resampled', 'resampled(' + ', '.join(args) + ')')}[{self.index_of(term)}]"

    def wald(self, smaller: Problem, errors: Errors) -> str:
        if self.problem.instruments and self.problem.weights:
            raise Lacking("a test of weighted iv fits")
        columns = ["1"] * smaller.intercept + list(map(self.in_rows, smaller.regressors))
        columns += [f"*pd.get_dummies({self.in_rows(effect)}).to_numpy(float).T" for effect in self.problem.absorb]
        return f"wald({self.name}, {self.covariance(errors)}, [{', '.join(columns)}])"

    def measure(self, asked: FromFit) -> str:
        fit, problem = self.name, self.problem
        spellings = {"sigma": f"np.sqrt({fit}.scale)", "deviance": f"{fit}.deviance", "icc": f"icc({fit})"}
        spellings |= {"dropped": f'{self.rows}.attrs["dropped"]'} if self.keeps_rows else {}
        if not (problem.absorb or problem.instruments):
            spellings |= {"r2": f"{fit}.rsquared", "adj_r2": f"{fit}.rsquared_adj", "rss": f"{fit}.ssr"}
            if problem.intercept and problem.regressors:
                spellings["f"] = f"{fit}.fvalue"
            if problem.intercept and not problem.weights:
                spellings["vif"] = f"vif_of({fit}, {self.place(asked.term)})"
        if asked.what not in spellings or (asked.what == "sigma" and problem.instruments):
            raise Lacking(f"{asked.what} for this fit")
        return spellings[asked.what]
