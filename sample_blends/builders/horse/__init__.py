"""A low-poly horse in a dozen coats, with the clips Idle, Graze, Walk and Gallop."""

from collections.abc import Mapping
from functools import partial

import bpy

from ..actions import apply_pose, write_clip
from ..mesh_builder import MeshBuilder
from ..rigging import build_skinned_rig
from .body import add_horse
from .coats import coats
from .gaits import GALLOP, WALK
from .locomotion import gait_pose
from .skeleton import HORSE
from .standing import GRAZE_FRAMES, IDLE_FRAMES, graze_pose, idle_pose
from .tack import add_tack


def build_horse(
    name: str, collection: bpy.types.Collection, tack: Mapping[str, bpy.types.Material] | None = None
) -> bpy.types.Object:
    """Return an armature with one skinned child, standing at the origin and facing -Y.

    Given the materials "field", "device", "leather" and "steel" as `tack`, it is saddled.
    """
    builder = MeshBuilder()
    add_horse(builder)
    bones = [*HORSE.bones, *(add_tack(builder) if tack else ())]
    rig = build_skinned_rig(name, collection, bones, builder, {**(tack or {}), **coats()})
    # A galloping hoof is down for three frames, and would drift between keys on whole ones.
    for clip, pose_at, frames, key_spacing in (
        ("Idle", idle_pose, IDLE_FRAMES, 2.0),
        ("Graze", graze_pose, GRAZE_FRAMES, 2.0),
        ("Walk", partial(gait_pose, WALK), WALK.frames, 0.5),
        ("Gallop", partial(gait_pose, GALLOP), GALLOP.frames, 0.125),
    ):
        write_clip(clip, "Horse", rig, pose_at, frames, key_spacing)
    apply_pose(rig, idle_pose(0.0))
    return rig
