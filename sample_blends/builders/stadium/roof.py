"""A canopy over the back rows, hung from masts, with floodlights along its edge."""

from itertools import pairwise

import bpy
from mathutils import Vector

from ..mesh_builder import MeshBuilder
from .bars import add_bar
from .bowl import Bowl
from .palette import Materials

# Any deeper, it would put most of the crowd in the shade.
DEPTH, LIFT, FASCIA = 8.0, 1.6, 0.8
BAY, MAST = 12.0, 7.0


def add_roof(collection: bpy.types.Collection, materials: Materials, bowl: Bowl) -> None:
    builder, edge, height = MeshBuilder(), bowl.back - DEPTH, bowl.top + LIFT
    section = [(bowl.back, bowl.top), (edge, height), (edge, height + FASCIA), (bowl.back, bowl.top + 0.4)]
    bowl.sweep(builder, section, "roof")
    backs, edges = bowl.outline(bowl.back - 0.2, bowl.top), bowl.outline(edge, height)
    sides = pairwise(zip([*backs, backs[0]], [*edges, edges[0]], strict=True))
    for (back, front), (next_back, next_front) in sides:
        bays = round((next_back - back).length / BAY)
        along = (next_front - front).normalized()
        for bay in range(bays):
            foot, tip = back.lerp(next_back, bay / bays), front.lerp(next_front, bay / bays)
            top = foot + Vector((0, 0, MAST))
            add_bar(builder, Vector((foot.x, foot.y, 0)), top, 0.2, "steel")
            add_bar(builder, foot, tip, 0.16, "steel")
            add_bar(builder, top, tip + Vector((0, 0, FASCIA)), 0.07, "steel")
            middle = front.lerp(next_front, (bay + 0.5) / bays) - Vector((0, 0, 0.25))
            for lamp in range(-2, 2):
                add_bar(builder, middle + along * (lamp + 0.15), middle + along * (lamp + 0.85), 0.22, "lamp")
    builder.to_object("Roof", collection, materials)
