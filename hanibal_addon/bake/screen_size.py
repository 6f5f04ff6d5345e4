"""Measures how large agents are in a camera's picture."""

from typing import cast

import numpy as np
from bpy.types import Camera, Object, Scene

from ...sim_core.base.arrays import Floats

_HALF_WIDTH = 1 / 8  # of an agent's height


class CameraView:
    """What an evaluated camera sees on one frame. Any other object counts as a camera that sees all round."""

    def __init__(self, camera: Object, scene: Scene, metres_per_unit: float) -> None:
        matrix = camera.matrix_world
        self._origin = np.array(matrix.translation) * metres_per_unit
        self._axes = np.array(matrix.to_quaternion().to_matrix())
        lens = cast(Camera, camera.data)
        self._kind = lens.type if camera.type == "CAMERA" else "PANO"
        if self._kind in ("PERSP", "ORTHO"):
            corners = np.array(lens.view_frame(scene=scene))
            # The frame's corners: at a depth of one metre, or in metres for an orthographic camera.
            corners = corners[:, :2] * (metres_per_unit if self._kind == "ORTHO" else -1 / corners[0, 2])
            self._low, self._high = corners.min(axis=0)[:, None], corners.max(axis=0)[:, None]
            self._nearest, self._farthest = lens.clip_start * metres_per_unit, lens.clip_end * metres_per_unit

    def to_camera_space(self, points: Floats) -> Floats:
        """Converts n x 3 world points to 3 x n points in the camera's space, where it looks down -Z."""
        return self._axes.T @ (points - self._origin).T

    def screen_heights(self, feet: Floats, heights: Floats) -> Floats:
        """Returns how much of the picture's height each agent fills, or less if most of it is outside.

        `feet` are in the camera's space. Nothing is taken to hide an agent.
        """
        if self._kind not in ("PERSP", "ORTHO"):
            return heights / np.maximum(np.sqrt((feet**2).sum(axis=0)), heights) / np.pi
        ends, radii = np.stack([feet, feet + self._axes[2, :, None] * heights]), _HALF_WIDTH * heights
        depths = -ends[:, 2]
        is_in_range = (depths.max(axis=0) > self._nearest) & (depths.min(axis=0) < self._farthest)
        scales = np.ones_like(depths) if self._kind == "ORTHO" else 1 / np.maximum(depths, radii)
        low = ((ends[:, :2] - radii) * scales[:, None]).min(axis=0)
        high = ((ends[:, :2] + radii) * scales[:, None]).max(axis=0)
        shown = (np.minimum(high, self._high) - np.maximum(low, self._low)).clip(0).prod(axis=0)
        share = shown / np.maximum((high - low).prod(axis=0), 1e-12)
        whole = heights * scales.min(axis=0) / (self._high - self._low)[1]
        return whole * np.minimum(2 * share, 1) * is_in_range
