"""Rows of agents' lives, against the recording's own arrays."""

import numpy as np
import pytest

from hanibal.sim_core.animation.instancing.jointed_landmarks import JointedLandmarks
from hanibal.sim_core.animation.instancing.pose_blends import InstancePoses
from hanibal.sim_core.animation.instancing.pose_clustering import cluster_poses, poses_to_sample
from hanibal.sim_core.animation.playback.agent_rows import channel_rows, lives_in, position_rows
from hanibal.sim_core.animation.playback.layers import blank_layers
from support.performances import sliding_skeleton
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


def test_a_blend_is_judged_by_where_its_joints_put_it():
    """Halfway from hanging to raised, an arm points sideways, and is nowhere near the mean of the two."""
    skeleton = sliding_skeleton({name: [0, 0] for name in ("down", "up", "sideways")})
    angles = np.repeat(np.radians([0, 160, 80]), 2)
    skeleton.poses[:, 1, 3], skeleton.poses[:, 1, 6] = np.cos(angles / 2), np.sin(angles / 2)
    used = blank_layers(4)
    used.clip[:, :2], used.weight[:, 0], used.weight[3, 1] = [[0, -1], [1, -1], [2, -1], [0, 1]], 1, 0.5
    samples = poses_to_sample(used, dict.fromkeys(range(4), 1), 3)
    angle = np.radians([0, 160, 80, 0])[samples.clip[:, 0]]
    landmarks = np.zeros((len(angle), 2, 3))  # in centimetres
    landmarks[:, 0, 2], landmarks[:, 1, 0], landmarks[:, 1, 1] = 180, 100 * np.cos(angle), 100 * np.sin(angle)
    jointed = JointedLandmarks(skeleton, list(skeleton.spans), samples, landmarks, 0.01)
    poses, nothing = InstancePoses(used), np.zeros((4, 0))
    clusters = cluster_poses(poses, nothing, nothing, np.ones(4, int), samples, landmarks, jointed, 4)
    assert len(clusters.chosen) == 3 and clusters.nearest[3] == clusters.nearest[2]
