"""Tests points and straight moves against walls."""

import math

import numpy as np

from ..base import jit
from ..base.arrays import Floats, Ints
from ..base.plane_geometry import norm
from ..environment.geometry.walls import THICKNESS, Walls, gap_to_wall, gather_walls, least_gap_along
from ..spatial.bvh import Vector


@jit.large_helper
def is_line_clear(walls: Walls, near: Ints, start: Vector, move: Vector, clearance: float) -> bool:
    """Returns whether a straight move of any length keeps `clearance` from all walls."""
    pieces = int(norm(move[0], move[1]) / (1.6 * walls.reach)) + 1
    dx, dy, segments = move[0] / pieces, move[1] / pieces, walls.segments
    for piece in range(pieces):
        x, y = start[0] + (piece + 0.5) * dx, start[1] + (piece + 0.5) * dy
        for wall in near[: gather_walls(walls, x, y, start[2] + (piece + 0.5) * move[2] / pieces, near)]:
            margin = clearance + segments[wall, THICKNESS]
            off_x = abs(segments[wall, 0] + segments[wall, 2] - 2 * x) - abs(
                segments[wall, 0] - segments[wall, 2]
            )
            off_y = abs(segments[wall, 1] + segments[wall, 3] - 2 * y) - abs(
                segments[wall, 1] - segments[wall, 3]
            )
            if max(off_x - abs(dx), off_y - abs(dy)) > 2 * margin:
                continue
            if least_gap_along(segments, wall, x - dx / 2, y - dy / 2, dx, dy) < max(clearance, 1e-9):
                return False
    return True


@jit.large_helper
def clearance_at(walls: Walls, near: Ints, point: Vector, enough: float) -> float:
    for wall in near[: gather_walls(walls, point[0], point[1], point[2], near)]:
        enough = min(enough, gap_to_wall(walls.segments, wall, point[0], point[1]))
    return enough


@jit.kernel()
def probe_walls(walls: Walls, starts: Floats, vectors: Floats, skipped: float) -> Floats:
    """Returns a row for each straight move, which must be within the walls' reach.

    It holds the gap to the nearest wall at the move's end, the metres to the last wall that it crosses, and
    how many it crosses after the first `skipped` metres.
    """
    found, near = np.zeros((len(starts), 3)), np.empty(walls.max_gathered, np.int64)
    for row in range(len(starts)):
        x, y, z, dx, dy = starts[row, 0], starts[row, 1], starts[row, 2], vectors[row, 0], vectors[row, 1]
        found[row, 0] = clearance_at(walls, near, (x + dx, y + dy, z), walls.reach)
        length = max(norm(dx, dy), 1e-9)
        for wall in near[: gather_walls(walls, x, y, z, near)]:
            segment = walls.segments[wall]
            ahead = ((segment[0] - x) * dx + (segment[1] - y) * dy) / length
            left = ((segment[1] - y) * dx - (segment[0] - x) * dy) / length
            end_left = ((segment[3] - y) * dx - (segment[2] - x) * dy) / length
            first = second = -1.0
            if abs(left) < segment[THICKNESS]:
                half = math.sqrt(segment[THICKNESS] ** 2 - left * left)
                first, second = ahead - half, ahead + half
            elif (left > 0) != (end_left > 0):
                end_ahead = ((segment[2] - x) * dx + (segment[3] - y) * dy) / length
                first = ahead + (end_ahead - ahead) * left / (left - end_left)
            for metres in (first, second):
                if 0 < metres <= length:
                    found[row, 1] = max(found[row, 1], metres)
                    found[row, 2] += metres > skipped
    return found
