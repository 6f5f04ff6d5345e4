"""Brain tables to `Brain`, and back. The code in them is checked later, by the language."""

import dataclasses

from ...base import limits
from ...scene.bodies_and_senses import BODIES, SENSES, WALKER
from ...scene.brain import Brain, State, Transition
from ...scene.decision_models import BRAIN_KINDS, FUZZY, GOALS, IDLE, STATES, Trigger
from ..common.properties import read_properties, written_properties
from ..common.table import Table
from ..common.text import Document, given
from .behaviours import BEHAVIOUR_KEYS, behaviours_document, read_behaviours
from .evolution import evolution_document, read_evolution
from .expert_system import expert_document, read_expert
from .goal_rules import GOAL_KEYS, goals_document, read_goals
from .states import (
    STATE_KEYS,
    check_stop,
    read_conditions,
    read_list,
    read_place,
    read_state,
    state_document,
    unless,
    written_conditions,
    written_place,
)

_BRAIN_KEYS = (
    *("format", "note", "kind", "body", "senses", "properties", "shared"),
    *("trigger", "fuzzy", "evolution"),
)
_KEYS_OF_KIND = {STATES: ("start", "state"), GOALS: GOAL_KEYS, FUZZY: BEHAVIOUR_KEYS}


def read_brain(name: str, table: Table, *, also: tuple[str, ...] = ()) -> Brain:
    """A meta state's `brain` stays as it is written: a `Shelf` finds out what it names."""
    table.check_format()
    kind = _read_kind(table)
    table.allow(*_BRAIN_KEYS, *_KEYS_OF_KIND[kind], *also)
    expert = read_expert(table.table("fuzzy")) if list(table.table("fuzzy")) else None
    start, agenda, selector = IDLE, None, None
    if kind == GOALS:
        states, agenda = read_goals(table)
    elif kind == FUZZY:
        states, selector = read_behaviours(table, expert.outputs if expert else {})
    else:
        states, start = _read_states(table)
    return Brain(
        name=name,
        start=start,
        properties=read_properties(table.table("properties"), of_agents=True),
        shared=read_properties(table.table("shared")),
        states=states,
        note=table.text("note", ""),
        body=table.choice("body", tuple(BODIES), WALKER),
        senses=_read_senses(table),
        triggers=tuple(map(_read_trigger, read_list(table, "trigger", limits.RULES))),
        expert=expert,
        evolution=read_evolution(table.table("evolution")) if "evolution" in table else None,
        agenda=agenda,
        selector=selector,
    )


def _read_kind(table: Table) -> str:
    """Left out, it is that of the brain's tables."""
    used = [kind for kind, keys in _KEYS_OF_KIND.items() if any(key in table for key in keys)]
    chosen = table.choice("kind", BRAIN_KINDS, next(iter(used), STATES))
    for kind in used:
        if kind != chosen:
            table.refuse(f'a brain of the kind "{chosen}" has nothing of "{kind}"', *_KEYS_OF_KIND[kind])
    return chosen


def _read_states(table: Table) -> tuple[tuple[State, ...], str]:
    states = dict(table.named_tables("state"))
    if not 0 < len(states) <= limits.STATES:
        table.fail(f"it has {len(states)} states. Give it from 1 to {limits.STATES:,}, each as [state.NAME].")
    start = table.reference("start", states, "state") or next(iter(states))
    return tuple(_read_state(name, states) for name in states), start


def _read_trigger(table: Table) -> Trigger:
    table.allow("every", "do", "at")
    return Trigger(
        table.number("every", 0, least=0, most=limits.SECONDS), table.code("do"), read_place(table)
    )


def _read_senses(table: Table) -> tuple[str, ...]:
    typed = table.texts("senses", like='"sight"')
    if any(each.strip().lower() == "smell" for each in typed):
        table.fail('every agent can smell an entity of the kind "scent". Remove "smell" from its senses.')
    chosen = {Table({"senses": each}, table.where).choice("senses", tuple(SENSES)) for each in typed}
    return tuple(sense for sense in SENSES if sense in chosen)


def _read_state(name: str, states: dict[str, Table]) -> State:
    table = states[name]
    table.allow(*STATE_KEYS, "stop", "transition")
    state = read_state(name, table)
    check_stop(table, "transition")
    ways = read_list(table, "transition", limits.TRANSITIONS)
    return dataclasses.replace(
        state, transitions=tuple(_read_transition(way, states, is_meta=bool(state.brain)) for way in ways)
    )


def _read_transition(table: Table, states: dict[str, Table], *, is_meta: bool) -> Transition:
    table.allow("to", "when", "priority", "do", "interrupt")
    table.reference("to", states, "state")
    if table.flag("interrupt") and not is_meta:
        table.fail('only a state that calls a brain has anything to interrupt. Remove "interrupt".')
    return Transition(
        to=table.text("to"),
        when=read_conditions(table, "when"),
        priority=table.number("priority", 1),
        do=table.code("do"),
        interrupt=table.flag("interrupt"),
    )


def brain_document(brain: Brain) -> Document:
    document = given(
        note=brain.note,
        kind=unless(brain.kind, STATES),
        start=brain.start if brain.kind == STATES else None,
        body=unless(brain.body, WALKER),
        senses=list(brain.senses),
        properties=written_properties(brain.properties, of_agents=True),
        shared=written_properties(brain.shared),
        trigger=[
            given(every=each.every or None, at=written_place(each.at)) | {"do": each.do}
            for each in brain.triggers
        ],
        fuzzy=brain.expert and expert_document(brain.expert),
        evolution=brain.evolution and evolution_document(brain.evolution),
    )
    if brain.agenda:
        return document | goals_document(brain.states, brain.agenda)
    if brain.selector:
        return document | behaviours_document(brain.states, brain.selector)
    return document | {"state": {state.name: _state_document(state) for state in brain.states}}


def _state_document(state: State) -> Document:
    return state_document(state) | given(transition=[_transition_document(way) for way in state.transitions])


def _transition_document(way: Transition) -> Document:
    return given(
        to=way.to,
        when=written_conditions(way.when),
        priority=None if way.priority == 1 else way.priority,
        interrupt=way.interrupt or None,
        do=way.do,
    )
