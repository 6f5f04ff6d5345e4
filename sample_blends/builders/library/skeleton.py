"""The human's skeleton with fingers, which are straight at rest, and the slot that each bone fills."""

from mathutils import Vector

from ..human import skeleton as human
from ..human.pose import Pose
from ..rigging import SIDES, Bone, chain, on_side, turn

# Takes the left arm from hanging straight down, with its palm inwards and its thumb forwards, to its rest.
SPREAD = turn(roll=-human.ARM_SPREAD)
PALM_LENGTH, PALM_THICKNESS = 0.09, 0.028
# On that hanging hand, from the wrist: where each finger begins, its direction, and the lengths of its bones.
FINGERS = {
    "thumb": (Vector((-0.004, -0.02, -0.02)), Vector((0, -0.64, -0.768)), (0.04, 0.032, 0.028)),
    "index": (Vector((0, -0.03, -0.088)), Vector((0, 0, -1)), (0.04, 0.024, 0.021)),
    "middle": (Vector((0, -0.01, -PALM_LENGTH)), Vector((0, 0, -1)), (0.044, 0.027, 0.022)),
    "ring": (Vector((0, 0.01, -0.087)), Vector((0, 0, -1)), (0.041, 0.025, 0.021)),
    "little": (Vector((0, 0.029, -0.081)), Vector((0, 0, -1)), (0.032, 0.019, 0.019)),
}
_LIMB_SLOTS = {
    "shoulder": "Shoulder",
    "upper_arm": "UpperArm",
    "forearm": "LowerArm",
    "hand": "Hand",
    "thigh": "UpperLeg",
    "shin": "LowerLeg",
    "foot": "Foot",
    "toe": "Toes",
}


def cross(first: Vector, second: Vector) -> Vector:
    product = first.cross(second)
    assert isinstance(product, Vector)
    return product


def on_hand(point: Vector, side: str) -> Vector:
    """Returns where a point of the hanging left hand lies in the rest pose."""
    return on_side(human.WRIST + SPREAD @ point, side)


def _finger_bones() -> list[Bone]:
    bones = []
    for side in SIDES:
        for finger, (start, direction, lengths) in FINGERS.items():
            joints = [on_hand(start + sum(lengths[:count]) * direction, side) for count in range(4)]
            bones += chain(f"hand.{side}", [f"{finger}{index}.{side}" for index in range(3)], joints)
    return bones


BONES = {bone.name: bone for bone in (*human.BONES, *_finger_bones())}


def slot_of(bone: str) -> str:
    part, _, side = bone.partition(".")
    if not side:
        return part
    if part in _LIMB_SLOTS:
        slot = _LIMB_SLOTS[part]
    elif part.startswith("thumb"):
        slot = "Thumb" + ("Metacarpal", "Proximal", "Distal")[int(part[-1])]
    else:
        slot = part[:-1].title() + ("Proximal", "Intermediate", "Distal")[int(part[-1])]
    return ("left" if side == "L" else "right") + slot


def lineage(name: str) -> list[str]:
    """Returns a bone and all its ancestors."""
    parent = BONES[name].parent
    return [name, *(lineage(parent) if parent else ())]


BRANCHES = {root: [name for name in BONES if root in lineage(name)] for root in BONES}


def head_of(pose: Pose, name: str) -> Vector:
    """Returns where a pose has a bone's joint."""
    bone = BONES[name]
    if bone.parent is None:
        return bone.head + pose.hips_offset
    return head_of(pose, bone.parent) + pose.rotations[bone.parent] @ (bone.head - BONES[bone.parent].head)
