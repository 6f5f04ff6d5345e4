"""Copies a character to a scratch scene, stands it at the origin, and processes its clips there.

All posing and measuring is done on that copy, so the artist's character and its actions are never touched.
"""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import ID, Armature, Object, Scene
from mathutils import Matrix

from ...sim_core.animation.analysis.root_motion import StandingRig
from ...sim_core.base.arrays import Floats
from ...sim_core.base.errors import HanibalError
from ..blender.bake_marks import mark_baked
from ..blender.geometry import GEOMETRY_TYPES
from ..blender.object_validity import is_deleted
from ..blender.units import frames_per_second, metres_per_unit
from ..evaluation.scratch_scene import open_scratch_scene
from ..properties.access import check_format, settings_of
from ..properties.character_parts import RENDERED_TYPES, parts_of, source_of
from .body_detection import Hand, find_body
from .clip_processing import ClipProcessor, ProcessedClip
from .clip_reader import ClipReader
from .clips import ClipSettings, first_with_role
from .mesh_samples import MeshSampler
from .origin_and_facing import matrix_to_origin, measure_stand
from .posing.copier import Copier
from .posing.poser import Poser
from .posing.sampled_clips import Joint

_GENERATED_IDLE = "Stand"


@dataclass(frozen=True, eq=False)
class CharacterAnalysis:
    """A copy of a character, with all that has been measured on it."""

    originals: list[Object]
    armatures: list[Armature]  # copies that its agents are to share
    poser: Poser  # holds the copied parts and their root, which are in no scene
    stand: StandingRig
    pose: Floats  # the pose in which the parts are left
    clips: dict[str, ProcessedClip]  # the idle comes first
    errors: dict[str, str]  # by name: why each clip that was left out cannot be used
    hands: list[Hand]  # those that hold several things at once
    scale: float  # from the modelled height to the chosen one
    facing: float  # of the original, in radians from +X

    @property
    def idle_pose(self) -> Floats:
        """The first pose of its idle, or else the pose in which it was left."""
        return next((clip.poses[0] for clip in self.clips.values()), self.pose)


def analyse_character(
    character: Object, scene: Scene, clips: Sequence[ClipSettings], created: list[ID], *, is_lenient: bool
) -> CharacterAnalysis:
    """Measures a copy of a character and processes its clips. All new data is added to `created`.

    If `is_lenient`, a faulty clip without a role is left out instead of raising an error.
    """
    check_format(character)
    settings, originals, name = settings_of(character).character, parts_of(character), character.name
    _raise_if_missing_or_deleted(character, originals)
    listed = [row.part for row in settings.parts]
    is_shown = part_visibility(originals, listed)
    with posable_copy(originals, scene, created) as poser:
        sampler = MeshSampler(poser, is_shown, [part.name for part in originals])
        reader = ClipReader(name, originals, poser, frames_per_second(scene))
        with poser.modifiers_off():
            errors = _clip_errors(reader, [clip for clip in clips if is_lenient and clip.role == "NONE"])
            clips = [clip for clip in clips if clip.name not in errors]
            rig, anatomy, props = find_body(sampler, reader, clips, settings)
            idle, walk = first_with_role(clips, "IDLE"), first_with_role(clips, "WALK", "RUN")

            def reference_poses() -> tuple[Floats | None, Floats | None, Floats]:
                idling, walking = (reader.survey(clip).poses if clip else None for clip in (idle, walk))
                return idling, walking, reader.still().poses

            scale = (settings.height or rig.height) / rig.height
            to_origin = matrix_to_origin(rig, anatomy, poser.joints.index(Joint(0)), *reference_poses())
            fit = np.diag([scale, scale, scale, 1]) @ to_origin
            reader.move(fit)
            stand = measure_stand(rig, anatomy, scale, *reference_poses())
            armatures = reader.plan_for_shear(clips, created)
            processor = ClipProcessor(reader, stand, metres_per_unit(scene))
            processed = _process_clips(processor, poser, clips, settings.turn)
            if not processed:
                poser.move(np.array(Matrix.Rotation(settings.turn, 4, "Z")))
            pose = reader.still().poses[0]
    for part, shows in zip(poser.parts, is_shown, strict=True):
        part.hide_render = part.hide_viewport = not shows
    return CharacterAnalysis(
        originals=originals,
        armatures=armatures,
        poser=poser,
        stand=stand,
        pose=pose,
        clips=processed,
        errors=errors,
        hands=props.hands_with_choices(originals, listed),
        scale=scale,
        facing=-math.atan2(fit[1, 0], fit[0, 0]),
    )


@contextmanager
def posable_copy(originals: Sequence[Object], scene: Scene, created: list[ID]) -> Iterator[Poser]:
    """Copies a character's parts under a new root, and yields their Poser in a scratch scene."""
    root, parts = new_root(created), _copy_parts(originals, created)
    with open_scratch_scene(scene, [root, *parts]) as scratch:
        scratch.deselect(parts)
        yield Poser(scratch, parts, root, scene.frame_start)


def new_root(created: list[ID]) -> Object:
    """Returns the empty that will carry an agent's path, so that the character keeps its own transform."""
    created.append(root := bpy.data.objects.new("Agent", None))
    mark_baked(root)
    root.empty_display_size = 0.1
    return root


def _copy_parts(originals: Sequence[Object], created: list[ID]) -> list[Object]:
    parts = Copier(originals).copy(created)
    for part, original in zip(parts, originals, strict=True):
        # The copy of a linked object would have its very name, and change what the shot calls that.
        if original.library:
            part.name = f".{original.name}"
        # The copy of an override is one too, and Blender would undo what is changed in it.
        if part.override_library:
            part.make_local(clear_liboverride=True)
        part.property_unset("hanibal")
        mark_baked(part)
        part.hide_render = part.hide_viewport = part.hide_select = False
        part.show_in_front = part.use_fake_user = False
    return parts


def part_visibility(originals: Sequence[Object], chosen: Sequence[Object | None] = ()) -> list[bool]:
    """Tells for each part whether agents show it. Hidden ones stay so, unless all of them are hidden."""
    meshes = [part for part in originals if part.type == "MESH"]
    is_all_hidden = all(part.hide_render for part in meshes or originals if part.type in GEOMETRY_TYPES)
    hidden = {part for part in originals if part.hide_render and part.type in RENDERED_TYPES}
    return [is_all_hidden or part in chosen or part not in hidden for part in originals]


def _process_clips(
    processor: ClipProcessor, poser: Poser, clips: Sequence[ClipSettings], turn: float
) -> dict[str, ProcessedClip]:
    """Returns the processed clips by name, the idle first. A missing idle is made from the walk."""
    in_order = sorted(clips, key=lambda clip: clip.role != "IDLE")
    drafts = [processor.draft(dataclasses.replace(clip, turn=clip.turn + turn)) for clip in in_order]
    poser.remove_constraints()
    processed = {draft.clip.name: processor.finish(draft) for draft in drafts}
    with_role = (clip for clip in processed.values() if clip.draft.clip.role != "NONE")
    walk = min(with_role, key=lambda clip: clip.draft.clip.role != "WALK", default=None)
    # Wings that flap by time serve at rest too.
    if not processed or in_order[0].role == "IDLE" or (walk and walk.travel is None):
        return processed
    name = _GENERATED_IDLE
    while name in processed:
        name += "+"
    return {name: processor.finish(processor.generated_idle(name, walk))} | processed


def _clip_errors(reader: ClipReader, clips: Sequence[ClipSettings]) -> dict[str, str]:
    errors = {}
    for clip in clips:
        try:
            reader.survey(clip)
        except HanibalError as error:
            errors[clip.name] = str(error)
    return errors


def _raise_if_missing_or_deleted(character: Object, parts: list[Object]) -> None:
    name, source = character.name, source_of(character)
    linked = (source.instance_collection, *parts, *(part.data for part in parts))
    if missing := next((data for data in linked if data and data.is_missing), None):
        raise HanibalError(
            f'Character "{name}" needs "{missing.name}" from {missing.library.filepath}, '
            "which is missing. Relocate it in the Outliner's Blender File view, or choose another character."
        )
    if is_deleted(character) and not any(part.type in GEOMETRY_TYPES for part in parts):
        raise HanibalError(f'Character "{name}" has been deleted. Give its emitters another, or none.')
