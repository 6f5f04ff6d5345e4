"""Follows the settings that test_declared_settings.py adds to a copy of the project, in a child process."""

import inspect
import math
import tomllib
from pathlib import Path
from unittest.mock import MagicMock

import bpy
import pytest

import hanibal
from hanibal import sim_core
from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.exchange.write.take_values import write_take_values
from hanibal.hanibal_addon.ui.objects.emitter_widgets import draw_emitter
from hanibal.sim_core.scene.parameters import search_parameters, with_values


def check_added_settings(folder):
    hanibal.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.unit_settings.scale_length = 0.5

    # The API, and the Blender property, whose lengths are in half metres here.
    assert inspect.signature(api.add_emitter).parameters["stagger"].default == 0.5
    with pytest.raises(api.HanibalError, match='"lean" is 100, but must be at most 90'):
        api.add_emitter([(0, 0)], lean=100)
    with pytest.raises(TypeError, match="unexpected keyword argument 'stager'"):
        api.add_emitter([(0, 0)], stager=1)
    usual = api.add_emitter([(0, 0)])
    assert usual.hanibal.emitter.stagger == 1
    bpy.data.objects.remove(usual)
    obj = api.add_emitter([(0, 0)], "idle", stagger=3, lean=30, mood="tense")
    emitter = obj.hanibal.emitter
    assert (emitter.stagger, emitter.use_lean, emitter.mood) == (3, True, "TENSE")
    field = emitter.bl_rna.properties["stagger"]
    assert (field.description, field.unit, field.hard_max) == ("How far apart", "LENGTH", 8)

    # The sidebar.
    layout = MagicMock()
    draw_emitter(layout, bpy.context, obj)
    drawn = [call.args[1] for call in layout.mock_calls if call[0].endswith("prop")]
    assert drawn[-4:] == ["stagger", "use_lean", "lean", "mood"] and "friends" not in drawn, drawn

    # The Director.
    api.vary(obj, setting="stagger")
    api.vary(obj, setting="lean")
    scene = api.read_scene()
    assert [tuple(varied.range) for varied in scene.varied] == [(0.75, 3), (-15, 75)]
    write_take_values(bpy.context.scene, scene, with_values(scene, search_parameters(scene)[0], [2, 45]))
    assert (emitter.stagger, round(math.degrees(emitter.lean))) == (4, 45)

    # The scene file, out and in.
    path = Path(folder, "shot.toml")
    api.export_scene(path)
    [table] = tomllib.loads(path.read_text())["emitter"]
    assert (table["stagger"], table["lean"], table["mood"]) == (2, 45, "tense")
    assert sim_core.load_scene(path).emitters[0].lean == math.radians(45)
    bpy.ops.wm.read_homefile(use_empty=True)
    api.import_scene(path)
    emitter = bpy.data.objects["Emitter"].hanibal.emitter
    assert (emitter.stagger, round(math.degrees(emitter.lean)), emitter.mood) == (2, 45, "TENSE")
    path.write_text(path.read_text().replace('"tense"', '"tens"'))
    with pytest.raises(api.HanibalError, match='Did you mean "tense"'):
        sim_core.load_scene(path)
