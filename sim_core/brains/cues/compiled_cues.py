"""Compiles events, zones' code and directions for the brains of the agents that they apply to."""

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from ...agents.entity_index import EntityIndex
from ...base.arrays import Bools, Ints
from ...base.clock import tick_at
from ...base.columns import NONE
from ...base.errors import BrainError, Problem, suggest_name
from ...base.values import Type
from ...language.call import Call
from ...language.registry import Registry
from ...language.scope import Scope
from ...language.source import CodeSource
from ...language.statements import compile_activity, compile_condition
from ...recording.recording import AgentName
from ...scene.controls import Alarm, Zone
from ...scene.density import may_have_number
from ...scene.model import Entity, Scene
from ...scene.timeline import Direction, Event, Selection
from ...world.world import World
from ..common.tasks import selected_brains, selected_emitters, task_state_name

Result = TypeVar("Result")
CodeCompiler = Callable[[CodeSource, Scope], Callable[[Call], Result] | None]


@dataclass(frozen=True)
class AgentScript(Generic[Result]):
    """Code for agents, compiled for each brain that has all the names in it."""

    parts: list[tuple[Bools, Callable[[Call], Result]]]  # (which emitters have a brain, the code for it)

    def results(self, world: World, rows: Ints) -> Iterator[tuple[Ints, Result]]:
        """Runs the code, and yields the rows that have each brain with the result for them."""
        for has_brain, run in self.parts:
            subset = rows[has_brain[world.agents.emitter[rows]]]
            if len(subset):
                yield subset, run(Call(world, world.agents, subset))

    def run(self, world: World, rows: Ints) -> None:
        list(self.results(world, rows))


class AgentFilter(NamedTuple):
    """A compiled selection of agents."""

    selection: Selection
    is_candidate: Bools  # by emitter
    where: AgentScript[Bools] | None

    def select(self, world: World, rows: Ints) -> Ints:
        """Returns those of the rows that are in the selection now."""
        agents, selection = world.agents, self.selection
        rows = rows[self.is_candidate[agents.emitter[rows]]]
        if selection.agents:
            emitters = world.entity_index.emitters
            named = [emitters.get(name, NONE) * 2**32 + number for name, number in selection.agents]
            rows = rows[np.isin(agents.emitter[rows] * 2**32 + agents.birth_number[rows], named)]
        if selection.zone:
            zone = world.controls.zones[selection.zone]
            rows = rows[zone.contains_bodies(agents.position[rows], world.time)]
        if self.where:
            matches = (subset[holds] for subset, holds in self.where.results(world, rows))
            rows = np.sort(np.concatenate([rows[:0], *matches]))
        return rows


class EventCue(NamedTuple):
    event: Event
    filter: AgentFilter | None
    script: AgentScript[object]  # without a filter, its one part is the world's


class DirectionCue(NamedTuple):
    direction: Direction
    filter: AgentFilter
    stacks: Ints  # by emitter: its task or the state that it is held in, or NONE
    perform: AgentScript[object]


def running_order(cue: Event | Direction) -> tuple[int, str]:
    """Returns the key by which events run, and by which a later direction overrules an earlier."""
    return cue.frame, cue.id or cue.name


def _labels_by_id(scene: Scene) -> dict[str, str]:
    """Maps the label of each event, direction and zone to the label with its id, which seeds its code."""
    named: dict[str, Iterable[Event | Direction | Entity]] = {
        "Event": scene.events,
        "Direction": scene.directions,
        "Zone": (control.entity for control in scene.controls),
    }
    cues = [(kind, cue) for kind in named for cue in named[kind]]
    return {f'{kind} "{cue.name}"': f'{kind} "{cue.id or cue.name}"' for kind, cue in cues}


class CompiledCues:
    """A scene's events, directions and zone triggers, compiled. Errors are collected in `problems`."""

    def __init__(self, entity_index: EntityIndex, registry: Registry, scopes: Mapping[str, Scope]) -> None:
        """`scopes` holds the scope of each emitter's brain, by its name."""
        self._index, self._scene, self._scopes = entity_index, entity_index.scene, scopes
        self.world_scope = Scope(entity_index, registry, self._scene.world.properties, is_agent=False)
        self.problems: list[Problem] = []
        self._ids = _labels_by_id(self._scene)
        self.events = list(map(self._compile_event, sorted(self._scene.events, key=running_order)))
        self.directions = list(map(self._compile_direction, self._scene.directions))
        self.triggers: dict[str, list[AgentScript[object]]] = {}  # by zone: for entering and for leaving
        for control in self._scene.controls:
            if isinstance(alarm := control.form, Alarm):
                last = alarm.frame + round(alarm.lasts * self._scene.fps)
                self._check_time(f'Alarm "{control.name}"', alarm.frame, last)
            if isinstance(form := control.form, Zone) and (form.enter or form.leave):
                selection, label = Selection(control.heeded_by), f'Zone "{control.name}"'
                self.triggers[control.name] = [
                    self._script(code, label, part, selection, compile_activity)
                    for part, code in (("enter", form.enter), ("leave", form.leave))
                ]

    def _compile_event(self, event: Event) -> EventCue:
        label = f'Event "{event.name}"'
        self._check_time(label, event.frame, event.frame + event.period * (event.count - 1))
        if event.selection:
            agent_filter = self._compile_filter(label, event.selection)
            script = self._script(event.do, label, "", event.selection, compile_activity)
            return EventCue(event, agent_filter, script)
        try:
            activity = compile_activity(self._source(event.do, label, ""), self.world_scope)
        except BrainError as error:
            is_unknown = "unknown name" in str(error)
            hint = " The world runs this event: for agents, choose a group." if is_unknown else ""
            self.problems.append(error.problem._replace(message=error.problem.message + hint))
            activity = None
        return EventCue(event, None, AgentScript([(np.zeros(0, bool), activity)] if activity else []))

    def _compile_direction(self, direction: Direction) -> DirectionCue:
        label, selection = f'Direction "{direction.name}"', direction.selection
        self._check_time(label, direction.frame, (direction.until or self._scene.first_frame + 2**31) - 1)
        agent_filter = self._compile_filter(label, selection)
        if isinstance(agent := direction.toward, AgentName):
            self._check_agents(label, [agent])
        stacks = self._by_brain(label, selection, functools.partial(self._stack_for, direction, label))
        brains = [None if emitter.lock else emitter.brain for emitter in self._scene.emitters]
        is_candidate = agent_filter.is_candidate & [brain in stacks for brain in brains]
        by_emitter = np.array([stacks.get(brain or "", NONE) for brain in brains])
        perform = self._script(direction.perform, label, "perform", selection, compile_activity)
        return DirectionCue(direction, agent_filter._replace(is_candidate=is_candidate), by_emitter, perform)

    def _stack_for(self, direction: Direction, label: str, root: str) -> int:
        """Returns the call stack that a direction puts a brain in, or NONE. Raises if they do not fit."""

        def fail(fault: str) -> None:
            raise BrainError(Problem(None, None, fault, label))

        scope, brain = self._scopes[root], self._scene.brains[root]
        for name, value in direction.properties.items():
            if name not in scope.properties:
                fail(f'the brain "{root}" has no property "{name}". {suggest_name(name, scope.properties)}')
            if wanted := scope.properties[name].unmet_requirement(value):
                fail(f'"{name}" must be {wanted}.')
            if scope.properties[name].type is Type.ENTITY and value and value not in self._index.entities:
                hint = suggest_name(str(value), self._index.entities)
                fail(f'"{name}" names no entity: "{value}". {hint}')
        if direction.brain == root:
            fail(f'"{root}" is their own brain. Give the task another, or only a goal.')
        if direction.goals or "goal" in direction.properties:
            scope.written.add("goal")
        state = task_state_name(brain, direction) if direction.is_task else direction.state
        stacks = {
            stack.state.name: index
            for index, stack in enumerate(self._index.stacks)
            if stack.root == root and not stack.depth and stack.state.is_task == direction.is_task
        }
        if state and state not in stacks:
            fail(f'the brain "{root}" has no state "{state}". {suggest_name(state, stacks)}')
        return stacks.get(state or "", NONE)

    def compile_filter(self, label: str, selection: Selection) -> AgentFilter:
        """Compiles a selection, and raises its first error instead of listing it."""
        before = len(self.problems)
        agent_filter = self._compile_filter(label, selection)
        for problem in [new for new in self.problems[before:] if new.is_error]:
            del self.problems[before:]
            raise BrainError(problem)
        return agent_filter

    def _compile_filter(self, label: str, selection: Selection) -> AgentFilter:
        scene = self._scene
        for agent in selection.agents:
            index = self._index.emitters.get(agent.emitter)
            if index is None or not may_have_number(scene, scene.emitters[index], agent.number):
                self._warn(label, f'there is no agent "{agent}", unless it is spawned. Choose another.')
        where = functools.partial(compile_condition, terms=[])
        return AgentFilter(
            selection,
            np.isin(np.arange(len(scene.emitters)), selected_emitters(scene, selection)),
            self._script(selection.where, label, "where", selection, where) if selection.where else None,
        )

    def _check_agents(self, label: str, agents: Iterable[AgentName]) -> None:
        """Warns of each of these agents that no emitter has."""
        for agent in agents:
            index = self._index.emitters.get(agent.emitter)
            if index is None or 0 < self._scene.emitters[index].count <= agent.number:
                self._warn(label, f'there is no agent "{agent}", unless it is spawned. Choose another.')

    def _source(self, code: str, label: str, part: str) -> CodeSource:
        part = part and f", {part}"
        return CodeSource(code, None, None, label + part, (self._ids.get(label, label) + part,))

    def _script(
        self, code: str, label: str, part: str, selection: Selection, compile_code: CodeCompiler[Result]
    ) -> AgentScript[Result]:
        """Compiles code once for each brain among the selected agents."""
        source = self._source(code, label, part)
        location, scopes = source.location.part, self._scopes
        compiled = self._by_brain(location, selection, lambda root: compile_code(source, scopes[root]))
        brains = np.array([emitter.brain for emitter in self._scene.emitters], object)
        return AgentScript([(brains == root, run) for root, run in compiled.items() if run])

    def _by_brain(self, label: str, selection: Selection, make: Callable[[str], Result]) -> dict[str, Result]:
        """Calls `make` for each selected brain, and returns the results of those that succeed.

        It is an error only if none does: a zone may hold a ball among the fans.
        """
        results, faults = {}, {}
        for root in selected_brains(self._scene, selection):
            try:
                results[root] = make(root)
            except BrainError as error:
                faults[root] = error.problem
        if faults and not results:
            self.problems.append(next(iter(faults.values())))
        elif selection.agents or set(selection.groups) - {"agents"}:
            for root, fault in faults.items():
                message = f'{fault.message} Agents with the brain "{root}" are left out.'
                self.problems.append(fault._replace(message=message, is_error=False))
        return results

    def _check_time(self, label: str, first: int, last: int) -> None:
        """Warns if a cue's frames lie wholly outside the shot."""
        is_before = tick_at(self._scene.time_of(last)) < tick_at(-self._scene.preroll)
        if is_before or first >= self._scene.first_frame + self._scene.frames:
            fault = f"frame {first} is outside the shot, so nothing happens. Move it into the frame range."
            self._warn(label, fault)

    def _warn(self, label: str, fault: str) -> None:
        """Adds a warning about the cue `label` to `problems`."""
        self.problems.append(Problem(None, None, fault, label, is_error=False))
