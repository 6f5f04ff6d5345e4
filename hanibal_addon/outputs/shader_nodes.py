"""Walks and edits shader nodes, and finds what a material reads from its object besides its surface."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bpy import types
from bpy.types import Material, Node, NodeSocket, NodeTree, ShaderNodeAttribute, ShaderNodeGroup

from ..blender.stubs import not_none

# These use Generated coordinates while nothing is linked to their Vector.
_PROCEDURAL = {
    f"TEX_{kind}" for kind in ("BRICK", "CHECKER", "GABOR", "GRADIENT", "MAGIC", "NOISE", "VORONOI", "WAVE")
}


@dataclass
class ShaderInputs:
    generated: bool = False
    object_space: bool = False
    random: bool = False
    properties: set[str] = field(default_factory=set)  # the names in Attribute nodes of type Object
    instancer: set[str] = field(default_factory=set)  # and in those of type Instancer


class Link(NamedTuple):
    from_node: Node
    from_socket: NodeSocket


def inputs_read_by(materials: Iterable[Material | None]) -> ShaderInputs:
    """Returns what these materials and their node groups read. An empty slot may be given as None."""
    inputs = ShaderInputs()
    for node in (node for material in set(materials) for node in all_nodes(material)):
        used = {socket.name for socket in node.outputs if socket.is_linked}
        if not used:
            continue
        inputs.generated |= reads_generated(node)
        inputs.object_space |= _reads_object_space(node, used)
        inputs.random |= node.type == "OBJECT_INFO" and "Random" in used
        if isinstance(node, ShaderNodeAttribute) and node.attribute_type == "OBJECT":
            inputs.properties.add(node.attribute_name)
        elif isinstance(node, ShaderNodeAttribute) and node.attribute_type == "INSTANCER":
            inputs.instancer.add(node.attribute_name)
    return inputs


def reads_generated(node: Node) -> bool:
    """Whether a node gives out Generated coordinates, or uses them because no others are linked."""
    if node.type == "TEX_COORD":
        return node.outputs["Generated"].is_linked
    vector = node.inputs.get("Vector") if node.type in _PROCEDURAL else None
    return vector is not None and vector.enabled and not vector.is_linked


def node_tree_of(owner: Material | NodeTree | None) -> NodeTree | None:
    return owner.node_tree if isinstance(owner, Material) else owner


def nodes_of(owner: Material | NodeTree | None) -> list[Node]:
    """Returns the top-level nodes of a material or a node group."""
    tree = node_tree_of(owner)
    return list(tree.nodes) if tree else []


def all_nodes(owner: Material | NodeTree | None) -> Iterator[Node]:
    """Yields the nodes of a material or a node group, and those of the groups in it."""
    for node in nodes_of(owner):
        yield node
        if isinstance(node, ShaderNodeGroup):
            yield from all_nodes(node.node_tree)


def link_into(socket: NodeSocket) -> Link | None:
    """Returns the node and the output that feed an input, past any reroutes, or None if nothing does."""
    link = next((link for link in not_none(socket.links) if link.is_valid and not link.is_muted), None)
    if link is None:
        return None
    node = not_none(link.from_node)
    return link_into(node.inputs[0]) if node.type == "REROUTE" else Link(node, not_none(link.from_socket))


def enabled_inputs(node: Node) -> list[NodeSocket]:
    return [socket for socket in node.inputs if socket.enabled]


def default_value(socket: Any) -> Any:
    """Returns an unlinked socket's number or colour, which Blender's stubs give only to subclasses."""
    return socket.default_value


def sockets_fed_by(output: NodeSocket) -> list[NodeSocket]:
    return [not_none(link.to_socket) for link in not_none(output.links) if not link.is_muted]


def new_node(tree: NodeTree, bl_idname: str, **settings: object) -> Node:
    node = tree.nodes.new(bl_idname)
    for name, value in settings.items():
        setattr(node, name, value)
    return node


def _reads_object_space(node: Node, used: set[str]) -> bool:
    """Whether a node depends on its object's transform. `used` names its linked outputs."""
    match node:
        case types.ShaderNodeTexCoord():
            return bool(used & {"Object", "Normal"})
        case types.ShaderNodeObjectInfo():
            return "Location" in used
        case types.ShaderNodeVectorTransform():
            return "OBJECT" in (node.convert_from, node.convert_to)
        case types.ShaderNodeNormalMap():
            return "OBJECT" in node.space
        case types.ShaderNodeDisplacement() | types.ShaderNodeVectorDisplacement():
            return "OBJECT" in node.space
        case types.ShaderNodeTangent():
            return node.direction_type == "RADIAL"
    return False
