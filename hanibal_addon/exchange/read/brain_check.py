"""Checks the brains against the scene, quickly enough to follow every edit: no shape or rig is evaluated."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
from bpy.types import Object, Scene

from ....sim_core.base.errors import BrainError, HanibalError, Problem
from ....sim_core.features.library import current_registry
from ....sim_core.ragdolls.availability import why_no_rapier
from ....sim_core.scene.actions.falls import has_falls
from ....sim_core.scene.controls import CONTROL_PARAMETERS
from ....sim_core.scene.sub_brains import agent_properties
from ....sim_core.scene_file.common.text import Document
from ....sim_core.scene_file.read_scene import read_scene
from ....sim_core.simulation.compiled_scene import problems_in
from ...blender.time_stretching import shot_frames
from ...blender.units import frames_per_second, without_float_noise
from ...brain_editor.read import BrainReader
from ...properties.access import CONTROLS, may_rewrite, role_of, settings_of
from ...properties.emitter import HanibalEmitter
from ...properties.property_rows import follow_declarations
from ..common.brush_paint import stored_paint
from ..common.muted_brains import muted_properties
from .controls import PLACEHOLDERS
from .director_parameters import uses_count
from .entities import EntityTables
from .keyed_properties import add_keys, keyables_of
from .outcomes import OutcomeReader
from .places import placeholder_shape
from .required_clips import needs_of_brains, state_clip_problems
from .traffic import TrafficReader, emits_vehicles

_EMPTY_EMITTER = {"name": "nobody", "brain": "idle", "count": 0}


def check_scene(scene: Scene) -> list[Problem]:
    """Returns the problems of every brain in the file, the errors first."""
    problems: list[Problem] = []
    try:
        tables = EntityTables(scene, with_unused_brains=True)
        problems += tables.problems
        shapes = {obj: PLACEHOLDERS.get(role_of(obj), {}) for obj in tables.controls}
        shapes |= {obj: {"position": [0, 0]} for obj in (*tables.targets, *tables.entities)}
        shapes |= {obj: placeholder_shape(obj) for obj in tables.places}
        shapes |= {obj: _placeholder_placement(settings_of(obj).emitter) for obj in tables.emitters}
        document: Document = tables.document(shapes) | {
            "fps": frames_per_second(scene),
            "frames": len(shot_frames(scene)),
            "first_frame": shot_frames(scene).start,
            "density": without_float_noise(settings_of(scene).density),
            "preroll": without_float_noise(settings_of(scene).preroll),
        }
        document |= TrafficReader(scene).placeholder_document()
        outcomes = OutcomeReader(scene)
        document |= outcomes.document()
        problems += outcomes.problems
        # What is keyed cannot vary.
        for keyable in keyables_of(scene, tables) if document["vary"] else ():
            if keyable.is_animated():
                add_keys(document, keyable, np.array([0, 1]), np.array([keyable.read()] * 2))
        document["emitter"] = document["emitter"] or [_EMPTY_EMITTER]
        try:
            shot = read_scene(document, Path())
        except HanibalError as error:
            # One emitter's stale value must not hide what is wrong with the brains.
            problems.append(Problem(None, None, str(error)))
            emitters = [emitter | {"properties": {}} for emitter in document["emitter"]]
            shot = read_scene(document | {"emitter": emitters}, Path())
        problems += problems_in(shot)
        with suppress(BrainError):  # a circle of calls, which is reported above
            needs, found = needs_of_brains(tables, shot.brains)
            problems += [*found, *state_clip_problems(needs, shot)]
            if has_falls(shot) and (reason := why_no_rapier()):
                problems.append(Problem(None, None, reason, is_error=False))
    except HanibalError as error:
        problems.append(Problem(None, None, str(error)))
    return sorted(dict.fromkeys(problems), key=lambda problem: not problem.is_error)


def _placeholder_placement(emitter: HanibalEmitter) -> Document:
    """Returns a placement that has no real shape, but has the settings that may vary."""
    count: Document = {"formation": {}, "count": emitter.count} if uses_count(emitter) else {"count": 0}
    if emits_vehicles(emitter.id_data):
        return {"count": count["count"]}
    return count | {"heading": 0 if emitter.use_heading else None, "paint": stored_paint(emitter.id_data)}


def update_property_rows(objects: Iterable[Object]) -> None:
    """Gives each emitter a row for each property of its brain, and each control for those of its kind."""
    reader, users = BrainReader(), []
    kinds = current_registry().controls
    for obj in objects:
        role = role_of(obj) if may_rewrite(obj) else "NONE"
        if role == "EMITTER":
            with suppress(HanibalError):
                emitter = settings_of(obj).emitter
                users.append((emitter, reader.add_user(emitter), muted_properties(obj)))
        elif role in CONTROLS:
            follow_declarations(settings_of(obj).entity.settings, CONTROL_PARAMETERS[CONTROLS[role]])
        elif role == "ENTITY" and (entity := settings_of(obj).entity).kind in kinds:
            follow_declarations(entity.settings, kinds[entity.kind].properties)
    with suppress(HanibalError):
        brains = reader.brains()
        for emitter, root, muted in users:
            follow_declarations(emitter.properties, agent_properties(brains, root) | muted)
