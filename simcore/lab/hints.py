"""What each function of a model takes and gives, in a line."""

from typing import NamedTuple

from simcore.estimators.accessors import ACCESSORS
from simcore.estimators.errors.kinds import ERRORS
from simcore.estimators.methods import METHODS
from simcore.model.functions import FUNCTIONS
from simcore.model.laws import LAWS

_MEANINGS = {
    "normal": "takes the standard deviation, not the variance",
    "uniform": "any value between the two is as likely as any other",
    "exponential": "its mean is 1/rate",
    "lognormal": "the mean and standard deviation are those of its log",
    "beta": "between 0 and 1, with the mean a/(a + b)",
    "t": "Student’s t, not rescaled: its variance is df/(df − 2)",
    "chisq": "its mean is df, and its variance 2 df",
    "cauchy": "it has no mean and no variance",
    "laplace": "its standard deviation is √2 times the scale",
    "bernoulli": "1 with the probability p, and otherwise 0",
    "resample": "draws from a list such as c(1, 2, 5), with replacement",
    "log": "the natural logarithm",
    "log10": "the logarithm to the base 10",
    "log2": "the logarithm to the base 2",
    "is.na": "1 where x is undefined, and otherwise 0",
    "exp": "e to the power x",
    "sqrt": "the square root",
    "abs": "x without its sign",
    "sin": "x is in radians",
    "cos": "x is in radians",
    "floor": "rounds down",
    "ceiling": "rounds up",
    "sign": "−1, 0 or 1",
    "round": "to so many decimals, or else to a whole number",
    "logistic": "1/(1 + exp(−x)), which is between 0 and 1",
    "ifelse": "yes in the rows where the test holds, and no in the others",
    "min": "the least of them, row by row; or over copies, as in min(p(fit, junk))",
    "max": "the greatest of them, row by row",
    "pt": "the probability that Student’s t is below q",
    "qt": "the value that Student’s t is below with the probability p",
    "pf": "the probability that F is below q",
    "pnorm": "the probability that a standard normal is below q",
    "qnorm": "the value that a standard normal is below with the probability p",
    "dnorm": "the standard normal density",
    **dict.fromkeys(("mean", "sum", "median", "skewness"), "over the rows of one sample; also takes where = x > 0"),
    **dict.fromkeys(("var", "sd", "cov"), "over the rows of one sample, dividing by n − 1"),
    "cor": "the correlation over the rows of one sample",
    "quantile": "the value that the share p of a sample’s rows lie below",
    "last": "its value in the last row",
    "lag": "its value k times earlier in the same group; k is 1 if left out",
    "diff": "x less its value k times earlier; k is 1 if left out",
    "ar1": "rho times its own last value, plus the shock x",
    "group_mean": "the mean of x over the rows of its own group",
    "grid": "evenly spaced over the rows, and the same in every sample",
    "dummy": "1 in that share of the rows, by their number. Two of them are linked, so use bernoulli for a second",
    "recycle": "a list such as c(1, 2, 5), over and over",
    **dict.fromkeys(("any", "all"), "over the rows of one sample; or over copies, as in any(p(fit, junk) < 0.05)"),
    **{name: row.meaning for table in (ACCESSORS, ERRORS, METHODS) for name, row in table.items() if row.meaning},
    "poisson": f"a count, whose variance equals its mean. As poisson(y ~ x), a fit {METHODS['poisson'].meaning}",
    "factor": "an indicator for each value of x but the first",
    "poly": "a polynomial in x, as so many orthogonal columns",
    "I": "keeps arithmetic from being read as a formula",
    "c": "a list of numbers",
}
_PARAMETERS = {
    **{name: row.parameters.split() for name, row in FUNCTIONS.items()},
    **{name: row.usage.split(", ") for name, row in METHODS.items()},
    **{name: [parameter.name for parameter in law.parameters] for name, law in LAWS.items()},
    **{name: ["fit", "term"] if row.of_term else ["fit"] for name, row in ACCESSORS.items()},
    **{name: list(row.parameters) for name, row in ERRORS.items()},
    **{name: ["a", "b", "…"] for name in ("min", "max", "c")},
    **{name: ["test"] for name in ("statistic", "df1")},
    **{"predict": ["fit", "x = 1"], "poly": ["x", "degree"], "factor": ["x"], "I": ["x"]},
}


class Hint(NamedTuple):
    name: str
    parameters: list[str]
    meaning: str

    def __str__(self) -> str:
        return f"{self.name}({', '.join(self.parameters)}): {self.meaning}"


HINTS = {name: Hint(name, _PARAMETERS[name], meaning) for name, meaning in _MEANINGS.items()}
