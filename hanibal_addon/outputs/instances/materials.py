"""Copies of the materials that would look different on an instance than on a rig.

An Attribute node of type Object cannot see an instance's attributes, and a posed mesh has lost the Generated
coordinates of its rest shape. The copies read both from attributes.
"""

from collections.abc import Collection
from typing import Any

from ...blender.hidden_data import backstage
from .shader_inputs import nodes_of, reads_generated

GENERATED = "hanibal_generated"


class Materials:
    def __init__(self, agent_attributes: Collection[str], made: list[Any]) -> None:
        self.agent_attributes, self.made = agent_attributes, made
        self._copies: dict[tuple[Any, frozenset[str]], Any] = {}

    def for_instances(self, owner: Any, stored: frozenset[str]) -> Any:
        """Returns the material or node group itself, or a copy if it has to change.

        `stored` names what the geometry holds as attributes: GENERATED, or those of realized instances.
        """
        if owner is None:
            return None
        if (owner, stored) not in self._copies:
            self._copies[owner, stored] = owner
            if any(self._must_change(node, stored) for node in nodes_of(owner)):
                copy = self._copies[owner, stored] = backstage(owner.copy(), self.made)
                copy.name = f".{owner.name}"
                for node in [node for node in nodes_of(copy) if self._must_change(node, stored)]:
                    self._change(node, stored)
        return self._copies[owner, stored]

    def _must_change(self, node: Any, stored: frozenset[str]) -> bool:
        if node.type == "GROUP":
            return self.for_instances(node.node_tree, stored) != node.node_tree
        if node.type != "ATTRIBUTE":
            return GENERATED in stored and reads_generated(node)
        if node.attribute_name in self.agent_attributes:
            return node.attribute_type == "OBJECT"
        return node.attribute_type == "INSTANCER" and node.attribute_name in stored

    def _change(self, node: Any, stored: frozenset[str]) -> None:
        if node.type == "GROUP":
            node.node_tree = self.for_instances(node.node_tree, stored)
        elif node.type == "ATTRIBUTE":
            node.attribute_type = "INSTANCER" if node.attribute_type == "OBJECT" else "GEOMETRY"
        else:
            _read_stored_generated(node)


def _read_stored_generated(node: Any) -> None:
    tree = node.id_data
    reader = tree.nodes.new("ShaderNodeAttribute")
    reader.attribute_name, reader.location = GENERATED, node.location
    if node.type == "TEX_COORD":
        sockets = [link.to_socket for link in node.outputs["Generated"].links if not link.is_muted]
    else:
        sockets = [node.inputs["Vector"]]
    for socket in sockets:
        tree.links.new(reader.outputs["Vector"], socket)
