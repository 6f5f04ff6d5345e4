"""An Attribute node of type Object cannot see an instance's attributes, so instances get copies of those."""

from collections.abc import Collection
from typing import Any

from .backstage import backstage


class Materials:
    def __init__(self, attributes: Collection[str], made: list[Any]) -> None:
        self._attributes, self._made = attributes, made
        self._copies: dict[Any, Any] = {None: None}

    def for_instances(self, owner: Any) -> Any:
        """A material or a node group: itself, unless it reads an agent's attribute from the object."""
        if owner not in self._copies:
            self._copies[owner] = owner
            if any(map(self._must_change, _nodes_of(owner))):
                copy = self._copies[owner] = backstage(owner.copy(), self._made)
                copy.name = f".{owner.name}"
                for node in filter(self._must_change, _nodes_of(copy)):
                    if node.type == "GROUP":
                        node.node_tree = self.for_instances(node.node_tree)
                    else:
                        node.attribute_type = "INSTANCER"
        return self._copies[owner]

    def _must_change(self, node: Any) -> bool:
        if node.type == "GROUP":
            return self.for_instances(node.node_tree) != node.node_tree
        if node.type != "ATTRIBUTE" or node.attribute_type != "OBJECT":
            return False
        return node.attribute_name in self._attributes


def _nodes_of(owner: Any) -> Any:
    tree = getattr(owner, "node_tree", owner)
    return tree.nodes if tree else ()
