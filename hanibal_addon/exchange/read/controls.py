"""Reads maps, fields, sample maps, steered entities, zones, guides, alarms and blasts as tables."""

from functools import partial
from typing import cast

import numpy as np
from bpy.types import Image, Object

from ....sim_core.base.arrays import Floats
from ....sim_core.base.errors import HanibalError
from ....sim_core.scene.controls import CONTROL_PARAMETERS, FORMS, SampleMap
from ....sim_core.scene_file.common.text import Document
from ...blender.object_validity import is_deleted, require_present
from ...blender.units import transform_points
from ...evaluation.dependencies import Dependencies
from ...evaluation.scratch_scene import ScratchScene
from ...properties.access import CONTROLS, label_of_object, public_name, role_of, settings_of
from ...properties.controls import VECTORS
from ...properties.declared import settings_table
from ...properties.property_rows import overridden_values
from ...properties.text_lines import lines_in
from ..common.images import picture_table
from ..common.polylines import only_polyline, polylines_of
from ..geometry.object_samples import Probes
from ..geometry.poses import pose_document
from ..geometry.shapes import ShapeReader, rounded

GROUP_FILTERED_ROLES = ("FIELD", "ZONE", "GUIDE", "ALARM", "BLAST")  # the roles that affect only some groups
# What stands for each kind's shape where only its name and code matter.
PLACEHOLDERS: dict[str, Document] = {
    "MAP": {"image": [[1]]},
    "SAMPLE_MAP": {"image": [[1]]},
    "GUIDE": {"curve": [[0, 0], [1, 0]]},
}


def control_settings(obj: Object, metres: float) -> Document:
    """Returns those keys of a control's table that need no evaluation and no other object."""
    role, control = role_of(obj), settings_of(obj).control
    parameters = overridden_values(settings_of(obj).entity.settings)
    table = {name: value for name, value in parameters.items() if name in CONTROL_PARAMETERS[CONTROLS[role]]}
    if role != "SAMPLE_MAP":  # Its settings come with its image.
        table |= settings_table(control, FORMS[CONTROLS[role]], metres)
    if role == "ZONE":
        table |= {key: lines_in(getattr(control, key)) for key in ("enter", "leave")}
    if role == "ALARM" and control.response == "FLEE":
        exits, label = [row.target for row in control.exits if row.target], f"{label_of_object(obj)}, Exit"
        table["exits"] = [public_name(require_present(target, label)) for target in exits]
    return table


def mover_of(obj: Object) -> Object:
    """Returns the object whose transform a control has: the one that it follows, or else itself."""
    return (role_of(obj) == "STEERED" and settings_of(obj).control.follow) or obj


def strokes_of(obj: Object) -> list[Object]:
    """Returns the curves and drawings that comb a vector field."""
    strokes = settings_of(obj).control.strokes if role_of(obj) == "FIELD" else ()
    return [stroke.object for stroke in strokes if stroke.object and not is_deleted(stroke.object)]


def image_sides(image: Image | None) -> Floats:
    """Returns the sides of an empty of size 1 that shows this image."""
    sides = np.append(np.array(image.size) * image.display_aspect[:], 0) if image else np.zeros(3)
    return np.where(sides > 0, sides / (sides.max() or 1), 1)


def unit_shape_probes(controls: list[Object], dependencies: Dependencies, metres: float) -> Probes:
    """Returns a probe of `unit_to_local` for each control whose mesh or display size may change."""

    def read(obj: Object, scratch: ScratchScene) -> Floats:
        return ControlShape(obj, ShapeReader(scratch, metres, ())).unit_to_local

    return {obj: partial(read, obj) for obj in controls if dependencies.may_deform(obj)}


class ControlShape:
    """Reads the pose and the form of one control, on the reader's frame."""

    def __init__(self, obj: Object, reader: ShapeReader) -> None:
        self._obj, self._reader, self._role = obj, reader, role_of(obj)
        self._control, self._label = settings_of(obj).control, label_of_object(obj)
        require_present(mover_of(obj), f"{self._label}, Follow")
        self.unit_to_local = self._unit_shape()

    def document(
        self, frames: range, matrices: Floats | None = None, units: Floats | None = None
    ) -> Document:
        """Returns its table. `matrices` and `units` hold its mover's matrix and `unit_to_local` by frame."""
        matrices = self._reader.matrix(mover_of(self._obj))[None] if matrices is None else matrices
        poses = matrices @ (self.unit_to_local if units is None else units)
        return pose_document(np.array(frames), poses) | self._form(frames, matrices)

    def _unit_shape(self) -> Floats:
        """Returns the matrix from a shape of 1 m to the object's local space."""
        obj, evaluated = self._obj, self._reader.scratch.evaluated(self._obj)
        size, center = evaluated.empty_display_size, np.zeros(3)
        if self._role in ("MAP", "SAMPLE_MAP"):
            if obj.type != "EMPTY":
                raise HanibalError(f"{self._label} must be an image empty. Add one from Add > Hanibal.")
            sides = image_sides(cast(Image, obj.data)) * size
            center[:2] = (np.array(obj.empty_image_offset) + 0.5) * sides[:2]
        elif self._role in ("STEERED", "GUIDE", "ALARM", "BLAST"):
            sides = np.full(3, 1 / self._reader.metres)
        elif obj.type == "EMPTY":
            sides = np.full(3, 2 * size)
        else:
            corners = np.array(evaluated.bound_box)
            sides, center = np.ptp(corners, axis=0), corners.mean(axis=0)
            # A plane has no depth to give. A field needs none, and any will do for a zone.
            sides[2] = sides[2] or 1
        return np.block([[np.diag(sides), center[:, None]], [np.zeros(3), 1]])

    def _form(self, frames: range, matrices: Floats) -> Document:
        """Returns the scene-file keys that depend on the control's role: its field, curve or picture."""
        obj, control, metres = self._obj, self._control, self._reader.metres
        if self._role == "FIELD":
            return self._vector_field_table(matrices)
        if self._role == "GUIDE" or (self._role == "STEERED" and mover_of(obj).type == "CURVE"):
            line = only_polyline(self._reader.scratch.evaluated(mover_of(obj)), self._label)
            return {"curve": rounded(line * metres)}
        if self._role not in ("MAP", "SAMPLE_MAP"):
            return {}
        if not isinstance(obj.data, Image):
            raise HanibalError(f"{self._label} has no image. Open one, or press Paint.")
        if self._role == "MAP":
            return picture_table(obj.data, self._label, obj.image_user, frames)
        return settings_table(control, SampleMap, metres) | picture_table(obj.data, self._label)

    def _vector_field_table(self, matrices: Floats) -> Document:
        reader, control = self._reader, self._control
        if control.get(VECTORS) and not strokes_of(self._obj):
            vectors = np.array(control[VECTORS]["values"])
            return {"vectors": vectors.reshape(control[VECTORS]["rows"], -1, 3)}
        # The core reads strokes where the field first has an area. Its children are there only then.
        sized = matrices[np.argmax(np.linalg.norm(matrices[:, :3, :2], axis=1).min(axis=1) > 1e-9)]
        strokes = []
        for obj in strokes_of(self._obj):
            matrix = reader.matrix(obj)
            if obj.parent == self._obj and (sized != matrices[0]).any():
                matrix = sized @ np.array(obj.matrix_parent_inverse @ obj.matrix_basis)
            lines = polylines_of(reader.scratch.evaluated(obj))
            strokes += [rounded(transform_points(line, matrix)) for line in lines]
        return {"resolution": list(control.resolution), "strokes": strokes}
