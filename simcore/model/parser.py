"""Reads a model's text. It checks the grammar only, and never runs anything."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from simcore.errors import quoted
from simcore.model.expressions import Call, Expr, Name, Number
from simcore.model.functions import PRECEDENCE
from simcore.model.mistakes import MAX_CHARACTERS, MAX_DEPTH, ModelError, Position, refuse_above, suggestion
from simcore.model.statements import Definition, Fit, Keep, Model, Setting, Statement, Watch
from simcore.model.tokens import ROUND_BRACKETS, Token, tokens

_LEVELS = ("group", "time", "sample")
_ENDINGS = ("per", "fixed", "times", "start", "from")
_TOO_DEEP = "operations inside one another"


def _plain_number(expr: Expr) -> float | None:
    match expr:
        case Number(value) | Call("negative", (Number(value),)):
            return value if isinstance(expr, Number) else 0.0 - value
    return None


class _Line:
    def __init__(self, text: str, number: int) -> None:
        self._tokens, self._place = list(tokens(text, number)), 0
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
                return self._function(token) if self._sees("(") else Name(text, at=token.at)
            case "sign", "(":
                inner = self.expression()
                self._close(token)
                return inner
            case "sign", "+":
                return self.expression(PRECEDENCE["negative"])
            case "sign", "-" | "!":
                name = "negative" if token.text == "-" else "not"
                return self._call(name, [self.expression(PRECEDENCE[name])], token.at)
            case "end", _:
                raise ModelError(
                    "The line ends where a number or a name should follow. A statement takes one line.", token.at
                )
        advice = ROUND_BRACKETS if token.text == "[" else ""
        raise ModelError(f"A number or a name should come before {quoted(token.text)}. {advice}".strip(), token.at)

    def _function(self, name: Token) -> Expr:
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
        if self._sees("["):
            bracket, index = self._take(), self.expression()
            self._close(bracket, "]")
            return self._call("[", [made, index], bracket.at)
        return made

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

    def _defined_name(self) -> str:
        """Takes “name =”, if that comes next."""
        for signs in (("=",), ("<", "-")):
            if self.next.kind == "name" and self._sees(*signs, skip=1):
                name, self._place = self.next.text, self._place + 1 + len(signs)
                return name
        return ""

    def statement(self) -> Statement:
        first = self.next
        if name := self._defined_name():
            found = self._definition(name, self.expression())
        elif self._takes("keep"):
            found = Keep(self.expression())
            self._end()
        elif self._takes("watch"):
            found = Watch(self._defined_name(), self.expression(), self._truth())
            self._end("truth")
        else:
            advice = suggestion(first.text, ("keep", "watch"))
            if self._sees("(", skip=1) and any(token.text == "~" for token in self._tokens):
                advice = f" Name the fit, as in line = {first.text}(y ~ x)."
            raise ModelError(f"A line starts with a name and =, or with keep or watch.{advice}", first.at)
        return replace(found, comment=self.comment, at=first.at)

    def _truth(self) -> Expr | None:
        if not self._takes("truth"):
            return None
        self._takes("=")
        return self.expression()

    def _definition(self, name: str, expr: Expr) -> Statement:
        value = _plain_number(expr)
        match expr:
            case Call(method, (Call("~", (response, terms)), *others)) if method not in (*PRECEDENCE, "["):
                self._end()
                return Fit(name, method, response, terms, _options(others), method_at=expr.at)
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


def _options(args: Sequence[Expr]) -> tuple[tuple[str, Expr], ...]:
    """The arguments of a fit that follow its formula."""
    options: dict[str, Expr] = {}
    for arg in args:
        match arg:
            case Call("=", (Name(key), value)) if key not in options:
                options[key] = value
            case _:
                raise ModelError("After the formula, each argument has a name of its own, as in se = HC1.", arg.at)
    return tuple(options.items())


@lru_cache(maxsize=64)
def parse(text: str) -> Model:
    """Raises ModelError."""
    refuse_above(MAX_CHARACTERS, len(text), "characters in a model", Position())
    lines = (_Line(line, number) for number, line in enumerate(re.split(r"\r\n?|\n", text), start=1))
    question, statements = None, []
    for line in lines:
        if line.next.kind != "end":
            statements.append(line.statement())
        elif question is None and line.comment and not statements:
            question = line.comment
    return Model(question or "", tuple(statements))


@lru_cache(maxsize=256)
def parse_expression(text: str) -> Expr:
    match parse(f"keep {text}").statements:
        case (Keep(expr),):
            return expr
    raise ModelError("An expression takes one line.", Position())
