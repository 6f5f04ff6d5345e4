"""Finds where a crowd can walk on a floor, where it can come and go, and where there is room to chat."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from mathutils.bvhtree import BVHTree

from ....sim_core.base import random_numbers
from ....sim_core.base.arrays import Bools, Floats, Ints, connected_groups, repeat_indices
from ....sim_core.base.vectors import left_of, xy_lengths
from ....sim_core.emitters.clearance import clear_of_walls
from ....sim_core.scene_file.common.text import Document
from ....sim_core.simulation.compiled_scene import compile_scene
from ....sim_core.simulation.loading import build_scene
from ....sim_core.spatial.radius_search import RadiusSearch
from ....sim_core.spatial.spacing import select_spaced
from ....sim_core.world.world import World
from ...blender.geometry import Geometry, merge_geometry

# All lengths are in metres.
WAY_RADIUS = 1.0
_BODY_RADIUS = 0.2
_SECOND_AREA = 0.5  # A part of the floor that is cut off is used if it has this share of the largest.
_ROOM = 0.85  # a share of the floor
_ABOVE, _BELOW = 0.4, 1.5  # how far from a point its floor is looked for
_RIM_PITCH, _INSET = 0.3, 0.7
_BEYOND = (0.4, 1.5, 4.0, 10.0, 25.0)  # There is no floor at these distances past a way out.
_OPEN_FOR, _RAY_HEIGHTS, _RAY_SIDES = 2.2, (0.45, 0.9, 1.4), (-0.25, 0.25)
_WAYS_APART = 5.0
_CHAT_ROOM, _CHATS_APART = 1.7, 5.0


class Surface:
    """Some geometry, ready for rays."""

    def __init__(self, parts: list[Geometry]) -> None:
        whole = merge_geometry(parts)
        self._tree: Any = BVHTree.FromPolygons(whole.vertices.tolist(), whole.triangles.tolist())

    def is_hit(self, starts: Floats, directions: Floats, metres: float) -> Bools:
        rays = zip(starts.tolist(), np.broadcast_to(directions, starts.shape).tolist(), strict=True)
        return np.array([self._tree.ray_cast(*ray, metres)[0] is not None for ray in rays], bool)

    def is_under(self, points: Floats, above: float = _ABOVE, below: float = _BELOW) -> Bools:
        """Returns which points have the surface at most so far above or below them."""
        return self.is_hit(points + np.array([0, 0, above]), np.array([0, 0, -1.0]), above + below)


class Squares(NamedTuple):
    """Level squares that together cover the floor where people can walk."""

    centers: Floats
    sides: Floats

    @property
    def area(self) -> float:
        return float((self.sides**2).sum())


class FloorPlan:
    """The walkable part of some floors, among the rest of the set."""

    def __init__(self, environment: Document, floor: Surface) -> None:
        """`environment` has the keys of a scene file for the ground and the obstacles."""
        document = environment | {"frames": 1, "emitter": [{"brain": "idle", "count": 0}]}
        self._world = World(compile_scene(build_scene(document, Path())).entity_index)
        self.squares = self._walkable_squares(floor)

    def _walkable_squares(self, floor: Surface) -> Squares:
        """Returns the largest connected parts of the floor, which leaves out the insides of houses."""
        terrain, planner = self._world.terrain, self._world.nav_layers[0].planner
        for graph, fits, _ in planner.locate_nodes(np.zeros((1, 3)), _BODY_RADIUS) if terrain else ():
            assert terrain
            starts = repeat_indices(np.diff(graph.first_edge))[0]
            part = connected_groups(np.column_stack([starts, graph.edge_ends])[fits], len(graph.positions))
            rows = np.unique(starts[fits])
            rows = rows[floor.is_under(graph.positions[rows], below=_ABOVE)]
            snapped, is_buried = terrain.snap_to_floor(graph.positions[rows])
            # The underside of a thick floor snaps to its top.
            is_top = np.abs(snapped[:, 2] - graph.positions[rows, 2]) < _ABOVE
            rows, is_buried = rows[is_top], is_buried[is_top]
            # A solid round nearly all of the floor is a room.
            is_room = len(rows) and np.average(is_buried, weights=graph.sides[rows] ** 2) > _ROOM
            rows = rows if is_room else rows[~is_buried]
            areas = np.bincount(part[rows], graph.sides[rows] ** 2)
            rows = rows[areas[part[rows]] >= _SECOND_AREA * areas.max(initial=0)]
            cells = repeat_indices(np.diff(graph.first_node))[0][rows]
            return Squares(
                np.column_stack([graph.squares[cells, :2], graph.positions[rows, 2]]), graph.sides[rows]
            )
        return Squares(np.zeros((0, 3)), np.zeros(0))

    def ways_out(
        self, count: int, ground: Surface, scenery: Surface, are_seen: Callable[[Floats], Bools]
    ) -> Floats:
        """Returns up to so many points, far apart, at which the floor ends and nothing bars the way.

        They are out of the camera's sight, if at least two can be.
        """
        points, outwards = self._rim()
        for metres in _BEYOND:
            is_open = ~ground.is_under(points + outwards * (_INSET + metres), _BELOW, 1000)
            points, outwards = points[is_open], outwards[is_open]
        for height in _RAY_HEIGHTS:
            for side in _RAY_SIDES:
                starts = points + side * left_of(outwards) + np.array([0, 0, height])
                is_open = ~scenery.is_hit(starts, outwards, _OPEN_FOR)
                points, outwards = points[is_open], outwards[is_open]
        hidden = _far_apart(points[~are_seen(points)], count)
        return hidden if len(hidden) > 1 else _far_apart(points, count)

    def _rim(self) -> tuple[Floats, Floats]:
        """Returns walkable points just inside the ground's edges, each with the direction to its edge."""
        terrain = self._world.terrain
        assert terrain
        along = np.pad(terrain.edges[:, 2:4] - terrain.edges[:, :2], ((0, 0), (0, 1)))
        counts = np.ceil(xy_lengths(along) / _RIM_PITCH).astype(np.int64)
        edge, step = repeat_indices(counts)
        points = np.column_stack([terrain.edges[edge, :2], terrain.edges[edge, 4:].mean(axis=1)])
        points += along[edge] * ((step + 0.5) / counts[edge])[:, None]
        outwards = np.concatenate([left_of(along)[edge], -left_of(along)[edge]])
        points = terrain.snap_to_floor(np.tile(points, (2, 1)) - _INSET * outwards, over_cracks=False)[0]
        rows = np.flatnonzero(np.isfinite(points[:, 2]))
        rows = rows[self._are_walkable(points[rows])]
        # The edge of an upper storey is a drop.
        lowest = terrain.snap_to_floor(points[rows] - np.array([0, 0, 1000]))[0]
        rows = rows[points[rows, 2] - lowest[:, 2] < _BELOW]
        return points[rows], outwards[rows]

    def _are_walkable(self, points: Floats) -> Bools:
        """Returns which points lie in one of the squares."""
        centers, sides = self.squares
        is_within, nobody = np.zeros(len(points), bool), np.full(len(points), -1)
        for side in np.unique(sides).tolist():
            members = np.flatnonzero(sides == side)
            found = RadiusSearch(members, centers[members]).nearest(
                nobody, points, np.full(len(points), side + _ABOVE)
            )
            is_within |= (found >= 0) & (np.abs(centers[found] - points)[:, :2].max(axis=1) <= side / 2)
        return is_within

    def chat_centers(self, count: int, taken: Floats) -> Floats:
        """Returns up to so many points with room for a circle, away from each other and from `taken`."""
        centers, sides = self.squares
        keys = random_numbers.numbered_keys(0, np.arange(60 * count + 200))
        draws = np.column_stack([random_numbers.uniform(keys, "chat", axis) for axis in range(3)])
        rows: Ints = np.searchsorted(np.cumsum(sides**2), draws[:, 2] * self.squares.area).clip(
            0, len(sides) - 1
        )
        points: Floats = centers[rows] + np.pad(draws[:, :2] - 0.5, ((0, 0), (0, 1))) * sides[rows, None]
        assert self._world.terrain
        points = self._world.terrain.snap_to_floor(points)[0]
        points = points[np.isfinite(points[:, 2])]
        points = points[clear_of_walls(self._world.nav_layers[0].walls, points, _CHAT_ROOM)]
        return points[select_spaced(points, taken, _CHATS_APART, count)]


def _far_apart(points: Floats, count: int) -> Floats:
    """Returns up to so many of the points: each time the one that is farthest from those before."""
    if not len(points):
        return points
    chosen = [int(xy_lengths(points - points.mean(axis=0)).argmax())]
    gaps = np.linalg.norm(points - points[chosen[0]], axis=1)
    while len(chosen) < count and gaps.max() > _WAYS_APART:
        chosen.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, np.linalg.norm(points - points[chosen[-1]], axis=1))
    return points[chosen]
