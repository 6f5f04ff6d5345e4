"""Blender's own exporters, with the options that docs/export.md gives. Each returns how to import again."""

from functools import partial

import bpy
import numpy as np

import hanibal

from .blender import go_to, world_vertices

FRAMES = (1, 9, 16)
GLTF_OPTIONS = {"export_animation_mode": "SCENE", "export_anim_scene_split_object": False}
FBX_OPTIONS = {
    "bake_anim_use_nla_strips": False,
    "bake_anim_use_all_actions": False,
    "bake_anim_simplify_factor": 0,
}


def alembic(path):
    bpy.ops.wm.alembic_export(filepath=path, selected=True)
    return lambda: bpy.ops.wm.alembic_import(filepath=path)


def gltf(path):
    bpy.ops.export_scene.gltf(filepath=path, use_selection=True, **GLTF_OPTIONS)
    # The default heuristic misplaces what hangs from a bone of a scaled rig.
    return lambda: bpy.ops.import_scene.gltf(filepath=path, loglevel=50, bone_heuristic="TEMPERANCE")


def fbx(path):
    bpy.ops.object.make_single_user(type="SELECTED_OBJECTS", obdata=True)
    bpy.ops.export_scene.fbx(filepath=path, use_selection=True, **FBX_OPTIONS)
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


def round_trips_past_a_proxy(folder):
    """Exports all of crowd.blend while its proxy plays, and checks that the rigs alone come back."""

    def crowd_on(frame):
        go_to(frame)
        names = bpy.context.scene.objects.keys()
        assert not [name for name in names if "proxy" in name.lower() and world_size(name)], names
        meshes = [obj for obj in bpy.context.scene.objects if obj.type == "MESH" and is_west(obj)]
        vertices = np.concatenate([world_vertices(obj) for obj in meshes])
        return vertices.min(axis=0), vertices.max(axis=0)

    def is_west(obj):
        return obj is not None and (obj.name.startswith(("West 0", "West_0")) or is_west(obj.parent))

    def world_size(name):
        obj = bpy.data.objects[name]
        return len(obj.children) + (len(obj.data.vertices) if obj.data else 0)

    bpy.ops.wm.open_mainfile(filepath=f"{folder}/crowd.blend")
    assert all(obj.visible_get() for obj in bpy.data.collections["West crowd"].objects)
    assert "Crowd proxy" not in bpy.context.scene.objects
    expected = [crowd_on(frame) for frame in FRAMES]
    hanibal.register()
    exports = {
        "abc": (bpy.ops.wm.alembic_export, {}, bpy.ops.wm.alembic_import),
        "usdc": (bpy.ops.wm.usd_export, {"export_animation": True}, bpy.ops.wm.usd_import),
        "glb": (bpy.ops.export_scene.gltf, GLTF_OPTIONS, bpy.ops.import_scene.gltf),
        "fbx": (bpy.ops.export_scene.fbx, FBX_OPTIONS, partial(bpy.ops.import_scene.fbx, anim_offset=0)),
    }
    for suffix, (export, options, bring_back) in exports.items():
        bpy.ops.wm.open_mainfile(filepath=f"{folder}/crowd.blend")
        for obj in bpy.data.collections["Hanibal Bake"].all_objects if suffix == "fbx" else ():
            if obj.type == "MESH" and obj.parent:
                obj.data = obj.data.copy()
        bpy.context.view_layer.update()
        assert not bpy.data.objects["West 0001 Man"].visible_get()
        export(filepath=f"{folder}/crowd.{suffix}", **options)
        assert bpy.data.objects["Crowd proxy"].visible_get()
        bpy.ops.wm.read_homefile(use_empty=True)
        bring_back(filepath=f"{folder}/crowd.{suffix}")
        np.testing.assert_allclose(
            [crowd_on(frame) for frame in FRAMES], expected, atol=0.002, err_msg=suffix
        )
