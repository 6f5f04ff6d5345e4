"""Targets: where an agent aims to get into one, and whether it is in."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Bools, Floats, Ints, lengths
from ..scene.model import Circle, Polygon, Scene
from ..scene.read_shapes import signed_area
from .agents import NONE, Leaving
from .geometry import flat, outline_of, ways_into
from .tracks import carried

_DEEPEST_AIM = 1.0
# Even a target of no size can be reached, by an agent that steps over it.
_LEAST_RADIUS = 0.1
_LEAVING = {"rest": Leaving.NO, "remove": Leaving.FOR_GOOD, "respawn": Leaving.TO_RESPAWN}


class Targets:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._cores = [_core(target.shape) for target in scene.targets]
        # What arriving does, by target. The last entry serves the index NONE.
        self.leaving = np.array([*(_LEAVING[target.arrival] for target in scene.targets), Leaving.NO], np.int8)

    def ways_to(self, targets: Ints, position: Floats, time: float) -> Floats:
        """From each position to its aim (n x 2): a circle's centre, or the nearest place well inside a polygon."""
        ways = np.zeros((len(targets), 2))
        for index, rows in self._groups(targets):
            core = carried(self._scene, self._scene.targets[index].track, time, self._cores[index])
            ways[rows] = ways_into(outline_of(core), flat(position.take(rows, axis=0)))
        return ways

    def distances(self, targets: Ints, position: Floats, time: float) -> Floats:
        """From each position to the edge of its target; 0 inside."""
        distances = np.zeros(len(targets))
        for index, rows in self._groups(targets):
            target = self._scene.targets[index]
            if isinstance(target.shape, Circle):
                corners, radius = self._cores[index], max(target.shape.radius, _LEAST_RADIUS)
            else:
                corners, radius = target.shape.points, 0.0
            outline = outline_of(carried(self._scene, target.track, time, corners))
            distances[rows] = np.maximum(lengths(ways_into(outline, flat(position.take(rows, axis=0)))) - radius, 0)
        return distances

    def are_exits(self, targets: Ints) -> Bools:
        return self.leaving[targets] != Leaving.NO

    def _groups(self, targets: Ints) -> Iterator[tuple[int, Ints]]:
        for index in np.flatnonzero(np.bincount(targets - NONE)[1:]):
            yield int(index), np.flatnonzero(targets == index)


def _core(shape: Circle | Polygon) -> Floats:
    """The corners of the part of a target that agents aim for."""
    if isinstance(shape, Circle):
        return shape.center[None].copy()
    sides = np.roll(shape.points, -1, axis=0) - shape.points
    area = signed_area(shape.points)
    inward = np.sign(area) * sides[:, ::-1] * [-1, 1] / lengths(sides)[:, None]
    before = np.roll(inward, 1, axis=0)
    mitre = (inward + before) / np.maximum(1 + (inward * before).sum(axis=1, keepdims=True), 0.25)
    # Area over perimeter never exceeds the radius of the largest circle in a convex polygon.
    return shape.points + mitre * min(abs(area) / lengths(sides).sum(), _DEEPEST_AIM)
