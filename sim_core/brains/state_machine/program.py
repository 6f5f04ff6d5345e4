"""Checks a scene's brains and its entities' code, and compiles them."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from ...agents.entity_index import Directory
from ...agents.traces import mind_traces, trace_of
from ...base import limits
from ...base.arrays import Ints
from ...base.errors import BrainError, Problem
from ...base.values import Type
from ...features.library import current_registry
from ...language.call import Site
from ...language.calls import performed
from ...language.scope import Reader, Scope
from ...language.source import Source
from ...language.statements import Activity, compile_activity
from ...scene.brain import State
from ...scene.model import Scene
from ...scene.sub_brains import body_of, family_of, senses_of
from ..common.compiler import Compiler
from ..common.tasks import as_run
from ..cues.compiled_cues import Cues
from ..cues.keyed_properties import keyed_problems
from ..decision.decider import Mind
from ..decision.memory_allocation import layouts_of, width_of
from .checks import clip_problems, family_problems, misplaced_keys, structure_problems


@dataclass(frozen=True)
class Way:
    """A transition, ready to run."""

    index: int  # among all compiled transitions
    brain: str
    state: str
    number: int  # among its state's transitions, from 1
    to: int  # how many states further down its brain it leads
    conditions: list[Reader]
    terms: list[tuple[str, Type]]  # the parts of its conditions whose values explain it
    do: Activity | None
    site: Site


@dataclass(frozen=True)
class Step:
    """A state, ready to run."""

    enter: Activity | None
    perform: Activity | None
    leave: Activity | None
    # Transitions grouped by priority, the highest first: tested on every tick, or when a called brain stops.
    ranks: list[list[Way]]
    ranks_on_return: list[list[Way]]


class Program:
    def __init__(self, scene: Scene, *, debug: bool = False) -> None:
        """Errors in code are collected in `problems`. The brains can run only if there is none."""
        scene = as_run(scene)
        self._registry = registry = current_registry()
        control_properties = {name: kind.properties for name, kind in registry.controls.items()}
        self.directory = entity_index = Directory(scene, control_properties)
        self.problems = [Problem(None, None, failure, is_error=False) for failure in registry.failures]
        self.steps: list[Step] = []
        self.ways: list[Way] = []
        self.minds: dict[tuple[str, str], Mind] = {}  # by root and brain
        self.explains_minds = debug and _can_explain(scene)
        widths = [
            width_of(scene.brains, root, is_explained=self.explains_minds) for root in entity_index.roots
        ]
        entity_index.mind_width = -(-max(widths) // 3) * 3
        self.chores: list[tuple[Activity, Ints]] = []  # (code, the static entities that run it)
        self.first_chores: list[tuple[Activity, Ints]] = []  # those that also run before any tick
        self._state_index: dict[tuple[str, str, str], int] = {}
        self._used = {brain.name for root in entity_index.roots for brain in family_of(scene.brains, root)}
        called = {name for brain in scene.brains.values() for name in brain.calls}
        unused = [name for name in scene.brains if name not in called and name not in entity_index.roots]
        scopes = {root: self._add_family(root) for root in (*entity_index.roots, *unused)}
        entity_scopes = self._add_entity_code()
        self.cues = Cues(entity_index, registry, scopes)
        self.problems += [*self.cues.problems, *keyed_problems(entity_index)]
        self.problems += [*structure_problems(scene.brains, registry), *clip_problems(scene)]
        self.problems += [*entity_index.reference_problems(self._used), *misplaced_keys(scene)]
        all_scopes = *scopes.values(), *entity_scopes, self.cues.world_scope
        if not any(".goal" in scope.written for scope in all_scopes):
            self._check_goals(scopes)
        self.traces: dict[str, list[int]] = {}  # the emitters that fill each of the debugger's columns
        for index, emitter in enumerate(scene.emitters):
            width = width_of(scene.brains, emitter.brain, is_explained=True) * self.explains_minds
            for column in (*map(trace_of, sorted(scopes[emitter.brain].traced)), *mind_traces(width)):
                self.traces.setdefault(column, []).append(index)
        self.problems = sorted(dict.fromkeys(self.problems), key=lambda problem: not problem.is_error)
        keys = ((stack.root, stack.brain.name, stack.state.name) for stack in entity_index.stacks)
        self.step_of_stack = np.array([self._state_index[key] for key in keys])

    def _add_family(self, root: str) -> Scope:
        """Compiles a root brain with all that it calls, which can use their callers' properties."""
        brains = self.directory.scene.brains
        properties, senses = self.directory.properties_under(root), senses_of(brains, root)
        scope = Scope(self.directory, self._registry, properties, True, (body_of(brains, root), *senses))
        self.problems += family_problems(brains, root)
        layouts = layouts_of(brains, root, is_explained=self.explains_minds)
        for brain in (family := family_of(brains, root)):
            compiler, chooser = Compiler(brain, family, scope, self.problems, brain.name in self._used), None
            if brain.name in layouts:
                self.minds[root, brain.name] = decider = Mind(compiler, layouts[brain.name])
                chooser = decider.chooser
            for index, state in enumerate(brain.states):
                self._state_index[root, brain.name, state.name] = len(self.steps)
                compiled = self._compile_state(compiler, state)
                if chooser and not state.is_task:
                    perform = chooser.performing(index, compiled.perform)
                    compiled = dataclasses.replace(compiled, perform=perform)
                self.steps.append(compiled)
        return scope

    def _compile_state(self, compiler: Compiler, state: State) -> Step:
        enter, perform, leave = compiler.state_activities(state)
        brain, transitions, interrupts = compiler.brain, [], []
        names = [other.name for other in brain.states] if state.transitions else []
        for number, written in enumerate(state.transitions, start=1):
            part = f"transition {number}"
            terms: list[tuple[str, Type]] = []
            conditions = compiler.conditions(written.when, state.name, part, terms)
            transition = Way(
                index=len(self.ways),
                brain=brain.name,
                state=state.name,
                number=number,
                to=names.index(written.to) - names.index(state.name),
                conditions=conditions,
                terms=terms,
                do=compiler.activity(written.do, state.name, f"{part}, do"),
                site=compiler.transition_site(state.name, number),
            )
            self.ways.append(transition)
            transitions.append((written.priority, transition))
            if written.interrupt or not state.brain:
                interrupts.append(transitions[-1])
        return Step(enter, perform, leave, _by_priority(interrupts), _by_priority(transitions))

    def _add_entity_code(self) -> list[Scope]:
        """Compiles the static entities' code. Entities that are alike share one run of it."""
        entity_index, scopes = self.directory, []
        kinds: dict[str, list[int]] = {}
        alike: dict[tuple[object, ...], list[int]] = {}
        for row, entity in enumerate(entity_index.fixtures):
            if entity.kind:
                kinds.setdefault(entity.kind, []).append(row)
            if entity.perform:
                types = frozenset((name, prop.type, prop.choices) for name, prop in entity.properties.items())
                alike.setdefault((entity.perform, types), []).append(row)
        for name, rows in kinds.items():
            self.chores.append((performed(self._registry.controls[name]), np.array(rows)))
            self.first_chores += self.chores[-1:] * self._registry.controls[name].runs_at_start
        for rows in alike.values():
            entity = entity_index.fixtures[rows[0]]
            owner = "The world" if rows == [entity_index.world] else f'Entity "{entity.name}"'
            owner += f" and {len(rows) - 1:,} like it" if len(rows) > 1 else ""
            scopes.append(Scope(entity_index, self._registry, entity.properties, is_agent=False))
            source = Source(entity.perform, None, None, f"{owner}, perform")
            try:
                if activity := compile_activity(source, scopes[-1]):
                    self.chores.append((activity, np.array(rows)))
            except BrainError as error:
                self.problems.append(error.problem)
        return scopes

    def _check_goals(self, scopes: dict[str, Scope]) -> None:
        """Reports emitters with no goal whose brain reads `goal` and never sets it."""
        for emitter in self.directory.scene.emitters:
            scope, (kind, first) = scopes[emitter.brain], self.directory.values_of(emitter)["goal"]
            if kind is Type.ENTITY and "goal" in scope.read - scope.written and not (emitter.goals or first):
                fault = f'Emitter "{emitter.name}" has no goal, which its brain "{emitter.brain}" needs.'
                self.problems.append(Problem(None, None, f"{fault} Choose a target as its goal."))


def _can_explain(scene: Scene) -> bool:
    """Returns whether the debugger's record of all brain memory stays within its limit."""
    brains, emitters = scene.brains, scene.emitters
    widths = (emitter.count * width_of(brains, emitter.brain, is_explained=True) for emitter in emitters)
    return sum(widths) * scene.frames <= limits.EXPLAINED_NUMBERS


def _by_priority(transitions: list[tuple[float, Way]]) -> list[list[Way]]:
    """Groups transitions by priority, the highest first."""
    priorities = sorted({priority for priority, _ in transitions}, reverse=True)
    return [[transition for priority, transition in transitions if priority == tier] for tier in priorities]
