"""Finds the part that each joint follows, whatever it is parented to."""

import numpy as np

from ....base import quaternions
from ....base.arrays import Floats, Ints
from .segments import Segment, segment_of_slot
from .source import RagdollSource

_ASTRAY = 0.02  # of the height: how far a joint may drift from its parent's part before another is sought
_FAR_BETTER = 0.25  # the share of that drift which the other part must leave
_NEARNESS = 0.3  # what a distance counts for, against a drift


def followed_parts(source: RagdollSource, segments: list[Segment]) -> Ints:
    """Returns a part for each joint: its slot's, its parent's, or else the one with which it moves."""
    rig, plan = source.rig, source.plan
    known = {joint: segment_of_slot(slot, segments) for slot, joint in plan.slots.items()} if plan else {}
    known |= {segment.joint: index for index, segment in enumerate(segments)}
    anchors, anchor_parts = source.positions[0, list(known)], np.array(list(known.values()))
    # Roots move the whole character, so they go with the pelvis, and say nothing about their children.
    roots = {*rig.path_to(segments[0].joint)} - known.keys()
    roots |= {joint for joint in range(len(rig.names)) if _is_holder(source, joint)} - known.keys()
    drifts = _drifts(source, [segment.joint for segment in segments])

    def part_of(joint: int) -> int:
        if joint in known or joint in roots:
            return known.get(joint, 0)
        parent = plan.parents.get(joint, -1) if plan else -1
        parent = int(rig.parents[joint]) if parent < 0 else parent
        own = np.vstack([source.positions[0, joint], source.points[source.owners == joint][::8]])
        gaps = np.full(len(segments), np.inf)
        np.minimum.at(gaps, anchor_parts, quaternions.norm(anchors[:, None] - own).min(axis=1))
        known[joint] = best = int((drifts[joint] + _NEARNESS * gaps).argmin())
        if parent >= 0 and parent not in roots:
            drift = drifts[joint, inherited := part_of(parent)]
            if drift < _ASTRAY * source.height or drifts[joint, best] > _FAR_BETTER * drift:
                known[joint] = inherited
        return known[joint]

    return np.array([part_of(joint) for joint in range(len(rig.names))])


def _is_holder(source: RagdollSource, joint: int) -> bool:
    """Tells whether a joint is an armature or a skinned mesh's object, which no bone carries."""
    rig = source.rig
    if rig.is_bone[rig.path_to(joint)].any():
        return False
    is_prop = rig.is_under[source.skin.joints, joint].any() and not rig.is_under[rig.is_bone, joint].any()
    return bool(rig.is_bone.any() and not is_prop)


def _drifts(source: RagdollSource, leaders: list[int]) -> Floats:
    """Returns by [joint, part] how far the ordinary clips move a joint and its mesh against that part."""
    count, poses = len(source.rig.names), source.poses
    middles = source.positions[0].copy()
    np.add.at(middles, source.owners, source.points)
    middles /= 1 + np.bincount(source.owners, minlength=count)[:, None]
    moves = (poses @ np.linalg.pinv(poses[0]))[..., :3, :]
    backs, drifts = quaternions.inverse(source.turns(poses, leaders)), []
    for probes in (source.positions, np.einsum("sjab,jb->sja", moves[..., :3], middles) + moves[..., 3]):
        local = quaternions.rotate(backs[:, None], probes[:, :, None] - source.positions[:, None, leaders])
        drifts.append(quaternions.norm(local - local[0]).max(axis=0))
    return np.asarray(np.max(drifts, axis=0))
