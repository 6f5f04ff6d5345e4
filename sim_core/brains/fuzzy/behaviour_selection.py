"""Pina, Serón, Cerezo and Gutiérrez's selection, for one agent at a time. docs/fuzzy.md gives its rules."""

from typing import NamedTuple

import numpy as np

from ...base import jit
from ...base.arrays import Bools, Floats, Ints

NORMAL, OPPORTUNE, SIMULTANEOUS = range(3)
PRODUCT, LEAST, MEAN = range(3)
AT_STEP, AT_START, NEVER = range(3)
ELEMENTS, FULFILMENT, INHIBITION, PRIORITY, ACTIVATION = range(5)  # what explains a behaviour
FACTORS = 5
TYPE, FIRST_STATE, HAS_END, IS_EMERGENCY, RESUME, REST = range(6)  # a behaviour's traits
STRONGEST, PERSISTED, EMERGENCY, OPPORTUNITY, RESUMED, UNFINISHED, NOTHING_ACTIVE = range(1, 8)  # why
MOST_HESITATION = 8
NOTHING = -1


class Places(NamedTuple):
    """Fields of the mind."""

    is_done: int  # its step has ended
    why: int
    last_normal: int  # a behaviour + 1
    height: int  # of the stack
    stack: int  # (state, ticks) for each, the oldest first
    rests: int  # for each behaviour: the tick from which it can begin, counted from its brain's beginning
    beside: int  # for each: it runs as a simultaneous one
    hesitations: int  # for each pair: the tick, counted likewise, by which all is forgotten
    stop: int


def places_of(start: int, behaviours: int, stack: int) -> Places:
    rests = start + 4 + 2 * stack
    hesitations = rests + 2 * behaviours
    pairs = behaviours * (behaviours - 1) // 2
    return Places._make(
        [*range(start, start + 5), rests, rests + behaviours, hesitations, hesitations + pairs]
    )


class Knowledge(NamedTuple):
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


class Facts(NamedTuple):
    """The last axis is the agents."""

    rows: Ints
    states: Ints
    ticks: Ints  # in the state
    ages: Floats  # ticks since the brain began
    persistence: Floats
    elements: Floats  # by output
    priorities: Floats  # by behaviour
    is_allowed: Bools  # by behaviour: its conditions hold


STATE, TICKS, BEGINS, OVERFLOWS = range(4)  # a verdict's rows
_SLACK, _IS_ACTIVE, _COUNT = range(FACTORS, FACTORS + 3)  # further rows of the scratch


@jit.kernel(parallel=True)
def select(known: Knowledge, places: Places, facts: Facts, mind: Floats, factors: int, beside: Bools) -> Ints:
    """Gives the verdicts, and fills `beside` by behaviour. `factors` is a field of the mind, or -1."""
    count, behaviours = len(facts.rows), len(known.traits)
    verdicts = np.zeros((4, count), np.int64)
    for block in jit.prange((count + jit.BLOCK - 1) // jit.BLOCK):
        scratch, occurrences = np.empty((_COUNT + 1, behaviours)), np.empty(len(known.goals))
        _select_block(known, places, facts, mind, factors, beside, block, scratch, occurrences, verdicts)
    return verdicts


@jit.routine
def _select_block(
    known: Knowledge,
    places: Places,
    facts: Facts,
    mind: Floats,
    factors: int,
    beside: Bools,
    block: int,
    scratch: Floats,
    occurrences: Floats,
    verdicts: Ints,
) -> None:
    """A routine counts no references to its views, which a kernel would for each agent."""
    degrees = scratch[ACTIVATION]
    for agent in range(block * jit.BLOCK, min((block + 1) * jit.BLOCK, len(facts.rows))):
        own = mind[:, facts.rows[agent]]
        running = _still_running(known, places, facts, agent, own)
        _find_active(known, places, facts, agent, own, running, scratch)
        _weigh(known, facts, agent, scratch, occurrences)
        chosen = _choose(known, places, facts, agent, own, running, degrees)
        _change(known, places, facts, agent, own, running, chosen, degrees, verdicts)
        for each in range(len(degrees)):
            beside[each, agent] = degrees[each] > 0 and known.is_compatible[each, chosen]
            for factor in range(FACTORS if factors >= 0 else 0):
                own[factors + each * FACTORS + factor] = scratch[factor, each]


@jit.helper
def pair_of(one: int, other: int) -> int:
    high = max(one, other)
    return high * (high - 1) // 2 + min(one, other)


@jit.helper
def _hesitation(known: Knowledge, places: Places, own: Floats, one: int, other: int, age: float) -> float:
    return max(own[places.hesitations + pair_of(one, other)] - age, 0.0) / max(known.forgetting, 1.0)


@jit.helper
def _stacked(known: Knowledge, places: Places, own: Floats, level: int) -> int:
    return int(known.behaviour_of[int(own[places.stack + 2 * level])])


@jit.routine
def _unstack(places: Places, own: Floats, level: int) -> None:
    own[places.height] -= 1
    for place in range(places.stack + 2 * level, places.stack + 2 * int(own[places.height])):
        own[place] = own[place + 2]


@jit.helper
def _still_running(known: Knowledge, places: Places, facts: Facts, agent: int, own: Floats) -> int:
    running = int(known.behaviour_of[facts.states[agent]])
    if own[places.is_done] and running != NOTHING:
        own[places.rests + running] = facts.ages[agent] + known.traits[running, REST]
        if known.traits[running, TYPE] == NORMAL:
            own[places.last_normal] = 0  # What follows a finished behaviour is no change of mind.
        running = NOTHING
    own[places.is_done] = 0
    return running


@jit.helper
def _find_active(
    known: Knowledge, places: Places, facts: Facts, agent: int, own: Floats, running: int, scratch: Floats
) -> None:
    """One that is under way has its thresholds lowered, or if it has an end, is not held to them at all."""
    age, behaviours = facts.ages[agent], len(known.traits)
    for each in range(behaviours):
        scratch[_SLACK, each] = own[places.beside + each] + (each == running)
        scratch[ELEMENTS, each] = scratch[_COUNT, each] = 0.0
    for level in range(int(own[places.height])):
        scratch[_SLACK, _stacked(known, places, own, level)] = 1.0
    for each in range(behaviours):
        is_under_way = scratch[_SLACK, each] > 0
        is_ready = is_under_way or age >= own[places.rests + each]
        scratch[_IS_ACTIVE, each], scratch[_SLACK, each] = is_ready and facts.is_allowed[each, agent], 1.0
        if is_under_way and known.traits[each, HAS_END]:
            scratch[_SLACK, each] = np.inf
        elif is_under_way:
            doubt = 0.0
            for other in range(behaviours):
                doubt = max(
                    doubt, _hesitation(known, places, own, each, other, age) if other != each else 0.0
                )
            scratch[_SLACK, each] = 1 + facts.persistence[agent] * (1 + doubt)
    for link in range(len(known.preconditions)):
        each, output = known.preconditions[link, 0], known.preconditions[link, 1]
        value, slack = facts.elements[output, agent], scratch[_SLACK, each]
        scratch[ELEMENTS, each] += value
        scratch[_COUNT, each] += 1
        threshold, rest = known.thresholds[output, 0], known.thresholds[output, 1]
        if slack < np.inf and value <= threshold - (threshold - rest) * (1 - 1 / slack):
            scratch[_IS_ACTIVE, each] = 0.0


@jit.helper
def _weigh(known: Knowledge, facts: Facts, agent: int, scratch: Floats, occurrences: Floats) -> None:
    behaviours = len(known.traits)
    for goal in range(len(occurrences)):
        occurrences[goal] = known.goals[goal, 1]
    for link in range(len(known.raises)):
        occurrences[known.raises[link, 1]] += scratch[_IS_ACTIVE, known.raises[link, 0]]
    for each in range(behaviours):
        count = scratch[_COUNT, each]
        scratch[ELEMENTS, each] = scratch[ELEMENTS, each] / count if count else 1.0
        scratch[FULFILMENT, each] = scratch[INHIBITION, each] = 1.0
        scratch[_COUNT, each] = 1.0  # From here: 0 while it has goals, and none of them is listed.
    for link in range(len(known.fulfils)):
        scratch[_COUNT, known.fulfils[link, 0]] = 0.0
    for link in range(len(known.fulfils)):
        each, goal = known.fulfils[link, 0], known.fulfils[link, 1]
        if occurrences[goal]:
            scratch[FULFILMENT, each] *= known.goals[goal, 0] * occurrences[goal]
            scratch[_COUNT, each] = 1.0
    for link in range(len(known.inhibits)):
        if scratch[_IS_ACTIVE, known.inhibits[link, 0]]:
            each, left = known.inhibits[link, 1], known.inhibitions[link]
            so_far = scratch[INHIBITION, each]
            if known.combiner == MEAN:
                scratch[INHIBITION, each] = so_far - (1 - left) / behaviours
            else:
                scratch[INHIBITION, each] = so_far * left if known.combiner == PRODUCT else min(so_far, left)
    for each in range(behaviours):
        scratch[FULFILMENT, each] *= scratch[_COUNT, each]
        scratch[PRIORITY, each] = priority = facts.priorities[each, agent]
        elements, fulfilment, left = (
            scratch[ELEMENTS, each],
            scratch[FULFILMENT, each],
            scratch[INHIBITION, each],
        )
        if known.operator == PRODUCT:
            degree = elements * fulfilment * left * priority
        elif known.operator == LEAST:
            degree = min(min(elements, fulfilment), min(left, priority))
        else:
            degree = (elements + fulfilment + left + priority) / 4
        is_in = scratch[_IS_ACTIVE, each] and fulfilment > 0 and left > 0 and priority > 0
        # One that need only be finished stays in, however little speaks for it.
        scratch[ACTIVATION, each] = max(degree, 1e-9) if is_in else 0.0


@jit.helper
def _strongest(known: Knowledge, degrees: Floats, kind: int) -> int:
    """Of equals, an emergency, and then the first."""
    best, highest = NOTHING, 0.0
    for each in range(len(degrees)):
        if known.traits[each, TYPE] == kind and degrees[each] > 0:
            is_prior = known.traits[each, IS_EMERGENCY] > known.traits[best, IS_EMERGENCY]
            if degrees[each] > highest or (degrees[each] == highest and is_prior):
                best, highest = each, degrees[each]
    return best


@jit.helper
def _choose(
    known: Knowledge, places: Places, facts: Facts, agent: int, own: Floats, running: int, degrees: Floats
) -> int:
    traits, persistence = known.traits, facts.persistence[agent]
    for level in range(int(own[places.height]) - 1, -1, -1):
        if degrees[_stacked(known, places, own, level)] == 0:
            _unstack(places, own, level)
    chosen = best = _strongest(known, degrees, NORMAL)
    why = STRONGEST if best != NOTHING else NOTHING_ACTIVE
    holder = running if running != NOTHING and degrees[running] > 0 else NOTHING
    if holder != NOTHING and traits[holder, TYPE] == OPPORTUNE:
        if (
            best == NOTHING
            or not traits[best, IS_EMERGENCY]
            or degrees[best] <= degrees[holder] * (1 + persistence)
        ):
            own[places.why] = UNFINISHED
            return holder
        own[places.why] = EMERGENCY
        return best
    if holder == NOTHING and own[places.height]:
        holder = _stacked(known, places, own, int(own[places.height]) - 1)
    if holder != NOTHING and best != NOTHING and best != holder:
        margin = persistence * (1 + _hesitation(known, places, own, holder, best, facts.ages[agent]))
        if degrees[best] <= degrees[holder] * (1 + margin):
            is_prior = traits[best, IS_EMERGENCY] > traits[holder, IS_EMERGENCY]
            chosen, why = (best, EMERGENCY) if is_prior else (holder, PERSISTED)
    chance = _strongest(known, degrees, OPPORTUNE)
    if chance != NOTHING and (chosen == NOTHING or degrees[chance] > degrees[chosen]):
        chosen, why = chance, OPPORTUNITY
    own[places.why] = why
    return chosen


@jit.helper
def _change(
    known: Knowledge,
    places: Places,
    facts: Facts,
    agent: int,
    own: Floats,
    running: int,
    chosen: int,
    degrees: Floats,
    verdicts: Ints,
) -> None:
    traits, age = known.traits, facts.ages[agent]
    state = facts.states[agent]
    verdicts[STATE, agent] = state if chosen == running != NOTHING else known.idle
    verdicts[BEGINS, agent] = chosen != running or (chosen == NOTHING and state != known.idle)
    if chosen == running:
        return
    if chosen != NOTHING:
        verdicts[STATE, agent] = traits[chosen, FIRST_STATE]
        for level in range(int(own[places.height]) - 1, -1, -1):
            if _stacked(known, places, own, level) == chosen:
                verdicts[STATE, agent] = int(own[places.stack + 2 * level])
                verdicts[TICKS, agent], own[places.why] = int(own[places.stack + 2 * level + 1]), RESUMED
                _unstack(places, own, level)
    if chosen != NOTHING and traits[chosen, TYPE] == NORMAL:
        last = int(own[places.last_normal]) - 1
        if last != NOTHING and last != chosen:
            place = places.hesitations + pair_of(last, chosen)
            own[place] = min(
                max(own[place], age) + known.forgetting, age + MOST_HESITATION * known.forgetting
            )
        own[places.last_normal] = chosen + 1
    if running == NOTHING:
        return
    is_worth_it = traits[running, HAS_END] or (chosen != NOTHING and traits[chosen, TYPE] == OPPORTUNE)
    if (
        not (degrees[running] > 0 and is_worth_it and traits[running, TYPE] == NORMAL)
        or traits[running, RESUME] == NEVER
    ):
        own[places.rests + running] = age + traits[running, REST]
        return
    if places.stack + 2 * own[places.height] == places.rests:
        verdicts[OVERFLOWS, agent] = 1
        _unstack(places, own, 0)
    top, is_at_step = places.stack + 2 * int(own[places.height]), traits[running, RESUME] == AT_STEP
    own[top] = state if is_at_step else traits[running, FIRST_STATE]
    own[top + 1] = facts.ticks[agent] if is_at_step else 0
    own[places.height] += 1
