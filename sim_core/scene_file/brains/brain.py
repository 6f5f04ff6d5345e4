"""Reads and writes a whole brain's table. The code in it is checked later, by the language."""

from ...base import limits
from ...scene.bodies_and_senses import BODIES, SENSES, WALKER
from ...scene.brain import Brain
from ...scene.decision_models import BRAIN_KINDS, FUZZY, GOALS, IDLE, STATES, Trigger
from ...scene.settings import settings_in
from ..common.properties import read_properties, written_properties
from ..common.settings import read_settings, written_settings
from ..common.table import Table
from ..common.text import Document, none_if_default, without_empty
from .behaviours import BEHAVIOUR_KEYS, behaviours_document, read_behaviours
from .evolution import evolution_document, read_evolution
from .expert_system import expert_document, read_expert
from .goal_rules import GOAL_KEYS, goals_document, read_goals
from .state_machine import STATE_MACHINE_KEYS, read_state_machine, state_machine_document
from .states import read_list, read_location

_BRAIN_KEYS = (
    *("format", "note", "kind", "body", "senses", "properties", "shared"),
    *("trigger", "fuzzy", "evolution"),
)
_KEYS_OF_KIND = {STATES: STATE_MACHINE_KEYS, GOALS: GOAL_KEYS, FUZZY: BEHAVIOUR_KEYS}


def read_brain(name: str, table: Table, *, also: tuple[str, ...] = ()) -> Brain:
    """Reads a brain's table, which may `also` have other keys. A `BrainLookup` resolves its calls later."""
    table.check_format()
    kind = _read_kind(table)
    table.allow_only(*_BRAIN_KEYS, *_KEYS_OF_KIND[kind], *also)
    expert = read_expert(table.table("fuzzy")) if list(table.table("fuzzy")) else None
    start, agenda, selector = IDLE, None, None
    if kind == GOALS:
        states, agenda = read_goals(table)
    elif kind == FUZZY:
        states, selector = read_behaviours(table, expert.outputs if expert else {})
    else:
        states, start = read_state_machine(table)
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
    """Returns the brain's `kind`. If that is left out, it is told from the tables that the brain has."""
    used = [kind for kind, keys in _KEYS_OF_KIND.items() if any(key in table for key in keys)]
    chosen = table.choice("kind", BRAIN_KINDS, next(iter(used), STATES))
    for kind in used:
        if kind != chosen:
            table.refuse(f'a brain of the kind "{chosen}" has nothing of "{kind}"', *_KEYS_OF_KIND[kind])
    return chosen


def _read_trigger(table: Table) -> Trigger:
    table.allow_only("do", "at", *settings_in(Trigger))
    return Trigger(**read_settings(table, Trigger), do=table.code("do"), at=read_location(table))


def _read_senses(table: Table) -> tuple[str, ...]:
    typed = table.texts("senses", like='"sight"')
    if any(name.strip().lower() == "smell" for name in typed):
        table.fail('every agent can smell an entity of the kind "scent". Remove "smell" from its senses.')
    chosen = {Table({"senses": name}, table.where).choice("senses", tuple(SENSES)) for name in typed}
    return tuple(sense for sense in SENSES if sense in chosen)


def brain_document(brain: Brain) -> Document:
    """Returns a brain as the table of a brain file, without the keys that have their defaults."""
    document = without_empty(
        note=brain.note,
        kind=none_if_default(brain.kind, STATES),
        start=brain.start if brain.kind == STATES else None,
        body=none_if_default(brain.body, WALKER),
        senses=list(brain.senses),
        properties=written_properties(brain.properties, of_agents=True),
        shared=written_properties(brain.shared),
        trigger=[
            without_empty(**written_settings(trigger), at=list(trigger.at or ())) | {"do": trigger.do}
            for trigger in brain.triggers
        ],
        fuzzy=brain.expert and expert_document(brain.expert),
        evolution=brain.evolution and evolution_document(brain.evolution),
    )
    if brain.agenda:
        return document | goals_document(brain.states, brain.agenda)
    if brain.selector:
        return document | behaviours_document(brain.states, brain.selector)
    return document | state_machine_document(brain.states)
