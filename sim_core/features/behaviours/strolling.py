"""Brain functions for those with nowhere to be: where to stroll, when to leave, and by which exit."""

import math
import weakref

import numpy as np

from ...base import random_numbers
from ...base.arrays import Bools, Floats, Ints
from ...base.columns import NONE
from ...base.vectors import forward_of
from ...emitters.agent_source import AgentSource
from ...emitters.clearance import clear_of_walls
from ...emitters.entrances import exits_of
from ...environment.geometry.walls import WALL_SIGHT, Walls, index_walls
from ...language.call import Call
from ...language.registry import Registry
from ...navigation.cost_areas import costs_at
from ...navigation.route_following import are_in_sight
from ...scene.model import Mesh, Polygon
from ...spatial.grid import STOREY_HEIGHT
from ...world.world import World
from .friends import companies_of, shared_keys

_DIRECTIONS = 5  # that are tried for each stroll
_STAGES = np.array([0.1, 0.1, 0.15, 0.2, 0.2, 0.25])  # the shares of a stroll that are tested in turn
_PARTS = (0.25, 0.5, 0.75, 1.0)  # of each stage, at which the cost of the ground is looked up
_WALL_CLEARANCE, _GATHERING_CLEARANCE = 0.45, 1.1  # metres
_INWARDS = 10.0  # A metre back towards its bounds is worth so many of a stroll.
_COSTLIER = 1.5  # Nobody strolls on to ground that costs so many times more.
# An emitter's bounds are how far its agents may go along each of these directions.
_AXES = forward_of(np.linspace(0, math.tau, 16, endpoint=False), 2)
_LEAST_AREA, _AREA_EACH = 36.0, 3.0  # square metres
_MARGIN_NEAR_PLACES, _MARGIN_ON_GROUND = 5.0, 15.0  # metres
_NEARBY = 15.0  # seconds: an exit that is so much farther than one at hand is half as likely

_bounds_of_source: weakref.WeakKeyDictionary[AgentSource, Floats] = weakref.WeakKeyDictionary()
_gatherings_of_world: weakref.WeakKeyDictionary[World, Walls | None] = weakref.WeakKeyDictionary()


def register(registry: Registry) -> None:
    registry.topic = "Strolling"
    registry.for_agents.sense("stroll_point", "vector", metres="number")(_stroll_point)
    registry.for_agents.sense("time_to_go", "boolean", seconds="number")(_time_to_go)
    registry.for_agents.sense("choose_exit", "entity")(_choose_exit)


def _stroll_point(call: Call, metres: Floats) -> Floats:
    """A point up to so far away that it can walk straight to, more often ahead than behind. It keeps near its
    emitter and the places, and out of queues, chats and costly ground. Friends who ask in one tick
    get the same."""
    world = call.world
    rows, first, group = np.unique(companies_of(world).first[call.rows], True, True)
    keys, tries = shared_keys(call)[first], np.arange(_DIRECTIONS)
    keys = random_numbers.joined_keys(keys, np.array([world.tick]))
    turns = math.tau * (tries + random_numbers.uniform(keys, "stroll")[:, None]) / _DIRECTIONS
    directions = forward_of((world.agents.heading[rows, None] + turns).ravel(), 2)
    wanted = metres[first].clip(0, WALL_SIGHT / _STAGES.max()) * (1 - random_numbers.uniform(keys, "far") / 2)
    ends, worths = _walk_until_blocked(
        world, rows.repeat(_DIRECTIONS), directions, wanted.repeat(_DIRECTIONS)
    )
    whims = random_numbers.uniform(random_numbers.joined_keys(keys[:, None], tries), "whim")
    scores = worths.reshape(turns.shape) * (1.4 + np.cos(turns)) * (0.3 + whims)
    return ends[np.arange(len(rows)) * _DIRECTIONS + scores.argmax(axis=1)][group]


def _walk_until_blocked(
    world: World, rows: Ints, directions: Floats, metres: Floats
) -> tuple[Floats, Floats]:
    """Returns where these agents would get to in a straight line, and what that is worth in metres."""
    points, lengths = world.agents.position[rows], np.zeros(len(rows))
    emitters, which = np.unique(world.agents.emitter[rows], return_inverse=True)
    bounds = np.array([_bounds_for(world, index) for index in emitters.tolist()])[which]
    # One who is outside its bounds, as at a far entrance, may go anywhere that is no farther out.
    outside = (points[:, :2] @ _AXES.T - bounds).max(axis=1).clip(0)
    limits = bounds + outside[:, None] + 0.1
    # One who has just left a queue or a chat may cross it.
    gatherings = _gatherings_in(world)
    may_cross = (
        ~clear_of_walls(gatherings, points, _WALL_CLEARANCE) if gatherings else np.ones(len(rows), bool)
    )
    for layer, part in world.rows_by_nav_layer(rows):
        going, areas = np.arange(len(rows))[part], layer.planner.cost_areas
        dearest = _COSTLIER * costs_at(areas, points)
        for share in _STAGES:
            steps = directions[going] * (share * metres[going, None])
            reached = points[going]
            is_open = ((reached[:, :2] + steps) @ _AXES.T <= limits[going]).all(axis=1)
            if len(layer.walls.segments):
                is_open &= are_in_sight(layer.walls, reached, steps, _WALL_CLEARANCE)
            if gatherings:
                is_open &= may_cross[going] | are_in_sight(gatherings, reached, steps, _GATHERING_CLEARANCE)
            for part_way in _PARTS if areas else ():
                is_open &= (
                    costs_at(areas, reached + np.pad(steps, ((0, 0), (0, 1))) * part_way) <= dearest[going]
                )
            going, reached, steps = going[is_open], reached[is_open], steps[is_open]
            if world.terrain and len(going):
                reached[:, 2] = world.terrain.heights_after(reached, steps)
            reached[:, :2] += steps
            points[going] = reached
            lengths[going] += share * metres[going]
    return points, lengths + _INWARDS * (outside - (points[:, :2] @ _AXES.T - bounds).max(axis=1).clip(0))


def _gatherings_in(world: World) -> Walls | None:
    """Returns the lines of queues and the centres of chats as walls, or None if there are none."""
    if world not in _gatherings_of_world:
        places = world.scene.places
        ends = [np.hstack([each.curve[:-1], each.curve[1:]]) for each in places if each.curve is not None]
        ends += [np.tile(each.points, 2) for each in places if each.kind == "chat"]
        x, y, z, next_x, next_y, _ = np.concatenate([np.zeros((0, 6)), *ends]).T
        segments = np.column_stack([x, y, next_x, next_y, 0 * x, z - STOREY_HEIGHT, z + STOREY_HEIGHT])
        _gatherings_of_world[world] = index_walls(segments, WALL_SIGHT + 2) if ends else None
    return _gatherings_of_world[world]


def _bounds_for(world: World, emitter: int) -> Floats:
    """Returns how far an emitter's agents stroll along each axis: round it, and its places or exits."""
    source, scene = world.agent_sources[emitter], world.scene
    if source not in _bounds_of_source:
        places = [place for place in scene.places if emitter in scene.emitters_in(place.used_by)]
        exits = [scene.targets[index].entity.position[:2] for index in exits_of(scene, source.emitter)]
        sites = [source.first_positions()[:, :2], np.reshape([] if places else exits, (-1, 2))]
        if isinstance(shape := source.emitter.shape, Polygon | Mesh):
            sites.append(shape.corners[:, :2])
        sites += [np.array([place.entity.position[:2]]) for place in places]
        sites += [place.points[:, :2] for place in places]
        bounds = (np.concatenate(sites) @ _AXES.T).max(axis=0, initial=-np.inf)
        if np.isinf(bounds).any():  # Its agents are spawned, and could be anywhere.
            bounds[:] = np.inf
        else:
            on_ground = _MARGIN_NEAR_PLACES if places else _MARGIN_ON_GROUND
            bounds += max(_margin_for(bounds, source.emitter.count), on_ground if world.terrain else 0.0)
        _bounds_of_source[source] = bounds
    return _bounds_of_source[source]


def _margin_for(bounds: Floats, count: int) -> float:
    """Returns the metres by which bounds must grow all round, to leave so many agents room to stroll."""
    widths = bounds + np.roll(bounds, len(bounds) // 2)
    narrow, wide, area = widths.min(), widths.max(), max(_LEAST_AREA, _AREA_EACH * count)
    return max(float(math.sqrt((wide - narrow) ** 2 + 4 * area) - narrow - wide) / 4, 0.5)


def _time_to_go(call: Call, seconds: Floats) -> Bools:
    """True once it has been in the shot for about so long, at the same time as for its friends. Those who are
    there from the start have used up some of their time."""
    world, agents = call.world, call.agents
    rows = companies_of(world).first[call.rows]
    share = random_numbers.uniform(random_numbers.joined_keys(agents.key[rows], agents.life[rows]), "stay")
    was_there = agents.birth_time[rows] <= -world.scene.preroll
    was_there &= np.array([not emitter.rate for emitter in world.scene.emitters])[agents.emitter[rows]]
    allowed = seconds * np.where(was_there, 1.5 * share - 0.1, 0.5 + share)
    return world.time - agents.birth_time[rows] >= allowed


def _choose_exit(call: Call) -> Ints:
    """An exit that it can reach, more often a near one, or None. It is one of its emitter's goals, if any of
    those is an exit. Friends who ask in one tick get the same."""
    world, agents = call.world, call.agents
    rows, chosen = companies_of(world).first[call.rows], np.full(call.count, NONE)
    keys = random_numbers.joined_keys(shared_keys(call), np.array([world.tick]))
    for emitter in np.unique(agents.emitter[rows]).tolist():
        asking = np.flatnonzero(agents.emitter[rows] == emitter)
        bodies = (
            agents.position[rows[asking]],
            agents.properties["radius"][rows[asking]],
            np.ones(len(asking)),
        )
        planner, best = world.nav_layer_of(emitter).planner, np.full(len(asking), np.inf)
        for target in exits_of(world.scene, world.scene.emitters[emitter]):
            seconds = planner.travel_times(np.full(len(asking), target), *bodies, world.grid)
            name = world.scene.seed_name(world.scene.targets[target].name)
            # The least of such draws is each exit's with a chance that falls with its distance.
            draws = -np.log(random_numbers.uniform(keys[asking], "exit", name)) * (_NEARBY + seconds)
            chosen[asking[draws < best]] = target
            best = np.minimum(best, draws)
    return chosen
