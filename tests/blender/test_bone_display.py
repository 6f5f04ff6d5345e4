"""Agents' bones stay out of the viewport until the artist turns to one."""

import bpy
import numpy as np

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.blender import refresh
from support.blender import append_human, rig_of, save_and_reopen
from support.cast import imported
from support.rigs import in_centimetres, through_gltf


def largest_drawn(rig):
    """The size in metres of the largest shape that Blender draws for one of its bones."""
    rig = rig.evaluated_get(bpy.context.evaluated_depsgraph_get())

    def size(bone):
        if not bone.custom_shape:
            return bone.length
        extent = np.ptp([vertex.co for vertex in bone.custom_shape.data.vertices], axis=0)
        return max(extent * bone.custom_shape_scale_xyz) * (
            bone.length if bone.use_custom_shape_bone_size else 1
        )

    return max(map(size, rig.pose.bones)) * max(rig.matrix_world.to_scale())


def drawn():
    """After what the add-on's timer does in a window."""
    assert all(task() for task in refresh.tasks)
    return [largest_drawn(rig_of(top)) for top in api.agents()]


def select(obj):
    for each in bpy.context.scene.objects:
        each.select_set(each == obj)
    bpy.context.view_layer.objects.active = obj


def test_only_the_selected_agent_shows_bones_and_the_character_keeps_its_shapes(scene, tmp_path):
    scene.frame_end, fox = 3, imported("Fox.glb")
    shapes = [(bone.custom_shape.name, bone.custom_shape_scale_xyz[:]) for bone in fox.pose.bones]
    api.add_emitter([(0, 0), (0, 3), (0, 6)], "idle", character=api.add_character(fox, height=0.8))
    api.bake()
    assert drawn() == [0, 0, 0]
    assert [(bone.custom_shape.name, bone.custom_shape_scale_xyz[:]) for bone in fox.pose.bones] == shapes
    select(rig_of(api.agents()[0]).children[0])
    assert 0.05 < drawn()[0] < 1 and drawn()[1:] == [0, 0]
    save_and_reopen(tmp_path / "shot.blend")
    select(rig_of(api.agents()[2]))
    bpy.ops.object.mode_set(mode="POSE")
    assert [size > 0 for size in drawn()] == [False, False, True]
    bpy.ops.object.mode_set(mode="OBJECT")
    api.bake()
    assert "Edited agents" not in bpy.data.collections


def test_nothing_buries_the_first_bake_of_a_gltf_rig_at_scale_0_01(scene, tmp_path):
    in_centimetres(append_human())
    through_gltf(path := str(tmp_path / "man.glb"))
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=path, loglevel=50)
    bpy.context.scene.frame_end, man = 3, next(obj for obj in bpy.data.objects if obj.pose)
    api.add_emitter([(0, 3), (0, 6)], "idle", character=api.add_character(man))
    api.bake()
    assert drawn() == [0, 0] and 0 < largest_drawn(man) < 0.35
    select(rig_of(api.agents()[1]))
    assert 0.3 < drawn()[1] < 1.1 and rig_of(api.agents()[1]).show_in_front


def test_a_capture_with_no_mesh_can_still_be_seen(scene):
    scene.frame_end = 3
    api.add_emitter([(0, 0)], "idle", character=api.add_character(imported("mocap/walk.fbx"), height=1.8))
    api.bake()
    assert 0.2 < drawn()[0] < 1.8
