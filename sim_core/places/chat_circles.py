"""Fits the circles of chats to the set, and spaces their members round them."""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Bools, Floats, Ints
from ..base.vectors import forward_of, xy_lengths
from ..environment.geometry.wall_gaps import moved_off_walls, wall_gaps
from ..spatial.radius_search import RadiusSearch
from ..world.world import World

# The metres from the centre at which people stand, by how many they are.
RING_RADII = np.array([0.5, 0.5, 0.5, 0.58, 0.66, 0.76, 0.86])
LARGEST_CIRCLE = len(RING_RADII) - 1
_RADII = np.append(RING_RADII[2:], np.arange(0.96, 1.5, 0.1))  # the wider ones go round a table
_BODY, _BACK_TO_BACK = 0.25, 0.3  # metres from a ring to a wall, and half of those between two rings
_AROUND = forward_of(2 * np.pi * np.arange(24) / 24)
_NEWCOMER = 0.05  # how much one who has yet to arrive counts, in deciding where the others stand


class Circles(NamedTuple):
    """By slot of the scene. Only those of chats have a size."""

    center: Floats
    least_radius: Floats  # it is more than usual round a table
    most_radius: Floats  # that walls and other circles allow
    size: Ints  # the most members, or 0 if there is no room for two


def fit_circles(world: World) -> Circles:
    """Moves each circle clear of walls, or widens it round what is at its centre, and finds how many fit."""
    layout, walls = world.places, world.nav_layers[0].walls
    least, most = np.zeros((2, len(layout.point)))
    circles = Circles(layout.point.copy(), least, most, np.zeros(len(layout.point), np.int64))
    slots = np.flatnonzero(layout.kind[layout.place] == "chat")
    centers = layout.point[slots]
    is_open = layout.are_reached(centers) & (wall_gaps(walls, centers) > 0)
    centers[is_open] = moved_off_walls(walls, centers[is_open], RING_RADII[-1] + _BODY + 0.02)
    if world.terrain:
        centers[is_open, 2] = world.terrain.heights_after(
            layout.point[slots], (centers - layout.point[slots])[:, :2]
        )[is_open]
    rings = centers[:, None, None] + _RADII[:, None, None] * _AROUND
    fits = wall_gaps(walls, rings).min(axis=2) > _BODY
    fits &= layout.are_reached(rings[:, :, 0].reshape(-1, 3)).reshape(fits.shape)
    fits &= _room_between(centers, fits.any(axis=1))[:, None] >= _RADII
    first = fits.argmax(axis=1)
    # From its first ring that fits, a circle may grow until one does not.
    count = np.logical_and.accumulate(fits | (np.arange(len(_RADII)) < first[:, None]), axis=1).sum(axis=1)
    circles.center[slots], circles.least_radius[slots] = centers, _RADII[first]
    circles.most_radius[slots] = _RADII[count - 1]
    circles.size[slots] = np.minimum(count + 1, LARGEST_CIRCLE) * fits.any(axis=1)
    return circles


def _room_between(centers: Floats, is_usable: Bools) -> Floats:
    """Returns the widest ring that each circle's neighbours allow. Of two that clash, the first is kept."""
    room, numbers, is_usable = np.full(len(centers), np.inf), np.arange(len(centers)), is_usable.copy()
    reach = np.full(len(centers), 2 * (_RADII[-1] + _BACK_TO_BACK))
    for ones, others in RadiusSearch(numbers, centers).pairs(numbers, centers, reach):
        radii = xy_lengths(centers[ones] - centers[others]) / 2 - _BACK_TO_BACK
        for one, other in zip(
            ones[radii < _RADII[0]].tolist(), others[radii < _RADII[0]].tolist(), strict=True
        ):
            is_usable[one] &= not (other < one and is_usable[other])
        np.minimum.at(room, ones, np.where(is_usable[others] & (radii >= _RADII[0]), radii, np.inf))
    return np.where(is_usable, room, 0)


def spaced_evenly(circles: Ints, bearings: Floats, is_settled: Bools) -> Floats:
    """Returns even bearings round each circle, in its present order, that move the settled least."""
    order = np.lexsort((bearings % (2 * np.pi), circles))
    circles, counts = circles[order], np.bincount(circles)
    shares = 2 * np.pi * (np.arange(len(order)) - np.searchsorted(circles, circles)) / counts[circles]
    turns, weights = bearings[order] - shares, np.where(is_settled[order], 1, _NEWCOMER)
    x, y = (np.bincount(circles, weights * part(turns)) for part in (np.cos, np.sin))
    spaced = np.empty(len(order))
    spaced[order] = shares + np.arctan2(y, x)[circles]
    return spaced
