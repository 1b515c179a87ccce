"""Reads a model's text. It checks the grammar only, and never runs anything."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from simcore.errors import quoted
from simcore.model.expressions import BLANK, Call, Expr, Name, Number, key_of
from simcore.model.functions import PRECEDENCE
from simcore.model.lines import STARTS, statements_in
from simcore.model.mistakes import MAX_CHARACTERS, MAX_DEPTH, ModelError, Position, refuse_above, suggestion
from simcore.model.statements import (
    Assignment,
    Command,
    Data,
    Definition,
    Fit,
    Keep,
    Model,
    Report,
    Setting,
    Show,
    Statement,
    Vary,
    Watch,
)
from simcore.model.tokens import NO_LOOPS, ROUND_BRACKETS, Token

_LEVELS = ("group", "time", "sample")
_ENDINGS = ("per", "fixed", "times", "start", "from")
_OF_A_WATCH = ("truth", "se", "df", "against")
_DRAWN = ("sampled", "resampled")
_OF_PROGRAMS = ("for", "while", "repeat", "if", "else")
_TOO_DEEP = "operations inside one another"


def _plain_number(expr: Expr) -> float | None:
    match expr:
        case Number(value) | Call("negative", (Number(value),)):
            return value if isinstance(expr, Number) else 0.0 - value
    return None


class _Reader:
    """Reads the tokens of one statement."""

    def __init__(self, found: Sequence[Token]) -> None:
        if found[-1].kind == "mistake":
            raise ModelError(found[-1].text, found[-1].at)
        self._tokens, self._place = found, 0
        self._open = 0  # expressions that are begun and not ended
        self._depths: dict[int, int] = {}  # of each call, by its id
        self.comment = self._tokens[-1].text

    @property
    def next(self) -> Token:
        return self._tokens[self._place]

    def _take(self) -> Token:
        token, self._place = self.next, min(self._place + 1, len(self._tokens) - 1)
        return token

    def _sees(self, *signs: str, skip: int = 0) -> bool:
        ahead = self._tokens[self._place + skip : self._place + skip + len(signs)]
        return [(token.kind, token.text) for token in ahead] == [("sign", sign) for sign in signs]

    def _takes(self, text: str) -> bool:
        """A sign or a word, if it comes next."""
        return self.next.kind != "end" and self.next.text == text and bool(self._take())

    def _call(self, name: str, args: list[Expr], at: Position) -> Call:
        made = Call(name, tuple(args), at=at)
        self._depths[id(made)] = depth = 1 + max((self._depths.get(id(arg), 0) for arg in args), default=0)
        refuse_above(MAX_DEPTH, depth, _TOO_DEEP, at)
        return made

    def expression(self, weakest: int = 0) -> Expr:
        """Takes operators that bind more tightly than `weakest`."""
        self._open += 1
        refuse_above(2 * MAX_DEPTH + 1, self._open, "brackets and signs inside one another", self.next.at)
        left, compared = self._operand(), False
        while self.next.kind == "sign" and (strength := PRECEDENCE.get(self.next.text, 0)) > weakest:
            sign = self._take()
            if compared and strength == PRECEDENCE["<"]:
                raise ModelError("Comparisons do not chain. Write them apart, as in a < x & x < b.", sign.at)
            compared = strength == PRECEDENCE["<"]
            left = self._call(sign.text, [left, self.expression(strength - (sign.text == "^"))], sign.at)
        self._open -= 1
        return left

    def _operand(self) -> Expr:
        token = self._take()
        match token.kind, token.text:
            case "number", text:
                return Number(float(text), at=token.at)
            case "name", text:
                is_call = self._sees("(")
                return self._with_parts(
                    self._function(token) if is_call else Name(text, at=token.at, quoted=token.quoted)
                )
            case "sign", "(":
                inner = self.expression()
                self._close(token)
                return self._with_parts(inner)
            case "sign", "+":
                return self.expression(PRECEDENCE["negative"])
            case "sign", "-" | "!":
                name = "negative" if token.text == "-" else "not"
                return self._call(name, [self.expression(PRECEDENCE[name])], token.at)
            case "end", _:
                raise ModelError("The line ends where a number or a name should follow.", token.at)
        advice = ROUND_BRACKETS if token.text == "[" else ""
        raise ModelError(f"A number or a name should come before {quoted(token.text)}. {advice}".strip(), token.at)

    def _function(self, name: Token) -> Expr:
        if name.text in ("function", *_OF_PROGRAMS):
            raise ModelError(f"A model has no {name.text}. {NO_LOOPS}", name.at)
        bracket, args = self._take(), list[Expr]()
        while not self._sees(")") and (not args or self._takes(",")):
            if self.next.kind == "name" and self._sees("=", skip=1):
                key, _ = self._take(), self._take()
                args.append(self._call("=", [Name(key.text, at=key.at), self.expression()], key.at))
            else:
                args.append(self.expression())
        self._close(bracket)
        made = self._call(name.text, args, name.at)
        if name.text in ("factor", "poly") and self.next.kind == "number":  # one of their columns, as R names it
            return self._call("column", [made, self._operand()], name.at)
        return made

    def _index(self) -> Expr:
        return BLANK if self._sees(",") or self._sees("]") else self.expression()

    def _with_parts(self, whole: Expr) -> Expr:
        """With any [2], [[2]], [2, 4] or $name that follows it."""
        while self.next.is_sign("[", "$"):
            sign = self._take()
            if sign.text == "$":
                whole = self._call("$", [whole, self._name("After $ comes a name.")], sign.at)
                continue
            is_double, indices = self._sees("[") and self._takes("["), [self._index()]
            while self._sees(",") and self._takes(","):
                indices.append(self._index())
            for _ in range(1 + is_double):
                self._close(sign, "]")
            whole = self._call("[", [whole, *indices], sign.at)
        return whole

    def _name(self, otherwise: str) -> Name:
        if (token := self._take()).kind != "name":
            raise ModelError(otherwise, token.at)
        return Name(token.text, at=token.at)

    def _close(self, bracket: Token, closing: str = ")") -> None:
        if self.next.kind == "end":
            raise ModelError("This bracket is never closed.", bracket.at)
        if not self._takes(closing):
            raise self._unexpected()

    def _unexpected(self, *words: str) -> ModelError:
        token = self.next
        advice = {
            ")": "No bracket is open here.",
            "[": ROUND_BRACKETS,
            "=": "To compare two values, write ==.",
            ",": "Decimals take a point, as in 0.5.",
        }.get(token.text, "")
        if token.text == "," and "truth" in words:
            advice = "Each watch takes a line of its own, and decimals take a point."
        if token.kind != "sign" or token.text == "(":
            advice = suggestion(token.text, words).strip() or "Is a sign such as * or + missing before it?"
        return ModelError(f"{quoted(token.text)} is not expected here. {advice}".strip(), token.at)

    def _end(self, *words: str) -> None:
        if self.next.kind != "end":
            raise self._unexpected(*words)

    def _assigns(self, skip: int = 0) -> bool:
        """Takes “=” or “<-”, and so many tokens before it, if that comes next."""
        for signs in (("=",), ("<", "-")):
            if self._sees(*signs, skip=skip):
                self._place += skip + len(signs)
                return True
        return False

    def _defined_name(self) -> str:
        """Takes “name =”, if that comes next."""
        first = self.next
        return first.text if first.kind == "name" and self._assigns(skip=1) else ""

    def statement(self) -> Statement:
        first = self.next
        has_part = self._sees("[", skip=1) or self._sees("$", skip=1)
        if name := self._defined_name():
            found = self._definition(name, self.expression())
        elif first.kind == "name" and first.text in STARTS and not has_part:
            found = self._begun_by(self._take().text)
        elif first.kind == "name" and (has_part or self._sees("(", skip=1)):
            target = self.expression(PRECEDENCE["<"])
            found = Assignment(target, self.expression()) if self._assigns() else Command(target)
            if isinstance(found, Command) and self.next.kind != "end":
                raise no_statement(first.text, first.at)
            self._end()
        else:
            raise no_statement(first.text, first.at)
        return replace(found, comment=self.comment, at=first.at)

    def _begun_by(self, word: str) -> Statement:
        found: Statement
        match word:
            case "watch":
                return self._watch()
            case "data":
                return self._data()
            case "keep":
                found = Keep(self.expression())
            case "show":
                found = Show(self.expression())
            case "vary":
                usage = "Write it as in: vary n in c(10, 30, 100)."
                setting = self._name(usage)
                if not self._takes("in"):
                    raise ModelError(usage, self.next.at)
                found = Vary(setting, self.expression())
            case _:
                if not (name := self._defined_name()):
                    raise ModelError("A report has a name, as in: report r = cor(b0, b1).", self.next.at)
                found = Report(name, self.expression())
        self._end()
        return found

    def _watch(self) -> Watch:
        name, expr, endings = self._defined_name(), self.expression(), dict[str, Any]()
        while self.next.kind == "name" and self.next.text in _OF_A_WATCH:
            word = self._take()
            if word.text in endings:
                raise ModelError(f"{quoted(word.text)} is given twice.", word.at)
            self._takes("=")
            endings[word.text] = self.expression()
        self._end(*_OF_A_WATCH)
        return Watch(name, expr, **endings)

    def _data(self) -> Data:
        bracket = self._take() if self._sees("(") else None  # as R has it
        source = self._name('Name a table, as in: data cars, or data "wages.csv".')
        if bracket:
            self._close(bracket)
        drawn, options = "", dict[str, Expr]()
        while self.next.kind == "name":
            at = self.next.at
            if key := self._defined_name():
                if key in options:
                    raise ModelError(f"{quoted(key)} is given twice.", at)
                options[key] = self.expression()
            elif self.next.text in _DRAWN and not drawn:
                drawn = self._take().text
            else:
                break
        if self.next.kind != "end":
            strata = " For strata, leave sampled out and write chosen = sample(dummy(0.1), by = region)."
            advice = (
                strata if self.next.text == "by" else "" if source.quoted else " The name of a file goes in quotes."
            )
            advice = suggestion(self.next.text, _DRAWN) or advice
            raise ModelError(f"After the table comes sampled, resampled or where = ….{advice}", self.next.at)
        return Data(source.name, drawn, tuple(options.items()))

    def _definition(self, name: str, expr: Expr) -> Statement:
        value = _plain_number(expr)
        if fit := as_fit(name, expr):
            self._end()
            return fit
        if value is not None and (self.next.kind == "end" or self.next.text == "from"):
            return Setting(name, value, self._slider())
        endings: dict[str, Any] = {}
        while self.next.kind == "name" and self.next.text in _ENDINGS:
            word = self._take()
            key = "copies" if word.text == "times" else word.text
            if key in endings:
                raise ModelError(f"{quoted(word.text)} is given twice.", word.at)
            endings[key] = self._ending(word)
        self._end(*_ENDINGS)
        return Definition(name, expr, **endings)

    def _ending(self, word: Token) -> object:
        if word.text == "from":
            raise ModelError("Only a plain number can have a slider.", word.at)
        if word.text != "per":
            return word.text == "fixed" or self.expression()
        if (level := self._take()).kind != "name" or level.text not in _LEVELS:
            raise ModelError(f"After per comes group, time or sample.{suggestion(level.text, _LEVELS)}", level.at)
        return level.text

    def _slider(self) -> tuple[float, float] | None:
        at = self.next.at
        if not self._takes("from"):
            return None
        low = _plain_number(self.expression())
        high = _plain_number(self.expression()) if self._takes("to") else None
        if low is None or high is None or low >= high:
            raise ModelError("A slider runs between two plain numbers, the lower first, as in: from 0 to 1.", at)
        self._end()
        return low, high


def no_statement(first: str, at: Position) -> ModelError:
    """For a line that starts with this word or sign, and defines nothing."""
    advice = suggestion(first, STARTS) or " To see a number of each sample, write watch name = …"
    if first in _OF_PROGRAMS:
        advice = f" {NO_LOOPS}"
    return ModelError(f"A line starts with a name and =, or with {', '.join(STARTS[:-1])} or data.{advice}", at)


def as_fit(name: str, expr: Expr) -> Fit | None:
    """If it is a call with a formula first, and then only arguments that each have a name of their own."""
    match expr:
        case Call(method, (Call("~", (response, terms)), *others)) if method not in (*PRECEDENCE, "[", "$"):
            options = {key_of(arg): arg.args[1] for arg in others if isinstance(arg, Call) and key_of(arg)}
            if len(options) == len(others):
                return Fit(name, method, response, terms, tuple(options.items()), method_at=expr.at)
    return None


def statement_of(found: Sequence[Token]) -> Statement:
    """Raises ModelError."""
    return _Reader(found).statement()


@lru_cache(maxsize=64)
def parse(text: str) -> Model:
    """Raises ModelError."""
    refuse_above(MAX_CHARACTERS, len(text), "characters in a model", Position())
    question, statements = "", list[Statement]()
    for found in statements_in(text):
        if found[0].kind != "end":
            statements.append(statement_of(found))
        elif not statements:
            question = question or found[0].text
    return Model(question, tuple(statements))


@lru_cache(maxsize=256)
def parse_expression(text: str) -> Expr:
    match parse(f"keep {text}").statements:
        case (Keep(expr),):
            return expr
    raise ModelError("This takes one expression.", Position())
