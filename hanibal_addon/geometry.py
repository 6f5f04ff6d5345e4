"""An evaluated object's geometry as arrays in world space, and arrays as a mesh."""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ..sim_core.arrays import Array, Floats, Ints
from .units import transformed

GEOMETRY_TYPES = {"MESH", "CURVE", "SURFACE", "FONT", "META"}


@dataclass(frozen=True)
class Geometry:
    vertices: Floats
    triangles: Ints
    loose_edges: Ints
    only_face: Ints | None  # its corners in order, where the whole is a single face


def has_geometry(obj: Any) -> bool:
    return obj.type in GEOMETRY_TYPES or bool(obj.instance_collection)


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
            _topology(mesh, ".corner_vert", 1).ravel()[column(mesh.loop_triangles, "loops", 3, np.uint32)],
            loose_edges,
            np.array(mesh.polygons[0].vertices) if is_one_face else None,
        )
    finally:
        evaluated.to_mesh_clear()


def instanced_geometry(depsgraph: Any) -> dict[Any, list[Geometry]]:
    """What each evaluated object instances: collections, or the output of geometry nodes."""
    found: dict[Any, list[Geometry]] = {}
    for instance in depsgraph.object_instances:
        # A curve or text appears as an instance of itself too, which `own_geometry` has covered.
        if instance.is_instance and instance.object.type == "MESH":
            is_itself = (
                instance.object.original == instance.parent.original and instance.parent.type != "MESH"
            )
            if not is_itself:
                found.setdefault(instance.parent, []).append(
                    own_geometry(instance.object, instance.matrix_world)
                )
    return found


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


def _topology(mesh: Any, name: str, width: int) -> Ints:
    """As an attribute it is copied whole, many times faster than through `mesh.loops` or `mesh.edges`."""
    attribute = mesh.attributes.get(name)
    return column(attribute.data, "value", width, np.int32) if attribute else np.zeros((0, width), np.int32)


def column(elements: Any, name: str, width: int, kind: type = np.float32) -> Array:
    values: Array = np.empty(len(elements) * width, kind)
    elements.foreach_get(name, values)
    return values.reshape(-1, width)
