"""The four goal-rule .blends hold their scene files' brains, and bake with their agents in frame."""

import bpy
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

from hanibal import sim_core
from hanibal.hanibal_addon import api
from support import CHECKOUT
from support.blender import go_to

SAMPLES = CHECKOUT / "sample_blends"


@pytest.mark.many_cases
@pytest.mark.parametrize("name", ["chase", "four_way_fight", "hungry", "zone_of_tolerance"])
def test_a_sample_is_as_its_scene_file_says_and_bakes(addon, name):
    bpy.ops.wm.open_mainfile(filepath=str(SAMPLES / f"{name}.blend"))
    assert not api.agents()
    stated, found = sim_core.load_scene(SAMPLES / "scenes" / f"{name}.toml"), api.read_scene()
    assert (found.brains, found.seed, found.frames) == (stated.brains, stated.seed, stated.frames)
    for key, character in stated.characters.items():
        for clip_name, clip in character.clips.items():
            measured = found.characters[key].clips[clip_name]
            assert (measured.duration, measured.once) == (pytest.approx(clip.duration, abs=1e-3), clip.once)

    scene = bpy.context.scene
    scene.frame_end = 24
    recording = api.bake()
    go_to(24)
    assert len(api.agents()) == recording.alive.shape[1]
    for place in recording.position[-1]:
        x, y, depth = world_to_camera_view(scene, scene.camera, Vector(place))
        assert 0 < x < 1 and 0 < y < 1 and depth > 0
