"""A fox, with the clips Idle, Eat, Trot and Run."""

from functools import partial

import bpy
from mathutils import Vector

from ..actions import apply_pose, write_clip
from ..curves import eased, wave
from ..materials import plain_material
from ..mesh_builder import MeshBuilder
from ..rigging import SIDES, build_skinned_rig, turn
from .pose import Pose
from .quadruped import Gait, Quadruped
from .shapes import Section, add_ball, add_tube

FOX = Quadruped(
    backbone=((0.22, 0.39), (0, 0.39), (-0.22, 0.4), (-0.33, 0.49), (-0.55, 0.47)),
    tail=((0.29, 0.41), (0.5, 0.34), (0.76, 0.29)),
    legs={
        "fore": ((-0.19, 0.35), (-0.11, 0.2), (-0.19, 0.04), (-0.24, 0)),
        "hind": ((0.22, 0.37), (0.11, 0.22), (0.25, 0.06), (0.2, 0)),
    },
    track=0.058,
    ear=(Vector((0.045, -0.345, 0.55)), Vector((0.065, -0.345, 0.66))),
)
PAINTS = {"coat": "D4631C", "bib": "F5EDE0", "stockings": "33241E"}
TRUNK = (
    Section((0, -0.555, 0.468), 0.011, 0.011, "head", "stockings"),
    Section((0, -0.53, 0.468), 0.019, 0.019, "head", "coat", "bib"),
    Section((0, -0.45, 0.478), 0.036, 0.034, "head", "coat", "bib"),
    Section((0, -0.4, 0.497), 0.07, 0.06, "head", "coat", "bib"),
    Section((0, -0.34, 0.495), 0.082, 0.07, "head", "coat", "bib"),
    Section((0, -0.27, 0.44), 0.068, 0.082, "neck", "coat", "bib"),
    Section((0, -0.18, 0.375), 0.084, 0.108, "chest", "coat", "bib"),
    Section((0, -0.07, 0.365), 0.086, 0.1, "chest"),
    Section((0, 0.06, 0.38), 0.072, 0.078, "chest hips"),
    Section((0, 0.2, 0.38), 0.078, 0.082, "hips"),
    Section((0, 0.29, 0.395), 0.04, 0.045, "hips"),
    Section((0, 0.35, 0.39), 0.035, 0.035, "tail"),
    Section((0, 0.5, 0.34), 0.066, 0.066, "tail tail_tip"),
    Section((0, 0.64, 0.31), 0.058, 0.058, "tail_tip", "bib"),
    Section((0, 0.76, 0.29), 0.008, 0.008, "tail_tip"),
)


def _trotting(phase: float) -> Pose:
    bob = wave(2 * phase, 0.9)
    pose = FOX.posed(-0.022 + 0.008 * bob, neck=20 - 2 * bob, head=-14, tail_tip=5 * wave(2 * phase, 0.2))
    pose.turns["tail"] = turn(4, yaw=6 * wave(phase, 0))
    return pose


def _running(phase: float) -> Pose:
    stretch = wave(phase, 0.3)
    return FOX.posed(
        -0.025 + 0.02 * wave(2 * phase, 0.66),
        hips=-9 + 9 * stretch,
        chest=20 - 20 * stretch,
        neck=18 + 10 * stretch,
        head=-24,
        ears=-35,
        tail=22 - 12 * stretch,
        tail_tip=10 * wave(phase, 0.1),
    )


TROT = Gait(10, 0.65, 0.42, (0, 0.5, 0.5, 0), 0.05, _trotting)
RUN = Gait(7, 1.8, 0.15, (0, 0.08, 0.52, 0.44), 0.09, _running)


def build_fox(collection: bpy.types.Collection) -> bpy.types.Object:
    materials = {key: plain_material(f"Fox {key}", color) for key, color in PAINTS.items()}
    rig = build_skinned_rig("Fox", collection, FOX.bones, _skin(), materials)
    write_clip("Fox Idle", "Fox", rig, _idle_pose, 96, 2)
    write_clip("Fox Eat", "Fox", rig, _eating_pose, 48, 1)
    write_clip("Fox Trot", "Fox", rig, partial(FOX.moving, TROT), TROT.frames, 0.25)
    write_clip("Fox Run", "Fox", rig, partial(FOX.moving, RUN), RUN.frames, 0.125)
    apply_pose(rig, _idle_pose(0))
    return rig


def _skin() -> MeshBuilder:
    builder = MeshBuilder()
    add_tube(builder, TRUNK)
    FOX.add_legs(builder, "fore", (0.05, 0.027, 0.016), "stockings")
    FOX.add_legs(builder, "hind", (0.075, 0.036, 0.016), "stockings")
    for side, sign in SIDES.items():
        add_ball(builder, (sign * 0.041, -0.425, 0.517), 0.011, "head", "stockings")
        ear = ((0.043, 0.535, 0.035, "coat"), (0.057, 0.61, 0.023, "stockings"), (0.065, 0.66, 0.003, "coat"))
        sections = [
            Section((sign * x, -0.345, z), wide, wide / 2, f"ear.{side}", paint) for x, z, wide, paint in ear
        ]
        add_tube(builder, sections, 4)
    return builder


def _idle_pose(phase: float) -> Pose:
    pose = FOX.posed(0.003 * wave(6 * phase, 0))
    look = eased(((0, 0), (0.15, 1), (0.35, 1), (0.55, -1), (0.8, -1), (1, 0)), phase)
    pose.turns.update(neck=turn(yaw=16 * look), head=turn(yaw=24 * look))
    pose.turns.update(tail=turn(-8, yaw=9 * wave(2 * phase, 0)), tail_tip=turn(yaw=12 * wave(2 * phase, 0.2)))
    return FOX.standing(pose)


def _eating_pose(phase: float) -> Pose:
    tug = wave(3 * phase, 0)
    pose = FOX.posed(-0.02, hips=9, chest=9, neck=52 + 5 * tug, tail=-18)
    pose.turns["head"] = turn(-14 - 7 * tug, yaw=12 * wave(2 * phase, 0))
    return FOX.standing(pose)
