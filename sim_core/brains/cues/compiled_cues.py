"""Checks events, zones' code and directions against the brains of the agents that they are for."""

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ...agents.entity_index import Directory
from ...base.arrays import Bools, Ints
from ...base.clock import tick_at
from ...base.columns import NONE
from ...base.errors import BrainError, Problem, suggestion
from ...base.values import Type
from ...language.call import Call
from ...language.registry import Registry
from ...language.scope import Scope
from ...language.source import Source
from ...language.statements import compile_activity, compile_condition
from ...scene.controls import Zone
from ...scene.model import Entity, Scene
from ...scene.timeline import Direction, Event, Selection
from ...world.world import World
from ..common.tasks import emitters_of, task_state

Found = TypeVar("Found")


@dataclass(frozen=True)
class Script:
    """Code for agents, compiled for each brain that has all the names in it."""

    parts: list[tuple[Bools, Callable[[Call], Any]]]  # with the emitters that have that brain

    def calls(self, world: World, rows: Ints) -> Iterator[tuple[Ints, Any]]:
        """Runs it. Gives the rows of each brain, with the result."""
        for is_own, run in self.parts:
            own = rows[is_own[world.agents.emitter[rows]]]
            if len(own):
                yield own, run(Call(world, world.agents, own))

    def run(self, world: World, rows: Ints) -> None:
        list(self.calls(world, rows))


class Chooser(NamedTuple):
    selection: Selection
    is_candidate: Bools  # by emitter
    where: Script | None

    def among(self, world: World, rows: Ints) -> Ints:
        agents, selection = world.agents, self.selection
        rows = rows[self.is_candidate[agents.emitter[rows]]]
        if selection.agents:
            named = [
                world.directory.emitters.get(name, NONE) * 2**32 + number for name, number in selection.agents
            ]
            rows = rows[np.isin(agents.emitter[rows] * 2**32 + agents.number[rows], named)]
        if selection.zone:
            rows = rows[world.controls.zones[selection.zone].holds_bodies(agents.position[rows], world.time)]
        if self.where:
            rows = np.sort(
                np.concatenate([rows[:0], *(own[holds] for own, holds in self.where.calls(world, rows))])
            )
        return rows


class EventCue(NamedTuple):
    event: Event
    chooser: Chooser | None
    script: Script  # without a chooser, its one part is the world's


class DirectionCue(NamedTuple):
    direction: Direction
    chooser: Chooser
    stacks: Ints  # by emitter: its task or the state that it is held in, or NONE
    perform: Script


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
    return {
        f'{kind} "{each.name}"': f'{kind} "{each.id or each.name}"'
        for kind, own in named.items()
        for each in own
    }


class Cues:
    def __init__(self, directory: Directory, registry: Registry, scopes: Mapping[str, Scope]) -> None:
        """`scopes` are by the emitters' brains."""
        self._directory, self._scene, self._scopes = directory, directory.scene, scopes
        self.world_scope = Scope(directory, registry, self._scene.world.properties, is_agent=False)
        self.problems: list[Problem] = []
        self._ids = _labels_by_id(self._scene)
        self.events = list(map(self._event, sorted(self._scene.events, key=running_order)))
        self.directions = list(map(self._direction, self._scene.directions))
        self.triggers: dict[str, list[Script]] = {}  # by zone: for entering and for leaving
        for control in self._scene.controls:
            if isinstance(form := control.form, Zone) and (form.enter or form.leave):
                selection, label = Selection(control.heeded_by), f'Zone "{control.name}"'
                self.triggers[control.name] = [
                    self._script(getattr(form, part), label, part, selection) for part in ("enter", "leave")
                ]

    def _event(self, event: Event) -> EventCue:
        label = f'Event "{event.name}"'
        self._check_time(label, event.frame, event.frame + event.period * (event.count - 1))
        if event.selection:
            chooser = self._chooser(label, event.selection)
            return EventCue(event, chooser, self._script(event.do, label, "", event.selection))
        try:
            activity = compile_activity(self._source(event.do, label, ""), self.world_scope)
        except BrainError as error:
            hint = (
                " The world runs this event: for agents, choose a group."
                if "unknown name" in str(error)
                else ""
            )
            self.problems.append(error.problem._replace(message=error.problem.message + hint))
            activity = None
        return EventCue(event, None, Script([(np.zeros(0, bool), activity)] if activity else []))

    def _direction(self, direction: Direction) -> DirectionCue:
        label, selection = f'Direction "{direction.name}"', direction.selection
        self._check_time(label, direction.frame, (direction.until or self._scene.first_frame + 2**31) - 1)
        chooser = self._chooser(label, selection)
        stacks = self._by_brain(label, selection, functools.partial(self._stack_for, direction, label))
        brains = [None if emitter.lock else emitter.brain for emitter in self._scene.emitters]
        return DirectionCue(
            direction,
            chooser._replace(is_candidate=chooser.is_candidate & [brain in stacks for brain in brains]),
            np.array([stacks.get(brain or "", NONE) for brain in brains]),
            self._script(direction.perform, label, "perform", selection),
        )

    def _stack_for(self, direction: Direction, label: str, root: str) -> int:
        """Raises if agents with this brain cannot follow the direction."""

        def fail(fault: str) -> None:
            raise BrainError(Problem(None, None, fault, label))

        scope, brain = self._scopes[root], self._scene.brains[root]
        for name, value in direction.properties.items():
            if name not in scope.properties:
                fail(f'the brain "{root}" has no property "{name}". {suggestion(name, scope.properties)}')
            if wanted := scope.properties[name].refusal(value):
                fail(f'"{name}" must be {wanted}.')
            if scope.properties[name].type is Type.ENTITY and value and value not in self._directory.entities:
                fail(
                    f'"{name}" names no entity: "{value}". {suggestion(str(value), self._directory.entities)}'
                )
        if direction.brain == root:
            fail(f'"{root}" is their own brain. Give the task another, or only a goal.')
        if direction.goal or "goal" in direction.properties:
            scope.written.add("goal")
        state = task_state(brain, direction) if direction.level == "task" else direction.state
        own = {
            stack.state.name: index
            for index, stack in enumerate(self._directory.stacks)
            if stack.root == root and not stack.depth and stack.state.is_task == (direction.level == "task")
        }
        if state and state not in own:
            fail(f'the brain "{root}" has no state "{state}". {suggestion(state, own)}')
        return own.get(state or "", NONE)

    def strict_chooser(self, label: str, selection: Selection) -> Chooser:
        """Raises an error instead of listing it."""
        known = len(self.problems)
        chooser = self._chooser(label, selection)
        for problem in [each for each in self.problems[known:] if each.is_error]:
            del self.problems[known:]
            raise BrainError(problem)
        return chooser

    def _chooser(self, label: str, selection: Selection) -> Chooser:
        scene = self._scene
        for agent in selection.agents:
            index = self._directory.emitters.get(agent.emitter)
            if index is None or 0 < scene.emitters[index].count <= agent.number:
                self._doubt(label, f'there is no agent "{agent}", unless it is spawned. Choose another.')
        where = functools.partial(compile_condition, terms=[])
        return Chooser(
            selection,
            np.isin(np.arange(len(scene.emitters)), emitters_of(scene, selection)),
            self._script(selection.where, label, "where", selection, where) if selection.where else None,
        )

    def _source(self, code: str, label: str, part: str) -> Source:
        part = part and f", {part}"
        return Source(code, None, None, label + part, (self._ids.get(label, label) + part,))

    def _script(
        self,
        code: str,
        label: str,
        part: str,
        selection: Selection,
        compile_code: Callable[[Source, Scope], Any] = compile_activity,
    ) -> Script:
        source = self._source(code, label, part)
        compiled = self._by_brain(
            source.place.part, selection, lambda root: compile_code(source, self._scopes[root])
        )
        brains = np.array([emitter.brain for emitter in self._scene.emitters], object)
        return Script([(brains == root, run) for root, run in compiled.items() if run])

    def _by_brain(self, label: str, selection: Selection, make: Callable[[str], Found]) -> dict[str, Found]:
        """It is an error only if it suits none of the brains: a zone may hold a ball among the fans."""
        found, faults = {}, {}
        for root in dict.fromkeys(
            self._scene.emitters[index].brain for index in emitters_of(self._scene, selection)
        ):
            try:
                found[root] = make(root)
            except BrainError as error:
                faults[root] = error.problem
        if faults and not found:
            self.problems.append(next(iter(faults.values())))
        elif selection.agents or set(selection.groups) - {"agents"}:
            for root, fault in faults.items():
                message = f'{fault.message} Agents with the brain "{root}" are left out.'
                self.problems.append(fault._replace(message=message, is_error=False))
        return found

    def _check_time(self, label: str, first: int, last: int) -> None:
        scene = self._scene
        if (
            tick_at(scene.time_of(last)) < tick_at(-scene.preroll)
            or first >= scene.first_frame + scene.frames
        ):
            self._doubt(
                label, f"frame {first} is outside the shot, so nothing happens. Move it into the frame range."
            )

    def _doubt(self, label: str, fault: str) -> None:
        self.problems.append(Problem(None, None, fault, label, is_error=False))
