"""Lays queues on the set: their lines, their counters, and where those who have been served step to.

A *station* is a distance along a line, in metres from its head.
"""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Array, Bools, Floats, Ints, equal_runs, repeat_indices, smoothed
from ..base.vectors import as_complex, forward_of, from_complex, xy_lengths
from ..environment.geometry.wall_gaps import moved_off_walls, wall_gaps
from ..environment.geometry.walls import Walls
from ..navigation.queue_lanes import STEP, are_in_lane, line_directions, line_points
from ..scene.places import Place
from ..world.world import World
from .queue_overflow import Overflow

# In metres.
_BODY, _ELBOW_ROOM = 0.195, 0.26  # from a wall: the least, and what a line keeps if it can
_FURTHEST_BACK, _UNNOTICED = 1.2, 0.5  # by which a head or a counter is moved out of furniture
_MOUTH = 0.8  # outside a lane, where people join it
_EXIT, _EXIT_ROOM = 1.2, 0.9  # how far one steps from a counter; and from the line and other counters
_ROUNDING = 3  # points to either side, over which a corner is rounded
_SIGHT = 6  # points ahead, towards which one faces
_APRON = np.radians([-90, -45, 0, 45, 90])
_AROUND = np.exp(2j * np.pi * np.arange(16) / 16)


class FittedQueue(NamedTuple):
    """A queue as it fits the set. It has no line if nobody can get to its head."""

    line: Floats  # points `STEP` apart, as far as the first wall
    blocked_at: Floats | None  # where the curve meets a wall or leaves the ground
    counters: Floats  # those that can be reached, or else the head
    headings: Floats  # of the counters
    lost_counters: Floats
    serves_at_head: bool
    walls: Walls


def counter_headings(place: Place, line: Floats) -> Floats:
    """Returns the way that people face at each of a queue's counters, or at its head if it has none."""
    assert place.curve is not None
    if place.headings is not None:
        return place.headings
    onward = as_complex(place.points) - as_complex(line[0])
    if len(onward) > 1:
        # Several stand in a row, and people face across it.
        across = 1j * (onward[np.abs(onward - onward[0]).argmax()] - onward[0])
        onward = across * (onward / across).real
    ahead = -line_directions(line)[0]
    return np.angle(np.where(np.abs(onward) > _BODY, onward, ahead) if len(onward) else np.array([ahead]))


def fit_queue(world: World, number: int) -> FittedQueue:
    """Fits the queue with this index among the places to the walls of the first who may use it."""
    place, layout = world.scene.places[number], world.places
    assert place.curve is not None
    walls = world.nav_layer_of(int(layout.may_use[number].argmax())).walls
    drawn = line_points(place.curve, world.terrain)
    if not world.terrain:
        drawn = layout.levelled(drawn)
    line, blocked_at = _fit_line(world, walls, drawn)
    points, headings = layout.point[layout.slots_of(number)], counter_headings(place, drawn)
    if not len(line):
        return FittedQueue(line, blocked_at, points[:0], headings[:0], points[:0], True, walls)
    counters = np.array([_fit_counter(world, walls, point, line[0]) for point in points]).reshape(-1, 3)
    is_lost = np.isnan(counters[:, 0])
    if is_lost.all():
        heading = np.angle(-line_directions(drawn)[:1]) if len(points) else headings
        return FittedQueue(line, blocked_at, line[:1], heading, points, True, walls)
    counters, headings = counters[~is_lost], headings[~is_lost]
    is_at_head = bool(xy_lengths(counters - line[0]).min() < 2.5 * _BODY)
    return FittedQueue(line, blocked_at, counters, headings, points[is_lost], is_at_head, walls)


def _fit_line(world: World, walls: Walls, drawn: Floats) -> tuple[Floats, Floats | None]:
    """Returns the part of a line that people can stand on, and where it is blocked if it is."""
    near_head = drawn[: round(_FURTHEST_BACK / STEP)]
    is_free = world.places.are_reached(near_head) & (wall_gaps(walls, near_head) > STEP / 2)
    if not is_free.any():
        return drawn[:0], None
    first = min(int(is_free.argmax()), len(drawn) - 2)
    line = drawn[first:].copy()
    if len(line) > 2 * _ROUNDING:
        line[:, :2] = from_complex(smoothed(as_complex(line), _ROUNDING))
    moved = moved_off_walls(walls, line, _ELBOW_ROOM)
    moved[0] = moved_off_walls(walls, line[:1], _BODY + 0.01)[0]
    # Points on either side of a wall are moved apart.
    is_blocked = (wall_gaps(walls, moved) < _BODY) | (wall_gaps(walls, line) < STEP / 2)
    is_blocked[1:] |= xy_lengths(np.diff(moved, axis=0)) > 2 * _BODY
    is_blocked[0] = False
    if not is_blocked.any():
        return line_points(moved, world.terrain), drawn[0] if first * STEP > _UNNOTICED else None
    stop = int(is_blocked.argmax())
    # The overflow needs room to turn in.
    return line_points(moved[: max(stop - round(_MOUTH / STEP), 2)], world.terrain), line[stop]


def _fit_counter(world: World, walls: Walls, point: Floats, head: Floats) -> Floats:
    """Returns the first spot from a counter towards the head at which a person can stand, or NaN."""
    distance = max(float(np.hypot(*(head - point)[:2])), STEP)
    tried: Floats = (
        point + np.arange(0, min(_FURTHEST_BACK, distance), STEP)[:, None] * (head - point) / distance
    )
    tried = moved_off_walls(walls, tried, _BODY + 0.01)
    is_free = world.places.are_reached(tried) & (wall_gaps(walls, tried) > _BODY)
    return tried[is_free.argmax()] if is_free.any() else np.full(3, np.nan)


class QueueLines:
    """The lines of several queues, which grow as far as they are asked about. No answer depends on when."""

    def __init__(self, world: World, queues: list[FittedQueue]) -> None:
        layout = world.places
        chats = layout.point[layout.kind[layout.place] == "chat"]
        rims = chats[:, None] + forward_of(np.angle(_AROUND[::2]))
        # Those who have been served need room to leave.
        aprons = [queue.counters[:, None] + forward_of(queue.headings[0] + _APRON) for queue in queues]
        exits = [target.entity.position for target in world.scene.targets if not target.track]
        others = np.concatenate(
            [layout.point, layout.gate, *(np.reshape(each, (-1, 3)) for each in (rims, exits, *aprons))]
        )
        lines, walls = [queue.line for queue in queues], [queue.walls for queue in queues]
        self._overflow = Overflow(lines, walls, world.terrain, others)
        self._entrances = np.concatenate([_entrances(queue) for queue in queues])
        self._drawn = np.array([len(line) for line in lines])
        self._first_drawn = np.cumsum(self._drawn) - self._drawn
        self._gather()

    def at(self, queues: Ints, stations: Floats) -> tuple[Floats, Array]:
        """Returns the point at each station, and the direction (x + yi) from there to the tail."""
        steps = self.within(queues, stations) / STEP
        index, share = self._first[queues] + steps.astype(np.int64), (steps % 1)[:, None]
        points = self._points.take(index, axis=0)
        return points + share * (self._points.take(index + 1, axis=0) - points), self._directions[index]

    def headings(self, queues: Ints, stations: Floats) -> Floats:
        """Returns the way that one faces at each station: at a bend, that is towards the one ahead."""
        return self._headings[self._first[queues] + (stations / STEP).astype(np.int64)]

    def within(self, queues: Ints, stations: Floats) -> Floats:
        """Returns the stations, each cut to as far as its line can go."""
        while ((stations > self._lengths[queues]) & self._overflow.can_grow[queues]).any():
            self._overflow.grow()
            self._gather()
        return np.minimum(np.maximum(stations, 0), self._lengths[queues])

    def entrances(self, queues: Ints, stations: Floats) -> Floats:
        """Returns where people enter a line to get to these stations: there, or at a lane's mouth."""
        index = np.minimum((stations / STEP).astype(np.int64), self._drawn[queues] - 1)
        return np.maximum(stations, self._entrances[self._first_drawn[queues] + index])

    def are_in_lanes(self, queues: Ints, stations: Floats) -> Bools:
        return self.entrances(queues, stations) > stations + _MOUTH

    def _gather(self) -> None:
        lines = self._overflow.lines
        counts = np.array([len(line) for line in lines])
        self._points, self._first = np.concatenate(lines), np.cumsum(counts) - counts
        self._lengths = (counts - 1.001) * STEP
        flat, (queue, nth) = as_complex(self._points), repeat_indices(counts)
        self._directions, first = np.exp(1j * np.angle(np.diff(flat))), self._first[queue]
        self._headings = np.angle(flat[first + (nth - _SIGHT).clip(0)] - flat[first + nth.clip(1)])


def _entrances(queue: FittedQueue) -> Floats:
    """Returns for each point of a line the station of its lane's mouth, or 0 if it is in the open."""
    in_lane, entrances = are_in_lane(queue.line, queue.walls), np.zeros(len(queue.line))
    for start, stop in equal_runs(in_lane):
        if in_lane[start]:
            # The stretch before a lane is as shut in as the lane, if it leads only to the counters.
            entrances[start * (start * STEP > 2 * _MOUTH) : stop + round(_MOUTH / STEP)] = (
                stop * STEP + _MOUTH
            )
    return entrances


def exit_points(queue: FittedQueue, onward: Floats | None) -> Floats:
    """Returns where to step to from each counter: clear of the line, and if possible towards `onward`."""
    exits, taken = [], as_complex(np.concatenate([queue.line[: round(4 / STEP)], queue.counters]))
    for counter, heading in zip(queue.counters, queue.headings.tolist(), strict=True):
        ways = _AROUND * np.exp(1j * heading)
        offsets = ways[:, None] * np.linspace(0.25, 1, 4) * _EXIT
        probes = counter + np.stack([offsets.real, offsets.imag, 0 * offsets.real], axis=2)
        is_clear = np.logical_and.accumulate(wall_gaps(queue.walls, probes) > _BODY - 0.01, axis=1)
        room = np.abs(as_complex(probes[:, -1, None]) - taken).min(axis=1)
        # Someone may well stand in front of a counter that is no obstacle, so nobody steps that way.
        merit = is_clear.sum(axis=1) + 4 * np.minimum(room, _EXIT_ROOM) - 2 * _AROUND.real.clip(0)
        if onward is not None:
            merit += 0.5 * np.cos(np.angle(ways) - np.angle(as_complex(onward - counter)))
        exits.append(probes[merit.argmax(), -1])
    return np.array(exits)
