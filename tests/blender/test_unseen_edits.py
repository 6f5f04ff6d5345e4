"""Edits that leave an agent's keys alone are kept too, and a deleted agent stays away."""

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from support import CHECKOUT
from support.blender import all_data, go_to, rig_of, save_and_reopen
from support.cast import imported
from support.furnished import furnished_human

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def part_of(top, name):
    return next(obj for obj in top.children_recursive if name in obj.name)


def pad_of(top):
    """Its shape key is driven, so each agent has its own mesh."""
    return part_of(top, "Knee pad")


def kept():
    home = bpy.data.collections.get("Edited agents")
    return sorted(obj.name.removesuffix(" kept") for obj in (home.objects if home else ()) if not obj.parent)


def link_light(top, kind):
    setattr(pad_of(top).light_linking, kind, bpy.data.collections.new("Linked"))


EDITS = [
    lambda top: pad_of(top).vertex_groups[0].add([0], 0.5, "REPLACE"),
    lambda top: pad_of(top).vertex_groups.new(name="head").add([0], 1, "REPLACE"),
    lambda top: pad_of(top).data.uv_layers.new(),
    lambda top: pad_of(top).data.color_attributes.new("Dirt", "BYTE_COLOR", "POINT"),
    lambda top: pad_of(top).data.shade_smooth(),
    lambda top: pad_of(top).data.flip_normals(),
    lambda top: setattr(pad_of(top).data.shape_keys.key_blocks[1], "slider_max", 9),
    lambda top: setattr(pad_of(top), "lightgroup", "Rim"),
    lambda top: link_light(top, "receiver_collection"),
    lambda top: link_light(top, "blocker_collection"),
    lambda top: setattr(pad_of(top).cycles, "use_motion_blur", False),
    lambda top: setattr(pad_of(top).lineart, "usage", "EXCLUDE"),
    lambda top: setattr(pad_of(top), "hide_probe_sphere", True),
    lambda top: setattr(rig_of(top), "name", "Hero rig"),
    lambda top: setattr(pad_of(top), "name", pad_of(top).name + " (fixed)"),
    lambda top: bpy.data.objects.remove(part_of(top, "Badge")),
]


def test_each_is_found_after_reopening_and_nobody_else_is_taken_for_edited(scene, tmp_path):
    scene.frame_end, row = 6, [(0, 2 * y) for y in range(len(EDITS) + 2)]
    character = api.add_character(furnished_human())
    api.add_emitter(row, character=character, goal=api.add_target((30, 0, 0)), name="West")
    api.bake()
    untouched, looked_at, *tops = api.agents()
    for edit, top in zip(EDITS, tops, strict=True):
        edit(top)
    names, bpy.context.view_layer.objects.active = [top.name for top in tops], pad_of(looked_at)
    assert pad_of(untouched).cycles.use_motion_blur
    for mode in ("EDIT", "WEIGHT_PAINT", "OBJECT"):
        bpy.ops.object.mode_set(mode=mode)
    go_to(5)
    save_and_reopen(tmp_path / "shot.blend")
    with pytest.warns(UserWarning, match="have been edited"):
        api.bake()
    assert kept() == names


@pytest.mark.many_cases
@pytest.mark.parametrize("painted", ["weights", "UVs"])
def test_painting_on_the_meshes_that_a_large_crowd_shares_is_not_lost(scene, painted, monkeypatch):
    # As for 600 Knights.
    monkeypatch.setattr("hanibal.hanibal_addon.outputs.rigs.vertex_groups._WORTH_SAVING", 1e4)
    scene.frame_end, knight = 2, api.add_character(imported("Knight.glb"))
    api.add_emitter([(0, 0), (0, 3)], "idle", character=knight, name="West")
    api.bake()
    body = part_of(api.agents()[0], "Knight_Body")
    assert body.data != bpy.data.objects["Knight_Body"].data
    if painted == "weights":
        body.vertex_groups[0].add([0], 0.123, "REPLACE")
    else:
        body.data.uv_layers[0].uv[0].vector.x += 0.1
    with pytest.warns(UserWarning, match="have been edited"):
        api.bake()
    assert body.name in bpy.data.collections["Edited agents"].objects


def shown():
    """The numbers of the agents that have something to render."""
    go_to(2)
    meshes = (obj for obj in bpy.data.collections["Hanibal Bake"].all_objects if obj.type == "MESH")
    return sorted(int(obj.name.split()[1]) for obj in meshes if not obj.hide_render)


@pytest.fixture
def baked(emitter, scene):
    scene.frame_end = 6
    return api.bake()


@pytest.mark.parametrize("between", [lambda: None, api.clear, api.preview])
def test_a_deleted_agent_stays_away_until_its_fix_is_removed(baked, between, tmp_path):
    whole, boxed, beheaded = api.agents()[1:4]
    bpy.data.batch_remove([whole, *whole.children_recursive, boxed, part_of(boxed, "body"), beheaded])
    save_and_reopen(tmp_path / "shot.blend")
    between()
    for _ in range(2):
        recording = api.bake()
        assert (shown(), len(bpy.context.scene.hanibal.fixes)) == ([1, 5, 6], 3)
    np.testing.assert_array_equal(recording.position[:, 4:], baked.position[:, 4:])
    api.remove_fixes("West 0002")
    api.bake()
    assert shown() == [1, 2, 5, 6]


def test_so_does_one_whose_only_mesh_is_deleted_and_one_of_a_mixed_bake(baked):
    bpy.data.objects.remove(part_of(api.agents()[0], "body"))
    api.keep_as_rig(3)
    api.bake("MIXED", discard_edits=True)
    (rig,) = api.agents()
    bpy.data.batch_remove([rig, *rig.children_recursive])
    assert np.flatnonzero(~api.bake("MIXED").alive.any(axis=0)).tolist() == [0, 3]


def test_a_moved_agent_is_not_deleted_but_its_successor_can_be(baked, scene):
    hero = api.agents()[0]
    scene.collection.objects.link(hero)
    bpy.data.collections["West crowd"].objects.unlink(hero)
    api.bake()
    assert not scene.hanibal.fixes
    bpy.data.batch_remove([api.agents()[0], *api.agents()[0].children_recursive])
    api.bake()
    assert shown() == [2, 3, 4, 5, 6] and len(hero.children_recursive) == 2


def test_deleting_a_whole_crowd_only_clears_it(baked, scene):
    objects = all_data()["objects"]
    bpy.data.batch_remove(bpy.data.collections["West crowd"].objects[:])
    api.bake()
    assert (all_data()["objects"], len(scene.hanibal.fixes)) == (objects, 0)


def test_an_agent_deleted_from_a_bake_of_the_first_release_stays_away(addon):
    bpy.ops.wm.open_mainfile(filepath=str(CHECKOUT / "tests" / "fixtures" / "rigs.blend"))
    alive, top = api.recording().alive.any(axis=0), api.agents()[1]
    bpy.data.batch_remove([top, *top.children_recursive])
    assert np.flatnonzero(api.bake().alive.any(axis=0) != alive).tolist() == [1]
