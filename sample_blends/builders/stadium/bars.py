"""Posts, struts and cords."""

from mathutils import Vector

from ..mesh_builder import MeshBuilder


def add_bar(builder: MeshBuilder, start: Vector, end: Vector, half_width: float, material: str) -> None:
    facing = (end - start).to_track_quat("Z", "Y")
    corners = [Vector((x, y, 0)) * half_width for x, y in ((1, 1), (-1, 1), (-1, -1), (1, -1))]
    builder.extrude([start + facing @ corner for corner in corners], end - start, material)
