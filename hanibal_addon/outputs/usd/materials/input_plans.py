"""Finds a material's shader, and decides how each of its inputs can be carried into a UsdPreviewSurface."""

from typing import NamedTuple

from bpy.types import Material, Node, NodeSocket, ShaderNodeAttribute

from ....blender import versions
from ....blender.stubs import not_none
from ...instances.geometry_data import GENERATED
from ...recolouring.recipe import Step
from ...recolouring.shader_group import steps_of
from ...shader_nodes import Link, all_nodes, default_value, enabled_inputs, link_into
from .shader_formulas import ShaderFormula, blend_type, object_attribute

BASE_COLOUR, ALPHA = "Base Color", "Alpha"

_NUMBER_INPUTS = (ALPHA, "Roughness", "Metallic")
_EXPORTABLE_SHADERS = ("BSDF_PRINCIPLED", "BSDF_DIFFUSE")


class InputPlan(NamedTuple):
    """How one linked input is exported. With no formula and no baking, it is left to Blender's exporter."""

    socket: NodeSocket  # what is linked to this gives the value, before any tint; a shader gives its colour
    formula: ShaderFormula | None = None
    needs_baking: bool = False
    tint: ShaderFormula | None = None  # multiplies the texture
    recolour: list[Step] | None = None  # changes the texture, after any tint


def main_shader(material: Material) -> Node | None:
    """Returns the shader node nearest to Cycles' output, or None. Principled and Diffuse ones come first."""
    output = material_output(material)
    sockets, nodes = [output.inputs["Surface"]] if output else [], []
    for socket in sockets:
        if link := link_into(socket):
            nodes.append(link.from_node)
            sockets += [other for other in link.from_node.inputs if other.type == "SHADER"]
    coloured = (node for node in nodes if node.type != "BSDF_TRANSPARENT" and colour_input(node))
    return min(coloured, key=lambda node: node.type not in _EXPORTABLE_SHADERS, default=None)


def material_output(material: Material) -> Node | None:
    """Returns the Material Output node that Cycles uses, or else EEVEE's, or None."""
    tree = material.node_tree if versions.uses_nodes(material) else None
    return (tree.get_output_node("CYCLES") or tree.get_output_node("EEVEE")) if tree else None


def is_exportable(shader: Node) -> bool:
    """Whether Blender's exporter can translate this shader node."""
    return shader.type in _EXPORTABLE_SHADERS


def colour_input(shader: Node) -> NodeSocket | None:
    """Returns the node's first colour input, or None."""
    return next((socket for socket in enabled_inputs(shader) if socket.type == "RGBA"), None)


def plan_inputs(material: Material) -> dict[str, InputPlan]:
    """Returns a plan for each linked colour and main number of the shader, by a Principled BSDF's names."""
    shader, output = main_shader(material), material_output(material)
    if output is None:
        return {}
    colour = colour_input(shader) if shader else None
    if not (shader and colour) or (shader.type == "GROUP" and not link_into(colour)):
        surface = output.inputs["Surface"]
        is_grouped = any(link.from_node.type == "GROUP" for link in _upstream_links(surface).values())
        return {BASE_COLOUR: InputPlan(surface, needs_baking=True)} if is_grouped else {}
    sockets = {BASE_COLOUR: colour}
    if shader.type == "BSDF_PRINCIPLED":
        sockets |= {name: shader.inputs[name] for name in ("Emission Color", *_NUMBER_INPUTS)}
    return {name: _plan_input(socket, name) for name, socket in sockets.items() if link_into(socket)}


def _upstream_links(socket: NodeSocket) -> dict[NodeSocket, Link]:
    """Returns the link into a socket and into each socket that leads to it, nearest first."""
    sockets, links = [socket], {}
    for current in sockets:
        if link := link_into(current):
            links[current] = link
            sockets += [other for other in enabled_inputs(link.from_node) if other not in sockets]
    return links


def _plan_input(socket: NodeSocket, name: str) -> InputPlan:
    """Decides whether a linked input is evaluated for each agent, baked, or left to Blender's exporter."""
    if (formula := ShaderFormula(socket)).is_supported:
        return InputPlan(socket, formula)
    node = not_none(link_into(socket)).from_node
    if steps := steps_of(node):
        plan = _plan_input(node.inputs[0], name)
        # Only an image can be recoloured, so a colour attribute is baked into one.
        has_image = any(_is_uv_mapped_image(link.from_node) for link in _upstream_links(plan.socket).values())
        return plan if plan.formula else plan._replace(recolour=steps, needs_baking=not has_image)
    socket, tint = _split_tint(socket) if name == BASE_COLOUR else (socket, None)
    nodes = [link.from_node for link in _upstream_links(socket).values()]
    if any(map(_is_uv_mapped_image, nodes)):
        return InputPlan(socket, tint=tint)
    if len(nodes) == 1 and _is_mesh_attribute(nodes[0]):
        return InputPlan(socket)
    grouped = [inner for node in nodes for inner in all_nodes(getattr(node, "node_tree", None))]
    # One baked image cannot vary by agent, so the agent's own colour is kept instead.
    if any(map(object_attribute, nodes + grouped)):
        formulas = (ShaderFormula(other) for other in _upstream_links(socket) if other.type == socket.type)
        for formula in formulas:
            if formula.is_supported and formula.attributes:
                return InputPlan(socket, formula)
    return InputPlan(socket, needs_baking=True, tint=tint)


def _split_tint(socket: NodeSocket) -> tuple[NodeSocket, ShaderFormula | None]:
    """Looks past a Mix node that multiplies by one colour, as the glTF importer's do.

    Returns the socket that is multiplied and the formula of that colour, or else the same socket and None.
    """
    node = not_none(link_into(socket)).from_node
    if blend_type(node) == "MULTIPLY" and not node.mute:
        factor, *colours = enabled_inputs(node)
        if not link_into(factor) and default_value(factor) == 1:
            for tinted, other in (colours, colours[::-1]):
                if (tint := ShaderFormula(other)).is_supported and link_into(tinted):
                    return tinted, tint
    return socket, None


def _is_uv_mapped_image(node: Node) -> bool:
    """Whether it is an Image Texture that lies on the surface by a UV map."""
    if node.type != "TEX_IMAGE":
        return False
    return not any(
        (link.from_node.type in ("TEX_COORD", "NEW_GEOMETRY") and link.from_socket.name != "UV")
        or getattr(link.from_node, "attribute_name", "") == GENERATED
        for link in _upstream_links(node.inputs["Vector"]).values()
    )


def _is_mesh_attribute(node: Node) -> bool:
    is_named = isinstance(node, ShaderNodeAttribute) and node.attribute_name != GENERATED
    return is_named or node.type == "VERTEX_COLOR"
