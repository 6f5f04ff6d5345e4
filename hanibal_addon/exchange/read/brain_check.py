"""Checks the brains against the scene, quickly enough to follow every edit: no shape or rig is evaluated."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ....sim_core.base.errors import BrainError, HanibalError, Problem
from ....sim_core.features.library import current_registry
from ....sim_core.scene.controls import KNOBS
from ....sim_core.scene.sub_brains import agent_properties
from ....sim_core.scene_file.read_scene import read_scene
from ....sim_core.simulation.compiled_scene import problems_in
from ...blender.time_stretching import shot_frames
from ...blender.units import as_typed, frames_per_second
from ...brain_editor.read import BrainReader
from ...properties.access import CONTROLS, may_rewrite, role_of, settings_of
from ...properties.rows import follow
from ..common.muted_brains import muted_properties
from .controls import PLACEHOLDERS
from .director_parameters import has_a_count
from .entities import Cast
from .keyed_properties import add_keys, sliders_of
from .outcomes import Outcomes
from .required_clips import needs_of_brains

_NOBODY = {"name": "nobody", "brain": "idle", "count": 0}


def check_scene(scene: bpy.types.Scene) -> list[Problem]:
    """Of every brain in the file, the errors first."""
    problems: list[Problem] = []
    try:
        cast = Cast(scene, with_unused_brains=True)
        problems += cast.problems
        shapes: dict[Any, Any] = {obj: {"position": [0, 0]} for obj in (*cast.targets, *cast.entities)}
        for obj in cast.emitters:
            shapes[obj] = _outline_of(settings_of(obj).emitter)
        shapes |= {obj: PLACEHOLDERS.get(role_of(obj), {}) for obj in cast.controls}
        document: dict[str, Any] = cast.document(shapes) | {
            "fps": frames_per_second(scene),
            "frames": len(shot_frames(scene)),
            "first_frame": shot_frames(scene).start,
            "preroll": as_typed(settings_of(scene).preroll),
        }
        outcomes = Outcomes(scene)
        document |= outcomes.document()
        problems += outcomes.problems
        # What is keyed cannot vary.
        for slider in sliders_of(scene, cast) if document["vary"] else ():
            if slider.is_animated():
                add_keys(document, slider, np.array([0, 1]), np.array([slider.read()] * 2))
        document["emitter"] = document["emitter"] or [_NOBODY]
        try:
            outline = read_scene(document, Path())
        except HanibalError as error:
            # One emitter's stale value must not hide what is wrong with the brains.
            problems.append(Problem(None, None, str(error)))
            outline = read_scene(
                document | {"emitter": [each | {"properties": {}} for each in document["emitter"]]}, Path()
            )
        problems += problems_in(outline)
        with suppress(BrainError):  # a circle of calls, which is reported above
            problems += needs_of_brains(cast, outline.brains)[1]
    except HanibalError as error:
        problems.append(Problem(None, None, str(error)))
    return sorted(dict.fromkeys(problems), key=lambda problem: not problem.is_error)


def _outline_of(emitter: Any) -> dict[str, Any]:
    """No real shape, but the settings that may vary."""
    count: Any = {"formation": {}, "count": emitter.count} if has_a_count(emitter) else {"count": 0}
    return count | {"heading": 0 if emitter.use_heading else None}


def update_sliders(objects: Iterable[Any]) -> None:
    """Gives each emitter a row for each property of its brain, and each control entity for its kind's."""
    reader, users = BrainReader(), []
    kinds = current_registry().controls
    for obj in objects:
        role = role_of(obj) if may_rewrite(obj) else "NONE"
        if role == "EMITTER":
            with suppress(HanibalError):
                emitter = settings_of(obj).emitter
                users.append((emitter, reader.add_user(emitter), muted_properties(obj)))
        elif role in CONTROLS:
            follow(settings_of(obj).entity.settings, KNOBS[CONTROLS[role]])
        elif role == "ENTITY" and (entity := settings_of(obj).entity).kind in kinds:
            follow(entity.settings, kinds[entity.kind].properties)
    with suppress(HanibalError):
        brains = reader.brains()
        for emitter, root, muted in users:
            follow(emitter.properties, agent_properties(brains, root) | muted)
