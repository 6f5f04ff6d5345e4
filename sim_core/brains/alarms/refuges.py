"""Finds each agent who has no exit a point of its own to run to, far from the dangers."""

import numpy as np

from ...base import random_numbers
from ...base.arrays import Bools, Floats, Ints
from ...base.vectors import as_complex, from_complex
from ...navigation.path_finder import NO_REGION
from ...world.world import World
from .alarm_now import AlarmNow
from .ways import are_clear, on_free_floor, regions_for

_TRIES = 20  # points that each agent weighs
_SAFE = 1.1, 1.8  # of the alarm's reach: how far from it they want to be
_SHORTEST_RUN = 5.0, 12.0  # metres
_ENOUGH = 0.5, 1.0  # the share of the most that it could gain, with which an agent is content
_WIDEST_TURN = 2.6  # radians from straight away
_ROOM = 0.6  # metres to walls and edges
_CELL = 2.0  # metres: a point is crowded by those who are bound for the same square
# These count as metres nearer to the danger.
_CROWDED, _PAST_DANGER = 2.5, 100.0


def safe_distances(world: World, rows: Ints, alarm: AlarmNow) -> Floats:
    """Returns how many metres each agent wants between itself and a danger."""
    return max(alarm.reach, alarm.distance) * alarm.draw(world.agents.key[rows], "safe", *_SAFE)


def find_refuges(
    world: World, rows: Ints, alarm: AlarmNow, dangers: list[AlarmNow], is_cornered: Bools
) -> Floats:
    """Returns a point (n x 3) for each agent: its own position if it can reach no better one.

    One who `is_cornered` takes only a point to which it can run straight.
    """
    agents, count = world.agents, len(rows)
    points = _candidates(world, rows, alarm)
    owners = np.repeat(rows, _TRIES)
    starts = agents.position[owners]
    points, is_usable = on_free_floor(world, points, _ROOM)
    must_see = np.repeat(is_cornered, _TRIES)
    for emitter in np.unique(agents.emitter[rows]).tolist():
        some = np.flatnonzero(is_usable & (agents.emitter[owners] == emitter))
        own = regions_for(world, emitter, agents.position[rows])[some // _TRIES]
        is_usable[some] = (own == regions_for(world, emitter, points[some])) | (own == NO_REGION)
        some = some[must_see[some]]
        is_usable[some] &= are_clear(world.nav_layer_of(emitter), starts[some], (points - starts)[some, :2])
    points[::_TRIES], is_usable[::_TRIES] = starts[::_TRIES], True
    points[~is_usable] = starts[~is_usable]

    merit = np.min([_safety(starts, points, danger) for danger in dangers], axis=0)
    merit = np.where(is_usable, merit, -np.inf).reshape(count, _TRIES)
    # Were all to want the very farthest point, they would pile up in the corners of the ground.
    here, gain = merit[:, :1], merit.max(axis=1, keepdims=True) - merit[:, :1]
    merit = np.minimum(merit, here + gain * alarm.draw(agents.key[rows], "enough", *_ENOUGH)[:, None])
    best = (merit - _CROWDED * _crowding(agents.alarm_aim, points).reshape(count, _TRIES)).argmax(axis=1)
    return points[np.arange(count) * _TRIES + best]


def _candidates(world: World, rows: Ints, alarm: AlarmNow) -> Floats:
    """Returns `_TRIES` points for each agent in turn: first far and straight away, then ever more random."""
    agents = world.agents
    keys, away = agents.key[rows], alarm.offsets_from_course(agents.position[rows])
    run = np.maximum(
        safe_distances(world, rows, alarm) - np.abs(away), alarm.draw(keys, "run", *_SHORTEST_RUN)
    )
    tries = random_numbers.joined_keys(keys[:, None], np.arange(_TRIES)[None] + _TRIES * (world.tick % 2**20))
    boldness = np.linspace(0.1, 1, _TRIES)
    turns = (2 * random_numbers.uniform(tries, "turn") - 1) * _WIDEST_TURN * boldness
    lengths = run[:, None] * (1 - np.minimum(2 * boldness, 0.95) * random_numbers.uniform(tries, "length"))
    offsets = lengths * np.exp(1j * (np.angle(away)[:, None] + turns))
    points = np.repeat(agents.position[rows], _TRIES, axis=0)
    points[:, :2] += from_complex(offsets.ravel())
    return points


def _safety(starts: Floats, points: Floats, danger: AlarmNow) -> Floats:
    """Returns each point's metres from a danger's course, and far fewer if the line to it leads past that."""
    start, end = as_complex(starts - danger.position), as_complex(points - danger.position)
    line = end - start
    along = (-(start * line.conj()).real / np.maximum(np.abs(line) ** 2, 1e-9)).clip(0, 1)
    is_past = np.abs(start + along * line) < np.minimum(np.abs(start) - 0.5, danger.distance)
    return np.abs(danger.offsets_from_course(points)) - _PAST_DANGER * is_past


def _crowding(aims: Floats, points: Floats) -> Ints:
    """Returns how many of the aims lie in each point's square. An aim of NaN lies nowhere."""
    taken, wanted = (
        np.floor(each[:, 0] / _CELL) * 2.0**24 + np.floor(each[:, 1] / _CELL) for each in (aims, points)
    )
    taken = np.sort(taken[np.isfinite(taken)])
    return np.searchsorted(taken, wanted, side="right") - np.searchsorted(taken, wanted)
