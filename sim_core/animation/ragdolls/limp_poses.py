"""Poses an agent's whole skeleton through its falls, from the take-over to the clip that it gets up by."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats, Ints
from ...base.columns import NONE
from ...base.matrices import TransformParts
from ...base.quaternions import inverse, multiply, normalized, rotate
from ..corrections.joint_poses import roots_at_origin
from ..posing.skeleton import Skeleton
from .node_poses import agent_pose_of_joints, blended, to_agent, to_tree, tree_pose_of_parts, with_offset
from .rising import rising_poses
from .root_paths import FallSpan


class LimpPoses(NamedTuple):
    """An agent's poses on the frames that its falls have a part in. A body at rest has just one."""

    rows: Ints  # by frame: which of the poses it has, or NONE
    poses: Floats  # agent poses of its `RagdollRig`
    played: Floats  # the same, of what it would play without the falls, on each of `played_frames`
    played_frames: Ints


def limp_poses(
    skeleton: Skeleton, spans: Sequence[FallSpan], local: Floats, root: TransformParts, fps: float
) -> LimpPoses:
    """Returns the poses of one agent's falls. `local` and `root` are what it plays below them, by frame."""
    rig = skeleton.ragdoll
    assert rig
    near = [np.arange(span.fall.first - span.before, span.stop) for span in spans]
    frames: Ints = np.unique(np.concatenate(near))
    is_new = np.append(True, (local[frames[1:]] != local[frames[:-1]]).any(axis=(1, 2)))
    played_frames = frames[is_new]
    played = agent_pose_of_joints(
        rig, skeleton.world_poses(local[played_frames], roots_at_origin(is_new.sum()))
    )
    rows, trees = np.full(len(local), NONE), np.zeros((0, *played.shape[1:]))

    def shown_on(frames: Ints) -> Floats:
        shown = to_tree(rig, played[np.searchsorted(played_frames, frames, "right") - 1])
        shown[rows[frames] != NONE] = trees[rows[frames][rows[frames] != NONE]]
        return shown

    for span in spans:
        first, frames = span.fall.first, _changing_frames(span, root, fps)
        pelvis, rotations = span.fall.poses_at(frames + 0.0)
        back, size = inverse(root.rotation[frames]), np.maximum(root.scale[frames], 1e-6)
        pelvis = rotate(back, pelvis - root.location[frames]) / size
        tree = tree_pose_of_parts(rig, pelvis, multiply(back[:, None], normalized(rotations.astype(float))))
        if span.before:
            # It would have gone on as it was going, until the push.
            earlier, last = shown_on(np.array([first - span.before, first - 1]))[:, None]
            weights = span.take_over_weights(frames, fps)
            eased = slice(np.count_nonzero(weights))
            tree[eased] = with_offset(tree[eased], blended(earlier, last, np.full(1, 2.0)), weights[eased])
        if (is_rising := (shares := span.rising_shares(frames)) > 0).any():
            tree[is_rising] = rising_poses(
                rig, tree[is_rising], shown_on(frames[is_rising].clip(span.fall.stop)), shares[is_rising]
            )
        rows[span.frames] = len(trees) + np.searchsorted(frames, span.frames, "right") - 1
        trees = np.concatenate([trees, tree])
    return LimpPoses(rows, to_agent(rig, trees), played, played_frames)


def _changing_frames(span: FallSpan, root: TransformParts, fps: float) -> Ints:
    """Returns the frames of a span on which the pose, as seen from the root, may be a new one."""
    frames = span.frames
    roots = np.hstack([part[frames] for part in root])
    states = np.column_stack(
        [roots, span.fall.rows_at(frames), span.take_over_weights(frames, fps), span.rising_shares(frames)]
    )
    return frames[np.append(True, (states[1:] != states[:-1]).any(axis=1))]
