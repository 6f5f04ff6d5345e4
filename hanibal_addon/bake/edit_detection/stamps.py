"""Each baked object is stamped with its likeness, so that the artist's edits to it can be told later.

A stamp is a digest, the number of its settings in a table, and its agent's index. The bake's collection holds
that table, and points to the data that it names, so renaming a material or copying the scene is no edit.
"""

import json
from collections import defaultdict
from collections.abc import Generator, Iterable, Sequence
from typing import Any

import bpy

from ...blender.bake_mark import agent_index, is_renamed, top_of
from .edit_hash import Reader
from .field_hash import Settings

_STAMP, _TABLE = "hanibal_stamp", "hanibal_stamps"


def agents_among(objects: Iterable[Any]) -> dict[Any, list[Any]]:
    """Each one's objects, by its top. The player of instances counts as one."""
    agents = defaultdict(list)
    for obj in objects:
        agents[top_of(obj)].append(obj)
    return agents


def stamp(objects: Iterable[Any]) -> Generator[float, None, list[Settings]]:
    """Gives the table."""
    reader, agents = Reader(), agents_among(objects)
    numbers: dict[tuple[Any, ...], int] = {}
    for done, (top, parts) in enumerate(agents.items()):
        for part, (digest, settings) in zip(parts, reader.read(top, parts), strict=True):
            number = numbers.setdefault(tuple(settings.items()), len(numbers))
            part[_STAMP] = f"{digest} {number} {agent_index(top)}"
        yield done / len(agents)
    return list(map(dict, numbers))


def is_stamped(obj: Any) -> bool:
    return _STAMP in obj


def unstamp(obj: Any) -> None:
    obj.pop(_STAMP, None)


def store_table(collection: Any, table: Sequence[Settings]) -> None:
    numbers: dict[Any, str] = {}
    text = json.dumps(table, default=lambda data: [numbers.setdefault(data, str(len(numbers)))])
    collection[_TABLE] = {"settings": text, "data": {number: data for data, number in numbers.items()}}


def has_table(collection: Any) -> bool:
    return collection is not None and _TABLE in collection


def edited_among(objects: Iterable[Any], collection: Any) -> Generator[float, None, list[Any]]:
    """Their tops, by name. Where there is no stamp to tell by, an agent counts as edited."""
    agents = agents_among(objects)
    tops = sorted(agents, key=lambda top: top.name)
    if not has_table(collection):
        return tops
    reader, table, seen, edited = Reader(), _table_in(collection), set(), []
    present = {str(index) for index in map(agent_index, tops) if index is not None}
    for done, top in enumerate(tops):
        # By name, an agent comes before any duplicate of it.
        identity = agent_index(top), top.get(_STAMP)
        read = zip(agents[top], reader.read(top, agents[top]), strict=True)
        if identity in seen or not all(_fits(part, *likeness, table, present) for part, likeness in read):
            edited.append(top)
        seen.add(identity)
        yield done / len(tops)
    return edited


def _table_in(collection: bpy.types.Collection) -> dict[str, Settings]:
    held: Any = collection[_TABLE]
    return {
        str(number): {
            name: held["data"][value[0]] if isinstance(value, list) else value
            for name, value in settings.items()
        }
        for number, settings in enumerate(json.loads(held["settings"]))
    }


def _fits(obj: Any, digest: str, settings: Settings, table: dict[str, Settings], present: set[str]) -> bool:
    stamped, number, agent, *_ = *str(obj.get(_STAMP)).split(), "", "", ""
    if stamped != digest or number not in table or is_renamed(obj):
        return False
    # To delete an agent's empty is to delete the agent, though Blender leaves what was below it.
    if obj.parent is None and agent not in present:
        del settings["parent"]
    return all(settings.get(name, value) == value for name, value in table[number].items())
