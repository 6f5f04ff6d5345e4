"""Makes the objects that stand for the set, emitters, targets and entities, in Blender's units."""

import math
from typing import Any

import bpy
import numpy as np

from ....sim_core.base.arrays import Floats, Ints
from ....sim_core.scene.model import Circle, Mesh, Placement, Points, Polygon, Wall
from ....sim_core.scene.placement import Curve, Formation, Sampled, Volume
from ...blender.geometry import new_mesh
from ...properties.access import settings_of
from .polylines import new_curve

Shape = Placement | Wall | Circle


def new_control(
    name: str, role: str, shape: Shape | None, collection: bpy.types.Collection, scale: float = 1.0
) -> Any:
    """`scale` takes the shape to Blender's units."""
    obj: Any
    is_spawner = isinstance(shape, Points) and not len(shape.points)
    if shape is None or is_spawner or isinstance(shape, Formation | Sampled):
        obj = bpy.data.objects.new(name, None)
    elif isinstance(shape, Curve):
        middle = _middle_of(shape.points * scale)
        obj = bpy.data.objects.new(name, new_curve(name, shape.points * scale - middle))
        obj.location = middle.tolist()
    elif isinstance(shape, Circle):
        obj = _new_round(name, shape, scale)
    else:
        obj = _new_mesh(
            name, Mesh(shape.vertices, shape.triangles) if isinstance(shape, Volume) else shape, scale
        )
    if isinstance(shape, Points):
        settings_of(obj).emitter.placement = "SPAWNED" if is_spawner else "POINTS"
        # Bare vertices are all but invisible in Object Mode.
        obj.show_name = obj.show_bounds = True
    return link_control(obj, role, collection)


def link_control(obj: Any, role: str, collection: bpy.types.Collection) -> Any:
    """Only ground shows in a render."""
    if role != "GROUND":
        obj.hide_render, obj.display_type = True, "WIRE"
    collection.objects.link(obj)
    settings_of(obj).role = role
    return obj


def lift_corners(obj: Any, corners: Floats) -> None:
    """Gives a new polygon the heights that a `Polygon` leaves out."""
    heights = corners[(corners[:, :2] != np.roll(corners[:, :2], -1, axis=0)).any(axis=1), 2]
    obj.location.z = heights.min()
    for vertex, height in zip(obj.data.vertices, heights - heights.min(), strict=True):
        vertex.co.z = height


def _new_round(name: str, circle: Circle, scale: float) -> Any:
    empty = bpy.data.objects.new(name, None)
    empty.location = (*(circle.center * scale), 0)
    empty.empty_display_type = "SPHERE"
    # The display size stops at 1,000; the object's scale carries the rest.
    stretch = max(math.ceil(circle.radius * scale / 1000), 1)
    empty.empty_display_size, empty.scale = circle.radius * scale / stretch, (stretch,) * 3
    return empty


def elements_of(shape: Points | Wall | Polygon | Circle | Mesh) -> tuple[Ints, Ints]:
    """Returns its faces and its loose edges."""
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


def _new_mesh(name: str, shape: Points | Wall | Polygon | Mesh, scale: float) -> Any:
    vertices = _in_space(shape.vertices if isinstance(shape, Mesh) else shape.points) * scale
    faces, edges = elements_of(shape)
    middle = _middle_of(vertices)
    obj = bpy.data.objects.new(name, new_mesh(name, vertices - middle, faces, edges))
    obj.location = middle.tolist()
    return obj


def _middle_of(points: Floats) -> Floats:
    """Exact in 32 bits, so that the points lose nothing however far out the shape lies."""
    return np.nan_to_num(np.round((points.min(axis=0) + points.max(axis=0)) * 4) / 8) * [1, 1, 0]


def _in_space(points: Floats) -> Floats:
    return np.pad(points, ((0, 0), (0, 3 - points.shape[1])))
