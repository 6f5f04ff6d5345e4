"""Agents' evaluated meshes keep out of each other, since their bodies have their characters' sizes."""

import shutil

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.exchange.read.brain_check import update_property_rows
from support.blender import append_human, places
from support.cast import imported
from support.overlaps import intersecting
from support.stored import FIXTURES

FIELD = [(-10, -10), (10, -10), (10, 10), (-10, 10)]


def unarmed_knight():
    """What a character holds out is no part of its body."""
    rig = imported("Knight.glb")
    for part in [each for each in rig.children_recursive if "Sword" in each.name or "Shield" in each.name]:
        bpy.data.objects.remove(part)
    return api.add_character(rig)


CAST = {
    "horse": lambda: api.add_built_in("horse"),
    "giant": lambda: api.add_character(append_human(), height=3.6),
    "Fox.glb": lambda: api.add_character(imported("Fox.glb"), height=1.2),
    "horse.glb": lambda: api.add_character(imported("../skeletons/horse.glb")),
    "Knight.glb": unarmed_knight,
}


@pytest.mark.many_cases
@pytest.mark.parametrize("name", CAST)
def test_thirty_wanderers_never_intersect(scene, name):
    scene.frame_end, scene.hanibal.seed = 240, 1
    api.add_emitter(polygon=FIELD, count=30, brain="wanderer", character=CAST[name]())
    recording = api.bake()
    assert intersecting(api.agents(), range(1, 241, 20)) == []
    assert np.median(np.linalg.norm(np.diff(recording.position, axis=0), axis=2).sum(axis=0)) > 2.5


def test_latecomers_are_born_clear_of_those_who_stand(scene, human):
    scene.frame_end, square = 21, np.multiply(FIELD, 0.25).tolist()
    api.add_emitter(polygon=square, count=40, brain="idle", character=human, name="Standing")
    api.add_emitter(polygon=square, count=15, brain="idle", character=human, start_frame=20, name="Late")
    api.bake()
    (found,) = places(api.agents(), [20])
    assert len(found) == 55
    assert np.linalg.norm(found[:, None] - found, axis=2)[np.triu_indices(55, 1)].min() > 0.39


def test_a_file_of_the_release_keeps_each_radius_that_was_set_and_says_so(addon, tmp_path):
    from hanibal.hanibal_addon.ui.common.body_widgets import size_source

    bpy.ops.wm.open_mainfile(filepath=str(shutil.copy(FIXTURES / "radii.blend", tmp_path)))
    recording = api.bake()
    found = {
        recording.emitter_names[emitter]: radius
        for emitter, radius in zip(recording.emitter, recording.properties["radius"][0], strict=True)
    }
    assert found == pytest.approx(
        {"Left alone": 0.75, "Dragged": 0.33, "Scripted": 0.2, "By its brain": 0.45}
    )
    update_property_rows(bpy.data.objects)
    said = {name: size_source(bpy.data.objects[name], bpy.context.scene)[0] for name in found}
    assert "from the character" in said["Left alone"] and "its brain" in said["By its brain"]
    assert "this emitter" in said["Dragged"] and "this emitter" in said["Scripted"]


def test_the_marks_of_a_formation_of_horses_are_where_the_bake_puts_them(scene):
    from hanibal.hanibal_addon.ui.overlays import marks

    scene.frame_end, horse = 2, api.add_built_in("horse")
    emitter = api.add_emitter(formation={}, count=9, brain="idle", character=horse, face_normal=True)
    api.add_character(horse, height=3)
    emitter.select_set(True)
    marks.update_marks(bpy.context)
    noses = marks.shown.marks[emitter.name].lines.reshape(9, -1, 2, 3)[:, -1, 0]
    np.testing.assert_allclose(noses, api.bake().position[0], atol=0.02)
