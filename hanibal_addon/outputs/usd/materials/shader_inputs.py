"""Finds a material's shader, and decides how each of its inputs can be carried into a UsdPreviewSurface."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ....blender import versions
from ...instances.materials import GENERATED
from ...instances.shader_inputs import all_nodes
from .shader_colours import Formula, link_into, mix_inputs, object_attribute

BASE_COLOUR, ALPHA = "Base Color", "Alpha"

_NUMBERS = (ALPHA, "Roughness", "Metallic")
_KNOWN_SHADERS = ("BSDF_PRINCIPLED", "BSDF_DIFFUSE")


class Feed(NamedTuple):
    """One linked input. With no formula and no baking, it is left to Blender's exporter."""

    socket: Any  # what is linked to this gives the value, before any tint; a shader gives its colour
    formula: Formula | None = None
    needs_baking: bool = False
    tint: Formula | None = None  # multiplies the texture


def shader_of(material: Any) -> Any:
    """Returns the shader node nearest to Cycles' output, or None. Principled and Diffuse ones come first."""
    output = output_of(material)
    sockets, found = [output.inputs["Surface"]] if output else [], []
    for socket in sockets:
        if link := link_into(socket):
            found.append(link.from_node)
            sockets += [each for each in link.from_node.inputs if each.type == "SHADER"]
    coloured = (node for node in found if node.type != "BSDF_TRANSPARENT" and colour_input(node))
    return min(coloured, key=lambda node: node.type not in _KNOWN_SHADERS, default=None)


def output_of(material: Any) -> Any:
    tree = material.node_tree if versions.uses_nodes(material) else None
    return tree and (tree.get_output_node("CYCLES") or tree.get_output_node("EEVEE"))


def is_known(shader: Any) -> bool:
    """Whether Blender's exporter can translate this shader node."""
    return shader.type in _KNOWN_SHADERS


def colour_input(shader: Any) -> Any:
    return next((each for each in shader.inputs if each.type == "RGBA" and each.enabled), None)


def feeds_of(material: Any) -> dict[str, Feed]:
    """Returns those of the shader's linked colours and main numbers, by a Principled BSDF's names."""
    shader, output = shader_of(material), output_of(material)
    if shader is None or (shader.type == "GROUP" and not link_into(colour_input(shader))):
        nodes = (
            link_into(each).from_node for each in (_upstream(output.inputs["Surface"]) if output else ())
        )
        is_grouped = any(node.type == "GROUP" for node in nodes)
        return {BASE_COLOUR: Feed(output.inputs["Surface"], needs_baking=True)} if is_grouped else {}
    sockets = {BASE_COLOUR: colour_input(shader)}
    if shader.type == "BSDF_PRINCIPLED":
        sockets |= {name: shader.inputs[name] for name in ("Emission Color", *_NUMBERS)}
    return {name: _feed(socket, name) for name, socket in sockets.items() if link_into(socket)}


def _upstream(socket: Any) -> Iterator[Any]:
    """Yields a linked socket, and each linked one that leads to it, nearest first."""
    sockets = [socket]
    for each in sockets:
        if link := link_into(each):
            yield each
            sockets += [other for other in link.from_node.inputs if other.enabled and other not in sockets]


def _feed(socket: Any, name: str) -> Feed:
    if (formula := Formula(socket)).is_known:
        return Feed(socket, formula)
    socket, tint = _without_tint(socket) if name == BASE_COLOUR else (socket, None)
    nodes = [link_into(each).from_node for each in _upstream(socket)]
    if any(map(_is_mapped_image, nodes)):
        return Feed(socket, tint=tint)
    if len(nodes) == 1 and _is_mesh_attribute(nodes[0]):
        return Feed(socket)
    grouped = [each for node in nodes if getattr(node, "node_tree", None) for each in all_nodes(node)]
    # One baked image cannot vary by agent, so the agent's own colour is kept instead.
    if any(map(object_attribute, nodes + grouped)):
        formulas = (Formula(each) for each in _upstream(socket) if each.type == socket.type)
        if own := next((each for each in formulas if each.is_known and each.attributes), None):
            return Feed(socket, own)
    return Feed(socket, needs_baking=True, tint=tint)


def _without_tint(socket: Any) -> tuple[Any, Formula | None]:
    """Looks past a Mix node that multiplies by one colour, as the glTF importer's do."""
    node = link_into(socket).from_node
    if (inputs := mix_inputs(node)) and node.blend_type == "MULTIPLY" and not node.mute:
        factor, *colours = inputs
        if not link_into(factor) and factor.default_value == 1:
            for tinted, other in (colours, colours[::-1]):
                if (tint := Formula(other)).is_known and link_into(tinted):
                    return tinted, tint
    return socket, None


def _is_mapped_image(node: Any) -> bool:
    """Whether it is an Image Texture that lies on the surface by a UV map."""
    if node.type != "TEX_IMAGE":
        return False
    links = map(link_into, _upstream(node.inputs["Vector"]))
    return not any(
        (link.from_node.type in ("TEX_COORD", "NEW_GEOMETRY") and link.from_socket.name != "UV")
        or getattr(link.from_node, "attribute_name", "") == GENERATED
        for link in links
    )


def _is_mesh_attribute(node: Any) -> bool:
    return node.type == "VERTEX_COLOR" or (node.type == "ATTRIBUTE" and node.attribute_name != GENERATED)
