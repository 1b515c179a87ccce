"""What each function of a model takes and gives, in a line."""

from typing import NamedTuple

from simcore.estimators.accessors import ACCESSORS
from simcore.estimators.errors.kinds import ERRORS
from simcore.estimators.methods import METHODS
from simcore.model.functions import FUNCTIONS
from simcore.model.laws import LAWS
from simcore.model.r.functions import DRAWS
from simcore.program.pictures import KINDS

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
    "binomial": "how many of so many tries succeed, each with the probability p",
    "geometric": "the number of failures before the first success",
    "gamma": "its mean is shape/rate",
    "resample": "draws from a list such as c(1, 2, 5), with replacement; also takes prob = c(0.2, 0.3, 0.5)",
    "sample": "x shuffled among the rows, or drawn again if replace = TRUE; by = block keeps each value in its block",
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
    "min": "of several, row by row as R’s pmin; of one variable, over the sample; or over copies: min(p(fit, junk))",
    "max": "of several, row by row as R’s pmax; of one variable, over the sample; or over copies",
    "tanh": "the hyperbolic tangent",
    "atanh": "Fisher’s z of a correlation",
    "qf": "the value that F is below with the probability p",
    "pchisq": "the probability that χ² is below q",
    "qchisq": "the value that χ² is below with the probability p",
    "cumsum": "the sum of x up to each row",
    "rank": "each row’s place in the order of x, from 1; ties share theirs",
    "duplicated": "1 where an earlier row has the same value",
    "scale": "x less its mean, over its standard deviation",
    "length": "the number of rows, or of the values in a list",
    "pt": "the probability that Student’s t is below q",
    "qt": "the value that Student’s t is below with the probability p",
    "pf": "the probability that F is below q",
    "pnorm": "the probability that a standard normal is below q",
    "qnorm": "the value that a standard normal is below with the probability p",
    "dnorm": "the standard normal density",
    "mean": "over the rows of one sample; also takes where = x > 0 and trim = 0.1",
    **dict.fromkeys(("sum", "median", "skewness"), "over the rows of one sample; also takes where = x > 0"),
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
    "f": f"{ACCESSORS['f'].meaning}. As f(df1, df2), a draw from the F law",
    "bootstrap": f"{ERRORS['bootstrap'].meaning}. A watch can have it too",
    "factor": "an indicator for each value of x but the first; also takes levels and labels",
    "relevel": "the same factor, with the level ref as its base",
    "as.numeric": "the place of each level of a factor, counted from 1",
    "poly": "a polynomial in x, as so many orthogonal columns",
    "I": "keeps arithmetic from being read as a formula",
    "c": "a list of numbers, or of text in quotes",
    "seq": "a list from one number to another, in steps of by, or of length.out values",
    "rep": "a list so many times over, or each of its values so many times",
    **dict.fromkeys(
        DRAWS, "as in R, for the n rows. Every draw is redrawn in each sample, unless its line ends in fixed"
    ),
    "lm": "R’s name for ols; also takes data, subset and weights",
    "glm": 'R’s name for logit, probit and poisson: the family is binomial, binomial("probit") or poisson',
    "summary": "pick one number of it, as in summary(fit)$coefficients[2, 4] or summary(fit)$r.squared",
    "residuals": "R’s name for resid",
    "plogis": "R’s name for logistic",
    "data.frame": "gives variables a second name, for data = d and d$x",
}
_WORDS = {
    "keep": ("keep y < 3", "the lines below see only those rows"),
    "watch": ("watch x truth 2, or watch r = cor(x, y)", "a coefficient, a test, or any number of a sample"),
    "truth": ("truth 2", "what it aims at; with a data line also truth population"),
    "se": ("se sd(x)/sqrt(n), or se bootstrap(499)", "its standard error, which gives it intervals"),
    "df": ("df n - 1", "its intervals then use t, and not the normal law"),
    "against": ("against t(18)", "a law to draw over its histogram, as a claim"),
    "report": ("report r = cor(b0, b1)", "one number of the whole run, from named watches"),
    "vary": ("vary n in c(10, 30, 100)", "every result at each of those values too"),
    "data": ('data cars, or data "wages.csv"', "a table’s columns as variables; add sampled or resampled to draw rows"),
    "show": ("show histogram(x)", "a picture. With any such line, only those are drawn, in their order"),
    "fixed": ("fixed", "drawn once, and the same in every sample"),
    "per": ("per group, per time, per sample", "drawn once for each of those"),
    "times": ("times 5", "so many independent copies"),
}
_PARAMETERS = {
    **{name: row.parameters.split() for name, row in FUNCTIONS.items()},
    **{name: row.usage.split(", ") for name, row in METHODS.items()},
    **{name: [parameter.name for parameter in law.parameters] for name, law in LAWS.items()},
    **{name: ["fit", "term"] if row.of_term else ["fit"] for name, row in ACCESSORS.items()},
    **{name: list(row.parameters) for name, row in ERRORS.items()},
    **{name: ["a", "b", "…"] for name in ("min", "max", "c")},
    **{name: ["test"] for name in ("statistic", "df1")},
    **{"predict": ["fit", "x = 1"], "poly": ["x", "degree"], "I": ["x"]},
    **{name: ["x"] for name in ("factor", "as.numeric", "scale", "length", "plogis")},
    **{name: ["n", *parameters] for name, (_, parameters) in DRAWS.items()},
    **{name: ["fit"] for name in ("summary", "residuals")},
    "sample": ["x"],
    "relevel": ["x", "ref"],
    "seq": ["from", "to", "by"],
    "rep": ["x", "times", "each"],
    "lm": ["y ~ x", "…"],
    "glm": ["y ~ x", "family", "…"],
    "data.frame": ["x", "y", "…"],
}


class Hint(NamedTuple):
    name: str
    parameters: list[str] | None  # None for a word that takes no brackets
    meaning: str

    def __str__(self) -> str:
        brackets = "" if self.parameters is None else f"({', '.join(self.parameters)})"
        return f"{self.name}{brackets}: {self.meaning}"


HINTS = {name: Hint(name, _PARAMETERS[name], meaning) for name, meaning in _MEANINGS.items()}
PICTURE_HINTS = {kind: Hint(kind, [usage], meaning) for kind, (usage, meaning) in KINDS.items()}
WORD_HINTS = {word: Hint(usage, None, meaning) for word, (usage, meaning) in _WORDS.items()}
