"""What the sidebar's buttons do. tests/window clicks the real ones."""

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from support.blender import (
    add_cube,
    all_data,
    append_human,
    assert_plays_the_same,
    places,
    rig_of,
    what_plays,
)

ops = bpy.ops.hanibal


def test_four_buttons_and_bake_make_a_walking_crowd(scene):
    scene.frame_end = 250
    rig = append_human()
    rig.hanibal.role = "NONE"
    rig.hanibal.property_unset("character")
    ops.add_emitter()
    bpy.context.view_layer.objects.active = rig.children[0]
    ops.add_character()
    ops.add_target()
    add_cube((5, 0, 1), scale=(0.5, 0.5, 1))
    bpy.ops.object.select_all(action="SELECT")
    ops.add_obstacles()
    assert [obstacle.name for obstacle in api.read_scene().obstacles] == ["Cube"]
    assert ops.bake() == {"FINISHED"}
    agents = api.agents()
    assert len(agents) == 20
    assert {rig_of(agent).data for agent in agents} == {rig.data}
    path = places(agents, range(1, 251, 3))
    assert (path[-1, :, 0] - path[0, :, 0]).min() > 4
    assert np.abs(path[:, :, :2] - [5, 0]).max(axis=2).min() > 0.6


def test_bake_and_clear_undo_and_redo(emitter):
    def press(operator):
        assert "UNDO" in operator.bl_options
        operator()
        # Blender does this itself after a button, but not after a call from a script.
        bpy.ops.ed.undo_push()

    bpy.ops.ed.undo_push()
    unbaked = all_data()
    press(ops.bake)
    baked, played = all_data(), what_plays()
    press(ops.clear)
    for step, expected in ((bpy.ops.ed.undo, baked), (bpy.ops.ed.undo, unbaked), (bpy.ops.ed.redo, baked)):
        step()
        assert all_data() == expected
    assert_plays_the_same(what_plays(), played)
    assert len(api.agents()) == 6


def test_brains_and_properties_are_set_from_the_emitter_s_panel(emitter, scene):
    bpy.context.view_layer.objects.active = emitter
    scene.hanibal.record = "speed"
    settings, preset = emitter.hanibal.emitter, api.bake().position
    settings.properties["speed"].is_drawn, settings.properties["speed"]["value"] = False, 0.5
    assert set(api.bake().properties["speed"].ravel()) == {0.5}
    with bpy.context.temp_override(hanibal_list_owner=settings):
        ops.edit_list(items="properties", change="RESET", index=settings.properties.find("speed"))
    ops.edit_brain()
    assert settings.brain.name == "My pedestrian"
    np.testing.assert_array_equal(api.bake().position, preset)
    ops.choose_brain(brain="idle", is_preset=True)
    assert api.bake().state_names == ("idle",)


@pytest.mark.parametrize(
    ("name", "reason"),
    [("clear", "Nothing is baked"), ("add_obstacles", "Select meshes"), ("add_character", "Select a rig")],
)
def test_a_disabled_button_says_why(scene, name, reason):
    with pytest.raises(RuntimeError, match=reason):
        getattr(ops, name)()
