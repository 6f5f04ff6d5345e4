"""A low-poly person in two figures that share one skeleton and the clips Idle, Walk, Run and Wave."""

import math
from typing import Literal

import bpy

from ..mesh_builder import MeshBuilder
from .actions import apply_pose, ensure_actions
from .body import add_body
from .figures import FIGURES
from .head import add_head
from .idle import idle_pose
from .skeleton import build_armature
from .wardrobe import wardrobe

CREASE_ANGLE = math.radians(62)


def build_human(
    name: str, collection: bpy.types.Collection, figure: Literal["man", "woman"]
) -> bpy.types.Object:
    """Return an armature with one skinned child, standing at the origin and facing -Y.

    `collection` must be in the current view layer, because bones can only be made in Edit Mode.
    """
    builder = MeshBuilder()
    add_body(builder, FIGURES[figure])
    add_head(builder, FIGURES[figure])

    rig = build_armature(name, collection)
    body = builder.to_object(f"{name} body", collection, wardrobe(figure))
    body.parent = rig
    modifier = body.modifiers.new("Armature", "ARMATURE")
    assert isinstance(modifier, bpy.types.ArmatureModifier) and isinstance(body.data, bpy.types.Mesh)
    modifier.object = rig
    body.data.shade_smooth()
    body.data.set_sharp_from_angle(angle=CREASE_ANGLE)

    ensure_actions(rig)
    apply_pose(rig, idle_pose(0.0))
    return rig
