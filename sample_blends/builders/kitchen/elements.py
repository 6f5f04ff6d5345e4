"""Stills for the special elements. Each is modelled at full strength, and a look scales it."""

import math
from random import Random
from typing import Any

import bpy
from mathutils import Vector, noise

from ..mesh_builder import MeshBuilder, Point
from .palette import Materials, glow, haze
from .shapes import add_lump, add_rod


def build_elements(collection: bpy.types.Collection, materials: Materials) -> list[bpy.types.Object]:
    materials = materials | {
        "mist": haze("Insecticide", "B4DC6A", 0.065),
        "heat": glow("Warm floor", "FF7A24", 0.45),
    }
    stills = []
    for name, add in (
        ("Crumb", _crumb),
        ("Puddle", _puddle),
        ("Heat", _heat),
        ("Bait", _bait),
        ("Cloud", _cloud),
    ):
        add(builder := MeshBuilder(), Random(name))
        stills.append(still := builder.to_object(name, collection, materials))
        mesh: Any = still.data
        mesh.shade_smooth()
        mesh.set_sharp_from_angle(angle=0.7)
        still.visible_shadow = name in ("Crumb", "Bait")
    return stills


def _crumb(builder: MeshBuilder, random: Random) -> None:
    add_lump(builder, (0, 0, 0), 0.17, random, "crumb")
    add_lump(builder, (0.05, 0.04, 0.07), 0.14, random, "crust")
    for _ in range(9):
        angle, distance = random.uniform(0, math.tau), random.uniform(0.18, 0.4)
        foot = (distance * math.cos(angle), distance * math.sin(angle), 0)
        add_lump(builder, foot, random.uniform(0.015, 0.04), random, random.choice(("crumb", "crust")))


def _puddle(builder: MeshBuilder, random: Random) -> None:
    ways = [Vector((math.cos(math.tau * step / 48), math.sin(math.tau * step / 48), 0)) for step in range(48)]
    for middle, radius in (((0, 0, 0), 0.8), ((1.05, 0.3, 0), 0.13), ((-0.5, -0.95, 0), 0.09)):
        lobes = Vector((0, 0, random.uniform(0, 9)))
        edge = [way * radius * (1 + 0.4 * noise.noise(1.2 * way + lobes)) for way in ways]
        rings = [
            builder.ring(Vector(middle) + point * wide + Vector((0, 0, z)) for point in edge)
            for wide, z in ((1, 0.001), (0.985, 0.008), (0.95, 0.012), (0.9, 0.012))
        ]
        builder.loft(rings, "water")


def _heat(builder: MeshBuilder, _: Random) -> None:
    angles = (math.tau * step / 24 for step in range(24))
    rim = builder.ring((math.cos(angle), math.sin(angle), 0) for angle in angles)
    # A character needs some height.
    builder.fan(rim, builder.vertex((0, 0, 0.012)), "heat")


def _bait(builder: MeshBuilder, random: Random) -> None:
    builder.lathe([(0.3, 0), (0.36, 0.09), (0.33, 0.09), (0.29, 0.03)], 24, "yellow")
    for _ in range(40):
        start = Vector((random.gauss(0, 0.1), random.gauss(0, 0.1), 0))
        start *= min(1, 0.22 / start.length)
        start.z = 0.17 - 0.5 * start.length
        along = Vector((random.uniform(-1, 1), random.uniform(-1, 1), random.uniform(-0.4, 0.4))).normalized()
        add_rod(builder, (start - 0.04 * along, start + 0.04 * along), (0.022, 0.022), "poison", 6)


def _cloud(builder: MeshBuilder, random: Random) -> None:
    _add_puff(builder, (0, 0, 0.35), 0.6, "mist")
    for step in range(4):
        angle = math.tau * step / 4 + random.uniform(-0.4, 0.4)
        middle = (0.45 * math.cos(angle), 0.45 * math.sin(angle), random.uniform(0.15, 0.5))
        _add_puff(builder, middle, random.uniform(0.3, 0.45), "mist")


def _add_puff(builder: MeshBuilder, middle: Point, radius: float, material: str) -> None:
    angles = [math.pi * (step + 0.3) / 10.6 for step in range(11)]
    builder.lathe([(radius * math.sin(a), -radius * math.cos(a)) for a in angles], 20, material, middle)
