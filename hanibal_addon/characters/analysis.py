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

from ...sim_core.animation.analysis.root_motion import Stand
from ...sim_core.base.arrays import Floats
from ...sim_core.base.errors import HanibalError
from ..blender.bake_mark import mark_baked
from ..blender.geometry import GEOMETRY_TYPES
from ..blender.object_validity import is_deleted
from ..blender.units import frames_per_second, metres_per_unit
from ..evaluation.scratch_scene import workbench
from ..properties.access import check_format, settings_of
from ..properties.sources import RENDERED_TYPES, parts_of, source_of
from .body import find_body
from .clip_processing import Rehearsal, Rehearsed
from .clip_reader import ClipReader
from .clips import Clip, first_with
from .fitting import stand_of, to_origin
from .hand_props import Hand
from .mesh_samples import Flesh
from .posing.copier import Copier
from .posing.poser import Poser
from .posing.sampled_clips import Joint

_STANDING = "Stand"


@dataclass(frozen=True, eq=False)
class Study:
    top: Any
    parts: list[Any]  # in no scene
    originals: list[Any]
    armatures: list[Any]  # copies that its agents are to share
    poser: Poser
    stand: Stand
    pose: Floats  # as the parts are left
    clips: dict[str, Rehearsed]  # its idle first
    faults: dict[str, str]  # of the clips that were left out
    hands: list[Hand]  # those that hold several things at once
    scale: float
    facing: float  # of the original, in radians from +X

    @property
    def usual_pose(self) -> Floats:
        """The first pose of its idle, or else the pose in which it was left."""
        return next((clip.poses[0] for clip in self.clips.values()), self.pose)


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
    listed = [row.part for row in settings.parts]
    is_shown = which_show(originals, listed)
    with workbench(scene, [top, *parts]) as bench:
        bench.deselect(parts)
        poser = Poser(bench, parts, top, scene.frame_start)
        shown = [at for at, part in enumerate(parts) if is_shown[at] and part.type in GEOMETRY_TYPES]
        flesh = Flesh(poser, shown, [part.name for part in originals])
        reader = ClipReader(name, originals, poser, frames_per_second(scene))
        with poser.bare():
            faults = _faults_of(reader, [clip for clip in clips if is_lenient and clip.role == "NONE"])
            clips = [clip for clip in clips if clip.name not in faults]
            figure, anatomy, props = find_body(flesh, reader, clips, settings)
            idle, walk = first_with(clips, "IDLE"), first_with(clips, "WALK", "RUN")

            def references() -> list[Any]:
                return [*(clip and reader.survey(clip).poses for clip in (idle, walk)), reader.still().poses]

            scale = (settings.height or figure.height) / figure.height
            fit = np.diag([scale, scale, scale, 1]) @ to_origin(
                figure, anatomy, poser.joints.index(Joint(0)), *references()
            )
            reader.move(fit)
            stand = stand_of(figure, anatomy, scale, *references())
            armatures = reader.plan_for_shear(clips, made)
            rehearsed = _rehearse(
                Rehearsal(reader, stand, metres_per_unit(scene)), poser, clips, settings.turn
            )
            if not rehearsed:
                poser.move(np.array(Matrix.Rotation(settings.turn, 4, "Z")))
            pose = reader.still().poses[0]
    for part, shows in zip(parts, is_shown, strict=True):
        part.hide_render = part.hide_viewport = not shows
    return Study(
        top=top,
        parts=parts,
        originals=originals,
        armatures=armatures,
        poser=poser,
        stand=stand,
        pose=pose,
        clips=rehearsed,
        faults=faults,
        hands=props.choices(originals, listed),
        scale=scale,
        facing=-math.atan2(fit[1, 0], fit[0, 0]),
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
    meshes = [part for part in originals if part.type == "MESH"]
    is_all_hidden = all(part.hide_render for part in meshes or originals if part.type in GEOMETRY_TYPES)
    return [
        is_all_hidden or part in chosen or not (part.hide_render and part.type in RENDERED_TYPES)
        for part in originals
    ]


def _rehearse(rehearsal: Rehearsal, poser: Poser, clips: Sequence[Clip], turn: float) -> dict[str, Rehearsed]:
    in_order = sorted(clips, key=lambda clip: clip.role != "IDLE")
    drafts = [rehearsal.draft(dataclasses.replace(clip, turn=clip.turn + turn)) for clip in in_order]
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


def _faults_of(reader: ClipReader, clips: Sequence[Clip]) -> dict[str, str]:
    faults = {}
    for clip in clips:
        try:
            reader.survey(clip)
        except HanibalError as error:
            faults[clip.name] = str(error)
    return faults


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
