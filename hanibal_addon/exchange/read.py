"""The objects of a Blender scene as a `Scene`. Reading stores ids, and changes nothing else."""

import math
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...sim_core.arrays import Floats
from ...sim_core.errors import BrainError, HanibalError, Problem
from ...sim_core.loading import build_scene
from ...sim_core.scene.model import FORMAT, Scene
from ...sim_core.scene.table import same_spelling
from ...sim_core.scene.text import Document
from ..building import building
from ..characters.puppet import Needs, Puppet, make_puppet
from ..progress import Progress, labelled
from ..properties.access import characters_of, names_in, public_name, settings_of
from ..time_stretching import shot_frames
from ..units import as_typed, frames_per_second, metres_per_unit
from ..workbench import Workbench, reads_scene, workbench
from .locks import lock_of
from .read_cast import Cast
from .read_controls import ControlShape, mover_of, strokes_of
from .read_cues import fix_table, fixes_in
from .read_keys import Slider, add_keys, sliders_of
from .read_needs import add_needs_of_edits, needs_of_brains
from .read_outcomes import Outcomes
from .read_placement import helpers_of, placement_document
from .read_rigid_bodies import radius_of, sample_bodies, simulated_among, track_of_body
from .read_set import Scenery
from .read_shapes import ShapeReader, in_metres
from .read_tracks import Probe, may_move, own_anchor, sample_frames, track_document
from .remembering import remember_names


@dataclass(frozen=True)
class Shot:
    scene: Scene
    puppets: dict[str, Puppet]  # by character name
    left_out: list[Problem]  # of the outcomes and what may vary


def read_shot(
    scene: bpy.types.Scene, made: list[Any], *, with_unused_brains: bool = False
) -> Generator[Progress, None, Shot]:
    """The puppets' objects are added to `made`, for the caller to remove."""
    remember_names(scene)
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
    outcomes = Outcomes(scene)
    with _bench_for(scene, cast, scenery, sliders, outcomes.helpers) as bench:
        bench.go_to(frames[0])
        reader = ShapeReader(bench, metres, [*cast.emitters, *cast.targets, *scenery.objects])
        shapes = {
            obj: _characters(obj) | placement_document(obj, reader) | {"lock": locks.get(obj)}
            for obj in cast.emitters
        }
        shapes |= {obj: _arrival(obj) | reader.target(obj) for obj in cast.targets}
        shapes |= {obj: reader.entity(obj) for obj in cast.entities}
        shapes |= scenery.shapes(bench, reader, metres)
        fix_tables = [fix_table(fix, reader) for fix in fixes]
        scenery.check_stillness(bench, frames)
        probes = _probes(cast, scenery, shapes, sliders) | outcomes.probes()
        samples = yield from labelled("Reading animation", sample_frames(bench, probes, frames))
        _add_tracks(shapes, samples, scenery, frames, metres)
        bench.go_to(frames[0])
        wishes = outcomes.document(bench, frames, samples)
        bodies = simulated_among([*cast.entities, *cast.targets, *scenery.obstacles], scene)
        falls = yield from labelled("Reading rigid bodies", sample_bodies(scene, bodies, frames))
        for obj, fall in falls.items():
            shapes[obj]["track"] = track_of_body(own_anchor(obj, bench), fall, frames, metres)
            if obj in cast.entities:
                cast.tables[obj]["properties"] = radius_of(obj, metres) | cast.tables[obj]["properties"]
        for obj in cast.controls:
            matrices = in_metres(samples[obj], metres) if obj in samples else None
            shapes[obj] = ControlShape(obj, reader).document(frames, matrices)
    puppets = yield from _puppets(needs, scene, made)
    document = {
        "format": FORMAT,
        "fps": fps,
        "frames": len(shown),
        "first_frame": shown.start,
        "seed": settings.seed,
        "preroll": as_typed(settings.preroll),
        "record": [
            *cast.recorded(names_in(settings.record)),
            *(look.property for puppet in puppets.values() for look in puppet.variety.looks),
        ],
        **cast.document(shapes),
        **scenery.document(shapes),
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


@contextmanager
def _bench_for(
    scene: Any, cast: Cast, scenery: Scenery, sliders: list[Slider], more: list[Any]
) -> Iterator[Workbench]:
    objects = [*cast.tables, *more, *scenery.objects, *(fix.path for fix in fixes_in(scene) if fix.path)]
    objects += [each for obj in cast.emitters for each in helpers_of(obj)]
    objects += [each for obj in cast.controls for each in (mover_of(obj), *strokes_of(obj))]
    # A mesh instances its children only where they are in the scene.
    objects += [child for obj in objects if obj.instance_type in ("VERTS", "FACES") for child in obj.children]
    trees = list(dict.fromkeys(slider.data for slider in sliders if slider.owner == "brain"))
    has_its_values = any(slider.owner == "world" for slider in sliders) or any(
        reads_scene(data, scene) for data in (*objects, *trees)
    )
    with workbench(scene, dict.fromkeys(objects), has_its_values=has_its_values) as bench:
        for tree in trees:
            bench.add_tree(tree)
        yield bench


def _probes(
    cast: Cast, scenery: Scenery, shapes: dict[Any, Document], sliders: list[Slider]
) -> dict[Any, Probe]:
    # An emitter moves with its sample map.
    movers = {obj: obj for obj, shape in shapes.items() if "sample_map" not in shape}
    movers |= {obj: mover_of(obj) for obj in cast.controls}
    probes: dict[Any, Probe] = {
        obj: partial(own_anchor, mover) for obj, mover in movers.items() if may_move(mover)
    }
    probes |= {obj: hero.anchor for obj, hero in scenery.heroes.items()}
    return probes | {slider: slider.read for slider in sliders}


def _add_tracks(
    shapes: dict[Any, Document], samples: dict[Any, Floats], scenery: Scenery, frames: range, metres: float
) -> None:
    for obj, shape in shapes.items():
        if obj in samples and (track := track_document(np.array(frames), samples[obj], metres)):
            if obj in scenery.grounds or obj in scenery.areas:
                raise HanibalError(scenery.animation_fault(obj))
            shape["track"] = track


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
