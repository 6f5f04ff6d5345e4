"""Replaces characters with another one, and fits its size and clips to their part."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from bpy.types import Action, Object, Scene

from ....sim_core.base.errors import HanibalError
from ...blender.units import metres_per_unit
from ...characters.agent_template import RequiredClips
from ...characters.body_size import is_height_guessed
from ...characters.clips import clip_named, clip_rows
from ...characters.setup import temporary_analysis
from ...exchange.read.entities import EntityTables
from ...exchange.read.required_clips import needs_of_brains
from ...properties.access import characters_of, objects_with_role, set_characters, settings_of
from ...properties.character import HanibalClip
from ...properties.emitter import HanibalEmitter

# A character more than this many times too large or small was not modelled for this shot.
_MAX_RATIO = 1.5
_MIN_CHANGE = 0.1  # A smaller change of height, as a fraction, is not worth making.


class _Dimensions(NamedTuple):
    height: float
    bulk: float  # the side of a cube with the volume of its box


def usual_characters(scene: Scene) -> list[Object]:
    """Returns the commonest character, then those that play its actions: the fans, but not the ball."""
    shares: dict[Object, float] = defaultdict(float)
    for emitter in _emitters_in(scene):
        weights = characters_of(emitter)
        for character, weight in weights.items():
            shares[character] += emitter.count * weight / (sum(weights.values()) or 1)
    ranked = sorted(shares, key=shares.__getitem__, reverse=True)
    return [other for other in ranked if other == ranked[0] or _actions_of(other) & _actions_of(ranked[0])]


def swap_characters(new: Object, old: Collection[Object], scene: Scene) -> list[str]:
    """Puts `new` in place of `old`, or with none, in emitters that have no character. Returns notes."""
    others = [character for character in old if character != new]
    notes = _fit_size(new, others[0], scene) if others else []
    for emitter in _emitters_in(scene):
        weights = characters_of(emitter)
        if weights.keys() & others or not (weights or old):
            kept = {character: weight for character, weight in weights.items() if character not in others}
            share = sum(weights.values()) - sum(kept.values()) if weights else 1
            set_characters(emitter, kept | {new: kept.get(new, 0) + share})
    return notes + _fill_in_clips(new, scene)


def _emitters_in(scene: Scene) -> list[HanibalEmitter]:
    return [settings_of(obj).emitter for obj in objects_with_role(scene, "EMITTER") if obj.is_editable]


def _actions_of(character: Object) -> set[Action | None]:
    return {row.action for row in clip_rows(character) if row.action}


def _fit_size(new: Object, old: Object, scene: Scene) -> list[str]:
    """Fits a character's height, size and tempo to the old one's, unless they are set. Returns notes."""
    settings, model = settings_of(new).character, settings_of(old).character
    for key in ("size", "tempo"):
        if tuple(getattr(settings, key)) == (1, 1):
            setattr(settings, key, getattr(model, key))
    try:
        actual, wanted = _measure(new, scene), _measure(old, scene)
    except HanibalError:  # A fault of the old one may be the reason for the swap.
        return []
    is_close = 1 / _MAX_RATIO < actual.height / wanted.height < _MAX_RATIO
    scale = 1.0 if is_close else wanted.height / actual.height
    if actual.bulk and wanted.bulk:
        # At a man's height, a fox or a cartoon would take the room of several.
        scale = float(np.clip(scale, *(wanted.bulk / actual.bulk * np.array([1 / _MAX_RATIO, _MAX_RATIO]))))
    if (settings.height and not is_height_guessed(settings)) or abs(scale - 1) < _MIN_CHANGE:
        return []
    modelled = settings.modelled_height if settings.height else actual.height
    settings.height = actual.height * scale
    before, after = (height * metres_per_unit(scene) for height in (modelled, settings.height))
    change = f'To fit in for "{old.name}", its Height is now {after:.2f} m.'
    return [f'"{new.name}" is {before:.2f} m tall. {change}']


def _measure(character: Object, scene: Scene) -> _Dimensions:
    """Returns a character's height, and the cube root of its bounding box's volume in its calmest clip."""
    calmest = _calmest_clips_first(character)[:1]
    with temporary_analysis(character, scene, calmest, is_lenient=False) as analysis:
        rig = analysis.stand.rig
        poses = next((clip.poses for clip in analysis.clips.values()), analysis.pose[None])
    extents = np.ptp(rig.mesh_samples_in(poses), axis=1)
    return _Dimensions(rig.height, float(np.median(np.cbrt(extents.prod(axis=1)))))


def _calmest_clips_first(character: Object) -> list[HanibalClip]:
    """Returns a character's clip rows: the idle first, then the walk, then the rest."""
    return sorted(clip_rows(character), key=lambda row: (row.role != "IDLE", row.role != "WALK"))


def _fill_in_clips(character: Object, scene: Scene) -> list[str]:
    """Adds a still clip for each one that the character's brains name and it lacks. Returns notes."""
    try:
        tables = EntityTables(scene, with_unused_brains=False)
        needs = needs_of_brains(tables, tables.reader.brains())[0].get(character, RequiredClips())
    except HanibalError:  # The list of problems shows it.
        return []
    lacking = sorted(name for name in needs.clips if not clip_named(name, character))
    if not lacking or not clip_rows(character):
        return []
    model = _calmest_clips_first(character)[0]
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
