"""Reads furniture as one mesh, and has the core find its seats."""

from collections.abc import Iterable, Sequence

import numpy as np
from bpy.types import Object

from ....sim_core.base import cache
from ....sim_core.base.arrays import Floats
from ....sim_core.base.errors import HanibalError
from ....sim_core.furniture.edges import HIGHEST, LOWEST
from ....sim_core.furniture.seats import Seats, find_seats
from ....sim_core.scene.model import Mesh
from ...blender.geometry import Geometry, merge_geometry
from ..common.place_objects import PlaceParts
from .shapes import ShapeReader, rounded

_MOST_CACHED = 1_000
_found: dict[bytes, Seats] = {}  # by a digest of all that they were found from, the latest last


def furniture_geometry(parts: Iterable[Object], reader: ShapeReader) -> tuple[Geometry, Floats]:
    """Returns the objects as one mesh in metres, and for each triangle the heading of its object's -Y."""
    pieces = [piece for part in parts for piece in reader.pieces(part)]
    pieces = [(mesh, matrix) for mesh, matrix in pieces if np.isfinite(mesh.vertices).all()]
    whole = merge_geometry([Geometry.of_points(np.zeros((0, 3))), *(mesh for mesh, _ in pieces)])
    fronts = [np.arctan2(matrix[1, 0], matrix[0, 0]) - np.pi / 2 for _, matrix in pieces]
    counts = [len(mesh.triangles) for mesh, _ in pieces]
    return whole.with_vertices(rounded(whole.vertices * reader.metres)), np.repeat(fronts, counts)


def seats_in(
    parts: PlaceParts, reader: ShapeReader, label: str, spacing: float | None = None, flip: bool = False
) -> Seats:
    """Returns the seats of some furniture. If it has none, raises an error that starts with `label`."""
    furniture, fronts = furniture_geometry(parts.furniture, reader)
    around, _ = furniture_geometry(parts.neighbours, reader)
    sources = (furniture.vertices, furniture.triangles, fronts, around.vertices, around.triangles)
    key = cache.digest_of(*sources, spacing or 0, flip)
    if (seats := _found.pop(key, None)) is None:
        mesh, surroundings = Mesh(furniture.vertices, furniture.triangles), around.vertices[around.triangles]
        try:
            seats = find_seats(mesh, surroundings, fronts=fronts, spacing=spacing, flip=flip)
        except HanibalError as error:
            raise HanibalError(f"{label}: {error}") from None
    _found[key] = seats
    if len(_found) > _MOST_CACHED:
        del _found[next(iter(_found))]
    if not len(seats.points):
        raise HanibalError(f"{label}: no seat was found. {_why_no_seat(furniture, parts.furniture)}")
    return seats


def _why_no_seat(furniture: Geometry, parts: Sequence[Object]) -> str:
    by_hand = "place a Seat by hand"
    if not len(furniture.triangles):
        return f'"{parts[0].name}" has no faces. Give it some, or {by_hand}.'
    height = np.ptp(furniture.vertices[:, 2])
    rule = f"A seat is a level surface {LOWEST:g} to {HIGHEST:g} m up, with room for legs and a body"
    if not LOWEST <= height <= 2.5:
        return (
            f"{rule}, and this is {height:.3g} m tall. Check its scale and the scene's units, or {by_hand}."
        )
    return f"{rule}; a high and wide one is taken for a table. Include all its parts, or {by_hand}."
