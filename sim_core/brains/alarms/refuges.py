"""Finds each agent who has no exit a point of its own to run to, far from the dangers."""

import numpy as np

from ...base import random_numbers
from ...base.arrays import Array, Bools, Floats, Ints
from ...base.vectors import as_complex, from_complex
from ...navigation.nav_layers import NavLayer
from ...navigation.path_finder import NO_REGION
from ...world.world import World
from .alarm_now import AlarmNow
from .ways import are_clear, nearest_approaches, on_free_floor, regions_for

_TRIES, _SCOUTS = 16, 4  # points that an agent weighs: anywhere, and then along the walls
_SAFE = 1.1, 1.8  # of the alarm's reach: how far from it they want to be
_SHORTEST_RUN = 5.0, 12.0  # metres
_ENOUGH = 0.5, 1.0  # the share of the most that it could gain, with which an agent is content
_POOR = 0.3  # of its run: a point that gains less makes it look along the walls
_WIDEST_TURN = 2.6  # radians from straight away
_STRIDE, _MOST_STRIDES = 2.0, 16  # metres, and a count, in feeling a way along walls
_SWERVES = np.exp(1j * np.radians([0, 25, -25, 55, -55, 85, -85]))
_ROOM = 1.0  # metres to walls and edges
_CELL = 2.0  # metres: a point is crowded by those who are bound for the same square
_CROWDED, _PAST_DANGER = 2.5, 1000.0  # these count as metres nearer to the danger


def safe_distances(world: World, rows: Ints, alarm: AlarmNow) -> Floats:
    """Returns how many metres each agent wants between itself and a danger."""
    return max(alarm.reach, alarm.distance) * alarm.draw(world.agents.key[rows], "safe", *_SAFE)


def find_refuges(world: World, rows: Ints, dangers: list[AlarmNow], is_cornered: Bools) -> Floats:
    """Returns a point (n x 3) for each agent who flees the first danger, or its position if none is better.

    One who `is_cornered` takes only a point that it finds by following the walls.
    """
    agents, refuges = world.agents, world.agents.position[rows]
    for emitter in np.unique(agents.emitter[rows]).tolist():
        part = np.flatnonzero(agents.emitter[rows] == emitter)
        some, layer, starts = rows[part], world.nav_layer_of(emitter), refuges[part]
        offsets = _runs(world, some, dangers[0], _TRIES)
        points = _best(world, some, _reachable_ends(world, emitter, starts, offsets), dangers)
        if world.has_geometry:
            is_barred = is_cornered[part] | _lead_past(world, emitter, starts, points, dangers)
            points[is_barred] = starts[is_barred]
            gain = np.subtract(*(np.abs(dangers[0].offsets_from_course(each)) for each in (points, starts)))
            if len(poor := np.flatnonzero(gain < _POOR * np.abs(offsets[:, 0]))):
                found = _along_walls(layer, starts[poor], _runs(world, some[poor], dangers[0], _SCOUTS))
                points[poor] = _best(world, some[poor], np.hstack([points[poor, None], found]), dangers)
        refuges[part] = points
    return refuges


def _runs(world: World, rows: Ints, alarm: AlarmNow, count: int) -> Array:
    """Returns offsets (n x count, as x + yi): first far and straight away, and then ever more random."""
    keys, away = world.agents.key[rows], alarm.offsets_from_course(world.agents.position[rows])
    run = safe_distances(world, rows, alarm) - np.abs(away)
    run = np.maximum(run, alarm.draw(keys, "run", *_SHORTEST_RUN))
    tries = random_numbers.joined_keys(keys[:, None], np.arange(count)[None] + count * (world.tick % 2**20))
    boldness = np.linspace(0.1, 1, count)
    turns = (2 * random_numbers.uniform(tries, "turn") - 1) * _WIDEST_TURN * boldness
    lengths = run[:, None] * (1 - np.minimum(2 * boldness, 0.95) * random_numbers.uniform(tries, "length"))
    return lengths * np.exp(1j * (np.angle(away)[:, None] + turns))


def _reachable_ends(world: World, emitter: int, starts: Floats, offsets: Array) -> Floats:
    """Returns where offsets lead (n x count x 3), or the start for a point with no room or no way to it."""
    count = offsets.shape[1]
    origins = np.repeat(starts, count, axis=0)
    points, is_usable = on_free_floor(
        world, origins + np.pad(from_complex(offsets.ravel()), ((0, 0), (0, 1))), _ROOM
    )
    own = np.repeat(regions_for(world, emitter, starts), count)[is_usable]
    is_usable[is_usable] = (own == regions_for(world, emitter, points[is_usable])) | (own == NO_REGION)
    return np.where(is_usable[:, None], points, origins).reshape(-1, count, 3)


def _along_walls(layer: NavLayer, starts: Floats, offsets: Array) -> Floats:
    """Returns the ends (n x count x 3) of runs along these offsets, which swerve where a wall is ahead."""
    points, terrain = np.repeat(starts, offsets.shape[1], axis=0), layer.wall_set.terrain
    steps = _STRIDE * np.exp(1j * np.angle(offsets.ravel()))
    strides = np.minimum(np.ceil(np.abs(offsets.ravel()) / _STRIDE), _MOST_STRIDES)
    for stride in range(int(strides.max())):
        rows = np.flatnonzero(strides > stride)
        tried = steps[rows, None] * _SWERVES
        ahead = from_complex(1.4 * tried.ravel())
        is_clear = are_clear(layer, np.repeat(points[rows], len(_SWERVES), axis=0), ahead).reshape(
            tried.shape
        )
        goes_on = is_clear.any(axis=1)
        strides[rows[~goes_on]], rows = 0, rows[goes_on]
        steps[rows] = tried[goes_on, is_clear[goes_on].argmax(axis=1)]
        if terrain:
            points[rows, 2] = terrain.heights_after(points[rows], from_complex(steps[rows]))
        points[rows, :2] += from_complex(steps[rows])
    return points.reshape(*offsets.shape, 3)


def _best(world: World, rows: Ints, points: Floats, dangers: list[AlarmNow]) -> Floats:
    """Returns the best of each agent's points (n x count x 3), or its position."""
    agents = world.agents
    points = np.hstack([agents.position[rows, None], points])
    starts, flat = np.repeat(points[:, 0], points.shape[1], axis=0), points.reshape(-1, 3)
    lines = np.stack([starts, flat], axis=1)
    safety = [np.abs(each.offsets_from_course(flat)) - _PAST_DANGER * _pass(lines, each) for each in dangers]
    merit = np.min(safety, axis=0).reshape(points.shape[:2])
    # Were all to want the very farthest point, they would pile up in the corners of the ground.
    here, gain = merit[:, :1], merit.max(axis=1, keepdims=True) - merit[:, :1]
    merit = np.minimum(merit, here + gain * dangers[0].draw(agents.key[rows], "enough", *_ENOUGH)[:, None])
    merit -= _CROWDED * _crowding(agents.alarm_aim, flat).reshape(merit.shape)
    return points[np.arange(len(rows)), merit.argmax(axis=1)]


def _lead_past(world: World, emitter: int, starts: Floats, ends: Floats, dangers: list[AlarmNow]) -> Bools:
    """Returns whose path, round the walls, would lead past a danger."""
    radii = np.full(len(starts), world.agent_sources[emitter].full_radius)
    paths = world.nav_layer_of(emitter).planner.paths(starts, ends, radii)
    corners = np.hstack([starts[:, None], paths.corners])
    used = np.minimum(np.arange(corners.shape[1]), paths.corner_count[:, None])
    corners = corners[np.arange(len(starts))[:, None], used]
    return np.any([_pass(corners, danger, 0.5) for danger in dangers], axis=0)


def _pass(corners: Floats, danger: AlarmNow, share: float = 1) -> Bools:
    """Returns which ways (n x corners x 3) approach a danger, to within this share of its distance."""
    now = np.abs(as_complex(corners[:, 0] - danger.position))
    return nearest_approaches(corners, danger.position)[0].min(axis=1) < np.minimum(
        now - 0.5, share * danger.distance
    )


def _crowding(aims: Floats, points: Floats) -> Ints:
    """Returns how many of the aims lie in each point's square. An aim of NaN lies nowhere."""
    taken, wanted = (
        np.floor(each[:, 0] / _CELL) * 2.0**24 + np.floor(each[:, 1] / _CELL) for each in (aims, points)
    )
    taken = np.sort(taken[np.isfinite(taken)])
    return np.searchsorted(taken, wanted, side="right") - np.searchsorted(taken, wanted)
