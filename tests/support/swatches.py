"""Exhibits for the gallery that differ in their materials."""

import tempfile
from pathlib import Path

import bpy
import numpy as np

from .gallery import BLUE, GREEN, RED, checks, coordinates, sheet
from .pictures import coloured_by, feed, material_of, node

_FOLDER = tempfile.TemporaryDirectory()


def quarters(name="Quarters"):
    """A packed image: orange, teal, purple, and a transparent yellow."""
    image = bpy.data.images.new(name, 16, 16, alpha=True)
    colours = np.float32([[(0.9, 0.5, 0.1, 1), (0.1, 0.6, 0.6, 1)], [(0.5, 0.1, 0.7, 1), (0.8, 0.8, 0.1, 0)]])
    image.pixels.foreach_set(colours.repeat(8, axis=0).repeat(8, axis=1).ravel())
    image.pack()
    return image


def texture(tree, vector=None, image=None):
    return node(tree, "ShaderNodeTexImage", {"Vector": vector} if vector else {}, image=image or quarters())


def multiplied(tree, first, second):
    """As the glTF importer joins a texture and its factor."""
    return node(tree, "ShaderNodeMix", {0: 1, 6: first, 7: second}, data_type="RGBA", blend_type="MULTIPLY")[
        2
    ]


def packed_image(rig):
    return [sheet(rig, coloured_by(lambda tree: texture(tree)["Color"]))]


def generated_image(rig):
    image = bpy.data.images.new("Green", 8, 8)
    image.generated_color = GREEN
    return [sheet(rig, coloured_by(lambda tree: texture(tree, image=image)["Color"]))]


def tiled_image(rig):
    for number, colour in ((1001, RED), (1002, BLUE)):
        tile = bpy.data.images.new("Tile", 8, 8)
        tile.generated_color = colour
        tile.save(filepath=str(Path(_FOLDER.name) / f"skin.{number}.png"))
    image = bpy.data.images.load(str(Path(_FOLDER.name) / "skin.1001.png"))
    image.source = "TILED"
    image.tiles.new(1002)
    skin = sheet(rig, coloured_by(lambda tree: texture(tree, image=image)["Color"]))
    for corner in skin.data.uv_layers[0].uv:
        corner.vector.x *= 2
    return [skin]


def mix_node(rig):
    return [sheet(rig, coloured_by(lambda tree: multiplied(tree, texture(tree)["Color"], (0.3, 1, 0.5, 1))))]


def mapping_node(rig):
    def tiled(tree):
        mapping = node(tree, "ShaderNodeMapping", {0: coordinates(tree, "UV"), "Scale": (2, 1, 1)})
        return texture(tree, mapping[0])["Color"]

    return [sheet(rig, coloured_by(tiled))]


def named_uv_map(rig):
    def by_name(tree):
        return texture(tree, node(tree, "ShaderNodeUVMap", uv_map="map1")[0])["Color"]

    return [sheet(rig, coloured_by(by_name), "map1")]


def texture_on_a_second_uv_map(rig):
    def by_name(tree):
        return texture(tree, node(tree, "ShaderNodeUVMap", uv_map="Second")[0])["Color"]

    skin = sheet(rig, coloured_by(by_name))
    first = np.array([each.vector[:] for each in skin.data.uv_layers[0].uv])
    skin.data.uv_layers.new(name="Second").uv.foreach_set("vector", 1 - first.ravel())
    return [skin]


def linked_alpha(rig):
    return [
        sheet(rig, material_of(lambda tree: dict(zip(("Base Color", "Alpha"), texture(tree), strict=True))))
    ]


def linked_emission(rig):
    def glowing(tree):
        return {"Base Color": (0, 0, 0, 1), "Emission Color": texture(tree)["Color"], "Emission Strength": 1}

    return [sheet(rig, material_of(glowing))]


def output_for_cycles(rig):
    material = material_of(lambda _: {"Base Color": RED})
    tree = material.node_tree
    tree.nodes["Material Output"].target = "EEVEE"
    shader = node(tree, "ShaderNodeBsdfPrincipled", {"Base Color": texture(tree)["Color"]})[0]
    node(tree, "ShaderNodeOutputMaterial", {0: shader}, target="CYCLES")
    return [sheet(rig, material)]


def _grouped(tree, kind, output_for):
    group = bpy.data.node_groups.new("Group", "ShaderNodeTree")
    group.interface.new_socket("Result", in_out="OUTPUT", socket_type=kind)
    node(group, "NodeGroupOutput", {0: output_for(group)})
    return node(tree, "ShaderNodeGroup", node_tree=group)[0]


def texture_in_a_group(rig):
    def grouped(tree):
        return _grouped(tree, "NodeSocketColor", lambda group: texture(group)["Color"])

    return [sheet(rig, coloured_by(grouped))]


def shader_in_a_group(rig):
    def shader(group):
        return node(group, "ShaderNodeBsdfPrincipled", {"Base Color": texture(group)["Color"]})[0]

    material = material_of(lambda _: {})
    tree = material.node_tree
    feed(tree.nodes["Material Output"], {0: _grouped(tree, "NodeSocketShader", shader)})
    return [sheet(rig, material)]


def procedural_alpha(rig):
    def holed(tree):
        return {"Base Color": checks(tree), "Alpha": node(tree, "ShaderNodeTexGradient")["Fac"]}

    return [sheet(rig, material_of(holed))]
