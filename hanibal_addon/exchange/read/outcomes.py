"""Outcomes, what may vary and the search's effort, as the tables of a scene file."""

from functools import cached_property, partial
from typing import Any

import numpy as np

from ....sim_core.base.arrays import Floats
from ....sim_core.base.errors import HanibalError, Problem
from ....sim_core.scene.outcomes import Effort, Outcome
from ....sim_core.scene_file.common.table import Table
from ....sim_core.scene_file.common.text import Document
from ....sim_core.scene_file.outcomes import read_outcome, read_varied
from ...blender.keyframes import animated_paths
from ...blender.object_validity import present
from ...blender.units import as_typed, metres_per_unit
from ...evaluation.dependencies import Dependencies
from ...evaluation.scratch_scene import Workbench
from ...properties.access import ENTITY_ROLES, public_name, role_of, settings_of
from ...properties.declared import settings_table
from ...properties.director import cameras_of, director_of, outcomes_in, span_of
from ..common.name_resolution import Meanings
from ..geometry.shapes import tidy
from ..geometry.tracks import Probe
from .cameras import camera_sample, camera_table
from .controls import mover_of
from .cues import context_of, selection_table
from .director_parameters import Variable, label_of_entry, variable_of

# Positions are read to 0.1 mm, so they vary in steps that survive that.
_POSITION_STEPS = (0.01, 0.001, 0.0001)  # metres


class Outcomes:
    """What is at fault is left out and listed in `problems`: it stops the Director, but no bake."""

    def __init__(self, scene: Any) -> None:
        self._scene, self._metres = scene, metres_per_unit(scene)
        self._objects = outcomes_in(scene)
        self.problems: list[Problem] = []
        own = {obj: settings_of(obj).outcome for obj in self._objects}
        framed = (each for each in own.values() if each.kind == "IN_FRAME")
        cameras = (camera for each in framed for camera in cameras_of(each, scene).values())
        self._cameras = [each for each in dict.fromkeys(cameras) if each and each.type == "CAMERA"]
        self._places = {obj: each.place or obj for obj, each in own.items() if each.kind == "REACHES"}

    @property
    def helpers(self) -> list[Any]:
        """The objects that have to be evaluated."""
        return [*self._cameras, *self._places.values()]

    @cached_property
    def _meanings(self) -> Meanings:
        return Meanings(self._scene)

    def probes(self, dependencies: Dependencies) -> dict[Any, Probe]:
        return {
            ("camera", camera): partial(_probe, camera)
            for camera in self._cameras
            if dependencies.may_change(camera)
        }

    def document(
        self,
        bench: Workbench | None = None,
        frames: range = range(1),
        samples: dict[Any, Floats] | None = None,
    ) -> Document:
        """Without a bench, objects are taken as they stand."""
        director, context = director_of(self._scene), self._objects and context_of(self._scene)
        outcomes, varied = [], []
        for obj in self._objects:
            name = public_name(obj)
            try:
                table = self._outcome(obj) | self._subject(obj, bench, frames, samples or {})
                table = self._meanings.seen_from(obj).table(table)
                read_outcome(name, Table(table), context)  # type: ignore[arg-type]
                outcomes.append({"name": name, **table})
            except HanibalError as error:
                self.problems.append(Problem(None, None, str(error), f'Outcome "{name}"', is_error=False))
        for entry in (each for each in director.varied if not each.is_muted):
            try:
                varied.append(self._varied(entry))
            except HanibalError as error:
                label = f'Varying "{label_of_entry(entry)}"'
                self.problems.append(Problem(None, None, str(error), label, is_error=False))
        effort = settings_table(director, Effort) | {"simulations": max(director.simulations, director.seeds)}
        return {"outcome": outcomes, "vary": varied, "director": effort}

    def _outcome(self, obj: Any) -> Document:
        """The panel hides what does not apply, so that must not count."""
        own = settings_of(obj).outcome
        keys = {
            "BETWEEN": {"min": "least", "max": "most"},
            "VALUE": {"value": "value", "tolerance": "tolerance"},
            "AT_LEAST": {"min": "least"},
            "AT_MOST": {"max": "most"},
        }.get(own.wanted, {})
        # Some kinds want something unless they are told otherwise.
        is_idle = not keys and own.kind in ("REACHES", "IN_FRAME")
        return {
            "kind": own.kind.lower(),
            "frames": None if own.when == "END" else span_of(own, self._scene),
            "over": own.over.lower() if has_over(own) else None,
            **settings_table(own, Outcome, self._metres),
            **({"weight": 0} if is_idle else {}),
            **{key: as_typed(getattr(own, field)) for key, field in keys.items()},
            **(
                {}
                if own.kind == "MEASURE"
                else selection_table(own, self._meanings, needs_zone=own.kind == "IN_ZONE")
            ),
        }

    def _subject(
        self, obj: Any, bench: Workbench | None, frames: range, samples: dict[Any, Floats]
    ) -> Document:
        own = settings_of(obj).outcome
        if own.kind in ("MEASURE", "IN_STATE"):
            key = "measure" if own.kind == "MEASURE" else "state"
            if not getattr(own, key).strip():
                raise HanibalError(f"it has no {key}. Give it one.")
            return {key: getattr(own, key)}
        if own.kind == "REACHES":
            place = present(self._places[obj], "Place")
            if role_of(place) in ENTITY_ROLES:
                return {"place": public_name(place)}
            spot = (bench.evaluated(place) if bench else place).matrix_world.translation
            return {"place": tidy(np.array(spot, np.float64) * self._metres).tolist()}
        if own.kind != "IN_FRAME":
            return {}
        cuts = {}
        for frame, camera in cameras_of(own, self._scene).items():
            if camera not in self._cameras:
                raise HanibalError("it has no camera. Choose one, or give the scene one.")
            seen = samples.get(("camera", present(camera, "Camera")))
            if seen is None:
                seen = np.tile(camera_sample(bench.evaluated(camera) if bench else camera), (len(frames), 1))
            cuts[frame] = camera, seen
        table = camera_table(cuts, own, self._scene, frames)
        return {"camera": table, "region": list(map(as_typed, own.region))}

    def _varied(self, entry: Any) -> Document:
        variable = variable_of(entry)
        _check_freedom(variable)
        low, high, step = map(as_typed, (entry.low, entry.high, entry.step))
        if variable.is_length:
            low, high, step = tidy(np.array([low, high, step]) * self._metres).tolist()
        if low >= high:
            raise HanibalError("its first bound must be below its second. Change one.")
        if variable.is_position and not step:
            step = next((each for each in _POSITION_STEPS if high - low >= 100 * each), _POSITION_STEPS[-1])
        owner: Document = {} if variable.owner == "world" else {variable.owner: variable.owner_name}
        table = owner | {
            "setting" if variable.is_setting else "property": variable.what,
            "range": [low, high],
            "step": step,
        }
        read_varied(Table(table))
        return table


def has_over(outcome: Any) -> bool:
    """On one frame, a place may be reached by then or just then."""
    return outcome.when == "RANGE" or outcome.kind == "REACHES"


def _probe(camera: Any, bench: Workbench) -> Floats:
    return camera_sample(bench.evaluated(camera))


def _check_freedom(variable: Variable) -> None:
    """Refuses what Blender could not be given just as it was simulated."""
    data = variable.data
    if not data.id_data.is_editable or data.id_data.override_library:
        raise HanibalError("it is linked from another file. Make it local, or vary something else.")
    if variable.owner in ("event", "direction"):
        if settings_of(data).is_muted:
            raise HanibalError("its marker is muted. Mute this too, or unmute that.")
        if sum(marker.name == data.name for marker in data.id_data.timeline_markers) > 1:
            raise HanibalError("another marker has its name. Rename one.")
    if variable.is_position:
        mover = mover_of(data)
        if "location" in animated_paths(mover) or any(not each.mute for each in mover.constraints):
            raise HanibalError("keys, drivers or constraints place it. Remove them, or vary something else.")
        for child in mover.children_recursive:
            if role_of(child) not in ("NONE", "OUTCOME", "CHARACTER"):
                raise HanibalError(f'"{child.name}" would move with it. Clear the parent of that.')
