import math

import bpy
import numpy as np
import pytest

from hanibal import sim_core
from hanibal.hanibal_addon import api
from hanibal.sim_core.scene_file.write_scene import scene_document
from support.blender import add_cube, add_mesh, append_human, go_to
from support.shots import STEADY, assert_same, busy_shot, run, scene_of


def widest_swerve(scene):
    """Of one walker along the X axis, from 0 to 12."""
    scene.frame_end = 400
    api.add_emitter([(0, 0)], goal=api.add_target((12, 0, 0), remove=True))
    recording = sim_core.simulate(api.read_scene())
    assert not recording.alive[-1, 0]
    return np.abs(recording.position[:, 0, 1]).max()


def test_an_obstacle_has_its_modifiers_and_parents_applied(scene):
    post = add_cube((0, -2, 1), scale=(0.25, 0.25, 1))
    post.modifiers.new("Fence", "ARRAY").count = 8
    post.rotation_euler.z = math.pi / 2
    post.parent = bpy.data.objects.new("Not even in the scene", None)
    post.parent.location, post.parent.scale = (6, 0.375, 0), (1, 1.5, 1)
    api.add_obstacle(post)
    assert 3.2 < widest_swerve(scene) < 3.6


def test_an_obstacle_counts_however_it_is_hidden(scene):
    cube = api.add_obstacle(add_cube((6, 0, 1)))
    cube.hide_viewport = cube.hide_render = True
    away = bpy.data.collections.new("Excluded")
    scene.collection.children.link(away)
    scene.collection.objects.unlink(cube)
    away.objects.link(cube)
    bpy.context.view_layer.layer_collection.children["Excluded"].exclude = True
    assert 1.2 < widest_swerve(scene) < 1.6
    assert cube.hide_viewport


@pytest.mark.parametrize("kind", ["collection", "nodes", "curve", "dense"])
def test_other_geometry_is_an_obstacle_too(scene, kind):
    if kind == "collection":
        props, cube = bpy.data.collections.new("Props"), add_cube((0, 0, 1))
        scene.collection.objects.unlink(cube)
        props.objects.link(cube)
        bpy.ops.object.collection_instance_add(collection="Props", location=(6, 0, 0))
    elif kind == "nodes":
        tree = bpy.data.node_groups.new("As instance", "GeometryNodeTree")
        for side in ("INPUT", "OUTPUT"):
            tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
        first, middle, last = map(
            tree.nodes.new, ("NodeGroupInput", "GeometryNodeGeometryToInstance", "NodeGroupOutput")
        )
        tree.links.new(first.outputs[0], middle.inputs[0])
        tree.links.new(middle.outputs[0], last.inputs[0])
        add_cube((6, 0, 1)).modifiers.new("Nodes", "NODES").node_group = tree
    elif kind == "curve":
        bpy.ops.curve.primitive_bezier_circle_add(location=(6, 0, 0))
    else:
        bpy.ops.mesh.primitive_uv_sphere_add(segments=256, ring_count=128, location=(6, 0, 0.7))
    api.add_obstacle(bpy.context.object)
    assert 1.2 < widest_swerve(scene) < 1.6


def test_a_surface_emitter_scatters_over_its_evaluated_mesh(scene):
    plate = add_cube((10, 0, 0), scale=(4, 2, 0))
    plate.rotation_euler.z = math.pi / 2
    api.add_emitter(surface=plate, count=50, brain="idle", heading=10)
    recording = sim_core.simulate(api.read_scene())
    np.testing.assert_allclose(np.abs(recording.position[0] - [10, 0, 0]).max(axis=0), [2, 4, 0], atol=0.3)
    np.testing.assert_allclose(np.degrees(recording.heading), 100, atol=1e-3)


@pytest.mark.parametrize(("depth", "edge"), [(0.5, 7.5), (0, 7.9)], ids=["box", "upright-plane"])
def test_a_mesh_target_is_its_outline_from_above(scene, depth, edge):
    scene.frame_end = 200
    gate = add_cube((8, 0, 5), scale=(depth, 6, 1))
    gate.hanibal.role, gate.hanibal.target.arrival = "TARGET", "REMOVE"
    api.add_emitter([(0, 4)], goal=gate, properties=STEADY)
    np.testing.assert_allclose(api.bake().position[-1, 0], [edge + 0.03, 4, 0], atol=0.05)


def test_animation_of_any_kind_is_sampled_from_the_pre_roll_on(scene):
    scene.hanibal.preroll = 1
    arm = add_mesh("Arm", [])
    arm.driver_add("rotation_euler", 2).driver.expression = "frame / 10"
    goal = api.add_target((5, 0, 0))
    goal.parent = arm
    api.add_obstacle(add_cube((0, 9, 0))).keyframe_insert("location")
    api.add_emitter([(0, 0)], goal=goal)
    go_to(33)
    shot = api.read_scene()
    frames, track = np.arange(-23, 101), shot.targets[0].track
    assert track.frames.tolist() == frames.tolist()
    np.testing.assert_allclose(
        track.position[:, 0] + 1j * track.position[:, 1], 5 * np.exp(0.1j * frames), atol=1e-3
    )
    np.testing.assert_allclose(track.heading - track.heading[0], (frames + 23) / 10, atol=1e-3)
    assert shot.obstacles[0].track is None, "keyed, but it never moves"


@pytest.mark.parametrize("unit", [1, 0.01])
def test_a_scene_file_comes_back_from_blender_as_it_went_in(scene, tmp_path, unit):
    scene.unit_settings.scale_length = unit
    fan = {
        "properties": {"keen": True, "mood": 0.3},
        "state": {"sit": {"perform": 'mood += dt\ngoal = "east"'}},
    }
    shot = busy_shot(fps=23.976, first_frame=101, seed=5, preroll=0.5, brain={"fan": fan, "unused": fan})
    shot["emitter"][2] |= {
        "goal": "east",
        "start_frame": 120,
        "properties": {"speed": {"min": 0.9, "max": 1.1}},
    }
    shot["emitter"][3] |= {"brain": "fan", "heading": 30, "properties": {"keen": False}}
    shot["target"], shot["obstacle"] = shot["target"][:2], shot["obstacle"][:3]
    for emitter in shot["emitter"]:
        emitter["name"] += " crowd"
    sim_core.save_scene(scene_of(**shot), tmp_path / "in.toml")
    assert api.import_scene(tmp_path / "in.toml") == []
    assert bpy.ops.hanibal.export_scene(filepath=str(tmp_path / "out.toml")) == {"FINISHED"}
    written, expected = (
        scene_document(sim_core.load_scene(tmp_path / "out.toml")),
        scene_document(scene_of(**shot)),
    )
    assert written == expected


def test_imported_tracks_move_as_in_the_file(scene, tmp_path):
    shot = busy_shot(frames=99)
    sim_core.save_scene(scene_of(**shot), tmp_path / "in.json")
    api.import_scene(tmp_path / "in.json")
    moving = next(obstacle for obstacle in api.read_scene().obstacles if obstacle.track)
    np.testing.assert_allclose(np.degrees(moving.track.heading), np.linspace(0, 45, 99), atol=0.01)
    np.testing.assert_allclose(api.bake().position[:40], run(**shot).position[:40], atol=0.02)


def test_an_exported_scene_runs_without_blender_to_the_same_recording(emitter, tmp_path):
    api.add_obstacle(add_cube((2.5, 0, 0), scale=(0.2, 0.4, 1)))
    api.export_scene(tmp_path / "shot.toml")
    assert_same(sim_core.simulate(sim_core.load_scene(tmp_path / "shot.toml")), api.bake())


def test_a_scene_file_s_characters_are_the_rigs_of_their_names(scene, tmp_path):
    rig = append_human()
    rig.name, rig.hanibal.role = "Hero", "NONE"
    emitters = [
        {"brain": "idle", "points": [[x, 0]], "character": name} for x, name in enumerate(("Hero", "Extra"))
    ]
    sim_core.save_scene(
        scene_of(emitter=emitters, character={"Hero": {"height": 2}, "Extra": {}}), tmp_path / "in.toml"
    )
    assert api.import_scene(tmp_path / "in.toml") == [
        'There is no rig "Extra" in this file, so its agents are stand-ins.'
    ]
    assert {name: found.height for name, found in api.read_scene().characters.items()} == {"Hero": 2}
