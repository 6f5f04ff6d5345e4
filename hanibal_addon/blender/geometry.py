"""An evaluated object's geometry as arrays in world space, and arrays as a mesh."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import bpy
import numpy as np
from bpy.types import Depsgraph, DepsgraphObjectInstance, Mesh, Object
from mathutils import Matrix

from ...sim_core.base.arrays import Array, Bools, Floats, Ints, connected_groups, group_equal_rows
from .stubs import mesh_data, not_none
from .units import transform_points

GEOMETRY_TYPES = {"MESH", "CURVE", "SURFACE", "FONT", "META"}
_NEVER_DRAWN = {"ARMATURE", "CAMERA", "LATTICE", "LIGHT_PROBE", "SPEAKER"}
# How an attribute of each type is read: its field, how many numbers that has, and their type.
ATTRIBUTE_LAYOUTS = {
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
Elements: TypeAlias = "bpy.types.bpy_prop_collection[Any]"
_NO_LEVEL = 2**31 - 1  # pads an instance's id


@dataclass(frozen=True)
class Geometry:
    vertices: Floats
    triangles: Ints
    loose_edges: Ints
    only_face: Ints | None  # its corners in order, where the whole is a single face

    @classmethod
    def of_points(cls, vertices: Floats) -> "Geometry":
        return cls(vertices, np.zeros((0, 3), int), np.zeros((0, 2), int), None)

    @property
    def has_edges(self) -> bool:
        """Tells whether it has faces or edges, and not only vertices."""
        return bool(len(self.triangles) or len(self.loose_edges))

    def has_same_topology(self, other: "Geometry") -> bool:
        """Tells whether the two differ at most in where their vertices are."""
        return (
            len(self.vertices) == len(other.vertices)
            and np.array_equal(self.triangles, other.triangles)
            and np.array_equal(self.loose_edges, other.loose_edges)
        )

    def with_vertices(self, vertices: Floats) -> "Geometry":
        return Geometry(vertices, self.triangles, self.loose_edges, self.only_face)

    def transformed_by(self, matrix: Matrix | Floats) -> "Geometry":
        return self.with_vertices(transform_points(self.vertices, matrix))

    def subset(self, is_kept: Bools) -> "Geometry":
        """Returns the chosen vertices, with the faces and edges between them."""
        numbers = np.cumsum(is_kept) - 1
        triangles, edges = (rows[is_kept[rows].all(axis=1)] for rows in (self.triangles, self.loose_edges))
        return Geometry(self.vertices[is_kept], numbers[triangles], numbers[edges], None)


class Instance(NamedTuple):
    geometry: Geometry  # in its own space, and shared by all instances of it
    matrix: Floats


def has_geometry(obj: Object) -> bool:
    """Returns whether an object is of a type that has geometry, or instances a collection."""
    return obj.type in GEOMETRY_TYPES or bool(obj.instance_collection)


def is_bare_empty(obj: Object) -> bool:
    """Returns whether an object is an empty that instances no collection."""
    return obj.type == "EMPTY" and not obj.instance_collection


def local_vertices(evaluated: Object) -> Array:
    """Returns an evaluated object's vertices in its local space, without those of its instances."""
    mesh = evaluated.to_mesh() if evaluated.type in GEOMETRY_TYPES else None
    try:
        return read_array(mesh.vertices, "co", 3, np.float32) if mesh else np.zeros((0, 3))
    finally:
        evaluated.to_mesh_clear()


def object_geometry(evaluated: Object, matrix: Matrix | None = None) -> Geometry:
    """Returns an evaluated object's geometry without its instances, in world space or under `matrix`."""
    mesh = evaluated.to_mesh() if evaluated.type in GEOMETRY_TYPES else None
    if mesh is None:
        return Geometry.of_points(np.zeros((0, 3)))
    try:
        edges = _topology(mesh, ".edge_verts", 2)
        loose_edges = np.delete(edges, _topology(mesh, ".corner_edge", 1).ravel(), axis=0)
        is_one_face = len(mesh.polygons) == 1 and not len(loose_edges)
        only_face = np.array(mesh.polygons[0].vertices) if is_one_face else None
        vertices = transform_points(read_array(mesh.vertices, "co", 3), matrix or evaluated.matrix_world)
        triangles = corner_vertices(mesh)[read_array(mesh.loop_triangles, "loops", 3, np.uint32)]
        return Geometry(vertices, triangles, loose_edges, only_face)
    finally:
        evaluated.to_mesh_clear()


def may_instance(obj: Object) -> bool:
    """Returns whether an object's settings or modifiers could make instances."""
    has_instancing_modifier = any(each.type in ("NODES", "PARTICLE_SYSTEM") for each in obj.modifiers)
    return has_instancing_modifier or obj.instance_type != "NONE"


def instanced_geometry(
    depsgraphs: Iterable[Depsgraph], parents: Collection[Object]
) -> dict[Object, list[Instance]]:
    """Returns what each evaluated parent instances: collections, particles or geometry nodes' output."""
    found: dict[Object, list[Instance]] = {}
    meshes: dict[int, Geometry] = {}
    for parent, instance in _instances_of(depsgraphs, parents):
        if (obj := not_none(instance.object)).type == "MESH":
            if (key := mesh_data(obj).as_pointer()) not in meshes:
                meshes[key] = object_geometry(obj, Matrix.Identity(4))
            matrix = np.array(instance.matrix_world, np.float64)
            found.setdefault(parent, []).append(Instance(meshes[key], matrix))
    return found


def instance_matrices(depsgraphs: Iterable[Depsgraph], parents: Collection[Object]) -> dict[Object, Floats]:
    """Returns each evaluated parent's instances as n x 4 x 4. An instance of several parts counts once."""
    found: dict[Object, dict[int, Matrix]] = {}
    for parent, instance in _instances_of(depsgraphs, parents):
        outermost = [number for number in instance.persistent_id if number != _NO_LEVEL][-1]
        found.setdefault(parent, {}).setdefault(outermost, instance.matrix_world.copy())
    return {parent: np.array([by_id[key] for key in sorted(by_id)], float) for parent, by_id in found.items()}


def _instances_of(
    depsgraphs: Iterable[Depsgraph], parents: Collection[Object]
) -> Iterator[tuple[Object, DepsgraphObjectInstance]]:
    for instance in (each for graph in (depsgraphs if parents else ()) for each in graph.object_instances):
        if instance.is_instance and (parent := not_none(instance.parent)) in parents:
            # A curve or text appears as an instance of itself too, which `object_geometry` has covered.
            is_itself = not_none(instance.object).original == parent.original
            if not is_itself or parent.type == "MESH":
                yield parent, instance


def merge_geometry(parts: list[Geometry]) -> Geometry:
    if len(parts) == 1:
        return parts[0]
    firsts = np.cumsum([0, *(len(part.vertices) for part in parts[:-1])])
    return Geometry(
        np.concatenate([part.vertices for part in parts]),
        np.concatenate([part.triangles + first for part, first in zip(parts, firsts, strict=True)]),
        np.concatenate([part.loose_edges + first for part, first in zip(parts, firsts, strict=True)]),
        None,
    )


def loose_parts(geometry: Geometry) -> Ints:
    """Returns for each vertex the number of its loose part. Vertices at one position count as joined."""
    first, welded = group_equal_rows(geometry.vertices.round(5))
    sides = (geometry.triangles[:, :2], geometry.triangles[:, 1:], geometry.loose_edges)
    return connected_groups(welded[np.concatenate(sides)], len(first))[welded]


def new_mesh(name: str, vertices: Floats, faces: Ints, edges: Ints | None = None) -> Mesh:
    """Builds a mesh faster than `from_pydata`. All faces must have the same number of corners."""
    mesh = bpy.data.meshes.new(name)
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


def corner_vertices(mesh: Mesh) -> Ints:
    """Returns the index of the vertex at each face corner."""
    return _topology(mesh, ".corner_vert", 1).ravel()


def _topology(mesh: Mesh, name: str, width: int) -> Ints:
    """Reads a built-in attribute, which is many times faster than `mesh.loops` or `mesh.edges`."""
    found = mesh.attributes.get(name)
    return read_array(found.data, "value", width, np.int32) if found else np.zeros((0, width), np.int32)


def read_array(elements: Elements, name: str, width: int, kind: type = np.float32) -> Array:
    """Returns one property of all elements of a Blender collection, as an array of `width` columns."""
    values: Array = np.empty(len(elements) * width, kind)
    elements.foreach_get(name, values)
    return values.reshape(-1, width)


def is_renderable(part: Object) -> bool:
    """Tells whether an object can put anything into a render, if it is not hidden."""
    if part.type in _NEVER_DRAWN or (part.parent and part.parent.instance_type in ("VERTS", "FACES")):
        return False
    return part.type != "EMPTY" or bool(part.instance_collection)
