"""The transform that a control has at a time."""

from typing import Generic, NamedTuple, TypeVar

import numpy as np

from ...base.arrays import Bools, Floats, interpolate_samples
from ...base.vectors import rotate_axes_xyz
from ...scene.controls import TransformSamples
from ...scene.model import Control, Scene
from ..geometry.deck_frames import seen_from

Form = TypeVar("Form")
_NOWHERE = 1e12  # local metres: where everything lies for a control of no size


class ControlTransform(NamedTuple):
    axes: Floats  # as columns
    origin: Floats

    @property
    def has_size(self) -> bool:
        """Whether no axis is scaled to nothing, so that the transform can be inverted."""
        return abs(np.linalg.det(self.axes)) > 1e-18

    def to_world(self, points: Floats) -> Floats:
        return points @ self.axes.T + self.origin

    def to_local(self, points: Floats) -> Floats:
        if not self.has_size:
            return np.full(points.shape, _NOWHERE)
        return (points - self.origin) @ np.linalg.inv(self.axes).T

    def with_unit_normal(self) -> "ControlTransform":
        """Returns the transform with its plane's unit normal for Z, whatever its scale along that."""
        normal = np.cross(*self.axes.T[:2])
        axes = np.column_stack([self.axes[:, :2], normal / (np.linalg.norm(normal) or 1)])
        return ControlTransform(axes, self.origin)


def transform_at(pose: TransformSamples, frame: float) -> ControlTransform:
    parts = pose.position, pose.rotation, pose.scale, pose.shear
    position, angles, scale, shear = (interpolate_samples(frame, pose.frames, part) for part in parts)
    axes = np.diag(scale) @ np.array([[1, shear[0], shear[1]], [0, 1, shear[2]], [0, 0, 1]])
    return ControlTransform(rotate_axes_xyz(axes, angles), position)


def emitters_that_heed(scene: Scene, groups: tuple[str, ...]) -> Bools:
    """Returns, for each emitter, whether it heeds what is meant for these groups."""
    return np.isin(np.arange(len(scene.emitters)), scene.emitters_in(groups))


class PosedControl(Generic[Form]):
    """A control that can be placed at any time. Its `form` is what its kind of control is made from."""

    def __init__(self, scene: Scene, control: Control, form: Form) -> None:
        self.scene, self.control, self.name, self.form = scene, control, control.name, form
        self.is_heeded = emitters_that_heed(scene, control.heeded_by)
        self._latest: tuple[float, ControlTransform] | None = None

    def transform(self, time: float) -> ControlTransform:
        frames = self.control.pose.frames
        frame = min(max(self.scene.frame_at(time), frames[0]), frames[-1])
        if not self._latest or self._latest[0] != frame:
            self._latest = frame, transform_at(self.control.pose, frame)
        return self._latest[1]

    def in_its_frame(self, points: Floats, time: float) -> Floats:
        """Returns points as they lie to the control, which may be on other ground than they are."""
        return seen_from(self.scene, self.control.pose.position[0], points, time)

    def first_flat_transform(self) -> ControlTransform:
        """Returns a flat control's transform at the first sample at which it has an area."""
        pose = self.control.pose
        has_area = np.abs(pose.scale[:, :2]).min(axis=1) > 1e-9
        return transform_at(pose, pose.frames[np.argmax(has_area)]).with_unit_normal()
