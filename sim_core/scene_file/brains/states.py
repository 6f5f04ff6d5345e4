"""What states, goals and behaviours have in common, from their tables and back."""

from typing import Any

from ...scene.brain import State
from ...scene.decision_models import Place
from ..common.table import Table, is_number
from ..common.text import Document, given

STATE_KEYS = ("id", "note", "enter", "perform", "leave", "clip", "gesture", "brain", "at")


def read_state(name: str, table: Table, *, within: str = "") -> State:
    """`within` is the behaviour whose step it is. A meta state's `brain` stays as it is written."""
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
        at=read_place(table),
        id=table.text("id", ""),
    )


def check_name(name: str, table: Table) -> None:
    if not name or "/" in name:
        table.fail('a state needs a name without "/". Rename it.')


def check_stop(table: Table, *more: str) -> None:
    for key in ("enter", "perform", "leave", "brain", *more):
        if table.flag("stop") and key in table and table[key] not in ("", []):
            table.fail(f'a stop state does nothing, so it cannot have "{key}". Remove one of the two.')


def read_place(table: Table) -> Place:
    return tuple(table.point("at")[:2].tolist()) if "at" in table else None


def read_conditions(table: Table, key: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, table.texts(key, like='"x > 1"', keep_repeats=True))))


def read_amount(table: Table, key: str, default: str, *, least: float = 0) -> str:
    value = table.get(key, "")
    if is_number(value):
        return repr(table.number(key, least=least)).removesuffix(".0")
    if not isinstance(value, str):
        table.fail(f'"{key}" must be a number, or code in quotes that gives one.')
    return table.code(key).strip() or default


def read_enabled(table: Table) -> bool:
    return "enabled" not in table or table.flag("enabled")


def read_list(table: Table, key: str, most: int) -> list[Table]:
    tables = list(table.listed_tables(key))
    if len(tables) > most:
        table.fail(f"it has over {most:,} {key}s. Remove some.")
    return tables


def read_named(table: Table, key: str, most: int) -> dict[str, Table]:
    tables = dict(table.named_tables(key))
    if len(tables) > most:
        table.fail(f"it has over {most:,} {key}s. Remove some.")
    return tables


def state_document(state: State) -> Document:
    return given(
        id=state.id,
        note=state.note,
        brain=state.brain,
        clip=state.clip,
        gesture=state.gesture,
        stop=state.stop or None,
        enter=state.enter,
        perform=state.perform,
        leave=state.leave,
        at=written_place(state.at),
    )


def written_place(place: Place) -> list[float] | None:
    return list(place) if place else None


def written_conditions(conditions: tuple[str, ...]) -> str | list[str]:
    return conditions[0] if len(conditions) == 1 else list(conditions)


def written_amount(amount: str, default: str) -> Any:
    if amount == default:
        return None
    if amount.isascii() and amount.replace(".", "", 1).isdigit() and len(amount) < 16:
        number = float(amount)
        if repr(number).removesuffix(".0") == amount:
            return number if "." in amount else int(amount)
    return amount


def unless(value: Any, default: Any) -> Any:
    return None if value == default else value
