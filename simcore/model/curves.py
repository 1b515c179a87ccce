"""A regressor along a line through the data: some variables are set, and all else stays at its mean."""

from collections.abc import Callable, Mapping

import numpy as np

from simcore.engine.arrays import Floats, frozen
from simcore.model.arithmetic import orthogonal_polynomial
from simcore.model.expressions import Call, Expr, Listed, Name, Number
from simcore.model.functions import FUNCTIONS


class Along:
    """Use it where numpy's warnings are off."""

    def __init__(
        self,
        settings: Mapping[Expr, Floats],
        values: Callable[[Expr], Floats],
        mean: Callable[[Floats], Floats],
        formulas: Mapping[str, Expr],
    ) -> None:
        """`values` are those in all rows. `formulas` are for the variables that follow from others."""
        self._known = {expr: frozen(np.array(value, float)) for expr, value in settings.items()}
        self._values, self._mean, self._formulas = values, mean, formulas
        self._moves: dict[Expr, bool] = dict.fromkeys(settings, True)

    def moves(self, expr: Expr) -> bool:
        """Whether it follows from what is set."""
        if expr not in self._moves:
            if isinstance(expr, Call) and FUNCTIONS[expr.name].over == "row":
                self._moves[expr] = any(map(self.moves, expr.args))
            else:
                formula = self._formulas.get(expr.name) if isinstance(expr, Name) else None
                self._moves[expr] = formula is not None and self.moves(formula)
        return self._moves[expr]

    def _worked_out(self, expr: Expr) -> Floats:
        if isinstance(expr, Number):
            return np.array(expr.value)
        if isinstance(expr, Listed):
            return expr.values.array
        if not self.moves(expr):
            return np.asarray(self._mean(self._values(expr)))
        if isinstance(expr, Name):
            return self(self._formulas[expr.name])
        assert isinstance(expr, Call)
        if expr.name == "polynomial":
            data, degree, at = expr.args
            return orthogonal_polynomial(self._values(data)[None], self(degree), np.atleast_2d(self(at)))[0]
        return np.asarray(FUNCTIONS[expr.name].numpy(*map(self, expr.args)))

    def __call__(self, expr: Expr) -> Floats:
        if expr not in self._known:
            self._known[expr] = frozen(self._worked_out(expr))
        return self._known[expr]
