"""Makes room for the newborn, so that nobody is born within another's body or a moving obstacle.

One whose spawn point is taken moves to the nearest free point on its emitter, or else to the nearest
beside it. If there is none, it goes back to wait.
"""

import math
from collections.abc import Iterator

import numpy as np

from ..agents.agents import Agents, concatenate_agents
from ..agents.heights import agent_heights
from ..base.arrays import Bools, Floats, Ints, group_equal_rows
from ..base.columns import NONE, SPAWNER
from ..base.vectors import forward_of, rotate_z
from ..emitters.agent_source import AgentSource
from ..emitters.body_sizes import ROUND_BODY_REACH
from ..emitters.clearance import NARROWEST_ROOM, rows_inside, solid_width
from ..emitters.vacancies import CrowdBodies, VacancySearch, have_neighbours, take_vacancies
from ..environment.solids.colliders import IN_AIR, ColliderRole
from ..environment.solids.queries import ColliderQuery
from ..scene.bodies_and_senses import BALL, ITEM
from ..scene.called_functions import calls_in_brain
from ..scene.density import is_scattered
from ..scene.rides import CARRYING_CALLS
from .reserved_places import ReservedPlaces
from .world import World

# The candidates beside a spawn point lie on a sunflower's spiral. Rounds of tries end at these counts.
_ROUNDS = (64, 512, 4096)  # the last reaches 45 radii
_FURTHER_ROUNDS = (32_768, 262_144)  # for the spawned, who cannot wait
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_SPIRAL_STEP = 0.35  # radii; it doubles on the way out
_POINTS_AT_ONCE = 500_000
_RESERVED_SECONDS = 3.0  # seconds before a seat is filled, from which nobody else is born on it
_TURNS = np.radians([0, 90, 45, -45])  # that a long body tries, where it does not fit as it faces


def make_room(world: World, reserved: ReservedPlaces) -> bool:
    """Moves the newborn out of others' bodies, and returns whether any had to move.

    It runs once they face the way that they will, and before they think.
    """
    agents, count = world.agents, len(world.agents)
    rows = np.flatnonzero(agents.state == NONE)
    if agents.has_riders:
        rows = rows[~agents.is_attached[rows]]
    if agents.has_items:
        rows = rows[np.array(world.entity_index.bodies)[agents.emitter[rows]] != ITEM]
    if agents.has_places:
        rows = rows[agents.place[rows] == NONE]
    if world.scene.lanes:
        rows = rows[~agents.is_vehicle[rows]]
    coming = [births.agents for births in reserved.within(_RESERVED_SECONDS)] if len(rows) else []
    if len(rows) and not coming:
        rows = rows[_may_lack_room(world, rows)]
    if not len(rows):
        return False
    bodies = _bodies_of(world, concatenate_agents([agents, *coming]) if coming else agents, rows)
    arranged, scattered = (_batches(world, bodies, rows, scatter) for scatter in (False, True))
    # Those with a spawn point of their own have the first claim, and then those who will have one soon.
    bodies.is_placed[count:] = False
    for batch in arranged:
        batch.keep_spawn_points()
    bodies.is_placed[count:] = True
    for batch in scattered:
        batch.keep_spawn_points()
    if bodies.is_placed.all():
        return False
    for batch in (*arranged, *scattered):
        batch.move_aside()
    agents.position[:] = bodies.position[:count]
    have_no_room = ~bodies.is_placed[:count] & (agents.entity < world.entity_index.first_agents[-1])
    if len(rows := np.flatnonzero(have_no_room)):
        world.add_waiting(agents.emitter[rows], agents.birth_number[rows], agents.life[rows], world.tick)
        world.agents = agents.subset(~have_no_room)
    world.rebuild_grid()
    return True


def _batches(world: World, bodies: CrowdBodies, rows: Ints, are_scattered: bool) -> list["_NewbornBatch"]:
    """Returns these rows in batches: either those of the emitters that scatter, or those of the others."""
    emitters, is_aloft = bodies.emitter[rows], bodies.is_aloft[rows]
    indices, scene = np.unique(emitters).tolist(), world.scene
    if world.agents.has_riders:
        # Whoever may be about to ride must not displace its mount.
        indices.sort(key=lambda index: calls_in_brain(scene, scene.emitters[index].brain, CARRYING_CALLS))
    return [
        _NewbornBatch(world, bodies, world.agent_sources[index], chosen)
        for index in indices
        if is_scattered(world.agent_sources[index].emitter) == are_scattered
        for chosen in (rows[(emitters == index) & ~is_aloft], rows[(emitters == index) & is_aloft])
        if len(chosen)
    ]


def _may_lack_room(world: World, rows: Ints) -> Bools:
    """Returns a mask of the newborn who need the full test, which most round bodies on foot do not."""
    agents = world.agents
    all_walls = (layer.walls for layer in world.nav_layers)
    has_moving_walls = any(walls.first_movable < len(walls.segments) for walls in all_walls)
    if has_moving_walls or agents.has_spines or (agents.has_non_walkers and agents.is_aloft.any()):
        return np.ones(len(rows), bool)
    return have_neighbours(world.grid, agents.position[rows], agents.properties["radius"][rows])


def _bodies_of(world: World, agents: Agents, newborn: Ints) -> CrowdBodies:
    """Returns all bodies as the search for vacancies needs them, with the newborn not yet placed."""
    count = len(agents)
    is_placed, radius = np.ones(count, bool), agents.properties["radius"]
    is_placed[newborn] = False
    # A ball, or any small thing that is let go aloft, starts from its spawner's body.
    holder = np.full(count, NONE)
    rows = newborn[agents.is_aloft[newborn] & (agents.properties[SPAWNER][newborn] != NONE)]
    if len(rows):
        spawners, order = agents.properties[SPAWNER][rows], np.argsort(agents.entity)
        found = order[np.searchsorted(agents.entity, spawners, sorter=order).clip(0, count - 1)]
        is_ball = np.array([body == BALL for body in world.entity_index.bodies])[agents.emitter[rows]]
        is_held = (agents.entity[found] == spawners) & (is_ball | (2 * radius[rows] <= radius[found]))
        holder[rows[is_held]] = found[is_held]
    is_arranged = np.array([not is_scattered(each.emitter) for each in world.agent_sources])[agents.emitter]
    is_arranged &= ~is_placed & (agents.entity < world.entity_index.first_agents[-1])
    is_arranged &= agents.bounding_radius <= ROUND_BODY_REACH * radius
    return CrowdBodies(
        position=agents.position,
        spines=agents.spines(),
        radius=radius,
        reach=agents.bounding_radius,
        height=agent_heights(agents, np.arange(count), world.playback.clips.height),
        is_aloft=agents.is_aloft,
        emitter=agents.emitter,
        holder=holder,
        is_arranged=is_arranged,
        is_placed=is_placed,
        is_enclosed=np.zeros(count, bool),
    )


class _NewbornBatch:
    """Some of one emitter's newborn, who are all on foot or all aloft."""

    def __init__(self, world: World, bodies: CrowdBodies, source: AgentSource, rows: Ints) -> None:
        self._world, self._bodies, self._source, self._rows = world, bodies, source, rows
        self._is_aloft, self._layer = bool(bodies.is_aloft[rows[0]]), world.nav_layer_of(source.index)
        self._radius = float(bodies.radius[rows].max())

    def keep_spawn_points(self) -> None:
        """Places those whose own spawn point has room."""
        bodies, rows, zones = self._bodies, self._rows, frozenset(self._world.controls.zones)
        bodies.is_enclosed[rows] = self._are_in_moving_obstacles(bodies.position[rows])
        rows = rows[~bodies.is_enclosed[rows]]
        spans = np.column_stack([np.arange(len(rows)), np.arange(len(rows)) + 1])
        # One who is born in a keep-out zone walks out of it.
        walls = (self._layer.with_open_zones(zones) if zones else self._layer).walls
        take_vacancies(bodies, walls, VacancySearch(rows, spans, bodies.position[rows], 0.0, False, False))

    def move_aside(self) -> None:
        """Places the others, if there is room anywhere near."""
        agents, source = self._world.agents, self._source
        is_spawned = agents.entity >= self._world.entity_index.first_agents[-1]
        if is_scattered(source.emitter) and self._is_aloft == source.is_aloft:
            rows = self._unplaced_rows(self._rows[~is_spawned[self._rows]])
            spares = source.spare_positions(self._world.time) if len(rows) else np.zeros((0, 3))
            spares = spares[self._are_open(spares)]
            for chosen in self._facing_each_way(rows):
                spans = np.tile([0, len(spares)], (len(chosen), 1))
                search = VacancySearch(chosen, spans, spares, float(source.emitter.spacing), True, False)
                take_vacancies(self._bodies, self._layer.walls, search)
        for counts, rows in ((_ROUNDS, self._rows), (_FURTHER_ROUNDS, self._rows[is_spawned[self._rows]])):
            for count in counts:
                for chosen in (
                    self._facing_each_way(rows) if count > _ROUNDS[0] else [self._unplaced_rows(rows)]
                ):
                    self._move_along_spiral(chosen, count)

    def _unplaced_rows(self, rows: Ints) -> Ints:
        return rows[~self._bodies.is_placed[rows]]

    def _facing_each_way(self, rows: Ints) -> Iterator[Ints]:
        """Yields those who are not placed yet, and then the long ones among them turned other ways."""
        bodies = self._bodies
        for turn in _TURNS.tolist():
            is_long = bodies.reach[rows] > ROUND_BODY_REACH * bodies.radius[rows]
            rows = self._unplaced_rows(rows if turn == 0 else rows[is_long])
            if not len(rows):
                return
            spines = bodies.spines[rows]
            bodies.spines[rows] = rotate_z(spines.reshape(-1, 2), turn).reshape(-1, 4)
            yield rows
            is_placed = bodies.is_placed[rows]
            self._world.agents.heading[rows[is_placed]] += turn
            bodies.spines[rows[~is_placed]] = spines[~is_placed]

    def _move_along_spiral(self, rows: Ints, count: int) -> None:
        """Tries the first `count` points of the spiral round each one's spawn point."""
        if not len(rows):
            return
        numbers = np.arange(1, count + 1)
        radii = _SPIRAL_STEP * self._radius * np.sqrt(numbers) * np.minimum(1 + numbers / _ROUNDS[-1], 2)
        spiral = radii[:, None] * forward_of(_GOLDEN_ANGLE * numbers)
        firsts, point_of = group_equal_rows(self._bodies.position[rows])
        points, at_once = self._bodies.position[rows[firsts]], max(_POINTS_AT_ONCE // count, 1)
        for first in range(0, len(points), at_once):
            some = points[first : first + at_once]
            starts, offsets = np.repeat(some, count, axis=0), np.tile(spiral, (len(some), 1))
            positions, is_reached = self._reachable_ends(starts, offsets)
            usable = np.flatnonzero(is_reached & self._are_open(positions))
            is_in_batch = (point_of >= first) & (point_of < first + at_once)
            spans = np.searchsorted(usable, count * (point_of[is_in_batch, None] - first + np.arange(2)))
            search = VacancySearch(rows[is_in_batch], spans, positions[usable], 0.0, True, True)
            take_vacancies(self._bodies, self._layer.walls, search)

    def _reachable_ends(self, starts: Floats, offsets: Floats) -> tuple[Floats, Bools]:
        """Returns the ends of level offsets, on the ground for those on foot, and which can be reached."""
        positions, terrain = starts + offsets, self._world.terrain
        if self._is_aloft:
            still = ColliderQuery([each for each in self._colliders(IN_AIR).colliders if not each[0].moves])
            return positions, np.isinf(still.cast_rays(self._sphere_centers(starts), offsets).shares)
        if terrain:
            positions[:, 2] = terrain.heights_after(starts, offsets[:, :2])
        return positions, np.isfinite(positions[:, 2])

    def _are_open(self, positions: Floats) -> Bools:
        """Returns which positions are clear of the set, but for the walls that `take_vacancies` checks."""
        is_open = ~self._are_in_moving_obstacles(positions)
        if self._is_aloft:
            is_open &= ~self._touches(self._colliders(ColliderRole.SOLID), positions)
        return is_open

    def _are_in_moving_obstacles(self, positions: Floats) -> Bools:
        """Returns which positions lie inside a moving obstacle.

        One round the whole emitter counts as a room instead, if it is wide or the emitter moves too.
        """
        world, source, is_inside = self._world, self._source, np.zeros(len(positions), bool)
        if self._is_aloft:
            for collider in (each for each in self._colliders(ColliderRole.SOLID).colliders if each[0].moves):
                colliders = ColliderQuery([collider])
                is_in = colliders.encloses(self._sphere_centers(positions))
                is_room = is_in.any() and colliders.encloses(self._sphere_centers(self._spawn_points())).all()
                is_inside |= self._touches(colliders, positions) | (is_in & (not is_room))
            return is_inside
        for solid in self._layer.wall_set.moving_solids(world.time):
            if len(rows := rows_inside(solid, positions)):
                points = self._spawn_points()
                is_roomy = solid_width(solid) > NARROWEST_ROOM or source.emitter.track
                is_inside[rows] |= not (is_roomy and 0 < len(points) == len(rows_inside(solid, points)))
        return is_inside

    def _spawn_points(self) -> Floats:
        return self._source.spawn_positions(self._source.first_numbers(), self._world.time)

    def _colliders(self, roles: ColliderRole) -> ColliderQuery:
        """Returns the colliders with these roles that this emitter's agents heed."""
        colliders = self._world.colliders_for(roles).colliders
        return ColliderQuery([each for each in colliders if each[0].is_heeded[self._source.index]])

    def _sphere_centers(self, positions: Floats) -> Floats:
        return positions + np.array([0, 0, self._radius])

    def _touches(self, colliders: ColliderQuery, positions: Floats) -> Bools:
        """Returns at which positions a body would touch one of these colliders."""
        radii = np.full(len(positions), 0.999 * self._radius)
        return np.isfinite(colliders.nearest(self._sphere_centers(positions), radii).gaps)
