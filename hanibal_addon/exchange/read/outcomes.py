"""Reads outcomes, what may vary and the search's effort as the tables of a scene file."""

from functools import cached_property, partial

import numpy as np
from bpy.types import Object, Scene

from ....sim_core.base.errors import HanibalError, Problem
from ....sim_core.scene.outcomes import Outcome, SearchSettings
from ....sim_core.scene_file.common.table import Table
from ....sim_core.scene_file.common.text import Document
from ....sim_core.scene_file.outcomes import read_outcome, read_varied
from ...blender.keyframes import animated_paths
from ...blender.object_validity import require_present
from ...blender.units import metres_per_unit, without_float_noise
from ...evaluation.dependencies import Dependencies
from ...evaluation.scratch_scene import ScratchScene
from ...properties import director
from ...properties.access import ENTITY_ROLES, public_name, role_of, settings_of
from ...properties.controls import alarms_of
from ...properties.declared import settings_table
from ...properties.director import HanibalOutcome, HanibalVaried, cameras_of
from ..common.name_resolution import NameResolver
from ..geometry.object_samples import Probes, ProbeValues
from ..geometry.shapes import rounded
from .cameras import camera_sample, camera_table
from .controls import mover_of
from .cues import name_context, selection_table
from .director_parameters import Variable, label_of_entry, variable_of

# Positions are read to 0.1 mm, so they vary in steps that survive that.
_POSITION_STEPS = (0.01, 0.001, 0.0001)  # metres
# For each choice of what is wanted: the keys of a scene file, and the fields that hold them.
_BOUND_FIELDS = {
    "BETWEEN": {"min": "least", "max": "most"},
    "VALUE": {"value": "value", "tolerance": "tolerance"},
    "AT_LEAST": {"min": "least"},
    "AT_MOST": {"max": "most"},
}


class OutcomeReader:
    """Reads what the Director needs. Faulty parts are left out, in `problems`: they stop it, but no bake."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._metres = scene, metres_per_unit(scene)
        self._objects = director.outcomes_in(scene)
        self.problems: list[Problem] = []
        outcomes = {obj: settings_of(obj).outcome for obj in self._objects}
        framed = (outcome for outcome in outcomes.values() if outcome.kind == "IN_FRAME")
        cameras = (camera for outcome in framed for camera in cameras_of(outcome, scene).values())
        self._cameras = [camera for camera in dict.fromkeys(cameras) if camera and camera.type == "CAMERA"]
        self._places = {obj: item.place or obj for obj, item in outcomes.items() if item.kind == "REACHES"}
        self.objects = [*self._cameras, *self._places.values()]  # all that must be evaluated

    @cached_property
    def _names(self) -> NameResolver:
        return NameResolver(self._scene)

    def probes(self, dependencies: Dependencies) -> Probes:
        """Returns a probe for each camera that may change."""
        changing = filter(dependencies.may_change, self._cameras)
        return {("camera", camera): partial(camera_sample, camera) for camera in changing}

    def document(
        self, scratch: ScratchScene | None = None, frames: range = range(1), probed: ProbeValues | None = None
    ) -> Document:
        """Returns the Director's tables. Without a scratch scene, objects are taken as they stand."""
        settings, context = director.director_of(self._scene), self._objects and name_context(self._scene)
        outcomes, varied = [], []
        for obj in self._objects:
            name = public_name(obj)
            try:
                table = self._common_keys(obj) | self._subject_keys(obj, scratch, frames, probed or {})
                table = self._names.renaming_for(obj).table(table)
                read_outcome(name, Table(table), context)  # type: ignore[arg-type]
                outcomes.append({"name": name, **table})
            except HanibalError as error:
                self.problems.append(Problem(None, None, str(error), f'Outcome "{name}"', is_error=False))
        for entry in (entry for entry in settings.varied if not entry.is_muted):
            try:
                varied.append(self._varied_table(entry))
            except HanibalError as error:
                label = f'Varying "{label_of_entry(entry)}"'
                self.problems.append(Problem(None, None, str(error), label, is_error=False))
        effort = settings_table(settings, SearchSettings)
        effort["simulations"] = max(settings.simulations, settings.seeds)
        return {"outcome": outcomes, "vary": varied, "director": effort}

    def _common_keys(self, obj: Object) -> Document:
        """Returns the keys that all kinds of outcome have. What the panel hides must not count."""
        outcome = settings_of(obj).outcome
        keys = _BOUND_FIELDS.get(outcome.wanted, {})
        # Some kinds want something unless they are told otherwise.
        is_idle = not keys and outcome.kind in ("REACHES", "IN_FRAME")
        table = {
            "kind": outcome.kind.lower(),
            "frames": None if outcome.when == "END" else director.frame_range_of(outcome, self._scene),
            "over": outcome.over.lower() if uses_over(outcome) else None,
            **settings_table(outcome, Outcome, self._metres),
            **({"weight": 0} if is_idle else {}),
            **{key: without_float_noise(getattr(outcome, field)) for key, field in keys.items()},
        }
        if outcome.kind != "MEASURE":
            table |= selection_table(outcome, self._names, needs_zone=outcome.kind == "IN_ZONE")
        return table

    def _subject_keys(
        self, obj: Object, scratch: ScratchScene | None, frames: range, probed: ProbeValues
    ) -> Document:
        """Returns the keys that say what an outcome measures: its code, state, place or camera."""
        outcome = settings_of(obj).outcome
        if outcome.kind in ("MEASURE", "IN_STATE"):
            key = "measure" if outcome.kind == "MEASURE" else "state"
            if not getattr(outcome, key).strip():
                raise HanibalError(f"it has no {key}. Give it one.")
            return {key: getattr(outcome, key)}
        if outcome.kind == "REACHES":
            place = require_present(self._places[obj], "Place")
            if role_of(place) in ENTITY_ROLES:
                return {"place": public_name(place)}
            position = (scratch.evaluated(place) if scratch else place).matrix_world.translation
            return {"place": rounded(np.array(position, np.float64) * self._metres).tolist()}
        if outcome.kind != "IN_FRAME":
            return {}
        cuts = {}
        for frame, camera in cameras_of(outcome, self._scene).items():
            if not camera or camera not in self._cameras:
                raise HanibalError("it has no camera. Choose one, or give the scene one.")
            sampled = probed.get(("camera", require_present(camera, "Camera")))
            if sampled is None:
                sampled = np.tile(camera_sample(camera, scratch), (len(frames), 1))
            cuts[frame] = camera, sampled
        table = camera_table(cuts, without_float_noise(outcome.aspect), self._scene, frames)
        return {"camera": table, "region": list(map(without_float_noise, outcome.region))}

    def _varied_table(self, entry: HanibalVaried) -> Document:
        """Returns the scene-file table for a number that the Director varies, with its range and step."""
        variable = variable_of(entry)
        _check_can_vary(variable)
        low, high, step = map(without_float_noise, (entry.low, entry.high, entry.step))
        if variable.is_length:
            low, high, step = rounded(np.array([low, high, step]) * self._metres).tolist()
        if low >= high:
            raise HanibalError("its first bound must be below its second. Change one.")
        if variable.is_position and not step:
            step = next((size for size in _POSITION_STEPS if high - low >= 100 * size), _POSITION_STEPS[-1])
        table: Document = {} if variable.owner == "world" else {variable.owner: variable.owner_name}
        table["setting" if variable.is_setting else "property"] = variable.what
        table |= {"range": [low, high], "step": step}
        read_varied(Table(table))
        return table


def uses_over(outcome: HanibalOutcome) -> bool:
    """Tells whether Over applies. Even on one frame, a place may be reached by then or just then."""
    return outcome.when == "RANGE" or outcome.kind == "REACHES"


def _check_can_vary(variable: Variable) -> None:
    """Raises an error for a variable that Blender could not be given just as it was simulated."""
    data = variable.data
    if not data.id_data.is_editable or data.id_data.override_library:
        raise HanibalError("it is linked from another file. Make it local, or vary something else.")
    if variable.owner in ("event", "direction"):
        if settings_of(data).is_muted:
            raise HanibalError("its marker is muted. Mute this too, or unmute that.")
        if sum(marker.name == data.name for marker in data.id_data.timeline_markers) > 1:
            raise HanibalError("another marker has its name. Rename one.")
    if variable.declaration and variable.what == "frame" and (alarms := alarms_of(data)):
        raise HanibalError(f'"{alarms[0].name}" would go off with it. Clear the parent of that.')
    if variable.is_position:
        mover = mover_of(data)
        if "location" in animated_paths(mover) or any(not item.mute for item in mover.constraints):
            raise HanibalError("keys, drivers or constraints place it. Remove them, or vary something else.")
        for child in mover.children_recursive:
            if role_of(child) not in ("NONE", "OUTCOME", "CHARACTER"):
                raise HanibalError(f'"{child.name}" would move with it. Clear the parent of that.')
