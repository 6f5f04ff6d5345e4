"""Finds where a material's colour comes in, and which colours it gives to a character's faces."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from bpy.types import Image, Material, Mesh, NodeSocket, NodeTree, Object

from ....sim_core.base.arrays import Floats, Ints
from ...blender import versions
from ...blender.geometry import read_array
from ...blender.stubs import mesh_data
from ..shader_nodes import all_nodes, default_value, enabled_inputs, link_into
from .recipe import colour_distance, srgb_to_linear

_SURFACE_SHADERS = ("BSDF_PRINCIPLED", "BSDF_DIFFUSE", "BSDF_TOON", "SUBSURFACE_SCATTERING")
_NOT_COLOURED = ("BSDF_TRANSPARENT", "GROUP")
_MAX_COMPARED = 400  # faces
_MIN_SHARE = 0.01  # of the surface


def colour_inputs(material: Material) -> list[NodeSocket]:
    """Returns the colour inputs of a material's diffuse shaders, in its groups too; or else of its others."""
    nodes = all_nodes(material) if versions.uses_nodes(material) else ()
    shaders = [
        node
        for node in dict.fromkeys(nodes)
        if node.type not in _NOT_COLOURED
        if any(socket.type == "SHADER" and socket.is_linked for socket in node.outputs)
    ]
    shaders = [node for node in shaders if node.type in _SURFACE_SHADERS] or shaders
    colours = ([socket for socket in enabled_inputs(node) if socket.type == "RGBA"] for node in shaders)
    return [sockets[0] for sockets in colours if sockets]


def surface_colours(parts: Iterable[Object], material: Material | None) -> tuple[Floats, Floats]:
    """Returns the colour and the area of each triangle that has this material, or any if it is None.

    It follows images, colour attributes and mixes, and passes through other nodes as if they did nothing.
    """
    pixels: dict[Image, Floats] = {}
    found = [pair for part in parts if part.type == "MESH" for pair in _colours_of(part, material, pixels)]
    colours, areas = zip((np.zeros((0, 3)), np.zeros(0)), *found, strict=True)
    return np.concatenate(colours), np.concatenate(areas)


def main_colours(colours: Floats, areas: Floats, tolerance: float, most: int) -> list[Floats]:
    """Returns colours that cover much of a surface and are not near each other, the commonest first."""
    if not areas.sum():
        return []
    left = colours[
        np.searchsorted(areas.cumsum(), (np.arange(_MAX_COMPARED) + 0.5) * areas.sum() / _MAX_COMPARED)
    ]
    found: list[Floats] = []
    while len(left) and len(found) < most:
        is_near = colour_distance(left[:, None], left) <= tolerance
        group = is_near[is_near.sum(axis=1).argmax()]
        if group.sum() < _MIN_SHARE * _MAX_COMPARED:
            break
        members = left[group]
        found.append(members[colour_distance(members[:, None], members).sum(axis=1).argmin()])
        left = left[~group]
    return found


def _colours_of(
    part: Object, wanted: Material | None, pixels: dict[Image, Floats]
) -> Iterator[tuple[Floats, Floats]]:
    mesh = mesh_data(part)
    corners = read_array(mesh.loop_triangles, "loops", 3, np.int32)
    slots = read_array(mesh.loop_triangles, "material_index", 1, np.int32).ravel()
    scale = abs(part.matrix_world.determinant()) ** (2 / 3)
    areas = read_array(mesh.loop_triangles, "area", 1).ravel() * scale
    for index, slot in enumerate(part.material_slots):
        if (material := slot.material) and wanted in (None, material) and (slots == index).any():
            sampler, inputs = (
                _Sampler(material, mesh, corners[slots == index], pixels),
                colour_inputs(material),
            )
            colours = sampler.colours_into(inputs[0]) if inputs else sampler.plain(material.diffuse_color)
            yield colours, areas[slots == index]


class _Sampler:
    """Evaluates a material's colour at the centres of some triangles."""

    def __init__(self, material: Material, mesh: Mesh, corners: Ints, pixels: dict[Image, Floats]) -> None:
        self._material, self._mesh, self._corners, self._pixels = material, mesh, corners, pixels

    def plain(self, colour: Any) -> Floats:
        return np.tile(np.resize(np.array(colour, float), 3), (len(self._corners), 1))

    def colours_into(self, socket: NodeSocket) -> Floats:
        if not (link := link_into(socket)):
            return self.plain(default_value(socket))
        node: Any = link.from_node
        colours = [each for each in enabled_inputs(node) if each.type == "RGBA"]
        if node.type == "TEX_IMAGE" and node.image and (found := self._image_colours(node)) is not None:
            return found
        if node.type in ("VERTEX_COLOR", "ATTRIBUTE"):
            return self._attribute_colours(
                node.layer_name if node.type == "VERTEX_COLOR" else node.attribute_name
            )
        if node.type in ("MIX", "MIX_RGB") and len(colours) == 2:
            factor, first, second = map(self.colours_into, enabled_inputs(node))
            return first + factor.clip(0, 1) * (
                second * (first if node.blend_type == "MULTIPLY" else 1) - first
            )
        if node.type == "GROUP_INPUT":
            return self._outer_colours(node.id_data, link.from_socket.identifier)
        if node.type == "RGB":
            return self.plain(default_value(link.from_socket))
        if node.type == "VALTORGB":
            return self.plain(node.color_ramp.evaluate(0.5))
        linked = [each for each in colours if each.is_linked] or colours
        return self.colours_into(linked[0]) if linked else self.plain(self._material.diffuse_color)

    def _outer_colours(self, group: NodeTree, identifier: str) -> Floats:
        user = next(node for node in all_nodes(self._material) if getattr(node, "node_tree", None) == group)
        return self.colours_into(next(each for each in user.inputs if each.identifier == identifier))

    def _attribute_colours(self, name: str) -> Floats:
        layers = self._mesh.color_attributes
        layer: Any = layers.get(name or layers.default_color_name)
        if not layer:
            return self.plain(self._material.diffuse_color)
        rows = self._corners
        if layer.domain == "POINT":
            rows = read_array(self._mesh.loops, "vertex_index", 1, np.int32).ravel()[rows]
        return read_array(layer.data, "color", 4)[rows, :3].mean(axis=1)

    def _image_colours(self, node: Any) -> Floats | None:
        """Returns the image's colours, or None if it has no pixels or the mesh has no UV map."""
        image, source, layers = node.image, link_into(node.inputs["Vector"]), self._mesh.uv_layers
        named = layers.get(getattr(source.from_node, "uv_map", "") if source else "")
        layer = named or next((each for each in layers if each.active_render), None)
        width, height = image.size
        if not (layer and width):
            return None
        if image not in self._pixels:
            self._pixels[image] = np.empty(width * height * image.channels, np.float32)
            image.pixels.foreach_get(self._pixels[image])
        places = read_array(layer.uv, "vector", 2)[self._corners].mean(axis=1)
        column, row = (np.floor(np.nan_to_num(places) * (width, height)).astype(int) % (width, height)).T
        colours = self._pixels[image].reshape(height, width, -1)[row, column][
            :, np.arange(3) % image.channels
        ]
        is_encoded = not image.is_float and image.colorspace_settings.name == "sRGB"
        return srgb_to_linear(colours) if is_encoded else colours
