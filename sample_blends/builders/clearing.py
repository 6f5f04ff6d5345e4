"""The set that the goal-rule samples share: a lawn among woods."""

import bpy
from mathutils import Vector

from .meadow import add_meadow, add_woods, lawn_materials, set_up_moving_shot
from .shot import CameraKey
from .tracking import FOCAL_LENGTH

TOWARDS_SUN = Vector((-0.5, -0.6, 0.62))


def build_clearing(collection: bpy.types.Collection, reach: float, keys: list[CameraKey]) -> None:
    """Dress, light and frame the current scene. No tree stands within `reach` of the middle, along X or Y."""
    materials, sown = lawn_materials(), (-reach - 6, reach + 6)
    add_meadow(collection, materials, sown, sown, growth=(0.5, 0.35))
    add_woods(collection, materials, clearing=(reach, reach), tries=700)
    set_up_moving_shot(collection, keys, FOCAL_LENGTH, TOWARDS_SUN)
