"""A brain, its states and their transitions, as frozen data."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..base.values import Property
from .bodies_and_senses import WALKER
from .decision_models import FUZZY, GOALS, STATES, Agenda, Ending, Evolution, Expert, Goal, Selector, Trigger


@dataclass(frozen=True)
class Transition:
    to: str
    when: tuple[str, ...]  # all must hold
    priority: float
    do: str
    interrupt: bool  # of a meta state: tested while its brain runs, not only once that has stopped


@dataclass(frozen=True)
class State:
    name: str
    enter: str
    perform: str
    leave: str
    clip: str | None
    gesture: str | None  # a clip for the upper body alone
    brain: str | None  # the one that a meta state calls
    stop: bool
    transitions: tuple[Transition, ...]
    note: str
    at: tuple[float, ...] | None  # its place in the editor
    is_task: bool = False  # only a direction leads here; see brains/common/tasks.py
    goal: Goal | None = None
    ending: Ending | None = None  # of a behaviour, or a step of one
    id: str = ""  # what its random numbers go by; empty for its name


@dataclass(frozen=True)
class Brain:
    name: str
    start: str
    properties: Mapping[str, Property]  # each agent has its own
    shared: Mapping[str, Property]  # the brain itself has these
    states: tuple[State, ...]
    note: str
    is_preset: bool = False
    body: str = WALKER
    senses: tuple[str, ...] = ()
    triggers: tuple[Trigger, ...] = ()
    expert: Expert | None = None
    evolution: Evolution | None = None
    agenda: Agenda | None = None  # either of these two chooses its state, in place of transitions
    selector: Selector | None = None

    @property
    def kind(self) -> str:
        return GOALS if self.agenda else FUZZY if self.selector else STATES

    @property
    def calls(self) -> set[str]:
        return {state.brain for state in self.states if state.brain}

    def state_ids(self) -> dict[str, str]:
        """Maps the name of each state and behaviour to its id. A step's id begins with its behaviour's."""
        behaviours = self.selector.behaviours if self.selector else ()
        ids = {each.name: each.id or each.name for each in behaviours}
        for state in self.states:
            behaviour, slash, name = state.name.rpartition("/")
            ids[state.name] = ids.get(behaviour, "") + slash + (state.id or name)
        return ids
