"""All that bodies may hit in one tick, and that is not itself simulated."""

import enum
import functools
import math
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

import numpy as np
import rapier3d as rapier

from ..base import quaternions
from ..base.arrays import Floats
from ..base.clock import DT
from ..base.matrices import planar_transforms
from ..environment.geometry.deck_frames import transformed
from ..scene.moving_ground import STEP_DEPTH, TREAD_AHEAD
from .bodies import Resting
from .models import hull_shapes
from .pieces import Piece, boxes_about, boxes_meet, boxes_round
from .scenery import STILL, Scenery, Solid
from .states import Movers

_SLAB = np.array([64.0, 64.0, 8.0])  # metres
_STEP_HEIGHT = 0.5  # metres, of an escalator's

Shapes = list[tuple[rapier.SharedShape, rapier.Isometry3]]


class Kind(enum.IntEnum):
    """Each is a bit of Rapier's collision groups."""

    GROUND = 0
    OBSTACLE = 1
    MOVER = 2
    BODY = 3


class Prop(NamedTuple):
    key: Hashable  # it changes with the shapes
    kind: Kind
    shapes: Callable[[], Shapes]
    now: Floats  # 4 x 4
    then: Floats  # when the tick ends
    is_fixed: bool = False
    id: int = 0  # of a mover or a body
    heeded_by: tuple[str, ...] = ()


def isometry(origin: Floats, rotation: Floats) -> rapier.Isometry3:
    return rapier.Isometry3(tuple(origin.tolist()), rapier.Rotation3(*rotation.tolist()))


def set_props(solids: list[Solid], centres: Floats, reaches: Floats) -> Iterator[Prop]:
    """Yields the pieces of the set that are within reach of these points."""
    for solid in solids:
        kind = Kind.OBSTACLE if solid.deck is None else Kind.GROUND
        for leaf, _ in solid.leaves_near(centres, reaches):
            now, then = (_about(matrix, leaf.centre) for matrix in (solid.now, solid.then))
            key, is_fixed = (solid.key, leaf.box.tobytes(), len(leaf.triangles)), solid.then is STILL
            shapes = functools.partial(_piece_shapes, leaf)
            yield Prop((key, is_fixed), kind, shapes, now, then, is_fixed, heeded_by=solid.heeded_by)


def speeds_near(solids: list[Solid], centres: Floats, reaches: Floats) -> Floats:
    """Returns the speed of the fastest solid that can move within reach of each point, or -1."""
    speeds = np.full(len(centres), -1.0)
    for solid in (solid for solid in solids if solid.then is not STILL):
        for _, rows in solid.leaves_near(centres, reaches):
            shifts = transformed(solid.then - solid.now, solid.local(centres[rows]))
            speeds[rows] = np.maximum(speeds[rows], quaternions.norm(shifts) / DT)
    return speeds


def floor_props(middle: Floats, height: float, centres: Floats, reaches: Floats) -> Iterator[Prop]:
    """Yields the slabs of an endless floor that are within reach of these points. One lies about `middle`.

    Against a half-space, Rapier misses some corners of a hull.
    """
    corners = centres[:, None, :2] + reaches[:, None, None] * np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])
    cells = np.round((corners - middle[:2]) / _SLAB[0]).astype(int).reshape(-1, 2)
    for cell in sorted(set(map(tuple, cells.tolist()))):
        place = STILL.copy()
        place[:3, 3] = *(middle[:2] + _SLAB[0] * np.array(cell)), height - _SLAB[2] / 2
        yield Prop(
            ("floor", cell), Kind.GROUND, functools.partial(_box_shapes, _SLAB / 2), place, place, True
        )


def escalator_props(scenery: Scenery, time: float, centres: Floats, reaches: Floats) -> Iterator[Prop]:
    """Yields the escalators' steps that are within reach of these points."""
    scene = scenery.scene
    for index, escalator in enumerate(scene.escalators):
        span = boxes_round(np.stack([escalator.start, escalator.end]))
        near = boxes_meet(boxes_about(centres, reaches + escalator.width), span)
        if not near.any():
            continue
        travel = escalator.level_speed * scene.frame_at(time) / scene.fps
        ends = np.array([escalator.plate - STEP_DEPTH, escalator.length - escalator.plate + STEP_DEPTH / 2])
        numbers = np.arange(*np.ceil((ends - travel) / STEP_DEPTH).astype(int))
        stations, ahead = numbers * STEP_DEPTH + travel, TREAD_AHEAD - STEP_DEPTH / 2
        heading = math.atan2(escalator.direction.imag, escalator.direction.real)
        offset = [ahead * escalator.direction.real, ahead * escalator.direction.imag, -_STEP_HEIGHT / 2]
        now, then = (
            _upright(escalator.points(stations + later) + offset, np.full(len(numbers), heading))
            for later in (0, escalator.level_speed * DT)
        )
        shapes = functools.partial(_box_shapes, np.array([STEP_DEPTH, escalator.width, _STEP_HEIGHT]) / 2)
        for row in _rows_near(
            now[:, :3, 3], np.full(len(now), escalator.width), centres[near], reaches[near]
        ):
            yield Prop(("step", index, int(numbers[row])), Kind.GROUND, shapes, now[row], then[row])


def mover_props(movers: Movers, centres: Floats, reaches: Floats) -> Iterator[Prop]:
    """Yields the movers that come within reach of these points."""
    if rows := _rows_near(movers.centres, mover_reaches(movers), centres, reaches):
        now = _upright(movers.centres, movers.headings)
        then = _upright(movers.centres + movers.velocities * DT, movers.headings + movers.turn_rates * DT)
        for row in rows:
            sizes, number = movers.half_sizes[row], int(movers.ids[row])
            shapes = functools.partial(_box_shapes, sizes.copy())
            yield Prop(("mover", number, sizes.tobytes()), Kind.MOVER, shapes, now[row], then[row], id=number)


def resting_prop(number: int, body: Resting, now: Floats, then: Floats) -> Prop:
    """Returns a body at rest as a prop, given the decks' matrices. With a negative id, it is scenery."""
    now, then = (_about(matrices[body.pose.deck], body.centre) for matrices in (now, then))
    shapes = functools.partial(_body_shapes, body)
    kind = Kind.BODY if number >= 0 else Kind.GROUND
    return Prop(("body", number, body.since), kind, shapes, now, then, not body.pose.deck, abs(number))


def mover_reaches(movers: Movers) -> Floats:
    """Returns how far from its centre each mover can touch anything in a tick."""
    return quaternions.norm(movers.half_sizes) + quaternions.norm(movers.velocities) * DT


def _rows_near(points: Floats, radii: Floats, centres: Floats, reaches: Floats) -> list[int]:
    meet = boxes_meet(boxes_about(points, radii)[:, None], boxes_about(centres, reaches))
    return np.flatnonzero(meet.any(axis=1)).tolist()


def _about(matrix: Floats, point: Floats) -> Floats:
    """Returns the matrix for shapes that are written about a point, where this one is for the origin."""
    shifted = matrix.copy()
    shifted[:3, 3] += matrix[:3, :3] @ point
    return shifted


def _upright(centres: Floats, headings: Floats) -> Floats:
    matrices = planar_transforms(np.zeros(len(centres)), headings)
    matrices[:, :3, 3] = centres
    return matrices


def _piece_shapes(piece: Piece) -> Shapes:
    return [(shape, rapier.Isometry3()) for shape in piece.shapes]


def _box_shapes(half_sizes: Floats) -> Shapes:
    return [(rapier.SharedShape.cuboid(*half_sizes.tolist()), rapier.Isometry3())]


def _body_shapes(body: Resting) -> Shapes:
    places = map(isometry, body.pose.origins - body.centre, body.pose.rotations)
    parts = zip(hull_shapes(body.figure.model, body.figure.size), places, strict=True)
    return [(shape, place) for shapes, place in parts for shape in shapes]
