"""Finds the data-blocks that a data-block refers to, and where each of those references is stored."""

import contextlib
import functools
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import bpy
from bpy.types import ID, Key

# A step is an attribute's name, or the key of an item in a tuple of one.
ReferencePath = tuple[str | tuple[str | int], ...]

# The lists whose items can refer to data. The others, such as a mesh's vertices, are too long to search.
_SEARCHED_LISTS = {
    *("modifiers", "constraints", "targets", "projectors", "particle_systems", "shader_effects", "bones"),
    *("drivers", "variables", "materials", "material_slots", "texture_slots", "nodes", "inputs"),
}
# These lead to what is also found in another way, or to Blender's and Hanibal's own bookkeeping.
_SKIPPED_FIELDS = ("rna_type", "original", "override_library", "preview", "active", "user", "hanibal")
_WITH_CUSTOM_PROPERTIES = (ID, bpy.types.PoseBone, bpy.types.Bone, bpy.types.NodesModifier)


class Reference(NamedTuple):
    path: ReferencePath
    target: ID
    is_owned: bool = False  # the target is copied along with its owner, as shape keys are with their mesh


def references_in(data: ID) -> Iterator[Reference]:
    """Yields the references of a data-block, its shape keys and embedded node tree, outermost first."""
    waiting: deque[tuple[ReferencePath, Any]] = deque([((), data)])
    seen = {(type(data), data.as_pointer())}
    while waiting:
        path, holder = waiting.popleft()
        for steps, value, is_readonly in _members(holder):
            is_data = isinstance(value, ID)
            is_owned = is_data and is_readonly and (value.is_embedded_data or isinstance(value, Key))
            if is_owned or (is_data and not is_readonly):
                yield Reference(path + steps, value, is_owned)
            if (is_owned or not is_data) and (key := (type(value), value.as_pointer())) not in seen:
                seen.add(key)
                waiting.append((path + steps, value))
        if isinstance(holder, _WITH_CUSTOM_PROPERTIES):
            # From Blender 5.2, a node modifier has its inputs as attributes instead.
            with contextlib.suppress(TypeError):
                yield from _references_in_custom_properties(path, holder.items())


def resolve_path(data: Any, path: ReferencePath) -> Any:
    """Returns what a path of attributes and keys leads to, starting from `data`."""
    for step in path:
        data = getattr(data, step) if isinstance(step, str) else data[step[0]]
    return data


def set_reference(data: ID, path: ReferencePath, target: object) -> None:
    """Makes a reference lead to another target, and changes nothing else."""
    holder, step = resolve_path(data, path[:-1]), path[-1]
    if not isinstance(step, str):
        if isinstance(holder, list):  # Blender hands out a copy of a custom property's list.
            holder[int(step[0])] = target
            set_reference(data, path[:-1], holder)
        else:
            holder[step[0]] = target
        return
    # Blender resets these when a parent or a hook is set.
    inverse_field = {"parent": "matrix_parent_inverse", "object": "matrix_inverse"}.get(step, "")
    inverse = getattr(holder, inverse_field).copy() if hasattr(holder, inverse_field) else None
    setattr(holder, step, target)
    if inverse is not None:
        setattr(holder, inverse_field, inverse)


def _members(holder: Any) -> Iterator[tuple[ReferencePath, Any, bool]]:
    """Yields each struct and data-block in a struct: its path, itself, and whether it is read-only."""
    if isinstance(holder, bpy.types.MaterialSlot) and holder.link == "DATA":
        return
    is_group = isinstance(holder, bpy.types.PropertyGroup)
    kind: Any = type(holder)
    for name, is_list, is_readonly, is_runtime in _pointer_fields(kind, holder.bl_rna):
        # Reading an add-on's group of settings would create it.
        if is_runtime and not holder.is_property_set(name):
            continue
        if not is_list:
            if (value := getattr(holder, name)) is not None:
                yield (name,), value, is_readonly
        elif is_group or (name in _SEARCHED_LISTS and not isinstance(holder, bpy.types.ShaderNode)):
            items = enumerate(getattr(holder, name))
            yield from (((name, (index,)), item, False) for index, item in items if item is not None)


@functools.lru_cache(maxsize=1024)
def _pointer_fields(kind: type, description: Any) -> list[tuple[str, bool, bool, bool]]:
    """Returns the name of each pointer and list, and whether it is a list, read-only, and an add-on's."""
    return [
        (field.identifier, field.type == "COLLECTION", field.is_readonly, field.is_runtime)
        for field in description.properties
        if field.type in ("POINTER", "COLLECTION") and not field.identifier.startswith(_SKIPPED_FIELDS)
    ]


def _references_in_custom_properties(
    path: ReferencePath, items: Iterable[tuple[Any, object]]
) -> Iterator[Reference]:
    for key, value in items:
        if isinstance(value, ID):
            yield Reference((*path, (key,)), value)
        elif isinstance(value, list):
            yield from _references_in_custom_properties((*path, (key,)), enumerate(value))
        elif hasattr(value, "items") and not str(key).startswith("hanibal"):
            yield from _references_in_custom_properties((*path, (key,)), value.items())
