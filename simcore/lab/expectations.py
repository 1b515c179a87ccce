"""What is known of each watched number before the run: its theory, its moments, and an axis that will hold it."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from simcore.engine.arrays import Columns, Floats, joined
from simcore.engine.cells import Cell, compute_block
from simcore.estimators.measurement import BoundModel, Watched
from simcore.figure.report import Limits
from simcore.lab.counting import infinite_coefficient
from simcore.lab.settings import column_of
from simcore.model.evaluation import constant
from simcore.panels.histograms import view_of
from simcore.theory.predictions import Prediction, SamplingLaw, Tails
from simcore.theory.rules import predict
from simcore.theory.tails import TailIndex

_PILOT, _PILOT_NUMBERS = 256, 40_000_000
_FEW = 12  # different values, each of which gets a bar of its own


class Expected(NamedTuple):
    watched: Watched
    truth: float | None  # if it is the same in every sample
    truth_tail: float  # it has moments below this order
    prediction: Prediction
    law: SamplingLaw
    view: Limits
    bounds: Limits = (-np.inf, np.inf)  # that it cannot pass
    atom: float | None = None  # a value that it often takes exactly, as the lasso does 0
    centre: float = 0.0  # about where its values lie
    typical_truth: float = 0.0
    uses_normal: bool = False  # for its intervals, although its fit would use t

    @property
    def title(self) -> str:
        return f"{self.watched.fit}: {self.watched.name}" if self.watched.fit else self.watched.name


def _pilot(cell: Cell[BoundModel]) -> Columns:
    """From a stream of its own, so that no axis follows the run."""
    pilot, blocks, done = replace(cell, stream="pilot"), [], 0
    while done < min(max(_PILOT_NUMBERS // (cell.source.cost * cell.width), 16), _PILOT):
        blocks.append(compute_block(pilot, block := pilot.block_of(done)))
        done = block.stop
    return joined(blocks)


def _middle(values: Floats) -> float:
    values = values[np.abs(values) < 1e150]
    return float(np.median(values)) if len(values) else 0.0


def _view(values: Floats) -> tuple[Limits, float]:
    """Limits, and a typical error."""
    values = values[np.abs(values) < 1e150]
    if not len(values):
        return (-1, 1), 0.25
    low, high = np.quantile(values, [0.1, 0.9]).tolist()
    if len(np.unique(values)) <= _FEW or high - low <= 1e-12 * abs(high):
        low, high = float(values.min()), float(values.max())
        margin = 0.25 * (high - low if high - low > 1e-12 * abs(high) else abs(high) or 1)
        return (low - margin, high + margin), margin
    spread = (high - low) / 2.56
    least, most = float(values.min()) - 1.2 * spread, float(values.max()) + 1.2 * spread
    return (max(low - 3 * spread, least), min(high + 3 * spread, most)), spread


@lru_cache(maxsize=48)
def expectations(cell: Cell[BoundModel]) -> list[Expected]:
    model, found = cell.process, []
    predictions, tail_index = (
        [predict(model, one.value, cell.seed) for one in model.watched],
        TailIndex(model, cell.seed),
    )
    varying = any(one.truth and constant(one.truth) is None for one in model.watched)
    pilot = _pilot(cell) if varying or not all(prediction.shape for prediction in predictions) else {}
    for watched, prediction in zip(model.watched, predictions, strict=True):
        truth = constant(watched.truth) if watched.truth else None
        is_infinite = infinite_coefficient(model, watched) and pilot[column_of(watched, "infinite")].any()
        tails = Tails(0 if is_infinite else tail_index(watched.value))
        law = SamplingLaw(truth or 0.0, tails, prediction.mean, prediction.variance, 1.0, prediction.shape)
        bounds, atom = (-np.inf, np.inf), None
        if prediction.shape:
            view, spread = view_of(law), float(np.diff(prediction.shape.central(0.68))[0]) / 2
        else:
            view, spread = _view(pilot[column_of(watched)])
            values, counts = np.unique(pilot[column_of(watched)], return_counts=True)
            if len(values) > _FEW:
                bounds = tail_index.bounds(watched.value)
                atom = float(values[counts.argmax()]) if counts.max() > 3 else None
        truth_tail = tail_index(watched.truth or watched.value)
        centre = prediction.shape.at(0.5) if prediction.shape else _middle(pilot[column_of(watched)])
        typical = _middle(pilot[column_of(watched, "truth")]) if watched.truth and truth is None else truth or 0.0
        law = replace(law, spread=spread)
        found.append(Expected(watched, truth, truth_tail, prediction, law, view, bounds, atom, centre, typical))
    return found
