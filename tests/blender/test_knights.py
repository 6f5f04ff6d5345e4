"""A real imported character, in numbers, across a set."""

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.outputs.rigs import vertex_groups
from support import run_python
from support.blender import add_cube, foot_skate, go_to, joints, places, rig_of, roles_of, world_vertices
from support.cast import imported
from support.instances import rig_body
from support.shots import closest_approach, distance_to_wall

PLAY_WITHOUT_ADDON = """
    import sys, bpy, numpy
    from support.blender import joints
    bpy.ops.wm.open_mainfile(filepath=sys.argv[1], use_scripts=False)
    assert not hasattr(bpy.types.Object, "hanibal")
    numpy.save(sys.argv[2], joints([bpy.data.objects[name] for name in sys.argv[3:]], (400, 1, 200)))
"""


@pytest.mark.long
def test_200_knights_cross_a_set_and_play_the_same_without_the_addon(scene, tmp_path):
    scene.frame_end = 800
    knight = api.add_character(imported("Knight.glb"), height=1.8)
    for x, y in ((0, -5), (1, 0), (0, 5)):
        api.add_obstacle(add_cube((x, y, 1)))
    goal = api.add_target(location=(11, 0, 0), radius=4, remove=True)
    points = [(-4 - column, row - 9.5, 0) for column in range(10) for row in range(20)]
    # At their own width of a metre, these ranks would take three times as long to pass the gaps.
    properties = {"speed": 1.2, "radius": 0.2}
    api.add_emitter(points=points, brain="pedestrian", character=knight, goal=goal, properties=properties)
    recording = api.bake(output="RIGS")
    agents = api.agents()

    assert len(agents) == 200
    assert not recording.alive[-1].any(), "everyone has crossed"
    assert closest_approach(recording) > 0.7 * 0.4
    for x, y in ((0, -5), (1, 0), (0, 5)):
        outline = np.add([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)], (x, y))
        assert distance_to_wall(recording.position, outline).min() > 0.199
    assert {part.data for agent in agents for part in agent.children_recursive} == {
        knight.data,
        *(part.data for part in knight.children),
    }

    rigs = [rig_of(agent) for agent in agents]
    names, poses = [rig.name for rig in rigs], joints(rigs, (400, 1, 200))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "knights.blend"))
    run_python(PLAY_WITHOUT_ADDON, tmp_path / "knights.blend", tmp_path / "poses.npy", *names)
    shown = recording.alive[[399, 0, 199]]
    np.testing.assert_allclose(np.load(tmp_path / "poses.npy")[shown], poses[shown], atol=1e-5)

    # Every frame is checked, which 2,000 meshes would only slow down.
    bpy.data.batch_remove([obj for obj in scene.objects if obj.type != "EMPTY"])
    error = np.linalg.norm(places(agents, range(1, 801)) - recording.position, axis=2)
    assert error[recording.alive].max() < 0.01


@pytest.mark.long
def test_a_large_crowd_moves_the_same_without_its_empty_vertex_groups(scene, monkeypatch):
    scene.frame_end = 20
    knight = api.add_character(imported("Knight.glb"), height=1.8)
    api.add_emitter([(0, 0), (0, 3)], character=knight, goal=api.add_target((20, 0, 0)))
    meshes, bodies = len(bpy.data.meshes), []
    for worth_saving in (1e9, 1):
        monkeypatch.setattr(vertex_groups, "_WORTH_SAVING", worth_saving)
        api.bake("RIGS")
        go_to(20)
        bodies.append(rig_body(api.agents()[1]))
    np.testing.assert_allclose(*bodies, atol=1e-6)
    first, second = (bpy.data.objects[f"{agent.name} Knight_Body"] for agent in api.agents())
    assert first.data == second.data
    assert len(first.vertex_groups) < 5
    assert len(bpy.data.objects["Knight_Body"].vertex_groups) == 41
    api.clear()
    assert len(bpy.data.meshes) == meshes


@pytest.mark.long
def test_a_knight_is_found_scaled_and_walks_forwards_on_its_feet(scene):
    source = imported("Knight.glb")
    source.location, source.rotation_quaternion = (7, -3, 2), (0.6, 0, 0, 0.8)
    bpy.data.objects["2H_Sword"].hide_render = True
    knight = api.add_character(bpy.data.objects["Knight_Body"], height=1.8)
    gaits = {"IDLE": "Idle", "WALK": "Walking_A", "RUN": "Running_A"}
    footwork = {"BACK_STEP": "Walking_Backwards", "SIDE_STEP": "Running_Strafe_Right"}
    assert (knight, roles_of(knight)) == (source, gaits | footwork)
    api.add_emitter([(0, 0)], character=knight, goal=api.add_target((0, 30, 0)), properties={"speed": 0.6})
    api.bake()
    (agent,) = api.agents()
    frames = range(40, 100)
    feet = joints([rig_of(agent)], frames, ["foot.l", "foot.r", "toes.l", "toes.r"])
    assert foot_skate(feet, places([agent], frames)) < 0.03
    assert feet[:, 0, 0, 0].mean() < 0 < feet[:, 0, 1, 0].mean(), (
        "walking north, its left foot is to the west"
    )

    go_to(1)
    parts = {part.name.removeprefix(agent.name + " "): part for part in agent.children_recursive}
    assert "2H_Sword" not in parts
    assert not any(part.hide_render for part in parts.values())
    helmet, leg = world_vertices(parts["Knight_Helmet"]), world_vertices(parts["Knight_LegLeft"])
    assert 1.7 < helmet[:, 2].max() < 1.83
    assert np.abs(helmet[:, :2].mean(axis=0)).max() < 0.15
    assert abs(leg[:, 2].min()) < 0.03
