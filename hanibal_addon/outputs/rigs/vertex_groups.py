"""Importers give each part a vertex group for every bone. In a large crowd, the empty ones add up."""

from collections.abc import Sequence
from typing import Any

from ...blender.bake_mark import mark_baked

# Blender copies a group, and links it to its bone, for each object that it evaluates.
_BYTES_OF_A_GROUP = 300
# For less, agents had better share the artist's own meshes, and follow edits to them.
_WORTH_SAVING = 25e6


def thin_out(parts: Sequence[Any], agents: int, made: list[Any]) -> None:
    """Gives skinned parts copies of their meshes without those, if that saves much for so many agents."""
    fewest = _WORTH_SAVING / _BYTES_OF_A_GROUP / max(agents, 1)
    skinned = list(filter(_is_only_skinned, parts))
    if sum(len(part.vertex_groups) for part in skinned) < fewest:
        return
    empty = {part: names for part in skinned if (names := _empty_groups(part))}
    if sum(map(len, empty.values())) < fewest:
        return
    for part, names in empty.items():
        part.data = part.data.copy()
        made.append(part.data)
        mark_baked(part.data)
        part.data.use_fake_user = False
        for name in names:
            part.vertex_groups.remove(part.vertex_groups[name])


def _is_only_skinned(part: Any) -> bool:
    """To anything else, an empty group may mean something other than no group."""
    if part.type != "MESH" or part.data.shape_keys or not part.modifiers:
        return False
    return all(each.type == "ARMATURE" and not each.vertex_group for each in part.modifiers)


def _empty_groups(part: Any) -> list[str]:
    used = {each.group for vertex in part.data.vertices for each in vertex.groups}
    return [group.name for group in part.vertex_groups if group.index not in used]
