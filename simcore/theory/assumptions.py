"""The five assumptions of least squares, read from the text of a model.

The line is what y would be on average if the regressors were set from outside, and the noise is all the rest. An
assumption is said to hold only if the text proves it, and to be broken only if something shows that.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from simcore.engine.arrays import Floats
from simcore.estimators.estimator import Estimator
from simcore.lazy import lazy
from simcore.model.expressions import (
    Call,
    Draw,
    Expr,
    FromFit,
    Name,
    Number,
    Past,
    Varies,
    call,
    has_draws,
    names_in,
    substituted,
    walk,
)
from simcore.model.functions import KEPT, is_hidden, shown_name
from simcore.model.laws import LAWS
from simcore.numbers import readable
from simcore.theory.rules import across_rows, probing
from simcore.theory.rules.expansion import Expansion
from simcore.theory.rules.moments import Moments, independent_parts
from simcore.theory.rules.polynomials import (
    ONE,
    Atom,
    Chosen,
    Linear,
    NoRule,
    Polynomial,
    Shock,
    all_atoms,
    number,
    of_monomial,
    streams_of,
    trying,
)
from simcore.theory.rules.reading import Reading
from simcore.theory.rules.regression import Regression, as_powers, is_normal
from simcore.theory.rules.spans import Span
from simcore.theory.rules.theorist import Theorist

NAMES = ("linear", "exogenous", "equal_variance", "independent", "normal")


class Verdict(NamedTuple):
    holds: bool | None  # None where the text does not settle it
    why: str
    variables: tuple[str, ...] = ()  # whose lines break it
    kind: str = ""  # of what breaks it, which decides the repair


class Diagnosis(NamedTuple):
    verdicts: dict[str, Verdict]
    effects: Floats | None  # what each coefficient is in the line of y, if that is linear in them


def _joined(names: Sequence[str]) -> str:
    shown = [*map(shown_name, names[:3]), *([f"{len(names) - 3} more"] if names[3:] else [])]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def _verb(names: Sequence[str], one: str, several: str) -> str:
    return f"{_joined(names)} {several if names[1:] else one}"


class _Equation:
    """The equation of a fit's response, with some variables held. Raises NoRule."""

    def __init__(self, regression: Regression, held: Sequence[str], left_out: Sequence[str] = ()) -> None:
        """The fixed variables that are `left_out` of the fit count as noise."""
        self._reading, self._problem, self.used = regression.reading, regression.problem, regression.used
        self.expansion = expansion = Expansion(self._reading, [*held, *left_out])
        self.columns = [ONE] * self._problem.intercept + [expansion(as_powers(x)) for x in self._problem.regressors]
        self.span = Span(self.columns, self.used, self._problem.absorb, expansion)
        whole = expansion(self._unrolled(self._problem.response, held))
        self.given = streams_of(expansion.names)
        self.moments = Moments(expansion, self.given)
        self.response = whole.only(
            monomial for monomial in whole.terms if not self._is_taken_out(whole.only([monomial]))
        )
        omitted = streams_of(atom for atom, name in expansion.names.items() if name in left_out)
        self.omitted = self.response.only(m for m in self.response.terms if not omitted.isdisjoint(streams_of(m)))
        self.noise = self.response.only(m for m in self.response.terms if not streams_of(m) <= self.given)

    def _unrolled(self, response: Expr, held: Sequence[str]) -> Expr:
        """A response whose own past is a regressor, in terms of that past."""
        if not isinstance(response, Name) or response.name not in held:
            return response
        variable = self._reading.variables[response.name]
        match variable.expr:
            case Call("recursion", (rest, rho, before)):
                return call("+", rest, call("*", rho, call("lag", response, Number(1), before)))
            case _ if start := variable.start:
                return substituted(
                    variable.expr,
                    lambda p: call("lag", response, Number(p.steps), start) if isinstance(p, Past) else None,
                )
        return variable.expr

    def _is_taken_out(self, term: Polynomial) -> bool:
        """Whether the fit's effects, its indicators or its intercept take out this term, whatever its draws are."""
        ((monomial, factor),) = term
        level = self.expansion.varies_of(of_monomial(monomial))
        if streams_of(monomial) <= self.given or level == self._reading.row:
            return False
        shape = self.expansion.by_group(factor).shape
        values = np.random.default_rng(0).random(
            (shape[0] if Varies.GROUP in level else 1, shape[1] if Varies.TIME in level else 1)
        )
        return self.span.coordinates(number(np.broadcast_to(values, shape).ravel() * factor)) is not None

    @lazy
    def line(self) -> Polynomial:
        return self.moments.mean(self.response - self.omitted)

    @lazy
    def effects(self) -> Floats | None:
        with trying():
            return self.span.coordinates(self.line)
        return None

    def _example(self, atom: Atom) -> Floats:
        if atom in self.expansion.names:
            return self._reading.example(Name(self.expansion.names[atom]))
        if not isinstance(atom, Linear) or atom.operation != "lag":
            raise NoRule
        args = [self.expansion.by_group(self.values(arg)) for arg in atom.args]
        return across_rows.applied(atom.operation, atom.factors, args).ravel()

    def values(self, polynomial: Polynomial) -> Floats:
        """Of one in the held variables, in a sample."""
        return np.broadcast_to(probing.probed(polynomial, self._example), self.used.shape)

    def bends(self) -> bool:
        """Whether a sample shows that no combination of the fit's terms gives the line."""
        fit = self._reading.fitted(self._problem)
        values = (
            self.values(self.line).reshape(self._reading.process.groups, -1)[:, self._problem.skipped :].reshape(1, -1)
        )
        values = np.where(fit.rows.ones == 0, 0, values)
        size = np.linalg.norm(values * fit.rows.ones)
        values = (fit.rows.without_effects(values, fit.rows.effects) if fit.rows.effects else values) * fit.rows.ones
        basis = fit.solution.basis[0]
        return bool(np.linalg.norm(values[0] - basis @ values[0] @ basis) > 1e-7 * size)


class _Diagnoser:
    def __init__(self, theorist: Theorist, reading: Reading, fit: Estimator, response: str) -> None:
        self._theorist, self._reading, self._fit, self._y = theorist, reading, fit, response
        self._problem = problem = fit.problem
        self._regression = Regression(problem, Expansion(reading))
        self._regressors = self._visible(*problem.regressors)
        self._choosing = [
            name for name in names_in(*filter(None, (problem.where, problem.weights))) if name in reading.variables
        ]
        self._equation = self._best_equation()

    def _visible(self, *exprs: Expr) -> list[str]:
        """The variables that these name, also through the steps that binding made."""
        found = []
        for name in (name for name in names_in(*exprs) if name in self._reading.variables):
            found += self._visible(self._reading.variables[name].expr) if is_hidden(name) else [name]
        return list(dict.fromkeys(found))

    def _is_random(self, name: str) -> bool:
        return Varies.SAMPLE in self._reading.variables[name].varies

    def _sources(self, names: Sequence[str]) -> list[str]:
        """With each variable that draws nothing replaced by those that it follows from."""
        found = []
        for variable in map(self._reading.variables.__getitem__, names):
            inputs = [] if has_draws(variable.expr) or variable.start else self._visible(variable.expr)
            found += self._sources(inputs) if any(map(self._is_random, inputs)) else [variable.name]
        return list(dict.fromkeys(found))

    def _ancestors(self, *names: str) -> list[str]:
        needed = self._reading.process.needed_for(*map(Name, names))
        return [variable.name for variable in needed.variables]

    def _reached(self, held: Sequence[str]) -> list[str]:
        """The variables that the response takes other than through those that are held, the nearest first."""
        found = self._visible(self._problem.response)
        for name in found:
            variable = self._reading.variables[name]
            if name not in held or name in names_in(self._problem.response):
                found += [own for own in self._visible(variable.expr) if own not in found]
        return found

    def _best_equation(self) -> _Equation:
        """y may be written in the regressors themselves, or in what they are worked out from."""
        self._held = [name for name in self._regressors if self._is_random(name)]
        self._left_out: list[str] = []
        sources = [name for name in self._sources(self._held) if self._is_random(name)]
        if sources != self._held:
            with trying():
                deeper = _Equation(self._regression, sources)
                is_one_to_one = len(sources) <= len(self._held) and set(sources) <= set(self._held)
                if is_one_to_one or (deeper.effects is not None and names_in(self._problem.response)[0] not in sources):
                    self._held = sources
        equation = _Equation(self._regression, self._held)
        if equation.effects is not None:
            return equation
        own = self._ancestors(*self._regressors)
        for variable in map(self._reading.variables.__getitem__, self._reached(self._held)):
            inputs = self._ancestors(variable.name)[:-1]
            is_apart = variable.name not in own and not (inputs and set(inputs) <= set(self._regressors))
            if (
                is_apart
                and not self._is_random(variable.name)
                and variable.varies & Varies.ROW
                and variable.name != self._y
            ):
                self._left_out.append(variable.name)
        return _Equation(self._regression, self._held, self._left_out) if self._left_out else equation

    def _drawing(self, atoms: Sequence[Atom]) -> list[str]:
        """The variables whose lines draw these."""
        streams, found = streams_of(atoms) - self._equation.given, []
        for name in self._reached(self._held):
            lines = [self._reading.variables[name].expr]
            lines += [
                self._reading.variables[own].expr
                for own in names_in(*lines)
                if own in self._reading.variables and is_hidden(own)
            ]
            if any(isinstance(part, Draw) and part.stream in streams for line in lines for part in walk(line)):
                found.append(name)
        return found or [self._y]

    def linear(self) -> Verdict:
        listed = streams_of(atom for atom in all_atoms(self._equation.noise) if isinstance(atom, Chosen))
        if not listed.isdisjoint(self._regression.given) and not self._equation.line.streams:
            return Verdict(None, f"{self._y} is drawn with the regressors from a table, and has no equation")
        if self._equation.effects is not None:
            return Verdict(True, f"the mean of {self._y} is a sum of the fit’s terms")
        with trying():
            if self._equation.bends():
                lacks_level = not (self._problem.intercept or self._problem.absorb)
                with_level = self._regression.span_of([ONE, *self._equation.columns]).coordinates(self._equation.line)
                if lacks_level and with_level is not None:
                    return Verdict(
                        False, f"the line of {self._y} has an intercept, and the fit has none", (self._y,), "intercept"
                    )
                return Verdict(False, f"no sum of the fit’s terms has the shape of {self._y}", (self._y,), "shape")
        return Verdict(None, f"the text does not tell whether the mean of {self._y} is a sum of the fit’s terms")

    def _misses_the_effects(self) -> bool:
        """Whether theory shows that a slope is not centred on the line's."""
        effects, first = self._equation.effects, int(self._problem.intercept)
        for term in range(first, min(len(self._fit.terms), first + 4)) if effects is not None else ():
            found = self._theorist.of(FromFit("coef", self._fit.name, term))
            centre = next(
                (v for one in (found.mean, found.median) for v in (one.value, one.tends_to) if v is not None), math.nan
            )
            if effects is not None and abs(centre - effects[term]) > 3 * found.tolerance + 1e-9 * abs(
                centre
            ) + 0.02 * abs(centre) * (not found.tolerance):
                return True
        return False

    def _confounders(self) -> Iterator[tuple[str, list[str]]]:
        """Each variable in the noise of y that also moves regressors, with those."""
        for name in (name for name in self._reached(self._held) if name not in self._held and self._is_random(name)):
            if moved := [x for x in self._regressors if name in self._ancestors(x) and x != name]:
                yield name, moved

    def _what_links(self) -> Verdict | None:
        confounders, y = dict(self._confounders()), self._y
        if y in self._held:
            return Verdict(False, f"the past of {y} is a regressor, and holds its earlier noise", (y,), "past")
        if y in confounders:
            return Verdict(
                False, _verb(confounders[y], "is", "are") + f" moved by {y} itself", tuple(confounders[y]), "outcome"
            )
        if confounders:
            moved = list(dict.fromkeys(x for own in confounders.values() for x in own))
            nearest = [
                name for name in confounders if not any(name in self._ancestors(other)[:-1] for other in confounders)
            ]
            why = f"{_verb(nearest, 'is', 'are')} left out, and {'move' if nearest[1:] else 'moves'} {_joined(moved)}"
            return Verdict(False, why, (*moved, y), "omitted")
        chosen_by = [name for name in self._visible(*map(Name, self._choosing)) if name not in self._held]
        if linked := [
            name
            for name in chosen_by
            if not self._regression.expansion(Name(name)).streams.isdisjoint(self._equation.noise.streams)
        ]:
            kept = tuple(name for name in self._ancestors(*self._choosing) if name.startswith(KEPT))
            return Verdict(
                False, f"the rows are chosen or weighted by {_joined(linked)}", kept or (self._fit.name,), "selection"
            )
        return None

    def exogenous(self) -> Verdict:
        equation, regression = self._equation, self._regression
        if equation.omitted:
            names = [
                name
                for atom, name in equation.expansion.names.items()
                if name in self._left_out and atom in all_atoms(equation.omitted)
            ]
            if regression.coefficients is None and not regression.given:
                why = f"{_verb(names, 'is', 'are')} left out, and the same in every sample"
                return Verdict(False, why, (self._y,), "omitted")
            return Verdict(None, f"{_verb(names, 'is', 'are')} left out, and may go with the regressors")
        if (equation.noise.streams - equation.given).isdisjoint(regression.given):
            return Verdict(True, f"the noise of {self._y} shares no draw with the regressors")
        is_different = False
        if equation.effects is not None and regression.coefficients is not None:
            gaps = np.abs(equation.effects - regression.coefficients)[self._problem.intercept :]
            is_different = bool((gaps > 1e-9 * (1 + np.abs(equation.effects[self._problem.intercept :]))).any())
            if not is_different and np.isfinite(gaps).all() and not self._problem.where:
                return Verdict(True, f"the noise of {self._y} has the same mean whatever the regressors are")
        link = self._what_links()
        if link and (is_different or link.kind == "past" or self._misses_the_effects()):
            return link
        return Verdict(
            None, f"{link.why}, but the text does not tell what that does" if link else "the text does not tell"
        )

    def _of_the_noise(self, verdict: Verdict, is_confirmed: bool) -> Verdict:
        """Where the regressors go with the noise, what it is like by itself may not be what it is like given them."""
        if verdict.holds and not (self.exogenous_holds or is_confirmed):
            return Verdict(None, f"{verdict.why}, but perhaps not given the regressors")
        return verdict

    @lazy
    def exogenous_holds(self) -> bool:
        return (self._equation.noise.streams - self._equation.given).isdisjoint(self._regression.given)

    def equal_variance(self) -> Verdict:
        equation, weights = self._equation, self._problem.weights
        of_what = f"the noise of {self._y}" + (", times the root of its weight," if weights else "")
        variance = equation.moments.variance(equation.noise)
        variance = variance * equation.expansion(weights) if weights else variance
        in_full = self._regression.variance
        for candidate in (variance, in_full) if self.exogenous_holds else (variance,):
            rows = (np.broadcast_to(value, equation.used.shape)[equation.used] for _, value in candidate)
            if (
                candidate
                and not candidate.streams
                and not any(atom.varies for atom in candidate.atoms)
                and all(np.ptp(own) <= 1e-12 * abs(own[0]) for own in rows)
            ):
                return self._of_the_noise(
                    Verdict(True, f"{of_what} has one size in all rows"),
                    bool(in_full) and not in_full.streams and in_full.is_alike,
                )
        values = equation.values(variance)[equation.used & np.isfinite(equation.values(variance))]
        if not len(values) or not np.ptp(values) > 1e-6 * np.abs(values).max():
            raise NoRule
        names = [name for atom, name in equation.expansion.names.items() if atom in all_atoms(variance)]
        change = f"changes with {_joined(names)}" if names else "differs between rows"
        return Verdict(
            False,
            f"the size of {of_what.rstrip(',')} {change}",
            tuple(self._drawing(list(equation.noise.atoms))),
            "unequal",
        )

    def _dependence(self, part: Polynomial) -> Verdict | None:
        """Of a part of the noise that is one term."""
        match list(part.terms):
            case [(Linear(operation="ar1" | "recursion" | "cumsum") as atom,)]:
                names = [name for name in self._reached(self._held) if self._reading.has_memory(Name(name))]
                own = [name for name in names if not any(other in self._ancestors(name)[:-1] for other in names)]
                return Verdict(
                    False,
                    f"{_verb(own or [self._y], 'carries', 'carry')} noise from one time to the next",
                    tuple(own),
                    "time",
                )
            case [(Chosen(is_replaced=False) as atom,)]:
                return Verdict(False, "the rows are drawn without replacement", tuple(self._drawing([atom])), "finite")
            case [(Shock() | Chosen() as atom,)] if atom.varies != self._reading.row:
                names, by_group = self._drawing([atom]), atom.varies == Varies.GROUP
                rows = "the rows of a group" if by_group else "the rows of one time" if atom.varies else "all rows"
                return Verdict(False, f"{rows} share {_joined(names)}", tuple(names), "groups" if by_group else "times")
        return None

    def independent(self) -> Verdict:
        equation = self._equation
        if equation.moments.is_independent_between_rows(equation.noise):
            is_confirmed = all(atom.is_local for column in self._regression.design for atom in column.atoms)
            return self._of_the_noise(
                Verdict(True, "each row has noise of its own"), is_confirmed and self._regression.is_independent
            )
        return next(
            filter(None, map(self._dependence, independent_parts(equation.noise, equation.given))), None
        ) or Verdict(None, "the text does not tell whether rows share noise")

    def normal(self) -> Verdict:
        equation = self._equation
        if equation.noise and is_normal(equation.noise, equation.given):
            is_confirmed = False
            with trying():
                is_confirmed = bool(self._regression.noise) and is_normal(
                    self._regression.response, self._regression.given
                )
            return self._of_the_noise(Verdict(True, f"the noise of {self._y} is normal"), is_confirmed)
        # A sum of independent parts is normal only if each of them is (Cramér 1936).
        for part in independent_parts(equation.noise, equation.given):
            unseen = {atom for atom in part.atoms if not atom.streams <= equation.given}
            while (
                len(unseen) == 1
                and isinstance(inner := next(iter(unseen)), Linear)
                and inner.operation in ("ar1", "cumsum")
            ):
                unseen = set(inner.args[0].atoms)
            match list(unseen), max(map(len, part.terms)) - len(part.atoms - unseen):
                case [Shock(law=law) as atom], power if law != "normal" and power <= 1:
                    shape = (
                        f"({readable(float(atom.numbers[0]))})"
                        if law in ("t", "chisq") and atom.is_alike and not atom.args
                        else ""
                    )
                    return Verdict(
                        False,
                        f"the noise of {self._y} has a {LAWS[law].title}{shape} draw",
                        tuple(self._drawing([atom])),
                        "law",
                    )
                case [Chosen() as atom], _:
                    return Verdict(
                        False, f"the noise of {self._y} takes listed values", tuple(self._drawing([atom])), "law"
                    )
        raise NoRule

    def diagnosis(self) -> Diagnosis:
        verdicts = dict.fromkeys(NAMES, Verdict(None, "the text does not tell"))
        for name in NAMES:
            with trying():
                verdicts[name] = getattr(self, name)()
        return Diagnosis(verdicts, self._equation.effects)


def diagnosis(theorist: Theorist, reading: Reading, fit: Estimator, response: str) -> Diagnosis:
    """For a least-squares fit, whose response has this name."""
    why = "the text does not tell"
    with trying():
        if not reading.has_steady_rows(fit.problem):
            why = "which rows are defined changes between samples"
        else:
            return _Diagnoser(theorist, reading, fit, response).diagnosis()
    return Diagnosis(dict.fromkeys(NAMES, Verdict(None, why)), None)
