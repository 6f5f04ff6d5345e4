"""The grass, its markings, the goals and the ball. Markings have the sizes that the laws of the game give."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import bmesh
import bpy
from mathutils import Vector

from ..mesh_builder import MeshBuilder, Span
from .bars import add_bar
from .palette import Materials, stadium_materials

STRIPES, LINE, CIRCLE, SPOT = 18, 0.12, 9.15, 11.0
AREAS = ((16.5, 20.16), (5.5, 9.16))  # depth, and half the width
GOAL_HALF_WIDTH, GOAL_HEIGHT, GOAL_DEPTH, MESH = 3.66, 2.44, 2.0, 0.25
# Far larger than life, or it would be lost in a wide shot.
BALL_RADIUS = 0.3


def add_pitch(collection: bpy.types.Collection, materials: Materials, length: float, width: float) -> None:
    builder, x, y = MeshBuilder(), length / 2, width / 2
    builder.box((-3 * x, 3 * x), (-4 * y, 4 * y), (-0.2, -0.01), "verge")
    for stripe in range(STRIPES):
        span = (length * stripe / STRIPES - x, length * (stripe + 1) / STRIPES - x)
        builder.box(span, (-y, y), (-0.1, 0), "grass" if stripe % 2 else "pale grass")
    lines: list[list[Span]] = [
        [(-x, -y), (x, -y), (x, y), (-x, y), (-x, -y)],
        [(0, -y), (0, y)],
        _arc(0, CIRCLE, math.pi),
    ]
    for end in (-1, 1):
        marks = [[(x, -half), (x - depth, -half), (x - depth, half), (x, half)] for depth, half in AREAS]
        marks += [
            _arc(x - SPOT, CIRCLE, math.acos((AREAS[0][0] - SPOT) / CIRCLE)),
            _arc(x - SPOT, 0.07, math.pi),
        ]
        lines += [[(end * along, across) for along, across in mark] for mark in marks]
        _add_goal(builder, end * x, end * (x + GOAL_DEPTH))
    for number, line in enumerate(lines):
        _add_line(builder, line, 0.002 + 0.0004 * number)
    builder.to_object("Pitch", collection, materials)


def build_ball(name: str, collection: bpy.types.Collection) -> bpy.types.Object:
    """Its middle is its origin, as it is the agent's position."""
    mesh, materials = bpy.data.meshes.new(name), stadium_materials()
    editable: Any = bmesh.new()
    bmesh.ops.create_icosphere(editable, subdivisions=3, radius=BALL_RADIUS)
    for face in editable.faces:
        face.material_index = any(len(corner.link_edges) == 5 for corner in face.verts)
    editable.to_mesh(mesh)
    editable.free()
    mesh.shade_smooth()
    for key in ("white", "black"):
        mesh.materials.append(materials[key])
    ball = bpy.data.objects.new(name, mesh)
    collection.objects.link(ball)
    return ball


def _arc(middle: float, radius: float, half_angle: float) -> list[Span]:
    """It bulges towards -X."""
    angles = (half_angle * (step / 24 - 1) for step in range(49))
    return [(middle - radius * math.cos(angle), radius * math.sin(angle)) for angle in angles]


def _add_line(builder: MeshBuilder, points: Sequence[Span], z: float) -> None:
    """Lines that cross need heights of their own, or the crossing renders black."""
    for start, end in pairwise(Vector((x, y, z)) for x, y in points):
        way = (end - start).normalized() * LINE / 2
        left = Vector((-way.y, way.x, 0))
        builder.face(builder.ring((start - left, end - left, end + left, start + left)), "white")


def _add_goal(builder: MeshBuilder, line: float, back: float) -> None:
    def frame(x: float) -> list[Vector]:
        corners = ((-1, 0), (-1, 1), (1, 1), (1, 0))
        return [Vector((x, side * GOAL_HALF_WIDTH, up * GOAL_HEIGHT)) for side, up in corners]

    def steps(start: Vector, end: Vector) -> list[Vector]:
        count = round((end - start).length / MESH)
        return [start.lerp(end, step / count) for step in range(count + 1)]

    mouth, rear = frame(line), frame(back)
    for start, end in pairwise(mouth):
        add_bar(builder, start, end, 0.06, "white")
    panels = [(mouth[side], mouth[side + 1], rear[side + 1], rear[side]) for side in range(3)]
    for first, second, third, fourth in (*panels, rear):
        for one, other in (((first, second), (fourth, third)), ((first, fourth), (second, third))):
            for start, end in zip(steps(*one), steps(*other), strict=True):
                add_bar(builder, start, end, 0.008, "white")
