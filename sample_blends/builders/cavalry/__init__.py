"""The set for the cavalry sample: a long meadow between woods."""

import bpy
from mathutils import Vector

from ..herd.palette import herd_materials
from ..meadow import add_meadow, add_woods, set_up_moving_shot
from ..shot import CameraKey

# From beside the last to mount, along the flank, to where the charge comes on.
CAMERA_KEYS: list[CameraKey] = [
    (1, (9, -21.5, 2.0), (-2, -11, 1.6)),
    (110, (14, -22, 2.2), (2, -9, 1.6)),
    (220, (45, -20, 2.6), (26, -6, 1.5)),
    (330, (74, -18.5, 2.4), (57, -6, 1.4)),
]
FOCAL_LENGTH = 38.0
TOWARDS_SUN = Vector((0.55, -0.6, 0.5))


def build_field(collection: bpy.types.Collection) -> None:
    """Dress, light and frame the current scene."""
    materials = herd_materials()
    add_meadow(collection, materials, (-25, 80), (-24, 22), growth=(0.9, 0.6))
    add_woods(collection, materials, clearing=(150, 45), tries=1400)
    set_up_moving_shot(collection, CAMERA_KEYS, FOCAL_LENGTH, TOWARDS_SUN)
