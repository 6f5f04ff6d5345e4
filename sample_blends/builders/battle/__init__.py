"""The set for the battle sample: a wide meadow between woods."""

import bpy
from mathutils import Vector

from ..herd.palette import herd_materials
from ..meadow import add_meadow, add_woods, set_up_moving_shot
from ..shot import CameraKey

# From high over the two fronts, down to where the kings meet.
CAMERA_KEYS: list[CameraKey] = [
    (1, (-30, -52, 10), (-4, -12, 1)),
    (260, (-7, -24, 6), (0, -4, 0.5)),
    (600, (1, -11, 4.2), (0, 4, 1.0)),
]
FOCAL_LENGTH = 30.0
TOWARDS_SUN = Vector((0.45, -0.65, 0.5))


def build_battlefield(collection: bpy.types.Collection) -> None:
    """Dress, light and frame the current scene."""
    materials = herd_materials()
    add_meadow(collection, materials, (-40, 40), (-45, 40), growth=(0.9, 0.6), is_trodden=True)
    add_woods(collection, materials, clearing=(90, 88), tries=1600)
    set_up_moving_shot(collection, CAMERA_KEYS, FOCAL_LENGTH, TOWARDS_SUN)
