"""Trees, rocks and grass. Each model stands on its origin and reaches below it, to sit on any slope."""

import math
from collections.abc import Mapping
from itertools import pairwise
from random import Random
from typing import Any

import bpy
from mathutils import Vector, noise

from ..mesh_builder import MeshBuilder
from ..scene_files import Entry
from .hills import COLUMNS, CORNER, ROWS, SPACING, height
from .palette import Materials

LEAVES = ("leaves", "pale leaves", "leaves", "autumn leaves")
# A horse's head reaches past its radius, so a model keeps this far inside its obstacle.
MARGIN = 0.3
WOOD_TRIES = 1500


def build_obstacle_models(
    collection: bpy.types.Collection, materials: Materials, obstacles: Mapping[str, Entry]
) -> dict[str, bpy.types.Object]:
    """Make a tree or a rock for each obstacle, by how its name begins."""
    models = {}
    for index, (name, obstacle) in enumerate(obstacles.items()):
        builder, random, radius = MeshBuilder(), Random(name), obstacle["radius"] - MARGIN
        if name.startswith("Tree"):
            _add_broadleaf(builder, random, radius, LEAVES[index % len(LEAVES)])
        else:
            _add_rocks(builder, random, radius)
        models[name] = builder.to_object(f"{name} model", collection, materials)
        models[name].location = (*obstacle["center"], height(*obstacle["center"]))
    return models


def add_woods(collection: bpy.types.Collection, materials: Materials) -> None:
    """Copses to the north and the west of the pasture. Their trees share a few meshes."""
    random, kinds = Random(1), []
    for leaves in ("needles", "needles", "needles", *LEAVES[1:]):
        builder = MeshBuilder()
        if leaves == "needles":
            _add_fir(builder, random)
        else:
            _add_broadleaf(builder, random, 0.4, leaves)
        kinds.append(builder.to_object("Wood", collection, materials))
    for _ in range(WOOD_TRIES):
        angle, distance = math.radians(random.uniform(40, 200)), 45 + 300 * random.random() ** 1.6
        x, y = distance * math.cos(angle), distance * math.sin(angle)
        on_pasture = (
            x > CORNER[0] - 2 and y < CORNER[1] + SPACING * ROWS and x < CORNER[0] + SPACING * COLUMNS
        )
        if not on_pasture and noise.noise(Vector((x / 45, y / 45, 2.3))) > 0.16:
            tree = random.choice(kinds).copy()
            tree.location, tree.rotation_euler.z = (x, y, height(x, y) - 0.3), random.uniform(0, math.tau)
            tree.scale = (random.uniform(0.7, 1.15),) * 3
            collection.objects.link(tree)
    bpy.data.batch_remove(kinds)


def add_grass(
    collection: bpy.types.Collection, materials: Materials, ground: bpy.types.Object
) -> list[bpy.types.Object]:
    """Scatter tufts and flowers over the ground. Only the recipe is stored, which keeps the file small."""
    tufts = []
    for seed, (name, petals, density) in enumerate(
        (("Grass", None, 2.2), ("Daisies", "daisy", 0.07), ("Buttercups", "buttercup", 0.1))
    ):
        builder, random = MeshBuilder(), Random(name)
        for _ in range(7 if petals else 14):
            foot = Vector((random.gauss(0, 0.22), random.gauss(0, 0.22), -0.06))
            tip = foot + Vector((random.gauss(0, 0.05), random.gauss(0, 0.05), random.uniform(0.16, 0.27)))
            across = Vector((random.gauss(0, 1), random.gauss(0, 1), 0)).normalized() * 0.022
            builder.face(builder.ring((foot - across, foot + across, tip)), "grass")
            if petals:
                builder.lathe([(0.012, -0.02), (0.04, 0.01), (0.015, 0.03)], 5, petals, tip)
        tuft = builder.to_object(name, collection, materials)
        modifier: Any = tuft.modifiers.new("Scatter", "NODES")
        modifier.node_group = _scattering(name, ground, density, seed)
        tufts.append(tuft)
    return tufts


def add_long_grass(
    collection: bpy.types.Collection, materials: Materials, ground: bpy.types.Object
) -> bpy.types.Object:
    """Scatter ripe grass, knee-high to a horse, in tufts that are narrower than its trail."""
    builder, random = MeshBuilder(), Random("Long grass")
    for _ in range(26):
        foot = Vector((random.gauss(0, 0.13), random.gauss(0, 0.13), -0.05))
        bow, tall = Vector((random.gauss(0, 0.1), random.gauss(0, 0.1), 0)), random.uniform(0.35, 0.68)
        across = Vector((random.gauss(0, 1), random.gauss(0, 1), 0)).normalized() * 0.011
        middle, tip = foot + 0.3 * bow + Vector((0, 0, 0.6 * tall)), foot + bow + Vector((0, 0, tall))
        corners = builder.ring((foot - across, foot + across, middle + across, middle - across, tip))
        builder.face(corners[:4], "grass")
        builder.face((corners[3], corners[2], corners[4]), "straw")
    tuft = builder.to_object("Long grass", collection, materials)
    modifier: Any = tuft.modifiers.new("Scatter", "NODES")
    modifier.node_group = _scattering(tuft.name, ground, 6, 3)
    return tuft


def _scattering(name: str, ground: bpy.types.Object, density: float, seed: int) -> Any:
    tree: Any = bpy.data.node_groups.new(f"Scatter {name.lower()}", "GeometryNodeTree")
    for way in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
    kinds = (
        *("NodeGroupInput", "GeometryNodeObjectInfo", "GeometryNodeDistributePointsOnFaces"),
        *("GeometryNodeInstanceOnPoints", "NodeGroupOutput"),
    )
    tuft, surface, points, copies, output = nodes = [tree.nodes.new(kind) for kind in kinds]
    for column, node in enumerate(nodes):
        node.location.x = 220 * column
    surface.transform_space, surface.inputs["Object"].default_value = "RELATIVE", ground
    points.inputs["Density"].default_value, points.inputs["Seed"].default_value = density, seed
    tree.links.new(surface.outputs["Geometry"], points.inputs["Mesh"])
    tree.links.new(points.outputs["Points"], copies.inputs["Points"])
    tree.links.new(points.outputs["Rotation"], copies.inputs["Rotation"])
    tree.links.new(tuft.outputs[0], copies.inputs["Instance"])
    tree.links.new(copies.outputs[0], output.inputs[0])
    return tree


def add_lump(builder: MeshBuilder, random: Random, middle: Vector, size: Vector, material: str) -> None:
    """A rough ball of triangles, no larger than `size`."""
    rings = []
    for level, latitude in enumerate((-0.9, -0.3, 0.3, 0.9)):
        angles = (math.tau * (corner + level / 2) / 7 for corner in range(7))
        flat, up = math.cos(latitude), math.sin(latitude)
        ways = (Vector((flat * math.cos(a), flat * math.sin(a), up)) for a in angles)
        rings.append(builder.ring(middle + way * size * random.uniform(0.82, 1) for way in ways))
    for below, above in pairwise(rings):
        for corner in range(7):
            builder.face((below[corner - 1], below[corner], above[corner - 1]), material)
            builder.face((below[corner], above[corner], above[corner - 1]), material)
    for ring, sign in ((rings[0], -1), (rings[-1], 1)):
        builder.fan(ring, builder.vertex(middle + Vector((0, 0, 0.92 * sign * size.z))), material)


def _add_rocks(builder: MeshBuilder, random: Random, radius: float) -> None:
    add_lump(builder, random, Vector((0, 0, 0.12 * radius)), Vector((0.85, 0.75, 0.8)) * radius, "rock")
    for _ in range(4):
        angle, size = random.uniform(0, math.tau), random.uniform(0.22, 0.42) * radius
        middle = Vector((math.cos(angle), math.sin(angle), 0)) * (radius - 0.8 * size)
        add_lump(builder, random, middle, Vector((size, size, size)), "rock")


def _add_broadleaf(builder: MeshBuilder, random: Random, radius: float, leaves: str) -> None:
    """Its crown clears a galloping horse's ears."""
    trunk = ((1.15, -0.5), (0.95, 0.1), (0.66, 0.6), (0.52, 2.6), (0.4, 4.6))
    builder.lathe([(radius * share, z) for share, z in trunk], 7, "bark")
    add_lump(builder, random, Vector((0, 0, 5.9)), Vector((2.2, 2.2, 1.8)), leaves)
    for bough in range(6):
        angle, size = math.tau * bough / 6 + random.uniform(-0.3, 0.3), random.uniform(1.2, 1.7)
        middle = Vector((1.9 * math.cos(angle), 1.9 * math.sin(angle), random.uniform(4.3, 5.2)))
        add_lump(builder, random, middle, Vector((size, size, 0.8 * size)), leaves)


def _add_fir(builder: MeshBuilder, random: Random) -> None:
    builder.lathe([(0.3, -1), (0.2, 2)], 5, "bark")
    tall = random.uniform(8, 11)
    for tier in range(4):
        foot, radius = 1.2 + 0.19 * tall * tier, tall * (0.25 - 0.048 * tier)
        builder.lathe([(radius, foot), (0.02, foot + 0.36 * tall)], 7, "needles")
