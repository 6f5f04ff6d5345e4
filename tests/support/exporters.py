"""Blender's own exporters, with the options that docs/export.md gives. Each returns how to import again."""

import bpy
import numpy as np

from .blender import go_to, world_vertices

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


def usdc(path):
    """The add-on has written this one."""
    return lambda: bpy.ops.wm.usd_import(filepath=path)


def vertices_by_frame():
    found = []
    for frame in FRAMES:
        go_to(frame)
        meshes = [obj for obj in bpy.context.scene.objects if obj.type == "MESH" and obj.parent]
        found.append(np.concatenate([world_vertices(obj) for obj in meshes]))
    return found


def round_trips(folder):
    """Of the selection in crowd.blend. Saves the vertices that come back."""
    for suffix, export in (("abc", alembic), ("glb", gltf), ("fbx", fbx), ("usdc", usdc)):
        bpy.ops.wm.open_mainfile(filepath=f"{folder}/crowd.blend")
        bring_back = export(f"{folder}/crowd.{suffix}")
        bpy.ops.wm.read_homefile(use_empty=True)
        bring_back()
        np.save(f"{folder}/{suffix}.npy", vertices_by_frame())
