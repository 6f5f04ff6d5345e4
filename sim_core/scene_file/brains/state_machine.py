"""Reads and writes the states and transitions of a state machine."""

import dataclasses

from ...base import limits
from ...scene.brain import State, Transition
from ...scene.settings import settings_in
from ..common.settings import read_settings, written_settings
from ..common.table import Table
from ..common.text import Document, one_or_list, without_empty
from .states import STATE_KEYS, check_stop, read_list, read_state, state_document

STATE_MACHINE_KEYS = ("start", "state")


def read_state_machine(table: Table) -> tuple[tuple[State, ...], str]:
    """Returns a state machine's states, and the name of the one in which agents begin."""
    states = dict(table.named_tables("state"))
    if not 0 < len(states) <= limits.STATES:
        table.fail(f"it has {len(states)} states. Give it from 1 to {limits.STATES:,}, each as [state.NAME].")
    start = table.reference("start", states, "state") or next(iter(states))
    return tuple(_read_state(name, states) for name in states), start


def _read_state(name: str, states: dict[str, Table]) -> State:
    table = states[name]
    table.allow_only(*STATE_KEYS, "stop", "transition")
    state = read_state(name, table)
    check_stop(table, "transition")
    entries = read_list(table, "transition", limits.TRANSITIONS)
    transitions = tuple(_read_transition(entry, states, is_meta=bool(state.brain)) for entry in entries)
    return dataclasses.replace(state, transitions=transitions)


def _read_transition(table: Table, states: dict[str, Table], *, is_meta: bool) -> Transition:
    table.allow_only("to", "when", "do", *settings_in(Transition))
    table.reference("to", states, "state")
    if table.flag("interrupt") and not is_meta:
        table.fail('only a state that calls a brain has anything to interrupt. Remove "interrupt".')
    to, when = table.text("to"), table.conditions("when")
    return Transition(to=to, when=when, **read_settings(table, Transition), do=table.code("do"))


def state_machine_document(states: tuple[State, ...]) -> Document:
    return {"state": {state.name: _state_document(state) for state in states}}


def _state_document(state: State) -> Document:
    transitions = list(map(_transition_document, state.transitions))
    return state_document(state) | without_empty(transition=transitions)


def _transition_document(transition: Transition) -> Document:
    when = one_or_list(transition.when)
    return without_empty(to=transition.to, when=when, **written_settings(transition), do=transition.do)
