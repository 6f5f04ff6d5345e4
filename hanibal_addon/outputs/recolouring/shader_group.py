"""The node group that recolours a material. It computes what `recipe.recoloured` does."""

import math
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Node, NodeSocket, NodeTree

from ...blender.bake_marks import mark_baked
from ...blender.node_builder import NodeWriter
from ...blender.stubs import not_none
from ...characters.variation import OUTFITS
from .recipe import BLACK_LEVEL, FADE, SHADE_WEIGHT, Step, steps_from_text, steps_to_text, tint_and_shade

_STEPS = "hanibal_recolour"  # the group's custom property, from which a USD export reads its steps


def steps_of(node: Node) -> list[Step] | None:
    """Returns the steps of a node that recolours, or None for any other node."""
    group = getattr(node, "node_tree", None)
    return steps_from_text(group[_STEPS]) if group and _STEPS in group and not node.mute else None


def new_group(steps: Sequence[Step], created: list[ID]) -> NodeTree:
    """Returns a group that takes a colour and an agent's random number, and gives the agent's colour."""
    created.append(group := bpy.data.node_groups.new(".Hanibal recolour", "ShaderNodeTree"))
    mark_baked(group)
    group[_STEPS] = steps_to_text(steps)
    interface, tree = not_none(group.interface), NodeWriter(group)
    interface.new_socket("Color", in_out="INPUT", socket_type="NodeSocketColor")
    interface.new_socket("Random", in_out="INPUT", socket_type="NodeSocketFloat")
    interface.new_socket("Color", in_out="OUTPUT", socket_type="NodeSocketColor")
    colour, random = tree.node("NodeGroupInput").outputs[:2]
    # Renderers read a ramp from a table, which is exact only away from its stops.
    outfit = tree.math("ADD", tree.math("SNAP", random, 1 / OUTFITS), 0.5 / OUTFITS)
    result = colour
    for step in steps:
        changed = _changed(tree, colour, step, _ramp(tree, outfit, step.values))
        share = 1.0 if step.tolerance is None else _share(tree, colour, step.reference, step.tolerance)
        result = tree.output(
            "ShaderNodeMix", {0: share, 1: result, 2: changed}, data_type="RGBA", clamp_result=True
        )
    tree.node("NodeGroupOutput", {0: result})
    return group


def _ramp(tree: NodeWriter, outfit: NodeSocket, values: list[list[float]]) -> NodeSocket:
    node = tree.node("ShaderNodeValToRGB", {0: outfit})
    ramp: Any = node.color_ramp
    ramp.interpolation = "CONSTANT"
    ramp.elements.remove(ramp.elements[1])
    for number, value in enumerate(values):
        (ramp.elements.new(number / OUTFITS) if number else ramp.elements[0]).color = (*value, 1)
    return node.outputs["Color"]


def _changed(tree: NodeWriter, colour: NodeSocket, step: Step, value: NodeSocket) -> NodeSocket:
    if step.is_palette:
        lifted = tree.math("ADD", _brightest(tree, colour), BLACK_LEVEL)
        return _vector_math(
            tree, "MULTIPLY", value, tree.math("DIVIDE", lifted, max(step.reference) + BLACK_LEVEL)
        )
    hue, brightness, _ = tree.node("ShaderNodeSeparateColor", {0: value}).outputs
    return tree.output("ShaderNodeHueSaturation", {"Hue": hue, "Value": brightness, "Color": colour})


def _share(tree: NodeWriter, colour: NodeSocket, reference: list[float], tolerance: float) -> NodeSocket:
    """Returns 1 for a colour within the tolerance of the reference, fading to 0 just beyond it."""
    tint, shade = tint_and_shade(np.array(reference))
    seen = tree.output("ShaderNodeGamma", {0: _vector_math(tree, "ADD", colour, (BLACK_LEVEL,) * 3), 1: 0.5})
    brightest = _brightest(tree, seen)
    tints = _vector_math(tree, "DISTANCE", _vector_math(tree, "DIVIDE", seen, brightest), tuple(tint))
    shades = tree.math("MULTIPLY_ADD", tree.math("LOGARITHM", brightest, math.e), SHADE_WEIGHT, -float(shade))
    distance = _vector_math(tree, "LENGTH", tree.output("ShaderNodeCombineXYZ", {0: tints, 1: shades}))
    return tree.output("ShaderNodeMapRange", {0: distance, 1: tolerance, 2: FADE * tolerance, 3: 1, 4: 0})


def _brightest(tree: NodeWriter, colour: NodeSocket) -> NodeSocket:
    return tree.node("ShaderNodeSeparateColor", {0: colour}, mode="HSV").outputs[2]


def _vector_math(tree: NodeWriter, operation: str, *operands: object) -> NodeSocket:
    return tree.output("ShaderNodeVectorMath", dict(enumerate(operands)), operation=operation)
