"""Stores a piece's poses as a collection, with an object for each distinct shape in the order of their names.

Usually pose N is shape N. If not, a table of placements says which shapes each pose has, and where. So a prop
or a head of hair is stored once, however it moves.

Blender spends time on every object on each frame. So meshes that differ only in the positions of their
vertices are folded: the collection keeps the first, and a table has the positions of them all.
"""

from collections.abc import Generator, Sequence
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import ID, Collection, NodeSocket, Object

from ....sim_core.base.arrays import Floats
from ...blender.geometry import read_array
from ...blender.hidden_data import get_column, mark_hidden_data, new_hidden_object, new_table, set_column
from ...blender.node_builder import Inputs, NodeBuilder
from ...blender.stubs import mesh_data, not_none
from .geometry_data import write_attribute

_POSITIONS, _PLACEMENTS, _COUNT = "hanibal_places", "hanibal_placements", "hanibal_count"
# The columns of the placements.
_POSE, _SHAPE, _MATRIX = "hanibal_in_pose", "hanibal_shape", "hanibal_matrix"


class Placement(NamedTuple):
    """Says that a pose draws a shape, and with which transform."""

    pose: int
    shape: int
    matrix: Floats  # in the agent's space


def store_folded(poses: Collection, others: Sequence[Floats], created: list[ID]) -> None:
    """Adds shapes that have the layout of the collection's one mesh, given their vertices' positions."""
    positions = np.concatenate([get_column(mesh_data(poses.objects[0]), "position"), *others])
    table = new_table("Hanibal places", len(positions), created)
    set_column(table, "position", positions)
    poses[_POSITIONS] = new_hidden_object("Hanibal places", table, created)


def store_placements(poses: Collection, placements: list[Placement], count: int, created: list[ID]) -> None:
    """Stores the placements, unless each of the `count` poses is the shape of its number, unmoved."""
    numbers, shapes, matrices = map(np.array, zip(*placements, strict=True))
    if numbers.tolist() == shapes.tolist() == list(range(count)) and (matrices == np.eye(4)).all():
        return
    table = new_table("Hanibal placements", len(placements), created)
    set_column(table, _POSE, numbers)
    set_column(table, _SHAPE, shapes)
    write_attribute(table, _MATRIX, "FLOAT4X4", "POINT", matrices.transpose(0, 2, 1))
    poses[_PLACEMENTS], poses[_COUNT] = new_hidden_object("Hanibal placements", table, created), count


def placements_of(poses: Collection) -> list[Placement]:
    """Returns which shapes each pose draws, and where."""
    if poses.get(_PLACEMENTS) is None:
        return [Placement(number, number, np.eye(4)) for number in range(pose_count(poses))]
    table = poses[_PLACEMENTS].data
    matrices = read_array(table.attributes[_MATRIX].data, "value", 16).reshape(-1, 4, 4).transpose(0, 2, 1)
    numbers, shapes = get_column(table, _POSE).tolist(), get_column(table, _SHAPE).tolist()
    return list(map(Placement, numbers, shapes, matrices))


def pose_count(poses: Collection) -> int:
    return poses.get(_COUNT, _shape_count(poses))


def is_folded(poses: Collection) -> bool:
    """Whether the collection stores its shapes as one mesh and a table of vertex positions."""
    return poses.get(_POSITIONS) is not None


def shape_data_of(poses: Collection) -> Generator[ID, None, None]:
    """Yields each shape's data, which is mostly a mesh. Each lasts until the next is asked for."""
    if not is_folded(poses):
        yield from (not_none(shape.data) for shape in sorted(poses.objects, key=lambda shape: shape.name))
        return
    mesh = mesh_data(poses.objects[0]).copy()
    try:
        for positions in np.split(get_column(poses[_POSITIONS].data, "position"), _shape_count(poses)):
            set_column(mesh, "position", positions)
            mesh.update()
            yield mesh
    finally:
        bpy.data.meshes.remove(mesh)


def new_pose_source(poses: Collection, created: list[ID]) -> Object:
    """Returns a new object with an instance for each pose. It ignores the frame, and so is evaluated once."""
    blank = mark_hidden_data(bpy.data.meshes.new(".Hanibal poses"), created)
    obj = new_hidden_object("Hanibal poses", blank, created)
    tree = NodeBuilder("Hanibal poses", created)
    shapes = _unfolding_nodes(tree, poses) if is_folded(poses) else _collection_nodes(tree, poses)
    tree.finish_as_modifier(obj, _placement_nodes(tree, poses, shapes) if poses.get(_PLACEMENTS) else shapes)
    return obj


def _shape_count(poses: Collection) -> int:
    if not is_folded(poses):
        return len(poses.objects)
    return len(poses[_POSITIONS].data.vertices) // len(mesh_data(poses.objects[0]).vertices)


def _collection_nodes(tree: NodeBuilder, poses: Collection) -> NodeSocket:
    """Adds nodes that give an instance of each object in the collection, and returns their output."""
    listed = tree.output("GeometryNodeCollectionInfo", {"Collection": poses, "Separate Children": True})
    # Cycles renders instanced hair only if it is an object, and a light is no geometry.
    if poses.objects[0].type != "MESH":
        return listed
    # This changes nothing, but turns objects into bare geometry, which is far quicker to instance.
    return tree.output("GeometryNodeSetMaterialIndex", {0: listed, "Selection": False})


def _unfolding_nodes(tree: NodeBuilder, poses: Collection) -> NodeSocket:
    """Adds nodes that give an instance of each folded shape, and returns their output."""
    first = poses.objects[0]

    def posed(number: NodeSocket) -> NodeSocket:
        start = tree.integer_math("MULTIPLY", number, len(mesh_data(first).vertices))
        row = tree.integer_math("ADD", start, tree.output("GeometryNodeInputIndex"))
        position = tree.sample_index(tree.geometry_of(poses[_POSITIONS]), "position", "FLOAT_VECTOR", row)
        mesh = tree.output("GeometryNodeSetPosition", {0: tree.geometry_of(first), "Position": position})
        return tree.output("GeometryNodeGeometryToInstance", {0: mesh})

    return tree.join_for_each(_shape_count(poses), posed)


def _placement_nodes(tree: NodeBuilder, poses: Collection, shapes: NodeSocket) -> NodeSocket:
    """Adds nodes that arrange the shapes into an instance for each pose, and returns their output."""
    table = poses[_PLACEMENTS]

    def rows(selection: NodeSocket | bool) -> NodeSocket:
        inputs: Inputs = {"Points": tree.geometry_of(table), "Selection": selection}
        inputs |= {"Instance": shapes, "Pick Instance": True, "Instance Index": tree.attribute(_SHAPE, "INT")}
        placed = tree.output("GeometryNodeInstanceOnPoints", inputs)
        matrix = tree.attribute(_MATRIX, "FLOAT4X4")
        return tree.output("GeometryNodeSetInstanceTransform", {0: placed, "Transform": matrix})

    def posed(number: NodeSocket) -> NodeSocket:
        instances = rows(tree.compare("EQUAL", tree.attribute(_POSE, "INT"), number))
        return tree.output("GeometryNodeGeometryToInstance", {0: instances})

    is_one_each = get_column(table.data, _POSE).tolist() == list(range(pose_count(poses)))
    return rows(True) if is_one_each else tree.join_for_each(pose_count(poses), posed)
