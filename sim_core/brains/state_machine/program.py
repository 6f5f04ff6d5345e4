"""Checks a scene's brains and entities, and compiles them to run."""

import dataclasses
import itertools
from dataclasses import dataclass

import numpy as np

from ...agents.bookkeeping import mind_traces, trace_of
from ...agents.entity_index import Directory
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

    index: int  # in the program's list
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
    # Those of one priority together, the highest first: tested on every tick, or when a called brain stops.
    ranks: list[list[Way]]
    ranks_on_return: list[list[Way]]


class Program:
    def __init__(self, scene: Scene, *, debug: bool = False) -> None:
        """Faults in code are gathered in `problems`; the program can run only if none is an error."""
        scene = as_run(scene)
        self._registry = registry = current_registry()
        self.directory = directory = Directory(
            scene, {name: kind.properties for name, kind in registry.controls.items()}
        )
        self.problems = [Problem(None, None, failure, is_error=False) for failure in registry.failures]
        self.steps: list[Step] = []
        self.ways: list[Way] = []
        self.minds: dict[tuple[str, str], Mind] = {}  # by root and brain
        self.explains_minds = debug and _can_explain(scene)
        widths = [width_of(scene.brains, root, is_explained=self.explains_minds) for root in directory.roots]
        directory.mind_width = -(-max(widths) // 3) * 3
        self.chores: list[tuple[Activity, Ints]] = []  # what fixtures perform, and which
        self.first_chores: list[tuple[Activity, Ints]] = []  # those of them that run before the first tick
        self._step_index: dict[tuple[str, str, str], int] = {}
        self._used = {brain.name for root in directory.roots for brain in family_of(scene.brains, root)}
        called = {name for brain in scene.brains.values() for name in brain.calls}
        spare = [name for name in scene.brains if name not in called and name not in directory.roots]
        scopes = {root: self._add_family(root) for root in (*directory.roots, *spare)}
        fixture_scopes = self._add_chores()
        self.cues = Cues(directory, registry, scopes)
        self.problems += [*self.cues.problems, *keyed_problems(directory)]
        self.problems += [*structure_problems(scene.brains, registry), *clip_problems(scene)]
        self.problems += [*directory.reference_problems(self._used), *misplaced_keys(scene)]
        if not any(
            ".goal" in scope.written for scope in (*scopes.values(), *fixture_scopes, self.cues.world_scope)
        ):
            self._check_goals(scopes)
        self.traces: dict[str, list[int]] = {}  # as the directory's
        for index, emitter in enumerate(scene.emitters):
            for name in sorted(scopes[emitter.brain].traced):
                self.traces.setdefault(trace_of(name), []).append(index)
            width = width_of(scene.brains, emitter.brain, is_explained=True) * self.explains_minds
            for column in mind_traces(width):
                self.traces.setdefault(column, []).append(index)
        self.problems = sorted(dict.fromkeys(self.problems), key=lambda problem: not problem.is_error)
        self.step_of_stack = np.array(
            [self._step_index[stack.root, stack.brain.name, stack.state.name] for stack in directory.stacks]
        )

    def _add_family(self, root: str) -> Scope:
        """A called brain is compiled for each root, since it can use its callers' properties."""
        brains = self.directory.scene.brains
        properties, faculties = self.directory.properties_under(root), senses_of(brains, root)
        scope = Scope(self.directory, self._registry, properties, True, (body_of(brains, root), *faculties))
        self.problems += family_problems(brains, root)
        layouts = layouts_of(brains, root, is_explained=self.explains_minds)
        for brain in (family := family_of(brains, root)):
            compiler, chooser = Compiler(brain, family, scope, self.problems, brain.name in self._used), None
            if brain.name in layouts:
                self.minds[root, brain.name] = mind = Mind(compiler, layouts[brain.name])
                chooser = mind.chooser
            for index, state in enumerate(brain.states):
                self._step_index[root, brain.name, state.name] = len(self.steps)
                step = self._step(compiler, state)
                if chooser and not state.is_task:
                    step = dataclasses.replace(step, perform=chooser.performing(index, step.perform))
                self.steps.append(step)
        return scope

    def _step(self, compiler: Compiler, state: State) -> Step:
        enter, perform, leave = (
            compiler.activity(getattr(state, part), state.name, part)
            for part in ("enter", "perform", "leave")
        )
        brain, ways = compiler.brain, []
        names = [each.name for each in brain.states] if state.transitions else []
        for number, written in enumerate(state.transitions, start=1):
            part = f"transition {number}"
            terms: list[tuple[str, Type]] = []
            conditions = compiler.conditions(written.when, state.name, part, terms)
            way = Way(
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
            self.ways.append(way)
            ways.append((written.priority, written.interrupt or not state.brain, way))
        return Step(enter, perform, leave, _ranked([each for each in ways if each[1]]), _ranked(ways))

    def _add_chores(self) -> list[Scope]:
        """Entities that are alike share one run of their code."""
        directory, scopes = self.directory, []
        kinds: dict[str, list[int]] = {}
        alike: dict[tuple[object, ...], list[int]] = {}
        for row, entity in enumerate(directory.fixtures):
            if entity.kind:
                kinds.setdefault(entity.kind, []).append(row)
            if entity.perform:
                types = frozenset((name, each.type, each.choices) for name, each in entity.properties.items())
                alike.setdefault((entity.perform, types), []).append(row)
        for name, rows in kinds.items():
            self.chores.append((performed(self._registry.controls[name]), np.array(rows)))
            self.first_chores += self.chores[-1:] * self._registry.controls[name].runs_at_start
        for rows in alike.values():
            entity = directory.fixtures[rows[0]]
            owner = "The world" if rows == [directory.world] else f'Entity "{entity.name}"'
            owner += f" and {len(rows) - 1:,} like it" if len(rows) > 1 else ""
            scopes.append(Scope(directory, self._registry, entity.properties, is_agent=False))
            source = Source(entity.perform, None, None, f"{owner}, perform")
            try:
                if activity := compile_activity(source, scopes[-1]):
                    self.chores.append((activity, np.array(rows)))
            except BrainError as error:
                self.problems.append(error.problem)
        return scopes

    def _check_goals(self, scopes: dict[str, Scope]) -> None:
        for emitter in self.directory.scene.emitters:
            scope, (kind, first) = scopes[emitter.brain], self.directory.values_of(emitter)["goal"]
            if kind is Type.ENTITY and "goal" in scope.read - scope.written and not (emitter.goals or first):
                fault = f'Emitter "{emitter.name}" has no goal, which its brain "{emitter.brain}" needs.'
                self.problems.append(Problem(None, None, f"{fault} Choose a target as its goal."))


def _can_explain(scene: Scene) -> bool:
    widths = (each.count * width_of(scene.brains, each.brain, is_explained=True) for each in scene.emitters)
    return sum(widths) * scene.frames <= limits.EXPLAINED_NUMBERS


def _ranked(ways: list[tuple[float, bool, Way]]) -> list[list[Way]]:
    in_order = sorted(ways, key=lambda each: -each[0])
    return [[way for _, _, way in rank] for _, rank in itertools.groupby(in_order, key=lambda each: each[0])]
