"""The rest pose, in metres. The horse faces -Y, and stands 1.52 m at the withers."""

from collections.abc import Mapping
from itertools import pairwise

from mathutils import Vector

from ..rigging import SIDES, Bone, chain, on_side

TRACK = 0.135  # from the middle to each leg


def joints_at(x: float, *places: tuple[float, float]) -> list[Vector]:
    return [Vector((x, y, z)) for y, z in places]


BACKBONE = joints_at(
    0, (0.55, 1.3), (0.2, 1.25), (-0.15, 1.22), (-0.56, 1.24), (-0.86, 1.56), (-1.13, 1.84), (-1.53, 1.43)
)
TAIL = joints_at(0, (0.76, 1.39), (0.95, 1.25), (1.0, 0.92), (0.99, 0.5))

# Each leg's bones, and its joints from the top to the front edge of the hoof.
LEG_BONES = {
    "fore": ("scapula", "humerus", "forearm", "fore_cannon", "fore_pastern", "fore_hoof"),
    "hind": ("thigh", "gaskin", "hind_cannon", "hind_pastern", "hind_hoof"),
}
LEG_JOINTS = {
    "fore": joints_at(
        TRACK,
        *((-0.44, 1.4), (-0.66, 1.1), (-0.48, 0.88), (-0.515, 0.47)),
        *((-0.5, 0.17), (-0.55, 0.06), (-0.64, 0)),
    ),
    "hind": joints_at(
        TRACK, (0.56, 1.27), (0.38, 0.93), (0.68, 0.55), (0.66, 0.17), (0.615, 0.06), (0.525, 0)
    ),
}
# For foot locking: hip, knee, ankle and toe. Unaided, a foreleg's knee is taken for its ankle, and is then
# bent backwards now and then in a turn.
LOCKED_LEGS = [
    tuple(f"{part}.{side}" for part in parts)
    for parts in (("humerus", "forearm", "fore_pastern", "fore_hoof"), LEG_BONES["hind"][1:])
    for side in SIDES
]


class Skeleton:
    """The horse's bones, in any quadruped's proportions. `size` is its height against the horse's."""

    def __init__(
        self, backbone: list[Vector], tail: list[Vector], legs: Mapping[str, list[Vector]], size: float = 1.0
    ) -> None:
        self.legs, self.size = legs, size
        self.segments = {end: [low - high for high, low in pairwise(joints)] for end, joints in legs.items()}
        self.bones: list[Bone] = chain(
            None, ["hips", "spine", "chest", "neck", "upper_neck", "head"], backbone
        )
        self.bones += chain("hips", ["tail_root", "tail", "tail_tip"], tail)
        for end, parent in (("fore", "chest"), ("hind", "hips")):
            for side in SIDES:
                names = [f"{part}.{side}" for part in LEG_BONES[end]]
                self.bones += chain(parent, names, [on_side(joint, side) for joint in legs[end]])
        self.bone_named = {bone.name: bone for bone in self.bones}


HORSE = Skeleton(BACKBONE, TAIL, LEG_JOINTS)
