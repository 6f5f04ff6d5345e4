"""Checks and converts the arguments that scripts give to `api`. A bad one raises `HanibalError`."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import bpy
import numpy as np
from bpy.types import ID, Action, Collection, NodeTree, Object, Scene
from mathutils import Color, Matrix, Vector

from ...sim_core.base import limits
from ...sim_core.base.errors import HanibalError
from ...sim_core.base.files import PathLike
from ...sim_core.brains.brain_files import load_brains
from ...sim_core.scene_file.brains.brain_lookup import presets
from ...sim_core.scene_file.common.table import Table, normalize_name
from ..blender.bake_marks import is_baked, viewport_aid_kind
from ..blender.job_data import is_removed
from ..blender.stubs import current_scene, not_none
from ..blender.units import metres_per_unit
from ..brain_editor.write import write_trees
from ..properties.access import check_format, is_brain, objects_with_role, public_name, role_of

Data = TypeVar("Data", bound=ID)
Owner = TypeVar("Owner", bound=Object | Scene | NodeTree)
Point = Sequence[float]
Targets = Object | Sequence[Object]

_APPEND_REMEDY = "Append it instead, or change it in its own file."


def editable_scene() -> Scene:
    """Returns the current scene, in order to change it. Raises if it is linked."""
    return require_editable(
        current_scene(), "Make it local, or link its collections into a scene of this file."
    )


def require_editable(data: Owner, remedy: str = _APPEND_REMEDY) -> Owner:
    """Returns the data. Raises if it is linked, and warns if it is a library override."""
    if not data.is_editable:
        raise HanibalError(f'"{data.name}" is linked, so Hanibal cannot change it here. {remedy}')
    return warn_if_not_saved(data, remedy)


def warn_if_not_saved(data: Owner, remedy: str = _APPEND_REMEDY) -> Owner:
    """Returns the data. Warns if it is linked or an override, as Blender does not save a script's changes."""
    check_format(data)
    if not _is_local(data):
        kind = "a library override" if data.override_library else "linked"
        warnings.warn(f'"{data.name}" is {kind}, so this change will not be saved. {remedy}', stacklevel=2)
    return data


def _is_local(data: ID) -> bool:
    return data.is_editable and not data.override_library


def active_collection() -> Collection:
    """Returns the collection for a new object: the active one if it is the artist's, or else the scene's."""
    scene, active = editable_scene(), not_none(bpy.context.collection)
    is_usable = _is_local(active) and not is_baked(active) and not viewport_aid_kind(active)
    return active if is_usable else scene.collection


def resolve_blend_path(path: PathLike) -> str:
    """Resolves a path that starts with

    against the open .blend.
    """
    return bpy.path.abspath(str(path))


def to_plain_data(value: Any) -> Any:
    """Converts objects to their names, and Blender's vectors and matrices to lists, at any depth."""
    if isinstance(value, Object):
        return public_name(require_not_removed(value))
    if isinstance(value, Mapping):
        return {key: to_plain_data(part) for key, part in value.items()}
    if isinstance(value, list | tuple | bpy.types.bpy_prop_array):
        return list(map(to_plain_data, value))
    return np.array(value).tolist() if isinstance(value, Vector | Matrix | Color | np.ndarray) else value


def named_arguments(kind: str, name: object, /, **values: object) -> Table:
    """Returns a call's arguments as a table whose errors name the thing, as in 'zone "Gate"'."""
    return argument_table(values, f'{kind} "{Table({"name": name}, kind).text("name")}"')


def argument_table(values: Mapping[str, object], where: str) -> Table:
    """Returns arguments as a table whose limit on positions is in Blender's units."""
    return Table(to_plain_data(values), where, limits.METRES / min(metres_per_unit(current_scene()), 1))


def as_weights(value: object, purpose: str) -> dict[Any, float]:
    """Returns each item's weight, given one item, a list of them, or a mapping to their weights."""
    if not isinstance(value, Mapping):
        return dict.fromkeys(value if isinstance(value, list | tuple) else [value], 1.0)
    return {
        key: Table({"weight": weight}, purpose).number("weight", least=0) for key, weight in value.items()
    }


def as_list(value: object) -> list[Any]:
    """Returns a list, given None, one item, or a list or tuple of them."""
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def require_targets(value: object, purpose: str) -> list[Object]:
    return [require_role(require_object(obj, purpose), "a target", "TARGET") for obj in as_list(value)]


def require_not_removed(data: Data) -> Data:
    if is_removed(data):
        raise HanibalError("This has been removed from the file, as agents are by a bake. Look it up again.")
    return data


def require_object(value: object, purpose: str) -> Object:
    """Returns the value if it is an object. `purpose`, such as "a goal", goes into the error if not."""
    if not isinstance(value, Object):
        raise HanibalError(f"{value!r} cannot be {purpose}. Give a Blender object.")
    return require_not_removed(value)


def require_unbaked_object(value: object, purpose: str) -> Object:
    obj = require_object(value, purpose)
    if is_baked(obj):
        raise HanibalError(
            f'"{obj.name}" is part of a bake, so it cannot be {purpose}. Choose an object of your own.'
        )
    return obj


def require_editable_object(value: object, purpose: str) -> Object:
    return require_editable(require_unbaked_object(value, purpose))


def require_environment_object(value: object, purpose: str) -> Object:
    """Returns an object that can be made ground, an area, an obstacle or a hero. An override can be too."""
    obj = require_unbaked_object(value, purpose)
    if obj.override_library and obj.is_editable and not obj.override_library.is_system_override:
        check_format(obj)
        return obj
    return require_editable(
        obj, f"To make it {purpose}, append it, or make an editable library override of it."
    )


def require_role(value: object, purpose: str, *roles: str) -> Object:
    obj = require_object(value, purpose)
    check_format(obj)
    if role_of(obj) not in roles:
        raise HanibalError(f'"{obj.name}" is not {purpose}. Give it that role, or choose another.')
    return obj


def objects_by_name(*roles: str) -> dict[str, Object]:
    """Returns the scene's objects that have these roles, by the names that the core knows them by."""
    return {normalize_name(public_name(obj)): obj for obj in objects_with_role(current_scene(), *roles)}


def brain_loader(brain: object, where: str) -> Callable[[], tuple[NodeTree | None, str]]:
    """Checks a preset's name, a brain file or a tree, and changes nothing.

    Returns a function that adds any trees that are needed, and returns (tree, preset).
    """
    if isinstance(brain, Path) or (isinstance(brain, str) and brain.lower().endswith((".toml", ".json"))):
        brains = load_brains(resolve_blend_path(brain))
        return lambda: (write_trees(brains)[brains[0].name], "")
    if isinstance(brain, str):
        preset = Table({"brain": brain}, where).reference("brain", presets(), "preset") or ""
        return lambda: (None, preset)
    tree = None if brain is None else require_brain(brain)
    return lambda: (tree, "")


def require_action(value: object) -> Action:
    if not isinstance(value, Action):
        raise HanibalError(f"{value!r} cannot be a clip. Give an action, from bpy.data.actions.")
    return require_not_removed(value)


def require_brain(value: object) -> NodeTree:
    if not (isinstance(value, NodeTree) and is_brain(require_not_removed(value))):
        raise HanibalError(f"{value!r} cannot be a brain. Give a brain's node tree.")
    check_format(value)
    return value
