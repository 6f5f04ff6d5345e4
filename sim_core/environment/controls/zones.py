"""Zones: who is in one, the way out, and its outline from above."""

from typing import NamedTuple

import numpy as np

from ...base.arrays import Bools, Floats, Ints
from ...base.vectors import forward_of, unit
from ...scene.controls import Zone
from ...scene.model import Control, Scene
from .transforms import PosedControl

BODY_HEIGHT = 1.7  # metres: any part of a body this tall counts
_AROUND = forward_of(np.linspace(0, 2 * np.pi, 24, endpoint=False) + 0.01)


class ZoneProximity(NamedTuple):
    rows: Ints
    gaps: Floats  # metres outside
    depths: Floats  # from 0 at its surface to 1 at its centre
    outward: Floats  # of length 1


class PosedZone(PosedControl[Zone]):
    def __init__(self, scene: Scene, control: Control, form: Zone) -> None:
        super().__init__(scene, control, form)
        self._is_box = form.shape == "box"

    def contains(self, points: Floats, time: float) -> Bools:
        return self._relative_radii(self.transform(time).to_local(points)) <= 1 + 1e-9

    def contains_bodies(self, feet: Floats, time: float) -> Bools:
        """Returns whether each body that stands at these positions reaches into the zone."""
        feet = self.in_its_frame(feet, time)
        rows, is_inside = self._rows_within_bounds(feet, time, 0.0), np.zeros(len(feet), bool)
        is_inside[rows] = self.contains(self._nearest_body_points(feet[rows], time), time)
        return is_inside

    def proximity(self, feet: Floats, time: float, reach: float) -> ZoneProximity:
        """Returns how the bodies that are inside or within `reach` lie to the zone."""
        basis, rows = self.transform(time), self._rows_within_bounds(feet, time, reach)
        if not basis.has_size:
            return ZoneProximity(rows[:0], np.zeros(0), np.zeros(0), np.zeros((0, 3)))
        local = basis.to_local(self._nearest_body_points(feet[rows], time))
        radii = self._relative_radii(local)
        offsets = (local - self._clamp_inside(local)) @ basis.axes.T
        gaps, inverse = np.linalg.norm(offsets, axis=1), np.linalg.inv(basis.axes)
        if self._is_box:
            # Through the side that is nearest on the level.
            depths = (0.5 - np.abs(local)) / np.linalg.norm(inverse[:, :2], axis=1).clip(1e-12)
            side = (depths + 1e9 * (np.abs(inverse[:, :2]).sum(axis=1) < 1e-9)).argmin(axis=1)
            inner = inverse[side] * np.where(local[np.arange(len(side)), side] < 0, -1, 1)[:, None]
        else:
            inner = (local + np.array([1e-9, 0, 0])) @ inverse
        outward = unit(np.where((gaps > 1e-9)[:, None] & self._is_box, offsets, unit(inner * 1e6)))
        near = gaps <= reach + 1e-9
        return ZoneProximity(rows[near], gaps[near], np.maximum(1 - radii[near], 0), outward[near])

    def offsets_into(self, points: Floats, time: float, margins: Floats) -> Floats:
        """Returns the vectors to `margins` metres inside, or half-way to the centre; zero if there."""
        basis = self.transform(time)
        shares = np.maximum(1 - 2 * margins[:, None] / np.linalg.norm(basis.axes, axis=0).clip(1e-9), 0.5)
        local = basis.to_local(points) / shares
        return (self._clamp_inside(local) - local) * shares @ basis.axes.T * basis.has_size

    def bounced(self, points: Floats, velocity: Floats, time: float, seconds: float) -> Floats:
        """Returns each velocity, mirrored where it would lead outside within `seconds`."""
        basis = self.transform(time)
        if not basis.has_size:
            return velocity
        local, inverse = basis.to_local(points + velocity * seconds), np.linalg.inv(basis.axes)
        if self._is_box:
            beyond = np.sign(local) * (np.abs(local) > 0.5)
            normals = [beyond[:, [axis]] * inverse[axis] for axis in range(3)]
        else:
            normals = [(self._relative_radii(local) > 1)[:, None] * (local @ inverse)]
        for normal in map(unit, normals):
            velocity = velocity - 2 * np.maximum((velocity * normal).sum(axis=1, keepdims=True), 0) * normal
        return velocity

    def outline(self, cut_at: float, time: float) -> Floats:
        """Returns the anticlockwise corners (n x 2) that are outermost at `cut_at`, as placed at `time`."""
        basis = self.transform(cut_at)
        if not basis.has_size:
            return np.zeros((0, 2))
        if self._is_box:
            corners = np.where((_AROUND @ basis.axes).round(12) < 0, -0.5, 0.5)
            corners = corners[(corners != np.roll(corners, 1, axis=0)).any(axis=1)]
        else:
            _, _, level = np.linalg.svd(basis.axes[:2], full_matrices=False)
            level = level[::-1] if np.linalg.det(basis.axes[:2] @ level.T) < 0 else level
            corners = _AROUND[:, :2] @ level * 0.5 / np.cos(np.pi / len(_AROUND))
        return self.transform(time).to_world(corners)[:, :2]

    def height_range(self, time: float) -> tuple[float, float]:
        """Returns the lowest and the highest height of feet whose bodies it can touch."""
        center, half = self.transform(time).origin[2], self._half_extents(time)[2]
        return center - half - BODY_HEIGHT, center + half + 1e-6

    def _relative_radii(self, local: Floats) -> Floats:
        """Returns how far out each local point lies: 0 at the centre, and 1 on the surface."""
        return 2 * (np.abs(local).max(axis=1) if self._is_box else np.linalg.norm(local, axis=1))

    def _clamp_inside(self, local: Floats) -> Floats:
        if self._is_box:
            return local.clip(-0.5, 0.5)
        return local / np.maximum(self._relative_radii(local), 1)[:, None]

    def _nearest_body_points(self, feet: Floats, time: float) -> Floats:
        """Returns the point of each body that is nearest to the height of the zone's centre."""
        heights = np.clip(self.transform(time).origin[2], feet[:, 2], feet[:, 2] + BODY_HEIGHT)
        return np.column_stack([feet[:, :2], heights])

    def _half_extents(self, time: float) -> Floats:
        return np.linalg.norm(self.transform(time).axes, 1 if self._is_box else 2, axis=1) / 2

    def _rows_within_bounds(self, feet: Floats, time: float, margin: float) -> Ints:
        center, half = self.transform(time).origin, self._half_extents(time) + margin + 1e-6
        rows = np.flatnonzero(np.abs(feet[:, 0] - center[0]) <= half[0])
        return rows[np.abs(feet[rows, 1] - center[1]) <= half[1]]
