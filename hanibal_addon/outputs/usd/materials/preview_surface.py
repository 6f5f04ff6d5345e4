"""Blender's materials as UsdPreviewSurfaces, and the primvars and tints by which each agent colours them.

Blender's exporter translates a copy of each material, in which what it cannot follow has been worked out.
"""

from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, cast

import bpy
import numpy as np
from bpy.types import ID, Image, Material, Node, NodeTree, Object, ShaderNodeVertexColor
from pxr import Gf, Sdf, Usd, UsdShade

from .....sim_core.base.arrays import Array, Floats
from ....blender import versions
from ....blender.job_data import temporary_data
from ....blender.stubs import not_none
from ....characters.variation import RANDOM_ATTRIBUTE
from ...recolouring.recipe import Step, outfit_values, recoloured
from ...shader_nodes import default_value, link_into, new_node, nodes_of
from ..stage.blender_exporter import adopt_textures, export_with_blender
from ..stage.document import UniqueNames, UsdDocument
from .input_plans import ALPHA, BASE_COLOUR, InputPlan, colour_input, is_exportable, main_shader, plan_inputs
from .recoloured_textures import RecolouredTexture
from .shader_formulas import OBJECT_COLOUR, AttributeValues, ShaderFormula, object_attribute
from .texture_baking import BAKED_UV_MAP, BakedImages

_TINT_STEPS = 255


class MeshLayers(NamedTuple):
    """The names of the UV map and the colour attribute that render on a mesh."""

    uv_map: str = "UVMap"
    colours: str = ""


class _WrittenMaterial(NamedTuple):
    prim: Usd.Prim
    formulas: dict[str, ShaderFormula]  # by the primvar that holds each one's result
    primvars: set[str]  # the agent's primvars that it reads
    tint: ShaderFormula | None  # the colour that multiplies its texture, if that varies by agent
    recolour: list[Step]  # what changes its texture by agent

    def variant_values(self, attributes: AttributeValues) -> Floats:
        """Returns in one row an agent's tint, if that varies, and then the values of its outfit."""
        outfit = outfit_values(self.recolour, cast(float, attributes.get(RANDOM_ATTRIBUTE, 0)))
        return np.append(self.tint.value(attributes) if self.tint else [], outfit)


class UsdMaterials:
    """Writes each material once, when it is first asked for."""

    def __init__(self, document: UsdDocument) -> None:
        self.document = document
        self._scope = document.define(document.root, "Materials", "Scope")
        self._prims: dict[Hashable, Usd.Prim] = {}
        self._written: dict[Sdf.Path, _WrittenMaterial] = {}  # by the prim's path
        self._names = UniqueNames("st", "normals", "displayColor", "displayOpacity")
        self._attribute_names: dict[str, str] = {}
        self._formula_names: dict[tuple[Material, str], str] = {}
        self._textures: dict[Sdf.Path, RecolouredTexture] = {}  # by the path of their material

    def get_or_write(
        self, material: Material | None, layers: MeshLayers, images: BakedImages
    ) -> UsdShade.Material:
        """Returns the USD material, writing it if new. None, for an empty slot, gives a default one."""
        if material is None:
            if None not in self._prims:
                with temporary_data() as created:
                    created.append(blank := bpy.data.materials.new("No material"))
                    self._prims[None] = self._write(blank, MeshLayers(), {})
            return UsdShade.Material(self._prims[None])
        baked, material = images.get(material, {}), not_none(material.original)
        nodes = nodes_of(material)
        names_uv_map = any(getattr(node, "uv_map", "") == layers.uv_map for node in nodes)
        colours = any(node.type == "VERTEX_COLOR" for node in nodes) and layers.colours
        key = material, names_uv_map, colours, *(image.session_uid for image in baked.values())
        if key not in self._prims:
            self._prims[key] = self._write(material, layers, baked)
        return UsdShade.Material(self._prims[key])

    def bindings_below(self, prim: Usd.Prim) -> dict[Sdf.Path, Sdf.Path]:
        """Returns the path of the material of each prim at or below this one, by that prim's path."""
        return {
            child.GetPath(): targets[0]
            for child in Usd.PrimRange(prim, Usd.PrimAllPrimsPredicate)
            if (binding := child.GetRelationship("material:binding")) and (targets := binding.GetTargets())
        }

    def primvars(self, material_paths: Iterable[Sdf.Path], attributes: AttributeValues) -> dict[str, Array]:
        """Returns an agent's attributes, and what these materials compute from them, by primvar."""
        names = (name for name in attributes if name != OBJECT_COLOUR)
        values = {self.primvar_of(name): np.array(attributes[name], float) for name in names}
        for path in material_paths:
            for name, formula in self._written[path].formulas.items():
                values[name] = formula.value(attributes)
        return values

    def primvars_read_by(self, material_paths: Iterable[Sdf.Path]) -> set[str]:
        return {name for path in material_paths for name in self._written[path].primvars}

    def primvar_of(self, attribute: str) -> str:
        """Returns the name of the primvar that holds an agent's attribute."""
        if attribute not in self._attribute_names:
            self._attribute_names[attribute] = self._names.new(attribute)
        return self._attribute_names[attribute]

    def tints(self, material_paths: Iterable[Sdf.Path], attributes: AttributeValues) -> dict[Sdf.Path, Array]:
        """Returns the values by which an agent tints or recolours textures, by their materials' paths."""
        written = {path: self._written[path] for path in material_paths}
        return {
            path: each.variant_values(attributes)
            for path, each in written.items()
            if each.tint or each.recolour
        }

    def bind_tinted(self, prim: Usd.Prim, tints: Mapping[Sdf.Path, Array]) -> None:
        """Binds a variant of each tinted material below a prim: a primvar cannot multiply a texture."""
        for owner, path in self.bindings_below(prim).items() if tints else ():
            if path in tints:
                key = path, *np.rint(tints[path] * _TINT_STEPS).tolist()
                if key not in self._prims:
                    name = self._written[path].prim.GetMetadata("displayName")
                    self._prims[key] = variant = self.document.define(self._scope, name, "Material")
                    variant.GetReferences().AddInternalReference(path)
                    self._colour_variant(variant, self._written[path], tints[path])
                binding = UsdShade.MaterialBindingAPI(prim.GetStage().GetPrimAtPath(owner))
                binding.Bind(UsdShade.Material(self._prims[key]))

    def _colour_variant(self, variant: Usd.Prim, written: _WrittenMaterial, values: Array) -> None:
        """Gives a variant of a material the tint and the outfit in a row from `variant_values`."""
        tint, outfit = (values[:3], values[3:]) if written.tint else (np.ones(3), values)
        outfit, texture = outfit.reshape(-1, 3), _diffuse_source(variant, "UsdUVTexture")
        if written.recolour and texture:
            if (path := written.prim.GetPath()) not in self._textures:
                file, space, scale = (
                    texture.GetInput(name) for name in ("file", "sourceColorSpace", "scale")
                )
                is_raw = bool(space) and space.Get() == "raw"
                factor = np.array(scale.Get())[:3] if scale else np.ones(3)
                self._textures[path] = RecolouredTexture(self.document, file.Get().path, is_raw, factor)
            texture.GetInput("file").Set(self._textures[path].add_outfit(written.recolour, outfit))
            texture.CreateInput("sourceColorSpace", Sdf.ValueTypeNames.Token).Set("sRGB")
        elif written.recolour:
            colour = recoloured(np.array([_diffuse_input(variant).Get()]), written.recolour, outfit)[0]
            _diffuse_input(variant).Set(Gf.Vec3f(*colour.tolist()))
        _tint(variant, tint)

    def _write(self, material: Material, layers: MeshLayers, baked: Mapping[str, Image]) -> Usd.Prim:
        """Exports a copy of the material, simplified so that Blender's exporter can follow it."""
        plans = plan_inputs(material)
        by_agent = {name: plan for name, plan in plans.items() if plan.formula and plan.formula.attributes}
        primvars = {name: self._primvar_for(material, name, plan) for name, plan in by_agent.items()}
        with temporary_data() as created:
            created.append(copy := material.copy())
            shader = _keep_one_shader(copy, material)
            self._replace_attribute_nodes(not_none(copy.node_tree), layers)
            for name, plan in plans.items():
                _rewire_input(shader, name, plan, primvars.get(name), baked.get(name), material)
            prim = self._export(_triangle_with(copy, layers, created), material.name.removeprefix("."))
        _set_fallbacks(prim, material)
        tint = plans[BASE_COLOUR].tint if BASE_COLOUR in plans else None
        if tint and not tint.attributes:
            _tint(prim, tint.value({}))
        computed = (name for name in primvars if primvars[name] not in self._attribute_names.values())
        formulas = {primvars[name]: not_none(plans[name].formula) for name in computed}
        varying = tint if tint and tint.attributes else None
        recolour = (plans[BASE_COLOUR].recolour if BASE_COLOUR in plans else None) or []
        read = set(primvars.values())
        self._written[prim.GetPath()] = _WrittenMaterial(prim, formulas, read, varying, recolour)
        return prim

    def _primvar_for(self, material: Material, name: str, plan: InputPlan) -> str:
        """Returns the name of the primvar that feeds an input which varies by agent."""
        link = not_none(link_into(plan.socket))
        attribute = object_attribute(link.from_node) or "hanibal"
        is_plain_colour = plan.socket.type == link.from_socket.type == "RGBA"
        if is_plain_colour and not attribute.startswith("hanibal"):
            return self.primvar_of(attribute)
        if (material, name) not in self._formula_names:
            label = f"{material.name.removeprefix('.')} {'colour' if name == BASE_COLOUR else name.lower()}"
            self._formula_names[material, name] = self._names.new(label)
        return self._formula_names[material, name]

    def _replace_attribute_nodes(self, tree: NodeTree, layers: MeshLayers) -> None:
        """Replaces Color Attribute nodes by Attribute nodes, the only ones that the exporter follows.

        Nodes that read an agent's attributes are removed, so that it does not take them for textures.
        """
        for node in list(tree.nodes):
            if object_attribute(node):
                tree.nodes.remove(node)
            elif isinstance(node, ShaderNodeVertexColor):
                name, links = node.layer_name or layers.colours, not_none(node.outputs)["Color"].links
                reader = new_node(tree, "ShaderNodeAttribute", attribute_name=name)
                for socket in [not_none(link.to_socket) for link in not_none(links)]:
                    tree.links.new(reader.outputs["Color"], socket)

    def _export(self, triangle: Object, name: str) -> Usd.Prim:
        """Has Blender export the object's one material, and returns its copy in the crowd's stage."""
        with export_with_blender([triangle], with_materials=True) as stage:
            source = next(prim for prim in stage.Traverse() if prim.IsA(UsdShade.Material))
            prim = self.document.copy_in(self._scope, name, source)
            adopt_textures(self.document, prim, Path(stage.GetRootLayer().realPath).parent / "textures")
        return prim


def _keep_one_shader(copy: Material, material: Material) -> Node:
    """Leaves the copy with one shader that can be exported, and returns that node.

    The exporter takes the first Principled or Diffuse BSDF that it finds, whether that renders or not.
    """
    tree, original = versions.shader_tree(copy), main_shader(material)
    shader = tree.nodes[original.name] if original else None
    for node in [node for node in tree.nodes if is_exportable(node) and node != shader]:
        tree.nodes.remove(node)
    if not (shader and is_exportable(shader)):
        colour = default_value(not_none(colour_input(original))) if original else material.diffuse_color
        shader = tree.nodes.new("ShaderNodeBsdfPrincipled")
        inputs: Any = shader.inputs  # Blender's stubs give a value only to subclasses of NodeSocket.
        inputs[BASE_COLOUR].default_value = colour
        inputs["Roughness"].default_value = material.roughness
        inputs["Metallic"].default_value = material.metallic
    for node in [node for node in tree.nodes if node.type == "OUTPUT_MATERIAL"]:
        tree.nodes.remove(node)
    tree.links.new(shader.outputs[0], tree.nodes.new("ShaderNodeOutputMaterial").inputs["Surface"])
    return shader


def _rewire_input(
    shader: Node, name: str, plan: InputPlan, primvar: str | None, image: Image | None, material: Material
) -> None:
    """Feeds an input of the copy's shader with something that the exporter can follow."""
    tree = cast(NodeTree, shader.id_data)
    socket: Any = colour_input(shader) if name == BASE_COLOUR else shader.inputs[name]
    if primvar:
        reader = new_node(tree, "ShaderNodeAttribute", attribute_name=primvar)
        tree.links.new(reader.outputs["Color" if socket.type == "RGBA" else "Fac"], socket)
    elif image:
        texture = new_node(tree, "ShaderNodeTexImage", image=image)
        uv_map = new_node(tree, "ShaderNodeUVMap", uv_map=BAKED_UV_MAP)
        tree.links.new(uv_map.outputs[0], texture.inputs["Vector"])
        tree.links.new(texture.outputs["Alpha" if name == ALPHA else "Color"], socket)
    elif plan.formula or plan.needs_baking:
        for old_link in socket.links:
            tree.links.remove(old_link)
        if plan.formula:
            value = plan.formula.value({}).tolist()
            socket.default_value = (*value, 1) if socket.type == "RGBA" else value
        elif name == BASE_COLOUR:
            socket.default_value = material.diffuse_color
    elif (link := link_into(plan.socket)) and (link.from_node.type != "VERTEX_COLOR" or not socket.is_linked):
        outputs = {output.identifier: output for output in tree.nodes[link.from_node.name].outputs}
        tree.links.new(outputs[link.from_socket.identifier], socket)


def _triangle_with(material: Material, layers: MeshLayers, created: list[ID]) -> Object:
    """Returns a triangle with the material. Its UV map tells the exporter which one to call "st"."""
    created.append(mesh := bpy.data.meshes.new(".Hanibal carrier"))
    mesh.from_pydata(np.eye(3), (), [(0, 1, 2)])
    mesh.uv_layers.new(name=layers.uv_map)
    mesh.materials.append(material)
    created.append(triangle := bpy.data.objects.new(mesh.name, mesh))
    return triangle


def _diffuse_input(material: Usd.Prim) -> UsdShade.Input:
    return UsdShade.Material(material).ComputeSurfaceSource()[0].GetInput("diffuseColor")


def _diffuse_source(material: Usd.Prim, shader_id: str) -> UsdShade.Shader | None:
    """Returns the shader with this id that feeds a material's diffuse colour, or None."""
    connections = _diffuse_input(material).GetConnectedSources()[0]
    sources = (UsdShade.Shader(connection.source.GetPrim()) for connection in connections)
    return next((shader for shader in sources if shader.GetShaderId() == shader_id), None)


def _set_fallbacks(prim: Usd.Prim, material: Material) -> None:
    """Makes a material show its viewport colour where its texture or its primvar is missing."""
    colour = Gf.Vec3f(*material.diffuse_color[:3])
    if _diffuse_input(prim).Get() is None:
        _diffuse_input(prim).Set(colour)
    if reader := _diffuse_source(prim, "UsdPrimvarReader_float3"):
        reader.CreateInput("fallback", Sdf.ValueTypeNames.Float3).Set(colour)


def _tint(material: Usd.Prim, colour: Array) -> None:
    """Multiplies a material's colour texture, if it has one, by a colour."""
    if texture := _diffuse_source(material, "UsdUVTexture"):
        texture.CreateInput("scale", Sdf.ValueTypeNames.Float4).Set(Gf.Vec4f(*colour.tolist(), 1))
