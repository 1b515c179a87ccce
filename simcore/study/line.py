"""The tabs whose process is a straight line: their settings, the lines that their models share, and their cells.

In such a model X stands for the chosen law of x, NOISE for the chosen law of the noise, and each setting for its value.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from simcore.engine.cells import Cell
from simcore.model import expressions
from simcore.model.mistakes import MAX_N
from simcore.model.parser import parse
from simcore.model.process import Process
from simcore.model.statements import Definition, Model
from simcore.numbers import Range
from simcore.program.binding import bind
from simcore.program.measurement import Measurement
from simcore.study.experiment import Preset, Setup
from simcore.study.settings import Choice, Follows, LawParam, Number, Param
from simcore.study.shared import altered
from simcore.theory.noise_laws import NOISE_LAWS, NormalNoise
from simcore.theory.process import LineProcess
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
watch intercept = coef(line, intercept)
watch slope = coef(line, x)
"""
FIT_WITH_ERRORS = (
    FIT
    + """
watch intercept_se = se(line, intercept)
watch slope_se = se(line, x)
"""
)

COEFFICIENT = Range(-1e12, 1e12, (-10, 10))
ONE_DESIGN = {"fixed": "Fixed: drawn once", "random": "Random: redrawn"}
ANY_DESIGN = ONE_DESIGN | {"both": "Both"}
FIXED_ONLY, RANDOM_ONLY = ({design: label} for design, label in ONE_DESIGN.items())
HANCK = "Hanck, Arnold, Gerber and Schmelzer, Introduction to Econometrics with R"
HEAVY_TAILS = Preset("Heavy tails: Cauchy noise", {"noise": "cauchy", "n": 30})
SMALL_SAMPLE = Preset("Small sample: n = 10", {"n": 10, "textbook": True})


class Typed(NamedTuple):
    model: Model
    given: Mapping[str, expressions.Expr]  # what its further names stand for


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


def processes(setup: Setup) -> dict[str, LineProcess]:
    """By design. "Both" is the fixed design alone when x is not random."""
    designs = [setup["design"]]
    if designs == ["both"]:
        designs = ["fixed", "random"] if isinstance(setup["x"], RandomX) else ["fixed"]
    values = {key: setup[key] for key in ("n", "beta0", "beta1", "sigma", "x", "noise")}
    offset = setup.values.get("x_offset", 0.0)
    found = {design: LineProcess(**values, fixed=design == "fixed", x_offset=offset) for design in designs}
    for process in found.values():
        process.check()
    return found


@lru_cache(maxsize=64)
def _under_design(text: str, fixed: bool) -> Model:
    model = parse(text)
    statements = (
        replace(one, fixed=fixed) if isinstance(one, Definition) and one.name == "x" else one
        for one in model.statements
    )
    return replace(model, statements=tuple(statements))


@lru_cache(maxsize=8)
def _bound(text: str, fixed: bool, given: tuple[tuple[str, expressions.Expr], ...]) -> tuple[Process, Measurement]:
    """Kept, since a new seed, m or view changes nothing in it."""
    bound = bind(_under_design(text, fixed), given=dict(given))
    return bound.process, bound.measurement([(one.name, one.value) for one in bound.watched])


def cells(
    setup: Setup, model: str = PROCESS + FIT, noise_factor: float = 1.0, **numbers: float
) -> list[Cell[LineProcess]]:
    """One for each design. `numbers` are further names in the model, which scales σ by at most `noise_factor`."""
    settings = {one.key: setup[one.key] for one in setup.own_params if isinstance(one, Number) and not one.display}
    numbers = settings | numbers
    if isinstance(setup["x"], RandomX):
        numbers["mean_x"], numbers["sd_x"] = setup["x"].moments()
    given: dict[str, expressions.Expr] = {name: expressions.Number(value, name) for name, value in numbers.items()}
    given |= {"X": setup["x"].expression("x"), "NOISE": setup["noise"].expression("noise")}
    given["NEW_NOISE"] = setup["noise"].expression("new")
    found = []
    for design, process in processes(setup).items():
        process.check_rounding(noise_factor=noise_factor)
        source, measure = _bound(model, process.fixed, tuple(given.items()))
        typed = Typed(_under_design(model, process.fixed), given)
        found.append(Cell(design, source, measure, setup["seed"], process, origin=typed))
    return found


def is_class_process(process: LineProcess) -> bool:
    return process == LineProcess(30, 1, 5, 1, ClassX(), NormalNoise(), fixed=True)


def design_title(cell: Cell[LineProcess]) -> str:
    return "Fixed x" if cell.process.fixed else "Random x"
