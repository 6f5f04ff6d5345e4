"""The behaviours of a fuzzy brain and the settings of their selection, from its table and back."""

import dataclasses
from collections.abc import Collection, Mapping
from types import MappingProxyType

from ...base import limits
from ...base.errors import suggestion
from ...scene.brain import State
from ...scene.decision_models import (
    BEHAVIOUR_TYPES,
    IDLE,
    NORMAL,
    OPERATORS,
    OPPORTUNE,
    RESUMPTIONS,
    SIMULTANEOUS,
    Behaviour,
    Ending,
    Output,
    Selector,
)
from ..common.table import Table
from ..common.text import Document, given
from .states import (
    STATE_KEYS,
    check_name,
    check_stop,
    read_amount,
    read_conditions,
    read_named,
    read_place,
    read_state,
    state_document,
    unless,
    written_amount,
    written_conditions,
    written_place,
)

BEHAVIOUR_KEYS = ("selection", "behaviour")
PERSISTENCE, HESITATION, STACK = "0.3", 15.0, 4
_STEP_KEYS = (*STATE_KEYS, "stop", "until", "seconds")
_TRAITS = (
    *("type", "preconditions", "when", "priority", "goals", "raises", "inhibits", "emergency"),
    *("alongside", "resume", "rest", "step"),
)


def read_behaviours(table: Table, outputs: Mapping[str, Output]) -> tuple[tuple[State, ...], Selector]:
    settings = table.table("selection")
    settings.allow("operator", "inhibition", "persistence", "hesitation", "stack", "goals", "motivations")
    values = settings.table("goals")
    if len(list(values)) > limits.BEHAVIOURS:
        settings.fail(f"it has over {limits.BEHAVIOURS} goals. Remove some.")
    goals = {name: values.number(name, least=0, most=limits.GOAL_VALUE) for name in values}
    tables = read_named(table, "behaviour", limits.BEHAVIOURS + (IDLE in table.table("behaviour")))
    idle = tables.pop(IDLE, Table({}))
    idle.refuse(f'"{IDLE}" is what is left when nothing is active', *_TRAITS, "until", "seconds", "stop")
    read = [read_behaviour(name, entry, tables, outputs, goals) for name, entry in tables.items()]
    states = (*(state for _, steps in read for state in steps), _read_step(IDLE, idle))
    return states, Selector(
        operator=settings.choice("operator", OPERATORS, "product"),
        inhibition=settings.choice("inhibition", OPERATORS, "mean"),
        persistence=read_amount(settings, "persistence", PERSISTENCE),
        hesitation=settings.number("hesitation", HESITATION, least=0, most=limits.SECONDS),
        stack=settings.integer("stack", STACK, least=1, most=limits.BEHAVIOURS),
        goals=MappingProxyType(goals),
        motivations=settings.references("motivations", goals, "goal of the selection"),
        behaviours=tuple(behaviour for behaviour, _ in read),
    )


def read_behaviour(
    name: str, table: Table, others: Collection[str], outputs: Mapping[str, Output], goals: Collection[str]
) -> tuple[Behaviour, list[State]]:
    """With its states."""
    check_name(name, table)
    table.allow(*_TRAITS, *_STEP_KEYS)
    kind = table.choice("type", BEHAVIOUR_TYPES, NORMAL)
    if kind == SIMULTANEOUS:
        apart = ("step", "until", "seconds", "brain", "clip", "gesture", "stop", "emergency", "resume")
        table.refuse("a simultaneous behaviour only runs code beside another", *apart, "rest")
    else:
        table.refuse("only a simultaneous behaviour runs alongside others", "alongside")
    steps = _read_steps(name, table, is_brief=kind == OPPORTUNE)
    preconditions = table.references("preconditions", outputs, "fuzzy output")
    for each in preconditions:
        if outputs[each].range.min < 0:
            table.fail(f'the precondition "{each}" can be negative. Begin its "range" at 0 or above.')
    has_steps = steps[0].name != name
    return Behaviour(
        name=name,
        type=kind,
        steps=tuple(step.name for step in steps),
        preconditions=preconditions,
        when=read_conditions(table, "when"),
        priority=read_amount(table, "priority", "1"),
        goals=table.references("goals", goals, "goal of the selection"),
        raises=table.references("raises", goals, "goal of the selection"),
        inhibits=_read_inhibitions(name, table.table("inhibits"), others),
        emergency=table.flag("emergency"),
        alongside=table.references("alongside", {*others, IDLE}, "behaviour"),
        resume=table.choice("resume", RESUMPTIONS, "step"),
        rest=table.number("rest", usual_rest(kind), least=0, most=limits.SECONDS),
        note=table.text("note", "") if has_steps else "",
        at=read_place(table) if has_steps else None,
        id=table.text("id", "") if has_steps else "",
    ), steps


def usual_rest(kind: str) -> float:
    return float(kind == OPPORTUNE)


def _read_steps(name: str, owner: Table, *, is_brief: bool) -> list[State]:
    tables = read_named(owner, "step", limits.BEHAVIOURS)
    if tables:
        owner.refuse(
            "a behaviour with steps leaves all else to them",
            *(key for key in _STEP_KEYS if key not in ("id", "note", "at")),
        )
    steps = []
    for number, (own, table) in enumerate(tables.items() or [(name, owner)], start=1):
        if tables:
            table.allow(*_STEP_KEYS)
        steps.append(step := _read_step(own, table, within=name if tables else ""))
        if is_brief and not (step.stop or (step.ending and step.ending.seconds)):
            table.fail('an opportune behaviour interrupts for a finite time. Give this "seconds".')
        if number < len(tables) and not (step.ending or step.brain):
            table.fail('the next step would never come. Give this one "until", "seconds" or a "brain".')
    return steps


def _read_step(name: str, table: Table, *, within: str = "") -> State:
    table.allow(*_STEP_KEYS, *_TRAITS)
    check_stop(table, "until", "seconds")
    ending = Ending(read_conditions(table, "until"), read_amount(table, "seconds", ""))
    state = read_state(name, table, within=within)
    return dataclasses.replace(state, ending=ending if ending.until or ending.seconds else None)


def _read_inhibitions(own: str, table: Table, others: Collection[str]) -> Mapping[str, float]:
    for name in table:
        if name == own:
            table.fail(f'a behaviour cannot inhibit itself. Remove "{name}".')
        if name not in others:
            table.fail(f'there is no behaviour "{name}". {suggestion(name, others)}')
    return MappingProxyType({name: table.number(name, least=0, most=1) for name in table})


def behaviours_document(states: tuple[State, ...], selector: Selector) -> Document:
    tables = {state.name: _step_document(state) for state in states}
    behaviours = {}
    for each in selector.behaviours:
        steps = {name.partition("/")[2]: tables.pop(name) for name in each.steps}
        behaviours[each.name] = _traits_document(each) | steps.get("", {"step": steps})
    return given(
        selection=given(
            operator=unless(selector.operator, "product"),
            inhibition=unless(selector.inhibition, "mean"),
            persistence=written_amount(selector.persistence, PERSISTENCE),
            hesitation=unless(selector.hesitation, HESITATION),
            stack=unless(selector.stack, STACK),
            motivations=list(selector.motivations),
            goals=dict(selector.goals),
        ),
        behaviour=behaviours | tables,
    )


def _traits_document(behaviour: Behaviour) -> Document:
    return given(
        id=behaviour.id,
        note=behaviour.note,
        type=unless(behaviour.type, NORMAL),
        preconditions=list(behaviour.preconditions),
        when=written_conditions(behaviour.when),
        priority=written_amount(behaviour.priority, "1"),
        goals=list(behaviour.goals),
        raises=list(behaviour.raises),
        inhibits=dict(behaviour.inhibits),
        emergency=behaviour.emergency or None,
        alongside=list(behaviour.alongside),
        resume=unless(behaviour.resume, "step"),
        rest=unless(behaviour.rest, usual_rest(behaviour.type)),
        at=written_place(behaviour.at),
    )


def _step_document(state: State) -> Document:
    ending = state.ending or Ending((), "")
    return state_document(state) | given(
        until=written_conditions(ending.until), seconds=written_amount(ending.seconds, "")
    )
