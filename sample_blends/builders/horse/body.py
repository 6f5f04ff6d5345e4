"""The horse's skin: a trunk, a head, a tail and four legs, each lofted through its cuts."""

import math
from collections.abc import Container, Sequence
from itertools import pairwise

from mathutils import Vector

from ..mesh_builder import MeshBuilder, Weights
from ..rigging import SIDES, blend, on_side
from .shapes import HEAD, LEGS, TAIL, TRUNK, Cut
from .skeleton import LEG_BONES, LEG_JOINTS, TRACK

# Degrees round a cut from its first point. The head's narrow first quads carry the blaze.
ROUND = tuple(range(0, 360, 30))
SLIM = tuple(range(0, 360, 45))
FACE = (0, 16, 50, 90, 135, 180, 225, 270, 310, 344)
TRUNK_WEIGHTS: tuple[Weights, ...] = (
    *({"hips": 1},) * 4,
    {"hips": 0.5, "spine": 0.5},
    {"spine": 1},
    {"spine": 0.4, "chest": 0.6},
    {"chest": 1},
    {"chest": 0.8, "neck": 0.2},
    {"chest": 0.4, "neck": 0.6},
    {"neck": 0.7, "upper_neck": 0.3},
    {"upper_neck": 1},
    {"upper_neck": 0.7, "head": 0.3},
    {"head": 1},
)
WITHERS = 7  # the cut at which the mane starts
ON_HEAD = {"head": 1.0}


def add_horse(builder: MeshBuilder) -> None:
    add_part(builder, TRUNK, TRUNK_WEIGHTS, ROUND)
    _add_head(builder)
    _add_mane(builder)
    tail_bones = ("hips", "tail_root", "tail", "tail_tip")
    add_part(builder, TAIL, [blend(i, tail_bones, (0.3, 2, 3.4), 0.8) for i in range(len(TAIL))], SLIM)
    for end, cuts in LEGS.items():
        for side, sign in SIDES.items():
            moved = [cut._replace(x=sign * (TRACK + cut.x)) for cut in cuts]
            add_part(builder, moved, [_leg_weights(end, side, cut) for cut in cuts], SLIM)


def point_on(cut: Cut, bearing: float) -> Vector:
    along, across = math.cos(math.radians(bearing)), math.sin(math.radians(bearing))
    y, z = Vector(cut.second).lerp(Vector(cut.first), (1 + along) / 2)[:]
    return Vector((cut.x + cut.half_width * across * (1 - cut.egg * along), y, z))


def add_part(
    builder: MeshBuilder,
    cuts: Sequence[Cut],
    weights: Sequence[Weights],
    bearings: Sequence[float],
    stripe: Container[int] = (),
) -> None:
    """In the rows of `stripe`, the quads beside each cut's first point are of the material "blaze"."""
    rings = [
        builder.ring((point_on(cut, bearing) for bearing in bearings), shares)
        for cut, shares in zip(cuts, weights, strict=True)
    ]
    for row, (before, after) in enumerate(pairwise(rings), start=1):
        materials = [cuts[row].material] * len(bearings)
        if row in stripe:
            materials[0] = materials[-1] = "blaze"
        builder.bridge(before, after, materials)
    builder.face(rings[0][::-1], cuts[0].material)
    builder.face(rings[-1], cuts[-1].material)


def _leg_weights(end: str, side: str, cut: Cut) -> Weights:
    height = (cut.first[1] + cut.second[1]) / 2
    bones = ["chest" if end == "fore" else "hips", *(f"{part}.{side}" for part in LEG_BONES[end])]
    if cut.second[1] <= 0.05:
        return {bones[-1]: 1}
    # Muscle spreads a bend widely, and bare joints hardly at all.
    reach = 0.17 if height > 0.7 else 0.07 if height > 0.3 else 0.035
    return blend(-height, bones, [-joint.z for joint in LEG_JOINTS[end][:-1]], reach)


def _add_head(builder: MeshBuilder) -> None:
    add_part(builder, HEAD, [ON_HEAD] * len(HEAD), FACE, stripe=range(2, 6))
    for side in SIDES:
        ear = ((-1.19, 1.89, 0.055, 0.03), (-1.205, 1.99, 0.075, 0.036), (-1.235, 2.09, 0.085, 0.004))
        cuts = [Cut((y - r, z), (y + r, z), 0.75 * r, x=SIDES[side] * x) for y, z, x, r in ear]
        add_part(builder, cuts, [ON_HEAD] * 3, (0, 72, 144, 216, 288))
        add_bead(builder, on_side(point_on(HEAD[2], 56), side), 0.022)
        add_bead(builder, on_side(point_on(HEAD[6], 44), side), 0.015)
    forelock = (
        Cut((-1.13, 1.99), (-1.13, 1.92), 0.03, "hair"),
        Cut((-1.26, 1.96), (-1.23, 1.91), 0.05, "hair"),
        Cut((-1.355, 1.835), (-1.345, 1.83), 0.008, "hair"),
    )
    add_part(builder, forelock, [ON_HEAD] * 3, (0, 90, 180, 270))


def add_bead(builder: MeshBuilder, middle: Vector, radius: float) -> None:
    offsets = ((0, radius, 0), (0, 0, radius), (0, -radius, 0), (0, 0, -radius))
    ring = builder.ring((middle + Vector(offset) for offset in offsets), ON_HEAD)
    for across in (-0.7 * radius, 0.7 * radius):
        builder.fan(ring, builder.vertex(middle + Vector((across, 0, 0)), ON_HEAD), "eye")


def _add_mane(builder: MeshBuilder) -> None:
    """A crest that falls to both sides in locks: long at each cut of the neck, and short between them."""
    rings = []
    last = len(TRUNK) - 1
    for step in range(2 * WITHERS, 2 * last + 1):
        rows = (step // 2, (step + 1) // 2)
        fullness = min((step - 2 * WITHERS + 0.3) / 3, 1)
        fall = fullness * (48 if step % 2 else 72)
        weights: dict[str, float] = {}
        for row in rows:
            for bone, share in TRUNK_WEIGHTS[row].items():
                weights[bone] = weights.get(bone, 0) + share
        points = []
        for bearing, lift in ((-fall, 0.008), (-fall / 2, 0.03), (0, 0.065), (fall / 2, 0.03), (fall, 0.008)):
            skin = point_on(TRUNK[rows[0]], bearing).lerp(point_on(TRUNK[rows[1]], bearing), 0.5)
            angle = math.radians(bearing)
            points.append(skin + Vector((math.sin(angle), 0.4, math.cos(angle))) * lift * fullness)
        rings.append(builder.ring(points, weights))
    builder.loft(rings, "hair")
