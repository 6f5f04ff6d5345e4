"""Reads the objects of a Blender scene as a `Scene`. Reading stores ids, and changes nothing else."""

import math
from collections.abc import Generator, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from bpy.types import ID, Object, Scene

from ....sim_core.base.errors import BrainError, Problem
from ....sim_core.scene import model
from ....sim_core.scene_file.common.table import normalize_name
from ....sim_core.scene_file.common.text import Document
from ....sim_core.simulation.loading import build_scene
from ...blender.job_data import tracking_new_data
from ...blender.progress import Progress, with_label
from ...blender.time_stretching import shot_frames
from ...blender.units import frames_per_second, metres_per_unit, without_float_noise
from ...characters.agent_template import AgentTemplate, make_agent_template
from ...characters.riding.mounts import rides_agents
from ...evaluation import bulk_checksums
from ...evaluation.dependencies import Dependencies
from ...evaluation.scratch_scene import ScratchScene
from ...properties.access import characters_of, public_name, searching_roles_once, settings_of, split_names
from ...properties.declared import settings_table
from ..common.locks import read_lock
from ..common.shot_scene import open_shot_scene
from ..geometry import object_samples
from ..geometry.animated_shapes import AnimatedShapes
from ..geometry.heroes import HeroSamples
from ..geometry.object_samples import FrameSampler, ProbeValues, sample_frames, sample_physics
from ..geometry.placement import emitter_helpers
from ..geometry.shapes import ShapeReader
from .controls import ControlShape, mover_of, strokes_of, unit_shape_probes
from .cues import active_fixes, fix_table
from .entities import EntityTables
from .environment import SetReader
from .imposed_needs import add_imposed_needs
from .keyed_properties import add_keys, keyables_of
from .notes import TowardReader
from .outcomes import OutcomeReader
from .places import faced_objects, place_shape
from .required_clips import add_needs_of_edits, needs_of_brains
from .rides import RideReader
from .traffic import starts_on_lanes
from .winds import WindReader

_MEASURING = "Measuring characters"


@dataclass(frozen=True)
class Shot:
    """What is read from a Blender scene for a bake."""

    scene: model.Scene
    templates: dict[str, AgentTemplate]  # by character name
    left_out: list[Problem]  # of the faulty outcomes and variables, which the scene lacks


def read_shot(
    scene: Scene, created: list[ID], *, with_unused_brains: bool = False
) -> Generator[Progress, None, Shot]:
    """Reads a scene. The objects of its agent templates are added to `created`, for the caller to remove."""
    # A script's edits may not have been reported yet.
    bulk_checksums.forget_all()
    with searching_roles_once():
        tables = EntityTables(scene, with_unused_brains=with_unused_brains)
        _raise_first_error(tables.problems)
        needs, clip_problems = needs_of_brains(tables, tables.reader.brains())
        _raise_first_error(clip_problems)
        settings, scenery = settings_of(scene), SetReader(scene)
        locks = {
            obj: lock for obj in tables.emitters if (lock := read_lock(obj, tables.by_object[obj]["id"]))
        }
        fps, shown = frames_per_second(scene), shot_frames(scene)
        frames = range(shown.start - math.ceil(settings.preroll * fps), shown.stop)
        reader = _EvaluatedReader(scene, tables, scenery, frames)
    shapes, environment, edits = yield from reader.read()
    for obj in tables.emitters:
        shapes[obj]["lock"] = locks.get(obj)
    document: Document = {
        "format": model.FORMAT,
        "fps": fps,
        "frames": len(shown),
        "first_frame": shown.start,
        **settings_table(settings, model.Scene, metres_per_unit(scene)),
        **tables.document(shapes),
        **environment,
        **edits,
    }
    document["entity"] += document.pop("carriers")
    with searching_roles_once():
        add_imposed_needs(needs, tables, document)
        add_needs_of_edits(needs, active_fixes(scene), list(locks.values()))
    templates: dict[str, AgentTemplate] = {}
    for character, need in needs.items():
        yield Progress(_MEASURING, len(templates) / len(needs))
        making = make_agent_template(character, scene, need, created)
        name = normalize_name(public_name(character))
        templates[name] = yield from with_label(_MEASURING, making, part=len(templates), parts=len(needs))
    looks = (look.property for template in templates.values() for look in template.variation.looks)
    document["record"] = [*tables.recorded(split_names(settings.record)), *looks]
    document["character"] = {name: template.description for name, template in templates.items()}
    for keyable in reader.keyed:
        add_keys(document, keyable, np.array(frames), reader.samples[keyable])
    return Shot(build_scene(document, Path()), templates, reader.outcomes.problems)


def read_shot_only(scene: Scene, *, with_unused_brains: bool = False) -> Generator[Progress, None, Shot]:
    """Reads a scene, and removes the objects of its agent templates at once."""
    with tracking_new_data() as (_, temporary):
        return (yield from read_shot(scene, temporary, with_unused_brains=with_unused_brains))


def read_strictly(
    scene: Scene, *, with_unused_brains: bool = False
) -> Generator[Progress, None, model.Scene]:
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

    def __init__(self, scene: Scene, tables: EntityTables, scenery: SetReader, frames: range) -> None:
        self._scene, self._tables, self._scenery, self._frames = scene, tables, scenery, frames
        self.keyed = [keyable for keyable in keyables_of(scene, tables) if keyable.is_animated()]
        self.outcomes, self._dependencies = OutcomeReader(scene), Dependencies(scene, frames)
        self._toward, self._rides = TowardReader(scene), RideReader(tables.emitters, tables.entities)
        self._winds = WindReader(scene)
        self.samples: ProbeValues = {}

    def read(self) -> Generator[Progress, None, tuple[dict[Object, Document], Document, Document]]:
        """Returns the shapes of emitters and entities, the set's tables, and those of fixes and outcomes."""
        tables, frames = self._tables, self._frames
        with self._open_scratch_scene() as scratch:
            animated = yield from self._sample(scratch)
            reader, traffic = animated.reader, self._scenery.traffic
            shapes = {
                obj: _character_weights_table(obj) | self._placement(obj, animated) for obj in tables.emitters
            }
            for obj in tables.targets:
                arrival = settings_of(obj).target.arrival
                shapes[obj] = {"remove": arrival == "REMOVE", "respawn": arrival == "RESPAWN"}
                shapes[obj] |= animated.target(obj)
            shapes |= {obj: place_shape(obj, parts, reader) for obj, parts in self._scenery.places.items()}
            shapes |= {obj: animated.entity(obj) for obj in tables.entities}
            for obj in tables.controls:
                matrices = mover.matrices if (mover := animated.sampled.get(mover_of(obj))) else None
                shapes[obj] = ControlShape(obj, reader).document(frames, matrices, self.samples.get(obj))
            for obj in active_rigid_bodies(tables.entities, self._scene):
                radius = without_float_noise(min(obj.dimensions[:]) / 2 * reader.metres)
                tables.by_object[obj]["properties"] = {"radius": radius} | tables.by_object[obj]["properties"]
            environment = self._scenery.document(animated) | traffic.document(reader, frames, self.samples)
            environment["wind"] = self._winds.tables(scratch, frames, self.samples)
            carriers = self._rides.fill_in(shapes, animated, self.samples)
            self._toward.fill_in(tables.cues["direction"], animated, self.samples)
            fixes = [fix_table(fix, reader) for fix in active_fixes(self._scene)]
            outcomes = self.outcomes.document(scratch, frames, self.samples)
        return shapes, environment, {"fix": fixes, "carriers": carriers, **outcomes}

    def _placement(self, obj: Object, animated: AnimatedShapes) -> Document:
        """Returns where an emitter's agents start. Those who are born on other agents need no place."""
        if rides_agents(obj):
            return settings_table(settings_of(obj).emitter, model.Emitter, animated.reader.metres)
        traffic = self._scenery.traffic
        return traffic.emitter_table(obj, animated.reader) if starts_on_lanes(obj) else animated.emitter(obj)

    def _open_scratch_scene(self) -> AbstractContextManager[ScratchScene]:
        scene, tables, scenery, dependencies = self._scene, self._tables, self._scenery, self._dependencies
        objects = [*tables.by_object, *self.outcomes.objects, *scenery.objects]
        objects += [*self._toward.objects, *self._rides.objects, *self._winds.objects]
        objects += [fix.path for fix in active_fixes(scene) if fix.path]
        objects += [helper for obj in tables.emitters for helper in emitter_helpers(obj)]
        objects += [helper for obj in tables.controls for helper in (mover_of(obj), *strokes_of(obj))]
        objects += [
            helper
            for obj, parts in scenery.places.items()
            for helper in (*parts.neighbours, *faced_objects(obj))
        ]
        shaped = [*tables.emitters, *tables.targets, *scenery.grounds, *scenery.areas, *scenery.obstacles]
        shaped += [*scenery.furniture, *scenery.escalators]
        keyed = dict.fromkeys(keyable.data for keyable in self.keyed)
        return open_shot_scene(scene, dependencies, objects, shaped, keyed, self._frames[0])

    def _sample(self, scratch: ScratchScene) -> Generator[Progress, None, AnimatedShapes]:
        """Samples all that may change on each frame. Fills `samples`, and returns the objects' shapes."""
        tables, scenery, frames, dependencies = self._tables, self._scenery, self._frames, self._dependencies
        shaped = [*tables.emitters, *tables.targets, *scenery.obstacles]
        placed, metres = [*tables.entities, *map(mover_of, tables.controls)], metres_per_unit(self._scene)
        probes = self.outcomes.probes(dependencies) | {keyable: keyable.read for keyable in self.keyed}
        probes |= unit_shape_probes(tables.controls, dependencies, metres) | self._toward.probes(dependencies)
        probes |= scenery.traffic.probes()
        probes |= self._rides.probes(dependencies) | self._winds.probes(dependencies)
        placed += [*self._toward.placed, *self._rides.placed]
        objects = [*shaped, *placed, *scenery.rigid]
        finding = object_samples.moving_among(objects, dependencies, scratch, frames)
        moving = yield from with_label("Reading animation", finding)
        sampled = object_samples.empty_samples_for(dependencies, moving, shaped, placed)
        changing = (hero for hero in scenery.heroes.values() if any(map(dependencies.may_change, hero.parts)))
        heroes = {hero: HeroSamples(hero, dependencies) for hero in changing}
        samplers: list[FrameSampler] = [*sampled.values(), *heroes.values()]
        samplers += scenery.samplers(dependencies, moving)
        physics = sample_physics(self._scene, samplers, dependencies, frames)
        samplers = yield from with_label("Reading physics", physics)
        sampling = sample_frames(scratch, samplers, probes, frames, metres)
        self.samples = yield from with_label("Reading animation", sampling)
        scratch.go_to(frames[0])
        instancers = [obj for parts in scenery.places.values() for obj in parts.instancers]
        reader = ShapeReader(
            scratch, metres, [*tables.emitters, *tables.targets, *scenery.objects, *instancers]
        )
        return AnimatedShapes(reader, frames, sampled, heroes)


def _character_weights_table(obj: Object) -> Document:
    weights = characters_of(settings_of(obj).emitter)
    return {"character": {public_name(character): weight for character, weight in weights.items()}}


def active_rigid_bodies(objects: Iterable[Object], scene: Scene) -> list[Object]:
    """Returns those of the objects that are active rigid bodies in the scene."""
    world = scene.rigidbody_world
    members = set(world.collection.all_objects) if world and world.enabled and world.collection else set()
    return [obj for obj in objects if obj in members and obj.rigid_body and obj.rigid_body.type == "ACTIVE"]
