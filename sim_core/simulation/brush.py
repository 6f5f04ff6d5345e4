"""The brush that thins a crowd, adds to it and restores it, where its agents are on one frame."""

import math
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base import random_numbers
from ..base.arrays import Bools, Floats, Ints
from ..base.clock import DT
from ..base.vectors import forward_of, xy_lengths
from ..emitters.agent_source import AgentSource
from ..emitters.floors import written_point
from ..environment.geometry.deck_frames import in_world, seen_from
from ..recording.recording import Recording
from ..scene.density import density_of, first_added_number, has_seats, is_scattered
from ..scene.model import Scene
from ..scene.placement import AddedAgent, Paint
from ..spatial.spacing import select_spaced
from ..streets.layout import world_with_kerbs
from .compiled_scene import compile_scene

MODES = ("thin", "add", "restore")

_WAIST = np.array([0, 0, 0.9])  # metres: in a side view, the brush is aimed here rather than at the feet
_SPARSEST, _DENSEST = 12.0, 4.0  # radii between those whom one stroke adds, at the least and most strength
_MOST_TRIES = 4000  # in one dab
_AT_ITS_START = 1.0  # metres
_NEAR_ITS_START = 3.0
_LATER_SECONDS = 0.5  # at most, than the one whom an agent is added beside in a stream
_NOWHERE = np.full(3, np.nan)


class Dab(NamedTuple):
    """One touch of the brush: all that is within `radius` of a line of sight."""

    point: Floats
    direction: Floats  # of length 1
    radius: float

    def distances(self, positions: Floats) -> Floats:
        """Returns how far from the line agents at these positions are; infinity for those at NaN."""
        feet, waist = (np.cross(positions + lift - self.point, self.direction) for lift in (0, _WAIST))
        least = np.minimum(np.linalg.norm(feet, axis=1), np.linalg.norm(waist, axis=1))
        return np.nan_to_num(least, nan=np.inf)

    def point_at(self, height: float) -> Floats:
        """Returns where the line is at a height, or its own point if it is level."""
        is_level = abs(self.direction[2]) < 1e-6
        return self.point + self.direction * (0 if is_level else (height - self.point[2]) / self.direction[2])


class PaintedCrowd:
    """One emitter's agents as the brush sees them: each with its start, and where it is on the frame."""

    def __init__(self, scene: Scene, source: AgentSource, seen: dict[int, Floats] | None) -> None:
        """`seen` holds by birth number where the last bake has them, or is None if it has no such crowd."""
        self.source, self.emitter = source, scene.emitters[source.index]
        self.density, paint, lock = density_of(scene, self.emitter), self.emitter.paint, self.emitter.lock
        self.thinned, self.added = set(paint.thinned), {agent.number: agent for agent in paint.added}
        self.locked = set(lock.birth_number.tolist()) if lock else set()
        born = source.roster.unthinned
        born = born[np.isin(born, list(self.added))] if lock else born
        starts = dict(zip(born.tolist(), source.spawn_positions(born, source.start_time), strict=True))
        if lock:
            firsts = lock.position[lock.alive.argmax(axis=0), np.arange(len(lock.emitter))]
            starts |= dict(zip(lock.birth_number.tolist(), firsts, strict=True))
        shown = in_world(scene, np.reshape(list(starts.values()), (-1, 3)), source.start_time)
        now = dict(zip(starts, shown, strict=True)) if seen is None or not self.emitter.rate else {}
        if seen is not None:
            now |= {number: np.array(each.painted_at or each.position) for number, each in self.added.items()}
            now |= seen
        self.numbers: Ints = np.array(list(now), np.int64)
        self.now: Floats = np.reshape(list(now.values()), (-1, 3))
        self.starts: Floats = np.reshape([starts.get(number, _NOWHERE) for number in now], (-1, 3))

    @property
    def paint(self) -> Paint:
        """The emitter's paint, with all that the brush has done so far."""
        added = tuple(self.added[number] for number in sorted(self.added))
        return replace(self.emitter.paint, thinned=tuple(sorted(self.thinned)), added=added)

    def are_among(self, numbers: Collection[int]) -> Bools:
        return np.isin(self.numbers, list(numbers))

    def add(self, agent: AddedAgent, start: Floats, now: Floats) -> None:
        self.added[agent.number] = agent
        self.thinned.discard(agent.number)
        self.numbers = np.append(self.numbers, agent.number)
        self.starts, self.now = np.vstack([self.starts, start]), np.vstack([self.now, now])

    def restore(self, dab: Dab) -> None:
        """Brings back those under the brush who were thinned, and takes away those who were added."""
        under = set(self.numbers[dab.distances(self.now) <= dab.radius].tolist())
        spots = np.reshape([agent.painted_at or _NOWHERE for agent in self.added.values()], (-1, 3))
        under.update(np.array(list(self.added))[dab.distances(spots) <= dab.radius].tolist())
        gone = (under & self.added.keys()) - self.locked
        self.thinned -= under
        self.added = {number: agent for number, agent in self.added.items() if number not in gone}
        kept = ~self.are_among(gone)
        self.numbers, self.now, self.starts = self.numbers[kept], self.now[kept], self.starts[kept]

    def next_number(self) -> int:
        """Returns a birth number that nobody has, at any density."""
        first = max(first_added_number(self.emitter), self.source.roster.place_count)
        return max([first - 1, *self.added, *self.locked]) + 1


class Brush:
    """Paints some emitters' crowds. It changes only its own `crowds`, whose paint the caller stores."""

    def __init__(self, scene: Scene, emitters: Collection[int], seen: dict[int, dict[int, Floats]]) -> None:
        """`seen` holds, by emitter and birth number, what `positions_on` gave for the last bake."""
        # A locked emitter still has its shape and its seats.
        unlocked = tuple(replace(emitter, lock=None) for emitter in scene.emitters)
        world = world_with_kerbs(compile_scene(replace(scene, emitters=unlocked)).entity_index)
        # It has the decks as the simulation sees them, and the emitters as they were given.
        self._scene = scene = replace(world.scene, emitters=scene.emitters)
        sources = world.agent_sources
        self._everyone = [PaintedCrowd(scene, source, seen.get(source.index)) for source in sources]
        self.crowds = [crowd for crowd in self._everyone if crowd.source.index in emitters]
        self.begin_stroke()

    def begin_stroke(self) -> None:
        """Starts a new stroke. Within one, going over a place again does no more."""
        done = sum(len(crowd.thinned) + len(crowd.added) for crowd in self.crowds)
        self._key, self._stroke = random_numbers.key_of("stroke", done), np.zeros((0, 3))

    def dab(self, mode: str, dab: Dab, strength: float) -> None:
        """Applies one of `MODES`. `strength` is the share that is thinned, or how densely it adds."""
        if mode == "add":
            self._add(dab, strength)
        for crowd in self.crowds:
            if mode == "restore":
                crowd.restore(dab)
            elif mode == "thin":
                under = crowd.numbers[dab.distances(crowd.now) <= dab.radius]
                crowd.thinned.update(under[self._draws(crowd, under) < strength].tolist())

    def center_of(self, dab: Dab) -> Floats:
        """Returns where a dab meets the crowd: at the height of the agent that is nearest to it."""
        positions = np.vstack([crowd.now for crowd in self.crowds])
        distances = dab.distances(positions)
        return dab.point_at(positions[distances.argmin(), 2] if np.isfinite(distances).any() else 0)

    def _draws(self, crowd: PaintedCrowd, numbers: Ints) -> Floats:
        return random_numbers.uniform(crowd.source.keys(numbers), "brush", self._key)

    def _add(self, dab: Dab, strength: float) -> None:
        for crowd in self.crowds:
            if has_seats(crowd.emitter):
                self._fill_seats(crowd, dab, strength)
        # Each new agent joins the crowd of whoever is nearest, unless that one is spawned or seated.
        guides = [
            (crowd, row)
            for crowd in self.crowds
            if not crowd.source.is_vehicle
            for row in np.flatnonzero(np.isfinite(crowd.now + crowd.starts).all(axis=1)).tolist()
        ]
        if not guides:
            return
        positions = np.array([crowd.now[row] for crowd, row in guides])
        nearest = dab.distances(positions).argmin()
        body = guides[nearest][0].source.body_sizes.equivalent_radius
        gap = body * (_SPARSEST + (_DENSEST - _SPARSEST) * strength)
        for spot in self._spots_in(dab.point_at(positions[nearest, 2]), dab.radius, gap):
            if len(select_spaced(spot[None], self._stroke, gap, 1)):
                crowd, row = guides[np.linalg.norm(positions - spot, axis=1).argmin()]
                if not has_seats(crowd.emitter) and self._add_beside(crowd, row, spot):
                    self._stroke = np.vstack([self._stroke, spot])

    def _spots_in(self, center: Floats, radius: float, gap: float) -> Floats:
        """Returns random points on a level disc."""
        count = min(math.ceil(12 * (radius / gap) ** 2) + 8, _MOST_TRIES)
        key = random_numbers.key_of(self._key, *(round(1000 * part) for part in center.tolist()))
        keys = random_numbers.numbered_keys(key, np.arange(count))
        distances, turns = (random_numbers.uniform(keys, "spot", axis) for axis in range(2))
        return center + radius * np.sqrt(distances)[:, None] * forward_of(math.tau * turns)

    def _fill_seats(self, crowd: PaintedCrowd, dab: Dab, strength: float) -> None:
        source, roster = crowd.source, crowd.source.roster
        seats = np.arange(roster.place_count)
        starts = source.spawn_positions(seats, source.start_time)
        positions = in_world(self._scene, starts, source.start_time)
        seats = seats[(dab.distances(positions) <= dab.radius) & (self._draws(crowd, seats) < strength)]
        crowd.thinned.difference_update(seats.tolist())
        for seat in seats[~np.isin(seats, crowd.numbers)].tolist():
            place, normal = _rounded(roster.positions[seat]), _rounded(roster.normals[seat])
            agent = AddedAgent(seat, place, normal, None, crowd.density, _rounded(positions[seat]))
            crowd.add(agent, starts[seat], positions[seat])

    def _add_beside(self, crowd: PaintedCrowd, guide: int, spot: Floats) -> bool:
        """Adds an agent that gets to about `spot` if it moves as the guide does. False if it has no room."""
        scene, source, roster = self._scene, crowd.source, crowd.source.roster
        spot = np.append(spot[:2], crowd.now[guide, 2])
        shown = np.vstack([each.now[~each.are_among(each.thinned)] for each in self._everyone])
        if not len(source.finder.area.clear_of(spot[None], shown[np.isfinite(shown[:, 0])])):
            return False
        starts = self._starts_for(crowd, guide, spot)
        if not crowd.emitter.rate:
            taken = np.vstack([each.starts for each in self._everyone if not each.emitter.rate])
            starts = starts[source.finder.area.clear_of(starts, taken[np.isfinite(taken[:, 0])])]
        if not len(starts):
            return False
        position = written_point(scene, source.emitter, starts[0], source.start_time)
        like, number = int(crowd.numbers[guide]), crowd.next_number()
        normal, frame = None, None
        if model := crowd.added.get(like):
            normal, frame = model.normal, model.frame
        elif like < len(roster.ticks):
            normal = _rounded(roster.normals[roster.point_of[like]]) if crowd.emitter.faces_normal else None
            later = _LATER_SECONDS * self._draws(crowd, np.array([number]))[0]
            frame = round(scene.frame_at(roster.ticks[like] * DT + later), 2) if crowd.emitter.rate else None
        crowd.add(
            AddedAgent(number, _rounded(position), normal, frame, crowd.density, _rounded(spot)),
            starts[0],
            spot,
        )
        return True

    def _starts_for(self, crowd: PaintedCrowd, guide: int, spot: Floats) -> Floats:
        """Returns the starts that are clear of the set, for one who should get to `spot`; the best first."""
        source, start = crowd.source, crowd.starts[guide]
        here, there = seen_from(self._scene, start, np.array([crowd.now[guide], spot]), source.start_time)
        wanted = start + there - here
        if np.linalg.norm(here - start) < _AT_ITS_START:
            starts = wanted[None]
        elif is_scattered(crowd.emitter) and len(spares := source.spare_positions(source.start_time)):
            return spares[np.argsort(np.linalg.norm(spares - wanted, axis=1))[:256]]
        else:
            starts = self._spots_in(start, _NEAR_ITS_START, 1.0)
            starts = starts[np.argsort(xy_lengths(starts - wanted))]
        # The guide goes along, so that an obstacle round these alone is not taken for a room.
        rows = np.column_stack([np.vstack([starts, start]), np.arange(len(starts) + 1)])
        rows = source.finder.area.clear_of_the_set(rows)
        return rows[rows[:, 3] < len(starts), :3]


def positions_on(recording: Recording, row: int) -> Floats:
    """Returns every agent's position on a frame that counts from 0, or NaN if it is not in the shot then."""
    positions = np.full((len(recording.emitter), 3), np.nan)
    for chunk in recording.storage.chunks:
        if 0 <= row < chunk.frames:
            is_there = chunk.channels["alive"][row]
            positions[chunk.agents[is_there]] = (chunk.channels["offset"][row] + chunk.origin)[is_there]
        row -= chunk.frames
    return positions


def _rounded(point: Floats) -> tuple[float, ...]:
    return tuple(point.round(5).tolist())
