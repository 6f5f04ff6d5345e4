"""Reads what is painted on an emitter's mesh: its UV map, vertex groups, colours and other attributes."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Mesh, Object

from ....sim_core.base.arrays import Floats
from ....sim_core.base.errors import HanibalError, suggest_name
from ....sim_core.environment.controls.maps import channel_of
from ....sim_core.scene_file.common.text import Document
from ...blender.geometry import ATTRIBUTE_LAYOUTS, Geometry, corner_vertices, read_array
from ...blender.stubs import mesh_data, not_none
from ...properties.access import label_of_object, settings_of
from .shapes import ShapeReader, polygon_or_mesh

UV, WEIGHTS, FACING = "UVMap", "density", "facing"  # attributes that an import writes

_LAYOUTS = ATTRIBUTE_LAYOUTS | {"FLOAT_COLOR": ATTRIBUTE_LAYOUTS["BYTE_COLOR"]}  # as it shows, like an image
_WEIGHT_TYPES = ("FLOAT", "BOOLEAN", "BYTE_COLOR", "FLOAT_COLOR")


class PaintLayers:
    """The layers that an emitter's density needs, each with whether it is by corner or else by vertex."""

    def __init__(self, obj: Object, reader: ShapeReader, geometry: Geometry) -> None:
        self._obj, self._geometry, self._density = obj, geometry, settings_of(obj).emitter.density
        self._mesh = not_none(_whole_mesh(obj, reader, geometry))  # There are no layers without one.
        self.layers: dict[str, tuple[Floats, bool]] = {}
        if self._density.attribute:
            self.layers["weights"] = self._weights(self._density.attribute)
        if self._density.image and self._mesh:
            name, axes = getattr(self._mesh.uv_layers.active, "name", UV), reader.matrix(obj)[:3, :3]
            if getattr(self._mesh.attributes.get(name), "data_type", None) == "FLOAT2":
                self.layers["uv"] = self._attribute(name)
            elif (np.sign(axes.round(6)) != np.eye(3)).any():
                # The image is projected along the object's own Z, and so turns with it.
                flat = read_array(self._mesh.vertices, "co", 3)[:, :2].astype(np.float64)
                self.layers["uv"] = (flat - flat.min(axis=0)) / np.ptp(flat, axis=0).clip(1e-9), False

    def by_vertex(self) -> Document:
        """Returns the layers with one value for each vertex, which is the mean of its corners."""
        found = {}
        for key, (values, is_by_corner) in self.layers.items():
            if is_by_corner:
                vertices = corner_vertices(self._mesh)
                sums = np.zeros((len(self._mesh.vertices), values.shape[1]))
                np.add.at(sums, vertices, values)
                values = sums / np.bincount(vertices, minlength=len(sums)).clip(1)[:, None]
            found[key] = _file_values(values)
        return found

    def surface(self) -> Document:
        """Returns the mesh and its density as the keys of an emitter."""
        vertices, triangles = self._geometry.vertices, self._geometry.triangles
        # Agents are scattered otherwise on a polygon, which paint must therefore not turn into a mesh.
        if "polygon" in (shape := polygon_or_mesh(self._geometry)):
            face = self._geometry.only_face
            return shape | {"density": {key: values[face] for key, values in self.by_vertex().items()}}
        if not any(is_by_corner for _, is_by_corner in self.layers.values()):
            return {"mesh": {"vertices": vertices, "faces": triangles}, "density": self.by_vertex()}
        # Each corner becomes a vertex, so that seams stay sharp.
        corners = corner_vertices(self._mesh)
        faces = read_array(self._mesh.loop_triangles, "loops", 3, np.uint32)
        density = {
            key: _file_values(values if is_by_corner else values[corners])
            for key, (values, is_by_corner) in self.layers.items()
        }
        return {"mesh": {"vertices": vertices[corners], "faces": faces}, "density": density}

    def _weights(self, name: str) -> tuple[Floats, bool]:
        """Returns a vertex group's or attribute's weights, and whether they are by corner, not by vertex."""
        mesh, groups, label = self._mesh, self._obj.vertex_groups, label_of_object(self._obj)
        if not mesh:
            raise HanibalError(f"{label} must be a mesh without instances to be painted. Clear Painted.")
        if name in groups:
            index, memberships = groups[name].index, (vertex.groups for vertex in mesh.vertices)
            weights = [[sum(item.weight for item in items if item.group == index)] for items in memberships]
            return np.array(weights, np.float64), False
        visible = (layer for layer in mesh.attributes if layer.domain != "EDGE" and layer.name[0] != ".")
        known = [layer.name for layer in visible if layer.data_type in _WEIGHT_TYPES]
        if name not in known:
            advice = suggest_name(name, [*groups.keys(), *known])
            raise HanibalError(f'{label} has no vertex group or colour attribute "{name}". {advice}')
        values, is_by_corner = self._attribute(name)
        if values.shape[1] == 4:
            values = channel_of(values, self._density.channel.lower())[:, None]
        return values, is_by_corner

    def _attribute(self, name: str) -> tuple[Floats, bool]:
        """Returns an attribute's values, and whether they are by corner. A face's go to its corners."""
        attribute: Any = self._mesh.attributes[name]
        values = read_array(attribute.data, *_LAYOUTS[attribute.data_type]).astype(np.float64)
        if attribute.domain == "FACE":
            corner_counts = read_array(self._mesh.polygons, "loop_total", 1, np.int32).ravel()
            values = np.repeat(values, corner_counts, axis=0)
        return values, attribute.domain != "POINT"


def vertex_facings(obj: Object, reader: ShapeReader, geometry: Geometry) -> Floats:
    """Returns the direction that each vertex faces: its attribute "facing", or else its normal."""
    if not (mesh := _whole_mesh(obj, reader, geometry)):
        raise HanibalError(f"{label_of_object(obj)} has no normals. Make it a mesh, or change its Facing.")
    facing, axes = mesh.attributes.get(FACING), reader.matrix(obj)[:3, :3] / reader.metres
    if isinstance(facing, bpy.types.FloatVectorAttribute) and facing.domain == "POINT":
        return (read_array(facing.data, "vector", 3) @ axes.T).round(6)
    return (read_array(mesh.vertex_normals, "vector", 3) @ np.linalg.pinv(axes)).round(6)


def _whole_mesh(obj: Object, reader: ShapeReader, geometry: Geometry) -> Mesh | None:
    """Returns an object's evaluated mesh, or None unless that is all of its geometry."""
    mesh = mesh_data(reader.scratch.evaluated(obj)) if obj.type == "MESH" else None
    return mesh if mesh and len(mesh.vertices) == len(geometry.vertices) else None


def _file_values(values: Floats) -> Floats:
    """Returns painted values rounded for a scene file: weights as a flat array, UVs with a third zero."""
    return values[:, 0].round(6) if values.shape[1] == 1 else np.pad(values.round(6), ((0, 0), (0, 1)))
