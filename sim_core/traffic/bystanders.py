"""Looks after all whom vehicles must not touch, but who do not drive: people, animals and locked vehicles."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from ..base import random_numbers
from ..base.arrays import Bools, Floats, Ints, repeat_indices
from ..base.clock import DT
from ..base.columns import NONE
from ..base.vectors import forward_of, xy_lengths
from ..falling.going_round import bodies_down
from ..world.world import World
from .network.fleets import LENGTH, WIDTH
from .network.network import Network
from .obstructions import STEP_BACK, Discs, Obstructions
from .people import Encounters, step_aside

_TRIES_ASIDE = 3
_STUCK, _STAND_OFF = 0.5, 3.0  # m/s, and seconds
_WAYS_OUT = 4.0  # radians across
_IN_LANE = 1.1  # metres from its middle: whoever stands so near means to be in the road
_FORESEEN_SECONDS = (0.6, 1.2, 1.8, 2.4, 3.0, 3.6)

# Given a time, returns the rows of the agents whose paths are fixed, and their positions then or NaN.
Foresight = Callable[[float], tuple[Ints, Floats]]


class Bystanders:
    """All that it holds itself is of one tick."""

    def __init__(self, world: World, network: Network, foresights: Sequence[Foresight]) -> None:
        self._world, self._network, self._foresights = world, network, foresights
        self.obstructions = Obstructions(network)
        self.needed = np.full(len(network.cells.link), NONE)  # see `Roads`
        self._encounters: Encounters | None = None
        self._gaps: Floats = np.zeros(0)
        self._near: tuple[Ints, Ints] = self.needed[:0], self.needed[:0]

    def make_room(self) -> None:
        """Moves people who have just been born out of vehicles' way."""
        agents = self._world.agents
        are_new = (agents.state == NONE) & ~agents.is_aloft
        if not (are_new.any() and agents.is_vehicle.any()):
            return
        # One who is moved out of one vehicle may be in the next.
        for _ in range(_TRIES_ASIDE):
            if not Encounters(agents, np.flatnonzero(agents.is_vehicle), np.flatnonzero(are_new)).put_aside():
                break
            self._world.rebuild_grid()

    def look_round(self) -> None:
        """Notes who is near vehicles and who is in their way. Call it before vehicles move."""
        agents = self._world.agents
        people, vehicles = np.flatnonzero(self._are_on_foot()), np.flatnonzero(agents.is_vehicle)
        self._encounters = Encounters(agents, vehicles, people) if len(people) and len(vehicles) else None
        self._near = self.mark_obstructions() if len(vehicles) else (people[:0], people[:0])
        self.needed[self._near[1]] = NONE
        if self._encounters:
            self._gaps = self._encounters.gaps()

    def vehicles_touching(self) -> Ints:
        """Returns the rows of the vehicles that have moved up against somebody since `look_round`."""
        if not self._encounters:
            return self.needed[:0]
        return self._encounters.vehicles[self._encounters.are_closing_in(self._gaps)]

    def steer(self) -> None:
        """Turns people away from vehicles. Call it once those have moved."""
        self._clear_way(*self._near)
        if self._encounters:
            self._encounters.steer()
            self._world.agents.update_standing()

    @contextmanager
    def keeping_people_out(self) -> Iterator[None]:
        """Takes back any step that somebody makes into a vehicle during the `with` block."""
        world, encounters = self._world, self._encounters
        if not encounters:
            yield
            return
        gaps, are_free = encounters.gaps(), np.ones(len(world.agents), bool)
        for rows, *_ in (*world.carries, *world.holds):
            are_free[rows] = False
        yield
        encounters.hold_back(gaps, are_free)

    def mark_obstructions(self) -> tuple[Ints, Ints]:
        """Marks where people and locked vehicles are. Returns pairs of a row and a cell that is near it."""
        world, agents = self._world, self._world.agents
        self.obstructions.clear()
        is_in_way = self._are_on_foot()
        if self._foresights:
            is_in_way |= agents.is_vehicle & ~world.unlocked_mask()
        if fallen := bodies_down(world):
            self.obstructions.mark(
                Discs(fallen.rows, fallen.centres, fallen.radii, 0 * fallen.centres[:, :2])
            )
        rows: Ints = np.flatnonzero(is_in_way)
        if not len(rows):
            return rows, rows
        discs = self._discs(rows, agents.position[rows], agents.velocity[rows])
        which, cells = self.obstructions.mark(discs)
        for foresight in self._foresights:
            paths = [foresight(world.time + seconds) for seconds in (0, *_FORESEEN_SECONDS)]
            rows, positions = paths[0][0], np.array([each for _, each in paths])
            velocities = np.diff(positions[..., :2], axis=0) / _FORESEEN_SECONDS[0]
            chosen = (is_in_way[rows] & np.isfinite(velocities[..., 0])).ravel()
            later = positions[1:].reshape(-1, 3)[chosen], velocities.reshape(-1, 2)[chosen]
            self.obstructions.mark(
                self._discs(np.tile(rows, len(velocities))[chosen], *later), are_foreseen=True
            )
        return discs.rows[which], cells

    def _are_on_foot(self) -> Bools:
        """Returns a mask of the agents whom vehicles must not touch: not those that they carry along."""
        agents = self._world.agents
        are_on_foot = ~agents.is_aloft
        for carry in (each for each in self._world.carries if (each.supports != NONE).any()):
            are_on_foot[carry.rows[np.isin(carry.supports, agents.entity[agents.is_vehicle])]] = False
        return are_on_foot

    def _discs(self, rows: Ints, positions: Floats, velocities: Floats) -> Discs:
        """Returns the bodies of these agents at these positions. A vehicle is a row of discs."""
        agents = self._world.agents
        if not self._foresights:
            return Discs(rows, positions, agents.bounding_radius[rows], velocities)
        lengths, widths = agents.vehicle_size[rows, LENGTH], agents.vehicle_size[rows, WIDTH]
        counts = np.where(agents.is_vehicle[rows], np.ceil(lengths / widths.clip(0.5)) + 1, 1).astype(
            np.int64
        )
        owner, place = repeat_indices(counts)
        ahead = (place / np.maximum(counts - 1, 1)[owner] - 0.5) * (lengths - widths / 2).clip(0)[owner]
        centers = positions[owner] + ahead[:, None] * forward_of(agents.heading[rows[owner]])
        radii = np.where(agents.is_vehicle[rows], widths / 2, agents.bounding_radius[rows])
        return Discs(rows[owner], centers, radii[owner], velocities[owner])

    def _clear_way(self, rows: Ints, cells: Ints) -> None:
        """Gets people out of the way of coming vehicles. The arguments pair each with a cell near it."""
        agents, stuck = self._world.agents, [rows[:0]]
        for size in np.unique(self.needed[cells]).tolist() if len(cells) else ():
            is_needed = (self.needed[cells] == size) & (size != NONE) & ~agents.is_vehicle[rows]
            people, own = rows[is_needed], cells[is_needed]
            boxes, points = self._network.boxes[size].take(own), agents.position[people]
            aside = boxes._replace(centers=self._network.cells.start[own]).local(points).imag
            gaps, ways = (
                boxes.distances(points) - agents.bounding_radius[people],
                1j * np.sign(aside) * boxes.directions,
            )
            is_stuck = (gaps < STEP_BACK / 2) & (xy_lengths(agents.velocity[people]) < _STUCK)
            is_stuck &= (xy_lengths(agents.desired_velocity[people]) > _STUCK) & (
                agents.in_way_for[people] >= 0
            )
            agents.way_out[people[is_stuck]] = np.angle(ways[is_stuck])
            stuck.append(people[is_stuck])
            # Those who stand beside the road, but in a vehicle's swing, step back.
            is_swept = (gaps < STEP_BACK) & ~np.isin(
                people, people[(gaps < STEP_BACK) & (np.abs(aside) < _IN_LANE)]
            )
            step_aside(agents, people[is_swept], ways[is_swept])
        self._break_stand_offs(np.unique(np.concatenate(stuck)))

    def _break_stand_offs(self, stuck: Ints) -> None:
        """Makes those who cannot get past a vehicle that waits for them walk off a little, and try again."""
        agents = self._world.agents
        if not len(stuck) and not agents.in_way_for.any():
            return
        seconds = agents.in_way_for
        seconds[:] = np.where(seconds < 0, np.minimum(seconds + DT, 0), np.maximum(seconds - DT / 4, 0))
        seconds[stuck] += 1.25 * DT
        # Each try goes another way, since any one may be shut.
        due = stuck[seconds[stuck] > _STAND_OFF]
        draws = random_numbers.uniform(agents.key[due], "way out", self._world.tick)
        agents.way_out[due] += (draws - 0.5) * _WAYS_OUT
        seconds[due] = -_STAND_OFF
        leaving = np.flatnonzero(seconds < 0)
        agents.desired_velocity[leaving], agents.distance_left[leaving] = (
            forward_of(agents.way_out[leaving], 2),
            np.inf,
        )
