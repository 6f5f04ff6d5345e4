"""Brain tables, brain files and presets to `Brain`. The code in them is checked later, by the language."""

import functools
import keyword
from pathlib import Path
from types import MappingProxyType

from ..errors import HanibalError
from . import limits
from .model import BODY_PROPERTIES, Brain, Range, State, Transition, Value
from .table import Table, is_number
from .text import read_document

PRESET_FOLDER = Path(__file__).parents[1] / "brains" / "presets"


@functools.cache
def presets() -> dict[str, Brain]:
    paths = sorted(PRESET_FOLDER.glob("*.toml"))
    return {path.stem: read_brain_file(path, is_preset=True) for path in paths}


def read_brain_file(path: Path, *, is_preset: bool = False) -> Brain:
    try:
        document = read_document(path)
    except HanibalError as error:
        raise HanibalError(f"Brain file {path}: {error}") from None
    return read_brain(path.stem, Table(document, f"brain file {path}"), is_preset=is_preset)


def read_brain(name: str, table: Table, *, is_preset: bool = False) -> Brain:
    table.check_format()
    table.allow("format", "start", "properties", "state")
    states = dict(table.named_tables("state"))
    if not 0 < len(states) <= limits.STATES:
        table.fail(f"it has {len(states)} states. Give it from 1 to {limits.STATES:,}, each as [state.NAME].")
    return Brain(
        name=name,
        start=table.reference("start", states, "state") or next(iter(states)),
        properties=read_properties(table.table("properties")),
        states=tuple(_read_state(state_name, states) for state_name in states),
        is_preset=is_preset,
    )


def read_properties(table: Table) -> MappingProxyType[str, Value]:
    for name in table:
        if not name.isidentifier() or keyword.iskeyword(name) or name.startswith("__"):
            table.fail(f'"{name}" cannot name a property. Use letters, digits and _, such as "top_speed".')
    return MappingProxyType({name: _read_value(table, name) for name in table})


def _read_value(table: Table, name: str) -> Value:
    body = BODY_PROPERTIES.get(name)
    least, most = (body.least, body.most) if body else (-limits.NUMBER, limits.NUMBER)
    if isinstance(table[name], bool) and not body:
        return table.flag(name)
    if is_number(table[name]) or not isinstance(table[name], dict):
        return table.number(name, least=least, most=most)
    bounds = table.table(name)
    bounds.allow("min", "max")
    low = bounds.number("min", least=least, most=most)
    return Range(low, bounds.number("max", least=low, most=most))


def _read_state(name: str, states: dict[str, Table]) -> State:
    table = states[name]
    if not name or "/" in name:
        table.fail('a state needs a name without "/". Rename it.')
    table.allow("enter", "perform", "leave", "clip", "stop", "transition")
    stop = table.flag("stop")
    for key in ("enter", "perform", "leave", "transition"):
        if stop and key in table:
            table.fail(f'a stop state does nothing, so it cannot have "{key}". Remove one of the two.')
    return State(
        name=name,
        enter=table.text("enter", ""),
        perform=table.text("perform", ""),
        leave=table.text("leave", ""),
        clip=table.text("clip", "") or None,
        stop=stop,
        transitions=tuple(_read_transition(entry, states) for entry in table.listed_tables("transition")),
    )


def _read_transition(table: Table, states: dict[str, Table]) -> Transition:
    table.allow("to", "when", "priority")
    table.reference("to", states, "state")
    return Transition(table.text("to"), table.text("when", "").strip(), table.number("priority", 1))
