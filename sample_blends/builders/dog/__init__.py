"""A low-poly dog in nine coats, with the clips Watch, Trot, Gallop, Lunge and Put Down."""

from functools import partial

import bpy

from ..actions import apply_pose, write_clip
from ..horse.locomotion import gait_pose
from ..mesh_builder import MeshBuilder
from ..rigging import build_skinned_rig
from .body import add_dog
from .coats import coats
from .gaits import GALLOP, LUNGE, TROT
from .skeleton import DOG
from .standing import PUT_DOWN_FRAMES, WATCH_FRAMES, put_down_pose, watch_pose


def build_dog(name: str, collection: bpy.types.Collection) -> bpy.types.Object:
    """Return an armature with one skinned child, standing at the origin and facing -Y."""
    builder = MeshBuilder()
    add_dog(builder)
    rig = build_skinned_rig(name, collection, DOG.bones, builder, coats())
    write_clip("Watch", "Dog", rig, watch_pose, WATCH_FRAMES, 1.0)
    write_clip("Put Down", "Dog", rig, put_down_pose, PUT_DOWN_FRAMES, 1.0, loops=False)
    # A galloping paw is down for under two frames, and would drift between keys on whole ones.
    for clip, gait, key_spacing in (("Trot", TROT, 0.25), ("Gallop", GALLOP, 0.125), ("Lunge", LUNGE, 0.125)):
        write_clip(clip, "Dog", rig, partial(gait_pose, gait), gait.frames, key_spacing)
    apply_pose(rig, watch_pose(0.0))
    return rig
