"""The country's materials. All of them fade into the sky with distance."""

from collections.abc import Sequence
from typing import Any

import bpy

from ..materials import add_node, linear_color, node_tree_of, plain_material, shader_of

Materials = dict[str, bpy.types.Material]

HAZE_COLOR = "C9DCEA"
HAZE_DISTANCES = (40.0, 1100.0)
PAINTS = {
    "rock": "9C978D",
    "bark": "5E4632",
    "needles": "2F5A3C",
    "leaves": "5E8C3A",
    "pale leaves": "86A63F",
    "autumn leaves": "D59A35",
    "straw": "D2C070",
    "daisy": "F6F1E0",
    "buttercup": "F4CB3C",
    "mountain": "566B84",
    "snow": "F4F6FA",
}
GRASS = ("5A8538", "7C9E40", "A3AF4F", "C4B962")


def herd_materials() -> Materials:
    materials = {key: plain_material(f"Country {key}", color) for key, color in PAINTS.items()}
    materials["grass"] = _mottled("Country grass", GRASS)
    for material in materials.values():
        _add_haze(material)
    return materials


def _mottled(name: str, colors: Sequence[str]) -> bpy.types.Material:
    """The patches follow the world's position, so a tuft matches the ground that it grows on."""
    material = plain_material(name, colors[1], roughness=1.0)
    tree = node_tree_of(material)
    geometry, noise = add_node(tree, "ShaderNodeNewGeometry", 3), add_node(tree, "ShaderNodeTexNoise", 2)
    for socket, value in (("Scale", 0.045), ("Detail", 6), ("Roughness", 0.62)):
        noise.inputs[socket].default_value = value
    ramp = add_node(tree, "ShaderNodeValToRGB", 1)
    stops = ramp.color_ramp.elements
    stops.remove(stops[1])
    for index, color in enumerate(colors):
        stop = stops.new(1) if index else stops[0]
        stop.color, stop.position = linear_color(color), 0.34 + 0.34 * index / (len(colors) - 1)
    tree.links.new(geometry.outputs["Position"], noise.inputs["Vector"])
    tree.links.new(noise.outputs["Fac"], ramp.inputs[0])
    tree.links.new(ramp.outputs["Color"], shader_of(material).inputs["Base Color"])
    return material


def _add_haze(material: bpy.types.Material) -> None:
    """Mixing in a glow costs nothing, where a volume would take minutes."""
    tree = node_tree_of(material)
    camera, share, glow, mix = (
        add_node(tree, f"ShaderNode{kind}", column)
        for kind, column in (("CameraData", 2), ("MapRange", 1), ("Emission", 0), ("MixShader", -1))
    )
    for node in (camera, share, glow, mix):
        node.location.y += 300
    share.inputs["From Min"].default_value, share.inputs["From Max"].default_value = HAZE_DISTANCES
    share.inputs["To Max"].default_value = 0.62
    glow.inputs["Color"].default_value = linear_color(HAZE_COLOR)
    output = next(node for node in tree.nodes if node.type == "OUTPUT_MATERIAL")
    output.location.x = 600
    tree.links.new(camera.outputs["View Distance"], share.inputs["Value"])
    for source, socket in zip((share, shader_of(material), glow), mix.inputs, strict=True):
        tree.links.new(source.outputs[0], socket)
    tree.links.new(mix.outputs[0], output.inputs["Surface"])
    cycles: Any = material.cycles
    cycles.emission_sampling = "NONE"
