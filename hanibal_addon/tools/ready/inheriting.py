"""Gives a character what it needs of those whose place it takes: state clips, looks and clips."""

from collections.abc import Collection, Sequence
from contextlib import suppress

import numpy as np
from bpy.types import Object, Scene

from ....sim_core.animation.analysis.sampled_rig import joint_positions
from ....sim_core.base.errors import HanibalError
from ....sim_core.scene_file.common.table import normalize_name
from ...blender.units import metres_per_unit
from ...characters.agent_template import RequiredClips
from ...characters.body_mapping import is_humanoid_character
from ...characters.borrowing import add_borrowed_clips, read_motions
from ...characters.clips import LIBRARY_ROLES, clip_named, clip_rows, own_rows, state_clip_weights
from ...characters.library_clips import add_library_row
from ...characters.setup import temporary_analysis
from ...exchange.read.entities import EntityTables
from ...exchange.read.required_clips import needs_of_brains
from ...properties.access import settings_of
from ...properties.backup import copy_settings
from ...properties.character import HanibalClip

_SIT = "Sit"
_MAX_OFF_SEAT = 0.12  # metres, at the hips


def inherit_clips_and_looks(new: Object, old: Sequence[Object], scene: Scene) -> list[str]:
    """Fills in what a character lacks for the brains that it now has. Returns notes."""
    notes = []
    for model in old:
        notes += _borrow_lacking_clips(new, model, scene)
        _inherit_state_clips(new, model)
        _inherit_looks(new, model)
    return notes + _sit_on_the_seat(new, scene) + _add_still_clips(new, _lacking_clips(new, scene))


def calmest_clips_first(character: Object) -> list[HanibalClip]:
    """Returns a character's clip rows: the idle first, then the walk, then the rest."""
    return sorted(clip_rows(character), key=lambda row: (row.role != "IDLE", row.role != "WALK"))


def required_clips(character: Object, scene: Scene) -> Collection[str]:
    """Returns the clips that a character's brains name."""
    try:
        tables = EntityTables(scene, with_unused_brains=False)
        return needs_of_brains(tables, tables.reader.brains())[0].get(character, RequiredClips()).clips
    except HanibalError:  # The list of problems shows it.
        return []


def _lacking_clips(character: Object, scene: Scene) -> list[str]:
    """Returns the required clips that a character neither has nor can get from the library."""
    return sorted(name for name in required_clips(character, scene) if not clip_named(name, character))


def _borrow_lacking_clips(new: Object, old: Object, scene: Scene) -> list[str]:
    """Retargets the old character's clips that the new one lacks, if both are of one kind. Returns notes."""
    if not 0 < len(settings_of(new).character.legs) == len(settings_of(old).character.legs):
        return []
    of_states = (name for clips in state_clip_weights(old).values() for name in clips)
    names = [*_lacking_clips(new, scene), *(name for name in of_states if not clip_named(name, new))]
    actions = {clip.action for name in names if (clip := clip_named(name, old))}
    roles = set(LIBRARY_ROLES) - {row.role for row in clip_rows(new)}
    rows = [row for row in own_rows(old) if row.action and (row.action in actions or row.role in roles)]
    wanted = {normalize_name(row.name) for row in rows}
    # One whose skeleton cannot be mapped gets still clips instead.
    with suppress(HanibalError):
        if wanted and (lent := [clip for clip in read_motions(old, scene) if clip.settings.name in wanted]):
            listed = ", ".join(f'"{name}"' for name in add_borrowed_clips(new, lent, old.name, scene))
            return [f'"{new.name}" has borrowed {listed} from "{old.name}".']
    return []


def _inherit_state_clips(new: Object, old: Object) -> None:
    """Copies the rows for states that the new character has none for, where it can play their clips."""
    rows = settings_of(new).character.state_clips
    taken = {normalize_name(row.name) for row in rows}
    for row in settings_of(old).character.state_clips:
        if normalize_name(row.name) not in taken and row.clip and clip_named(normalize_name(row.clip), new):
            copy = rows.add()
            copy.name, copy.clip, copy.weight = row.name, row.clip, row.weight


def _inherit_looks(new: Object, old: Object) -> None:
    """Copies the looks that drive the scale. Colours and shape keys belong to the old character's meshes."""
    rows = settings_of(new).character.looks
    for row in settings_of(old).character.looks:
        if row.target == "SCALE" and row.name not in rows:
            copy_settings(row, rows.add())


def _sit_on_the_seat(character: Object, scene: Scene) -> list[str]:
    """Lists the library's Sit where a humanoid's own would miss the seat that its other clips use.

    Its own may be made for the floor, or for a chair of its own size. Returns notes.
    """
    settings, needed = settings_of(character).character, required_clips(character, scene)
    own = clip_named(_SIT, character) if _SIT in needed and _SIT not in settings.clips else None
    others = (clip_named(name, character) for name in needed)
    has_lent_seat = any(clip and clip.library_clip.startswith(("Seated", _SIT)) for clip in others)
    if not (own and own.action and has_lent_seat and is_humanoid_character(character)):
        return []
    add_library_row(character, _SIT)
    own_row = [row for row in settings.clips if row.action == own.action][:1]
    compared = [*own_row, settings.clips[_SIT]]
    names = [normalize_name(row.name) for row in compared]
    rows = dict.fromkeys([*calmest_clips_first(character)[:1], *compared])
    with temporary_analysis(character, scene, list(rows)) as analysis:
        hips = [leg.hip for leg in analysis.stand.anatomy.legs]
        poses = [analysis.clips[name].poses for name in names if name in analysis.clips]
    places = np.array([joint_positions(each)[:, hips].mean(axis=(0, 1)) for each in poses])
    if np.linalg.norm(places[0] - places[-1]) * metres_per_unit(scene) > _MAX_OFF_SEAT:
        return [f'"{character.name}" would miss its seat in "{names[0]}", so it plays the built-in "{_SIT}".']
    settings.clips.remove(settings.clips.find(_SIT))
    return []


def _add_still_clips(character: Object, lacking: Sequence[str]) -> list[str]:
    """Adds a clip of each of these names in which the character stands still. Returns notes."""
    if not lacking or not clip_rows(character):
        return []
    model = calmest_clips_first(character)[0]
    action, donor, fps, is_idle = model.action, model.donor, model.fps, model.role == "IDLE"
    first, last, library_clip = model.first, model.last, model.library_clip
    for name in lacking:
        row = settings_of(character).character.clips.add()
        row.name, row.action, row.donor, row.fps, row.motion = name, action, donor, fps, "TIME"
        row.library_clip = library_clip
        # Only one pose of a walk is used, or it would tread on the spot.
        row.use_range, row.first, row.last = True, first, last if is_idle else first + 0.1
        row.play = "LOOP" if is_idle else "ONCE"
    listed = ", ".join(f'"{name}"' for name in lacking)
    return [f'"{character.name}" stands still for {listed}. Choose an action for each under Clips.']
