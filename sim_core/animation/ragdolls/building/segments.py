"""Chooses the joints at which a body is cut into parts."""

import itertools
from typing import NamedTuple

import numpy as np

from ....base import quaternions
from ....base.arrays import Floats
from ....scene.ragdoll import MOST_PARTS
from ...retargeting.rotations import IDENTITY
from ...retargeting.slots import PARENT_SLOTS, SIDES, SPINE
from .part_kinds import BIPED, CHEST_SLOT, HAND, OTHER, QUADRUPED, PartKind
from .source import BodyPlan, RagdollError, RagdollSource

FEWEST_PARTS = 3
_LARGE_HAND = 1.2  # times its forearm's length, with all that it holds
# Shares of the height, or of the length of a body that is longer than it is tall.
_SMALLEST_PART, _SAME_PLACE = 0.14, 0.01
_STILL = np.sin(np.radians(0.25))


class Segment(NamedTuple):
    """A part that has no shape yet."""

    name: str
    joint: int
    parent: int  # an earlier segment; -1 for the first
    kind: PartKind
    standard: Floats = IDENTITY  # its rotation from the standard pose to the reference pose
    side: int = 1  # -1 on the right
    slot: str = ""


def find_segments(source: RagdollSource) -> list[Segment]:
    """Returns a body's segments, the pelvis first. Raises a `RagdollError` if it has too few."""
    segments = _in_slots(source, source.plan) if source.plan else _by_size(source)
    if len(segments) >= FEWEST_PARTS:
        return segments
    bones = source.positions[0, source.rig.is_bone]
    if not len(bones):
        raise RagdollError("it has no bones, and too few objects that its clips turn. Give it an armature.")
    if len(bones) >= FEWEST_PARTS and np.ptp(bones, axis=0).max() < _SAME_PLACE * source.height:
        raise RagdollError("its bones all start in one place. In Edit Mode, move each to its joint.")
    raise RagdollError(
        f"its bones move fewer than {FEWEST_PARTS} parts of its body. "
        "Give it bones for its trunk and its limbs, and weight its mesh to them."
    )


def segment_of_slot(slot: str, segments: list[Segment]) -> int:
    """Returns the segment in which a slot's bone lies."""
    starts = {segment.slot: index for index, segment in enumerate(segments)}
    while slot not in starts:
        slot = PARENT_SLOTS[slot]
    return starts[slot]


def _in_slots(source: RagdollSource, plan: BodyPlan) -> list[Segment]:
    body, slots, segments = QUADRUPED if plan.is_quadruped else BIPED, plan.slots, list[Segment]()

    def add(kind: PartKind, side: str = "") -> None:
        names = _waist_slots(source, plan, body.waist) if kind.slots == (CHEST_SLOT,) else kind.slots
        slot = next((side + name for name in names if side + name in slots), None)
        if slot is None or (kind is HAND and not _has_large_hand(source, plan, side)):
            return
        parent = segment_of_slot(PARENT_SLOTS[slot], segments) if segments else -1
        standard = quaternions.multiply(source.rotations[slots[slot]], plan.standard_axes[slot])
        name = f"{side.title()} {kind.name}".strip()
        segments.append(Segment(name, slots[slot], parent, kind, standard, SIDES.get(side, 1), slot))

    for kind in body.trunk:
        add(kind)
    for limb in body.limbs:
        for side in SIDES:
            for kind in limb:
                add(kind, side)
    return segments


def _waist_slots(source: RagdollSource, plan: BodyPlan, waist: float) -> tuple[str, ...]:
    """Returns the spine's filled slots, the nearest to the waist first."""
    slots, positions = plan.slots, source.positions[0]
    hips, shoulders = (
        positions[[slots[side + part] for side in SIDES]].mean(axis=0) for part in ("UpperLeg", "UpperArm")
    )
    gaps = quaternions.norm(positions - hips - waist * (shoulders - hips))
    return tuple(sorted((slot for slot in SPINE if slot in slots), key=lambda slot: gaps[slots[slot]]))


def _has_large_hand(source: RagdollSource, plan: BodyPlan, side: str) -> bool:
    """Tells whether a hand, with what it holds, is too large to be just the end of its forearm."""
    hand, positions = plan.slots[side + "Hand"], source.positions[0]
    reach = quaternions.norm(source.points[source.rig.is_under[source.owners, hand]] - positions[hand])
    forearm = np.linalg.norm(positions[hand] - positions[plan.slots[side + "LowerArm"]])
    return bool(reach.max(initial=0) > _LARGE_HAND * forearm)


def _by_size(source: RagdollSource) -> list[Segment]:
    """Returns the segments of any other creature: each joint that moves a mesh, less the smallest."""
    rig, positions = source.rig, source.positions[0]
    points = {joint: source.points[source.owners == joint] for joint in np.unique(source.owners).tolist()}
    for bone in np.flatnonzero(rig.is_bone).tolist() if source.skin.is_bare else ():
        points[bone] = positions[[bone, *np.flatnonzero(rig.parents == bone)]]
    # A mesh that hangs from a bone is that bone's.
    for joint in [joint for joint in points if not rig.is_bone[joint]]:
        if bones := [each for each in rig.path_to(joint) if rig.is_bone[each]]:
            points[bones[-1]] = np.vstack([points.pop(joint), points.get(bones[-1], np.zeros((0, 3)))])
    if not points:
        return []

    root, parents = _tree_of(source, points)
    length = float(np.ptp(np.vstack(list(points.values())), axis=0).max())

    def merge(joint: int) -> None:
        parent = parents.pop(joint)
        points[parent] = np.vstack([points[parent], points.pop(joint)])
        parents.update({child: parent for child in parents if parents[child] == joint})

    for joint in list(parents):
        is_apart = np.linalg.norm(positions[joint] - positions[parents[joint]]) > _SAME_PLACE * length
        if not is_apart or not (rig.is_bone[joint] or _turns_against(source, joint, parents[joint])):
            merge(joint)
    while parents:
        smallest = min(parents, key=lambda joint: _size(points[joint]))
        if len(points) <= MOST_PARTS and _size(points[smallest]) > _SMALLEST_PART * length:
            break
        merge(smallest)
    joints, names = [root, *parents], list[str]()
    for joint in joints:
        names.append(rig.names[joint] + "+" * sum(name.rstrip("+") == rig.names[joint] for name in names))
    return [
        Segment(name, joint, joints.index(parents[joint]) if joint in parents else -1, OTHER)
        for name, joint in zip(names, joints, strict=True)
    ]


def _size(points: Floats) -> float:
    return float(np.linalg.norm(np.ptp(points, axis=0)))


def _tree_of(source: RagdollSource, points: dict[int, Floats]) -> tuple[int, dict[int, int]]:
    """Returns the root of the joints that have points, and the others' parents, each before its children.

    A piece that is parented to none of them, as a foot on a control is, hangs from the one that is nearest.
    """
    above = {
        joint: next((each for each in source.rig.path_to(joint)[-2::-1] if each in points), -1)
        for joint in sorted(points)
    }
    loose = [joint for joint in above if above[joint] < 0]
    pieces = {top: [joint for joint in above if source.rig.is_under[joint, top]] for top in loose}
    root = max(loose, key=lambda top: _size(np.vstack([points[joint] for joint in pieces[top]])))
    parents = {joint: above[joint] for joint in pieces.pop(root)}

    def gap(pair: tuple[int, int]) -> float:
        pivot, others = source.positions[0, pair[0]], points[pair[1]]
        return float(np.linalg.norm(pivot - pivot.clip(others.min(axis=0), others.max(axis=0))))

    while pieces:
        top, parent = min(itertools.product(pieces, parents), key=gap)
        parents |= {joint: above[joint] for joint in pieces.pop(top)} | {top: parent}
    del parents[root]
    return root, parents


def _turns_against(source: RagdollSource, joint: int, other: int) -> bool:
    """Tells whether the ordinary clips turn one joint relative to another."""
    turns = source.turns(source.poses, [joint, other])
    relative = quaternions.multiply(quaternions.inverse(turns[:, 1]), turns[:, 0])
    return bool(quaternions.norm(relative[:, 1:]).max() > _STILL)
