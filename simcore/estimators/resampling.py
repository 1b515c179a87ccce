"""A model of observed data, and the ways to draw samples like it."""

import threading
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
from numpy.random import Generator

from simcore.engine.arrays import Columns, Floats, centred, dot
from simcore.engine.sample import Sample
from simcore.engine.streams import BlockStreams, uniform
from simcore.estimators.linear import Design, MultipleFit
from simcore.estimators.observed import Regression
from simcore.model.datasets import Dataset

Method = Literal["pairs", "residual", "wild", "permutation"]
_FITTING = threading.Lock()  # so that a pool's threads do not all fit a large data set at once
_LARGEST_T = 1e15


@dataclass(frozen=True)
class Specification:
    data: Dataset
    degree: int = 1
    intercept: bool = True

    @property
    def fit(self) -> Regression:
        with _FITTING:
            return _fit(self)


@lru_cache(maxsize=5)
def _fit(model: Specification) -> Regression:
    return Regression(model.data.regressors, model.data.y, model.degree, model.intercept)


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

    @property
    def n(self) -> int:
        return len(self.model.data.y)

    @property
    def cost(self) -> int:
        return self.n * (len(self.model.data.names) - 1) * self.model.degree

    @property
    def observed(self) -> tuple[str, ...]:
        return ("x", "y", *(f"x{i}" for i in range(2, len(self.model.data.names))))

    def noise(self) -> Floats:
        """What is drawn from. Residuals are enlarged by √(n/df), since fitting has shrunk them."""
        fit = self.model.fit
        if self.method == "permutation":  # the residuals of the model without the term (Freedman and Lane 1983)
            w = fit.design.weights(fit.contrasts[self.term])
            return fit.residuals + fit.estimates[self.term] / dot(w, w) * w
        residuals = centred(fit.residuals) if self.method == "residual" else fit.residuals
        return residuals * np.sqrt(self.n / max(fit.df, 1))

    def draw(self, streams: BlockStreams, whole: bool = True) -> Sample:
        data, n = self.model.data, self.n
        regressors: list[Floats] = [column[None] for column in data.regressors.values()]
        luck = streams.fresh("rows", _shuffled if self.method == "permutation" else uniform, n)
        if self.method == "pairs":
            rows = (luck * n).astype(np.intp)
            y, regressors = data.y[rows], [column[0][rows] for column in regressors]
        elif self.method == "permutation":
            noise = self.noise()
            y = noise[luck.astype(np.intp)]
            if self.flips:
                y[streams.fresh("signs", uniform, n) < 0.5] *= -1
            y += data.y - noise
        else:
            noise = self.noise()
            y = noise[(luck * n).astype(np.intp)] if self.method == "residual" else np.where(luck < 0.5, noise, -noise)
            y += data.y - self.model.fit.residuals
        return Sample(dict(zip(self.observed, [regressors[0], y, *regressors[1:]], strict=True)), n, self.observed)


@dataclass(frozen=True)
class Refit:
    """`slope` is the coefficient under study."""

    resampler: Resampler
    with_curve: bool = False  # adds what it takes to draw the fitted curve

    def __call__(self, sample: Sample) -> Columns:
        fit, method = self.resampler.model.fit, self.resampler.method
        design, contrast = fit.design, fit.contrasts[self.resampler.term]
        if method == "pairs":
            drawn = [values for name, values in sample.columns.items() if name != "y"]
            design = Design(fit.basis_at(dict(zip(fit.regressors, drawn, strict=True))), fit.intercept)
        again = MultipleFit(design, sample["y"])
        columns = {"intercept": again.value(fit.contrasts[0]) * fit.intercept, "slope": again.value(contrast)}
        if method == "permutation":
            (se,) = design.standard_errors(contrast, again.raw_residuals(), ["classical"])
            columns["t"] = np.clip(columns["slope"] / se, -_LARGEST_T, _LARGEST_T)
        return columns | ({f"basis_{i}": b for i, b in enumerate(again.coefficients)} if self.with_curve else {})
