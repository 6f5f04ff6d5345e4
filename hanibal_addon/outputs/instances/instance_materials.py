"""Copies of the materials that would look different on an instance than on a rig.

An Attribute node of type Object cannot see an instance's attributes, and a posed mesh has lost the Generated
coordinates of its rest shape. The copies read both from attributes.
"""

from collections.abc import Collection
from typing import TypeVar, cast

from bpy.types import ID, Material, Node, NodeTree, ShaderNodeAttribute, ShaderNodeGroup

from ...blender.hidden_data import mark_hidden_data
from ..shader_nodes import new_node, nodes_of, reads_generated, sockets_fed_by

GENERATED = "hanibal_generated"

NodeOwner = TypeVar("NodeOwner", bound=Material | NodeTree)


class InstanceMaterials:
    """Makes each copy once. `agent_attributes` names the attributes in which agents differ."""

    def __init__(self, agent_attributes: Collection[str], created: list[ID]) -> None:
        self.agent_attributes, self.created = agent_attributes, created
        self._copies: dict[tuple[ID, frozenset[str]], ID] = {}

    def for_instances(self, owner: NodeOwner | None, stored: frozenset[str]) -> NodeOwner | None:
        """Returns the material or node group itself, or a copy if it has to change.

        `stored` names what the geometry holds as attributes: GENERATED, or those of realized instances.
        """
        if owner is None:
            return None
        if (owner, stored) not in self._copies:
            self._copies[owner, stored] = owner
            if any(self._needs_adapting(node, stored) for node in nodes_of(owner)):
                copy = self._copies[owner, stored] = mark_hidden_data(owner.copy(), self.created)
                copy.name = f".{owner.name}"
                for node in [node for node in nodes_of(copy) if self._needs_adapting(node, stored)]:
                    self._adapt_node(node, stored)
        return cast(NodeOwner, self._copies[owner, stored])

    def _needs_adapting(self, node: Node, stored: frozenset[str]) -> bool:
        if isinstance(node, ShaderNodeGroup):
            return self.for_instances(node.node_tree, stored) != node.node_tree
        if not isinstance(node, ShaderNodeAttribute):
            return GENERATED in stored and reads_generated(node)
        if node.attribute_name in self.agent_attributes:
            return node.attribute_type == "OBJECT"
        return node.attribute_type == "INSTANCER" and node.attribute_name in stored

    def _adapt_node(self, node: Node, stored: frozenset[str]) -> None:
        if isinstance(node, ShaderNodeGroup):
            node.node_tree = self.for_instances(node.node_tree, stored)
        elif isinstance(node, ShaderNodeAttribute):
            node.attribute_type = "INSTANCER" if node.attribute_type == "OBJECT" else "GEOMETRY"
        else:
            _read_stored_generated(node)


def _read_stored_generated(node: Node) -> None:
    """Replaces the Generated coordinates that a node gives out or uses by the attribute GENERATED."""
    tree = cast(NodeTree, node.id_data)
    reader = new_node(tree, "ShaderNodeAttribute", attribute_name=GENERATED, location=node.location)
    is_source = node.type == "TEX_COORD"
    for socket in sockets_fed_by(node.outputs["Generated"]) if is_source else [node.inputs["Vector"]]:
        tree.links.new(reader.outputs["Vector"], socket)
