"""Blender's materials as UsdPreviewSurfaces, and the primvars by which each agent colours them."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from pxr import Gf, Sdf, UsdShade

from ...sim_core.arrays import Array
from .document import Document
from .names import Names
from .shading import Formula, link_into, object_attribute

UV_PRIMVAR = "st"

_TYPES = Sdf.ValueTypeNames
_NUMBERS = {"roughness": "Roughness", "metallic": "Metallic", "opacity": "Alpha", "ior": "IOR"}
_SUFFIXES = {"JPEG": ".jpg", "TARGA": ".tga", "OPEN_EXR": ".exr", "TIFF": ".tif"}
_WRAPS = {"REPEAT": "repeat", "EXTEND": "clamp", "CLIP": "black", "MIRROR": "mirror"}


class Materials:
    """Writes each material once, when it is first asked for."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._scope = document.define(document.root, "Materials", "Scope")
        self._written: dict[Any, Any] = {}
        self._names = Names(UV_PRIMVAR, "normals", "displayColor", "displayOpacity")
        self._attribute_names: dict[str, str] = {}
        self._formulas: dict[Any, tuple[str, Formula]] = {}

    def written(self, material: Any) -> Any:
        """Its UsdShade.Material."""
        material = material.original
        if material not in self._written:
            self._written[material] = self._write(material)
        return self._written[material]

    def primvars(self, slots: Iterable[Any], attributes: Mapping[str, Any]) -> dict[str, Array]:
        """By name, for an agent with these attributes: each of them, and each colour that follows from them.

        The materials in `slots` must have been written. A value is a number or a colour.
        """
        found = {self.primvar_of(name): np.array(value, float) for name, value in attributes.items()}
        formulas = (self._formulas[slot] for slot in slots if slot in self._formulas)
        return found | {name: formula.colour(attributes) for name, formula in formulas}

    def primvar_of(self, attribute: str) -> str:
        if attribute not in self._attribute_names:
            self._attribute_names[attribute] = self._names.new(attribute)
        return self._attribute_names[attribute]

    def _write(self, material: Any) -> Any:
        target = UsdShade.Material(self._document.define(self._scope, material.name, "Material"))
        surface = self._shader(target, "UsdPreviewSurface")
        target.CreateSurfaceOutput().ConnectToSource(surface.CreateOutput("surface", _TYPES.Token))
        colour = surface.CreateInput("diffuseColor", _TYPES.Color3f)
        colour.Set(Gf.Vec3f(*material.diffuse_color[:3]))
        numbers = {"roughness": material.roughness, "metallic": material.metallic}
        if shader := _shader_of(material):
            inputs = shader.inputs
            numbers |= {
                key: inputs[name].default_value
                for key, name in _NUMBERS.items()
                if name in inputs and not inputs[name].is_linked
            }
            if "Emission Color" in inputs and not inputs["Emission Color"].is_linked:
                glow = Gf.Vec3f(*inputs["Emission Color"].default_value[:3])
                strength = inputs["Emission Strength"].default_value
                surface.CreateInput("emissiveColor", _TYPES.Color3f).Set(glow * strength)
            self._feed(target, colour, material, inputs.get("Base Color") or inputs["Color"])
        for key, value in numbers.items():
            surface.CreateInput(key, _TYPES.Float).Set(value)
        return target

    def _feed(self, target: Any, colour: Any, material: Any, socket: Any) -> None:
        """What cannot be followed keeps the material's viewport colour."""
        link, formula = link_into(socket), Formula(socket)
        if formula.is_known and not formula.attributes:
            colour.Set(Gf.Vec3f(*formula.colour({}).tolist()))
        elif formula.is_known:
            attribute = object_attribute(link.from_node)
            if attribute and link.from_socket.name == "Color" and not attribute.startswith("hanibal"):
                name = self.primvar_of(attribute)
            else:
                name = self._names.new(f"{material.name} colour")
                self._formulas[material] = name, formula
            reader = self._reader(target, name, "float3")
            reader.CreateInput("fallback", _TYPES.Float3).Set(colour.Get())
            colour.ConnectToSource(reader.CreateOutput("result", _TYPES.Float3))
        elif link.from_node.type == "TEX_IMAGE" and (texture := self._texture(target, link.from_node)):
            colour.ConnectToSource(texture.CreateOutput("rgb", _TYPES.Float3))

    def _texture(self, target: Any, node: Any) -> Any:
        image = node.image
        if image is None or image.source != "FILE":
            return None
        source = Path(bpy.path.abspath(image.filepath, library=image.library))
        try:
            content = image.packed_file.data if image.packed_file else source.read_bytes()
        except OSError:
            return None
        suffix = _SUFFIXES.get(image.file_format, f".{image.file_format.lower()}")
        path = self._document.add_texture(
            Path(image.name).stem, suffix if image.packed_file else source.suffix, content
        )
        texture = self._shader(target, "UsdUVTexture")
        texture.CreateInput("file", _TYPES.Asset).Set(path)
        is_srgb = image.colorspace_settings.name == "sRGB"
        texture.CreateInput("sourceColorSpace", _TYPES.Token).Set("sRGB" if is_srgb else "raw")
        for axis in ("wrapS", "wrapT"):
            texture.CreateInput(axis, _TYPES.Token).Set(_WRAPS[node.extension])
        place = self._reader(target, UV_PRIMVAR, "float2").CreateOutput("result", _TYPES.Float2)
        texture.CreateInput("st", _TYPES.Float2).ConnectToSource(place)
        return texture

    def _reader(self, target: Any, primvar: str, kind: str) -> Any:
        reader = self._shader(target, f"UsdPrimvarReader_{kind}")
        reader.CreateInput("varname", _TYPES.String).Set(primvar)
        return reader

    def _shader(self, target: Any, kind: str) -> Any:
        shader = UsdShade.Shader(self._document.define(target.GetPrim(), kind.removeprefix("Usd"), "Shader"))
        shader.CreateIdAttr(kind)
        return shader


def _shader_of(material: Any) -> Any:
    """The surface's shader that is nearest to the output, among those that have a colour."""
    output = material.node_tree and material.node_tree.get_output_node("ALL")
    sockets = [output.inputs["Surface"]] if output else []
    for socket in sockets:
        if link := link_into(socket):
            node = link.from_node
            if node.type in ("BSDF_PRINCIPLED", "BSDF_DIFFUSE", "EMISSION"):
                return node
            sockets += [each for each in node.inputs if each.type == "SHADER"]
    return None
