"""Decides which stop line each light stands at, and which roads of its junction have green together."""

import math
from typing import NamedTuple

import numpy as np

from ...base.arrays import Array, Floats, Ints
from ...base.columns import NONE
from ...scene.model import Scene
from .junctions import Layout, distances_to

_OPPOSITE, _PARALLEL = math.radians(140), math.radians(15)


class Signals(NamedTuple):
    road_of_light: Ints  # NONE for one whose lanes reach no junction
    phase: Ints  # by road: its turn at its junction's lights, counted from 0, or NONE if there are none


def place_signals(scene: Scene, layout: Layout, ends: Floats, directions: Array, lanes: Ints) -> Signals:
    """The last three arguments describe the end of each road."""
    junction = np.full(len(layout.roads), NONE)
    for passage in layout.passages:
        junction[passage.entry] = layout.junction[passage.nodes[0]]
    roads, phase = np.full(len(scene.lights), NONE), np.full(len(junction), NONE)
    numbers = {lane.name: number for number, lane in enumerate(scene.lanes)}
    for index, light in enumerate(scene.lights):
        distances = np.where(junction == NONE, np.inf, distances_to(light.position, ends))
        if light.name in layout.lone_lights:
            distances[junction != layout.junction[layout.lone_lights[light.name]]] = np.inf
        if np.isinf(distances).all():
            continue
        is_there = junction == junction[distances.argmin()]
        if light.lane and (is_there & (lanes == numbers[light.lane])).any():
            distances[~is_there | (lanes != numbers[light.lane])] = np.inf
        roads[index] = road = distances.argmin()
        if light.name in layout.lone_lights:
            phase[is_there] = 0
        elif phase[road] == NONE:
            # The first light's road has the first turn, and the others follow it round the junction.
            others = np.flatnonzero(is_there)
            angles = np.angle(directions[others] * directions[road].conj()) % math.tau
            others = others[np.argsort(np.where(others == road, -1, angles), kind="stable")]
            phase[others] = _phases(directions[others])
    return Signals(roads, phase)


def _phases(directions: Array) -> list[int]:
    """Returns a phase for each road. Those that run side by side or face each other share one."""
    firsts, phases = list[complex](), []
    for direction in directions.tolist():
        angles = np.abs(np.angle(np.array(firsts, complex) / direction))
        fitting = np.flatnonzero((angles < _PARALLEL) | (angles > _OPPOSITE)).tolist()
        phases.append(fitting[0] if fitting else len(firsts))
        firsts += [direction] * (not fitting)
    return phases
