"""State machines. Each state runs once a tick, on all the agents that are in it."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .. import chance
from ..arrays import Ints
from ..errors import HanibalError
from ..language.expressions import Names
from ..language.registry import Call, Reader
from ..language.source import Source
from ..language.statements import Activity, compile_activity, compile_condition
from ..scene.model import Brain, Scene, State
from ..world.agents import NONE
from ..world.world import World
from .library import built_in, draw, property_variable


@dataclass(frozen=True)
class RunnableTransition:
    to: int
    when: Reader
    site: int


@dataclass(frozen=True)
class RunnableState:
    name: str
    clip: str | None
    enter: Activity
    perform: Activity
    leave: Activity
    ranks: list[list[RunnableTransition]]  # those of one priority together, the highest first


@dataclass(frozen=True)
class Machines:
    """The states of all the scene's brains in one list, which the agents' `state` column indexes."""

    states: list[RunnableState]
    start_of_emitter: Ints

    def start_newborn(self, world: World) -> None:
        rows = np.flatnonzero(world.agents.state == NONE)
        self._enter(world, rows, self.start_of_emitter[world.agents.emitter[rows]])

    def think(self, world: World) -> None:
        """Perform, test the transitions, leave, enter: at most one change of state a tick."""
        agents = world.agents
        agents.wish[:] = 0
        agents.state_ticks += 1
        for state, rows in list(self._grouped(agents.state, np.arange(len(agents)))):
            state.perform(world, rows)
            following = _following_states(world, state, rows)
            changing = following != NONE
            state.leave(world, rows[changing])
            self._enter(world, rows[changing], following[changing])
        agents.standing = (agents.wish[:, 0] == 0) & (agents.wish[:, 1] == 0)

    def _enter(self, world: World, rows: Ints, states: Ints) -> None:
        world.agents.state[rows] = states
        world.agents.state_ticks[rows] = 0
        for state, entering in self._grouped(states, rows):
            state.enter(world, entering)

    def _grouped(self, states: Ints, rows: Ints) -> Iterator[tuple[RunnableState, Ints]]:
        for index in np.flatnonzero(np.bincount(states)):
            yield self.states[index], rows[states == index]


def _following_states(world: World, state: RunnableState, rows: Ints) -> Ints:
    following = np.full(len(rows), NONE)
    for rank in state.ranks:
        undecided = np.flatnonzero(following == NONE)
        best_draw = np.full(len(rows), -1.0)
        for transition in rank:
            holding = undecided[transition.when(world, rows[undecided])]
            if len(rank) > 1:
                drawn = draw(Call(world, rows[holding], transition.site))
                wins = drawn > best_draw[holding]
                holding = holding[wins]
                best_draw[holding] = drawn[wins]
            following[holding] = transition.to
    return following


def compile_brains(scene: Scene) -> Machines:
    """Checks every brain's code, used or not, and that each emitter gives its brain what it needs."""
    targets = {target.name: index for index, target in enumerate(scene.targets)}
    states: list[RunnableState] = []
    starts: dict[str, int] = {}
    needs_goal: dict[str, bool] = {}
    for brain in scene.brains.values():
        names = _names_for(brain, targets)
        index_of = {state.name: len(states) + number for number, state in enumerate(brain.states)}
        states += [_compile_state(brain, state, names, index_of) for state in brain.states]
        starts[brain.name] = index_of[brain.start]
        needs_goal[brain.name] = "goal" in names.read - names.written
    for emitter in scene.emitters:
        if needs_goal[emitter.brain] and emitter.goal is None:
            raise HanibalError(
                f'Emitter "{emitter.name}" has no goal, which its brain "{emitter.brain}" needs. '
                "Choose a target as its goal."
            )
    return Machines(states, np.array([starts[emitter.brain] for emitter in scene.emitters]))


def _names_for(brain: Brain, targets: dict[str, int]) -> Names:
    registry = built_in()
    for name in sorted(brain.properties.keys() & registry.variables.keys()):
        raise HanibalError(f'Brain "{brain.name}": "{name}" is a built-in name. Rename the property.')
    properties = {name: property_variable(name, default) for name, default in brain.agent_properties.items()}
    return Names(registry.variables | properties, registry.functions, targets)


def _compile_state(brain: Brain, state: State, names: Names, index_of: dict[str, int]) -> RunnableState:
    where = f'Brain "{brain.name}", state "{state.name}"'
    by_priority = sorted(enumerate(state.transitions, start=1), key=lambda pair: -pair[1].priority)
    ranks = [
        [
            RunnableTransition(
                to=index_of[transition.to],
                when=compile_condition(Source(transition.when, f"{where}, transition {number}"), names),
                site=chance.key_of(where, number),
            )
            for number, transition in rank
        ]
        for _, rank in itertools.groupby(by_priority, key=lambda pair: pair[1].priority)
    ]
    return RunnableState(
        name=state.name,
        clip=state.clip,
        enter=compile_activity(Source(state.enter, f"{where}, enter"), names),
        perform=compile_activity(Source(state.perform, f"{where}, perform"), names),
        leave=compile_activity(Source(state.leave, f"{where}, leave"), names),
        ranks=ranks,
    )
