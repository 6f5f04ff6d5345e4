"""Reads and writes the keys that states, goals and behaviours have in common."""

from ...scene.brain import State
from ...scene.decision_models import NodeLocation
from ...scene.settings import settings_in
from ..common.settings import read_settings, written_settings
from ..common.table import Table
from ..common.text import Document, without_empty

STATE_KEYS = (
    "id",
    "note",
    "enter",
    "perform",
    "leave",
    "clip",
    "gesture",
    "brain",
    "at",
    *settings_in(State),
)


def read_state(name: str, table: Table, *, within: str = "") -> State:
    """Reads the keys that all states have, with `brain` as written. `within` names a step's behaviour."""
    check_name(name, table)
    return State(
        name=f"{within}/{name}" if within else name,
        enter=table.code("enter"),
        perform=table.code("perform"),
        leave=table.code("leave"),
        clip=table.text("clip", "") or None,
        gesture=table.text("gesture", "") or None,
        brain=table.text("brain", "") or None,
        stop=table.flag("stop"),
        transitions=(),
        note=table.text("note", ""),
        at=read_location(table),
        id=table.text("id", ""),
        **read_settings(table, State),
    )


def check_name(name: str, table: Table) -> None:
    """Refuses a state's name if it is empty or has a "/" in it."""
    if not name or "/" in name:
        table.fail('a state needs a name without "/". Rename it.')


def check_stop(table: Table, *other_keys: str) -> None:
    """Refuses a stop state that has code, a sub-brain or any of the other keys."""
    for key in ("enter", "perform", "leave", "brain", *other_keys):
        if table.flag("stop") and key in table and table[key] not in ("", []):
            table.fail(f'a stop state does nothing, so it cannot have "{key}". Remove one of the two.')


def read_location(table: Table) -> NodeLocation:
    """Returns a node's position in the brain editor, from the key "at", or None."""
    return tuple(table.point("at")[:2].tolist()) if "at" in table else None


def read_list(table: Table, key: str, most: int) -> list[Table]:
    """Returns the tables written [[key]], and refuses more than `most`."""
    tables = list(table.listed_tables(key))
    if len(tables) > most:
        table.fail(f"it has over {most:,} {key}s. Remove some.")
    return tables


def read_named(table: Table, key: str, most: int) -> dict[str, Table]:
    """Returns the tables written [key.NAME] by name, and refuses more than `most`."""
    tables = dict(table.named_tables(key))
    if len(tables) > most:
        table.fail(f"it has over {most:,} {key}s. Remove some.")
    return tables


def state_document(state: State) -> Document:
    return without_empty(
        id=state.id,
        note=state.note,
        brain=state.brain,
        clip=state.clip,
        gesture=state.gesture,
        **written_settings(state),
        stop=state.stop or None,
        enter=state.enter,
        perform=state.perform,
        leave=state.leave,
        at=list(state.at or ()),
    )
