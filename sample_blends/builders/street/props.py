"""Street furniture. Each piece stands on its origin and keeps within its obstacle's radius below 2 m."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import bpy

from ..mesh_builder import MeshBuilder
from .displays import add_foliage
from .palette import Materials

POSTER_COLORS = (
    ("red", "cream"),
    ("cream", "navy"),
    ("yellow", "plum"),
    ("teal", "yellow"),
    ("pink", "cream"),
)
# The bands of ink on a poster, as heights above its lower edge.
POSTER_LAYOUTS = (
    ((0.12, 0.16), (0.22, 0.28), (0.4, 0.8)),
    ((0.1, 0.5), (0.62, 0.66), (0.72, 0.82)),
    ((0.14, 0.17), (0.24, 0.27), (0.34, 0.37), (0.5, 0.62), (0.68, 0.8)),
)


def build_props(
    collection: bpy.types.Collection, materials: Materials, obstacles: Sequence[Mapping[str, Any]]
) -> dict[str, bpy.types.Object]:
    """Make a prop for each round obstacle, choosing it by how the obstacle's name begins."""
    kinds = {
        "Lamp post": ("Lamp", _add_lamp),
        "Bus stop": ("Bus sign", _add_bus_sign),
        "Advertising column": ("Poster column", _add_poster_column),
    }
    props = {}
    for obstacle in obstacles:
        name = obstacle["name"]
        kind = next((kind for kind in kinds if name.startswith(kind)), None)
        if kind is None:
            raise ValueError(f"No prop for the obstacle {name!r}: its name must begin with one of {[*kinds]}")
        prop_name, add_prop = kinds[kind]
        builder = MeshBuilder()
        add_prop(builder, obstacle["radius"])
        props[name] = builder.to_object(name.replace(kind, prop_name), collection, materials)
        props[name].location = (*obstacle["center"], 0)
    return props


def _add_lamp(builder: MeshBuilder, radius: float) -> None:
    base = [(1, 0), (1, 0.12), (0.68, 0.2), (0.6, 0.75), (0.75, 0.8), (0.38, 0.92)]
    shaft = [(0.036, 3.4), (0.07, 3.45), (0.035, 3.52), (0.11, 3.64)]
    builder.lathe([(radius * share, z) for share, z in base] + shaft, 8, "iron")
    builder.lathe([(0.14, 3.64), (0.24, 4.05)], 4, "lantern")
    builder.lathe([(0.31, 4.05), (0.3, 4.08), (0.07, 4.25), (0.03, 4.28), (0.01, 4.42)], 4, "iron")
    builder.box((-0.44, 0.44), (-0.015, 0.015), (3.2, 3.23), "iron")
    for x in (-0.4, 0.4):
        builder.lathe([(0.008, 2.9), (0.008, 3.2)], 4, "iron", (x, 0, 0))
        builder.lathe([(0.07, 2.62), (0.16, 2.76)], 6, "wood", (x, 0, 0))
        add_foliage(builder, (x, 0, 2.72), 0.21, "pink")


def _add_bus_sign(builder: MeshBuilder, radius: float) -> None:
    builder.lathe([(radius, 0), (radius, 0.1), (radius * 0.55, 0.14), (radius * 0.55, 2.95)], 8, "slate")
    builder.box((-0.27, 0.27), (-0.06, -0.035), (2.3, 2.92), "yellow")
    builder.box((-0.27, 0.27), (-0.06, -0.035), (2.08, 2.27), "cream")
    # A bus seen from the front, and three route tags.
    builder.panel((-0.16, 0.16), -0.063, (2.46, 2.82), "navy")
    builder.panel((-0.125, 0.125), -0.066, (2.62, 2.77), "cream")
    for x in (-0.1, 0.1):
        builder.panel((x - 0.035, x + 0.035), -0.063, (2.39, 2.46), "navy")
        builder.panel((x - 0.025, x + 0.025), -0.066, (2.51, 2.555), "cream")
    for x, color in ((-0.16, "red"), (0, "teal"), (0.16, "navy")):
        builder.panel((x - 0.055, x + 0.055), -0.063, (2.125, 2.225), color)


def _add_poster_column(builder: MeshBuilder, radius: float) -> None:
    sides, drum = 20, radius * 0.88
    body = [(radius, 0), (radius, 0.3), (drum, 0.4), (drum, 2.45), (radius, 2.5), (radius, 2.62)]
    roof = [(1.25, 2.68), (1.25, 2.74), (0.85, 2.84), (0.68, 3.04), (0.35, 3.2), (0.08, 3.26), (0.02, 3.5)]
    builder.lathe(body + [(radius * share, z) for share, z in roof], sides, "green")

    def paste(first: int, last: int, bottom: float, top: float, layer: int, material: str) -> None:
        """Wrap paper over the drum, from one of its corners to another."""
        reach = drum + 0.004 * layer
        for corner in range(first, last):
            angles = [math.tau * (each + 0.5) / sides for each in (corner, corner + 1)]
            start, end = ((reach * math.cos(angle), reach * math.sin(angle)) for angle in angles)
            builder.face(
                builder.ring([(*start, bottom), (*end, bottom), (*end, top), (*start, top)]), material
            )

    for row, bottom in enumerate((0.48, 1.45)):
        for place in range(5):
            paper, ink = POSTER_COLORS[(place + 2 * row) % len(POSTER_COLORS)]
            first = 4 * place + row
            paste(first, first + 4, bottom, bottom + 0.92, 1, paper)
            for low, high in POSTER_LAYOUTS[(place + row) % len(POSTER_LAYOUTS)]:
                paste(first + 1, first + 3, bottom + low, bottom + high, 2, ink)
