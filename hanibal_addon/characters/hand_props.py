"""Finds what a character has in its hands."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...sim_core.animation.analysis.anatomy import Anatomy
from ...sim_core.animation.analysis.figure import Figure, places
from ...sim_core.animation.analysis.hand_props import LARGE, Prop, alternatives_among
from ...sim_core.animation.analysis.limbs import hands_of
from ...sim_core.base.arrays import Floats
from ..blender import versions
from .mesh_samples import Flesh
from .posing.curve_mapping import actions_used_by
from .posing.sampled_clips import Joint

_FOREFOOT = 0.25  # of its skeleton's height


class Hand(NamedTuple):
    bone: str
    number: int  # of that bone in its rig
    alternatives: list[frozenset[int]]  # each thing's parts


class HandProps:
    def __init__(
        self, flesh: Flesh, figure: Figure, anatomy: Anatomy, joints: Sequence[Joint], standing: Floats
    ) -> None:
        """`standing` is a pose in which it stands."""
        self._flesh, self._figure, self._joints = flesh, figure, joints
        hands = hands_of(figure, anatomy, flesh.pose)
        if len(anatomy.legs) > 3:
            # Some quadrupeds' forefeet are called hands. An arm with a long staff seems a leg too.
            levels = places(standing)[:, 2]
            low, high = np.percentile(levels[figure.is_bone], (0, 100))
            hands[levels[hands] < low + _FOREFOOT * (high - low)] = -1
        self._in_hand: dict[int, list[int]] = defaultdict(list)
        for part, (_, owners) in flesh.of_part.items():
            if (owners == owners[0]).all() and hands[owners[0]] >= 0:
                self._in_hand[int(hands[owners[0]])].append(part)

    def large(self) -> list[int]:
        """Returns the parts that would mislead about the body, as a cane does that reaches the floor."""
        sizes = {
            part: np.linalg.norm(np.ptp(self._flesh.of_part[part].points, axis=0))
            for parts in self._in_hand.values()
            for part in parts
        }
        found = [part for part, size in sizes.items() if size > LARGE * self._figure.height]
        return found if len(found) < len(self._flesh.of_part) else []

    def choices(self, originals: Sequence[Any], listed: Sequence[Any]) -> list[Hand]:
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
        own, ancestor = (self._joints.index(Joint(each)) for each in (part, other))
        return part != other and bool(self._figure.is_under[own, ancestor])

    def _prop(self, name: str, family: list[int]) -> Prop:
        samples = [self._flesh.of_part[part] for part in family]
        points = np.concatenate([each.points for each in samples])
        return Prop(name, points, places(self._flesh.pose)[samples[0].owners[0]])


def _is_switched(part: Any) -> bool:
    curves = [
        curve
        for action in actions_used_by(part)
        for _, own in versions.curves_by_slot(action)
        for curve in own
    ]
    drivers = part.animation_data.drivers if part.animation_data else ()
    return any(each.data_path in ("scale", "hide_render") for each in drivers) or any(
        each.data_path == "scale" and any(key.co.y == 0 for key in each.keyframe_points) for each in curves
    )
