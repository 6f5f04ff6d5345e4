"""Hands and shoes."""

from itertools import pairwise

from mathutils import Vector

from ..mesh_builder import MeshBuilder, Ring
from ..rigging import on_side
from .figures import Girth
from .sections import arm_ring
from .skeleton import ANKLE, BALL, HEEL, SHOULDER, TOE_TIP, WRIST

# Measured from the wrist. The palm faces the thigh and the fingers curl towards it.
HAND = (
    Girth(0.000, 0.019, 0.026, "skin"),
    Girth(0.040, 0.021, 0.041, "skin", 0.001, -0.002),
    Girth(0.092, 0.018, 0.045, "skin", 0.002),
    Girth(0.135, 0.016, 0.040, "skin", -0.012),
    Girth(0.160, 0.012, 0.028, "skin", -0.036),
)
THUMB = (
    Girth(0.018, 0.014, 0.014, "skin", -0.004, -0.016),
    Girth(0.062, 0.014, 0.015, "skin", -0.016, -0.045),
    Girth(0.110, 0.009, 0.009, "skin", -0.028, -0.052),
)

SOLE_THICKNESS = 0.02
# From heel to toe: y, width as a share of the widest, height, and how far the sole curves off the floor.
SHOE = (
    (HEEL.y + 0.004, 0.50, 0.075, 0.002),
    (HEEL.y - 0.025, 0.82, 0.098, 0.0),
    (-0.045, 0.88, 0.100, 0.0),
    (BALL.y + 0.025, 1.00, 0.066, 0.0),
    (BALL.y - 0.01, 1.00, 0.054, 0.0),
    (TOE_TIP.y + 0.02, 0.82, 0.046, 0.002),
    (TOE_TIP.y, 0.45, 0.036, 0.006),
)


def add_hand(builder: MeshBuilder, cuff: Ring, side: str, scale: float) -> None:
    def ring(girth: Girth, corners: int) -> Ring:
        placed = Girth(
            (WRIST - SHOULDER).length + girth.along * scale,
            girth.half_width * scale,
            girth.half_depth * scale,
            girth.material,
            girth.outward * scale,
            girth.backward * scale,
        )
        weights = {f"hand.{side}": 1.0} | ({f"forearm.{side}": 1.0} if girth.along == 0 else {})
        return builder.ring(arm_ring(placed, side, corners), weights)

    rings = [cuff, *(ring(girth, len(cuff)) for girth in HAND)]
    for first, second in pairwise(rings):
        builder.bridge(first, second, "skin")
    builder.face(rings[-1], "skin")
    builder.loft([ring(girth, 5) for girth in THUMB], "skin")


def add_shoe(builder: MeshBuilder, side: str, half_width: float) -> None:
    rings = []
    for y, share, height, lift in SHOE:
        welt = lift + SOLE_THICKNESS
        outer = [(1.0, lift), (1.0, welt), (0.88, (welt + 2 * height) / 3), (0.42, height)]
        outline = outer + [(-across, z) for across, z in reversed(outer)]
        rings.append(
            builder.ring(
                (on_side(Vector((ANKLE.x + x * share * half_width, y, z)), side) for x, z in outline),
                {f"toe.{side}" if y < BALL.y else f"foot.{side}": 1},
            )
        )
    for first, second in pairwise(rings):
        builder.bridge(first, second, ["soles", *["shoes"] * 5, "soles", "soles"])
    for end in (rings[0], rings[-1]):
        builder.face([*end[:2], *end[-2:]], "soles")
        builder.face(end[1:-1], "shoes")
