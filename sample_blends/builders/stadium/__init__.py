"""The set for the stadium sample: a pitch in a bowl of four stands, with a seat for each of their places."""

import bpy
from mathutils import Vector

from ..scene_files import entries_of
from ..shot import Shot, set_up_shot
from .bowl import add_bowl, bowl_of
from .palette import stadium_materials
from .pitch import add_pitch
from .roof import add_roof
from .seats import add_seats, stands_of

SHOT = Shot(Vector((-14, 31.5, 4.8)), Vector((40, 48, 6.6)), 28.0, towards_sun=Vector((-0.42, -0.58, 0.7)))


def build_stadium_set(collection: bpy.types.Collection) -> dict[str, bpy.types.Collection]:
    """Dress, light and frame the current scene. Return the seats, by the emitter whose places they are."""
    stands, materials = stands_of("stadium"), stadium_materials()
    bowl = bowl_of(stands["North stand"], stands["East stand"])
    length, width, _ = entries_of("stadium", "zone")["Ball's box"]["scale"]
    add_pitch(collection, materials, length, width)
    add_bowl(collection, materials, bowl)
    add_roof(collection, materials, bowl)
    set_up_shot(collection, SHOT)
    return add_seats(collection, materials, stands)
