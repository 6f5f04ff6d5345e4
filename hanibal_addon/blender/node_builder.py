"""Writes a node tree as nested calls."""

from collections.abc import Callable, Sequence
from typing import Any, Self, cast

import bpy
from bpy.types import ID, Node, NodeSocket, NodeTree, Object

from .hidden_data import mark_hidden_data
from .stubs import not_none

Input = NodeSocket | float  # an output to link, or a constant
Inputs = dict[str | int, object]  # by the socket's name or number: a value, an output or a list of outputs

_COLUMN_WIDTH, _ROW_HEIGHT = 220, 260


class NodeWriter:
    """Adds nodes to a tree of any kind, in columns from left to right."""

    def __init__(self, group: NodeTree) -> None:
        self.group = group
        self._column_of: dict[Node | None, int] = {}

    def node(self, kind: str, inputs: Inputs | None = None, **settings: object) -> Any:
        """Adds a node with these inputs and properties, and returns it."""
        node, column = self.group.nodes.new(kind), 0
        for name, setting in settings.items():
            setattr(node, name, setting)
        # Some nodes keep a socket of the same name for each of their types.
        sockets: list[Any] = [socket for socket in node.inputs if socket.enabled]
        for key, value in (inputs or {}).items():
            socket = sockets[key if isinstance(key, int) else [each.name for each in sockets].index(key)]
            if not isinstance(value, NodeSocket | list):
                socket.default_value = value
                continue
            for output in value if isinstance(value, list) else [value]:
                self.group.links.new(output, socket)
                column = max(column, self._column_of[output.node] + 1)
        node.location = column * _COLUMN_WIDTH, -_ROW_HEIGHT * list(self._column_of.values()).count(column)
        self._column_of[node] = column
        return node

    def output(self, kind: str, inputs: Inputs | None = None, **settings: object) -> NodeSocket:
        """Adds a node, and returns its first output."""
        return next(socket for socket in self.node(kind, inputs, **settings).outputs if socket.enabled)

    def math(self, operation: str, *operands: Input) -> NodeSocket:
        return self.output("ShaderNodeMath", dict(enumerate(operands)), operation=operation)


class NodeBuilder(NodeWriter):
    """Writes a new, hidden geometry node tree."""

    def __init__(self, name: str, created: list[ID]) -> None:
        super().__init__(mark_hidden_data(bpy.data.node_groups.new(f".{name}", "GeometryNodeTree"), created))
        interface = not_none(self.group.interface)
        for direction in ("INPUT", "OUTPUT"):
            interface.new_socket("Geometry", in_out=direction, socket_type="NodeSocketGeometry")

    def integer_math(self, operation: str, *operands: Input) -> NodeSocket:
        """Adds an Integer Math node. A float cannot count the rows of a large cache."""
        return self.output("FunctionNodeIntegerMath", dict(enumerate(operands)), operation=operation)

    def boolean_and(self, first: Input, second: Input) -> NodeSocket:
        return self.output("FunctionNodeBooleanMath", {0: first, 1: second}, operation="AND")

    def compare(self, operation: str, first: Input, second: Input) -> NodeSocket:
        """Adds a node that compares two integers, and returns its result."""
        inputs: Inputs = {"A": first, "B": second}
        return self.output("FunctionNodeCompare", inputs, data_type="INT", operation=operation)

    def attribute(self, name: str, kind: str) -> NodeSocket:
        """Adds a node that reads a named attribute, and returns its value."""
        return self.output("GeometryNodeInputNamedAttribute", {"Name": name}, data_type=kind)

    def store(self, geometry: NodeSocket, name: str, kind: str, value: object) -> NodeSocket:
        """Adds a node that stores a value as a named attribute, and returns its geometry."""
        inputs: Inputs = {"Geometry": geometry, "Name": name, "Value": value}
        return self.output("GeometryNodeStoreNamedAttribute", inputs, data_type=kind)

    def capture(self, geometry: NodeSocket, fields: Sequence[NodeSocket]) -> list[NodeSocket]:
        """Returns the geometry and its captured fields. Unlike stored ones, they go only where needed."""
        node = self.node("GeometryNodeCaptureAttribute", {0: geometry})
        for number, field in enumerate(fields):
            node.capture_items.new(field.type.replace("VALUE", "FLOAT"), str(number))
            self.group.links.new(field, node.inputs[str(number)])
        return [node.outputs[0], *(node.outputs[str(number)] for number in range(len(fields)))]

    def sample_index(self, table: NodeSocket, name: str, kind: str, row: Input) -> NodeSocket:
        """Returns the value of a table's attribute in one row."""
        inputs: Inputs = {"Geometry": table, "Value": self.attribute(name, kind), "Index": row}
        return self.output("GeometryNodeSampleIndex", inputs, data_type=kind)

    def join_for_each(self, count: int, geometry_for: Callable[[NodeSocket], NodeSocket]) -> NodeSocket:
        """Returns the geometries for each number below `count`, joined in that order."""
        start = self.node("GeometryNodeForeachGeometryElementInput")
        end = self.node("GeometryNodeForeachGeometryElementOutput")
        start.pair_with_output(end)
        self.group.links.new(self.output("GeometryNodeMeshLine", {"Count": count}), start.inputs["Geometry"])
        # Its first output is the line again.
        joined = [socket for socket in end.outputs if socket.type == "GEOMETRY"][-1]
        self.group.links.new(geometry_for(start.outputs["Index"]), end.inputs["Geometry"])
        return joined

    def geometry_of(self, obj: Object, space: str = "ORIGINAL") -> NodeSocket:
        return self.node("GeometryNodeObjectInfo", {"Object": obj}, transform_space=space).outputs["Geometry"]

    def finish_as_group(self, outer: Self, geometry: NodeSocket) -> NodeSocket:
        """Ends this tree with `geometry`, adds it to another as a group, and returns its output there."""
        self.node("NodeGroupOutput", {0: geometry})
        return outer.output("GeometryNodeGroup", {0: outer.output("NodeGroupInput")}, node_tree=self.group)

    def finish_as_modifier(self, obj: Object, geometry: NodeSocket) -> None:
        """Ends this tree with `geometry`, and adds it to an object as a modifier."""
        self.node("NodeGroupOutput", {0: geometry})
        cast(bpy.types.NodesModifier, obj.modifiers.new("Hanibal", "NODES")).node_group = self.group
