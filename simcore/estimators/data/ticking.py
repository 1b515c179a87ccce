"""Changes to a formula that a click makes. Each takes and gives its text, and leaves the other terms as they are."""

from collections.abc import Callable, Sequence
from functools import reduce

from simcore.estimators.data.formulas import Formulas, expressions, literal, literal_text, typeable, typed_text, uses
from simcore.model.expressions import Call, Expr, Name, Number, call, children, substituted, walk

Terms = list[tuple[str, Expr]]  # each with its sign


def _terms(expr: Expr) -> Terms:
    if isinstance(expr, Call) and expr.name in ("+", "-"):
        return [*_terms(expr.args[0]), (expr.name, expr.args[1])]
    return [("+", expr)]


def _mentions(expr: Expr, name: str) -> bool:
    return any(used == name for used, _ in uses(expr))


def _without(expr: Expr, name: str) -> Expr | None:
    """Of a*b, b is left. Of a:b, nothing."""
    if isinstance(expr, Call) and expr.name in ("*", "+"):
        left, right = (_without(arg, name) for arg in expr.args)
        return call(expr.name, left, right) if left and right else left or right
    return None if _mentions(expr, name) else expr


def formula_of(response: str, regressors: Sequence[str]) -> str:
    return f"{typed_text(Name(typeable(response)))} ~ {' + '.join(typed_text(Name(typeable(x))) for x in regressors)}"


class Ticking:
    """Raises InputError if the formula cannot be read. Columns are named as in the table."""

    def __init__(self, formula: str, columns: Sequence[str]) -> None:
        self._response, right = children(expressions(Formulas(formula), columns)["formula"])
        self._terms = _terms(right)

    def _text(self, response: Expr | None = None, terms: Terms | None = None) -> str:
        terms = (self._terms if terms is None else terms) or [("+", Number(1))]
        first = terms[0][1] if terms[0][0] == "+" else call("negative", terms[0][1])
        right = reduce(lambda left, term: call(term[0], left, term[1]), terms[1:], first)
        return typed_text(call("~", response or self._response, right)).replace(" * ", "*")

    def _changed(self, change: Callable[[Expr], Expr | None]) -> Terms:
        return [(sign, substituted(term, change)) for sign, term in self._terms]

    def _parts(self) -> list[Expr]:
        return [part for _, term in self._terms for part in walk(term)]

    def is_response(self, column: str) -> bool:
        return _mentions(self._response, typeable(column))

    def has(self, column: str) -> bool:
        return any(sign == "+" and _mentions(term, typeable(column)) for sign, term in self._terms)

    def has_log(self, column: str) -> bool:
        return call("log", Name(typeable(column))) in ([self._response] if self.is_response(column) else self._parts())

    def _squares(self, column: str) -> list[Expr]:
        name = Name(typeable(column))
        power = call("^", call("log", name) if self.has_log(column) else name, Number(2))
        return [call("I", power), power]

    def has_square(self, column: str) -> bool:
        return any(term in self._squares(column) for _, term in self._terms)

    def base(self, column: str) -> str | None:
        for part in self._parts():
            if isinstance(part, Call) and part.name == "relevel" and _mentions(part, typeable(column)):
                return next(filter(None, map(literal_text, walk(part))), None)
        return None

    def _ticked_terms(self, column: str, wanted: bool) -> Terms:
        name = typeable(column)
        if wanted:
            return (
                self._terms
                if self.has(column)
                else [*(t for t in self._terms if t != ("+", Number(1))), ("+", Name(name))]
            )
        return [(sign, rest) for sign, term in self._terms if (rest := _without(term, name))]

    def ticked(self, column: str, wanted: bool) -> str:
        return self._text(terms=self._ticked_terms(column, wanted))

    def explaining(self, column: str) -> str:
        """If it was the only regressor, the old response takes its place."""
        terms = self._ticked_terms(column, wanted=False)
        return self._text(Name(typeable(column)), terms or [("+", self._response)])

    def with_log(self, column: str, wanted: bool) -> str:
        name = Name(typeable(column))
        logged = call("log", name)

        def change(part: Expr) -> Expr | None:
            return (logged if wanted else name) if part in (name, logged) else None

        if self.is_response(column):
            return self._text(substituted(self._response, change))
        return self._text(terms=[(sign, substituted(t, change)) for sign, t in self._ticked_terms(column, wanted=True)])

    def with_square(self, column: str, wanted: bool) -> str:
        terms = [term for term in self._ticked_terms(column, wanted=True) if term[1] not in self._squares(column)]
        after = 1 + max(
            (place for place, (_, term) in enumerate(terms) if _mentions(term, typeable(column))), default=-1
        )
        return self._text(terms=[*terms[:after], ("+", self._squares(column)[0]), *terms[after:]] if wanted else terms)

    def with_base(self, column: str, level: str | None) -> str:
        """None is its first."""
        name = Name(typeable(column))

        def change(part: Expr) -> Expr | None:
            is_relevel = isinstance(part, Call) and part.name == "relevel" and part.args[:1] == (name,)
            if part == name or is_relevel or part == call("factor", name):
                return name if level is None else call("relevel", name, call("=", Name("ref"), literal(level)))
            return part if isinstance(part, Call) and part.name not in ("*", ":", "+") else None

        return self._text(terms=self._changed(change))
