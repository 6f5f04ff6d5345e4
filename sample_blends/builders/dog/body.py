"""The dog's skin: its outline from the side, as cuts across each part."""

from mathutils import Vector

from ..horse.body import FACE, ON_HEAD, ROUND, SLIM, add_bead, add_part, point_on
from ..horse.shapes import Cut
from ..horse.skeleton import LEG_BONES
from ..mesh_builder import MeshBuilder, Weights
from ..rigging import SIDES, blend, on_side
from .skeleton import DOG, TRACK

# From the buttocks to the back of the head.
TRUNK: tuple[tuple[Cut, Weights], ...] = (
    (Cut((0.335, 0.54), (0.34, 0.46), 0.035), {"hips": 1}),
    (Cut((0.3, 0.575), (0.3, 0.42), 0.078), {"hips": 1}),
    (Cut((0.2, 0.595), (0.2, 0.42), 0.09), {"hips": 1}),
    (Cut((0.09, 0.59), (0.1, 0.415), 0.085), {"hips": 0.5, "spine": 0.5}),
    (Cut((0.0, 0.585), (0.0, 0.355), 0.102, egg=-0.1), {"spine": 1}),
    (Cut((-0.09, 0.595), (-0.11, 0.31), 0.11), {"spine": 0.3, "chest": 0.7}),
    (Cut((-0.17, 0.61), (-0.22, 0.315), 0.105, egg=0.1), {"chest": 1}),
    (Cut((-0.21, 0.63), (-0.32, 0.39), 0.095, egg=0.1), {"chest": 0.7, "neck": 0.3}),
    (Cut((-0.235, 0.66), (-0.365, 0.5), 0.083, "ruff"), {"chest": 0.2, "neck": 0.8}),
    (Cut((-0.265, 0.695), (-0.385, 0.565), 0.072, "ruff"), {"neck": 0.4, "upper_neck": 0.6}),
    (Cut((-0.28, 0.715), (-0.395, 0.59), 0.071, "collar"), {"upper_neck": 1}),
    (Cut((-0.325, 0.755), (-0.415, 0.625), 0.06), {"upper_neck": 0.3, "head": 0.7}),
)
HEAD = (
    Cut((-0.315, 0.745), (-0.315, 0.67), 0.04),
    Cut((-0.365, 0.785), (-0.355, 0.63), 0.072),
    Cut((-0.43, 0.785), (-0.42, 0.615), 0.077),
    Cut((-0.48, 0.755), (-0.465, 0.612), 0.062),
    Cut((-0.505, 0.708), (-0.49, 0.612), 0.043),
    Cut((-0.585, 0.69), (-0.57, 0.613), 0.035, "blaze"),
    Cut((-0.61, 0.682), (-0.6, 0.635), 0.025, "blaze"),
)
NOSE = (
    Cut((-0.595, 0.695), (-0.595, 0.655), 0.021, "nose"),
    Cut((-0.625, 0.688), (-0.62, 0.662), 0.015, "nose"),
)
TONGUE = (
    Cut((-0.54, 0.62), (-0.535, 0.608), 0.014, "tongue"),
    Cut((-0.58, 0.605), (-0.57, 0.597), 0.018, "tongue"),
    Cut((-0.592, 0.57), (-0.585, 0.57), 0.011, "tongue"),
)
# It hangs from the top of the skull.
EAR = (
    Cut((-0.41, 0.785), (-0.365, 0.785), 0.012, "ears", 0.045),
    Cut((-0.425, 0.775), (-0.345, 0.775), 0.016, "ears", 0.08),
    Cut((-0.425, 0.71), (-0.33, 0.715), 0.011, "ears", 0.097),
    Cut((-0.385, 0.64), (-0.355, 0.645), 0.006, "ears", 0.097),
)
TAIL = (
    Cut((0.3, 0.572), (0.29, 0.51), 0.026),
    Cut((0.37, 0.545), (0.345, 0.495), 0.025),
    Cut((0.43, 0.505), (0.385, 0.455), 0.027),
    Cut((0.505, 0.415), (0.455, 0.375), 0.026),
    Cut((0.548, 0.345), (0.515, 0.32), 0.017, "socks"),
    Cut((0.572, 0.285), (0.566, 0.282), 0.003, "socks"),
)
# From inside the trunk to the ground.
LEGS = {
    "fore": (
        Cut((-0.22, 0.57), (-0.15, 0.57), 0.015, x=-0.025),
        Cut((-0.295, 0.47), (-0.135, 0.48), 0.04),
        Cut((-0.28, 0.39), (-0.135, 0.39), 0.044, x=0.006),
        Cut((-0.228, 0.31), (-0.138, 0.315), 0.035, x=0.005),
        Cut((-0.217, 0.22), (-0.155, 0.22), 0.026),
        Cut((-0.218, 0.12), (-0.168, 0.12), 0.023),
        Cut((-0.222, 0.06), (-0.177, 0.055), 0.022, "socks"),
        Cut((-0.258, 0.035), (-0.18, 0.022), 0.031, "socks"),
        Cut((-0.265, 0), (-0.195, 0), 0.031, "socks"),
    ),
    "hind": (
        Cut((0.19, 0.57), (0.29, 0.56), 0.02, x=-0.02),
        Cut((0.135, 0.49), (0.335, 0.5), 0.046),
        Cut((0.115, 0.39), (0.315, 0.41), 0.048, x=0.006),
        Cut((0.135, 0.31), (0.275, 0.33), 0.038, x=0.006),
        Cut((0.215, 0.22), (0.29, 0.25), 0.025),
        Cut((0.268, 0.155), (0.33, 0.185), 0.022),
        Cut((0.265, 0.06), (0.308, 0.055), 0.021, "socks"),
        Cut((0.227, 0.035), (0.305, 0.022), 0.03, "socks"),
        Cut((0.22, 0), (0.29, 0), 0.03, "socks"),
    ),
}


def add_dog(builder: MeshBuilder) -> None:
    add_part(builder, [cut for cut, _ in TRUNK], [weights for _, weights in TRUNK], ROUND)
    _add_head(builder)
    bones = ("hips", "tail_root", "tail", "tail_tip")
    add_part(builder, TAIL, [blend(i, bones, (0.3, 2, 3), 0.7) for i in range(len(TAIL))], SLIM)
    for end, cuts in LEGS.items():
        for side, sign in SIDES.items():
            moved = [cut._replace(x=sign * (TRACK + cut.x)) for cut in cuts]
            add_part(builder, moved, [_leg_weights(end, side, cut) for cut in cuts], SLIM)


def _add_head(builder: MeshBuilder) -> None:
    add_part(builder, HEAD, [ON_HEAD] * len(HEAD), FACE, stripe=range(3, 5))
    ears = ([cut._replace(x=sign * cut.x) for cut in EAR] for sign in SIDES.values())
    for cuts in (NOSE, TONGUE, *ears):
        add_part(builder, cuts, [ON_HEAD] * len(cuts), SLIM)
    for side in SIDES:
        add_bead(builder, on_side(point_on(HEAD[3], 46) + Vector((-0.002, -0.006, 0)), side), 0.013)


def _leg_weights(end: str, side: str, cut: Cut) -> Weights:
    height = (cut.first[1] + cut.second[1]) / 2
    bones = ["chest" if end == "fore" else "hips", *(f"{part}.{side}" for part in LEG_BONES[end])]
    if height < 0.04:
        return {bones[-1]: 1}
    return blend(-height, bones, [-joint.z for joint in DOG.legs[end][:-1]], 0.06 if height > 0.28 else 0.02)
