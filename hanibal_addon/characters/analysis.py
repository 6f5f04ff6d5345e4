"""Copies a character to a scratch scene, stands it at the origin, and processes its clips there.

All posing and measuring is done on that copy, so the artist's character and its actions are never touched.
"""

import dataclasses
import math
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import ID, Armature, Object, Scene
from mathutils import Matrix

from ...sim_core.animation.analysis.rider_seats import MountBody
from ...sim_core.animation.analysis.root_motion import StandingRig
from ...sim_core.animation.analysis.seat_measures import SeatFlesh
from ...sim_core.animation.posing.skeleton import Skeleton
from ...sim_core.animation.ragdolls.building.source import BodyPlan, Skin
from ...sim_core.base.arrays import Floats
from ...sim_core.base.cache import digest_of, digest_of_data
from ...sim_core.base.errors import HanibalError
from ...sim_core.base.stepwise import run_to_end
from ...sim_core.scene.ragdoll import Ragdoll
from ..blender.bake_marks import mark_baked
from ..blender.geometry import GEOMETRY_TYPES, local_vertices, object_geometry
from ..blender.object_validity import is_deleted
from ..blender.units import frames_per_second, metres_per_unit
from ..evaluation.fingerprints import fingerprint_of_shapes
from ..evaluation.scratch_scene import open_scratch_scene
from ..properties.access import check_format, settings_of
from ..properties.character_parts import RENDERED_TYPES, parts_of, source_of
from .analysis_cache import (
    Measurements,
    cached_measurements,
    clip_digest,
    settings_digest,
    store_measurements,
)
from .body_detection import Hand, HandProps, find_body
from .body_mapping import QUADRUPED, UNMAPPED, BodyMapping, SlotReport
from .clip_processing import ClipProcessor, ProcessedClip
from .clip_reader import ClipReader
from .clips import ClipSettings, first_with_role
from .library_clips import supply_library_clips
from .mesh_samples import MeshSampler
from .origin_and_facing import matrix_to_origin, measure_stand
from .posing.copier import Copier
from .posing.poser import Poser
from .posing.sampled_clips import Joint

_GENERATED_IDLE = "Stand"
_BOUND_FIELDS = ("is_bound", "is_bind")
_BINDING = "hanibal_binding"  # changes a part's fingerprint when a modifier of it is bound anew
_SURVEY_SHARE, _DRAFT_SHARE, _FINISH_SHARE = 0.5, 0.3, 0.2  # of the time that an analysis takes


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
    slots: SlotReport
    flesh: SeatFlesh | None  # None unless it is a humanoid
    plan: BodyPlan | None  # None if its slots were not found
    skin: Skin
    skeletons: dict[bytes, Skeleton]  # a cache, which lasts as long as what was measured
    ragdolls: dict[bytes, tuple[Ragdoll | None, str]]  # another
    surface: tuple[Floats, Floats] | None = None  # of a mount: its triangles, and the pose that they are in

    def mount_body(self, metres: float) -> MountBody:
        """Returns what seats are found on. The analysis must have been made with its surface."""
        assert self.surface
        in_metres, (triangles, pose) = np.diag([metres, metres, metres, 1]), self.surface
        poses = in_metres @ self.idle_pose, triangles * metres, in_metres @ pose
        return MountBody(self.stand.rig, self.stand.anatomy, *poses)

    @property
    def idle_pose(self) -> Floats:
        """The first pose of its idle, or else the pose in which it was left."""
        return next((clip.poses[0] for clip in self.clips.values()), self.pose)


class StandingCopy(NamedTuple):
    """A copy of a character that stands at the origin at its height, and still has its constraints."""

    clips: Sequence[ClipSettings]  # without the built-in ones for roles, if it turned out to be no humanoid
    reader: ClipReader
    mapping: BodyMapping
    fit: Floats  # the matrix that has taken it there
    scale: float
    stand: StandingRig
    props: HandProps


@contextmanager
def open_standing_copy(
    character: Object, scene: Scene, clips: Sequence[ClipSettings], created: list[ID]
) -> Iterator[StandingCopy]:
    """Yields a copy that has been stood up by these clips, none of which is processed."""
    with _open_copy(character, scene, created) as copy:
        sampler = copy.sample_meshes()
        with copy.poser.modifiers_off():
            yield copy.stand_up(sampler, clips)


def analyse_character(
    character: Object,
    scene: Scene,
    clips: Sequence[ClipSettings],
    created: list[ID],
    *,
    is_lenient: bool,
    falls: bool = False,
) -> CharacterAnalysis:
    """Measures a copy of a character and processes its clips. All new data is added to `created`.

    If `is_lenient`, a faulty clip without a role is left out instead of raising an error.
    If it `falls`, a rig with no clips gets its pose as an idle, since only an animated rig can go limp.
    """
    with _open_copy(character, scene, created) as copy:
        errors = copy.clip_errors(
            [clip for clip in clips if is_lenient and clip.role == "NONE" and not clip.library_clip]
        )
        sound = [clip for clip in clips if clip.name not in errors]
        measured, armatures = run_to_end(copy.measure(sound, falls=falls))
        return copy.analysis(measured, armatures, errors)


def cached_analysis_steps(
    character: Object,
    scene: Scene,
    clips: Sequence[ClipSettings],
    created: list[ID],
    *,
    with_surface: bool = False,
    falls: bool = False,
) -> Generator[float, None, CharacterAnalysis]:
    """Analyses a character, yielding progress, unless nothing that this reads has changed since last time.

    Either way, the analysis holds a new copy of the character.
    """
    with _open_copy(character, scene, created) as copy:
        key = yield from copy.cache_key(clips)
        key = key and key + bytes([falls])
        if key and (measured := cached_measurements(character, key, clips)):
            armatures = copy.poser.restore(measured.poser_state, created)
        else:
            measured, armatures = yield from copy.measure(clips, falls=falls)
            if key:
                store_measurements(character, key, measured)
        analysis = copy.analysis(measured, armatures, {})
        return dataclasses.replace(analysis, surface=copy.surface()) if with_surface else analysis


@contextmanager
def _open_copy(character: Object, scene: Scene, created: list[ID]) -> Iterator["_CharacterCopy"]:
    check_format(character)
    originals = parts_of(character)
    raise_if_missing_or_deleted(character, originals)
    with posable_copy(originals, scene, created) as poser:
        copy = _CharacterCopy(character, scene, originals, poser, created)
        yield copy
    for part, shows in zip(poser.parts, copy.is_shown, strict=True):
        part.hide_render = part.hide_viewport = not shows


class _CharacterCopy:
    """A copy of a character in a scratch scene, with the stages of its analysis."""

    def __init__(
        self, character: Object, scene: Scene, originals: list[Object], poser: Poser, created: list[ID]
    ) -> None:
        self._character, self._scene, self._originals, self._created = character, scene, originals, created
        self._listed = [row.part for row in settings_of(character).character.parts]
        self.poser, self.is_shown = poser, part_visibility(originals, self._listed)
        self._reader = ClipReader(character.name, originals, poser, frames_per_second(scene))
        # These stand for what Python cannot read, such as the binding of a Surface Deform modifier.
        self._shapes = [digest_of(local_vertices(poser.evaluated(part))).hex() for part in poser.parts]
        for part, shape in zip(poser.parts, self._shapes, strict=True):
            if any(getattr(modifier, name, False) for modifier in part.modifiers for name in _BOUND_FIELDS):
                part[_BINDING] = shape

    def cache_key(self, clips: Sequence[ClipSettings]) -> Generator[float, None, bytes | None]:
        """Returns a digest of all that `measure` reads, or None if something outside may move the copy."""
        fingerprint = fingerprint_of_shapes([*self.poser.parts, self.poser.root])
        if not fingerprint.is_self_contained:
            return None
        settings = settings_digest(self._character, self._scene, self._originals)
        sources = [fingerprint.digest, self._shapes, settings]
        for clip in clips:
            yield 0
            sources.append(clip_digest(clip, self._reader))
        return digest_of_data(sources)

    def clip_errors(self, clips: Sequence[ClipSettings]) -> dict[str, str]:
        """Returns, by name, why each of these clips that is faulty cannot be used."""
        errors = {}
        with self.poser.modifiers_off():
            for clip in clips:
                try:
                    self._reader.survey(clip)
                except HanibalError as error:
                    errors[clip.name] = str(error)
        return errors

    def surface(self) -> tuple[Floats, Floats]:
        """Returns the triangles of the parts that show, as n x 3 x 3, and the pose that they are in."""
        pose, parts = self.poser.current_pose(), compress(self.poser.parts, self.is_shown)
        meshes = (
            object_geometry(self.poser.evaluated(part)) for part in parts if part.type in GEOMETRY_TYPES
        )
        return np.concatenate(
            [np.zeros((0, 3, 3)), *(mesh.vertices[mesh.triangles] for mesh in meshes)]
        ), pose

    def sample_meshes(self) -> MeshSampler:
        return MeshSampler(self.poser, self.is_shown, [part.name for part in self._originals])

    def stand_up(self, sampler: MeshSampler, clips: Sequence[ClipSettings]) -> StandingCopy:
        """Finds the copy's body, and moves it to the origin. Built-in clips have no say in that."""
        reader, settings = self._reader, settings_of(self._character).character
        if not math.isfinite(sampler.sampled_rig().height):
            raise HanibalError(
                f'Character "{reader.name}" has a NaN (not a number) in it. Retype that value.'
            )
        own = [clip for clip in clips if not clip.library_clip]
        mapping = BodyMapping(sampler, self.poser, settings, reader.name)
        rig, anatomy, props = find_body(sampler, reader, own, settings, mapping.humanoid_legs())
        scale = (settings.height or rig.height) / rig.height
        to_origin = matrix_to_origin(
            rig, anatomy, self.poser.joints.index(Joint(0)), *self._reference_poses(own)
        )
        reader.move(fit := np.diag([scale, scale, scale, 1]) @ to_origin)
        if mapping.report.kind in (UNMAPPED, QUADRUPED):
            clips = [clip for clip in clips if not clip.library_clip or clip.role == "NONE"]
        if lent := [clip for clip in clips if clip.library_clip]:
            supply_library_clips(
                lent, mapping, reader, np.diag([*[metres_per_unit(self._scene)] * 3, 1]) @ fit
            )
        stand = measure_stand(rig, anatomy, scale, *self._reference_poses(clips))
        return StandingCopy(clips, reader, mapping, fit, scale, stand, props)

    def _reference_poses(self, clips: Sequence[ClipSettings]) -> tuple[Floats | None, Floats | None, Floats]:
        """Returns the poses of the idle and of the walk, where there are such clips, and the still pose."""
        idle, walk = first_with_role(clips, "IDLE"), first_with_role(clips, "WALK", "RUN")
        idling, walking = (self._reader.survey(clip).poses if clip else None for clip in (idle, walk))
        return idling, walking, self._reader.still().poses

    def measure(
        self, clips: Sequence[ClipSettings], *, falls: bool
    ) -> Generator[float, None, tuple[Measurements, list[Armature]]]:
        """Stands the copy at the origin and processes its clips. Also returns the armatures that it needs."""
        poser, settings, sampler = self.poser, settings_of(self._character).character, self.sample_meshes()
        skin = sampler.skin()
        with poser.modifiers_off():
            yield 0
            clips, reader, mapping, fit, scale, stand, props = self.stand_up(sampler, clips)
            for done, clip in enumerate(clips):
                yield _SURVEY_SHARE * done / len(clips)
                reader.survey(clip)
            armatures = reader.plan_for_shear(self._created)
            processor = ClipProcessor(reader, stand, metres_per_unit(self._scene))
            processed = yield from _process_clips(processor, poser, clips, settings.turn)
            if not processed:
                poser.move(np.array(Matrix.Rotation(settings.turn, 4, "Z")))
            if not processed and falls and poser.rig:
                processed[_GENERATED_IDLE] = processor.finish(processor.generated_idle(_GENERATED_IDLE, None))
            pose = reader.still().poses[0]
        hands, facing = (
            props.hands_with_choices(self._originals, self._listed),
            -math.atan2(fit[1, 0], fit[0, 0]),
        )
        body, state = (mapping.report, mapping.seat_flesh(), mapping.plan(), skin), poser.state(armatures)
        return Measurements(stand, pose, processed, hands, scale, facing, *body, state, {}, {}), armatures

    def analysis(
        self, measured: Measurements, armatures: list[Armature], errors: dict[str, str]
    ) -> CharacterAnalysis:
        return CharacterAnalysis(
            originals=self._originals,
            armatures=armatures,
            poser=self.poser,
            stand=measured.stand,
            pose=measured.pose,
            clips=measured.clips,
            errors=errors,
            hands=measured.hands,
            scale=measured.scale,
            facing=measured.facing,
            slots=measured.slots,
            flesh=measured.flesh,
            plan=measured.plan,
            skin=measured.skin,
            skeletons=measured.skeletons,
            ragdolls=measured.ragdolls,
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
) -> Generator[float, None, dict[str, ProcessedClip]]:
    """Returns the processed clips by name, the idle first. A missing idle is made from the walk."""
    in_order = sorted(clips, key=lambda clip: clip.role != "IDLE")
    drafts, processed = [], {}
    for done, clip in enumerate(in_order):
        yield _SURVEY_SHARE + _DRAFT_SHARE * done / len(clips)
        drafts.append(
            processor.draft(dataclasses.replace(clip, turn=clip.turn + turn * (not clip.is_borrowed)))
        )
    poser.remove_constraints()
    for done, draft in enumerate(drafts):
        yield _SURVEY_SHARE + _DRAFT_SHARE + _FINISH_SHARE * done / len(clips)
        processed[draft.clip.name] = processor.finish(draft)
    with_role = (clip for clip in processed.values() if clip.draft.clip.role != "NONE")
    walk = min(with_role, key=lambda clip: clip.draft.clip.role != "WALK", default=None)
    # Wings that flap by time serve at rest too.
    if not processed or in_order[0].role == "IDLE" or (walk and walk.travel is None):
        return processed
    name = _GENERATED_IDLE
    while name in processed:
        name += "+"
    return {name: processor.finish(processor.generated_idle(name, walk))} | processed


def raise_if_missing_or_deleted(character: Object, parts: list[Object]) -> None:
    name, source = character.name, source_of(character)
    linked = (source.instance_collection, *parts, *(part.data for part in parts))
    if missing := next((data for data in linked if data and data.is_missing), None):
        raise HanibalError(
            f'Character "{name}" needs "{missing.name}" from {missing.library.filepath}, '
            "which is missing. Relocate it in the Outliner's Blender File view, or choose another character."
        )
    if is_deleted(character) and not any(part.type in GEOMETRY_TYPES for part in parts):
        raise HanibalError(f'Character "{name}" has been deleted. Give its emitters another, or none.')
