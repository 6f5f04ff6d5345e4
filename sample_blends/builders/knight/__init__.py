"""A knight in any livery, with the clips Idle, Walk, Run, Ready, Attack, Block, Hit and Die."""

from functools import partial
from typing import Literal

import bpy

from hanibal.hanibal_addon import api

from ..actions import apply_pose, write_clip
from ..human.body import add_body
from ..human.gaits import RUN, WALK
from ..human.head import add_head
from ..human.idle import IDLE_FRAMES
from ..human.skeleton import BONES
from ..mesh_builder import MeshBuilder
from ..rigging import build_skinned_rig
from .armour import FIGURE, add_armour, add_banner, add_regalia
from .bearing import charging_pose, marching_pose, standing_pose
from .combat import CLIPS, READY_FRAMES, pose_between, ready_pose
from .liveries import LIVERIES, livery_materials

Rank = Literal["Knight", "Bearer", "King"]


def build_knight(army: str, rank: Rank, collection: bpy.types.Collection) -> bpy.types.Object:
    """Return an armature with one skinned child, standing at the origin and facing -Y."""
    builder = MeshBuilder()
    add_body(builder, FIGURE)
    add_head(builder, FIGURE)
    add_armour(builder, LIVERIES[army].has_brim and rank != "King")
    cloth = add_banner(builder) if rank == "Bearer" else add_regalia(builder) if rank == "King" else []
    rig = build_skinned_rig(f"{army} {rank}", collection, [*BONES, *cloth], builder, livery_materials(army))
    if "Ready" not in bpy.data.actions:
        _write_clips(rig)
    apply_pose(rig, standing_pose(0.0))
    return rig


def play_blows_once(knight: bpy.types.Object) -> None:
    """Most end as they begin, and would be taken for loops."""
    for clip in CLIPS:
        api.set_clip(knight, bpy.data.actions[clip], play="once")


def _write_clips(rig: bpy.types.Object) -> None:
    for name, pose_at, frames, key_spacing in (
        ("Idle", standing_pose, IDLE_FRAMES, 3.0),
        ("Walk", marching_pose, WALK.frames, 0.5),
        ("Run", charging_pose, RUN.frames, 0.5),
        ("Ready", ready_pose, READY_FRAMES, 2.0),
    ):
        write_clip(name, "Knight", rig, pose_at, frames, key_spacing)
    for name, keys in CLIPS.items():
        write_clip(name, "Knight", rig, partial(pose_between, keys), int(keys[-1].frame), 1.0, loops=False)
