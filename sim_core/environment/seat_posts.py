"""Where places lie on the floor, and the posts that make each seat an obstacle, with or without furniture."""

import itertools
from collections.abc import Iterable

import numpy as np

from ..base.arrays import Bools, Floats
from ..base.columns import NONE
from ..base.plane_geometry import winding_numbers
from ..base.vectors import forward_of
from ..scene.model import Control, Scene, Target
from ..scene.places import SEAT_HEIGHTS, Place
from ..spatial.radius_search import RadiusSearch
from .geometry.wall_cutting import SolidArea
from .geometry.walls import NO_SEGMENTS
from .ground.terrain import Terrain

_RADIUS = 0.18  # metres
_HALF_HEIGHT = 0.9  # metres above and below a seat's floor within which it stops walkers
_ROW_PITCH, _ROW_SLACK = 0.85, 0.33  # metres from row to row that leave no room to pass, give or take
_FOOT_ROOM, _LOW_PLATFORM, _HIGH_PLATFORM = 0.35, 0.1, 0.75  # metres
_WIDEST_FURNITURE = 3.0  # metres: a wider solid may be a room
_MISFIT = 0.2  # metres by which the feet of furniture may be off the ground
_IN_FRONT, _SEAT_TOP = 0.6, 0.25  # metres ahead of a slot, and the least by which a seat's top is higher


def floor_points(place: Place, terrain: Terrain | None) -> Floats:
    """Returns a place's points on their nearest floor. One with no ground below it keeps its height."""
    points = place.points.copy()
    if terrain and len(points):
        heights = terrain.snap_to_floor(points)[0][:, 2]
        if place.kind == "seat" and place.headings is not None:
            # A seat that is part of the ground has no floor below it but its own top.
            ahead = terrain.snap_to_floor(points + _IN_FRONT * forward_of(place.headings))[0][:, 2]
            is_nearer = np.abs(ahead - points[:, 2]) + _SEAT_TOP < np.abs(heights - points[:, 2])
            heights = np.where(is_nearer | np.isnan(heights), ahead, heights)
        points[:, 2] = np.where(np.isnan(heights), points[:, 2], heights)
    return points


def platform_rises(place: Place, floors: Floats, terrain: Terrain | None) -> Floats:
    """Returns how far each seat is above its `floors`, where it stands on something that is not ground."""
    if not terrain or place.kind != "seat":
        return np.zeros(len(floors))
    rises, is_on_solid = place.points[:, 2] - floors[:, 2], np.zeros(len(floors), bool)
    if place.headings is not None:
        is_on_solid = terrain.snap_to_floor(floors + _FOOT_ROOM * forward_of(place.headings))[1]
    least = np.where(is_on_solid, _LOW_PLATFORM, _HIGH_PLATFORM if place.seat_heights is None else _MISFIT)
    # A point that is given with no height has one of 0.
    return rises * ((rises > least) & (place.points[:, 2] != 0))


def seat_heights(place: Place, floors: Floats) -> Floats:
    """Returns each seat's height above its floor. A measured seat's top stays where it was measured."""
    misfits = place.points[:, 2] - floors[:, 2]
    is_measured = (place.seat_heights is not None) & (place.points[:, 2] != 0) & (np.abs(misfits) <= _MISFIT)
    return (place.slot_heights + misfits * is_measured).clip(*SEAT_HEIGHTS)


def slot_headings(scene: Scene, place: Place) -> Floats:
    """Returns the heading at each of a place's points as the shot begins, or NaN where any will do."""
    if place.headings is not None:
        return place.headings[: len(place.points)]
    if place.face is None:
        return np.full(len(place.points), 0 if place.kind == "seat" else np.nan, float)
    owners: Iterable[Target | Control | Place] = itertools.chain(scene.targets, scene.controls, scene.places)
    entities = itertools.chain(scene.entities, (owner.entity for owner in owners))
    face = next((entity.position for entity in entities if entity.name == place.face), place.face)
    x, y, _ = (np.array(face) - place.points).T
    return np.arctan2(y, x)


def seat_posts(scene: Scene, terrain: Terrain | None, solids: list[SolidArea]) -> Floats:
    """Returns a wall segment for each seat that is within no furniture: a round post at its slot.

    A seat close behind another has a second in front of it, so that no route leads along its row.
    """
    seats = [place for place in scene.places if place.kind == "seat"]
    if not seats:
        return NO_SEGMENTS
    points = np.concatenate([floor_points(place, terrain) for place in seats])
    forward = forward_of(np.concatenate([slot_headings(scene, place) for place in seats]))
    slots, level = np.arange(len(points)), points * (1, 1, 0.3)  # a row may be a step above the next
    ahead = RadiusSearch(slots, level).nearest(
        slots, level + _ROW_PITCH * forward, np.full(len(slots), _ROW_SLACK)
    )
    posts = points[~_are_in_furniture(points, solids)]
    x, y, z = np.vstack([posts, (points + _ROW_PITCH / 2 * forward)[ahead != NONE]]).T
    reach = _HALF_HEIGHT if terrain or np.ptp(points[:, 2]) > _HALF_HEIGHT else np.inf
    return np.column_stack([x, y, x, y, np.full(len(x), _RADIUS), z - reach, z + reach])


def _are_in_furniture(points: Floats, solids: list[SolidArea]) -> Bools:
    is_inside, order = np.zeros(len(points), bool), np.argsort(points[:, 0])
    xs = points[order, 0]
    for solid in (solid for solid in solids if len(solid.outline)):
        low, high = solid.outline[:, :2].min(axis=0), solid.outline[:, :2].max(axis=0)
        rows = order[slice(*np.searchsorted(xs, [low[0], high[0]]))]
        rows = rows[(points[rows, 2] >= solid.low) & (points[rows, 2] < solid.high)]
        if len(rows) and (high - low).min() < _WIDEST_FURNITURE:
            is_inside[rows] |= winding_numbers(solid.outline, np.ascontiguousarray(points[rows, :2])) > 0.75
    return is_inside
