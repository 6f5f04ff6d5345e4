"""An evaluated object's geometry as arrays in world space, and arrays as a mesh."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ..sim_core.arrays import Array, Floats, Ints
from .units import transformed

GEOMETRY_TYPES = {"MESH", "CURVE", "SURFACE", "FONT", "META"}
# How an attribute of each type is read: its field, how many numbers that has, and their type.
LAYOUTS = {
    "BOOLEAN": ("value", 1, np.bool_),
    "INT8": ("value", 1, np.int8),
    "INT": ("value", 1, np.int32),
    "INT16_2D": ("value", 2, np.int16),
    "INT32_2D": ("value", 2, np.int32),
    "FLOAT": ("value", 1, np.float32),
    "FLOAT2": ("vector", 2, np.float32),
    "FLOAT_VECTOR": ("vector", 3, np.float32),
    "FLOAT_COLOR": ("color", 4, np.float32),
    "BYTE_COLOR": ("color_srgb", 4, np.float32),
}
_NO_LEVEL = 2**31 - 1  # pads an instance's id


@dataclass(frozen=True)
class Geometry:
    vertices: Floats
    triangles: Ints
    loose_edges: Ints
    only_face: Ints | None  # its corners in order, where the whole is a single face


def has_geometry(obj: Any) -> bool:
    return obj.type in GEOMETRY_TYPES or bool(obj.instance_collection)


def is_bare(obj: Any) -> bool:
    return obj.type == "EMPTY" and not obj.instance_collection


def own_vertices(evaluated: Any) -> Array:
    """In its own space."""
    mesh = evaluated.to_mesh() if evaluated.type in GEOMETRY_TYPES else None
    try:
        return column(mesh.vertices, "co", 3, np.float32) if mesh else np.zeros((0, 3))
    finally:
        evaluated.to_mesh_clear()


def own_geometry(evaluated: Any, matrix: Any = None) -> Geometry:
    """With modifiers and parents applied."""
    mesh = evaluated.to_mesh() if evaluated.type in GEOMETRY_TYPES else None
    if mesh is None:
        return Geometry(np.zeros((0, 3)), np.zeros((0, 3), int), np.zeros((0, 2), int), None)
    try:
        edges = _topology(mesh, ".edge_verts", 2)
        loose_edges = np.delete(edges, _topology(mesh, ".corner_edge", 1).ravel(), axis=0)
        is_one_face = len(mesh.polygons) == 1 and not len(loose_edges)
        return Geometry(
            transformed(column(mesh.vertices, "co", 3, np.float32), matrix or evaluated.matrix_world),
            corner_vertices(mesh)[column(mesh.loop_triangles, "loops", 3, np.uint32)],
            loose_edges,
            np.array(mesh.polygons[0].vertices) if is_one_face else None,
        )
    finally:
        evaluated.to_mesh_clear()


def may_instance(obj: Any) -> bool:
    return obj.instance_type != "NONE" or any(
        each.type in ("NODES", "PARTICLE_SYSTEM") for each in obj.modifiers
    )


def instanced_geometry(depsgraph: Any, parents: Collection[Any]) -> dict[Any, list[Geometry]]:
    """What each of these evaluated objects instances: collections, or the output of geometry nodes."""
    found: dict[Any, list[Geometry]] = {}
    for instance in _instances_of(depsgraph, parents):
        if instance.object.type == "MESH":
            found.setdefault(instance.parent, []).append(own_geometry(instance.object, instance.matrix_world))
    return found


def instance_matrices(depsgraph: Any, parents: Collection[Any]) -> dict[Any, Floats]:
    """n x 4 x 4 for each of these evaluated objects. An instance of several parts counts once."""
    found: dict[Any, dict[int, Any]] = {}
    for instance in _instances_of(depsgraph, parents):
        outermost = [number for number in instance.persistent_id if number != _NO_LEVEL][-1]
        found.setdefault(instance.parent, {}).setdefault(outermost, instance.matrix_world.copy())
    return {parent: np.array([own[key] for key in sorted(own)], np.float64) for parent, own in found.items()}


def _instances_of(depsgraph: Any, parents: Collection[Any]) -> Iterator[Any]:
    for instance in depsgraph.object_instances if parents else ():
        # A curve or text appears as an instance of itself too, which `own_geometry` has covered.
        if (
            instance.is_instance
            and instance.parent in parents
            and (instance.object.original != instance.parent.original or instance.parent.type == "MESH")
        ):
            yield instance


def merged(parts: list[Geometry]) -> Geometry:
    if len(parts) == 1:
        return parts[0]
    firsts = np.cumsum([0, *(len(part.vertices) for part in parts[:-1])])
    return Geometry(
        np.concatenate([part.vertices for part in parts]),
        np.concatenate([part.triangles + first for part, first in zip(parts, firsts, strict=True)]),
        np.concatenate([part.loose_edges + first for part, first in zip(parts, firsts, strict=True)]),
        None,
    )


def new_mesh(name: str, vertices: Floats, faces: Ints, edges: Ints | None = None) -> Any:
    """`from_pydata` without its loops in Python. All faces have the same number of corners."""
    mesh: Any = bpy.data.meshes.new(name)
    for elements, key, values in (
        (mesh.vertices, "co", vertices.astype(np.float32)),
        (mesh.edges, "vertices", np.zeros(0, np.int32) if edges is None else edges.astype(np.int32)),
        (mesh.loops, "vertex_index", faces.astype(np.int32).ravel()),
        (mesh.polygons, "loop_start", np.arange(len(faces), dtype=np.int32) * faces.shape[1]),
    ):
        elements.add(len(values))
        elements.foreach_set(key, values.ravel())
    mesh.shade_flat()
    mesh.update(calc_edges=bool(len(faces)))
    return mesh


def corner_vertices(mesh: Any) -> Ints:
    return _topology(mesh, ".corner_vert", 1).ravel()


def _topology(mesh: Any, name: str, width: int) -> Ints:
    """As an attribute it is copied whole, many times faster than through `mesh.loops` or `mesh.edges`."""
    attribute = mesh.attributes.get(name)
    return column(attribute.data, "value", width, np.int32) if attribute else np.zeros((0, width), np.int32)


def column(elements: Any, name: str, width: int, kind: type = np.float32) -> Array:
    values: Array = np.empty(len(elements) * width, kind)
    elements.foreach_get(name, values)
    return values.reshape(-1, width)
