"""A starling and a hawk, with the clips Flap and Glide."""

from functools import partial
from typing import NamedTuple

import bpy
from mathutils import Vector

from ..actions import apply_pose, write_clip
from ..curves import wave
from ..materials import palette_material, plain_material
from ..mesh_builder import MeshBuilder
from ..rigging import SIDES, Bone, build_skinned_rig, chain, on_side, turn
from .pose import Pose
from .shapes import Section, add_sheet, add_tube

GLIDE_FRAMES = 48
# In half wingspans: each section's y, z, radius and material.
BODY = (
    (-0.47, 0.02, 0.004, "beak"),
    (-0.35, 0.03, 0.035, "coat"),
    (-0.27, 0.035, 0.075, "coat"),
    (-0.17, 0.01, 0.085, "coat"),
    (-0.02, 0, 0.12, "coat"),
    (0.16, 0, 0.095, "coat"),
    (0.34, 0.02, 0.035, "coat"),
)


class Species(NamedTuple):
    name: str
    wingspan: float
    # In half wingspans: each rib's x, and the y of its front and back.
    wing: tuple[tuple[float, float, float], ...]
    tail: tuple[float, float]  # the y and half the width of its end
    flap_frames: int
    coats: tuple[str, ...]
    belly: str


STARLING = Species(
    "Starling",
    0.56,
    ((0.05, -0.14, 0.2), (0.25, -0.17, 0.19), (0.45, -0.2, 0.17), (0.75, -0.09, 0.15), (1, 0.11, 0.13)),
    (0.56, 0.13),
    6,
    ("1E1C26", "23282B", "2E2622", "1B2030"),
    "37323A",
)
HAWK = Species(
    "Hawk",
    2.0,
    ((0.05, -0.14, 0.19), (0.25, -0.18, 0.22), (0.45, -0.21, 0.2), (0.82, -0.16, 0.12), (1, -0.07, 0.02)),
    (0.72, 0.17),
    12,
    ("6B4226",),
    "E2CDA8",
)


def build_bird(species: Species, collection: bpy.types.Collection) -> bpy.types.Object:
    name, bones = species.name, _bones(species.wingspan / 2)
    materials = {
        "coat": palette_material(f"{name} feathers", species.coats, 0.6),
        "belly": plain_material(f"{name} belly", species.belly),
        "beak": plain_material("Beak", "D9A62E"),
    }
    rig = build_skinned_rig(name, collection, bones, _skin(species), materials)
    flap_pose = partial(_flap_pose, bones, species.wingspan)
    write_clip(f"{name} Flap", name, rig, flap_pose, species.flap_frames, species.flap_frames / 24)
    write_clip(f"{name} Glide", name, rig, partial(_glide_pose, bones), GLIDE_FRAMES, 3)
    apply_pose(rig, _glide_pose(bones, 0))
    return rig


def _bones(scale: float) -> list[Bone]:
    bones = chain(None, ["breast", "tail_fan"], [Vector((0, y, 0)) * scale for y in (-0.2, 0.28, 0.55)])
    for side in SIDES:
        joints = [
            on_side(Vector((x, y, 0.05)), side) * scale for x, y in ((0.07, -0.1), (0.45, -0.15), (1, 0))
        ]
        bones += chain("breast", [f"wing.{side}", f"wing_tip.{side}"], joints)
    return bones


def _skin(species: Species) -> MeshBuilder:
    builder = MeshBuilder()
    sections = [
        Section((0, y, z), radius, radius, "breast", material, "belly" if material == "coat" else None)
        for y, z, radius, material in BODY
    ]
    add_tube(builder, sections, 6)
    fan = ((0.24, 0.05, "breast"), (*species.tail, "tail_fan"), (species.tail[0] + 0.04, 0.05, "tail_fan"))
    add_sheet(builder, [((-x, y, 0.03), (x, y, 0.03), bone) for y, x, bone in fan], "coat")
    for side, sign in SIDES.items():
        arm, hand = f"wing.{side}", f"wing_tip.{side}"
        ribs = zip(species.wing, ("breast", arm, f"{arm} {hand}", hand, hand), strict=True)
        # The trailing edge droops, so that a wing does not vanish when seen edge on.
        add_sheet(
            builder,
            [
                ((sign * x, front, 0.06), (sign * x, back, 0.06 * x), bones)
                for (x, front, back), bones in ribs
            ],
            "coat",
        )
    builder.points = [point * species.wingspan / 2 for point in builder.points]
    return builder


def _flap_pose(bones: list[Bone], wingspan: float, phase: float) -> Pose:
    """The wings are highest at 0. The tips lag behind, and fold back on the way up."""
    pose = Pose(bones, Vector((0, 0, 0.015 * wingspan * wave(phase, 0.5))))
    folding = max(wave(phase, 0.72), 0)
    _set_wings(pose, 10 + 42 * wave(phase, 0), -8 + 26 * wave(phase, 0.18), 38 * folding)
    pose.turns["tail_fan"] = turn(7 * wave(phase, 0.3))
    return pose


def _glide_pose(bones: list[Bone], phase: float) -> Pose:
    pose = Pose(bones)
    _set_wings(pose, 12 + 3 * wave(2 * phase, 0), -14 + 4 * wave(2 * phase, 0.2), 10 + 5 * wave(phase, 0))
    pose.turns["tail_fan"] = turn(roll=12 * wave(phase, 0.25))
    return pose


def _set_wings(pose: Pose, lift: float, tip_lift: float, sweep: float) -> None:
    for side, sign in SIDES.items():
        pose.turns[f"wing.{side}"] = turn(roll=-sign * lift)
        pose.turns[f"wing_tip.{side}"] = turn(roll=-sign * tip_lift, yaw=sign * sweep)
