"""What an escalator is to those who are not on it: an obstacle, with a point before each of its ends."""

import itertools
import math

import numpy as np

from ..base.arrays import Floats
from ..base.errors import Finding, PlacementError, format_position, position_tuple
from ..base.values import Range
from ..scene.model import Obstacle, Polygon, Scene
from ..scene.moving_ground import BALUSTRADE, Escalator
from .ground.terrain import Terrain

APRON = 0.6  # metres beyond each end, where routes meet it
_PIECE_RISE, _TRUSS = 0.5, 0.9  # metres


def aprons(escalator: Escalator) -> Floats:
    """Returns the point at which a route joins an escalator, and the one at which it leaves (2 x 3)."""
    return escalator.points(np.array([-APRON, escalator.length + APRON]))


def escalator_obstacles(scene: Scene) -> list[Obstacle]:
    """Returns the escalators' bodies, in pieces low enough that agents can pass below and above them."""
    obstacles = []
    for escalator in scene.escalators:
        pieces = math.ceil(abs(escalator.rise) / _PIECE_RISE)
        bounds = np.unique([0, *np.linspace(*escalator.incline, pieces + 1)[1:-1], escalator.length])
        sides = (escalator.width / 2 + BALUSTRADE) * np.array([-1, -1, 1, 1])
        for first, last in itertools.pairwise(bounds):
            corners = escalator.points(np.array([first, last, last, first]), sides)
            heights = Range(corners[:, 2].min() - _TRUSS, corners[:, 2].max() + scene.walking.headroom)
            obstacles.append(Obstacle(escalator.name, Polygon(corners[:, :2]), None, heights))
    return obstacles


def check_escalators(scene: Scene, terrain: Terrain | None) -> None:
    """Raises an error for the first escalator that has no floor to step on to at one of its ends."""
    for escalator in scene.escalators:
        points, ends = aprons(escalator), (escalator.entry, escalator.exit)
        if terrain:
            floors, are_buried = terrain.snap_to_floor(points)
            heights = floors[:, 2]
        else:
            heights, are_buried = np.full(2, points[:, 2].min()), np.zeros(2, bool)
        for end, height, is_buried in zip(ends, heights, are_buried, strict=True):
            gap, remedy = end[2] - height, "Move that end to a floor that is marked as Ground."
            if np.isnan(gap):
                fault = "has no ground in front of it"
            elif abs(gap) > scene.walking.step:
                fault = f"is {abs(gap):.2g} m {'above' if gap > 0 else 'below'} the ground in front of it"
            elif is_buried:
                fault, remedy = "leads into an obstacle", "Leave a metre of floor free there."
            else:
                continue
            message = f'Escalator "{escalator.name}": its end at {format_position(end)} {fault}. {remedy}'
            raise PlacementError(Finding("escalator", escalator.name, message, position_tuple(end), True))
