"""Instances, against the rigs of the same recording."""

import os

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.outputs.instances.instance_cache import crowd_of
from hanibal.hanibal_addon.outputs.instances.pose_storage import pose_count, shape_data_of
from support import run_python
from support.blender import add_cube, add_mesh, all_data, go_to, render
from support.brains import brain_from
from support.cast import imported
from support.disk import room_for
from support.instances import bodies_on, farthest_apart, instances_on, rig_body
from support.sets import landscape
from support.shots import scene_of

RED, GREEN, BLUE = np.eye(3).tolist()
ERRAND = """
properties = { t = 0 }
[state.stand]
transition = [{ to = "walk", when = "wait(0.4, 0.9)" }]
[state.walk]
perform = ["seek(position + vector(9, 0, 0), 1.3)", "t = 1"]
transition = [{ to = "wave", when = "wait(1.5)" }]
[state.wave]
gesture = "Wave"
"""


def rigs_and_instances(frames):
    """For each of the two, by frame and agent, the vertices."""
    api.bake("RIGS")
    rigs = []
    for frame in frames:
        go_to(frame)
        rigs.append({agent: body for agent, top in enumerate(api.agents()) if len(body := rig_body(top))})
    api.bake("INSTANCES")
    assert api.agents() == []
    return rigs, [bodies_on(frame, api.instances()) for frame in frames]


def differences(frames):
    rigs, instances = rigs_and_instances(frames)
    assert [sorted(each) for each in instances] == [sorted(each) for each in rigs]
    pairs = zip(rigs, instances, strict=True)
    return np.array([farthest_apart(rig[agent], other[agent]) for rig, other in pairs for agent in rig])


def test_an_agent_has_the_same_parts_size_clip_and_phase_either_way(human, scene):
    hat = add_cube((0, 0, 0), scale=(0.2,) * 3)
    hat.parent, hat.parent_type, hat.parent_bone = human, "BONE", "head"
    api.add_character(human, size={"min": 0.8, "max": 1.2}, parts={"head": [hat, None]})
    human.hanibal.character.use_foot_lock = False
    api.add_emitter([(0, 3 * row) for row in range(6)], brain_from("Errand", ERRAND), human, heading=0)
    assert differences([1, 40, 92, 100]).max() < 0.04
    assert differences([16, 20, 48, 53, 57]).max() < 0.07, "also while clips and gestures blend"
    assert {len(pieces) for pieces in instances_on(1, api.instances()).values()} == {1, 2}


@pytest.mark.long
def test_a_knight_s_body_is_one_instance_beside_a_prop_in_each_hand_in_centimetres(scene):
    scene.frame_end, scene.unit_settings.scale_length = 40, 0.01
    knight = api.add_character(imported("Knight.glb"), height=1.8)
    knight.hanibal.character.use_foot_lock = False
    api.add_emitter([(0, 0), (0, 400)], character=knight, goal=api.add_target((2000, 0, 0), 100))
    assert differences([35]).max() < 4
    assert [len(pieces) for pieces in instances_on(35, api.instances()).values()] == [3, 3]


def test_a_quadruped_pitches_on_hills_far_from_the_origin(scene):
    scene.frame_end = 60
    fox = api.add_character(imported("Fox.glb"), 0.8)
    fox.hanibal.character.use_foot_lock, scene.frame_start, scene.frame_end = False, -9, 50
    hills = landscape(lambda x, y: np.sin(x / 2.5), 14, 6)
    mesh = scene_of(ground=[hills], emitter=[{"brain": "idle", "count": 0}]).grounds[0].shape
    api.add_ground(add_mesh("Hills", mesh.vertices.tolist(), mesh.triangles.tolist())).location.x = 5000
    goal = api.add_target((5013, 3, 0))
    api.add_emitter([(5001, 2), (5005, 4)], character=fox, goal=goal, properties={"speed": 0.9})
    assert differences([30, 50]).max() < 0.03


def test_clips_change_through_poses_between_and_the_library_keeps_to_its_budget(human):
    api.add_emitter([(0, 3 * row) for row in range(8)], brain_from("Errand", ERRAND), human, heading=0)
    api.set_output("INSTANCES", pose_memory=20)
    position = api.bake().position
    poses = shape_data_of(crowd_of(api.instances()).pieces[0].poses)
    least_bytes = sum(12 * len(mesh.vertices) + 8 * len(mesh.edges) + 8 * len(mesh.loops) for mesh in poses)
    assert 10e6 < least_bytes < 20e6
    bodies = np.array([[*bodies_on(frame, api.instances()).values()] for frame in range(1, 101)])
    steps = np.linalg.norm(np.diff(bodies - position[:, :, None], axis=0), axis=3).max(axis=2)
    assert (bodies[-1] - bodies[0])[..., 2].max(axis=1).min() > 0.7, "each has raised its hand"
    assert steps.max() < 0.45, "a hand that popped up would move a metre"
    human.children[0].modifiers.new("Smooth", "SUBSURF").render_levels = 2
    api.set_output(pose_memory=5)
    with pytest.raises(api.HanibalError, match=r'"Man" takes .* Pose Memory'):
        api.bake()


def test_more_pose_memory_buys_more_poses(human):
    human.hanibal.character.use_foot_lock = False  # Strides of several lengths would add to the count.
    api.add_emitter([(0, 3 * row) for row in range(40)], brain_from("Errand", ERRAND), human, heading=0)
    counts = []
    for memory in (512, 640):
        api.set_output("INSTANCES", pose_memory=memory)
        api.bake()
        counts.append(pose_count(crowd_of(api.instances()).pieces[0].poses))
    assert counts == [480, 600]


@pytest.mark.parametrize("is_remeshed", [False, True])
def test_poses_share_one_mesh_unless_a_modifier_builds_each_anew(human, scene, is_remeshed):
    scene.frame_end, human.hanibal.character.use_foot_lock = 12, False
    if is_remeshed:
        human.children[0].modifiers.new("Lighter", "DECIMATE").ratio = 0.3
    api.add_emitter([(0, 0)], character=human, goal=api.add_target((20, 0, 0)))
    api.bake("INSTANCES")
    poses = crowd_of(api.instances()).pieces[0].poses
    assert pose_count(poses) > 5
    assert len(poses.objects) == (pose_count(poses) if is_remeshed else 1)
    first, last = (bodies_on(frame, api.instances())[0] for frame in (1, 12))
    assert np.ptp(last[:, 0]) > np.ptp(first[:, 0]) + 0.05, "it has begun to stride"


def test_births_deaths_and_sub_frames(scene):
    goal = api.add_target((3, 0, 0), 0.3, respawn=True)
    api.add_emitter([(0, 0)], goal=goal)
    api.add_emitter([(0, 2)], goal=api.add_target((2, 2, 0), 0.3, remove=True), start_frame=20)
    recording = api.bake("INSTANCES")
    assert np.abs(np.diff(recording.alive.astype(int), axis=0)).sum(axis=0).tolist() == [2, 2]
    for frame in np.arange(0.25, 101.5, 0.5):
        row = int(np.clip(round(frame) - 1, 0, 99))
        bodies = bodies_on(frame, api.instances())
        assert sorted(bodies) == np.flatnonzero(recording.alive[row]).tolist()
        other = int(np.clip(row + np.sign(frame - 1 - row), 0, 99))
        for agent, body in bodies.items():
            here, there = recording.position[[row, other if recording.alive[other, agent] else row], agent]
            sole = body[body[:, 2] < 1e-4].mean(axis=0)
            np.testing.assert_allclose(sole, here + (there - here) * 0.25, atol=1e-4)


def test_a_double_and_a_scale_follow_the_brain(human):
    statue = add_cube((9, 9, 0), scale=(0.3, 0.1, 0.5))
    api.add_character(human, state_clips={"wave": statue})
    human.hanibal.character.use_foot_lock = False
    api.add_look(human, "t", scale=(1, 1.5))
    api.add_emitter([(0, 0), (0, 3)], brain_from("Errand", ERRAND), human, heading=0)
    assert differences([2, 100]).max() < 0.02
    assert [len(body) for body in bodies_on(100, api.instances()).values()] == [8, 8]


def glowing_cube(attribute):
    """Its material reads the attribute from inside a node group."""
    cube = add_cube((0, 0, -50))
    group = bpy.data.node_groups.new("Tint", "ShaderNodeTree")
    group.interface.new_socket("Shader", in_out="OUTPUT", socket_type="NodeSocketShader")
    read, glow, output = map(
        group.nodes.new, ("ShaderNodeAttribute", "ShaderNodeEmission", "NodeGroupOutput")
    )
    read.attribute_type, read.attribute_name = "OBJECT", attribute
    group.links.new(read.outputs["Color"], glow.inputs[0])
    group.links.new(glow.outputs[0], output.inputs[0])
    cube.data.materials.append(material := bpy.data.materials.new("Glow"))
    if material.node_tree is None:
        material.use_nodes = True
    (inner := material.node_tree.nodes.new("ShaderNodeGroup")).node_tree = group
    material.node_tree.links.new(inner.outputs[0], material.node_tree.nodes["Material Output"].inputs[0])
    return cube


def look_down(scene, x, y, width):
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(scene.camera)
    scene.camera.location, scene.camera.data.type, scene.camera.data.ortho_scale = (x, y, 9), "ORTHO", width
    scene.camera.data.clip_end, scene.view_settings.view_transform = 20, "Standard"
    scene.render.resolution_x = scene.render.resolution_y = 48


def picture(frame, path):
    render(frame, path)
    image = bpy.data.images.load(str(path))
    return np.array(image.pixels[:]).reshape(48, 48, 4)


def test_cycles_shows_the_same_colours_and_motion_blur_either_way(scene, tmp_path):
    scene.frame_end, scene.render.use_motion_blur, scene.render.motion_blur_shutter = 30, True, 0.9
    cube = api.add_character(glowing_cube("tint"), 0.5, colours={"tint": [RED, GREEN, BLUE]})
    fast = {"speed": 12, "max_speed": 12, "max_acceleration": 99}
    for row in range(6):
        goal = api.add_target((40 if row else 7.5, row, 0), 0.2, remove=True)
        api.add_emitter([(0, row)], character=cube, goal=goal, properties=fast)
    recording = api.bake("RIGS")
    # One dies here, which must not upset the blur of the others.
    frame = int(recording.alive[:, 0].sum()) + 1
    look_down(scene, recording.position[frame - 1, 3, 0], 3, 5)
    rigs = picture(frame, tmp_path / "rigs.png")
    api.bake("INSTANCES")
    instances = picture(frame, tmp_path / "instances.png")
    assert ((rigs[..., 3] > 0.05) & (rigs[..., 3] < 0.6)).sum() > 80, "they are blurred"
    assert len(set(rigs[rigs[..., 3] > 0.5, :3].argmax(axis=1))) > 1
    assert np.abs(instances * instances[..., 3:] - rigs * rigs[..., 3:]).max() < 0.2
    assert (
        cube.data.materials[0].node_tree.nodes["Group"].node_tree.nodes["Attribute"].attribute_type
        == "OBJECT"
    )


def test_a_property_drives_a_colour_and_stand_ins_stay_out_of_renders(scene, tmp_path):
    cube = api.add_character(glowing_cube("mood"), 0.5)
    api.add_look(cube, "t", attribute="mood", colours=(RED, BLUE))
    api.add_emitter([(0, 0)], brain_from("Errand", ERRAND.replace('gesture = "Wave"', "")), cube, heading=0)
    api.set_output("INSTANCES")
    api.bake()
    assert len(bodies_on(1, api.instances())[0]) == 8
    api.set_output(stand_ins=True)
    pawn = bodies_on(1, api.instances())[0]
    assert len(pawn) > 8
    assert pawn[:, 2].max() == pytest.approx(0.5, abs=0.01)
    look_down(scene, 1, 0, 4)
    for frame, colour in ((1, RED), (100, BLUE)):
        pixels = picture(frame, tmp_path / f"{frame}.png")
        assert (pixels[..., 3] > 0.99).sum() >= 16
        np.testing.assert_allclose(pixels[pixels[..., 3] > 0.99, :3].mean(axis=0), colour, atol=0.02)


PLAY = """
    import sys, bpy, numpy
    from support.instances import bodies_on
    bpy.ops.wm.open_mainfile(filepath=sys.argv[1], use_scripts=False)
    assert not hasattr(bpy.types.Object, "hanibal")
    crowd = bpy.data.objects["Crowd instances"]
    numpy.save(sys.argv[2], [[*bodies_on(frame, crowd).values()] for frame in (20, 1, 10.3)])
"""


def test_a_cache_outside_the_file_moves_with_it_and_plays_with_no_addon(emitter, scene, tmp_path):
    scene.frame_end = 20
    api.set_output("INSTANCES", cache_folder="//the caché")
    with pytest.raises(api.HanibalError, match="Save the file first"):
        next(api.bake_in_steps())
    (tmp_path / "home").mkdir()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "home" / "shot.blend"))
    api.bake()
    api.bake()
    assert [library.filepath for library in bpy.data.libraries if "cache" in library.name] == [
        f"//the caché{os.sep}shot.cache002.blend"
    ]
    played = [[*bodies_on(frame, api.instances()).values()] for frame in (20, 1, 10.3)]
    assert np.shape(played)[:2] == (3, 6)
    bpy.ops.wm.save_mainfile()
    (tmp_path / "home").rename(tmp_path / "farm")
    run_python(PLAY, tmp_path / "farm" / "shot.blend", tmp_path / "played.npy")
    np.testing.assert_allclose(np.load(tmp_path / "played.npy"), played, atol=1e-6)


def test_a_cache_that_cannot_be_written_leaves_the_last_bake_and_no_file(scene, tmp_path):
    api.add_emitter(polygon=[(0, 0), (30, 0), (30, 30), (0, 30)], count=200, brain="idle")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    api.bake("INSTANCES")
    crowd, data = api.instances(), all_data()
    api.set_output("INSTANCES", cache_folder="//shot.blend/cache")
    with pytest.raises(api.HanibalError, match=r"Cannot write the cache .* choose a Cache Folder"):
        api.bake()
    api.set_output(cache_folder="//cache")
    with pytest.raises(api.HanibalError, match="the disk may be full"), room_for(100_000):
        api.bake()
    assert (api.instances(), all_data(), list((tmp_path / "cache").iterdir())) == (crowd, data, [])


def test_cancelling_baking_again_and_clearing_leave_nothing_behind(emitter, scene):
    scene.frame_end = 10
    empty = all_data()
    api.set_output("INSTANCES")
    api.bake()
    crowd, data = api.instances(), all_data()
    job = api.bake_in_steps(is_interactive=False)
    next(progress for progress in job if progress.label == "Posing Man" and progress.done > 0.3)
    job.close()
    assert (api.instances(), all_data()) == (crowd, data)
    api.bake()
    assert {kind: len(names) for kind, names in all_data().items()} == {
        kind: len(names) for kind, names in data.items()
    }
    assert api.instances().name == "Crowd instances"
    api.clear()
    assert all_data() == empty


def test_a_clip_of_shape_keys_plays_on_instances(scene):
    ball = add_cube((9, 9, 1))
    ball.shape_key_add(name="Basis")
    flat = ball.shape_key_add(name="Flat")
    for point in flat.data:
        point.co.z = min(point.co.z, 0)
    for frame, value in ((0, 0), (12, 1), (24, 0)):
        flat.value = value
        flat.keyframe_insert("value", frame=frame)
    character = api.add_character(ball, 1, idle=ball.data.shape_keys.animation_data.action)
    api.add_emitter([(0, 0), (0, 3)], "idle", character)
    assert differences([1, 7, 13]).max() < 0.04
    assert np.ptp([bodies_on(frame, api.instances())[0][:, 2].max() for frame in (1, 7, 13, 19)]) > 0.2
