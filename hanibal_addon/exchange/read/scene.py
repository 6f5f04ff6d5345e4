"""The objects of a Blender scene as a `Scene`. Reading stores ids, and changes nothing else."""

import math
from collections.abc import Generator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ....sim_core.base.arrays import Floats
from ....sim_core.base.errors import BrainError, Problem
from ....sim_core.scene.model import FORMAT, Scene
from ....sim_core.scene_file.common.table import same_spelling
from ....sim_core.scene_file.common.text import Document
from ....sim_core.simulation.loading import build_scene
from ...blender.pending_data import building
from ...blender.progress import Progress, labelled
from ...blender.time_stretching import shot_frames
from ...blender.units import frames_per_second, metres_per_unit
from ...characters.agent_template import Needs, Puppet, make_puppet
from ...evaluation.dependencies import Dependencies
from ...evaluation.scratch_scene import Workbench
from ...properties.access import characters_of, names_in, public_name, settings_of
from ...properties.declared import settings_table
from ..common.locks import lock_of
from ..common.shot_scene import shot_bench
from ..geometry.heroes import HeroFilm
from ..geometry.motion import Motion
from ..geometry.object_samples import films_for, moving_among, watch, watch_own_scene
from ..geometry.placement import helpers_of
from ..geometry.shapes import ShapeReader
from ..geometry.tracks import Probe
from .controls import ControlShape, mover_of, strokes_of, unit_shape_probes
from .cues import fix_table, fixes_in
from .entities import Cast
from .environment import Scenery
from .keyed_properties import Slider, add_keys, sliders_of
from .outcomes import Outcomes
from .required_clips import add_needs_of_edits, needs_of_brains
from .rigid_bodies import radius_of, simulated_among


@dataclass(frozen=True)
class Shot:
    scene: Scene
    puppets: dict[str, Puppet]  # by character name
    left_out: list[Problem]  # of the outcomes and what may vary


def read_shot(
    scene: bpy.types.Scene, made: list[Any], *, with_unused_brains: bool = False
) -> Generator[Progress, None, Shot]:
    """The puppets' objects are added to `made`, for the caller to remove."""
    cast = Cast(scene, with_unused_brains=with_unused_brains)
    _raise_first(cast.problems)
    needs, clip_problems = needs_of_brains(cast, cast.reader.brains())
    _raise_first(clip_problems)
    settings, scenery, fixes = settings_of(scene), Scenery(scene), fixes_in(scene)
    locks = {obj: lock for obj in cast.emitters if (lock := lock_of(obj, cast.tables[obj]["id"]))}
    add_needs_of_edits(needs, fixes, locks)
    fps, metres = frames_per_second(scene), metres_per_unit(scene)
    shown = shot_frames(scene)
    frames = range(shown.start - math.ceil(settings.preroll * fps), shown.stop)
    sliders = [slider for slider in sliders_of(scene, cast) if slider.is_animated()]
    outcomes, dependencies = Outcomes(scene), Dependencies(scene, frames)
    with _bench_for(scene, cast, scenery, sliders, outcomes.helpers, dependencies, frames[0]) as bench:
        probes = outcomes.probes(dependencies) | {slider: slider.read for slider in sliders}
        probes |= unit_shape_probes(cast.controls, dependencies, metres)
        films, samples = yield from _film(scene, bench, cast, scenery, probes, dependencies, frames)
        bench.go_to(frames[0])
        reader = ShapeReader(bench, metres, [*cast.emitters, *cast.targets, *scenery.objects])
        motion = Motion(reader, films, frames)
        shapes = {
            obj: _characters(obj) | motion.emitter(obj) | {"lock": locks.get(obj)} for obj in cast.emitters
        }
        shapes |= {obj: _arrival(obj) | motion.target(obj) for obj in cast.targets}
        shapes |= {obj: motion.entity(obj) for obj in cast.entities}
        for obj in cast.controls:
            matrices = motion.matrices(mover_of(obj))
            shapes[obj] = ControlShape(obj, reader).document(frames, matrices, samples.get(obj))
        for obj in simulated_among(cast.entities, scene):
            cast.tables[obj]["properties"] = radius_of(obj, metres) | cast.tables[obj]["properties"]
        set_tables = scenery.document(motion)
        fix_tables = [fix_table(fix, reader) for fix in fixes]
        wishes = outcomes.document(bench, frames, samples)
    puppets = yield from _puppets(needs, scene, made)
    document = {
        "format": FORMAT,
        "fps": fps,
        "frames": len(shown),
        "first_frame": shown.start,
        **settings_table(settings, Scene, metres),
        "record": [
            *cast.recorded(names_in(settings.record)),
            *(look.property for puppet in puppets.values() for look in puppet.variety.looks),
        ],
        **cast.document(shapes),
        **set_tables,
        "character": {name: puppet.description for name, puppet in puppets.items()},
        "fix": fix_tables,
        **wishes,
    }
    for slider in sliders:
        add_keys(document, slider, np.array(frames), samples[slider])
    return Shot(build_scene(document, Path()), puppets, outcomes.problems)


def read_alone(
    scene: bpy.types.Scene, *, with_unused_brains: bool = False
) -> Generator[Progress, None, Shot]:
    """Its puppets are gone."""
    with building() as (_, scaffolding):
        return (yield from read_shot(scene, scaffolding, with_unused_brains=with_unused_brains))


def read_whole(
    scene: bpy.types.Scene, *, with_unused_brains: bool = False
) -> Generator[Progress, None, Scene]:
    """Refuses an outcome, or something to vary, that a bake would leave out."""
    shot = yield from read_alone(scene, with_unused_brains=with_unused_brains)
    for problem in shot.left_out:
        raise BrainError(problem)
    return shot.scene


def _raise_first(problems: list[Problem]) -> None:
    for problem in problems:
        if problem.is_error:
            raise BrainError(problem)


def _bench_for(
    scene: Any,
    cast: Cast,
    scenery: Scenery,
    sliders: list[Slider],
    more: list[Any],
    dependencies: Dependencies,
    frame: int,
) -> AbstractContextManager[Workbench]:
    objects = [*cast.tables, *more, *scenery.objects, *(fix.path for fix in fixes_in(scene) if fix.path)]
    objects += [each for obj in cast.emitters for each in helpers_of(obj)]
    objects += [each for obj in cast.controls for each in (mover_of(obj), *strokes_of(obj))]
    shaped = [*cast.emitters, *cast.targets, *scenery.grounds, *scenery.areas, *scenery.obstacles]
    trees = list(dict.fromkeys(slider.data for slider in sliders if slider.owner == "brain"))
    reads_world = any(slider.owner == "world" for slider in sliders)
    return shot_bench(scene, dependencies, objects, shaped, trees, frame, reads_world=reads_world)


def _film(
    scene: Any,
    bench: Workbench,
    cast: Cast,
    scenery: Scenery,
    probes: dict[Any, Probe],
    dependencies: Dependencies,
    frames: range,
) -> Generator[Progress, None, tuple[dict[Any, Any], dict[Any, Floats]]]:
    """Returns a film of each object and each hero that may change, and what each probe gave on each frame."""
    shaped, placed = (
        [*cast.emitters, *cast.targets, *scenery.obstacles],
        [*cast.entities, *map(mover_of, cast.controls)],
    )
    objects, metres = [*shaped, *placed, *scenery.grounds, *scenery.areas], metres_per_unit(scene)
    moving = yield from labelled("Reading animation", moving_among(objects, dependencies, bench, frames))
    films: dict[Any, Any] = films_for(dependencies, moving, shaped, placed)
    films |= {
        hero: HeroFilm(hero, dependencies)
        for hero in scenery.heroes.values()
        if any(map(dependencies.may_change, hero.parts))
    }
    watchers = [*films.values(), *scenery.guards(dependencies, moving)]
    left = yield from labelled(
        "Reading physics", watch_own_scene(scene, watchers, dependencies, frames, metres)
    )
    return films, (yield from labelled("Reading animation", watch(bench, left, probes, frames, metres)))


def _characters(obj: Any) -> Document:
    weights = characters_of(settings_of(obj).emitter)
    return {"character": {public_name(character): weight for character, weight in weights.items()}}


def _arrival(target: Any) -> Document:
    arrival = settings_of(target).target.arrival
    return {"remove": arrival == "REMOVE", "respawn": arrival == "RESPAWN"}


def _puppets(
    needs: dict[Any, Needs], scene: bpy.types.Scene, made: list[Any]
) -> Generator[Progress, None, dict[str, Puppet]]:
    puppets: dict[str, Puppet] = {}
    for character, own in needs.items():
        yield Progress("Measuring characters", len(puppets) / len(needs))
        puppets[same_spelling(public_name(character))] = make_puppet(character, scene, own, made)
    return puppets
