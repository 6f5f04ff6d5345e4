"""A piece's poses: a collection, with a mesh for each in the order of their names.

Blender spends time on every object on each frame. So poses that differ only in the places of their vertices
are folded: the collection keeps the first, and a table has the places of them all.
"""

import zlib
from collections.abc import Generator, Hashable
from typing import Any

import bpy
import numpy as np

from ..geometry import LAYOUTS, column
from .backstage import backstage, column_of, new_object, new_table, set_column
from .nodes import Tree

_PLACES = "hanibal_places"
# By an attribute's type: its field, the field's width, and the array that Blender copies it into.


def make_of(mesh: Any) -> Hashable:
    """Equal for meshes that differ only in the places of their vertices."""
    attributes = [each for each in mesh.attributes if each.name != "position"]
    if not mesh.vertices or any(each.data_type not in LAYOUTS for each in attributes):
        return object()
    contents = {each.name: column(each.data, *LAYOUTS[each.data_type]) for each in attributes}
    contents[""] = column(mesh.polygons, "loop_start", 1, np.int32)
    sums = frozenset((name, zlib.crc32(values.data)) for name, values in contents.items())
    return len(mesh.vertices), tuple(mesh.materials), sums


def fold(poses: Any, made: list[Any]) -> None:
    """All must be of one make."""
    objects = _in_order(poses)
    places = np.concatenate([column_of(pose.data, "position") for pose in objects])
    spare = {data for pose in objects[1:] for data in (pose, pose.data)}
    made[:] = [data for data in made if data not in spare]
    bpy.data.batch_remove(spare)
    table = new_table("Hanibal places", len(places), made)
    set_column(table, "position", places)
    poses[_PLACES] = new_object("Hanibal places", table, made)


def count_of(poses: Any) -> int:
    if _PLACES not in poses:
        return len(poses.objects)
    return len(poses[_PLACES].data.vertices) // len(poses.objects[0].data.vertices)


def meshes_of(poses: Any) -> Generator[Any, None, None]:
    """Each lasts until the next is asked for."""
    if _PLACES not in poses:
        yield from (pose.data for pose in _in_order(poses))
        return
    mesh = poses.objects[0].data.copy()
    try:
        for places in np.split(column_of(poses[_PLACES].data, "position"), count_of(poses)):
            set_column(mesh, "position", places)
            mesh.update()
            yield mesh
    finally:
        bpy.data.meshes.remove(mesh)


def shelf_of(poses: Any, made: list[Any]) -> Any:
    """An object with an instance for each pose. It does not depend on the frame, and so is evaluated once."""
    shelf = new_object("Hanibal poses", backstage(bpy.data.meshes.new(".Hanibal poses"), made), made)
    tree = Tree("Hanibal poses", made)
    tree.put_on(shelf, _unfolded(tree, poses) if _PLACES in poses else _listed(tree, poses))
    return shelf


def _in_order(poses: Any) -> list[Any]:
    return sorted(poses.objects, key=lambda pose: pose.name)


def _listed(tree: Tree, poses: Any) -> Any:
    listed = tree.call("GeometryNodeCollectionInfo", {"Collection": poses, "Separate Children": True})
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

    return tree.joined_for(count_of(poses), posed)
