"""What is painted on an emitter's mesh: its UV map, vertex groups, colours and other attributes."""

from typing import Any

import numpy as np

from ....sim_core.base.arrays import Floats
from ....sim_core.base.errors import HanibalError, suggestion
from ....sim_core.environment.controls.maps import channel_of
from ....sim_core.scene_file.common.text import Document
from ...blender.geometry import LAYOUTS, Geometry, column, corner_vertices
from ...properties.access import label_of_object, settings_of
from .shapes import ShapeReader

UV, WEIGHTS, FACING = "UVMap", "density", "facing"  # attributes that an import writes

_FIELDS = {kind: LAYOUTS[kind] for kind in ("FLOAT", "BOOLEAN", "FLOAT2", "FLOAT_VECTOR", "BYTE_COLOR")}
_FIELDS["FLOAT_COLOR"] = _FIELDS["BYTE_COLOR"]  # as it shows, like an image


class Paint:
    """The layers that the emitter's density needs, each with whether it is by corner, or else by vertex."""

    def __init__(self, obj: Any, reader: ShapeReader, geometry: Geometry) -> None:
        self._obj, self._geometry, self._density = obj, geometry, settings_of(obj).emitter.density
        self._mesh = _own_mesh(obj, reader, geometry)
        self.layers: dict[str, tuple[Floats, bool]] = {}
        if self._density.attribute:
            self.layers["weights"] = self._weights(self._density.attribute)
        if self._density.image and self._mesh:
            name, axes = getattr(self._mesh.uv_layers.active, "name", UV), reader.matrix(obj)[:3, :3]
            if getattr(self._mesh.attributes.get(name), "data_type", None) == "FLOAT2":
                self.layers["uv"] = self._attribute(name)
            elif (np.sign(axes.round(6)) != np.eye(3)).any():
                # Seen from its own above, the image turns with it.
                flat = column(self._mesh.vertices, "co", 3)[:, :2].astype(np.float64)
                self.layers["uv"] = (flat - flat.min(axis=0)) / np.ptp(flat, axis=0).clip(1e-9), False

    def by_vertex(self) -> Document:
        found = {}
        for key, (values, is_by_corner) in self.layers.items():
            if is_by_corner:
                vertices, sums = (
                    corner_vertices(self._mesh),
                    np.zeros((len(self._mesh.vertices), values.shape[1])),
                )
                np.add.at(sums, vertices, values)
                values = sums / np.bincount(vertices, minlength=len(sums)).clip(1)[:, None]
            found[key] = _as_in_a_file(values)
        return found

    def surface(self) -> Document:
        vertices, triangles = self._geometry.vertices, self._geometry.triangles
        if not any(is_by_corner for _, is_by_corner in self.layers.values()):
            return {"mesh": {"vertices": vertices, "faces": triangles}, "density": self.by_vertex()}
        # Each corner becomes a vertex, so that seams stay sharp.
        own = corner_vertices(self._mesh)
        return {
            "mesh": {
                "vertices": vertices[own],
                "faces": column(self._mesh.loop_triangles, "loops", 3, np.uint32),
            },
            "density": {
                key: _as_in_a_file(values if is_by_corner else values[own])
                for key, (values, is_by_corner) in self.layers.items()
            },
        }

    def _weights(self, name: str) -> tuple[Floats, bool]:
        mesh, groups, label = self._mesh, self._obj.vertex_groups, label_of_object(self._obj)
        if not mesh:
            raise HanibalError(f"{label} must be a mesh without instances to be painted. Clear Painted.")
        if name in groups:
            index = groups[name].index
            weights = [
                [sum(each.weight for each in vertex.groups if each.group == index)]
                for vertex in mesh.vertices
            ]
            return np.array(weights, np.float64), False
        known = [
            each.name
            for each in mesh.attributes
            if each.domain != "EDGE"
            and _FIELDS.get(each.data_type, "  ")[1] in (1, 4)
            and each.name[0] != "."
        ]
        if name not in known:
            advice = suggestion(name, [*groups.keys(), *known])
            raise HanibalError(f'{label} has no vertex group or colour attribute "{name}". {advice}')
        values, is_by_corner = self._attribute(name)
        is_colour = values.shape[1] == 4
        return channel_of(values, self._density.channel.lower())[
            :, None
        ] if is_colour else values, is_by_corner

    def _attribute(self, name: str) -> tuple[Floats, bool]:
        attribute = self._mesh.attributes[name]
        values = column(attribute.data, *_FIELDS[attribute.data_type]).astype(np.float64)
        if attribute.domain == "FACE":
            values = np.repeat(values, column(self._mesh.polygons, "loop_total", 1, np.int32).ravel(), axis=0)
        return values, attribute.domain != "POINT"


def normals_of(obj: Any, reader: ShapeReader, geometry: Geometry) -> Floats:
    """By vertex. A vector attribute called "facing" comes before the mesh's own."""
    mesh = _own_mesh(obj, reader, geometry)
    if not mesh:
        raise HanibalError(f"{label_of_object(obj)} has no normals. Make it a mesh, or change its Facing.")
    given, axes = mesh.attributes.get(FACING), reader.matrix(obj)[:3, :3] / reader.metres
    if given and (given.domain, given.data_type) == ("POINT", "FLOAT_VECTOR"):
        return (column(given.data, "vector", 3) @ axes.T).round(6)
    return (column(mesh.vertex_normals, "vector", 3) @ np.linalg.pinv(axes)).round(6)


def _own_mesh(obj: Any, reader: ShapeReader, geometry: Geometry) -> Any:
    """None unless it is all of the geometry."""
    mesh = reader.bench.evaluated(obj).data if obj.type == "MESH" else None
    return mesh if mesh and len(mesh.vertices) == len(geometry.vertices) else None


def _as_in_a_file(values: Floats) -> Floats:
    return values[:, 0].round(6) if values.shape[1] == 1 else np.pad(values.round(6), ((0, 0), (0, 1)))
