"""Builds the built-in escalator's mesh, and the stock geometry nodes that move its steps.

The nodes read all that they need from the mesh's attributes, so every escalator shares them.
"""

import math
from typing import Any, cast

import bpy
import numpy as np
from bpy.types import Material, Mesh, NodeSocket, NodeTree, Object

from ....sim_core.base.arrays import Floats, Ints, group_equal_rows
from ....sim_core.scene.moving_ground import STEP_DEPTH, TREAD_AHEAD, Escalator
from ...blender.node_builder import Inputs, NodeBuilder
from ...blender.units import transform_points
from ...blender.versions import shader_tree
from ...properties.environment import mark_ends
from .model_shape import Paint, frame_quads, step_quads

_MARK = "hanibal_escalator"  # on the node group and the materials
# The colour and its alpha, how metallic and how rough it is, and its glow.
_PAINTS = {
    Paint.STEEL: ((0.56, 0.58, 0.6, 1), 0.6, 0.38, 0),
    Paint.TREAD: ((0.17, 0.175, 0.185, 1), 0.3, 0.5, 0),
    Paint.GROOVE: ((0.1, 0.103, 0.11, 1), 0.3, 0.6, 0),
    Paint.EDGE: ((0.9, 0.62, 0.03, 1), 0, 0.5, 0),
    Paint.RUBBER: ((0.012, 0.012, 0.014, 1), 0, 0.35, 0),
    Paint.GLASS: ((0.55, 0.78, 0.78, 0.22), 0, 0.08, 0),
    Paint.GO: ((0.02, 0.8, 0.2, 1), 0, 0.5, 2),
    Paint.STOP: ((0.9, 0.02, 0.01, 1), 0, 0.5, 2),
}


def new_model(name: str, ends: Floats) -> Object:
    """Returns an unlinked object with the materials and the nodes, whose mesh has only these ends so far."""
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(ends.tolist(), [], [])
    mark_ends(mesh)
    for paint in Paint:
        mesh.materials.append(_material(paint))
    obj = bpy.data.objects.new(name, mesh)
    cast(bpy.types.NodesModifier, obj.modifiers.new("Moving steps", "NODES")).node_group = _step_nodes()
    return obj


def build_model(mesh: Mesh, ends: Floats, escalator: Escalator, to_local: Floats) -> None:
    """Replaces a mesh's geometry. `to_local` takes the space of model_shape.py to that of the mesh."""
    frame, step = frame_quads(escalator), step_quads(escalator)
    first, last = escalator.plate, escalator.length - escalator.plate
    count = math.ceil((last - first) / STEP_DEPTH) + 1
    (still, still_faces), (moving, moving_faces) = _welded(frame.corners), _welded(step.corners)
    offsets = 2 + len(still) + len(moving) * np.arange(count)
    faces = np.concatenate([2 + still_faces, *(offset + moving_faces for offset in offsets)])
    moving, stations = np.tile(moving, (count, 1)), np.repeat(np.arange(count) * STEP_DEPTH, len(moving))
    lowest, loop = first - TREAD_AHEAD, count * STEP_DEPTH
    stations = (stations - lowest) % loop + lowest
    anchors = transform_points(moving * [0, 1, 1], to_local)
    along, up = to_local[:3, 0], to_local[:3, 2]
    at_rest = anchors + np.outer((stations + moving[:, 0]).clip(first, last), along)
    at_rest += np.outer(escalator.heights(stations) - escalator.entry[2], up)
    mesh.clear_geometry()
    mesh.from_pydata(
        np.vstack([ends, transform_points(still, to_local), at_rest]).tolist(), [], faces.tolist()
    )
    paints = np.concatenate([frame.paint, np.tile(step.paint, count)])
    mesh.polygons.foreach_set("material_index", paints.astype(np.int32))
    mesh.polygons.foreach_set("use_smooth", paints == Paint.RUBBER)
    mark_ends(mesh)
    vectors: dict[str, Floats | tuple[float, ...]] = {
        "anchor": anchors,
        "along": along,
        "up": up * escalator.grade,
        "step": np.column_stack([stations - lowest, moving[:, 0], np.full(len(moving), lowest)]),
        "loop": (loop, first, last),
        "incline": (*escalator.incline, escalator.curve),
        "speed": (escalator.level_speed, 0, 0),
    }
    for name, values in vectors.items():
        column = np.zeros((len(mesh.vertices), 3), np.float32)
        column[-len(moving) :] = values
        attribute: Any = mesh.attributes.new(f"hanibal_{name}", "FLOAT_VECTOR", "POINT")
        attribute.data.foreach_set("vector", column.ravel())
    mesh.update()


def _welded(corners: Floats) -> tuple[Floats, Ints]:
    """Returns the distinct points among the corners of quads, and the quads as their indices."""
    firsts, groups = group_equal_rows(corners.reshape(-1, 3).round(5))
    faces = groups.reshape(-1, 4)
    return corners.reshape(-1, 3)[firsts], faces


def _step_nodes() -> NodeTree:
    """Returns the node group that puts each step where `Escalator.heights` and the time say."""
    for group in bpy.data.node_groups:
        if group.get(_MARK) and not group.library:
            return group
    nodes = NodeBuilder("Escalator steps", [])
    nodes.group[_MARK] = True

    def vector(name: str) -> NodeSocket:
        return nodes.attribute(f"hanibal_{name}", "FLOAT_VECTOR")

    def parts(name: str) -> list[NodeSocket]:
        return list(nodes.node("ShaderNodeSeparateXYZ", {0: vector(name)}).outputs)

    def moved(point: NodeSocket, axis: str, metres: NodeSocket) -> NodeSocket:
        return nodes.output(
            "ShaderNodeVectorMath", {0: vector(axis), 1: metres, 2: point}, operation="MULTIPLY_ADD"
        )

    (start, offset, lowest), (loop, first, last), (foot, head, curve) = map(
        parts, ("step", "loop", "incline")
    )
    travel = nodes.math("MULTIPLY_ADD", nodes.output("GeometryNodeInputSceneTime"), parts("speed")[0], start)
    station = nodes.math("ADD", nodes.math("FLOORED_MODULO", travel, loop), lowest)
    beyond = (
        nodes.math("SMOOTH_MAX", nodes.math("SUBTRACT", station, bend), 0, curve) for bend in (foot, head)
    )
    # What has gone under a plate is squeezed flat there.
    shown = nodes.output("ShaderNodeClamp", {0: nodes.math("ADD", station, offset), 1: first, 2: last})
    position = moved(moved(vector("anchor"), "along", shown), "up", nodes.math("SUBTRACT", *beyond))
    inputs: Inputs = {"Geometry": nodes.output("NodeGroupInput"), "Selection": loop, "Position": position}
    nodes.node("NodeGroupOutput", {0: nodes.output("GeometryNodeSetPosition", inputs)})
    return nodes.group


def _material(paint: Paint) -> Material:
    for material in bpy.data.materials:
        if material.get(_MARK) == paint.name and not material.library:
            return material
    colour, metallic, roughness, glow = _PAINTS[paint]
    new: Any = bpy.data.materials.new(f"Escalator {paint.name.lower()}")
    new[_MARK], new.diffuse_color = paint.name, colour
    shader: Any = next(node for node in shader_tree(new).nodes if node.type == "BSDF_PRINCIPLED")
    values = {"Base Color": colour, "Alpha": colour[3], "Metallic": metallic, "Roughness": roughness}
    for name, value in (values | {"Emission Color": colour, "Emission Strength": glow}).items():
        shader.inputs[name].default_value = value
    return new
