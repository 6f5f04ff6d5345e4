"""Reads, writes, compares and copies the data of meshes, hair curves and point clouds."""

import zlib
from collections.abc import Hashable
from typing import Any, TypeGuard

import bpy
import numpy as np
from bpy.types import ID, Curves, Material, Mesh, PointCloud

from ....sim_core.base.arrays import Array, Floats
from ...blender.geometry import ATTRIBUTE_LAYOUTS, read_array

GENERATED = "hanibal_generated"  # the attribute that keeps Generated coordinates on a posed shape

_RIGID_TOLERANCE = 1e-3  # of the points' extent
_BYTES_PER_OBJECT = 12_000  # with its data, and Blender's evaluated copies of both


def is_geometry(data: ID | None) -> TypeGuard[Mesh | Curves | PointCloud]:
    """Whether the data is made of points with attributes, unlike a light or a volume."""
    return isinstance(data, Mesh | Curves | PointCloud)


def lasting_copy(data: ID) -> ID:
    """Returns a copy of evaluated data that outlasts its evaluation."""
    copy = data.copy()
    # Blender copies the shape keys too, and leaves them behind with drivers that point to evaluated objects.
    if getattr(data, "shape_keys", None) and not getattr(copy, "shape_keys", None):
        bpy.data.batch_remove([key for key in bpy.data.shape_keys if key.user == copy])
    return copy


def points_of(data: ID) -> Floats:
    """Returns the positions in the data's own space. A light or a volume has one, at its origin."""
    if not is_geometry(data):
        return np.zeros((1, 3), np.float32)
    positions = _attributes(data).get("position")
    return read_array(positions.data, "vector", 3) if positions else np.zeros((0, 3), np.float32)


def generated_of(mesh: Mesh) -> Floats:
    """Returns the Generated coordinates of the vertices of a mesh that is evaluated for a render."""
    size = np.array(mesh.texspace_size)
    offsets = read_array(mesh.vertices, "undeformed_co", 3) - np.array(mesh.texspace_location)
    return np.divide(offsets, 2 * size, out=np.zeros_like(offsets), where=size != 0) + 0.5


def write_attribute(data: Mesh | Curves, name: str, data_type: str, domain: str, values: Array) -> None:
    """Sets all the values of an attribute, which is added if the data lacks it."""
    field, _, dtype = ATTRIBUTE_LAYOUTS.get(data_type, ATTRIBUTE_LAYOUTS["FLOAT"])
    attribute = _attributes(data).get(name) or _attributes(data).new(name, data_type, domain)
    attribute.data.foreach_set(field, values.astype(dtype).ravel())


def layout_of(data: ID, materials: tuple[Material | None, ...], generated: Floats | None) -> Hashable:
    """Returns a value that is equal for geometries that differ only in the positions of their points."""
    attributes = [attribute for attribute in _attributes(data) if attribute.data_type in ATTRIBUTE_LAYOUTS]
    others = (attribute for attribute in attributes if attribute.name != "position")
    contents = {each.name: read_array(each.data, *ATTRIBUTE_LAYOUTS[each.data_type]) for each in others}
    if isinstance(data, Mesh):
        contents[""] = read_array(data.polygons, "loop_start", 1, np.int32)
    elif isinstance(data, Curves):
        contents[""] = read_array(data.curve_offset_data, "value", 1, np.int32)
    if generated is not None:
        contents["position"] = generated
    sums = frozenset((name, zlib.crc32(values.data)) for name, values in contents.items())
    return len(_attributes(data)["position"].data) if attributes else data.name, materials, sums


def rigid_motion(before: Floats, after: Floats) -> Floats | None:
    """Returns the matrix that rotates and shifts the first points onto the second, or None if none does."""
    start, end = before.mean(axis=0, dtype=float), after.mean(axis=0, dtype=float)
    left, _, right = np.linalg.svd((after - end).T @ (before - start))
    rotation = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
    error = np.abs((before - start) @ rotation.T + end - after).max()
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation, end - rotation @ start
    return None if error > _RIGID_TOLERANCE * np.ptp(before, axis=0).max() else matrix


def bytes_of(data: ID | None) -> int:
    """Returns the memory that an object with this geometry or light takes."""
    size = _BYTES_PER_OBJECT + (4 * len(data.polygons) if isinstance(data, Mesh) else 0)
    for attribute in _attributes(data) if is_geometry(data) else ():
        _, width, dtype = ATTRIBUTE_LAYOUTS.get(attribute.data_type, ATTRIBUTE_LAYOUTS["FLOAT"])
        is_packed = attribute.data_type == "BYTE_COLOR"
        size += len(attribute.data) * width * (1 if is_packed else np.dtype(dtype).itemsize)
    return size


def _attributes(data: ID) -> Any:
    """Returns the data's attributes, untyped because Blender's stubs give an Attribute no `data`."""
    return getattr(data, "attributes", ())
