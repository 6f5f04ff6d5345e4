"""Reads an evaluated object's shape as the keys of a scene file, in metres."""

import math
from collections.abc import Iterable

import numpy as np
from bpy.types import Object
from mathutils import Matrix
from mathutils.geometry import convex_hull_2d, tessellate_polygon

from ....sim_core.base.arrays import Floats, Ints
from ....sim_core.base.errors import HanibalError
from ....sim_core.scene_file.common.shapes import signed_area
from ....sim_core.scene_file.common.text import Document
from ...blender import geometry as blender_geometry
from ...blender.geometry import Geometry, Instance, is_bare_empty, may_instance, merge_geometry
from ...blender.units import transform_points, without_float_noise
from ...evaluation.scratch_scene import ScratchScene
from ...properties.access import label_of_object, role_of, settings_of
from ..common.polylines import neighbours_of, only_polyline
from .ground_cover import without_ground_cover

_ON_THE_FLOOR = 1e-3  # metres
_MIN_AREA = 0.01  # square metres
_MARGINS = 0.1 * np.array([[1, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0]])


def rounded(metres: object) -> Floats:
    """Rounds to 0.1 mm, which undoes 32-bit storage: an imported scene file reads back as it was typed."""
    return np.round(np.asarray(metres, np.float64), 4) + 0.0


def in_metres(matrices: Matrix | Floats, metres_per_unit: float) -> Floats:
    """Returns 4x4 matrices changed so that they map into metres instead of Blender units."""
    return np.array(matrices, np.float64) * np.array([[metres_per_unit]] * 3 + [[1]])


def safe_inverse(matrix: Floats) -> Floats:
    """Inverts a matrix, even one that is singular or holds a NaN."""
    return np.linalg.pinv(np.nan_to_num(matrix))


class ShapeReader:
    """Reads shapes on a scratch scene's current frame. Each role's method returns its scene-file keys."""

    def __init__(self, scratch: ScratchScene, metres_per_unit: float, objects: Iterable[Object]) -> None:
        """What `objects` instance counts as their geometry, unless it is an emitter's seats."""
        self.scratch, self.metres = scratch, metres_per_unit
        instancers = {scratch.evaluated(obj) for obj in objects if may_instance(obj) and not is_seated(obj)}
        self._instanced = blender_geometry.instanced_geometry(scratch.depsgraphs, instancers)

    def target(self, obj: Object) -> Document:
        if self.is_plain_empty(obj):
            return {"position": self.center(obj), "radius": self._radius_of_empty(obj)}
        return target_table(self.geometry(obj))

    def entity(self, obj: Object) -> Document:
        return {"position": self.center(obj), "heading": self.heading(obj)}

    def heading(self, obj: Object, turn: float = 0.0) -> float:
        """Returns the degrees from +X to the object's own X axis, turned on by `turn` radians."""
        axes = self.scratch.evaluated(obj).matrix_world
        return round(math.degrees(turn + math.atan2(axes[1][0], axes[0][0])), 3)

    def obstacle(self, obj: Object) -> Document:
        if not self.is_plain_empty(obj):
            return obstacle_table(obj, self.geometry(obj), self.height_of(obj))
        center = self.center(obj)
        return {
            "center": center,
            "radius": self._radius_of_empty(obj),
            **_heights(center[None], self.height_of(obj)),
        }

    def height_of(self, obstacle: Object) -> float:
        """Returns an obstacle's Height setting, in metres."""
        return without_float_noise(settings_of(obstacle).obstacle.height) * self.metres

    def ground(self, obj: Object) -> Document:
        geometry = self.geometry(obj)
        if not len(geometry.triangles):
            remedy = "Add some, or set its role to None."
            raise HanibalError(f'Ground "{obj.name}" has no faces to walk on. {remedy}')
        return {"mesh": {"vertices": geometry.vertices, "faces": geometry.triangles}}

    def area(self, obj: Object) -> Document:
        geometry = self.geometry(obj)
        if len(geometry.triangles):
            return polygon_or_mesh(geometry)
        if (loop := _ring_vertices(geometry.loose_edges)) is None:
            raise HanibalError(f'Area "{obj.name}" is not one closed outline. Close it, or give it faces.')
        triangles = loop[np.array(tessellate_polygon([geometry.vertices[loop].tolist()]), int).reshape(-1, 3)]
        return polygon_or_mesh(Geometry(geometry.vertices, triangles, np.zeros((0, 2), int), loop))

    def polyline(self, obj: Object, label: str) -> Floats:
        """Returns an object's only polyline, in metres in the set."""
        return rounded(transform_points(only_polyline(self.scratch.evaluated(obj), label), self.matrix(obj)))

    def matrix(self, obj: Object) -> Floats:
        """Returns the matrix from an object's local space to metres in the set."""
        return in_metres(self.scratch.evaluated(obj).matrix_world, self.metres)

    def is_plain_empty(self, obj: Object) -> bool:
        """Whether the object is an empty that instances no geometry."""
        return obj.type == "EMPTY" and self.scratch.evaluated(obj) not in self._instanced

    def center(self, obj: Object) -> Floats:
        """Returns the world position of the object's origin, in metres."""
        return rounded(self.matrix(obj)[:3, 3])

    def _radius_of_empty(self, obj: Object) -> float:
        evaluated = self.scratch.evaluated(obj)
        scale = max(math.hypot(*evaluated.matrix_world[axis][:3]) for axis in (0, 1))
        return float(rounded(evaluated.empty_display_size * scale * self.metres))

    def geometry(self, obj: Object) -> Geometry:
        """Returns an object's geometry with its instances, in metres in the set."""
        mesh, instances = self._parts(obj, None)
        found = merge_geometry([mesh, *(item.geometry.transformed_by(item.matrix) for item in instances)])
        return checked_geometry(found.with_vertices(found.vertices * self.metres), obj)

    def pieces(self, obj: Object) -> list[tuple[Geometry, Floats]]:
        """Returns its own geometry and each instance's, in the set and in its units, with their matrices."""
        mesh, instances = self._parts(obj, None)
        placed = ((item.geometry.transformed_by(item.matrix), item.matrix) for item in instances)
        return [(mesh, self.matrix(obj)), *placed]

    def local_geometry(self, obj: Object) -> Geometry:
        """Returns an object's geometry with its instances in local space; for an empty, centre and axes."""
        if is_bare_empty(obj):
            return Geometry.of_points(np.eye(4, 3, -1) * self.scratch.evaluated(obj).empty_display_size)
        mesh, instances = self._parts(obj, Matrix.Identity(4))
        if not instances:
            return mesh
        inverse = safe_inverse(np.array(self.scratch.evaluated(obj).matrix_world, np.float64))
        parts = (instance.geometry.transformed_by(inverse @ instance.matrix) for instance in instances)
        return merge_geometry([mesh, *parts])

    def count_instances(self, obj: Object) -> int:
        return len(self._instanced.get(self.scratch.evaluated(obj), ()))

    def _parts(self, obj: Object, matrix: Matrix | None) -> tuple[Geometry, list[Instance]]:
        """Returns its own geometry, as `object_geometry` does, and the instances that count."""
        evaluated = self.scratch.evaluated(obj)
        mesh = blender_geometry.object_geometry(evaluated, matrix)
        instances = self._instanced.get(evaluated, [])
        if instances and role_of(obj) == "GROUND" and len(mesh.triangles):
            instances = without_ground_cover(instances, self.metres)
        is_only_instancer = obj.particle_systems or obj.instance_type != "NONE" if instances else False
        if is_only_instancer and not evaluated.show_instancer_for_render and role_of(obj) != "EMITTER":
            mesh = mesh.subset(np.zeros(len(mesh.vertices), bool))
        return mesh, instances


def checked_geometry(geometry: Geometry, obj: Object) -> Geometry:
    """Returns an object's geometry in metres with its vertices rounded, unless it is unfit for any role."""
    label = label_of_object(obj)
    if not len(geometry.vertices):
        raise HanibalError(f"{label} has an empty mesh. Give it geometry, or set its role to None.")
    if not np.isfinite(geometry.vertices).all():
        fault = "has a NaN (not a number) in its vertices or transform"
        raise HanibalError(f"{label} {fault}. Retype that value.")
    return geometry.with_vertices(rounded(geometry.vertices))


def target_table(geometry: Geometry) -> Document:
    """Returns a target's polygon: its only face, or else its convex hull."""
    face = geometry.only_face
    outline = _hull(geometry.vertices) if face is None else geometry.vertices[face]
    if len(outline) < 3 or abs(signed_area(outline[:, :2])) < _MIN_AREA:
        # An upright plane, such as a doorway, is given some depth.
        outline = _hull((geometry.vertices[:, None] + _MARGINS).reshape(-1, 3))
    return {"polygon": outline}


def obstacle_table(obj: Object, geometry: Geometry, height: float) -> Document:
    """Returns an obstacle's shape as a polygon, a wall or a mesh, whichever is the simplest that fits."""
    if geometry.only_face is not None and height:
        return {"polygon": geometry.vertices[geometry.only_face], **_heights(geometry.vertices, height)}
    if len(geometry.triangles):
        return polygon_or_mesh(geometry)
    if not len(geometry.loose_edges):
        raise HanibalError(f'Obstacle "{obj.name}" has only vertices. Join them with edges or faces.')
    chain = _chain_vertices(geometry.loose_edges)
    if chain is None or (height and np.ptp(geometry.vertices[:, 2]) > _ON_THE_FLOOR):
        return mesh_table(geometry, height)
    return {"wall": geometry.vertices[chain], **_heights(geometry.vertices, height)}


def post_table(axes: Geometry, height: float = 0.0) -> Document:
    """Returns the post (a round obstacle) for an empty's centre and the tips of its axes."""
    center, tips = np.split(axes.vertices, [1])
    radius = float(rounded(np.linalg.norm(tips - center, axis=0)[:2].max()))
    return {"center": center[0], "radius": radius, **_heights(center, height)}


def mesh_table(geometry: Geometry, height: float = 0.0) -> Document:
    """Returns geometry as a mesh's table. With a height, each loose edge becomes a panel of a fence."""
    if not height:
        faces = np.concatenate([geometry.triangles, geometry.loose_edges[:, [0, 1, 1]]])
        return {"mesh": {"vertices": geometry.vertices, "faces": faces}}
    corners = np.hstack([geometry.loose_edges, geometry.loose_edges + len(geometry.vertices)])
    vertices = np.concatenate([geometry.vertices, rounded(geometry.vertices + np.array([0, 0, height]))])
    return {"mesh": {"vertices": vertices, "faces": corners[:, [0, 1, 3, 0, 3, 2]].reshape(-1, 3)}}


def is_seated(obj: Object) -> bool:
    """Whether the object is an emitter whose placement is Seats."""
    return role_of(obj) == "EMITTER" and settings_of(obj).emitter.placement == "SEATS"


def _hull(points: Floats) -> Floats:
    """Returns the convex hull at the lowest point's height: a doorway belongs to the storey it stands on."""
    hull = points[np.array(convex_hull_2d((points - points[0])[:, :2].tolist()), int)]
    hull[:, 2] = points[:, 2].min()
    return hull


def _heights(points: Floats, height: float) -> Document:
    """Returns the "heights" key, from the lowest point to `height` above the highest. Zero gives no key."""
    return {"heights": rounded([points[:, 2].min(), points[:, 2].max() + height])} if height else {}


def polygon_or_mesh(geometry: Geometry) -> Document:
    """Returns the scene-file keys of a polygon if the geometry is one face at Z = 0, or else of a mesh."""
    if geometry.only_face is not None and (np.abs(geometry.vertices[:, 2]) < _ON_THE_FLOOR).all():
        return {"polygon": geometry.vertices[geometry.only_face]}
    return mesh_table(geometry)


def _ring_vertices(edges: Ints) -> Ints | None:
    """Returns the vertices in order if the edges, in any order, make one ring."""
    neighbours = neighbours_of(edges)
    if len(neighbours) < 3 or any(len(set(pair)) != 2 or len(pair) != 2 for pair in neighbours.values()):
        return None
    ring = edges[0].tolist()
    while (following := sum(neighbours[ring[-1]]) - ring[-2]) != ring[0]:
        ring.append(following)
    return np.array(ring) if len(ring) == len(neighbours) else None


def _chain_vertices(edges: Ints) -> Ints | None:
    """Returns the vertices in order if each edge starts at the end of the one before."""
    return np.append(edges[:, 0], edges[-1, 1]) if (edges[1:, 0] == edges[:-1, 1]).all() else None
