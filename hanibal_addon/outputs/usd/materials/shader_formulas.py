"""Evaluates simple shader nodes for one agent, since a UsdPreviewSurface has no such nodes."""

from collections.abc import Callable, Mapping, Sequence

import bpy
import numpy as np
from bpy.types import Node, NodeSocket, Object, ShaderNodeAttribute, ShaderNodeMix, ShaderNodeMixRGB

from .....sim_core.base.arrays import Floats
from ....blender import versions
from ....blender.stubs import not_none
from ....characters.variation import RANDOM_ATTRIBUTE
from ...recolouring.recipe import outfit_values, recoloured
from ...recolouring.shader_group import steps_of
from ...shader_nodes import Link, default_value, enabled_inputs, link_into

OBJECT_COLOUR = "hanibal_object_colour"  # stands for the Color of an Object Info node among attributes

AttributeValues = Mapping[str, float | Sequence[float]]  # the numbers and colours that a material can read

_BLENDS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "MIX": lambda _, b: b,
    "MULTIPLY": np.multiply,
    "ADD": np.add,
    "SUBTRACT": np.subtract,
}
_LUMINANCE = np.array([0.2126, 0.7152, 0.0722])
_RAMP_STEP = 1 / 256
_WORD_MASK = 0xFFFFFFFF


def attributes_of(obj: Object) -> dict[str, float | Sequence[float]]:
    """Returns what a material can read of an object: its colour, and custom numbers and colours."""
    attributes: dict[str, float | Sequence[float]] = {OBJECT_COLOUR: obj.color[:3]}
    for name, value in obj.items():
        if name == RANDOM_ATTRIBUTE or not name.startswith("hanibal"):
            if isinstance(value, int | float):
                attributes[name] = value
            elif hasattr(value, "typecode") and len(value) in (3, 4):
                attributes[name] = value.to_list()[:3]
    return attributes


def object_attribute(node: Node) -> str | None:
    """Returns the name of the agent's attribute that this node reads, or None if it reads none."""
    if node.type == "OBJECT_INFO" and node.outputs["Color"].is_linked:
        return OBJECT_COLOUR
    if isinstance(node, ShaderNodeAttribute) and node.attribute_type != "GEOMETRY":
        return node.attribute_name
    return None


def blend_type(node: Node) -> str | None:
    """Returns the blending mode of a node that mixes colours, or None for any other node."""
    if isinstance(node, ShaderNodeMixRGB) or (isinstance(node, ShaderNodeMix) and node.data_type == "RGBA"):
        return node.blend_type
    return None


class ShaderFormula:
    """The nodes that feed a socket.

    It `is_supported` if they are only attributes, constants, white noise, colour ramps, mixes and recolours.
    """

    def __init__(self, socket: NodeSocket) -> None:
        self.is_supported, self.attributes = True, set[str]()
        # Blender searches all of a tree's links for those of a socket.
        self._socket, self._links = socket, dict[NodeSocket, Link | None]()
        self._trace(socket)

    def value(self, attributes: AttributeValues) -> Floats:
        """Returns the colour or the number that the socket gets, for an agent with these attributes."""
        value = self._evaluate(self._socket, attributes)
        return value if self._socket.type == "RGBA" else np.array(value[0])

    def _trace(self, socket: NodeSocket) -> None:
        """Records the links and the attributes upstream of a socket, and whether they can be evaluated."""
        link = self._links[socket] = link_into(socket)
        if link is None:
            return
        node, output = link.from_node, link.from_socket.name
        is_mix = blend_type(node) in _BLENDS or steps_of(node)
        if (name := object_attribute(node)) and (name != OBJECT_COLOUR or output == "Color"):
            self.attributes.add(name)
        elif is_mix or node.type == "VALTORGB" or (node.type, output) == ("TEX_WHITE_NOISE", "Value"):
            for upstream in enabled_inputs(node):
                self._trace(upstream)
        elif node.type not in ("VALUE", "RGB"):
            self.is_supported = False
        self.is_supported &= output != "Alpha" and not node.mute

    def _evaluate(self, socket: NodeSocket, attributes: AttributeValues) -> Floats:
        """Returns the value that a socket gets, as three channels. A number comes as three equal ones."""
        link = self._links[socket]
        if link is None:
            return _as_rgb(default_value(socket))
        node, output = link
        inputs = [(upstream, self._evaluate(upstream, attributes)) for upstream in enabled_inputs(node)]
        if isinstance(node, bpy.types.ShaderNodeValToRGB):
            value = _as_rgb(_ramp_colour(not_none(node.color_ramp), inputs[0][1][0]))
        elif isinstance(node, bpy.types.ShaderNodeTexWhiteNoise):
            parts = {upstream.name: values for upstream, values in inputs}
            size = int(node.noise_dimensions[0])
            value = _as_rgb(_white_noise([*parts.get("Vector", [])[:size], *parts.get("W", [])[:1]]))
        elif isinstance(node, ShaderNodeMix | ShaderNodeMixRGB):
            factor, first, second = (values for _, values in inputs)
            value = first + factor.clip(0, 1) * (_BLENDS[node.blend_type](first, second) - first)
            is_clamped = node.clamp_result if isinstance(node, ShaderNodeMix) else node.use_clamp
            value = value.clip(0, 1) if is_clamped else value
        elif steps := steps_of(node):
            colour, random = (values for _, values in inputs)
            value = recoloured(colour[None], steps, outfit_values(steps, random[0]))[0]
        elif name := object_attribute(node):
            value = _as_rgb(attributes.get(name, 0))
            for _ in range(versions.ATTRIBUTE_AVERAGINGS if output.type == "VALUE" else 0):
                value = _as_rgb(_mean(value))
        else:
            value = _as_rgb(default_value(output))
        if "VALUE" not in (socket.type, output.type) or not np.ptp(value):
            return value
        return _as_rgb(value @ _LUMINANCE if output.type == "RGBA" else _mean(value))


def _ramp_colour(ramp: bpy.types.ColorRamp, factor: float) -> Sequence[float]:
    """Returns a ramp's colour as Cycles does, which reads a constant ramp from a table."""
    return ramp.evaluate(factor // _RAMP_STEP * _RAMP_STEP if ramp.interpolation == "CONSTANT" else factor)[:]


def _as_rgb(value: float | Sequence[float]) -> Floats:
    """Returns three channels: a number repeated, or a colour without its alpha."""
    return np.resize(np.array(value, float), 3)


def _mean(values: Floats) -> float:
    """Returns the mean, rounded as in Cycles even for equal numbers: white noise tells the last bit apart."""
    x, y, z = values.astype(np.float32)
    return float((x + y + z) * np.float32(1 / 3))


def _white_noise(coordinates: list[float]) -> float:
    """Returns the value of Blender's White Noise node: Jenkins's lookup3 hash of the coordinates' bits."""
    words = np.array(coordinates, np.float32).view(np.uint32).tolist()
    state = [(0xDEADBEEF + 4 * len(words) + 13 + word) & _WORD_MASK for word in [*words, 0, 0][:3]]
    if len(words) == 4:
        for step, bits in enumerate((4, 6, 8, 16, 19, 4)):
            a, b, c = step % 3, (step + 1) % 3, (step + 2) % 3
            state[a] = ((state[a] - state[c]) & _WORD_MASK) ^ _rotate_bits_left(state[c], bits)
            state[c] = (state[c] + state[b]) & _WORD_MASK
        state[0] = (state[0] + words[3]) & _WORD_MASK
    for step, bits in enumerate((14, 11, 25, 16, 4, 14, 24)):
        target, other = (step + 2) % 3, (step + 1) % 3
        state[target] = ((state[target] ^ state[other]) - _rotate_bits_left(state[other], bits)) & _WORD_MASK
    return state[2] / _WORD_MASK


def _rotate_bits_left(word: int, bits: int) -> int:
    return (word << bits | word >> 32 - bits) & _WORD_MASK
