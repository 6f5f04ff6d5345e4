"""The bodies that lie still, and what disturbs them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..base import quaternions
from ..base.arrays import Floats, Ints, as_kernel_array
from ..base.clock import DT
from ..base.vectors import rotate_z
from ..environment.geometry.deck_frames import transformed
from ..spatial.bvh import nearest_points
from .bodies import Figure, Resting, moved_by
from .pieces import boxes_about, boxes_meet, boxes_round
from .props import mover_reaches
from .scenery import STILL, Scenery, Solid
from .states import Movers, Pose

_TOUCHING = 0.04  # metres
_MOVING = 0.01  # metres a second
_DEEP = 0.12  # metres within a mover, from which it cannot push a part out gently


class _Index(NamedTuple):
    ids: Ints
    centres: Floats  # in their decks' frames
    radii: Floats
    decks: Ints
    on_movers: list[int]


class RestingBodies:
    """Bodies by their ids. `now` and `then` are the decks' matrices at the tick's two ends."""

    def __init__(self, bodies: dict[int, Resting]) -> None:
        self.bodies = bodies
        self._cached: _Index | None = None

    def add(self, number: int, body: Resting) -> None:
        self.bodies[number], self._cached = body, None

    def pop(self, number: int) -> Resting:
        self._cached = None
        return self.bodies.pop(number)

    def lying_on(self, numbers: Iterable[int]) -> list[int]:
        """Returns the bodies that lie on any of these, and those that lie on them in turn."""
        found, below = [], set(numbers)
        seen = set(below)
        while below:
            above = [
                each for each, body in self.bodies.items() if body.on_bodies & below and each not in seen
            ]
            found += above
            seen |= (below := set(above))
        return found

    def near(self, centres: Floats, reaches: Floats, now: Floats) -> list[int]:
        """Returns the bodies that are within reach of these points."""
        if not self.bodies:
            return []
        boxes = boxes_about(self._centres(now), self._index.radii)
        return self._index.ids[boxes_meet(boxes[:, None], boxes_about(centres, reaches)).any(axis=1)].tolist()

    def carried(self, now: Floats, then: Floats) -> dict[int, Pose]:
        """Returns the poses after a tick of those whose decks move in it."""
        numbers = self._index.ids[(now != then).any(axis=(1, 2))[self._index.decks]].tolist()
        return {each: moved_by(then[(pose := self.bodies[each].pose).deck], pose) for each in numbers}

    def box(self, now: Floats) -> Floats:
        """Returns a box round them all."""
        return boxes_round(boxes_about(self._centres(now), self._index.radii + _TOUCHING).reshape(-1, 3))

    def disturbed_by_set(
        self, scenery: Scenery, solids: list[Solid], now: Floats, then: Floats
    ) -> Iterator[int]:
        """Yields the bodies that touch a solid which moves against them, changes or vanishes."""
        index, centres = self._index, self._centres(now)
        carrying = then @ np.linalg.inv(now)
        for solid in solids:
            if solid.then is STILL and not (solid.changes or index.decks.any()):
                continue
            slips = solid.then @ np.linalg.inv(solid.now) - carrying
            travels = quaternions.norm(transformed(slips[index.decks], centres))
            travels += np.abs(slips[:, :3, :3]).max(axis=(1, 2))[index.decks] * index.radii
            if not len(rows := np.flatnonzero((travels > _MOVING * DT) | solid.changes)):
                continue
            for leaf, near in solid.leaves_near(centres[rows], (index.radii + travels)[rows] + _TOUCHING):
                reaches = (index.radii + travels)[rows[near]] + _TOUCHING
                gaps = nearest_points(leaf.tree, as_kernel_array(solid.local(centres[rows[near]])), reaches)
                for row in rows[near][np.isfinite(gaps[:, 0])].tolist():
                    body = self.bodies[number := int(index.ids[row])]
                    points = as_kernel_array(solid.local(_surface(body, now)))
                    gaps = nearest_points(leaf.tree, points, np.full(len(points), _TOUCHING + travels[row]))
                    if np.isfinite(gaps[:, 0]).any() and scenery.is_heeded(
                        solid.heeded_by, body.figure.emitter
                    ):
                        yield number

    def disturbed_by_movers(self, movers: Movers, now: Floats) -> Iterator[int]:
        """Yields the bodies that a mover is about to touch, and those whose mover has left them."""
        index = self._index
        for number in index.on_movers:
            if not self.bodies[number].on_movers <= set(movers.ids.tolist()):
                yield number
        if not len(movers.ids):
            return
        travels = quaternions.norm(movers.velocities) + np.abs(movers.turn_rates) * movers.half_sizes[:, 0]
        moving = np.flatnonzero(travels > _MOVING)
        boxes = boxes_about(movers.centres[moving], mover_reaches(movers)[moving] + _TOUCHING)
        meet = boxes_meet(boxes_about(self._centres(now), index.radii)[:, None], boxes)
        for row in np.flatnonzero(meet.any(axis=1)).tolist():
            body, near = self.bodies[number := int(index.ids[row])], moving[meet[row]]
            some, points = Movers._make(column[near] for column in movers), _surface(body, now)
            later = some._replace(
                centres=some.centres + some.velocities * DT, headings=some.headings + some.turn_rates * DT
            )
            touches = max(_depth_in(some, points), _depth_in(later, points)) > -_TOUCHING
            if touches and not is_deep_in(some, body.figure, moved_by(now[body.pose.deck], body.pose)):
                yield number

    @property
    def _index(self) -> _Index:
        if self._cached is None:
            bodies = self.bodies.values()
            self._cached = _Index(
                np.array(list(self.bodies), np.int64),
                np.array([body.centre for body in bodies]).reshape(-1, 3),
                np.array([body.radius for body in bodies]),
                np.array([body.pose.deck for body in bodies], np.int64),
                [number for number, body in self.bodies.items() if body.on_movers],
            )
        return self._cached

    def _centres(self, now: Floats) -> Floats:
        index = self._index
        return transformed(now[index.decks], index.centres) if len(now) > 1 else index.centres


def is_deep_in(movers: Movers, figure: Figure, pose: Pose, depth: float = _DEEP) -> bool:
    """Tells whether the middle of any part of a body is so far inside a mover."""
    if not len(movers.ids):
        return False
    middles = figure.model.placed(figure.size, pose.origins, pose.rotations, figure.model.middles)
    return _depth_in(movers, middles) > depth


def _depth_in(movers: Movers, points: Floats) -> float:
    """Returns how far the deepest of some points is inside any mover. Outside them all, it is negative."""
    offsets = (points - movers.centres[:, None]).reshape(-1, 3)
    local = rotate_z(offsets, np.repeat(-movers.headings, len(points))).reshape(-1, len(points), 3)
    return float((movers.half_sizes[:, None] - np.abs(local)).min(axis=2).max())


def _surface(body: Resting, now: Floats) -> Floats:
    points = body.figure.model.surface(body.figure.size, body.pose.origins, body.pose.rotations)
    return transformed(now[body.pose.deck], points)
