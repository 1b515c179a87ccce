"""Shuffles, lists and text."""

import math
from itertools import permutations

import numpy as np
import pytest
from drawing import drawn
from scipy import stats

import simcore
from simcore.model.ordering import distinct_rows


def is_uniform(codes, count):
    return (
        stats.chisquare(np.bincount(np.unique(codes, return_inverse=True, axis=0)[1].ravel(), minlength=count)).pvalue
        > 1e-3
    )


def test_every_order_is_as_likely_as_any_other():
    shuffled = drawn("x = 1:4\ns = sample(x)", count=4096)["s"]
    assert {*map(tuple, shuffled)} == {*permutations([1, 2, 3, 4])}
    assert is_uniform(shuffled, 24)
    assert is_uniform(drawn("x = 1:3\ns = sample(x, replace = TRUE)", count=4096)["s"], 27)
    assert is_uniform(drawn("n = 3\ns = sample(5, n)", count=4096)["s"], 60)


@pytest.mark.parametrize(("n", "count"), [(1, 1), (6, 6), (6, 7), (40, 50), (5, 10**6)])
def test_distinct_rows_are_the_first_of_a_fisher_yates_shuffle(n, count):
    keys = np.random.default_rng(n).random((200, n))
    for key, ours in zip(keys, distinct_rows(keys, np.array([[count]], float)), strict=True):
        moved = {}
        for step, u in enumerate(key):
            target = step + int(u * (count - step))
            moved[step], moved[target] = moved.get(target, target), moved.get(step, step)
        assert list(ours) == [moved[step] + 1 for step in range(n)]


@pytest.mark.parametrize("block", ["recycle(c(1, 2, 2))", "poisson(1)", 'resample(c("a", "b"))'])
def test_a_design_starts_again_in_each_block(block):
    found = drawn(
        f"n = 30\nb = {block}\nx = normal()\nd = sample(dummy(0.5), by = b)\ns = sample(x, by = b)\n"
        "k = sample(recycle(1:3), by = b)\nr = sample(x, by = b, replace = TRUE)",
        count=256,
    )
    for b, x, d, s, k, r in zip(*(found[name] for name in "bxdskr"), strict=True):
        for rows in (b == value for value in set(b)):
            assert d[rows].sum() == math.ceil(rows.sum() / 2)
            assert sorted(s[rows]) == sorted(x[rows]) and set(r[rows]) <= set(x[rows])
            assert sorted(k[rows]) == sorted(np.resize([1, 2, 3], rows.sum()))
    assert found["d"].mean(axis=0) == pytest.approx(found["d"].mean(), abs=0.14)
    assert 0.5 < np.mean([len(set(r)) for r in found["r"]]) / 30 < 0.8


def test_whole_groups_and_whole_times_are_shuffled():
    lines = """groups = 6; size = 3; y = normal(); half = group <= 2
    d = sample(dummy(0.5), by = half) per group; s = sample(y) per group; t = sample(recycle(1:3)) per time
    k = sample(rep(0:1, c(4, 2))) per group"""
    found = {name: values.reshape(-1, 6, 3) for name, values in drawn(lines, count=1024).items()}
    assert np.ptp(found["d"], axis=2).max() == np.ptp(found["t"], axis=1).max() == np.ptp(found["k"], axis=2).max() == 0
    assert {*found["d"][:, :2, 0].sum(axis=1)} == {1} and {*found["d"][:, 2:, 0].sum(axis=1)} == {2}
    assert is_uniform(found["d"][..., 0], 12) and is_uniform(found["t"][:, 0], 6) and is_uniform(found["k"][..., 0], 15)
    assert all(sorted(map(tuple, y)) == sorted(map(tuple, s)) for y, s in zip(found["y"], found["s"], strict=True))


def test_only_rows_that_are_kept_and_defined_are_shuffled():
    found = drawn("n = 41\nx = normal()\ng = log(x)\nu = sample(g)\nkeep x > 0\nd = sample(dummy(0.5))\nw = cumsum(x)")
    for x, g, u, d, w in zip(*(found[name] for name in "xgudw"), strict=True):
        assert np.array_equal(np.isnan(u), x < 0) and sorted(u[x > 0]) == sorted(g[x > 0])
        assert d[x > 0].sum() == math.ceil((x > 0).sum() / 2)
        assert w[x > 0] == pytest.approx(np.cumsum(x[x > 0]))


def test_a_list_sets_n_only_where_it_stands_for_a_variable():
    lines = 'p = c(1, 3)/4; x = seq(2, 10, 2); mu = mean(1:6); k = resample(c("no", "yes"), prob = p)'
    found = drawn(f"{lines}; y = normal(x + mu, 0)", 4096)
    assert found["y"][0].tolist() == [5.5, 7.5, 9.5, 11.5, 13.5]
    assert (found["k"] == 2).mean() == pytest.approx(0.75, abs=0.012)


def terms(lines, formula):
    outcome = simcore.run("lab", model=f"n = 60\ny = normal()\n{lines}\nfit = ols(y ~ {formula})", m=1)
    return outcome.setup.cells[0].model.estimators[0].term_names[1:]


@pytest.mark.parametrize(
    ("lines", "formula", "names"),
    [
        ('g = resample(c("b", "A", "c"))', "g", ["gb", "gc"]),
        ('g = recycle(c("b", "a", "c")); h = relevel(g, ref = "c")', "h*y2", ["ha", "hb", "y2", "ha:y2", "hb:y2"]),
        ('g = factor(recycle(c("x", "y")), levels = c("y", "x"))', "0 + g", ["gx"]),
        ('treated = dummy(0.5); arm = ifelse(treated, "treated", "control")', "arm", ["armtreated"]),
        ('a = dummy(0.5); g = recycle(c("a", "b", "b"))', 'I(g == "a") + "a"', ['I(g == "a")', "a"]),
        ('"my x" = normal()', '"my x" + log(abs("my x"))', ["`my x`", "log(abs(`my x`))"]),
        ("g = factor(recycle(c(5, 10, 2)))", "g", ["g5", "g10"]),
    ],
)
def test_text_is_a_factor_and_a_quoted_name_a_variable(lines, formula, names):
    assert terms(f"y2 = normal()\n{lines}", formula) == names


def test_text_compares_by_its_words_whatever_its_codes():
    found = drawn(
        'n = 6; a = recycle(c("x", "y", "z")); b = recycle(c("z", "y")); c = relevel(a, "z")\n'
        'same = a == b; still = c == a; in2 = b %in% c("z"); m = ifelse(time < 3, b, a); isz = m == "Z"'
    )
    assert [found[name][0].tolist() for name in ("same", "still", "in2", "isz")] == [
        [0, 1, 1, 0, 0, 0],
        [1] * 6,
        [1, 0] * 3,
        [1, 0, 1, 0, 0, 1],
    ]


def test_a_t_test_takes_its_levels_in_their_order():
    lines = 'n = 20; g = recycle(c("a", "b")); h = relevel(g, "b"); y = normal(); watch s = statistic(t.test(y ~ g))'
    draws = simcore.run("lab", model=f"{lines}; watch r = statistic(t.test(y ~ h))", m=5).draws
    assert draws["watch.s"] == pytest.approx(-draws["watch.r"])


def test_old_models_that_use_the_new_words_as_names_keep_their_meaning():
    lines = 'n = 8; data = 2; report = 3; vary = normal(); show = vary; rank = vary + 1; T = 5; sample = "rank" + T'
    found = drawn(f'{lines}; length = resample(c("data", "report")); population = 4')
    assert found["sample"] == pytest.approx(found["show"] + 6) and {*found["length"].ravel()} == {2, 3}


def test_text_is_written_as_text_and_never_as_a_formula(cli, tmp_path):
    (tmp_path / "a.model").write_text(
        'n = 6\ng = sample(recycle(c("=1+1", "é")))\ny = normal()\nfit = ols(y ~ g)', "utf-8"
    )
    assert cli("run", tmp_path / "a.model", "--m", 2, "--out", tmp_path / "out")[0] == 0
    for _ in range(2):  # the second time it finds the files to be its own
        assert cli("homework", tmp_path / "a.model", "--students", 2, "--seed", 1, "--out", tmp_path / "work")[0] == 0
    for path in (tmp_path / "out" / "sample.csv", tmp_path / "work" / "students" / "1.csv"):
        text = path.read_text("utf-8")
        assert (text[0], text.count("'=1+1,"), text.count("é")) == ("\ufeff", 3, 3)
