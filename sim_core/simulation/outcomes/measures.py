"""Measures a scene's outcomes on their frames, without touching the simulation."""

import dataclasses
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ...agents.entity_index import EntityIndex
from ...agents.heights import agent_heights
from ...base.arrays import Ints
from ...base.clock import tick_at
from ...base.columns import NONE
from ...base.errors import BrainError, Problem, suggest_name
from ...base.values import Type
from ...brains.cues.compiled_cues import AgentFilter, CompiledCues
from ...environment.geometry.deck_frames import in_world, seen_from
from ...language.call import Call
from ...language.source import CodeSource
from ...language.statements import compile_value
from ...scene.outcomes import IN_FRAME, IN_STATE, MEASURE, REACHES, SURVIVORS, Outcome
from ...world.place_queries import place_distances
from ...world.target_queries import target_distances
from ...world.world import World
from .camera import are_in_frame
from .results import Measured, frames_of, judge_outcome

FAR = 1e6  # metres: the distance that is measured for an agent that is not in the shot

Readings: TypeAlias = dict[int, list[float]]  # by outcome, a value for each of its frames so far


class Measures:
    """A scene's outcomes, compiled. What they have measured so far is kept apart, in `Readings`."""

    def __init__(self, index: EntityIndex, cues: CompiledCues) -> None:
        """An outcome that has a fault is left out. `problems` stop the Director, but no bake."""
        self._index, self._scene = index, index.scene
        self.problems: list[Problem] = []
        self._outcomes: list[tuple[Outcome, range, Callable[[World], float]]] = []
        for outcome in self._scene.outcomes:
            frames = frames_of(self._scene, outcome)
            try:
                self._outcomes.append((outcome, frames, self._compile(outcome, frames, cues)))
            except BrainError as error:
                self.problems.append(error.problem)

    def _compile(self, outcome: Outcome, frames: range, cues: CompiledCues) -> Callable[[World], float]:
        """Returns the function that reads an outcome's present value."""
        first, label = self._scene.first_frame, f'Outcome "{outcome.name}"'
        last = first + self._scene.frames - 1
        if frames[0] < first or frames[-1] > last:
            fault = f"it reaches outside the shot, which is frames {first} to {last}. Move it inside."
            raise BrainError(Problem(None, None, fault, label))
        if outcome.kind == MEASURE:
            source = CodeSource(outcome.measure, None, None, label, (label,))
            # A scope of its own, since one notes what is read.
            code = compile_value(source, dataclasses.replace(cues.world_scope, read=set()), Type.NUMBER)
            row = np.array([self._index.world])
            return lambda world: code.evaluate(Call(world, world.static_entities, row))[0]
        if outcome.kind == IN_STATE and not self._index.stacks_with(outcome.state).any():
            known = {part for stack in self._index.stacks for part in stack.path.split("/")}
            fault = f'no agent has a state "{outcome.state}". {suggest_name(outcome.state, known)}'
            raise BrainError(Problem(None, None, fault, label))
        agent_filter = cues.compile_filter(label, outcome.selection)
        return lambda world: _measure_agents(outcome, world, _selected_rows(agent_filter, world))

    def measure(self, world: World, readings: Readings) -> None:
        """Appends the values that are due. A frame is measured on the last tick that is not after it."""
        for index, (_, frames, read) in enumerate(self._outcomes):
            values, value = readings.setdefault(index, []), None
            for frame in frames[len(values) :]:
                if tick_at(self._scene.time_of(frame)) > world.tick:
                    break
                if value is None:
                    world.take_snapshot()
                    value = float(read(world))
                values.append(value)

    def results(self, readings: Readings) -> tuple[Measured, ...]:
        """Returns the results of the outcomes whose frames have all passed."""
        return tuple(
            judge_outcome(outcome, frames, np.array(readings[index]))
            for index, (outcome, frames, _) in enumerate(self._outcomes)
            if len(readings.get(index, ())) == len(frames)
        )


def _selected_rows(agent_filter: AgentFilter, world: World) -> Ints:
    """Returns the rows of the agents that an outcome is about, and leaves no mark on them."""
    agents = world.agents
    if agent_filter.where:
        # To sense something is to remember it, which must not outlast the measuring.
        world.agents = agents.copy()
        world.take_snapshot()
    try:
        return agent_filter.select(world, np.arange(len(agents)))
    finally:
        world.agents = agents
        world.take_snapshot()


def _measure_agents(outcome: Outcome, world: World, rows: Ints) -> float:
    """Returns an outcome's count, share or distance for these agents, as they are now."""
    agents = world.agents
    if outcome.kind == SURVIVORS:
        rows = rows[~agents.is_defeated[rows]] if hasattr(agents, "is_defeated") else rows
        rows = rows[~(agents.is_down & np.isinf(agents.down_for))[rows]] if agents.has_falls else rows
    if outcome.kind == IN_STATE:
        is_in_state = world.entity_index.stacks_with(outcome.state)[agents.state[rows]]
        return np.count_nonzero(is_in_state) / max(len(rows), 1)
    if outcome.kind == REACHES:
        are_all_present = len(rows) >= max(len(outcome.selection.agents), 1)
        return _greatest_distance(outcome, world, rows) if are_all_present else FAR
    if outcome.kind == IN_FRAME and outcome.camera:
        heights = agent_heights(agents, rows, world.playback.clips.height)
        body = (
            in_world(world.scene, agents.position[rows], world.time),
            agents.properties["radius"][rows],
            heights,
        )
        frame = world.scene.frame_at(world.time)
        return int(are_in_frame(outcome.camera, outcome.region, frame, *body).sum())
    return len(rows)


def _greatest_distance(outcome: Outcome, world: World, rows: Ints) -> float:
    """Returns the greatest distance of these agents from the place that they should reach."""
    point = outcome.place
    if isinstance(point, str):
        entity = world.entity_index.entities[point]
        if entity < len(world.scene.targets):
            # Whoever enters an exit is gone from the next tick, having been measured in it once.
            return float(target_distances(world, np.full(len(rows), entity), rows).max())
        if world.scene.places and (places := world.places.index_of(np.full(len(rows), entity)))[0] != NONE:
            return float(place_distances(world, rows, places).max())
        point = tuple(world.static_entities.position[entity])
    positions = world.agents.position[rows]
    offsets = positions - seen_from(world.scene, positions, np.array(point), world.time)
    offsets[(~world.agents.is_aloft | world.agents.is_down)[rows], 2] = 0
    return float(np.linalg.norm(offsets, axis=1).max())
