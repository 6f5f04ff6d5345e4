"""The cockroach's bones, and how its six legs reach for the floor. It is ten times life size."""

import math
from typing import NamedTuple

from mathutils import Matrix, Quaternion, Vector

from ..rigging import SIDES, Bone, bend_for, chain, on_side
from ..wildlife.pose import Pose


class Leg(NamedTuple):
    name: str
    side: str
    hip: Vector
    ankle: Vector
    tarsus: Vector  # from the ankle to the claw
    femur: float
    tibia: float
    knee_towards: Vector

    @property
    def bones(self) -> list[str]:
        return [f"{self.name}_{part}.{self.side}" for part in ("femur", "tibia", "tarsus")]

    @property
    def joints(self) -> list[Vector]:
        knee = self.hip + self._axes(self.ankle - self.hip, self.knee_towards)[0].col[1] * self.femur
        return [self.hip, knee, self.ankle, self.ankle + self.tarsus]

    def place(self, pose: Pose, ankle: Vector, tarsus: Quaternion) -> None:
        """The trunk must be posed first."""
        posed = self._axes(ankle - pose.joint(self.bones[0]), pose.turns["thorax"] @ self.knee_towards)
        rest = self._axes(self.ankle - self.hip, self.knee_towards)
        for bone, now, then in zip(self.bones, posed, rest, strict=False):
            pose.aim(bone, now.to_quaternion() @ then.to_quaternion().inverted())
        pose.aim(self.bones[2], tarsus)

    def _axes(self, reach: Vector, knee_towards: Vector) -> list[Matrix]:
        """Of the femur and the tibia: X is the knee's hinge, and Y runs along each."""
        bend = math.radians(bend_for(reach.length, self.femur, self.tibia))
        lead = math.atan2(self.tibia * math.sin(bend), self.femur + self.tibia * math.cos(bend))
        hinge = Vector(reach.cross(knee_towards)).normalized()  # type: ignore[arg-type]
        ways = (Quaternion(hinge, angle) @ reach.normalized() for angle in (lead, lead - bend))
        return [Matrix((hinge, way, hinge.cross(way))).transposed() for way in ways]  # type: ignore[arg-type]


_LEFT_LEGS = (
    ("fore", (0.025, -0.105, 0.045), (0.115, -0.16, 0.009), (0.02, -0.035), 0.085, 0.092, (1, 0.6, 0.7)),
    ("middle", (0.035, -0.05, 0.042), (0.175, -0.015, 0.009), (0.042, 0.016), 0.1, 0.108, (0.3, -0.5, 1)),
    ("hind", (0.035, 0.005, 0.042), (0.145, 0.165, 0.009), (0.022, 0.052), 0.125, 0.155, (1, -0.5, 0.75)),
)
LEGS = [
    Leg(
        name,
        side,
        on_side(Vector(hip), side),
        on_side(Vector(ankle), side),
        on_side(Vector((*tarsus, -0.006)), side),
        femur,
        tibia,
        on_side(Vector(knee), side),
    )
    for name, hip, ankle, tarsus, femur, tibia, knee in _LEFT_LEGS
    for side in SIDES
]
_ANTENNA = ((0.012, -0.198, 0.062), (0.05, -0.29, 0.115), (0.115, -0.385, 0.135), (0.205, -0.46, 0.11))


def antenna(side: str) -> list[Bone]:
    names = [f"antenna_{part}.{side}" for part in ("base", "middle", "tip")]
    return chain("head", names, [on_side(Vector(joint), side) for joint in _ANTENNA])


def _bones() -> list[Bone]:
    bones = chain(None, ["thorax", "head"], [Vector((0, y, 0.06)) for y in (0, -0.15, -0.2)])
    bones += chain("thorax", ["abdomen"], [Vector((0, y, 0.056)) for y in (0.02, 0.18)])
    for side in SIDES:
        wing = [on_side(Vector((0.02, y, 0.085)), side) for y in (-0.085, 0.2)]
        bones += chain("thorax", [f"wing.{side}"], wing) + antenna(side)
    return bones + [bone for leg in LEGS for bone in chain("thorax", leg.bones, leg.joints)]


BONES = _bones()
