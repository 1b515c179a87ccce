"""The ways to draw samples like the observed one. Where there are clusters, each is taken whole."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
from numpy.random import Generator

from simcore.engine.arrays import Columns, Floats, dot
from simcore.engine.cancellation import raise_if_cancelled
from simcore.engine.sample import Sample
from simcore.engine.streams import BlockStreams, uniform
from simcore.estimators.data.generalised import GeneralisedRegression
from simcore.estimators.data.regression import Regression
from simcore.estimators.data.specification import Specification
from simcore.estimators.effects import Effects
from simcore.estimators.errors.bootstrap import INFINITE, shifts_of, times_drawn
from simcore.lazy import lazy

Method = Literal["pairs", "residual", "wild", "permutation"]
TIMES, NOISE = "`times", "`noise"  # how often each observed row is drawn, and what is added to its fitted value
_LARGEST_T = 1e15
_DEPENDENT = 1e-11
_MOST_PRODUCTS = 2_000_000


def _shuffled(rng: Generator, shape: tuple[int, ...]) -> Floats:
    return rng.permuted(np.broadcast_to(np.arange(float(shape[0]))[:, None], shape), axis=0)


@dataclass(frozen=True)
class Resampler:
    model: Specification
    method: Method
    term: int = 0  # the coefficient that a permutation takes to be zero
    # Whether a permutation also gives random signs. With no intercept to absorb it, the mean of the residuals
    # would survive every shuffle and pass for an effect.
    flips: bool = False

    @lazy
    def n(self) -> int:
        return len(self.model.frame.y)

    @lazy
    def cost(self) -> int:
        return self.n * len(self.model.slopes)

    @lazy
    def _variables(self) -> tuple[str, ...]:
        return ("x", "y", *(f"x{i}" for i in range(2, len(self.model.degrees) + 1)))

    @property
    def observed(self) -> tuple[str, ...]:
        """Unless the model is plain, the rows stay in their places and `weight` says how much each counts."""
        return self._variables if self.model.is_plain else (*self._variables, "weight")

    def _drawn_rows(self, streams: BlockStreams, whole: bool) -> Columns:
        fit, clusters = self.model.fit, self.model.fit.clusters
        units = clusters.size if clusters else self.n
        rows = (streams.fresh("rows", uniform, units) * units).astype(np.intp)
        counts = times_drawn(rows)[:, clusters.codes if clusters else slice(None)]
        if not whole:
            return {TIMES: counts}
        first, *others = fit.regressors.values()
        columns = (values[rows] if self.model.is_plain else values[None] for values in (first, fit.y, *others))
        return dict(zip(self._variables, columns, strict=True)) | {TIMES: counts, "weight": counts * fit.weights}

    def _drawn_noise(self, streams: BlockStreams) -> Floats:
        noise, clusters, n = noise_of(self), self.model.fit.clusters, self.n
        if clusters:
            return np.where(streams.fresh("rows", uniform, clusters.size)[:, clusters.codes] < 0.5, noise, -noise)
        luck = streams.fresh("rows", _shuffled if self.method == "permutation" else uniform, n)
        if self.method == "wild":
            return np.where(luck < 0.5, noise, -noise)
        drawn = noise[(luck * n if self.method == "residual" else luck).astype(np.intp)]
        if self.flips:
            drawn[streams.fresh("signs", uniform, n) < 0.5] *= -1
        return drawn

    def draw(self, streams: BlockStreams, whole: bool = True) -> Sample:
        if self.method == "pairs":
            return Sample(self._drawn_rows(streams, whole), self.n, self.observed)
        fit, columns = self.model.fit, {NOISE: self._drawn_noise(streams)}
        if whole:
            taken = noise_of(self) / fit.root if self.method == "permutation" else fit.residuals
            first, *others = (values[None] for values in fit.regressors.values())
            y = columns[NOISE] / fit.root + (fit.y - taken)
            columns |= dict(zip(self._variables, (first, y, *others), strict=True)) | {"weight": fit.weights[None]}
        return Sample(columns, self.n, self.observed)


@lru_cache(maxsize=8)
def noise_of(resampler: Resampler) -> Floats:
    """What is drawn from, scaled by the root of any weights. Residuals are enlarged, since fitting has shrunk them."""
    fit = resampler.model.fit
    residuals = fit.residuals * fit.root
    if resampler.method == "permutation":  # the residuals of the model without the term (Freedman and Lane 1983)
        w = fit.influence(resampler.term)
        return residuals + fit.estimates[resampler.term] / dot(w, w) * w
    if fit.clusters:
        return residuals * np.sqrt(fit.cluster_factor)
    return (residuals - residuals.mean() * (resampler.method == "residual")) * np.sqrt(fit.n / max(fit.df, 1))


def _triangles(fit: Regression, times: Floats) -> Floats:
    """For each resample, the triangular factor of the basis and then the residuals, under its weights."""
    columns, effects, clusters = np.vstack([fit.basis.vectors, fit.residuals * fit.root]), fit.effects, fit.clusters
    if not effects or (clusters and all(one.nested_in(clusters, fit.weights) for one in effects.groups)):
        return np.asarray(np.linalg.qr((columns * np.sqrt(times)[:, None]).swapaxes(1, 2), mode="r"))
    found = []
    for own in times:  # other rows have other means
        again = Effects(effects.groups, own * fit.weights)
        within = np.array([again.removed_from(again.removed_from(column / fit.root)) for column in columns])
        found.append(np.linalg.qr((within * np.sqrt(own * fit.weights)).T, mode="r"))
    return np.array(found)


def _shifts_by_qr(fit: Regression, times: Floats, directions: Floats) -> Floats:
    count, triangles = len(fit.terms), _triangles(fit, times)
    r, loads = triangles[:, :count, :count], triangles[:, :count, count:]
    full = np.abs(np.diagonal(r, axis1=1, axis2=2)).min(axis=1) > _DEPENDENT
    shifts = np.empty((len(r), len(directions)))
    shifts[full] = np.linalg.solve(r[full], loads[full])[..., 0] @ directions.T
    for place in np.flatnonzero(~full):  # such as one without a rare level, which still has the other coefficients
        left, sizes, right = np.linalg.svd(r[place])
        kept, along = sizes > _DEPENDENT, directions @ right.T
        lost = np.linalg.norm(along[:, ~kept], axis=1) > 1e-7 * np.linalg.norm(along, axis=1)
        shifts[place] = np.where(lost, np.nan, along[:, kept] @ ((left.T @ loads[place])[kept, 0] / sizes[kept]))
    return shifts


def _shifts(fit: Regression, times: Floats, directions: Floats) -> Floats:
    """How far each resample moves each of these combinations of the loads; NaN if it does not determine one."""
    raise_if_cancelled()
    count, vectors = len(fit.terms), fit.basis.vectors
    if fit.effects or vectors.size * (count + 1) > _MOST_PRODUCTS:
        return _shifts_by_qr(fit, times, directions)
    products = vectors[:, None] * np.vstack([vectors, fit.residuals * fit.root])
    solutions, is_sound = shifts_of((times @ products.reshape(-1, fit.n).T).reshape(len(times), count, count + 1))
    shifts = solutions @ directions.T
    if not is_sound.all():
        shifts[~is_sound] = _shifts_by_qr(fit, times[~is_sound], directions)
    return shifts


def _combinations(solutions: Floats, wanted: Floats) -> Floats:
    """Each is undefined only if a coefficient that it uses is, so that a resample may lack a rare level."""
    return np.where(np.isnan(solutions) @ (wanted != 0).T, np.nan, np.nan_to_num(solutions) @ wanted.T)


def _errors(fit: Regression, term: int, noise: Floats, loads: Floats) -> Floats:
    """Of the coefficient in each sample: clustered, or else classical."""
    if fit.effects:
        noise = fit.prepared(noise / fit.root)
    residuals, w = noise - loads @ fit.basis.vectors, fit.influence(term)
    if not fit.clusters:
        return np.sqrt(dot(residuals, residuals) * dot(w, w) / fit.df)
    sums = fit.clusters.sums(residuals * w)
    return np.sqrt(dot(sums, sums) * fit.cluster_factor)


@dataclass(frozen=True)
class Refit:
    """`slope` is the coefficient under study. `limit` is the same, but huge where the outcomes separate."""

    resampler: Resampler
    with_curve: bool = False  # adds what it takes to draw the fitted curve

    def __call__(self, sample: Sample) -> Columns:
        fit, method, term = self.resampler.model.fit, self.resampler.method, self.resampler.term
        directions = np.array([fit.direction(0), fit.direction(term), *(fit.basis.inverse if self.with_curve else ())])
        observed = np.array([fit.estimates[0], fit.estimates[term], *(fit.solution if self.with_curve else ())])
        further: Columns = {}
        if isinstance(fit, GeneralisedRegression):
            wanted = np.array([*fit.contrasts[[0, term]], *(np.eye(len(fit.terms)) if self.with_curve else ())])
            solutions, sides = fit.resampled(sample[TIMES])
            values = _combinations(solutions, wanted)
            side = np.sign(sides @ wanted[1])
            further["limit"] = np.where(side != 0, side * INFINITE, values[:, 1])
        elif method == "pairs":
            values = observed + _shifts(fit, sample[TIMES], directions)
        else:
            loads = sample[NOISE] @ fit.basis.vectors.T
            if method == "permutation":  # the model without the term is what the noise is added to
                observed = observed - directions @ (fit.basis.vectors @ noise_of(self.resampler))
            values = observed + loads @ directions.T
        columns = {"intercept": values[:, 0] * fit.intercept, "slope": values[:, 1], **further}
        if method == "permutation":
            columns["t"] = np.clip(values[:, 1] / _errors(fit, term, sample[NOISE], loads), -_LARGEST_T, _LARGEST_T)
        return columns | {f"basis_{i}": one for i, one in enumerate(values.T[2:])}
