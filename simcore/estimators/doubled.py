"""Arithmetic with about 32 digits: a value is the unevaluated sum of two floats (Dekker 1971)."""

from fractions import Fraction

import numpy as np

from simcore.engine.arrays import Floats

Doubled = tuple[Floats, Floats]


def exact_sum(a: Floats, b: Floats) -> Doubled:
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


def _halves(a: Floats) -> Doubled:
    spread = a * (2**27 + 1)
    high = spread - (spread - a)
    return high, a - high


def plus(a: Doubled, b: Doubled) -> Doubled:
    total, error = exact_sum(a[0], b[0])
    return exact_sum(total, error + a[1] + b[1])


def times(a: Doubled, b: Doubled) -> Doubled:
    product, (a_high, a_low), (b_high, b_low) = a[0] * b[0], _halves(a[0]), _halves(b[0])
    error = ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low
    return exact_sum(product, error + (a[0] * b[1] + a[1] * b[0]))


def total(a: Doubled) -> float:
    high, low = a[0], float(a[1].sum())
    while len(high) > 1:
        half = len(high) // 2
        summed, error = exact_sum(high[:half], high[half : 2 * half])
        high, low = np.append(summed, high[2 * half :]), low + float(error.sum())
    return float(high[0]) + low


def from_fraction(value: Fraction) -> Doubled:
    high = float(value)
    return np.array(high), np.array(float(value - Fraction(high)))
