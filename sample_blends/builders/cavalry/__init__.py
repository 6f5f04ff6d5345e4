"""The set for the cavalry sample: a long meadow between woods."""

import bpy
from mathutils import Vector

from ..herd.palette import herd_materials
from ..meadow import add_meadow, add_woods, set_up_moving_shot
from ..shot import CameraKey

# From beside the last to mount, along the flank, to where the charge comes on.
CAMERA_KEYS: list[CameraKey] = [
    (1, (-7.5, -22.5, 1.9), (1.5, -12, 1.6)),
    (105, (-10, -21.5, 2.1), (-0.5, -11, 1.7)),
    (220, (-39, -19, 2.3), (-26.5, -9.5, 1.7)),
    (330, (-71, -18, 2.6), (-57, -9, 1.4)),
]
FOCAL_LENGTH = 42.0
TOWARDS_SUN = Vector((-0.5, -0.65, 0.5))


def build_field(collection: bpy.types.Collection) -> None:
    """Dress, light and frame the current scene."""
    materials = herd_materials()
    add_meadow(collection, materials, (-75, 25), (-24, 22), growth=(0.9, 0.6), is_trodden=True)
    add_woods(collection, materials, clearing=(150, 45), tries=1400)
    set_up_moving_shot(collection, CAMERA_KEYS, FOCAL_LENGTH, TOWARDS_SUN)
