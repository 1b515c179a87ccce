"""The part of a script for observed data that gives the view on screen, and the fit without one row."""

from simcore.estimators.data.diagnostics import diagnostics_of
from simcore.estimators.data.left_out import left_out
from simcore.experiments.setup import Setup
from simcore.experiments.your_data.observed import model_and_term
from simcore.scripts.languages import Language, R

_WHICH = {"residuals": "1", "qq": "2", "scale": "3", "cook": "4", "leverage": "5"}  # of R's plot.lm
# In Python: x, y, and whether a smoother goes through them
_PLOTTED = {
    "residuals": ("location", "residual", True),
    "scale": ("location", "np.sqrt(abs(standard))", True),
    "qq": (
        "stats.norm.ppf((stats.rankdata(standard, 'ordinal', nan_policy='omit') - 0.5) / len(y))",
        "standard",
        False,
    ),
    "cook": ("np.arange(len(y)) + 1", "cook", False),
    "leverage": ("leverage", "standard", False),
}
_PYTHON_INFLUENCE = """\
design = observed.model.exog
leverage = sm.OLS(y, design * {root}[:, None]).fit().get_influence().hat_matrix_diag
leverage[leverage > 1 - 1e-12] = np.nan
location, residual = design @ observed.params.values, observed.{residual}.values
standard = residual{weighted} / np.sqrt(observed.scale * (1 - leverage))
cook = standard**2 * leverage / (1 - leverage) / (len(y) - observed.df_resid)"""
_PYTHON_SMOOTHER = """\
known = np.isfinite(up)
if known.sum() > 1:
    plt.plot(*sm.nonparametric.lowess(up[known], across[known], it={}, delta=0.01 * np.ptp(across[known])).T)"""
# Koenker's form, which is that of lmtest's bptest. It also suits weights, and a model with no intercept.
_R_TEST = """\
squares <- lm(weighted.residuals(observed)^2 ~ model.matrix(observed), tol = 1e-11)
statistic <- nobs(squares) * summary(squares)$r.squared
cat("data.breusch_pagan.p", format(pchisq(statistic, squares$rank - 1, lower.tail = FALSE), digits = 15), "\\n")"""
_PYTHON_TEST = """\
squares = sm.OLS((residual * root) ** 2, sm.add_constant(design)).fit()
print("data.breusch_pagan.p", stats.chi2.sf(len(y) * squares.rsquared, squares.df_model))"""


def _printed(name: str, value: str, language: Language) -> str:
    if isinstance(language, R):
        return f'cat("{name}", format({value}, digits = 15), "\\n")'
    return f'print("{name}", {value})'


def _without(setup: Setup, language: Language) -> list[str]:
    model, term = model_and_term(setup)
    if not (gone := left_out(model, setup["without"])):
        return []
    about, place = f"# Without row {gone.row} of the file", gone.place + language.first
    if not gone.fit:
        return [f"{about}, the model cannot be fitted."]
    if isinstance(language, R):
        refit = f"coef(fit(data[-{place}, ]))[[{term + 1}]]", f"coefficient(X[-{place}, , drop = FALSE], y[-{place}])"
    else:
        refit = (
            f"fit(data.drop({place})).params.iloc[{term}]",
            f"coefficient(np.delete(X, {place}, axis=0), np.delete(y, {place}))",
        )
    value = refit[0] if model.fit.family else refit[1]
    return [f"{about}, which is at place {place} here\n{_printed('data.slope.without', value, language)}"]


def _numbers(setup: Setup, language: Language) -> list[str]:
    own, in_r, view = diagnostics_of(model_and_term(setup)[0]), isinstance(language, R), setup["view"]
    if view in ("cook", "leverage") and own.fit.residual_sd > 0:
        largest = "max(cooks.distance(observed), na.rm = TRUE)" if in_r else "np.nanmax(cook)"
        return [_printed("data.cook.largest", largest, language)]
    if view == "scale" and own.breusch_pagan and own.breusch_pagan.p >= 0:
        same = ", as lmtest's bptest gives it" * (in_r and own.breusch_pagan.df[0] < own.rank and not own.bptest)
        return [f"# The studentised Breusch-Pagan test{same}\n{_R_TEST if in_r else _PYTHON_TEST}"]
    return []


def diagnostic_blocks(setup: Setup, language: Language) -> tuple[list[str], list[str]]:
    """Those that print numbers, and those that draw. They follow the blocks that make the fit `observed`."""
    if "view" not in setup.values:
        return [], []
    fit, view, blocks = model_and_term(setup)[0].fit, setup["view"], _without(setup, language)
    if view not in _WHICH or not (fit.df and fit.residual_sd > 0):
        return blocks, []
    if isinstance(language, R):
        return [*blocks, *_numbers(setup, language)], [f"# The diagnostic plot\nplot(observed, which = {_WHICH[view]})"]
    parts = ("np.sqrt(observed.model.weights)", "resid_pearson", "") if fit.family else ("root", "resid", " * root")
    influence = _PYTHON_INFLUENCE.format(root=parts[0], residual=parts[1], weighted=parts[2])
    across, up, is_smoothed = _PLOTTED[view]
    plot = ["# The diagnostic plot", "plt.figure()", f"across = {across}", f"up = {up}", "plt.scatter(across, up)"]
    plot += [_PYTHON_SMOOTHER.format(0 if fit.family else 3)] * is_smoothed
    plot.append(f'plt.savefig("betahat-data-{view}.png")')
    return [*blocks, influence, *_numbers(setup, language)], ["\n".join(plot)]
