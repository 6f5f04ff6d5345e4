"""Copies a character to a workbench, stands it at the origin, and rehearses its clips there.

All posing and measuring is done on that copy, so the artist's character and its actions are never touched.
"""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...sim_core.arrays import Floats
from ...sim_core.errors import HanibalError
from ...sim_core.rigs.placing import Stand
from ..bake_mark import mark_baked
from ..geometry import GEOMETRY_TYPES
from ..presence import is_deleted
from ..properties.access import check_format, settings_of
from ..properties.sources import parts_of, source_of
from ..units import frames_per_second, metres_per_unit
from ..workbench import workbench
from .clips import Clip
from .copier import Copier
from .fitting import find_anatomy, stand_of, to_origin
from .poser import Poser
from .reader import ClipReader
from .rehearsal import Rehearsal, Rehearsed
from .takes import Joint

_STANDING = "Stand"
_MOST_SURVEYED = 8  # clips, to find the legs where none has a role


@dataclass(frozen=True, eq=False)
class Study:
    top: Any
    parts: list[Any]  # in no scene
    originals: list[Any]
    poser: Poser
    stand: Stand
    pose: Floats  # as the parts are left
    clips: dict[str, Rehearsed]  # its idle first
    scale: float
    facing: float  # of the original, in radians from +X
    had_constraints: bool


def study(
    character: Any,
    scene: bpy.types.Scene,
    clips: Sequence[Clip],
    made: list[Any],
    *,
    is_lenient: bool = False,
) -> Study:
    """What it makes is added to `made`. If it `is_lenient`, a faulty clip without a role is left out."""
    check_format(character)
    settings, originals, name = settings_of(character).character, parts_of(character), character.name
    _check_parts(character, originals)
    top, parts = new_top(made), copied(originals, made)
    is_shown = which_show(originals, [row.part for row in settings.parts])
    with workbench(scene, [top, *parts]) as bench:
        bench.deselect(parts)
        poser = Poser(bench, parts, top, scene.frame_start)
        figure = poser.figure(
            [
                part
                for part, shows in zip(parts, is_shown, strict=True)
                if shows and part.type in GEOMETRY_TYPES
            ],
            [part.name for part in originals],
        )
        if not math.isfinite(figure.height):
            raise HanibalError(f'Character "{name}" has a NaN (not a number) in it. Retype that value.')
        if figure.height == 0 or not len(figure.owners):
            raise HanibalError(f'Character "{name}" has no height. Give it a mesh, and a scale above 0.')
        reader, had_constraints = (
            ClipReader(name, originals, poser, frames_per_second(scene)),
            poser.is_constrained,
        )
        with poser.bare():
            clips = [
                clip for clip in clips if not is_lenient or clip.role != "NONE" or _is_readable(reader, clip)
            ]
            idle, walk, run = (
                next((clip for clip in clips if clip.role == role), None) for role in ("IDLE", "WALK", "RUN")
            )

            def references() -> list[Any]:
                return [
                    *(clip and reader.survey(clip).poses for clip in (idle, walk or run)),
                    reader.still().poses,
                ]

            telling = list(filter(None, (idle, walk or run))) or clips[:_MOST_SURVEYED]
            anatomy = find_anatomy(
                figure, [reader.survey(clip).poses for clip in telling] or references()[-1:], settings, name
            )
            scale = (settings.height or figure.height) / figure.height
            fit = np.diag([scale, scale, scale, 1]) @ to_origin(
                figure, anatomy, poser.joints.index(Joint(0)), *references()
            )
            _move(parts, top, fit)
            reader.move(fit)
            stand = stand_of(figure, anatomy, scale, *references())
            rehearsed = _rehearse(
                Rehearsal(reader, stand, metres_per_unit(scene)), poser, clips, settings.turn
            )
            if not rehearsed:
                _move(parts, top, np.array(Matrix.Rotation(settings.turn, 4, "Z")))
            pose = reader.still().poses[0]
    for part, shows in zip(parts, is_shown, strict=True):
        part.hide_render = part.hide_viewport = not shows
    return Study(
        top,
        parts,
        originals,
        poser,
        stand,
        pose,
        rehearsed,
        scale,
        -math.atan2(fit[1, 0], fit[0, 0]),
        had_constraints,
    )


def new_top(made: list[Any]) -> bpy.types.Object:
    """The empty that will carry an agent's path, so that the character keeps its own transform."""
    top = bpy.data.objects.new("Agent", None)
    made.append(top)
    mark_baked(top)
    top.empty_display_size = 0.1
    return top


def copied(originals: Sequence[Any], made: list[Any]) -> list[Any]:
    parts = Copier(originals).copy(made)
    for part, original in zip(parts, originals, strict=True):
        # The copy of a linked object would have its very name, and change what the shot calls that.
        if original.library:
            part.name = f".{original.name}"
        # The copy of an override is one too, and Blender would undo what is changed in it.
        if part.override_library:
            part.make_local(clear_liboverride=True)
        part.property_unset("hanibal")
        mark_baked(part)
        part.hide_render = part.hide_viewport = part.hide_select = part.show_in_front = part.use_fake_user = (
            False
        )
    return parts


def which_show(originals: Sequence[Any], chosen: Sequence[Any] = ()) -> list[bool]:
    """Parts hidden from renders stay hidden, unless the artist has put the whole character out of sight."""
    is_all_hidden = all(part.hide_render for part in originals if part.type in GEOMETRY_TYPES)
    return [
        is_all_hidden or part in chosen or not (part.hide_render and part.type in GEOMETRY_TYPES)
        for part in originals
    ]


def _rehearse(rehearsal: Rehearsal, poser: Poser, clips: Sequence[Clip], turn: float) -> dict[str, Rehearsed]:
    in_order = sorted(clips, key=lambda clip: clip.role != "IDLE")
    drafts = [rehearsal.draft(dataclasses.replace(clip, turn=clip.turn + turn)) for clip in in_order]
    if drafts and poser.is_constrained:
        poser.remove_constraints()
    done = {draft.clip.name: rehearsal.finish(draft) for draft in drafts}
    moving = sorted(
        (each for each in done.values() if each.draft.clip.role != "NONE"),
        key=lambda each: each.draft.clip.role != "WALK",
    )
    # Wings that flap by time serve at rest too.
    if not done or in_order[0].role == "IDLE" or (moving and moving[0].travel is None):
        return done
    name = _STANDING
    while name in done:
        name += "+"
    return {name: rehearsal.finish(rehearsal.standing(name, moving[0] if moving else None))} | done


def _move(parts: Sequence[Any], top: Any, matrix: Floats) -> None:
    for part in parts:
        if part.parent == top:
            part.matrix_parent_inverse = Matrix(matrix.tolist()) @ part.matrix_parent_inverse


def _is_readable(reader: ClipReader, clip: Clip) -> bool:
    try:
        reader.survey(clip)
    except HanibalError:
        return False
    return True


def _check_parts(character: Any, parts: list[Any]) -> None:
    source = source_of(character)
    linked = (source.instance_collection, *parts, *(part.data for part in parts))
    if missing := next((data for data in linked if data and data.is_missing), None):
        raise HanibalError(
            f'Character "{character.name}" needs "{missing.name}" from {missing.library.filepath}, '
            "which is missing. Relocate it in the Outliner's Blender File view, or choose another character."
        )
    if is_deleted(character) and not any(part.type in GEOMETRY_TYPES for part in parts):
        raise HanibalError(
            f'Character "{character.name}" has been deleted. Give its emitters another, or none.'
        )
