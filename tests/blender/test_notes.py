"""A supervisor's notes and alarms, from the sidebar's buttons and from scripts."""

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.bake.staleness import is_out_of_date
from hanibal.hanibal_addon.ui.overlays.timeline_overlay import last_frame_of_note
from support.alarms import angles_to, clips
from support.blender import append_human, go_to
from support.directing import add_empty, select, simulated
from support.shots import assert_same


def add_camera(scene, name, location):
    camera = bpy.data.objects.new(name, bpy.data.cameras.new(name))
    scene.collection.objects.link(camera)
    camera.location = location
    return camera


def seen_points(recording, frame):
    return recording.position[frame] + recording.gaze[frame]


def test_one_click_has_the_selected_agents_face_the_camera(scene):
    scene.frame_end, scene.camera = 90, add_camera(scene, "Camera", (0, -20, 2))
    api.add_emitter([(0, 0), (0, 2), (0, 4)], goal=api.add_target((50, 0, 0)))
    api.bake()
    before = api.recording().position.copy()
    go_to(10)
    select(*api.agents()[:2])
    assert bpy.ops.hanibal.add_cue(kind="FACE") == {"FINISHED"}
    assert is_out_of_date(scene)
    api.bake()
    recording = api.recording()
    np.testing.assert_array_equal(recording.position[:10], before[:10])
    assert (np.abs(angles_to(recording, 85, (0, -20))) < 5).tolist() == [True, True, False]
    assert not is_out_of_date(scene)
    scene.camera.location.x = 3
    assert is_out_of_date(scene)


def test_the_bar_of_a_note_covers_the_clip_of_the_last_to_stop(scene):
    scene.frame_end, human = 240, api.add_character(append_human())
    api.add_emitter([(0, 2 * n) for n in range(6)], character=human, goal=api.add_target((50, 0, 0)))
    marker = api.add_direction("play", frame=11, clip="Point")
    recording = api.bake("INSTANCES")
    shown = np.flatnonzero(
        np.char.startswith(np.array(recording.clip_names), "Point")[recording.clip].any(axis=1)
    )
    assert 0 < last_frame_of_note(scene, marker) - (shown[-1] + 1) < 2 * scene.render.fps


@pytest.mark.parametrize("unit", [1, 0.01])
def test_they_look_through_camera_cuts_and_after_a_moving_mesh(scene, unit):
    scene.frame_end, scene.unit_settings.scale_length = 40, unit
    for frame, x in ((1, 5), (20, -5)):
        scene.timeline_markers.new("Cut", frame=frame).camera = add_camera(scene, "Camera", (x / unit, 0, 0))
    bpy.ops.mesh.primitive_cube_add(size=2 / unit)
    cube = bpy.context.object
    cube.data.transform(np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 1 / unit, 1]]).tolist())
    for frame, y in ((1, 0), (30, 9)):
        cube.location.y = y / unit
        cube.keyframe_insert("location", frame=frame)
    for name, toward in (("A", None), ("B", cube)):
        api.add_emitter([(0, -(1 + (name == "B")) / unit)], "idle", name=name)
        api.add_direction("look", 1, toward=toward, group=name, spread=0)
    recording = simulated()
    np.testing.assert_allclose(seen_points(recording, 15)[0], [5, 0, 0], atol=0.01)
    np.testing.assert_allclose(seen_points(recording, 35), [[-5, 0, 0], [0, 9, 1]], atol=0.01)


def test_a_baked_agent_can_be_looked_at_after_its_bake_is_cleared(scene):
    scene.frame_end = 20
    api.add_emitter([(0, 0), (3, 0)], "idle")
    api.bake()
    api.add_direction("look", 1, toward=api.agents()[1], spread=0)
    api.clear()
    np.testing.assert_allclose(seen_points(simulated(), 15)[0, :2], [3, 0])


def test_notes_and_alarms_survive_a_scene_file_and_renaming(scene, tmp_path):
    scene.frame_end = 110
    gates = [api.add_target((x, 0, 0), name=f"Gate {x}") for x in (-9, 9)]
    api.add_emitter([(-2, 0), (2, 0), (0, 3)], "idle", name="People")
    add_empty("Bird").keyframe_insert("location", frame=1)
    bpy.data.objects["Bird"].location = 4, 4, 4
    bpy.data.objects["Bird"].keyframe_insert("location", frame=50)
    api.add_direction("play", 2, 20, clip="Wave", toward=bpy.data.objects["Bird"], spread=0.5)
    api.add_direction("go", 30, goal=gates, agents=["People 0001"], name="Leave")
    alarm = api.add_alarm((0, -3, 0), 25, exits=gates[1], reach=12, pace=1.2, lasts=9)
    first = simulated()
    assert "Wave" in clips(first)
    assert (first.position[-1, :, 0] > first.position[0, :, 0]).tolist() == [False, True, True]
    alarm.name, gates[1].name = "Bang", "Door"
    assert_same(simulated(), first)
    api.export_scene(tmp_path / "shot.toml")
    bpy.data.batch_remove(bpy.data.objects)
    scene.timeline_markers.clear()
    api.import_scene(tmp_path / "shot.toml")
    assert_same(simulated(), first)


def test_a_note_with_nothing_to_turn_to_names_the_remedy(scene):
    api.add_emitter([(0, 0)], "idle")
    api.add_direction("face", 5, name="Smile")
    with pytest.raises(api.HanibalError, match=r'"Smile".*no camera. Add one'):
        api.bake()
