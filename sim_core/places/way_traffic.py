"""Leads agents along the ways in and out of slots. Those who share a lane go one way at a time, in file."""

import numpy as np

from ..agents.heights import agent_heights
from ..agents.visit_columns import Visit
from ..animation.playback.seats import stand_distances
from ..base import random_numbers
from ..base.arrays import Bools, Floats, Ints, repeat_indices
from ..base.clock import DT
from ..base.columns import NONE
from ..base.vectors import dots, forward_of, unit, wrap_angles, xy_lengths
from ..spatial.grid import are_unoccupied
from ..world.world import World
from .kind import bulk_of, hold_at

_SPEED, _BRAKING, _ACCELERATION = (0.7, 0.9), 0.9, 2.0  # m/s and m/s²
_TURN_RATE, _TURN_TIME = np.radians(190), 0.12  # a second; and the seconds in which a turn dies away
_EDGING = 0.12  # m/s: so slow that whoever is in the way has time to be nudged aside
_STEERING = 0.35  # the share of a change of direction that is made in a tick
# In metres.
_PASSED, _LAST_STEP, _TURN_FROM, _FILE_GAP = 0.15, 0.1, 0.5, 0.55
_FEELER, _PATIENCE = 0.07, 2.5  # the radius within which it feels for a body ahead; and seconds


class WayTraffic:
    """An agent's `way_step` is the point of its way that it makes for. Past the last is its stand point."""

    def __init__(self, world: World) -> None:
        self._world, self._layout, self._ways = world, world.places, world.places.ways
        points, starts = self._ways.points, self._ways.starts
        self._counts = np.diff(starts)
        along = np.append(0, np.cumsum(xy_lengths(np.diff(points, axis=0))))[: len(points)]
        self._along = along - along[starts[repeat_indices(self._counts)[0]]]  # metres from each point's gate
        self.is_shared: Bools = np.bincount(self._ways.lane)[self._ways.lane] > 1  # by slot

    def stand_points(self, rows: Ints) -> Floats:
        """Returns where visitors stand at their slots: on a spot, or just in front of or beside a seat."""
        world, layout, slots = self._world, self._layout, self._world.agents.slot[rows]
        heights = agent_heights(world.agents, rows, world.playback.clips.height)
        ahead = stand_distances(heights, layout.seat_height[slots]).clip(*self._ways.stand_range[slots].T)
        headings = np.nan_to_num(layout.heading[slots]) + self._ways.turn[slots]
        return layout.point[slots] + ahead[:, None] * forward_of(headings)

    def may_enter(self, rows: Ints, visitors: Ints, due: Ints) -> Bools:
        """Returns whose lanes have room at the gate, and nobody who comes out or is `due` to."""
        agents, lane = self._world.agents, self._ways.lane
        visit = agents.visit[visitors]
        inbound = visitors[visit == Visit.ENTERING]
        inbound = inbound[self.is_shared[agents.slot[inbound]]]
        is_near = (
            xy_lengths(agents.position[inbound] - self._layout.gate[agents.slot[inbound]]) < _FILE_GAP + 0.2
        )
        blocking = np.concatenate([visitors[visit == Visit.LEAVING], due, inbound[is_near]])
        return ~np.isin(lane[agents.slot[rows]], lane[agents.slot[blocking]])

    def may_leave(self, rows: Ints, visitors: Ints) -> Bools:
        """Returns who can get up, with nobody coming in along its lane and nobody about to pass it."""
        agents, lane, may = self._world.agents, self._ways.lane, np.ones(len(rows), bool)
        if not len(shared := np.flatnonzero(self.is_shared[agents.slot[rows]])):
            return may
        lanes, visit = lane[agents.slot[rows[shared]]], agents.visit[visitors]
        may[shared] = ~np.isin(lanes, lane[agents.slot[visitors[visit == Visit.ENTERING]]])
        passing = visitors[(visit == Visit.LEAVING) & (agents.way_step[visitors] != NONE)]
        for entry, its_lane in zip(shared.tolist(), lanes.tolist(), strict=True):
            others = agents.position[passing[lane[agents.slot[passing]] == its_lane]]
            may[entry] &= not (xy_lengths(others - agents.position[rows[entry]]) < 2 * _FILE_GAP).any()
        return may

    def enter(self, rows: Ints) -> None:
        """Starts agents who are near their gates on their ways in. One who is at its gate skips that."""
        agents = self._world.agents
        agents.given_way[rows] = 0
        is_far = xy_lengths(self._layout.gate[agents.slot[rows]] - agents.position[rows]) > 2 * _PASSED
        agents.way_step[rows] = np.where(is_far, 0, 1)

    def leave(self, rows: Ints) -> None:
        """Starts agents on their ways out, from their stand points or from where they have got to."""
        agents = self._world.agents
        steps = np.where(
            agents.way_step[rows] == NONE, self._counts[agents.slot[rows]], agents.way_step[rows]
        )
        agents.way_step[rows] = (steps - 1).clip(0)

    def lead(self, rows: Ints, headings: Floats, standing: Ints) -> Bools:
        """Moves agents along their ways, and returns who is at the end. Those who enter turn to `headings`.

        `standing` are those who sit down or get up, and so block their lanes.
        """
        world, agents = self._world, self._world.agents
        is_in, position = agents.visit[rows] == Visit.ENTERING, agents.position[rows]
        stands, counts = self.stand_points(rows), self._counts[agents.slot[rows]]
        last = np.where(is_in, counts, 0)
        aims = self._aims(rows, stands)[0]
        has_passed = (xy_lengths(aims - position) < _PASSED) & (agents.way_step[rows] != last)
        agents.way_step[rows] += has_passed * np.where(is_in, 1, -1)
        aims, along, length = self._aims(rows, stands)
        offsets, is_last = aims - position, agents.way_step[rows] == last
        distance = xy_lengths(offsets)
        done = along + np.where(is_in, -distance, distance)  # metres from the gate
        left = np.minimum(np.where(is_in, length - done, np.inf), self._room_ahead(rows, done, standing))

        allowed = self._give_way(rows, offsets, np.where(is_in, length - done, np.inf))

        draws = random_numbers.uniform(agents.key[rows], "way")
        velocity, direction = agents.velocity[rows], unit(offsets[:, :2])
        speed = np.minimum(np.interp(draws, (0, 1), _SPEED), np.sqrt(2 * _BRAKING * left.clip(0)))
        speed = np.minimum(speed, allowed)
        # One who must turn round does so before it sets off.
        facing = dots(direction, forward_of(agents.heading[rows], 2))
        speed *= np.where(is_in & (left < _TURN_FROM), 1, np.interp(facing, (-0.3, 0.7), (0, 1)))
        before = xy_lengths(velocity)
        speed = speed.clip(before - 2 * _ACCELERATION * DT, before + _ACCELERATION * DT)
        steering = np.where(distance < _LAST_STEP, 1, _STEERING)[:, None]
        steps = (
            unit((1 - steering) * velocity + steering * direction * speed[:, None]) * (speed * DT)[:, None]
        )
        is_there = is_last & (distance <= np.where(is_in, speed * DT + 1e-4, _LAST_STEP))
        ends = position + np.column_stack(
            [steps, offsets[:, 2] * np.minimum(speed * DT / distance.clip(1e-9), 1)]
        )
        ends[is_there & is_in], ends[is_there, 2] = stands[is_there & is_in], aims[is_there, 2]

        onward = np.where(
            distance > _LAST_STEP, np.arctan2(offsets[:, 1], offsets[:, 0]), agents.heading[rows]
        )
        wanted = np.where(is_in & (length - done < _TURN_FROM) & ~np.isnan(headings), headings, onward)
        turned = turned_towards(agents.heading[rows], wanted, 0.85 + 0.3 * draws)
        hold_at(world, rows, ends, turned)
        return is_there & ~(is_in & (np.abs(wrap_angles(turned - wanted)) > 0.02))

    def _give_way(self, rows: Ints, offsets: Floats, to_stand: Floats) -> Floats:
        """Returns the speeds that are allowed. One stops for somebody just ahead, and later edges on."""
        agents, grid = self._world.agents, self._world.grid
        ahead = (agents.bounding_radius[rows] + 2 * _FEELER)[:, None] * unit(offsets * (1, 1, 0))
        is_blocked = ~are_unoccupied(grid, agents.position[rows] + ahead, _FEELER, 0.0) & (to_stand > _PASSED)
        agents.given_way[rows] = waited = np.where(is_blocked, agents.given_way[rows] + DT, 0)
        # A broad body also feels those who sit beside its way, and who will never make room.
        return np.where(is_blocked, (_EDGING + bulk_of(self._world, rows)) * (waited > _PATIENCE), np.inf)

    def _aims(self, rows: Ints, stands: Floats) -> tuple[Floats, Floats, Floats]:
        """Returns the point that each makes for, its metres from the gate, and the whole way's length."""
        slots, steps = self._world.agents.slot[rows], self._world.agents.way_step[rows]
        last = self._ways.starts[slots + 1] - 1
        length = self._along[last] + xy_lengths(stands - self._ways.points[last])
        index, is_stand = np.minimum(self._ways.starts[slots] + steps, last), steps == self._counts[slots]
        aims = np.where(is_stand[:, None], stands, self._ways.points[index])
        return aims, np.where(is_stand, length, self._along[index]), length

    def _room_ahead(self, rows: Ints, done: Floats, standing: Ints) -> Floats:
        """Returns the metres that each may go before it is too near the one in front, in its lane."""
        agents, room = self._world.agents, np.full(len(rows), np.inf)
        if not self.is_shared[agents.slot[rows]].any():
            return room
        last = self._ways.starts[agents.slot[standing] + 1] - 1
        ends = self._along[last] + xy_lengths(self.stand_points(standing) - self._ways.points[last])
        both = np.append(rows, standing)
        is_in = agents.visit[both] == Visit.ENTERING
        files, onward = (
            2 * self._ways.lane[agents.slot[both]] + is_in,
            np.append(done, ends) * np.where(is_in, 1, -1),
        )
        order = np.lexsort((agents.key[both], onward, files))
        gaps = np.where(np.diff(files[order]) == 0, np.diff(onward[order]) - _FILE_GAP, np.inf)
        return np.append(gaps, np.inf)[np.argsort(order)][: len(rows)]


def turned_towards(headings: Floats, wanted: Floats, pace: Floats | float = 1.0) -> Floats:
    """Returns headings after one tick of turning on the spot."""
    turns = wrap_angles(wanted - headings)
    limit = np.minimum(_TURN_RATE * pace, np.abs(turns) / _TURN_TIME + 0.3) * DT
    return headings + turns.clip(-limit, limit)
