"""Explains a decision for the debugger: one agent's recorded brain memory, in words and numbers."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..base.arrays import Floats
from ..base.clock import DT, TICK_RATE
from ..brains.common.memory_layout import BEGAN, MemoryLayout
from ..brains.fuzzy import behaviour_selection
from ..brains.fuzzy.memberships import degree_of
from ..brains.goal_rules import goal_brain
from ..brains.goal_rules import goal_queue as queue
from ..scene.brain import Brain
from ..scene.decision_models import ONE_CYCLE, Agenda, BehaviourSelector, ExpertSystem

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
    """Why one brain's goal rules, fuzzy rules or behaviours chose as they did. What it lacks is empty."""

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
    brain: Brain, layout: MemoryLayout, memory: Floats, tick: int, name_of: Callable[[int], str | None]
) -> Reasoning:
    """Decodes one brain's part of an agent's brain memory. `name_of` names an entity by its number."""
    fields = [float(str(value)) for value in memory]  # without the noise of its 32 bits
    reasoning = Reasoning(brain.name)
    if brain.selector:
        reasoning = _explain_behaviours(brain, brain.selector, layout, fields, tick)
    if brain.agenda:
        reasoning = _with_goals(reasoning, brain.agenda, fields[layout.chooser :], tick, name_of)
    if brain.expert:
        reasoning = _with_fuzzy_rules(reasoning, brain.expert, fields[layout.inputs : layout.factors])
    return reasoning


def _with_goals(
    reasoning: Reasoning, agenda: Agenda, fields: list[float], tick: int, name_of: Callable[[int], str | None]
) -> Reasoning:
    """Returns the reasoning with the executing, queued and last ended goals, read from brain memory."""

    def goal_at(start: int) -> QueuedGoal:
        number, target, priority, speed = fields[start : start + queue.SPEED + 1]
        goal = agenda.rules[int(number) - 1].goal
        return QueuedGoal(int(number), goal, name_of(int(target)), priority, speed)

    waiting = []
    for start in map(queue.queue_width, range(int(fields[queue.LENGTH]))):
        copies = int(fields[start + queue.COUNT])
        left = (fields[start + queue.EXPIRY] + copies - 1 - tick) * DT if agenda.policy == ONE_CYCLE else None
        waiting += [goal_at(start)._replace(copies=copies, seconds_left=left)] * (copies > 0)
    ended, is_executing = int(fields[queue.ENDED_RULE]), fields[queue.RULE] > 0
    if ended:
        how, seconds_ago = _ENDS[int(fields[queue.ENDED_HOW])], (tick - fields[queue.ENDED_AT]) * DT
        reasoning = replace(reasoning, ended=EndedGoal(ended, agenda.rules[ended - 1].goal, how, seconds_ago))
    return replace(
        reasoning,
        executing=goal_at(0) if is_executing else None,
        rivals=int(fields[queue.RIVALS]) * is_executing,
        queue=tuple(sorted(waiting, key=lambda goal: -goal.priority)),
    )


def _with_fuzzy_rules(reasoning: Reasoning, expert: ExpertSystem, fields: list[float]) -> Reasoning:
    """Returns the reasoning with each fuzzy input's reading and each rule's strength."""
    readings = (
        Reading(None, dict.fromkeys(each.terms, 0.0))
        if math.isnan(value)
        else Reading(value, {term: degree_of(corners, value) for term, corners in each.terms.items()})
        for each, value in zip(expert.inputs.values(), fields, strict=False)
    )
    inputs = tuple(zip(expert.inputs, readings, strict=True))
    return replace(reasoning, inputs=inputs, strengths=tuple(fields[len(inputs) :]))


def _explain_behaviours(
    brain: Brain, selector: BehaviourSelector, layout: MemoryLayout, fields: list[float], tick: int
) -> Reasoning:
    age = tick - fields[layout.start + BEGAN]
    names = [each.name for each in selector.behaviours]
    offsets, weighed = behaviour_selection.selection_fields(layout.chooser, len(names), selector.stack), []
    for index, name in enumerate(names):
        start = layout.factors + index * behaviour_selection.FACTORS
        *factors, activation = fields[start : start + behaviour_selection.FACTORS]
        weighed.append(Weighed(name, activation, *factors))
    stack = fields[offsets.stack : offsets.stack + 2 * int(fields[offsets.height]) : 2]
    return Reasoning(
        brain.name,
        behaviours=tuple(sorted(weighed, key=lambda each: -each.activation)),
        why=_REASONS.get(int(fields[offsets.why]), ""),
        interrupted=tuple(brain.states[int(state)].name for state in reversed(stack)),
        alongside=tuple(name for index, name in enumerate(names) if fields[offsets.alongside + index]),
        hesitations=tuple(
            (names[one], names[other], left / (selector.hesitation * TICK_RATE))
            for one, other in itertools.combinations(range(len(names)), 2)
            if selector.hesitation
            and (left := fields[offsets.hesitations + behaviour_selection.pair_index(one, other)] - age) > 0
        ),
    )
