"""Takes agents across the edge of a deck, and from one deck's frame into the other's."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from ..agents.agents import Agents, concatenate_agents
from ..agents.journey_columns import Passage
from ..agents.neighbour_grid import build_grid
from ..base.arrays import Bools, Floats, Ints
from ..base.clock import DT
from ..base.columns import NONE
from ..base.vectors import dots, rotate_z, unit, xy_lengths
from ..environment.decks.contacts import GAP, SPACING, Contact
from ..environment.geometry.deck_frames import Decks, deck_of
from ..navigation.gates import Gates
from ..world.world import World

_HURRY = 1.3  # m/s at which one is taken clear of an edge that is about to part
_SEEN_ACROSS = 3.0  # metres from one who is at an edge, within which the people beyond it are heeded
_STAGGER = 0.7  # m/s of a deck's sliding that one takes up over the next steps, and not at once
_LEAST_SPEED = 0.9  # m/s


class AtEdge(NamedTuple):
    """Where agents are, measured from the nearest point of an edge at which they can step across."""

    beyond: Floats  # metres out from the deck
    aside: (
        Floats  # n x 3: from the open stretch's end to one who is past it. In its own frame, as is the next
    )
    outward: Floats
    seconds: Floats  # for which that point stays open; 0 if none is


def at_edge(
    decks: Decks, contact: Contact, points: Floats, time: float, among: Bools | bool = True
) -> AtEdge:
    """Measures agents from the points of a contact that are open, and are `among` those wanted."""
    seconds = contact.seconds_open(time)
    lanes = np.flatnonzero((seconds > 0) & among)
    if not len(lanes):
        return AtEdge(np.zeros(len(points)), 0 * points, 0 * points, np.zeros(len(points)))
    seen = decks.moved_to(contact.deck, points, time)
    open_points = contact.points[lanes]
    lanes = lanes[np.square(seen[:, None] - open_points).sum(axis=2).argmin(axis=1)]
    offsets, outward = (seen - contact.points[lanes]) * [1, 1, 0], contact.outward[lanes]
    beyond, turns = dots(offsets, outward), -decks.turns_to(contact.deck, points, time)
    is_level = np.abs(seen[:, 2] - contact.points[lanes, 2]) < 1
    aside, to_others = offsets - beyond[:, None] * outward, open_points - contact.points[lanes, None]
    is_next = np.square(to_others).sum(axis=2) < (2 * SPACING) ** 2
    aside[(is_next & ((to_others * aside[:, None]).sum(axis=2) > 0)).any(axis=1)] = 0
    return AtEdge(beyond, rotate_z(aside, turns), rotate_z(outward, turns), seconds[lanes] * is_level)


def move_to_decks(decks: Decks, agents: Agents, rows: Ints, to: Ints | int, time: float, most: float) -> None:
    """Puts agents into the frames of other decks, at the same places in the world.

    They keep their velocities in the world too, as far as that changes their own by at `most` so many m/s.
    """
    turns = decks.turns_to(to, agents.position[rows], time)
    now, then = (decks.moved_to(to, agents.position[rows], time + lag) for lag in (0, DT))
    agents.position[rows] = now
    agents.heading[rows] += turns
    for column in (agents.velocity, agents.desired_velocity, agents.gaze):
        column[rows] = rotate_z(column[rows], turns)
    sliding = (then - now)[:, :2] / DT
    agents.velocity[rows] += unit(sliding) * np.minimum(xy_lengths(sliding), most)[:, None]
    agents.arc[rows] = agents.backing[rows] = 0


class Crossings:
    """Moves those whose passage is CROSSING. No wall stops them, so this keeps them to the open edge."""

    def __init__(self, world: World, decks: Decks, gates: Gates) -> None:
        self._world, self._decks, self._gates = world, decks, gates

    def steer(self) -> None:
        """Has them walk straight across, whatever else they wish."""
        agents = self._world.agents
        for _, rows, edge in self._at_edges(self._world.time):
            speeds = np.maximum(agents.properties["speed"][rows], _LEAST_SPEED)
            signs = np.where(agents.gate_end[rows] % 2, 1.0, -1.0)
            agents.desired_velocity[rows] = (
                unit(signs[:, None] * edge.outward - edge.aside) * speeds[:, None]
            )[:, :2]
            agents.distance_left[rows], agents.standing[rows] = 0, False

    def keep_to_the_way(self) -> None:
        """Takes those who have moved back from the gate's sides, and clear of an edge that will part."""
        agents = self._world.agents
        for contact, rows, edge in self._at_edges(self._world.time + DT):
            astray = np.linalg.norm(edge.aside, axis=1)
            shift = -unit(edge.aside) * np.clip(astray - 0.6 * SPACING, 0, 2 * _HURRY * DT)[:, None]
            spare = _HURRY * (edge.seconds - DT).clip(0, 10)
            # It goes on if it is under way and has the time, and otherwise to the nearer side.
            is_leaving = agents.gate_end[rows] % 2 == 1
            left = np.where(is_leaving, contact.outside - edge.beyond, edge.beyond + contact.inside)
            onward = dots(agents.velocity[rows], edge.outward[:, :2]) * np.where(is_leaving, 1, -1)
            goes_on = (onward > _LEAST_SPEED / 2) & (left < spare + 2 * _HURRY * DT)
            is_outside = np.where(goes_on, is_leaving, edge.beyond > (contact.outside - contact.inside) / 2)
            needed = np.where(
                is_outside,
                (contact.outside - spare - edge.beyond).clip(0),
                (spare - contact.inside - edge.beyond).clip(max=0),
            )
            shift += edge.outward * needed.clip(-2 * _HURRY * DT, 2 * _HURRY * DT)[:, None]
            agents.position[rows] += shift
            agents.velocity[rows] += shift[:, :2] / DT

    def change_decks(self) -> Ints:
        """Puts each on the deck that is under it now, and ends the crossings that are over.

        Returns the rows of those who have got across.
        """
        world, agents = self._world, self._world.agents
        across: list[Ints] = [np.zeros(0, np.int64)]
        for contact, rows, edge in list(self._at_edges(world.time)):
            decks, is_open = deck_of(agents.position[rows]), edge.seconds > 0
            to = np.where(is_open, np.where(edge.beyond > 0, contact.host, contact.deck), decks)
            if len(changing := np.flatnonzero(to != decks)):
                self._step_over(contact, rows[changing], to[changing])
            is_leaving = agents.gate_end[rows] % 2 == 1
            is_across = np.where(is_leaving, edge.beyond >= contact.outside, edge.beyond <= -contact.inside)
            is_back = np.where(is_leaving, edge.beyond <= -contact.inside, edge.beyond >= contact.outside)
            is_over = is_across | ~is_open | (is_back & (edge.seconds < 1))
            is_over |= (edge.beyond < -contact.inside - 0.5) | (edge.beyond > contact.outside + 0.5)
            agents.passage[rows[is_over]] = Passage.WAITING
            agents.gate_end[rows[is_over]] = agents.destination[rows[is_over]] = NONE
            across.append(rows[is_over])
        return np.concatenate(across)

    def _step_over(self, contact: Contact, rows: Ints, to: Ints) -> None:
        world, agents = self._world, self._world.agents
        assert world.terrain
        move_to_decks(self._decks, agents, rows, to, world.time, _STAGGER)
        # The floor that it is stepping on to may begin a little farther on.
        outward = at_edge(self._decks, contact, agents.position[rows], world.time).outward
        onward = np.where(to == contact.host, GAP, -GAP / 2)[:, None] * outward
        floors = world.terrain.snap_to_floor(agents.position[rows] + onward)[0][:, 2]
        agents.position[rows, 2] = np.where(np.isnan(floors), agents.position[rows, 2], floors)

    @contextmanager
    def seeing_across(self) -> Iterator[None]:
        """For the `with` block, adds a copy of each agent near an open edge to the frame beyond it.

        People on either side then avoid each other. The copies walk too, and are thrown away.
        """
        world, agents, grid = self._world, self._world.agents, self._world.grid
        if not (copies := list(self._copies())):
            yield
            return
        world.agents = concatenate_agents([agents, *copies])
        world.grid = build_grid(world.agents)
        try:
            yield
        finally:
            agents.write_back(
                np.arange(len(agents)), world.agents.subset(np.arange(len(world.agents)) < len(agents))
            )
            world.agents, world.grid = agents, grid

    def _copies(self) -> Iterator[Agents]:
        world, agents = self._world, self._world.agents
        is_near = (agents.passage == Passage.CROSSING) | (
            (agents.passage == Passage.GOING) & (agents.gate_metres < 1.5)
        )
        decks = deck_of(agents.position) if is_near.any() else agents.gate_end
        for contact, rows in self._by_contact(np.flatnonzero(is_near)):
            for source, to in ((contact.deck, contact.host), (contact.host, contact.deck)):
                at_gate = self._decks.moved_to(source, agents.position[rows], world.time)
                low, high = at_gate.min(axis=0) - _SEEN_ACROSS, at_gate.max(axis=0) + _SEEN_ACROSS
                is_seen = (decks == source) & ((agents.position > low) & (agents.position < high)).all(axis=1)
                if is_seen.any():
                    copies = agents.subset(is_seen)
                    move_to_decks(self._decks, copies, np.arange(len(copies)), to, world.time, _STAGGER)
                    yield copies

    def _at_edges(self, time: float) -> Iterator[tuple[Contact, Ints, AtEdge]]:
        agents = self._world.agents
        for contact, rows in self._by_contact(np.flatnonzero(agents.passage == Passage.CROSSING)):
            yield contact, rows, at_edge(self._decks, contact, agents.position[rows], time)

    def _by_contact(self, rows: Ints) -> Iterator[tuple[Contact, Ints]]:
        contacts = [self._gates.all[end // 2].contact for end in self._world.agents.gate_end[rows].tolist()]
        for contact in dict.fromkeys(contacts):
            yield contact, rows[[each is contact for each in contacts]]
