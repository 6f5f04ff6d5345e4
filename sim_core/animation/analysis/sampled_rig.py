"""A character as a tree of joints, which are its bones and its objects, and the mesh samples that they carry.

A *pose* is joints x 4 x 4 in the world; a clip's samples are a stack of poses.
"""

import functools
import itertools
from dataclasses import dataclass

import numpy as np

from ...base.arrays import Bools, Floats, Ints

_DIRECTIONS = np.array([*np.eye(3), *-np.eye(3), *itertools.product((-1, 1), repeat=3)])
_SOLE = 0.02  # of its height


@dataclass(frozen=True, eq=False)
class SampledRig:
    names: list[str]
    parents: Ints  # each comes before its children; -1 for none
    is_bone: Bools
    is_free: Bools  # it can be moved anywhere, and its transform is simply its parent's times its own
    mesh_samples: Floats  # outermost points of the visible geometry, each in its owner's frame
    owners: Ints
    height: float

    @functools.cached_property
    def is_under(self) -> Bools:
        """A table by [joint, ancestor] of which joints descend from which. A joint is under itself."""
        table = np.eye(len(self.names), dtype=bool)
        for joint, parent in enumerate(self.parents.tolist()):
            table[joint] |= table[parent] & (parent >= 0)
        return table

    @functools.cached_property
    def has_mesh(self) -> Bools:
        """Whether each joint owns any of the mesh samples."""
        return np.isin(np.arange(len(self.names)), self.owners)

    @functools.cached_property
    def carries_mesh(self) -> Bools:
        """Which joints have mesh samples, either their own or those of a joint under them."""
        return np.asarray(self.is_under[self.has_mesh].any(axis=0))

    def path_to(self, joint: int) -> list[int]:
        """Returns the indices of the joints from the root down to this one."""
        return np.flatnonzero(self.is_under[joint]).tolist()

    def mesh_samples_in(self, poses: Floats, max_points: int | None = None) -> Floats:
        """Returns the mesh samples' world positions in each pose, as poses x points x 3."""
        some = slice(None, None, len(self.owners) // max_points + 1 if max_points else 1)
        owners, samples = self.owners[some], self.mesh_samples[some]
        points = np.empty((len(poses), len(owners), 3))
        for owner in np.unique(owners).tolist():
            owned, frames = owners == owner, poses[:, owner]
            points[:, owned] = samples[owned] @ frames[:, :3, :3].transpose(0, 2, 1) + frames[:, None, :3, 3]
        return points

    def floor_height_in(self, poses: Floats) -> float:
        """Returns the height where its soles mostly are: not where a toe dips, nor in a runner's flight."""
        return float(np.percentile(self.mesh_samples_in(poses)[..., 2].min(axis=1), 30))

    def tip_of(self, joint: int, pose: Floats) -> Floats:
        """Returns the centre of a joint's lowest mesh samples, in the joint's own frame."""
        owned = self.mesh_samples[self.owners == joint]
        if not len(owned):
            return np.zeros(3)
        heights = owned @ pose[joint, 2, :3]
        sole = owned[heights < heights.min() + _SOLE * self.height]
        return (sole.min(axis=0) + sole.max(axis=0)) / 2


def outermost_points(points: Floats, owners: Ints, pose: Floats) -> tuple[Floats, Ints]:
    """Returns the few world points that bound each owner's, as a rig's `mesh_samples` and `owners`."""
    kept = []
    for owner in np.unique(owners).tolist():
        owned = np.flatnonzero(owners == owner)
        kept += np.unique(owned[(points[owned] @ _DIRECTIONS.T).argmax(axis=0)]).tolist()
    frames = np.linalg.pinv(pose[owners[kept]])
    return np.einsum("nij,nj->ni", frames[:, :3, :3], points[kept]) + frames[:, :3, 3], owners[kept]


def joint_positions(poses: Floats) -> Floats:
    return poses[..., :3, 3]
