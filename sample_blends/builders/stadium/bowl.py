"""The terraces, the wall behind them and the boards in front."""

import math
from itertools import cycle, pairwise
from typing import NamedTuple

import bpy
from mathutils import Matrix, Vector

from ..lettering import add_lettering
from ..mesh_builder import MeshBuilder, Span
from .palette import Materials
from .seats import TOE_ROOM, Stand

GANGWAY, PARAPET, BACK_WALL = 1.0, 0.35, 4.0
BOARD_LENGTH, BOARD_HEIGHT = 11.0, 1.1
BOARDS = (("HANIBAL", "navy", "white"), ("UP THE REDS", "white", "red"), ("GO BLUES GO", "gold", "navy"))


class Bowl(NamedTuple):
    corner: Span  # where the front rows would meet
    floor: float
    row_depth: float
    rise: float
    rows: int

    @property
    def back(self) -> float:
        return self.rows * self.row_depth - TOE_ROOM

    @property
    def top(self) -> float:
        return self.floor + (self.rows - 1) * self.rise + BACK_WALL

    def outline(self, behind: float, z: float) -> list[Vector]:
        """So far behind the front row. Each corner has two facets, as it has two wedges of seats."""
        points = []
        for quarter, signs in enumerate(((1, 1), (-1, 1), (-1, -1), (1, -1))):
            x, y = (
                sign * (half + min(behind - 0.01, 0)) for sign, half in zip(signs, self.corner, strict=True)
            )
            for eighth in range(3):
                angle, radius = math.tau * (2 * quarter + eighth) / 8, max(behind, 0.01)
                points.append(Vector((x + radius * math.cos(angle), y + radius * math.sin(angle), z)))
        return points

    def sweep(self, builder: MeshBuilder, profile: list[Span], material: str) -> None:
        """Carry a line of (behind, z) all the way round."""
        for first, second in pairwise([builder.ring(self.outline(*point)) for point in profile]):
            builder.bridge(first, second, material)


def bowl_of(north: Stand, east: Stand) -> Bowl:
    form = north.formation
    corner = east.formation.position[0], form.position[1]
    return Bowl(corner, form.position[2], form.gap[0], form.rise, len(north.places) // form.columns)


def add_bowl(collection: bpy.types.Collection, materials: Materials, bowl: Bowl) -> None:
    builder, front, rail = MeshBuilder(), -GANGWAY, bowl.floor + PARAPET
    steps = [
        ((row + edge) * bowl.row_depth - TOE_ROOM, bowl.floor + row * bowl.rise)
        for row in range(bowl.rows)
        for edge in (0, 1)
    ]
    parapet = [(front - 0.15, 0), (front - 0.15, rail), (front, rail), (front, bowl.floor)]
    bowl.sweep(builder, [*parapet, *steps[1:]], "concrete")
    outside = bowl.back + 0.5
    bowl.sweep(builder, [steps[-1], (bowl.back, bowl.top), (outside, bowl.top), (outside, 0)], "wall")
    builder.to_object("Terraces", collection, materials)
    _add_boards(collection, materials, bowl)


def _add_boards(collection: bpy.types.Collection, materials: Materials, bowl: Bowl) -> None:
    designs = []
    for words, paint, ink in BOARDS:
        builder = MeshBuilder()
        builder.box((0.05 - BOARD_LENGTH / 2, BOARD_LENGTH / 2 - 0.05), (0, 0.1), (0, BOARD_HEIGHT), paint)
        sign = add_lettering(collection, words, (0, -0.01, 0.22), 0.95, materials[ink])
        designs.append((builder.to_object("Board", collection, materials), sign))
    next_design = cycle(designs)
    for side in range(4):
        along, away = bowl.corner[:: -1 if side % 2 else 1]
        count = int(2 * (along - GANGWAY) / BOARD_LENGTH)
        for number in range(count):
            place = ((number - (count - 1) / 2) * BOARD_LENGTH, away - GANGWAY - 0.5, 0)
            for part in next(next_design):
                copy = part.copy()
                copy.matrix_basis = (
                    Matrix.Rotation(side * math.pi / 2, 4, "Z")
                    @ Matrix.Translation(place)
                    @ part.matrix_basis
                )
                collection.objects.link(copy)
    bpy.data.batch_remove([part for design in designs for part in design])
