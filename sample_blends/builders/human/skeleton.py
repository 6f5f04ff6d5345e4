"""The rest pose, in metres. The person faces -Y, so their left is +X."""

import math
from typing import NamedTuple

import bpy
from mathutils import Vector

# Bone-name suffix, and the sign of x on that side.
SIDES = {"L": 1, "R": -1}

PELVIS = Vector((0, 0, 0.95))
HIP = Vector((0.085, 0, 0.92))
KNEE = Vector((0.085, -0.012, 0.50))
ANKLE = Vector((0.085, 0, 0.08))
BALL = Vector((0.085, -0.13, 0.02))
TOE_TIP = Vector((0.085, -0.2, 0.02))
HEEL = Vector((0.085, 0.06, 0))  # the back edge of the sole
TOE_PAD = Vector((0.085, -0.188, 0))  # the last of the sole to leave the floor

# The arms rest close to where the clips hold them, which keeps the shoulders' shape.
ARM_SPREAD = 20.0  # degrees
ARM_DIRECTION = Vector((math.sin(math.radians(ARM_SPREAD)), 0, -math.cos(math.radians(ARM_SPREAD))))
SHOULDER = Vector((0.172, 0.01, 1.40))
ELBOW = SHOULDER + ARM_DIRECTION * 0.29
WRIST = SHOULDER + ARM_DIRECTION * 0.54


class Bone(NamedTuple):
    name: str
    parent: str | None
    head: Vector
    tail: Vector


def on_side(point: Vector, side: str) -> Vector:
    """Mirror a point of the left side if `side` is the right."""
    return Vector((point.x * SIDES[side], point.y, point.z))


def _chain(parent: str | None, names: list[str], joints: list[Vector]) -> list[Bone]:
    parents = [parent, *names]
    return [Bone(name, parents[i], joints[i], joints[i + 1]) for i, name in enumerate(names)]


def _bones() -> list[Bone]:
    backbone = [(0, 1.05), (0, 1.2), (0.015, 1.46), (0.005, 1.56), (0.005, 1.75)]
    bones = _chain(
        None, ["hips", "spine", "chest", "neck", "head"], [PELVIS, *(Vector((0, y, z)) for y, z in backbone)]
    )
    arm = [Vector((0.03, 0.01, 1.42)), SHOULDER, ELBOW, WRIST, WRIST + ARM_DIRECTION * 0.16]
    leg = [HIP, KNEE, ANKLE, BALL, TOE_TIP]
    for side in SIDES:
        for parent, parts, joints in (
            ("chest", ("shoulder", "upper_arm", "forearm", "hand"), arm),
            ("hips", ("thigh", "shin", "foot", "toe"), leg),
        ):
            bones += _chain(parent, [f"{part}.{side}" for part in parts], [on_side(j, side) for j in joints])
    return bones


BONES = _bones()


def build_armature(name: str, collection: bpy.types.Collection) -> bpy.types.Object:
    armature = bpy.data.armatures.new(name)
    armature.display_type = "STICK"
    rig = bpy.data.objects.new(name, armature)
    collection.objects.link(rig)

    view_layer = bpy.context.view_layer
    assert view_layer is not None
    view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    for bone in BONES:
        edit_bone = armature.edit_bones.new(bone.name)
        edit_bone.head, edit_bone.tail = bone.head, bone.tail
        # Local X points to the person's left on every bone that can, so that joints bend about X.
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
