"""Finds what a character's body is like: its height, its limbs, and what it holds."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...sim_core.animation.analysis import anatomy as body_parts
from ...sim_core.animation.analysis.anatomy import Anatomy, Leg
from ...sim_core.animation.analysis.hand_props import LARGE_PROP, HandProp, alternatives_among
from ...sim_core.animation.analysis.height import rough_height, standing_height
from ...sim_core.animation.analysis.limbs import hands_of
from ...sim_core.animation.analysis.sampled_rig import SampledRig, joint_positions
from ...sim_core.base.arrays import Floats
from ...sim_core.base.errors import HanibalError, suggest_name
from ..blender.keyframes import action_curves, driver_curves
from ..properties.character import HanibalCharacter
from .clip_reader import ClipReader
from .clips import ALOFT_ROLES, ClipSettings, first_with_role
from .mesh_samples import MeshSampler
from .posing.curve_mapping import actions_used_by
from .posing.sampled_clips import Joint

_MAX_SURVEYED = 8  # clips, where none has a role
_SAMPLES_PER_CLIP = 60
_FOREFOOT = 0.25  # of its skeleton's height


class Hand(NamedTuple):
    bone: str
    number: int  # of that bone in its rig
    alternatives: list[frozenset[int]]  # the parts of each prop that it can hold


class HandProps:
    """The parts that a character holds in its hands."""

    def __init__(
        self, sampler: MeshSampler, rig: SampledRig, anatomy: Anatomy, joints: list[Joint], standing: Floats
    ) -> None:
        """`standing` is a pose in which the character stands."""
        self._sampler, self._rig, self._joints = sampler, rig, joints
        hands = hands_of(rig, anatomy, sampler.pose)
        if len(anatomy.legs) > 3:
            # Some quadrupeds' forefeet are called hands. An arm with a long staff seems a leg too.
            heights = joint_positions(standing)[:, 2]
            low, high = np.percentile(heights[rig.is_bone], (0, 100))
            hands[heights[hands] < low + _FOREFOOT * (high - low)] = -1
        self._in_hand: dict[int, list[int]] = defaultdict(list)
        for part, (_, owners, *_) in sampler.by_part.items():
            if (owners == owners[0]).all() and hands[owners[0]] >= 0:
                self._in_hand[int(hands[owners[0]])].append(part)

    def large_parts(self) -> list[int]:
        """Returns the parts that would mislead about the body, as a cane does that reaches the floor."""
        props = (part for parts in self._in_hand.values() for part in parts)
        sizes = {part: np.linalg.norm(np.ptp(self._sampler.by_part[part].points, axis=0)) for part in props}
        found = [part for part, size in sizes.items() if size > LARGE_PROP * self._rig.height]
        return found if len(found) < len(self._sampler.by_part) else []

    def hands_with_choices(self, originals: Sequence[Object], listed: Sequence[Object | None]) -> list[Hand]:
        """Returns the hands that hold several things at once.

        A hand is left alone if any of its props is `listed` under Parts, or is shown and hidden by animation.
        """
        found = []
        for hand, parts in self._in_hand.items():
            if any(originals[part] in listed or is_switched(originals[part]) for part in parts):
                continue
            # An object and those that hang from it are one prop.
            roots = [
                part for part in parts if not any(self._is_descendant_of(part, other) for other in parts)
            ]
            families = [
                [root, *(part for part in parts if self._is_descendant_of(part, root))] for root in roots
            ]
            props = [self._prop(originals[family[0]].name, family) for family in families]
            if things := alternatives_among(props, self._rig.height):
                bone = self._joints[hand]
                alternatives = [frozenset(roots[each] for each in thing) for thing in things]
                found.append(Hand(bone.bone or "", hand - self._joints.index(Joint(bone.part)), alternatives))
        return found

    def _is_descendant_of(self, part: int, other: int) -> bool:
        joint, ancestor = (self._joints.index(Joint(each)) for each in (part, other))
        return part != other and bool(self._rig.is_under[joint, ancestor])

    def _prop(self, name: str, family: list[int]) -> HandProp:
        """Returns the hand prop made of these parts: their sample points, and the first's joint position."""
        samples = [self._sampler.by_part[part] for part in family]
        points = np.concatenate([each.points for each in samples])
        return HandProp(name, points, joint_positions(self._sampler.pose)[samples[0].owners[0]])


def find_body(
    sampler: MeshSampler,
    reader: ClipReader,
    clips: Sequence[ClipSettings],
    settings: HanibalCharacter,
    slot_legs: list[Leg],
) -> tuple[SampledRig, Anatomy, HandProps]:
    """Returns a character's sampled rig, its anatomy and the props in its hands.

    The rig has the height at which the character stands in its clips, and lacks any large prop.
    `slot_legs` serve where it has no idle or gait in which to find its legs.
    """
    rig, name = sampler.sampled_rig(), reader.name
    idle, gait = first_with_role(clips, "IDLE"), first_with_role(clips, "WALK", "RUN")
    surveyed = list(filter(None, (idle, gait))) or clips[:_MAX_SURVEYED]
    poses = [reader.survey(clip).poses for clip in surveyed]
    standing = poses or [reader.still().poses]

    def measured(rig: SampledRig) -> tuple[SampledRig, Anatomy, HandProps]:
        height = rough_height(rig, sampler.rest_pose, poses) if len(rig.owners) else 0
        if height == 0:
            raise HanibalError(f'Character "{name}" has no height. Give it a mesh, and a scale above 0.')
        rig = dataclasses.replace(rig, height=height)
        anatomy = _find_anatomy(rig, standing, settings, name, slot_legs, is_moving=bool(idle or gait))
        return rig, anatomy, HandProps(sampler, rig, anatomy, reader.poser.joints, standing[0][0])

    rig, anatomy, props = measured(rig)
    if large := props.large_parts():
        rig, anatomy, props = measured(sampler.sampled_rig(left_out=large))
    travels = bool(gait or first_with_role(surveyed, *ALOFT_ROLES))
    height = standing_height(rig, anatomy, poses, has_idle=idle is not None, travels=travels)
    return dataclasses.replace(rig, height=height), anatomy, props


def _find_anatomy(
    rig: SampledRig,
    clips: list[Floats],
    settings: HanibalCharacter,
    name: str,
    slot_legs: list[Leg],
    *,
    is_moving: bool,
) -> Anatomy:
    """Returns the legs, head and upper body that the settings name, and detects those that they do not."""

    def joint_named(joint: str, field: str) -> int | None:
        found = [index for index, each in enumerate(rig.names) if each == joint]
        if joint and not found:
            hint = suggest_name(joint, rig.names)
            raise HanibalError(f'Character "{name}", {field}: it has no bone "{joint}". {hint}')
        # A bone may be called like a mesh.
        return max(found, key=lambda index: rig.is_bone[index]) if joint else None

    clips = [poses[:: len(poses) // _SAMPLES_PER_CLIP + 1] for poses in clips]
    legs = []
    for number, row in enumerate(settings.legs, start=1):
        hip, knee, ankle, toe = (joint_named(getattr(row, field), f"leg {number}") for field in Leg._fields)
        if hip is None or knee is None or len({hip, knee, ankle}) < 3 or not rig.is_under[knee, hip]:
            raise HanibalError(
                f'Character "{name}", leg {number}: choose a hip, a knee that hangs from it, and an ankle.'
            )
        legs.append(Leg(hip, knee, ankle, None if ankle is None else toe))
    if len({leg.knee for leg in legs}) < len(legs):
        raise HanibalError(f'Character "{name}" has one knee in two legs. Remove one of them.')
    if not legs:
        found = body_parts.find_legs(rig, clips) if is_moving or not slot_legs else slot_legs
        # A foot that the idle has on tiptoe seems to be part of its shin.
        by_knee = {(leg.hip, leg.knee): leg for leg in slot_legs}
        legs = [by_knee.get((leg.hip, leg.knee), leg) if leg.ankle is None else leg for leg in found]
    head = joint_named(settings.head, "Head")
    head = body_parts.find_head(rig, legs, clips[0][0]) if head is None else head
    upper = joint_named(settings.upper, "Upper Body")
    upper = body_parts.find_upper_body(rig, legs, head) if upper is None else upper
    return body_parts.anatomy_of(rig, clips, legs, head, upper)


def is_switched(part: Object) -> bool:
    """Tells whether keys or a driver show and hide a part."""
    curves = [curve for action in actions_used_by(part) for curve in action_curves(action)]
    keys = (key for curve in curves if curve.data_path == "scale" for key in curve.keyframe_points)
    is_driven = any(curve.data_path in ("scale", "hide_render") for curve in driver_curves(part))
    return is_driven or any(key.co.y == 0 for key in keys)
