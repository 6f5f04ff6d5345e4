"""Finds the data-blocks that a data-block refers to, and where each of those references is stored."""

import contextlib
import functools
from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

import bpy

# A step is an attribute's name, or the key of an item in a tuple of one.
Path = tuple[str | tuple[str | int], ...]

# The lists whose items can refer to data. The others, such as a mesh's vertices, are too long to search.
_LISTS = {
    *("modifiers", "constraints", "targets", "projectors", "particle_systems", "shader_effects", "bones"),
    *("drivers", "variables", "materials", "material_slots", "texture_slots", "nodes", "inputs"),
}
# These lead to what is also found in another way, or to Blender's and Hanibal's own bookkeeping.
_SKIPPED = ("rna_type", "original", "override_library", "preview", "active", "user", "hanibal")
_WITH_CUSTOM_PROPERTIES = (bpy.types.ID, bpy.types.PoseBone, bpy.types.Bone, bpy.types.NodesModifier)


class Reference(NamedTuple):
    path: Path
    target: Any
    is_owned: bool = False  # the target is copied along with its owner, as shape keys are with their mesh


def references_in(data: Any) -> Iterator[Reference]:
    """Yields those of a data-block, its shape keys and its embedded node tree, the outermost first."""
    waiting: deque[tuple[Path, Any]] = deque([((), data)])
    seen = {(type(data), data.as_pointer())}
    while waiting:
        path, holder = waiting.popleft()
        for steps, value, is_fixed in _members(holder):
            is_data = isinstance(value, bpy.types.ID)
            is_owned = is_data and is_fixed and (value.is_embedded_data or isinstance(value, bpy.types.Key))
            if is_owned or (is_data and not is_fixed):
                yield Reference(path + steps, value, is_owned)
            if (is_owned or not is_data) and (key := (type(value), value.as_pointer())) not in seen:
                seen.add(key)
                waiting.append((path + steps, value))
        if isinstance(holder, _WITH_CUSTOM_PROPERTIES):
            # From Blender 5.2, a node modifier has its inputs as attributes instead.
            with contextlib.suppress(TypeError):
                yield from _in_custom_properties(path, holder.items())


def follow(data: Any, path: Path) -> Any:
    for step in path:
        data = getattr(data, step) if isinstance(step, str) else data[step[0]]
    return data


def point(data: Any, path: Path, target: Any) -> None:
    """Makes a reference lead to another target, and changes nothing else."""
    holder, step = follow(data, path[:-1]), path[-1]
    if not isinstance(step, str):
        if isinstance(holder, list):  # Blender hands out a copy of a custom property's list.
            holder[int(step[0])] = target
            point(data, path[:-1], holder)
        else:
            holder[step[0]] = target
        return
    # Blender resets these when a parent or a hook is set.
    kept = {"parent": "matrix_parent_inverse", "object": "matrix_inverse"}.get(step, "")
    inverse = getattr(holder, kept).copy() if hasattr(holder, kept) else None
    setattr(holder, step, target)
    if inverse is not None:
        setattr(holder, kept, inverse)


def _members(holder: Any) -> Iterator[tuple[Path, Any, bool]]:
    """Yields each struct and data-block in a struct: the way to it, itself, and whether it is read-only."""
    if isinstance(holder, bpy.types.MaterialSlot) and holder.link == "DATA":
        return
    is_group = isinstance(holder, bpy.types.PropertyGroup)
    kind: Any = type(holder)
    for name, is_list, is_fixed, is_added in _fields_of(kind, holder.bl_rna):
        # Reading an add-on's group of settings would create it.
        if is_added and not holder.is_property_set(name):
            continue
        if not is_list:
            if (value := getattr(holder, name)) is not None:
                yield (name,), value, is_fixed
        elif is_group or (name in _LISTS and not isinstance(holder, bpy.types.ShaderNode)):
            items = enumerate(getattr(holder, name))
            yield from (((name, (index,)), item, False) for index, item in items if item is not None)


@functools.lru_cache(maxsize=1024)
def _fields_of(kind: type, description: Any) -> list[tuple[str, bool, bool, bool]]:
    return [
        (field.identifier, field.type == "COLLECTION", field.is_readonly, field.is_runtime)
        for field in description.properties
        if field.type in ("POINTER", "COLLECTION") and not field.identifier.startswith(_SKIPPED)
    ]


def _in_custom_properties(path: Path, items: Any) -> Iterator[Reference]:
    for key, value in items:
        if isinstance(value, bpy.types.ID):
            yield Reference((*path, (key,)), value)
        elif isinstance(value, list):
            yield from _in_custom_properties((*path, (key,)), enumerate(value))
        elif hasattr(value, "items") and not str(key).startswith("hanibal"):
            yield from _in_custom_properties((*path, (key,)), value.items())
