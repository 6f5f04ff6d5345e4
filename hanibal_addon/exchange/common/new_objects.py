"""Creates the objects for the set, emitters, targets and entities, in Blender's units."""

import math

import bpy
import numpy as np
from bpy.types import ID, Collection, Object

from ....sim_core.base.arrays import Floats, Ints
from ....sim_core.scene.model import Circle, Mesh, Placement, Points, Polygon, Wall
from ....sim_core.scene.placement import Curve, Formation, OnLanes, SampleMapPoints, Volume
from ...blender.geometry import new_mesh
from ...blender.stubs import mesh_data
from ...properties.access import settings_of
from .polylines import new_curve

Shape = Placement | Wall | Circle


def new_role_object(
    name: str, role: str, shape: Shape | None, collection: Collection, scale: float = 1
) -> Object:
    """Creates an object that has a role and a shape. `scale` takes the shape to Blender's units."""
    is_spawner = isinstance(shape, Points) and not len(shape.points)
    if shape is None or is_spawner or isinstance(shape, Formation | SampleMapPoints | OnLanes):
        obj = bpy.data.objects.new(name, None)
    elif isinstance(shape, Circle):
        obj = _new_sphere_empty(name, shape, scale)
    else:
        shape = Mesh(shape.vertices, shape.triangles) if isinstance(shape, Volume) else shape
        points = (shape.vertices if isinstance(shape, Mesh) else shape.points) * scale
        points = np.pad(points, ((0, 0), (0, 3 - points.shape[1])))
        # The origin is exact in 32 bits, so that the points lose nothing however far out the shape lies.
        origin = np.nan_to_num(np.round((points.min(axis=0) + points.max(axis=0)) * 4) / 8) * [1, 1, 0]
        if isinstance(shape, Curve):
            obj = bpy.data.objects.new(name, new_curve(name, points - origin))
        else:
            obj = bpy.data.objects.new(name, new_mesh(name, points - origin, *faces_and_edges(shape)))
        obj.location = origin.tolist()
    if isinstance(shape, Points):
        settings_of(obj).emitter.placement = "SPAWNED" if is_spawner else "POINTS"
        # Bare vertices are all but invisible in Object Mode.
        obj.show_name = obj.show_bounds = True
    return link_with_role(obj, role, collection)


def link_with_role(obj: Object, role: str, collection: Collection) -> Object:
    """Gives an object a role and links it to a collection. Only ground shows in a render."""
    if role != "GROUND":
        obj.hide_render, obj.display_type = True, "WIRE"
    collection.objects.link(obj)
    settings_of(obj).role = role
    return obj


def new_helper(obj: Object, purpose: str, data: ID | None = None) -> Object:
    """Creates an object in the collection of `obj`, named after that and its own purpose."""
    helper = bpy.data.objects.new(f"{obj.name} {purpose}", data)
    obj.users_collection[0].objects.link(helper)
    return helper


def set_corner_heights(obj: Object, corners: Floats) -> None:
    """Gives a new polygon the heights that a `Polygon` leaves out."""
    heights = corners[(corners[:, :2] != np.roll(corners[:, :2], -1, axis=0)).any(axis=1), 2]
    obj.location.z = heights.min()
    for vertex, height in zip(mesh_data(obj).vertices, heights - heights.min(), strict=True):
        vertex.co.z = height


def _new_sphere_empty(name: str, circle: Circle, scale: float) -> Object:
    empty = bpy.data.objects.new(name, None)
    empty.location = (*(circle.center * scale), 0)
    empty.empty_display_type = "SPHERE"
    # The display size stops at 1,000; the object's scale carries the rest.
    stretch = max(math.ceil(circle.radius * scale / 1000), 1)
    empty.empty_display_size, empty.scale = circle.radius * scale / stretch, (stretch,) * 3
    return empty


def faces_and_edges(shape: Points | Wall | Polygon | Circle | Mesh) -> tuple[Ints, Ints]:
    """Returns the faces and the loose edges of a shape, as vertex indices."""
    edges, faces = np.zeros((0, 2), int), np.zeros((0, 3), int)
    if isinstance(shape, Wall):
        edges = np.arange(len(shape.points) - 1)[:, None] + np.arange(2)
    elif isinstance(shape, Polygon):
        faces = np.arange(len(shape.points))[None]
    elif isinstance(shape, Mesh):
        is_side = shape.triangles != np.roll(shape.triangles, 1, axis=1)
        is_edge = is_side.sum(axis=1) == 2
        return shape.triangles[is_side.all(axis=1)], shape.triangles[is_edge][is_side[is_edge]].reshape(-1, 2)
    return faces, edges
