"""How data made by a bake, or as a guide, is told from the artist's own."""

import re
from typing import Any, NamedTuple

_MARK = "hanibal_baked"
_AGENT = "hanibal_agent"
_TAKE = "hanibal_take"
_PROBE = "hanibal_probe"
_GUIDE = "hanibal_guide"
_PART = "hanibal_part"
_SEPARATOR = "\x1f"
# Blender 4 cuts a name at 63 bytes, and earlier to make room for a copy number.
_UNCUT_BYTES = 55


def mark_baked(data: Any) -> None:
    data[_MARK] = True


def is_baked(data: Any) -> bool:
    return _MARK in data


def mark_guide(data: Any, kind: str) -> None:
    data[_GUIDE] = kind


def guide_kind(data: Any) -> str | None:
    return data.get(_GUIDE)


def mark_agent(top: Any, index: int, take: int) -> None:
    top[_AGENT], top[_TAKE] = index, take


def mark_probe(top: Any) -> None:
    """It only follows an instance."""
    top[_PROBE] = True


def is_probe(top: Any) -> bool:
    return _PROBE in top


def take_of(top: Any) -> int | None:
    """Tells the agents of the stored recording from those that the artist has kept of another."""
    return top.get(_TAKE)


def unmark_take(top: Any) -> None:
    top.pop(_TAKE, None)


def without_copy_number(name: str) -> str:
    """Blender adds one to a name that is taken."""
    return re.sub(r"\.\d{3,}$", "", name)


def top_of(obj: Any) -> Any:
    """An agent's top object, given any of its parts. Any other object is its own."""
    return top_of(obj.parent) if obj.parent and agent_index(obj) is None and is_baked(obj.parent) else obj


def agent_index(obj: Any) -> int | None:
    """An agent's index in the recording, given its top object; None for any other object."""
    return obj.get(_AGENT)


class PartId(NamedTuple):
    """Says which part of which agent an object is, in the same way in every bake."""

    emitter: int  # its id, which outlasts renaming
    number: int  # the agent's birth number
    part: str  # the name of the character's object; empty for the agent's top


def mark_part(obj: Any, part: PartId, agent_name: str) -> None:
    obj[_PART] = _SEPARATOR.join([str(part.emitter), str(part.number), agent_name, part.part])


def marked_part(obj: Any) -> PartId | None:
    if _PART not in obj:
        return None
    emitter, number, _, part = obj[_PART].split(_SEPARATOR, 3)
    return PartId(int(emitter), int(number), part)


def is_renamed(obj: Any) -> bool:
    """Whether a part of an agent has another name than the bake gave it, copy numbers aside."""
    if _PART not in obj:
        return False
    given = " ".join(obj[_PART].split(_SEPARATOR, 3)[2:]).rstrip()
    return len({without_copy_number(name).encode()[:_UNCUT_BYTES] for name in (given, obj.name)}) > 1


def unmark_baked(data: Any) -> None:
    data.pop(_MARK, None)


WORKBENCH_MARK = "hanibal_workbench"


def is_workbench(collection: Any) -> bool:
    return WORKBENCH_MARK in collection
