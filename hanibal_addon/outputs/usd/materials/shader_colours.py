"""Works out the colour that shader nodes give an agent, since a UsdPreviewSurface has no such nodes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .....sim_core.base.arrays import Floats
from ....blender import versions
from ....characters.variation import RANDOM_ATTRIBUTE

OBJECT_COLOUR = "hanibal_object_colour"  # stands for the Color of an Object Info node among attributes

_BLENDS: dict[str, Any] = {
    "MIX": lambda _, b: b,
    "MULTIPLY": np.multiply,
    "ADD": np.add,
    "SUBTRACT": np.subtract,
}
_LUMINANCE = np.array([0.2126, 0.7152, 0.0722])
_RAMP_STEP = 1 / 256
_WORD = 0xFFFFFFFF


def attributes_of(obj: Any) -> dict[str, Any]:
    """Returns what a material can read of an object: its colour, and custom numbers and colours."""
    found: dict[str, Any] = {OBJECT_COLOUR: obj.color[:3]}
    for name, value in obj.items():
        if name == RANDOM_ATTRIBUTE or not name.startswith("hanibal"):
            if isinstance(value, int | float):
                found[name] = value
            elif hasattr(value, "typecode") and len(value) in (3, 4):
                found[name] = value.to_list()[:3]
    return found


def link_into(socket: Any) -> Any:
    """The link that feeds it, past any reroutes; or None."""
    link = next((link for link in socket.links if link.is_valid and not link.is_muted), None)
    return link_into(link.from_node.inputs[0]) if link and link.from_node.type == "REROUTE" else link


def object_attribute(node: Any) -> str | None:
    """The name of the agent's attribute that this node reads, if it reads one."""
    if node.type == "OBJECT_INFO" and node.outputs["Color"].is_linked:
        return OBJECT_COLOUR
    return node.attribute_name if node.type == "ATTRIBUTE" and node.attribute_type != "GEOMETRY" else None


def mix_inputs(node: Any) -> list[Any]:
    """Returns the factor and the two colours of a node that mixes colours. Any other node has none."""
    is_mix = node.type == "MIX_RGB" or (node.type == "MIX" and node.data_type == "RGBA")
    return [each for each in node.inputs if each.enabled] if is_mix else []


class Formula:
    """What feeds a socket, if that is only attributes, constants, white noise, colour ramps and mixes."""

    def __init__(self, socket: Any) -> None:
        self.is_known, self.attributes = True, set[str]()
        # Blender searches all of a tree's links for those of a socket.
        self._socket, self._links = socket, dict[Any, Any]()
        self._follow(socket)

    def value(self, attributes: Mapping[str, Any]) -> Floats:
        """Returns the colour or the number that the socket gets, for an agent with these attributes."""
        value = self._value(self._socket, attributes)
        return value if self._socket.type == "RGBA" else np.array(value[0])

    def _follow(self, socket: Any) -> None:
        link = self._links[socket] = link_into(socket)
        if link is None:
            return
        node, output = link.from_node, link.from_socket.name
        is_mix = mix_inputs(node) and node.blend_type in _BLENDS
        if (name := object_attribute(node)) and (name != OBJECT_COLOUR or output == "Color"):
            self.attributes.add(name)
        elif is_mix or node.type == "VALTORGB" or (node.type, output) == ("TEX_WHITE_NOISE", "Value"):
            for each in node.inputs:
                if each.enabled:
                    self._follow(each)
        elif node.type not in ("VALUE", "RGB"):
            self.is_known = False
        self.is_known &= output != "Alpha" and not node.mute

    def _value(self, socket: Any, attributes: Mapping[str, Any]) -> Floats:
        """A number comes as three equal ones."""
        link = self._links[socket]
        if link is None:
            return _triple(socket.default_value)
        node, output = link.from_node, link.from_socket
        inputs = [(each, self._value(each, attributes)) for each in node.inputs if each.enabled]
        if node.type == "VALTORGB":
            value = _triple(_ramp_colour(node.color_ramp, inputs[0][1][0]))
        elif node.type == "TEX_WHITE_NOISE":
            parts = {each.name: values for each, values in inputs}
            size = int(node.noise_dimensions[0])
            value = _triple(_white_noise([*parts.get("Vector", [])[:size], *parts.get("W", [])[:1]]))
        elif node.type in ("MIX", "MIX_RGB"):
            factor, first, second = (values for _, values in inputs)
            value = first + factor.clip(0, 1) * (_BLENDS[node.blend_type](first, second) - first)
            is_clamped = node.clamp_result if node.type == "MIX" else node.use_clamp
            value = value.clip(0, 1) if is_clamped else value
        elif name := object_attribute(node):
            value = _triple(attributes.get(name, 0))
            for _ in range(versions.ATTRIBUTE_AVERAGINGS if output.type == "VALUE" else 0):
                value = _triple(_mean(value))
        else:
            value = _triple(output.default_value)
        if "VALUE" not in (socket.type, output.type) or not np.ptp(value):
            return value
        return _triple(value @ _LUMINANCE if output.type == "RGBA" else _mean(value))


def _ramp_colour(ramp: Any, factor: float) -> Any:
    """As in Cycles, which reads a constant ramp from a table."""
    return ramp.evaluate(factor // _RAMP_STEP * _RAMP_STEP if ramp.interpolation == "CONSTANT" else factor)


def _triple(value: Any) -> Floats:
    return np.resize(np.array(value, float), 3)


def _mean(values: Floats) -> float:
    """Rounded as in Cycles, even of three equal numbers: white noise tells the last bit apart."""
    x, y, z = values.astype(np.float32)
    return float((x + y + z) * np.float32(1 / 3))


def _white_noise(coordinates: list[float]) -> float:
    """As Blender's: Jenkins's lookup3 hash of their bits."""
    words = np.array(coordinates, np.float32).view(np.uint32).tolist()
    state = [(0xDEADBEEF + 4 * len(words) + 13 + word) & _WORD for word in [*words, 0, 0][:3]]
    if len(words) == 4:
        for step, bits in enumerate((4, 6, 8, 16, 19, 4)):
            a, b, c = step % 3, (step + 1) % 3, (step + 2) % 3
            state[a] = ((state[a] - state[c]) & _WORD) ^ _rotated(state[c], bits)
            state[c] = (state[c] + state[b]) & _WORD
        state[0] = (state[0] + words[3]) & _WORD
    for step, bits in enumerate((14, 11, 25, 16, 4, 14, 24)):
        own, other = (step + 2) % 3, (step + 1) % 3
        state[own] = ((state[own] ^ state[other]) - _rotated(state[other], bits)) & _WORD
    return state[2] / _WORD


def _rotated(word: int, bits: int) -> int:
    return (word << bits | word >> 32 - bits) & _WORD
