"""Checks a scene's brains and its entities' code, and compiles them."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from ...agents.entity_index import EntityIndex
from ...agents.traces import brain_memory_columns, trace_column
from ...base import limits
from ...base.arrays import Ints
from ...base.errors import BrainError, Problem
from ...base.values import Type
from ...environment.decks.parking import parked
from ...features.library import current_registry
from ...language.call import CallSite
from ...language.function_calls import control_activity
from ...language.scope import Evaluator, Scope
from ...language.source import CodeSource
from ...language.statements import Activity, compile_activity
from ...recording.channels import stored_blend
from ...scene.brain import State
from ...scene.model import Scene
from ...scene.sub_brains import body_of, brain_hierarchy, senses_of
from ..common.compiler import BrainCompiler
from ..common.tasks import runnable_scene
from ..cues.compiled_cues import CompiledCues
from ..cues.keyed_properties import keyed_problems
from ..decision.decider import Decider
from ..decision.memory_allocation import memory_layouts, memory_width
from ..goal_rules.goal_brain import GoalChooser
from .checks import clip_problems, family_problems, misplaced_keys, structure_problems


@dataclass(frozen=True)
class CompiledTransition:
    """A transition, ready to run."""

    index: int  # among all compiled transitions
    brain: str
    state: str
    number: int  # among its state's transitions, from 1
    to: int  # how many states further down its brain it leads
    conditions: list[Evaluator]
    terms: list[tuple[str, Type]]  # the parts of its conditions whose values explain it
    do: Activity | None
    site: CallSite
    blend: float  # seconds, or 0 if it has none of its own


@dataclass(frozen=True)
class CompiledState:
    """A state, ready to run."""

    enter: Activity | None
    perform: Activity | None
    leave: Activity | None
    # Transitions grouped by priority, the highest first: tested on every tick, or when a called brain stops.
    tiers: list[list[CompiledTransition]]
    tiers_on_return: list[list[CompiledTransition]]


class CompiledBrains:
    def __init__(self, scene: Scene, *, debug: bool = False) -> None:
        """Errors in code are collected in `problems`. The brains can run only if there is none."""
        scene = parked(runnable_scene(scene))
        self._registry = registry = current_registry()
        control_properties = {name: kind.properties for name, kind in registry.controls.items()}
        self.entity_index = entity_index = EntityIndex(scene, control_properties)
        self.problems = [Problem(None, None, failure, is_error=False) for failure in registry.failures]
        self.states: list[CompiledState] = []
        self.transitions: list[CompiledTransition] = []
        self.deciders: dict[tuple[str, str], Decider] = {}  # by root and brain
        self.records_memory = debug and _can_explain(scene)
        roots = entity_index.roots
        widths = [memory_width(scene.brains, root, is_explained=self.records_memory) for root in roots]
        entity_index.brain_memory_width = -(-max(widths) // 3) * 3
        self.entity_activities: list[tuple[Activity, Ints]] = []  # (code, the static entities that run it)
        self.start_activities: list[tuple[Activity, Ints]] = []  # those that also run before any tick
        self._state_index: dict[tuple[str, str, str], int] = {}
        self._used = {brain.name for root in roots for brain in brain_hierarchy(scene.brains, root)}
        called = {name for brain in scene.brains.values() for name in brain.calls}
        unused = [name for name in scene.brains if name not in called and name not in roots]
        scopes = {root: self._add_family(root) for root in (*roots, *unused)}
        entity_scopes = self._add_entity_code()
        self.cues = CompiledCues(entity_index, registry, scopes)
        self.problems += [*self.cues.problems, *keyed_problems(entity_index)]
        self.problems += [*structure_problems(scene.brains, registry), *clip_problems(scene)]
        self.problems += [*entity_index.reference_problems(self._used), *misplaced_keys(scene)]
        all_scopes = *scopes.values(), *entity_scopes, self.cues.world_scope
        if not any(".goal" in scope.written for scope in all_scopes):
            self._check_goals(scopes)
        self.traces: dict[str, list[int]] = {}  # the emitters that fill each of the debugger's columns
        for index, emitter in enumerate(scene.emitters):
            width = memory_width(scene.brains, emitter.brain, is_explained=True) * self.records_memory
            traced = map(trace_column, sorted(scopes[emitter.brain].traced))
            for column in (*traced, *brain_memory_columns(width)):
                self.traces.setdefault(column, []).append(index)
        self.problems = sorted(dict.fromkeys(self.problems), key=lambda problem: not problem.is_error)
        keys = ((stack.root, stack.brain.name, stack.state.name) for stack in entity_index.stacks)
        self.state_of_stack = np.array([self._state_index[key] for key in keys])

    def _add_family(self, root: str) -> Scope:
        """Compiles a root brain with all that it calls, which can use their callers' properties."""
        brains = self.entity_index.scene.brains
        properties, senses = self.entity_index.properties_of_brain(root), senses_of(brains, root)
        scope = Scope(self.entity_index, self._registry, properties, True, (body_of(brains, root), *senses))
        self.problems += family_problems(brains, root)
        layouts = memory_layouts(brains, root, is_explained=self.records_memory)
        for brain in (family := brain_hierarchy(brains, root)):
            compiler = BrainCompiler(brain, family, scope, self.problems, brain.name in self._used)
            chooser = None
            if brain.name in layouts:
                self.deciders[root, brain.name] = decider = Decider(compiler, layouts[brain.name])
                chooser = decider.chooser
            for index, state in enumerate(brain.states):
                self._state_index[root, brain.name, state.name] = len(self.states)
                compiled = self._compile_state(compiler, state)
                if isinstance(chooser, GoalChooser) and not state.is_task:
                    perform = chooser.wrap_perform(index, compiled.perform)
                    compiled = dataclasses.replace(compiled, perform=perform)
                self.states.append(compiled)
        return scope

    def _compile_state(self, compiler: BrainCompiler, state: State) -> CompiledState:
        enter, perform, leave = compiler.state_activities(state)
        brain, transitions, interrupts = compiler.brain, [], []
        names = [other.name for other in brain.states] if state.transitions else []
        for number, written in enumerate(state.transitions, start=1):
            part = f"transition {number}"
            terms: list[tuple[str, Type]] = []
            conditions = compiler.conditions(written.when, state.name, part, terms)
            transition = CompiledTransition(
                index=len(self.transitions),
                brain=brain.name,
                state=state.name,
                number=number,
                to=names.index(written.to) - names.index(state.name),
                conditions=conditions,
                terms=terms,
                do=compiler.activity(written.do, state.name, f"{part}, do"),
                site=compiler.transition_site(state.name, number),
                blend=stored_blend(written.blend),
            )
            self.transitions.append(transition)
            transitions.append((written.priority, transition))
            if written.interrupt or not state.brain:
                interrupts.append(transitions[-1])
        return CompiledState(enter, perform, leave, _by_priority(interrupts), _by_priority(transitions))

    def _add_entity_code(self) -> list[Scope]:
        """Compiles the static entities' code. Entities that are alike share one run of it."""
        entity_index, scopes = self.entity_index, []
        kinds: dict[str, list[int]] = {}
        alike: dict[tuple[object, ...], list[int]] = {}
        for row, entity in enumerate(entity_index.static_entities):
            if entity.kind:
                kinds.setdefault(entity.kind, []).append(row)
            if entity.perform:
                types = frozenset((name, prop.type, prop.choices) for name, prop in entity.properties.items())
                alike.setdefault((entity.perform, types), []).append(row)
        for name, rows in kinds.items():
            self.entity_activities.append((control_activity(self._registry.controls[name]), np.array(rows)))
            self.start_activities += self.entity_activities[-1:] * self._registry.controls[name].runs_at_start
        for rows in alike.values():
            entity = entity_index.static_entities[rows[0]]
            owner = "The world" if rows == [entity_index.world] else f'Entity "{entity.name}"'
            owner += f" and {len(rows) - 1:,} like it" if len(rows) > 1 else ""
            scopes.append(Scope(entity_index, self._registry, entity.properties, is_agent=False))
            source = CodeSource(entity.perform, None, None, f"{owner}, perform")
            try:
                if activity := compile_activity(source, scopes[-1]):
                    self.entity_activities.append((activity, np.array(rows)))
            except BrainError as error:
                self.problems.append(error.problem)
        return scopes

    def _check_goals(self, scopes: dict[str, Scope]) -> None:
        """Reports emitters with no goal whose brain reads `goal` and never sets it."""
        for emitter in self.entity_index.scene.emitters:
            scope, (kind, first) = scopes[emitter.brain], self.entity_index.starting_values(emitter)["goal"]
            if kind is Type.ENTITY and "goal" in scope.read - scope.written and not (emitter.goals or first):
                fault = f'Emitter "{emitter.name}" has no goal, which its brain "{emitter.brain}" needs.'
                self.problems.append(Problem(None, None, f"{fault} Choose a target as its goal."))


def _can_explain(scene: Scene) -> bool:
    """Returns whether the debugger's record of all brain memory stays within its limit."""
    brains, emitters = scene.brains, scene.emitters
    widths = (emitter.count * memory_width(brains, emitter.brain, is_explained=True) for emitter in emitters)
    return sum(widths) * scene.frames <= limits.EXPLAINED_NUMBERS


def _by_priority(transitions: list[tuple[float, CompiledTransition]]) -> list[list[CompiledTransition]]:
    """Groups transitions by priority, the highest first."""
    priorities = sorted({priority for priority, _ in transitions}, reverse=True)
    return [[transition for priority, transition in transitions if priority == tier] for tier in priorities]
