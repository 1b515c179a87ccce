"""Whether a polynomial is a linear combination of others, and of which."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from simcore.engine.arrays import Floats
from simcore.model.expressions import Expr, Varies
from simcore.model.functions import GROUP, TIME
from simcore.theory.rules.expansion import Expansion
from simcore.theory.rules.polynomials import Monomial, Polynomial

_LEFT = 2e-12  # of the numbers that are added up, at most, if it is such a combination


class Span:
    """All combinations of some columns, in the rows that are `used`, and with any effects that are absorbed."""

    def __init__(
        self, columns: Sequence[Polynomial], used: NDArray[np.bool_], absorb: Sequence[Expr], expansion: Expansion
    ) -> None:
        self._used, self._expansion = used, expansion
        # The axis along which an effect is constant, and what must not vary along it
        self._effects = [
            pair for name, pair in ((GROUP, (1, Varies.TIME)), (TIME, (0, Varies.GROUP))) if name in absorb
        ]
        self._columns = list(map(self.without_effects, columns))

    def without_effects(self, polynomial: Polynomial) -> Polynomial:
        terms, used = {}, self._expansion.by_group(self._used)
        for monomial, value in polynomial:
            size = np.abs(np.nan_to_num(value)).max()
            for axis, kind in self._effects:
                if not any(kind in atom.varies for atom in monomial):
                    table = np.where(used, self._expansion.by_group(value), 0)
                    means = table.sum(axis, keepdims=True) / np.maximum(used.sum(axis, keepdims=True), 1)
                    value = np.where(used, table - means, 0).ravel()
            if not self._effects or np.abs(np.nan_to_num(value)).max() > _LEFT * size:
                terms[monomial] = value
        return Polynomial(terms)

    def _block(self, monomial: Monomial, target: Polynomial) -> Floats:
        """The coefficients of one monomial: a column for each of the span's, and a last for the target."""
        values = [polynomial.terms.get(monomial, np.zeros(())) for polynomial in (*self._columns, target)]
        if not any(value.ndim for value in values):
            return np.array([values])
        return np.column_stack([np.broadcast_to(value, self._used.shape)[self._used] for value in values])

    def _solved(self, target: Polynomial) -> Floats | None:
        monomials = dict.fromkeys(monomial for polynomial in (*self._columns, target) for monomial in polynomial.terms)
        blocks = [self._block(monomial, target) for monomial in monomials]
        if not blocks or not self._columns:
            return None if any(block.any() for block in blocks) else np.zeros(len(self._columns))
        table = np.vstack([block / (np.abs(block[:, :-1]).max() or np.abs(block).max() or 1) for block in blocks])
        if not np.isfinite(table).all():
            return None
        sizes = np.maximum(np.linalg.norm(table[:, :-1], axis=0), 1e-300)
        left, singular, right = np.linalg.svd(table[:, :-1] / sizes, full_matrices=False)
        kept = singular > 1e-13 * singular[0]
        inverse = (right[kept].T / singular[kept] / sizes[:, None]) @ left[:, kept].T
        solution = inverse @ table[:, -1]
        solution += inverse @ (table[:, -1] - table[:, :-1] @ solution)
        solution[np.abs(solution) <= 1e-13 * (np.abs(inverse) @ np.abs(table[:, -1]))] = 0
        solution[np.abs(solution * sizes) <= 1e-15 * np.abs(table[:, -1]).max()] = 0
        for block in blocks:
            size = (np.abs(block[:, :-1]) @ np.abs(solution) + np.abs(block[:, -1])).max()
            if np.abs(block[:, -1] - block[:, :-1] @ solution).max() > _LEFT * size:
                return None
        is_determined = (right[kept] ** 2).sum(axis=0) > 1 - 1e-9
        return np.where(is_determined, [float(f"{value:.13g}") for value in solution], np.nan)

    def coordinates(self, target: Polynomial) -> Floats | None:
        """The factor of each column, or None if there are none. One is NaN if it has no single known value."""
        by_constants: dict[Monomial, dict[Monomial, Floats]] = {(): {}}
        for monomial, value in self.without_effects(target):
            constants = tuple(atom for atom in monomial if not atom.streams and not atom.varies)
            by_constants.setdefault(constants, {})[tuple(atom for atom in monomial if atom not in constants)] = value
        found = np.zeros(len(self._columns))
        for constants, terms in by_constants.items():
            if (solution := self._solved(Polynomial(terms))) is None:
                return None
            found += np.where(solution == 0, 0, np.nan) if constants else solution
        return found
