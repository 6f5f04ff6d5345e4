"""Converts the arguments that scripts give to `api`, and finds the scene and collection that it acts on."""

from collections.abc import Mapping, Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Object, Scene
from mathutils import Color, Matrix, Vector

from ...sim_core.base import limits
from ...sim_core.base.files import PathLike
from ...sim_core.scene_file.common.table import Table, normalize_name
from ..blender.bake_marks import is_baked, viewport_aid_kind
from ..blender.stubs import current_scene, not_none
from ..blender.units import metres_per_unit
from ..properties.access import objects_with_role, public_name
from . import require

Point = Sequence[float]


def editable_scene() -> Scene:
    """Returns the current scene, in order to change it. Raises if it is linked."""
    remedy = "Make it local, or link its collections into a scene of this file."
    return require.editable(current_scene(), remedy)


def active_collection() -> Collection:
    """Returns the collection for a new object: the active one if it is the artist's, or else the scene's."""
    scene, active = editable_scene(), not_none(bpy.context.collection)
    is_local = active.is_editable and not active.override_library
    is_usable = is_local and not is_baked(active) and not viewport_aid_kind(active)
    return active if is_usable else scene.collection


def resolve_blend_path(path: PathLike) -> str:
    """Resolves a path that starts with "//" against the open .blend."""
    return bpy.path.abspath(str(path))


def to_plain_data(value: Any) -> Any:
    """Converts objects to their names, and Blender's vectors and matrices to lists, at any depth."""
    if isinstance(value, Object):
        return public_name(require.not_removed(value))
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


def as_weights(value: object, where: str) -> dict[Any, float]:
    """Returns each item's weight, given one item, a list of them, or a mapping to their weights."""
    if not isinstance(value, Mapping):
        return dict.fromkeys(value if isinstance(value, list | tuple) else [value], 1.0)
    return {key: Table({"weight": share}, where).number("weight", least=0) for key, share in value.items()}


def as_list(value: object) -> list[Any]:
    """Returns a list, given None, one item, or a list or tuple of them."""
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def objects_by_name(*roles: str) -> dict[str, Object]:
    """Returns the scene's objects that have these roles, by the names that the core knows them by."""
    return {normalize_name(public_name(obj)): obj for obj in objects_with_role(current_scene(), *roles)}
