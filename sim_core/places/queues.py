"""Visits to queues: join the end of the line, step up, be served at a counter, and step away.

Those in a line are WAITING, in the order of their tickets. A visitor's `slot` is its counter, numbered over
all queues.
"""

import numpy as np

from ..agents.visit_columns import Visit
from ..animation.playback.imposed import Rank
from ..base import random_numbers
from ..base.arrays import Bools, Ints, repeat_indices
from ..base.clock import DT
from ..base.columns import NONE
from ..base.vectors import as_complex, xy_lengths
from ..navigation.path_finder import NO_REGION
from ..navigation.queue_lanes import STEP
from ..scene.places import PAY
from ..world.place_queries import visitor_counts
from ..world.world import World
from .kind import PlaceKind, draw_stays, finish, set_visit
from .queue_crossing import let_through
from .queue_joining import join_lines
from .queue_lines import QueueLines, exit_points, fit_queue
from .queue_stepping import (
    LEAST_GAP,
    Line,
    gaps_ahead,
    play_waiting_clips,
    stand_still,
    step_up,
    take_stations,
)
from .slot_clips import play_slot_clips
from .small_steps import approach, shuffle_to, start_approach, start_leaving, step_away

_AT_HEAD = 0.5  # metres from where the first waits, within which it may make for a counter
_PAYING, _QUICKEST_PAYING = 3.5, 2.0  # seconds


class Queues(PlaceKind):
    def __init__(self, world: World, places: Ints) -> None:
        super().__init__(world, places)
        fitted = {number: fit_queue(world, number) for number in places.tolist()}
        fitted = {number: queue for number, queue in fitted.items() if len(queue.line)}
        # The arrays below are by queue, and leave out those that nobody can get to.
        self._open, self._queue_of = np.array(list(fitted), np.int64), np.full(len(world.scene.places), NONE)
        self._queue_of[self._open] = np.arange(len(fitted))
        self._capacity = np.zeros(len(world.scene.places), np.int64)
        if not fitted:
            return
        queues, described = list(fitted.values()), [world.scene.places[number] for number in fitted]
        self._lines = QueueLines(world, queues)
        self._spacing = np.array([place.spacing for place in described])
        self._serves_at_head = np.array([queue.serves_at_head for queue in queues])
        self._has_own_clips = np.array([bool(place.clips) for place in described])
        counts = np.array([len(queue.counters) for queue in queues])
        lengths = STEP * np.array([len(queue.line) for queue in queues])
        fits = (lengths / self._spacing).astype(np.int64) + counts + ~self._serves_at_head
        self._capacity[self._open] = [each.capacity or fit for each, fit in zip(described, fits, strict=True)]

        # By counter.
        self._queue = repeat_indices(counts)[0]
        self._points = np.concatenate([queue.counters for queue in queues])
        self._headings = np.concatenate([queue.headings for queue in queues])
        entities, positions = world.entity_index.entities, world.entity_index.static_entities
        onward = [
            np.array(positions[entities[each.next[0]]].position) if each.next else None for each in described
        ]
        self._exits = np.concatenate(list(map(exit_points, queues, onward)))
        for counter, queue in enumerate(self._queue.tolist()):
            if (face := described[queue].face) is not None:
                faced = positions[entities[face]].position if isinstance(face, str) else face
                self._headings[counter] = np.angle(as_complex(np.array(faced) - self._points[counter]))

    def room(self) -> Ints:
        return (self._capacity - visitor_counts(self.world))[self.places].clip(0)

    def advance(self, rows: Ints) -> None:
        world, agents = self.world, self.world.agents
        is_early = agents.must_leave[rows] & (agents.visit[rows] < Visit.ENTERING)
        finish(world, rows[is_early | (self._queue_of[agents.place[rows]] == NONE)])
        if not len(self._open):
            return
        self._serve(rows[(agents.visit[rows] == Visit.ENTERING) | (agents.visit[rows] == Visit.STAYING)])
        step_away(world, self.in_phase(rows, Visit.LEAVING))
        self._turn_away(
            rows[(agents.visit[rows] == Visit.HEADING) & (agents.visit_since[rows] == world.time)]
        )
        is_free = self._free_counters(rows)
        has_free = np.bincount(self._queue[is_free], minlength=len(self._open)) > 0
        line = self._line_of(self.in_phase(rows, Visit.WAITING), has_free)
        if len(heading := self.in_phase(rows, Visit.HEADING)):
            queues = self._queue_of[agents.place[heading]]
            spacing = self._spacing.copy()
            np.maximum.at(spacing, queues, 2 * agents.bounding_radius[heading] + LEAST_GAP)
            fronts = spacing * (self._serves_at_head & ~has_free)
            join_lines(world, self._lines, line, heading, queues, spacing, fronts)
        if len(line.rows):
            step_up(world, self._lines, line)
            play_waiting_clips(world, line.rows)
            let_through(world, self._lines, line)
            stand_still(world, self._lines, line)
            self._call_up(line, is_free)
        approaching = self.in_phase(rows, Visit.APPROACHING)
        approach(world, approaching, self._points[agents.slot[approaching]])

    def _turn_away(self, rows: Ints) -> None:
        """Ends the visits of newcomers who are on the wrong side of a wall that cuts their queue."""
        world, agents = self.world, self.world.agents
        for emitter in set(agents.emitter[rows].tolist()):
            some = rows[agents.emitter[rows] == emitter]
            heads = self._lines.at(self._queue_of[agents.place[some]], np.zeros(len(some)))[0]
            own, theirs = np.split(
                world.places.regions(emitter, np.vstack([agents.position[some], heads])), 2
            )
            finish(world, some[(own != theirs) & (own != NO_REGION)])

    def _free_counters(self, rows: Ints) -> Bools:
        agents, is_free = self.world.agents, np.ones(len(self._queue), bool)
        is_free[agents.slot[rows[(agents.slot[rows] != NONE) & (agents.visit[rows] != Visit.LEAVING)]]] = (
            False
        )
        # One who has yet to end its clip still stands there.
        leaving = rows[agents.visit[rows] == Visit.LEAVING]
        is_free[agents.slot[leaving[agents.visit_since[leaving] == self.world.time]]] = False
        return is_free

    def _line_of(self, rows: Ints, has_free: Bools) -> Line:
        """Puts those who wait in order, and finds the station that each may step up to."""
        agents = self.world.agents
        rows = rows[np.lexsort((agents.ticket[rows], agents.place[rows]))]
        queues = self._queue_of[agents.place[rows]]
        is_first = np.diff(queues, prepend=NONE) != 0
        gaps = gaps_ahead(self.world, rows, self._spacing[queues])
        goals = np.where(
            is_first, gaps * self._serves_at_head[queues], np.roll(agents.station[rows], 1) + gaps
        )
        return Line(rows, queues, is_first, is_first & has_free[queues], goals)

    def _call_up(self, line: Line, is_free: Bools) -> None:
        """Sends the first of each line to its nearest free counter, once it has set off."""
        agents = self.world.agents
        is_ready = line.is_called & agents.is_stepping[line.rows]
        for entry in np.flatnonzero(is_ready & (agents.station[line.rows] < line.goals + _AT_HEAD)).tolist():
            row, counters = line.rows[entry], np.flatnonzero(is_free & (self._queue == line.queues[entry]))
            agents.slot[row] = counters[xy_lengths(self._points[counters] - agents.position[row]).argmin()]
            start_approach(self.world, line.rows[entry : entry + 1])

    def _serve(self, rows: Ints) -> None:
        """Holds customers at their counters, and lets them go when their time is up."""
        world, agents = self.world, self.world.agents
        is_over = (agents.visit[rows] == Visit.STAYING) & (agents.stay_until[rows] <= world.time + 1e-9)
        is_over |= agents.must_leave[rows]
        start_leaving(world, rows[is_over], self._exits[agents.slot[rows[is_over]]])
        if not len(rows := rows[~is_over]):
            return
        is_there = shuffle_to(world, rows, self._points[agents.slot[rows]], self._headings[agents.slot[rows]])
        self._begin_stays(rows[is_there & (agents.visit[rows] == Visit.ENTERING)])
        paying = rows[(agents.cue_at[rows] <= world.time) & (agents.visit[rows] == Visit.STAYING)]
        agents.cue_at[paying] = np.inf
        world.playback.imposed.play(agents, paying, PAY, Rank.PLACE, once=True)

    def _begin_stays(self, rows: Ints, *, midway: bool = False) -> None:
        """Starts serving customers. They play their queue's clip, or else pay at the end."""
        world, agents = self.world, self.world.agents
        if not len(rows):
            return
        set_visit(world, rows, Visit.STAYING)
        stays = draw_stays(world, rows) * (
            1 - 0.9 * midway * random_numbers.uniform(agents.key[rows], "stayed")
        )
        has_clip = self._has_own_clips[self._queue[agents.slot[rows]]]
        agents.stay_until[rows] = world.time + stays
        pays = ~has_clip & (stays >= _QUICKEST_PAYING)
        agents.cue_at[rows] = np.where(pays, agents.stay_until[rows] - _PAYING, np.inf)
        play_slot_clips(world, rows[has_clip], midway=midway)

    def fill(self, rows: Ints, places: Ints) -> Bools:
        world, agents, is_placed = self.world, self.world.agents, np.zeros(len(rows), bool)
        for place in np.intersect1d(places, self._open).tolist():
            entries, queue = np.flatnonzero(places == place), self._queue_of[place]
            visitors = np.flatnonzero(agents.place == place)
            waiting = visitors[agents.visit[visitors] == Visit.WAITING]
            counters = np.flatnonzero(
                self._free_counters(visitors) & (self._queue == queue) & (not len(waiting))
            )
            first, entries = np.split(entries, [len(counters)])
            is_placed[first], served = True, rows[first]
            agents.slot[served] = counters = counters[: len(served)]
            agents.position[served], agents.heading[served] = self._points[counters], self._headings[counters]
            self._begin_stays(served, midway=True)
            gaps = gaps_ahead(world, rows[entries], np.full(len(entries), self._spacing[queue]))
            gaps[:1] *= len(waiting) > 0 or self._serves_at_head[queue]
            stations, queues = (
                agents.station[waiting].max(initial=0) + np.cumsum(gaps),
                np.full(len(gaps), queue),
            )
            fits = self._lines.within(queues, stations) == stations
            is_placed[entries[fits]], standing = True, rows[entries[fits]]
            take_stations(world, self._lines, standing, queues[fits], stations[fits])
            agents.ticket[standing] = world.time - DT / (2 + np.arange(len(standing)))
        return is_placed
