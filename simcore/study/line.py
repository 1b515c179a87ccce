"""The settings that experiments share, and the cells and theory that follow from them."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

from simcore.engine.arrays import Columns, Floats
from simcore.engine.cells import Cell
from simcore.engine.streams import fixed_x
from simcore.estimators.line import coefficients
from simcore.model.process import Process
from simcore.numbers import Range, percent
from simcore.study.experiment import Preset, Setup
from simcore.study.settings import Choice, Flag, LawParam, Number, Param
from simcore.theory.distributions import t_critical
from simcore.theory.line import SamplingLaw, coefficient_laws, with_higher_moments
from simcore.theory.noise_laws import NOISE_LAWS, NormalNoise
from simcore.theory.x_laws import X_LAWS, ClassX, RandomX

MAX_N = 1_000_000
COEFFICIENT = Range(-1e12, 1e12, (-10, 10))
ONE_DESIGN = {"fixed": "Fixed: drawn once", "random": "Random: redrawn"}
ANY_DESIGN = ONE_DESIGN | {"both": "Both"}
RANDOM_ONLY = {"random": ONE_DESIGN["random"]}
HANCK = "Hanck, Arnold, Gerber and Schmelzer, Introduction to Econometrics with R"

BINS = Number("bins", "Bins", 50, Range(5, 500, (10, 100), whole=True), display=True, shared=True)
LOG_M = Flag("log", "Log axis for m", True, display=True, shared=True)
TEXTBOOK = Flag("textbook", "Large-sample formula too", False, display=True, shared=True)
TEXTBOOK_LABEL = "Large-sample formula"

HEAVY_TAILS = Preset("Heavy tails: Cauchy noise", {"noise": "cauchy", "n": 30})
SMALL_SAMPLE = Preset("Small sample: n = 10", {"n": 10, "textbook": True})


def process_params(
    n: int = 1000,
    beta: tuple[float, float] = (5.5, 2.2),
    sigma: float = 3,
    x: str = "exponential(2)",
    design: str = "both",
    typical_n: tuple[int, int] = (3, 2000),
    designs: dict[str, str] = ANY_DESIGN,
) -> list[Param]:
    params = [
        Number("n", "Sample size n", n, Range(3, MAX_N, typical_n, whole=True, log=True), follows_x=True),
        Number("beta0", "Intercept β₀", beta[0], COEFFICIENT, symbol="β₀"),
        Number("beta1", "Slope β₁", beta[1], COEFFICIENT, symbol="β₁"),
        Number("sigma", "Noise size σ", sigma, Range(1e-9, 1e12, (0.1, 10)), symbol="σ"),
        LawParam("x", "Law of x", x, X_LAWS),
        LawParam("noise", "Noise law", "normal", NOISE_LAWS),
        Choice("design", "Design", design, designs),
    ]
    return [replace(param, in_words=True) for param in params]


def altered(params: list[Param], key: str, **changes: Any) -> list[Param]:
    return [replace(param, **changes) if param.key == key else param for param in params]


def random_law_params(
    n: int, beta: tuple[float, float], sigma: float, design: str, designs: dict[str, str]
) -> list[Param]:
    """For a model that needs the mean and spread of x's law, and one more degree of freedom."""
    params = process_params(n, beta, sigma, "normal(0,1)", design, designs=designs)
    params = altered(params, "n", range=Range(4, MAX_N, (4, 500), whole=True, log=True))
    return altered(params, "x", families={name: law for name, law in X_LAWS.items() if issubclass(law, RandomX)})


def two_regressor_params(rho: float, n: int, beta: tuple[float, float, float], sigma: float) -> list[Param]:
    return [
        Number("rho", "x with z, ρ", rho, Range(-0.9999, 0.9999, (0, 0.99)), symbol="ρ", in_words=True),
        Number("beta2", "Slope of z, β₂", beta[2], COEFFICIENT, symbol="β₂", in_words=True),
        *random_law_params(n, beta[:2], sigma, "random", RANDOM_ONLY),
    ]


def processes(setup: Setup, **parts: Any) -> dict[str, Process]:
    """By design. "Both" is the fixed design alone when x is not random."""
    designs = [setup["design"]]
    if designs == ["both"]:
        designs = ["fixed", "random"] if isinstance(setup["x"], RandomX) else ["fixed"]
    values = {key: setup[key] for key in ("n", "beta0", "beta1", "sigma", "x", "noise")}
    found = {design: Process(**values, **parts, fixed=design == "fixed") for design in designs}
    for process in found.values():
        process.check()
    return found


def design_cells(setup: Setup, measure: Callable[..., Columns] = coefficients, **parts: Any) -> list[Cell[Process]]:
    """`parts` are further fields of the Process."""
    return [Cell(design, process, setup["seed"], measure) for design, process in processes(setup, **parts).items()]


def class_params(designs: dict[str, str] = ONE_DESIGN) -> list[Param]:
    """The process behind the class sample."""
    return process_params(30, (1, 5), 1, "class30", "fixed", (3, 120), designs)


def is_class_process(process: Process) -> bool:
    return process == Process(30, 1, 5, 1, ClassX(), NormalNoise(), fixed=True)


def t_constant(setup: Setup, coefficients: int = 2) -> dict[str, tuple[float, str]]:
    """For a recipe."""
    df = setup["n"] - coefficients
    return {
        "critical": (t_critical(setup["level"], df), f"the two-sided {percent(setup['level'])} point of t on {df} df")
    }


def level_param(default: float, label: str = "Level") -> Number:
    return Number("level", label, default, Range(0.001, 0.999999, (0.5, 0.99)), display=True)


def design_of(process: Process, seed: int) -> Floats | None:
    """The fixed values of x, or None if they are redrawn."""
    return fixed_x(process, seed) if process.fixed else None


@lru_cache(maxsize=32)
def laws_of(cell: Cell[Process]) -> dict[str, SamplingLaw]:
    return coefficient_laws(cell.process, design_of(cell.process, cell.seed))


@lru_cache(maxsize=8)
def full_laws_of(cell: Cell[Process]) -> dict[str, SamplingLaw]:
    """With the skewness and kurtosis that `laws_of` leaves out for random x."""
    return {name: with_higher_moments(cell.process, name, law) for name, law in laws_of(cell).items()}


def design_title(cell: Cell[Process]) -> str:
    return "Fixed x" if cell.process.fixed else "Random x"
