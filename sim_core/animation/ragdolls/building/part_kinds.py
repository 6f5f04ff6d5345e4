"""The kinds of part of which bipeds, quadrupeds and other creatures are made, with their anatomical limits.

Directions are those of the left side in the standard pose: a T for a biped, and standing for a quadruped.
Angles are in degrees.
"""

from typing import NamedTuple, TypeAlias

Vector: TypeAlias = tuple[float, float, float]

_AHEAD, _LEFT, _RIGHT, _DOWN = (1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, -1)


class PartKind(NamedTuple):
    name: str
    slots: tuple[str, ...]  # the first of these that is filled holds its joint
    share: float  # of the body's mass, as is usual
    radius: float  # as a share of the height, for a part that has no mesh
    limits: Vector = (0, 0, 0)  # to either side: its twist, its swing ahead and back, and sideways
    middle: Vector = (0, 0, 0)  # the rotation vector from the standard pose to the middle of its range
    bend: float = 0  # of a hinge: how far it bends from straight
    axis: Vector = _LEFT  # about which it swings, or bends
    along: Vector | None = None  # the way in which it points. With None, that is measured


class BodyKind(NamedTuple):
    trunk: tuple[PartKind, ...]  # from the pelvis on
    limbs: tuple[tuple[PartKind, ...], ...]  # each from the trunk outwards
    waist: float  # how far from the hips to the shoulders the chest begins


# A hand is looser than a real one, so that what it holds lies flat instead of propping the body up.
HAND = PartKind("Hand", ("Hand",), 0.01, 0.02, (90, 60, 75), axis=_DOWN, along=_LEFT)
CHEST_SLOT = "chest"

BIPED = BodyKind(
    trunk=(
        PartKind("Pelvis", ("hips",), 0.2, 0.06),
        PartKind("Chest", (CHEST_SLOT,), 0.28, 0.06, (30, 35, 25), (0, 15, 0)),
        # A neck can reach all three limits at once, so each is less than a real one's.
        PartKind("Head", ("neck", "head"), 0.08, 0.05, (42, 28, 18), (0, 5, 0)),
    ),
    limbs=(
        (
            PartKind("Upper Arm", ("UpperArm",), 0.03, 0.027, (65, 75, 85), (-25, 0, -30), 0, _DOWN, _LEFT),
            PartKind("Forearm", ("LowerArm",), 0.022, 0.022, bend=140, axis=_DOWN),
            HAND,
        ),
        (
            PartKind("Thigh", ("UpperLeg",), 0.1, 0.042, (35, 62, 30), (12, -40, 0), along=_DOWN),
            PartKind("Shin", ("LowerLeg",), 0.047, 0.03, bend=140),
            PartKind("Foot", ("Foot",), 0.015, 0.024, (20, 32, 20), (0, 12, 0), along=_AHEAD),
        ),
    ),
    waist=0.35,
)

QUADRUPED = BodyKind(
    trunk=(
        PartKind("Pelvis", ("hips",), 0.26, 0.12),
        PartKind("Chest", (CHEST_SLOT,), 0.34, 0.13, (15, 15, 20)),
        PartKind("Neck", ("neck",), 0.07, 0.07, (20, 45, 45), (0, 15, 0)),
        PartKind("Head", ("head",), 0.04, 0.06, (20, 35, 25)),
        PartKind("Tail", ("tail",), 0.01, 0.02, (15, 60, 60)),
    ),
    limbs=(
        (
            PartKind("Upper Foreleg", ("UpperArm",), 0.03, 0.045, (15, 50, 28)),
            PartKind("Lower Foreleg", ("LowerArm",), 0.015, 0.03, bend=110, axis=_RIGHT),
            PartKind("Forefoot", ("ForeCannon", "Hand"), 0.008, 0.022, bend=110),
        ),
        (
            PartKind("Thigh", ("UpperLeg",), 0.06, 0.06, (15, 50, 28)),
            PartKind("Shin", ("LowerLeg",), 0.02, 0.035, bend=120),
            PartKind("Hind Foot", ("HindCannon", "Foot"), 0.01, 0.022, bend=110, axis=_RIGHT),
        ),
    ),
    waist=0.5,
)

OTHER = PartKind("", (), 0, 0.04, (25, 55, 40))
