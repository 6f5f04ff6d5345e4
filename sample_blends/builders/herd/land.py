"""The ground as far as the eye sees, and the mountains and the sky beyond it."""

import math
from itertools import pairwise
from random import Random

import bpy
from mathutils import Vector, noise

from ..materials import add_node, linear_color, node_tree_of
from ..mesh_builder import MeshBuilder
from .hills import COLUMNS, CORNER, ROWS, SPACING, height
from .palette import HAZE_COLOR, Materials

OUTER_CELLS = 24
CELL_GROWTH = 1.13


def add_country(collection: bpy.types.Collection, materials: Materials) -> bpy.types.Object:
    """The land round the scene file's grid, which fits the hole in its middle."""
    xs, ys = _lines(CORNER[0], COLUMNS), _lines(CORNER[1], ROWS)
    builder = MeshBuilder()
    rows = [builder.ring((x, y, height(x, y)) for x in xs) for y in ys]
    for row, (near, far) in enumerate(pairwise(rows)):
        for column in range(len(xs) - 1):
            if not (0 <= row - OUTER_CELLS < ROWS - 1 and 0 <= column - OUTER_CELLS < COLUMNS - 1):
                builder.face((near[column], near[column + 1], far[column + 1], far[column]), "grass")
    country = builder.to_object("Country", collection, materials)
    assert isinstance(country.data, bpy.types.Mesh)
    country.data.shade_smooth()
    return country


def _lines(start: float, count: int) -> list[float]:
    inner = [start + SPACING * line for line in range(count)]
    outer = [SPACING * (CELL_GROWTH**cell - 1) / (CELL_GROWTH - 1) for cell in range(1, OUTER_CELLS + 1)]
    return [*(inner[0] - gap for gap in outer[::-1]), *inner, *(inner[-1] + gap for gap in outer)]


def add_mountains(collection: bpy.types.Collection, materials: Materials) -> None:
    """A range all round the north, with snow on its highest faces."""
    builder, random, rings = MeshBuilder(), Random(3), []
    for distance, share in ((520, 0.0), (640, 0.3), (740, 0.52), (820, 0.78), (900, 1.0), (1050, 0.0)):
        ring = []
        for step in range(111):
            angle = math.radians(2 * step - 20 + random.uniform(-0.7, 0.7))
            peaks = 1 - 2 * abs(noise.noise(Vector((4.1 * angle, distance / 420, 0.5))))
            reach = distance + random.uniform(-25, 25)
            z = share * (95 + 85 * peaks + random.uniform(-12, 12))
            ring.append(builder.vertex((reach * math.cos(angle), reach * math.sin(angle), z)))
        rings.append(ring)
    for near, far in pairwise(rings):
        for step in range(len(near) - 1):
            for corners in (
                (near[step], far[step], far[step + 1]),
                (near[step], far[step + 1], near[step + 1]),
            ):
                is_high = sum(builder.points[corner].z for corner in corners) / 3 > 128
                builder.face(corners, "snow" if is_high else "mountain")
    builder.to_object("Mountains", collection, materials)


def grade_sky(world: bpy.types.World, zenith: str) -> None:
    """From the haze at the horizon to a deeper blue above."""
    tree = node_tree_of(world)
    direction, parts, ramp = (
        add_node(tree, f"ShaderNode{kind}", column)
        for kind, column in (("TexCoord", 3), ("SeparateXYZ", 2), ("ValToRGB", 1))
    )
    for stop, place, color in zip(ramp.color_ramp.elements, (0.03, 0.3), (HAZE_COLOR, zenith), strict=True):
        stop.position, stop.color = place, linear_color(color)
    background = next(node for node in tree.nodes if node.type == "BACKGROUND")
    background.inputs["Strength"].default_value = 1.0
    tree.links.new(direction.outputs["Generated"], parts.inputs[0])
    tree.links.new(parts.outputs["Z"], ramp.inputs[0])
    tree.links.new(ramp.outputs["Color"], background.inputs["Color"])
