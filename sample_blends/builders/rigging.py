"""Bones, skins and rotations, for any character. It faces -Y, so its left is +X."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Matrix, Quaternion, Vector

from .mesh_builder import MeshBuilder

# Bone-name suffix, and the sign of x on that side.
SIDES = {"L": 1, "R": -1}
LEFT = Vector((1, 0, 0))
CREASE_ANGLE = math.radians(62)


class Bone(NamedTuple):
    name: str
    parent: str | None
    head: Vector
    tail: Vector


def on_side(point: Vector, side: str) -> Vector:
    """Mirror a point of the left side if `side` is the right."""
    return Vector((point.x * SIDES[side], point.y, point.z))


def chain(parent: str | None, names: list[str], joints: list[Vector]) -> list[Bone]:
    parents = [parent, *names]
    return [Bone(name, parents[i], joints[i], joints[i + 1]) for i, name in enumerate(names)]


def turn(pitch: float = 0.0, roll: float = 0.0, yaw: float = 0.0) -> Quaternion:
    """Return the rotation that leans an upright bone forwards, leans it left, and turns it left."""
    return (
        Quaternion((0, 0, 1), math.radians(yaw))
        @ Quaternion((1, 0, 0), math.radians(pitch))
        @ Quaternion((0, 1, 0), math.radians(roll))
    )


def bend_for(reach: float, upper: float, lower: float) -> float:
    """Return the degrees by which a limb of two such lengths bends.

    A target out of reach is a mistake in a clip, and would make the foot float.
    """
    cosine = (reach**2 - upper**2 - lower**2) / (2 * upper * lower)
    if cosine > 1:
        raise ValueError(f"The leg cannot reach {reach:.4f} m")
    return math.degrees(math.acos(cosine))


def solve_limb(upper: Vector, lower: Vector, reach: Vector, hinge: Vector) -> tuple[Quaternion, Quaternion]:
    """Return the rotations that make two segments add up to `reach`, bent the way that they are at rest."""
    bend = math.radians(bend_for(reach.length, upper.length, lower.length))
    bend = math.copysign(bend, upper.y * lower.z - upper.z * lower.y)
    lead = math.atan2(lower.length * math.sin(bend), upper.length + lower.length * math.cos(bend))
    direction = reach.normalized()
    hinge = (hinge - hinge.project(direction)).normalized()
    first, second = (
        _orientation(hinge, Quaternion(hinge, angle) @ direction)
        @ _orientation(LEFT, rest.normalized()).inverted()
        for rest, angle in ((upper, -lead), (lower, bend - lead))
    )
    return first, second


def _orientation(hinge: Vector, direction: Vector) -> Quaternion:
    third = hinge.cross(direction)
    assert isinstance(third, Vector)
    return Matrix((hinge[:], direction[:], third[:])).transposed().to_quaternion()


def blend(along: float, bones: Sequence[str], joints: Sequence[float], reach: float) -> dict[str, float]:
    """Share a vertex between the bones of a chain, fading over `reach` either side of each joint."""
    past = [1.0, *(float(np.interp(along, (j - reach, j + reach), (0, 1))) for j in joints), 0.0]
    return {bone: past[i] - past[i + 1] for i, bone in enumerate(bones) if past[i] > past[i + 1]}


def build_skinned_rig(
    name: str,
    collection: bpy.types.Collection,
    bones: Sequence[Bone],
    skin: MeshBuilder,
    materials: Mapping[str, bpy.types.Material],
) -> bpy.types.Object:
    """`collection` must be in the current view layer, because bones can only be made in Edit Mode."""
    rig = _build_armature(name, collection, bones)
    body = skin.to_object(f"{name} body", collection, materials)
    body.parent = rig
    modifier = body.modifiers.new("Armature", "ARMATURE")
    assert isinstance(modifier, bpy.types.ArmatureModifier) and isinstance(body.data, bpy.types.Mesh)
    modifier.object = rig
    body.data.shade_smooth()
    body.data.set_sharp_from_angle(angle=CREASE_ANGLE)
    return rig


def _build_armature(name: str, collection: bpy.types.Collection, bones: Sequence[Bone]) -> bpy.types.Object:
    armature = bpy.data.armatures.new(name)
    armature.display_type = "STICK"
    rig = bpy.data.objects.new(name, armature)
    collection.objects.link(rig)

    view_layer = bpy.context.view_layer
    assert view_layer is not None
    view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in bones:
        edit_bone = armature.edit_bones.new(bone.name)
        edit_bone.head, edit_bone.tail = bone.head, bone.tail
        # Local X points to the character's left on every bone that can, so that joints bend about X.
        edit_bone.align_roll(
            Vector((0, 0, 1)) if "shoulder" in bone.name else Vector((1, 0, 0)).cross(bone.tail - bone.head)
        )
        if bone.parent is not None:
            parent = armature.edit_bones[bone.parent]
            edit_bone.parent = parent
            edit_bone.use_connect = (parent.tail - bone.head).length < 1e-5
    bpy.ops.object.mode_set(mode="OBJECT")
    rig.select_set(False)
    return rig
