"""Mixed output, previews, retakes, the debugger on instances, and bakes that cannot fit."""

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.bake import memory_estimate
from hanibal.hanibal_addon.properties.stored_recording import selected_agent
from support.blender import all_data, evaluated, go_to, places, save_and_reopen, world_vertices
from support.brains import brain_from
from support.instances import bodies_on

MOODS = """
properties = { t = 0 }
[state.calm]
transition = [{ to = "cross", when = "time > position.x / 10" }]
[state.cross]
perform = "t += dt"
"""


@pytest.fixture
def row(scene):
    """Ten who stand along X, 4 m apart."""
    return api.add_emitter([(4 * place, 0) for place in range(10)], brain_from("Moods", MOODS))


def camera_at(x):
    """It looks along +X."""
    camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    bpy.context.scene.collection.objects.link(camera)
    camera.location, camera.rotation_euler = (x, 0, 1), (np.pi / 2, 0, -np.pi / 2)
    return camera


def rigged():
    rigs = [round(top.location.x / 4) for top in api.agents()]
    assert sorted([*rigs, *bodies_on(1, api.instances())]) == list(range(10)), "each is shown once"
    return rigs


def stages():
    return {progress.label for progress in api.bake_in_steps(is_interactive=False)}


def test_those_who_come_near_the_camera_and_those_who_are_picked_are_rigs(row, scene):
    scene.camera = camera = camera_at(7)
    api.set_output("MIXED", distance=6)
    api.bake()
    assert rigged() == [2, 3], "the one behind the camera is no rig"
    for frame, x in ((1, 7), (90, 15)):
        camera.location.x = x
        camera.keyframe_insert("location", frame=frame)
    scene.timeline_markers.new("First", frame=1).camera = camera
    scene.timeline_markers.new("Cut", frame=95).camera = camera_at(33)
    api.keep_as_rig(0)
    api.bake()
    assert rigged() == [0, 2, 3, 4, 5, 8, 9]
    row.name = "Renamed"
    api.set_output(most_rigs=0)
    api.bake()
    assert rigged() == [0]
    api.keep_as_rig(api.agents()[0], False)
    api.bake()
    assert rigged() == []


def test_the_output_follows_the_count_unless_it_is_set(row, scene):
    scene.frame_end = 2
    api.bake()
    assert (len(api.agents()), api.instances()) == (10, None)
    small = api.expected_memory()
    api.add_emitter(polygon=[(0, 9), (90, 9), (90, 99), (0, 99)], count=2000, brain="idle")
    assert api.expected_memory() > small
    api.bake()
    assert (api.agents(), len(bodies_on(1, api.instances()))) == ([], 2010)
    with pytest.raises(api.HanibalError, match=r'no output "PARTICLES". Use one of AUTO, RIGS'):
        api.bake("PARTICLES")


def test_a_bake_that_cannot_fit_is_refused_at_once(row, scene):
    api.bake()
    agents = api.agents()
    api.add_emitter(polygon=[(0, 9), (2000, 9), (2000, 2000), (0, 2000)], count=900_000, brain="idle")
    data, scene.frame_end = all_data(), 1100
    if api.expected_memory() < memory_estimate.installed_bytes():
        pytest.skip("this computer could hold it")
    with pytest.raises(api.HanibalError, match=r"needs about \d+\.\d GB.* Shorten the frame range"):
        api.bake()
    with pytest.raises(api.HanibalError, match=r"1,800,020 objects.* Set the Output to Instances"):
        api.bake("RIGS")
    assert (api.agents(), all_data()) == (agents, data)


def test_a_change_of_looks_or_output_does_not_simulate_again(emitter, human, scene):
    scene.frame_end = 10
    assert "Simulating" in stages()
    api.add_character(human, colours={"shirt": [(1, 0, 0), (0, 1, 0)]})
    api.add_look(human, "speed", attribute="haste", colours=((0, 0, 0), (1, 1, 1)))
    assert "Simulating" not in stages()
    body = api.agents()[0].children_recursive[-1]
    assert max(body["shirt"]) == max(body["haste"]) == 1
    api.bake().position[:] = 0
    assert api.bake("INSTANCES").position.any(), "a script's changes do not reach the next bake"
    for change in (
        lambda: setattr(scene.hanibal, "seed", 5),
        lambda: setattr(emitter.location, "y", 1),
        lambda: setattr(scene.hanibal, "use_debugger", False),
        lambda: setattr(scene.hanibal, "record", "radius"),
        lambda: api.add_character(human, size=1.1),
    ):
        change()
        assert "Simulating" in stages()


def test_a_preview_shows_stand_ins_and_paths_and_leaves_the_bake(emitter, scene):
    scene.frame_end = 30
    api.bake()
    agents, data = api.agents(), all_data()
    scene.hanibal.seed = 2
    assert bpy.ops.hanibal.preview() == {"FINISHED"}
    recording = api.preview()
    crowd, paths = (scene.objects[name] for name in ("Preview", "Preview paths"))
    assert all_data()["armatures"] == data["armatures"]
    assert all_data()["actions"] == data["actions"]
    assert crowd.hide_render
    assert not any(top.visible_get() for top in agents)
    soles = [body[body[:, 2] < 1e-4].mean(axis=0) for body in bodies_on(21, crowd).values()]
    np.testing.assert_allclose(soles, recording.position[20], atol=1e-4)
    apart = np.linalg.norm(recording.position[[0, 20, -1], :, None] - world_vertices(paths), axis=3)
    assert apart.min(axis=2).max() < 0.031
    bpy.ops.hanibal.end_preview()
    assert (api.agents(), all_data()) == (agents, data)
    assert all(top.visible_get() for top in agents)
    api.preview()
    assert "Simulating" not in stages()
    assert "Preview" not in scene.objects
    assert all(top.visible_get() for top in api.agents())


def test_the_debugger_picks_graphs_and_colours_instances(row, tmp_path):
    empty = all_data()
    recording = api.bake("INSTANCES")
    save_and_reopen(tmp_path / "shot.blend")
    bpy.ops.hanibal.pick_agent(index=3)
    probe = bpy.context.active_object
    assert (api.agents(), api.pick_agent(3)) == ([], probe)
    np.testing.assert_allclose(places([probe], [9])[0, 0], recording.position[8, 3], atol=1e-4)
    go_to(40)
    assert (selected_agent(bpy.context).name, api.inspect(probe).state) == ("Emitter 0004", "cross")
    assert api.graph(probe, ["t"])[0].evaluate(100) == pytest.approx(99 / 24 - 1.2, abs=0.1)

    api.colour_agents("state")
    api.bake("INSTANCES")
    go_to(40)
    scene = bpy.context.scene
    markers = evaluated(scene.objects["Crowd markers"])
    legend = {swatch.name: swatch.colour[:3] for swatch in scene.hanibal.legend}
    assert len(markers.data.polygons) == 60
    for face in markers.data.polygons:
        agent = round((markers.matrix_world @ face.center).x / 4)
        shown = markers.data.materials[face.material_index].diffuse_color[:3]
        assert shown == pytest.approx(legend[recording.state_names[recording.state[39, agent]]])
    assert len(set(recording.state[39])) == 2

    bpy.ops.hanibal.pick_agent(index=3)
    api.set_output("INSTANCES")
    bpy.ops.hanibal.keep_as_rig()
    api.bake()
    assert rigged() == [3]
    api.clear()
    assert all_data() == empty
