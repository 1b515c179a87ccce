"""The tabs about a straight line: their settings, the lines that their models share, and their cells.

In such a model X stands for the chosen law of x, and NOISE for that of the noise. A tab has a cell for a fixed design,
one for a random design, or both.
"""

import re
from collections.abc import Mapping
from dataclasses import replace

from simcore.errors import InputError, LostInRounding
from simcore.experiments.cells import cell_for
from simcore.experiments.settings import Choice, Flag, Follows, LawParam, Number, Param
from simcore.experiments.setup import MAX_M, Preset, Setup, Written
from simcore.experiments.shared import altered
from simcore.model import expressions
from simcore.model.mistakes import MAX_N
from simcore.numbers import Range
from simcore.results.cells import ModelCell
from simcore.theory.noise_laws import NOISE_LAWS, NormalNoise
from simcore.theory.x_laws import X_LAWS, ClassX, RandomX, XLaw

PROCESS = """
x = X
epsilon = sigma*NOISE
y = beta0 + beta1*x + epsilon
"""
TWO_REGRESSORS = """
x = X
z = rho*(x - mean_x) + sqrt(1 - rho^2)*normal(0, sd_x, stream = second)
epsilon = sigma*NOISE
y = beta0 + beta1*x + epsilon + beta2*z
"""
FIT = """
line = ols(y ~ x)
watch intercept truth beta0
watch x truth beta1  # slope
"""
# What the cells keep, under these names
ESTIMATES = """
watch intercept = coef(line, intercept)
watch slope = coef(line, x)
"""
WITH_ERRORS = f"""{ESTIMATES}
watch intercept_se = se(line, intercept)
watch slope_se = se(line, x)
"""

FRESH = Flag("fresh", "Fresh run at each checkpoint", False, symbol="fresh runs")
_CHECKPOINTS = (
    *range(100, 1000, 100),
    *range(1000, 20_000, 500),
    *(factor * 10**power for power in range(4, 8) for factor in (3, 5, 10) if factor * 10**power <= MAX_M),
)
COEFFICIENT = Range(-1e12, 1e12, (-10, 10))
ONE_DESIGN = {"fixed": "Fixed: drawn once", "random": "Random: redrawn"}
ANY_DESIGN = ONE_DESIGN | {"both": "Both"}
FIXED_ONLY, RANDOM_ONLY = ({design: label} for design, label in ONE_DESIGN.items())
HANCK = "Hanck, Arnold, Gerber and Schmelzer, Introduction to Econometrics with R"
HEAVY_TAILS = Preset("Heavy tails: Cauchy noise", {"noise": "cauchy", "n": 30})
SMALL_SAMPLE = Preset("Small sample: n = 10", {"n": 10, "textbook": True})


def _natural_size(law: XLaw, n: int) -> int:
    return min(max(law.natural_size() or n, 3), MAX_N)


def _possible_design(law: XLaw, design: str) -> str:
    return "fixed" if design == "random" and not isinstance(law, RandomX) else design


def params(
    n: int = 1000,
    beta: tuple[float, float] = (5.5, 2.2),
    sigma: float = 3,
    x: str = "exponential(2)",
    design: str = "both",
    typical_n: tuple[int, int] = (3, 2000),
    designs: Mapping[str, str] = ANY_DESIGN,
) -> list[Param]:
    sizes = Range(3, MAX_N, typical_n, whole=True, log=True)
    found = [
        Number("n", "Sample size n", n, sizes, (5, 10, 20, 50, 100, 200), follows=Follows("x", _natural_size)),
        Number("beta0", "Intercept β₀", beta[0], COEFFICIENT, symbol="β₀"),
        Number("beta1", "Slope β₁", beta[1], COEFFICIENT, symbol="β₁"),
        Number("sigma", "Noise size σ", sigma, Range(1e-9, 1e12, (0.1, 10)), symbol="σ"),
        LawParam("x", "Law of x", x, X_LAWS),
        LawParam("noise", "Noise law", "normal", NOISE_LAWS),
        Choice("design", "Design", design, designs, follows=Follows("x", _possible_design)),
    ]
    return [replace(param, in_words=True) for param in found]


def small_params(n: int, beta: tuple[float, float], sigma: float, x: str = "uniform(0,10)") -> list[Param]:
    """For one design and a few dozen points."""
    return params(n, beta, sigma, x, "fixed", (3, 120), ONE_DESIGN)


def class_params(designs: Mapping[str, str] = ONE_DESIGN) -> list[Param]:
    """The process behind the class sample."""
    return params(30, (1, 5), 1, "class30", "fixed", (3, 120), designs)


def random_law_params(
    n: int, beta: tuple[float, float], sigma: float, design: str, designs: Mapping[str, str]
) -> list[Param]:
    """For a model that needs the mean and spread of x's law, and one more degree of freedom."""
    found = params(n, beta, sigma, "normal(0,1)", design, designs=designs)
    found = altered(found, "n", range=Range(4, MAX_N, (4, 500), whole=True, log=True))
    return altered(found, "x", families={name: law for name, law in X_LAWS.items() if issubclass(law, RandomX)})


def two_regressor_params(rho: float, n: int, beta: tuple[float, float, float], sigma: float) -> list[Param]:
    return [
        Number("rho", "x with z, ρ", rho, Range(-0.9999, 0.9999, (0, 0.99)), symbol="ρ", in_gist=True),
        Number("beta2", "Slope of z, β₂", beta[2], COEFFICIENT, symbol="β₂", in_words=True),
        *random_law_params(n, beta[:2], sigma, "random", RANDOM_ONLY),
    ]


def designs(setup: Setup) -> list[str]:
    """“Both” is the fixed design alone when x is not random."""
    if setup["design"] != "both":
        return [setup["design"]]
    return ["fixed", "random"] if isinstance(setup["x"], RandomX) else ["fixed"]


def _under_design(text: str, design: str) -> str:
    return re.sub(r"(?m)^(x = .*?)( fixed)?$", r"\1 fixed" if design == "fixed" else r"\1", text)


def written(setup: Setup, text: str, **numbers: float) -> Written:
    """Under its first design. `numbers` are further names in it, as the mean_x and sd_x of the law of x are."""
    if isinstance(setup["x"], RandomX):
        numbers["mean_x"], numbers["sd_x"] = setup["x"].moments()
    laws: dict[str, expressions.Expr] = {name: expressions.Number(value, name) for name, value in numbers.items()}
    laws |= {"X": setup["x"].expression("x"), "NOISE": setup["noise"].expression("noise")}
    return Written(_under_design(text, designs(setup)[0]), laws | {"NEW_NOISE": setup["noise"].expression("new")})


def x_span(setup: Setup) -> tuple[float, float]:
    low, high = setup["x"].span()
    return low + setup.values.get("x_offset", 0), high + setup.values.get("x_offset", 0)


def check_rounding(setup: Setup, n: int = 0, also: float = 0.0, noise_factor: float = 1.0) -> None:
    """At this n, or else its own. `also` is the size of any further number that is added to y, or taken from it."""
    also += 4 * abs(setup["beta2"]) * setup["x"].moments()[1] if "beta2" in setup.values else 0
    largest = abs(setup["beta0"]) + abs(setup["beta1"]) * max(map(abs, x_span(setup))) + also
    if setup["sigma"] * noise_factor < 1e-13 * largest * max(n, setup["n"]) ** 0.5:
        raise LostInRounding(f"σ is so small beside y (about {largest:.0e}) that rounding would hide it.", "sigma")


def cells(
    setup: Setup, kept: str = ESTIMATES, text: str = "", noise_factor: float = 1, **numbers: float
) -> list[ModelCell]:
    """One for each design, of the tab's model or of this `text`, which scales σ by at most `noise_factor`."""
    if setup["design"] == "random" and not isinstance(setup["x"], RandomX):
        raise InputError(f"x = {setup['x']} is not random, so a random design needs another law of x.", "design")
    setup["x"].check(setup["n"])
    check_rounding(setup, noise_factor=noise_factor)
    texts = {design: _under_design(text or setup.written.text, design) for design in designs(setup)}
    return [replace(cell_for(setup, own, kept=kept, numbers=numbers), name=design) for design, own in texts.items()]


def running_cells(setup: Setup) -> list[ModelCell]:
    """With separate runs of growing length, if those are asked for."""
    found = cells(setup)
    fresh = [replace(cell, name=f"{cell.name}-fresh", pooled=_CHECKPOINTS, due=_CHECKPOINTS) for cell in found]
    return found + fresh if setup["fresh"] else found


def is_normal(setup: Setup) -> bool:
    return isinstance(setup["noise"], NormalNoise)


def is_class_process(setup: Setup, cell: ModelCell) -> bool:
    """Whether it is the one behind the class sample."""
    numbers = tuple(setup[key] for key in ("n", "beta0", "beta1", "sigma"))
    return numbers == (30, 1, 5, 1) and setup["x"] == ClassX() and is_normal(setup) and cell.name == "fixed"
