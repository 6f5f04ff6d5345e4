"""Brain tables to `Brain`, and back. The code in them is checked later, by the language."""

from . import limits
from .faculties import BODIES, SENSES, WALKER
from .model import Brain, State, Transition
from .read_properties import read_properties, written_properties
from .table import Table
from .text import Document, given

_BRAIN_KEYS = ("format", "note", "start", "body", "senses", "properties", "shared", "state")


def read_brain(name: str, table: Table, *, also: tuple[str, ...] = ()) -> Brain:
    """A meta state's `brain` stays as it is written: a `Shelf` finds out what it names."""
    table.check_format()
    table.allow(*_BRAIN_KEYS, *also)
    states = dict(table.named_tables("state"))
    if not 0 < len(states) <= limits.STATES:
        table.fail(f"it has {len(states)} states. Give it from 1 to {limits.STATES:,}, each as [state.NAME].")
    return Brain(
        name=name,
        start=table.reference("start", states, "state") or next(iter(states)),
        properties=read_properties(table.table("properties"), of_agents=True),
        shared=read_properties(table.table("shared")),
        states=tuple(_read_state(state_name, states) for state_name in states),
        note=table.text("note", ""),
        body=table.choice("body", tuple(BODIES), WALKER),
        senses=_read_senses(table),
    )


def _read_senses(table: Table) -> tuple[str, ...]:
    typed = table.texts("senses", like='"sight"')
    if any(each.strip().lower() == "smell" for each in typed):
        table.fail('every agent can smell an entity of the kind "scent". Remove "smell" from its senses.')
    chosen = {Table({"senses": each}, table.where).choice("senses", tuple(SENSES)) for each in typed}
    return tuple(sense for sense in SENSES if sense in chosen)


def _read_state(name: str, states: dict[str, Table]) -> State:
    table = states[name]
    if not name or "/" in name:
        table.fail('a state needs a name without "/". Rename it.')
    table.allow("note", "enter", "perform", "leave", "clip", "gesture", "brain", "stop", "transition", "at")
    stop, called = table.flag("stop"), table.text("brain", "") or None
    for key in ("enter", "perform", "leave", "brain", "transition"):
        if stop and key in table and table[key] not in ("", []):
            table.fail(f'a stop state does nothing, so it cannot have "{key}". Remove one of the two.')
    ways = list(table.listed_tables("transition"))
    if len(ways) > limits.TRANSITIONS:
        table.fail(f"it has over {limits.TRANSITIONS:,} transitions. Remove some.")
    return State(
        name=name,
        enter=table.code("enter"),
        perform=table.code("perform"),
        leave=table.code("leave"),
        clip=table.text("clip", "") or None,
        gesture=table.text("gesture", "") or None,
        brain=called,
        stop=stop,
        transitions=tuple(_read_transition(way, states, is_meta=bool(called)) for way in ways),
        note=table.text("note", ""),
        at=tuple(table.point("at")[:2].tolist()) if "at" in table else None,
    )


def _read_transition(table: Table, states: dict[str, Table], *, is_meta: bool) -> Transition:
    table.allow("to", "when", "priority", "do", "interrupt")
    table.reference("to", states, "state")
    if table.flag("interrupt") and not is_meta:
        table.fail('only a state that calls a brain has anything to interrupt. Remove "interrupt".')
    conditions = table.texts("when", like='"x > 1"', keep_repeats=True)
    return Transition(
        to=table.text("to"),
        when=tuple(filter(None, map(str.strip, conditions))),
        priority=table.number("priority", 1),
        do=table.code("do"),
        interrupt=table.flag("interrupt"),
    )


def brain_document(brain: Brain) -> Document:
    return given(
        note=brain.note,
        start=brain.start,
        body=None if brain.body == WALKER else brain.body,
        senses=list(brain.senses),
        properties=written_properties(brain.properties, of_agents=True),
        shared=written_properties(brain.shared),
        state={state.name: _state_document(state) for state in brain.states},
    )


def _state_document(state: State) -> Document:
    return given(
        note=state.note,
        brain=state.brain,
        clip=state.clip,
        gesture=state.gesture,
        stop=state.stop or None,
        enter=state.enter,
        perform=state.perform,
        leave=state.leave,
        at=state.at and list(state.at),
        transition=[_transition_document(way) for way in state.transitions],
    )


def _transition_document(way: Transition) -> Document:
    return given(
        to=way.to,
        when=way.when[0] if len(way.when) == 1 else list(way.when),
        priority=None if way.priority == 1 else way.priority,
        interrupt=way.interrupt or None,
        do=way.do,
    )
