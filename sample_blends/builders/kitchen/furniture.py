"""What stands on the open floor: a table, a chair, a tin and a robot vacuum cleaner."""

import math

import bpy

from ..mesh_builder import MeshBuilder
from ..scene_files import Entry, bounds_of
from .palette import Materials
from .shapes import add_rod
from .units import rounded

# Shares of its obstacle's radius and height.
TURNED_LEG = ((0.8, 0), (1, 0.03), (0.75, 0.07), (1.15, 0.66), (0.8, 0.7), (1.25, 0.74), (1.25, 1))


def build_furniture(
    collection: bpy.types.Collection, materials: Materials, obstacles: dict[str, Entry]
) -> dict[str, bpy.types.Object]:
    """Return the models, by the obstacle that each stands for."""
    models = {}
    for name, post in obstacles.items():
        if "center" in post:
            add = {"Tin": _tin, "Vacuum body": _vacuum}.get(name, _leg)
            add(builder := MeshBuilder(), post["radius"], post["heights"][1])
            models[name] = rounded(builder.to_object(f"{name} model", collection, materials), 0.02)
            models[name].location = (*post["center"], 0)
    builder, wall = MeshBuilder(), bounds_of(obstacles["Room"])[0][1]
    (x, _), (south, north), top = _extent(obstacles, "Table")
    builder.box((x - 0.7, wall), (south - 0.7, north + 0.7), (top, top + 0.35), "wood")
    builder.box((x - 0.2, wall), (south - 0.2, north + 0.2), (top - 0.8, top), "wood")
    (back, front), (south, north), top = _extent(obstacles, "Chair")
    builder.box((back - 0.3, front + 0.3), (south - 0.3, north + 0.3), (top, top + 0.3), "red")
    for y in (south, north):
        add_rod(builder, [(back, y, top), (back - 0.5, y, top + 4.4)], (0.19, 0.15), "wood", 12)
        add_rod(builder, [(back, y, 2.4), (front, y, 2.4)], (0.09, 0.09), "wood", 12)
    for rise in (2.2, 3.5):
        x = back - rise / 8.4
        builder.box((x - 0.13, x + 0.02), (south, north), (top + rise, top + rise + 0.7), "wood")
    rounded(builder.to_object("Table and chair", collection, materials))
    return models


def _extent(
    obstacles: dict[str, Entry], piece: str
) -> tuple[tuple[float, float], tuple[float, float], float]:
    legs = [post for name, post in obstacles.items() if name.startswith(f"{piece} leg")]
    return *bounds_of({"polygon": [leg["center"] for leg in legs]}), legs[0]["heights"][1]


def _leg(builder: MeshBuilder, radius: float, height: float) -> None:
    builder.lathe([(wide * radius, tall * height) for wide, tall in TURNED_LEG], 20, "wood")


def _tin(builder: MeshBuilder, radius: float, height: float) -> None:
    bands = (
        (0, 0.06, "steel"),
        (0.06, 0.38, "red"),
        (0.38, 0.66, "enamel"),
        (0.66, 0.94, "red"),
        (0.94, 1, "steel"),
    )
    for low, high, paint in bands:
        wide = radius * (1 if paint == "steel" else 0.97)
        builder.lathe([(wide, low * height), (wide, high * height)], 32, paint)


def _vacuum(builder: MeshBuilder, radius: float, height: float) -> None:
    """It is the same all round, so it need not turn with its path."""
    builder.lathe([(0.9 * radius, 0.01), (radius, 0.12), (radius, 0.6 * height)], 48, "black")
    builder.lathe([(0.97 * radius, 0.6 * height), (0.97 * radius, 0.82 * height)], 48, "enamel")
    builder.lathe([(0.7 * radius, 0.8 * height), (0.7 * radius, 0.84 * height)], 48, "steel")
    builder.lathe([(0.28 * radius, 0.8 * height), (0.28 * radius, height)], 24, "black")
    for step in range(12):
        x, y = (0.99 * radius * part(math.tau * step / 12) for part in (math.cos, math.sin))
        builder.lathe([(0.035, 0.4 * height), (0.035, 0.5 * height)], 6, "lamp", (x, y, 0))
