"""Finds the properties of sub-brains that are muted or left out. An emitter keeps its values for them."""

from contextlib import suppress
from typing import Any, TypeGuard

from bpy.types import Node, NodeTree, Object

from ....sim_core.base.errors import HanibalError
from ....sim_core.base.values import Property
from ....sim_core.scene.sub_brains import agent_properties
from ...brain_editor.nodes.node_types import is_dormant
from ...brain_editor.read import BrainReader
from ...properties.access import has_newer_format, settings_of
from .name_resolution import brain_trees_of


def muted_properties(emitter: Object) -> dict[str, Property]:
    """Returns the properties that an emitter's agents lack only because a call to a brain is left out."""
    trees, reader, called = brain_trees_of(emitter), BrainReader(), []
    if any(map(has_newer_format, trees)) or not any(map(_leaves_something_out, trees)):
        return {}
    for node in (node for tree in trees for node in tree.nodes if _names_a_brain(node)):
        with suppress(HanibalError):
            called.append(reader.add_user(node))
    root = reader.add_user(settings_of(emitter).emitter)
    brains = reader.brains()
    in_use = agent_properties(brains, root)
    declared = (pair for name in called for pair in agent_properties(brains, name).items())
    return {name: declaration for name, declaration in declared if name not in in_use}


def _names_a_brain(node: Node) -> TypeGuard[Any]:
    return bool(getattr(node, "brain", None) or getattr(node, "preset", ""))


def _leaves_something_out(tree: NodeTree) -> bool:
    """Whether a brain has a muted node or link, or names a brain in a node that will not run it."""
    if any(link.is_muted for link in tree.links) or any(node.mute for node in tree.nodes):
        return True
    return any(is_dormant(node) or not node.is_meta() for node in tree.nodes if _names_a_brain(node))
