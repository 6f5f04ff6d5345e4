"""Finds what a material reads from the object that wears it, besides its surface and UV maps."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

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


def inputs_read_by(materials: Iterable[Any]) -> ShaderInputs:
    """Looks through the materials and their node groups. An empty slot may be given as None."""
    found = ShaderInputs()
    for node in (node for material in set(materials) - {None} for node in all_nodes(material)):
        used = {socket.name for socket in node.outputs if socket.is_linked}
        if not used:
            continue
        found.generated |= reads_generated(node)
        found.object_space |= _reads_object_space(node, used)
        found.random |= node.type == "OBJECT_INFO" and "Random" in used
        if node.type == "ATTRIBUTE" and node.attribute_type == "OBJECT":
            found.properties.add(node.attribute_name)
        elif node.type == "ATTRIBUTE" and node.attribute_type == "INSTANCER":
            found.instancer.add(node.attribute_name)
    return found


def reads_generated(node: Any) -> bool:
    """Whether a node gives out Generated coordinates, or uses them for want of others."""
    if node.type == "TEX_COORD":
        return node.outputs["Generated"].is_linked
    vector = node.inputs.get("Vector") if node.type in _PROCEDURAL else None
    return vector is not None and vector.enabled and not vector.is_linked


def nodes_of(owner: Any) -> Any:
    """Returns the top-level nodes of a material or a node group."""
    tree = getattr(owner, "node_tree", owner)
    return tree.nodes if tree else ()


def all_nodes(owner: Any) -> Iterator[Any]:
    """Yields the nodes of a material or a node group, and those of the groups in it."""
    for node in nodes_of(owner):
        yield node
        if node.type == "GROUP" and node.node_tree:
            yield from all_nodes(node.node_tree)


def _reads_object_space(node: Any, used: set[str]) -> bool:
    match node.type:
        case "TEX_COORD":
            return bool(used & {"Object", "Normal"})
        case "OBJECT_INFO":
            return "Location" in used
        case "VECT_TRANSFORM":
            return "OBJECT" in (node.convert_from, node.convert_to)
        case "NORMAL_MAP" | "DISPLACEMENT" | "VECTOR_DISPLACEMENT":
            return "OBJECT" in node.space
        case "TANGENT":
            return node.direction_type == "RADIAL"
    return False
