"""Poses a ragdoll's parts in its clips, and measures the angles of its joints."""

from collections.abc import Sequence

import numpy as np

from ...base import quaternions
from ...base.arrays import Floats
from ...scene.ragdoll import Ragdoll, RagdollPart
from .building.joint_limits import angles_of, turns_of


def pose_in_clip(ragdoll: Ragdoll, clip: str, shares: Floats) -> tuple[Floats, Floats]:
    """Returns the parts' origins and rotations in the agent's frame, as rows x parts, at size 1.

    `shares` run from 0 at the clip's start to 1 at its end. An unknown clip gives the reference pose.
    No joint is apart or past its limits.
    """
    parts = ragdoll.parts
    if clip not in ragdoll.clips:
        pelvis = np.tile(parts[0].origin, (len(shares), 1))
        rotations = np.tile([1.0, 0, 0, 0], (len(shares), len(parts), 1))
    else:
        samples = ragdoll.clips[clip]
        places = shares.clip(0, 1) * (len(samples.pelvis) - 1)
        before = places.astype(int)
        after, blend = np.minimum(before + 1, len(samples.pelvis) - 1), (places - before)[:, None]
        pelvis = samples.pelvis[before] * (1 - blend) + samples.pelvis[after] * blend
        first, second = samples.rotations[before], samples.rotations[after]
        second = np.where(quaternions.dot(first, second)[..., None] < 0, -second, second)
        rotations = quaternions.normalized(first + (second - first) * blend[..., None])
    rotations = within_limits(parts, rotations)
    return part_origins(parts, pelvis, rotations), rotations


def part_origins(parts: Sequence[RagdollPart], pelvis: Floats, rotations: Floats) -> Floats:
    """Returns where the parts' origins lie, as rows x parts x 3, if the pelvis is here and no joint parts."""
    parents, rest = [part.parent for part in parts], np.array([part.origin for part in parts])
    origins = quaternions.rotate(rotations[:, parents], rest - rest[parents])
    origins[:, 0] = pelvis
    for index in range(1, len(parts)):
        origins[:, index] += origins[:, parents[index]]
    return origins


def joint_angles(parts: Sequence[RagdollPart], rotations: Floats) -> Floats:
    """Returns the angles that the limits bound, as rows x parts x 3. The pelvis's are 0."""
    frames, parent_frames = np.array([(part.frame, part.parent_frame) for part in parts]).transpose(1, 0, 2)
    middles = quaternions.multiply(rotations[:, [part.parent for part in parts]], parent_frames)
    turns = quaternions.multiply(quaternions.inverse(middles), quaternions.multiply(rotations, frames))
    turns[:, 0] = 1, 0, 0, 0
    return angles_of(turns)


def within_limits(parts: Sequence[RagdollPart], rotations: Floats) -> Floats:
    """Returns the parts' rotations with each joint that is past a limit turned back to it."""
    limits = np.array([part.limits for part in parts])
    frames, parent_frames = np.array([(part.frame, part.parent_frame) for part in parts]).transpose(1, 0, 2)
    turns = turns_of(joint_angles(parts, rotations).clip(-limits, limits))
    limited = quaternions.multiply(parent_frames, quaternions.multiply(turns, quaternions.inverse(frames)))
    limited[:, 0] = rotations[:, 0]
    for index in range(1, len(parts)):
        limited[:, index] = quaternions.multiply(limited[:, parts[index].parent], limited[:, index])
    return limited
