"""Which of a script's numbers a student may change and still get what Betahat would give."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

from simcore.errors import InputError
from simcore.experiments.setup import Setup

_MOST_TRIED = 30
_NEGLIGIBLE = 1e-40  # a smaller number only stands in for zero, so it need not follow a setting


class Outline(NamedTuple):
    parts: object  # all of a script that does not merely name a number
    numbers: Mapping[str, float]


def _moved(setup: Setup, key: str) -> Setup | None:
    value = setup[key]
    tried = (2 * value, value + 1, value - 1) if isinstance(value, int) else (0.9 * value + 0.013, 1.1 * value - 0.013)
    for other in (other for other in (*tried, value + 1, value - 1) if other != value):
        with suppress(InputError):
            return setup.changed({key: other})
    return None


def editable(setup: Setup, outline: Outline, outline_of: Callable[[Setup], Outline]) -> set[str]:
    """Each is moved in Betahat, to see whether anything else in the script moves with it."""
    parts, numbers = outline

    def stands_alone(key: str) -> bool:
        if not (moved := _moved(setup, key)):
            return False
        other, wanted = outline_of(moved), {**numbers, key: moved[key]}
        return (other.parts, other.numbers.keys()) == (parts, wanted.keys()) and all(
            math.isclose(other.numbers[name], value, abs_tol=_NEGLIGIBLE) for name, value in wanted.items()
        )

    settings = [key for key, value in numbers.items() if key in setup.params and setup[key] == value]
    return set(filter(stands_alone, settings[:_MOST_TRIED]))
