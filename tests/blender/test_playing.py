"""Alternatives, ways to play, root motion, gestures and looking."""

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.blender import versions
from support.blender import add_cube, clip_strips, evaluated, go_to, joints, places, rig_of, world_vertices
from support.brains import brain_from, doing
from support.cast import FEET, imported

LEGS = ["thigh.L", "shin.L", "foot.L", "toe.R"]


def keyed(name, path, index, values, frames=24):
    action, curves = versions.new_action(name)
    curve = curves.new(path, index=index)
    for frame, value in zip(np.linspace(0, frames, len(values)), values, strict=True):
        curve.keyframe_points.insert(frame, value).interpolation = "LINEAR"
    return action


def bow(name="Bow"):
    """The spine bends forwards for a second, and stays there."""
    return keyed(name, 'pose.bones["spine"].rotation_euler', 0, (0, 0.8))


def after_a_second(keys):
    return brain_from(
        "Late", f'[state.wait]\ntransition = [{{ to = "act", when = "wait(1)" }}]\n[state.act]\n{keys}'
    )


def gaze_of(rig, frames):
    """Degrees to the left of the agent's heading, and upwards."""
    found = []
    for frame in frames:
        go_to(frame)
        posed = evaluated(rig)
        head = posed.pose.bones["head"]
        turn = (evaluated(rig.parent).matrix_world.inverted() @ posed.matrix_world @ head.matrix).to_3x3()
        ahead = (turn @ head.bone.matrix_local.to_3x3().inverted()).col[1].normalized() * -1
        found.append([np.arctan2(ahead.y, ahead.x), np.arcsin(ahead.z)])
    return np.degrees(found)


@pytest.mark.parametrize(
    ("play", "expected"),
    [("auto", [0.5, 1, 1, 1, 1]), ("once", [0.5, 1, 1, 1, 1]), ("ping-pong", [0.5, 1, 0.5, 0, 0.5])],
)
def test_a_clip_that_is_no_loop_holds_its_end_or_plays_to_and_fro(human, play, expected):
    api.set_clip(human, bow(), play=play)
    api.add_emitter([(0, 0), (3, 0)], after_a_second('clip = "Bow"'), human)
    api.bake()
    for rig in map(rig_of, api.agents()):
        bends = []
        for frame in range(37, 97, 12):
            go_to(frame)
            bends.append(evaluated(rig).pose.bones["spine"].rotation_quaternion.to_euler().x / 0.8)
        np.testing.assert_allclose(bends, expected, atol=0.06)


def test_entering_a_state_again_plays_its_once_only_clip_again(human, scene):
    bow()
    scene.frame_end = 140
    again = '[state.s]\nclip = "Bow"\ntransition = [{ to = "s", when = ["clip_ends()", "wait(2)"] }]'
    api.add_emitter([(0, 0)], brain_from("Polite", again), human, heading=0)
    api.bake()
    head = joints([rig_of(api.agents()[0])], range(1, 141), ["head"])[:, 0, 0]
    assert len(clip_strips(rig_of(api.agents()[0]))) == 3
    np.testing.assert_allclose(head[[40, 88, 136], 0], head[:, 0].max(), atol=0.002)
    assert head[[0, 52, 100], 0].max() < 0.6 * head[:, 0].max()
    assert np.linalg.norm(np.diff(head, axis=0), axis=1).max() < 0.13, "it blends back, and does not snap"


def test_alternatives_are_drawn_by_weight_on_each_entry_and_gaits_for_life(human, scene):
    slouch = bpy.data.actions["Idle"].copy()
    slouch.name = "Slouch"
    api.add_character(
        human, idle=[bpy.data.actions["Idle"], slouch], state_clips={"greet": {bow(): 3, "Run": 1}}
    )
    turns = '[state.wait]\ntransition = [{ to = "greet", when = "wait(1)" }]\n[state.greet]\n'
    turns += 'transition = [{ to = "wait", when = "wait(1)" }]'
    api.add_emitter([(2 * column, 0) for column in range(60)], brain_from("Greeter", turns), human)
    api.bake()
    played = np.array([[strip.action.name for strip in clip_strips(rig_of(top))][:4] for top in api.agents()])
    assert (played[:, 0] == played[:, 2]).all()
    assert 20 < (played[:, 0] == "Slouch (Man)").sum() < 40
    assert 75 < (played[:, 1::2] == "Bow (Man)").sum() < 105
    assert 10 < (played[:, 1] != played[:, 3]).sum() < 35


@pytest.mark.long
def test_a_travelling_clip_that_plays_once_moves_its_agent_as_far_as_a_wall_allows(scene):
    knight = api.add_character(imported("Knight.glb"))
    rig = bpy.data.objects["Rig"]
    versions.assign_action(rig.animation_data, bpy.data.actions["Dodge_Left"])
    source = joints([rig], np.linspace(0, 9.6, 5), ["upperleg.l", "upperleg.r"])[:, 0].mean(axis=1)
    dodging = '[state.wait]\ntransition = [{ to = "dodge", when = "wait(1)" }]\n'
    dodging += '[state.dodge]\nclip = "Dodge_Left"\n'
    dodging += 'transition = [{ to = "rest", when = "clip_ends()" }]\n[state.rest]'
    api.add_emitter([(0, 0), (0, 20)], brain_from("Dodger", dodging), knight, heading=90)
    api.add_obstacle(add_cube((-2, 20, 1)))  # A metre away, of which the Knight's body takes 0.73.
    recording = api.bake()
    way = np.linalg.norm((source[-1] - source[0])[:2])
    free, hindered = places(api.agents(), [100])[0]
    assert way > 0.5
    ended = recording.state[:, 0].tolist().index(recording.state_names.index("rest"))
    assert np.linalg.norm(recording.position[ended, 0]) == pytest.approx(way, abs=0.01)
    np.testing.assert_allclose(free, [-way, 0, 0], atol=0.15)
    assert -0.301 < hindered[0] < -0.2
    hips = joints([rig_of(api.agents()[0])], range(1, 101), ["hips"])[:, 0, 0, 0]
    assert hips[40:].max() < -way + 0.15, "it does not snap back"
    assert np.ptp(joints([rig_of(api.agents()[0])], range(80, 101), FEET["Knight.glb"]), axis=0).max() < 0.005


def test_a_clip_that_turns_on_the_spot_turns_its_agent(human):
    api.set_clip(human, keyed("About", 'pose.bones["hips"].rotation_euler', 1, np.linspace(0, np.pi / 2, 5)))
    api.add_emitter([(0, 0)], after_a_second('clip = "About"'), human, heading=0)
    recording = api.bake()
    assert np.degrees(recording.heading[[20, -1], 0]) == pytest.approx([0, 90], abs=3)
    left, right = joints([rig_of(api.agents()[0])], [100], ["thigh.L", "thigh.R"])[0, 0]
    assert left[0] - right[0] < -0.16, "it faces +Y, and has not turned twice"


def test_a_gesture_moves_the_upper_body_and_leaves_the_legs_walking(human, scene):
    scene.frame_end, human.hanibal.character.individuality = 130, 0
    walking = 'perform = "seek(position + vector(9, 0, 0), 1.3)"\n'
    states = f'[state.a]\n{walking}transition = [{{ to = "b", when = "wait(1)" }}]\n[state.b]\n{walking}'
    states += f'transition = [{{ to = "c", when = "wait(3)" }}]\n[state.c]\n{walking}'
    brain = brain_from("Friendly", states)
    api.add_emitter([(0, 0), (0, 4)], brain, human, heading=0)
    poses = []
    for gesture in ("", "Wave"):
        brain.nodes["b"].gesture = gesture
        api.bake()
        poses.append(joints(list(map(rig_of, api.agents())), range(1, 131), [*LEGS, "hand.R"]))
    plain, waving = poses
    # Rounding can make the foot lock keep other keys, within their tolerance.
    np.testing.assert_allclose(waving[:, :, :4], plain[:, :, :4], atol=1e-3)
    np.testing.assert_allclose(waving[np.r_[:18, 108:130]], plain[np.r_[:18, 108:130]], atol=1e-3)
    assert waving[36:90, :, 4, 2].min() > plain[:, :, 4, 2].max() + 0.3
    assert np.linalg.norm(np.diff(waving[:, :, 4] - plain[:, :, 4], axis=0), axis=2).max() < 0.25


def test_a_head_turns_smoothly_to_what_it_looks_at_within_its_limits(human):
    looking = doing(
        "if time > 1: look_at(position + vector(0, 0, 1.58) + 20 * normalize(aim))", aim=[1, 0, 0]
    )
    wanted = [(40, 0), (-30, 20), (100, -60), (175, 0)]
    for row, (yaw, pitch) in enumerate(np.radians(wanted)):
        aim = [np.cos(yaw), np.sin(yaw), np.tan(pitch)]
        api.add_emitter([(0, 5 * row)], looking, human, properties={"aim": aim}, heading=0)
    api.bake()
    seen = [gaze_of(rig_of(top), range(1, 101)) for top in api.agents()]
    for angles, expected in zip(seen, [(40, 0), (-30, 20), (70, -35)], strict=False):
        np.testing.assert_allclose(angles[60:], [expected] * 40, atol=4)
        assert np.abs(np.diff(angles, axis=0)).max() < 12
    assert "Look" not in rig_of(api.agents()[3]).animation_data.nla_tracks, (
        "it does not try to look behind itself"
    )


def test_a_stander_s_head_follows_a_passer_by(human, scene):
    api.add_emitter([(0, 0)], doing('look_at(nearest("agents"))'), human, heading=0)
    api.add_emitter([(3, -2.5)], character=human, goal=api.add_target((3, 30, 0)))
    recording = api.bake()
    x, y, _ = recording.position[29:, 1].T
    seen = gaze_of(rig_of(api.agents()[0]), range(30, 101))
    # It lags by a quarter of a second.
    assert np.abs(seen[6:, 0] - np.degrees(np.arctan2(y, x))[:-6]).max() < 4
    assert np.abs(seen[:, 1]).max() < 6


def test_a_state_shows_another_object_in_the_character_s_place(human, scene):
    statue = add_cube((9, 9, 0), scale=(0.3, 0.1, 0.5))
    statue.hide_render = True
    api.add_character(human, state_clips={"act": statue})
    api.add_emitter([(2, 0)], after_a_second(""), human, heading=0)
    api.bake()
    api.colour_agents("state")
    (top,) = api.agents()
    meshes = {part.data: part for part in top.children_recursive if part.type == "MESH"}
    for frame, is_stone in ((1, False), (24, False), (25, True), (100, True)):
        go_to(frame)
        assert [meshes[data].hide_render for data in (human.children[0].data, statue.data)] == [
            is_stone,
            not is_stone,
        ]
    vertices = world_vertices(meshes[statue.data])
    np.testing.assert_allclose(
        [vertices.mean(axis=0), np.ptp(vertices, axis=0)], [[2, 0, 0], [0.2, 0.6, 1]], atol=0.02
    )


def test_an_animator_can_read_an_agent_s_tracks_and_mute_its_corrections(human):
    greeting = (
        '[state.s]\ngesture = "Wave"\nperform = ["arrive(vector(2, 2, 0), 1)", "look_at(vector(9, 0, 2))"]'
    )
    api.add_emitter([(0, 0)], brain_from("Greeter", greeting), human, heading=0)
    api.bake()
    rig = rig_of(api.agents()[0])
    tracks = rig.animation_data.nla_tracks
    assert tracks.keys() == [
        "Clips A",
        "Clips B",
        "Short Steps",
        "Gestures A",
        "Posture",
        "Foot Lock",
        "Look",
    ]
    assert not rig.animation_data.drivers
    assert not any(bone.constraints for bone in rig.pose.bones)
    locked = joints([rig], range(1, 101), LEGS)
    tracks["Foot Lock"].mute = True
    assert 0.01 < np.abs(joints([rig], range(1, 101), LEGS) - locked).max() < 0.4


def test_a_gesture_needs_an_upper_body(scene):
    robot = api.add_character(imported("kenney/character.glb"))
    api.add_emitter([(0, 0)], brain_from("Jumpy", '[state.s]\ngesture = "jump"'), robot)
    with pytest.raises(api.HanibalError, match="Under Body, choose its Upper Body"):
        api.bake()
    api.add_character(robot, upper_body="torso")
    api.bake()
    parts = {part.name.rpartition(" ")[2]: part for part in api.agents()[0].children_recursive}
    assert [bool(clip_strips(parts[name], "Gestures")) for name in ("arm-left", "leg-left")] == [True, False]
