"""Keeps agents' bones out of the viewport, but for those of the agent that the artist is working on.

Each bone gets a shape whose size is zero until then. Hiding the rigs would keep them from being selected for
Blender's exporters, and before Blender 5 a bone can only be hidden in the armature that the character shares.
"""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import ID, Object, Scene

from ...blender.bake_marks import agent_root, is_baked
from ...blender.geometry import has_geometry, new_mesh
from ...blender.hidden_data import mark_hidden_data, new_hidden_object
from ...blender.stubs import Context, armature_data, not_none, pose_bones
from ...properties.access import may_rewrite, objects_with_role
from ...properties.character_parts import parts_of

_MARK, _SHOWN = "hanibal_bone_shape", "hanibal_shown_rigs"
_IMPORTED_SHAPES = "glTF_not_exported"  # the collection in which Blender's glTF importer keeps its sphere
# Shares of a skeleton's extent.
_LARGEST_SPHERE, _SPHERE, _END_BONE = 0.1, 0.02, 0.08
# Blender's own octahedral bone.
_CORNERS = np.array([[0, 0, 0], [1, 1, 1], [1, 1, -1], [-1, 1, -1], [-1, 1, 1], [0, 10, 0]]) / 10
_FACES = np.array([[2, 1, 0], [3, 2, 0], [4, 3, 0], [1, 4, 0], [5, 1, 2], [5, 2, 3], [5, 3, 4], [5, 4, 1]])


def hide_bones(parts: Sequence[Object], created: list[ID]) -> None:
    """Hides the bones of the objects that agents are copied from. A bare skeleton always shows its bones."""
    for rig in (part for part in parts if part.pose):
        shape = _shared_bone_shape(created)
        for bone in pose_bones(rig):
            bone.custom_shape, bone.custom_shape_transform = shape, None
            bone.custom_shape_translation = bone.custom_shape_rotation_euler = (0, 0, 0)
            bone.use_custom_shape_bone_size = True
        _set_shown(rig, not any(map(has_geometry, parts)))


def shrink_imported_spheres(scene: Scene) -> None:
    """Shrinks the spheres that the glTF importer draws on a scaled character's own bones, metres wide."""
    characters = objects_with_role(scene, "CHARACTER")
    rigs = {part for character in characters for part in parts_of(character) if part.pose}
    for rig in filter(may_rewrite, rigs):
        extent = _extent(rig)
        for bone in pose_bones(rig):
            collections = bone.custom_shape.users_collection if bone.custom_shape else ()
            is_imported = any(collection.name.startswith(_IMPORTED_SHAPES) for collection in collections)
            if is_imported and max(bone.custom_shape_scale_xyz[:]) > _LARGEST_SPHERE * extent > 0:
                bone.custom_shape_scale_xyz = [_SPHERE * extent] * 3


def show_selected_bones(context: Context) -> None:
    """Shows the bones of the active agent, if it is selected or being posed, and hides the last one's."""
    scene, active = context.scene, context.view_layer.objects.active
    wanted = []
    if active and is_baked(active) and (active.select_get() or active.mode == "POSE"):
        parts = agent_root(active).children_recursive
        wanted = [obj for obj in parts if obj.pose] if any(map(has_geometry, parts)) else []
    shown = [bpy.data.objects.get(name) for name in scene.get(_SHOWN, "").splitlines()]
    changes = {**dict.fromkeys(filter(None, shown), False), **dict.fromkeys(wanted, True)}
    if not may_rewrite(scene):
        return
    for rig, is_shown in changes.items():
        bone = rig.pose.bones[0] if rig.pose and rig.pose.bones else None
        shape = bone.custom_shape if bone else None
        if bone and shape and shape.get(_MARK) and any(bone.custom_shape_scale_xyz[:]) != is_shown:
            _set_shown(rig, is_shown)
            rig.update_tag(refresh={"OBJECT", "DATA"})
    if shown != wanted:
        scene[_SHOWN] = "\n".join(rig.name for rig in wanted)


def _set_shown(rig: Object, is_shown: bool) -> None:
    """Sizes the shapes of a rig's bones to show or hide them.

    A bone is drawn no farther than to its children, since importers can make it tens of metres long.
    """
    rig.show_in_front = is_shown
    min_length, sizes = _END_BONE * _extent(rig), []
    for bone in (not_none(pose_bone.bone) for pose_bone in pose_bones(rig)):
        reach = max([min_length, *((child.head_local - bone.head_local).length for child in bone.children)])
        sizes.append(is_shown * min(reach / bone.length or 1, 1))
    pose_bones(rig).foreach_set("custom_shape_scale_xyz", np.repeat(np.array(sizes, np.float32), 3))


def _extent(rig: Object) -> float:
    """Returns the longest side of the bounding box of a rig's joints, in its own units."""
    joints = [bone.head_local[:] for bone in armature_data(rig).bones]
    return float(np.ptp(joints, axis=0).max()) if joints else 0


def _shared_bone_shape(created: list[ID]) -> Object:
    """Returns the custom bone shape that all agents in the file share, and creates it if need be."""
    shape = next((obj for obj in bpy.data.objects if obj.get(_MARK) and not obj.library), None)
    if shape is None:
        mesh = mark_hidden_data(new_mesh(".Hanibal bone", _CORNERS, _FACES), created)
        shape = new_hidden_object("Hanibal bone", mesh, created)
        shape[_MARK] = True
    return shape
