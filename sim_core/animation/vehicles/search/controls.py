"""Finds what a driver works: a steering wheel, or a fork with its handlebar, and pedals."""

from typing import NamedTuple

import numpy as np

from ....base.arrays import Bools, Floats, Ints
from .discs import Disc
from .pieces import BODY, FORK, Pieces

_RAKES, _USUAL_RAKE = np.radians(np.arange(0, 51.0)), np.radians(22)
_MOST_PAIRED = 300


class Fork(NamedTuple):
    rake: float  # radians by which its axis, which passes through the hub, leans back
    pieces: Bools


class Crank(NamedTuple):
    center: Floats
    pieces: Bools
    pedals: list[tuple[Floats, Bools]]  # the left and the right, each with its centre


def find_steering_wheel(discs: list[Disc], wheels: list[Disc], pieces: Pieces) -> Disc | None:
    """Returns the disc that is smaller than the wheels, above them, and tilted as a steering wheel is."""
    radius = min(wheel.radius for wheel in wheels)
    named = set(pieces.part_of[pieces.named("steering steer")].tolist())
    for disc in discs:
        is_sized = 0.3 < disc.radius / radius < 0.85 and disc.width < 1.2 * disc.radius
        is_tilted = 0.15 < abs(disc.axis[2]) < 0.98 or (disc.part in named and abs(disc.axis[2]) < 0.98)
        if is_sized and is_tilted and abs(disc.axis[1]) < 0.1 and disc.center[2] > 1.5 * radius:
            return disc
    return None


def find_grip(surface: Floats, front: Floats) -> Floats:
    """Returns where the left hand holds a handlebar, which is high up and not far behind the front hub."""
    near = surface[surface[:, 0] >= min(-0.1 * front[0], np.median(surface[:, 0]))]
    upper = near[near[:, 2] >= 0.65 * near[:, 2].max()]
    reach = np.abs(upper[:, 1]).max()
    x, _, z = np.median(upper[np.abs(upper[:, 1]) >= 0.8 * reach], axis=0)
    return np.array([x, 0.85 * reach, z])


def find_fork(pieces: Pieces, is_free: Bools, surface: Floats, wheel: Disc, grip: Floats) -> Fork | None:
    """Returns the pieces that turn with a single front wheel, or None if none is loose from the frame."""
    radius = wheel.radius
    x, y, z = (pieces.vertices - wheel.center).T / radius
    rake = _rake_of((surface - wheel.center) / radius, (grip[2] - wheel.center[2]) / radius)
    behind = pieces.most(-x * np.cos(rake) - z * np.sin(rake)) * radius
    grip_behind = (wheel.center - grip) @ [np.cos(rake), 0, np.sin(rake)]
    wheelbase = 2 * abs(wheel.center[0])
    is_high = pieces.least(pieces.vertices[:, 2]) > 0.8 * grip[2]
    turns = (behind < 0.15 * wheelbase) | (pieces.most(np.hypot(x, z)) < 1.4)
    turns |= is_high & (behind < max(grip_behind, 0) + 0.15 * wheelbase)
    turns &= is_free & (pieces.most(np.abs(y)) * radius < 1.5 * grip[1] + wheel.width)
    # An object that is nearly all fork is so as a whole, and then others that are mostly not stay whole too.
    share = pieces.share_of_part(turns) / pieces.share_of_part(is_free).clip(1e-9)
    is_whole = (share > 0.8) | ((share > 0.3) & pieces.named("fork handlebar handlebars"))
    is_whole |= pieces.declared_as(FORK)
    if (is_whole & is_free & (pieces.least(np.hypot(x, z)) < 0.7)).any():
        turns = is_whole
    turns = (turns | is_whole) & is_free & ~pieces.declared_as(BODY)
    return Fork(rake, turns) if turns.any() and (is_free & ~turns).any() else None


def find_crank(pieces: Pieces, is_free: Bools, front: Disc, rear: Disc) -> Crank | None:
    """Returns the crank whose pedals lie opposite each other, low down between the wheels, or None."""
    radius, low, high = rear.radius, pieces.least(pieces.vertices), pieces.most(pieces.vertices)
    centers, sizes = (low + high) / 2, np.sort(high - low, axis=1)
    is_near = (
        (centers[:, 0] > rear.center[0]) & (centers[:, 0] < front.center[0]) & (centers[:, 2] < 2 * radius)
    )
    rows = np.flatnonzero(is_free & is_near & (sizes[:, 2] < 1.1 * radius) & ~pieces.declared_as(BODY))
    rows = rows[np.argsort(-sizes[rows, 2])[:_MOST_PAIRED]]
    left, right = (side.ravel() for side in np.meshgrid(rows, rows))
    middles, arms = (centers[left] + centers[right]) / 2, (centers[left] - centers[right]) / 2
    is_pair = (arms[:, 1] > 0.05 * radius) & (np.abs(middles[:, 1]) < 0.05 * radius)
    is_pair &= np.abs(sizes[left] - sizes[right]).max(axis=1, initial=0) < 0.08 * radius
    throws = np.hypot(arms[:, 0], arms[:, 2]) / radius
    # Foot pegs and their like have twins straight across, and a pedal has none.
    is_pair &= ~np.isin(left, left[is_pair & (throws < 0.05)]) & (throws > 0.1)
    may_be = np.flatnonzero(is_pair & (throws > 0.3) & (throws < 0.9) & (middles[:, 2] > throws * radius))
    if not len(may_be):
        return None
    best = may_be[np.argmax(arms[may_be, 1] + throws[may_be] * radius)]
    center = middles[best] * [1, 0, 1]
    offsets = (pieces.vertices - center)[:, ::2]
    reach = pieces.most(np.linalg.norm(offsets, axis=1))
    turns = np.linalg.norm((centers - center)[:, ::2], axis=1) < 0.1 * reach
    turns &= is_free & (reach < 1.3 * throws[best] * radius)
    is_opposite = is_pair & (np.linalg.norm(middles - center, axis=1) < 0.05 * radius)
    turns[left[is_opposite]] = turns[right[is_opposite]] = True
    pedals = [(centers[side], _pieces_at(side, centers, sizes) & turns) for side in (left[best], right[best])]
    return Crank(center, turns, pedals)


def _pieces_at(piece: Ints, centers: Floats, sizes: Floats) -> Bools:
    return np.linalg.norm(centers - centers[piece], axis=1) < 0.6 * sizes[piece, 2]


def _rake_of(points: Floats, height: float) -> float:
    """Returns the tilt of the line up from the hub that runs most nearly all the way through the model."""
    points = points[(points[:, 2] > 0) & (points[:, 2] < height)]
    levels = (points[:, 2] / height * 16).astype(int)
    scores = []
    for rake in _RAKES:
        gaps = np.full(16, 0.3)
        np.minimum.at(gaps, levels, np.abs(points[:, 0] * np.cos(rake) + points[:, 2] * np.sin(rake)))
        scores.append(gaps.mean() + 0.02 * abs(rake - _USUAL_RAKE))
    return float(_RAKES[np.argmin(scores)])
