"""Blender's materials as UsdPreviewSurfaces, and the primvars and tints by which each agent colours them.

Blender's exporter translates a copy of each material, in which what it cannot follow has been worked out.
"""

from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np
from pxr import Gf, Sdf, Usd, UsdShade

from .....sim_core.base.arrays import Array
from ....blender import versions
from ...instances.shader_inputs import nodes_of
from ..stage.blender_exporter import exported
from ..stage.document import Document
from ..stage.names import Names
from .shader_colours import OBJECT_COLOUR, Formula, link_into, object_attribute
from .shader_inputs import ALPHA, BASE_COLOUR, Feed, colour_input, feeds_of, is_known, shader_of
from .texture_baking import BAKED_UV_MAP
from .textures import adopt_textures

_TINT_STEPS = 255


class Layers(NamedTuple):
    """The names of the UV map and the colour attribute that render on a mesh."""

    uv_map: str = "UVMap"
    colours: str = ""


class _Written(NamedTuple):
    prim: Any
    formulas: dict[str, Formula]  # by the primvar that holds each one's result
    primvars: set[str]  # those that it reads of an agent
    tint: Formula | None  # if that varies by agent


class Materials:
    """Writes each material once, when it is first asked for."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._scope = document.define(document.root, "Materials", "Scope")
        self._prims: dict[Hashable, Any] = {}
        self._written: dict[Any, _Written] = {}  # by the prim's path
        self._names = Names("st", "normals", "displayColor", "displayOpacity")
        self._attribute_names: dict[str, str] = {}
        self._formula_names: dict[tuple[Any, str], str] = {}

    def written(self, material: Any, layers: Layers, baked: Mapping[str, Any]) -> Any:
        """Returns its UsdShade.Material. `baked` has the images that stand for inputs, by their names."""
        material = material.original
        nodes = nodes_of(material)
        key = (
            material,
            any(getattr(node, "uv_map", "") == layers.uv_map for node in nodes),
            any(node.type == "VERTEX_COLOR" for node in nodes) and layers.colours,
            *(image.session_uid for image in baked.values()),
        )
        if key not in self._prims:
            self._prims[key] = self._write(material, layers, baked)
        return UsdShade.Material(self._prims[key])

    def plain(self) -> Any:
        """Returns the UsdShade.Material that stands for an empty slot."""
        if None not in self._prims:
            material = bpy.data.materials.new("No material")
            try:
                self._prims[None] = self._write(material, Layers(), {})
            finally:
                bpy.data.materials.remove(material)
        return UsdShade.Material(self._prims[None])

    def worn_by(self, prim: Any) -> dict[Any, Any]:
        """Returns the path of the material of each prim at or below this one, by that prim's own path."""
        return {
            each.GetPath(): targets[0]
            for each in Usd.PrimRange(prim, Usd.PrimAllPrimsPredicate)
            if (binding := each.GetRelationship("material:binding")) and (targets := binding.GetTargets())
        }

    def primvars(self, worn: Iterable[Any], attributes: Mapping[str, Any]) -> dict[str, Array]:
        """Returns an agent's attributes, and what these materials work out from them, by primvar."""
        found = {
            self.primvar_of(name): np.array(value, float)
            for name, value in attributes.items()
            if name != OBJECT_COLOUR
        }
        for path in worn:
            found |= {name: each.value(attributes) for name, each in self._written[path].formulas.items()}
        return found

    def primvars_read_by(self, worn: Iterable[Any]) -> set[str]:
        return {name for path in worn for name in self._written[path].primvars}

    def primvar_of(self, attribute: str) -> str:
        if attribute not in self._attribute_names:
            self._attribute_names[attribute] = self._names.new(attribute)
        return self._attribute_names[attribute]

    def tints(self, worn: Iterable[Any], attributes: Mapping[str, Any]) -> dict[Any, Array]:
        """Returns the colours by which an agent multiplies textures, by the paths of their materials."""
        return {path: tint.value(attributes) for path in worn if (tint := self._written[path].tint)}

    def bind_tinted(self, prim: Any, tints: Mapping[Any, Array]) -> None:
        """Gives each tinted material below a prim a variant, since a primvar cannot multiply a texture."""
        for owner, path in self.worn_by(prim).items() if tints else ():
            if path in tints:
                key = path, *np.rint(tints[path] * _TINT_STEPS).tolist()
                if key not in self._prims:
                    name = self._written[path].prim.GetMetadata("displayName")
                    self._prims[key] = variant = self._document.define(self._scope, name, "Material")
                    variant.GetReferences().AddInternalReference(path)
                    _tint(variant, tints[path])
                binding = UsdShade.MaterialBindingAPI(prim.GetStage().GetPrimAtPath(owner))
                binding.Bind(UsdShade.Material(self._prims[key]))

    def _write(self, material: Any, layers: Layers, baked: Mapping[str, Any]) -> Any:
        feeds, made = feeds_of(material), list[Any]()
        readers = {
            name: self._primvar_for(material, name, feed)
            for name, feed in feeds.items()
            if feed.formula and feed.formula.attributes
        }
        try:
            made.append(copy := material.copy())
            shader = _only_shader(copy, material)
            self._name_attributes(copy.node_tree, layers)
            for name, feed in feeds.items():
                _replace_feed(shader, name, feed, readers.get(name), baked.get(name), material)
            prim = self._export(_carrier(copy, layers, made), material.name.removeprefix("."))
        finally:
            bpy.data.batch_remove(made)
        _set_fallbacks(prim, material)
        tint = feeds[BASE_COLOUR].tint if BASE_COLOUR in feeds else None
        if tint and not tint.attributes:
            _tint(prim, tint.value({}))
        formulas = {
            primvar: formula
            for name, primvar in readers.items()
            if (formula := feeds[name].formula) and primvar not in self._attribute_names.values()
        }
        varying = tint if tint and tint.attributes else None
        self._written[prim.GetPath()] = _Written(prim, formulas, set(readers.values()), varying)
        return prim

    def _primvar_for(self, material: Any, name: str, feed: Feed) -> str:
        link = link_into(feed.socket)
        attribute = object_attribute(link.from_node) or "hanibal"
        is_plain_colour = feed.socket.type == link.from_socket.type == "RGBA"
        if is_plain_colour and not attribute.startswith("hanibal"):
            return self.primvar_of(attribute)
        if (material, name) not in self._formula_names:
            label = f"{material.name.removeprefix('.')} {'colour' if name == BASE_COLOUR else name.lower()}"
            self._formula_names[material, name] = self._names.new(label)
        return self._formula_names[material, name]

    def _name_attributes(self, tree: Any, layers: Layers) -> None:
        """The exporter follows Attribute nodes alone, and must not take an agent's for a texture."""
        for node in list(tree.nodes):
            if object_attribute(node):
                tree.nodes.remove(node)
            elif node.type == "VERTEX_COLOR":
                reader = tree.nodes.new("ShaderNodeAttribute")
                reader.attribute_name = node.layer_name or layers.colours
                for socket in [link.to_socket for link in node.outputs["Color"].links]:
                    tree.links.new(reader.outputs["Color"], socket)

    def _export(self, carrier: Any, name: str) -> Any:
        with exported([carrier], with_materials=True) as stage:
            source = next(prim for prim in stage.Traverse() if prim.IsA(UsdShade.Material))
            prim = self._document.copy_in(self._scope, name, source)
            adopt_textures(self._document, prim, Path(stage.GetRootLayer().realPath).parent / "textures")
        return prim


def _only_shader(copy: Any, material: Any) -> Any:
    """The exporter takes the first Principled or Diffuse BSDF that it finds, whether that renders or not."""
    tree, own = versions.shader_tree(copy), shader_of(material)
    shader = own and tree.nodes[own.name]
    for node in [node for node in tree.nodes if is_known(node) and node != shader]:
        tree.nodes.remove(node)
    if not (shader and is_known(shader)):
        colour = colour_input(own).default_value if own else material.diffuse_color
        shader = tree.nodes.new("ShaderNodeBsdfPrincipled")
        shader.inputs[BASE_COLOUR].default_value = colour
        shader.inputs["Roughness"].default_value = material.roughness
        shader.inputs["Metallic"].default_value = material.metallic
    for node in [node for node in tree.nodes if node.type == "OUTPUT_MATERIAL"]:
        tree.nodes.remove(node)
    tree.links.new(shader.outputs[0], tree.nodes.new("ShaderNodeOutputMaterial").inputs["Surface"])
    return shader


def _replace_feed(shader: Any, name: str, feed: Feed, primvar: str | None, image: Any, material: Any) -> None:
    """Feeds an input of the copy's shader with something that the exporter can follow."""
    tree = shader.id_data
    socket = colour_input(shader) if name == BASE_COLOUR else shader.inputs[name]
    if primvar:
        reader = tree.nodes.new("ShaderNodeAttribute")
        reader.attribute_name = primvar
        tree.links.new(reader.outputs["Color" if socket.type == "RGBA" else "Fac"], socket)
    elif image:
        texture, place = tree.nodes.new("ShaderNodeTexImage"), tree.nodes.new("ShaderNodeUVMap")
        texture.image, place.uv_map = image, BAKED_UV_MAP
        tree.links.new(place.outputs[0], texture.inputs["Vector"])
        tree.links.new(texture.outputs["Alpha" if name == ALPHA else "Color"], socket)
    elif feed.formula or feed.needs_baking:
        for link in socket.links:
            tree.links.remove(link)
        if feed.formula:
            value = feed.formula.value({}).tolist()
            socket.default_value = (*value, 1) if socket.type == "RGBA" else value
        elif name == BASE_COLOUR:
            socket.default_value = material.diffuse_color
    elif (source := link_into(feed.socket)).from_node.type != "VERTEX_COLOR" or not socket.is_linked:
        outputs = tree.nodes[source.from_node.name].outputs
        tree.links.new(
            next(each for each in outputs if each.identifier == source.from_socket.identifier), socket
        )


def _carrier(material: Any, layers: Layers, made: list[Any]) -> Any:
    """Returns a triangle that wears the material. Its UV map tells the exporter which one to call "st"."""
    made.append(mesh := bpy.data.meshes.new(".Hanibal carrier"))
    mesh.from_pydata(np.eye(3), (), [(0, 1, 2)])
    mesh.uv_layers.new(name=layers.uv_map)
    mesh.materials.append(material)
    made.append(carrier := bpy.data.objects.new(mesh.name, mesh))
    return carrier


def _colour_of(material: Any) -> Any:
    return UsdShade.Material(material).ComputeSurfaceSource()[0].GetInput("diffuseColor")


def _colour_source(material: Any, kind: str) -> Any:
    sources = (
        UsdShade.Shader(each.source.GetPrim()) for each in _colour_of(material).GetConnectedSources()[0]
    )
    return next((shader for shader in sources if shader.GetShaderId() == kind), None)


def _set_fallbacks(prim: Any, material: Any) -> None:
    """Where its texture or its primvar is missing, a material shows its viewport colour."""
    colour = Gf.Vec3f(*material.diffuse_color[:3])
    if _colour_of(prim).Get() is None:
        _colour_of(prim).Set(colour)
    if reader := _colour_source(prim, "UsdPrimvarReader_float3"):
        reader.CreateInput("fallback", Sdf.ValueTypeNames.Float3).Set(colour)


def _tint(material: Any, colour: Array) -> None:
    if texture := _colour_source(material, "UsdUVTexture"):
        texture.CreateInput("scale", Sdf.ValueTypeNames.Float4).Set(Gf.Vec4f(*colour.tolist(), 1))
