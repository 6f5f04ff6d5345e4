"""Rows and poses for instances, against the recording's own arrays."""

import numpy as np
import pytest

from hanibal.sim_core.animation.instancing.pose_blends import PlaybackRows, find_distinct_poses
from hanibal.sim_core.animation.playback.agent_rows import Lives, channel_rows, lives_in, position_rows
from hanibal.sim_core.scene.character import Clip
from support.shots import busy_shot, run

IDLE, BOW = Clip("Idle", 2, None, 0), Clip("Bow", 1, None, 0, once=True)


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


def poses_of(clips, phases):
    count, none = len(clips), np.zeros(0, np.float32)
    playing = PlaybackRows(
        np.zeros((count, 3), np.float32), np.float32(clips), np.float32(phases), none, none
    )
    numbers, life = np.zeros(count, np.int32), Lives(*np.array([[0], [0], [count], [0]]))
    poses, counts = find_distinct_poses([IDLE, BOW], False, playing, life, np.ones(1), 24, numbers)
    np.testing.assert_array_equal(counts, np.bincount(numbers))
    return poses.subset(numbers)


@pytest.mark.parametrize("seed", range(5))
def test_however_quickly_clips_change_no_weight_leaps(seed):
    clips = np.repeat(np.arange(40) % 2, np.random.default_rng(seed).integers(1, 12, 40))
    poses = poses_of(clips, np.arange(len(clips)) / 480)
    bowing = np.where(poses.clip == 1, poses.weight, 0) + np.where(poses.old_clip == 1, 1 - poses.weight, 0)
    assert (bowing.min(), bowing.max()) == (0, 1)
    assert np.abs(np.diff(bowing)).max() < 0.3


@pytest.mark.parametrize(("start", "blended"), [(1.25, (5, 6, 7)), (1, (2, 3))])
def test_a_clip_that_plays_once_holds_its_end_and_fades_quickly_into_one_that_begins(start, blended):
    poses = poses_of([1] * 32 + [0] * 24, [*np.arange(32) / 32, *(start + np.arange(24) / 48)])
    np.testing.assert_allclose(poses.time[:32], np.arange(32) / 32, atol=1e-3)
    assert poses.weight[:32].min() == 1
    assert poses.old_time[32:][poses.weight[32:] < 1].min() > 0.95
    assert (poses.weight < 1).sum() in blended
