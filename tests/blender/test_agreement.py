"""Rigs, instances and USD play what the core decides: the same clips, weights and poses on every frame."""

import numpy as np
import pytest

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.blender import versions
from hanibal.hanibal_addon.brain_editor.nodes import links
from hanibal.sim_core.animation.instancing.pose_blends import FINE_WEIGHT_STEPS
from hanibal.sim_core.animation.playback.layers import body_shares
from support.agreement import baked_both_ways, farthest, farthest_unordered, imported_with, restless_brain
from support.blender import append_human, evaluated, go_to, joints, rig_of
from support.brains import brain_from

HEIGHT = 1.8
LIBRARY = "../skeletons/universal_library.glb"
# For each character: its idle and walk, the states' clips, their gestures, and how many agents there are.
CASTS = {
    "human": ([], ["Wave", "Run"], ["Wave", "Run"], 3),
    "Knight.glb": (["Idle", "Walking_A"], ["Cheer", "1H_Melee_Attack_Chop"], ["Interact", "Block"], 2),
    LIBRARY: (["Idle_Loop", "Walk_Loop"], ["Dance_Loop", "Punch_Jab"], ["Interact", "Idle_Talking_Loop"], 2),
}


def weights_by_clip(layers, clip_count):
    """rows x (body, gesture) x clips. A last column serves the tracks that play nothing."""
    weights = np.zeros((len(layers.clip), 2, clip_count + 1))
    for track, shares in enumerate(np.column_stack([body_shares(layers), layers.weight[:, 2:]]).T):
        weights[np.arange(len(weights)), track // 2, layers.clip[:, track]] += shares
    return weights


def time_errors(layers, exact):
    """For each track that plays, the loops from its time to that of its clip on the same layer of `exact`."""
    apart = np.abs((layers.time[:, :, None] - exact.time[:, None] + 0.5) % 1 - 0.5)
    layer = np.arange(4) // 2
    is_same = (layers.clip[:, :, None] == exact.clip[:, None]) & (layer[:, None] == layer)
    return np.where(is_same, apart, np.inf).min(axis=2)[layers.weight > 1e-3]


def assert_same_layers(layers, exact, clip_count, weight, idle_blend, time):
    np.testing.assert_allclose(
        weights_by_clip(layers, clip_count), weights_by_clip(exact, clip_count), atol=weight
    )
    np.testing.assert_allclose(layers.idle_blend, exact.idle_blend, atol=idle_blend)
    assert time_errors(layers, exact).max() < time


@pytest.mark.many_cases
@pytest.mark.parametrize("name", CASTS)
def test_under_random_changes_every_output_plays_the_same(scene, name, tmp_path, monkeypatch):
    gaits, clips, gestures, count = CASTS[name]
    model = imported_with(name, {*gaits, *clips, *gestures}, tmp_path) if gaits else append_human()
    character = api.add_character(model, HEIGHT)
    scene.frame_start, scene.frame_end = 1, 40
    api.add_emitter([(0, 4 * row) for row in range(count)], restless_brain(clips, gestures, 1), character)
    recording, rigs, instances = baked_both_ways(tmp_path, monkeypatch)
    clip_count, (body, gesture) = len(recording.clip_names), np.bincount(recording.transitions.layer)
    assert min(body, gesture) > 2 * count and (rigs.layers.weight % 1 > 0).any(axis=1).mean() > 0.5

    assert_same_layers(rigs.layers, rigs.core_layers, clip_count, weight=1e-3, idle_blend=1e-3, time=2e-3)
    assert farthest(rigs.joints, rigs.core_joints).max() < 0.002
    assert farthest_unordered(rigs.usd_vertices, rigs.vertices).max() < 2e-4

    # An instance asks for the rig's layers, to half a step of weight and of time.
    assert_same_layers(
        instances.layers,
        rigs.layers,
        clip_count,
        0.5 / FINE_WEIGHT_STEPS + 1e-3,
        0.5 / FINE_WEIGHT_STEPS + 0.011,
        0.006,
    )
    assert farthest_unordered(instances.vertices, instances.core_vertices).max() < 0.002
    assert farthest_unordered(instances.usd_vertices, instances.vertices).max() < 0.002

    # All that parts the two is what the core foretells: the rounding, each one's locked feet, and the shift.
    foretold = farthest(instances.core_vertices, rigs.core_vertices)
    assert (farthest_unordered(instances.vertices, rigs.vertices) < foretold + 0.002).all()
    assert np.linalg.norm(instances.shifts[..., :2], axis=2).max() < 0.051 * HEIGHT * recording.size.max()
    assert np.abs(instances.shifts[..., 2]).max() < 0.03 * HEIGHT, "a lean lifts it by what a foot would sink"
    print(f"{name}: the library rounds a pose by at most {instances.rounding.max():.3f} m")
    assert np.median(instances.rounding) < 0.02 and instances.rounding.max() < 0.08


def turning(name, first, last):
    """A clip of four seconds, in which the spine bends forwards at an even rate."""
    action, curves = versions.new_action(name)
    curve = curves.new('pose.bones["spine"].rotation_euler', index=0)
    for frame, angle in ((0, first), (96, last)):
        curve.keyframe_points.insert(frame, angle).interpolation = "LINEAR"
    return action


@pytest.fixture
def bending(human, scene):
    """Returns a function that bakes a change of clip on frame 25, and gives the spine's angles."""
    scene.frame_end = 64
    for action in (turning("Back", 0, -0.4), turning("Forth", 0.6, 1.4)):
        api.set_clip(human, action, play="once", motion="in place")
    first = 'state.a = { clip = "Back", transition = [{ to = "b", when = "wait(1)" }] }'
    brain = brain_from("Bending", first + '\nstate.b.clip = "Forth"')
    api.add_emitter([(0, 0)], brain, human)

    def bends(on_transition=None, on_state=None):
        for owner, seconds in (
            (links.transitions_of(brain.nodes["a"])[0], on_transition),
            (brain.nodes["b"], on_state),
        ):
            owner.use_blend, owner.blend = seconds is not None, seconds or 0
        api.bake("RIGS")
        rig, angles = rig_of(api.agents()[0]), []
        for frame in range(1, 65):
            go_to(frame)
            angles.append(evaluated(rig).pose.bones["spine"].matrix_basis.to_euler().x)
        return np.array(angles)

    return bends


def test_a_blend_takes_its_own_time_and_a_joint_enters_and_leaves_it_at_its_clips_speeds(bending):
    def frames_of_blend(speeds):
        return np.flatnonzero(np.minimum(np.abs(speeds - speeds[3]), np.abs(speeds - speeds[-3])) > 2e-3)

    for settings, frames in (((), 7.2), ((0, 1), 0), ((None, 0.5), 12), ((1, 0.5), 24)):
        speeds = np.diff(bending(*settings))
        assert speeds[[3, -3]] == pytest.approx([-0.4 / 96, 0.8 / 96], abs=2e-4)
        assert len(frames_of_blend(speeds)) == pytest.approx(frames, abs=2)
    # An even blend would leap to its full speed in one frame.
    assert np.abs(np.diff(speeds)).max() < 0.2 * speeds.max()


def test_a_fix_s_blend_shows_on_the_rig(human, scene):
    scene.frame_end = 40
    api.add_emitter([(0, 0)], "idle", human, name="One")
    api.add_fix("One 0001", frames=(10, 30), gesture="Wave", blend=0)
    api.bake("RIGS")
    heights = joints([rig_of(api.agents()[0])], (1, 9, 10, 20, 30, 31), ["hand.R"])[:, 0, 0, 2]
    np.testing.assert_allclose(heights, heights[[0, 0, 3, 3, 3, 0]], atol=0.1)
    assert heights[3] > heights[0] + 0.5


def test_a_gesture_of_one_arm_leaves_the_other_swinging(human, scene):
    scene.frame_end = 60
    brain = brain_from("Walking", 'state.walk.perform = "seek(position + vector(9, 0, 0), 1.3)"')
    api.add_emitter([(0, 0), (0, 4)], brain, human, heading=0)
    hands = []
    for gesture in ("", "Wave"):
        brain.nodes["walk"].gesture = gesture
        api.bake("RIGS")
        poses = joints(list(map(rig_of, api.agents())), range(25, 61), ["hand.L", "hand.R", "spine"])
        hands.append(poses[:, :, :2] - poses[:, :, 2:])
    plain, waving = hands
    assert np.ptp(plain[:, :, 0, 0], axis=0).min() > 0.2
    assert (np.ptp(waving[:, :, 0, 0], axis=0) > 0.9 * np.ptp(plain[:, :, 0, 0], axis=0)).all()
    assert waving[:, :, 1, 2].min() > plain[:, :, 1, 2].max() + 0.3
