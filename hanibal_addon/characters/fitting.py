"""Finds a character's body, and how to stand it at the origin facing +X."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...sim_core.animation.analysis.anatomy import Anatomy, Leg, anatomy_of, find_head, find_legs, find_upper
from ...sim_core.animation.analysis.figure import Figure, places
from ...sim_core.animation.analysis.root_motion import SQUARE_ON, Stand
from ...sim_core.animation.analysis.stride import measure_stride
from ...sim_core.base.arrays import Floats
from ...sim_core.base.errors import HanibalError, suggestion
from ...sim_core.base.matrices import level_moves
from ...sim_core.base.vectors import as_complex

# Shares of its height.
_ORIGIN_AT_FEET, _ORIGIN_IN_BODY, _TRAVELS, _FOOT = 0.03, 0.25, 0.1, 0.02
_SAMPLES_A_CLIP = 60


def find_anatomy(figure: Figure, clips: list[Floats], settings: Any, name: str) -> Anatomy:
    """As the settings have it, and otherwise as it is found."""

    def joint_named(joint: str, field: str) -> int | None:
        # A bone may be called like a mesh.
        found = sorted(
            (index for index, each in enumerate(figure.names) if each == joint),
            key=lambda index: not figure.is_bone[index],
        )
        if joint and not found:
            raise HanibalError(
                f'Character "{name}", {field}: it has no bone "{joint}". {suggestion(joint, figure.names)}'
            )
        return found[0] if joint else None

    clips = [poses[:: len(poses) // _SAMPLES_A_CLIP + 1] for poses in clips]
    legs = []
    for number, row in enumerate(settings.legs, start=1):
        hip, knee, ankle, toe = (joint_named(getattr(row, field), f"leg {number}") for field in Leg._fields)
        if (
            hip is None
            or knee is None
            or hip == knee
            or not figure.is_under[knee, hip]
            or ankle in (hip, knee)
        ):
            raise HanibalError(
                f'Character "{name}", leg {number}: choose a hip, a knee that hangs from it, and an ankle.'
            )
        legs.append(Leg(hip, knee, ankle, None if ankle is None else toe))
    if len({leg.knee for leg in legs}) < len(legs):
        raise HanibalError(f'Character "{name}" has one knee in two legs. Remove one of them.')
    legs = legs or find_legs(figure, clips)
    head = joint_named(settings.head, "Head") if settings.head else find_head(figure, legs, clips[0][0])
    upper = joint_named(settings.upper, "Upper Body") if settings.upper else find_upper(figure, legs, head)
    return anatomy_of(figure, clips, legs, head, upper)


def to_origin(
    figure: Figure, anatomy: Anatomy, root: int, idle: Floats | None, walk: Floats | None, still: Floats
) -> Floats:
    """Takes the standing character's feet to the origin, and its front to +X."""
    standing = next(poses for poses in (idle, walk, still) if poses is not None)
    origin, middles = places(standing)[0, root].copy(), anatomy.middle_in(figure, standing)
    has_moved = np.ptp(places(standing)[:, root], axis=0).max() > _FOOT * figure.height
    if has_moved or abs(as_complex(origin - middles[0])) > _ORIGIN_IN_BODY * figure.height:
        origin[:2] = middles[0, :2]
    floor = figure.floor_in(standing)
    origin[2] = origin[2] if abs(origin[2] - floor) < _ORIGIN_AT_FEET * figure.height else floor
    facing = _facing(figure, anatomy, still[0, root], walk, standing)
    matrix = level_moves(np.array([-as_complex(origin) * np.exp(-1j * facing)]), np.array([-facing]))[0]
    matrix[2, 3] = -origin[2]
    return matrix


def stand_of(
    figure: Figure, anatomy: Anatomy, scale: float, idle: Floats | None, walk: Floats | None, still: Floats
) -> Stand:
    """From poses that are at the origin, and at their final size."""
    figure = dataclasses.replace(figure, height=figure.height * scale)
    standing = next(poses for poses in (idle, walk, still) if poses is not None)
    middles, feet, twists = (
        anatomy.middle_in(figure, standing),
        anatomy.feet_in(standing),
        anatomy.twist_in(standing),
    )
    # A capture's first pose is all that is known to be in place.
    is_in_place = np.ptp(middles[:, :2], axis=0).max() < _ORIGIN_IN_BODY * figure.height
    middle = middles.mean(axis=0) if is_in_place else np.append(middles[0, :2], np.median(middles[:, 2]))
    twist = np.median(twists if walk is None else anatomy.twist_in(walk))
    around = np.median(feet[:, :, 0] - middles[:, None], axis=0) + middle
    return Stand(figure, anatomy, middle, around, feet[..., 2].min(axis=0), float(twist))


def _facing(figure: Figure, anatomy: Anatomy, root: Floats, walk: Floats | None, standing: Floats) -> float:
    # Blender's characters face -Y, a quarter turn from their X axis.
    usual = math.atan2(root[1, 0], root[0, 0]) - math.pi / 2
    feet = anatomy.feet_in(standing)
    toes = as_complex(feet[:, :, 1] - feet[:, :, 0])[0].mean() if len(anatomy.legs) == 2 else 0
    if abs(toes) > _FOOT * figure.height:
        usual += round(math.remainder(float(np.angle(toes)) - usual, math.tau) / (math.pi / 2)) * math.pi / 2
    if walk is None:
        return usual
    middles = as_complex(anatomy.middle_in(figure, walk))
    if abs(middles[-1] - middles[0]) > _TRAVELS * figure.height:
        facing = float(np.angle(middles[-1] - middles[0]))
    else:
        stepping: Sequence[Any] = anatomy.feet
        stride = (
            measure_stride(anatomy.feet_in(walk).reshape(len(walk), -1, 3), figure.height, usual)
            if stepping
            else None
        )
        facing = stride.facing if stride else usual
    off_axis = math.remainder(facing - usual, math.pi / 2)
    return facing - off_axis if abs(off_axis) < SQUARE_ON else facing
