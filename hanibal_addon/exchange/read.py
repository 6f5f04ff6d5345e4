"""The objects of a Blender scene as a `Scene`. Reading changes nothing of the artist's."""

import math
from collections.abc import Generator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import bpy

from ...sim_core.errors import BrainError, HanibalError, Problem
from ...sim_core.loading import build_scene
from ...sim_core.scene.model import FORMAT, Scene
from ...sim_core.scene.table import same_spelling
from ...sim_core.scene.text import Document
from ..characters.puppet import Needs, Puppet, make_puppet
from ..progress import Progress, labelled
from ..properties.access import characters_of, names_in, public_name, settings_of
from ..units import as_typed, frames_per_second, metres_per_unit
from ..workbench import workbench
from .read_cast import Cast
from .read_set import Scenery
from .read_shapes import ShapeReader
from .read_tracks import Anchor, may_move, own_anchor, sample_tracks


@dataclass(frozen=True)
class Shot:
    scene: Scene
    puppets: dict[str, Puppet]  # by character name


def read_shot(
    scene: bpy.types.Scene, made: list[Any], *, with_unused_brains: bool = False
) -> Generator[Progress, None, Shot]:
    """The puppets' objects are added to `made`, for the caller to remove."""
    cast = Cast(scene, with_unused_brains=with_unused_brains)
    _raise_first(cast.problems)
    needs, clip_problems = cast.clips(cast.reader.brains())
    _raise_first(clip_problems)
    settings, scenery = settings_of(scene), Scenery(scene)
    fps, metres = frames_per_second(scene), metres_per_unit(scene)
    frames = range(scene.frame_start - math.ceil(settings.preroll * fps), scene.frame_end + 1)
    with workbench(scene, dict.fromkeys([*cast.tables, *scenery.objects])) as bench:
        bench.go_to(frames[0])
        reader = ShapeReader(bench, metres)
        shapes = {obj: _emitter(obj, reader) for obj in cast.emitters}
        shapes |= {obj: _arrival(obj) | reader.target(obj) for obj in cast.targets}
        shapes |= {obj: reader.entity(obj) for obj in cast.entities}
        shapes |= scenery.shapes(bench, reader, metres)
        scenery.check_stillness(bench, frames)
        anchors: dict[Any, Anchor] = {obj: partial(own_anchor, obj) for obj in shapes if may_move(obj)}
        anchors |= {obj: hero.anchor for obj, hero in scenery.heroes.items()}
        tracks = yield from labelled("Reading animation", sample_tracks(bench, anchors, frames, metres))
    for obj, track in tracks.items():
        if obj in scenery.grounds or obj in scenery.areas:
            raise HanibalError(scenery.animation_fault(obj))
        shapes[obj]["track"] = track
    puppets = yield from _puppets(needs, scene, made)
    document = {
        "format": FORMAT,
        "fps": fps,
        "frames": scene.frame_end - scene.frame_start + 1,
        "first_frame": scene.frame_start,
        "seed": settings.seed,
        "preroll": as_typed(settings.preroll),
        "record": [
            *(
                part
                for name in names_in(settings.record)
                for part in ([name] if "." in name else name.split())
            ),
            *(look.property for puppet in puppets.values() for look in puppet.variety.looks),
        ],
        **cast.document(shapes),
        **scenery.document(shapes),
        "character": {name: puppet.description for name, puppet in puppets.items()},
    }
    return Shot(build_scene(document, Path()), puppets)


def _raise_first(problems: list[Problem]) -> None:
    for problem in problems:
        if problem.is_error:
            raise BrainError(problem)


def _emitter(obj: Any, reader: ShapeReader) -> Document:
    emitter = settings_of(obj).emitter
    return {
        "character": {public_name(character): weight for character, weight in characters_of(emitter).items()},
        "heading": reader.heading(obj, emitter.heading) if emitter.use_heading else None,
        **reader.emitter(obj),
    }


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
