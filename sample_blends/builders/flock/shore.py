"""The sea, its islands and the sky. Nothing near reaches the height at which the birds fly."""

import math
from itertools import pairwise
from random import Random
from typing import Any

import bpy
from mathutils import Vector, noise

from ..materials import add_node, linear_color, node_tree_of, plain_material, shader_of
from ..mesh_builder import MeshBuilder

# By the sine of the height above the horizon.
SKY = ((0.0, "FFB877"), (0.07, "FFD29A"), (0.2, "F0C9B4"), (0.42, "A9B4D6"), (0.8, "6483BF"))
CLOUD = "FFE0C2"
# From the tower: x and y, then radius and height.
SKERRIES = ((0, 0, 15, 3.2), (-13, -12, 10, 2.2), (17, -9, 6, 1.6), (-38, -30, 12, 2.4), (-60, 12, 7, 1.5))
# Degrees from +X and distance, then radius, height and haze.
HEADLANDS = (
    (292, 900, 330, 60, "near"),
    (205, 1000, 300, 50, "near"),
    (270, 2200, 750, 170, "far"),
    (222, 2600, 700, 130, "far"),
    (172, 2300, 800, 190, "far"),
)


def add_sea(collection: bpy.types.Collection) -> None:
    water = plain_material("Sea", "27405C", roughness=0.16)
    tree = node_tree_of(water)
    geometry, ripples, bump = (
        add_node(tree, f"ShaderNode{kind}", column)
        for kind, column in (("NewGeometry", 3), ("TexNoise", 2), ("Bump", 1))
    )
    ripples.inputs["Scale"].default_value, bump.inputs["Distance"].default_value = 0.45, 0.22
    tree.links.new(geometry.outputs["Position"], ripples.inputs["Vector"])
    tree.links.new(ripples.outputs["Fac"], bump.inputs["Height"])
    tree.links.new(bump.outputs["Normal"], shader_of(water).inputs["Normal"])
    builder = MeshBuilder()
    builder.face(
        builder.ring((5000 * x, 5000 * y, 0) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))), "sea"
    )
    builder.to_object("Sea", collection, {"sea": water})


def add_islands(collection: bpy.types.Collection, tower: Vector) -> None:
    builder = MeshBuilder()
    for x, y, radius, height in SKERRIES:
        _add_island(builder, tower + Vector((x, y, 0)), radius, height, "rock")
    for degrees, distance, radius, height, haze in HEADLANDS:
        angle = math.radians(degrees)
        _add_island(builder, distance * Vector((math.cos(angle), math.sin(angle), 0)), radius, height, haze)
    materials = {"rock": plain_material("Skerry", "5C5650")}
    for haze, color in (("near", "8A7590"), ("far", "C39C9C")):
        materials[haze] = plain_material(f"Headland, {haze}", color, glow=0.85)
        shader_of(materials[haze]).inputs["Base Color"].default_value = (0.04, 0.04, 0.04, 1)
    builder.to_object("Islands", collection, materials)


def _add_island(builder: MeshBuilder, middle: Vector, radius: float, height: float, material: str) -> None:
    random, rings, corners = Random(radius), [], 22
    for out, up in ((1, -0.1), (0.86, 0.25), (0.66, 0.5), (0.45, 0.8), (0.22, 0.95)):
        ring = []
        for corner in range(corners):
            way = Vector((math.cos(math.tau * corner / corners), math.sin(math.tau * corner / corners), 0))
            place = middle + way * radius * out * (random.uniform(0.9, 1) + 0.4 * noise.noise(middle + way))
            place.z = height * up * random.uniform(0.65, 1)
            ring.append(builder.vertex(place))
        rings.append(ring)
    for outer, inner in pairwise(rings):
        for corner in range(corners):
            builder.face((outer[corner - 1], outer[corner], inner[corner - 1]), material)
            builder.face((outer[corner], inner[corner], inner[corner - 1]), material)
    builder.fan(rings[-1], builder.vertex(middle + Vector((0, 0, height))), material)


def paint_sky(world: bpy.types.World) -> None:
    """A glow along the horizon, with streaks of cloud."""
    tree = node_tree_of(world)
    kinds = ("TexCoord", "SeparateXYZ", "ValToRGB", "Mapping", "TexNoise", "MapRange", "MixRGB")
    direction, parts, ramp, stretch, clouds, cover, mix = nodes = [
        add_node(tree, f"ShaderNode{kind}", column)
        for kind, column in zip(kinds, (5, 3, 2, 4, 3, 2, 1), strict=True)
    ]
    for node in nodes[3:6]:
        node.location.y += 400
    stops: Any = ramp.color_ramp.elements
    stops.remove(stops[1])
    for index, (place, color) in enumerate(SKY):
        (stops.new(place) if index else stops[0]).color = linear_color(color)
    stretch.inputs["Scale"].default_value = (0.4, 0.4, 4)
    clouds.inputs["Detail"].default_value = 4
    for socket, value in (("From Min", 0.5), ("From Max", 0.75), ("To Max", 0.7)):
        cover.inputs[socket].default_value = value
    mix.inputs["Color2"].default_value = linear_color(CLOUD)
    background = next(node for node in tree.nodes if node.type == "BACKGROUND")
    background.inputs["Strength"].default_value = 1.0
    for source, socket in (
        (direction.outputs["Generated"], parts.inputs[0]),
        (parts.outputs["Z"], ramp.inputs[0]),
        (ramp.outputs["Color"], mix.inputs["Color1"]),
        (direction.outputs["Generated"], stretch.inputs["Vector"]),
        (stretch.outputs[0], clouds.inputs["Vector"]),
        (clouds.outputs["Fac"], cover.inputs["Value"]),
        (cover.outputs[0], mix.inputs[0]),
        (mix.outputs[0], background.inputs["Color"]),
    ):
        tree.links.new(source, socket)
