"""The values of a polynomial at some values of its draws, which can show that it is not constant, or not linear."""

from collections.abc import Callable

import numpy as np

from simcore.engine.arrays import Floats, frozen
from simcore.model.functions import FUNCTIONS
from simcore.theory.rules.polynomials import Atom, Chosen, NoRule, Polynomial, Shock, all_atoms

_TRIALS = 12
_SMOOTH = ("sqrt", "exp", "log", "/", "^", "*", "abs", "logistic", "pnorm")


def probed(polynomial: Polynomial, value_of: Callable[[Atom], Floats]) -> Floats:
    """`value_of` has each atom that is no plain function of others, or raises NoRule."""

    def of_atom(atom: Atom) -> Floats:
        if not atom.function:
            return value_of(atom)
        args = [frozen(np.array(probed(arg, value_of))) for arg in atom.args]
        is_comparison = atom.function in (">", ">=")
        return np.asarray(FUNCTIONS[atom.function].numpy(*args, *[np.float64(0)] * is_comparison), float)

    found = np.zeros(())
    for monomial, value in polynomial:
        for atom in monomial:
            value = value * of_atom(atom)
        found = found + value
    return found


def _some_values(atom: Atom) -> Floats:
    """In the shape (trials, 1). They are near the middle of its law, where any function of it is defined."""
    stream = getattr(atom, "stream", atom.key)
    shares = np.random.default_rng(list(stream.encode())).random((_TRIALS, 1))
    if isinstance(atom, Chosen):
        possible = atom.values[atom.shares > 0]
        return possible[(shares * len(possible)).astype(int)]
    if atom.is_binary:
        return np.round(shares)
    if isinstance(atom, Shock) and atom.args:
        raise NoRule
    return 1.4 * shares - 0.2


def at_some_draws(polynomial: Polynomial) -> Floats:
    """In the shape (trials, rows or 1)."""
    return np.atleast_2d(probed(polynomial, _some_values))


def _is_smooth(atom: Atom) -> bool:
    if atom.function == "max":  # as a floor that only keeps a division from failing
        return all(arg.fixed is not None and (np.abs(arg.fixed) < 1e-40).all() for arg in atom.args[1:])
    return atom.function in _SMOOTH or (isinstance(atom, Shock) and not atom.args)


def simplified(polynomial: Polynomial) -> Polynomial | Floats:
    """Its fixed values, if it is a smooth function of the draws that does not change with them, as x·(1/x) is."""
    atoms = all_atoms(polynomial)
    if not atoms or not all(map(_is_smooth, atoms)):
        return polynomial
    values = at_some_draws(polynomial)
    is_fixed = np.isfinite(values).all() and (np.ptp(values, axis=0) <= 1e-12 * np.abs(values[0])).all()
    has_kink = any(atom.function == "abs" for atom in atoms) and not any(atom.function == "/" for atom in atoms)
    return np.squeeze(values[0]) if is_fixed and not has_kink else polynomial
