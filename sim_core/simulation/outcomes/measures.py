"""Measures a scene's outcomes on their frames, without touching the simulation."""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from ...agents.bookkeeping import IS_DEFEATED
from ...agents.entity_index import Directory
from ...agents.heights import statures_of
from ...base.arrays import Ints
from ...base.clock import tick_at
from ...base.errors import BrainError, Problem, suggestion
from ...base.values import Type
from ...brains.cues.compiled_cues import Chooser, Cues
from ...language.call import Call
from ...language.source import Source
from ...language.statements import compile_value
from ...scene.outcomes import IN_FRAME, IN_STATE, MEASURE, REACHES, SURVIVORS, Outcome
from ...world.world import World
from .camera import are_in_frame
from .results import Measured, frames_of, judged

FAR = 1e6  # metres from its place, of an agent that is not in the shot

Readings: TypeAlias = dict[int, list[float]]  # by outcome, a value for each of its frames so far


class _Gauge(NamedTuple):
    outcome: Outcome
    frames: range
    read: Callable[[World], float]


class Measures:
    def __init__(self, directory: Directory, cues: Cues) -> None:
        """An outcome that has a fault is left out. `problems` stop the Director, but no bake."""
        self._directory, self._scene = directory, directory.scene
        self.problems: list[Problem] = []
        self._gauges: list[_Gauge] = []
        for outcome in self._scene.outcomes:
            try:
                self._gauges.append(self._gauge(outcome, cues))
            except BrainError as error:
                self.problems.append(error.problem)

    def _gauge(self, outcome: Outcome, cues: Cues) -> _Gauge:
        scene, label = self._scene, f'Outcome "{outcome.name}"'
        frames, last = frames_of(scene, outcome), scene.first_frame + scene.frames - 1
        if frames[0] < scene.first_frame or frames[-1] > last:
            fault = (
                f"it reaches outside the shot, which is frames {scene.first_frame} to {last}. Move it inside."
            )
            raise BrainError(Problem(None, None, fault, label))
        if outcome.kind == MEASURE:
            source = Source(outcome.measure, None, None, label, (label,))
            # A scope of its own, since one notes what is read.
            code = compile_value(source, dataclasses.replace(cues.world_scope, read=set()), Type.NUMBER)
            row = np.array([self._directory.world])
            return _Gauge(outcome, frames, lambda world: code.evaluate(Call(world, world.fixtures, row))[0])
        if outcome.kind == IN_STATE and not self._directory.stacks_with(outcome.state).any():
            known = {part for stack in self._directory.stacks for part in stack.path.split("/")}
            fault = f'no agent has a state "{outcome.state}". {suggestion(outcome.state, known)}'
            raise BrainError(Problem(None, None, fault, label))
        chooser = cues.strict_chooser(label, outcome.selection)
        return _Gauge(outcome, frames, lambda world: _of_agents(outcome, world, _chosen(chooser, world)))

    def take(self, world: World, readings: Readings) -> None:
        """A frame is measured on the last tick that is not after it."""
        for index, (_, frames, read) in enumerate(self._gauges):
            own, value = readings.setdefault(index, []), None
            while len(own) < len(frames) and tick_at(self._scene.time_of(frames[len(own)])) <= world.tick:
                if value is None:
                    world.begin_thinking()
                    value = float(read(world))
                own.append(value)

    def results(self, readings: Readings) -> tuple[Measured, ...]:
        """Of those whose frames have all passed."""
        return tuple(
            judged(outcome, frames, np.array(readings[index]))
            for index, (outcome, frames, _) in enumerate(self._gauges)
            if len(readings.get(index, ())) == len(frames)
        )


def _chosen(chooser: Chooser, world: World) -> Ints:
    agents = world.agents
    if chooser.where:
        # To sense something is to remember it, which must not outlast the measuring.
        world.agents = agents.copy()
        world.begin_thinking()
    try:
        return chooser.among(world, np.arange(len(agents)))
    finally:
        world.agents = agents
        world.begin_thinking()


def _of_agents(outcome: Outcome, world: World, rows: Ints) -> float:
    agents = world.agents
    if outcome.kind == SURVIVORS and IS_DEFEATED in agents.properties:
        return int((~agents.properties[IS_DEFEATED][rows]).sum())
    if outcome.kind == IN_STATE:
        return np.count_nonzero(world.directory.stacks_with(outcome.state)[agents.state[rows]]) / max(
            len(rows), 1
        )
    if outcome.kind == REACHES:
        return _farthest(outcome, world, rows) if len(rows) >= max(len(outcome.selection.agents), 1) else FAR
    if outcome.kind == IN_FRAME and outcome.camera:
        heights = statures_of(agents, rows, world.playback.clips.height)
        body = agents.position[rows], agents.properties["radius"][rows], heights
        return int(
            are_in_frame(outcome.camera, outcome.region, world.scene.frame_at(world.time), *body).sum()
        )
    return len(rows)


def _farthest(outcome: Outcome, world: World, rows: Ints) -> float:
    point = outcome.place
    if isinstance(point, str):
        entity = world.directory.entities[point]
        if entity < len(world.scene.targets):
            # Whoever enters an exit is gone from the next tick, having been measured in it once.
            return float(world.target_distances(np.full(len(rows), entity), rows).max())
        point = tuple(world.fixtures.position[entity])
    ways = world.agents.position[rows] - np.array(point)
    ways[~world.agents.is_aloft[rows], 2] = 0
    return float(np.linalg.norm(ways, axis=1).max())
