"""Data that instances need and that is in no scene. It goes when nothing uses it any more."""

from typing import Any

import bpy
import numpy as np

from ...sim_core.base.arrays import Array
from ...sim_core.base.errors import HanibalError
from .geometry import LAYOUTS, column

_MARK = "hanibal_backstage"
# By the kind of number, and how many there are.
_ATTRIBUTES = {("f", 1): "FLOAT", ("i", 1): "INT", ("b", 1): "BOOLEAN", ("f", 4): "FLOAT_COLOR"}


def backstage(data: Any, made: list[Any]) -> Any:
    data[_MARK], data.use_fake_user = True, False
    made.append(data)
    return data


def is_backstage(data: Any) -> bool:
    return _MARK in data


def new_object(name: str, mesh: Any, made: list[Any]) -> Any:
    """The dot keeps it out of Blender's lists."""
    return backstage(bpy.data.objects.new(f".{name}", mesh), made)


def new_table(name: str, rows: int, made: list[Any]) -> Any:
    """A mesh of bare vertices, to hold a column in each attribute."""
    mesh = backstage(bpy.data.meshes.new(f".{name}"), made)
    mesh.vertices.add(rows)
    return mesh


def set_column(table: Any, name: str, values: Array) -> None:
    if not len(values):
        return
    if name == "position" and values.shape[1:] == (3,):
        table.attributes[name].data.foreach_set("vector", np.ascontiguousarray(values, np.float32).ravel())
        return
    if name in table.attributes or name.startswith("."):
        raise HanibalError(f'On instances, Blender keeps the name "{name}" for itself. Rename that colour.')
    if values.shape[1:] == (3,):
        values = np.pad(values, ((0, 0), (0, 1)), constant_values=1)
    kind = _ATTRIBUTES[values.dtype.kind, values[0].size]
    field, _, dtype = LAYOUTS[kind]
    table.attributes.new(name, kind, "POINT").data.foreach_set(
        field, np.ascontiguousarray(values, dtype).ravel()
    )


def column_of(table: Any, name: str) -> Array:
    attribute = table.attributes[name]
    values = column(attribute.data, *LAYOUTS[attribute.data_type])
    return values if values.shape[1] > 1 else values[:, 0]


def clear_backstage() -> None:
    data: Any = bpy.data
    kinds: tuple[Any, ...] = data.objects, data.node_groups, data.collections, data.meshes, data.materials
    kinds += data.hair_curves, data.pointclouds, data.volumes, data.lights
    libraries = set()
    while unused := [each for kind in kinds for each in kind if not each.users and is_backstage(each)]:
        libraries |= {each.library for each in unused if each.library}
        data.batch_remove(unused)
    data.batch_remove([library for library in libraries if not library.users_id])
