"""The helper functions that a recipe may call. A script defines only those it uses."""

# name → its definition in R and in Python; empty where the language has it already
FUNCTIONS: dict[str, tuple[str, str]] = {
    "var": ("", "def var(v):\n    return np.var(v, ddof=1)"),
    "cov": ("", "def cov(a, b):\n    return np.cov(a, b)[0, 1]"),
    "cor": ("", "def cor(a, b):\n    return np.corrcoef(a, b)[0, 1]"),
    "last": ("last <- function(v) tail(v, 1)", "def last(v):\n    return v[-1]"),
    "skewness": (
        "skewness <- function(v) mean((v - mean(v))^3) / mean((v - mean(v))^2)^1.5",
        "def skewness(v):\n    return np.mean((v - v.mean()) ** 3) / v.std() ** 3",
    ),
    "slope_on": (
        "slope_on <- function(x, y) cov(x, y) / var(x)",
        "def slope_on(x, y):\n    return (x - x.mean()) @ y / (len(x) * x.var())",
    ),
    "residual_on": (
        "residual_on <- function(x, y) y - mean(y) - cov(x, y) / var(x) * (x - mean(x))",
        "def residual_on(x, y):\n    dx = x - x.mean()\n    return y - y.mean() - dx @ y / (dx @ dx) * dx",
    ),
    "ar1": (
        """ar1 <- function(v, rho) {
  if (abs(rho) < 1) v[1] <- v[1] / sqrt(1 - rho^2)
  as.numeric(stats::filter(v, rho, method = "recursive"))
}""",
        """def ar1(v, rho):
    v = np.array(v)
    if abs(rho) < 1:
        v[0] /= np.sqrt(1 - rho**2)
    for t in range(1, len(v)):
        v[t] += rho * v[t - 1]
    return v""",
    ),
    "newey_west": (
        """newey_west <- function(u, lags) {
  k <- seq_len(min(lags, length(u) - 1))
  sum(u^2) + 2 * sum(vapply(k, function(k) (1 - k / (lags + 1)) * sum(head(u, -k) * tail(u, -k)), 0))
}""",
        """def newey_west(u, lags):
    return u @ u + 2 * np.sum([(1 - k / (lags + 1)) * (u[k:] @ u[:-k]) for k in range(1, min(lags + 1, len(u)))])""",
    ),
    "huber_slope": (
        """huber_slope <- function(x, y) {
  w <- rep(1, length(x))
  for (round in 1:25) {
    dx <- x - sum(w * x) / sum(w)
    slope <- sum(w * dx * y) / sum(w * dx^2)
    size <- abs(y - sum(w * y) / sum(w) - slope * dx) + 1e-12
    w <- pmin(1, 1.345 * median(size) / 0.6745 / size)
  }
  slope
}""",
        """def huber_slope(x, y):
    w = np.ones(len(x))
    for _ in range(25):
        dx = x - w @ x / w.sum()
        slope = (w * dx) @ y / (w @ dx**2)
        size = abs(y - w @ y / w.sum() - slope * dx) + 1e-12
        w = np.minimum(1, 1.345 * np.median(size) / 0.6745 / size)
    return slope""",
    ),
}
