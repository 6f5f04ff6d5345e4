"""A pose, and the ways to set its trunk, neck, tail and legs. Angles are in degrees."""

from typing import NamedTuple

from mathutils import Quaternion, Vector

from ..rigging import LEFT, on_side, solve_limb, turn
from .skeleton import LEG_BONES, Skeleton


class Foot(NamedTuple):
    """Pitches are from rest, and positive as the toe turns down and back."""

    fetlock: Vector
    pastern: float = 0.0
    hoof: float = 0.0
    knee: float = 0.0  # how far a foreleg folds


def planted(
    skeleton: Skeleton, end: str, side: str, back: float, pastern: float = 0.0, hoof: float = 0.0
) -> Foot:
    """Return a foot whose toe is on the ground, so far behind its place at rest."""
    toe = on_side(skeleton.legs[end][-1], side) + Vector((0, back, 0))
    segments = skeleton.segments[end]
    return Foot(toe - turn(hoof) @ segments[-1] - turn(pastern) @ segments[-2], pastern, hoof)


class Pose:
    """Set the trunk first: the legs are solved from where it is."""

    def __init__(self, skeleton: Skeleton, shift: Vector) -> None:
        self.skeleton, self.offsets = skeleton, {"hips": shift}
        self.rotations = {bone.name: Quaternion() for bone in skeleton.bones}

    def joint(self, name: str) -> Vector:
        bone, offset = self.skeleton.bone_named[name], self.offsets.get(name, Vector())
        if bone.parent is None:
            return bone.head + offset
        on_parent = bone.head + offset - self.skeleton.bone_named[bone.parent].head
        return self.joint(bone.parent) + self.rotations[bone.parent] @ on_parent

    def set_trunk(self, hips: Quaternion, chest: Quaternion) -> None:
        self.rotations.update(hips=hips, spine=hips.slerp(chest, 0.6), chest=chest)

    def set_neck(self, lowered: float, nod: float, look_left: float = 0.0) -> None:
        """`nod` is the head's own pitch from rest, whatever the neck does."""
        self.rotations.update(
            neck=turn(0.86 * lowered, yaw=0.35 * look_left),
            upper_neck=turn(1.05 * lowered, yaw=0.7 * look_left),
            head=turn(nod, yaw=look_left),
        )

    def set_tail(self, lifts: list[float], swishes: list[float]) -> None:
        for bone, lift, swish in zip(("tail_root", "tail", "tail_tip"), lifts, swishes, strict=True):
            self.rotations[bone] = turn(roll=swish) @ turn(lift)

    def set_leg(self, end: str, side: str, foot: Foot) -> None:
        upper = self._foreleg(side, foot) if end == "fore" else self._hind_leg(side, foot)
        for part, rotation in zip(LEG_BONES[end], (*upper, turn(foot.pastern), turn(foot.hoof)), strict=True):
            self.rotations[f"{part}.{side}"] = rotation

    def _foreleg(self, side: str, foot: Foot) -> tuple[Quaternion, ...]:
        _, humerus, forearm, cannon, *_ = self.skeleton.segments["fore"]
        # With no collarbone, the shoulder blade slides over the ribs after the foot.
        back = (foot.fetlock.y - self.skeleton.legs["fore"][-3].y) / self.skeleton.size
        self.offsets[f"scapula.{side}"] = Vector((0, 0.14 * back, -0.1 * back**2)) * self.skeleton.size
        scapula = self.rotations[f"scapula.{side}"] = self.rotations["chest"] @ turn(20 * back)
        reach = foot.fetlock - self.joint(f"humerus.{side}")
        upper, lower = solve_limb(humerus, forearm + turn(foot.knee) @ cannon, reach, LEFT)
        return scapula, upper, lower, lower @ turn(foot.knee)

    def _hind_leg(self, side: str, foot: Foot) -> tuple[Quaternion, ...]:
        thigh, gaskin, cannon, *_ = self.skeleton.segments["hind"]
        # Tendons tie the hock to the stifle, so the thigh and the cannon turn as one.
        tied, middle = solve_limb(thigh + cannon, gaskin, foot.fetlock - self.joint(f"thigh.{side}"), LEFT)
        return tied, middle, tied
