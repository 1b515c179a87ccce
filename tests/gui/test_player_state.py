"""The player's state machine, with no window and no worker."""

import subprocess
import sys

import pytest

from betahat.running.player_state import Phase, PlayerState


@pytest.fixture
def state():
    """On screen, with its first picture shown."""
    state = PlayerState()
    state.show()
    show_frame(state, state.request(), done=True)
    return state


def show_frame(state, number, done):
    assert state.wants(number)
    state.received(number, done)
    state.shown(number)


def test_a_run_outlasts_a_change_of_settings_and_ends_with_its_last_frame(state):
    state.run((50, 6.0))
    show_frame(state, state.request(), done=False)
    changed = state.request()
    assert (state.phase, state.target) == (Phase.RUNNING, (50, 6.0))
    show_frame(state, changed, done=True)
    assert (state.phase, state.target, state.busy) == (Phase.IDLE, None, False)


def test_a_step_ends_a_run_and_can_be_paused_only_once_it_proves_slow(state):
    state.run()
    state.request()
    state.stop()
    step = state.request()
    assert (state.running, state.busy, state.can_pause) == (False, True, False)
    show_frame(state, step, done=False)
    assert (state.running, state.busy, state.can_pause) == (False, True, True)
    state.request()
    assert not state.can_pause


@pytest.mark.parametrize(("end", "phase"), [(PlayerState.halt, Phase.IDLE), (PlayerState.hide, Phase.HIDDEN)])
def test_halting_or_hiding_drops_the_frames_on_their_way(state, end, phase):
    state.run()
    number = state.request()
    end(state)
    assert (state.phase, state.wants(number)) == (phase, False)


def test_only_a_drag_shows_a_frame_of_an_earlier_request(state):
    behind = state.request(dragging=True)
    state.request(dragging=True)
    show_frame(state, behind, done=True)
    assert (state.busy, state.shows_latest) == (True, False)
    state.request()
    assert not state.wants(behind)


def test_a_hidden_player_is_never_busy_and_runs_once_it_is_shown():
    state = PlayerState()
    state.run()
    state.request()
    assert (state.running, state.busy) == (True, False)
    state.show()
    assert state.phase is Phase.RUNNING


def test_axes_stay_stale_until_a_picture_is_shown(state):
    state.request(keep_axes=False)
    later = state.request()
    assert state.axes_stale
    show_frame(state, later, done=True)
    assert not state.axes_stale


def test_a_whole_drag_is_one_step_to_undo(state):
    drag = [(False, True), (True, True), (True, True), (True, False)]
    assert [state.begins_undo_step(*edit) for edit in drag] == [False, True, False, False]
    assert state.begins_undo_step(changes=True, dragging=False)


def test_it_loads_no_qt():
    code = "import sys, betahat.running.player_state; sys.exit('PySide6' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
