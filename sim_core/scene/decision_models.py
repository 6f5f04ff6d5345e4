"""What a brain can have besides states and transitions. Its goals and behaviours are states too.

An *amount* is code that gives a number. Files may write a plain number for it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

from ..base.values import Range

STATES, GOALS, FUZZY = BRAIN_KINDS = ("states", "goals", "fuzzy")
IDLE = "idle"  # the state of whoever has no goal or behaviour
DEFEATED = "defeated"  # the goal of whoever is killed, where its brain has one

GO_TO, FLEE_FROM, FIGHT, KILL, WANDER = ACTIONS = ("go_to", "flee_from", "fight", "kill", "wander")
ONE_CYCLE, UNTIL_ACHIEVED, UNTIL_SETTLED, DELETION_RULE = POLICIES = (
    "one_cycle",
    "until_achieved",
    "until_achieved_or_failed",
    "deletion_rule",
)
NORMAL, OPPORTUNE, SIMULTANEOUS = BEHAVIOUR_TYPES = ("normal", "opportune", "simultaneous")
OPERATORS = ("product", "min", "mean")
RESUMPTIONS = ("step", "start", "never")
SELECTIONS = ("roulette", "tournament")

Place: TypeAlias = tuple[float, ...] | None  # in the editor
Membership: TypeAlias = tuple[tuple[float, float], ...]  # corners from left to right; it holds its ends


@dataclass(frozen=True)
class Trigger:
    every: float  # seconds; 0 for each tick
    do: str
    at: Place


@dataclass(frozen=True)
class Goal:
    """What makes a state one. Where no condition is given, its action's counts."""

    action: str | None
    achieved: tuple[str, ...]
    failed: tuple[str, ...]


@dataclass(frozen=True)
class Rule:
    goal: str
    when: tuple[str, ...]
    target: str
    priority: str
    lifetime: str  # seconds
    speed: str
    do: str  # on each tick that its goal is executed
    then: str  # once that is achieved
    delete_when: tuple[str, ...]
    enabled: bool
    note: str
    at: Place


@dataclass(frozen=True)
class Agenda:
    policy: str
    queue: int
    rules: tuple[Rule, ...]


@dataclass(frozen=True)
class Input:
    value: str
    on: tuple[str, ...]  # unless all hold, the sensor is off
    range: Range
    terms: Mapping[str, Membership]
    at: Place
    id: str  # what its random numbers go by; empty for its name


@dataclass(frozen=True)
class Output:
    """A first-level decision element."""

    range: Range
    terms: Mapping[str, Membership]
    threshold: float
    default: float  # while no rule fires
    at: Place
    id: str  # that of its property


@dataclass(frozen=True)
class FuzzyRule:
    when: str
    then: str
    weight: float
    enabled: bool


@dataclass(frozen=True)
class Expert:
    every: str  # seconds between perception loops
    inputs: Mapping[str, Input]
    outputs: Mapping[str, Output]
    rules: tuple[FuzzyRule, ...]


@dataclass(frozen=True)
class Ending:
    """Of a behaviour's step: whichever comes first."""

    until: tuple[str, ...]
    seconds: str


@dataclass(frozen=True)
class Behaviour:
    name: str
    type: str
    steps: tuple[str, ...]  # states: the one of its own name, or several such as "feed/chew"
    preconditions: tuple[str, ...]
    when: tuple[str, ...]
    priority: str
    goals: tuple[str, ...]  # that it fulfils
    raises: tuple[str, ...]  # the goals that it puts on the list while it is active
    inhibits: Mapping[str, float]
    emergency: bool
    alongside: tuple[str, ...]  # of a simultaneous one; with none, all
    resume: str
    rest: float  # seconds before it can begin again
    note: str  # this and the next two: of one with steps
    at: Place
    id: str


@dataclass(frozen=True)
class Selector:
    operator: str
    inhibition: str  # how a column of the matrix is combined
    persistence: str
    hesitation: float  # seconds in which one change of mind is forgotten
    stack: int
    goals: Mapping[str, float]
    motivations: tuple[str, ...]
    behaviours: tuple[Behaviour, ...]


@dataclass(frozen=True)
class Gene:
    range: Range
    bits: int
    id: str = ""  # that of its property


@dataclass(frozen=True)
class Evolution:
    genes: Mapping[str, Gene]
    fitness: str
    every: float  # seconds between generations
    selection: str
    crossover: float
    mutation: float  # of each bit
    elite: int
