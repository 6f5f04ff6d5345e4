"""Lanes, lights, crossings and stops as Blender objects: from the Add menu to the baked scene."""

import bpy
import numpy as np
import pytest

from hanibal import sim_core
from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.bake.staleness import is_out_of_date
from hanibal.hanibal_addon.properties.access import objects_with_role
from hanibal.hanibal_addon.ui.common.problems import listed
from hanibal.hanibal_addon.ui.handlers import refresh_after_edits
from hanibal.hanibal_addon.ui.overlays.street_marks import street_lines
from hanibal.sim_core.scene_file.write_scene import scene_document
from hanibal.sim_core.traffic.lights import light_states
from support import CHECKOUT
from support.blender import add_cube, add_mesh, evaluated, go_to

ops = bpy.ops.hanibal
LAMPS = ("hanibal_red", "hanibal_amber", "hanibal_green")


def shown(obj, frame):
    go_to(frame)
    return [evaluated(obj)[name] for name in LAMPS]


@pytest.fixture
def road(scene):
    road = api.add_lane([(-50, 0), (50, 0)], direction="both", name="Road")
    api.add_emitter(brain="vehicle", count=2, name="Cars")
    return road


@pytest.mark.parametrize(("unit", "side"), [(1, "RIGHT"), (0.01, "LEFT")])
def test_a_junction_from_the_add_menu_has_a_light_beside_each_stop_line(scene, unit, side):
    scene.unit_settings.scale_length, scene.hanibal.drive_on = unit, side
    for add in (ops.add_lane, ops.add_lane, ops.add_lights):
        assert add() == {"FINISHED"}
    lights = objects_with_role(scene, "LIGHT")
    assert len(lights) == 4
    bpy.context.view_layer.update()
    for light in lights:
        # Seen by the drivers whom it faces, it stands before the junction and on their side.
        x, y, _ = light.matrix_world.to_3x3().inverted() @ light.location * unit
        assert 3.4 < x * (1 if side == "RIGHT" else -1) < 5 and -12 < y < -4
        assert light.dimensions.z * unit == pytest.approx(3.4, abs=0.1)
    with pytest.raises(RuntimeError, match="lacks a light"):
        ops.add_lights()
    refresh_after_edits()
    green, red = (
        {name: lines for name, lines, _ in street_lines(frame)}[state]
        for frame, state in ((1, "GREEN"), (1, "RED"))
    )
    assert len(green) == len(red) > 0 and not listed


def test_each_spline_is_a_lane_and_a_street_survives_a_scene_file(scene, tmp_path):
    wires = add_mesh("Wires", [(-50, 0, 0), (50, 0, 0), (0, -50, 0), (0, 50, 0)], edges=[(0, 1), (2, 3)])
    lane = api.add_lane(wires, direction="both", speed=8, turn_left=False, used_by="Cars", shared=True)
    api.add_light((-9, -4), lane=lane, keys={"frames": [1, 30, 60], "states": ["green", "amber", "red"]})
    api.add_crossing((20, 0), width=2, right_of_way="vehicles")
    api.add_place("stop", [(30, -5)], served_by="Cars", stay=3)
    api.add_emitter(brain="vehicle", lanes=lane, count=3, name="Cars").name = "Taxis"
    before = scene_document(api.read_scene())
    assert (
        before["emitter"][0]["lanes"] == [each["name"] for each in before["lane"]] == ["Wires", "Wires (2)"]
    )
    assert before["lane"][0]["used_by"] == before["place"][0]["served_by"] == "Taxis"
    assert before["light"][0]["keys"] == {"frames": [1, 30, 60], "states": ["green", "amber", "red"]}
    api.export_scene(tmp_path / "street.toml")
    bpy.ops.wm.read_homefile(use_empty=True)
    assert api.import_scene(tmp_path / "street.toml") == []
    assert scene_document(api.read_scene()) == before


def test_a_bake_keys_what_each_light_shows_and_clear_leaves_only_the_artist_s_keys(road, scene):
    timed = api.add_light((-20, -4), green=3, amber=1, offset=-1, name="Timed")
    keyed = api.add_light(bpy.data.objects.new("Keyed", None))
    scene.collection.objects.link(keyed)
    keyed.location, lamp = (20, -4, 0), add_cube((0, 0, 3))
    lamp.parent = keyed
    lamp.data.materials.append(bpy.data.materials.new("Lens"))
    api.add_lamp(lamp.active_material, "green")
    for frame, state in ((1, "RED"), (40, "GREEN")):
        keyed.hanibal.light.state = state
        keyed.keyframe_insert("hanibal.light.state", frame=frame)
    api.bake()
    assert [shown(timed, frame) for frame in (48, 49, 72, 73)] == [[0, 0, 1], [0, 1, 0], [0, 1, 0], [1, 0, 0]]
    assert [shown(lamp, frame) for frame in (39, 40)] == [[1, 0, 0], [0, 0, 1]]
    assert not is_out_of_date(scene)
    road.hanibal.lane.speed = 5
    assert is_out_of_date(scene)
    api.clear()
    assert not any(name in obj for obj in (timed, keyed, lamp) for name in LAMPS)
    assert light_states(api.read_scene())["Keyed"][38:40].tolist() == [0, 2]


def test_only_the_lamp_of_its_state_glows_in_a_render(road, scene, tmp_path):
    api.add_light((0, -4), keys={"frames": [1, 2], "states": ["red", "green"]})
    scene.frame_end = 2
    api.bake()
    bpy.ops.object.camera_add(location=(0, -6, 2.82), rotation=(np.pi / 2, 0, 0))
    scene.camera, scene.render.engine = bpy.context.object, "CYCLES"
    scene.render.resolution_x = scene.render.resolution_y = 16
    scene.cycles.samples, scene.cycles.use_denoising, scene.view_settings.view_transform = (
        2,
        False,
        "Standard",
    )
    for frame in (1, 2):
        go_to(frame)
        scene.render.filepath = str(tmp_path / f"{frame}.png")
        bpy.ops.render.render(write_still=True)
        red, green = np.reshape(bpy.data.images.load(scene.render.filepath).pixels, (-1, 4)).sum(axis=0)[:2]
        assert (red > 2 * green, green > 2 * red) == (frame == 1, frame == 2)


def test_a_lane_that_leads_nowhere_is_named_as_it_is_drawn_and_pinned_by_the_check(road):
    api.add_lane([(0, -60), (0, -25)], name="Stub")
    api.add_lane([(-50, -90), (50, -90)])
    api.add_lane([(-45, -90), (-45, 0)])
    api.add_lane([(45, 0), (45, -90)])
    api.add_crossing((0, 30), name="Lost")
    refresh_after_edits()
    assert {"Stub", "Lost"} <= {problem.object for problem in listed}
    api.check_routes()
    assert {"Problem: Stub", "Problem: Lost"} <= set(bpy.data.objects.keys())


def test_traffic_takes_no_part_of_a_new_crowd(scene):
    ops.add_lane()
    ops.add_traffic(kind="CAR")
    cars = bpy.context.object.hanibal.emitter
    ops.add_emitter()
    people = bpy.context.object.hanibal.emitter
    ops.add_target()
    assert (cars.goal, cars.rides.name, people.character.name, people.goal.name) == (
        None,
        "Car",
        "Man",
        "Target",
    )


def test_the_junction_sample_has_no_code_and_no_faults(addon):
    bpy.ops.wm.open_mainfile(filepath=str(CHECKOUT / "sample_blends" / "junction.blend"))
    shot = api.read_scene()
    assert all(brain.is_preset for brain in shot.brains.values())
    assert {each.name.startswith("cars") == (each.brain == "vehicle") for each in shot.emitters} == {True}
    assert sim_core.Simulation(shot).warnings == ()
