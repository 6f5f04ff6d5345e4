"""Rows of agents' lives, against the recording's own arrays."""

import numpy as np
import pytest

from hanibal.sim_core.animation.playback.agent_rows import channel_rows, lives_in, position_rows
from support.shots import busy_shot, run


@pytest.mark.parametrize("frames", [1, 32, 200])
def test_rows_hold_each_life_s_frames_in_order(frames):
    recording = run(**busy_shot(frames=frames))
    lives, alive = lives_in(recording), recording.alive
    rebuilt = np.zeros_like(alive)
    for agent, first, length in zip(lives.agent, lives.first, lives.length, strict=True):
        rebuilt[first : first + length, agent] = True
    np.testing.assert_array_equal(rebuilt, alive)
    assert len(lives.agent) == (np.diff(alive.astype(int), axis=0, prepend=0) > 0).sum()
    middle, places = position_rows(recording, lives)
    np.testing.assert_allclose(places + middle, recording.position.swapaxes(0, 1)[alive.T], atol=1e-5)
    np.testing.assert_array_equal(channel_rows(recording, lives, "heading"), recording.heading.T[alive.T])
