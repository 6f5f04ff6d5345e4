"""An evaluated object as the shape keys of a scene file, in metres."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from mathutils import Matrix
from mathutils.geometry import convex_hull_2d, tessellate_polygon

from ....sim_core.base.arrays import Floats, Ints
from ....sim_core.base.errors import HanibalError
from ....sim_core.scene_file.common.shapes import signed_area
from ....sim_core.scene_file.common.text import Document
from ...blender.geometry import (
    Geometry,
    Instance,
    instanced_geometry,
    is_bare,
    may_instance,
    merged,
    own_geometry,
)
from ...blender.units import as_typed
from ...evaluation.scratch_scene import Workbench
from ...properties.access import label_of_object, role_of, settings_of
from .ground_cover import without_cover

_ON_THE_FLOOR = 1e-3  # metres
_LEAST_AREA = 0.01  # square metres
_MARGINS = 0.1 * np.array([[1, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0]])


def tidy(metres: Any) -> Floats:
    """To 0.1 mm, which undoes 32-bit storage: an imported scene file reads back as it was typed."""
    return np.round(np.asarray(metres, np.float64), 4) + 0.0


def in_metres(matrices: Any, metres_per_unit: float) -> Floats:
    return np.array(matrices, np.float64) * np.array([[metres_per_unit]] * 3 + [[1]])


class ShapeReader:
    def __init__(self, bench: Workbench, metres_per_unit: float, objects: Iterable[Any]) -> None:
        """Of `objects`, instances count as their geometry, unless they are seats."""
        self.bench, self.metres = bench, metres_per_unit
        self._instanced = instanced_geometry(
            bench.depsgraphs,
            {bench.evaluated(obj) for obj in objects if may_instance(obj) and not is_seated(obj)},
        )

    def target(self, obj: Any) -> Document:
        if self.is_plain_empty(obj):
            return {"position": self.centre(obj), "radius": self._radius(obj)}
        return target_table(self.geometry(obj))

    def entity(self, obj: Any) -> Document:
        return {"position": self.centre(obj), "heading": self.heading(obj)}

    def heading(self, obj: Any, turn: float = 0.0) -> float:
        """Degrees from +X to the object's own X axis, turned on by `turn` radians."""
        axes = self.bench.evaluated(obj).matrix_world
        return round(math.degrees(turn + math.atan2(axes[1][0], axes[0][0])), 3)

    def obstacle(self, obj: Any) -> Document:
        if self.is_plain_empty(obj):
            centre = self.centre(obj)
            return {
                "center": centre,
                "radius": self._radius(obj),
                **_heights(centre[None], self.height_of(obj)),
            }
        return obstacle_table(obj, self.geometry(obj), self.height_of(obj))

    def height_of(self, obstacle: Any) -> float:
        return as_typed(settings_of(obstacle).obstacle.height) * self.metres

    def ground(self, obj: Any) -> Document:
        geometry = self.geometry(obj)
        if not len(geometry.triangles):
            raise HanibalError(
                f'Ground "{obj.name}" has no faces to walk on. Add some, or set its role to None.'
            )
        return {"mesh": {"vertices": geometry.vertices, "faces": geometry.triangles}}

    def area(self, obj: Any) -> Document:
        geometry = self.geometry(obj)
        if len(geometry.triangles):
            return polygon_or_mesh(geometry)
        loop = _loop(geometry.loose_edges)
        if loop is None:
            raise HanibalError(f'Area "{obj.name}" is not one closed outline. Close it, or give it faces.')
        triangles = loop[np.array(tessellate_polygon([geometry.vertices[loop].tolist()]), int).reshape(-1, 3)]
        return polygon_or_mesh(Geometry(geometry.vertices, triangles, np.zeros((0, 2), int), loop))

    def matrix(self, obj: Any) -> Floats:
        """From its own space to metres."""
        return in_metres(self.bench.evaluated(obj).matrix_world, self.metres)

    def is_plain_empty(self, obj: Any) -> bool:
        return obj.type == "EMPTY" and self.bench.evaluated(obj) not in self._instanced

    def centre(self, obj: Any) -> Floats:
        return tidy(np.array(self.bench.evaluated(obj).matrix_world.translation, np.float64) * self.metres)

    def _radius(self, obj: Any) -> float:
        evaluated = self.bench.evaluated(obj)
        scale = max(math.hypot(*evaluated.matrix_world[axis][:3]) for axis in (0, 1))
        return float(tidy(evaluated.empty_display_size * scale * self.metres))

    def geometry(self, obj: Any) -> Geometry:
        """Returns all that it has, in metres in the set."""
        own, instances = self._parts(obj, None)
        found = merged([own, *(each.geometry.placed(each.matrix) for each in instances)])
        return checked(found.through(found.vertices * self.metres), label_of_object(obj))

    def local_geometry(self, obj: Any) -> Geometry:
        """Returns all that it has in its own space, if anything. An empty has its middle and axes."""
        if is_bare(obj):
            return Geometry.of_points(np.eye(4, 3, -1) * self.bench.evaluated(obj).empty_display_size)
        own, instances = self._parts(obj, Matrix.Identity(4))
        if not instances:
            return own
        inverse = np.linalg.pinv(np.nan_to_num(np.array(self.bench.evaluated(obj).matrix_world, np.float64)))
        return merged([own, *(each.geometry.placed(inverse @ each.matrix) for each in instances)])

    def count_instances(self, obj: Any) -> int:
        return len(self._instanced.get(self.bench.evaluated(obj), ()))

    def _parts(self, obj: Any, matrix: Matrix | None) -> tuple[Geometry, list[Instance]]:
        """Returns its own geometry, as `own_geometry` does with that matrix, and the instances that count."""
        evaluated = self.bench.evaluated(obj)
        own, instances = own_geometry(evaluated, matrix), self._instanced.get(evaluated, [])
        if instances and role_of(obj) == "GROUND" and len(own.triangles):
            instances = without_cover(instances, self.metres)
        is_only_instancer = obj.particle_systems or obj.instance_type != "NONE" if instances else False
        if is_only_instancer and not evaluated.show_instancer_for_render and role_of(obj) != "EMITTER":
            own = own.only(np.zeros(len(own.vertices), bool))
        return own, instances


def checked(geometry: Geometry, label: str) -> Geometry:
    """Returns geometry in metres with its vertices rounded, unless it is unfit for any role."""
    if not len(geometry.vertices):
        raise HanibalError(f"{label} has an empty mesh. Give it geometry, or set its role to None.")
    if not np.isfinite(geometry.vertices).all():
        raise HanibalError(
            f"{label} has a NaN (not a number) in its vertices or transform. Retype that value."
        )
    return geometry.through(tidy(geometry.vertices))


def target_table(geometry: Geometry) -> Document:
    outline = (
        _hull(geometry.vertices) if geometry.only_face is None else geometry.vertices[geometry.only_face]
    )
    if len(outline) < 3 or abs(signed_area(outline[:, :2])) < _LEAST_AREA:
        # An upright plane, such as a doorway, is given some depth.
        outline = _hull((geometry.vertices[:, None] + _MARGINS).reshape(-1, 3))
    return {"polygon": outline}


def obstacle_table(obj: Any, geometry: Geometry, height: float) -> Document:
    if geometry.only_face is not None and height:
        return {"polygon": geometry.vertices[geometry.only_face], **_heights(geometry.vertices, height)}
    if len(geometry.triangles):
        return polygon_or_mesh(geometry)
    if not len(geometry.loose_edges):
        raise HanibalError(f'Obstacle "{obj.name}" has only vertices. Join them with edges or faces.')
    chain = _chain(geometry.loose_edges)
    if chain is None or (height and np.ptp(geometry.vertices[:, 2]) > _ON_THE_FLOOR):
        return mesh_table(geometry, height)
    return {"wall": geometry.vertices[chain], **_heights(geometry.vertices, height)}


def post_table(axes: Geometry, height: float = 0.0) -> Document:
    """Returns the post for an empty's middle and the tips of its axes."""
    centre, tips = np.split(axes.vertices, [1])
    radius = float(tidy(np.linalg.norm(tips - centre, axis=0)[:2].max()))
    return {"center": centre[0], "radius": radius, **_heights(centre, height)}


def mesh_table(geometry: Geometry, height: float = 0.0) -> Document:
    """With a height, each loose edge is drawn up into a panel of a fence."""
    if not height:
        faces = np.concatenate([geometry.triangles, geometry.loose_edges[:, [0, 1, 1]]])
        return {"mesh": {"vertices": geometry.vertices, "faces": faces}}
    corners = np.hstack([geometry.loose_edges, geometry.loose_edges + len(geometry.vertices)])
    vertices = np.concatenate([geometry.vertices, tidy(geometry.vertices + np.array([0, 0, height]))])
    return {"mesh": {"vertices": vertices, "faces": corners[:, [0, 1, 3, 0, 3, 2]].reshape(-1, 3)}}


def is_seated(obj: Any) -> bool:
    return role_of(obj) == "EMITTER" and settings_of(obj).emitter.placement == "SEATS"


def _hull(points: Floats) -> Floats:
    """At the height of the lowest point: a doorway belongs to the storey that it stands on."""
    hull = points[np.array(convex_hull_2d((points - points[0])[:, :2].tolist()), int)]
    hull[:, 2] = points[:, 2].min()
    return hull


def _heights(points: Floats, height: float) -> Document:
    return {"heights": tidy([points[:, 2].min(), points[:, 2].max() + height])} if height else {}


def polygon_or_mesh(geometry: Geometry) -> Document:
    if geometry.only_face is not None and (np.abs(geometry.vertices[:, 2]) < _ON_THE_FLOOR).all():
        return {"polygon": geometry.vertices[geometry.only_face]}
    return mesh_table(geometry)


def _loop(edges: Ints) -> Ints | None:
    """The vertices in order, where the edges, in any order, make one ring."""
    neighbours: dict[int, list[int]] = {}
    for start, end in (*edges.tolist(), *edges[:, ::-1].tolist()):
        neighbours.setdefault(start, []).append(end)
    if len(neighbours) < 3 or any(len(set(pair)) != 2 or len(pair) != 2 for pair in neighbours.values()):
        return None
    ring = edges[0].tolist()
    while (following := sum(neighbours[ring[-1]]) - ring[-2]) != ring[0]:
        ring.append(following)
    return np.array(ring) if len(ring) == len(neighbours) else None


def _chain(edges: Ints) -> Ints | None:
    """The vertices in order, where each edge starts at the end of the one before."""
    return np.append(edges[:, 0], edges[-1, 1]) if (edges[1:, 0] == edges[:-1, 1]).all() else None
