"""Selects a behaviour for each agent, after Pina, Serón, Cerezo and Gutiérrez. See docs/fuzzy.md."""

from typing import NamedTuple

import numpy as np

from ...base import jit
from ...base.arrays import Bools, Floats, Ints

NORMAL, OPPORTUNE, SIMULTANEOUS = range(3)
PRODUCT, LEAST, MEAN = range(3)
AT_STEP, AT_START, NEVER = range(3)
ELEMENTS, FULFILMENT, INHIBITION, PRIORITY, ACTIVATION = range(5)  # a behaviour's factors, for the debugger
FACTORS = 5
TYPE, FIRST_STATE, HAS_END, IS_EMERGENCY, RESUME, REST = range(6)  # the columns of `traits`
STRONGEST, PERSISTED, EMERGENCY, OPPORTUNITY, RESUMED, UNFINISHED, NOTHING_ACTIVE = range(1, 8)  # reasons
_MAX_HESITATION = 8
NOTHING = -1


class SelectionFields(NamedTuple):
    """The fields of brain memory that selection uses."""

    is_done: int  # the current step has ended
    why: int  # the reason for the last choice
    last_normal: int  # the last normal behaviour + 1, or 0
    height: int  # of the stack of interrupted behaviours
    stack: int  # (state, ticks) for each, the oldest first
    rests: int  # for each behaviour: the tick from which it can begin, counted from its brain's beginning
    alongside: int  # for each behaviour: whether it is running as a simultaneous one
    hesitations: int  # for each pair: the tick, counted likewise, by which all is forgotten
    stop: int


def selection_fields(start: int, behaviours: int, stack: int) -> SelectionFields:
    """Lays out selection's fields from `start`, for so many behaviours and levels of the stack."""
    rests = start + 4 + 2 * stack
    hesitations = rests + 2 * behaviours
    pairs = behaviours * (behaviours - 1) // 2
    firsts = [*range(start, start + 5), rests, rests + behaviours, hesitations]
    return SelectionFields._make([*firsts, hesitations + pairs])


class BehaviourModel(NamedTuple):
    """The behaviour knowledge base. The four lists have a row for each link."""

    traits: Ints
    behaviour_of: Ints  # by state
    idle: int
    preconditions: Ints  # (behaviour, output)
    thresholds: Floats  # by output: (its threshold, the level that it rests at below that)
    raises: Ints  # (behaviour, goal)
    fulfils: Ints  # (behaviour, goal)
    goals: Floats  # (its value, 1 for a motivation)
    inhibits: Ints  # (inhibitor, inhibited)
    inhibitions: Floats
    is_compatible: Bools  # simultaneous x behaviour; the last column is for none
    operator: int
    combiner: int  # of the inhibition matrix's columns
    forgetting: float  # ticks


class SelectionFacts(NamedTuple):
    """What selection knows of the agents on this tick. The last axis of each array is the agents."""

    rows: Ints
    states: Ints
    ticks: Ints  # in the state
    ages: Floats  # ticks since the brain began
    persistence: Floats
    elements: Floats  # by output
    priorities: Floats  # by behaviour
    is_allowed: Bools  # by behaviour: its conditions hold


STATE, TICKS, BEGINS, OVERFLOWS = range(4)  # the rows of what `select` returns
_SLACK, _IS_ACTIVE, _COUNT = range(FACTORS, FACTORS + 3)  # further rows of the scratch


@jit.kernel(parallel=True)
def select(
    model: BehaviourModel,
    fields: SelectionFields,
    facts: SelectionFacts,
    memories: Floats,
    factors: int,
    alongside: Bools,
) -> Ints:
    """Returns each agent's next state, its ticks, whether it begins anew, and whether the stack overflowed.

    It fills `alongside` by behaviour. `factors` is the field of brain memory for the debugger, or -1.
    """
    count, behaviours = len(facts.rows), len(model.traits)
    out = np.zeros((4, count), np.int64)
    for block in jit.prange((count + jit.BLOCK - 1) // jit.BLOCK):
        scratch, occurrences = np.empty((_COUNT + 1, behaviours)), np.empty(len(model.goals))
        _select_block(model, fields, facts, memories, factors, alongside, block, scratch, occurrences, out)
    return out


@jit.large_helper
def _select_block(
    model: BehaviourModel,
    fields: SelectionFields,
    facts: SelectionFacts,
    memories: Floats,
    factors: int,
    alongside: Bools,
    block: int,
    scratch: Floats,
    occurrences: Floats,
    results: Ints,
) -> None:
    """Selects for one block of agents. Unlike a kernel, a large helper counts no references to its views."""
    degrees = scratch[ACTIVATION]
    for agent in range(block * jit.BLOCK, min((block + 1) * jit.BLOCK, len(facts.rows))):
        memory = memories[:, facts.rows[agent]]
        running = _still_running(model, fields, facts, agent, memory)
        _find_active(model, fields, facts, agent, memory, running, scratch)
        _compute_activations(model, facts, agent, scratch, occurrences)
        chosen = _choose(model, fields, facts, agent, memory, running, degrees)
        _switch(model, fields, facts, agent, memory, running, chosen, degrees, results)
        for index in range(len(degrees)):
            alongside[index, agent] = degrees[index] > 0 and model.is_compatible[index, chosen]
            for factor in range(FACTORS if factors >= 0 else 0):
                memory[factors + index * FACTORS + factor] = scratch[factor, index]


@jit.helper
def pair_index(one: int, other: int) -> int:
    """Returns the index of an unordered pair of behaviours."""
    high = max(one, other)
    return high * (high - 1) // 2 + min(one, other)


@jit.helper
def _hesitation(
    model: BehaviourModel, fields: SelectionFields, memory: Floats, one: int, other: int, age: float
) -> float:
    """Returns how many recent switches between two behaviours are not yet forgotten."""
    return max(memory[fields.hesitations + pair_index(one, other)] - age, 0.0) / max(model.forgetting, 1.0)


@jit.helper
def _stacked_behaviour(model: BehaviourModel, fields: SelectionFields, memory: Floats, level: int) -> int:
    """Returns the interrupted behaviour at a level of the stack."""
    return int(model.behaviour_of[int(memory[fields.stack + 2 * level])])


@jit.large_helper
def _remove_from_stack(fields: SelectionFields, memory: Floats, level: int) -> None:
    memory[fields.height] -= 1
    for field in range(fields.stack + 2 * level, fields.stack + 2 * int(memory[fields.height])):
        memory[field] = memory[field + 2]


@jit.helper
def _still_running(
    model: BehaviourModel, fields: SelectionFields, facts: SelectionFacts, agent: int, memory: Floats
) -> int:
    """Returns the behaviour that is running, or NOTHING. One that has just ended begins its rest."""
    running = int(model.behaviour_of[facts.states[agent]])
    if memory[fields.is_done] and running != NOTHING:
        memory[fields.rests + running] = facts.ages[agent] + model.traits[running, REST]
        if model.traits[running, TYPE] == NORMAL:
            memory[fields.last_normal] = 0  # What follows a finished behaviour is no change of mind.
        running = NOTHING
    memory[fields.is_done] = 0
    return running


@jit.helper
def _find_active(
    model: BehaviourModel,
    fields: SelectionFields,
    facts: SelectionFacts,
    agent: int,
    memory: Floats,
    running: int,
    scratch: Floats,
) -> None:
    """Marks the behaviours whose conditions and preconditions hold.

    One that is running has its thresholds lowered, or if it has an end, is not held to them at all.
    """
    age, behaviours = facts.ages[agent], len(model.traits)
    for index in range(behaviours):
        scratch[_SLACK, index] = memory[fields.alongside + index] + (index == running)
        scratch[ELEMENTS, index] = scratch[_COUNT, index] = 0.0
    for level in range(int(memory[fields.height])):
        scratch[_SLACK, _stacked_behaviour(model, fields, memory, level)] = 1.0
    for index in range(behaviours):
        is_running = scratch[_SLACK, index] > 0
        is_ready = is_running or age >= memory[fields.rests + index]
        scratch[_IS_ACTIVE, index], scratch[_SLACK, index] = is_ready and facts.is_allowed[index, agent], 1.0
        if is_running and model.traits[index, HAS_END]:
            scratch[_SLACK, index] = np.inf
        elif is_running:
            doubt = 0.0
            for other in range(behaviours):
                hesitation = _hesitation(model, fields, memory, index, other, age) if other != index else 0.0
                doubt = max(doubt, hesitation)
            scratch[_SLACK, index] = 1 + facts.persistence[agent] * (1 + doubt)
    for link in range(len(model.preconditions)):
        index, output = model.preconditions[link, 0], model.preconditions[link, 1]
        value, slack = facts.elements[output, agent], scratch[_SLACK, index]
        scratch[ELEMENTS, index] += value
        scratch[_COUNT, index] += 1
        threshold, rest = model.thresholds[output, 0], model.thresholds[output, 1]
        if slack < np.inf and value <= threshold - (threshold - rest) * (1 - 1 / slack):
            scratch[_IS_ACTIVE, index] = 0.0


@jit.helper
def _compute_activations(
    model: BehaviourModel, facts: SelectionFacts, agent: int, scratch: Floats, occurrences: Floats
) -> None:
    """Computes each behaviour's activation from its elements, fulfilment, inhibition and priority."""
    behaviours = len(model.traits)
    for goal in range(len(occurrences)):
        occurrences[goal] = model.goals[goal, 1]
    for link in range(len(model.raises)):
        occurrences[model.raises[link, 1]] += scratch[_IS_ACTIVE, model.raises[link, 0]]
    for index in range(behaviours):
        count = scratch[_COUNT, index]
        scratch[ELEMENTS, index] = scratch[ELEMENTS, index] / count if count else 1.0
        scratch[FULFILMENT, index] = scratch[INHIBITION, index] = 1.0
        scratch[_COUNT, index] = 1.0  # From here: 0 while it has goals, and none of them is listed.
    for link in range(len(model.fulfils)):
        scratch[_COUNT, model.fulfils[link, 0]] = 0.0
    for link in range(len(model.fulfils)):
        index, goal = model.fulfils[link, 0], model.fulfils[link, 1]
        if occurrences[goal]:
            scratch[FULFILMENT, index] *= model.goals[goal, 0] * occurrences[goal]
            scratch[_COUNT, index] = 1.0
    for link in range(len(model.inhibits)):
        if scratch[_IS_ACTIVE, model.inhibits[link, 0]]:
            index, remaining = model.inhibits[link, 1], model.inhibitions[link]
            so_far = scratch[INHIBITION, index]
            if model.combiner == MEAN:
                scratch[INHIBITION, index] = so_far - (1 - remaining) / behaviours
            else:
                combined = so_far * remaining if model.combiner == PRODUCT else min(so_far, remaining)
                scratch[INHIBITION, index] = combined
    for index in range(behaviours):
        scratch[FULFILMENT, index] *= scratch[_COUNT, index]
        scratch[PRIORITY, index] = priority = facts.priorities[index, agent]
        elements, fulfilment = scratch[ELEMENTS, index], scratch[FULFILMENT, index]
        remaining = scratch[INHIBITION, index]
        if model.operator == PRODUCT:
            degree = elements * fulfilment * remaining * priority
        elif model.operator == LEAST:
            degree = min(min(elements, fulfilment), min(remaining, priority))
        else:
            degree = (elements + fulfilment + remaining + priority) / 4
        is_in = scratch[_IS_ACTIVE, index] and fulfilment > 0 and remaining > 0 and priority > 0
        # One that need only be finished stays in, however little speaks for it.
        scratch[ACTIVATION, index] = max(degree, 1e-9) if is_in else 0.0


@jit.helper
def _strongest(model: BehaviourModel, degrees: Floats, kind: int) -> int:
    """Returns the most activated behaviour of a type. Of equals, an emergency wins, then the first."""
    best, highest = NOTHING, 0.0
    for index in range(len(degrees)):
        if model.traits[index, TYPE] == kind and degrees[index] > 0:
            is_prior = model.traits[index, IS_EMERGENCY] > model.traits[best, IS_EMERGENCY]
            if degrees[index] > highest or (degrees[index] == highest and is_prior):
                best, highest = index, degrees[index]
    return best


@jit.helper
def _choose(
    model: BehaviourModel,
    fields: SelectionFields,
    facts: SelectionFacts,
    agent: int,
    memory: Floats,
    running: int,
    degrees: Floats,
) -> int:
    """Returns the behaviour to run, allowing for persistence, emergencies and opportunities."""
    traits, persistence = model.traits, facts.persistence[agent]
    for level in range(int(memory[fields.height]) - 1, -1, -1):
        if degrees[_stacked_behaviour(model, fields, memory, level)] == 0:
            _remove_from_stack(fields, memory, level)
    chosen = best = _strongest(model, degrees, NORMAL)
    why = STRONGEST if best != NOTHING else NOTHING_ACTIVE
    current = running if running != NOTHING and degrees[running] > 0 else NOTHING
    if current != NOTHING and traits[current, TYPE] == OPPORTUNE:
        to_beat = degrees[current] * (1 + persistence)
        if best == NOTHING or not traits[best, IS_EMERGENCY] or degrees[best] <= to_beat:
            memory[fields.why] = UNFINISHED
            return current
        memory[fields.why] = EMERGENCY
        return best
    if current == NOTHING and memory[fields.height]:
        current = _stacked_behaviour(model, fields, memory, int(memory[fields.height]) - 1)
    if current != NOTHING and best != NOTHING and best != current:
        margin = persistence * (1 + _hesitation(model, fields, memory, current, best, facts.ages[agent]))
        if degrees[best] <= degrees[current] * (1 + margin):
            is_prior = traits[best, IS_EMERGENCY] > traits[current, IS_EMERGENCY]
            chosen, why = (best, EMERGENCY) if is_prior else (current, PERSISTED)
    opportune = _strongest(model, degrees, OPPORTUNE)
    if opportune != NOTHING and (chosen == NOTHING or degrees[opportune] > degrees[chosen]):
        chosen, why = opportune, OPPORTUNITY
    memory[fields.why] = why
    return chosen


@jit.helper
def _switch(
    model: BehaviourModel,
    fields: SelectionFields,
    facts: SelectionFacts,
    agent: int,
    memory: Floats,
    running: int,
    chosen: int,
    degrees: Floats,
    results: Ints,
) -> None:
    """Switches to the chosen behaviour, resuming it if it is stacked, and stacks the interrupted one."""
    traits, age = model.traits, facts.ages[agent]
    state = facts.states[agent]
    results[STATE, agent] = state if chosen == running != NOTHING else model.idle
    results[BEGINS, agent] = chosen != running or (chosen == NOTHING and state != model.idle)
    if chosen == running:
        return
    if chosen != NOTHING:
        results[STATE, agent] = traits[chosen, FIRST_STATE]
        for level in range(int(memory[fields.height]) - 1, -1, -1):
            if _stacked_behaviour(model, fields, memory, level) == chosen:
                results[STATE, agent] = int(memory[fields.stack + 2 * level])
                results[TICKS, agent], memory[fields.why] = int(memory[fields.stack + 2 * level + 1]), RESUMED
                _remove_from_stack(fields, memory, level)
    if chosen != NOTHING and traits[chosen, TYPE] == NORMAL:
        last = int(memory[fields.last_normal]) - 1
        if last != NOTHING and last != chosen:
            field = fields.hesitations + pair_index(last, chosen)
            latest = age + _MAX_HESITATION * model.forgetting
            memory[field] = min(max(memory[field], age) + model.forgetting, latest)
        memory[fields.last_normal] = chosen + 1
    if running == NOTHING:
        return
    is_worth_it = traits[running, HAS_END] or (chosen != NOTHING and traits[chosen, TYPE] == OPPORTUNE)
    can_resume = degrees[running] > 0 and is_worth_it and traits[running, TYPE] == NORMAL
    if not can_resume or traits[running, RESUME] == NEVER:
        memory[fields.rests + running] = age + traits[running, REST]
        return
    if fields.stack + 2 * memory[fields.height] == fields.rests:
        results[OVERFLOWS, agent] = 1
        _remove_from_stack(fields, memory, 0)
    top, is_at_step = fields.stack + 2 * int(memory[fields.height]), traits[running, RESUME] == AT_STEP
    memory[top] = state if is_at_step else traits[running, FIRST_STATE]
    memory[top + 1] = facts.ticks[agent] if is_at_step else 0
    memory[fields.height] += 1
