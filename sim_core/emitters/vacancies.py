"""Finds, for one newborn agent after another, the nearest position at which its body touches nobody's."""

import math
from typing import NamedTuple

import numpy as np

from ..base import jit
from ..base.arrays import Bools, Floats, Ints
from ..base.columns import NONE
from ..base.plane_geometry import norm
from ..environment.geometry.walls import THICKNESS, Walls, gather_walls
from ..spatial.capsules import distance_between, segment_at, shifted
from ..spatial.grid import QUERY_BUFFER_SIZE, STOREY_HEIGHT, Grid, query_grid

_TOLERANCE = 1e-6  # metres by which bodies that only touch may seem to overlap
_MARGIN = 1.05  # times the sum of two radii, that one which is moved keeps from the others
_SEATED = 0.65  # times that sum, at which round bodies of an arrangement stay: real queues press to 0.68


class CrowdBodies(NamedTuple):
    """All agents' bodies. One that is not placed yet is in nobody's way."""

    position: Floats
    spines: Floats  # n x 4, from its position
    radius: Floats
    reach: Floats
    height: Floats
    is_aloft: Bools
    emitter: Ints
    holder: Ints  # the row of one whose body it may be born in, or NONE
    is_arranged: Bools  # it is round, and is being born at a position that the artist chose
    is_placed: Bools
    is_enclosed: Bools  # by a moving obstacle, whose walls it may therefore cross


class VacancySearch(NamedTuple):
    rows: Ints
    spans: Ints  # for each row, the first of its positions and the one after its last
    positions: Floats
    spacing: float  # from others of its emitter
    is_moving: bool  # False while each is tried at its own position
    keeps_in_sight: bool  # no wall may lie between its own position and the new one


class _Cells(NamedTuple):
    """The placed bodies as a linked list for each cell of a grid that wraps round."""

    size: float
    latest: Ints
    earlier: Ints


@jit.kernel()
def have_neighbours(grid: Grid, positions: Floats, reach: Floats) -> Bools:
    """Returns, for agents that are in the grid, whether any other is within their reach."""
    found, slots = np.empty(len(positions), np.bool_), np.empty(QUERY_BUFFER_SIZE, np.uint32)
    for row in range(len(positions)):
        x, y, z = positions[row, 0], positions[row, 1], positions[row, 2]
        found[row] = query_grid(grid, x, y, z, reach[row], slots) > 1
    return found


@jit.kernel()
def take_vacancies(crowd: CrowdBodies, walls: Walls, search: VacancySearch) -> None:
    """Moves each row to the nearest of its positions that has room, if any, and marks it as placed."""
    side, size = int(math.sqrt(2 * len(crowd.radius))) + 4, search.spacing
    for row in range(len(crowd.radius)):
        size = max(size, 2 * _MARGIN * crowd.reach[row])
    cells = _Cells(size, np.full((side, side), NONE), np.empty(len(crowd.radius), np.int64))
    for row in range(len(crowd.radius)):
        if crowd.is_placed[row]:
            _add_to_cell(cells, crowd.position[row], row)
    # A position that was too tight for a round body is not tried again for a larger one.
    too_large, near_walls = np.full(len(search.positions), math.inf), np.empty(walls.max_gathered, np.int64)
    for entry in range(len(search.rows)):
        row, best, least = search.rows[entry], NONE, math.inf
        origin = crowd.position[row]
        for index in range(search.spans[entry, 0], search.spans[entry, 1]):
            position = search.positions[index]
            x, y, z = position[0] - origin[0], position[1] - origin[1], position[2] - origin[2]
            distance = x**2 + y**2 + z**2
            if distance >= least or crowd.radius[row] >= too_large[index]:
                continue
            if _overlaps_body(crowd, cells, search, row, position):
                if crowd.reach[row] == crowd.radius[row]:
                    too_large[index] = crowd.radius[row]
            elif crowd.is_aloft[row] or not _overlaps_wall(crowd, walls, search, row, position, near_walls):
                best, least = index, distance
        if best != NONE:
            for axis in range(3):
                origin[axis] = search.positions[best, axis]
            crowd.is_placed[row] = True
            _add_to_cell(cells, origin, row)


@jit.helper
def _add_to_cell(cells: _Cells, position: Floats, row: int) -> None:
    side = len(cells.latest)
    across, along = math.floor(position[0] / cells.size) % side, math.floor(position[1] / cells.size) % side
    cells.earlier[row], cells.latest[across, along] = cells.latest[across, along], row


@jit.large_helper
def _overlaps_body(
    crowd: CrowdBodies, cells: _Cells, search: VacancySearch, row: int, position: Floats
) -> bool:
    side, spine = len(cells.latest), shifted(segment_at(crowd.spines, row), position[0], position[1])
    across, along = math.floor(position[0] / cells.size), math.floor(position[1] / cells.size)
    for around in range(9):
        other = cells.latest[(across + around // 3 - 1) % side, (along + around % 3 - 1) % side]
        while other != NONE:
            there, rise = crowd.position[other], _vertical_gap(crowd, row, position[2], other)
            apart = norm(norm(there[0] - position[0], there[1] - position[1]), rise)
            if apart < search.spacing and crowd.emitter[other] == crowd.emitter[row]:
                return True
            if apart < _MARGIN * (crowd.reach[row] + crowd.reach[other]) and other != crowd.holder[row]:
                level = distance_between(spine, shifted(segment_at(crowd.spines, other), there[0], there[1]))
                unmoved_share = _SEATED if crowd.is_arranged[row] and crowd.is_arranged[other] else 1.0
                share = _MARGIN if search.is_moving else unmoved_share
                needed = (crowd.radius[row] + crowd.radius[other]) * share
                if norm(level, rise) < needed - _TOLERANCE:
                    return True
            other = cells.earlier[other]
    return False


@jit.helper
def _vertical_gap(crowd: CrowdBodies, row: int, height: float, other: int) -> float:
    """Returns the height between two bodies' cores: a sphere's centre, or the axis of one that stands."""
    its_height = crowd.position[other, 2]
    if not (crowd.is_aloft[row] or crowd.is_aloft[other]):
        return 0.0 if abs(its_height - height) < STOREY_HEIGHT else math.inf
    radius, its_radius = crowd.radius[row], crowd.radius[other]
    top = height + max(crowd.height[row] - radius, radius)
    its_top = its_height + max(crowd.height[other] - its_radius, its_radius)
    return max(height + radius - its_top, its_height + its_radius - top, 0.0)


@jit.large_helper
def _overlaps_wall(
    crowd: CrowdBodies, walls: Walls, search: VacancySearch, row: int, position: Floats, near_walls: Ints
) -> bool:
    """Whether the body would overlap a wall there, or cross one on its way if it must keep in sight."""
    origin, radius = crowd.position[row], crowd.radius[row]
    spine = shifted(segment_at(crowd.spines, row), position[0], position[1])
    # A round body that the artist has put against a still wall stays there.
    first = 0 if search.is_moving or crowd.reach[row] > radius else walls.first_movable
    for wall in near_walls[: gather_walls(walls, position[0], position[1], position[2], near_walls)]:
        gap = distance_between(spine, segment_at(walls.segments, wall)) - walls.segments[wall, THICKNESS]
        if wall >= first and gap < radius - _TOLERANCE:
            return True
    last = walls.first_movable if crowd.is_enclosed[row] else len(walls.segments)
    path = origin[0], origin[1], position[0], position[1]
    for end in range(2 if search.keeps_in_sight else 0):
        at = origin if end == 0 else position
        for wall in near_walls[: gather_walls(walls, at[0], at[1], at[2], near_walls)]:
            line = segment_at(walls.segments, wall)
            if wall < last and distance_between(path, line) == 0:
                return True
    return False
