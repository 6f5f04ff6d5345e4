"""What people do at a crossing, whatever their brain: wait at the kerb, and then go all the way over.

Routes lead through crossings as through any gap. One whose wish points into a mouth means to cross.
"""

from typing import NamedTuple

import numpy as np

from ..agents.agents import MIN_DESIRED_SPEED
from ..base import random_numbers
from ..base.arrays import Array, Bools, Floats, Ints
from ..base.clock import DT
from ..base.columns import NONE
from ..base.vectors import as_complex, from_complex
from ..motion.walking.arrival import stopping_speeds
from ..places.kind import friend_keys
from ..traffic.network.meetings import near_pairs
from ..world.world import World
from .crossing_layout import Spans

# In metres.
_NOTICED, _ASKS, _STEPS_OFF = 6.0, 2.5, 1.6  # from the mouth, at which one who walks up does each
_BESIDE_MOUTH = 0.5  # by which a wish may miss it
_WAITING_DEPTHS, _AT_SPOT = (0.2, 1.3), 0.2
_ELBOW_ROOM, _LOOK_AHEAD, _LAST_STEPS = 0.25, 2.5, 1.5
_LEAST_PACE, _HURRY = 0.9, 1.3  # m/s, and a factor once the light has changed
_REACTIONS = (0.15, 0.9)  # seconds
_GIVING_UP = 20.0  # seconds, with two more for each metre, after which one's brain takes over again
_TURNING_BACK = 6.0  # seconds without progress
_WALKING = 0.1  # m/s


class Demand(NamedTuple):
    occupied: Ints  # a crossing for each who is on it, or has set off
    asked: Ints  # a crossing for each who waits
    asked_at: Floats


class Pedestrians:
    """`look` and then `steer` make one tick. All that lasts is in the agents' columns.

    One who waits has a `crossing`, and a `crossing_way` of 0. Its `crossing_timer` is 1 once it has found a
    place to stand. For one who crosses, the way is 1 or -1, and `crossing_since` is when it sets off.
    Its timer then counts down from 0 for as long as it makes no progress.
    """

    def __init__(self, world: World, spans: Spans) -> None:
        self._world, self._all = world, spans
        self._middles = spans.corners().mean(axis=(1, 2))
        self._reach = np.hypot(spans.half_width, spans.lengths / 2) + _NOTICED
        self._side = 1 if world.scene.keep_to != "left" else -1

    def look(self, are_free: Bools) -> Demand:
        """Finds who is on each crossing, and who waits for it. Only the free can be steered."""
        world, agents = self._world, self._world.agents
        people = np.flatnonzero(~agents.is_aloft)
        crossings, rows = near_pairs(self._middles, agents.position[people], self._reach)
        rows = people[rows]
        self._measure(rows, crossings)
        is_own, radius = agents.crossing[rows] == crossings, agents.bounding_radius[rows]
        is_free = are_free[rows]
        is_inside = (self._depth < -radius / 2) & (np.abs(self._local.real) < self._spans.half_width)
        ways = agents.crossing_way[rows] * is_own
        has_left = (ways == -self._ways) & (self._depth > radius / 2)
        is_late = world.time - agents.crossing_since[rows] > _GIVING_UP + 2 * self._spans.lengths
        is_crossing = is_free & (((ways != 0) & ~has_left & ~is_late) | (is_inside & ~is_own))
        is_waiting = is_free & ~is_crossing & self._mean_to_cross() & ~is_inside
        is_crossing |= is_free & is_own & is_inside & (ways == 0)
        occupied = crossings[is_crossing | is_inside]
        # Of two crossings, one keeps to that which it is on, or else takes the nearer.
        order = np.lexsort((self._depth, ~is_crossing))
        order = order[(is_crossing | is_waiting)[order]]
        chosen = order[np.unique(rows[order], return_index=True)[1]]
        others = np.setdiff1d(np.flatnonzero(agents.crossing != NONE), rows[chosen[is_own[chosen]]])
        agents.crossing[others], agents.crossing_way[others] = NONE, 0
        agents.crossing_since[others], agents.crossing_timer[others] = np.nan, 0
        rows, crossings, is_crossing = rows[chosen], crossings[chosen], is_crossing[chosen]
        self._measure(rows, crossings)
        agents.crossing[rows] = crossings
        # One who has been pushed on to it goes the way that it wishes to, or else back.
        pushed = is_crossing & (agents.crossing_way[rows] == 0)
        ways = np.where(np.abs(self._wish.imag) > _WALKING, np.sign(self._wish.imag), -self._ways)
        agents.crossing_way[rows[pushed]], agents.crossing_since[rows[pushed]] = ways[pushed], world.time
        agents.crossing_way[rows[~is_crossing]] = 0
        asks = ~is_crossing & ((self._depth < _ASKS) | (agents.crossing_timer[rows] > 0))
        agents.crossing_since[rows[asks & np.isnan(agents.crossing_since[rows])]] = world.time
        return Demand(occupied, crossings[asks], agents.crossing_since[rows[asks]])

    def steer(self, is_open: Bools, is_urgent: Bools) -> None:
        """Lets people on to the crossings that are open, and makes them hurry on those that are urgent."""
        world, agents, rows = self._world, self._world.agents, self._rows
        if not len(rows):
            return
        crossings, stands = agents.crossing[rows], agents.crossing_timer[rows] > 0
        is_waiting = agents.crossing_way[rows] == 0
        starts = is_waiting & is_open[crossings] & (stands | (self._depth < _STEPS_OFF))
        agents.crossing_way[rows[starts]] = self._ways[starts]
        delays = self._draws("kerb reaction", *_REACTIONS) * stands
        agents.crossing_since[rows[starts]] = world.time + delays[starts]
        is_waiting &= ~starts
        # One whose way is barred, as by a standing bus, goes back rather than block the other lane.
        is_stalled = (
            np.abs((as_complex(agents.velocity[rows]) * self._spans.along.conj()).imag) < 3 * _WALKING
        )
        stalled = (DT - agents.crossing_timer[rows].clip(max=0)) * (is_stalled & ~is_waiting)
        agents.crossing_way[rows[stalled > _TURNING_BACK]] *= -1
        stalled[stalled > _TURNING_BACK] = 0
        ways = np.where(is_waiting, self._ways, agents.crossing_way[rows])
        # Each keeps to a line of its own, more likely on the side to which people keep.
        room = (self._spans.half_width - agents.bounding_radius[rows] - _ELBOW_ROOM).clip(0)
        spread = random_numbers.uniform(agents.key[rows], "kerb beside") * 0.4
        lines = room * (self._draws("kerb line", -0.5, 0.6) + spread) * ways * self._side
        pace = np.maximum(np.abs(self._wish), np.minimum(agents.properties["speed"][rows], 1.3))
        pace = np.maximum(pace, _LEAST_PACE) * np.where(is_urgent[crossings] & ~is_waiting, _HURRY, 1)
        pace = np.minimum(pace, agents.properties["max_speed"][rows])
        velocity = self._crossing_velocities(ways, lines, room) * pace
        to_spot = lines - self._local.real + 1j * ways * self._metres_to_spots(lines, ways)
        settles = (np.abs(to_spot) < _AT_SPOT) | (np.abs(agents.impatience[rows]) > 0.2)
        closing = np.abs(as_complex(agents.velocity[rows]))
        settles |= (
            (agents.nearest_gap[rows] < 0.1)
            & (closing < 0.3)
            & (agents.crossing_since[rows] < world.time - 1)
        )
        stands |= is_waiting & ~is_open[crossings] & settles
        walks_up = is_waiting & (~is_open[crossings] | (np.abs(to_spot.real) > np.abs(to_spot.imag)))
        speeds = np.minimum(np.abs(self._wish), stopping_speeds(np.abs(to_spot), closing))
        velocity = np.where(walks_up, np.exp(1j * np.angle(to_spot)) * speeds, velocity)
        is_still = np.where(is_waiting, stands, agents.crossing_since[rows] > world.time + DT / 2)
        velocity[is_still] = 1j * ways[is_still] * MIN_DESIRED_SPEED / 2
        # One who is pressed against the road steps back.
        is_pressed = is_waiting & (self._depth < agents.bounding_radius[rows] * 0.6)
        velocity[is_pressed] = -0.5j * ways[is_pressed]
        agents.crossing_timer[rows] = np.where(is_waiting, stands, -stalled)
        agents.desired_velocity[rows] = from_complex(velocity * self._spans.along)
        agents.distance_left[rows] = np.where(walks_up, np.abs(to_spot), np.inf)

    def _measure(self, rows: Ints, crossings: Ints) -> None:
        """Notes how each of these agents lies to its crossing."""
        agents, self._rows, self._spans = self._world.agents, rows, self._all.take(crossings)
        self._local = self._spans.local(agents.position[rows])
        self._wish = as_complex(agents.desired_velocity[rows]) * self._spans.along.conj()
        low, high = self._spans.mouths_at(self._local.real)
        self._ways = np.where(2 * self._local.imag < low + high, 1, -1)  # in from the nearer mouth
        self._depth = np.maximum(
            low - self._local.imag, self._local.imag - high
        )  # negative between the mouths

    def _mean_to_cross(self) -> Bools:
        inward, speeds = self._wish.imag * self._ways, np.abs(self._wish)
        seconds = self._depth.clip(0) / np.maximum(inward, 1e-9)
        at_mouth = (
            np.abs(self._local.real + self._wish.real * seconds) < self._spans.half_width + _BESIDE_MOUTH
        )
        metres_left = np.abs(self._world.agents.distance_left[self._rows])
        goes_so_far = (metres_left == 0) | (metres_left > seconds * speeds)
        return (
            (inward > 0.15 * speeds)
            & (speeds > 0.01)
            & (seconds * speeds < _NOTICED)
            & at_mouth
            & goes_so_far
        )

    def _metres_to_spots(self, lines: Floats, ways: Ints) -> Floats:
        """Returns how far each has yet to go towards the road, to where it waits."""
        agents, (low, high) = self._world.agents, self._spans.mouths_at(lines)
        depths = np.where(ways > 0, low - self._local.imag, self._local.imag - high)
        metres = depths - agents.bounding_radius[self._rows] - self._draws("kerb depth", *_WAITING_DEPTHS)
        # Nobody walks away from the road to get there.
        return np.maximum(
            metres, np.minimum(depths - agents.bounding_radius[self._rows] - _WAITING_DEPTHS[0], 0)
        )

    def _crossing_velocities(self, ways: Ints, lines: Floats, room: Floats) -> Array:
        """Returns directions along each one's line, which give way to its own wish in the last steps."""
        is_leaving, along = (ways != self._ways) & (self._depth > -_LAST_STEPS), self._local.real
        ahead = np.where(np.abs(along) > room + _ELBOW_ROOM, (self._depth - 0.3).clip(0.1), _LOOK_AHEAD)
        directions = np.exp(1j * np.angle(lines - along + 1j * ways * ahead))
        is_own = is_leaving & (self._wish.imag * ways > 0.3 * np.abs(self._wish))
        return np.where(
            is_own, np.exp(1j * np.angle(self._wish)), np.where(is_leaving, 1j * ways, directions)
        )

    def _draws(self, site: str, low: float, high: float) -> Floats:
        """Returns a number for each that its friends share."""
        return low + (high - low) * random_numbers.uniform(friend_keys(self._world.agents, self._rows), site)
