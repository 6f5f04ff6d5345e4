"""Removes empty vertex groups. Importers give each part one for every bone, which adds up in a crowd."""

from collections.abc import Sequence

from bpy.types import ID, ArmatureModifier, Object

from ...blender.bake_marks import mark_baked
from ...blender.stubs import mesh_data

# Blender copies a group, and links it to its bone, for each object that it evaluates.
_BYTES_PER_GROUP = 300
# For less, agents had better share the artist's own meshes, and follow edits to them.
_WORTH_SAVING = 25e6


def remove_empty_groups(parts: Sequence[Object], agent_count: int, created: list[ID]) -> None:
    """Gives skinned parts copies of their meshes without empty groups, if that saves enough memory."""
    min_groups = _WORTH_SAVING / _BYTES_PER_GROUP / max(agent_count, 1)
    skinned = list(filter(is_only_skinned, parts))
    if sum(len(part.vertex_groups) for part in skinned) < min_groups:
        return
    empty = {part: names for part in skinned if (names := empty_groups(part))}
    if sum(map(len, empty.values())) < min_groups:
        return
    for part, names in empty.items():
        part.data = mesh = mesh_data(part).copy()
        created.append(mesh)
        mark_baked(mesh)
        mesh.use_fake_user = False
        for name in names:
            part.vertex_groups.remove(part.vertex_groups[name])


def is_only_skinned(part: Object) -> bool:
    """Whether only armatures deform a mesh. To anything else, an empty group may differ from no group."""
    if part.type != "MESH" or mesh_data(part).shape_keys or not part.modifiers:
        return False
    return all(isinstance(each, ArmatureModifier) and not each.vertex_group for each in part.modifiers)


def empty_groups(part: Object) -> list[str]:
    """Returns the names of the vertex groups that no vertex of a mesh belongs to."""
    used = {member.group for vertex in mesh_data(part).vertices for member in vertex.groups}
    return [group.name for group in part.vertex_groups if group.index not in used]
