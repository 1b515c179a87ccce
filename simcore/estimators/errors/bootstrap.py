"""The pairs and wild bootstraps of each sample in a batch. Each sample's resamples have a generator of their own."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from simcore.engine.arrays import Floats, dot
from simcore.engine.cancellation import raise_if_cancelled
from simcore.estimators.batch import Batch
from simcore.estimators.errors.sandwich import Sandwich
from simcore.estimators.kernels.solution import Solution
from simcore.estimators.matrices import along, diagonal, inverse_root, solved
from simcore.estimators.rows import Rows

INFINITE = 1e40  # stands for the estimate of a resample whose outcomes separate
_AT_ONCE = 2**19  # numbers
_WELL_SPREAD = 1e-3  # the least sum of squares at which the normal equations keep 12 digits; the sample's own are all 1
_MOST_PRODUCTS = 2_000_000
_TIE = 1e-9


def _of_sample(values: NDArray[Any], index: int) -> NDArray[Any]:
    return values[index if len(values) > 1 else 0]


def _generator(batch: Batch, index: int, purpose: str) -> Generator:
    raise_if_cancelled()
    assert batch.sample.streams is not None
    return batch.sample.streams.of_replication(index, purpose)


def _portions(count: int, numbers_each: int) -> Iterator[int]:
    """How many resamples to take at a time."""
    most = max(_AT_ONCE // max(numbers_each, 1), 1)
    for start in range(0, count, most):
        raise_if_cancelled()
        yield min(most, count - start)


def times_drawn(drawn: NDArray[np.intp]) -> Floats:
    """How often each resample holds each unit, given the units that it drew. Both have the shape (resamples, units)."""
    places = drawn + drawn.shape[1] * np.arange(len(drawn))[:, None]
    return np.bincount(places.ravel(), minlength=places.size).reshape(places.shape).astype(float)


def shifts_of(equations: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """How far resamples move the loads on an orthonormal basis, and for which of them that can be trusted.

    `equations` are the products of that basis with itself and then with the residuals, summed over a resample.
    """
    products = equations[..., :-1]
    root = inverse_root(products, least=np.full(products.shape[-1], _WELL_SPREAD))
    is_sound = np.all(diagonal(root) > 0, axis=-1) & (np.einsum("...ij,...ij->...", root, root) < 1 / _WELL_SPREAD)
    return solved(root, equations[..., -1]), is_sound


class Pairs:
    """The estimates of resamples of whole rows, or of whole clusters, from those that the fit uses."""

    def __init__(self, rows: Rows, solution: Solution, fit: Sandwich, kernel: Callable[[Rows], Solution]) -> None:
        self._rows = rows
        self._solution = solution
        self._fit = fit
        self._kernel = kernel
        self._terms = range(len(rows.problem.regressors) + rows.problem.intercept)

    def _times(self, index: int, count: int) -> Iterator[Floats]:
        """How often each resample of that sample holds each row, for some of them at a time."""
        generator = _generator(self._rows.batch, index, "pairs")
        is_used = _of_sample(self._rows.ones, index) > 0
        clusters = _of_sample(np.atleast_2d(self._fit.clusters.codes), index) if self._fit.clusters else None
        is_present = is_used if clusters is None else np.bincount(clusters, is_used) > 0
        units = max(int(is_present.sum()), 1)
        places = np.maximum(np.cumsum(is_present) - 1, 0)  # of each unit, among those that are present
        for size in _portions(count, self._rows.n):
            times = times_drawn(generator.integers(units, size=(size, units)))
            if clusters is not None:
                yield times[:, places[clusters]]
            else:
                yield times if is_used.all() else times[:, places]

    def _refitted(self, index: int, times: Floats) -> Floats:
        """By the method's own kernel, in the shape (resamples, terms). `times` has a column for each row."""
        batch = Batch(self._rows.batch.sample.part(index, index + 1))
        estimates = []
        for part in np.array_split(times, -(-times.size * len(self._terms) // _AT_ONCE)):
            if len(part):
                fit = self._kernel(Rows(self._rows.problem, batch, part))
                sides = [fit.infinite(term) for term in self._terms]
                values = [np.where(sides[j] != 0, INFINITE * sides[j], fit.coefficient(j)) for j in self._terms]
                estimates.append(np.column_stack(values))
        return np.concatenate(estimates)

    def by_refitting(self, count: int) -> Floats:
        """For any method, in the shape (replications, resamples, terms)."""
        estimates = np.empty((self._rows.batch.sample.count, count, len(self._terms)))
        for index, own in enumerate(estimates):
            own[:] = np.concatenate([self._refitted(index, times) for times in self._times(index, count)])
        return estimates

    def _equations(self, index: int, count: int) -> Floats:
        """Of each resample of that sample, as `shifts_of` takes them."""
        basis, residuals = _of_sample(self._solution.basis, index), _of_sample(self._fit.residuals(), index)
        width = len(basis)
        products = (basis[:, None] * np.vstack([basis, residuals])).reshape(-1, self._rows.n)
        sums = np.concatenate([times @ products.T for times in self._times(index, count)])
        # A column of zeros, as for a level that is absent, is no cause for doubt.
        return sums.reshape(count, width, -1) + np.eye(width, width + 1) * ~basis.any(axis=1, keepdims=True)

    def by_updating(self, count: int) -> Floats:
        """The same for least squares, whose normal equations are sums over the units."""
        solution, width, samples = self._solution, len(self._terms), self._rows.batch.sample.count
        if self._rows.effects or width * width * max(self._rows.n, count) > _MOST_PRODUCTS:
            return self.by_refitting(count)
        shifts, is_sound = np.empty((samples, count, width)), np.empty((samples, count), bool)
        for some in np.array_split(range(samples), min(samples, -(-8 * shifts.size * width // _AT_ONCE))):
            shifts[some], is_sound[some] = shifts_of(np.stack([self._equations(index, count) for index in some]))
        observed = np.column_stack([solution.coefficient(term) for term in self._terms])
        directions = np.stack([along(solution.basis, solution.weights(term)) for term in self._terms], axis=-1)
        estimates = observed[:, None] + shifts @ directions
        for index in np.flatnonzero(~is_sound.all(axis=1)).tolist():
            is_doubtful = iter(~is_sound[index])
            doubtful = [times[np.fromiter(is_doubtful, bool, len(times))] for times in self._times(index, count)]
            estimates[index, ~is_sound[index]] = self._refitted(index, np.concatenate(doubtful))
        return estimates


def _share_below_zero(estimates: Floats) -> Floats:
    """The share whose quantile is 0."""
    is_below, is_above = estimates <= 0, estimates > 0
    below, count = is_below.sum(axis=1), np.isfinite(estimates).sum(axis=1)
    last, following = (
        np.max(estimates, axis=1, where=is_below, initial=-np.inf),
        np.min(estimates, axis=1, where=is_above, initial=np.inf),
    )
    return np.where(below > 0, below - 1 + last / (last - following), 0) / np.where(count > 1, count - 1, np.nan)


def percentile_p(estimates: Floats) -> Floats:
    """1 less the level at which the percentile interval just reaches 0. It is 0 if all lie on one side."""
    return np.minimum(2 * np.minimum(_share_below_zero(estimates), _share_below_zero(-estimates)), 1)


def wild_p(batch: Batch, fit: Sandwich, influence: Floats, estimate: Floats, count: int) -> Floats:
    """From random signs on the residuals of the fit without this term, on the robust or clustered t."""
    residuals = fit.residuals()
    restricted = residuals + influence * (estimate / dot(influence, influence))[:, None]
    basis = fit.basis_with_effects(fit.clusters)

    def by_unit(stack: Floats, factors: Floats) -> Floats:
        return fit.clusters.sums_of_columns(stack, factors) if fit.clusters else stack * factors[:, None]

    # With the signs v, the estimate is v·direct, and the units' scores are v∘direct less what the new fit takes up.
    direct = by_unit(influence[:, None], restricted)[:, 0]
    loads, taken_up = by_unit(basis, restricted), by_unit(basis, influence)
    scores = by_unit(influence[:, None], residuals)[:, 0]
    observed = estimate**2 / dot(scores, scores)
    units, as_extreme = direct.shape[1], np.zeros(batch.sample.count)
    for index in range(len(as_extreme)):
        generator, own = _generator(batch, index, "wild"), _of_sample(direct, index)
        for size in _portions(count, units):
            bits = np.unpackbits(
                generator.integers(256, size=-(-size * units // 8), dtype=np.uint8), count=size * units
            )
            signs = (1 - 2 * bits.view(np.int8)).reshape(size, units).astype(float)
            scores = signs * own - (signs @ _of_sample(loads, index).T) @ _of_sample(taken_up, index)
            least = (1 - _TIE) * _of_sample(observed, index) * dot(scores, scores)
            as_extreme[index] += np.count_nonzero((signs @ own) ** 2 >= least)
    return np.where(np.isfinite(observed), (1 + as_extreme) / (1 + count), np.nan)
