"""Reads one stride from each capture, through Blender's importers."""

from typing import Any, NamedTuple

import bpy
import numpy as np
from folders import DATA

from hanibal.sim_core.base.arrays import Floats

from .figures import Stride

_SIDES = ("Left", "Right")
_STUDIO = [
    [side + bone for bone in ("UpLeg", "Leg", "Foot", "FootThumb1", "Arm", "ForeArm", "Hand")]
    for side in _SIDES
]
_CMU_FBX = [[bone.replace("FootThumb1", "ToeBase") for bone in side] for side in _STUDIO]
_CMU_BVH = [
    [side + bone for bone in ("femur", "tibia", "foot", "toes", "humerus", "radius", "wrist")]
    for side in "lr"
]


class Capture(NamedTuple):
    file: str
    bones: list[list[str]]  # at each of JOINTS, on the left and on the right
    rate: int  # frames a second
    is_one_stride: bool = False


CAPTURES = {
    "Walk": (
        Capture("walk.fbx", _STUDIO, 30, is_one_stride=True),
        Capture("07_01_cmu.fbx", _CMU_FBX, 120),
        Capture("cmu16/16_15_walk.bvh", _CMU_BVH, 120),
    ),
    "Run": (Capture("run.fbx", _STUDIO, 30, is_one_stride=True),),
}


def captured_stride(capture: Capture) -> Stride:
    """Returns the stride in the middle of a capture."""
    joints = _joint_positions(capture)
    if not capture.is_one_stride:
        way = joints[-1, 0, 0] - joints[0, 0, 0]
        is_left_ahead = (joints[:, 0, 2] - joints[:, 1, 2]) @ way > 0
        passes = np.flatnonzero(is_left_ahead[1:] & ~is_left_ahead[:-1])
        first, last = passes[(len(passes) - 1) // 2 :][:2] if len(passes) > 2 else passes
        joints = joints[first : last + 1]
    return Stride(joints, (len(joints) - 1) / capture.rate)


def _joint_positions(capture: Capture) -> Floats:
    bpy.ops.wm.read_homefile(use_empty=True)
    path = DATA / "characters" / "mocap" / capture.file
    importer: Any = bpy.ops.import_anim.bvh if path.suffix == ".bvh" else bpy.ops.import_scene.fbx
    importer(filepath=str(path))
    scene: Any = bpy.context.scene
    rig = next(each for each in scene.objects if each.type == "ARMATURE")
    bones = {bone.name.casefold(): bone for bone in rig.pose.bones}
    first, last = map(round, rig.animation_data.action.frame_range)
    frames = []
    for frame in range(first, last + 1):
        scene.frame_set(frame)
        frames.append(
            [[rig.matrix_world @ bones[name.casefold()].head for name in side] for side in capture.bones]
        )
    return np.array(frames)
