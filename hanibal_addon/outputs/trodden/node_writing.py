"""Writes the nodes that shaders and geometry nodes have in common, and the sockets of their groups."""

from typing import Any

import bpy
from bpy.types import NodeSocket, NodeTree

from ...blender.node_builder import Input, NodeWriter
from ...blender.stubs import not_none

SHADER, GEOMETRY = "ShaderNodeTree", "GeometryNodeTree"
RECOVERY = "Seconds in which the ground recovers after the last has left it. With 0, it never does"


class MathWriter(NodeWriter):
    """Adds arithmetic to a shader tree or a geometry node tree."""

    def vector(self, operation: str, *operands: object) -> NodeSocket:
        return self.output("ShaderNodeVectorMath", dict(enumerate(operands)), operation=operation)

    def scaled(self, vector: object, factor: Input) -> NodeSocket:
        return self.vector("SCALE", vector, factor)

    def clamped(self, operation: str, *operands: Input) -> NodeSocket:
        """Adds a Math node whose result is kept from 0 to 1."""
        return self.output("ShaderNodeMath", dict(enumerate(operands)), operation=operation, use_clamp=True)

    def parts(self, vector: NodeSocket) -> list[NodeSocket]:
        return list(self.node("ShaderNodeSeparateXYZ", {0: vector}).outputs)

    def combined(self, *parts: Input) -> NodeSocket:
        return self.output("ShaderNodeCombineXYZ", dict(enumerate(parts)))

    def group_node(self, group: NodeTree, inputs: dict[str | int, object]) -> Any:
        """Adds a node group, and returns its outputs."""
        return self.node(group.bl_idname.replace("Tree", "Group"), inputs, node_tree=group).outputs


def new_group(name: str, kind: str) -> NodeTree:
    groups: Any = bpy.data.node_groups
    return groups.new(name, kind)


def add_socket(
    group: NodeTree, way: str, name: str, kind: str, tooltip: str = "", **settings: object
) -> None:
    """Adds an "INPUT" or an "OUTPUT" of a kind such as "Float" to a group."""
    interface: Any = not_none(group.interface)
    socket = interface.new_socket(name, description=tooltip, in_out=way, socket_type=f"NodeSocket{kind}")
    for key, value in settings.items():
        setattr(socket, key, value)


def add_trodden_outputs(group: NodeTree) -> None:
    """Adds an output for each field of the core's `Trodden`."""
    add_socket(group, "OUTPUT", "Amount", "Float", "From 0 to 1. It falls again as the ground recovers")
    add_socket(group, "OUTPUT", "Direction", "Vector", "The way that they went, of length 1")
    add_socket(group, "OUTPUT", "Passes", "Float", "How many have passed so far")
    add_socket(group, "OUTPUT", "Height", "Float", "The world's Z of the ground that they trod")
