"""Least squares on the regressors that a search keeps: a screen by p-values, or backward elimination by AIC."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from simcore.engine.arrays import Floats, dot
from simcore.engine.cancellation import raise_if_cancelled
from simcore.estimators.fitted import Fitted
from simcore.estimators.kernels.least_squares import MultipleFit
from simcore.estimators.kernels.stacked import StackedDesign, stacked_design
from simcore.estimators.matrices import combined, diagonal, inverse_root
from simcore.estimators.problem import FormulaTerm
from simcore.estimators.rows import Rows
from simcore.model.arithmetic import t_quantile

Mask = NDArray[np.bool_]


class SelectedFit(MultipleFit):
    def __init__(self, rows: Rows, design: StackedDesign, is_dropped: Mask, dropped_value: float) -> None:
        """`is_dropped` has a row for each sample. A dropped term's coefficient is the `dropped_value`."""
        y = rows.prepared(rows.problem.response, from_origin=True)
        super().__init__(design.keeping(~is_dropped), y, rows.origins)
        self._is_dropped = is_dropped
        self._dropped_value = dropped_value

    def is_dropped(self, term: int) -> Mask:
        return self._is_dropped[:, term]

    def _undetermined(self, term: int) -> Floats:
        return np.where(self.is_dropped(term), 0, super()._undetermined(term))

    def coefficient(self, term: int) -> Floats:
        return super().coefficient(term) + np.where(self.is_dropped(term), self._dropped_value, 0)


def _full_fit(whole: Fitted) -> tuple[StackedDesign, MultipleFit]:
    """The fit on all regressors, on a design that can do without some of them."""
    rows, solution = whole.rows, whole.solution
    if isinstance(solution, MultipleFit) and isinstance(solution.design, StackedDesign):
        return solution.design, solution
    columns = [rows.prepared(x, from_origin=True) for x in rows.problem.regressors]
    design = stacked_design(columns, rows.problem.intercept, rows.root if columns else rows.ones)
    return design, MultipleFit(design, rows.prepared(rows.problem.response, from_origin=True))


def screened(rows: Rows, whole: Fitted) -> SelectedFit:
    """It keeps the regressors whose classical p is below the problem's `screen`, and any intercept."""
    design, full = _full_fit(whole)
    critical = -t_quantile(np.array(rows.problem.number("screen") / 2), whole.df)
    errors = np.sqrt(dot(design.directions, design.directions) * (full.rss / whole.df)[:, None])
    estimates = np.transpose(full.coefficients) + design.undetermined.T
    is_dropped = ~(np.abs(estimates) > np.reshape(critical, (-1, 1)) * errors)
    is_dropped[:, : design.intercept] = False
    return SelectedFit(rows, design, is_dropped, dropped_value=np.nan)


class _Elimination:
    """The fit of each sample while its terms go one by one, updated without fitting again."""

    def __init__(self, design: StackedDesign, full: MultipleFit, terms: Sequence[FormulaTerm]) -> None:
        self.estimates = np.transpose(full.coefficients).copy()
        self.rss = full.rss.copy()
        count, width = self.estimates.shape
        self.inverse = np.broadcast_to(design.directions @ design.directions.mT, (count, width, width)).copy()
        self.is_live = diagonal(self.inverse) > 0  # a column that the earlier ones explain is not
        self.columns = np.zeros((len(terms), width), bool)  # of each term
        self.contains = np.zeros((len(terms), len(terms)))
        for place, term in enumerate(terms):
            self.columns[place, [column + design.intercept for column in term.columns]] = True
            self.contains[list(term.within), place] = 1

    @property
    def sizes(self) -> Floats:
        """How many coefficients each term still has, in the shape (replications, terms)."""
        return self.is_live @ self.columns.T.astype(float)

    def increases(self) -> Floats:
        """Of the RSS, if each term went by itself."""
        variances = np.where(self.is_live, diagonal(self.inverse), np.inf)
        increases = (self.estimates**2 / variances)[:, self.columns.argmax(axis=1)]
        for place in np.flatnonzero(self.columns.sum(axis=1) > 1):
            own = self.columns[place]
            root = inverse_root(self.inverse[:, own][:, :, own], least=1e-14 * variances[:, own])
            loads = combined(root, self.estimates[:, own])
            increases[:, place] = dot(loads, loads)
        return increases

    def drop(self, going: Mask) -> None:
        """`going` marks the columns that each sample loses."""
        going = going & self.is_live
        while going.any():
            (samples,) = np.nonzero(going.any(axis=1))
            columns = going[samples].argmax(axis=1)
            covariances = self.inverse[samples, columns]
            estimates = self.estimates[samples, columns]
            variances = self.inverse[samples, columns, columns]
            shares = covariances / variances[:, None]
            self.rss[samples] += estimates**2 / variances
            self.estimates[samples] -= shares * estimates[:, None]
            self.inverse[samples] -= shares[:, :, None] * covariances[:, None]
            going[samples, columns] = self.is_live[samples, columns] = False


def backward_elimination(rows: Rows, whole: Fitted) -> SelectedFit:
    """As R's step: the term goes that lowers AIC most, but none while an interaction that contains it is there."""
    design, full = _full_fit(whole)
    terms = rows.problem.terms
    fit = _Elimination(design, full, terms)
    for _ in range(int(min(rows.problem.number("steps"), len(terms)))):
        raise_if_cancelled()
        sizes = fit.sizes
        changes = np.reshape(rows.count, (-1, 1)) * np.log1p(fit.increases() / fit.rss[:, None]) - 2 * sizes
        is_free = (sizes > 0) & ((sizes > 0) @ fit.contains == 0)
        changes = np.where(is_free & (changes < 0), changes, 0)
        if not changes.any():
            break
        fit.drop(fit.columns[changes.argmin(axis=1)] & changes.any(axis=1, keepdims=True))
    is_dropped = (fit.sizes == 0) @ fit.columns
    selected = SelectedFit(rows, design, is_dropped, dropped_value=0.0)
    # A perfect fit has no AIC, so there is nothing to choose by.
    selected.coefficients = [np.where(full.rss > 0, b, np.nan) for b in selected.coefficients]
    return selected
