"""What users of Stata and R type, where a formula here is written in another way."""

import re

from simcore.errors import InputError

_QUOTED = re.compile(r"""`[^`]*`|"[^"]*"|'[^']*'|[“„][^“”]*[“”]""")
_REFUSED = {
    "#": "For an interaction write a:b, or a*b to have both its parts too.",
    r"^\s*(lm|feols|reg|regress)\b\s*[(\w][^~]*($|~.*,\s*data\b)": "Give only the formula, as in y ~ x + z.",
    r"[=!]=\s*NA\b": "No value equals NA. Write is.na(x) or !is.na(x).",
    r"\s(and|or)\s": "Write & for “and”, and | for “or”.",
}
_IN_A_FORMULA = {
    r"^[^~]*[^=!<>~]=[^=~][^~]*$": "A formula has ~ in place of =, as in y ~ x + z.",
    r"~[^()]*\|": "Effects to absorb are given apart from the formula, under Absorb or --absorb.",
    r"~[^()]*,\s": "Regressors are joined by +.",
}
_PREFIXES = {"i": "factor({})", "c": "{}", "l": "lag({})", "d": "diff({})"}


def refuse_habits(text: str, is_formula: bool) -> None:
    bare = _QUOTED.sub("x", text)
    for pattern, advice in (_REFUSED | _IN_A_FORMULA if is_formula else _REFUSED).items():
        if re.search(pattern, bare):
            raise InputError(advice)


def for_prefix(name: str) -> str:
    """Advice for a name such as i.region, if it is one."""
    prefix, _, rest = name.partition(".")
    return f" Write {_PREFIXES[prefix.lower()].format(rest)}." if rest and prefix.lower() in _PREFIXES else ""
