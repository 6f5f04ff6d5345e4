"""Planted feet, on evaluated rigs and instances."""

import bpy
import numpy as np
import pytest
import skate as benchmark

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.bake.instance_picking import agent_nearest_ray
from hanibal.hanibal_addon.blender import versions
from support.blender import STREET_BLEND, append_human, clip_strips, foot_skate, joints, places, rig_of
from support.brains import brain_from, doing
from support.cast import FEET, imported
from support.instances import bodies_on
from support.rigs import raw_human
from support.shots import STEADY
from support.usd import Usd, bodies_in
from support.walks import stylised_walk

HUMAN_FEET = FEET["human"]


def slips(feet):
    """frames x agents: how far the stillest foot joint moves."""
    return np.linalg.norm(np.diff(feet[..., :2], axis=0), axis=3).min(axis=2)


def worst_drift(balls):
    """For each agent: the farthest that the ball of a foot gets from where it came down, while it is down."""
    is_down, worst = balls[..., 2] < np.percentile(balls[..., 2], 20, axis=0) + 0.002, []
    for agent in range(balls.shape[1]):
        drifts = [0.0]
        for foot in range(balls.shape[2]):
            frames = np.flatnonzero(is_down[:, agent, foot])
            for stance in np.split(frames, np.flatnonzero(np.diff(frames) > 1) + 1):
                # Its first and last frame may be a brush in passing.
                path = balls[stance[1:-1], agent, foot, :2]
                drifts += [np.linalg.norm(path - path[0], axis=1).max()] if len(path) > 2 else []
        assert len(drifts) > 6
        worst.append(max(drifts))
    return np.array(worst)


@pytest.mark.many_cases
@pytest.mark.parametrize("name", [name for name in FEET if name != "mocap/run.fbx"])
def test_a_walk_does_not_skate_at_any_of_three_speeds(scene, name):
    character = api.add_character(
        append_human() if name == "human" else imported(name), 0.8 if "Fox" in name else 1.8
    )
    scene.render.fps, scene.frame_start, scene.frame_end = 24, 1, 130
    api.add_emitter([(0, 0)], "idle", character)
    described = api.read_scene().characters[character.name]
    (walk,) = (described.clips[clip] for clip in described.walk)
    for row, share in enumerate((0.6, 1.0, 1.3), start=1):
        goal, speed = api.add_target((90, 40 * row, 0)), share * walk.travel[-1] / walk.duration
        points = [(0, 9 * row), (0, 9 * row + 3)]
        api.add_emitter(points, character=character, goal=goal, properties={"speed": speed} | STEADY)
    recording, walkers = api.bake(), api.agents()[1:]
    assert {recording.clip_names[clip] for clip in recording.clip[24:, 1:].ravel()} == {walk.name}
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type == "MESH"])
    frames = range(1, 131)
    feet = joints(list(map(rig_of, walkers)), frames, FEET[name])
    skate = foot_skate(feet, places(walkers, frames))
    print(f"{name} skate:", *(f"{worst:.1%}" for worst in skate.reshape(3, 2).max(axis=1)))
    assert skate.max() <= 0.03
    lowest = feet[..., 2].min(axis=2)
    assert -0.03 < lowest.min() < np.median(lowest) < 0.06, "it is on the floor"
    assert np.ptp(feet[..., 2], axis=0).min() > 0.02, "every foot leaves it"


@pytest.mark.parametrize(("style", "fps"), [("bounce", 24), ("swagger", 30), ("shuffle", 60)])
def test_feet_that_are_never_still_in_their_clip_are_planted(scene, style, fps):
    rig = raw_human(["Idle"])
    api.add_character(
        rig, 1.8, walk=stylised_walk(rig, style), size=benchmark.VARIETY, tempo=benchmark.VARIETY
    )
    scene.render.fps, scene.frame_end = fps, 3 * fps
    benchmark.add_walkers(rig, (0.4, 1.5), benchmark.TURNINGS)
    assert benchmark.rig_footprints(api.bake(), HUMAN_FEET).skate().max() < 0.03


@pytest.mark.long
def test_a_knight_s_stylised_walk_is_planted_when_a_state_plays_it(scene):
    knight = api.add_character(imported("Knight.glb"), 1.8, state_clips={"go": bpy.data.actions["Walking_C"]})
    benchmark.add_walkers(knight, (0.4, 1.3), benchmark.TURNINGS)
    recording = api.bake()
    assert {recording.clip_names[clip] for clip in recording.clip.ravel()} == {"Walking_C"}
    assert benchmark.rig_footprints(recording, FEET["Knight.glb"]).after(24).skate().max() < 0.03


def test_instances_hold_their_feet_from_a_stroll_to_a_run_and_stay_with_their_rigs(scene, human, tmp_path):
    api.add_character(human, size=benchmark.VARIETY, tempo=benchmark.VARIETY)
    benchmark.add_walkers(human, (0.4, 0.8, 1.3, 3), benchmark.TURNINGS)
    rigs, instances = (each.after(24) for each in benchmark.both_outputs(human, HUMAN_FEET))
    for prints, most in ((rigs, 0.03), (instances, 0.05)):
        assert prints.skate()[:6].max() < most and prints.skate(in_contact=True).max() < most
    assert instances.shake().max() < 0.008
    shifts = np.linalg.norm(instances.place - instances.path, axis=2)
    assert 0.01 < shifts.max() < 0.1 and shifts[-24:].mean() < 0.03
    assert np.linalg.norm(instances.feet - rigs.feet, axis=3).mean(axis=(0, 2)).max() < 0.06

    frame = 25 + int(shifts.max(axis=1).argmax())
    api.export_usd(tmp_path / "crowd.usdc")
    exported = bodies_in(Usd.Stage.Open(str(tmp_path / "crowd.usdc")), frame)
    for agent, body in bodies_on(frame, api.instances()).items():
        np.testing.assert_allclose(np.sort(exported[agent], axis=0), np.sort(body, axis=0), atol=0.002)
        assert (
            agent_nearest_ray(scene, body.mean(axis=0) + np.array([0, 0, 9]), np.array([0, 0, -1])) == agent
        )


@pytest.mark.long
def test_the_street_does_not_skate(addon):
    bpy.ops.wm.open_mainfile(filepath=str(STREET_BLEND))
    recording, agents = api.bake(), api.agents()
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type == "MESH"])
    frames = range(1, 241)
    slipped = slips(joints(list(map(rig_of, agents)), frames, HUMAN_FEET))
    covered = np.linalg.norm(np.diff(places(agents, frames), axis=0), axis=2)
    is_shown = recording.alive[1:] & recording.alive[:-1]
    slipped, covered = (slipped * is_shown).sum(axis=0), (covered * is_shown).sum(axis=0)
    skate, is_walker = slipped / np.maximum(covered, 1e-9), covered > 0.5
    print(f"Street skate: {skate[is_walker].mean():.2%} on average")
    assert skate[is_walker].mean() <= 0.03
    is_jogger = recording.emitter == recording.emitter_names.index("Joggers")
    assert skate[is_walker & ~is_jogger].max() < 0.03
    assert slipped[~is_walker].max() < 0.05


@pytest.mark.parametrize("lock_feet", [True, False])
def test_a_planted_foot_holds_on_a_straight_and_a_bend_at_two_sizes(scene, human, lock_feet):
    scene.frame_end = 200
    api.add_character(
        human, size={"min": 0.8, "max": 1.2}, tempo={"min": 0.9, "max": 1.1}, lock_feet=lock_feet
    )
    bending = doing("seek(position + direction(max(time * speed - 5, 0) / 3), speed)")
    api.add_emitter([(0, 20 * row) for row in range(12)], bending, human, heading=0)
    recording, rigs = api.bake(), list(map(rig_of, api.agents()))
    assert recording.size.min() < 0.85 < 1.15 < recording.size.max()
    assert recording.heading[-1].min() > 1.5
    drift = worst_drift(joints(rigs, range(1, 201), ["toe.L", "toe.R"]))
    assert (drift.max() < 0.02) == lock_feet
    assert ("Foot Lock" in rigs[0].animation_data.nla_tracks) == lock_feet


def test_steps_shorten_with_the_root_of_its_speed_and_it_ends_in_idle(scene, human):
    scene.frame_end = 400
    easing = doing("if time < 14: seek(position + vector(9, 0, 0), remap(time, 5, 7, 1.4, 0.7))")
    api.add_emitter([(0, 0)], easing, human, heading=0)
    api.bake()
    rig, frames = rig_of(api.agents()[0]), range(1, 401)
    feet = joints([rig], frames, ["foot.L", "foot.R"])[:, 0, :, 0]
    passing = np.flatnonzero(np.diff(np.sign(feet[:, 0] - feet[:, 1])))
    steps = np.diff(places(api.agents(), frames)[passing[(passing > 24) & (passing < 330)], 0, 0])
    assert len(steps) > 14
    np.testing.assert_allclose(steps[:5], steps[:5].mean(), rtol=0.1)
    np.testing.assert_allclose(steps[-5:], steps[:5].mean() * np.sqrt(0.7 / 1.4), rtol=0.06)
    assert clip_strips(rig)[-1].action.name == "Idle (Man)"
    assert np.ptp(feet[-24:], axis=0).max() < 0.003


def test_it_starts_stops_and_turns_on_the_spot_by_stepping(scene, human):
    scene.frame_end = 260
    moves = [
        "if 1 < time < 6: arrive(vector(3, position.y, 0), speed)",
        "if 6.5 < time < 9: face(position + vector(-1, -0.3, 0))",
        "if time > 9: seek(position + vector(-9, 0, 0), speed)",
    ]
    api.add_emitter([(0, 20 * row) for row in range(10)], doing(*moves), human, heading=0)
    recording, rigs = api.bake(), list(map(rig_of, api.agents()))
    pose = joints(rigs, range(1, 261), [*HUMAN_FEET, "hips"])
    feet, hips = pose[:, :, :4], pose[:, :, 4]
    assert recording.position[..., 0].max() < 3.01, "nobody overshoots"
    assert (
        np.ptp(recording.position[156:215], axis=0).max() < 1e-6 < 2.7 < np.abs(recording.heading[215]).min()
    )
    assert slips(feet).sum(axis=0).max() < 0.1
    assert slips(feet[156:215]).max() < 0.005
    assert feet[156:215, :, ::2, 2].max(axis=0).min() > feet[150, :, ::2, 2].max() + 0.03, (
        "both feet step round"
    )
    assert hips[..., 2].min() > hips[0, :, 2].min() - 0.07, "nobody lunges"
    for frame in (152, 214):
        assert np.linalg.norm(feet[frame, :, ::2, :2] - hips[frame, :, None, :2], axis=2).max() < 0.22


def test_no_leg_trails_when_it_is_pushed_along_in_a_standing_clip(scene, human):
    scene.frame_end = 80
    pushed = '[state.only]\nclip = "Idle"\nperform = "if 0.3 < time < 2: seek(vector(9, position.y, 0), 1.3)"'
    api.add_emitter([(0, 20 * row) for row in range(4)], brain_from("Pushed", pushed), human, heading=0)
    api.bake()
    pose = joints(list(map(rig_of, api.agents())), range(1, 81), [*HUMAN_FEET, "hips"])
    assert pose[-1, :, 4, 0].min() > 1.2
    assert np.linalg.norm(pose[:, :, :4:2, :2] - pose[:, :, 4:, :2], axis=3).max() < 0.32
    assert pose[..., 4, 2].min() > pose[0, :, 4, 2].min() - 0.05


def test_no_joint_jumps_however_often_the_clip_changes(scene, human):
    """A cut to the wave would move the hand by a metre in half a frame."""
    scene.frame_end = 200
    states = "\n".join(
        f'[state.{name}]\nclip = "{clip}"\nperform = "seek(position + vector(9, 0, 0), {speed})"\n'
        + "".join(f'[[state.{name}.transition]]\nto = "{to}"\nwhen = "wait(0, 0.8)"\n' for to in "abcd")
        for name, clip, speed in (("a", "", 0), ("b", "", 1.3), ("c", "", 3), ("d", "Wave", 0))
    )
    api.add_emitter([(0, 9 * row) for row in range(8)], brain_from("Fickle", states), human, heading=0)
    api.bake()
    rigs = list(map(rig_of, api.agents()))
    assert min(len(clip_strips(rig)) for rig in rigs) > 6
    jerks = np.linalg.norm(np.diff(joints(rigs, np.arange(1, 200, 0.5)), n=2, axis=0), axis=3).max(
        axis=(0, 2)
    )
    assert jerks.max() < 0.13


def test_a_large_bake_s_sampled_corrections_play_as_its_keys_would(scene, human, monkeypatch):
    scene.frame_start = 11
    api.add_emitter([(0, 0)], doing("seek(position + direction(time), speed)"), human)
    poses, sampled = [], []
    for largest in (1000, 10):
        monkeypatch.setattr("hanibal.hanibal_addon.outputs.rigs.rig_writer._LARGE", largest)
        api.bake()
        rig = rig_of(api.agents()[0])
        poses.append(joints([rig], np.arange(11, 100.1, 0.5)))
        ((_, curves),) = versions.curves_by_slot(rig.animation_data.nla_tracks["Foot Lock"].strips[0].action)
        sampled.append(any(curve.sampled_points for curve in curves))
    assert sampled == [False, True]
    np.testing.assert_allclose(*poses, atol=1e-4)
