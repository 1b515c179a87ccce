"""How R and Python each spell the parts of a script."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

from simcore.engine.cancellation import cancellable
from simcore.scripts.functions import FUNCTIONS

_FROM_NUMPY = ("cumsum", "diff", "floor", "mean", "median", "quantile", "sqrt", "sum")


def calls(name: str, code: str) -> bool:
    return re.search(rf"(?<![\w.]){name}\(", code) is not None


class Language:
    name: ClassVar[str]
    ending: ClassVar[str]
    draws: ClassVar[Mapping[str, str]]  # a standard generator → n values of it; {0} and {1} are its arguments

    def line(self, common: str) -> str:
        return common

    def vector(self, name: str, values: Iterable[str]) -> str:
        raise NotImplementedError

    def function(self, name: str, arguments: str, steps: Sequence[str], result: str) -> str:
        raise NotImplementedError

    def opening(self, seed: int, code: str) -> str:
        """Imports, the seed, and the helper functions that `code` calls."""
        raise NotImplementedError

    def simulation(self, steps: Sequence[str], kept: Sequence[str], results: Mapping[str, str]) -> str:
        """Defines one_sample(n, …) and report(cell, draws)."""
        raise NotImplementedError

    def cell(self, name: str, call: str, sizes: str | None, pooled: int) -> str:
        """Repeats `call` m times, or once for each n in `sizes`, and reports it."""
        raise NotImplementedError


def _listed(values: Iterable[str], indent: str) -> str:
    text = ", ".join(values)
    if len(text) < 70:
        return text
    lines = cancellable(re.finditer(rf"\S.{{0,{99 - len(indent)}}}(?= |$)", text))
    return "".join(f"\n{indent}{line[0]}" for line in lines) + "\n"


class R(Language):
    name, ending = "R", ".R"
    draws: ClassVar = {
        "normal": "rnorm(n)",
        "uniform": "runif(n)",
        "exponential": "rexp(n)",
        "lognormal": "rlnorm(n, {0}, {1})",
        "beta": "rbeta(n, {0}, {1})",
        "t": "rt(n, {0})",
        "cauchy": "rcauchy(n)",
        "count": "(0:(n - 1))",
        "recycle": "rep_len({0}, n)",
        "resample": "{0}[sample.int(length({0}), n, replace = TRUE)]",
    }

    def line(self, common: str) -> str:
        return re.sub(r"^(\w+) = ", r"\1 <- ", common).replace("**", "^")

    def vector(self, name: str, values: Iterable[str]) -> str:
        return f"{name} <- c({_listed(values, '  ')})"

    def function(self, name: str, arguments: str, steps: Sequence[str], result: str) -> str:
        if not steps:
            return f"{name} <- function({arguments}) {self.line(result)}"
        return "\n  ".join([f"{name} <- function({arguments}) {{", *map(self.line, [*steps, result])]) + "\n}"

    def opening(self, seed: int, code: str) -> str:
        return "\n".join(
            [f"set.seed({seed % 2**31})", *(r for name, (r, _) in FUNCTIONS.items() if r and calls(name, code))]
        )

    def simulation(self, steps: Sequence[str], kept: Sequence[str], results: Mapping[str, str]) -> str:
        one = self.function("one_sample", "n, x", steps, f"c({', '.join(f'{name} = {name}' for name in kept)})")
        values = ",\n".join(f'    "{name}" = {self.line(value)}' for name, value in results.items())
        report = [
            f"results <- with(as.data.frame(draws), list(\n{values}\n  ))",
            'cat(sprintf("%s.%s %.10g\\n", cell, names(results), unlist(results)), sep = "")',
        ]
        return f"{one}\n\n{self.function('report', 'cell, draws', report[:1], report[1])}"

    def cell(self, name: str, call: str, sizes: str | None, pooled: int) -> str:
        each = f"rowMeans(replicate({pooled}, {call}))" if pooled > 1 else call
        draws = f"lapply({sizes}, function(n) {each})" if sizes else f"replicate(m, {each}, simplify = FALSE)"
        return f'report("{name}", do.call(rbind, {draws}))'


class Python(Language):
    name, ending = "Python", ".py"
    draws: ClassVar = {
        "normal": "rng.standard_normal(n)",
        "uniform": "rng.random(n)",
        "exponential": "rng.standard_exponential(n)",
        "lognormal": "rng.lognormal({0}, {1}, n)",
        "beta": "rng.beta({0}, {1}, n)",
        "t": "rng.standard_t({0}, n)",
        "cauchy": "rng.standard_cauchy(n)",
        "count": "np.arange(n)",
        "recycle": "np.resize({0}, n)",
        "resample": "rng.choice({0}, n)",
    }

    def vector(self, name: str, values: Iterable[str]) -> str:
        return f"{name} = np.array([{_listed(values, '    ')}])"

    def function(self, name: str, arguments: str, steps: Sequence[str], result: str) -> str:
        return "\n    ".join([f"def {name}({arguments}):", *steps, f"return {result}"])

    def opening(self, seed: int, code: str) -> str:
        used = ", ".join(name for name in _FROM_NUMPY if calls(name, code))
        imports = "import numpy as np" + (f"\nfrom numpy import {used}" if used else "")
        helpers = [python for name, (_, python) in FUNCTIONS.items() if calls(name, code)]
        return "\n\n".join([imports, f"rng = np.random.default_rng({seed})", *helpers])

    def simulation(self, steps: Sequence[str], kept: Sequence[str], results: Mapping[str, str]) -> str:
        names = ", ".join(kept) + ("," if len(kept) == 1 else "")
        prints = [f'print(cell + ".{name}", {value})' for name, value in results.items()]
        report = "\n    ".join(["def report(cell, draws):", f"{names} = np.array(draws, float).T", *prints])
        return f"{self.function('one_sample', 'n, x', steps, names)}\n\n{report}"

    def cell(self, name: str, call: str, sizes: str | None, pooled: int) -> str:
        each = f"np.mean([{call} for _ in range({pooled})], axis=0)" if pooled > 1 else call
        return f'report("{name}", [{each} for {f"n in {sizes}" if sizes else "_ in range(m)"}])'


LANGUAGES = (R(), Python())
