"""Walks travellers to their gates, has them wait or ride, and lets them through in turn."""

import numpy as np

from ..agents.agents import MIN_DESIRED_SPEED
from ..agents.journey_columns import Passage
from ..base import random_numbers
from ..base.arrays import Bools, Floats, Ints
from ..base.columns import NONE
from ..base.vectors import unit, xy_lengths
from ..environment.decks.contacts import SPACING
from ..environment.geometry.deck_frames import WORLD, Decks, deck_of
from ..motion.paths import walk_to
from ..navigation.gates import Gate, Gates
from ..world.world import World
from .crossing import at_edge
from .standing_spots import WAITING_REACH, StandingSpots

_THERE, _STRAYED = 0.15, 0.6  # metres from its spot at which one stops, and sets off for it again
_HELD_UP = 0.8  # seconds after which one is content with where it stands
_IN_THE_DOOR = 1.2  # metres from an edge
_MOUTH = 0.4  # metres before the step across at which it begins
_LETTING_OFF, _LAST_CALL = (
    4.0,
    5.0,
)  # metres within which one who gets off goes first, but for the last seconds
_OWN_LANE = 0.6  # how far one goes out of its way for each metre nearer to a lane of its own
_LOOK_EVERY = 24  # ticks
_SETTLING = 0.75  # of its speed, at which one makes for its spot
_BRIEF_CALL = 3.0  # seconds: for a gate that is open no longer, people set off so as to meet it
_SMALL_DECK = 16  # people: on one for no more, they face the way out


class Boarding:
    """Sets the desired velocities of travellers until they start across. It holds no state of the shot."""

    def __init__(self, world: World, decks: Decks, gates: Gates) -> None:
        self._world, self._decks, self._gates = world, decks, gates
        self.spots = StandingSpots(world, gates)

    def advance(self, rows: Ints) -> None:
        """Runs one tick for these travellers, none of whom is crossing."""
        agents = self._world.agents
        self._admit(rows)
        # Those who stand at their spots only look about now and then.
        is_settled = xy_lengths(agents.standing_spot[rows] - agents.position[rows]) < _STRAYED
        is_settled &= ~agents.velocity[rows].any(axis=1) & (agents.turning[rows] == 0)
        is_settled &= (agents.passage[rows] == Passage.WAITING) & (self._world.tick % _LOOK_EVERY != 0)
        agents.clear_desired_velocity(rows[is_settled])
        if len(rows := rows[~is_settled]):
            self._walk(rows)

    def _walk(self, rows: Ints) -> None:
        agents = self._world.agents
        points, overruns = np.empty((len(rows), 3)), np.zeros(len(rows))
        faced = np.full((len(rows), 3), np.nan)
        for end in np.unique(agents.gate_end[rows]).tolist():
            entries = np.flatnonzero(agents.gate_end[rows] == end)
            points[entries], faced[entries], overruns[entries] = self._aims(end, rows[entries])
        has_spot = (agents.passage[rows] == Passage.WAITING) & np.isfinite(agents.standing_spot[rows, 0])
        is_still = xy_lengths(agents.velocity[rows]) < _THERE
        stands = has_spot & (
            xy_lengths(points - agents.position[rows]) < np.where(is_still, _STRAYED, _THERE)
        )
        speeds = agents.asked_wish[rows, 3] * np.where(has_spot, _SETTLING, 1)
        for overrun in np.unique(overruns[~stands]).tolist():
            some = ~stands & (overruns == overrun)
            left = walk_to(self._world, rows[some], points[some], speeds[some], overrun=overrun)
            agents.gate_metres[rows[some & ~has_spot]] = left[~has_spot[some]]
        towards = np.nan_to_num(faced[stands] - agents.position[rows[stands]])[:, :2]
        agents.desired_velocity[rows[stands]] = unit(towards) * MIN_DESIRED_SPEED / 2
        agents.distance_left[rows[stands]] = 0

    def _admit(self, rows: Ints) -> None:
        """Decides who goes for its gate now: the nearest, as far as there is time and room."""
        world, agents, gates = self._world, self._world.agents, self._gates
        ends, speeds = agents.gate_end[rows], np.maximum(agents.asked_wish[rows, 3], 0.1)
        metres, (opens, closes) = agents.gate_metres[rows], self._open_between(ends)
        was_going = agents.passage[rows] == Passage.GOING
        # One who is on its way is given a little longer, so that it does not stop and start.
        may_go = np.maximum(metres - _MOUTH, 0) / speeds * np.where(was_going, 0.7, 1) < closes
        is_off = ends % 2 == 1
        is_brief = closes - opens < _BRIEF_CALL
        sets_off = (metres - _IN_THE_DOOR * ~is_brief) / speeds + 2 * was_going > opens
        may_go &= (opens <= 0) | (sets_off & (is_off | is_brief))
        may_go &= is_off | was_going | (metres < 2 * WAITING_REACH)
        is_leaving = (agents.passage != Passage.WAITING) & (agents.gate_end % 2 == 1)
        leaving = np.flatnonzero(is_leaving & (agents.gate_metres < _LETTING_OFF))
        for end in np.unique(agents.gate_end[leaving]).tolist():
            is_beside = np.linalg.norm(gates.ends[ends] - gates.ends[end - 1], axis=1) < _LETTING_OFF
            if not gates.all[end // 2].is_sliding:
                has_waited = world.time - self._opened_at(gates.all[end // 2]) > 2 * _LAST_CALL
                may_go &= ~is_beside | was_going | (closes < _LAST_CALL) | has_waited
        beyond = gates.deck[ends ^ 1]
        for deck in np.unique(beyond[may_go & (beyond != WORLD)]).tolist():
            entries = np.flatnonzero(may_go & (beyond == deck))
            entries = entries[np.lexsort((metres[entries], ~was_going[entries]))]
            may_go[entries[max(self.room_on(deck), 0) :]] = False
        agents.standing_spot[rows[may_go != was_going]] = np.nan
        agents.passage[rows] = np.where(may_go, Passage.GOING, Passage.WAITING)

    def room_on(self, deck: int) -> int:
        """Returns how many more fit on a deck, beside those who are on it or stepping on to it."""
        agents = self._world.agents
        is_boarding = (agents.passage == Passage.CROSSING) & (self._gates.deck[agents.gate_end ^ 1] == deck)
        is_aboard = (deck_of(agents.position) == deck) & ~agents.is_aloft
        areas = np.square(agents.properties["radius"][is_aboard | is_boarding] / self._gates.radius)
        return self.spots.capacity(deck) - round(float(areas.sum()))

    def _open_between(self, ends: Ints) -> tuple[Floats, Floats]:
        """Returns in how many seconds each end's gate next opens, and until when one may start across."""
        time, spans = self._world.time, np.zeros((len(self._gates.all), 2))
        for number in np.unique(ends // 2).tolist():
            gate = self._gates.all[number]
            times, first = gate.contact.times, int(gate.next_open[gate.contact.index_at(time)])
            if first < len(times):
                is_shut = gate.next_open[first:] != np.arange(first, len(times))
                spans[number] = (
                    times[first] - time,
                    times[first + is_shut.argmax()] - time if is_shut.any() else np.inf,
                )
            else:
                spans[number] = np.inf, -np.inf
        return spans[ends // 2, 0], spans[ends // 2, 1]

    def _opened_at(self, gate: Gate) -> float:
        return float(gate.opening_times[gate.opening_times <= self._world.time].max(initial=-np.inf))

    def _aims(self, end: int, rows: Ints) -> tuple[Floats, Floats, Floats]:
        """Returns where those with one end walk to, what they face there, and how far they may overrun."""
        world, agents, gate, side = self._world, self._world.agents, self._gates.all[end // 2], end % 2
        contact, index, positions = gate.contact, gate.index_when_open(world.time), agents.position[rows]
        lanes = gate.lane_points(index, side, -contact.inside if side else contact.outside)
        own = lanes[(random_numbers.uniform(agents.key[rows], "lane") * len(lanes)).astype(np.int64)]
        metres = np.linalg.norm(lanes - positions[:, None], axis=2)
        points = lanes[(metres + _OWN_LANE * np.linalg.norm(lanes - own[:, None], axis=2)).argmin(axis=1)]
        if side and gate.is_sliding:
            # It may come round faster than they can chase it.
            speeds = _SETTLING * np.maximum(agents.asked_wish[rows, 3], 0.1)
            meetings = gate.meeting_points(world.time, positions, speeds)
            points = np.where(np.isnan(meetings), points, meetings)
        nearest, is_going = metres.min(axis=1), agents.passage[rows] == Passage.GOING
        is_open = gate.lanes[contact.index_at(world.time), :].any()
        if is_open and is_going.any():
            self._start_across(gate, side, rows[is_going])
        waiting = np.flatnonzero(~is_going)
        self._choose_spots(end, rows[waiting], nearest[waiting])
        has_spot = ~is_going & np.isfinite(agents.standing_spot[rows, 0])
        faced = points.copy()
        if side and self.spots.capacity(contact.deck) > _SMALL_DECK:
            faced[:] = np.nan
        points[has_spot] = agents.standing_spot[rows[has_spot]]
        agents.gate_metres[rows[has_spot]] = nearest[has_spot]
        return points, faced, np.where(is_going & is_open, 1.0, 0.0)

    def _start_across(self, gate: Gate, side: int, rows: Ints) -> None:
        """Starts those across who stand at one of a gate's lanes."""
        world, agents, contact = self._world, self._world.agents, gate.contact
        lanes = gate.lanes[contact.index_at(world.time)]
        edge = at_edge(self._decks, contact, agents.position[rows], world.time, lanes)
        before = -contact.inside - edge.beyond if side else edge.beyond - contact.outside
        is_there: Bools = (edge.seconds > 0) & (before < _MOUTH) & (before > -contact.outside)
        agents.passage[rows[is_there & (np.linalg.norm(edge.aside, axis=1) < SPACING)]] = Passage.CROSSING

    def _choose_spots(self, end: int, rows: Ints, metres: Floats) -> None:
        """Gives a spot to those who need one. `metres` are those to the gate, in a straight line."""
        agents, side = self._world.agents, end % 2 == 1
        spots = agents.standing_spot
        is_held_up = (agents.stalled[rows] > _HELD_UP) & (
            side | (agents.gate_metres[rows] < 3 * WAITING_REACH)
        )
        is_held_up &= (metres > _IN_THE_DOOR) | (agents.stalled[rows] > 2 * _HELD_UP)
        spots[rows[is_held_up]] = agents.position[rows[is_held_up]]
        needs = np.isnan(spots[rows, 0]) & (
            side | (np.maximum(metres, agents.gate_metres[rows]) < WAITING_REACH + 1)
        )
        if not len(rows := rows[needs][np.argsort(metres[needs])]):
            return
        deck, points = int(self._gates.deck[end]), agents.position[rows]
        is_other = deck_of(agents.position) == deck
        is_other[rows] = False
        is_other &= np.isfinite(spots[:, 0]) | (agents.standing & (agents.gate_end == NONE))
        taken = np.where(np.isnan(spots[is_other]), agents.position[is_other], spots[is_other])
        if not side:
            spots[rows] = self.spots.for_waiting(end // 2, points, agents.key[rows], taken)
            return
        # One who is not in anybody's way stays where it is.
        edges = np.concatenate([gate.contact.points for gate in self._gates.all if gate.contact.deck == deck])
        moves = np.linalg.norm(points[:, None] - np.unique(edges, axis=0), axis=2).min(axis=1) < _IN_THE_DOOR
        spots[rows] = points
        taken = np.vstack([taken, points[~moves]])
        boarders = np.flatnonzero(
            (agents.passage != Passage.WAITING) & (self._gates.deck[agents.gate_end ^ 1] == deck)
        )
        # Those at its other doors will find room there.
        following = int(
            (
                np.linalg.norm(self._gates.ends[agents.gate_end[boarders] ^ 1] - points[0], axis=1)
                < WAITING_REACH
            ).sum()
        )
        spots[rows[moves]] = self.spots.for_riding(
            deck, points[moves], agents.key[rows[moves]], taken, following
        )
