"""A low-poly person in two figures that share one skeleton, with a pedestrian's clips or a fan's."""

from functools import partial
from typing import Literal

import bpy

from ..actions import apply_pose, write_clip
from ..mesh_builder import MeshBuilder
from ..rigging import build_skinned_rig
from .body import add_body
from .cheering import STANDING, spectator_clips
from .figures import FIGURES
from .flag import STICK, add_flag
from .gaits import RUN, WALK
from .greeting import WAVE_FRAMES, wave_pose
from .head import add_head
from .idle import IDLE_FRAMES, idle_pose
from .locomotion import gait_pose
from .posture import pose_of
from .skeleton import BONES
from .wardrobe import wardrobe


def build_human(
    name: str, collection: bpy.types.Collection, figure: Literal["man", "woman"]
) -> bpy.types.Object:
    """Return an armature with one skinned child, standing at the origin and facing -Y."""
    rig = _build_figure(name, collection, figure, wardrobe(figure))
    _ensure_actions(rig)
    apply_pose(rig, idle_pose(0.0))
    return rig


def build_fan(
    name: str,
    collection: bpy.types.Collection,
    figure: Literal["man", "woman"],
    team: str,
    *,
    has_flag: bool = False,
) -> bpy.types.Object:
    """The same person in a team's colours, with a spectator's clips in place of the usual ones."""
    rig = _build_figure(name, collection, figure, wardrobe(figure, team), has_flag=has_flag)
    for clip in spectator_clips():
        if clip.name not in bpy.data.actions:
            key_spacing = 2.0 if clip.frames > 40 else 1.0
            write_clip(clip.name, "Human", rig, clip.pose_at, clip.frames, key_spacing, loops=clip.loops)
    apply_pose(rig, pose_of(STANDING))
    return rig


def _build_figure(
    name: str,
    collection: bpy.types.Collection,
    figure: str,
    materials: dict[str, bpy.types.Material],
    *,
    has_flag: bool = False,
) -> bpy.types.Object:
    builder = MeshBuilder()
    add_body(builder, FIGURES[figure])
    add_head(builder, FIGURES[figure])
    rig = build_skinned_rig(
        name, collection, [*BONES, *(add_flag(builder) if has_flag else ())], builder, materials
    )
    if has_flag:
        assert isinstance(rig.data, bpy.types.Armature)
        rig.data.bones[STICK].use_inherit_rotation = False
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
            write_clip(name, "Human", rig, pose_at, frames, key_spacing)
