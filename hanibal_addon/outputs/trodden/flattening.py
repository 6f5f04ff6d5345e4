"""The modifier that lays grass down where the crowd has trodden: instances, curves, and blades of a mesh.

Grass is sheared, not turned, so that the foot of a wide tuft stays on the ground.
"""

import math
from typing import Any, cast

import bpy
from bpy.types import NodeSocket, NodeTree, Object, Scene

from ...blender import versions
from ...blender.bake_marks import is_baked
from ...blender.units import metres_per_unit
from .groups import trodden_group
from .node_writing import GEOMETRY, RECOVERY, MathWriter, add_socket, new_group

_MARK = "hanibal_flatten_group"
_ANGLE = math.radians(76)
_WIDEST = 1.5  # metres
_UP = (0, 0, 1)
_UPRIGHT = 0.7  # the least rise of an instance's Z axis at which that is taken for the way in which it grows
_DISORDER = 0.9  # of the direction, from one tuft to the next
_LOWEST = -12  # how fast a vertex's say in where its blade is rooted falls with its height


def why_not_grass(obj: Object) -> str | None:
    """Returns why a modifier cannot flatten an object, or None if it can."""
    if not obj.is_editable:
        return f'"{obj.name}" is linked. Append it, or make it local'
    if is_baked(obj) or obj.type not in ("MESH", "CURVES", "CURVE", "POINTCLOUD"):
        return f'"{obj.name}" cannot be grass. Choose the mesh or the curves that hold it, or that scatter it'
    has_nodes = any(modifier.type == "NODES" for modifier in obj.modifiers)
    if (obj.particle_systems or obj.instance_type != "NONE") and not has_nodes:
        return f'No modifier can move the particles or copies of "{obj.name}". Scatter with geometry nodes'
    return None


def add_flattening(obj: Object, scene: Scene, recovery: float | None) -> None:
    """Adds the modifier Flatten Grass after an object's others, unless it has it."""
    modifier: Any = flattening_of(obj)
    if not modifier:
        active = obj.modifiers.active
        modifier = cast(Any, obj.modifiers.new("Flatten Grass", "NODES"))
        modifier.node_group = _flattening_group()
        _set_input(modifier, "Widest Blade", _WIDEST / metres_per_unit(scene))
        obj.modifiers.active = active or modifier
    if recovery is not None:
        _set_input(modifier, "Recovery", float(recovery))
    obj.update_tag()


def flattening_of(obj: Object) -> Any:
    """Returns an object's modifier that flattens it, or None."""
    groups = ((each, getattr(each, "node_group", None)) for each in obj.modifiers)
    return next((modifier for modifier, group in groups if group and group.get(_MARK)), None)


def _set_input(modifier: Any, name: str, value: float) -> None:
    if socket := modifier.node_group.interface.items_tree.get(name):
        versions.set_modifier_input(modifier, socket.identifier, value)


def _flattening_group() -> NodeTree:
    if found := next((each for each in bpy.data.node_groups if each.get(_MARK) and each.is_editable), None):
        return found
    group: Any = new_group("Flatten Grass", GEOMETRY)
    group[_MARK], group.is_modifier = True, True
    add_socket(group, "OUTPUT", "Geometry", "Geometry")
    add_socket(group, "INPUT", "Geometry", "Geometry")
    angle = {"subtype": "ANGLE", "default_value": _ANGLE, "min_value": 0, "max_value": math.radians(89)}
    add_socket(group, "INPUT", "Angle", "Float", "How far trodden grass leans over", **angle)
    add_socket(group, "INPUT", "Recovery", "Float", RECOVERY, min_value=0)
    wide = "A loose part of a mesh that is wider than this is ground, and stays as it is"
    add_socket(
        group, "INPUT", "Widest Blade", "Float", wide, subtype="DISTANCE", default_value=_WIDEST, min_value=0
    )
    add_socket(group, "INPUT", "Selection", "Bool", "What may be flattened", default_value=True)
    tree = _FlatteningWriter(group)
    changes = {"Mesh": tree.blades, "Curve": tree.curves, "Instances": tree.instances}
    parts = tree.node("GeometryNodeSeparateComponents", {0: tree.given["Geometry"]}).outputs
    changed = [changes[part.identifier](part) if part.identifier in changes else part for part in parts]
    tree.node("NodeGroupOutput", {0: tree.output("GeometryNodeJoinGeometry", {0: changed})})
    return group


class _FlatteningWriter(MathWriter):
    """Writes what flattens each kind of geometry. It works in the world's space."""

    def __init__(self, group: NodeTree) -> None:
        super().__init__(group)
        self.given = self.node("NodeGroupInput").outputs
        self._to_world = self.output(
            "GeometryNodeObjectInfo", {"Object": self.output("GeometryNodeSelfObject")}
        )
        self._to_object = self.output("FunctionNodeInvertMatrix", {0: self._to_world})
        self._position = self.output("GeometryNodeInputPosition")

    def instances(self, geometry: NodeSocket) -> NodeSocket:
        placed = self.output("GeometryNodeInstanceTransform")
        axes = [
            self._turned(self._turned(axis, placed), self._to_world) for axis in ((1, 0, 0), (0, 1, 0), _UP)
        ]
        own_up = self.vector("NORMALIZE", axes[2])
        is_upright = self.math("GREATER_THAN", self.parts(own_up)[2], _UPRIGHT)
        up = self.vector("MULTIPLY_ADD", self.vector("SUBTRACT", own_up, _UP), is_upright, _UP)
        lean, is_trodden, _ = self._lean_at(self._position, up)
        sheared = (
            self.vector("MULTIPLY_ADD", lean, self.vector("DOT_PRODUCT", axis, up), axis) for axis in axes
        )
        columns = [*(self._turned(axis, self._to_object) for axis in sheared), self._position]
        cells: dict[str | int, object] = {
            4 * column + row: part
            for column, each in enumerate(columns)
            for row, part in enumerate(self.parts(each))
        }
        matrix = self.output("FunctionNodeCombineMatrix", cells)
        return self.output("GeometryNodeSetInstanceTransform", {0: geometry, 1: is_trodden, 2: matrix})

    def curves(self, geometry: NodeSocket) -> NodeSocket:
        curve = self.node("GeometryNodeCurveOfPoint").outputs["Curve Index"]
        first = self.output("GeometryNodePointsOfCurve", {"Curve Index": curve})
        root = self.output(
            "GeometryNodeFieldAtIndex", {"Index": first, "Value": self._position}, data_type="FLOAT_VECTOR"
        )
        lean, is_trodden, _ = self._lean_at(root, _UP)
        return self._sheared(geometry, is_trodden, lean, self.parts(self._in_world(root))[2])

    def blades(self, geometry: NodeSocket) -> NodeSocket:
        """Takes each small loose part of a mesh for a blade, rooted at its lowest vertices."""
        island, world = self.output("GeometryNodeInputMeshIsland"), self._in_world(self._position)

        def mean(values: NodeSocket, weights: NodeSocket | float = 1) -> NodeSocket:
            totals = (
                self.node(
                    "GeometryNodeAccumulateField", {0: each, "Group ID": island}, data_type="FLOAT_VECTOR"
                )
                for each in (self.scaled(values, weights), self.scaled((1, 1, 1), weights))
            )
            return self.vector("DIVIDE", *(total.outputs["Total"] for total in totals))

        apart = self.vector("SUBTRACT", world, mean(world))
        x, y, z = self.parts(mean(self.vector("MULTIPLY", apart, apart)))
        # Points that are spread evenly over a length have a variance of a twelfth of its square.
        width, tall = (
            self.math("SQRT", self.math("MULTIPLY", each, 12)) for each in (self.math("MAXIMUM", x, y), z)
        )
        level = self.math("MAXIMUM", self.math("DIVIDE", self.parts(apart)[2], self.math("SQRT", z)), -4)
        root = mean(self._position, self.math("EXPONENT", self.math("MULTIPLY", level, _LOWEST)))
        lean, is_trodden, ground = self._lean_at(root, _UP)
        # A part that floats, as a flower's head may, goes down with the stalks below it.
        foot = self.parts(self._in_world(root))[2]
        gap = self.math("SUBTRACT", foot, ground)
        floats = self.math(
            "MULTIPLY", self.math("GREATER_THAN", gap, tall), self.math("GREATER_THAN", gap, width)
        )
        is_blade = self.math("LESS_THAN", width, self.given["Widest Blade"])
        base = self.math("SUBTRACT", foot, self.math("MULTIPLY", gap, floats))
        return self._sheared(geometry, self.math("MULTIPLY", is_trodden, is_blade), lean, base)

    def _lean_at(self, root: NodeSocket, up: object) -> tuple[NodeSocket, NodeSocket, NodeSocket]:
        """Returns how far a point moves for each unit of its height, whether it does, and the ground's Z."""
        trodden = self.group_node(
            trodden_group(GEOMETRY), {"Position": root, "Recovery": self.given["Recovery"]}
        )
        noise = self.node("ShaderNodeTexWhiteNoise", {"Vector": root}).outputs["Color"]
        way = self.vector("NORMALIZE", self._turned(trodden["Direction"], self._to_world))
        way = self.vector(
            "MULTIPLY_ADD", self.vector("SUBTRACT", noise, (0.5,) * 3), (_DISORDER, _DISORDER, 0), way
        )
        way = self.vector("NORMALIZE", self.vector("SUBTRACT", way, self.vector("PROJECT", way, up)))
        angle = self.math("MULTIPLY", trodden["Amount"], self.given["Angle"])
        drop = self.scaled(up, self.math("SUBTRACT", self.math("COSINE", angle), 1))
        is_trodden = self.math(
            "MULTIPLY", self.math("GREATER_THAN", trodden["Amount"], 0), self.given["Selection"]
        )
        return self.vector("MULTIPLY_ADD", way, self.math("SINE", angle), drop), is_trodden, trodden["Height"]

    def _sheared(
        self, geometry: NodeSocket, selection: NodeSocket, lean: NodeSocket, base: NodeSocket
    ) -> NodeSocket:
        height = self.math(
            "MAXIMUM", self.math("SUBTRACT", self.parts(self._in_world(self._position))[2], base), 0
        )
        offset = self._turned(self.scaled(lean, height), self._to_object)
        return self.output("GeometryNodeSetPosition", {0: geometry, "Selection": selection, "Offset": offset})

    def _in_world(self, point: NodeSocket) -> NodeSocket:
        return self.output("FunctionNodeTransformPoint", {0: point, 1: self._to_world})

    def _turned(self, vector: object, matrix: NodeSocket) -> NodeSocket:
        return self.output("FunctionNodeTransformDirection", {0: vector, 1: matrix})
