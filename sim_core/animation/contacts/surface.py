"""An even scatter of a character's vertices, which can be posed in any clip."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats, Ints, group_equal_rows
from ..analysis.sampled_rig import SampledRig
from ..ragdolls.building.source import Skin

_SPACING = 0.02  # of the character's size


class Surface(NamedTuple):
    points: Floats  # each in the frame of the joint that moves it most
    owners: Ints  # those joints
    parts: Ints  # the rigid object that each belongs to, or -1

    @classmethod
    def of(cls, skin: Skin, rig: SampledRig) -> "Surface":
        """Returns a skin's points, keeping one where several lie close. A bare skeleton has its bones'."""
        if skin.is_bare or not len(skin.points):
            return cls(rig.mesh_samples, rig.owners, np.full(len(rig.owners), -1))
        owners = skin.owners()
        cells = np.floor(skin.points / (_SPACING * np.ptp(skin.points, axis=0).max())).astype(np.int64)
        kept = group_equal_rows(np.column_stack([cells, skin.pieces]))[0]
        frames = np.linalg.pinv(skin.pose)[owners[kept]]
        local = np.einsum("nij,nj->ni", frames[:, :3, :3], skin.points[kept]) + frames[:, :3, 3]
        return cls(local, owners[kept], skin.pieces[kept])

    def posed(self, poses: Floats) -> Floats:
        """Returns the points in each pose, as poses x points x 3."""
        points = np.empty((len(poses), len(self.owners), 3))
        for owner in np.unique(self.owners).tolist():
            owned, frames = self.owners == owner, poses[:, owner]
            points[:, owned] = self.points[owned] @ frames[:, :3, :3].swapaxes(1, 2) + frames[:, None, :3, 3]
        return points


def spread_among(points: Floats, chosen: Bools, count: int) -> Ints:
    """Returns up to so many of the chosen points that lie far apart, from the farthest out on the level."""
    indices = np.flatnonzero(chosen)
    if not len(indices):
        return indices
    points = points[indices]
    picked, gaps = [int((points[:, :2] ** 2).sum(axis=1).argmax())], np.full(len(points), np.inf)
    for _ in range(min(count, len(points)) - 1):
        gaps = np.minimum(gaps, ((points - points[picked[-1]]) ** 2).sum(axis=1))
        picked.append(int(gaps.argmax()))
    return indices[picked]
