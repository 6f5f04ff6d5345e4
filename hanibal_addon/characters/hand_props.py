"""Finds what a character has in its hands."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...sim_core.animation.analysis.anatomy import Anatomy
from ...sim_core.animation.analysis.hand_props import LARGE_PROP, HandProp, alternatives_among
from ...sim_core.animation.analysis.limbs import hands_of
from ...sim_core.animation.analysis.sampled_rig import SampledRig, joint_positions
from ...sim_core.base.arrays import Floats
from ..blender.keyframes import action_curves, driver_curves
from .mesh_samples import MeshSampler
from .posing.curve_mapping import actions_used_by
from .posing.sampled_clips import Joint

_FOREFOOT = 0.25  # of its skeleton's height


class Hand(NamedTuple):
    bone: str
    number: int  # of that bone in its rig
    alternatives: list[frozenset[int]]  # the parts of each prop that it can hold


class HandProps:
    def __init__(
        self,
        sampler: MeshSampler,
        figure: SampledRig,
        anatomy: Anatomy,
        joints: Sequence[Joint],
        standing: Floats,
    ) -> None:
        """`standing` is a pose in which the character stands."""
        self._sampler, self._figure, self._joints = sampler, figure, joints
        hands = hands_of(figure, anatomy, sampler.pose)
        if len(anatomy.legs) > 3:
            # Some quadrupeds' forefeet are called hands. An arm with a long staff seems a leg too.
            heights = joint_positions(standing)[:, 2]
            low, high = np.percentile(heights[figure.is_bone], (0, 100))
            hands[heights[hands] < low + _FOREFOOT * (high - low)] = -1
        self._in_hand: dict[int, list[int]] = defaultdict(list)
        for part, (_, owners) in sampler.by_part.items():
            if (owners == owners[0]).all() and hands[owners[0]] >= 0:
                self._in_hand[int(hands[owners[0]])].append(part)

    def large_parts(self) -> list[int]:
        """Returns the parts that would mislead about the body, as a cane does that reaches the floor."""
        props = (part for parts in self._in_hand.values() for part in parts)
        sizes = {part: np.linalg.norm(np.ptp(self._sampler.by_part[part].points, axis=0)) for part in props}
        found = [part for part, size in sizes.items() if size > LARGE_PROP * self._figure.height]
        return found if len(found) < len(self._sampler.by_part) else []

    def hands_with_choices(self, originals: Sequence[Object], listed: Sequence[Object | None]) -> list[Hand]:
        """Returns the hands that hold several things at once.

        A hand is left alone if any of its props is `listed` under Parts, or is shown and hidden by animation.
        """
        found = []
        for hand, parts in self._in_hand.items():
            if any(originals[part] in listed or _is_switched(originals[part]) for part in parts):
                continue
            # An object and those that hang from it are one prop.
            roots = [part for part in parts if not any(self._hangs_from(part, other) for other in parts)]
            families = [[root, *(part for part in parts if self._hangs_from(part, root))] for root in roots]
            props = [self._prop(originals[family[0]].name, family) for family in families]
            if things := alternatives_among(props, self._figure.height):
                bone = self._joints[hand]
                alternatives = [frozenset(roots[each] for each in thing) for thing in things]
                found.append(Hand(bone.bone or "", hand - self._joints.index(Joint(bone.part)), alternatives))
        return found

    def _hangs_from(self, part: int, other: int) -> bool:
        joint, ancestor = (self._joints.index(Joint(each)) for each in (part, other))
        return part != other and bool(self._figure.is_under[joint, ancestor])

    def _prop(self, name: str, family: list[int]) -> HandProp:
        samples = [self._sampler.by_part[part] for part in family]
        points = np.concatenate([each.points for each in samples])
        return HandProp(name, points, joint_positions(self._sampler.pose)[samples[0].owners[0]])


def _is_switched(part: Object) -> bool:
    """Tells whether keys or a driver show and hide a part."""
    curves = [curve for action in actions_used_by(part) for curve in action_curves(action)]
    keys = (key for curve in curves if curve.data_path == "scale" for key in curve.keyframe_points)
    is_driven = any(curve.data_path in ("scale", "hide_render") for curve in driver_curves(part))
    return is_driven or any(key.co.y == 0 for key in keys)
