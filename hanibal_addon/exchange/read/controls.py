"""Maps, fields, sample maps, steered entities, zones and guides as the tables of a scene file."""

from functools import partial
from typing import Any

import numpy as np

from ....sim_core.base.arrays import Floats
from ....sim_core.base.errors import HanibalError
from ....sim_core.scene.controls import FORMS, KNOBS, SampleMap
from ....sim_core.scene_file.common.text import Document
from ...blender.object_validity import is_deleted, present
from ...blender.units import transformed
from ...evaluation.dependencies import Dependencies
from ...evaluation.scratch_scene import Workbench
from ...properties.access import CONTROLS, label_of_object, role_of, settings_of
from ...properties.controls import VECTORS
from ...properties.declared import settings_table
from ...properties.lines import lines_in
from ...properties.rows import own_values
from ..common.images import picture_in
from ..common.polylines import lines_of, only_line
from ..geometry.poses import pose_document
from ..geometry.shapes import ShapeReader, tidy
from ..geometry.tracks import Probe

HEEDED = ("FIELD", "ZONE", "GUIDE")  # the roles that affect only some groups
# What stands for each kind's shape where only its name and code matter.
PLACEHOLDERS: dict[str, Document] = {
    "MAP": {"image": [[1]]},
    "SAMPLE_MAP": {"image": [[1]]},
    "GUIDE": {"curve": [[0, 0], [1, 0]]},
}


def control_settings(obj: Any, metres: float) -> Document:
    """All that needs no evaluating, and no other object."""
    role, control = role_of(obj), settings_of(obj).control
    knobs = own_values(settings_of(obj).entity.settings)
    table = {name: value for name, value in knobs.items() if name in KNOBS[CONTROLS[role]]}
    if role != "SAMPLE_MAP":  # Its settings come with its image.
        table |= settings_table(control, FORMS[CONTROLS[role]], metres)
    if role == "ZONE":
        table |= {key: lines_in(getattr(control, key)) for key in ("enter", "leave")}
    return table


def mover_of(obj: Any) -> Any:
    """The object whose transform a control has."""
    return (role_of(obj) == "STEERED" and settings_of(obj).control.follow) or obj


def strokes_of(obj: Any) -> list[Any]:
    strokes = settings_of(obj).control.strokes if role_of(obj) == "FIELD" else ()
    return [each.object for each in strokes if each.object and not is_deleted(each.object)]


def sides_of(image: Any) -> Floats:
    """Of an image empty of size 1."""
    sides = np.array([*image.size, 0], float) * [*image.display_aspect, 1] if image else np.zeros(3)
    return np.where(sides > 0, sides / (sides.max() or 1), 1)


def unit_shape_probes(controls: list[Any], dependencies: Dependencies, metres: float) -> dict[Any, Probe]:
    """Returns a probe of `to_own` for each control whose mesh or display size may change."""

    def read(obj: Any, bench: Workbench) -> Floats:
        return ControlShape(obj, ShapeReader(bench, metres, ())).to_own

    return {obj: partial(read, obj) for obj in controls if dependencies.may_deform(obj)}


class ControlShape:
    """Of one control, as it is on the bench's frame."""

    def __init__(self, obj: Any, reader: ShapeReader) -> None:
        self._obj, self._reader, self._role = obj, reader, role_of(obj)
        self._control, self._label = settings_of(obj).control, label_of_object(obj)
        present(mover_of(obj), f"{self._label}, Follow")
        self.to_own = self._unit_shape()

    def document(
        self, frames: range, matrices: Floats | None = None, to_own: Floats | None = None
    ) -> Document:
        """`matrices` and `to_own` have an entry for each frame, if its mover may move or it may deform."""
        now = self._reader.matrix(mover_of(self._obj))[None]
        matrices = now if matrices is None else matrices
        poses = matrices @ (self.to_own if to_own is None else to_own)
        return pose_document(np.array(frames), poses) | self._form(frames, matrices)

    def _unit_shape(self) -> Floats:
        """From a shape of 1 m to the object's own space."""
        obj, evaluated = self._obj, self._reader.bench.evaluated(self._obj)
        size, middle = evaluated.empty_display_size, np.zeros(3)
        if self._role in ("MAP", "SAMPLE_MAP"):
            if obj.type != "EMPTY":
                raise HanibalError(f"{self._label} must be an image empty. Add one from Add > Hanibal.")
            sides = sides_of(obj.data) * size
            middle[:2] = (np.array(obj.empty_image_offset) + 0.5) * sides[:2]
        elif self._role in ("STEERED", "GUIDE"):
            sides = np.full(3, 1 / self._reader.metres)
        elif obj.type == "EMPTY":
            sides = np.full(3, 2 * size)
        else:
            corners = np.array(evaluated.bound_box)
            sides, middle = np.ptp(corners, axis=0), corners.mean(axis=0)
            # A plane has no depth to give. A field needs none, and any will do for a zone.
            sides[2] = sides[2] or 1
        return np.block([[np.diag(sides), middle[:, None]], [np.zeros(3), 1]])

    def _form(self, frames: range, matrices: Floats) -> Document:
        obj, control, metres = self._obj, self._control, self._reader.metres
        if self._role == "FIELD":
            return self._field(matrices)
        if self._role == "GUIDE" or (self._role == "STEERED" and mover_of(obj).type == "CURVE"):
            return {
                "curve": tidy(only_line(self._reader.bench.evaluated(mover_of(obj)), self._label) * metres)
            }
        if self._role not in ("MAP", "SAMPLE_MAP"):
            return {}
        if obj.data is None:
            raise HanibalError(f"{self._label} has no image. Open one, or press Paint.")
        if self._role == "MAP":
            return picture_in(obj.data, self._label, obj.image_user, frames)
        return settings_table(control, SampleMap, metres) | picture_in(obj.data, self._label)

    def _field(self, matrices: Floats) -> Document:
        reader, control = self._reader, self._control
        if VECTORS in control and not strokes_of(self._obj):
            given = np.array(control[VECTORS]["values"])
            return {"vectors": given.reshape(control[VECTORS]["rows"], -1, 3)}
        # The core reads strokes where the field first has an area. Its children are there only then.
        sized = matrices[np.argmax(np.linalg.norm(matrices[:, :3, :2], axis=1).min(axis=1) > 1e-9)]
        strokes = []
        for obj in strokes_of(self._obj):
            is_child = obj.parent == self._obj
            to_set = sized @ np.array(obj.matrix_parent_inverse @ obj.matrix_basis) if is_child else None
            has_grown = to_set is not None and (sized != matrices[0]).any()
            for line in lines_of(reader.bench.evaluated(obj)):
                strokes.append(tidy(transformed(line, to_set if has_grown else reader.matrix(obj))))
        return {"resolution": list(control.resolution), "strokes": strokes}
