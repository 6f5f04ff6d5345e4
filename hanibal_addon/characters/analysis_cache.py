"""Keeps what was last measured on each character, under a digest of all that the measuring reads.

Only plain arrays are kept. They point to nothing of Blender's, so undo and deletion cannot harm them, and
nothing of them is saved.
"""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple, cast

import bpy
import numpy as np
from bpy.types import Action, Object, Scene

from ...sim_core.animation.analysis.anatomy import Leg
from ...sim_core.animation.analysis.root_motion import StandingRig
from ...sim_core.animation.analysis.seat_measures import SeatFlesh
from ...sim_core.animation.posing.skeleton import Skeleton
from ...sim_core.animation.ragdolls.building.source import BodyPlan, Skin
from ...sim_core.base.arrays import Floats
from ...sim_core.base.cache import digest_of_data
from ...sim_core.scene.ragdoll import Ragdoll
from ..blender.geometry import GEOMETRY_TYPES, read_array
from ..blender.stubs import armature_data, pose_bones
from ..blender.units import frames_per_second, metres_per_unit
from ..properties.access import settings_of
from .body_detection import Hand, is_switched
from .body_mapping import SlotReport, chosen_slots
from .clip_processing import ProcessedClip
from .clip_reader import ClipReader
from .clips import ClipSettings
from .posing.poser import PoserState


class Measurements(NamedTuple):
    """The results of analysing a character, and the state in which that leaves its copy."""

    stand: StandingRig
    pose: Floats
    clips: dict[str, ProcessedClip]
    hands: list[Hand]
    scale: float
    facing: float
    slots: SlotReport
    flesh: SeatFlesh | None
    plan: BodyPlan | None
    skin: Skin
    poser_state: PoserState
    skeletons: dict[bytes, Skeleton]  # the last that was built from these, by a digest of its options
    ragdolls: dict[bytes, tuple[Ragdoll | None, str]]  # likewise


_latest: dict[int, tuple[bytes, Measurements]] = {}  # by the character's `session_uid`


@bpy.app.handlers.persistent
def clear_analysis_cache(*_: object) -> None:
    _latest.clear()


def settings_digest(character: Object, scene: Scene, originals: Sequence[Object]) -> bytes:
    """Returns a digest of what an analysis reads besides the character's copy and its clips."""
    settings = settings_of(character).character
    listed = [row.part for row in settings.parts]
    sources = [
        (frames_per_second(scene), metres_per_unit(scene)),
        (settings.height, settings.turn, settings.head, settings.upper, chosen_slots(settings)),
        [[getattr(row, field) for field in Leg._fields] for row in settings.legs],
        [(part.name, part.hide_render, part in listed) for part in originals],
        [is_switched(part) for part in originals if part.type in GEOMETRY_TYPES],
    ]
    return digest_of_data(sources)


def clip_digest(clip: ClipSettings, reader: ClipReader) -> bytes:
    """Returns a digest of a clip's settings, its curves and the rig that it was made for."""
    return digest_of_data([_without_data(clip), reader.source_values(clip), _donor_values(clip.donor)])


def cached_measurements(character: Object, key: bytes, clips: Sequence[ClipSettings]) -> Measurements | None:
    """Returns the measurements that were stored under this key, or None. `clips` supply their actions."""
    stored_key, measured = _latest.get(character.session_uid, (None, None))
    if measured is None or stored_key != key:
        return None
    by_name = {clip.name: clip for clip in clips}
    settings = {name: clip.draft.clip for name, clip in measured.clips.items()}
    for name in settings.keys() & by_name.keys():
        action, donor = by_name[name].action, by_name[name].donor
        settings[name] = dataclasses.replace(settings[name], action=action, donor=donor)
    return _with_settings(measured, settings)


def store_measurements(character: Object, key: bytes, measured: Measurements) -> None:
    """Replaces what is kept for a character, and drops what was kept for those that are gone."""
    existing = read_array(bpy.data.objects, "session_uid", 1, np.int32)
    for uid in [uid for uid in _latest if uid not in existing]:
        del _latest[uid]
    settings = {name: _without_data(clip.draft.clip) for name, clip in measured.clips.items()}
    _latest[character.session_uid] = key, _with_settings(measured, settings)


def _without_data(clip: ClipSettings) -> ClipSettings:
    return dataclasses.replace(clip, action=cast(Action, None), donor=None)


def _with_settings(measured: Measurements, settings: dict[str, ClipSettings]) -> Measurements:
    """Returns the measurements with other settings in each clip."""
    clips = {
        name: dataclasses.replace(clip, draft=dataclasses.replace(clip.draft, clip=settings[name]))
        for name, clip in measured.clips.items()
    }
    return measured._replace(clips=clips)


def _donor_values(donor: Object | None) -> object:
    """Returns what converting a clip reads of the rig that it was made for."""
    if not (donor and donor.pose):
        return bool(donor)
    bones = armature_data(donor).bones
    hierarchy = [(bone.name, bone.parent and bone.parent.name) for bone in bones]
    modes = [bone.rotation_mode for bone in pose_bones(donor)]
    return ascii([hierarchy, modes, donor.scale[:]]), read_array(bones, "matrix_local", 16)
