"""Tells where a character's landmarks are in any pose, by letting one joint carry each."""

from collections.abc import Sequence

import numpy as np

from ...base import quaternions
from ...base.arrays import Floats, Ints
from ...base.matrices import TransformParts, compose
from ..corrections.joint_poses import roots_at_origin
from ..playback.layers import Layers
from ..posing.skeleton import Skeleton

_BATCH = 2048


class JointedLandmarks:
    """Finds the joint that each landmark follows best in some samples, and carries it through other poses.

    A limb that is half raised is far from the mean of a raised and a hanging one, and only joints tell that.
    """

    def __init__(
        self, skeleton: Skeleton, clip_names: Sequence[str], samples: Layers, landmarks: Floats, metres: float
    ) -> None:
        """`landmarks` is samples x vertices x 3, in units of so many `metres`."""
        self._skeleton, self._clip_names, self._metres = skeleton, clip_names, metres
        matrices = compose(self._world_poses(samples, np.arange(len(skeleton.parents))))
        points = np.dstack([landmarks * metres, np.ones(landmarks.shape[:2])]).swapaxes(1, 2)
        held = np.linalg.pinv(matrices[0]) @ points[0]  # joints x 4 x vertices
        errors = sum(
            ((pose @ held - seen) ** 2).sum(axis=1) for pose, seen in zip(matrices, points, strict=True)
        )
        carriers = np.argmin(errors, axis=0)
        self._held = held[carriers, :3, np.arange(len(carriers))]
        self._joints = np.unique(np.concatenate([skeleton.path_to(joint) for joint in carriers.tolist()]))
        self._columns = np.searchsorted(self._joints, carriers)

    def positions(self, poses: Layers) -> Floats:
        """Returns the landmarks as poses x vertices x 3."""
        found = np.empty((len(poses.clip), *self._held.shape), np.float32)
        for rows in (slice(first, first + _BATCH) for first in range(0, len(found), _BATCH)):
            world = self._world_poses(poses.subset(rows), self._joints)
            location, rotation, scale = (part.take(self._columns, axis=1) for part in world)
            found[rows] = (location + quaternions.rotate(rotation, scale * self._held)) / self._metres
        return found

    def _world_poses(self, poses: Layers, joints: Ints) -> TransformParts:
        local = self._skeleton.local_poses(poses, self._clip_names, joints)
        return self._skeleton.world_poses(local, roots_at_origin(len(local)), joints)
