"""The sizes of each emitter's vehicles."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats, Ints
from ...scene.bodies_and_senses import VEHICLE
from ...scene.character import STANDARD_CAR, Character
from ...scene.model import Scene
from ...scene.placement import OnLanes
from ...scene.sub_brains import body_of

# The columns of a vehicle's measures. Its trail is how far its rear axle is behind its middle.
LENGTH, WIDTH, TRAIL, TOP_SPEED = range(4)
# The classes of size. Each has its own swept paths, so that cars are not as cautious as buses.
NARROW, ORDINARY, LARGE = range(3)
_NARROW_WIDTH, _ORDINARY_LENGTH = 1.2, 6.0  # metres, at the most
_SHORTEST_TRAIL = 0.05  # of its length
_NARROW_LANE = 2.2  # metres: a narrower lane is only for those who fit it


class Fleet(NamedTuple):
    """One emitter's vehicles, as far as the network must allow for them."""

    emitter: int
    measures: Floats  # a row for each of its characters, at its largest
    start_lanes: tuple[int, ...]  # with none, any
    allowed_lanes: tuple[bool, ...]  # by lane


def fleets_of(scene: Scene) -> list[Fleet]:
    fleets = []
    for index, emitter in enumerate(scene.emitters):
        if body_of(scene.brains, emitter.brain) != VEHICLE:
            continue
        characters = [scene.characters[name] for name, weight in emitter.characters.items() if weight]
        sized = [scaled(measures_of(each), each.size.max) for each in characters]
        measures = np.unique(sized or [measures_of(None)], axis=0)
        named = emitter.shape.lanes if isinstance(emitter.shape, OnLanes) else ()
        groups, width = {"agents", emitter.name, *emitter.groups}, min(measures[:, WIDTH].max(), _NARROW_LANE)
        allowed = (
            lane.name in named
            or (not groups.isdisjoint(lane.used_by) if lane.used_by else lane.width >= width)
            for lane in scene.lanes
        )
        starts = tuple(number for number, lane in enumerate(scene.lanes) if lane.name in named)
        fleets.append(Fleet(index, measures, starts, tuple(allowed)))
    return fleets


def measures_of(character: Character | None) -> Floats:
    """Returns a character's measures at a size of 1. One that is no vehicle has those of its body."""
    if character and not character.vehicle and (body := character.body):
        length = max(2 * body.front, 2 * body.back, body.width)
        return np.array([length, body.width, length / 4, np.inf])
    vehicle = (character and character.vehicle) or STANDARD_CAR
    trail = max(-vehicle.rear_axle, _SHORTEST_TRAIL * vehicle.length)
    return np.array([vehicle.length, vehicle.width, trail, vehicle.top_speed or np.inf])


def scaled(measures: Floats, sizes: Floats | float) -> Floats:
    """Returns measures at these sizes. The top speed stays."""
    result = measures * np.asarray(sizes)[..., None]
    result[..., TOP_SPEED] = measures[..., TOP_SPEED]
    return result


def size_classes(measures: Floats) -> Ints:
    is_long, is_wide = measures[:, LENGTH] > _ORDINARY_LENGTH, measures[:, WIDTH] > _NARROW_WIDTH
    return np.where(is_long, LARGE, np.where(is_wide, ORDINARY, NARROW))
