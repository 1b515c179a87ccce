"""Theory for a typed model. Each rule says when it applies, and by default there is no formula."""

import numpy as np

from simcore.model.expressions import Expr, FromFit, Number
from simcore.model.gaps import GapFinder, Gaps
from simcore.program.bound import BoundModel
from simcore.theory import fixed_design, gaussian
from simcore.theory.predictions import Prediction


def predict(model: BoundModel, watched: Expr, seed: int) -> Prediction:
    if not (isinstance(watched, FromFit) and watched.what in ("coef", "predict")):
        return Prediction()
    estimator = model.estimator(watched.fit)
    fit, term, inputs = (model.process, estimator), watched.term, estimator.problem.inputs
    # A term drops the rows in which it is undefined, even if its factor is 0.
    gaps = max(map(GapFinder(model.process.needed_for(*inputs)), inputs))
    if gaps == Gaps.RANDOM:
        return Prediction()
    with np.errstate(all="ignore"):
        if watched.what == "predict":
            return fixed_design.weighted_sum(*fit, dict(enumerate(watched.args)), seed) or Prediction()
        found = None if gaps else gaussian.least_squares(*fit, term) or gaussian.instrumental(*fit, term)
        found = found or fixed_design.weighted_sum(*fit, {term: Number(1)}, seed)
    return found or Prediction()
