"""What the artist sees of falls: rigs, instances, the proxy and USD, all as Blender evaluates them."""

import bpy
import numpy as np
import pytest

import hanibal
from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.outputs.proxy import storage
from hanibal.sim_core.falling import limp_bodies
from support import usd
from support.agreement import imported_with
from support.blender import add_cube, append_human, go_to, places, rig_of, save_and_reopen
from support.cast import imported
from support.directing import select
from support.fallen import add_set, depths_in, gaps, heights_of, instanced, parents_of, played, vertices_on

BLAST = 12  # its frame
STILL = 1e-5  # metres: the rounding of 32 bits
# Each file, the clips that are kept of it, and the joints that meet though neither is the other's parent.
CAST = {
    "knight": ("Knight.glb", ("Idle", "Walking_A"), ()),
    "robot": (
        "RobotExpressive.glb",
        ("Idle", "Walking"),
        [("LowerLeg.L", "Foot.L"), ("LowerLeg.R", "Foot.R")],
    ),
    "blocks": ("kenney/character.glb", ("idle", "walk"), [("torso", "arm-left")]),
    "horse": ("../skeletons/horse.glb", ("Idle", "Walk"), ()),
    "def": ("../skeletons/universal_library.glb", ("Idle_Loop", "Walk_Loop"), ()),
    "unreal": ("../skeletons/unreal_names.glb", (), ()),
    "bunny": ("../skeletons/bunny.glb", None, ()),
    "kenney": ("../skeletons/kenney_human.glb", None, ()),
    "biped": ("../skeletons/rocketbox_man.fbx", None, [("Bip01 Pelvis", "Bip01 L Thigh")]),
    "capture": ("mocap/walk.fbx", None, ()),
    "bvh": ("mocap/131_01.bvh", None, ()),
}


def blasted(character, ground, frames, count=2, fps=24, **blast):
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end, scene.render.fps, scene.render.fps_base = 1, frames, fps, 1
    add_set(ground)
    goal = api.add_target((25, 0, float(heights_of(ground, np.array(25.0)))))
    points = [(0, 3 * row - 1.5 * (count - 1), 0) for row in range(count)]
    api.add_emitter(points, character=character, goal=goal, name="West")
    for point in points:
        api.add_blast(
            (-1, point[1] + 0.03 * point[1], 0), frame=BLAST, radius=2, **{"strength": 0.5, **blast}
        )


def check_rigs(character, ground, recording, rigs, meeting=()):
    """`rigs` are as played from the first frame on."""
    pairs = np.array(
        [*parents_of(character, rigs.names), *([*map(rigs.names.index, pair)] for pair in meeting)]
    )
    assert len(recording.falls) == rigs.joints.shape[1]
    for fall in recording.falls:
        joints, first, rested = rigs.joints[:, fall.agent], fall.first, fall.frames[-1]
        steps = np.linalg.norm(np.diff(joints, axis=0), axis=2)
        assert (steps[first - 1] - steps[first - 2]).max() < 0.03, "It goes on as it went, until the push."
        pushed = np.linalg.norm(fall.pelvis[1] - fall.pelvis[0])
        assert steps[first : first + 3].max() < 2 * pushed + steps[first - 2].max() + 0.05
        lengths = np.linalg.norm(np.subtract(*joints[:, pairs.T].swapaxes(0, 1)), axis=2)
        is_joined = np.ptp(lengths[:first], axis=0) < 0.001
        is_joined[len(pairs) - len(meeting) :] = False
        assert np.ptp(lengths[first - 1 :, is_joined], axis=0).max(initial=0) < 0.01
        assert (
            np.ptp(lengths[first + 8 : rested + 1, len(pairs) - len(meeting) :], axis=0).max(initial=0) < 0.01
        )
        rest = slice(rested, fall.stop if fall.stop == recording.frames else fall.stop - 13)
        assert len(joints[rest]) > 5 and np.ptp(joints[rest], axis=0).max() < STILL
        if (vertices := rigs.vertices[:, fall.agent]).size:
            assert np.ptp(vertices[rest], axis=0).max() < STILL
            assert -0.05 < depths_in(ground, vertices[rested]).max() < 0.03


def check_between_frames(rigs, frames):
    """No joint strays from the way between two frames, as it would if a quaternion flipped.

    An arc of half a turn strays by half its chord, and the long way round by more.
    """
    before, after = (rigs.joints[np.array(frames) + lag] for lag in (-1, 0))
    strayed = np.linalg.norm(played([frame + 0.5 for frame in frames]).joints - (before + after) / 2, axis=3)
    assert (strayed.max(axis=2) < 0.01 + 0.4 * np.linalg.norm(after - before, axis=3).max(axis=2)).all()


def check_other_outputs(rigs, frames, path):
    """The rigs' USD, and then instances with theirs."""
    api.export_usd(path)
    usd.assert_same_crowd(path, api.agents(), frames, metres=0.002)
    api.bake("INSTANCES")
    api.export_usd(path)
    stage = usd.opened(path)
    for frame in frames:
        exported = usd.bodies_in(stage, frame)
        for agent, body in instanced(frame).items():
            assert len(body) == len(exported[agent]) == len(rigs.vertices[frame - 1, agent])
            assert gaps(body, rigs.vertices[frame - 1, agent]).max() < 0.01
            assert gaps(body, exported[agent]).max() < 0.005
        assert len(exported) == rigs.vertices.shape[1]


def test_a_fall_down_stairs_and_the_way_up_in_every_output(human, tmp_path):
    blasted(human, "stairs", 200, get_up=1)
    recording = api.bake("RIGS")
    tracks = [track.name for track in rig_of(api.agents()[0]).animation_data.nla_tracks]
    assert tracks[-1] == "Ragdoll"
    fall, rigs = recording.falls[0], played(range(1, 201))
    check_rigs(human, "stairs", recording, rigs)
    check_between_frames(rigs, [*range(BLAST - 1, BLAST + 30), *range(fall.stop - 14, fall.stop + 8)])
    rising = rigs.vertices[fall.stop - 14 : fall.stop + 40, 0]
    depths = [depths_in("stairs", each).max() for each in rising]
    assert depths[0] < 0.03 and max(depths) < 0.1, "The clip by which it rises is only tilted to the stairs."
    assert np.linalg.norm(np.diff(rising[:22], 2, axis=0), axis=2).max() < 0.1
    hips = rigs.joints[[fall.frames[-1], fall.stop + 4], 0, rigs.names.index("hips"), :2]
    assert np.linalg.norm(hips[1] - hips[0]) < 0.15

    resting = min(each.stop for each in recording.falls) - 16
    check_other_outputs(rigs, [BLAST + 10, BLAST + 25, resting], tmp_path / "crowd.usdc")
    # An instance is not quite its rig, so its fall has to begin from its own pose.
    steps = np.linalg.norm(
        np.diff([instanced(frame)[0] for frame in range(BLAST - 2, BLAST + 1)], axis=0), axis=2
    )
    assert (steps[1] - steps[0]).max() < 0.03

    # With no room for whole poses, and in the proxy, the parts of the ragdoll are drawn.
    api.set_output(pose_memory=4)
    api.bake("INSTANCES")
    for frame in (BLAST + 10, BLAST + 25):
        body, whole = instanced(frame)[0], rigs.vertices[frame - 1, 0]
        assert len(body) > len(whole) and np.percentile(gaps(whole, body), 90) < 0.03
    assert depths_in("stairs", instanced(resting)[0]).max() < 0.03
    api.set_output(proxy="ON")
    api.bake("RIGS")
    proxy = instanced(resting, storage.players_of(storage.proxy_of(bpy.context.scene))[0])[0]
    assert np.percentile(gaps(rigs.vertices[resting - 1, 0], proxy), 90) < 0.03

    save_and_reopen(tmp_path / "shot.blend")
    assert np.array_equal(api.recording().falls[0].rotations, fall.rotations)
    names = [top.name for top in api.agents()]
    hanibal.unregister()
    try:
        go_to(resting)
        rig = rig_of(bpy.data.objects[names[0]]).evaluated_get(bpy.context.evaluated_depsgraph_get())
        hips = (rig.matrix_world @ rig.pose.bones["hips"].head)[:]
        assert hips == pytest.approx(fall.pelvis[-1], abs=0.002)
    finally:
        hanibal.register()


def test_the_fall_button_knocks_one_agent_down_and_rewrites_no_other(human, scene):
    scene.unit_settings.scale_length, scene.render.fps = 1, 30
    api.add_emitter([(0, 0), (0, 4), (0, 8)], "idle", character=human, heading=0)
    api.bake()
    go_to(20)
    for agent in (0, 1):
        select(api.agents()[agent])
        actions = [top.animation_data.action for top in api.agents()]
        bpy.ops.hanibal.add_fix(fall=True)
        recording = api.bake()
    assert [fall[:2] for fall in recording.falls] == [(0, 19), (1, 19)]
    assert [
        top.animation_data.action == action for top, action in zip(api.agents(), actions, strict=True)
    ] == [True, False, True]
    rigs = played([19, 100])
    head = rigs.joints[:, :, rigs.names.index("head")]
    assert (head[1, :2, 0] < -0.8).all() and (head[1, :2, 2] < 0.35).all() and head[1, 2, 2] > 1.4
    assert rigs.vertices[1, :2, :, 2].min(axis=1) == pytest.approx([0, 0], abs=0.03)


@pytest.mark.parametrize("ground", ["slope", pytest.param("stairs", marks=pytest.mark.long)])
def test_stand_ins_tumble_as_a_whole_and_end_on_the_ground(scene, ground):
    blasted(None, ground, 120, count=6)
    api.bake("RIGS")
    bodies = played([120]).vertices[0]
    for body in bodies:
        assert -0.08 < depths_in(ground, body).max() < 0.03
        assert (body[:, 2] - heights_of(ground, body[:, 0])).max() < 0.7 and body[:, 0].mean() > 1
    assert np.abs(np.diff(places(api.agents(), range(1, 40)), axis=0)).max() < 0.5
    api.bake("INSTANCES")
    assert max(gaps(body, bodies[agent]).max() for agent, body in instanced(120).items()) < 0.01


@pytest.mark.parametrize("file", ["Fox.glb", pytest.param("../skeletons/horse.glb", marks=pytest.mark.long)])
def test_a_rig_with_no_clips_goes_limp_from_its_pose(scene, tmp_path, file):
    character = api.add_character(imported_with(file, (), tmp_path), height=1.2)
    blasted(character, "slope", 150, count=1)
    (fall,) = api.bake("RIGS").falls
    before, limp, resting, last = played([BLAST - 1, BLAST, 140, 150]).vertices[:, 0]
    assert np.abs(limp - before).max() < 0.1 and np.abs(last - resting).max() < STILL
    assert abs(depths_in("slope", last).max()) < 0.03 and fall.rotations.shape[1] > 12
    assert (
        np.abs(np.subtract(*np.linalg.norm([each - each[0] for each in (before, last)], axis=2))).max() > 0.05
    )
    api.bake("INSTANCES")
    assert gaps(instanced(150)[0], last).max() < 0.01


@pytest.mark.filterwarnings("ignore:No Rapier")
@pytest.mark.parametrize("ground", ["stairs", pytest.param("slope", marks=pytest.mark.long)])
def test_plain_falls_lie_along_the_ground_and_get_up_from_it(scene, human, monkeypatch, ground):
    monkeypatch.setattr(limp_bodies, "why_no_rapier", lambda: "No Rapier.")
    scene.frame_end = 230
    add_set(ground)
    for row, (character, heading) in enumerate([(human, 0), (human, 90), (human, 200), (None, 90)]):
        x, y = 3.4 if heading == 200 else 1.7, 6 * row
        at = x, y, float(heights_of(ground, np.array(x)))
        api.add_emitter([at], "idle", character, heading=heading)
        way, stays = -1 if heading == 200 else 1, heading == 90 and character
        api.add_blast((x - way, y, at[2]), frame=5, radius=2, strength=0.3, **{} if stays else {"get_up": 1})
    assert not api.bake("RIGS").falls
    for frame in range(50, 230, 6):
        for body in vertices_on(frame):
            assert -0.12 < depths_in(ground, body).max() < (0.03 if frame == 50 else 0.1), frame
            above = (body[:, 2] - heights_of(ground, body[:, 0])).max()
            assert above < 0.8 or frame > 50
    assert [np.ptp(body[:, 2]) > 1.5 for body in vertices_on(230)] == [True, False, True, True]


def test_with_no_way_round_feet_go_over_a_body_and_down_again_once_it_is_hidden(scene, human):
    scene.frame_end = 260
    for side in (-1, 1):
        api.add_obstacle(add_cube((0, 1.05 * side, 1), (12, 0.05, 1)))
    api.add_emitter([(0, -0.6)], "idle", human, heading=90, name="Victim")
    api.add_emitter([(-6, 0)], character=human, goal=api.add_target((6, 0, 0)), name="Walker")
    api.add_emitter([(0, 9)], "wanderer", human, name="Far")
    api.add_blast((0, -0.9, 0), frame=2, radius=0.6, strength=0.1)
    x = api.bake("RIGS").position[:, 1, 0]
    frames = (np.flatnonzero(np.abs(x) < 1.5) + 1).tolist()
    body, actions = vertices_on(frames[0])[0], [top.animation_data.action for top in api.agents()]

    def depths():
        """By frame: how far the walker reaches below the top of the body."""
        feet = (each[each[:, 2] < 0.4] for each in (vertices_on(frame)[1] for frame in frames))
        for each in feet:
            is_over = np.linalg.norm(each[:, None, :2] - body[:, :2], axis=2) < 0.02
            yield ((body[:, 2] - each[:, 2:]) * is_over).max()

    over = np.array(list(depths()))
    assert x[-1] > 1.5 and np.linalg.norm(np.diff(played(frames).joints[:, 1], 2, axis=0), axis=2).max() < 0.2
    api.add_fix("Victim 0001", hide=True)
    api.bake("RIGS")
    through = np.array(list(depths()))
    assert through.max() > 0.1 and over.max() < 0.6 * through.max() and over.sum() < 0.4 * through.sum()
    assert api.agents()[-1].animation_data.action == actions[-1]


@pytest.mark.long
@pytest.mark.parametrize("ground", ["flat", "stairs"])
@pytest.mark.parametrize("name", CAST)
def test_every_character_falls_alike_in_every_output(scene, tmp_path, name, ground):
    file, clips, meeting = CAST[name]
    character = imported(file) if clips is None else imported_with(file, clips, tmp_path)
    api.add_character(character, height=1.8)
    blasted(character, ground, 150)
    recording = api.bake("RIGS")
    rigs = played(range(1, 151))
    check_rigs(character, ground, recording, rigs, meeting)
    check_between_frames(rigs, range(BLAST - 1, BLAST + 25))
    if rigs.vertices.size and ground == "stairs":
        check_other_outputs(rigs, [BLAST + 10, 150], tmp_path / "crowd.usdc")


@pytest.mark.long
@pytest.mark.parametrize("ground", ["flat", "slope"])
def test_nobody_sinks_or_slides_in_getting_up(scene, ground):
    blasted(api.add_character(append_human(), height=1.8), ground, 260, count=16, get_up=1)
    falls, found = api.bake("RIGS").falls, []
    frames = range(min(fall.stop for fall in falls) - 14, 261)
    rigs = played(frames)
    for fall in falls:
        rising = slice(fall.stop - 13 - frames.start, fall.stop + 6 - frames.start)
        vertices, hips = (
            rigs.vertices[rising, fall.agent],
            rigs.joints[rising, fall.agent, rigs.names.index("hips")],
        )
        depth = max(depths_in(ground, each).max() for each in vertices)
        jerk = np.linalg.norm(np.diff(vertices, 2, axis=0), axis=2).max()
        found.append((depth, np.linalg.norm(hips[-1, :2] - hips[0, :2]), jerk))
    assert (np.max(found, axis=0) < [0.04, 0.15, 0.1]).all()


def test_the_expected_memory_counts_those_whom_a_blast_can_reach(scene):
    api.add_emitter(polygon=[(0, 0), (90, 0), (90, 90), (0, 90)], brain="idle", count=2000)
    expected = [api.expected_memory()]
    blast = api.add_blast()
    for blast.hanibal.control.radius in (3, 70, 700):
        expected.append(api.expected_memory())
    assert expected[0] < expected[1] < 1.05 * expected[0] < expected[2] == expected[3]
