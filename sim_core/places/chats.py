"""Visits to chats: choose a circle, be let into it, stay in company, and step away.

A visitor's `slot` is its circle. Its `station` is its bearing from the centre, once it is near enough for the
others to make room, and NaN until then.
"""

import numpy as np

from ..agents.visit_columns import Visit
from ..animation.playback.imposed import Rank
from ..base import random_numbers
from ..base.arrays import Bools, Floats, Ints
from ..base.clock import DT, TICK_RATE
from ..base.columns import NONE
from ..base.vectors import as_complex, forward_of, wrap_angles, xy_lengths
from ..motion.paths import walk_to
from ..navigation.path_finder import NO_REGION
from ..world.place_queries import visitor_counts
from ..world.world import World
from .chat_circles import RING_RADII, fit_circles, spaced_evenly
from .chat_turns import converse
from .kind import PlaceKind, bulk_of, draw_stays, due_to_leave, finish, set_visit
from .small_steps import approach, draws, shuffle_to, start_approach, start_leaving, step_away
from .standing_room import standing_points

# In metres.
_ARRIVAL, _ROOM_FOR_ONE, _NOTICED, _WORTH_A_STEP, _EXIT, _NEXT_CIRCLE = 4.0, 0.7, 2.6, 0.14, 1.2, 10.0
# The metres that one would walk to avoid joining a circle, by how many it has; and to be with a friend.
_RELUCTANCE, _FRIENDSHIP = np.array([12.0, 0, 6, 10, 18, 24, 100]), 50.0
# In seconds.
_PATIENCE, _MOST_PATIENCE, _REACTION = 15.0, 45.0, (0.1, 0.6)
_LOOK_EVERY = 4 * TICK_RATE  # ticks after which one who is alone looks for another circle
_UNEVEN = 0.08  # radians round a circle, and the share of its radius
_SIDEWAYS = np.radians(60)  # the most that one turns from the centre as it steps aside


class Chats(PlaceKind):
    def __init__(self, world: World, places: Ints) -> None:
        super().__init__(world, places)
        self._layout, self._circles = world.places, fit_circles(world)
        fits = np.bincount(self._layout.place, self._circles.size, len(world.scene.places)).astype(np.int64)
        self._capacity = np.minimum(fits, [place.capacity or fits.max() for place in world.scene.places])

    def room(self) -> Ints:
        return (self._capacity - visitor_counts(self.world))[self.places].clip(0)

    def advance(self, rows: Ints) -> None:
        world, agents = self.world, self.world.agents
        finish(world, rows[agents.must_leave[rows] & (agents.visit[rows] < Visit.ENTERING)])
        self._end_stays(self.in_phase(rows, Visit.STAYING), rows)
        self._head_there(self.in_phase(rows, Visit.HEADING), rows)
        self._let_in(self.in_phase(rows, Visit.WAITING), rows)
        self._stand_round(rows[agents.visit[rows] >= Visit.APPROACHING])
        step_away(world, self.in_phase(rows, Visit.LEAVING))
        staying = self.in_phase(rows, Visit.STAYING)
        still = staying[~agents.is_stepping[staying] & (agents.cue_at[staying] == np.inf)]
        converse(world, still, self._counts(staying)[agents.slot[still]])

    def _counts(self, rows: Ints) -> Ints:
        """Returns how many of these agents each circle has."""
        slots = self.world.agents.slot[rows]
        return np.bincount(slots[slots != NONE], minlength=len(self._circles.size))

    def _choose(self, row: int, counts: Ints, rows: Ints) -> tuple[int, float]:
        """Returns the circle of its place that suits an agent best, or NONE, and how far off that is."""
        agents, slots = self.world.agents, self._layout.slots_of(self.world.agents.place[row])
        metres = xy_lengths(self._circles.center[slots] - agents.position[row])
        is_full = counts[slots] >= self._circles.size[slots]
        costs = metres + np.where(
            is_full, _RELUCTANCE[-1] + 100 * counts[slots], _RELUCTANCE.take(counts[slots], mode="clip")
        )
        if agents.friend_group[row] and len(slots) > 1:
            friends = rows[(agents.friend_group[rows] == agents.friend_group[row]) & (rows != row)]
            costs -= _FRIENDSHIP * np.isin(slots, agents.slot[friends])
        costs[self._circles.size[slots] == 0] = np.inf
        if len(slots) > 1:
            points = np.vstack(
                [agents.position[row], self._nearest_ring_points(np.full(len(slots), row), slots)]
            )
            own, *regions = self._layout.regions(agents.emitter[row], points).tolist()
            costs[(np.array(regions) != own) & (own != NO_REGION)] = np.inf
        return (
            (int(slots[costs.argmin()]), metres[costs.argmin()]) if costs.min() < np.inf else (NONE, np.inf)
        )

    def _nearest_ring_points(self, rows: Ints, slots: Ints) -> Floats:
        centers = self._circles.center[slots]
        bearings = np.angle(as_complex(self.world.agents.position[rows] - centers))
        return centers + self._circles.least_radius[slots, None] * forward_of(bearings)

    def _head_there(self, rows: Ints, visitors: Ints) -> None:
        """Walks agents towards the circles that they hope to join, near which they take their turn."""
        world, agents = self.world, self.world.agents
        if len(new := rows[agents.slot[rows] == NONE]):
            counts = self._counts(visitors)
            for row in new[np.argsort(agents.key[new])].tolist():
                agents.slot[row] = slot = self._choose(row, counts, visitors)[0]
                counts[slot] += slot != NONE
            finish(world, new[agents.slot[new] == NONE])
        if not len(rows := rows[agents.slot[rows] != NONE]):
            return
        left = walk_to(
            world, rows, self._nearest_ring_points(rows, agents.slot[rows]), agents.visit_speed[rows]
        )
        crowds = self._counts(visitors[agents.visit[visitors] == Visit.WAITING])[agents.slot[rows]]
        has_arrived = (left < _ARRIVAL + _ROOM_FOR_ONE * np.sqrt(crowds)) & ~agents.path_is_blocked[rows]
        agents.ticket[rows] = world.time + left / agents.visit_speed[rows].clip(0.1) * np.where(
            has_arrived, DT / 100, 1
        )
        set_visit(world, rows[has_arrived], Visit.WAITING)

    def _let_in(self, rows: Ints, visitors: Ints) -> None:
        """Lets those who wait into circles that have room, in turn. The others stand a little way off."""
        world, agents = self.world, self.world.agents
        if not len(rows):
            return
        members = visitors[agents.visit[visitors] >= Visit.APPROACHING]
        counts, room = (
            self._counts(members),
            self._capacity - np.bincount(agents.place[members], minlength=len(self._capacity)),
        )
        may_enter = rows[room[agents.place[rows]] > 0]
        for row in may_enter[np.lexsort((agents.key[may_enter], agents.ticket[may_enter]))].tolist():
            if room[agents.place[row]] > 0:
                slot = self._choose(row, counts, members)[0]
                if slot != NONE and counts[slot] < self._circles.size[slot]:
                    counts[slot], room[agents.place[row]] = counts[slot] + 1, room[agents.place[row]] - 1
                    self._send_to(row, slot)
        rows = rows[agents.visit[rows] == Visit.WAITING]
        if len(new := rows[agents.visit_since[rows] == world.time]):
            metres = _NOTICED, _ARRIVAL + _ROOM_FOR_ONE * np.sqrt(self._counts(rows)[agents.slot[new]].max())
            agents.visit_point[new] = standing_points(
                world, new, self._nearest_ring_points(new, agents.slot[new]), metres
            )
        walking = rows[xy_lengths(agents.visit_point[rows] - agents.position[rows]) > _ROOM_FOR_ONE]
        walk_to(world, walking, agents.visit_point[walking], 0.8 * agents.visit_speed[walking], overrun=-0.3)

    def _send_to(self, row: int, slot: int) -> None:
        agents = self.world.agents
        agents.slot[row], agents.station[row] = slot, np.nan
        start_approach(self.world, np.array([row]))

    def _stand_round(self, rows: Ints) -> None:
        """Spaces the members round their circles, and takes each to its point, facing the centre."""
        world, agents = self.world, self.world.agents
        if not len(rows):
            return
        centers, points = (
            self._circles.center[agents.slot[rows]],
            self._nearest_ring_points(rows, agents.slot[rows]),
        )
        offsets = as_complex(agents.position[rows] - centers)
        is_new = np.isnan(agents.station[rows]) & (np.abs(offsets) < _NOTICED + 4 * bulk_of(world, rows))
        agents.station[rows[is_new]], agents.least_left[rows[is_new]] = np.angle(offsets[is_new]), np.inf
        if (is_in := ~np.isnan(agents.station[rows])).any():
            points[is_in] = self._ring_points(rows[is_in])
        visit = agents.visit[rows]
        approach(world, rows[visit == Visit.APPROACHING], points[visit == Visit.APPROACHING])
        is_there = (visit == Visit.ENTERING) | (visit == Visit.STAYING)
        self._keep_to(rows[is_there], points[is_there], np.angle(-offsets[is_there]))

    def _ring_points(self, rows: Ints) -> Floats:
        """Gives all the members of some circles even bearings, and returns where each then stands."""
        agents, slots = self.world.agents, self.world.agents.slot[rows]
        agents.station[rows] = spaced_evenly(
            slots, agents.station[rows], agents.visit[rows] >= Visit.ENTERING
        )
        askew, back = (
            _UNEVEN * (2 * random_numbers.uniform(agents.key[rows], site) - 1) for site in ("askew", "back")
        )
        counts, centers = self._counts(rows)[slots], self._circles.center[slots]
        bulk = np.bincount(slots, bulk_of(self.world, rows))[slots] / counts
        radii = RING_RADII[counts] + bulk / np.sin(np.pi / counts.clip(2))
        radii = radii.clip(self._circles.least_radius[slots], self._circles.most_radius[slots]) * (
            1 + back / 2
        )
        offsets = radii[:, None] * forward_of(agents.station[rows] + askew)
        if self.world.terrain:
            offsets[:, 2] = self.world.terrain.heights_after(centers, offsets[:, :2]) - centers[:, 2]
        return centers + offsets

    def _keep_to(self, rows: Ints, points: Floats, inward: Floats) -> None:
        """Holds members still. One whose point has moved ends its clip, and steps there a moment later."""
        world, agents, imposed = self.world, self.world.agents, self.world.playback.imposed
        position, is_entering = agents.position[rows], agents.visit[rows] == Visit.ENTERING
        offsets = as_complex(points - position)
        agents.is_stepping[rows[is_entering]] = True
        stands = ~agents.is_stepping[rows]
        if len(
            noticing := rows[stands & (np.abs(offsets) > _WORTH_A_STEP) & (agents.cue_at[rows] == np.inf)]
        ):
            agents.cue_at[noticing] = world.time + draws(world, noticing, "reaction", *_REACTION)
            agents.speaks_until[noticing] = np.minimum(agents.speaks_until[noticing], world.time)
            imposed.stop(agents, noticing, Rank.PLACE)
        due = rows[stands & (agents.cue_at[rows] <= world.time)]
        agents.is_stepping[due] = imposed.is_over(agents, due, Rank.PLACE)
        steps = agents.is_stepping[rows]
        aside = wrap_angles(np.angle(offsets) - inward)
        # A step back needs no turn.
        aside = np.where(np.abs(aside) > 0.75 * np.pi, 0, aside).clip(-_SIDEWAYS, _SIDEWAYS)
        headings = inward + aside * (steps & (np.abs(offsets) > _WORTH_A_STEP))
        has_stopped = shuffle_to(world, rows, np.where(steps[:, None], points, position), headings) & steps
        agents.is_stepping[rows[has_stopped]], agents.cue_at[rows[has_stopped]] = False, np.inf
        self._begin_stays(rows[has_stopped & is_entering])

    def _begin_stays(self, rows: Ints) -> None:
        if len(rows):
            agents = self.world.agents
            set_visit(self.world, rows, Visit.STAYING)
            agents.stay_until[rows] = self.world.time + draw_stays(self.world, rows)
            agents.speaks_until[rows] = agents.laughs_at[rows] = -np.inf

    def _end_stays(self, rows: Ints, visitors: Ints) -> None:
        """Lets those go whose time is up, unless that leaves one alone; and those who have no company."""
        world, agents = self.world, self.world.agents
        visit, counts = agents.visit[visitors], self._counts(rows)
        is_alone = counts[agents.slot[rows]] == 1
        # A stay counts only in company, and `visit_since` tells since when one has been alone.
        agents.stay_until[rows[is_alone]] += DT
        agents.visit_since[rows[~is_alone]] = world.time
        coming = self._counts(visitors[(visit > Visit.NO) & (visit < Visit.STAYING)])
        due = due_to_leave(world, rows[~is_alone], visitors[visit == Visit.WAITING], visitors)
        due = due[np.lexsort((-agents.stay_until[due], agents.must_leave[due], agents.slot[due]))]
        is_last = np.diff(agents.slot[due], prepend=NONE) != 0
        needs_company = (counts - self._counts(due) == 1) & (
            self._counts(visitors[visit == Visit.WAITING]) == 0
        )
        due = due[~(is_last & needs_company[agents.slot[due]]) | agents.must_leave[due]]
        alone = rows[is_alone]
        waited = world.time - agents.visit_since[alone]
        gives_up = (
            waited > np.where(coming[agents.slot[alone]] > 0, _MOST_PATIENCE, _PATIENCE)
        ) | agents.must_leave[alone]
        entering = visitors[(visit == Visit.ENTERING) & agents.must_leave[visitors]]
        if len(due := np.concatenate([due, alone[gives_up], entering])):
            start_leaving(world, due, agents.position[due] + _EXIT * forward_of(agents.station[due]))
        looks = ~gives_up & (np.round(waited * TICK_RATE) % _LOOK_EVERY == _LOOK_EVERY - 1)
        self._seek_company(alone[looks & (coming[agents.slot[alone]] == 0)], counts + coming, visitors)

    def _seek_company(self, rows: Ints, counts: Ints, visitors: Ints) -> None:
        """Sends those who are alone to another circle of their place, if a near one has people and room."""
        agents = self.world.agents
        for row in rows.tolist():
            own = agents.slot[row]
            # An empty circle, and its own, are as bad as a full one.
            is_out = (counts == 0) | (np.arange(len(counts)) == own)
            slot, metres = self._choose(row, np.where(is_out, self._circles.size, counts), visitors)
            if (
                counts[own] == 1
                and metres < _NEXT_CIRCLE
                and not is_out[slot]
                and counts[slot] < self._circles.size[slot]
            ):
                counts[own], counts[slot] = 0, counts[slot] + 1
                self.world.playback.imposed.stop(agents, np.array([row]), Rank.PLACE, at_once=True)
                self._send_to(row, slot)

    def fill(self, rows: Ints, places: Ints) -> Bools:
        world, agents = self.world, self.world.agents
        taken = self._counts(np.flatnonzero(np.isin(agents.place, places)))
        for place in np.unique(places).tolist():
            some, slots = rows[places == place], self._layout.slots_of(place)
            slots = slots[(taken[slots] == 0) & (self._circles.size[slots] > 0)]
            slots = slots[
                np.argsort(
                    random_numbers.uniform(random_numbers.joined_keys(agents.key[some[:1]], slots), "circle")
                )
            ]
            sizes = _shared_out(len(some), self._circles.size[slots])
            agents.slot[some[: sizes.sum()]] = np.repeat(slots, sizes)
        is_placed = agents.slot[rows] != NONE
        if len(rows := rows[is_placed]):
            agents.station[rows] = 2 * np.pi * random_numbers.uniform(agents.key[rows], "bearing")
            self._begin_stays(rows)
            agents.position[rows] = self._ring_points(rows)
            agents.heading[rows] = np.angle(
                as_complex(self._circles.center[agents.slot[rows]] - agents.position[rows])
            )
            agents.is_stepping[rows], agents.cue_at[rows] = False, np.inf
            stayed = 0.9 * random_numbers.uniform(agents.key[rows], "stayed")
            agents.stay_until[rows] -= stayed * (agents.stay_until[rows] - world.time)
            converse(world, rows, self._counts(rows)[agents.slot[rows]], midway=True)
        return is_placed


def _shared_out(count: int, sizes: Ints) -> Ints:
    """Returns how many of `count` people go to each circle: about three, never one, and more if they must."""
    used = max(min(round(count / 3), len(sizes)), int(np.searchsorted(np.cumsum(sizes), count)) + 1)
    shares = np.zeros(len(sizes), np.int64)
    for _ in range(count):
        if len(free := np.flatnonzero((shares < sizes)[:used])):
            shares[free[shares[free].argmin()]] += 1
    return shares * (shares > 1)
