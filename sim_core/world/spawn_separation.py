"""Makes room for the newborn, so that nobody is born within another's body or a moving obstacle.

One whose place is taken moves to the nearest free place on its emitter, or else to the nearest beside it.
If there is none, it goes back to wait.
"""

import math
from collections.abc import Iterator

import numpy as np

from ..agents.agents import Agents, joined
from ..agents.heights import statures_of
from ..base.arrays import Bools, Floats, Ints, equal_rows
from ..base.columns import NONE, SPAWNER
from ..base.vectors import forward_of, turned
from ..emitters.body_sizes import ROUND
from ..emitters.emitter import Source
from ..emitters.free_places import Crowd, Search, have_company, take_vacancies
from ..emitters.placement import NARROWEST_ROOM, is_scattered, rows_inside, width_of
from ..environment.solids.queries import View
from ..environment.solids.solids import IN_AIR, Role
from ..scene.bodies_and_senses import BALL
from .reserved_places import Expected
from .world import World

# The places beside a home lie on a sunflower's spiral, and are tried in rounds that end at these counts.
_ROUNDS = (64, 512, 4096)  # the last reaches 45 radii
_FURTHER_ROUNDS = (32_768, 262_144)  # for the spawned, who cannot wait
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_SPIRAL_STEP = 0.35  # radii; it doubles on the way out
_PLACES_AT_ONCE = 500_000
_RESERVED = 3.0  # seconds before a seat is filled, from which nobody else is born on it
_TURNS = np.radians([0, 90, 45, -45])  # that a long body tries, where it does not fit as it faces


def make_room(world: World, expected: Expected) -> bool:
    """Runs once the newborn face the way that they will, and before they think. Says whether it moved any."""
    agents, count = world.agents, len(world.agents)
    rows = np.flatnonzero(agents.state == NONE)
    coming = [births.agents for births in expected.within(_RESERVED)] if len(rows) else []
    if len(rows) and not coming:
        rows = rows[_may_lack_room(world, rows)]
    if not len(rows):
        return False
    crowd = _crowd(world, joined([agents, *coming]) if coming else agents, rows)
    arranged, scattered = (_searches(world, crowd, rows, scatter) for scatter in (False, True))
    # Those with a place of their own have the first claim to it, and then those who will have one soon.
    crowd.is_placed[count:] = False
    for each in arranged:
        each.stay_at_home()
    crowd.is_placed[count:] = True
    for each in scattered:
        each.stay_at_home()
    if crowd.is_placed.all():
        return False
    for each in (*arranged, *scattered):
        each.move_aside()
    agents.position[:] = crowd.position[:count]
    _send_back(world, ~crowd.is_placed[:count] & (agents.entity < world.directory.first_agents[-1]))
    world.find_neighbours()
    return True


def _searches(world: World, crowd: Crowd, rows: Ints, are_scattered: bool) -> list["_Newborn"]:
    """Returns these rows in groups, of the emitters that scatter or of the others."""
    emitters, is_aloft = crowd.emitter[rows], crowd.is_aloft[rows]
    return [
        _Newborn(world, crowd, world.sources[index], own)
        for index in np.unique(emitters).tolist()
        if is_scattered(world.sources[index].emitter) == are_scattered
        for own in (rows[(emitters == index) & ~is_aloft], rows[(emitters == index) & is_aloft])
        if len(own)
    ]


def _may_lack_room(world: World, rows: Ints) -> Bools:
    """A quick test that spares most births of round bodies on foot any further one."""
    agents = world.agents
    has_movers = any(each.walls.first_moving < len(each.walls.segments) for each in world.outlooks)
    if has_movers or agents.has_spines or (agents.has_bodies and agents.is_aloft.any()):
        return np.ones(len(rows), bool)
    return have_company(world.grid, agents.position[rows], agents.properties["radius"][rows])


def _crowd(world: World, agents: Agents, newborn: Ints) -> Crowd:
    count = len(agents)
    is_placed, radius = np.ones(count, bool), agents.properties["radius"]
    is_placed[newborn] = False
    # A ball, or any small thing that is let go aloft, starts from its spawner's body.
    holder = np.full(count, NONE)
    rows = newborn[agents.is_aloft[newborn] & (agents.properties[SPAWNER][newborn] != NONE)]
    if len(rows):
        spawners, order = agents.properties[SPAWNER][rows], np.argsort(agents.entity)
        found = order[np.searchsorted(agents.entity, spawners, sorter=order).clip(0, count - 1)]
        is_ball = np.array([body == BALL for body in world.directory.bodies])[agents.emitter[rows]]
        is_held = (agents.entity[found] == spawners) & (is_ball | (2 * radius[rows] <= radius[found]))
        holder[rows[is_held]] = found[is_held]
    is_arranged = np.array([not is_scattered(each.emitter) for each in world.sources])[agents.emitter]
    is_arranged &= (
        ~is_placed & (agents.entity < world.directory.first_agents[-1]) & (agents.reach <= ROUND * radius)
    )
    return Crowd(
        position=agents.position,
        spines=agents.spines(),
        radius=radius,
        reach=agents.reach,
        stature=statures_of(agents, np.arange(count), world.playback.clips.height),
        is_aloft=agents.is_aloft,
        emitter=agents.emitter,
        holder=holder,
        is_arranged=is_arranged,
        is_placed=is_placed,
        is_enclosed=np.zeros(count, bool),
    )


def _send_back(world: World, have_no_room: Bools) -> None:
    agents = world.agents
    if have_no_room.any():
        queue = agents.emitter, agents.number, agents.life, np.full(len(agents), world.tick)
        world.waiting = np.concatenate([world.waiting, np.column_stack(queue)[have_no_room]])
        world.agents = agents.where(~have_no_room)


class _Newborn:
    """Some of one emitter's newborn, who are all on foot or all aloft."""

    def __init__(self, world: World, crowd: Crowd, source: Source, rows: Ints) -> None:
        self._world, self._crowd, self._source, self._rows = world, crowd, source, rows
        self._is_aloft, self._outlook = bool(crowd.is_aloft[rows[0]]), world.outlook_of(source.index)
        self._radius = float(crowd.radius[rows].max())

    def stay_at_home(self) -> None:
        """Places those whose own place has room."""
        crowd, rows, zones = self._crowd, self._rows, frozenset(self._world.controls.zones)
        crowd.is_enclosed[rows] = self._are_in_movers(crowd.position[rows])
        rows = rows[~crowd.is_enclosed[rows]]
        spans = np.column_stack([np.arange(len(rows)), np.arange(len(rows)) + 1])
        # One who is born in a keep-out zone walks out of it.
        walls = (self._outlook.without(zones) if zones else self._outlook).walls
        take_vacancies(crowd, walls, Search(rows, spans, crowd.position[rows], 0.0, False, False))

    def move_aside(self) -> None:
        """Places the others, if there is room anywhere near."""
        agents, source = self._world.agents, self._source
        is_spawned = agents.entity >= self._world.directory.first_agents[-1]
        if is_scattered(source.emitter) and self._is_aloft == source.is_aloft:
            rows = self._unplaced(self._rows[~is_spawned[self._rows]])
            spares = source.spare_homes(self._world.time) if len(rows) else np.zeros((0, 3))
            spares = spares[self._are_open(spares)]
            for own in self._facing_each_way(rows):
                spans = np.tile([0, len(spares)], (len(own), 1))
                self._take(Search(own, spans, spares, float(source.emitter.spacing), True, False))
        for counts, rows in ((_ROUNDS, self._rows), (_FURTHER_ROUNDS, self._rows[is_spawned[self._rows]])):
            for count in counts:
                for own in self._facing_each_way(rows) if count > _ROUNDS[0] else [self._unplaced(rows)]:
                    self._move_beside_homes(own, count)

    def _unplaced(self, rows: Ints) -> Ints:
        return rows[~self._crowd.is_placed[rows]]

    def _facing_each_way(self, rows: Ints) -> Iterator[Ints]:
        """Yields those who are not placed yet, and then the long ones among them turned other ways."""
        crowd = self._crowd
        for turn in _TURNS.tolist():
            rows = self._unplaced(rows if turn == 0 else rows[crowd.reach[rows] > ROUND * crowd.radius[rows]])
            if not len(rows):
                return
            spines = crowd.spines[rows]
            crowd.spines[rows] = turned(spines.reshape(-1, 2), turn).reshape(-1, 4)
            yield rows
            is_placed = crowd.is_placed[rows]
            self._world.agents.heading[rows[is_placed]] += turn
            crowd.spines[rows[~is_placed]] = spines[~is_placed]

    def _move_beside_homes(self, rows: Ints, count: int) -> None:
        if not len(rows):
            return
        numbers = np.arange(1, count + 1)
        radii = _SPIRAL_STEP * self._radius * np.sqrt(numbers) * np.minimum(1 + numbers / _ROUNDS[-1], 2)
        spiral = radii[:, None] * forward_of(_GOLDEN_ANGLE * numbers)
        firsts, home_of = equal_rows(self._crowd.position[rows])
        homes, at_once = self._crowd.position[rows[firsts]], max(_PLACES_AT_ONCE // count, 1)
        for first in range(0, len(homes), at_once):
            some = homes[first : first + at_once]
            starts, ways = np.repeat(some, count, axis=0), np.tile(spiral, (len(some), 1))
            places, is_reached = self._reached(starts, ways)
            usable = np.flatnonzero(is_reached & self._are_open(places))
            is_own = (home_of >= first) & (home_of < first + at_once)
            spans = np.searchsorted(usable, count * (home_of[is_own, None] - first + np.arange(2)))
            self._take(Search(rows[is_own], spans, places[usable], 0.0, True, True))

    def _take(self, search: Search) -> None:
        take_vacancies(self._crowd, self._outlook.walls, search)

    def _reached(self, starts: Floats, ways: Floats) -> tuple[Floats, Bools]:
        """Returns the ends of level ways, on the ground for those on foot, and which can be reached."""
        places, terrain = starts + ways, self._world.terrain
        if self._is_aloft:
            still = View([each for each in self._view(IN_AIR).pieces if not each[0].moves])
            return places, np.isinf(still.cast(self._middles(starts), ways).shares)
        if terrain:
            places[:, 2] = terrain.heights_after(starts, ways[:, :2])
        return places, np.isfinite(places[:, 2])

    def _are_open(self, places: Floats) -> Bools:
        """Says which places are clear of the set, but for the walls that `take_vacancies` checks."""
        is_open = ~self._are_in_movers(places)
        if self._is_aloft:
            is_open &= ~self._touch(self._view(Role.SOLID), places)
        return is_open

    def _are_in_movers(self, places: Floats) -> Bools:
        """A moving obstacle round the whole emitter is a room, if it is wide or the emitter moves too."""
        world, source, is_inside = self._world, self._source, np.zeros(len(places), bool)
        if self._is_aloft:
            for piece in (each for each in self._view(Role.SOLID).pieces if each[0].moves):
                view = View([piece])
                is_in = view.encloses(self._middles(places))
                is_room = is_in.any() and view.encloses(self._middles(self._homes())).all()
                is_inside |= self._touch(view, places) | (is_in & (not is_room))
            return is_inside
        for solid in self._outlook.wall_set.moving_solids(world.time):
            if len(rows := rows_inside(solid, places)):
                homes, is_roomy = self._homes(), width_of(solid) > NARROWEST_ROOM or source.emitter.track
                is_inside[rows] |= not (is_roomy and 0 < len(homes) == len(rows_inside(solid, homes)))
        return is_inside

    def _homes(self) -> Floats:
        return self._source.homes(self._source.first_numbers(), self._world.time)

    def _view(self, roles: Role) -> View:
        pieces = self._world.view(roles).pieces
        return View([each for each in pieces if each[0].is_heeded[self._source.index]])

    def _middles(self, places: Floats) -> Floats:
        return places + np.array([0, 0, self._radius])

    def _touch(self, view: View, places: Floats) -> Bools:
        return np.isfinite(
            view.nearest(self._middles(places), np.full(len(places), 0.999 * self._radius)).gaps
        )
