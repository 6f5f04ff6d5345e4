"""An evaluated object as the shape keys of a scene file, in metres."""

import math
from typing import Any

import numpy as np
from mathutils.geometry import convex_hull_2d

from ...sim_core.arrays import Floats, Ints
from ...sim_core.errors import HanibalError
from ...sim_core.scene.read_shapes import signed_area
from ...sim_core.scene.text import Document
from ..geometry import Geometry, instanced_geometry, merged, own_geometry
from ..properties.access import role_of, settings_of
from ..workbench import Workbench

_ON_THE_FLOOR = 1e-3  # metres
_LEAST_AREA = 0.01  # square metres
_MARGINS = 0.1 * np.array([[1, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0]])


def tidy(metres: Any) -> Floats:
    """To 0.1 mm, which undoes 32-bit storage: an imported scene file reads back as it was typed."""
    return np.round(np.asarray(metres, np.float64), 4) + 0.0


class ShapeReader:
    def __init__(self, bench: Workbench, metres_per_unit: float) -> None:
        self._bench, self._metres = bench, metres_per_unit
        self._instanced = instanced_geometry(bench.depsgraph)

    def emitter(self, obj: Any) -> Document:
        settings = settings_of(obj).emitter
        if settings.placement == "SPAWNED":
            return {"count": 0}
        if self._is_plain_empty(obj):
            return {"points": self._centre(obj)[None]}
        geometry = self._geometry(obj)
        if settings.placement == "POINTS":
            return {"points": geometry.vertices}
        if not len(geometry.triangles):
            raise HanibalError(
                f'Emitter "{obj.name}" has no faces. Add some, or set its placement to Points.'
            )
        return {"count": settings.count, **_polygon_or_mesh(geometry)}

    def target(self, obj: Any) -> Document:
        if self._is_plain_empty(obj):
            return {"position": self._centre(obj), "radius": self._radius(obj)}
        geometry = self._geometry(obj)
        outline = (
            _hull(geometry.vertices) if geometry.only_face is None else geometry.vertices[geometry.only_face]
        )
        if len(outline) < 3 or abs(signed_area(outline[:, :2])) < _LEAST_AREA:
            # An upright plane, such as a doorway, is given some depth.
            outline = _hull((geometry.vertices[:, None] + _MARGINS).reshape(-1, 3))
        return {"polygon": outline}

    def entity(self, obj: Any) -> Document:
        return {"position": self._centre(obj), "heading": self.heading(obj)}

    def heading(self, obj: Any, turn: float = 0.0) -> float:
        """Degrees from +X to the object's own X axis, turned on by `turn` radians."""
        axes = self._bench.evaluated(obj).matrix_world
        return round(math.degrees(turn + math.atan2(axes[1][0], axes[0][0])), 3)

    def obstacle(self, obj: Any) -> Document:
        if self._is_plain_empty(obj):
            return {"center": self._centre(obj), "radius": self._radius(obj)}
        geometry = self._geometry(obj)
        if not len(geometry.triangles) and not len(geometry.loose_edges):
            raise HanibalError(f'Obstacle "{obj.name}" has only vertices. Join them with edges or faces.')
        chain = None if len(geometry.triangles) else _chain(geometry.loose_edges)
        return _polygon_or_mesh(geometry) if chain is None else {"wall": geometry.vertices[chain]}

    def _is_plain_empty(self, obj: Any) -> bool:
        return obj.type == "EMPTY" and self._bench.evaluated(obj) not in self._instanced

    def _centre(self, obj: Any) -> Floats:
        return tidy(np.array(self._bench.evaluated(obj).matrix_world.translation, np.float64) * self._metres)

    def _radius(self, obj: Any) -> float:
        evaluated = self._bench.evaluated(obj)
        scale = max(math.hypot(*evaluated.matrix_world[axis][:3]) for axis in (0, 1))
        return float(tidy(evaluated.empty_display_size * scale * self._metres))

    def _geometry(self, obj: Any) -> Geometry:
        evaluated, label = self._bench.evaluated(obj), f'{role_of(obj).capitalize()} "{obj.name}"'
        found = merged([own_geometry(evaluated), *self._instanced.get(evaluated, [])])
        if not len(found.vertices):
            raise HanibalError(f"{label} has an empty mesh. Give it geometry, or set its role to None.")
        if not np.isfinite(found.vertices).all():
            raise HanibalError(
                f"{label} has a NaN (not a number) in its vertices or transform. Retype that value."
            )
        return Geometry(
            tidy(found.vertices * self._metres), found.triangles, found.loose_edges, found.only_face
        )


def _hull(points: Floats) -> Floats:
    return points[np.array(convex_hull_2d((points - points[0])[:, :2].tolist()), int)]


def _polygon_or_mesh(geometry: Geometry) -> Document:
    if geometry.only_face is not None and (np.abs(geometry.vertices[:, 2]) < _ON_THE_FLOOR).all():
        return {"polygon": geometry.vertices[geometry.only_face]}
    faces = np.concatenate([geometry.triangles, geometry.loose_edges[:, [0, 1, 1]]])
    return {"mesh": {"vertices": geometry.vertices, "faces": faces}}


def _chain(edges: Ints) -> Ints | None:
    """The vertices in order, where each edge starts at the end of the one before."""
    return np.append(edges[:, 0], edges[-1, 1]) if (edges[1:, 0] == edges[:-1, 1]).all() else None
