"""A crate of rockets, and the flash, the smoke and the stars of its explosion, which are plain keys."""

import math
from collections.abc import Mapping
from random import Random

import bpy
from mathutils import Vector

from ..herd.growth import add_lump
from ..materials import plain_material
from ..mesh_builder import MeshBuilder
from ..street.palette import Materials

_STARS = ("red star", "green star", "flash")


def firework_materials() -> Materials:
    glowing = {"flash": "FFD54A", "flame": "FF7A1A", "red star": "FF4060", "green star": "50F0B0"}
    materials = {key: plain_material(f"Blast {key}", paint, glow=1.2) for key, paint in glowing.items()}
    return materials | {"smoke": plain_material("Blast smoke", "B9B6B8")}


def build_crate(collection: bpy.types.Collection, materials: Materials) -> bpy.types.Object:
    builder, half, top = MeshBuilder(), 0.2, 0.34
    builder.box((-half, half), (-half, half), (0.005, top - 0.005), "crust")
    rim = (-half - 0.01, half + 0.01)
    for band, paint in (((0, 0.05), "wood"), ((0.12, 0.22), "red"), ((top - 0.05, top), "wood")):
        builder.box(rim, rim, band, paint)
    for rocket, paint in enumerate(("red", "teal", "yellow", "pink")):
        foot = (0.18 * (rocket % 2 - 0.5), 0.18 * (rocket // 2 - 0.5), top)
        builder.lathe([(0.04, 0), (0.04, 0.08), (0.06, 0.08), (0.004, 0.18)], 6, paint, foot)
    return builder.to_object("Crate", collection, materials)


def add_explosion(
    blast: bpy.types.Object, frame: int, collection: bpy.types.Collection, materials: Materials
) -> None:
    """Adds the effects as children of the blast. Each grows from nothing, and shrinks away again."""
    random = Random(2)
    fire, smoke, stars = MeshBuilder(), MeshBuilder(), MeshBuilder()
    for _ in range(14):
        middle, size = _direction(random) * random.uniform(0.4, 1), random.uniform(0.4, 0.7)
        add_lump(fire, random, middle, Vector((size,) * 3), random.choice(("flash", "flame")))
        middle, size = _direction(random) * random.uniform(0.3, 1), random.uniform(0.35, 0.6)
        add_lump(smoke, random, middle, Vector((size,) * 3), "smoke")
    for _ in range(70):
        way = _direction(random)
        head = way * random.uniform(0.55, 1)
        turn = way.to_track_quat("Z", "Y")
        corners = (head + turn @ Vector((math.cos(a), math.sin(a), 0)) * 0.008 for a in (0, 2.1, 4.2))
        ring, paint = stars.ring(corners), random.choice(_STARS)
        for tip in (head * 0.85, head * 1.02):
            stars.fan(ring, stars.vertex(tip), paint)
    # By the frames since the blast, each effect's size and height.
    effects: dict[str, tuple[MeshBuilder, dict[int, tuple[float, float]]]] = {
        "Fireball": (fire, {0: (0, 0), 2: (1.15, 0.3), 7: (1.35, 0.7), 16: (0, 1.6)}),
        "Smoke": (smoke, {3: (0, 0.5), 14: (1.25, 1.7), 40: (1.5, 3.4), 95: (0, 6.5)}),
        "Stars": (stars, {0: (0, 0), 3: (3.5, 0), 12: (7, 0), 13: (0, 0)}),
    }
    for name, (builder, keys) in effects.items():
        effect = builder.to_object(name, collection, materials)
        effect.parent = blast
        _key_growth(effect, frame, keys)


def _direction(random: Random) -> Vector:
    """Returns a unit vector that points anywhere above the horizon."""
    angle, up = random.uniform(0, math.tau), random.random()
    level = math.sqrt(1 - up * up)
    return Vector((level * math.cos(angle), level * math.sin(angle), up))


def _key_growth(effect: bpy.types.Object, frame: int, keys: Mapping[int, tuple[float, float]]) -> None:
    for after, (size, height) in keys.items():
        effect.scale, effect.location = (size,) * 3, (0, 0, height)
        for channel in ("scale", "location"):
            effect.keyframe_insert(channel, frame=frame + after)
