"""Transitions between clips, and the layers, strips and poses that follow from them."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hanibal.sim_core import simulate
from hanibal.sim_core.animation.instancing.pose_blends import FINE_WEIGHT_STEPS, find_distinct_poses
from hanibal.sim_core.animation.playback.key_reduction import evaluate_keys
from hanibal.sim_core.animation.playback.layers import body_shares
from hanibal.sim_core.base.arrays import equal_runs
from hanibal.sim_core.base.stepwise import run_to_end
from hanibal.sim_core.recording.recording import slice_agents
from support.performances import OUT_OF_SHOT, made_up_shot, performances_of, sliding_skeleton
from support.shots import box, scene_of

CLIPS = {
    "Idle": {"duration": 2},
    "Bow": {"duration": 1, "once": True},
    "Walk": {"duration": 1, "travel": [0, 0.2, 0.5], "footfall": 0.3},
}
IDLE, BOW, WALK = range(3)


def share_of(layers, clip):
    return (body_shares(layers) * (layers.clip[:, :2] == clip)).sum(axis=1)


def instance_layers(scene, recording):
    numbers = np.zeros(recording.alive.sum(), np.int32)
    poses, counts = run_to_end(find_distinct_poses(scene, recording, recording.character == 0, numbers))
    np.testing.assert_array_equal(counts, np.bincount(numbers))
    return poses.layers.subset(numbers)


@given(
    st.lists(
        st.tuples(st.sampled_from([OUT_OF_SHOT, -1, IDLE, WALK]), st.integers(1, 40)), min_size=1, max_size=12
    ),
    st.sampled_from([6, 24, 60]),
)
def test_strips_never_collide_or_hurry_and_show_every_clip_that_lasts(stretches, fps):
    clip = np.concatenate([np.full(length, index) for index, length in stretches])
    scene, recording = made_up_shot(CLIPS, clip, np.arange(len(clip)) * 0.1, fps, speed=1.2)
    strips = performances_of(scene, recording)[0].strips[0]
    for track in (0, 1):
        on_track = [strip for strip in strips if strip.track == track]
        assert all(first.end < second.start for first, second in itertools.pairwise(on_track))
    assert (recording.storage.transitions.length > 0.12 * fps).all()
    for strip in strips:
        assert (np.diff(strip.time.frames) > 0.011).all()
        assert 0 <= strip.time.values.min() <= strip.time.values.max() <= 1
        if strip.influence:
            assert (np.diff(strip.influence.frames) > 0.011).all()
            assert strip.start <= strip.influence.frames[0] < strip.influence.frames[-1] <= strip.end
    for first, stop in equal_runs(clip):
        # It may have to wait for one blend, and then needs time for its own.
        if clip[first] >= 0 and stop - first > 0.6 * fps + 1:
            named = [strip for strip in strips if strip.clip == recording.clip_names[clip[first]]]
            for frame in range(first + int(0.3 * fps) + 1, stop):
                assert any(strip.start <= frame <= strip.end for strip in named)


@pytest.mark.parametrize("seed", range(5))
def test_however_quickly_clips_change_no_weight_leaps_and_instances_follow_the_rig(seed):
    clip = np.repeat(np.arange(40) % 2, np.random.default_rng(seed).integers(1, 12, 40))
    scene, recording = made_up_shot(CLIPS, clip, np.arange(len(clip)) / 480)
    [performance] = performances_of(scene, recording)
    bowing = share_of(performance.layers, BOW)
    assert (bowing.min(), bowing.max()) == (0, 1)
    assert np.abs(np.diff(bowing)).max() < 0.3
    assert (
        np.abs(share_of(instance_layers(scene, recording), BOW) - bowing).max()
        <= 0.5 / FINE_WEIGHT_STEPS + 1e-6
    )
    for strip in performance.strips[0]:
        frames = np.arange(max(np.ceil(strip.start), 0), min(strip.end, len(clip)), dtype=int)
        keyed = evaluate_keys(strip.influence, len(clip))[frames] if strip.influence else 1
        np.testing.assert_allclose(performance.layers.weight[frames, strip.track], keyed, atol=1e-6)


@pytest.mark.parametrize(("start", "length"), [(1.25, 0.3), (1, 0.125)])
def test_a_clip_that_plays_once_holds_its_end_and_fades_quickly_into_one_that_begins(start, length):
    phases = [*np.arange(24) / 24, *(start + np.arange(24) / 48)]
    scene, recording = made_up_shot(CLIPS, [BOW] * 24 + [IDLE] * 24, phases)
    assert recording.storage.transitions.length.tolist() == pytest.approx([24 * length])
    layers = performances_of(scene, recording)[0].layers
    np.testing.assert_allclose(layers.time[:23, 0], np.arange(23) / 24, atol=1e-3)
    assert share_of(layers, BOW)[:23].min() == 1
    assert layers.time[23:, 0][share_of(layers, BOW)[23:] > 0].min() > 0.95


def slid(scene, recording, tracks, masks=None):
    return performances_of(scene, recording, sliding_skeleton(tracks, masks))[0].world_poses()[..., 0, 3]


def test_a_blend_begins_and_ends_at_the_velocity_of_its_clips():
    clips = {"Out": {"duration": 4}, "Back": {"duration": 4}}
    scene, recording = made_up_shot(clips, [0] * 240 + [1] * 240, 0.2 + np.arange(480) / 960, fps=240)
    velocity = np.diff(slid(scene, recording, {"Out": [0, 4], "Back": [5, 1]})[:, 0]) * 240
    assert (velocity[0], velocity[-1]) == pytest.approx((1, -1), abs=1e-3)
    # A linear blend would leap by over 4 m/s at each end.
    assert np.abs(np.diff(velocity)).max() < 0.6


def test_motion_carries_on_through_a_seam_between_two_clips():
    clips = {"In": {"duration": 1, "once": True}, "On": {"duration": 1, "once": True}}
    phases = [*np.arange(24) / 24, *(3 + np.arange(20) / 24)]
    scene, recording = made_up_shot(clips, [0] * 24 + [1] * 20, phases)
    velocity = np.diff(slid(scene, recording, {"In": [0, 1], "On": [1, 2]})[:, 0]) * 24
    assert 0.6 < velocity.min() <= velocity.max() < 1.4


@pytest.mark.parametrize(
    ("asked", "next_change", "length"), [(1e-6, 90, 0.05), (1.5, 90, 36), (1.5, 40, 19.9)]
)
def test_a_transition_has_its_own_length_and_gives_way_to_the_next(asked, next_change, length):
    frames = np.arange(120)
    clip = np.where((frames >= 20) & (frames < next_change), WALK, IDLE)
    recording = made_up_shot(CLIPS, clip, 0.1 + frames / 480, blend=(frames == 20) * asked)[1]
    first, second = zip(
        recording.storage.transitions.start, recording.storage.transitions.length, strict=True
    )
    assert first[1] == pytest.approx(length, abs=1e-4)
    assert second == pytest.approx((next_change - 0.5 - 3.6, 7.2))


def test_gestures_of_different_limbs_both_fade():
    clips = {name: {"duration": 9} for name in ("Idle", "Left", "Right")}
    phase, gesture = 0.1 + np.arange(60) / 216, np.repeat([1, 2], 30)
    scene, recording = made_up_shot(clips, [0] * 60, phase, gesture=gesture, gesture_phase=phase)
    tracks = {"Idle": [0, 0], "Left": [1, 1], "Right": [2, 2]}
    joints = slid(scene, recording, tracks, {"Left": [True, False], "Right": [False, True]})
    np.testing.assert_allclose(joints[[0, -1]], [[1, 0], [0, 2]])
    assert (np.abs(np.diff(joints, axis=0)).max(axis=0) < [0.35, 0.7]).all()


def test_a_performance_does_not_depend_on_the_others_in_its_batch():
    emitter = {"brain": "wanderer", "polygon": box(0, 0, 9, 9), "count": 6, "character": "p"}
    character = {"idle": "Idle", "walk": "Walk", "fit_steps": True, "clip": CLIPS}
    scene = scene_of(frames=200, emitter=[emitter], character={"p": character})
    recording = simulate(scene)
    assert len(recording.storage.transitions.agent) >= 6
    for together in performances_of(scene, recording):
        [alone] = performances_of(scene, slice_agents(recording, together.agent, together.agent + 1))
        for ours, theirs in zip(alone.layers, together.layers, strict=True):
            np.testing.assert_array_equal(ours, theirs)
