"""The frozen model of goal rules, fuzzy behaviours, the expert system, triggers and evolution.

Goals and behaviours are states too: see brain.py. An *amount* is code that gives a number, and a file may
write a plain number for it. The order of the fields is part of a bake's stored checksum.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

from ..base import limits
from ..base.values import Range
from .settings import Unit, setting

STATES, GOALS, FUZZY = BRAIN_KINDS = ("states", "goals", "fuzzy")
IDLE = "idle"  # the state of an agent that has no goal or behaviour
DEFEATED = "defeated"  # the goal of an agent that is killed, if its brain has one of this name
GO_TO, FLEE_FROM, FIGHT, KILL, WANDER = ACTIONS = ("go_to", "flee_from", "fight", "kill", "wander")

_POLICIES = {
    "one_cycle": "Once it has been executed for a tick, or at the end of its lifetime",
    "until_achieved": "When it is achieved",
    "until_achieved_or_failed": "When it is achieved or has failed",
    "deletion_rule": "The same, or when its rule's Delete If holds",
}
_TYPES = {
    "normal": "The one with the highest activation runs",
    "opportune": "It interrupts a normal one for some seconds",
    "simultaneous": "Its code runs beside another's",
}
_OPERATORS = {"product": "All multiplied", "min": "The lowest", "mean": "Their mean"}
_RESUME_MODES = {"step": "At its step", "start": "From its start", "never": "It is given up"}
_PARENT_SELECTIONS = {"roulette": "In proportion to fitness", "tournament": "The fitter of two"}
ONE_CYCLE, UNTIL_ACHIEVED, UNTIL_ACHIEVED_OR_FAILED, DELETION_RULE = POLICIES = tuple(_POLICIES)
NORMAL, OPPORTUNE, SIMULTANEOUS = BEHAVIOUR_TYPES = tuple(_TYPES)
OPERATORS, RESUME_MODES = tuple(_OPERATORS), tuple(_RESUME_MODES)

NodeLocation: TypeAlias = tuple[float, ...] | None  # in the brain editor; None for the automatic layout
# The (value, degree) of each corner, from left to right. Beyond its ends, the degree stays the same.
Membership: TypeAlias = tuple[tuple[float, float], ...]


def _seconds_setting(default: float, label: str, tooltip: str, low: float = 0) -> float:
    return setting(default, label, tooltip, low=low, high=limits.SECONDS, unit=Unit.SECONDS)


def _amount_setting(
    default: str, label: str, tooltip: str, low: float | None = 0, stored_as: str = ""
) -> str:
    return setting(default, label, tooltip, low=low, unit=Unit.AMOUNT, stored_as=stored_as)


@dataclass(frozen=True, kw_only=True)
class Trigger:
    """Code that runs at intervals, whatever state the agent is in."""

    every: float = _seconds_setting(0, "Every", "The time between two runs. With 0, it runs on each tick")
    do: str
    at: NodeLocation


@dataclass(frozen=True)
class Goal:
    """What a state has if it is a goal. Where a condition is left out, the action's own applies."""

    action: str | None
    achieved: tuple[str, ...]
    failed: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class GoalRule:
    """Puts a goal in the agent's queue when all its conditions hold."""

    goal: str
    when: tuple[str, ...]
    target: str
    priority: str = _amount_setting("1", "Priority", "The goal with the highest is executed", low=None)
    lifetime: str = _amount_setting(
        "0", "Lifetime", "Seconds for which its goal waits, under the policy One Cycle"
    )
    speed: str = _amount_setting("speed", "Speed", "How fast it goes about its goal")
    do: str  # runs on each tick on which its goal is executed
    then: str  # runs once its goal is achieved
    delete_when: tuple[str, ...]
    enabled: bool = setting(True, "On", "Switched off, it never fires")
    note: str
    at: NodeLocation


@dataclass(frozen=True, kw_only=True)
class Agenda:
    """A goal brain's rules, and the settings of the queue that they fill."""

    policy: str = setting(ONE_CYCLE, "Policy", "When a goal leaves the queue", choices=_POLICIES)
    queue: int = setting(8, "Queue", "How many goals it holds", low=1, high=limits.QUEUE)
    rules: tuple[GoalRule, ...]


@dataclass(frozen=True)
class FuzzyInput:
    """A number that fuzzy rules read."""

    value: str
    on: tuple[str, ...]  # unless all these hold, the sensor is off
    range: Range
    terms: Mapping[str, Membership]
    at: NodeLocation
    id: str  # seeds its random numbers; if empty, its name does


@dataclass(frozen=True)
class FuzzyOutput:
    """A property that fuzzy rules conclude: a first-level decision element."""

    range: Range
    terms: Mapping[str, Membership]
    threshold: float
    default: float  # its value while no rule fires
    at: NodeLocation
    id: str  # the id of its property


@dataclass(frozen=True)
class FuzzyRule:
    when: str
    then: str
    weight: float = setting(1, "Weight", "Its strength is multiplied by this", unit=Unit.SHARE)
    enabled: bool = setting(True, "On", "Switched off, it never fires")


@dataclass(frozen=True, kw_only=True)
class ExpertSystem:
    """A fuzzy expert system, whose rules conclude outputs from inputs."""

    every: str = _amount_setting(
        "0", "Perceive Every", "Seconds between two runs of the fuzzy rules", stored_as="perception"
    )
    inputs: Mapping[str, FuzzyInput]
    outputs: Mapping[str, FuzzyOutput]
    rules: tuple[FuzzyRule, ...]


@dataclass(frozen=True)
class Ending:
    """When a behaviour or a step ends: on its conditions or after its time, whichever comes first."""

    until: tuple[str, ...]
    seconds: str = _amount_setting("", "Seconds", "It ends after so long")


@dataclass(frozen=True, kw_only=True)
class Behaviour:
    """How one behaviour of a fuzzy brain competes with the others. What it does is in its states."""

    name: str
    type: str = setting(
        NORMAL, "Type", "How it competes with the others", choices=_TYPES, stored_as="behaviour_type"
    )
    steps: tuple[str, ...]  # its states: the one of its own name, or several such as "feed/chew"
    preconditions: tuple[str, ...]
    when: tuple[str, ...]
    priority: str = _amount_setting("1", "Priority", "One of the four factors of its activation")
    goals: tuple[str, ...]  # the goals that it fulfils
    raises: tuple[str, ...]  # the goals that it puts on the list while it is active
    inhibits: Mapping[str, float]
    emergency: bool = setting(False, "Emergency", "It need not beat the running behaviour by a margin")
    alongside: tuple[str, ...]  # those that a simultaneous one runs beside; if empty, all
    resume: str = setting("step", "Resume", "Where it goes on after an interruption", choices=_RESUME_MODES)
    rest: float = _seconds_setting(0.0, "Rest", "The time after it is over before it can begin again")
    # A behaviour without steps leaves these three to its state.
    note: str
    at: NodeLocation
    id: str


def usual_rest(behaviour_type: str) -> float:
    """Returns the default of a behaviour's `rest`, which is one second for an opportune one."""
    return float(behaviour_type == OPPORTUNE)


@dataclass(frozen=True, kw_only=True)
class BehaviourSelector:
    """A fuzzy brain's behaviours, and the settings by which one of them is selected."""

    operator: str = setting(
        "product",
        "Operator",
        "How elements, fulfilment, inhibition and priority give an activation",
        choices=_OPERATORS,
    )
    inhibition: str = setting(
        "mean", "Inhibition", "How a column of the matrix is combined", choices=_OPERATORS
    )
    persistence: str = _amount_setting(
        "0.3", "Persistence", "The share by which a running behaviour must be beaten"
    )
    hesitation: float = _seconds_setting(
        15.0, "Hesitation", "The time in which one change of mind is forgotten. 0 switches it off"
    )
    stack: int = setting(
        4, "Stack", "How many interrupted behaviours it remembers", low=1, high=limits.BEHAVIOURS
    )
    goals: Mapping[str, float]
    motivations: tuple[str, ...]  # the goals that are always on the list
    behaviours: tuple[Behaviour, ...]


@dataclass(frozen=True)
class Gene:
    range: Range
    bits: int = setting(8, "Bits", "Its part of the chromosome", low=1, high=limits.GENE_BITS)
    id: str = ""  # the id of its property


@dataclass(frozen=True)
class Evolution:
    """The genetic algorithm by which each emitter's agents breed some of their properties."""

    genes: Mapping[str, Gene]
    fitness: str
    every: float = _seconds_setting(5.0, "Every", "The time between generations", low=0.01)
    selection: str = setting("roulette", "Selection", "How parents are chosen", choices=_PARENT_SELECTIONS)
    crossover: float = setting(
        0.7, "Crossover", "The share of children cut from both parents", unit=Unit.SHARE
    )
    mutation: float = setting(0.01, "Mutation", "The chance of each bit to flip", unit=Unit.SHARE)
    elite: int = setting(1, "Elite", "So many of the fittest stay as they are", low=0, high=limits.AGENTS)
