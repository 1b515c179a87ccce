"""Variables as polynomials in their random parts, which is the form in which the exact rules read a model.

A coefficient is a number, or an array with a fixed value for each row. What is random is an atom.
"""

import hashlib
import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

import numpy as np

from simcore.engine.arrays import Floats
from simcore.engine.cancellation import raise_if_cancelled
from simcore.errors import InputError
from simcore.lazy import lazy
from simcore.model.expressions import Varies

Streams = frozenset[str]
_MOST_PRODUCTS = 2000
_CANCELLED = 1e-14  # what may be left of a sum, relative to its parts, for it to count as 0


class NoRule(Exception):
    """The rule that is being tried does not apply."""


@contextmanager
def trying() -> Iterator[None]:
    """For a rule, which may not apply. Extreme settings can also take its arithmetic out of range."""
    with suppress(NoRule, np.linalg.LinAlgError, ArithmeticError, InputError), np.errstate(all="ignore"):
        yield


def digest(*parts: object) -> str:
    """A short name for these values, which is the same whenever they are."""
    total = hashlib.blake2b(digest_size=12)
    for part in parts:
        total.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
    return total.hexdigest()


@dataclass(frozen=True, eq=False, kw_only=True)
class Atom:
    """A random value that is not taken apart. By itself it is some function of its arguments."""

    key: str
    streams: Streams  # of all the draws behind it
    levels: frozenset[Varies]  # those draws are made once for each of these
    varies: Varies  # between which rows it differs
    args: tuple["Polynomial", ...] = ()
    is_local: bool = True  # it takes nothing from other rows
    is_alike: bool = True  # its law is the same in every row
    chance: Floats | None = None  # of being 1, if it is binary and that is known
    is_binary: bool = False
    function: str = ""  # its name, if that goes row by row

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Atom) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    @lazy
    def order(self) -> tuple[int, str]:
        """It comes after all that it depends on."""
        return 1 + max((atom.order[0] for arg in self.args for atom in arg.atoms), default=0), self.key


@dataclass(frozen=True, eq=False, kw_only=True)
class Shock(Atom):
    """A draw. Without arguments it has the mean 0 and the variance 1, where those exist."""

    law: str
    stream: str
    numbers: tuple[Floats, ...] = ()  # the arguments of the law from which it was standardised
    moments: tuple["Polynomial", ...] = ()  # of its first powers, given its arguments, as far as they are known


@dataclass(frozen=True, eq=False, kw_only=True)
class Chosen(Atom):
    """One of some listed values. All atoms of one stream take the same place in their lists."""

    stream: str
    values: Floats
    shares: Floats
    is_replaced: bool  # otherwise no place is taken twice

    def with_values(self, values: Floats) -> "Polynomial":
        if (values == values[0]).all():
            return number(values[0])
        is_binary = bool(np.all((values == 0) | (values == 1)))
        chance = np.asarray(values @ self.shares) if is_binary else None
        key = digest(self.stream, values + 0.0)
        return of_atom(replace(self, key=key, values=values, is_binary=is_binary, chance=chance))


@dataclass(frozen=True, eq=False, kw_only=True)
class Linear(Atom):
    """A linear function of its arguments in several rows, such as a lag or a total."""

    operation: str
    factors: tuple[tuple[int, Floats], ...] = ()  # for each number of steps back, that of the value there
    size: float = 0.0  # of the fixed terms that a total has added up, on which its rounding depends


Monomial = tuple[Atom, ...]


def _tidied(coefficient: Floats) -> Floats:
    """One number, if it is the same in every row."""
    return coefficient[0, ...] if coefficient.ndim and (coefficient == coefficient[0]).all() else coefficient


def _product(first: Monomial, second: Monomial) -> "Polynomial":
    atoms, chosen = list[Atom](), dict[str, Chosen]()
    merged = ONE
    for atom in (*first, *second):
        if isinstance(atom, Chosen) and atom.stream in chosen:
            earlier = chosen.pop(atom.stream)
            atoms.remove(earlier)
            merged = merged * atom.with_values(atom.values * earlier.values)
        elif not (atom.is_binary and atom in atoms):
            atoms.append(atom)
            if isinstance(atom, Chosen):
                chosen[atom.stream] = atom
    plain = Polynomial({tuple(sorted(atoms, key=lambda atom: atom.order)): np.ones(())})
    return plain if merged is ONE else plain * merged


@dataclass(frozen=True, eq=False)
class Polynomial:
    """Use it where numpy's warnings are off."""

    terms: Mapping[Monomial, Floats]

    def __iter__(self) -> Iterator[tuple[Monomial, Floats]]:
        return iter(self.terms.items())

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __add__(self, other: "Polynomial") -> "Polynomial":
        return total([self, other])

    def __sub__(self, other: "Polynomial") -> "Polynomial":
        return total([self, other.times(-1)])

    def __mul__(self, other: "Polynomial") -> "Polynomial":
        if other.fixed is not None:
            return self.times(other.fixed)
        if self.fixed is not None:
            return other.times(self.fixed)
        if len(self.terms) * len(other.terms) > _MOST_PRODUCTS:
            raise NoRule
        raise_if_cancelled()
        return total(_product(first, second).times(a * b) for first, a in self for second, b in other)

    def __pow__(self, power: int) -> "Polynomial":
        return math.prod([self] * power, start=ONE)

    def times(self, factor: Floats | float) -> "Polynomial":
        """Where either is 0 so is the product, even of an undefined value."""
        products = ((monomial, np.where((factor == 0) | (value == 0), 0.0, value * factor)) for monomial, value in self)
        return Polynomial({monomial: _tidied(value) for monomial, value in products if value.any()})

    def only(self, monomials: Iterable[Monomial]) -> "Polynomial":
        return Polynomial({monomial: self.terms[monomial] for monomial in monomials})

    @property
    def constant(self) -> Floats:
        """The term that has no atom."""
        return self.terms.get((), np.zeros(()))

    @lazy
    def random(self) -> "Polynomial":
        """All other terms."""
        return self.only(filter(None, self.terms))

    @lazy
    def fixed(self) -> Floats | None:
        """Its values, unless they are random."""
        return None if any(self.terms) else self.constant

    @lazy
    def atoms(self) -> frozenset[Atom]:
        return frozenset(atom for monomial in self.terms for atom in monomial)

    @lazy
    def streams(self) -> Streams:
        return streams_of(self.atoms)

    @lazy
    def key(self) -> str:
        named = sorted((tuple(atom.key for atom in monomial), digest(value)) for monomial, value in self)
        return digest(named)

    @property
    def is_alike(self) -> bool:
        """Whether its law is the same in every row."""
        return all(atom.is_alike for atom in self.atoms) and not any(value.ndim for _, value in self)

    def as_chosen(self) -> tuple[Chosen, Floats] | None:
        """If it follows from one choice among listed values alone: that choice, and its own value at each place."""
        atoms = [monomial[0] for monomial in self.terms if len(monomial) == 1 and isinstance(monomial[0], Chosen)]
        if len(self.streams) != 1 or len(atoms) != len(self.random.terms) or not self.is_alike:
            return None
        return atoms[0], self.constant + sum(self.terms[atom,] * atom.values for atom in atoms)


def streams_of(atoms: Iterable[Atom]) -> Streams:
    return frozenset().union(*(atom.streams for atom in atoms))


def number(value: Floats | float) -> Polynomial:
    values = _tidied(np.asarray(value, float))
    return Polynomial({(): values} if values.any() else {})


def of_atom(atom: Atom) -> Polynomial:
    return Polynomial({(atom,): np.ones(())})


def of_monomial(monomial: Monomial, coefficient: Floats | float = 1.0) -> Polynomial:
    return Polynomial({monomial: np.asarray(coefficient, float)})


def total(parts: Iterable[Polynomial]) -> Polynomial:
    terms: dict[Monomial, Floats] = {}
    for part in parts:
        for monomial, value in part:
            if monomial not in terms:
                terms[monomial] = value
                continue
            both = terms[monomial] + value
            terms[monomial] = _tidied(np.where(np.abs(both) < _CANCELLED * np.abs(value), 0.0, both))
    return Polynomial({monomial: value for monomial, value in terms.items() if value.any()})


def all_atoms(*polynomials: Polynomial) -> set[Atom]:
    """Also those inside others."""
    found, waiting = set[Atom](), [atom for polynomial in polynomials for atom in polynomial.atoms]
    while waiting:
        if (atom := waiting.pop()) not in found:
            found.add(atom)
            waiting += [inner for arg in atom.args for inner in arg.atoms]
    return found


def is_normal_shock(monomial: Monomial) -> bool:
    return len(monomial) == 1 and isinstance(monomial[0], Shock) and monomial[0].law == "normal"


ZERO, ONE = number(0), number(1)
