"""The skeleton, legs and gaits of a small animal that runs on four."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from mathutils import Vector

from ..curves import eased, wave
from ..mesh_builder import MeshBuilder
from ..rigging import LEFT, SIDES, Bone, chain, on_side, solve_limb, turn
from .pose import Pose
from .shapes import Section, add_tube

Joints = Sequence[tuple[float, float]]  # y and z

LEG_PARTS = ("upper", "lower", "paw")
LEGS = [(end, side) for end in ("hind", "fore") for side in SIDES]
_STRAIGHTEST = 0.985  # of a leg's length


class Gait(NamedTuple):
    frames: int
    stride: float  # metres
    stance: float  # the share of the stride for which a paw is down
    landings: tuple[float, float, float, float]  # phases, in the order of LEGS
    lift: float  # of a paw in the air
    # Gives the trunk, the head and the tail at a phase.
    carriage: Callable[[float], Pose]


@dataclass(frozen=True)
class Quadruped:
    backbone: Joints  # from the hips over the chest, the neck and the head to the nose
    tail: Joints
    legs: Mapping[str, Joints]  # "fore" and "hind", each from its top to its toe
    track: float  # from the middle to each leg
    ear: tuple[Vector, Vector]

    @cached_property
    def bones(self) -> list[Bone]:
        bones = chain(None, ["hips", "chest", "neck", "head"], [Vector((0, *at)) for at in self.backbone])
        bones += chain("hips", ["tail", "tail_tip"], [Vector((0, *at)) for at in self.tail])
        for side in SIDES:
            bones += chain("head", [f"ear.{side}"], [on_side(at, side) for at in self.ear])
        for end, side in LEGS:
            bones += chain(
                "chest" if end == "fore" else "hips", leg_bones(end, side), self._joints(end, side)
            )
        return bones

    def posed(self, rise: float = 0.0, **pitches: float) -> Pose:
        """Degrees on each bone's parent: positive lowers what points ahead, and lifts what points back."""
        pose = Pose(self.bones, Vector((0, 0, rise)))
        for name, degrees in pitches.items():
            for bone in (f"ear.{side}" for side in SIDES) if name == "ears" else (name,):
                pose.turns[bone] = turn(degrees)
        return pose

    def standing(self, pose: Pose) -> Pose:
        for end, side in LEGS:
            self._set_leg(pose, end, side, self._joints(end, side)[2], 0)
        return pose

    def moving(self, gait: Gait, phase: float) -> Pose:
        """In place: a paw that is down slides back at the gait's speed."""
        pose, sweep = gait.carriage(phase), gait.stride * gait.stance
        for (end, side), landing in zip(LEGS, gait.landings, strict=True):
            own, ankle = (phase - landing) % 1, self._joints(end, side)[2]
            if own <= gait.stance:
                self._set_leg(pose, end, side, ankle + Vector((0, gait.stride * own - sweep / 2, 0)), 0)
                continue
            share = (own - gait.stance) / (1 - gait.stance)
            # It trails after leaving, and reaches past its next footfall before coming down.
            back = eased(((0, 0.5), (0.18, 0.72), (0.82, -0.72), (1, -0.5)), share) * sweep
            up = math.sin(math.pi * share) ** 0.6
            ankle += Vector((0, back, up * (gait.lift + max(pose.offsets["hips"].z, 0))))
            curl = up * (25 + 45 * wave(share, 0.2))
            # A long paw would dig in as it curls.
            ankle.z = max(ankle.z, up * gait.lift / 2 - (turn(curl) @ self._segments(end)[2]).z)
            self._set_leg(pose, end, side, self._within_reach(pose, end, side, ankle), curl)
        return pose

    def add_legs(self, builder: MeshBuilder, end: str, radii: Sequence[float], stockings: str) -> None:
        """`radii` are at its top, its knee and its ankle."""
        top, knee, ankle = radii
        for side in SIDES:
            (upper, lower, paw), joints = leg_bones(end, side), self._joints(end, side)
            inside = joints[0] + Vector((-0.3 * joints[0].x, 0, 0.7 * top))
            sections = [
                Section(inside, 0.3 * top, 0.5 * top, "chest" if end == "fore" else "hips"),
                Section(joints[0].lerp(joints[1], 0.2), 0.62 * top, top, upper),
                Section(joints[1], 0.8 * knee, knee, f"{upper} {lower}"),
                Section(joints[1].lerp(joints[2], 0.5), ankle, 1.2 * ankle, lower, stockings),
                Section(joints[2], ankle, ankle, f"{lower} {paw}", stockings),
                Section(joints[3] + Vector((0, 0.01, ankle)), 1.25 * ankle, ankle, paw, stockings),
                Section(joints[3] + Vector((0, -0.01, 0.6 * ankle)), 0.7 * ankle, 0.5 * ankle, paw),
            ]
            add_tube(builder, sections, 6)

    def _joints(self, end: str, side: str) -> list[Vector]:
        return [on_side(Vector((self.track, *at)), side) for at in self.legs[end]]

    def _segments(self, end: str) -> list[Vector]:
        return [low - high for high, low in pairwise(self._joints(end, "L"))]

    def _within_reach(self, pose: Pose, end: str, side: str, ankle: Vector) -> Vector:
        top, (upper, lower, _) = pose.joint(leg_bones(end, side)[0]), self._segments(end)
        return top.lerp(ankle, min(_STRAIGHTEST * (upper.length + lower.length) / (ankle - top).length, 1))

    def _set_leg(self, pose: Pose, end: str, side: str, ankle: Vector, curl: float) -> None:
        names, (upper, lower, _) = leg_bones(end, side), self._segments(end)
        rotations = (*solve_limb(upper, lower, ankle - pose.joint(names[0]), LEFT), turn(curl))
        for name, rotation in zip(names, rotations, strict=True):
            pose.aim(name, rotation)


def leg_bones(end: str, side: str) -> list[str]:
    return [f"{end}_{part}.{side}" for part in LEG_PARTS]
