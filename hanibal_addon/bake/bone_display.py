"""Keeps agents' bones out of the viewport, but for those of the agent that the artist is working on.

Each bone gets a shape whose size is zero until then. Hiding the rigs would keep them from being selected for
Blender's exporters, and before Blender 5 a bone can only be hidden in the armature that the character shares.
"""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ..bake_mark import is_baked, top_of
from ..geometry import has_geometry, new_mesh
from ..instancing.backstage import backstage, new_object
from ..properties.access import may_rewrite

_MARK, _SHOWN = "hanibal_bone_shape", "hanibal_shown_rigs"
# Blender's own octahedral bone.
_CORNERS = np.array([[0, 0, 0], [1, 1, 1], [1, 1, -1], [-1, 1, -1], [-1, 1, 1], [0, 10, 0]]) / 10
_FACES = np.array([[2, 1, 0], [3, 2, 0], [4, 3, 0], [1, 4, 0], [5, 1, 2], [5, 2, 3], [5, 3, 4], [5, 4, 1]])


def hide_bones(parts: Sequence[Any], made: list[Any]) -> None:
    """Prepares the objects that agents are copied from. A bare skeleton shows plain bones."""
    for rig in (part for part in parts if part.pose):
        shape = _shape(made) if any(map(has_geometry, parts)) else None
        for bone in rig.pose.bones:
            bone.custom_shape, bone.custom_shape_transform = shape, None
            bone.custom_shape_translation = bone.custom_shape_rotation_euler = (0, 0, 0)
            bone.use_custom_shape_bone_size = True
        _set_size(rig, 0 if shape else 1)


def show_selected_bones(context: Any) -> None:
    """Shows the bones of the active agent, if it is selected or being posed, and hides the last one's."""
    scene, active = context.scene, context.view_layer.objects.active
    wanted = []
    if active and is_baked(active) and (active.select_get() or active.mode == "POSE"):
        top = top_of(active)
        wanted = [obj for obj in scene.objects if obj.type == "ARMATURE" and top_of(obj) == top]
    shown = [bpy.data.objects.get(name) for name in scene.get(_SHOWN, "").splitlines()]
    changes = {**dict.fromkeys(filter(None, shown), 0), **dict.fromkeys(wanted, 1)}
    if not may_rewrite(scene):
        return
    for rig, size in changes.items():
        bone = rig.pose.bones[0] if rig.pose and rig.pose.bones else None
        if bone and _MARK in (bone.custom_shape or ()) and bone.custom_shape_scale_xyz[0] != size:
            _set_size(rig, size)
            rig.update_tag(refresh={"OBJECT", "DATA"})
    if shown != wanted:
        scene[_SHOWN] = "\n".join(rig.name for rig in wanted)


def _set_size(rig: Any, size: float) -> None:
    rig.pose.bones.foreach_set("custom_shape_scale_xyz", np.full(3 * len(rig.pose.bones), size, np.float32))


def _shape(made: list[Any]) -> Any:
    """The one that all agents in the file share."""
    objects: Any = bpy.data.objects
    shape = next((obj for obj in objects if _MARK in obj and not obj.library), None)
    if shape is None:
        shape = new_object("Hanibal bone", backstage(new_mesh(".Hanibal bone", _CORNERS, _FACES), made), made)
        shape[_MARK] = True
    return shape
