"""Turns the bound expressions of a model into polynomials."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from simcore.engine.arrays import Floats, frozen
from simcore.model.evaluation import constant
from simcore.model.expressions import Call, Draw, Expr, FromFit, Listed, Name, Number, Past, Varies, has_draws, names_in
from simcore.model.functions import FUNCTIONS, MISSING, TIME, is_test, varies
from simcore.model.gaps import Gaps
from simcore.model.laws import LAWS
from simcore.model.process import Variable
from simcore.theory.rules import across_rows, shocks
from simcore.theory.rules.polynomials import (
    ONE,
    ZERO,
    Atom,
    Linear,
    Monomial,
    NoRule,
    Polynomial,
    Shock,
    digest,
    is_normal_shock,
    number,
    of_atom,
    of_monomial,
    streams_of,
    total,
)
from simcore.theory.rules.reading import Reading, is_fixed

_HIGHEST_POWER = 20
_MOST_TERMS = 60  # of a product that is multiplied out


def _chance_above_0(margin: Polynomial) -> Floats | None:
    """Where that follows from one continuous law."""
    if all(map(is_normal_shock, margin.random.terms)):
        return scipy.special.ndtr(margin.constant / np.sqrt(sum(value**2 for _, value in margin.random)))
    ((shock, *others), slope), *more = margin.random
    if others or more or not isinstance(shock, Shock) or shock.args or LAWS[shock.law].is_count:
        return None
    centre, scale = shocks.centre_and_scale(shock.law, shock.numbers)
    below = LAWS[shock.law].below
    share = below and below(centre - scale * margin.constant / slope, *shock.numbers)
    return np.where(slope > 0, 1 - share, share) if share is not None and slope.all() else None


def _last_step(monomial: Monomial) -> Polynomial | None:
    """Of a random walk."""
    match monomial:
        case (Linear(operation="cumsum") as walk,):
            return walk.args[0]
        case (Linear(operation="ar1" | "recursion", factors=[(1, factor)]) as walk,) if (factor == 1).all():
            return walk.args[0]
    return None


class Expansion:
    """Gives the polynomial of any expression. Use it where numpy's warnings are off. It raises NoRule."""

    def __init__(self, reading: Reading, held: Collection[str] = ()) -> None:
        """The variables that are `held` are taken as set from outside."""
        self.reading = reading
        self._held = held
        self._known: dict[Expr, Polynomial] = {}
        self._variables: dict[str, Polynomial] = {}
        self.names: dict[Atom, str] = {}  # of the variables that are held

    def __call__(self, expr: Expr) -> Polynomial:
        if isinstance(expr, Name) and expr.name in self.reading.variables:
            return self._variable(expr)
        if isinstance(expr, Number | Past):
            return self._expanded(expr)
        if expr not in self._known:
            self._known[expr] = self._expanded(expr)
        return self._known[expr]

    def _variable(self, name: Name) -> Polynomial:
        if name.name not in self._variables:
            for variable in self.reading.process.needed_for(name).variables:  # in order, so that nothing runs deep
                if variable.name not in self._variables:
                    self._variables[variable.name] = self._defined(variable)
        return self._variables[name.name]

    def _defined(self, variable: Variable) -> Polynomial:
        if Varies.SAMPLE in variable.varies:
            value = self.recursion(variable) if variable.start else self(variable.expr)
        elif not (variable.start or has_draws(variable.expr)) and self._takes_what_is_held(variable.expr):
            value = self(variable.expr)
        else:
            value = number(self.reading.fixed(Name(variable.name)))
        if variable.name not in self._held:
            return value
        atom = Atom(
            key=digest("held", variable.name),
            streams=frozenset([f"`held {variable.name}"]),
            levels=frozenset([self.reading.row]),
            varies=self.varies_of(value),
            is_binary=self.is_binary(value),
        )
        self.names[atom] = variable.name
        return of_atom(atom)

    def by_group(self, values: NDArray[Any]) -> NDArray[Any]:
        process = self.reading.process
        return np.broadcast_to(values, (process.n,)).reshape(process.groups, -1)

    def varies_of(self, polynomial: Polynomial) -> Varies:
        """Between which rows it differs."""
        found = Varies.NEVER
        for atom in polynomial.atoms:
            found |= atom.varies
        for table in (self.by_group(value) for _, value in polynomial if value.ndim):
            found |= Varies.NEVER if (table == table[:1]).all() else Varies.GROUP
            found |= Varies.NEVER if (table == table[:, :1]).all() else Varies.TIME
        return found

    def atom(
        self,
        name: object,
        args: Sequence[Polynomial],
        across: Varies | None = None,
        is_binary: bool = False,
        chance: Floats | None = None,
    ) -> Atom:
        """Some function of these. If it reaches `across` rows, that says between which its values differ."""
        atoms, own = [atom for arg in args for atom in arg.atoms], Varies.NEVER
        for arg in args:
            own |= self.varies_of(arg)
        return Atom(
            key=digest(name, *(arg.key for arg in args)),
            streams=streams_of(atoms),
            levels=frozenset().union(*(atom.levels for atom in atoms)),
            varies=own if across is None else across,
            args=tuple(args),
            is_local=across is None and all(atom.is_local for atom in atoms),
            is_alike=not across and all(arg.is_alike for arg in args),
            is_binary=is_binary,
            chance=chance,
        )

    def linear(self, operation: str, args: Sequence[Polynomial], factors: across_rows.Factors = ()) -> Polynomial:
        """What is fixed in the arguments is worked out at once."""
        if operation in ("ar1", "recursion") and not any(factor.any() for _, factor in factors):
            return args[0]
        shaped = [(back, self.by_group(factor) if factor.ndim else factor) for back, factor in factors]
        fixed = number(across_rows.applied(operation, shaped, [self.by_group(arg.constant) for arg in args]).ravel())
        if not any(arg.random for arg in args):
            return fixed
        level = {"total": Varies.NEVER, "group_mean": Varies.GROUP}.get(operation, self.reading.row)
        name = digest(operation, *(part for pair in factors for part in pair))
        plain = self.atom(name, [arg.random for arg in args], across=level)
        fields = {key: value for key, value in vars(plain).items() if key != "order"}
        size = float(np.abs(self.by_group(args[0].constant)).sum()) if operation == "total" else 0.0
        return fixed + of_atom(Linear(**fields, operation=operation, factors=tuple(factors), size=size))

    def lagged(self, series: Polynomial, steps: int, before: Expr = MISSING, fill: float = math.nan) -> Polynomial:
        """Term by term where it can be, so that the lag of a sum is the sum of the lags."""
        step = [(steps, np.ones(()))]
        first = steps - 1 if before != MISSING else steps
        gaps = number(np.where(self.reading.fixed(TIME) <= first, fill, 0))
        if before != MISSING:
            return gaps + self.linear("lag", [series, self(before)], step)
        parts = [gaps]
        for monomial, value in series:
            if value.ndim or not monomial:
                parts.append(self.linear("lag", [of_monomial(monomial, value)], step))
            elif steps == 1 and (step_taken := _last_step(monomial)):  # so that the changes of a walk are its steps
                parts.append((of_monomial(monomial) - step_taken).times(value))
            elif any(Varies.TIME in atom.varies for atom in monomial):
                parts.append(self.linear("lag", [of_monomial(monomial)], step).times(value))
            else:
                parts.append(of_monomial(monomial, value))
        return total(parts)

    def _past(self, steps: int) -> Atom:
        return Atom(key=f"past {steps}", streams=frozenset(), levels=frozenset(), varies=Varies.TIME, is_local=False)

    def recursion(self, variable: Variable) -> Polynomial:
        """Of a variable that uses its own past."""
        assert variable.start is not None
        step, start = self(variable.expr), self(variable.start)
        pasts = {(self._past(back),): back for back in self.reading.steps_back(variable)}
        rest = step.only(monomial for monomial in step.terms if monomial not in pasts)
        if all(atom.is_local for atom in rest.atoms) or not any(map(self.reading.looks_back, rest.atoms)):
            factors = [(back, step.terms[past]) for past, back in pasts.items() if past in step.terms]
            return self.linear("recursion", [rest, start], factors) if factors else rest
        return of_atom(self.atom(variable.name, [step, start], across=self.reading.row))

    def is_binary(self, polynomial: Polynomial) -> bool:
        return len(polynomial.terms) < 9 and not polynomial * polynomial - polynomial

    def as_test(self, polynomial: Polynomial) -> Polynomial:
        """1 where it is not 0."""
        return polynomial if self.is_binary(polynomial) else self.function("!=", [polynomial, ZERO])

    def function(self, name: str, args: Sequence[Polynomial]) -> Polynomial:
        """One that goes row by row, and that is not multiplied out."""
        compute, random = FUNCTIONS[name].numpy, [arg for arg in args if arg.fixed is None]
        if not random:
            return number(compute(*(frozen(np.array(arg.constant)) for arg in args)))
        choices = [arg.as_chosen() if arg.fixed is None else None for arg in args]
        is_alike = all(arg.is_alike for arg in args) and len(streams_of(a for arg in args for a in arg.atoms)) == 1
        if is_alike and sum(map(bool, choices)) == len(random):
            values = (choice[1] if choice else arg.constant for arg, choice in zip(args, choices, strict=True))
            result = np.asarray(compute(*(frozen(np.array(value)) for value in values)), float)
            return next(filter(None, choices))[0].with_values(result)
        if name not in ("<", "<=", ">", ">="):
            return of_atom(replace(self.atom(name, args, is_binary=is_test(Call(name))), function=name))
        margin = args[0] - args[1] if name[0] == ">" else args[1] - args[0]
        if margin.fixed is not None:
            return self.function(">" + name[1:], [margin, ZERO])
        above = self.atom(">" + name[1:], [margin], is_binary=True, chance=_chance_above_0(margin))
        return of_atom(replace(above, function=">" + name[1:]))

    def _product(self, first: Polynomial, second: Polynomial) -> Polynomial:
        is_small = len(first.terms) * len(second.terms) <= _MOST_TERMS or not (first.random and second.random)
        return first * second if is_small else self.function("*", [first, second])

    def _of_rows(self, name: str, typed: Sequence[Expr]) -> Polynomial:
        if name == "ifelse" and (choice := constant(typed[0])) is not None and not math.isnan(choice):
            return self(typed[1] if choice else typed[2])
        args = list(map(self, typed))
        match name, args:
            case "+", [a, b]:
                return a + b
            case "-", [a, b]:
                return a - b
            case "negative", [a]:
                return a.times(-1)
            case "*", [a, b]:
                return self._product(a, b)
            case "/", [a, b]:
                return self._product(a, self.function("/", [ONE, b]))
            case "^", _ if constant(typed[1]) == 0:
                return ONE
            case "^", [a, _] if (power := constant(typed[1])) in range(1, _HIGHEST_POWER + 1):
                return a ** int(power or 1) if len(a.terms) ** int(power or 1) < 5000 else self.function(name, args)
            case "not", [a]:
                return ONE - self.as_test(a)
            case "&", [a, b]:
                return self._product(self.as_test(a), self.as_test(b))
            case "|", [a, b]:
                return ONE - self._product(ONE - self.as_test(a), ONE - self.as_test(b))
            case "ifelse", [test, yes, no]:
                return self._product(self.as_test(test), yes) + self._product(ONE - self.as_test(test), no)
            case "==", [a, b] if self.is_binary(a) and b.key in (ZERO.key, ONE.key):
                return a if b else ONE - a
        return self.function(name, args)

    def weighted_sum(self, expr: Expr, weights: Floats) -> Polynomial:
        return self.linear("total", [self(expr).times(weights)])

    def _reordered(self, name: str, values: Polynomial, key: Expr) -> Polynomial | None:
        """A shuffle of fixed values, or a draw from them."""
        if values.fixed is None or not isinstance(key, Draw) or not np.isfinite(values.fixed).all():
            return None
        listed = self.by_group(values.fixed).ravel()
        return shocks.chosen(key.stream, self.reading.row, listed, None, is_replaced=name == "redrawn")

    def _across_rows(self, expr: Call) -> Polynomial | None:
        match expr:
            case Call("lag", (series, Number(steps), before)):
                return self.lagged(self(series), int(steps), before)
            case Call("ar1" | "recursion", (series, rho, *before)) if (factor := constant(rho)) is not None:
                return self.linear(expr.name, list(map(self, (series, *before))), [(1, np.asarray(factor))])
            case Call("cumsum" | "group_mean", (series,)) if not self.reading.gaps(series):
                return self.linear(expr.name, [self(series)])
            case Call("mean" | "sum" | "last", (values,)) if self.reading.gaps(values) != Gaps.RANDOM:
                used = np.isfinite(self.reading.example(values)).astype(float)
                if expr.name == "last":
                    used[:-1] = 0
                return self.weighted_sum(values, used if expr.name == "sum" else used / used.sum())
            case Call("shuffled" | "redrawn", (values, key)):
                return self._reordered(expr.name, self(values), key)
        return None

    def _row_of_table(self, expr: Expr) -> Polynomial | None:
        match expr:
            case Call("distinct_rows", (Draw() as key, Number(count))):
                return shocks.chosen(key.stream, self.reading.row, np.arange(1.0, count + 1), None, is_replaced=False)
            case Call("floor", (Call("*", (Draw("uniform", (Number(0), Number(1))) as key, Number(count))),)):
                if count == int(count) and 0 < count <= 2_000_000:
                    return shocks.chosen(key.stream, key.level & Varies.ROW, np.arange(count), None)
        return None

    def _with_lists(self, expr: Call) -> Polynomial:
        """A function that also takes lists."""
        (place,) = (place for place, arg in enumerate(expr.args) if not isinstance(arg, Listed))
        value, lists = self(expr.args[place]), [arg.values.array for arg in expr.args if isinstance(arg, Listed)]
        if choice := value.as_chosen():
            computed = FUNCTIONS[expr.name].numpy(*lists[:place], frozen(choice[1]), *lists[place:])
            return choice[0].with_values(np.asarray(computed, float))
        return of_atom(self.atom(digest(expr.name, *lists), [value], is_binary=expr.name == "outside"))

    def _called(self, expr: Call) -> Polynomial:
        if (found := self._row_of_table(expr)) is not None:
            return found
        match expr:
            case Call(">=", (x, Call("quantile", (same, share)))) if x == same and constant(share) == 0:
                return ONE
            case Call("<=", (x, Call("quantile", (same, share)))) if x == same and constant(share) == 1:
                return ONE
        if any(isinstance(arg, Listed) for arg in expr.args):
            return self._with_lists(expr)
        if FUNCTIONS[expr.name].over == "row" and expr.name != "polynomial":
            return self._of_rows(expr.name, expr.args)
        if (linear := self._across_rows(expr)) is not None:
            return linear
        return of_atom(self.atom(expr.name, list(map(self, expr.args)), across=varies(expr) & Varies.ROW))

    def _coefficient(self, fit: str, term: int) -> Polynomial | None:
        """As a weighted sum of the response, if its weights are fixed or only shuffled."""
        estimator = self.reading.model.estimator(fit)
        problem = estimator.problem
        if self.reading.has_fixed_design(estimator):
            weights = self.reading.weights(problem, term)
            return self.weighted_sum(problem.response, weights) if np.isfinite(weights).all() else None
        is_plain = problem.method == "ols" and not (problem.weights or problem.where or problem.absorb)
        choices = [self(column).as_chosen() for column in problem.regressors] if is_plain else []
        if not choices or not all(choices) or any(map(self.reading.gaps, problem.inputs)):
            return None
        sources, columns = zip(*filter(None, choices), strict=True)
        table = np.column_stack([np.ones(len(columns[0]))] * problem.intercept + list(columns))
        is_shuffle = len(streams_of(sources)) == 1 and not sources[0].is_replaced and len(table) == self.reading.n
        if not is_shuffle or np.linalg.cond(table) > 1e6:
            return None
        return self.linear("total", [sources[0].with_values(np.linalg.pinv(table)[term]) * self(problem.response)])

    def _prediction(self, fit: str, columns: Sequence[Polynomial]) -> Polynomial | None:
        parts = []
        for term, column in enumerate(columns):
            if column and (coefficient := self._coefficient(fit, term)) is None:
                return None
            parts += [self._product(column, coefficient)] if column and coefficient is not None else []
        return total(parts)

    def _of_fit(self, asked: FromFit) -> Polynomial:
        estimator = self.reading.model.estimator(asked.fit)
        problem, found = estimator.problem, None
        if asked.what == "coef":
            found = self._coefficient(asked.fit, asked.term)
        elif asked.what == "predict":
            found = self._prediction(asked.fit, list(map(self, asked.args)))
        elif asked.what == "resid" and self.reading.has_fixed_design(estimator) and not problem.absorb:
            fitted = self._prediction(asked.fit, [ONE] * problem.intercept + list(map(self, problem.regressors)))
            found = None if fitted is None else self(problem.response) - fitted
        if found is not None:
            return found
        name, inputs = (asked.what, asked.fit, asked.term), (*estimator.inputs, *asked.args)
        return of_atom(self.atom(name, list(map(self, inputs)), across=varies(asked) & Varies.ROW))

    def _takes_what_is_held(self, expr: Expr) -> bool:
        """For what is fixed: whether it is arithmetic on a variable that is held, or that follows from one."""
        is_arithmetic = isinstance(expr, Call) and FUNCTIONS[expr.name].over == "row" and expr.name != "polynomial"
        variables = (Name(name) for name in names_in(expr) if name in self.reading.variables)
        return bool(self._held) and is_arithmetic and any(self(name).streams for name in variables)

    def _expanded(self, expr: Expr) -> Polynomial:
        match expr:
            case Past(steps):
                return of_atom(self._past(steps))
            case _ if is_fixed(expr) and not self._takes_what_is_held(expr):
                return number(self.reading.fixed(expr))
            case Draw(law, (Listed(values), *shares)):
                weights = shares[0].values.array if shares and isinstance(shares[0], Listed) else None
                return shocks.chosen(expr.stream, expr.level & Varies.ROW, values.array, weights)
            case Draw(law, args) if Varies.SAMPLE in expr.level and law in LAWS:
                return shocks.drawn(expr, list(map(self, args)), self._of_one)
            case Call():
                return self._called(expr)
            case FromFit():
                return self._of_fit(expr)
        raise NoRule

    def _of_one(self, name: str, value: Polynomial) -> Polynomial:
        return self.function("/", [ONE, value]) if name == "reciprocal" else self.function(name, [value])
