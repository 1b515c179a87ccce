"""How R and Python each spell the parts of a script that are not expressions."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

from betahat_resources import FOLDER
from simcore.engine.cancellation import cancellable
from simcore.lazy import lazy
from simcore.numbers import typed

_NAME = re.compile(r"(?<![\w.$])[A-Za-z_]\w*(?=\()")
_AT_ONCE = 500  # values in one statement


def _listed(values: Iterable[str], indent: str) -> str:
    text = ", ".join(values)
    if len(text) < 70:
        return text
    lines = cancellable(re.finditer(rf"\S.{{0,{99 - len(indent)}}}(?= |$)", text))
    return "".join(f"\n{indent}{line[0]}" for line in lines) + "\n"


def text_literal(text: str) -> str:
    """In ASCII, and the same in both languages."""
    safe = (c if " " <= c <= "~" and c not in '"\\' else f"\\U{ord(c):08x}" for c in text)
    return f'"{"".join(safe)}"'


class Language:
    name: ClassVar[str]
    ending: ClassVar[str]
    indent: ClassVar[str]
    first: ClassVar[int]  # the index of a first element
    words: ClassVar[Mapping[object, str]]  # for True, False, infinity and what is missing

    @lazy
    def helpers(self) -> dict[str, str]:
        """The functions that a script may call, by name. It defines only those that it does."""
        blocks = (FOLDER / "scripts" / f"{self.name.lower()}.txt").read_text("utf-8").strip().split("\n\n")
        return {re.findall(r"\w+", block.removeprefix("def "))[0]: block for block in blocks}

    def helpers_for(self, code: str) -> list[str]:
        needed, texts = set[str](), [code]
        while texts:
            found = (set(_NAME.findall(texts.pop())) & self.helpers.keys()) - needed
            needed |= found
            texts += [self.helpers[name] for name in found]
        return [block for name, block in self.helpers.items() if name in needed]

    def number(self, value: float) -> str:
        if math.isinf(value):
            return ("-" if value < 0 else "") + self.words[math.inf]
        return self.words[None] if math.isnan(value) else typed(value)

    def numbers(self, values: Iterable[float]) -> list[str]:
        return list(map(self.number, cancellable(values)))

    def nested(self, lines: Iterable[str]) -> str:
        return "".join(f"\n{self.indent}{line}" for text in lines for line in text.split("\n"))

    def assign(self, name: str, value: str) -> str:
        raise NotImplementedError

    def vector(self, name: str, values: Iterable[str]) -> str:
        raise NotImplementedError

    def collection(self, items: Sequence[str]) -> str:
        raise NotImplementedError

    def counters(self, groups: str) -> Mapping[str, str]:
        """The time and the group of each of n rows."""
        raise NotImplementedError

    def spread(self, values: str, over: str) -> str:
        """From one value for each group or time to one for each row."""
        raise NotImplementedError

    def loop(self, name: str, step: str) -> str:
        """Sets a variable time by time. In `step`, t is the time and `now` has its rows."""
        raise NotImplementedError

    def past(self, name: str, steps: int, start: str) -> str:
        raise NotImplementedError

    def function(self, name: str, parameter: str, steps: Sequence[str], value: str) -> str:
        raise NotImplementedError

    def sampler(self, name: str, steps: Sequence[str], kept: Mapping[str, str]) -> str:
        """A function of n that returns these values."""
        raise NotImplementedError

    def reporter(self, name: str, kept: Sequence[str], results: Mapping[str, str], suffixed: bool) -> str:
        """A function of the draws that prints these results. If `suffixed`, it also takes an ending for their names."""
        raise NotImplementedError

    def repeated(self, sampler: str, sizes: str | None, pooled: int, n: str) -> str:
        """m samples of `n` rows, or one for each n in `sizes`."""
        raise NotImplementedError

    def opening(self, seed: int, code: str) -> str:
        """Imports and the seed."""
        raise NotImplementedError

    def said(self, text: str, value: str = "") -> str:
        """Prints words, and the value of some code after them. Standard output is kept for the results."""
        raise NotImplementedError

    def table(self, fit: str) -> str:
        """Prints the library’s own table of it, where the words go."""
        raise NotImplementedError

    def shown(self, fit: str, own_errors: str = "") -> str:
        """Its table, under a line that says which errors are in it. `own_errors` names any that Betahat uses."""
        instead = f", and not the {own_errors} ones that Betahat uses" if own_errors else ""
        return f"{self.said(f'The table of {fit} has classical errors{instead}.')}\n{self.table(fit)}"

    def column(self, draws: str, place: int) -> str:
        raise NotImplementedError

    def histogram(self, values: str, label: str, file: str) -> str:
        """With a short summary. `file` is where it goes if it is not put on the screen."""
        raise NotImplementedError


class R(Language):
    name = "R"
    ending = ".R"
    indent = "  "
    first = 1
    words: ClassVar = {True: "TRUE", False: "FALSE", math.inf: "Inf", None: "NA"}

    def assign(self, name: str, value: str) -> str:
        return f"{name} <- {value}"

    def vector(self, name: str, values: Iterable[str]) -> str:
        # R parses an unfinished statement again after each line, so one long statement would take minutes.
        items = list(values)
        first, *rest = (items[start : start + _AT_ONCE] for start in range(0, len(items) or 1, _AT_ONCE))
        lines = [f"{name} <- c({_listed(first, self.indent)})"]
        lines += [f"{name} <- c({_listed([name, *part], self.indent)})" for part in rest]
        return "\n".join(lines)

    def collection(self, items: Sequence[str]) -> str:
        return f"list({', '.join(items)})"

    def counters(self, groups: str) -> Mapping[str, str]:
        if groups == "1":
            return {"time": "1:n"}
        return {"time": f"rep(1:(n / {groups}), {groups})", "group": f"rep(1:{groups}, each = n / {groups})"}

    def spread(self, values: str, over: str) -> str:
        return f"{values}[{over}]"

    def loop(self, name: str, step: str) -> str:
        body = self.nested(["now <- seq(t, n, by = max(time))", f"{name}[now] <- {step}"])
        return f"{name} <- numeric(n)\nfor (t in 1:max(time)) {{{body}\n}}"

    def past(self, name: str, steps: int, start: str) -> str:
        return f"(if (t > {steps}) {name}[now - {steps}] else {start})"

    def sampler(self, name: str, steps: Sequence[str], kept: Mapping[str, str]) -> str:
        values = ",\n  ".join(f"{key} = {value}" for key, value in kept.items())
        return self.function(name, "n", steps, f"c({values})")

    def function(self, name: str, parameter: str, steps: Sequence[str], value: str) -> str:
        return f"{name} <- function({parameter}) {{{self.nested([*steps, value])}\n}}"

    def reporter(self, name: str, kept: Sequence[str], results: Mapping[str, str], suffixed: bool) -> str:
        label, parameters = ("paste0({}, .at)", 'draws, .at = ""') if suffixed else ("{}", "draws")
        lines = self.nested(
            f'cat({label.format(text_literal(key))}, sprintf("%.12g\\n", as.numeric({value})))'
            for key, value in results.items()
        )
        return f"{name} <- function({parameters}) with(as.data.frame(do.call(rbind, draws)), {{{lines}\n}})"

    def repeated(self, sampler: str, sizes: str | None, pooled: int, n: str) -> str:
        each = f"colMeans(do.call(rbind, lapply(rep(n, {pooled}), {sampler})))" if pooled > 1 else f"{sampler}({n})"
        return f"lapply({sizes}, function(n) {each})" if sizes else f"replicate(m, {each}, simplify = FALSE)"

    def opening(self, seed: int, code: str) -> str:
        return f"set.seed({seed % 2**31})"

    def said(self, text: str, value: str = "") -> str:
        return f"message({', '.join(filter(None, [text_literal(text), value]))})"

    def table(self, fit: str) -> str:
        return f"capture.output(summary({fit}), file = stderr())"

    def column(self, draws: str, place: int) -> str:
        return f"do.call(rbind, {draws})[, {place + 1}]"

    def histogram(self, values: str, label: str, file: str) -> str:
        return (
            f"values <- defined(as.numeric({values}))\n"
            f'if (length(values)) hist(values, breaks = 40, freq = FALSE, main = "", xlab = {text_literal(label)})\n'
            "capture.output(c(summary(values), sd = sd(values)), file = stderr())"
        )


class Python(Language):
    name = "Python"
    ending = ".py"
    indent = "    "
    first = 0
    words: ClassVar = {True: "True", False: "False", math.inf: "np.inf", None: "np.nan"}

    def assign(self, name: str, value: str) -> str:
        return f"{name} = {value}"

    def vector(self, name: str, values: Iterable[str]) -> str:
        return f"{name} = np.array([{_listed(values, self.indent)}], float)"

    def collection(self, items: Sequence[str]) -> str:
        return f"[{', '.join(items)}]"

    def counters(self, groups: str) -> Mapping[str, str]:
        if groups == "1":
            return {"time": "np.arange(n) + 1.0"}
        return {"time": f"np.arange(n) % (n // {groups}) + 1.0", "group": f"np.arange(n) // (n // {groups}) + 1.0"}

    def spread(self, values: str, over: str) -> str:
        return f"{values}[{over}.astype(int) - 1]"

    def loop(self, name: str, step: str) -> str:
        body = self.nested(["now = np.arange(t - 1, n, int(time[-1]))", f"{name}[now] = {step}"])
        return f"{name} = np.zeros(n)\nfor t in range(1, int(time[-1]) + 1):{body}"

    def past(self, name: str, steps: int, start: str) -> str:
        return f"({name}[now - {steps}] if t > {steps} else {start})"

    def sampler(self, name: str, steps: Sequence[str], kept: Mapping[str, str]) -> str:
        values = self.nested(f"{value},  # {key}" for key, value in kept.items())
        return self.function(name, "n", steps, f"np.hstack([{values}\n])")

    def function(self, name: str, parameter: str, steps: Sequence[str], value: str) -> str:
        return f"def {name}({parameter}):{self.nested([*steps, f'return {value}'])}"

    def reporter(self, name: str, kept: Sequence[str], results: Mapping[str, str], suffixed: bool) -> str:
        label, parameters = ("{} + _at", 'draws, _at=""') if suffixed else ("{}", "draws")
        lines = [f"print({label.format(text_literal(key))}, {value})" for key, value in results.items()]
        columns = f"[{', '.join(kept)}] = np.array(draws, float).T"
        return f"def {name}({parameters}):{self.nested([columns, *lines])}"

    def repeated(self, sampler: str, sizes: str | None, pooled: int, n: str) -> str:
        each = f"np.mean([{sampler}(n) for _ in range({pooled})], axis=0)" if pooled > 1 else f"{sampler}({n})"
        return f"[{each} for {f'n in {sizes}.astype(int)' if sizes else '_ in range(m)'}]"

    def opening(self, seed: int, code: str) -> str:
        imports = {
            "sys.": "import sys",
            "SimpleNamespace(": "from types import SimpleNamespace",
            "plt.": "\nimport matplotlib.pyplot as plt",
            "": "import numpy as np",
            "pd.": "import pandas as pd",
            "sm.": "import statsmodels.api as sm",
            "smf.": "import statsmodels.formula.api as smf",
            "special.": "from scipy import special",
            "stats.": "from scipy import stats",
            "IV2SLS(": "from statsmodels.sandbox.regression.gmm import IV2SLS",
            "anova_oneway(": "from statsmodels.stats.oneway import anova_oneway",
        }
        lines = [line for sign, line in imports.items() if re.search(rf"(?<!\w){re.escape(sign)}", code)]
        setup = ['np.seterr(all="ignore")  # an undefined value is NaN', f"rng = np.random.default_rng({seed})"]
        if "\\U" in code:  # Windows would write a pipe in a code page that lacks such names
            setup += ['if hasattr(sys.stdout, "reconfigure"):', '    sys.stdout.reconfigure(encoding="utf-8")']
        return "\n".join([*lines, "", *setup])

    def said(self, text: str, value: str = "") -> str:
        return f"print({', '.join(filter(None, [text_literal(text), value]))}, file=sys.stderr)"

    def table(self, fit: str) -> str:
        return f"print({fit}.summary().tables[1], file=sys.stderr)"

    def column(self, draws: str, place: int) -> str:
        return f"np.array({draws}, float)[:, {place}]"

    def histogram(self, values: str, label: str, file: str) -> str:
        return (
            f"values = defined({values})\n"
            "plt.hist(values, bins=40 if np.std(values) > 1e-9 * np.max(abs(values), initial=0) else 1, density=True)\n"
            f"plt.xlabel({text_literal(label)}, parse_math=False)\n"
            f"plt.savefig({text_literal(file)})\n"
            "print(pd.Series(values).describe().to_string(), file=sys.stderr)"
        )


LANGUAGES = (R(), Python())
