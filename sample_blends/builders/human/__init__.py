"""A low-poly person in two figures that share one skeleton and the clips Idle, Walk, Run and Wave."""

from functools import partial
from typing import Literal

import bpy

from ..actions import apply_pose, write_loop
from ..mesh_builder import MeshBuilder
from ..rigging import build_skinned_rig
from .body import add_body
from .figures import FIGURES
from .gaits import RUN, WALK
from .greeting import WAVE_FRAMES, wave_pose
from .head import add_head
from .idle import IDLE_FRAMES, idle_pose
from .locomotion import gait_pose
from .skeleton import BONES
from .wardrobe import wardrobe


def build_human(
    name: str, collection: bpy.types.Collection, figure: Literal["man", "woman"]
) -> bpy.types.Object:
    """Return an armature with one skinned child, standing at the origin and facing -Y."""
    builder = MeshBuilder()
    add_body(builder, FIGURES[figure])
    add_head(builder, FIGURES[figure])
    rig = build_skinned_rig(name, collection, BONES, builder, wardrobe(figure))
    _ensure_actions(rig)
    apply_pose(rig, idle_pose(0.0))
    return rig


def _ensure_actions(rig: bpy.types.Object) -> None:
    """Make the clips, unless an earlier person has."""
    # The gaits are keyed between frames too: played at another speed, the stance foot would drift there.
    for name, pose_at, frames, key_spacing in (
        ("Idle", idle_pose, IDLE_FRAMES, 3.0),
        ("Walk", partial(gait_pose, WALK), WALK.frames, 0.5),
        ("Run", partial(gait_pose, RUN), RUN.frames, 0.5),
        ("Wave", wave_pose, WAVE_FRAMES, 1.0),
    ):
        if name not in bpy.data.actions:
            write_loop(name, "Human", rig, pose_at, frames, key_spacing)
