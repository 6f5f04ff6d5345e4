"""Blender's own exporters on a rig bake, with the options that docs/export.md gives: out, and in again."""

import bpy
import numpy as np
import pytest
from mathutils.kdtree import KDTree

from hanibal.hanibal_addon import api
from support.blender import add_cube, append_human, go_to, world_vertices

FRAMES = (1, 9, 16)


def alembic(path):
    bpy.ops.wm.alembic_export(filepath=path, selected=True)
    return lambda: bpy.ops.wm.alembic_import(filepath=path)


def gltf(path):
    bpy.ops.export_scene.gltf(
        filepath=path, use_selection=True, export_animation_mode="SCENE", export_anim_scene_split_object=False
    )
    # The default heuristic misplaces what hangs from a bone of a scaled rig.
    return lambda: bpy.ops.import_scene.gltf(filepath=path, loglevel=50, bone_heuristic="TEMPERANCE")


def fbx(path):
    bpy.ops.object.make_single_user(type="SELECTED_OBJECTS", obdata=True)
    bpy.ops.export_scene.fbx(
        filepath=path,
        use_selection=True,
        bake_anim_use_nla_strips=False,
        bake_anim_use_all_actions=False,
        bake_anim_simplify_factor=0,
    )
    return lambda: bpy.ops.import_scene.fbx(filepath=path, anim_offset=0)


def hanibal_usd(path):
    api.export_usd(path)
    return lambda: bpy.ops.wm.usd_import(filepath=path)


def vertices_by_frame():
    found = []
    for frame in FRAMES:
        go_to(frame)
        meshes = [obj for obj in bpy.context.scene.objects if obj.type == "MESH" and obj.parent]
        found.append(np.concatenate([world_vertices(obj) for obj in meshes]))
    return found


def farthest(points, others):
    """Exporters split and reorder vertices."""
    tree = KDTree(len(others))
    for index, point in enumerate(others.tolist()):
        tree.insert(point, index)
    tree.balance()
    return max(tree.find(point)[2] for point in points.tolist())


@pytest.mark.parametrize(
    ("export", "suffix"), [(alembic, "abc"), (gltf, "glb"), (fbx, "fbx"), (hanibal_usd, "usdc")]
)
def test_the_crowd_comes_back_with_every_vertex_in_its_place(scene, tmp_path, export, suffix):
    scene.frame_end = FRAMES[-1]
    man, hat = append_human(), add_cube((0, 0, 0), scale=(0.1,) * 3)
    hat.parent, hat.parent_type, hat.parent_bone = man, "BONE", "head"
    api.add_character(man, height=1.7, size={"min": 0.8, "max": 1.2})
    api.add_emitter([(0, 0), (0, 2)], character=man, goal=api.add_target((5, 5, 0)), heading=0)
    api.bake(output="RIGS")
    bpy.data.batch_remove([man, *man.children])
    for obj in scene.objects:
        obj.select_set(obj.name in bpy.data.collections["Hanibal Bake"].all_objects)
    before = vertices_by_frame()
    bring_back = export(str(tmp_path / f"crowd.{suffix}"))
    bpy.ops.wm.read_homefile(use_empty=True)
    bring_back()
    assert farthest(before[0], before[-1]) > 0.2, "they walk"
    for own, back in zip(before, vertices_by_frame(), strict=True):
        assert max(farthest(own, back), farthest(back, own)) < 0.002
