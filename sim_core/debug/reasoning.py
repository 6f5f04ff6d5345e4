"""What the debugger shows of a mind: one agent's recorded fields, in words and numbers."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from ..base.arrays import Floats
from ..base.clock import DT, TICK_RATE
from ..brains.common.memory_layout import BEGAN, Layout
from ..brains.fuzzy import behaviour_selection
from ..brains.fuzzy.memberships import degree_of
from ..brains.goal_rules import goal_brain
from ..brains.goal_rules import goal_queue as queue
from ..scene.brain import Brain
from ..scene.decision_models import ONE_CYCLE, Agenda, Expert, Selector

_ENDS = {
    goal_brain.ACHIEVED: "achieved",
    goal_brain.FAILED: "failed",
    goal_brain.DELETED: "deleted by its rule",
}
_REASONS = {
    behaviour_selection.STRONGEST: "It has the highest activation.",
    behaviour_selection.PERSISTED: "Another is higher, but not by enough to change its mind.",
    behaviour_selection.EMERGENCY: "It is an emergency.",
    behaviour_selection.OPPORTUNITY: "It is an opportunity that outweighs the normal behaviour.",
    behaviour_selection.RESUMED: "It was interrupted, and is taken up again.",
    behaviour_selection.UNFINISHED: "It is an opportunity that is not over yet.",
    behaviour_selection.NOTHING_ACTIVE: "No behaviour is active.",
}


class QueuedGoal(NamedTuple):
    rule: int  # from 1
    goal: str
    target: str | None
    priority: float
    speed: float
    copies: int = 1
    seconds_left: float | None = None  # of the last copy; None where goals do not expire


class EndedGoal(NamedTuple):
    rule: int
    goal: str
    how: str
    seconds_ago: float


class Reading(NamedTuple):
    value: float | None  # None: the sensor is off
    degrees: dict[str, float]  # by term


class Weighed(NamedTuple):
    name: str
    activation: float  # 0 unless it is active
    elements: float  # the mean of its preconditions
    fulfilment: float
    inhibition: float
    priority: float


@dataclass(frozen=True)
class Reasoning:
    """Of one brain. What it does not have is empty."""

    brain: str
    executing: QueuedGoal | None = None
    rivals: int = 0  # others of that priority, which lost the draw
    queue: tuple[QueuedGoal, ...] = ()  # the highest first
    ended: EndedGoal | None = None  # the latest
    inputs: tuple[tuple[str, Reading], ...] = ()
    strengths: tuple[float, ...] = ()  # of each fuzzy rule
    behaviours: tuple[Weighed, ...] = ()  # the highest first
    why: str = ""
    interrupted: tuple[str, ...] = ()  # states; the latest first
    alongside: tuple[str, ...] = ()
    hesitations: tuple[tuple[str, str, float], ...] = ()


def reasoning_in(
    brain: Brain, layout: Layout, mind: Floats, tick: int, name_of: Callable[[int], str | None]
) -> Reasoning:
    own = [float(str(value)) for value in mind]  # without the noise of its 32 bits
    parts: dict[str, object] = {}
    if brain.agenda:
        parts |= _of_goals(brain.agenda, own[layout.chooser :], tick, name_of)
    if brain.expert:
        parts |= _of_expert(brain.expert, own[layout.inputs : layout.factors])
    if brain.selector:
        parts |= _of_selection(brain, brain.selector, layout, own, tick - own[layout.start + BEGAN])
    return Reasoning(brain.name, **parts)  # type: ignore[arg-type]


def _of_goals(
    rules: Agenda, own: list[float], tick: int, name_of: Callable[[int], str | None]
) -> dict[str, object]:
    def goal_at(start: int) -> QueuedGoal:
        number, target, priority, speed = own[start : start + queue.SPEED + 1]
        return QueuedGoal(
            int(number), rules.rules[int(number) - 1].goal, name_of(int(target)), priority, speed
        )

    waiting = []
    for start in map(queue.width_of, range(int(own[queue.LENGTH]))):
        copies = int(own[start + queue.COUNT])
        left = (own[start + queue.EXPIRY] + copies - 1 - tick) * DT if rules.policy == ONE_CYCLE else None
        waiting += [goal_at(start)._replace(copies=copies, seconds_left=left)] * (copies > 0)
    ended, is_executing = int(own[queue.ENDED_RULE]), own[queue.RULE] > 0
    return {
        "executing": goal_at(0) if is_executing else None,
        "rivals": int(own[queue.RIVALS]) * is_executing,
        "queue": tuple(sorted(waiting, key=lambda goal: -goal.priority)),
        "ended": EndedGoal(
            ended,
            rules.rules[ended - 1].goal,
            _ENDS[int(own[queue.ENDED_HOW])],
            (tick - own[queue.ENDED_AT]) * DT,
        )
        if ended
        else None,
    }


def _of_expert(expert: Expert, own: list[float]) -> dict[str, object]:
    readings = (
        Reading(None, dict.fromkeys(each.terms, 0.0))
        if math.isnan(value)
        else Reading(value, {term: degree_of(corners, value) for term, corners in each.terms.items()})
        for each, value in zip(expert.inputs.values(), own, strict=False)
    )
    return {
        "inputs": tuple(zip(expert.inputs, readings, strict=True)),
        "strengths": tuple(own[len(expert.inputs) :]),
    }


def _of_selection(
    brain: Brain, selector: Selector, layout: Layout, own: list[float], age: float
) -> dict[str, object]:
    names = [each.name for each in selector.behaviours]
    places, weighed = behaviour_selection.places_of(layout.chooser, len(names), selector.stack), []
    for index, name in enumerate(names):
        *factors, activation = own[layout.factors + index * behaviour_selection.FACTORS :][
            : behaviour_selection.FACTORS
        ]
        weighed.append(Weighed(name, activation, *factors))
    stack = own[places.stack : places.stack + 2 * int(own[places.height]) : 2]
    return {
        "behaviours": tuple(sorted(weighed, key=lambda each: -each.activation)),
        "why": _REASONS.get(int(own[places.why]), ""),
        "interrupted": tuple(brain.states[int(state)].name for state in reversed(stack)),
        "alongside": tuple(name for index, name in enumerate(names) if own[places.beside + index]),
        "hesitations": tuple(
            (names[one], names[other], left / (selector.hesitation * TICK_RATE))
            for one, other in itertools.combinations(range(len(names)), 2)
            if selector.hesitation
            and (left := own[places.hesitations + behaviour_selection.pair_of(one, other)] - age) > 0
        ),
    }
