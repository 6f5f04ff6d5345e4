"""Finds the joints by which a character leans, twists and bends."""

import itertools
from collections.abc import Mapping

import numpy as np

from ...base.arrays import Floats
from ..posing.trunk import Arm, SpineBend, Trunk
from .anatomy import Anatomy
from .sampled_rig import SampledRig, joint_positions

_SIDES, _SPINE = {"left": 1, "right": -1}, ("spine", "chest", "upperChest")  # as slots name them
# Shares of the distance from a quadruped's hind legs to its forelegs.
_SHORTEST_SEGMENT, _LAST_SEGMENT = 0.2, 0.3


def measure_trunk(rig: SampledRig, anatomy: Anatomy, bones: Mapping[str, str], pose: Floats) -> Trunk:
    """Returns the trunk of a rig in its standing pose, which is in metres. `bones` names each slot's."""
    joint_of = {name: joint for joint, name in enumerate(rig.names) if rig.is_bone[joint]}
    slots = {slot: joint_of[name] for slot, name in bones.items() if name in joint_of}
    places, hips = joint_positions(pose), [leg.hip for leg in anatomy.legs]
    points = places[hips] if hips else rig.mesh_samples_in(pose[None])[0].mean(axis=0, keepdims=True)
    size = max(float(points[:, 2].mean()), 1e-3), float(np.ptp(points[:, 1]))
    if len(anatomy.feet) != 2:
        return Trunk(*size, is_upright=False, bend=_spine_bend(rig, anatomy, slots.get("tail"), places[:, 0]))
    limbs = [(slots.get(f"{side}UpperArm"), slots.get(f"{side}LowerArm"), y) for side, y in _SIDES.items()]
    arms = [Arm(top, low, y) for top, low, y in limbs if top is not None and low is not None]
    # In a control rig, the parts of a body need not hang from each other.
    carried = [*(arm.shoulder for arm in arms), *([] if anatomy.head is None else [anatomy.head])]
    spine = [slots[slot] for slot in _SPINE if slot in slots]
    spine = spine or ([] if anatomy.upper_body in (None, anatomy.head) else [anatomy.upper_body])
    back = [joint for joint in spine if rig.is_under[carried, joint].all()]
    back = [joint for joint in back if not rig.is_under[hips, joint].any()]
    arms = [arm for arm in arms if back and rig.is_under[arm.elbow, arm.shoulder]]
    return Trunk(*size, is_upright=True, back=tuple(dict.fromkeys(back[:1] + back[-1:])), arms=tuple(arms))


def _spine_bend(rig: SampledRig, anatomy: Anatomy, tail: int | None, ahead: Floats) -> SpineBend | None:
    """Returns the turns that lay each part of a spine along a curve. `ahead` is each joint's X."""
    hips = sorted((leg.hip for leg in anatomy.legs), key=ahead.__getitem__)
    length = float(np.ptp(ahead[hips])) if hips else 0.0
    if length < 1e-3 or not len(above_all := np.flatnonzero(rig.is_under[hips].all(axis=0))):
        return None
    base = int(above_all[-1])

    def chain_to(end: int, way: int) -> list[int]:
        """Returns the base and some joints from there to the end, none close to the last along this way."""
        chain = [base]
        for joint in rig.path_to(end):
            is_apart = way * (ahead[joint] - ahead[chain[-1]]) > _SHORTEST_SEGMENT * length
            if is_apart and rig.is_under[joint, base]:
                chain.append(joint)
        return chain

    def fork_of(pair: list[int]) -> int:
        return int(np.flatnonzero(rig.is_under[pair].all(axis=0))[-1])

    shoulders, rump = fork_of(hips[-2:]), fork_of(hips[:2])
    has_neck = anatomy.head is not None and rig.is_under[anatomy.head, shoulders]
    fore = chain_to(anatomy.head if anatomy.head is not None and has_neck else shoulders, 1)
    has_tail = tail is not None and rig.is_under[tail, rump]
    behind = np.flatnonzero(rig.is_under[:, tail] & rig.carries_mesh) if has_tail else np.zeros(0, int)
    hind = chain_to(int(behind[ahead[behind].argmin()]) if len(behind) else rump, -1)
    if shoulders == rump or len(fore) + len(hind) == 2:
        return None
    # A segment lies along the curve as it is at the segment's middle.
    whole, turns = float(ahead[fore[:2]].mean()), dict[int, float]()
    for chain, way in ((fore, 1), (hind, -1)):
        ends = [*ahead[chain[1:]], ahead[chain[-1]] + way * _LAST_SEGMENT * length]
        middles = [whole, *(sum(pair) / 2 for pair in itertools.pairwise(ends))]
        turns |= dict(zip(chain[1:], np.diff(middles).tolist(), strict=True))
    return SpineBend(turns, whole, float(ahead[base] ** 2 / 2 - whole * ahead[base]), length)
