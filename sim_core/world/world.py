"""The state of a running simulation: everything that a pass or a brain can see."""

import math
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ..agents.agents import Agents
from ..agents.deferred_writes import DeferredWrites
from ..agents.entity_index import EntityIndex
from ..agents.entity_snapshot import EntitySnapshot, GroupCache
from ..agents.goal_choices import GoalChoices
from ..agents.journey_columns import Passage
from ..agents.neighbour_grid import build_grid
from ..agents.static_entities import StaticEntities
from ..agents.visited_cells import VisitedCells
from ..animation.playback.playback import Playback
from ..base.arrays import Bools, Floats, Ints, RandomKeys
from ..base.clock import DT, tick_at
from ..base.columns import property_column
from ..base.errors import Problem
from ..base.values import Type
from ..emitters.agent_source import make_sources
from ..environment.controls.control_index import Controls
from ..environment.geometry.deck_frames import ParkedScene, decks_in
from ..environment.ground.terrain import build_terrain
from ..environment.scents import Scents
from ..environment.solids.colliders import ColliderRole, Colliders
from ..environment.solids.queries import ColliderQuery
from ..environment.targets import Targets
from ..environment.wall_set import NO_KERBS, Kerbs
from ..navigation.gates import Gates
from ..navigation.nav_layers import NavLayer, build_nav_layers
from ..spatial.grid import Grid
from .place_layout import PlaceLayout
from .wall_levels import wall_levels


class SpawnRequest(NamedTuple):
    """Agents that a brain has asked to spawn."""

    emitter: int
    keys: RandomKeys
    spawners: Ints
    positions: Floats
    headings: Floats
    location: Problem  # its location in the code


class Carry(NamedTuple):
    """Agents who will be at these positions when this tick ends, whatever is in the way."""

    rows: Ints
    positions: Floats  # n x 2 for those who keep to the ground, or n x 3
    headings: Floats
    supports: Ints  # the entity that carries each, or NONE

    def without(self, rows: Ints) -> "Carry":
        return Carry._make(column[~np.isin(self.rows, rows)] for column in self)


class Hold(NamedTuple):
    """Agents whom a place puts at these points when this tick ends. Others take them to be standing."""

    rows: Ints
    points: Floats  # n x 2 for those who keep their height, or n x 3
    headings: Floats
    starts: Floats  # where they were


class SavedWorld(NamedTuple):
    """A copy of all that one tick hands to the next: `World`'s lasting fields, and the codes of texts."""

    tick: int
    agents: Agents
    static_entities: StaticEntities
    waiting: Ints
    spawned: Ints
    spawned_keys: RandomKeys
    scents: Scents
    visits: VisitedCells
    text_codes: dict[str, int]


class World:
    """Holds what is fixed for the shot, what lasts from tick to tick, and what belongs to one tick."""

    def __init__(self, index: EntityIndex, kerbs: Kerbs = NO_KERBS) -> None:
        # Fixed for the shot. Whatever moves in these depends only on the time and on which zones are active.
        self.entity_index = index
        self.scene = scene = index.scene
        self.terrain = build_terrain(scene)
        self.targets = Targets(scene, self.terrain)
        self.goal_choices = GoalChoices(scene)
        self.controls = Controls(scene)
        self.keep_outs = self.controls.zones_with_effect("keep_out")
        levels = wall_levels(index, self.terrain, self.controls)
        self.nav_layers, self._layer_of_emitter = build_nav_layers(
            scene, self.terrain, levels, self.keep_outs, self.targets, kerbs
        )
        self.has_geometry = any(layer.planner.needs_routes for layer in self.nav_layers)  # routes are needed
        self._colliders = Colliders(scene, self.keep_outs)
        wall_sets = [self.nav_layers[layer].wall_set for layer in self._layer_of_emitter]
        self.agent_sources = make_sources(index, self.goal_choices, wall_sets, self.controls, self._colliders)
        self.is_locked: Bools = np.array([each.lock is not None for each in scene.emitters])  # by emitter
        self.is_vehicle: Bools = np.array([each.is_vehicle for each in self.agent_sources])  # likewise
        self._added_to_locks: list[
            int
        ] = []  # the entities that are simulated, though their emitter is locked
        for source in (source for source in self.agent_sources if source.emitter.lock):
            self._added_to_locks += (index.first_agents[source.index] + source.roster.numbers).tolist()
        # Those whom the brush has added, and who are to leave the others' paths alone.
        keeping = (source for source in self.agent_sources if source.emitter.paint.keeps_paths)
        added = [index.first_agents[each.index] + np.flatnonzero(each.roster.is_added) for each in keeping]
        self.added_entities: Ints = np.concatenate([np.zeros(0, np.int64), *added])
        self.decks, self.gates = decks_in(scene), None
        if isinstance(scene, ParkedScene) and self.terrain:
            radii = [source.full_radius for source in self.agent_sources if not source.is_aloft]
            self.gates = Gates(scene, self.terrain, levels, min(radii, default=1.0))
        self.journeys: object = None  # see `journeys_of` in transit/journeys.py
        self.playback = Playback(index)
        self._group_cache: GroupCache = {}
        if scene.places:
            layers = [self.nav_layers[layer] for layer in (0, *self._layer_of_emitter)]
            self.places = PlaceLayout(index, self.agent_sources, layers, self.gates)
        self.rider_seats: object = None  # see `seat_table` in riding/carriers.py
        self.paired_clips: object = None  # see `paired_clips_of` in pairing/paired_clips.py
        self.place_visits: object = None  # see `visits_of` in places/visits.py

        # Lasting from tick to tick. Each of these is also in `SavedWorld`.
        nobody = np.zeros(0, np.int64)
        self.tick: int = tick_at(-scene.preroll)
        self.agents: Agents = self.agent_sources[0].emit(nobody, nobody, 0.0)
        self.static_entities = StaticEntities(index)
        # Agents that wait for room at their start: rows of (emitter, birth number, life, since which tick).
        self.waiting: Ints = np.zeros((0, 4), np.int64)
        self.spawned: Ints = nobody  # the emitter of each agent that was ever spawned
        self.spawned_keys: RandomKeys = self.agents.key
        self.scents = Scents()
        self.visits = VisitedCells()

        # Of one tick. The three calls at the end fill in those that have no value here.
        self.spawns: list[SpawnRequest] = []
        self.carries: list[Carry] = []
        self.holds: list[Hold] = []
        self.trapped: Ints = nobody  # the rows of those inside a zone that should keep them out
        self.grid: Grid  # of the agents on foot
        self._inactive_zones: frozenset[str]
        self.snapshot: EntitySnapshot
        self.deferred_writes: DeferredWrites
        self.tick_cache: dict[Hashable, Any]  # results that brain functions share until the next snapshot
        self.rebuild_grid()
        self.advance_environment()
        self.take_snapshot()

    @property
    def time(self) -> float:
        """Seconds since the first frame; negative in the pre-roll."""
        return self.tick * DT

    @property
    def frame(self) -> int:
        """The number of the last frame that is not after this tick."""
        return self.scene.first_frame + math.floor(self.time * self.scene.fps + 1e-6)

    def rebuild_grid(self) -> None:
        """Sorts the agents on foot into a new neighbour grid."""
        on_foot = np.flatnonzero(~self.agents.aloft) if self.agents.has_non_walkers else slice(None)
        self.grid = build_grid(self.agents, on_foot)

    def advance_environment(self) -> None:
        """Brings the walls, the routes and the animated entities to this tick's time."""
        names = (zone.name for zone in self.keep_outs)
        self._inactive_zones = frozenset(name for name in names if not self.is_active(name))
        for layer in self.nav_layers:
            layer.update(self.time, self.grid.max_radius, self._inactive_zones)
        self.static_entities.follow_tracks(self.time)

    def take_snapshot(self) -> None:
        """Freezes what entities see of each other, until the deferred writes are applied."""
        static, agents = self.static_entities, self.agents
        self.snapshot = EntitySnapshot(self.entity_index, static, agents, self._group_cache)
        self.deferred_writes = DeferredWrites(self.snapshot, static, agents)
        self.tick_cache = {}

    def add_waiting(self, emitters: Ints | int, numbers: Ints, lives: Ints | int, since: int) -> None:
        """Queues the agents with these birth numbers to wait for room at their start."""
        queue = np.column_stack(np.broadcast_arrays(emitters, numbers, lives, since))
        self.waiting = np.concatenate([self.waiting, queue])

    def colliders_for(self, roles: ColliderRole) -> ColliderQuery:
        """Returns the colliders that have these roles, as they stand now, for rays and distance queries."""
        return ColliderQuery.of(self._colliders.at(self.time, self._inactive_zones), roles)

    def control_parameter(self, control: str, name: str) -> float:
        """Returns the present value of a control's number parameter, such as a zone's strength."""
        return float(self.static_entities.properties[name][self.entity_index.entities[control]])

    def is_active(self, zone: str) -> bool:
        active = self.static_entities.properties[property_column("active", Type.BOOLEAN)]
        return bool(active[self.entity_index.entities[zone]])

    def unlocked_mask(self) -> Bools:
        """Returns a mask of the agents that are not in a locked crowd."""
        is_free = ~self.is_locked.take(self.agents.emitter)
        return (
            is_free | np.isin(self.agents.entity, self._added_to_locks) if self._added_to_locks else is_free
        )

    def thinking_mask(self) -> Bools | None:
        """Returns a mask of the agents that are neither locked nor stunned, or None if that is everyone."""
        if self.agents.has_falls and self.agents.is_stunned.any():
            return self.unlocked_mask() & ~self.agents.is_stunned
        return self.unlocked_mask() if self.is_locked.any() else None

    def nav_layer_of(self, emitter: int) -> NavLayer:
        """Returns the nav layer with the walls and routes that this emitter's agents heed."""
        return self.nav_layers[self._layer_of_emitter[emitter]]

    def rows_by_nav_layer(self, rows: Ints) -> Iterator[tuple[NavLayer, Ints | slice]]:
        """Yields the nav layers of these agents, each with the indices into `rows` of those who use it."""
        if len(self.nav_layers) == 1:
            yield self.nav_layers[0], slice(None)
            return
        layers = self._layer_of_emitter[self.agents.emitter[rows]]
        for layer in np.unique(layers).tolist():
            yield self.nav_layers[layer], np.flatnonzero(layers == layer)

    def rows_by_wall_set(self) -> Iterator[tuple[NavLayer, Ints | slice]]:
        """Yields all rows, grouped by the walls that stop them now. No zone stops one who is trapped.

        No wall stops one who is stepping on or off a deck: transit/crossing.py keeps it to the way.
        Nor does any stop one who is walking off the road.
        """
        crossing = np.flatnonzero(self.agents.passage == Passage.CROSSING) if self.gates else self.trapped[:0]
        if self.agents.has_streets:
            crossing = np.append(crossing, np.flatnonzero(self.agents.is_stray))
        if len(self.nav_layers) == 1 and not (len(self.trapped) or len(crossing)):
            yield self.nav_layers[0], slice(None)
            return
        if len(crossing):
            yield self.nav_layers[0].without_walls(), crossing
        trapped = np.setdiff1d(self.trapped, crossing)
        for rows in (np.delete(np.arange(len(self.agents)), np.append(trapped, crossing)), trapped):
            for layer, part in self.rows_by_nav_layer(rows) if len(rows) else ():
                if rows is trapped:
                    layer = layer.with_open_zones(frozenset(self.controls.zones))
                yield layer, rows[part]

    def saved(self) -> SavedWorld:
        """Returns a copy of the lasting state, for `restore`."""
        agents, static = self.agents.copy(), self.static_entities.copy()
        waiting, spawned, keys = self.waiting.copy(), self.spawned.copy(), self.spawned_keys.copy()
        scents, visits, codes = self.scents.copy(), self.visits.copy(), self.entity_index.texts.codes.copy()
        return SavedWorld(self.tick, agents, static, waiting, spawned, keys, scents, visits, codes)

    def restore(self, saved: SavedWorld) -> None:
        """Goes back to a saved state, which stays as it is and can be restored again."""
        self.tick = saved.tick
        self.agents, self.static_entities = saved.agents.copy(), saved.static_entities.copy()
        self.waiting, self.spawns = saved.waiting.copy(), []
        self.spawned, self.spawned_keys = saved.spawned.copy(), saved.spawned_keys.copy()
        self.scents, self.visits = saved.scents.copy(), saved.visits.copy()
        self.entity_index.texts.codes = saved.text_codes.copy()
