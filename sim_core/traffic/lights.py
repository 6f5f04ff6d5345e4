"""What each traffic light shows, and when. It depends on the scene alone, and not on any vehicle."""

import itertools
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.columns import NONE
from ..scene.model import Scene
from ..scene.traffic import Light, LightState
from .network.build import network_of
from .network.network import Network

_ALL_RED = 2.0  # seconds between two phases
_SHORTEST_GREEN = 3.0
_FORESIGHT = 700.0  # seconds beyond the shot for which lights are timed

_Changes = list[tuple[float, int]]  # the times at which a signal changes, with its new state


class SignalStates(NamedTuple):
    """Arrays by signal."""

    states: Ints
    until_red: Floats  # seconds, or 0 while it is red
    until_green: Floats


def light_states(scene: Scene) -> dict[str, Ints]:
    """Returns each light's state on every frame, by its name: 0 for red, 1 for amber and 2 for green."""
    if not scene.lights:
        return {}
    timetable, times = Timetable(scene, network_of(scene)), np.arange(scene.frames) / scene.fps
    return {name: timetable.states_of(signal, times) for name, signal in timetable.signal_of_light.items()}


class Timetable:
    """The changes of all signals. Each road that ends at a junction with lights has a signal."""

    def __init__(self, scene: Scene, network: Network) -> None:
        self._scene, self._span = scene, (-scene.preroll - 1, scene.frames / scene.fps + _FORESIGHT)
        roads, phases = network.signals
        self.signal_of_road: Ints = np.full(network.road_count, NONE)
        self.signal_of_light: dict[str, int] = {}
        changes: list[_Changes] = []
        junctions = np.where(roads == NONE, NONE, network.junction_ahead[roads])
        for junction in np.unique(junctions[junctions != NONE]):
            lights = [
                (scene.lights[each], int(roads[each])) for each in np.flatnonzero(junctions == junction)
            ]
            entries = np.flatnonzero(network.junction_ahead == junction)
            self.signal_of_road[entries] = len(changes) + np.arange(len(entries))
            changes += self._junction_changes(lights, {road: int(phases[road]) for road in entries.tolist()})
        for light, road in zip(scene.lights, roads.tolist(), strict=True):
            self.signal_of_light[light.name] = (
                len(changes) if road == NONE else int(self.signal_of_road[road])
            )
            changes += self._junction_changes([(light, road)], {road: 0}) if road == NONE else []
        self._tabulate(changes)

    def at(self, time: float) -> SignalStates:
        rows = np.searchsorted(self._keys, self._bases + (time + 1e-6), side="right") - 1
        return SignalStates(self._states[rows], *((self._next[:, rows] - time).clip(0)))

    def states_of(self, signal: int, times: Floats) -> Ints:
        return self._states[np.searchsorted(self._keys, self._bases[signal] + times + 1e-6, side="right") - 1]

    def _tabulate(self, changes: list[_Changes]) -> None:
        """Puts all changes in one rising list, in which each signal has a stretch of time to itself."""
        first, last = self._span
        self._bases = np.arange(len(changes)) * (last - first + 1)
        keys, states, following = [np.zeros(0)], [np.zeros(0, np.int64)], [np.zeros((2, 0))]
        for base, listed in zip(self._bases, changes, strict=True):
            times, shown = np.array([(first, LightState.RED), *listed]).T
            keys.append(base + times.clip(first, last))
            states.append(shown.astype(np.int64))
            starts = np.where(shown == np.array([[LightState.RED], [LightState.GREEN]]), times, np.inf)
            following.append(np.minimum.accumulate(starts[:, ::-1], axis=1)[:, ::-1])
        self._keys, self._states, self._next = (
            np.concatenate(keys),
            np.concatenate(states),
            np.hstack(following),
        )

    def _junction_changes(self, lights: list[tuple[Light, int]], phase_of: dict[int, int]) -> list[_Changes]:
        """Returns the changes for each road of a junction, given its lights and the road of each.

        The first light of a phase times it, and the junction's first light times the phases that have none.
        A phase follows its first keyed light instead, and the others then take turns while those are red.
        """
        timing = {phase_of[road]: light for light, road in reversed(lights)}
        keyed = {road: self._keyed_changes(light) for light, road in reversed(lights) if light.keys}
        by_phase = {phase_of[road]: changes for road, changes in keyed.items()}
        main = lights[0][0]
        timed = {phase: timing.get(phase, main) for phase in sorted({*phase_of.values()} - {*by_phase})}
        if keyed:
            spans = _all_red_spans(list(keyed.values()), self._span)
            if len(timed) == 1:
                # It has all the time that the keyed lights leave.
                timed = {phase: replace(light, green=math.inf) for phase, light in timed.items()}
            by_phase |= _turns(timed, [(start + _ALL_RED, end - _ALL_RED) for start, end in spans], _ALL_RED)
        else:
            pause = _ALL_RED if len(timed) > 1 else main.red
            cycle = sum(light.green + light.amber + pause for light in timed.values())
            start = main.offset - cycle * math.ceil((main.offset - self._span[0]) / cycle)
            by_phase = _turns(timed, [(start, self._span[1])], pause)
        return [keyed.get(road, by_phase[phase]) for road, phase in phase_of.items()]

    def _keyed_changes(self, light: Light) -> _Changes:
        assert light.keys
        times = [-math.inf, *map(self._scene.time_of, light.keys.frames[1:].tolist())]
        return list(zip(times, light.keys.states.tolist(), strict=True))


def _turns(lights: dict[int, Light], spans: list[tuple[float, float]], pause: float) -> dict[int, _Changes]:
    """Returns the changes by which phases take turns within some spans of time, and are red outside them."""
    changes: dict[int, _Changes] = {phase: [] for phase in lights}
    order = itertools.cycle(lights.items())
    for start, end in spans:
        time = start
        while lights and time + _SHORTEST_GREEN < end:
            phase, light = next(order)
            red = min(time + light.green + light.amber, end)
            amber = max(red - light.amber, (time + red) / 2 if red == end else time)
            changes[phase] += [(time, LightState.GREEN), (amber, LightState.AMBER), (red, LightState.RED)]
            time = red + pause
    return changes


def _all_red_spans(signals: list[_Changes], span: tuple[float, float]) -> list[tuple[float, float]]:
    """Returns the spans of time in which all these signals are red."""
    first, last = span[0] - _ALL_RED, span[1]
    times = np.unique(np.clip([last, *(time for each in signals for time, _ in each)], first, last))
    are_red = np.ones(len(times), bool)
    for changed, states in (np.array(each).T for each in signals):
        are_red &= states[np.searchsorted(changed, times, side="right") - 1] == LightState.RED
    edges = np.flatnonzero(np.diff(are_red[:-1], prepend=False, append=False))
    return list(zip(times[edges[::2]].tolist(), times[edges[1::2]].tolist(), strict=True))
