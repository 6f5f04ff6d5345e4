"""Finds the discs that a model stands on, and so which way is up and which is sideways."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ....base.arrays import Floats
from .discs import Disc

_STEERED = np.cos(np.radians(42))  # a wheel may have been modelled turned by so much
_TOUCHING, _SUNK, _SMALLEST = 0.15, 0.35, 0.2  # shares of a wheel's radius
_MOST_POINTS, _MOST_AXES = 2000, 16


class Stance(NamedTuple):
    wheels: list[Disc]
    left: Floats  # or right: the front is not known yet
    up: Floats
    ground: float  # along `up`
    score: float = 0

    @property
    def matrix(self) -> Floats:
        """Takes the model to where it stands on Z = 0, with its axles along Y."""
        matrix = np.eye(4)
        matrix[:3, :3], matrix[2, 3] = [np.cross(self.left, self.up), self.left, self.up], -self.ground
        return matrix


def find_stance(discs: list[Disc], vertices: Floats) -> Stance | None:
    """Returns the best way to stand a model on two or more axles, or None. A spare touches no ground."""
    points = vertices[:: len(vertices) // _MOST_POINTS + 1]
    found = (stance for axis in _sideways_axes(discs) for stance in _stances(discs, axis, points))
    return max(found, key=lambda stance: stance.score, default=None)


def stance_on_one_axle(discs: list[Disc], vertices: Floats) -> Stance | None:
    """Returns the stance of a cart or a barrow that stands upright already, or None."""
    ground, up = vertices[:, 2].min(), np.array([0, 0, 1.0])
    down = [disc for disc in discs if abs(disc.center[2] - disc.radius - ground) < _SUNK * disc.radius]
    down = [disc for disc in down if abs(disc.axis[2]) < 0.1 and disc.width < 2 * disc.radius]
    if not down:
        return None
    wheels = [
        disc for disc in down if np.linalg.norm(down[0].split(disc.center)[1]) < _TOUCHING * disc.radius
    ]
    left = down[0].axis * [1, 1, 0]
    return Stance(wheels, left / np.linalg.norm(left), up, down[0].center[2] - down[0].radius)


def _sideways_axes(discs: list[Disc]) -> list[Floats]:
    """Returns the directions that axles may have. That between a pair survives steering and camber."""
    axes: list[Floats] = []
    for number, disc in enumerate(discs):
        twins = (other for other in discs[number + 1 :] if abs(other.radius / disc.radius - 1) < 0.05)
        lines = (
            line / (np.linalg.norm(line) + 1e-30) for line in (each.center - disc.center for each in twins)
        )
        for axis in (disc.axis, *(line for line in lines if abs(line @ disc.axis) > _STEERED)):
            if all(abs(axis @ known) < 0.99999 for known in axes):
                axes.append(axis)
    return axes[:_MOST_AXES]


def _stances(discs: list[Disc], left: Floats, points: Floats) -> Iterator[Stance]:
    """Yields a stance for each plane along `left` that two discs touch, with the model above it."""
    discs = [disc for disc in discs if abs(disc.axis @ left) > _STEERED]
    centers, radii = np.array([disc.center for disc in discs]), np.array([disc.radius for disc in discs])
    middle, tried = points.mean(axis=0), set()
    for first, second in itertools.permutations(range(len(discs)), 2):
        line = centers[second] - centers[first]
        line -= (line @ left) * left
        if (distance := np.linalg.norm(line)) < 0.9 * (radii[first] + radii[second]):
            continue
        sine = (radii[second] - radii[first]) / distance
        up = (line * sine + np.cross(line, left) * np.sqrt(1 - sine**2)) / distance
        ground = centers[first] @ up - radii[first]
        touches = np.abs(centers @ up - radii - ground) < _TOUCHING * radii
        touches &= radii > _SMALLEST * radii[touches].max()
        key = touches.tobytes(), bool(middle @ up > centers[first] @ up), bool(up @ [0.1, 0.3, 1] > 0)
        if key in tried or not (touches[first] and touches[second]):
            continue
        if (points @ up).min() > ground - _SUNK * radii[touches].max():
            tried.add(key)
            stance = Stance(list(itertools.compress(discs, touches)), left, up, ground)
            yield stance._replace(score=_score(stance, middle))


def _score(stance: Stance, middle: Floats) -> float:
    """Favours large wheels that are far apart, in pairs or in line, and under a model that is upright."""
    wheels = [disc.moved(stance.matrix) for disc in stance.wheels]
    centers, radii = np.array([disc.center for disc in wheels]), np.array([disc.radius for disc in wheels])
    mirrored = centers * [1, -1, 1] + [0, centers[:, 1].max() + centers[:, 1].min(), 0]
    errors = np.linalg.norm(centers[:, None] - mirrored, axis=2).min(axis=1) / radii
    is_above = middle @ stance.up - stance.ground > centers[:, 2].mean()
    bonus = (1 + 0.5 / (1 + 5 * errors.max())) * (1 + 0.2 * (stance.up[2] > 0.7)) * (1 + 0.1 * is_above)
    square = np.mean([abs(disc.axis[1]) for disc in wheels])
    return float(radii.sum() * np.ptp(centers[:, 0]) * square * bonus)
