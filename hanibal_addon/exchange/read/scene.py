"""Reads the objects of a Blender scene as a `Scene`. Reading stores ids, and changes nothing else."""

import math
from collections.abc import Generator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

import bpy
import numpy as np
from bpy.types import ID, Object

from ....sim_core.base.errors import BrainError, Problem
from ....sim_core.scene.model import FORMAT, Scene
from ....sim_core.scene_file.common.table import normalize_name
from ....sim_core.scene_file.common.text import Document
from ....sim_core.simulation.loading import build_scene
from ...blender.job_data import tracking_new_data
from ...blender.progress import Progress, with_label
from ...blender.time_stretching import shot_frames
from ...blender.units import frames_per_second, metres_per_unit, without_float_noise
from ...characters.agent_template import AgentTemplate, make_agent_template
from ...evaluation.dependencies import Dependencies
from ...evaluation.scratch_scene import ScratchScene
from ...properties.access import characters_of, public_name, settings_of, split_names
from ...properties.declared import settings_table
from ..common.locks import read_lock
from ..common.shot_scene import open_shot_scene
from ..geometry.animated_shapes import AnimatedShapes
from ..geometry.heroes import HeroSamples
from ..geometry.object_samples import FrameSampler, ProbeValues, empty_samples_for, moving_among, sample_shot
from ..geometry.placement import emitter_helpers
from ..geometry.shapes import ShapeReader
from .controls import ControlShape, mover_of, strokes_of, unit_shape_probes
from .cues import active_fixes, fix_table
from .entities import EntityTables
from .environment import SetReader
from .keyed_properties import add_keys, keyables_of
from .outcomes import OutcomeReader
from .required_clips import add_needs_of_edits, needs_of_brains
from .rigid_bodies import active_rigid_bodies


@dataclass(frozen=True)
class Shot:
    """What is read from a Blender scene for a bake."""

    scene: Scene
    templates: dict[str, AgentTemplate]  # by character name
    left_out: list[Problem]  # of the faulty outcomes and variables, which the scene lacks


def read_shot(
    scene: bpy.types.Scene, created: list[ID], *, with_unused_brains: bool = False
) -> Generator[Progress, None, Shot]:
    """Reads a scene. The objects of its agent templates are added to `created`, for the caller to remove."""
    cast = EntityTables(scene, with_unused_brains=with_unused_brains)
    _raise_first_error(cast.problems)
    needs, clip_problems = needs_of_brains(cast, cast.reader.brains())
    _raise_first_error(clip_problems)
    settings, scenery = settings_of(scene), SetReader(scene)
    locks = {obj: lock for obj in cast.emitters if (lock := read_lock(obj, cast.tables[obj]["id"]))}
    add_needs_of_edits(needs, active_fixes(scene), list(locks.values()))
    fps, shown = frames_per_second(scene), shot_frames(scene)
    frames = range(shown.start - math.ceil(settings.preroll * fps), shown.stop)
    reader = _EvaluatedReader(scene, cast, scenery, frames)
    shapes, environment, edits = yield from reader.read()
    for obj in cast.emitters:
        shapes[obj]["lock"] = locks.get(obj)
    templates: dict[str, AgentTemplate] = {}
    for character, need in needs.items():
        yield Progress("Measuring characters", len(templates) / len(needs))
        templates[normalize_name(public_name(character))] = make_agent_template(
            character, scene, need, created
        )
    looks = (look.property for template in templates.values() for look in template.variation.looks)
    document = {
        "format": FORMAT,
        "fps": fps,
        "frames": len(shown),
        "first_frame": shown.start,
        **settings_table(settings, Scene, metres_per_unit(scene)),
        "record": [*cast.recorded(split_names(settings.record)), *looks],
        **cast.document(shapes),
        **environment,
        "character": {name: template.description for name, template in templates.items()},
        **edits,
    }
    for keyable in reader.keyed:
        add_keys(document, keyable, np.array(frames), reader.samples[keyable])
    return Shot(build_scene(document, Path()), templates, reader.outcomes.problems)


def read_shot_only(
    scene: bpy.types.Scene, *, with_unused_brains: bool = False
) -> Generator[Progress, None, Shot]:
    """Reads a scene, and removes the objects of its agent templates at once."""
    with tracking_new_data() as (_, scaffolding):
        return (yield from read_shot(scene, scaffolding, with_unused_brains=with_unused_brains))


def read_strictly(
    scene: bpy.types.Scene, *, with_unused_brains: bool = False
) -> Generator[Progress, None, Scene]:
    """Reads a scene, and refuses an outcome or a variable that a bake would leave out."""
    shot = yield from read_shot_only(scene, with_unused_brains=with_unused_brains)
    for problem in shot.left_out:
        raise BrainError(problem)
    return shot.scene


def _raise_first_error(problems: list[Problem]) -> None:
    for problem in problems:
        if problem.is_error:
            raise BrainError(problem)


class _EvaluatedReader:
    """Reads the parts of a shot for which Blender has to evaluate objects, frame by frame."""

    def __init__(self, scene: bpy.types.Scene, cast: EntityTables, scenery: SetReader, frames: range) -> None:
        self._scene, self._cast, self._scenery, self._frames = scene, cast, scenery, frames
        self.keyed = [keyable for keyable in keyables_of(scene, cast) if keyable.is_animated()]
        self.outcomes, self._dependencies = OutcomeReader(scene), Dependencies(scene, frames)
        self.samples: ProbeValues = {}

    def read(self) -> Generator[Progress, None, tuple[dict[Object, Document], Document, Document]]:
        """Returns the shapes of emitters and entities, the set's tables, and those of fixes and outcomes."""
        cast, frames = self._cast, self._frames
        with self._open() as scratch:
            animated = yield from self._sample(scratch)
            reader = animated.reader
            shapes = {obj: _characters(obj) | animated.emitter(obj) for obj in cast.emitters}
            shapes |= {obj: _arrival(obj) | animated.target(obj) for obj in cast.targets}
            shapes |= {obj: animated.entity(obj) for obj in cast.entities}
            for obj in cast.controls:
                matrices = mover.matrices if (mover := animated.sampled.get(mover_of(obj))) else None
                shapes[obj] = ControlShape(obj, reader).document(frames, matrices, self.samples.get(obj))
            for obj in active_rigid_bodies(cast.entities, self._scene):
                radius = without_float_noise(min(obj.dimensions[:]) / 2 * reader.metres)
                cast.tables[obj]["properties"] = {"radius": radius} | cast.tables[obj]["properties"]
            environment = self._scenery.document(animated)
            fixes = [fix_table(fix, reader) for fix in active_fixes(self._scene)]
            outcomes = self.outcomes.document(scratch, frames, self.samples)
        return shapes, environment, {"fix": fixes, **outcomes}

    def _open(self) -> AbstractContextManager[ScratchScene]:
        scene, cast, scenery, dependencies = self._scene, self._cast, self._scenery, self._dependencies
        objects = [*cast.tables, *self.outcomes.objects, *scenery.objects]
        objects += [fix.path for fix in active_fixes(scene) if fix.path]
        objects += [helper for obj in cast.emitters for helper in emitter_helpers(obj)]
        objects += [helper for obj in cast.controls for helper in (mover_of(obj), *strokes_of(obj))]
        shaped = [*cast.emitters, *cast.targets, *scenery.grounds, *scenery.areas, *scenery.obstacles]
        keyed = dict.fromkeys(keyable.data for keyable in self.keyed)
        return open_shot_scene(scene, dependencies, objects, shaped, keyed, self._frames[0])

    def _sample(self, scratch: ScratchScene) -> Generator[Progress, None, AnimatedShapes]:
        """Samples all that may change on each frame. Fills `samples`, and returns the objects' shapes."""
        cast, scenery, frames, dependencies = self._cast, self._scenery, self._frames, self._dependencies
        shaped = [*cast.emitters, *cast.targets, *scenery.obstacles]
        placed, metres = [*cast.entities, *map(mover_of, cast.controls)], metres_per_unit(self._scene)
        probes = self.outcomes.probes(dependencies) | {keyable: keyable.read for keyable in self.keyed}
        probes |= unit_shape_probes(cast.controls, dependencies, metres)
        objects = [*shaped, *placed, *scenery.grounds, *scenery.areas]
        finding = moving_among(objects, dependencies, scratch, frames)
        moving = yield from with_label("Reading animation", finding)
        sampled = empty_samples_for(dependencies, moving, shaped, placed)
        changing = (hero for hero in scenery.heroes.values() if any(map(dependencies.may_change, hero.parts)))
        heroes = {hero: HeroSamples(hero, dependencies) for hero in changing}
        samplers: list[FrameSampler] = [*sampled.values(), *heroes.values()]
        samplers += scenery.guards(dependencies, moving)
        self.samples = yield from sample_shot(self._scene, scratch, samplers, probes, dependencies, frames)
        scratch.go_to(frames[0])
        reader = ShapeReader(scratch, metres, [*cast.emitters, *cast.targets, *scenery.objects])
        return AnimatedShapes(reader, frames, sampled, heroes)


def _characters(obj: Object) -> Document:
    weights = characters_of(settings_of(obj).emitter)
    return {"character": {public_name(character): weight for character, weight in weights.items()}}


def _arrival(target: Object) -> Document:
    arrival = settings_of(target).target.arrival
    return {"remove": arrival == "REMOVE", "respawn": arrival == "RESPAWN"}
