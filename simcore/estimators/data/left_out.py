"""A fit of observed data without one of its rows."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from simcore.errors import InputError
from simcore.estimators.data.regression import Regression
from simcore.estimators.data.specification import Specification


class LeftOut(NamedTuple):
    row: int  # its number in the file
    place: int  # among the rows that are used
    fit: Regression | None  # unless the other rows do not determine it
    estimates: list[float]  # NaN for any that they do not determine
    why: str = ""  # there is no fit


@lru_cache(maxsize=4)
def left_out(model: Specification, row: int | None) -> LeftOut | None:
    """None unless the model uses that row."""
    if row is None or (place := model.frame.place_of(row)) is None:
        return None
    try:
        fit = model.without(place)
    except InputError as error:
        return LeftOut(row, place, None, _still_determined(model.fit, place), str(error).partition(". ")[0].rstrip("."))
    return LeftOut(row, place, fit, fit.estimates.tolist())


def _still_determined(fit: Regression, place: int) -> list[float]:
    """A row of leverage 1, such as the only one of its level, takes with it just the coefficients that rest on it."""
    if not np.isnan(fit.slack[place]):
        return [math.nan] * len(fit.terms)
    directions = fit.contrasts @ fit.basis.inverse
    rests_on_it = np.abs(directions @ fit.basis.vectors[:, place]) > 1e-9 * np.linalg.norm(directions, axis=1)
    return np.where(rests_on_it, np.nan, fit.estimates).tolist()
