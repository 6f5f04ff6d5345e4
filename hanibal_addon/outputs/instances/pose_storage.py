"""A piece's poses: a collection, with an object for each distinct shape in the order of their names.

Usually pose N is shape N. If not, a table of placements says which shapes each pose has, and where. So a prop
or a head of hair is stored once, however it moves.

Blender spends time on every object on each frame. So meshes that differ only in the places of their vertices
are folded: the collection keeps the first, and a table has the places of them all.
"""

import zlib
from collections.abc import Generator, Hashable, Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np

from ....sim_core.base.arrays import Floats
from ...blender.geometry import LAYOUTS, column
from ...blender.hidden_data import backstage, column_of, new_object, new_table, set_column
from ...blender.node_builder import Tree

_PLACES, _PLACEMENTS, _COUNT = "hanibal_places", "hanibal_placements", "hanibal_count"
# The columns of the placements.
_POSE, _SHAPE, _MATRIX = "hanibal_in_pose", "hanibal_shape", "hanibal_matrix"


class Placement(NamedTuple):
    pose: int
    shape: int
    matrix: Floats  # in the agent's space


def layout_of(data: Any, materials: tuple[Any, ...], generated: Floats | None) -> Hashable:
    """Returns a value that is equal for geometries that differ only in the places of their points."""
    attributes = [each for each in getattr(data, "attributes", ()) if each.data_type in LAYOUTS]
    contents = {
        each.name: column(each.data, *LAYOUTS[each.data_type])
        for each in attributes
        if each.name != "position"
    }
    if data.id_type == "MESH":
        contents[""] = column(data.polygons, "loop_start", 1, np.int32)
    elif data.id_type == "CURVES":
        contents[""] = column(data.curve_offset_data, "value", 1, np.int32)
    if generated is not None:
        contents["position"] = generated
    sums = frozenset((name, zlib.crc32(values.data)) for name, values in contents.items())
    return len(data.attributes["position"].data) if attributes else data.name, materials, sums


def fold(poses: Any, others: Sequence[Floats], made: list[Any]) -> None:
    """Adds shapes that have the layout of the collection's one mesh, by the places of their vertices."""
    places = np.concatenate([column_of(poses.objects[0].data, "position"), *others])
    table = new_table("Hanibal places", len(places), made)
    set_column(table, "position", places)
    poses[_PLACES] = new_object("Hanibal places", table, made)


def store_placements(poses: Any, placements: Sequence[Placement], count: int, made: list[Any]) -> None:
    """Stores nothing if each of the `count` poses is the shape of its number, unmoved."""
    numbers, shapes, matrices = map(np.array, zip(*placements, strict=True))
    if numbers.tolist() == shapes.tolist() == list(range(count)) and (matrices == np.eye(4)).all():
        return
    table = new_table("Hanibal placements", len(placements), made)
    set_column(table, _POSE, numbers)
    set_column(table, _SHAPE, shapes)
    by_columns = matrices.transpose(0, 2, 1).astype(np.float32).ravel()
    table.attributes.new(_MATRIX, "FLOAT4X4", "POINT").data.foreach_set("value", by_columns)
    poses[_PLACEMENTS], poses[_COUNT] = new_object("Hanibal placements", table, made), count


def placements_of(poses: Any) -> list[Placement]:
    if _PLACEMENTS not in poses:
        return [Placement(number, number, np.eye(4)) for number in range(count_of(poses))]
    table = poses[_PLACEMENTS].data
    matrices = column(table.attributes[_MATRIX].data, "value", 16).reshape(-1, 4, 4).transpose(0, 2, 1)
    return list(map(Placement, column_of(table, _POSE).tolist(), column_of(table, _SHAPE).tolist(), matrices))


def count_of(poses: Any) -> int:
    """Returns the number of poses."""
    return poses.get(_COUNT, _shape_count(poses))


def is_folded(poses: Any) -> bool:
    return _PLACES in poses


def meshes_of(poses: Any) -> Generator[Any, None, None]:
    """Yields each shape's data, which is mostly a mesh. Each lasts until the next is asked for."""
    if not is_folded(poses):
        yield from (pose.data for pose in _in_order(poses))
        return
    mesh = poses.objects[0].data.copy()
    try:
        for places in np.split(column_of(poses[_PLACES].data, "position"), _shape_count(poses)):
            set_column(mesh, "position", places)
            mesh.update()
            yield mesh
    finally:
        bpy.data.meshes.remove(mesh)


def shelf_of(poses: Any, made: list[Any]) -> Any:
    """An object with an instance for each pose. It does not depend on the frame, and so is evaluated once."""
    shelf = new_object("Hanibal poses", backstage(bpy.data.meshes.new(".Hanibal poses"), made), made)
    tree = Tree("Hanibal poses", made)
    shapes = _unfolded(tree, poses) if is_folded(poses) else _listed(tree, poses)
    tree.put_on(shelf, _placed(tree, poses, shapes) if _PLACEMENTS in poses else shapes)
    return shelf


def _shape_count(poses: Any) -> int:
    if not is_folded(poses):
        return len(poses.objects)
    return len(poses[_PLACES].data.vertices) // len(poses.objects[0].data.vertices)


def _in_order(poses: Any) -> list[Any]:
    return sorted(poses.objects, key=lambda pose: pose.name)


def _listed(tree: Tree, poses: Any) -> Any:
    listed = tree.call("GeometryNodeCollectionInfo", {"Collection": poses, "Separate Children": True})
    # Cycles renders instanced hair only if it is an object, and a light is no geometry.
    if poses.objects[0].type != "MESH":
        return listed
    # This changes nothing, but turns objects into bare geometry, which is far quicker to instance.
    return tree.call("GeometryNodeSetMaterialIndex", {0: listed, "Selection": False})


def _unfolded(tree: Tree, poses: Any) -> Any:
    first = poses.objects[0]

    def posed(number: Any) -> Any:
        start = tree.whole("MULTIPLY", number, len(first.data.vertices))
        row = tree.whole("ADD", start, tree.call("GeometryNodeInputIndex"))
        place = tree.sampled(tree.geometry_of(poses[_PLACES]), "position", "FLOAT_VECTOR", row)
        mesh = tree.call("GeometryNodeSetPosition", {0: tree.geometry_of(first), "Position": place})
        return tree.call("GeometryNodeGeometryToInstance", {0: mesh})

    return tree.joined_for(_shape_count(poses), posed)


def _placed(tree: Tree, poses: Any, shapes: Any) -> Any:
    table = poses[_PLACEMENTS]

    def rows(selection: Any) -> Any:
        inputs: dict[Any, Any] = {"Points": tree.geometry_of(table), "Selection": selection}
        inputs |= {"Instance": shapes, "Pick Instance": True, "Instance Index": tree.attribute(_SHAPE, "INT")}
        placed = tree.call("GeometryNodeInstanceOnPoints", inputs)
        matrix = tree.attribute(_MATRIX, "FLOAT4X4")
        return tree.call("GeometryNodeSetInstanceTransform", {0: placed, "Transform": matrix})

    def posed(number: Any) -> Any:
        own = rows(tree.compare("EQUAL", tree.attribute(_POSE, "INT"), number))
        return tree.call("GeometryNodeGeometryToInstance", {0: own})

    is_one_each = column_of(table.data, _POSE).tolist() == list(range(count_of(poses)))
    return rows(True) if is_one_each else tree.joined_for(count_of(poses), posed)
