"""What is known of each watched number before the run: its theory, its moments, and an axis that will hold it."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from simcore.engine.arrays import Columns, Floats, joined
from simcore.engine.cells import Cell, compute_block
from simcore.engine.draws import Draws
from simcore.figure.report import Limits
from simcore.lab.columns import column_of
from simcore.lab.counting import infinite_coefficient
from simcore.lab.reference import Reference, claim_of, reference_of
from simcore.model.evaluation import constant
from simcore.model.expressions import Varies, call
from simcore.model.functions import varies
from simcore.panels.histograms import view_of
from simcore.program.bound import BoundModel, Watched
from simcore.study.experiment import Progress
from simcore.theory.predictions import Prediction, Rates, SamplingLaw, Tails, Theory, complement
from simcore.theory.rules.theorist import theorist_of
from simcore.theory.tails import TailIndex

_PILOT, _PILOT_EFFORT = 256, 40_000_000
_SMALL_PILOT = 16  # replications, below which their range says little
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
    has_interval: bool = False
    reference: Reference | None = None  # of a test
    claim: Reference | None = None  # the law that it is held against
    label: str = ""  # for its fit, its test or its watch, in place of the name
    term_label: str = ""
    of_error: Prediction = Prediction()  # its distance from a truth that differs between samples
    has_time: bool = True  # for theory that is slow to work out

    @property
    def source(self) -> str:
        """What the screen calls its fit, its test or its watch."""
        return self.label or self.watched.fit or self.watched.name

    @property
    def term(self) -> str:
        return self.term_label or self.watched.name

    @property
    def title(self) -> str:
        return f"{self.source}: {self.term}" if self.watched.fit and not self.watched.is_test else self.source

    def labelled(self, labels: Mapping[str, str]) -> "Expected":
        """`labels` come from the comments of its model."""
        fit, name = self.watched[:2]
        for_term = [labels.get(key, "") for key in (f"watch {fit}.{name}", f"watch {name}")] if fit else []
        own = labels.get(f"watch {fit}", "") if self.watched.is_test else ""
        return self._replace(label=own or labels.get(fit or name, ""), term_label=next(filter(None, for_term), ""))


def _pilot(cell: Cell[BoundModel]) -> Columns:
    """From a stream of its own, so that no axis follows the run. A large model gets few replications."""
    model, pilot = cell.process, replace(cell, stream="pilot")
    have_errors = all(one.fit and model.estimator(one.fit).errors for one in model.watched)
    count = min(max(int(_PILOT_EFFORT / model.effort), 1 if have_errors else 4), _PILOT)
    starts = range(0, count, cell.most)
    return joined([compute_block(pilot, range(start, min(start + cell.most, count))) for start in starts])


def _middle(values: Floats) -> float:
    values = values[np.abs(values) < 1e150]
    return float(np.median(values)) if len(values) else 0.0


def _view(pilot: Columns, watched: Watched) -> tuple[Limits, float]:
    """Limits, and a typical error."""
    values = pilot[column_of(watched)]
    is_small, values = len(values) < _SMALL_PILOT, values[np.abs(values) < 1e150]
    if not len(values):
        return (-1, 1), 0.25
    if is_small and (
        spread := max(_middle(pilot.get(column_of(watched, "se"), 0 * values)), float(np.ptp(values)) / 2)
    ):
        return (_middle(values) - 6 * spread, _middle(values) + 6 * spread), spread
    low, high = np.quantile(values, [0.1, 0.9]).tolist()
    if len(np.unique(values)) <= _FEW or high - low <= 1e-12 * abs(high):
        low, high = float(values.min()), float(values.max())
        margin = 0.25 * (high - low if high - low > 1e-12 * abs(high) else abs(high) or 1)
        return (low - margin, high + margin), margin
    spread = (high - low) / 2.56
    least, most = float(values.min()) - 1.2 * spread, float(values.max()) + 1.2 * spread
    return (max(low - 3 * spread, least), min(high + 3 * spread, most)), spread


def _gives_its_axis(watched: Watched, prediction: Prediction) -> bool:
    """Whether its law is exact, and even about its middle. Any other axis must not move when slow theory arrives."""
    if not prediction.shape or prediction.shape.kind != "exact" or watched.is_test:
        return False
    low, middle, high = prediction.shape.quantile(np.array([0.01, 0.5, 0.99]))
    return bool(abs(low + high - 2 * middle) < 0.01 * (high - low))


def _order_of(prediction: Prediction) -> float:
    """Just above that of the highest moment for which it has an exact value."""
    kinds = [prediction.mean.kind, prediction.variance.kind]
    return 0.0 if kinds[0] != "exact" else 1.01 if kinds[1] != "exact" else 2.01


def _with_axis(expected: Expected, model: BoundModel, pilot: Columns, tail_index: TailIndex) -> Expected:
    watched, shape = expected.watched, expected.prediction.shape
    if watched.truth and expected.truth is None:
        expected = expected._replace(typical_truth=_middle(pilot[column_of(watched, "truth")]))
    if shape and _gives_its_axis(watched, expected.prediction):
        spread = float(np.diff(shape.central(0.68))[0]) / 2
        return expected._replace(
            view=view_of(expected.law), centre=shape.at(0.5), law=replace(expected.law, spread=spread)
        )
    view, spread = _view(pilot, watched)
    values, counts = np.unique(pilot[column_of(watched)], return_counts=True)
    if len(values) > _FEW:
        atom = float(values[counts.argmax()]) if counts.max() > 3 else None
        expected = expected._replace(bounds=tail_index.bounds(watched.value), atom=atom)
    if watched.is_test:
        degrees = (pilot[column_of(watched, name)] for name in ("df1", "df"))
        if reference := reference_of(model.estimator(watched.fit), *degrees):
            view = (min(view[0], reference.view[0]), max(view[1], reference.view[1]))
            expected = expected._replace(reference=reference, bounds=tail_index.bounds(watched.value))
    centre = _middle(pilot[column_of(watched)])
    return expected._replace(view=view, centre=centre, law=replace(expected.law, spread=spread))


def _with_claim(expected: Expected) -> Expected:
    """Its view holds the law that it is said to follow too."""
    if not expected.watched.claim:
        return expected
    claim = claim_of(expected.watched.claim)
    return expected._replace(
        claim=claim, view=(min(expected.view[0], claim.view[0]), max(expected.view[1], claim.view[1]))
    )


def _truth(cell: Cell[BoundModel], watched: Watched) -> float | None:
    """If it is the same in every sample, as the mean of a fixed variable is."""
    if not watched.truth or Varies.SAMPLE in varies(watched.truth):
        return None
    if (truth := constant(watched.truth)) is None:
        truth = float(compute_block(replace(cell, stream="pilot"), range(1))[column_of(watched, "truth")][0])
    return truth if abs(truth) < 1e150 else None


@lru_cache(maxsize=256)
def expectations(cell: Cell[BoundModel], with_axes: bool = True, has_time: bool = True) -> list[Expected]:
    """Without axes it needs no pilot, unless that must tell whether a coefficient can be infinite."""
    model, tail_index = cell.process, TailIndex(cell.process, cell.seed)
    theorist = theorist_of(model, cell.seed, has_time)
    predictions = [theorist.of(one.value) for one in model.watched]
    truths = [_truth(cell, one) for one in model.watched]
    is_varying = any(one.truth and truth is None for one, truth in zip(model.watched, truths, strict=True))
    lacks_axis = with_axes and (is_varying or not all(map(_gives_its_axis, model.watched, predictions)))
    pilot = _pilot(cell) if lacks_axis or any(infinite_coefficient(model, one) for one in model.watched) else {}
    found = []
    for watched, prediction, truth in zip(model.watched, predictions, truths, strict=True):
        is_infinite = infinite_coefficient(model, watched) and pilot[column_of(watched, "infinite")].any()
        tails = Tails(0 if is_infinite else max(tail_index(watched.value), _order_of(prediction)))
        prediction = replace(prediction, mean=Theory(), variance=Theory()) if is_infinite else prediction
        has_own_truth = watched.truth is not None and truth is None and not is_infinite
        expected = Expected(
            watched=watched,
            truth=truth,
            truth_tail=tail_index(watched.truth or watched.value),
            prediction=prediction,
            law=SamplingLaw(
                truth or 0.0,
                tails,
                prediction.mean,
                prediction.variance,
                1.0,
                prediction.shape,
                prediction.higher_moments,
            ),
            view=(-1, 1),
            typical_truth=truth or 0.0,
            of_error=theorist.of(call("-", watched.value, watched.truth))
            if watched.truth and has_own_truth
            else Prediction(),
            has_time=has_time,
            has_interval=model.inference_of(watched) in ("error", "percentiles"),
        )
        found.append(_with_claim(_with_axis(expected, model, pilot, tail_index)) if with_axes else expected)
    return found


def expected_of(progress: Progress, draws: Draws, with_axes: bool = True) -> list[Expected]:
    return expectations(draws.cell, with_axes and progress.has_pictures, progress.has_time)


@lru_cache(maxsize=1024)
def _rates(
    cell: Cell[BoundModel], watched: Watched, truth: float | None, level: float, uses_normal: bool, has_time: bool
) -> Rates:
    theorist = theorist_of(cell.process, cell.seed, has_time)
    rejection = theorist.rejection(watched, 0, level, uses_normal)
    if truth is None or watched.is_test:
        return Rates(rejection)
    return Rates(rejection, complement(theorist.rejection(watched, truth, level, uses_normal) if truth else rejection))


def rates_of(cell: Cell[BoundModel], expected: Expected, level: float) -> Rates:
    return _rates(cell, expected.watched, expected.truth, level, expected.uses_normal, expected.has_time)
