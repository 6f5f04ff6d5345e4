"""Reads and writes keyed properties, events, directions and fixes."""

import re
from collections.abc import Mapping

import numpy as np

from ..base import limits
from ..base.values import Range
from ..recording.recording import AgentName
from ..scene.character import Character
from ..scene.controls import Zone
from ..scene.settings import settings_in
from ..scene.timeline import (
    FALL_NOTE,
    LEVELS,
    ONE_OFF_NOTES,
    Direction,
    Event,
    Fix,
    KeyedProperty,
    Owner,
    PointTrack,
    Selection,
)
from .common.properties import read_values, written_value
from .common.settings import read_settings, written_settings
from .common.shapes import read_curve
from .common.table import Table
from .common.text import Document, one_or_list, without_empty
from .emitters import SceneContext
from .placement import control_names

SELECTION_KEYS = ("group", "agents", "zone", "where")
_KEYS_BY_LEVEL = {
    "motivation": ("properties",),
    "task": ("goal", "brain"),
    "direct": ("state", "bind", "perform"),
    "play": ("clip",),
    "face": ("toward",),
    "look": ("toward",),
    "go": ("goal",),
    **dict.fromkeys((FALL_NOTE, *ONE_OFF_NOTES), ()),
}
# What a level may have as well, but which asks for nothing by itself.
_FURTHER_KEYS = {"play": ("toward", "spread"), "face": ("spread",), "look": ("spread",), "go": ("spread",)}
_FURTHER_KEYS |= {"mount": ("rides", "spread"), "dismount": ("spread",), "throw": ("spread",)}
_FURTHER_KEYS |= {FALL_NOTE: ("push", "spread"), "handshake": ("spread",)}
_OWNERS: tuple[Owner, ...] = ("entity", "brain", "emitter")


def read_keyed(table: Table) -> KeyedProperty:
    """Reads a [[keys]] table. The names in it are checked later, with the brains."""
    table.allow_only(*_OWNERS, "property", "frames", "values", "upper")
    owners = [key for key in _OWNERS if key in table]
    if len(owners) > 1:
        table.fail(f"it names {' and '.join(owners)}. Keep one, or none for the world.")
    frames, listed = table.frames(), table["values"]
    if isinstance(listed, list) and all(isinstance(item, bool) for item in listed):
        values = np.array(listed, float)
    else:
        is_vector = isinstance(listed, list | np.ndarray) and len(listed) and np.iterable(listed[0])
        values = table.points("values") if is_vector else table.numbers("values")
    upper = table.numbers("upper") if "upper" in table else None
    if len(values) != len(frames) or (upper is not None and upper.shape != values.shape):
        table.fail(f'"frames" has {len(frames)} entries. Give as many values, and with "upper" only numbers.')
    owner: Owner = owners[0] if owners else "world"
    return KeyedProperty(owner, table.text(owner, "world"), table.text("property"), frames, values, upper)


def read_event(name: str, table: Table, context: SceneContext) -> Event:
    table.allow_only("name", "id", "frame", "period", "count", "do", *SELECTION_KEYS)
    if "period" not in table and table.integer("count", 1) > 1:
        table.fail('it happens more than once. Give it a "period", in frames.')
    return Event(
        name=name,
        frame=read_frame(table, "frame"),
        period=table.integer("period", 1, least=1),
        count=table.integer("count", limits.WHOLE_NUMBER if "period" in table else 1, least=1),
        selection=read_selection(table, context) if any(key in table for key in SELECTION_KEYS) else None,
        do=table.code("do"),
        id=table.text("id", ""),
    )


def read_direction(name: str, table: Table, context: SceneContext) -> Direction:
    """Reads a [[direction]] table: an order that the selected agents follow from a given frame."""
    allowed = {level: (*keys, *_FURTHER_KEYS.get(level, ())) for level, keys in _KEYS_BY_LEVEL.items()}
    table.allow_only("name", "id", "frame", "until", "level", *SELECTION_KEYS, *sum(allowed.values(), ()))
    level, frame = table.choice("level", LEVELS), read_frame(table, "frame")
    for other, keys in allowed.items():
        table.refuse(f'this is for the level "{other}"', *(key for key in keys if key not in allowed[level]))
    given = (table[key] for key in _KEYS_BY_LEVEL[level] if key in table)
    if level in ONE_OFF_NOTES:
        table.refuse("it is done once, and has no end", "until")
    elif level != FALL_NOTE and all(isinstance(value, str | list | dict) and not value for value in given):
        table.fail(f"it asks for nothing. Give it {' or '.join(_KEYS_BY_LEVEL[level])}.")
    if level == "task" and isinstance(table.get("goal", ""), list):
        table.fail('a task has one "goal". For the nearest of several, use the level "go".')
    return Direction(
        name=name,
        frame=frame,
        until=table.integer("until", least=frame + 1) if "until" in table else None,
        selection=read_selection(table, context),
        level=level,
        properties=read_values(table.table("properties")),
        goals=table.references("goal", context.targets, "target") if table.get("goal", "") != "" else (),
        brain=context.brains.find(table.text("brain"), table) if table.text("brain", "") else None,
        state=table.text("state", "") or None,
        bind=table.reference("bind", context.entities, "target or entity"),
        perform=table.code("perform"),
        id=table.text("id", ""),
        toward=_read_toward(table, context),
        rides=table.reference("rides", [*context.emitters, *context.entities], "emitter or entity"),
        **read_settings(table, Direction),
    )


def _read_toward(table: Table, context: SceneContext) -> str | AgentName | PointTrack | None:
    """Reads what a note turns agents to: an entity, an agent, a point, or a point's samples."""
    value = table.get("toward", "")
    if isinstance(value, Mapping):
        samples = table.table("toward")
        samples.allow_only("frames", "position")
        frames, position = samples.frames(), samples.points("position")
        if len(frames) != len(position):
            samples.fail(f'"frames" has {len(frames)} entries. Give "position" as many.')
        return PointTrack(frames, position)
    if not isinstance(value, str):
        return PointTrack(np.zeros(1), table.point("toward")[None])
    name = table.text("toward", "")
    if name not in context.entities and name.rpartition(" ")[0] in context.groups:
        return _parse_agent_name(table, "toward", name)
    return table.reference("toward", context.entities, "target, entity or agent")


def read_fix(table: Table, characters: Mapping[str, Character]) -> Fix:
    """Reads a fix. Its agent need not exist: that shows only after simulating, and the fix must survive."""
    table.allow_only("agent", "frames", "path", "move", "character", *settings_in(Fix))
    frames = table.numbers("frames", most=limits.WHOLE_NUMBER).tolist() if "frames" in table else None
    if frames is not None and (len(frames) != 2 or frames[0] > frames[1]):
        table.fail('"frames" must be the first and the last, such as [10, 50].')
    return Fix(
        agent=_parse_agent_name(table, "agent", table.text("agent")),
        frames=Range(*frames) if frames else None,
        **read_settings(table, Fix),
        path=read_curve(table, "path") if "path" in table else None,
        move=tuple(table.point("move").tolist()) if "move" in table else (0.0, 0.0, 0.0),
        character=table.reference("character", characters, "character"),
    )


def read_frame(table: Table, key: str) -> int:
    return table.integer(key, least=-limits.FRAME_NUMBER, most=limits.FRAME_NUMBER)


def read_selection(table: Table, context: SceneContext) -> Selection:
    """Reads which agents a table applies to: by group, by name, by zone and by condition."""
    names = table.texts("agents", like='"west 0001"')
    agents = tuple(_parse_agent_name(table, "agents", name) for name in names)
    emitters = Table({"agents": [agent.emitter for agent in agents]}, table.where)
    emitters.references("agents", context.groups, "emitter")
    return Selection(
        groups=table.references("group", context.groups, "group of agents"),
        agents=agents,
        zone=table.reference("zone", control_names(context.controls, Zone), "zone"),
        where=table.text("where", "").strip(),
    )


def _parse_agent_name(table: Table, key: str, text: str) -> AgentName:
    parts = re.fullmatch(r"(.+) 0*([1-9][0-9]{0,8})\s*", text, re.S)
    if not parts:
        form = 'an agent is its emitter and its number from 1, such as "west 0003"'
        table.fail(f'"{key}": {form}, not "{text}".')
    return AgentName(parts[1], int(parts[2]) - 1)


def keyed_document(keyed: KeyedProperty) -> Document:
    return without_empty(
        **({} if keyed.owner == "world" else {keyed.owner: keyed.name}),
        property=keyed.property,
        frames=keyed.frames.tolist(),
        values=keyed.values.tolist(),
        upper=None if keyed.upper is None else keyed.upper.tolist(),
    )


def event_document(event: Event) -> Document:
    is_repeated = event.count > 1
    return without_empty(
        name=event.name,
        id=event.id,
        frame=event.frame,
        period=event.period if is_repeated else None,
        count=event.count if is_repeated and event.count < limits.WHOLE_NUMBER else None,
        **(selection_document(event.selection) or {"group": "agents"} if event.selection else {}),
        do=event.do,
    )


def direction_document(direction: Direction) -> Document:
    return without_empty(
        **{key: getattr(direction, key) for key in ("name", "id", "level", "frame", "until")},
        **selection_document(direction.selection),
        **{key: getattr(direction, key) for key in ("brain", "state", "bind", "perform", "rides")},
        goal=one_or_list(direction.goals),
        toward=_toward_document(direction.toward),
        **written_settings(direction),
        properties={name: written_value(value) for name, value in direction.properties.items()},
    )


def _toward_document(toward: str | AgentName | PointTrack | None) -> object:
    if not isinstance(toward, PointTrack):
        return toward and str(toward)
    if len(toward.frames) == 1:
        return toward.position[0].tolist()
    return {"frames": toward.frames.tolist(), "position": toward.position.tolist()}


def selection_document(selection: Selection) -> Document:
    return without_empty(
        group=one_or_list(selection.groups),
        agents=list(map(str, selection.agents)),
        zone=selection.zone,
        where=selection.where,
    )


def fix_document(fix: Fix) -> Document:
    return without_empty(
        agent=str(fix.agent),
        frames=list(fix.frames or ()),
        **written_settings(fix),
        character=fix.character,
        move=list(fix.move) if any(fix.move) else None,
        path=None if fix.path is None else fix.path.tolist(),
    )
