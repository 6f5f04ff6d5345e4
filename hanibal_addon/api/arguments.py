"""Checks what scripts hand to `api`."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Color, Matrix, Vector

from ...sim_core.base import limits
from ...sim_core.base.errors import HanibalError
from ...sim_core.base.files import PathLike
from ...sim_core.brains.brain_files import load_brains
from ...sim_core.scene_file.brains.brain_lookup import presets
from ...sim_core.scene_file.common.table import Table, same_spelling
from ..blender.bake_mark import guide_kind, is_baked
from ..blender.pending_data import is_removed
from ..blender.units import metres_per_unit
from ..brain_editor.write import write_trees
from ..properties.access import check_format, is_brain, public_name, role_of, with_role

Point = Sequence[float]
Targets = bpy.types.Object | Sequence[bpy.types.Object]

_APPEND = "Append it instead, or change it in its own file."


def current_scene() -> Any:
    return bpy.context.scene


def own_scene() -> Any:
    """The current one, to be changed."""
    return changeable(current_scene(), "Make it local, or link its collections into a scene of this file.")


def changeable(data: Any, remedy: str = _APPEND) -> Any:
    """Refuses what is linked."""
    if not data.is_editable:
        raise HanibalError(f'"{data.name}" is linked, so Hanibal cannot change it here. {remedy}')
    return changed_for_now(data, remedy)


def changed_for_now(data: Any, remedy: str = _APPEND) -> Any:
    """Blender lets a script change an override or linked data, and then does not save that."""
    check_format(data)
    if not _is_local(data):
        kind = "a library override" if data.override_library else "linked"
        warnings.warn(f'"{data.name}" is {kind}, so this change will not be saved. {remedy}', stacklevel=2)
    return data


def _is_local(data: Any) -> bool:
    return data.is_editable and not data.override_library


def active_collection() -> Any:
    """Where a new object goes."""
    scene, active = own_scene(), bpy.context.collection
    return (
        active if _is_local(active) and not is_baked(active) and not guide_kind(active) else scene.collection
    )


def absolute(path: PathLike) -> str:
    return bpy.path.abspath(str(path))


def plain(value: Any) -> Any:
    """Lets objects stand for their names, and Blender's vectors and matrices for lists."""
    if isinstance(value, bpy.types.Object):
        return public_name(alive(value))
    if isinstance(value, Mapping):
        return {key: plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple | bpy.types.bpy_prop_array):
        return list(map(plain, value))
    return np.array(value).tolist() if isinstance(value, Vector | Matrix | Color | np.ndarray) else value


def named(kind: str, name: object, /, **values: Any) -> Table:
    """The arguments for a new object of this name."""
    return in_units(values, f'{kind} "{Table({"name": name}, kind).text("name")}"')


def in_units(values: Mapping[str, Any], where: str) -> Table:
    """Its positions are in Blender's units."""
    return Table(plain(values), where, limits.METRES / min(metres_per_unit(current_scene()), 1))


def weighted(given: Any, purpose: str) -> dict[Any, float]:
    """Of one thing, a list of them, or a mapping to their weights."""
    if not isinstance(given, Mapping):
        return dict.fromkeys(given if isinstance(given, list | tuple) else [given], 1.0)
    return {
        key: Table({"weight": weight}, purpose).number("weight", least=0) for key, weight in given.items()
    }


def one_or_more(given: Any) -> list[Any]:
    return [] if given is None else list(given) if isinstance(given, list | tuple) else [given]


def targets_in(given: Any, purpose: str) -> list[Any]:
    return [with_a_role(an_object(each, purpose), "a target", "TARGET") for each in one_or_more(given)]


def alive(data: Any) -> Any:
    if is_removed(data):
        raise HanibalError("This has been removed from the file, as agents are by a bake. Look it up again.")
    return data


def an_object(value: object, purpose: str) -> Any:
    if not isinstance(value, bpy.types.Object):
        raise HanibalError(f"{value!r} cannot be {purpose}. Give a Blender object.")
    return alive(value)


def unbaked_object(value: object, purpose: str) -> Any:
    obj = an_object(value, purpose)
    if is_baked(obj):
        raise HanibalError(
            f'"{obj.name}" is part of a bake, so it cannot be {purpose}. Choose an object of your own.'
        )
    return obj


def own_object(value: object, purpose: str) -> Any:
    return changeable(unbaked_object(value, purpose))


def piece_of_set(value: object, purpose: str) -> Any:
    """To be made ground, an area, an obstacle or a hero, whose settings an override can hold too."""
    obj = unbaked_object(value, purpose)
    if obj.override_library and obj.is_editable and not obj.override_library.is_system_override:
        check_format(obj)
        return obj
    return changeable(obj, f"To make it {purpose}, append it, or make an editable library override of it.")


def with_a_role(value: object, purpose: str, *roles: str) -> Any:
    obj = an_object(value, purpose)
    check_format(obj)
    if role_of(obj) not in roles:
        raise HanibalError(f'"{obj.name}" is not {purpose}. Give it that role, or choose another.')
    return obj


def by_name(*roles: str) -> dict[str, Any]:
    """The scene's objects with these roles."""
    return {same_spelling(public_name(obj)): obj for obj in with_role(current_scene(), *roles)}


def brain_given(brain: object, where: str) -> Callable[[], tuple[Any, str]]:
    """Checks a preset's name, a brain file or a tree. Calling the result gives (tree, preset)."""
    if isinstance(brain, Path) or (isinstance(brain, str) and brain.lower().endswith((".toml", ".json"))):
        brains = load_brains(absolute(brain))
        return lambda: (write_trees(brains)[brains[0].name], "")
    if isinstance(brain, str):
        preset = Table({"brain": brain}, where).reference("brain", presets(), "preset") or ""
        return lambda: (None, preset)
    tree = None if brain is None else a_brain(brain)
    return lambda: (tree, "")


def an_action(value: object) -> Any:
    if not isinstance(value, bpy.types.Action):
        raise HanibalError(f"{value!r} cannot be a clip. Give an action, from bpy.data.actions.")
    return alive(value)


def a_brain(value: object) -> Any:
    if not (isinstance(value, bpy.types.NodeTree) and is_brain(alive(value))):
        raise HanibalError(f"{value!r} cannot be a brain. Give a brain's node tree.")
    check_format(value)
    return value
