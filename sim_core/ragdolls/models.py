"""What the physics derives from a character's ragdoll, once."""

import functools

import numpy as np
import rapier3d as rapier

from ..base import quaternions
from ..base.arrays import Floats
from ..base.matrices import decompose
from ..base.physics import GRAVITY
from ..scene.ragdoll import Ragdoll

_TIP = 0.7
_FEET = 0.1  # the share of its height below which a part stands on the ground


class Model:
    """A ragdoll's parts as arrays, at size 1."""

    def __init__(self, ragdoll: Ragdoll) -> None:
        self.ragdoll, self.parts = ragdoll, ragdoll.parts
        parts, count = ragdoll.parts, len(ragdoll.parts)
        self.parents = np.array([max(part.parent, 0) for part in parts])
        self.origins = np.array([part.origin for part in parts])
        self.centres = np.array([part.centre for part in parts])
        self.masses = np.array([part.mass for part in parts])
        self.limits = np.array([part.limits for part in parts])
        clouds = [np.concatenate(part.hulls) for part in parts]
        # All the hulls' points, and the part of each.
        self.points, self.point_parts = (
            np.concatenate(clouds),
            np.repeat(range(count), list(map(len, clouds))),
        )
        self.middles = np.array([part.hulls[0].mean(axis=0) for part in parts])  # well inside each part
        # Six points of each part, most of the way from its middle to its ends and its sides.
        ends = [
            hull[np.append(hull.argmin(axis=0), hull.argmax(axis=0))]
            for hull in (each.hulls[0] for each in parts)
        ]
        self.tips = _TIP * np.array(ends) + (1 - _TIP) * self.middles[:, None]
        self.radii = np.array([quaternions.norm(cloud).max() for cloud in clouds])  # from each origin
        # Whether the part of each column is that of the row, or hangs from it.
        self.carries = np.eye(count, dtype=bool)
        for index in range(count - 1, 0, -1):
            self.carries[self.parents[index]] |= self.carries[index]
        levers = quaternions.norm((self.origins + self.centres)[None] - self.origins[:, None])
        own = np.array([np.trace(part.inertia) / 3 for part in parts])
        self.inertias = (self.carries * (self.masses * levers**2 + own)).sum(
            axis=1
        )  # of all that each carries
        self.weights = GRAVITY * np.sqrt(
            self.inertias * (self.carries @ self.masses)
        )  # their greatest torque
        lowest = self.origins[:, 2] + [cloud[:, 2].min() for cloud in clouds]
        is_foot = lowest < _FEET * ragdoll.height
        is_foot &= self.carries.sum(axis=1) == 1
        self.is_leg = (self.carries & is_foot).sum(axis=1) == 1
        highest = int((self.origins + self.middles)[:, 2].argmax())
        self.head = next((index for index, part in enumerate(parts) if part.name == "Head"), highest)
        self.chest = int(np.where(self.carries[:, self.head], self.masses, 0)[: max(self.head, 1)].argmax())
        moments, axes = np.linalg.eigh(np.array([part.inertia for part in parts]))
        frames = np.tile(np.eye(4), (count, 1, 1))
        frames[:, :3, :3] = axes * np.sign(np.linalg.det(axes))[:, None, None]
        self.moments, self.moment_frames = moments, decompose(frames).rotation

    def placed(self, size: float, origins: Floats, rotations: Floats, points: Floats) -> Floats:
        """Returns where one point of each part is in a pose, such as its centre."""
        return origins + quaternions.rotate(rotations, points * size)

    def surface(self, size: float, origins: Floats, rotations: Floats) -> Floats:
        """Returns where all the hulls' points are in a pose."""
        return self.placed(size, origins[self.point_parts], rotations[self.point_parts], self.points)


model_of = functools.lru_cache(maxsize=64)(Model)


@functools.lru_cache(maxsize=64)
def hull_shapes(model: Model, size: float) -> list[list[rapier.SharedShape]]:
    """Returns each part's shapes for Rapier."""
    return [
        [rapier.SharedShape.convex_hull((hull * size).astype(np.float32)) for hull in part.hulls]
        for part in model.parts
    ]
