"""Data that instances need and that is in no scene. It goes when nothing uses it any more."""

from typing import Any, TypeVar

import bpy
import numpy as np
from bpy.types import ID, Mesh, Object

from ...sim_core.base.arrays import Array
from ...sim_core.base.errors import HanibalError
from .geometry import ATTRIBUTE_LAYOUTS, read_array
from .stubs import has_property

Data = TypeVar("Data", bound=ID)

_MARK = "hanibal_backstage"
_KINDS = (
    *("objects", "node_groups", "collections", "meshes", "materials"),
    *("hair_curves", "pointclouds", "volumes", "lights"),
)
# By the kind of number, and how many there are.
_ATTRIBUTES = {("f", 1): "FLOAT", ("i", 1): "INT", ("b", 1): "BOOLEAN", ("f", 4): "FLOAT_COLOR"}


def mark_hidden_data(data: Data, created: list[ID]) -> Data:
    """Marks a new data-block as hidden data, adds it to `created`, and returns it."""
    data[_MARK], data.use_fake_user = True, False
    created.append(data)
    return data


def is_hidden_data(data: ID) -> bool:
    return has_property(data, _MARK)


def new_hidden_object(name: str, mesh: ID | None, created: list[ID]) -> Object:
    """Returns a new hidden object. The dot before its name keeps it out of Blender's lists."""
    return mark_hidden_data(bpy.data.objects.new(f".{name}", mesh), created)


def new_table(name: str, rows: int, created: list[ID]) -> Mesh:
    """Returns a new hidden mesh of bare vertices, which holds a column in each attribute."""
    mesh = mark_hidden_data(bpy.data.meshes.new(f".{name}"), created)
    mesh.vertices.add(rows)
    return mesh


def set_column(table: Mesh, name: str, values: Array) -> None:
    """Stores a value for each vertex of a table, as the attribute `name`."""
    if not len(values):
        return
    attributes: Any = table.attributes  # The stubs give an attribute no `data`.
    if name == "position" and values.shape[1:] == (3,):
        attributes[name].data.foreach_set("vector", np.ascontiguousarray(values, np.float32).ravel())
        return
    if name in attributes or name.startswith("."):
        raise HanibalError(f'On instances, Blender keeps the name "{name}" for itself. Rename that colour.')
    if values.shape[1:] == (3,):
        values = np.pad(values, ((0, 0), (0, 1)), constant_values=1)
    kind = _ATTRIBUTES[values.dtype.kind, values[0].size]
    field, _, dtype = ATTRIBUTE_LAYOUTS[kind]
    attributes.new(name, kind, "POINT").data.foreach_set(field, np.ascontiguousarray(values, dtype).ravel())


def get_column(table: Mesh, name: str) -> Array:
    """Returns an attribute of a mesh that serves as a table, with a row for each element."""
    attribute: Any = table.attributes[name]
    values = read_array(attribute.data, *ATTRIBUTE_LAYOUTS[attribute.data_type])
    return values if values.shape[1] > 1 else values[:, 0]


def remove_unused_hidden_data() -> None:
    """Removes the hidden data that nothing uses, and the libraries that this leaves empty."""
    kinds, libraries = [getattr(bpy.data, name) for name in _KINDS], set()
    while unused := [data for kind in kinds for data in kind if not data.users and is_hidden_data(data)]:
        libraries |= {data.library for data in unused if data.library}
        bpy.data.batch_remove(unused)
    bpy.data.batch_remove([library for library in libraries if not library.users_id])
