"""Finds what a character's body is like: its height, its limbs, and what it holds."""

import dataclasses
import math
from collections.abc import Sequence

from ...sim_core.animation.analysis.anatomy import (
    Anatomy,
    Leg,
    anatomy_of,
    find_head,
    find_legs,
    find_upper_body,
)
from ...sim_core.animation.analysis.height import rough_height, standing_height
from ...sim_core.animation.analysis.sampled_rig import SampledRig
from ...sim_core.base.arrays import Floats
from ...sim_core.base.errors import HanibalError, suggest_name
from ..properties.character import HanibalCharacter
from .clip_reader import ClipReader
from .clips import ALOFT_ROLES, ClipSettings, first_with_role
from .hand_props import HandProps
from .mesh_samples import MeshSampler

_MAX_SURVEYED = 8  # clips, where none has a role
_SAMPLES_PER_CLIP = 60


def find_body(
    sampler: MeshSampler, reader: ClipReader, clips: Sequence[ClipSettings], settings: HanibalCharacter
) -> tuple[SampledRig, Anatomy, HandProps]:
    """Returns a character's sampled rig, its anatomy and the props in its hands.

    The rig has the height at which the character stands in its clips, and lacks any large prop.
    """
    figure, name = sampler.figure(), reader.name
    if not math.isfinite(figure.height):
        raise HanibalError(f'Character "{name}" has a NaN (not a number) in it. Retype that value.')
    idle, gait = first_with_role(clips, "IDLE"), first_with_role(clips, "WALK", "RUN")
    surveyed = list(filter(None, (idle, gait))) or clips[:_MAX_SURVEYED]
    poses = [reader.survey(clip).poses for clip in surveyed]
    standing = poses or [reader.still().poses]

    def measured(figure: SampledRig) -> tuple[SampledRig, Anatomy]:
        height = rough_height(figure, sampler.rest_pose, poses) if len(figure.owners) else 0
        if height == 0:
            raise HanibalError(f'Character "{name}" has no height. Give it a mesh, and a scale above 0.')
        figure = dataclasses.replace(figure, height=height)
        return figure, _find_anatomy(figure, standing, settings, name)

    figure, anatomy = measured(figure)
    props = HandProps(sampler, figure, anatomy, reader.poser.joints, standing[0][0])
    if large := props.large_parts():
        figure, anatomy = measured(sampler.figure(left_out=large))
        props = HandProps(sampler, figure, anatomy, reader.poser.joints, standing[0][0])
    travels = bool(gait or first_with_role(surveyed, *ALOFT_ROLES))
    height = standing_height(figure, anatomy, poses, has_idle=idle is not None, travels=travels)
    return dataclasses.replace(figure, height=height), anatomy, props


def _find_anatomy(figure: SampledRig, clips: list[Floats], settings: HanibalCharacter, name: str) -> Anatomy:
    """Returns the legs, head and upper body that the settings name, and detects those that they do not."""

    def joint_named(joint: str, field: str) -> int | None:
        found = [index for index, each in enumerate(figure.names) if each == joint]
        if joint and not found:
            raise HanibalError(
                f'Character "{name}", {field}: it has no bone "{joint}". {suggest_name(joint, figure.names)}'
            )
        # A bone may be called like a mesh.
        return max(found, key=lambda index: figure.is_bone[index]) if joint else None

    clips = [poses[:: len(poses) // _SAMPLES_PER_CLIP + 1] for poses in clips]
    legs = []
    for number, row in enumerate(settings.legs, start=1):
        hip, knee, ankle, toe = (joint_named(getattr(row, field), f"leg {number}") for field in Leg._fields)
        if hip is None or knee is None or len({hip, knee, ankle}) < 3 or not figure.is_under[knee, hip]:
            raise HanibalError(
                f'Character "{name}", leg {number}: choose a hip, a knee that hangs from it, and an ankle.'
            )
        legs.append(Leg(hip, knee, ankle, None if ankle is None else toe))
    if len({leg.knee for leg in legs}) < len(legs):
        raise HanibalError(f'Character "{name}" has one knee in two legs. Remove one of them.')
    legs = legs or find_legs(figure, clips)
    head = joint_named(settings.head, "Head") if settings.head else find_head(figure, legs, clips[0][0])
    upper = (
        joint_named(settings.upper, "Upper Body") if settings.upper else find_upper_body(figure, legs, head)
    )
    return anatomy_of(figure, clips, legs, head, upper)
