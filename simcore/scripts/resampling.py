"""The script for observed data. It is matrix work, which R and Python spell differently."""

import json
from collections.abc import Sequence

from simcore.engine.arrays import Floats
from simcore.estimators.data.specification import Specification
from simcore.estimators.methods import METHODS
from simcore.experiments.setup import Setup
from simcore.scripts.diagnostics import diagnostic_blocks
from simcore.scripts.languages import Language, R, text_literal

_R = """\
# The coefficient under study comes last, so it is NA only if a resample does not determine it.
X <- cbind({columns}) * root
y <- y * root
n <- nrow(X)
j <- ncol(X)
members <- split(seq_len(n), cluster)
G <- length(members)

fit <- function(X, y) lm.fit(X, y, tol = 1e-11)
coefficient <- function(X, y) fit(X, y)$coefficients[[j]]
without <- function(y) if (j > 1) fit(X[, -j, drop = FALSE], y)$residuals else y
df <- n - fit(X, y)$rank
own <- without(X[, j])
t_ratio <- function(y) {{
  e <- fit(X, y)$residuals
  sum(own * y) / sqrt({variance})
}}
fitted <- fit(X, y)$fitted.values
noise <- (y - fitted) * sqrt({factor})
rest <- without(y)
signs <- function() sample(c(-1, 1), G, replace = TRUE)[cluster]

pairs <- function() {{
  rows <- unlist(members[sample(G, replace = TRUE)])
  coefficient(X[rows, , drop = FALSE], y[rows])
}}
residual <- function() coefficient(X, fitted + sample(noise - mean(noise), replace = TRUE))
wild <- function() coefficient(X, fitted + noise * signs())
permutation <- function() abs(t_ratio(y - rest + {shuffled})) >= abs(t_ratio(y)) * (1 - 1e-9)

cat("data.slope.estimate", format(coefficient(X, y), digits = 15), "\\n")"""
_R_SE = 'draws_{0} <- replicate(m, {0}())\ncat("{0}.slope.se", sd(draws_{0}, na.rm = TRUE), "\\n")'
_R_P = 'cat("permutation.slope.p", (1 + sum(replicate(m, permutation()))) / (1 + m), "\\n")'

_R_GENERALISED = """\
cat("data.slope.estimate", format(coef(observed)[[{place}]], digits = 15), "\\n")
draws_pairs <- resampled(function(rows) coef(fit(rows))[[{place}]], data, m, cluster)[1, ]
cat("pairs.slope.se", sd(draws_pairs, na.rm = TRUE), "\\n")"""
_PYTHON_GENERALISED = """\
print("data.slope.estimate", observed.params.iloc[{place}])
draws_pairs = resampled(lambda rows: fit(rows).params, data, m, cluster).iloc[:, {place}]
print("pairs.slope.se", np.nanstd(draws_pairs, ddof=1))"""
_PYTHON = """\
# The coefficient under study comes last.
X = np.column_stack([{columns}]) * root[:, None]
y = y * root
n = len(y)
cluster = cluster.astype(int) - 1
G = cluster.max() + 1
members = np.split(np.argsort(cluster, kind="stable"), np.cumsum(np.bincount(cluster))[:-1])

def residuals(X, y):
    X = X / np.maximum(np.linalg.norm(X, axis=0), 1e-300)
    return y - X @ np.linalg.lstsq(X, y, rcond=1e-13)[0] if X.size else y

def coefficient(X, y):
    own = residuals(X[:, :-1], X[:, -1])
    return own @ residuals(X[:, :-1], y) / (own @ own) if own @ own > 1e-22 * X[:, -1] @ X[:, -1] else np.nan

def t_ratio(y):
    e = residuals(X, y)
    return own @ y / np.sqrt({variance})

df = {df}
own = residuals(X[:, :-1], X[:, -1])
fitted = y - residuals(X, y)
noise = (y - fitted) * np.sqrt({factor})
rest = residuals(X[:, :-1], y)

def signs():
    return rng.choice([-1, 1], G)[cluster]

def pairs():
    rows = np.concatenate([members[g] for g in rng.integers(G, size=G)])
    return coefficient(X[rows], y[rows])

def residual():
    return coefficient(X, fitted + rng.choice(noise - noise.mean(), n))

def wild():
    return coefficient(X, fitted + noise * signs())

def permutation():
    return abs(t_ratio(y - rest + {shuffled})) >= abs(t_ratio(y)) * (1 - 1e-9)

print("data.slope.estimate", coefficient(X, y))"""
_PYTHON_SE = 'draws_{0} = np.array([{0}() for _ in range(m)])\nprint("{0}.slope.se", np.nanstd(draws_{0}, ddof=1))'
_PYTHON_P = 'print("permutation.slope.p", (1 + np.sum([permutation() for _ in range(m)])) / (1 + m))'


def _data(model: Specification, language: Language) -> tuple[list[str], list[str]]:
    """Its blocks, and the columns that are made of them. The user's own names appear only in comments, quoted."""
    frame, in_r, blocks = model.frame, isinstance(language, R), list[str]()

    def add(name: str, about: str, values: Floats) -> None:
        blocks.append(f"# {json.dumps(about)}\n{language.vector(name, language.numbers(values))}")

    add("y", frame.response_name, frame.y)
    ones = "rep(1, length(y))" if in_r else "np.ones(len(y))"
    columns = [ones] if frame.intercept else []
    for place, (name, degree) in enumerate(model.degrees.items(), start=1):
        add(x := f"x{place}", name, frame.regressors[name])
        columns += [x if power == 1 else f"{x}{'^' if in_r else '**'}{power}" for power in range(1, degree + 1)]
    for place, groups in enumerate(frame.absorbed, start=1):
        add(g := f"g{place}", groups.name, groups.codes.astype(float) + 1)
        columns.append(f'outer({g}, unique({g}), "==")' if in_r else f"{g}[:, None] == np.unique({g})")
    if frame.weights is not None:
        add("w", model.formulas.weights, frame.weights)
    blocks.append(language.assign("root", ones if frame.weights is None else "sqrt(w)" if in_r else "np.sqrt(w)"))
    if frame.clusters:
        add("cluster", frame.clusters.name, frame.clusters.codes.astype(float) + 1)
    else:
        blocks.append(
            language.assign("cluster", "seq_along(y)" if in_r else "np.arange(len(y)) + 1") + "  # each row is its own"
        )
    return blocks, columns


def _generalised(model: Specification, language: Language, formula: str, columns: Sequence[str]) -> str:
    """A table of its rows, a function that fits any such table, and the fit of the observed one."""
    method, weighted = METHODS[model.method], model.frame.weights is not None
    names = [*columns, "w"] if weighted else columns
    if isinstance(language, R):
        call = method.r.format(formula=formula, rows=", data = rows", weights=", weights = w" * weighted)
        return f"data <- data.frame({', '.join(names)})\nfit <- function(rows) {call}\nobserved <- fit(data)"
    call = method.python.format(formula=f'"{formula}"', rows="rows", var_weights=', var_weights=rows["w"]' * weighted)
    table = ", ".join(f"{name}={name}" for name in names)
    return f"data = pd.DataFrame(dict({table}))\ndef fit(rows):\n    return {call}\nobserved = fit(data)"


def _table(model: Specification, language: Language) -> str:
    """The fit as the library reports it."""
    frame, in_r, degrees = model.frame, isinstance(language, R), list(model.degrees.values())
    xs, gs = (
        [f"{letter}{place + 1}" for place in range(count)]
        for letter, count in (("x", len(degrees)), ("g", len(frame.absorbed)))
    )
    terms = [
        x if power == 1 else f"I({x}{'^' if in_r else '**'}{power})"
        for x, degree in zip(xs, degrees, strict=True)
        for power in range(1, degree + 1)
    ]
    terms = [*([] if frame.intercept or gs else ["0"]), *terms, *(f"{'factor' if in_r else 'C'}({g})" for g in gs)]
    formula, weighted = f"y ~ {' + '.join(terms)}", frame.weights is not None
    if model.fit.family:
        fit = _generalised(model, language, formula, ["y", *xs])
    elif in_r:
        fit = f"observed <- lm({formula}{', weights = w' if weighted else ''}, tol = 1e-11)"
    else:
        data = ", ".join(f'"{name}": {name}' for name in ("y", *xs, *gs))
        call = (
            f'{"wls" if weighted else "ols"}("{formula}", pd.DataFrame({{{data}}}){", weights=w" if weighted else ""})'
        )
        fit = f"observed = smf.{call}.fit({'' if gs else 'method=' + text_literal('qr')})"
    return (
        f"# The fit, with classical errors\n{fit}\n{language.shown('observed', 'clustered' if frame.clusters else '')}"
    )


def resampling_blocks(setup: Setup, language: Language, file: str) -> list[str]:
    cells, goal, (numbers, plots) = setup.cells, setup.goal, diagnostic_blocks(setup, language)
    resampler, in_r = cells[-1].model, isinstance(language, R)
    fit, (blocks, columns) = resampler.model.fit, _data(resampler.model, language)
    picture = language.histogram("draws_pairs", f"coefficient of {fit.terms[resampler.term]}", file)
    if fit.family:
        body = (_R_GENERALISED if in_r else _PYTHON_GENERALISED).format(place=resampler.term + language.first)
        ending = [
            *language.helpers_for(body + picture),
            body,
            *numbers,
            f"# A histogram, and a short summary\n{picture}",
        ]
        return [language.assign("m", str(goal)), *blocks, _table(resampler.model, language), *ending, *plots]
    columns.append(columns.pop(resampler.term))
    shuffled = ("sample(rest)" if in_r else "rng.permutation(rest)") + " * signs()" * resampler.flips
    variance = "sum(e^2) / df * sum(own^2)" if in_r else "e @ e / df * (own @ own)"
    if fit.clusters:  # a constant factor would change no comparison of two t ratios
        shuffled = "rest * signs()"
        variance = "sum(rowsum(own * e, cluster)^2)" if in_r else "np.sum(np.bincount(cluster, own * e) ** 2)"
    factor = language.number(fit.cluster_factor) if fit.clusters else "n / df"
    body, se, p = (_R, _R_SE, _R_P) if in_r else (_PYTHON, _PYTHON_SE, _PYTHON_P)
    body = body.format(columns=", ".join(columns), variance=variance, factor=factor, shuffled=shuffled, df=fit.df)
    reports = [p if cell.name == "permutation" else se.format(cell.name) for cell in cells]
    table = [_table(resampler.model, language)] if fit.df else []
    ending = [*language.helpers_for(picture), f"# A histogram, and a short summary\n{picture}"]
    return [language.assign("m", str(goal)), *blocks, *table, "\n".join([body, *reports]), *numbers, *ending, *plots]
