"""The custom properties that tell data made by a bake, or as a viewport aid, from the artist's own."""

import re
from typing import NamedTuple

from bpy.types import ID, Collection, Object

from .stubs import has_property

SCRATCH_SCENE_MARK = "hanibal_workbench"
RETIRED_TRACK = "hanibal retired"  # the name of an NLA track that a running bake is about to remove
TRODDEN_MAP = "hanibal_trodden"  # the number of a map, on its data and on the scenes that show it
NO_TRODDEN_MAP = -1
_TRODDEN_GROUP = "hanibal_trodden_group"
_BAKED = "hanibal_baked"
_AGENT = "hanibal_agent"
_RECORDING = "hanibal_take"
_PROBE = "hanibal_probe"
_VIEWPORT_AID = "hanibal_guide"
_PART = "hanibal_part"
_SEPARATOR = "\x1f"
# Blender 4 cuts a name at 63 bytes, and earlier to make room for a copy number.
_UNCUT_BYTES = 55


def mark_baked(data: ID) -> None:
    data[_BAKED] = True


def is_baked(data: ID) -> bool:
    """Returns whether a bake made this data-block."""
    return has_property(data, _BAKED)


def unmark_baked(data: ID) -> None:
    data.pop(_BAKED, None)


def mark_trodden_group(group: ID) -> None:
    """Marks a node group through which artists read the trodden map."""
    group[_BAKED] = group[_TRODDEN_GROUP] = True


def is_trodden_group(data: ID) -> bool:
    return has_property(data, _TRODDEN_GROUP)


def mark_viewport_aid(data: ID, kind: str) -> None:
    data[_VIEWPORT_AID] = kind


def viewport_aid_kind(data: ID) -> str | None:
    """Returns the kind of viewport aid that the data belongs to, or None for any other data."""
    return data.get(_VIEWPORT_AID)


def mark_agent(root: Object, index: int, recording_id: int) -> None:
    """Marks an agent's root object with its index in the recording, and with that recording's id."""
    root[_AGENT], root[_RECORDING] = index, recording_id


def mark_probe(root: Object) -> None:
    """Marks an agent's root object as a probe, which only follows an instanced agent."""
    root[_PROBE] = True


def is_probe(root: Object) -> bool:
    """Returns whether this root object only follows an instanced agent."""
    return has_property(root, _PROBE)


def recording_id_of(root: Object) -> int | None:
    """Returns the id of the recording that an agent was baked from. The artist may keep older agents."""
    return root.get(_RECORDING)


def clear_recording_id(root: Object) -> None:
    root.pop(_RECORDING, None)


def without_copy_number(name: str) -> str:
    """Removes the suffix, such as .001, that Blender adds to a name that is taken."""
    return re.sub(r"\.\d{3,}$", "", name)


def agent_root(obj: Object) -> Object:
    """Returns an agent's root object, given any of its parts. Any other object is returned as it is."""
    while not has_property(obj, _AGENT) and (parent := obj.parent) and has_property(parent, _BAKED):
        obj = parent
    return obj


def agent_index(obj: Object) -> int | None:
    """Returns an agent's index in the recording, given its root object, or None for any other object."""
    return obj.get(_AGENT)


class PartId(NamedTuple):
    """Says which part of which agent an object is, in the same way in every bake."""

    emitter: int  # the emitter's id, which outlasts renaming
    number: int  # the agent's birth number
    part: str  # the name of the character's object; empty for the agent's root


def mark_part(obj: Object, part: PartId, agent_name: str) -> None:
    """Marks an object with which part of which agent it is, and with the agent's name when baked."""
    obj[_PART] = _SEPARATOR.join([str(part.emitter), str(part.number), agent_name, part.part])


def part_id_of(obj: Object) -> PartId | None:
    """Returns which part of which agent an object was baked as, or None if it is no such part."""
    if (mark := obj.get(_PART)) is None:
        return None
    emitter, number, _, part = mark.split(_SEPARATOR, 3)
    return PartId(int(emitter), int(number), part)


def is_renamed(obj: Object) -> bool:
    """Tells whether a part of an agent has another name than the bake gave it, copy numbers aside."""
    if (mark := obj.get(_PART)) is None:
        return False
    baked_name = " ".join(mark.split(_SEPARATOR, 3)[2:]).rstrip()
    if obj.name == baked_name:
        return False
    return len({without_copy_number(name).encode()[:_UNCUT_BYTES] for name in (baked_name, obj.name)}) > 1


def is_scratch_collection(collection: Collection) -> bool:
    return has_property(collection, SCRATCH_SCENE_MARK)
