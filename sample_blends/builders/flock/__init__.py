"""The set for the flock sample: a lighthouse on a skerry, under an evening sky."""

from typing import Any

import bpy
from mathutils import Vector

from ..scene_files import entries_of
from ..shot import Shot, key_camera, set_up_shot
from .lighthouse import build_lighthouse
from .shore import add_islands, add_sea, paint_sky

# The camera waits beyond the tower, and then goes with the flock: its frame, its place and its target.
CAMERA_KEYS = (
    (1, (34, 36, 7), (24, -20, 21)),
    (185, (46, 38, 8), (41, 0, 20.5)),
    (295, (28, 60, 8), (16, 31, 21)),
    (408, (-6, 62, 9), (-16, 30, 19)),
)
TOWARDS_SUN = Vector((-0.75, 0.62, 0.16))


def build_flock_set(collection: bpy.types.Collection) -> dict[str, bpy.types.Object]:
    """Dress, light and frame the current scene. Return the models, by the obstacle that each stands for."""
    corners = [Vector(corner) for corner in entries_of("flock", "obstacle")["Tower"]["mesh"]["vertices"]]
    foot = sum(corners, Vector()) / len(corners)
    foot.z = 0
    add_sea(collection)
    add_islands(collection, foot)
    set_up_shot(collection, Shot(*CAMERA_KEYS[0][1:], 20.0, TOWARDS_SUN, sun_color="FFC088"))
    scene: Any = bpy.context.scene
    paint_sky(scene.world)
    key_camera(CAMERA_KEYS, sees=10_000)
    lighthouse = build_lighthouse(collection)
    lighthouse.location = foot
    return {"Tower": lighthouse}
