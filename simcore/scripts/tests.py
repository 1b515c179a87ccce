"""Prints t.test, oneway.test and anova, by each language's own."""

from collections.abc import Callable

from simcore.estimators.estimator import Estimator
from simcore.estimators.formulas import only_where
from simcore.estimators.problem import Errors, Problem
from simcore.model.expressions import Expr
from simcore.scripts.expressions import Code
from simcore.scripts.languages import R
from simcore.scripts.library import Lacking, LibraryFit

Spelled = tuple[str, dict[str, str]]  # the call, and each number of its result, for which {0} stands
_SIDES = {-1: "less", 0: "two.sided", 1: "greater"}


def _defined(problem: Problem, code: Code) -> list[str]:
    """The one or two samples of a t test that has no groups."""
    return [f"defined({code.rows(only_where(problem.where, x))})" for x in (problem.response, *problem.regressors)]


def _table(problem: Problem, groups: Expr, code: Code) -> str:
    y, g, chosen = code.rows(problem.response), code.rows(groups), [code.rows(problem.where)] if problem.where else []
    if isinstance(code.language, R):
        return f"used_rows({', '.join([f'y = {y}', f'g = {g}', *(f'.where = {one}' for one in chosen)])})"
    return f"used_rows({', '.join([f'dict(y={y}, g={g})', *chosen])})"


def _of_means_in_r(test: Estimator, code: Code) -> Spelled:
    problem = test.problem
    samples = (
        f"y ~ g, {_table(problem, problem.groups, code)}" if problem.groups else ", ".join(_defined(problem, code))
    )
    options = [f"mu = {code.language.number(problem.number('mu'))}"] * bool(problem.number("mu"))
    options += ["var.equal = TRUE"] * bool(problem.number("var.equal"))
    options += [f'alternative = "{_SIDES[int(side)]}"' for side in [problem.number("alternative")] if side]
    numbers = {"statistic": "{0}$statistic[[1]]", "p": "{0}$p.value", "df": "tail({0}$parameter, 1)[[1]]"}
    numbers["se"] = "{0}$stderr"
    numbers["df1"] = "1" if test.reference_law == "t" else "{0}$parameter[[1]]"
    return test.method.r.format(arguments=", ".join([samples, *options])), numbers


def _of_means_in_python(test: Estimator, code: Code) -> Spelled:
    problem = test.problem
    samples = (
        f"*by_group({_table(problem, problem.groups, code)})" if problem.groups else ", ".join(_defined(problem, code))
    )
    call = test.method.python.format(
        samples=samples,
        mu=code.language.number(problem.number("mu")),
        equal=bool(problem.number("var.equal")),
        use_var="equal" if problem.number("var.equal") else "unequal",
        side=_SIDES[int(problem.number("alternative"))].replace(".", "-"),
    )
    numbers = {"statistic": "{0}.statistic", "p": "{0}.pvalue", "se": "error_of_test({0})"}
    return call, numbers | (
        {"df1": "1", "df": "{0}.df"} if test.reference_law == "t" else {"df1": "{0}.df_num", "df": "{0}.df_denom"}
    )


def _of_nested_fits(test: Estimator, small: LibraryFit, large: LibraryFit, in_r: bool) -> Spelled:
    is_f = test.reference_law == "F"
    if in_r:
        call = f"anova({small.name}, {large.name})" if is_f else f'anova({small.name}, {large.name}, test = "LRT")'
        numbers = {"statistic": "{0}$F[2]" if is_f else "{0}$Deviance[2]", "p": "{0}[2, ncol({0})]", "df1": "{0}$Df[2]"}
        return call, numbers | {"df": "{0}$Res.Df[2]" if is_f else "{0}$Df[2]"}
    call = f"{large.name}.compare_f_test({small.name})" if is_f else f"likelihood_ratio({small.name}, {large.name})"
    return call, {
        "statistic": "{0}[0]",
        "p": "{0}[1]",
        "df1": "{0}[2]",
        "df": f"{large.name}.df_resid" if is_f else "{0}[2]",
    }


def _by_wald(test: Estimator, large: LibraryFit, code: Code) -> Spelled:
    errors, first = test.problem.errors or Errors(), code.language.first
    if errors.kind == "CR2":
        raise Lacking("a joint test with CR2 errors")
    chi_square, count = (f"{{0}}[{place + first}]" for place in (0, 1))
    if test.reference_law == "χ²":
        tail = (
            f"pchisq({chi_square}, {count}, lower.tail = FALSE)" if first else f"special.chdtrc({count}, {chi_square})"
        )
        numbers = {"statistic": chi_square, "p": tail, "df1": count, "df": count}
    else:
        f, df = (
            f"({chi_square} / {count})",
            large.df(0, errors._replace(kind="cluster" if errors.cluster else "classical")),
        )
        tail = f"pf({f}, {count}, {df}, lower.tail = FALSE)" if first else f"special.fdtrc({count}, {df}, {f})"
        numbers = {"statistic": f, "p": tail, "df1": count, "df": df}
    return large.wald(test.problem, errors), numbers


def spelled_test(test: Estimator, code: Code, fitted: Callable[[Problem], LibraryFit]) -> Spelled:
    """`fitted` gives the library's fit of a problem that it builds on. Raises Lacking."""
    in_r = isinstance(code.language, R)
    match list(map(fitted, test.problem.parts)):
        case [small, large]:
            return _of_nested_fits(test, small, large, in_r)
        case [large]:
            return _by_wald(test, large, code)
    return _of_means_in_r(test, code) if in_r else _of_means_in_python(test, code)
