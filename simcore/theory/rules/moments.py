"""The moments of a polynomial in one row, given some of the draws."""

from collections.abc import Iterable

import numpy as np

from simcore.engine.arrays import Floats
from simcore.model.expressions import Varies
from simcore.theory.rules import across_rows
from simcore.theory.rules.expansion import Expansion
from simcore.theory.rules.polynomials import (
    Atom,
    Chosen,
    Linear,
    Monomial,
    NoRule,
    Polynomial,
    Shock,
    Streams,
    digest,
    number,
    of_atom,
    of_monomial,
    streams_of,
    total,
)

NOTHING: Streams = frozenset()


def known(polynomial: Polynomial) -> Floats:
    """Its values. Raises NoRule unless they are fixed."""
    if polynomial.fixed is None:
        raise NoRule
    return polynomial.fixed


def independent_parts(polynomial: Polynomial, given: Streams = NOTHING) -> list[Polynomial]:
    """Its random terms, in sums that share no draw but those `given`."""
    parts: list[tuple[set[str], list[Monomial]]] = []
    for monomial in polynomial.terms:
        if not (streams := set(streams_of(monomial) - given)):
            continue
        linked = [part for part in parts if not part[0].isdisjoint(streams)]
        parts = [part for part in parts if part[0].isdisjoint(streams)]
        parts.append((streams.union(*(own for own, _ in linked)), [monomial, *(m for _, ms in linked for m in ms)]))
    return [polynomial.only(monomials) for _, monomials in parts]


def _unknown_constant(atoms: Iterable[Atom]) -> Polynomial:
    """The mean of their product, of which only this is known: it is the same in every row."""
    key = digest("mean", *(atom.key for atom in atoms))
    return of_atom(Atom(key=key, streams=NOTHING, levels=frozenset(), varies=Varies.NEVER))


class Moments:
    """Its methods raise NoRule for a moment that does not follow from the text."""

    def __init__(self, expansion: Expansion, given: Streams = NOTHING) -> None:
        self._expansion, self._given = expansion, given
        self._means: dict[Monomial, Polynomial] = {}

    def mean(self, polynomial: Polynomial) -> Polynomial:
        """A polynomial in the draws that are given."""
        return total(self._of_monomial(monomial).times(value) for monomial, value in polynomial)

    def central(self, polynomial: Polynomial, power: int) -> Polynomial:
        return self.mean((polynomial - self.mean(polynomial)) ** power)

    def variance(self, polynomial: Polynomial) -> Polynomial:
        return total(self.central(part, 2) for part in independent_parts(polynomial, self._given))

    def cumulant(self, polynomial: Polynomial, order: int) -> Floats:
        """The third or the fourth, if it is the same whatever is given."""
        found = np.zeros(())
        for part in independent_parts(polynomial, self._given):
            found = found + known(self.central(part, order))
            if order == 4:
                found = found - 3 * known(self.central(part, 2)) ** 2
        return found

    def is_independent_between_rows(self, polynomial: Polynomial) -> bool:
        """Given what is given."""
        unseen = [atom for atom in polynomial.atoms if not atom.streams <= self._given]
        return all(map(self._is_of_its_row, unseen))

    def _is_of_its_row(self, atom: Atom) -> bool:
        if isinstance(atom, Shock | Chosen) and atom.varies != self._expansion.reading.row:
            return False
        is_own = atom.is_local or isinstance(atom, Shock)
        return is_own and all(map(self.is_independent_between_rows, atom.args))

    def _of_monomial(self, monomial: Monomial) -> Polynomial:
        if monomial not in self._means:
            self._means[monomial] = self._integrated(monomial)
        return self._means[monomial]

    def _integrated(self, monomial: Monomial) -> Polynomial:
        unseen = [atom for atom in monomial if not atom.streams <= self._given]
        if not unseen:
            return of_monomial(monomial)
        for atom in dict.fromkeys(reversed(unseen)):
            others = tuple(other for other in monomial if other != atom)
            moment = self._of_power(atom, monomial.count(atom), streams_of(others) - self._given)
            if moment is not None:
                return self.mean(moment * of_monomial(others))
        is_apart = all(atom.is_alike and atom.streams.isdisjoint(self._given) for atom in unseen)
        if not is_apart or all(isinstance(atom, Shock) and not atom.args for atom in unseen):
            raise NoRule
        return _unknown_constant(unseen) * of_monomial(tuple(atom for atom in monomial if atom not in unseen))

    def _of_power(self, atom: Atom, power: int, beside: Streams) -> Polynomial | None:
        """Its mean, if that is known whatever the draws `beside` it are."""
        if isinstance(atom, Shock):
            is_free = atom.stream not in beside and atom.stream not in self._given
            return atom.moments[power - 1] if is_free and power <= len(atom.moments) else None
        if not atom.streams.isdisjoint(beside):
            return None
        if isinstance(atom, Chosen):
            return number(atom.values**power @ atom.shares)
        if isinstance(atom, Linear):
            return self._of_linear(atom, power)
        return number(atom.chance) if atom.chance is not None and atom.streams.isdisjoint(self._given) else None

    def _of_linear(self, atom: Linear, power: int) -> Polynomial | None:
        expansion = self._expansion
        if atom.operation == "lag" and len(atom.args) == 1:
            return expansion.lagged(self.mean(atom.args[0] ** power), atom.factors[0][0], fill=0)
        mean = expansion.linear(atom.operation, list(map(self.mean, atom.args)), atom.factors)
        if power == 1:
            return mean
        innovations, *start = atom.args
        is_plain = self.is_independent_between_rows(innovations) and len(independent_parts(total(atom.args))) == sum(
            len(independent_parts(arg)) for arg in atom.args
        )
        if power > 2 or not is_plain:
            return None
        factors = [(back, expansion.by_group(factor) if factor.ndim else factor) for back, factor in atom.factors]
        own = [expansion.by_group(known(self.variance(arg))) for arg in (innovations, *start)]
        if (variances := across_rows.variances(atom.operation, factors, own)) is None:
            return None
        is_steady = np.ptp(variances) <= 1e-12 * variances.max()
        return number(variances.flat[0] if is_steady else variances.ravel()) + mean * mean
