"""Follows ground, areas and the parts of places through a shot. They may move as a whole, but not deform."""

import zlib

import numpy as np
from bpy.types import Object

from ....sim_core.base.arrays import Floats
from ....sim_core.base.errors import HanibalError
from ....sim_core.scene_file.common.text import Document
from ...blender.geometry import local_vertices
from ...properties.access import label_of_object, role_of
from .shapes import ShapeReader, rounded, safe_inverse
from .tracks import track_document

_INSTANCES_A_FRAME = 2_000  # With more, a ground's instances are compared on every few frames.
_NOISE = 2e-3  # metres, and likewise a share of a length
_SAME_MOTION = 0.01  # metres, and metres for each metre


class RigidPart:
    """Samples an object's matrix on each frame, and refuses it on the first on which its shape changes."""

    def __init__(self, obj: Object, *, may_deform: bool) -> None:
        self.obj, self._may_deform, self.needs_instances = obj, may_deform, may_deform
        self._first: dict[str, object] = {}
        self._whole: Floats | None = None
        self._wait = 0  # frames until instances are next compared
        self.matrices: list[Floats] = []

    def sample_frame(self, reader: ShapeReader) -> None:
        """Raises if the object has deformed, scaled, appeared or vanished since the first frame."""
        obj = self.obj
        self.matrices.append(matrix := reader.matrix(obj))
        found: dict[str, object] = {"is hidden": reader.scratch.is_hidden(obj)}
        if self._may_deform:
            found["mesh"] = zlib.crc32(rounded(local_vertices(reader.scratch.evaluated(obj))).tobytes())
        first, now = (each[:3, :3].T @ each[:3, :3] for each in (self.matrices[0], matrix))
        has_changed = bool(np.abs(now - first).max() > _NOISE * np.abs(first).max())
        self._wait = max(self._wait - 1, 0)
        if self.needs_instances:
            whole = reader.local_geometry(obj).vertices
            self._whole = whole if self._whole is None else self._whole
            noise = _NOISE / max(float(np.abs(matrix[:3, :3]).max()), 1e-9)
            has_changed |= whole.shape != self._whole.shape or bool(
                (np.abs(whole - self._whole) > noise).any()
            )
            self._wait = reader.count_instances(obj) // _INSTANCES_A_FRAME
        self.needs_instances = self._may_deform and not self._wait
        if has_changed or any(self._first.setdefault(key, value) != value for key, value in found.items()):
            if role_of(obj) != "GROUND":
                raise self.not_still_error()
            raise HanibalError(
                f"{label_of_object(obj)} deforms, scales or is hidden during the shot. Ground may only move "
                "and turn as a whole: remove that animation, or give the role to a rigid copy of it."
            )

    @property
    def may_ride(self) -> bool:
        """Whether it is a part of a place, which moving ground may carry."""
        return role_of(self.obj) in ("PLACE", "SLOT", "NONE", "OBSTACLE")

    def not_still_error(self) -> HanibalError:
        """Returns the error for something other than ground that is animated."""
        label = label_of_object(self.obj)
        if not self.may_ride:
            remedy = "Remove its animation, or give the role to a still copy of it."
            return HanibalError(f"{label} is animated, and must be still. {remedy}")
        remedy = "Remove its animation, or parent it to the Ground that it should move with."
        return HanibalError(f"{label} is animated, and must be still on its ground. {remedy}")

    def track(self, frames: range, reader: ShapeReader) -> Document | None:
        """Returns the track of its shape as the reader has it, or None if it does not move."""
        return track_document(frames, np.array(self.matrices), reader.matrix(self.obj), may_tilt=True)

    def moves_with(self, ground: "RigidPart") -> bool:
        """Tells whether it is fixed to a ground throughout the shot."""
        carried = np.array(ground.matrices) @ safe_inverse(ground.matrices[0]) @ self.matrices[0]
        errors, size = np.abs(carried - self.matrices), np.abs(self.matrices[0][:3, :3]).max()
        return bool(errors[:, :3, 3].max() < _SAME_MOTION and errors[:, :3, :3].max() < _SAME_MOTION * size)
