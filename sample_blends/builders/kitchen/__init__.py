"""The set for the kitchen sample, at ten times life size: the walker is tuned for bodies of decimetres."""

import math
from typing import Any

import bpy
from mathutils import Vector

from ..materials import linear_color
from ..scene_files import entries_of
from ..shot import CameraKey, Shot, key_camera, set_up_shot
from .furniture import build_furniture
from .palette import Materials
from .units import add_room

# Frame, position and target: from the height of the worktop down to the floor.
CAMERA_KEYS: tuple[CameraKey, ...] = (
    (1, (-4, -15, 8.5), (0.4, 4, 3.9)),
    (110, (-1.9, -3.9, 2.3), (0.2, 4, 0)),
    (330, (-1.2, -4.9, 2.7), (-1.4, 4, -0.3)),
    (600, (-0.4, -4, 2.4), (2.2, 4, -0.2)),
)
TOWARDS_WINDOW = Vector((-0.22, -0.7, 0.68))
BEAM_HEIGHT = 14.0


def build_kitchen(collection: bpy.types.Collection, materials: Materials) -> dict[str, bpy.types.Object]:
    """Dress, light and frame the current scene. Return the models, by the obstacle that each stands for."""
    obstacles = entries_of("kitchen", "obstacle")
    add_room(collection, materials, obstacles["Room"])
    set_up_shot(collection, Shot(*CAMERA_KEYS[0][1:], 26, TOWARDS_WINDOW, "FFF0DC", "DCE6F5"))
    scene: Any = bpy.context.scene
    # Soft and low, so that a sunbeam stands out from it.
    daylight: Any = bpy.data.lights["Sun"]
    daylight.energy, daylight.angle = 2.5, math.radians(18)
    scene.cycles.transparent_max_bounces = 24
    key_camera(CAMERA_KEYS, sees=1000)
    return build_furniture(collection, materials, obstacles)


def build_beam(collection: bpy.types.Collection, radius: float) -> bpy.types.Object:
    """A lamp that lights the floor for so far round its parent."""
    lamp: Any = bpy.data.lights.new("Beam", "SPOT")
    lamp.energy, lamp.color = 36 * BEAM_HEIGHT**2, linear_color("FFDFA0")[:3]
    lamp.spot_size, lamp.spot_blend = 2 * math.atan(radius / BEAM_HEIGHT), 0.35
    beam = bpy.data.objects.new("Beam", lamp)
    beam.location.z = BEAM_HEIGHT
    collection.objects.link(beam)
    return beam
