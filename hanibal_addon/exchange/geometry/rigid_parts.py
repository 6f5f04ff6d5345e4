"""Follows ground, areas and the parts of places through a shot. They may move as a whole, but not deform."""

import numpy as np
from bpy.types import Object

from ....sim_core.base.arrays import Floats
from ....sim_core.base.errors import HanibalError
from ....sim_core.base.matrices import best_fit_rotation
from ....sim_core.scene_file.common.text import Document
from ...blender.geometry import local_vertices
from ...blender.units import transform_points
from ...properties.access import label_of_object, role_of
from .shapes import ShapeReader, safe_inverse
from .tracks import track_document

_INSTANCES_A_FRAME = 2_000  # With more, a ground's instances are compared on every few frames.
_NOISE = 2e-3  # metres, and likewise a share of a length
_SAME_MOTION = 0.01  # metres, and metres for each metre


class RigidPart:
    """Samples an object's matrix on each frame, and refuses it on the first on which its shape changes."""

    def __init__(self, obj: Object, *, may_deform: bool) -> None:
        self.obj, self._may_deform, self.needs_instances = obj, may_deform, may_deform
        self.matrices: list[Floats] = []  # of its shape as it is on the first frame
        self._was_hidden = False
        # Back on the first frame, what a simulation or a driver has shaped is not always as it was.
        self.ground_shape: Document | None = None
        self._first: dict[str, Floats] = {}  # its local vertices, without and with those of its instances
        self._wait = 0  # frames until instances are next compared

    def sample_frame(self, reader: ShapeReader) -> None:
        """Raises if the object has deformed, scaled, appeared or vanished since the first frame."""
        obj, own, is_hidden = self.obj, reader.matrix(self.obj), reader.scratch.is_hidden(self.obj)
        self._was_hidden = self._was_hidden if self.matrices else is_hidden
        found = {"mesh": local_vertices(reader.scratch.evaluated(obj))} if self._may_deform else {}
        self._wait = max(self._wait - 1, 0)
        if self.needs_instances:
            found["whole"] = (whole := reader.local_geometry(obj)).vertices
            if not self.matrices and role_of(obj) == "GROUND" and len(whole.triangles):
                self.ground_shape = reader.ground(obj)
            self._wait = reader.count_instances(obj) // _INSTANCES_A_FRAME
        self.needs_instances = self._may_deform and not self._wait
        if any(self._first.setdefault(key, points).shape != points.shape for key, points in found.items()):
            raise self._changed_error()
        self.matrices.append(matrix := self._carrying(own, found["mesh"]) if found else own)
        first, now = (each[:3, :3].T @ each[:3, :3] for each in (self.matrices[0], matrix))
        misses = (
            transform_points(points, own) - transform_points(self._first[key], matrix)
            for key, points in found.items()
        )
        is_scaled = np.abs(now - first).max() > _NOISE * np.abs(first).max()
        if (
            is_scaled
            or is_hidden != self._was_hidden
            or any((np.abs(miss) > _NOISE).any() for miss in misses)
        ):
            raise self._changed_error()

    def _carrying(self, own: Floats, vertices: Floats) -> Floats:
        """Returns the matrix that takes its first vertices to these, which a bone may have moved as one."""
        if np.array_equal(vertices, self._first["mesh"]) or not np.isfinite(vertices).all():
            return own
        before, now = transform_points(self._first["mesh"], self.matrices[0]), transform_points(vertices, own)
        move = np.eye(4)
        move[:3, :3] = best_fit_rotation(before, now)[0]
        move[:3, 3] = now.mean(axis=0) - move[:3, :3] @ before.mean(axis=0)
        return move @ self.matrices[0]

    def _changed_error(self) -> HanibalError:
        if role_of(self.obj) != "GROUND":
            return self.not_still_error()
        return HanibalError(
            f"{label_of_object(self.obj)} is animated so that it deforms, scales or hides, and ground may "
            "only move and turn as a whole. Remove that animation, or give the role to a rigid copy of it."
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
        """Returns the track of its `ground_shape`, or else of the reader's; None if it does not move."""
        reference = None if self.ground_shape else reader.matrix(self.obj)
        return track_document(frames, np.array(self.matrices), reference, may_tilt=True)

    def moves_with(self, ground: "RigidPart") -> bool:
        """Tells whether it is fixed to a ground throughout the shot."""
        carried = np.array(ground.matrices) @ safe_inverse(ground.matrices[0]) @ self.matrices[0]
        errors, size = np.abs(carried - self.matrices), np.abs(self.matrices[0][:3, :3]).max()
        return bool(errors[:, :3, 3].max() < _SAME_MOTION and errors[:, :3, :3].max() < _SAME_MOTION * size)
