"""The room and what stands along its back wall: a fridge, a sink, drawers and an oven."""

from typing import Any

import bpy

from ..mesh_builder import MeshBuilder, Span
from ..scene_files import Entry, bounds_of
from .palette import Materials
from .shapes import add_rod

PLINTH, WORKTOP, DEPTH, CEILING = 0.9, 8.6, 5.5, 25.0
OVERHANG = 0.45  # of the doors, beyond the plinth
FRIDGE, SINK, DRAWERS, OVEN = (-10, -4.9), (-4.8, 0.6), (0.6, 4.4), (4.4, 10)


def add_room(collection: bpy.types.Collection, materials: Materials, room: Entry) -> None:
    """It is open towards the camera and above, which lets the daylight in."""
    (west, east), (south, plinth) = bounds_of(room)
    builder, back = MeshBuilder(), plinth + DEPTH
    builder.box((west - 20, east + 20), (south - 30, back), (-0.2, 0), "floor")
    builder.box((west - 20, east + 20), (back, back + 1), (0, CEILING), "wall")
    builder.box((SINK[0], east), (back - 0.1, back), (WORKTOP, WORKTOP + 5), "splashback")
    for x, inwards in ((west, 1), (east, -1)):
        builder.box((x - inwards * 0.15, x - inwards), (south - 6, back), (0, CEILING), "wall")
        builder.box((x, x - inwards * 0.15), (south - 6, back), (0, PLINTH), "enamel")
    builder.to_object("Floor and walls", collection, materials)
    for name, add in (("Fridge", _fridge), ("Sink", _sink), ("Drawers", _drawers), ("Oven", _oven)):
        add(builder := MeshBuilder())
        rounded(builder.to_object(name, collection, materials)).location.y = plinth - OVERHANG


def rounded(obj: bpy.types.Object, width: float = 0.05) -> bpy.types.Object:
    mesh: Any = obj.data
    mesh.shade_smooth()
    bevel: Any = obj.modifiers.new("Bevel", "BEVEL")
    bevel.width, bevel.segments, bevel.angle_limit, bevel.harden_normals = width, 2, 1.0, True
    return obj


def _base(builder: MeshBuilder, x: Span, material: str = "plinth") -> None:
    builder.box(x, (OVERHANG, DEPTH), (0, PLINTH), material)


def _worktop(builder: MeshBuilder, x: Span, material: str = "wood") -> None:
    builder.box(x, (-0.2, DEPTH + OVERHANG), (WORKTOP - 0.4, WORKTOP), material)


def _panelled(builder: MeshBuilder, x: Span, z: Span) -> None:
    (left, right), (low, high), rail = (x[0] + 0.04, x[1] - 0.04), (z[0] + 0.04, z[1] - 0.04), 0.42
    builder.box((left + 0.1, right - 0.1), (0.1, 0.2), (low + 0.1, high - 0.1), "door")
    for stile in ((left, left + rail), (right - rail, right)):
        builder.box(stile, (0, 0.2), (low, high), "door")
    for across in ((low, low + rail), (high - rail, high)):
        builder.box((left + rail, right - rail), (0, 0.2), across, "door")


def _handle(builder: MeshBuilder, x: Span, z: Span, material: str) -> None:
    ends = [(x[0], 0.1, z[0]), (x[0], -0.35, z[0]), (x[1], -0.35, z[1]), (x[1], 0.1, z[1])]
    for first in range(3):
        add_rod(builder, ends[first : first + 2], [0.1 if first == 1 else 0.06] * 2, material, 10)


def _fridge(builder: MeshBuilder) -> None:
    left, right = FRIDGE
    _base(builder, FRIDGE, "black")
    for slat in range(4):
        builder.box((left + 0.3, right - 0.3), (0.38, 0.5), (0.12 + 0.19 * slat, 0.22 + 0.19 * slat), "steel")
    builder.box((left + 0.05, right - 0.05), (0.5, DEPTH), (PLINTH, 17), "enamel")
    for door, grip in (((PLINTH, 6), (3.2, 5.4)), ((6.15, 17), (6.8, 10))):
        builder.box((left + 0.05, right - 0.05), (-0.1, 0.45), door, "enamel")
        _handle(builder, (right - 0.6,) * 2, grip, "steel")
    for x, z, paint in ((-8.4, 4.4, "red"), (-7.3, 3.3, "yellow"), (-8.1, 8.5, "blue"), (-6.9, 9.6, "red")):
        add_rod(builder, [(x, -0.2, z), (x, 0, z)], (0.24, 0.24), paint, 16)


def _sink(builder: MeshBuilder) -> None:
    """One door is missing, which shows the trap that drips."""
    (left, right), middle, apron = SINK, sum(SINK) / 2, 6.3
    _base(builder, SINK)
    for side in ((left, left + 0.2), (right - 0.2, right)):
        builder.box(side, (0.2, DEPTH), (PLINTH, WORKTOP - 0.4), "inside")
    builder.box((left + 0.2, right - 0.2), (0.2, DEPTH), (PLINTH, PLINTH + 0.2), "inside")
    builder.box((left + 0.2, right - 0.2), (3.2, DEPTH), (PLINTH + 0.2, apron), "inside")
    _panelled(builder, (left, middle), (PLINTH, apron))
    _handle(builder, (middle - 0.25,) * 2, (4.4, 5.6), "brass")
    trap = [
        (-1.4, 4.2),
        (-1.4, 3.2),
        (-1.3, 2.85),
        (-1, 2.7),
        (-0.7, 2.85),
        (-0.6, 3.2),
        (-0.6, 3.7),
        (-0.5, 3.95),
    ]
    pipe = [(-1.4, 1.4, apron), *((x, 1.4, z) for x, z in trap), (-0.3, 1.9, 4.1), (-0.3, 3.3, 4.1)]
    add_rod(builder, pipe, [0.21] * len(pipe), "steel", 12)
    bottle = ((0.4, 0), (0.4, 1.3), (0.15, 1.75), (0.15, 1.9))
    for foot, paint in (((-0.1, 0.8, PLINTH + 0.2), "yellow"), ((-1.9, 1, PLINTH + 0.2), "blue")):
        builder.lathe([(0.8 * wide, 0.8 * tall) for wide, tall in bottle], 16, paint, foot)
        builder.lathe([(0.15, 1.5), (0.15, 1.75)], 16, "red", foot)
    builder.box(SINK, (-0.3, 4.2), (apron, apron + 0.4), "enamel")
    for x, y in ((SINK, (-0.3, 0)), ((left, left + 0.3), (0, 4.2)), ((right - 0.3, right), (0, 4.2))):
        builder.box(x, y, (apron + 0.4, WORKTOP + 0.05), "enamel")
    builder.box(SINK, (4.2, DEPTH + OVERHANG), (apron, WORKTOP + 0.05), "enamel")
    spout = ((4.8, 0), (4.8, 2.2), (4.6, 2.8), (4, 3.1), (3.4, 2.8), (3.2, 2.2))
    add_rod(builder, [(middle, y, WORKTOP + z) for y, z in spout], [0.15] * len(spout), "brass", 12)


def _drawers(builder: MeshBuilder) -> None:
    middle = sum(DRAWERS) / 2
    _base(builder, DRAWERS)
    _worktop(builder, DRAWERS)
    builder.box(DRAWERS, (0.2, DEPTH), (PLINTH, WORKTOP - 0.4), "plinth")
    for z in ((PLINTH, 3.6), (3.6, 6.3), (6.3, WORKTOP - 0.4)):
        _panelled(builder, DRAWERS, z)
        _handle(builder, (middle - 0.6, middle + 0.6), (sum(z) / 2,) * 2, "brass")


def _oven(builder: MeshBuilder) -> None:
    left, right = OVEN[0] + 0.05, OVEN[1] - 0.05
    _base(builder, OVEN, "black")
    _worktop(builder, OVEN, "black")
    builder.box((left, right), (0.2, DEPTH), (PLINTH, WORKTOP - 0.4), "black")
    for z in ((PLINTH, 1.9), (2, 6.7), (6.8, WORKTOP - 0.4)):
        builder.box((left, right), (0, 0.2), z, "enamel")
    builder.box((left + 0.5, right - 0.5), (-0.04, 0.1), (2.4, 5.6), "black")
    builder.box((left + 0.85, right - 0.85), (-0.06, 0.1), (2.75, 5.25), "oven")
    for shelf in (3.4, 4.4):
        builder.box((left + 0.85, right - 0.85), (-0.08, 0.1), (shelf, shelf + 0.06), "black")
    _handle(builder, (left + 0.6, right - 0.6), (6.15, 6.15), "steel")
    for knob in range(5):
        x = left + 0.85 + 0.95 * knob
        add_rod(builder, [(x, -0.3, 7.5), (x, 0.1, 7.5)], (0.22, 0.26), "black", 16)
    builder.lathe(
        [(1, 0), (1.05, 1.3), (0.4, 1.6), (0.15, 1.62), (0.2, 1.9)], 24, "red", (left + 1.6, 1.6, WORKTOP)
    )
