"""The frozen model of a brain, its states and their transitions."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..base import limits
from ..base.values import Property
from . import decision_models as models
from .bodies_and_senses import WALKER
from .settings import Unit, setting


@dataclass(frozen=True, kw_only=True)
class Transition:
    to: str
    when: tuple[str, ...]  # all must hold
    priority: float = setting(
        1, "Priority", "Of the transitions that hold, the highest is taken; a tie is drawn by the seed"
    )
    do: str
    interrupt: bool = setting(
        False, "Interrupt", "Test it while the sub-brain runs, instead of waiting until that has stopped"
    )
    blend: float | None = setting(
        None,
        "Blend",
        "How long the change of clip takes when agents take this transition. 0 is a cut",
        low=0,
        high=limits.BLEND_SECONDS,
        unit=Unit.SECONDS,
    )


@dataclass(frozen=True)
class State:
    """A state of a state machine, a goal, a behaviour or a step."""

    name: str
    enter: str
    perform: str
    leave: str
    clip: str | None
    gesture: str | None  # a clip for the upper body alone
    brain: str | None  # the sub-brain that a meta state calls
    stop: bool
    transitions: tuple[Transition, ...]
    note: str
    at: tuple[float, ...] | None  # its node's location in the editor
    is_task: bool = False  # only a direction leads here; see brains/common/tasks.py
    goal: models.Goal | None = None
    ending: models.Ending | None = None  # only a behaviour or a step has one
    id: str = ""  # seeds its random numbers; if empty, its name does
    blend: float | None = setting(
        None,
        "Blend",
        "How long the change of clip takes when agents come here, unless their transition says. 0 is a cut",
        low=0,
        high=limits.BLEND_SECONDS,
        unit=Unit.SECONDS,
    )

    @property
    def has_blends(self) -> bool:
        """Whether it or any of its transitions has a Blend of its own."""
        return self.blend is not None or any(each.blend is not None for each in self.transitions)


@dataclass(frozen=True)
class Brain:
    name: str
    start: str
    properties: Mapping[str, Property]  # each agent has its own
    shared: Mapping[str, Property]  # one value for the whole brain
    states: tuple[State, ...]
    note: str
    is_preset: bool = False
    body: str = WALKER
    senses: tuple[str, ...] = ()
    triggers: tuple[models.Trigger, ...] = ()
    expert: models.ExpertSystem | None = None
    evolution: models.Evolution | None = None
    agenda: models.Agenda | None = None  # this or the selector chooses the state, in place of transitions
    selector: models.BehaviourSelector | None = None

    @property
    def kind(self) -> str:
        """Names the brain's decision model: goal rules, fuzzy behaviours or a state machine."""
        return models.GOALS if self.agenda else models.FUZZY if self.selector else models.STATES

    @property
    def calls(self) -> set[str]:
        """Returns the names of the brains that its meta states call."""
        return {state.brain for state in self.states if state.brain}

    def state_ids(self) -> dict[str, str]:
        """Maps the name of each state and behaviour to its id. A step's id begins with its behaviour's."""
        behaviours = self.selector.behaviours if self.selector else ()
        ids = {entry.name: entry.id or entry.name for entry in behaviours}
        for state in self.states:
            behaviour, slash, name = state.name.rpartition("/")
            ids[state.name] = ids.get(behaviour, "") + slash + (state.id or name)
        return ids
