"""The shape that a changing obstacle or target has at a time."""

import bisect
import dataclasses
from typing import TypeVar

import numpy as np

from ...base.arrays import Bools, Floats
from ...base.clock import TICK_EPSILON
from ...base.values import Range
from ...scene.model import Circle, Mesh, Obstacle, Scene, Shape, ShapeChange, Target
from .tracks import move_by_track, track_translation_at

_COLLAPSED = 1e-3  # metres
_Mixable = TypeVar("_Mixable", float, Floats)


def shape_at(owner: Obstacle | Target, frame: float, until: float | None = None) -> ShapeChange:
    """Returns the shape on a frame, before any track carries it.

    With `until`, that same shape is followed on to a later frame, as far as no other has replaced it.
    """
    changes = owner.changes
    index = bisect.bisect_right(changes, frame + TICK_EPSILON, key=lambda change: change.frame) - 1
    if index < 0:
        return ShapeChange(frame, owner.shape, owner.heights if isinstance(owner, Obstacle) else None)
    frame = frame if until is None else until
    while index + 1 < len(changes) and changes[index].blends_into(changes[index + 1]):
        before, after = changes[index : index + 2]
        if frame < after.frame - TICK_EPSILON:
            return _interpolate_change(before, after, frame)
        index += 1
    return changes[index]


def obstacle_at(scene: Scene, obstacle: Obstacle, time: float, until: float | None = None) -> Obstacle:
    """Returns a still obstacle that lies as this one does at a time. `until` is as for `shape_at`."""
    when, track = time if until is None else until, obstacle.track
    _, shape, heights = shape_at(obstacle, scene.frame_at(time), scene.frame_at(when))
    if heights and track:
        heights = Range(*(np.array(heights) + track_translation_at(scene, track, when)[2]).tolist())
    moved = with_corners(shape, move_by_track(scene, track, when, shape.corners))
    return Obstacle(obstacle.name, moved, None, heights)


def with_corners(shape: Shape, corners: Floats) -> Shape:
    """Returns the same kind of shape through other points."""
    if isinstance(shape, Circle):
        return dataclasses.replace(shape, center=corners[0])
    return Mesh(corners, shape.triangles) if isinstance(shape, Mesh) else type(shape)(corners)


def is_collapsed(shape: Shape) -> bool:
    """Returns whether a shape has been scaled down to nothing, or its faces to a line."""
    if isinstance(shape, Circle):
        return shape.radius < _COLLAPSED
    if not isinstance(shape, Mesh) or (shape.triangles[:, 1] == shape.triangles[:, 2]).any():
        return bool(np.ptp(shape.corners, axis=0).max() < _COLLAPSED)
    centered = shape.vertices - shape.vertices.mean(axis=0)
    return bool(np.linalg.eigvalsh(centered.T @ centered)[1] < len(centered) * (_COLLAPSED / 2) ** 2)


def changing_between(obstacle: Obstacle, frames: Floats) -> Bools:
    """Returns, for each of these frames but the last, whether the obstacle changes before the next."""
    spans: list[Floats] = [np.zeros((0, 2))]
    if track := obstacle.track:
        parts = [track.position, track.heading, *([] if track.axes is None else [track.axes.reshape(-1, 9)])]
        moves = np.diff(np.column_stack(parts), axis=0).any(axis=1)
        spans.append(np.column_stack([track.frames[:-1], track.frames[1:]])[moves])
    for before, after in zip((None, *obstacle.changes), obstacle.changes, strict=False):
        if before is None or not before.blends_into(after):
            spans.append(np.array([[after.frame - 3 * TICK_EPSILON, after.frame]]))
        elif not before.has_shape_of(after):
            spans.append(np.array([[before.frame, after.frame]]))
    starts, ends = np.sort(np.concatenate(spans), axis=0).T
    begun = np.searchsorted(starts, frames[1:] - TICK_EPSILON)
    return begun > np.searchsorted(ends, frames[:-1] + TICK_EPSILON)


def _interpolate_change(before: ShapeChange, after: ShapeChange, frame: float) -> ShapeChange:
    share = (frame - before.frame) / (after.frame - before.frame)
    if share < TICK_EPSILON:
        return before

    def mix(one: _Mixable, other: _Mixable) -> _Mixable:
        return one + share * (other - one)

    shape = with_corners(before.shape, mix(before.shape.corners, after.shape.corners))
    if isinstance(shape, Circle) and isinstance(after.shape, Circle):
        shape = Circle(shape.center, mix(shape.radius, after.shape.radius))
    heights = before.heights and after.heights and Range(*map(mix, before.heights, after.heights))
    return ShapeChange(frame, shape, heights)
