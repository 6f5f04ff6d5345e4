"""Writes a geometry node tree as nested calls."""

from collections.abc import Callable, Sequence
from typing import Any

import bpy

from .hidden_data import backstage

_COLUMN, _ROW = 220, 260


class Tree:
    def __init__(self, name: str, made: list[Any]) -> None:
        self.group = backstage(bpy.data.node_groups.new(f".{name}", "GeometryNodeTree"), made)
        for way in ("INPUT", "OUTPUT"):
            self.group.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
        self._column_of: dict[Any, int] = {}

    def node(self, kind: str, inputs: dict[str | int, Any] | None = None, **settings: Any) -> Any:
        """An input, by its name or its number, is a value, an output, or a list of outputs."""
        node, column = self.group.nodes.new(kind), 0
        for name, setting in settings.items():
            setattr(node, name, setting)
        # Some nodes keep a socket of the same name for each of their types.
        sockets = [socket for socket in node.inputs if socket.enabled]
        for key, given in (inputs or {}).items():
            socket = (
                sockets[key] if isinstance(key, int) else next(each for each in sockets if each.name == key)
            )
            if not isinstance(given, bpy.types.NodeSocket | list):
                socket.default_value = given
                continue
            for output in given if isinstance(given, list) else [given]:
                self.group.links.new(output, socket)
                column = max(column, self._column_of[output.node] + 1)
        node.location = column * _COLUMN, -_ROW * list(self._column_of.values()).count(column)
        self._column_of[node] = column
        return node

    def call(self, kind: str, inputs: dict[str | int, Any] | None = None, **settings: Any) -> Any:
        """A node's first output."""
        return next(socket for socket in self.node(kind, inputs, **settings).outputs if socket.enabled)

    def math(self, operation: str, *operands: Any) -> Any:
        return self.call("ShaderNodeMath", dict(enumerate(operands)), operation=operation)

    def whole(self, operation: str, *operands: Any) -> Any:
        """A float cannot count the rows of a large cache."""
        return self.call("FunctionNodeIntegerMath", dict(enumerate(operands)), operation=operation)

    def both(self, first: Any, second: Any) -> Any:
        return self.call("FunctionNodeBooleanMath", {0: first, 1: second}, operation="AND")

    def compare(self, operation: str, first: Any, second: Any) -> Any:
        return self.call(
            "FunctionNodeCompare", {"A": first, "B": second}, data_type="INT", operation=operation
        )

    def attribute(self, name: str, kind: str) -> Any:
        return self.call("GeometryNodeInputNamedAttribute", {"Name": name}, data_type=kind)

    def store(self, geometry: Any, name: str, kind: str, value: Any) -> Any:
        inputs: dict[str | int, Any] = {"Geometry": geometry, "Name": name, "Value": value}
        return self.call("GeometryNodeStoreNamedAttribute", inputs, data_type=kind)

    def capture(self, geometry: Any, fields: Sequence[Any]) -> list[Any]:
        """The geometry, and each field as it is there. Unlike a stored one, it goes only where needed."""
        node = self.node("GeometryNodeCaptureAttribute", {0: geometry})
        for number, field in enumerate(fields):
            node.capture_items.new(field.type.replace("VALUE", "FLOAT"), str(number))
            self.group.links.new(field, node.inputs[str(number)])
        return [node.outputs[0], *(node.outputs[str(number)] for number in range(len(fields)))]

    def sampled(self, table: Any, name: str, kind: str, row: Any) -> Any:
        inputs: dict[str | int, Any] = {"Geometry": table, "Value": self.attribute(name, kind), "Index": row}
        return self.call("GeometryNodeSampleIndex", inputs, data_type=kind)

    def joined_for(self, count: int, geometry_for: Callable[[Any], Any]) -> Any:
        """A geometry for each number below `count`, joined in that order."""
        start = self.node("GeometryNodeForeachGeometryElementInput")
        end = self.node("GeometryNodeForeachGeometryElementOutput")
        start.pair_with_output(end)
        self.group.links.new(self.call("GeometryNodeMeshLine", {"Count": count}), start.inputs["Geometry"])
        # Its first output is the line again.
        joined = [socket for socket in end.outputs if socket.type == "GEOMETRY"][-1]
        self.group.links.new(geometry_for(start.outputs["Index"]), end.inputs["Geometry"])
        return joined

    def geometry_of(self, obj: Any, space: str = "ORIGINAL") -> Any:
        return self.node("GeometryNodeObjectInfo", {"Object": obj}, transform_space=space).outputs["Geometry"]

    def as_node_of(self, outer: "Tree", geometry: Any) -> Any:
        """Ends this tree with `geometry`, and gives its output in another."""
        self.node("NodeGroupOutput", {0: geometry})
        return outer.call("GeometryNodeGroup", {0: outer.call("NodeGroupInput")}, node_tree=self.group)

    def put_on(self, obj: Any, geometry: Any) -> None:
        self.node("NodeGroupOutput", {0: geometry})
        obj.modifiers.new("Hanibal", "NODES").node_group = self.group
