"""The state of a running simulation: everything that a pass or a brain can see."""

import math
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ..agents.agents import Agents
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
from ..emitters.emitter import make_sources
from ..environment.controls.control_index import Controls
from ..environment.ground.terrain import terrain_of
from ..environment.scents import Scents
from ..environment.solids.queries import View
from ..environment.solids.solids import Pieces, Role
from ..environment.targets import Targets
from ..navigation.nav_layers import Outlook, outlooks_of
from ..spatial.grid import Grid
from ..spatial.radius_search import Nearby
from .wall_levels import wall_levels


class Spawn(NamedTuple):
    """Agents that a brain has asked to spawn."""

    emitter: int
    keys: Keys
    spawners: Ints
    places: Floats
    headings: Floats
    sender: Problem  # its location in the code


class Carry(NamedTuple):
    """Agents who will be at these positions when this tick ends, whatever is in the way."""

    rows: Ints
    places: Floats  # n x 2 for those who keep to the ground, or n x 3
    headings: Floats

    def without(self, rows: Ints) -> "Carry":
        return Carry._make(column[~np.isin(self.rows, rows)] for column in self)


class SavedWorld(NamedTuple):
    """A copy of all that one tick hands to the next: `World`'s lasting fields, and the codes of texts."""

    tick: int
    agents: Agents
    static_entities: Fixtures
    waiting: Ints
    spawned: Ints
    spawned_keys: Keys
    scents: Scents
    visits: Visits
    text_codes: dict[str, int]


class World:
    """Holds what is fixed for the shot, what lasts from tick to tick, and what belongs to one tick."""

    def __init__(self, index: Directory) -> None:
        # Fixed for the shot. Whatever moves in these depends only on the time and on which zones are active.
        self.directory = index
        self.scene = scene = index.scene
        self.terrain = terrain_of(scene)
        self.targets = Targets(scene, self.terrain)
        self.errands = Errands(scene)
        self.controls = Controls(scene)
        self.keep_outs = self.controls.zones_that("keep_out")
        self.outlooks, self._layer_of_emitter = outlooks_of(
            scene, self.terrain, wall_levels(index, self.terrain, self.controls), self.keep_outs, self.targets
        )
        self.has_set = any(layer.planner.has_set for layer in self.outlooks)  # anything to find routes round
        self._colliders = Pieces(scene, self.keep_outs)
        wall_sets = [self.outlooks[layer].wall_set for layer in self._layer_of_emitter]
        self.sources = make_sources(index, self.errands, wall_sets, self.controls, self._colliders)
        self.is_locked: Bools = np.array([each.lock is not None for each in scene.emitters])  # by emitter
        self.playback = Playback(index)
        self._group_cache: dict[Hashable, Nearby] = {}

        # Lasting from tick to tick. Each of these is also in `SavedWorld`.
        nobody = np.zeros(0, np.int64)
        self.tick: int = tick_at(-scene.preroll)
        self.agents: Agents = self.sources[0].emit(nobody, nobody, 0.0)
        self.fixtures = Fixtures(index)
        # Agents that wait for room at their start: rows of (emitter, birth number, life, since which tick).
        self.waiting: Ints = np.zeros((0, 4), np.int64)
        self.spawned: Ints = nobody  # the emitter of each agent that was ever spawned
        self.spawned_keys: Keys = self.agents.key
        self.scents = Scents()
        self.visits = Visits()

        # Of one tick. The three calls at the end fill in those that have no value here.
        self.spawns: list[Spawn] = []
        self.carries: list[Carry] = []
        self.trapped: Ints = nobody  # the rows of those inside a zone that should keep them out
        self.grid: Grid  # of the agents on foot
        self._inactive_zones: frozenset[str]
        self.everyone: Everyone
        self.post: Post
        self.worked_out: dict[Hashable, Any]  # results that brain functions share until the next snapshot
        self.find_neighbours()
        self.move_set()
        self.begin_thinking()

    @property
    def time(self) -> float:
        """Seconds since the first frame; negative in the pre-roll."""
        return self.tick * DT

    @property
    def frame(self) -> int:
        """The number of the last frame that is not after this tick."""
        return self.scene.first_frame + math.floor(self.time * self.scene.fps + 1e-6)

    def find_neighbours(self) -> None:
        """Sorts the agents on foot into a new neighbour grid."""
        agents = self.agents
        self.grid = build_grid(agents, np.flatnonzero(~agents.aloft) if agents.has_bodies else slice(None))

    def move_set(self) -> None:
        """Brings the walls, the routes and the animated entities to this tick's time."""
        self._inactive_zones = frozenset(
            zone.name for zone in self.keep_outs if not self.is_active(zone.name)
        )
        for layer in self.outlooks:
            layer.move_on(self.time, self.grid.widest, self._inactive_zones)
        self.fixtures.follow_tracks(self.time)

    def begin_thinking(self) -> None:
        """Freezes what entities see of each other, until the deferred writes are applied."""
        self.everyone = Everyone(self.directory, self.fixtures, self.agents, self._group_cache)
        self.post = Post(self.everyone, self.fixtures, self.agents)
        self.worked_out = {}

    def view(self, roles: Role) -> View:
        """Returns the colliders that have these roles, as they stand now, for rays and distance queries."""
        return View.of(self._colliders.at(self.time, self._inactive_zones), roles)

    def knob(self, control: str, name: str) -> float:
        """Returns the present value of a control's number parameter, such as a zone's strength."""
        return float(self.fixtures.properties[name][self.directory.entities[control]])

    def is_active(self, zone: str) -> bool:
        active = self.fixtures.properties[column_for("active", Type.BOOLEAN)]
        return bool(active[self.directory.entities[zone]])

    def are_free(self) -> Bools:
        """Returns a mask of the agents that are not in a locked crowd."""
        return ~self.is_locked.take(self.agents.emitter)

    def outlook_of(self, emitter: int) -> Outlook:
        """Returns the nav layer with the walls and routes that this emitter's agents heed."""
        return self.outlooks[self._layer_of_emitter[emitter]]

    def by_outlook(self, rows: Ints) -> Iterator[tuple[Outlook, Ints | slice]]:
        """Yields the nav layers of these agents, each with the indices into `rows` of those who use it."""
        if len(self.outlooks) == 1:
            yield self.outlooks[0], slice(None)
            return
        layers = self._layer_of_emitter[self.agents.emitter[rows]]
        for layer in np.unique(layers).tolist():
            yield self.outlooks[layer], np.flatnonzero(layers == layer)

    def by_walls(self) -> Iterator[tuple[Outlook, Ints | slice]]:
        """Yields all rows, grouped by the walls that stop them now. No zone stops one who is trapped."""
        if len(self.outlooks) == 1 and not len(self.trapped):
            yield self.outlooks[0], slice(None)
            return
        for rows in (np.delete(np.arange(len(self.agents)), self.trapped), self.trapped):
            for layer, part in self.by_outlook(rows) if len(rows) else ():
                is_trapped = rows is self.trapped
                yield layer.without(frozenset(self.controls.zones)) if is_trapped else layer, rows[part]

    def saved(self) -> SavedWorld:
        """Returns a copy of the lasting state, for `restore`."""
        return SavedWorld(
            self.tick,
            self.agents.copy(),
            self.fixtures.copy(),
            self.waiting.copy(),
            self.spawned.copy(),
            self.spawned_keys.copy(),
            self.scents.copy(),
            self.visits.copy(),
            self.directory.texts.codes.copy(),
        )

    def restore(self, saved: SavedWorld) -> None:
        """Goes back to a saved state, which stays as it is and can be restored again."""
        self.tick, self.agents, self.fixtures = saved.tick, saved.agents.copy(), saved.static_entities.copy()
        self.waiting, self.spawns = saved.waiting.copy(), []
        self.spawned, self.spawned_keys = saved.spawned.copy(), saved.spawned_keys.copy()
        self.scents, self.visits = saved.scents.copy(), saved.visits.copy()
        self.directory.texts.codes = saved.text_codes.copy()
