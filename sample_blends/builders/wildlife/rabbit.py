"""A rabbit in several coats, with the clips Idle, Graze, Crouch, Fall, Hop and Run."""

from functools import partial

import bpy
from mathutils import Vector

from ..actions import apply_pose, write_clip
from ..curves import eased, wave
from ..materials import palette_material, plain_material
from ..mesh_builder import MeshBuilder
from ..rigging import SIDES, build_skinned_rig, turn
from .pose import Pose
from .quadruped import Gait, Quadruped
from .shapes import Section, add_ball, add_tube

RABBIT = Quadruped(
    backbone=((0.1, 0.16), (0, 0.17), (-0.1, 0.17), (-0.14, 0.22), (-0.26, 0.21)),
    tail=((0.17, 0.15), (0.2, 0.16), (0.23, 0.18)),
    legs={
        "fore": ((-0.09, 0.14), (-0.025, 0.08), (-0.095, 0.018), (-0.13, 0)),
        "hind": ((0.1, 0.15), (0.015, 0.095), (0.115, 0.02), (0.02, 0)),
    },
    track=0.05,
    ear=(Vector((0.024, -0.155, 0.265)), Vector((0.045, -0.135, 0.42))),
)
COATS = ("A58A68", "8F7A62", "BFA784", "9A948C", "D9D2C4", "7A624C")
TRUNK = (
    Section((0, -0.265, 0.205), 0.01, 0.009, "head", "nose"),
    Section((0, -0.255, 0.207), 0.024, 0.023, "head", "coat", "scut"),
    Section((0, -0.21, 0.223), 0.044, 0.046, "head", "coat", "scut"),
    Section((0, -0.165, 0.228), 0.05, 0.052, "head"),
    Section((0, -0.12, 0.19), 0.048, 0.058, "neck", "coat", "scut"),
    Section((0, -0.07, 0.155), 0.066, 0.074, "chest", "coat", "scut"),
    Section((0, 0.01, 0.16), 0.08, 0.088, "chest hips", "coat", "scut"),
    Section((0, 0.09, 0.158), 0.086, 0.094, "hips"),
    Section((0, 0.155, 0.145), 0.064, 0.07, "hips"),
    Section((0, 0.185, 0.138), 0.025, 0.03, "hips"),
)


def _hopping(phase: float) -> Pose:
    return RABBIT.posed(
        0.002 + 0.016 * wave(phase, 0.5),
        hips=9 * wave(phase, 0.8),
        chest=5 * wave(phase, 0),
        head=-8 * wave(phase, 0.85),
        ears=-14 + 8 * wave(phase, 0.95),
    )


def _running(phase: float) -> Pose:
    stretch = wave(phase, 0.33)
    return RABBIT.posed(
        0.012 + 0.028 * stretch,
        hips=10 * wave(phase, 0.62),
        chest=8 - 14 * stretch,
        neck=8 + 8 * stretch,
        head=-14,
        ears=-48 + 8 * wave(phase, 0.7),
        tail=30,
    )


HOP = Gait(10, 0.4, 0.4, (0, 0.02, 0.6, 0.55), 0.025, _hopping)
RUN = Gait(6, 1.1, 0.15, (0, 0.02, 0.62, 0.55), 0.04, _running)


def build_rabbit(collection: bpy.types.Collection) -> bpy.types.Object:
    materials = {
        "coat": palette_material("Rabbit coat", COATS),
        "scut": plain_material("Rabbit scut", "F7F3EA"),
        "nose": plain_material("Rabbit nose", "C98F88"),
        "eye": plain_material("Eye", "15110E", 0.3),
    }
    rig = build_skinned_rig("Rabbit", collection, RABBIT.bones, _skin(), materials)
    for clip, pose_at, frames, key_spacing in (
        ("Idle", _idle_pose, 96, 2.0),
        ("Graze", _grazing_pose, 48, 1.0),
        ("Crouch", _crouching_pose, 48, 2.0),
        ("Hop", partial(RABBIT.moving, HOP), HOP.frames, 0.25),
        ("Run", partial(RABBIT.moving, RUN), RUN.frames, 0.125),
    ):
        write_clip(f"Rabbit {clip}", "Rabbit", rig, pose_at, frames, key_spacing)
    write_clip("Rabbit Fall", "Rabbit", rig, _falling_pose, 12, 1, loops=False)
    apply_pose(rig, _idle_pose(0))
    return rig


def _skin() -> MeshBuilder:
    builder = MeshBuilder()
    add_tube(builder, TRUNK)
    add_ball(builder, (0, 0.2, 0.165), 0.033, "tail", "scut")
    RABBIT.add_legs(builder, "fore", (0.032, 0.018, 0.012), "coat")
    RABBIT.add_legs(builder, "hind", (0.064, 0.034, 0.015), "coat")
    for side, sign in SIDES.items():
        add_ball(builder, (sign * 0.037, -0.208, 0.24), 0.01, "head", "eye")
        ear = ((0.022, -0.157, 0.26, 0.011), (0.033, -0.148, 0.33, 0.022), (0.041, -0.14, 0.385, 0.019))
        sections = [
            Section((sign * x, y, z), wide, 0.6 * wide, f"ear.{side}")
            for x, y, z, wide in (*ear, (0.045, -0.135, 0.42, 0.004))
        ]
        add_tube(builder, sections, 6)
    return builder


def _idle_pose(phase: float) -> Pose:
    pose = RABBIT.posed(0.002 * wave(8 * phase, 0), chest=-6)
    look = eased(((0, 0), (0.1, 1), (0.4, 1), (0.5, -1), (0.85, -1), (1, 0)), phase)
    pose.turns["head"] = turn(yaw=25 * look)
    for side, sign in SIDES.items():
        pose.turns[f"ear.{side}"] = turn(8 * wave(2 * phase, 0.2 * sign), sign * 6)
    return RABBIT.standing(pose)


def _grazing_pose(phase: float) -> Pose:
    nibble, ears = wave(8 * phase, 0), -50 + 8 * wave(phase, 0)
    return RABBIT.standing(RABBIT.posed(-0.01, hips=6, chest=12, neck=42, head=-14 + 3 * nibble, ears=ears))


def _crouching_pose(phase: float) -> Pose:
    breath = 0.003 * wave(4 * phase, 0)
    return RABBIT.standing(RABBIT.posed(-0.055 + breath, neck=38, head=-32, ears=-72))


def _falling_pose(share: float) -> Pose:
    down = eased(((0, 0), (0.8, 1), (1, 1)), share)
    pose = RABBIT.posed(-0.08 * down**2, neck=25 * down, ears=-55 * down)
    pose.turns["hips"] = turn(roll=86 * down)
    return pose
