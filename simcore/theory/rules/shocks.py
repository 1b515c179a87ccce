"""A draw as a polynomial: its mean plus its spread times a standard shock, wherever its law allows that."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from simcore.engine.arrays import Floats
from simcore.model.expressions import Draw, Varies
from simcore.model.laws import LAWS
from simcore.theory.rules.polynomials import ONE, ZERO, Chosen, Polynomial, Shock, digest, number, of_atom, streams_of


def _of_beta(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    skewness = 2 * (b - a) * np.sqrt(a + b + 1) / ((a + b + 2) * np.sqrt(a * b))
    return skewness, 6 * ((a - b) ** 2 * (a + b + 1) - a * b * (a + b + 2)) / (a * b * (a + b + 2) * (a + b + 3))


def _of_lognormal(mu: Floats, sd: Floats) -> tuple[Floats, Floats]:
    w = np.exp(sd**2)
    return (w + 2) * np.sqrt(np.expm1(sd**2)), w**4 + 2 * w**3 + 3 * w**2 - 6


def _of_binomial(size: Floats, p: Floats) -> tuple[Floats, Floats]:
    variance = size * p * (1 - p)
    return (1 - 2 * p) / np.sqrt(variance), (1 - 6 * p * (1 - p)) / variance


# The law → its skewness and its excess kurtosis, which are NaN where they do not exist
SHAPES: Mapping[str, Callable[..., tuple[Any, Any]]] = {
    "normal": lambda mean, sd: (0, 0),
    "uniform": lambda low, high: (0, -1.2),
    "laplace": lambda centre, scale: (0, 3),
    "exponential": lambda rate: (2, 6),
    "gamma": lambda shape, rate: (2 / np.sqrt(shape), 6 / shape),
    "chisq": lambda df: (np.sqrt(8 / df), 12 / df),
    "t": lambda df: (np.where(df > 3, 0, np.nan), np.where(df > 4, 6 / (df - 4), np.nan)),
    "poisson": lambda mean: (1 / np.sqrt(mean), 1 / mean),
    "geometric": lambda p: ((2 - p) / np.sqrt(1 - p), 6 + p**2 / (1 - p)),
    "beta": _of_beta,
    "lognormal": _of_lognormal,
    "binomial": _of_binomial,
}
SYMMETRIC = ("normal", "uniform", "laplace", "t", "cauchy")
_NORMAL_MOMENTS = (0, 1, 0, 3, 0, 15, 0, 105, 0, 945, 0, 10395, 0, 135135, 0, 2027025)


def centre_and_scale(law: str, numbers: Sequence[Floats]) -> tuple[Floats, Floats]:
    """By which a draw is standardised: its mean and its sd, or 0 and 1 for one that does not exist."""
    mean, sd = LAWS[law].moments(*numbers)
    return np.where(np.isfinite(mean), mean, 0.0), np.where(np.isfinite(sd), sd, 1.0)


def standard_shock(law: str, stream: str, level: Varies, numbers: Sequence[Floats] = ()) -> Polynomial:
    """`numbers` are the arguments of its law, if they are not the usual ones."""
    numbers = numbers or [np.asarray(parameter.default, float) for parameter in LAWS[law].parameters]
    mean, sd = LAWS[law].moments(*numbers)
    skewness, kurtosis = SHAPES[law](*numbers) if law in SHAPES else (math.nan, math.nan)
    moments = []
    for moment in _NORMAL_MOMENTS if law == "normal" else (0 * mean, 1 + 0 * sd, skewness, kurtosis + 3):
        if not np.isfinite(moment).all():
            break
        moments.append(number(moment))
    shock = Shock(
        key=digest(law, stream, *numbers),
        streams=frozenset([stream]),
        levels=frozenset([level]),
        varies=level,
        is_alike=not any(np.ndim(value) for value in numbers),
        law=law,
        stream=stream,
        numbers=tuple(numbers),
        moments=tuple(moments),
    )
    return of_atom(shock)


def chosen(stream: str, level: Varies, values: Floats, shares: Floats | None, is_replaced: bool = True) -> Polynomial:
    """Without `shares`, each of the values is as likely as any other."""
    blank = Chosen(
        key="",
        streams=frozenset([stream]),
        levels=frozenset([level]),
        varies=level,
        is_local=is_replaced,
        stream=stream,
        values=values,
        shares=np.full(len(values), 1 / len(values)) if shares is None else shares / shares.sum(),
        is_replaced=is_replaced,
    )
    return blank.with_values(values)


def _given_its_arguments(draw: Draw, args: Sequence[Polynomial]) -> Polynomial:
    """For a law whose shape changes with what is random."""
    level, atoms = draw.level & Varies.ROW, [atom for arg in args for atom in arg.atoms]
    moments: tuple[Polynomial, ...] = ()
    match draw.law, args:
        case "bernoulli", [chance]:
            moments = (chance,)
        case "poisson", [mean]:
            moments = (mean, mean * mean + mean)
        case "binomial", [size, chance]:
            moments = (size * chance, size * chance * (ONE - chance + size * chance))
    shock = Shock(
        key=digest(draw.law, draw.stream, *(arg.key for arg in args)),
        streams=streams_of(atoms) | {draw.stream},
        levels=frozenset([level]).union(*(atom.levels for atom in atoms)),
        varies=level,
        args=tuple(args),
        is_local=all(atom.is_local for atom in atoms),
        is_alike=all(arg.is_alike for arg in args),
        is_binary=draw.law == "bernoulli",
        law=draw.law,
        stream=draw.stream,
        moments=moments,
    )
    return of_atom(shock)


def drawn(draw: Draw, args: Sequence[Polynomial], function: Callable[[str, Polynomial], Polynomial]) -> Polynomial:
    """For a law that takes no list. `function` applies exp or reciprocal."""
    law, stream, level = draw.law, draw.stream, draw.level & Varies.ROW
    numbers = [arg.fixed for arg in args if arg.fixed is not None]
    match law, args:
        case "normal" | "cauchy", [centre, scale]:
            return centre + scale * standard_shock(law, stream, level)
        case "laplace", [centre, scale]:
            return centre + scale.times(math.sqrt(2)) * standard_shock(law, stream, level)
        case "uniform", [low, high]:
            return (low + high).times(0.5) + (high - low).times(12**-0.5) * standard_shock(law, stream, level)
        case "exponential", [rate]:
            return function("reciprocal", rate) * (ONE + standard_shock(law, stream, level))
        case "lognormal", [mu, sd] if mu and sd.fixed is not None:
            return function("exp", mu) * drawn(draw, [ZERO, sd], function)
        case "bernoulli", [chance] if chance.fixed is not None and not chance.fixed.ndim:
            return chosen(stream, level, np.array([0.0, 1.0]), np.array([1 - chance.fixed, chance.fixed]))
    if law == "bernoulli" or len(numbers) < len(args):
        return _given_its_arguments(draw, args)
    middle, size = centre_and_scale(law, numbers)
    return number(middle) + standard_shock(law, stream, level, numbers).times(size)
