"""Visits to seats and spots: walk up, wait if it is full, claim a slot, go in, stay, and come out again."""

import numpy as np

from ..agents.visit_columns import Visit
from ..animation.playback.imposed import Rank
from ..base import random_numbers
from ..base.arrays import Bools, Floats, Ints, as_kernel_array
from ..base.clock import DT
from ..base.columns import NONE
from ..base.vectors import unit, xy_lengths
from ..motion.paths import walk_to
from ..navigation.path_finder import NO_REGION
from ..navigation.wall_probes import probe_walls
from ..world.world import World
from .kind import PlaceKind, bulk_of, draw_stays, due_to_leave, finish, friend_keys, hold_at, set_visit
from .slot_claims import SlotClaims
from .slot_clips import play_slot_clips
from .standing_room import standing_points
from .way_traffic import WayTraffic, turned_towards

# In metres.
_ARRIVAL = 5.0  # from a place, at which one takes its turn
_FRIENDS_ARRIVAL = 15.0  # from it, within which a friend who has arrived keeps one a slot
_CLEAR_OF_GATES, _ROOM_FOR_ONE = 1.8, 0.9  # those who wait stand in a ring, which widens as they gather
_AT_GATE, _NEAR_GATE, _LANE_WAIT, _AT_POINT, _PROGRESS = 0.3, 1.1, 1.6, 0.3, 0.2
# In seconds.
_HELD_UP, _GIVING_UP = 1.5, 30.0  # without progress towards a gate
_SWIVEL = 0.8  # in which one who sits at a table turns sideways, before it gets up
_LONGEST_PAUSE = 19  # ticks before a clip begins, so that neighbours are out of step
_FACING_SPEED = 1e-10  # m/s: too slow to walk at, so it only turns


class SeatsAndSpots(PlaceKind):
    def __init__(self, world: World, places: Ints) -> None:
        super().__init__(world, places)
        self._layout, self._imposed = world.places, world.playback.imposed
        self._claims, self._traffic = SlotClaims(world), WayTraffic(world)
        faced = (place.face if place.kind == "spot" else None for place in world.scene.places)
        entities = world.entity_index.entities
        self._faced = np.array([entities[face] if isinstance(face, str) else NONE for face in faced])

    def room(self) -> Ints:
        agents = self.world.agents
        coming = agents.place[(agents.place != NONE) & (agents.slot == NONE)]
        coming = np.bincount(coming, minlength=len(self._layout.kind))
        return (self._claims.room(self._claims.taken()) - coming)[self.places].clip(0)

    def advance(self, rows: Ints) -> None:
        agents = self.world.agents
        finish(self.world, rows[agents.must_leave[rows] & (agents.visit[rows] < Visit.ENTERING)])
        due = due_to_leave(
            self.world, self.in_phase(rows, Visit.STAYING), self.in_phase(rows, Visit.WAITING), rows
        )
        self._start_leaving(due, self.in_phase(rows, Visit.ENTERING), rows)
        heading = self._head_there(self.in_phase(rows, Visit.HEADING), self.in_phase(rows, Visit.WAITING))
        if len(waiting := self.in_phase(rows, Visit.WAITING)):
            self._claims.claim(waiting, heading)
            self._wait(self.in_phase(rows, Visit.WAITING))
        self._approach(self.in_phase(rows, Visit.APPROACHING), rows, due)
        self._be_at_slots(rows[agents.visit[rows] >= Visit.ENTERING])

    def _head_there(self, rows: Ints, waiting: Ints) -> Ints:
        """Walks agents to their places, and has them take their turn there. Returns those who are near."""
        world, agents = self.world, self.world.agents
        if not len(rows):
            return rows
        if len(new := rows[agents.visit_since[rows] == world.time]):
            agents.visit_point[new] = self._nearest_gates(new)
        left = walk_to(world, rows, agents.visit_point[rows], agents.visit_speed[rows])
        crowds = np.bincount(agents.place[waiting], minlength=len(self._layout.kind))[agents.place[rows]]
        reach = _ARRIVAL + _ROOM_FOR_ONE * np.sqrt(crowds)
        has_arrived = (left < reach) & ~agents.path_is_blocked[rows]
        # A ticket is the time of arrival, which until then is only expected.
        seconds = left / np.maximum(agents.visit_speed[rows], 0.1)
        agents.ticket[rows] = world.time + seconds * np.where(has_arrived, DT / 100, 1)
        agents.least_left[rows[has_arrived]] = np.inf
        set_visit(world, rows[has_arrived], Visit.WAITING)
        return rows[left < _FRIENDS_ARRIVAL]

    def _nearest_gates(self, rows: Ints) -> Floats:
        """Returns the nearest gate of each agent's place that it can walk to."""
        agents, layout = self.world.agents, self._layout
        marks = layout.nearest_marks(agents.place[rows], agents.position[rows])
        bodies = layout.first_alike[agents.emitter[rows]]
        for emitter in set(bodies.tolist()):
            entries, of_marks = np.flatnonzero(bodies == emitter), layout.mark_regions(emitter)
            if of_marks.min() == of_marks.max():
                continue
            regions = layout.regions(emitter, agents.position[rows[entries]])
            is_cut_off = (of_marks[marks[entries]] != regions) & (regions != NO_REGION)
            for entry, region in zip(entries[is_cut_off].tolist(), regions[is_cut_off].tolist(), strict=True):
                is_of_place, here = (
                    layout.mark_place == agents.place[rows[entry]],
                    agents.position[rows[entry]],
                )
                if len(others := np.flatnonzero(is_of_place & (of_marks == region))):
                    marks[entry] = others[xy_lengths(layout.mark[others] - here).argmin()]
        return layout.mark[marks]

    def _wait(self, rows: Ints) -> None:
        """Has those for whom there is no slot stand clear of the ways in and out, facing the place."""
        world, agents, layout = self.world, self.world.agents, self._layout
        if not len(rows):
            return
        new = rows[agents.visit_since[rows] == world.time]
        self._imposed.use_gaits(agents, new, Rank.PLACE)
        for place in np.unique(agents.place[new]).tolist():
            some, crowd = new[agents.place[new] == place], np.count_nonzero(agents.place[rows] == place)
            metres = _CLEAR_OF_GATES, _CLEAR_OF_GATES + 1.5 + _ROOM_FOR_ONE * np.sqrt(crowd)
            agents.visit_point[some] = standing_points(world, some, agents.visit_point[some], metres)
        walking = rows[agents.least_left[rows] > 0]
        left = walk_to(world, walking, agents.visit_point[walking], 0.8 * agents.visit_speed[walking])
        is_blocked = (left < 3 * _AT_POINT) & (np.abs(agents.impatience[walking]) > 0.4)
        agents.least_left[walking[(left < _AT_POINT) | is_blocked]] = 0
        standing = rows[agents.least_left[rows] == 0]
        offsets = (layout.center[agents.place[standing]] - agents.position[standing])[:, :2]
        agents.desired_velocity[standing] = _FACING_SPEED * unit(offsets)

    def _approach(self, rows: Ints, visitors: Ints, due: Ints) -> None:
        """Walks agents to the gates of their slots, and in from there."""
        world, agents, layout = self.world, self.world.agents, self._layout
        if not len(rows):
            return
        slots = agents.slot[rows]
        gates, is_shared = layout.gate[slots], self._traffic.is_shared[slots]
        left = walk_to(world, rows, gates, agents.visit_speed[rows], overrun=0.6)
        is_nearer = left < agents.least_left[rows] - _PROGRESS
        agents.least_left[rows[is_nearer]], agents.visit_since[rows[is_nearer]] = left[is_nearer], world.time
        stalled = world.time - agents.visit_since[rows]
        # A broad body cannot get as near to its gate, for those who sit on either side.
        # It is led from farther off, but not across the way of one who is coming out.
        emptying = agents.place[visitors[agents.visit[visitors] == Visit.LEAVING]]
        bulk = bulk_of(world, rows)
        if bulk.any():
            bulk[np.isin(agents.place[rows], emptying)] = 0
        enters = left < np.where(stalled > _HELD_UP, _NEAR_GATE + 3 * bulk, _AT_GATE + 2 * bulk)
        if len(late := np.flatnonzero(enters & (left >= _AT_GATE))):
            starts = agents.position[rows[late]]
            vectors = as_kernel_array((gates[late] - starts)[:, :2])
            enters[late] = probe_walls(world.nav_layers[0].walls, starts, vectors, 0.0)[:, 2] == 0
            # From beyond its slot, it would be led through the neighbours.
            enters[late] &= xy_lengths(vectors) <= xy_lengths(layout.point[slots[late]] - starts) + 1e-9
        if len(shared := np.flatnonzero(is_shared & (left < _LANE_WAIT + 1))):
            is_barred = ~self._traffic.may_enter(rows[shared], visitors, due)
            barred = shared[is_barred]
            agents.visit_since[rows[barred]] = world.time - stalled[barred].clip(0, _HELD_UP)
            slowing = np.where(left[barred] < _LANE_WAIT, _FACING_SPEED, 0.5)
            agents.desired_velocity[rows[barred]] *= slowing[:, None]
            enters[barred] = False
            # Of those at one gate, only the nearest goes in.
            shared = shared[enters[shared]][np.argsort(left[shared[enters[shared]]], kind="stable")]
            nearest = np.unique(layout.ways.lane[slots[shared]], return_index=True)[1]
            enters[np.delete(shared, nearest)] = False
        if len(entering := rows[enters]):
            self._traffic.enter(entering)
            self._imposed.use_gaits(agents, entering, Rank.PLACE)
            set_visit(world, entering, Visit.ENTERING)
        # One who cannot get to its slot leaves it to the next, and tries again.
        stuck = rows[~enters & (stalled > _GIVING_UP)]
        agents.slot[stuck], agents.visit_point[stuck] = NONE, layout.gate[agents.slot[stuck]]
        set_visit(world, stuck, Visit.HEADING)

    def _be_at_slots(self, rows: Ints) -> None:
        """Leads those on their ways in and out, and holds all others at their slots."""
        world, agents, layout = self.world, self.world.agents, self._layout
        if not len(rows):
            return
        on_way = agents.way_step[rows] != NONE
        walking, rows = rows[on_way], rows[~on_way]
        is_seat, visit = layout.is_seat[agents.place[rows]], agents.visit[rows]
        self._hold(rows, is_seat)
        if len(walking):
            is_at_end = self._traffic.lead(walking, self._headings_now(walking), rows[visit != Visit.STAYING])
            if len(ended := walking[is_at_end]):
                self._settle(ended[agents.visit[ended] == Visit.ENTERING])
                finish(world, ended[agents.visit[ended] == Visit.LEAVING])
        if len(sitting := rows[is_seat & (visit == Visit.ENTERING)]):
            self._begin_stays(sitting[self._imposed.is_seated(agents, sitting)])
        staying = rows[visit == Visit.STAYING]
        pauses = 1 + agents.key[staying] % np.uint64(_LONGEST_PAUSE)
        if len(due := staying[np.round((world.time - agents.visit_since[staying]) / DT) == pauses]):
            play_slot_clips(world, due)
        if len(leaving := rows[visit == Visit.LEAVING]):
            sideways = leaving[layout.ways.turn[agents.slot[leaving]] != 0]
            self._imposed.get_up(agents, sideways[world.time - agents.visit_since[sideways] > _SWIVEL])
            is_up = self._imposed.is_up(agents, leaving) & self._imposed.is_over(agents, leaving, Rank.PLACE)
            self._traffic.leave(leaving[is_up])
            self._imposed.use_gaits(agents, leaving[is_up], Rank.PLACE)

    def _hold(self, rows: Ints, is_seat: Bools) -> None:
        agents, layout = self.world.agents, self._layout
        points, wanted = layout.point.take(agents.slot[rows], axis=0), self._headings_now(rows)
        if is_seat.any():
            points[is_seat, :2] = self._imposed.seat_positions(agents, rows[is_seat])
        wanted = np.where(np.isnan(wanted), agents.heading[rows], wanted)
        hold_at(self.world, rows, points, turned_towards(agents.heading[rows], wanted))

    def _headings_now(self, rows: Ints) -> Floats:
        """Returns `_headings`, but sideways for those who sit down on a chair, or get up, at its side."""
        agents = self.world.agents
        turns = self._layout.ways.turn[agents.slot[rows]] * (agents.visit[rows] != Visit.STAYING)
        return self._headings(rows) + turns

    def _headings(self, rows: Ints) -> Floats:
        """Returns the headings of these agents' slots, or NaN. A spot's follows the entity that it faces."""
        agents, layout = self.world.agents, self._layout
        headings, faced = layout.heading[agents.slot[rows]], self._faced[agents.place[rows]]
        if len(some := np.flatnonzero(faced != NONE)):
            points = layout.point[agents.slot[rows[some]]]
            x, y, _ = (self.world.static_entities.position[faced[some]] - points).T
            headings[some] = np.arctan2(y, x)
        return headings

    def _settle(self, rows: Ints, *, midway: bool = False) -> None:
        """Has those who are at their stand points sit down, or begin their stay on a spot."""
        agents, layout = self.world.agents, self._layout
        agents.way_step[rows], is_seat = NONE, layout.is_seat[agents.place[rows]]
        self._imposed.stop(agents, rows[is_seat], Rank.PLACE)
        if len(sitting := rows[is_seat]):
            slots = agents.slot[sitting]
            seats = np.column_stack([layout.point[slots, :2], layout.seat_height[slots]])
            self._imposed.sit(agents, sitting, seats, self._traffic.stand_points(sitting), midway=midway)
        self._begin_stays(rows if midway else rows[~is_seat])

    def _begin_stays(self, rows: Ints) -> None:
        if len(rows):
            set_visit(self.world, rows, Visit.STAYING)
            self.world.agents.stay_until[rows] = self.world.time + draw_stays(self.world, rows)

    def _start_leaving(self, due: Ints, entering: Ints, visitors: Ints) -> None:
        agents = self.world.agents
        turning_back = entering[agents.must_leave[entering]]
        if len(due) or len(turning_back):
            rows = np.append(due[self._traffic.may_leave(due, visitors)], turning_back)
            self._traffic.leave(rows[agents.way_step[rows] != NONE])
            must_turn = (self._layout.ways.turn[agents.slot[rows]] != 0) & (
                agents.visit[rows] == Visit.STAYING
            )
            self._imposed.stop(agents, rows[must_turn], Rank.PLACE)
            self._imposed.get_up(agents, rows[~must_turn])
            set_visit(self.world, rows, Visit.LEAVING)

    def fill(self, rows: Ints, places: Ints) -> Bools:
        world, agents, layout = self.world, self.world.agents, self._layout
        self._claims.claim_at_once(rows, places)
        has_slot = agents.slot[rows] != NONE
        rows = rows[has_slot]
        headings, draws = self._headings(rows), random_numbers.uniform(friend_keys(agents, rows), "stayed")
        agents.position[rows] = layout.point[agents.slot[rows]]
        agents.heading[rows] = np.where(np.isnan(headings), 2 * np.pi * draws, headings)
        self._settle(rows, midway=True)
        stays = agents.stay_until[rows] - world.time
        agents.stay_until[rows] -= 0.9 * draws * stays
        agents.visit_since[rows] -= (_LONGEST_PAUSE + 1) * DT
        play_slot_clips(world, rows, midway=True)
        return has_slot
