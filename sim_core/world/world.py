"""Everything that a pass or a brain can see."""

import math
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ..agents.deferred_writes import Post
from ..agents.entity_index import Directory
from ..agents.entity_snapshot import Everyone
from ..agents.goal_choices import Errands
from ..agents.neighbour_grid import build_grid
from ..agents.static_entities import Fixtures
from ..agents.visited_cells import Visits
from ..animation.playback.playback import Playback
from ..base.arrays import Bools, Floats, Ints, Keys
from ..base.clock import DT, tick_at
from ..base.columns import column_for
from ..base.errors import Problem
from ..base.values import Type
from ..base.vectors import lengths
from ..emitters.emitter import make_sources
from ..environment.controls.control_index import Controls
from ..environment.ground.terrain import terrain_of
from ..environment.scents import Scents
from ..environment.solids.queries import View
from ..environment.solids.solids import Pieces, Role
from ..environment.targets import Targets
from ..navigation.long_body_routes import led_by_heads
from ..navigation.nav_layers import Outlook, outlooks_of
from ..navigation.route_planner import Leads
from ..scene.model import Emitter
from ..spatial.capsules import ways_between
from ..spatial.radius_search import Nearby
from .wall_levels import levels_in


class Spawn(NamedTuple):
    """Agents that a brain has asked for."""

    emitter: int
    keys: Keys
    spawners: Ints
    places: Floats
    headings: Floats
    sender: Problem  # the place in the code


class Carry(NamedTuple):
    """Agents who will be at these places when this tick ends, whatever is in the way."""

    rows: Ints
    places: Floats  # n x 2 for those who keep to the ground, or n x 3
    headings: Floats

    def without(self, rows: Ints) -> "Carry":
        return Carry._make(column[~np.isin(self.rows, rows)] for column in self)


# All that one tick hands to the next, besides the texts.
_LASTING = ("tick", "agents", "fixtures", "waiting", "spawned", "spawned_keys", "scents", "visits")


class World:
    def __init__(self, directory: Directory) -> None:
        self.directory = directory
        self.scene = scene = directory.scene
        self.terrain = terrain_of(scene)
        self.targets = Targets(scene, self.terrain)
        self.controls = Controls(scene)
        self.keep_outs = self.controls.zones_that("keep_out")
        levels = levels_in(directory, self.terrain, self.controls)
        self.outlooks, self._outlook_of = outlooks_of(
            scene, self.terrain, levels, self.keep_outs, self.targets
        )
        self.has_set = any(outlook.planner.has_set for outlook in self.outlooks)
        self.errands, self._pieces = Errands(scene), Pieces(scene, self.keep_outs)
        wall_sets = [self.outlooks[index].wall_set for index in self._outlook_of]
        self.sources = make_sources(directory, self.errands, wall_sets, self.controls, self._pieces)
        self.is_locked = np.array([emitter.lock is not None for emitter in scene.emitters])  # by emitter
        self.playback = Playback(directory)
        self._groups: dict[Hashable, Nearby] = {}

        self.tick = tick_at(-scene.preroll)
        nobody = np.zeros(0, np.int64)
        self.agents = self.sources[0].emit(nobody, nobody, 0.0)
        self.fixtures = Fixtures(directory)
        # Agents that wait for room at their start: rows of (emitter, birth number, life, since which tick).
        self.waiting: Ints = np.zeros((0, 4), np.int64)
        self.spawned: Ints = nobody  # the emitter of each agent that was ever spawned
        self.spawned_keys: Keys = self.agents.key
        self.scents, self.visits = Scents(), Visits()

        # Of this tick alone.
        self.spawns: list[Spawn] = []
        self.carries: list[Carry] = []
        self.trapped: Ints = nobody  # the rows of those inside a zone that should keep them out
        self.find_neighbours()
        self.move_set()
        self.begin_thinking()

    @property
    def time(self) -> float:
        """Seconds since the first frame; negative in the pre-roll."""
        return self.tick * DT

    @property
    def frame(self) -> int:
        """The last that is not after now."""
        return self.scene.first_frame + math.floor(self.time * self.scene.fps + 1e-6)

    def find_neighbours(self) -> None:
        """Of those on foot."""
        agents = self.agents
        self.grid = build_grid(agents, np.flatnonzero(~agents.is_aloft) if agents.has_bodies else slice(None))

    def move_set(self) -> None:
        self._open_zones = frozenset(zone.name for zone in self.keep_outs if not self.is_active(zone.name))
        for outlook in self.outlooks:
            outlook.move_on(self.time, self.grid.widest, self._open_zones)
        self.fixtures.follow_tracks(self.time)

    def view(self, roles: Role) -> View:
        return View.of(self._pieces.at(self.time, self._open_zones), roles)

    def target_distances(self, targets: Ints, rows: Ints) -> Floats:
        """From agents. For one that is aloft, a target reaches as far up and down as it does sideways."""
        agents = self.agents
        distances = self.targets.distances(targets, agents.position, rows, self.time)
        if agents.has_bodies and len(aloft := np.flatnonzero(agents.is_aloft[rows])):
            heights = self.fixtures.position[self.targets.only(targets[aloft]), 2]
            distances[aloft] = self.targets.distances_in_space(
                targets[aloft], heights, agents.position, rows[aloft], self.time
            )
        return distances

    def spine_ways(self, rows: Ints, others: Ints) -> Floats:
        """Returns the shortest level ways from some agents' spines to others'. A round body's is a point."""
        agents = self.agents
        ways = agents.position[others, :2] - agents.position[rows, :2]
        if not agents.has_spines:
            return ways
        spines = agents.spines()
        return ways_between(spines[rows], spines[others] + np.tile(ways, 2))

    def knob(self, control: str, name: str) -> float:
        return float(self.fixtures.properties[name][self.directory.entities[control]])

    def is_active(self, zone: str) -> bool:
        return bool(
            self.fixtures.properties[column_for("active", Type.BOOLEAN)][self.directory.entities[zone]]
        )

    def faced_by(self, emitter: Emitter) -> Floats:
        """The point that its newborn face."""
        face = emitter.face
        return (
            self.fixtures.position[self.directory.entities[face]] if isinstance(face, str) else np.array(face)
        )

    def are_free(self) -> Bools:
        """Which agents are not of a locked crowd."""
        return ~self.is_locked.take(self.agents.emitter)

    def outlook_of(self, emitter: int) -> Outlook:
        return self.outlooks[self._outlook_of[emitter]]

    def by_outlook(self, rows: Ints) -> Iterator[tuple[Outlook, Ints | slice]]:
        """Each with its part of `rows`."""
        if len(self.outlooks) == 1:
            yield self.outlooks[0], slice(None)
            return
        own = self._outlook_of[self.agents.emitter[rows]]
        for index in np.unique(own).tolist():
            yield self.outlooks[index], np.flatnonzero(own == index)

    def by_walls(self) -> Iterator[tuple[Outlook, Ints | slice]]:
        """All rows, by the walls that stop them in this tick. The trapped must be able to leave."""
        if len(self.outlooks) == 1 and not len(self.trapped):
            yield self.outlooks[0], slice(None)
            return
        for rows in (np.delete(np.arange(len(self.agents)), self.trapped), self.trapped):
            for outlook, part in self.by_outlook(rows) if len(rows) else ():
                is_open = rows is self.trapped
                yield outlook.without(frozenset(self.controls.zones)) if is_open else outlook, rows[part]

    def leads(self, targets: Ints, rows: Ints) -> Leads:
        """The way on for each of these agents, to a target each."""
        agents = self.agents
        found = self._leads_from(agents.position[rows], targets, rows)
        if agents.has_spines:
            to_heads = agents.spines()[rows, 2:]
            long = np.flatnonzero(found.is_routed & to_heads.any(axis=1))
            heads, to_heads = agents.position[rows[long]], to_heads[long]
            if self.terrain:
                heads[:, 2] = self.terrain.heights_after(heads, to_heads)
            heads[:, :2] += to_heads
            from_heads = self._leads_from(heads, targets[long], rows[long])
            found.ways[long] = led_by_heads(Leads._make(part[long] for part in found), from_heads, to_heads)
        return found

    def _leads_from(self, places: Floats, targets: Ints, rows: Ints) -> Leads:
        agents = self.agents
        radius, speeds = agents.properties["radius"][rows], lengths(agents.velocity[rows])
        if len(self.outlooks) == 1:
            return self.outlooks[0].planner.leads(targets, places, radius, speeds)
        found = Leads(np.zeros((len(rows), 2)), np.zeros(len(rows), bool), np.zeros(len(rows), bool))
        for outlook, part in self.by_outlook(rows):
            own = outlook.planner.leads(targets[part], places[part], radius[part], speeds[part])
            found.ways[part], found.is_routed[part], found.is_barred[part] = own
        return found

    def begin_thinking(self) -> None:
        """From here until `post.deliver()`, each entity sees the others as they are now."""
        self.everyone = Everyone(self.directory, self.fixtures, self.agents, self._groups)
        self.post = Post(self.everyone, self.fixtures, self.agents)
        self.worked_out: dict[Hashable, Any] = {}  # by functions, for each other

    def keys_of(self, agents: Ints) -> Keys:
        """By their entity numbers, whether or not they are in the shot."""
        emitters = zip(self.sources, self.scene.emitters, strict=True)
        keys = [*(source.keys(np.arange(emitter.count)) for source, emitter in emitters), self.spawned_keys]
        return np.concatenate(keys)[agents - len(self.directory.fixtures)]

    def saved(self) -> dict[str, Any]:
        return _copies(
            {name: getattr(self, name) for name in _LASTING} | {"texts": self.directory.texts.codes}
        )

    def restore(self, saved: dict[str, Any]) -> None:
        parts = _copies(saved)
        self.directory.texts.codes, self.spawns = parts.pop("texts"), []
        vars(self).update(parts)


def _copies(parts: dict[str, Any]) -> dict[str, Any]:
    return {name: part if isinstance(part, int) else part.copy() for name, part in parts.items()}
