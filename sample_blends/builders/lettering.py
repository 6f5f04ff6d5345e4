"""Painted words."""

import math

import bpy

from .mesh_builder import Point


def add_lettering(
    collection: bpy.types.Collection, words: str, place: Point, size: float, material: bpy.types.Material
) -> bpy.types.Object:
    """They stand upright and face -Y, with the middle of their baseline at `place`."""
    lettering = bpy.data.curves.new(f"Sign ({words.lower()})", "FONT")
    assert isinstance(lettering, bpy.types.TextCurve)
    lettering.body = words
    lettering.size = size
    lettering.offset = 0.006
    lettering.space_character = 1.2
    lettering.align_x = "CENTER"
    lettering.resolution_u = 3
    lettering.materials.append(material)
    sign = bpy.data.objects.new(lettering.name, lettering)
    sign.location = place[:]
    sign.rotation_euler = (math.pi / 2, 0, 0)
    collection.objects.link(sign)
    return sign
