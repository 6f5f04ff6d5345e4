"""A carp, with the clips Swim and Drift."""

from functools import partial

import bpy
from mathutils import Vector

from ..actions import apply_pose, write_clip
from ..curves import wave
from ..materials import palette_material, plain_material
from ..mesh_builder import MeshBuilder
from ..rigging import SIDES, blend, build_skinned_rig, chain, turn
from .pose import Pose
from .shapes import Section, add_ball, add_sheet, add_tube

SPINE = ("front", "middle", "rear", "tail_fin")
JOINTS = (-0.3, -0.1, 0.07, 0.22, 0.42)
BONES = chain(None, list(SPINE), [Vector((0, y, 0)) for y in JOINTS])
# Each section's y, half width and material.
BODY = (
    (-0.36, 0.03, "coat"),
    (-0.31, 0.068, "patch"),
    (-0.22, 0.095, "coat"),
    (-0.1, 0.1, "patch"),
    (-0.02, 0.092, "patch"),
    (0.07, 0.072, "coat"),
    (0.16, 0.047, "coat"),
    (0.25, 0.022, "coat"),
)


def build_carp(name: str, collection: bpy.types.Collection) -> bpy.types.Object:
    materials = {
        "coat": palette_material("Carp scales", ("FBF6EC", "FBF6EC", "FF9A3C"), 0.5),
        "patch": palette_material("Carp patches", ("F2622A", "FF8A24", "F2622A"), 0.5),
        "fin": plain_material("Carp fins", "FFE9D2"),
        "eye": plain_material("Eye", "15110E", 0.3),
    }
    rig = build_skinned_rig(name, collection, BONES, _skin(), materials)
    write_clip(f"{name} Swim", name, rig, partial(_pose, 1.0), 16, 1)
    write_clip(f"{name} Drift", name, rig, partial(_pose, 0.3), 48, 3)
    apply_pose(rig, Pose(BONES))
    return rig


def _skin() -> MeshBuilder:
    def bones(y: float) -> str:
        return " ".join(blend(y, SPINE, JOINTS[1:-1], 0.04))

    builder = MeshBuilder()
    add_tube(builder, [Section((0, y, 0), half, 1.05 * half, bones(y), paint) for y, half, paint in BODY])
    back = ((-0.14, 0.1), (-0.08, 0.17), (0.04, 0.13), (0.12, 0.06))
    add_sheet(builder, [((0, y, 0.04), (0, y, z), bones(y)) for y, z in back], "fin")
    for sign in SIDES.values():
        add_ball(builder, (sign * 0.06, -0.3, 0.03), 0.014, "front", "eye")
        root, tip = ((sign * 0.07, -0.23, -0.03), (sign * 0.07, -0.18, -0.03)), (0.22, 0.15)
        edge = (sign * tip[0], -0.13, -0.05), (sign * tip[1], -0.08, -0.05)
        add_sheet(builder, [(*root, "front"), (*edge, "front")], "fin")
        # The tail's lobes splay, as a fancy carp's do, so that it shows from above.
        lobe = (((0, 0.22, 0.01), (sign * 0.02, 0.22, -0.01)), ((0, 0.36, 0.07), (sign * 0.11, 0.45, -0.07)))
        add_sheet(builder, [(*rib, "tail_fin") for rib in lobe], "fin")
    return builder


def _pose(vigour: float, phase: float) -> Pose:
    """A wave runs down the body, and grows as it goes."""
    pose = Pose(BONES)
    for index, (bone, degrees) in enumerate(zip(SPINE, (4, 9, 20, 34), strict=True)):
        pose.aim(bone, turn(yaw=vigour * degrees * wave(phase, 0.17 * index)))
    return pose
