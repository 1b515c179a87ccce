"""Rows that a budget lets go come back the same."""

import numpy as np
import pytest

from simcore.engine import store
from simcore.engine.budget import Budget
from simcore.engine.runs import Pool, Run
from simcore.experiments import find
from simcore.figure.series import series
from simcore.teaching.session import Session
from simcore.teaching.staging import Pin, Staging

PIECE = 8 * store.CHUNK


@pytest.mark.parametrize(("name", "cell"), [("intervals", 0), ("clt", 1)])
def test_rows_that_were_let_go_are_drawn_again_to_the_last_bit(name, cell):
    cells, m = [find(name).setup({"n": 7}).cells[cell]], 5 * store.CHUNK + 9
    whole, tight = Run(cells), Run(cells, budget=(budget := Budget(6 * PIECE)))
    with Pool() as pool:
        for run in (whole, tight):
            run.advance(m, pool)
    (kept,), (thinned,) = whole.draws(m).values(), tight.draws(m).values()
    assert not thinned.store.is_whole
    for column in kept.names:
        assert np.array_equal(kept[column].values(), thinned[column].values())
        assert budget.used <= budget.limit


def test_pins_keep_only_what_their_histograms_need_and_show_the_same(monkeypatch):
    monkeypatch.setattr("simcore.teaching.session._STRIDE", store.CHUNK)
    setup = find("tests").setup({"m": 12 * store.CHUNK + 5})
    staging = Staging(tuple(Pin(setup.changed({"n": n}), setup.goal) for n in (4, 5, 6)))
    again = []
    drawn_again = store.Store._drawn_again
    monkeypatch.setattr(
        store.Store, "_drawn_again", lambda self, index: again.append(index) or drawn_again(self, index)
    )
    with Pool() as pool:
        free, tight = (Session(setup, staging, budget=b).play(100, pool) for b in (None, Budget(170 * PIECE)))
    assert again == []
    for one, other in zip(free.report.panels, tight.report.panels, strict=True):
        np.testing.assert_equal([series(mark) for mark in one.marks], [series(mark) for mark in other.marks])
