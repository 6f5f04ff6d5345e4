"""A setting declared in the model alone reaches Blender, the sidebar, `api`, files and the Director."""

import shutil

from support import CHECKOUT, run_python

LAST_FIELD = "    lock: Recording | None"
DECLARATIONS = """\
    stagger: float = setting(0.5, "Stagger", "How far apart", low=0, high=8, unit=Unit.LENGTH, can_vary=True)
    lean: float | None = setting(None, "Lean", "How far", low=-90, high=90, unit=Unit.ANGLE, can_vary=True)
    mood: str = setting("calm", "Mood", "How they feel", choices={"calm": "At ease", "tense": "On edge"})
"""
CHECKS = """
import inspect, math, os, pathlib, sys, tomllib
from unittest.mock import MagicMock

sys.path.insert(0, sys.argv[1])
import bpy, pytest, hanibal
from hanibal import sim_core
from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.exchange.write.take_values import write_values
from hanibal.hanibal_addon.ui.objects.emitter_widgets import draw_emitter
from hanibal.sim_core.scene.parameters import dials_of, with_values

hanibal.register()
bpy.ops.wm.read_homefile(use_empty=True)
bpy.context.scene.unit_settings.scale_length = 0.5

# The API, and the Blender property, whose lengths are in half metres here.
assert inspect.signature(api.add_emitter).parameters["stagger"].default == 0.5
with pytest.raises(api.HanibalError, match='"lean" is 100, but must be at most 90'):
    api.add_emitter([(0, 0)], lean=100)
with pytest.raises(TypeError, match="unexpected keyword argument 'stager'"):
    api.add_emitter([(0, 0)], stager=1)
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
write_values(bpy.context.scene, scene, with_values(scene, dials_of(scene)[0], [2, 45]))
assert (emitter.stagger, round(math.degrees(emitter.lean))) == (4, 45)

# The scene file, out and in.
path = pathlib.Path(sys.argv[1], "shot.toml")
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
os._exit(0)
"""


def test_a_new_emitter_setting_needs_only_its_declaration(tmp_path):
    copy = tmp_path / "hanibal"
    for folder in ("sim_core", "hanibal_addon"):
        shutil.copytree(CHECKOUT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("__init__.py", "blender_manifest.toml"):
        shutil.copy(CHECKOUT / name, copy)
    model = copy / "sim_core" / "scene" / "model.py"
    assert model.read_text().count(LAST_FIELD) == 1
    model.write_text(model.read_text().replace(LAST_FIELD, DECLARATIONS + LAST_FIELD))
    run_python(CHECKS, tmp_path)
