"""Reads and writes the behaviours of a fuzzy brain, and the settings of their selection."""

import dataclasses
from collections.abc import Collection, Mapping
from types import MappingProxyType

from ...base import limits
from ...base.errors import suggest_name
from ...scene import decision_models
from ...scene.brain import State
from ...scene.decision_models import IDLE, Behaviour, BehaviourSelector, Ending, FuzzyOutput
from ...scene.settings import settings_in
from ..common.settings import read_setting, read_settings, written_settings
from ..common.table import Table
from ..common.text import Document, none_if_default, one_or_list, without_empty
from .states import STATE_KEYS, check_name, check_stop, read_location, read_named, read_state, state_document

BEHAVIOUR_KEYS = ("selection", "behaviour")
_WRITTEN_ORDER = (
    *("type", "preconditions", "when", "priority", "goals", "raises", "inhibits", "emergency"),
    *("alongside", "resume", "rest"),
)
_STEP_KEYS = (*STATE_KEYS, "stop", "until", *settings_in(Ending))
_SELECTION_KEYS = tuple(dict.fromkeys((*_WRITTEN_ORDER, *settings_in(Behaviour), "step")))


def read_behaviours(
    table: Table, outputs: Mapping[str, FuzzyOutput]
) -> tuple[tuple[State, ...], BehaviourSelector]:
    """Returns the states of all of a brain's behaviours and steps, and what selects among them."""
    settings = table.table("selection")
    settings.allow_only("goals", "motivations", *settings_in(BehaviourSelector))
    values = settings.table("goals")
    if len(list(values)) > limits.BEHAVIOURS:
        settings.fail(f"it has over {limits.BEHAVIOURS} goals. Remove some.")
    goals = {name: values.number(name, least=0, most=limits.GOAL_VALUE) for name in values}
    tables = read_named(table, "behaviour", limits.BEHAVIOURS + (IDLE in table.table("behaviour")))
    idle = tables.pop(IDLE, Table({}))
    reason = f'"{IDLE}" is what is left when nothing is active'
    idle.refuse(reason, *_SELECTION_KEYS, "until", "seconds", "stop")
    parsed = [read_behaviour(name, entry, tables, outputs, goals) for name, entry in tables.items()]
    states = (*(state for _, steps in parsed for state in steps), _read_step(IDLE, idle))
    return states, BehaviourSelector(
        **read_settings(settings, BehaviourSelector),
        goals=MappingProxyType(goals),
        motivations=settings.references("motivations", goals, "goal of the selection"),
        behaviours=tuple(behaviour for behaviour, _ in parsed),
    )


def read_behaviour(
    name: str,
    table: Table,
    others: Collection[str],
    outputs: Mapping[str, FuzzyOutput],
    goals: Collection[str],
) -> tuple[Behaviour, list[State]]:
    """Returns a behaviour and its states. It may name the `others` of its brain, `outputs` and `goals`."""
    check_name(name, table)
    table.allow_only(*_SELECTION_KEYS, *_STEP_KEYS)
    kind = read_setting(table, settings_in(Behaviour)["type"])
    if kind == decision_models.SIMULTANEOUS:
        refused = ("step", "until", "seconds", "brain", "clip", "gesture", "stop", "emergency", "resume")
        table.refuse("a simultaneous behaviour only runs code beside another", *refused, "rest", "blend")
    else:
        table.refuse("only a simultaneous behaviour runs alongside others", "alongside")
    steps = _read_steps(name, table, needs_seconds=kind == decision_models.OPPORTUNE)
    preconditions = table.references("preconditions", outputs, "fuzzy output")
    for precondition in preconditions:
        if outputs[precondition].range.min < 0:
            table.fail(f'the precondition "{precondition}" can be negative. Begin its "range" at 0 or above.')
    settings = read_settings(table, Behaviour)
    if "rest" not in table:
        settings["rest"] = decision_models.usual_rest(kind)
    has_steps = steps[0].name != name
    return Behaviour(
        name=name,
        steps=tuple(step.name for step in steps),
        preconditions=preconditions,
        when=table.conditions("when"),
        **settings,
        goals=table.references("goals", goals, "goal of the selection"),
        raises=table.references("raises", goals, "goal of the selection"),
        inhibits=_read_inhibitions(name, table.table("inhibits"), others),
        alongside=table.references("alongside", {*others, IDLE}, "behaviour"),
        note=table.text("note", "") if has_steps else "",
        at=read_location(table) if has_steps else None,
        id=table.text("id", "") if has_steps else "",
    ), steps


def _read_steps(name: str, owner: Table, *, needs_seconds: bool) -> list[State]:
    """Returns the states of a behaviour's steps, or its own state if it has none."""
    tables = read_named(owner, "step", limits.BEHAVIOURS)
    if tables:
        refused = (key for key in _STEP_KEYS if key not in ("id", "note", "at"))
        owner.refuse("a behaviour with steps leaves all else to them", *refused)
    steps = []
    for number, (step_name, table) in enumerate(tables.items() or [(name, owner)], start=1):
        if tables:
            table.allow_only(*_STEP_KEYS)
        steps.append(step := _read_step(step_name, table, within=name if tables else ""))
        if needs_seconds and not (step.stop or (step.ending and step.ending.seconds)):
            table.fail('an opportune behaviour interrupts for a finite time. Give this "seconds".')
        if number < len(tables) and not (step.ending or step.brain):
            table.fail('the next step would never come. Give this one "until", "seconds" or a "brain".')
    return steps


def _read_step(name: str, table: Table, *, within: str = "") -> State:
    table.allow_only(*_STEP_KEYS, *_SELECTION_KEYS)
    check_stop(table, "until", "seconds")
    ending = Ending(table.conditions("until"), **read_settings(table, Ending))
    state = read_state(name, table, within=within)
    return dataclasses.replace(state, ending=ending if ending.until or ending.seconds else None)


def _read_inhibitions(inhibitor: str, table: Table, others: Collection[str]) -> Mapping[str, float]:
    for name in table:
        if name == inhibitor:
            table.fail(f'a behaviour cannot inhibit itself. Remove "{name}".')
        if name not in others:
            table.fail(f'there is no behaviour "{name}". {suggest_name(name, others)}')
    return MappingProxyType({name: table.number(name, least=0, most=1) for name in table})


def behaviours_document(states: tuple[State, ...], selector: BehaviourSelector) -> Document:
    """Returns the "selection" and "behaviour" tables that a file holds for a brain of behaviours."""
    tables = {state.name: _step_document(state) for state in states}
    behaviours = {}
    for behaviour in selector.behaviours:
        steps = {name.partition("/")[2]: tables.pop(name) for name in behaviour.steps}
        behaviours[behaviour.name] = _selection_keys(behaviour) | steps.get("", {"step": steps})
    selection = without_empty(
        **written_settings(selector), motivations=list(selector.motivations), goals=dict(selector.goals)
    )
    return without_empty(selection=selection, behaviour=behaviours | tables)


def _selection_keys(behaviour: Behaviour) -> Document:
    """Returns the keys, as a file holds them, that decide when a behaviour is selected."""
    keys = dict.fromkeys(_WRITTEN_ORDER) | written_settings(behaviour)
    keys |= without_empty(
        preconditions=list(behaviour.preconditions),
        when=one_or_list(behaviour.when),
        goals=list(behaviour.goals),
        raises=list(behaviour.raises),
        inhibits=dict(behaviour.inhibits),
        alongside=list(behaviour.alongside),
    )
    keys["rest"] = none_if_default(behaviour.rest, decision_models.usual_rest(behaviour.type))
    return without_empty(id=behaviour.id, note=behaviour.note, **keys, at=list(behaviour.at or ()))


def _step_document(state: State) -> Document:
    ending = state.ending or Ending(())
    return state_document(state) | without_empty(until=one_or_list(ending.until), **written_settings(ending))
