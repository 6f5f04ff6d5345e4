"""The trunk, arms and legs as one surface: limbs grow from openings in the trunk.

Every ring starts at the front and runs outwards, so rings of equal length can be bridged as they are.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from mathutils import Vector

from ..mesh_builder import MeshBuilder, Ring
from ..rigging import SIDES, blend
from .extremities import add_hand, add_shoe
from .figures import Figure, Girth
from .sections import arm_ring, leg_ring, slice_point
from .skeleton import ANKLE, ELBOW, HIP, KNEE, SHOULDER, WRIST

TRUNK_BEARINGS = (0, 14, 54, 90, 124, 155, 180, 205, 236, 270, 306, 346)
NECK_BEARINGS = (0, 34, 62, 90, 120, 150, 180, 210, 240, 270, 298, 326)
SEAT, UNDER_HEM, HEM, WAIST, RIBS, ARMPIT, CHEST, SHOULDERS, NECKLINE, NECK, NECK_TOP = range(11)
ARMHOLE_QUADS = (2, 3, 8, 9)
FRONT_QUADS = (0, 11)


def add_body(builder: MeshBuilder, figure: Figure) -> None:
    trunk = [_trunk_ring(builder, figure, row) for row in range(len(figure.trunk))]
    for row, (lower, upper) in enumerate(pairwise(trunk)):
        builder.bridge(lower, upper, [_trunk_material(figure, row, quad) for quad in range(len(lower))])
    if figure.has_jacket:
        _add_collar(builder, trunk[NECKLINE])

    crotch = builder.vertex((0, 0.005, 0.825), {"hips": 0.5, "thigh.L": 0.25, "thigh.R": 0.25})
    for side, sign in SIDES.items():
        # Each row from front to back round this side.
        half = [[ring[sign * column] for column in range(7)] for ring in trunk]
        armhole = [half[CHEST][2], *half[SHOULDERS][2:5], half[CHEST][4], *half[ARMPIT][4:1:-1]]
        cuff = _add_arm(builder, figure.arm, side, armhole)
        add_hand(builder, cuff, side, figure.hand_scale)
        _add_leg(builder, figure.leg, side, [*half[SEAT][1:], crotch, half[SEAT][0]])
        add_shoe(builder, side, figure.shoe_width)


def _trunk_ring(builder: MeshBuilder, figure: Figure, row: int) -> Ring:
    ring = []
    for bearing in NECK_BEARINGS if row >= NECKLINE else TRUNK_BEARINGS:
        point = slice_point(figure.trunk[row], bearing, squareness=2.0 if row >= NECKLINE else 2.5)
        frontness = math.cos(math.radians(bearing))
        if row == SEAT:  # up over the hip joint, where the leg folds
            point.z += 0.03 * (1 - abs(frontness))
        elif row in (NECKLINE, NECK):
            point.z -= 0.022 * frontness + 0.006
        elif row == SHOULDERS:
            point.z -= 0.018 * max(frontness, 0)
        ring.append(builder.vertex(point, _trunk_weights(row, point)))
    return ring


def _trunk_weights(row: int, point: Vector) -> dict[str, float]:
    if row >= NECKLINE:
        return ({"chest": 1.0}, {"chest": 0.6, "neck": 0.4}, {"neck": 0.3, "head": 0.7})[row - NECKLINE]
    side = "L" if point.x > 0 else "R"
    weights = blend(point.z, ("hips", "spine", "chest"), (1.06, 1.21), 0.08)
    if row <= HEM:
        pull = float(np.interp(point.z, (0.88, 1.0), (0.4, 0.05)))
        thighs = [side] if abs(point.x) > 0.01 else list(SIDES)
        weights = {"hips": 1 - pull} | {f"thigh.{each}": pull / len(thighs) for each in thighs}
    elif row >= ARMPIT and abs(point.x) > 0.11:
        arm, shoulder = ((0.12, 0.2), (0.3, 0.45), (0.25, 0.65))[row - ARMPIT]
        weights = {"chest": 1 - arm - shoulder, f"shoulder.{side}": shoulder, f"upper_arm.{side}": arm}
    return weights


def _trunk_material(figure: Figure, row: int, quad: int) -> str | None:
    """Return the material of the quad above `row`, or None inside an armhole."""
    if row in (ARMPIT, CHEST) and quad in ARMHOLE_QUADS:
        return None
    if row == SEAT:
        return "trousers"
    if row >= NECKLINE:
        return "skin"
    if quad in FRONT_QUADS and figure.has_jacket:
        return "shirt"
    return "top"


def _add_collar(builder: MeshBuilder, neckline: Ring) -> None:
    points = [builder.points[index] for index in neckline]
    rings = [
        builder.ring(
            (Vector((p.x * flare, (p.y - 0.01) * flare + 0.01, p.z + rise)) for p in points), {"chest": 1}
        )
        for flare, rise in ((0.95, -0.005), (1.02, 0.026), (1.42, -0.012))
    ]
    for inner, outer in pairwise(rings):
        builder.bridge(inner, outer, [None if quad in FRONT_QUADS else "top" for quad in range(len(inner))])


def _add_arm(builder: MeshBuilder, girths: Sequence[Girth], side: str, ring: Ring) -> Ring:
    bones = [f"{part}.{side}" for part in ("shoulder", "upper_arm", "forearm", "hand")]
    joints = (0.03, (ELBOW - SHOULDER).length, (WRIST - SHOULDER).length + 0.03)
    for girth in girths:
        previous, ring = ring, builder.ring(arm_ring(girth, side), blend(girth.along, bones, joints, 0.055))
        builder.bridge(previous, ring, girth.material)
    return ring


def _add_leg(builder: MeshBuilder, girths: Sequence[Girth], side: str, ring: Ring) -> None:
    bones = ["hips", *(f"{part}.{side}" for part in ("thigh", "shin", "foot"))]
    joints = (0.075, HIP.z - KNEE.z, HIP.z - ANKLE.z + 0.01)
    for girth in girths:
        previous, ring = ring, builder.ring(leg_ring(girth, side), blend(girth.along, bones, joints, 0.065))
        builder.bridge(previous, ring, girth.material)
