"""What is known of each watched number before the run: its theory, its moments, and an axis that will hold it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from simcore.engine.arrays import Columns, Floats, joined
from simcore.engine.cells import compute_block
from simcore.figure.report import Limits
from simcore.lazy import lazy
from simcore.model.evaluation import Scope, constant
from simcore.model.expressions import Expr, Varies, call
from simcore.model.functions import varies
from simcore.program.bound import Watched
from simcore.results.cells import ModelCell
from simcore.results.columns import parts_in
from simcore.results.reference import Reference, claim_of, reference_of
from simcore.theory.distributions import Shape
from simcore.theory.predictions import Prediction, Tails, Theory
from simcore.theory.rules import reports
from simcore.theory.rules.theorist import Theorist, theorist_of
from simcore.theory.tails import TailIndex

_PILOT, _PILOT_EFFORT = 256, 40_000_000
_SMALL_PILOT = 16  # replications, below which their range says little
_FEW = 12  # different values, each of which gets a bar of its own


@dataclass(frozen=True, kw_only=True)
class Expected:
    """Of one watched number. Its limits, centre and spread rest on no slow theory, so that no axis waits for it."""

    watched: Watched
    parts: Mapping[str, Expr]  # its estimate, its se and the like, in the columns of the draws
    truth: float | None  # if it is the same in every sample
    truth_tail: float  # the truth has moments below this order
    prediction: Prediction
    tails: Tails
    of_error: Prediction  # its distance from a truth that differs between samples
    limits: Limits = (-1, 1)  # of an axis for it
    centre: float = 0.0  # about where its values lie
    spread: float = 1.0  # a typical error, which exists even where the variance does not
    typical_truth: float = 0.0
    bounds: Limits = (-np.inf, np.inf)  # that it cannot pass
    atom: float | None = None  # a value that it often takes exactly, as the lasso does 0
    reference: Reference | None = None  # of a test
    claim: Reference | None = None  # a law that it is held against
    textbook_variance: float | None = None  # a large-sample formula, to be drawn beside the exact one


def _middle(values: Floats) -> float:
    values = values[np.abs(values) < 1e150]
    return float(np.median(values)) if len(values) else 0.0


def _view_of_pilot(values: Floats, errors: Floats) -> tuple[Limits, float]:
    """Limits, and a typical error. The standard `errors` help where there are few values."""
    is_small, values = len(values) < _SMALL_PILOT, values[np.abs(values) < 1e150]
    if not len(values):
        return (-1, 1), 0.25
    if is_small and (spread := max(_middle(errors), float(np.ptp(values)) / 2)):
        return (_middle(values) - 6 * spread, _middle(values) + 6 * spread), spread
    low, high = np.quantile(values, [0.1, 0.9]).tolist()
    if len(np.unique(values)) <= _FEW or high - low <= 1e-12 * abs(high):
        low, high = float(values.min()), float(values.max())
        margin = 0.25 * (high - low if high - low > 1e-12 * abs(high) else abs(high) or 1)
        return (low - margin, high + margin), margin
    spread = (high - low) / 2.56
    least, most = float(values.min()) - 1.2 * spread, float(values.max()) + 1.2 * spread
    return (max(low - 3 * spread, least), min(high + 3 * spread, most)), spread


def view_of(shape: Shape) -> Limits:
    """Four standard deviations of a normal law, and a bounded view of a heavy-tailed one."""
    middle, near, far = shape.quantile(np.array([0.5, 0.9, 0.99997])).tolist()
    half = min(far - middle, 3.5 * (near - middle))
    return middle - half, middle + half


def _is_even(shape: Shape) -> bool:
    low, middle, high = shape.quantile(np.array([0.01, 0.5, 0.99]))
    return bool(abs(low + high - 2 * middle) < 0.01 * (high - low))


def _with_exact_axis(expected: Expected) -> Expected | None:
    """From an exact law that is even about its middle, or from the exact moments of a coefficient."""
    prediction, shape = expected.prediction, expected.prediction.shape
    sd = prediction.sd if prediction.variance.kind == prediction.mean.kind == "exact" else None
    if expected.watched.is_test:
        return None
    if shape and shape.kind == "exact" and _is_even(shape):
        spread = sd or float(np.diff(shape.central(0.68))[0]) / 2
        centre = shape.at(0.5) if prediction.mean.value is None else prediction.mean.value
        return replace(expected, limits=view_of(shape), centre=centre, spread=spread)
    if not (sd and expected.watched.fit and prediction.mean.value is not None):
        return None
    centre, limit = prediction.mean.value, prediction.limit_shape
    view = view_of(limit) if limit else (centre - 4.5 * sd, centre + 4.5 * sd)
    return replace(expected, limits=view, centre=centre, spread=sd)


def _with_claim(expected: Expected) -> Expected:
    """Its limits hold the law that it is said to follow too."""
    if not expected.watched.claim:
        return expected
    claim, (low, high) = claim_of(expected.watched.claim), expected.limits
    return replace(expected, claim=claim, limits=(min(low, claim.view[0]), max(high, claim.view[1])))


def _order_of(prediction: Prediction) -> float:
    """Just above that of the highest moment for which it has an exact value."""
    kinds = [prediction.mean.kind, prediction.variance.kind]
    return 0.0 if kinds[0] != "exact" else 1.01 if kinds[1] != "exact" else 2.01


class Expectations:
    """Of the numbers of one cell. Each is worked out when it is first asked for, and then kept."""

    def __init__(self, cell: ModelCell, has_time: bool) -> None:
        """Unless it `has_time`, it goes without theory that is slow to work out."""
        self._cell, self._has_time = cell, has_time
        self._plain: dict[Watched, Expected] = {}
        self._with_axes: dict[Watched, Expected] = {}
        self._rejections: dict[tuple[object, ...], Theory] = {}
        self._predictions: dict[Expr, Prediction] = {}
        self._pairs: dict[tuple[Expr, Expr, bool], Theory] = {}

    @property
    def _theorist(self) -> Theorist:
        return theorist_of(self._cell.model, self._cell.seed, self._has_time)

    @lazy
    def _tail_index(self) -> TailIndex:
        return TailIndex(self._cell.model, self._cell.seed)

    def _in_pilot(self, expr: Expr | None) -> Floats:
        """The values of an expression in the columns."""
        with np.errstate(all="ignore"):
            return np.atleast_1d(Scope(_pilot(self._cell)).value(expr)) if expr else np.empty(0)

    def prediction(self, value: Expr) -> Prediction:
        if value not in self._predictions:
            self._predictions[value] = self._theorist.of(value)
        return self._predictions[value]

    def rejection(self, watched: Watched, null: float, level: float, uses_normal: bool) -> Theory:
        """How often its test rejects this value."""
        if (key := (watched, null, level, uses_normal)) not in self._rejections:
            self._rejections[key] = self._theorist.rejection(watched, null, level, uses_normal)
        return self._rejections[key]

    def covariance(self, first: Expr, second: Expr, is_scaled: bool) -> Theory:
        """If it `is_scaled`, it is their correlation."""
        if (key := (first, second, is_scaled)) not in self._pairs:
            self._pairs[key] = reports.covariance(self._theorist, *key)
        return self._pairs[key]

    def _truth(self, watched: Watched, parts: Mapping[str, Expr]) -> float | None:
        """If it is the same in every sample, as the mean of a fixed variable is."""
        if not watched.truth or Varies.SAMPLE in varies(watched.truth):
            return None
        if (truth := constant(watched.truth)) is None:
            truth = float(Scope(compute_block(self._cell.pilot, range(1))).value(parts["truth"])[0])
        return truth if abs(truth) < 1e150 else None

    def _without_axis(self, watched: Watched) -> Expected:
        """It needs no pilot, unless that must tell whether a coefficient can be infinite."""
        parts, prediction = parts_in(self._cell, watched), self.prediction(watched.value)
        truth, of_error = self._truth(watched, parts), Prediction()
        tails = Tails(max(self._tail_index(watched.value), _order_of(prediction)))
        if "infinite" in parts and self._in_pilot(parts["infinite"]).any():
            prediction, tails = replace(prediction, mean=Theory(), variance=Theory()), Tails(0)
        elif watched.truth and truth is None:
            of_error = self.prediction(call("-", watched.value, watched.truth))
        elif truth is not None and prediction.bias(truth).value == 0:  # without its rounding
            prediction = replace(prediction, mean=replace(prediction.mean, value=truth))
        return Expected(
            watched=watched,
            parts=parts,
            truth=truth,
            truth_tail=self._tail_index(watched.truth or watched.value),
            prediction=prediction,
            tails=tails,
            of_error=of_error,
            typical_truth=truth or 0.0,
        )

    def _with_axis(self, expected: Expected) -> Expected:
        watched, parts = expected.watched, expected.parts
        if watched.truth and expected.truth is None:
            expected = replace(expected, typical_truth=_middle(self._in_pilot(parts["truth"])))
        if exact := _with_exact_axis(expected):
            return exact
        values = self._in_pilot(parts.get("estimate"))
        view, spread = _view_of_pilot(values, self._in_pilot(parts.get("se")))
        distinct, counts = np.unique(values, return_counts=True)
        if len(distinct) > _FEW:
            atom = float(distinct[counts.argmax()]) if counts.max() > 3 else None
            expected = replace(expected, bounds=self._tail_index.bounds(watched.value), atom=atom)
        if watched.is_test:
            degrees = (self._in_pilot(parts[name]) for name in ("df1", "df"))
            if reference := reference_of(self._cell.model.estimator(watched.fit), *degrees):
                view = (min(view[0], reference.view[0]), max(view[1], reference.view[1]))
                expected = replace(expected, reference=reference, bounds=self._tail_index.bounds(watched.value))
        return replace(expected, limits=view, centre=_middle(values), spread=spread)

    def of(self, watched: Watched, with_axis: bool) -> Expected:
        if watched not in self._plain:
            self._plain[watched] = self._without_axis(watched)
        if with_axis and watched not in self._with_axes:
            self._with_axes[watched] = _with_claim(self._with_axis(self._plain[watched]))
        return (self._with_axes if with_axis else self._plain)[watched]


@lru_cache(maxsize=16)
def _pilot(cell: ModelCell) -> Columns:
    """Some replications that no run holds, so that no axis follows the run. A large model gets few."""
    model = cell.model
    have_errors = all(one.fit and model.estimator(one.fit).errors for one in model.watched)
    count = min(max(int(_PILOT_EFFORT / model.effort), 1 if have_errors else 4), _PILOT)
    starts = range(0, count, cell.most)
    return joined([compute_block(cell.pilot, range(start, min(start + cell.most, count))) for start in starts])


@lru_cache(maxsize=256)
def expectations_of(cell: ModelCell, has_time: bool) -> Expectations:
    return Expectations(cell, has_time)
