"""The script for observed data. It is matrix work, which R and Python spell differently."""

import json
from collections.abc import Sequence

from simcore.engine.cells import Cell
from simcore.estimators.resampling import Resampler
from simcore.scripts.languages import Language, R

_R = """\
X <- cbind({columns})
n <- nrow(X)
k <- ncol(X)
j <- {term} + 1  # the coefficient under study

fit <- function(X, y) lm.fit(X, y, tol = 1e-12)
coefficient <- function(X, y) {{
  b <- fit(X, y)$coefficients
  if (anyNA(b)) NA else b[[j]]
}}
t_ratio <- function(y) {{
  f <- fit(X, y)
  f$coefficients[[j]] / sqrt(sum(f$residuals^2) / (n - k) * chol2inv(qr.R(f$qr))[j, j])
}}
fitted <- fit(X, y)$fitted.values
noise <- (y - fitted) * sqrt(n / (n - k))
rest <- fit(X[, -j, drop = FALSE], y)$residuals

pairs <- function() {{
  rows <- sample(n, replace = TRUE)
  coefficient(X[rows, , drop = FALSE], y[rows])
}}
residual <- function() coefficient(X, fitted + sample(noise - mean(noise), replace = TRUE))
wild <- function() coefficient(X, fitted + noise * sample(c(-1, 1), n, replace = TRUE))
permutation <- function() abs(t_ratio(y - rest + sample(rest))) >= abs(t_ratio(y)) * (1 - 1e-9)

cat("data.slope.estimate", format(coefficient(X, y), digits = 15), "\\n")"""
_R_SE = 'cat("{0}.slope.se", sd(replicate(m, {0}()), na.rm = TRUE), "\\n")'
_R_P = 'cat("permutation.slope.p", (1 + sum(replicate(m, permutation()))) / (1 + m), "\\n")'

_PYTHON = """\
X = np.column_stack([{columns}])
n, k = X.shape
j = {term}  # the coefficient under study

def coefficient(X, y):
    b, _, rank, _ = np.linalg.lstsq(X, y, rcond=1e-14)
    return b[j] if rank == k else np.nan

def residuals(X, y):
    return y - X @ np.linalg.lstsq(X, y, rcond=1e-14)[0]

def t_ratio(y):
    return coefficient(X, y) / np.sqrt(np.sum(residuals(X, y) ** 2) / (n - k) * np.sum(np.linalg.pinv(X)[j] ** 2))

fitted = y - residuals(X, y)
noise = (y - fitted) * np.sqrt(n / (n - k))
rest = residuals(np.delete(X, j, axis=1), y)

def pairs():
    rows = rng.integers(n, size=n)
    return coefficient(X[rows], y[rows])

def residual():
    return coefficient(X, fitted + rng.choice(noise - noise.mean(), n))

def wild():
    return coefficient(X, fitted + noise * rng.choice([-1, 1], n))

def permutation():
    return abs(t_ratio(y - rest + rng.permutation(rest))) >= abs(t_ratio(y)) * (1 - 1e-9)

print("data.slope.estimate", coefficient(X, y))"""
_PYTHON_SE = 'print("{0}.slope.se", np.nanstd([{0}() for _ in range(m)], ddof=1))'
_PYTHON_P = 'print("permutation.slope.p", (1 + np.sum([permutation() for _ in range(m)])) / (1 + m))'


def resampling_blocks(cells: Sequence[Cell[Resampler]], goal: int, language: Language) -> list[str]:
    """The columns are called y, x1, x2…, and their own names appear only in comments, quoted."""
    model, term, in_r = cells[0].process.model, cells[0].process.term, isinstance(language, R)
    names = ["y", *(f"x{i}" for i in range(1, len(model.data.names)))]
    blocks = [language.assign("m", str(goal))]
    for name, own, column in zip(names, model.data.names, model.data.columns, strict=True):
        blocks.append(f"# {json.dumps(own)}\n{language.vector(name, language.numbers(column.array))}")
    columns = [
        x if power == 1 else f"{x}{'^' if in_r else '**'}{power}"
        for x in names[1:]
        for power in range(1, model.degree + 1)
    ]
    columns = ["1" if in_r else "np.ones(len(y))", *columns] if model.intercept else columns
    body, se, p = (_R, _R_SE, _R_P) if in_r else (_PYTHON, _PYTHON_SE, _PYTHON_P)
    reports = [p if cell.name == "permutation" else se.format(cell.name) for cell in cells]
    return [*blocks, "\n".join([body.format(columns=", ".join(columns), term=term), *reports])]
