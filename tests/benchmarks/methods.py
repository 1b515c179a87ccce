"""Each method on one worker, beside the quickest R loop for the same replications. R only keeps one estimate."""

import shutil
import subprocess
from dataclasses import dataclass
from functools import partial

from engine import best, run

from simcore.files.models import examples, read_model

_SECONDS = 1.0  # that each loop should take


@dataclass
class Case:
    title: str
    model: str
    r: str  # one replication
    before: str = ""  # the loop


def _normal_columns(n, k):
    return f"X <- cbind(1, matrix(rnorm({n * k}), {n}))"


def least_squares(n, k):
    return Case(
        title=f"ols, n = {n}, {k} regressors",
        model=f"n = {n}\nx = normal(0, 1) times {k}\ny = x1 + normal(0, 1)\nfit = ols(y ~ x)",
        r=f"{_normal_columns(n, k)}; .lm.fit(X, X[, 2] + rnorm({n}))$coefficients[2]",
    )


def instruments(n, k):
    return Case(
        title=f"iv, n = {n}, {k} instruments",
        model=f"n = {n}\nz = normal(0, 1) times {k}\nv = normal(0, 1)\nx = z1 + v\ny = x + v + normal(0, 1)\n"
        "fit = iv(y ~ x, instruments = z)",
        r=f"{_normal_columns(n, k)}; v <- rnorm({n}); x <- X[, 2] + v; y <- x + v + rnorm({n})\n"
        ".lm.fit(cbind(1, x - .lm.fit(X, x)$residuals), y)$coefficients[2]",
    )


def generalised(method, n, k):
    ours, draw, family = {
        "logit": ("bernoulli(logistic(x1))", f"rbinom({n}, 1, plogis(X[, 2]))", "binomial()"),
        "probit": ("bernoulli(pnorm(x1))", f"rbinom({n}, 1, pnorm(X[, 2]))", 'binomial("probit")'),
        "poisson": ("poisson(exp(x1/2))", f"rpois({n}, exp(X[, 2] / 2))", "poisson()"),
    }[method]
    return Case(
        title=f"{method}, n = {n}, {k} regressors",
        model=f"n = {n}\nx = normal(0, 1) times {k}\ny = {ours}\nfit = {method}(y ~ x)",
        r=f"{_normal_columns(n, k)}; glm.fit(X, {draw}, family = law)$coefficients[2]",
        before=f"law <- {family}",
    )


def lasso(n, k):
    return Case(
        title=f"lasso, n = {n}, {k} correlated regressors",
        model=f"n = {n}\nshared = normal(0, 1)\nx = shared + normal(0, 1) times {k}\n"
        f"y = x1 + x2 + x3 + normal(0, 2)\nfit = lasso(y ~ x, lambda = {0.4 * n})",
        r=f"X <- rnorm({n}) + matrix(rnorm({n * k}), {n}); y <- rowSums(X[, 1:3]) + rnorm({n}, 0, 2)\n"
        "glmnet(X, y, lambda = 0.2, standardize = FALSE)$beta[1]",
        before="library(glmnet)",
    )


def arch(n):
    return Case(
        title=f"a nonlinear lag (ARCH), n = {n}",
        model=f"n = {n}\nx = normal(0, 1)\ne = sqrt(1 + 0.5*lag(e)^2)*normal(0, 1) start 0\n"
        "y = x + e\nfit = ols(y ~ x)",
        r=f"x <- rnorm({n}); e <- rnorm({n}); for (t in 2:{n}) e[t] <- sqrt(1 + 0.5 * e[t - 1]^2) * e[t]\n"
        ".lm.fit(cbind(1, x), x + e)$coefficients[2]",
    )


def pairs(n, count):
    return Case(
        title=f"{count} bootstraps of a slope, n = {n}",
        model=f"n = {n}\nx = normal(0, 1)\ny = x + normal(0, 1)\nfit = ols(y ~ x, se = bootstrap({count}))",
        r=f"X <- cbind(1, rnorm({n})); y <- X[, 2] + rnorm({n})\n"
        f"sd(replicate({count}, {{ i <- sample.int({n}, replace = TRUE); .lm.fit(X[i, ], y[i])$coefficients[2] }}))",
    )


def median(n, count):
    return Case(
        title=f"{count} bootstraps of a median, n = {n}",
        model=f"n = {n}\nx = exponential(1)\nwatch middle = median(x) se bootstrap({count})",
        r=f"x <- matrix(sample(rexp({n}), {n * count}, TRUE), {n}); sorted <- matrix(x[order(col(x), x)], {n})\n"
        f"quantile(colMeans(sorted[c({(n + 1) // 2}, {n // 2 + 1}), ]), c(0.025, 0.975))",
    )


def folds(n, degree, count=5):
    return Case(
        title=f"{count} folds, degree {degree}, n = {n}",
        model=f"n = {n}\nx = uniform(-1, 1)\ny = x + normal(0, 1)\nfit = ols(y ~ poly(x, {degree}))\n"
        f"watch error = mean((y - predict(fit, folds = {count}))^2)",
        r=f"x <- runif({n}, -1, 1); y <- x + rnorm({n}); X <- outer(x, 0:{degree}, `^`); total <- 0\n"
        f"fold <- sample(rep_len(1:{count}, {n})); for (k in 1:{count}) {{ out <- fold == k\n"
        "total <- total + sum((y[out] - X[out, ] %*% .lm.fit(X[!out, ], y[!out])$coefficients)^2) }",
    )


def wild(groups, size):
    n = groups * size
    return Case(
        title=f"499 wild bootstraps, {groups} clusters of {size}",
        model=f"groups = {groups}\nsize = {size}\nx = normal(0, 1)\ny = normal(0, 1)\n"
        "fit = ols(y ~ x, se = wild(499, group))",
        r=f"g <- rep(1:{groups}, each = {size}); x <- rnorm({n}); x <- x - mean(x); y <- rnorm({n})\n"
        f"noise <- (y - mean(y)) * cbind(1, matrix(sample(c(-1, 1), 499 * {groups}, TRUE), {groups}))[g, ]\n"
        "t <- abs(colSums(x * noise)) / sqrt(colSums(rowsum(x * .lm.fit(cbind(1, x), noise)$residuals, g)^2))\n"
        "mean(t >= t[1])",
    )


def step(n, k):
    return Case(
        title=f"step, n = {n}, {k} regressors",
        model=f"n = {n}\nx = normal(0, 1) times {k}\ny = normal(0, 1)\nfit = step(y ~ x)",
        r=f"d <- data.frame(y = rnorm({n}), matrix(rnorm({n * k}), {n})); coef(step(lm(y ~ ., d), trace = 0))[1]",
    )


def grouped(groups, size, option, title, fit, package):
    n = groups * size
    return Case(
        title=f"{title}, {groups} groups of {size}",
        model=f"groups = {groups}\nsize = {size}\na = normal(0, 1) per group\nx = normal(0, 1)\n"
        f"y = x + a + normal(0, 1)\nfit = ols(y ~ x, {option})",
        r=f"g <- rep(1:{groups}, each = {size}); x <- rnorm({n}); y <- x + rnorm({groups})[g] + rnorm({n})\n{fit}",
        before=f"library({package})",
    )


mixed = partial(
    grouped,
    option="random = group",
    title="a random intercept",
    fit="fixef(lme(y ~ x, data.frame(y, x, g), ~ 1 | g, control = list(returnObject = TRUE)))[2]",
    package="nlme",
)
cr2 = partial(
    grouped,
    option="se = CR2(group)",
    title="CR2 errors",
    fit="lm_robust(y ~ x, clusters = g)$std.error[2]",
    package="estimatr",
)


def welch(n):
    return Case(
        title=f"oneway.test, n = {n}, 4 groups",
        model=f"n = {n}\ng = recycle(c(1, 2, 3, 4))\ny = normal(0, g)\ntest = oneway.test(y ~ g)",
        r=f"g <- rep_len(1:4, {n}); y <- rnorm({n}, 0, g); oneway.test(y ~ g)$p.value",
    )


THREE_FITS = Case(
    title="instruments.model",
    model=read_model(next(path for path in examples() if path.stem == "instruments")),
    r="""Z <- cbind(1, matrix(rnorm(20000), 1000)); v <- rnorm(1000)
    x <- 0.1 * Z[, 2] + v; y <- x + 0.8 * v + rnorm(1000, 0, 0.6)
    slope <- function(x) .lm.fit(cbind(1, x), y)$coefficients[2]
    c(slope(x), slope(x - .lm.fit(Z[, 1:2], x)$residuals), slope(x - .lm.fit(Z, x)$residuals))""",
)
USUAL = [
    *(least_squares(n, k) for n, k in ((200, 5), (200, 20), (100, 50), (500, 150))),
    THREE_FITS,
    *(generalised(method, 300, 4) for method in ("logit", "probit", "poisson")),
    *(lasso(100, 40), arch(2000), pairs(50, 499), wild(6, 20), step(30, 10), mixed(30, 5), cr2(20, 10), welch(40)),
    *(median(31, 499), folds(200, 5)),
]
OTHER_SIZES = [
    *(least_squares(n, k) for n, k in ((35, 4), (3000, 9), (70, 33), (1200, 80))),
    instruments(150, 6),
    *(generalised("logit", 4000, 12), generalised("probit", 90, 2), generalised("poisson", 1500, 25)),
    *(lasso(400, 15), lasso(60, 90), arch(300), arch(15_000), pairs(700, 199), wild(80, 12)),
    *(step(400, 25), mixed(300, 12), cr2(150, 4), welch(5000)),
    *(median(400, 199), folds(45, 1, count=10), folds(3000, 9)),
]


def _seconds_in_r(case):
    """For one replication, or None without the package. The loop is in a function, which R compiles."""
    code = f"""{case.before}
    once <- function() {{ {case.r} }}
    timed <- function(m) system.time(for (i in 1:m) once())[["elapsed"]] / m
    invisible(timed(3)); m <- 1; while (timed(m) * m < {_SECONDS} / 2) m <- 2 * m
    cat(min(replicate(3, timed(m))))"""
    done = subprocess.run(["Rscript", "-e", code], capture_output=True) if shutil.which("Rscript") else None
    return float(done.stdout) if done and not done.returncode else None


def _ours(case):
    m = 4096
    while (seconds := best(partial(run, "lab", 1, model=case.model, m=m), repeats=1)[0]) < _SECONDS:
        m *= 2
    return min(seconds, *best(partial(run, "lab", 1, model=case.model, m=m), repeats=2)) / m


def _compared(cases):
    for case in cases:
        ours, in_r = _ours(case), _seconds_in_r(case)
        beside = f"; R {1e6 * in_r:,.0f} µs, {in_r / ours:.1f}× as long" if in_r else ""
        yield case.title, f"{1e6 * ours:,.1f} µs a replication{beside}"


def methods():
    return _compared(USUAL)


def other_sizes():
    return _compared(OTHER_SIZES)
