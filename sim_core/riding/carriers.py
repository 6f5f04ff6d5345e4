"""Where carriers and their seats are, and so where their riders belong."""

import functools
from typing import NamedTuple

import numpy as np

from ..agents.heights import STAND_IN_HEIGHT
from ..animation.playback.rides import SEAT_POINTS
from ..animation.supports.carriers import track_transforms
from ..base.arrays import Bools, Floats, Ints
from ..base.clock import DT
from ..base.columns import NONE
from ..base.matrices import planar_transforms
from ..scene.character import POSES, Character, RiderSeat
from ..world.world import World

_SADDLE = 0.62  # of a long body's height, where it is given no seat


class SeatTable(NamedTuple):
    """The seats of a scene's characters at size 1, as characters x seats. A last row serves stand-ins."""

    counts: Ints
    point: Floats  # x 4: the position and the heading
    pose: Ints
    bones: list[list[str]]
    is_saddled: Bools  # by character: it lists seats, or has a long body

    @classmethod
    def of(cls, characters: list[Character]) -> "SeatTable":
        seats = [*(each.seats or [_usual_seat(each)] for each in characters), [_usual_seat(None)]]
        count = np.array(list(map(len, seats)))
        point, pose = np.zeros((len(seats), count.max(), 4)), np.zeros((len(seats), count.max()), np.int64)
        for row, own in enumerate(seats):
            point[row, : len(own)] = [(*seat.position, seat.heading) for seat in own]
            pose[row, : len(own)] = [POSES.index(seat.pose) for seat in own]
        is_saddled = np.array(
            [*(bool(each.seats or (each.body and each.body.is_long)) for each in characters), False]
        )
        return cls(count, point, pose, [[seat.bone for seat in own] for own in seats], is_saddled)


def _usual_seat(character: Character | None) -> RiderSeat:
    """Returns the seat of a character that lists none: on its back, or else on top of it."""
    height = (character and character.height) or STAND_IN_HEIGHT
    is_long = bool(character and character.body and character.body.is_long)
    return RiderSeat(np.array([0, 0, height * (_SADDLE if is_long else 1)]))


def seat_table(world: World) -> SeatTable:
    if not isinstance(world.rider_seats, SeatTable):
        world.rider_seats = SeatTable.of(list(world.scene.characters.values()))
    return world.rider_seats


def rows_of(world: World, entities: Ints) -> Ints:
    """Returns the rows of the agents with these entity numbers, and NONE for any other entity."""
    entity = world.agents.entity
    table = np.full(max(entity.max(initial=0), entities.max(initial=0)) + 2, NONE)
    table[entity] = np.arange(len(entity))
    return table[entities]


class Carriers:
    """The carriers of some riders, as they are now. With `has_moved`, entities are at the tick's end."""

    def __init__(self, world: World, rows: Ints, *, has_moved: bool = False) -> None:
        self._world, self._rows, self._ahead = world, rows, float(has_moved)
        self.entities = world.agents.carrier[rows]
        self.rows = rows_of(world, self.entities)
        self.is_agent = self.rows != NONE

    @functools.cached_property
    def velocity(self) -> Floats:
        of_entities = self._world.static_entities.velocity[self.entities * ~self.is_agent]
        return np.where(
            self.is_agent[:, None], self._world.agents.velocities_3d(self.rows.clip(0)), of_entities
        )

    @functools.cached_property
    def frames(self) -> Floats:
        """Each carrier's 4 x 4 matrix, which has no scale."""
        world, static, agents = self._world, self._world.static_entities, self._world.agents
        entities = self.entities * ~self.is_agent
        position = static.position[entities] + static.velocity[entities] * (self._ahead * DT)
        heading = static.heading[entities] + static.turning[entities] * self._ahead
        position[self.is_agent] = agents.position[self.rows[self.is_agent]]
        heading[self.is_agent] = agents.heading[self.rows[self.is_agent]]
        frames = planar_transforms(np.zeros(len(heading)), heading)
        frame = np.array([world.scene.frame_at(world.time + self._ahead * DT)])
        for number in np.unique(entities[~self.is_agent]).tolist():
            entity = world.entity_index.static_entities[number]
            if entity.track and entity.track.axes is not None:
                start = planar_transforms(np.zeros(1), np.array([entity.heading]))
                frames[self.entities == number] = track_transforms(entity.track, frame) @ start
        frames[:, :3, 3] = position
        return frames

    def seats(self) -> Floats:
        """Returns each rider's seat in its carrier's frame, as rows of a position and a heading."""
        agents = self._world.agents
        seats, has_seat = (
            agents.ride_offset[self._rows],
            self.is_agent & (agents.ride_seat[self._rows] != NONE),
        )
        mounts = self.rows[has_seat]
        points = seat_table(self._world).point[
            agents.character[mounts], agents.ride_seat[self._rows[has_seat]]
        ]
        points[:, :3] *= agents.size[mounts, None]
        seats[has_seat] += points
        return seats

    def seated_roots(self) -> Floats:
        """Returns the position and the heading that each rider has in its seat, in its carrier's frame."""
        agents, roots = self._world.agents, self.seats()
        heights = self._world.playback.clips.height[agents.character[self._rows]]
        heights = np.where(heights > 0, heights, STAND_IN_HEIGHT) * agents.size[self._rows]
        back, _, up = (SEAT_POINTS[agents.ride_pose[self._rows]] * heights[:, None]).T
        roots[:, :3] -= np.column_stack([back * np.cos(roots[:, 3]), back * np.sin(roots[:, 3]), up])
        return roots

    def to_world(self, local: Floats) -> Floats:
        """Takes rows of a position and a heading from the carriers' frames to the world."""
        return _transformed(self.frames, local)

    def to_local(self, rows: Floats) -> Floats:
        """Takes rows of a position and a heading from the world to the carriers' frames."""
        return _transformed(np.linalg.pinv(self.frames), rows)


def _transformed(matrices: Floats, rows: Floats) -> Floats:
    position = np.einsum("nij,nj->ni", matrices[:, :3, :3], rows[:, :3]) + matrices[:, :3, 3]
    ahead = matrices[:, :2, 0] * np.cos(rows[:, 3:]) + matrices[:, :2, 1] * np.sin(rows[:, 3:])
    return np.column_stack([position, np.arctan2(ahead[:, 1], ahead[:, 0])])
