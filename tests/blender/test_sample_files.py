"""What every .blend in sample_blends/ has in common. Each sample's own tests bake it."""

import bpy
import pytest

from hanibal import sim_core
from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.properties.access import objects_with_role
from hanibal.sim_core.scene.rides import emitters_as_written
from support import CHECKOUT

FOLDER = CHECKOUT / "sample_blends"


@pytest.mark.parametrize("sample", sorted(path.stem for path in FOLDER.glob("scenes/*.toml")))
def test_a_sample_is_small_unbaked_lit_framed_and_free_of_problems(addon, sample):
    path = FOLDER / f"{sample}.blend"
    bpy.ops.wm.open_mainfile(filepath=str(path))
    scene, shot = bpy.context.scene, sim_core.load_scene(FOLDER / "scenes" / f"{sample}.toml")
    assert path.stat().st_size < 1_500_000
    assert (api.agents(), api.instances(), api.check_brains()) == ([], None, [])
    assert scene.camera and scene.world and bpy.data.lights
    shown = [obj for obj in scene.objects if obj.type == "MESH" and not obj.hide_render]
    assert [obj.name for obj in shown if obj.data.polygons and not obj.data.materials] == []
    emitters = {each.name for each in emitters_as_written(shot)}
    assert {obj.name for obj in objects_with_role(scene, "EMITTER")} == emitters
    assert (scene.frame_end, scene.hanibal.seed) == (shot.frames, shot.seed)
    assert f"`{sample}`" in (CHECKOUT / "docs" / "samples.md").read_text(encoding="utf-8")
