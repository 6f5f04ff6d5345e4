"""The transform that a control has at a time."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats, row_at
from ...base.vectors import rotated
from ...scene.controls import Pose
from ...scene.model import Control, Scene

_NOWHERE = 1e12  # local metres: where everything lies for a control of no size


class Basis(NamedTuple):
    axes: Floats  # as columns
    origin: Floats

    @property
    def has_size(self) -> bool:
        return abs(np.linalg.det(self.axes)) > 1e-18

    def to_world(self, points: Floats) -> Floats:
        return points @ self.axes.T + self.origin

    def to_local(self, points: Floats) -> Floats:
        if not self.has_size:
            return np.full(points.shape, _NOWHERE)
        return (points - self.origin) @ np.linalg.inv(self.axes).T

    def flat(self) -> "Basis":
        """Returns the transform with its plane's unit normal for Z, whatever its scale along that."""
        normal = np.cross(*self.axes.T[:2])
        return Basis(np.column_stack([self.axes[:, :2], normal / (np.linalg.norm(normal) or 1)]), self.origin)


def basis_at(pose: Pose, frame: float) -> Basis:
    position, angles, scale, shear = (
        row_at(frame, pose.frames, part) for part in (pose.position, pose.rotation, pose.scale, pose.shear)
    )
    axes = np.diag(scale) @ np.array([[1, shear[0], shear[1]], [0, 1, shear[2]], [0, 0, 1]])
    return Basis(rotated(axes, angles), position)


def heeders_of(scene: Scene, groups: tuple[str, ...]) -> Bools:
    """Returns, for each emitter, whether it heeds what is meant for these groups."""
    return np.isin(np.arange(len(scene.emitters)), scene.emitters_in(groups))


class Placed:
    def __init__(self, scene: Scene, control: Control) -> None:
        self.scene, self.control, self.name = scene, control, control.name
        self.is_heeded = heeders_of(scene, control.heeded_by)
        self._latest: tuple[float, Basis] | None = None

    def basis(self, time: float) -> Basis:
        frames = self.control.pose.frames
        frame = min(max(self.scene.frame_at(time), frames[0]), frames[-1])
        if not self._latest or self._latest[0] != frame:
            self._latest = frame, basis_at(self.control.pose, frame)
        return self._latest[1]

    def first_basis(self) -> Basis:
        """Returns a flat control's transform at the first sample at which it has an area."""
        pose = self.control.pose
        return basis_at(pose, pose.frames[np.argmax(np.abs(pose.scale[:, :2]).min(axis=1) > 1e-9)]).flat()
