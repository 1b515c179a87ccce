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
    "prewhitened": (
        """prewhitened <- function(x, residual) {  # as sandwich::NeweyWest(lm(y ~ x))[2, 2]
  n <- length(x)
  u <- cbind(residual, residual * x)
  memory <- qr.solve(u[-n, ], u[-1, ])
  white <- u[-1, ] - u[-n, ] %*% memory
  products <- function(v, k) vapply(k, function(k) sum(head(v, -k) * tail(v, -k)), 0)
  k <- seq_len(floor(3 * (n / 100)^(2 / 9)))
  pilot <- products(white[, 2], k)
  lags <- floor(1.1447 * (n * (2 * sum(k * pilot) / (sum(white[, 2]^2) + 2 * sum(pilot)))^2)^(1 / 3))
  v <- white %*% solve(diag(2) - memory, c(-mean(x), 1)) / sum((x - mean(x))^2)
  k <- seq_len(min(lags, n - 2))
  sum(v^2) + 2 * sum((1 - k / (lags + 1)) * products(v, k))
}""",
        """def prewhitened(x, residual):  # as R's sandwich::NeweyWest(lm(y ~ x))[2, 2]
    n, u = len(x), np.column_stack([residual, residual * x])
    memory = np.linalg.lstsq(u[:-1], u[1:], rcond=None)[0]
    white = u[1:] - u[:-1] @ memory
    pilot = np.correlate(white[:, 1], white[:, 1], "full")[n - 2 :][: int(3 * (n / 100) ** (2 / 9)) + 1]
    lags = int(1.1447 * (n * (2 * np.arange(len(pilot)) @ pilot / (2 * pilot.sum() - pilot[0])) ** 2) ** (1 / 3))
    v = white @ np.linalg.solve(np.eye(2) - memory, [-x.mean(), 1]) / (n * x.var())
    return np.correlate(v, v, "full") @ np.maximum(1 - abs(np.arange(2 - n, n - 1)) / (lags + 1), 0)""",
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
