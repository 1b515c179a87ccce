"""The linear functions that reach across rows: what each does to values, and what it does to weights.

Arrays have the shape (groups, times). Since Σ weight·f(x) is Σ f′(weight)·x, a weighted sum can be carried back to
the draws.
"""

from collections.abc import Sequence

import numpy as np

from simcore.engine.arrays import Floats
from simcore.engine.cancellation import raise_if_cancelled
from simcore.model.arithmetic import accumulate, stationary_start

Factors = Sequence[tuple[int, Floats]]


def _recursion(values: Floats, factors: Factors) -> Floats:
    """Each value plus the factors times the earlier results."""
    result = np.array(values, order="C")
    if len(factors) == 1 and factors[0][0] == 1 and not factors[0][1].ndim:
        return accumulate(result, float(factors[0][1]))
    for time in range(result.shape[1]):
        raise_if_cancelled()
        for back, factor in factors:
            if time >= back:
                result[:, time] += (factor[:, time] if factor.ndim else factor) * result[:, time - back]
    return result


def _on_start(factors: Factors, shape: tuple[int, ...]) -> Floats:
    """At each time, the factor of the value that stands for all times before the first."""
    return sum((factor * (np.arange(shape[1]) < back) for back, factor in factors), np.zeros(shape))


def _first_scaled(values: Floats, factors: Factors) -> Floats:
    return values * np.where(np.arange(values.shape[1]), 1, stationary_start(float(factors[0][1])))


def _shifted(values: Floats, steps: int, fill: float = 0.0) -> Floats:
    """Later by so many steps, or earlier if they are negative."""
    padded = np.pad(values, ((0, 0), (abs(steps), abs(steps))), constant_values=fill)
    return padded[:, abs(steps) - steps :][:, : values.shape[1]]


def applied(operation: str, factors: Factors, args: Sequence[Floats]) -> Floats:
    first = args[0]
    match operation:
        case "total":
            return np.full(first.shape, first.sum())
        case "group_mean":
            return np.broadcast_to(first.mean(axis=1, keepdims=True), first.shape)
        case "cumsum":
            return first.cumsum().reshape(first.shape)
        case "ar1":
            return _recursion(_first_scaled(first, factors), factors)
        case "recursion":
            return _recursion(first + _on_start(factors, first.shape) * args[1][:, :1], factors)
    steps = factors[0][0]
    lagged = _shifted(first, steps)
    lagged[:, steps - 1 : steps] = args[1][:, :1] if len(args) > 1 else 0
    return lagged


def carried_back(operation: str, factors: Factors, weights: Floats) -> list[Floats]:
    """The weights on each of its arguments."""
    at_first = np.arange(weights.shape[1]) == 0
    match operation:
        case "total" | "group_mean":
            return [applied(operation, factors, [weights])]
        case "cumsum":
            return [weights.ravel()[::-1].cumsum()[::-1].reshape(weights.shape)]
        case "lag":
            steps = factors[0][0]
            return [_shifted(weights, -steps), _shifted(weights, 1 - steps) * at_first]
    turned = [(back, _shifted(factor, -back)[:, ::-1] if factor.ndim else factor) for back, factor in factors]
    moved = _recursion(weights[:, ::-1], turned)[:, ::-1]
    if operation == "ar1":
        return [_first_scaled(moved, factors)]
    return [moved, (_on_start(factors, weights.shape) * moved).sum(axis=1, keepdims=True) * at_first]


def variances(operation: str, factors: Factors, args: Sequence[Floats]) -> Floats | None:
    """From those of its arguments, if these are independent between rows and of each other."""
    if operation == "cumsum":
        return applied(operation, factors, args)
    if operation not in ("ar1", "recursion") or [back for back, _ in factors] != [1]:
        return None
    squares = [(1, factors[0][1] ** 2)]
    if operation == "ar1":
        return _recursion(_first_scaled(_first_scaled(args[0], factors), factors), squares)
    return applied(operation, squares, args)
