import pytest
from hypothesis import given
from hypothesis import strategies as st

import simcore
from simcore import InputError
from simcore.experiments import find
from simcore.figure.report import Axis
from simcore.figure.ticks import ticks
from simcore.numbers import Range, readable, typed, with_error


@pytest.mark.parametrize(
    ("settings", "key", "cause"),
    [
        ({"n": 2}, "n", "from 3 to 1,000,000"),
        ({"n": 1_000_001}, "n", "from 3 to 1,000,000"),
        ({"n": 3.5}, "n", "whole number"),
        ({"n": True}, "n", "must be a number"),
        ({"m": 10_000_001}, "m", "from 1 to 10,000,000"),
        ({"sigma": 0}, "sigma", "σ must be from"),
        ({"sigma": "nan"}, "sigma", "must be a number"),
        ({"sigma": "1e999"}, "sigma", "σ must be from"),
        ({"sigma": "1,250"}, "sigma", "1250 or 1.250"),
        ({"sigma": 1e-9, "beta0": 1e9}, "sigma", "rounding"),
        ({"seed": -1}, "seed", "from 0"),
        ({"x": "uniform(3,3)"}, "x", "does not vary"),
        ({"x": "uniform(3)"}, "x", r"uniform\(LOW,HIGH\)"),
        ({"x": "dummy(0.01)", "n": 10}, "x", "0 ones"),
        ({"x": "grid(0,1)", "design": "random"}, "design", "not random"),
        ({"noise": "__import__('os')"}, "noise", "must be one of"),
        ({"sigmaa": 1}, None, "no setting “sigmaa”"),
    ],
)
def test_bad_settings_are_refused_with_their_cause(settings, key, cause):
    with pytest.raises(InputError, match=cause) as caught:
        simcore.run("variance", **settings)
    assert caught.value.key == key


def test_settings_as_people_type_them():
    setup = find("Variance").setup(
        {"m": "20,000", "n": "1e3", "sigma": " 0,5", "beta1": "−2", "x": " Uniform( 0, 10 )"}
    )
    assert [setup.goal, setup["n"], setup["sigma"], setup["beta1"], str(setup["x"])] == [
        20_000,
        1000,
        0.5,
        -2,
        "uniform(0,10)",
    ]


def test_the_class_sample_brings_its_size():
    assert find("variance").setup({"x": "class30"})["n"] == 30
    assert find("variance").setup({"x": "class30", "n": 12})["n"] == 12


@given(st.floats(-1e12, 1e12))
def test_a_shown_setting_parses_back_exactly(value):
    assert Range(-1e12, 1e12, (0, 1)).parse(typed(value), "v") == value


def test_numbers_are_rounded_to_their_error():
    assert with_error(2.19874, 0.00131) == "2.1987 ± 0.0013"
    assert with_error(-0.00001, 0.031) == "0.000 ± 0.031"
    assert [readable(v) for v in (1234567.8, 0.036323608, -2.0, float("nan"))] == ["1,234,568", "0.036324", "−2", "–"]


@given(st.floats(-1e9, 1e9), st.floats(-9, 12), st.floats(6, 80))
def test_tick_labels_say_where_they_are(low, magnitude, room):
    width = max(10**magnitude, 1e-11 * abs(low))
    chosen = ticks(Axis("", (0, 1)), (low, low + width), room, upright=False)
    assert len(chosen) >= 2 or (chosen and room < 1.6 * len(chosen[0][1]) + 3)
    for value, label in chosen:
        assert float(label.replace(",", "").replace("−", "-")) == pytest.approx(value, abs=width / 1000)
