"""Untextured materials that look right both in the viewport and in a render."""

import zlib
from collections.abc import Sequence
from typing import Any

import bpy


def linear_color(srgb_hex: str) -> tuple[float, float, float, float]:
    """Convert "RRGGBB", as a colour picker shows it, to Blender's linear RGBA."""
    channels = (byte / 255 for byte in bytes.fromhex(srgb_hex))
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
    return red, green, blue, 1.0


def node_tree_of(owner: Any) -> Any:
    """Return the shader tree of a new material or world. Before Blender 5 it has to be asked for."""
    if owner.node_tree is None:
        owner.use_nodes = True
    return owner.node_tree


def add_node(tree: Any, kind: str, column: int) -> Any:
    """Add a node `column` places to the left of the shader, so that the tree reads well when opened."""
    node = tree.nodes.new(kind)
    node.location = (-300 * column, 300)
    return node


def shader_of(material: bpy.types.Material) -> Any:
    return next(node for node in node_tree_of(material).nodes if node.type == "BSDF_PRINCIPLED")


def plain_material(name: str, color: str, roughness: float = 0.85, glow: float = 0.0) -> bpy.types.Material:
    """Return the material of this name, made in one colour if the file does not have it yet."""
    if name in bpy.data.materials:
        return bpy.data.materials[name]
    material = bpy.data.materials.new(name)
    material.diffuse_color = linear_color(color)
    material.roughness = roughness
    inputs = shader_of(material).inputs
    inputs["Base Color"].default_value = linear_color(color)
    inputs["Roughness"].default_value = roughness
    inputs["Specular IOR Level"].default_value = 0.5 if roughness < 0.5 else 0.15
    if glow:
        inputs["Emission Color"].default_value = linear_color(color)
        inputs["Emission Strength"].default_value = glow
        # Sampling every lit window as a lamp would cost time and add noise.
        cycles: Any = material.cycles
        cycles.emission_sampling = "NONE"
    return material


def palette_material(
    name: str, colors: Sequence[str], roughness: float = 0.85, draw: str | None = None
) -> bpy.types.Material:
    """Return a material that gives each baked agent one of `colors`. The viewport shows the first.

    Palettes of one length that name the same `draw` give an agent the same place in each.
    """
    if name in bpy.data.materials:
        return bpy.data.materials[name]
    material = plain_material(name, colors[0], roughness)
    tree = node_tree_of(material)
    # Unlike Object Info's Random, this is the same on all of an agent's parts, whatever they are called.
    random = add_node(tree, "ShaderNodeAttribute", 3)
    random.attribute_type, random.attribute_name = "OBJECT", "hanibal_random"

    # An agent has one random number. Hashing it with the name keeps a red top from implying red hair.
    noise = add_node(tree, "ShaderNodeTexWhiteNoise", 2)
    noise.noise_dimensions = "4D"
    salt = add_node(tree, "ShaderNodeValue", 3)
    salt.location.y -= 220
    salt.outputs[0].default_value = zlib.crc32((draw or name).encode()) % 1000

    ramp = add_node(tree, "ShaderNodeValToRGB", 1)
    ramp.color_ramp.interpolation = "CONSTANT"
    stops = ramp.color_ramp.elements
    stops.remove(stops[1])
    for index, color in enumerate(colors):
        stop = stops.new(index / len(colors)) if index else stops[0]
        stop.color = linear_color(color)

    tree.links.new(salt.outputs[0], noise.inputs["Vector"])
    tree.links.new(random.outputs["Fac"], noise.inputs["W"])
    tree.links.new(noise.outputs["Value"], ramp.inputs[0])
    tree.links.new(ramp.outputs["Color"], shader_of(material).inputs["Base Color"])
    return material


def slab_material(name: str, colors: tuple[str, str, str], size: tuple[float, float]) -> bpy.types.Material:
    """Return level slabs of this size, whose shade lies between two colours, with joints in the third."""
    if name in bpy.data.materials:
        return bpy.data.materials[name]
    material = plain_material(name, colors[0])
    tree = node_tree_of(material)
    geometry = add_node(tree, "ShaderNodeNewGeometry", 2)
    slabs = add_node(tree, "ShaderNodeTexBrick", 1)
    for socket, color in zip(("Color1", "Color2", "Mortar"), colors, strict=True):
        slabs.inputs[socket].default_value = linear_color(color)
    slabs.inputs["Scale"].default_value = 1
    slabs.inputs["Mortar Size"].default_value = 0.009
    slabs.inputs["Brick Width"].default_value, slabs.inputs["Row Height"].default_value = size
    tree.links.new(geometry.outputs["Position"], slabs.inputs["Vector"])
    tree.links.new(slabs.outputs["Color"], shader_of(material).inputs["Base Color"])
    return material
