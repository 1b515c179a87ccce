"""Theory for a typed model. Each rule says when it applies, and by default there is no formula."""

import numpy as np

from simcore.estimators.measurement import BoundModel
from simcore.model.expressions import Expr, FromFit
from simcore.theory import fixed_design, gaussian
from simcore.theory.predictions import Prediction


def predict(model: BoundModel, watched: Expr, seed: int) -> Prediction:
    if not (isinstance(watched, FromFit) and watched.what == "coef"):
        return Prediction()
    fit = (model.process, next(one for one in model.estimators if one.name == watched.fit), watched.term)
    with np.errstate(all="ignore"):
        found = gaussian.least_squares(*fit) or gaussian.instrumental(*fit) or fixed_design.weighted_sum(*fit, seed)
    return found or Prediction()
