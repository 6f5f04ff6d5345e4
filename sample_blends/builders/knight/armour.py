"""What a knight wears and carries, added to the human's skin in its rest pose."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from mathutils import Vector

from ..cloth import add_sheet
from ..human.figures import MAN, Girth, Slice
from ..human.head import BEARINGS, ON_HEAD
from ..human.sections import arm_ring, slice_point
from ..human.skeleton import ARM_DIRECTION, ELBOW, WRIST
from ..mesh_builder import MeshBuilder
from ..rigging import SIDES, Bone, on_side, turn

# In mail, under a sleeveless surcoat.
FIGURE = replace(
    MAN,
    arm=tuple(girth._replace(material="mail") for girth in MAN.arm),
    leg=tuple(girth._replace(material="shoes") if girth.along > 0.5 else girth for girth in MAN.leg),
    has_jacket=False,
)
HELMET = (
    Slice(1.665, 0.099, -0.128, 0.122),
    Slice(1.72, 0.096, -0.128, 0.116),
    Slice(1.78, 0.066, -0.098, 0.076),
    Slice(1.85, 0.006, -0.016, -0.004),
)
BRIM = (Slice(1.655, 0.155, -0.185, 0.18), Slice(1.7, 0.097, -0.128, 0.118))
COIF = (Slice(1.44, 0.15, -0.1, 0.125), Slice(1.52, 0.085, -0.06, 0.1), Slice(1.67, 0.093, -0.03, 0.118))
CROWN = (Slice(1.69, 0.104, -0.135, 0.126), Slice(1.76, 0.115, -0.145, 0.136))
BELT = (Slice(1.0, 0.178, -0.12, 0.122), Slice(1.05, 0.172, -0.12, 0.114))
SKIRT = (Slice(1.0, 0.174, -0.116, 0.118), Slice(0.86, 0.205, -0.14, 0.15), Slice(0.64, 0.225, -0.16, 0.165))
PAULDRON = (Girth(-0.05, 0.03, 0.04, ""), Girth(0.0, 0.07, 0.082, ""), Girth(0.12, 0.066, 0.074, ""))
# From the top to the point: how far up, and half of the width.
SHIELD = ((0.25, 0.23), (0.1, 0.235), (0.0, 0.225), (-0.2, 0.17), (-0.42, 0.01))
# From the pommel to the point: how far from the fist, half of the width and thickness, the material.
SWORD = (
    (-0.1, 0.022, 0.02, "gold"),
    (-0.06, 0.014, 0.014, "gold"),
    (0.06, 0.014, 0.014, "shoes"),
    (0.062, 0.11, 0.016, "gold"),
    (0.085, 0.11, 0.016, "gold"),
    (0.087, 0.032, 0.009, "gold"),
    (0.72, 0.025, 0.007, "blade"),
    (0.82, 0.002, 0.002, "blade"),
)
# From the collar to the hem: how high, half of the width, and how far back.
CLOAK = ((1.47, 0.17, 0.14), (1.27, 0.25, 0.22), (1, 0.28, 0.27), (0.72, 0.31, 0.32), (0.44, 0.34, 0.37))
GRIP_TILT = 25  # degrees from square to the forearm, towards the fingers
ON_CHEST, ON_NECK = {"chest": 1.0}, {"neck": 1.0}


def add_armour(builder: MeshBuilder, has_brim: bool) -> None:
    _add_shell(builder, HELMET, "steel", ON_HEAD)
    if has_brim:
        _add_shell(builder, BRIM, "steel", ON_HEAD)
    else:
        nasal = [(x, y, 1.59) for x, y in ((-0.01, -0.134), (0.01, -0.134), (0.01, -0.126), (-0.01, -0.126))]
        builder.loft(
            [builder.ring(((x, y, z + up) for x, y, z in nasal), ON_HEAD) for up in (0, 0.1)], "steel"
        )
    builder.loft(
        [builder.ring(_round(cut), on) for cut, on in zip(COIF, (ON_CHEST, ON_NECK, ON_HEAD), strict=True)],
        "mail",
    )
    _add_shell(builder, BELT, "shoes", {"hips": 1})
    _add_skirt(builder)
    for side in SIDES:
        builder.loft(
            [builder.ring(arm_ring(each, side), {f"upper_arm.{side}": 1}) for each in PAULDRON], "steel"
        )
    _add_sword(builder)
    _add_shield(builder)


def add_regalia(builder: MeshBuilder) -> list[Bone]:
    """A crown and a cloak. Return the cloak's bones."""
    band, points = (_round(cut) for cut in CROWN)
    for point in points[::2]:
        point.z += 0.08
    builder.bridge(builder.ring(band, ON_HEAD), builder.ring(points, ON_HEAD), "gold")
    rows = [
        [Vector((half * step / 3, back - 0.008 * step**2 + 0.02 * (step % 2), z)) for step in range(-3, 4)]
        for z, half, back in CLOAK
    ]
    return add_sheet(builder, "cloak", "chest", rows, ["device"] * 6, (0, 3, 6))


def add_banner(builder: MeshBuilder) -> list[Bone]:
    """On a staff at his back, so that he has both hands to fight with. Return the banner's bones."""
    corners = ((0.015, 0.15), (0, 0.135), (-0.015, 0.15), (0, 0.165))
    builder.loft([builder.ring(((x, y, z) for x, y in corners), ON_CHEST) for z in (0.95, 3.3)], "shoes")
    rows = [
        [Vector((0, 0.15 + 0.22 * out, 2.97 + (0.3 - 0.036 * out) * up)) for up in (-1, -0.3, 0.3, 1)]
        for out in range(6)
    ]
    return add_sheet(builder, "banner", "chest", rows, ("field", "device", "field"), (0, 3))


def _round(cut: Slice) -> list[Vector]:
    return [slice_point(cut, bearing, 2.3) for bearing in BEARINGS]


def _add_shell(builder: MeshBuilder, cuts: Sequence[Slice], material: str, weights: dict[str, float]) -> None:
    builder.loft([builder.ring(_round(cut), weights) for cut in cuts], material)


def _add_skirt(builder: MeshBuilder) -> None:
    """Each side follows its thigh, more so towards the hem."""
    rings = []
    for cut, pull in zip(SKIRT, (0.02, 0.45, 0.85), strict=True):
        ring = []
        for point in _round(cut):
            left = min(max(0.5 + point.x / 0.16, 0), 1)
            weights = {"hips": 1 - pull, "thigh.L": pull * left, "thigh.R": pull * (1 - left)}
            ring.append(builder.vertex(point, weights))
        rings.append(ring)
    for upper, lower in pairwise(rings):
        builder.bridge(upper, lower, "top")


def _add_sword(builder: MeshBuilder) -> None:
    fist, fingers = on_side(WRIST + 0.09 * ARM_DIRECTION, "R"), on_side(ARM_DIRECTION, "R")
    tilt = turn(GRIP_TILT) @ Vector((0, -1, 0))
    along = Vector((0, tilt.y, 0)) - tilt.z * fingers
    edge, flat = Vector((0, -tilt.z, 0)) - tilt.y * fingers, Vector((-fingers.z, 0, fingers.x))
    rings = [
        builder.ring(
            (fist + far * along + way for way in (wide * edge, thick * flat, -wide * edge, -thick * flat)),
            {"hand.R": 1},
        )
        for far, wide, thick, _ in SWORD
    ]
    for (first, second), (*_, material) in zip(pairwise(rings), SWORD[1:], strict=True):
        builder.bridge(first, second, material)
    builder.face(rings[0], "gold")


def _add_shield(builder: MeshBuilder) -> None:
    """Strapped outside the left forearm: it stands upright when that lies level. It bears a cross."""
    outward = Vector((-ARM_DIRECTION.z, 0, ARM_DIRECTION.x))
    middle = ELBOW.lerp(WRIST, 0.7) + 0.085 * outward
    rings = []
    for up, half in SHIELD:
        bar = min(0.05, half / 2)
        across = ((-half, -0.035), (-bar, 0), (bar, 0), (half, -0.035), (0, -0.03))
        points = (middle + Vector((0, -up, 0)) + x * ARM_DIRECTION + out * outward for x, out in across)
        rings.append(builder.ring(points, {"forearm.L": 1}))
    for row, (upper, lower) in enumerate(pairwise(rings)):
        beside = "device" if row == 1 else "field"
        builder.bridge(upper, lower, [beside, "device", beside, "shoes", "shoes"])
    builder.face(rings[0], "shoes")
