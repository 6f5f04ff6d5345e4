"""Replaces characters with others, and fits those to their parts."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from bpy.types import Action, Object, Scene

from ....sim_core.base.errors import HanibalError
from ....sim_core.base.values import Range
from ...blender.units import metres_per_unit
from ...characters.body_mapping import is_humanoid_character
from ...characters.body_size import body_table, is_height_guessed, stored_body_size
from ...characters.clips import ALIAS_WORDS, clip_rows, has_word, is_still
from ...characters.riding.mounts import paired_mount
from ...characters.setup import set_up_character, temporary_analysis
from ...properties.access import characters_of, may_rewrite, objects_with_role, set_characters, settings_of
from ...properties.character_parts import is_vehicle
from ...properties.emitter import HanibalEmitter
from ...properties.property_rows import set_value, value_in
from .inheriting import calmest_clips_first, inherit_clips_and_looks, required_clips

# A character more than this many times too large or small was not modelled for this shot.
_MAX_RATIO = 1.5
_MAX_SEATED_RATIO = 1.25  # of the widths, where agents sit side by side and cannot make room
_MIN_CHANGE = 0.1  # A smaller change of height, as a fraction, is not worth making.


class _Dimensions(NamedTuple):
    height: float
    bulk: float  # the side of a cube with the volume of its box
    width: float


# The built-in man's, in metres.
_PERSON = _Dimensions(1.8, 0.68, 0.54)
_SHORT = 0.75  # of his height
_PEOPLE_VARIETY = {"size": (0.93, 1.06), "tempo": (0.92, 1.08)}


def cast_like(new: Collection[Object], scene: Scene) -> list[Object]:
    """Returns the characters whose parts these could play, the commonest first.

    People stand in for people and animals for animals, where there are any. A ball is left alone.
    """
    shares: dict[Object, float] = defaultdict(float)
    for emitter in _emitters_in(scene):
        weights = characters_of(emitter)
        for character, weight in weights.items():
            shares[character] += emitter.count * weight / (sum(weights.values()) or 1)
        if mount := paired_mount(emitter.id_data):
            shares[mount] += emitter.count
    ranked = sorted(shares, key=shares.__getitem__, reverse=True)
    if any(map(is_vehicle, new)):
        return list(filter(is_vehicle, ranked)) or ranked
    animated = [character for character in ranked if not is_still(character)]
    kinds = {is_humanoid_character(character) for character in new if not is_still(character)}
    alike = [character for character in animated if is_humanoid_character(character) in kinds]
    return (alike or animated or ranked) if kinds else ranked


def usual_characters(new: Collection[Object], scene: Scene) -> list[Object]:
    """Returns the commonest character that these could play, and those that share its clips."""
    cast = cast_like(new, scene)
    if cast and is_vehicle(cast[0]):
        return cast[:1]
    return [other for other in cast if other == cast[0] or _clips_of(other) & _clips_of(cast[0])]


def swap_characters(
    new: Mapping[Object, float], old: Collection[Object], share: float, scene: Scene
) -> list[str]:
    """Gives `new`, by their weights, a share of the places of `old`. Returns notes.

    With no `old`, they go to the emitters that have no character.
    """
    others = [character for character in old if character not in new]
    notes = [note for character in new if others for note in _fit_size(character, others[0], scene)]
    for emitter in _emitters_in(scene):
        weights = characters_of(emitter)
        if emitter.rides in old and share == 1:
            emitter.rides, emitter.bone = max(new, key=new.__getitem__), ""
        if weights.keys() & old or not (weights or old):
            freed = share * sum(weights[each] for each in weights.keys() & old) if weights else 1
            mix = {each: weight * (1 - share * (each in old)) for each, weight in weights.items()}
            for character, weight in new.items():
                mix[character] = mix.get(character, 0) + freed * weight / sum(new.values())
            is_gone = {each: share == 1 and each in others for each in mix}
            set_characters(emitter, {each: weight for each, weight in mix.items() if not is_gone[each]})
    return notes + [note for character in new for note in inherit_clips_and_looks(character, others, scene)]


def fit_to_people(cast: Collection[Object], scene: Scene, *, sits: bool) -> list[str]:
    """Fits the humanoids that no emitter uses yet to a set that was made for people. Returns notes."""
    used = {character for emitter in _emitters_in(scene) for character in characters_of(emitter)}
    metres, notes = metres_per_unit(scene), []
    wanted = _Dimensions(_PERSON.height / metres, _PERSON.bulk / metres, _PERSON.width)
    for character in cast:
        if character not in used and may_rewrite(character) and is_humanoid_character(character):
            _fit_variety(character, _PEOPLE_VARIETY)
            notes += _fit_height(character, wanted, "among people", scene, sits=sits)
    return notes


def slow_down_for_short_cast(emitter: HanibalEmitter, scene: Scene) -> None:
    """Scales citizens' usual speed to a cast that would have to run at it. They keep their own gaits."""
    heights = [
        stored_body_size(each, metres_per_unit(scene)).get("height", 0) for each in characters_of(emitter)
    ]
    share, speed = max(heights, default=0) / _PERSON.height, emitter.properties.get("speed")
    is_usual = emitter.preset == "citizen" and not emitter.brain and speed is not None and not speed.is_set
    if is_usual and 0 < share < _SHORT and all(map(is_humanoid_character, characters_of(emitter))):
        usual = value_in(emitter.properties["speed"])
        set_value(emitter.properties, "speed", Range(share * usual["min"], share * usual["max"]))
        set_value(emitter.properties, "varied_gaits", False)


def _emitters_in(scene: Scene) -> list[HanibalEmitter]:
    return [settings_of(obj).emitter for obj in objects_with_role(scene, "EMITTER") if obj.is_editable]


def _clips_of(character: Object) -> set[Action | str]:
    return {row.action or row.library_clip for row in clip_rows(character)}


def _fit_size(new: Object, old: Object, scene: Scene) -> list[str]:
    """Fits a character's height, size and tempo to the old one's, unless they are set. Returns notes."""
    if is_vehicle(new):  # It has its real size.
        return []
    _fit_variety(new, {key: getattr(settings_of(old).character, key) for key in ("size", "tempo")})
    try:
        wanted = _measure(old, scene)
    except HanibalError:  # A fault of the old one may be the reason for the swap.
        return []
    sits = any(has_word(name, ALIAS_WORDS["sit"]) for name in required_clips(old, scene))
    return _fit_height(new, wanted, f'for "{old.name}"', scene, sits=sits)


def _fit_variety(character: Object, ranges: Mapping[str, Sequence[float]]) -> None:
    """Gives a character each of these ranges in which it has no variety yet."""
    settings = settings_of(character).character
    for key, values in ranges.items():
        if tuple(getattr(settings, key)) == (1, 1):
            setattr(settings, key, values)


def _fit_height(new: Object, wanted: _Dimensions, part: str, scene: Scene, *, sits: bool) -> list[str]:
    """Gives a character a Height that suits its part, unless the artist has set one. Returns notes."""
    settings = settings_of(new).character
    try:
        actual = _measure(new, scene)
    except HanibalError:  # The bake will say what is wrong with it.
        return []
    is_close = 1 / _MAX_RATIO < actual.height / wanted.height < _MAX_RATIO
    scale = 1.0 if is_close else wanted.height / actual.height
    if actual.bulk and wanted.bulk:
        # At a man's height, a fox or a cartoon would take the room of several.
        scale = float(np.clip(scale, *(wanted.bulk / actual.bulk * np.array([1 / _MAX_RATIO, _MAX_RATIO]))))
    if sits:
        scale = min(scale, _MAX_SEATED_RATIO * wanted.width / actual.width)
    if (settings.height and not is_height_guessed(settings)) or abs(scale - 1) < _MIN_CHANGE:
        return []
    modelled = settings.modelled_height if settings.height else actual.height
    set_up_character(new, scene, {}, measures_all=False, height=actual.height * scale)
    before, after = (height * metres_per_unit(scene) for height in (modelled, settings.height))
    change = f"To fit in {part}, its Height is now {after:.2f} m."
    return [f'"{new.name}" is {before:.2f} m tall. {change}']


def _measure(character: Object, scene: Scene) -> _Dimensions:
    """Returns a character's size in its calmest clip."""
    calmest = calmest_clips_first(character)[:1]
    with temporary_analysis(character, scene, calmest, is_lenient=False) as analysis:
        rig, width = analysis.stand.rig, body_table(analysis, metres_per_unit(scene))["width"]
        poses = next((clip.poses for clip in analysis.clips.values()), analysis.pose[None])
    extents = np.ptp(rig.mesh_samples_in(poses), axis=1)
    return _Dimensions(rig.height, float(np.median(np.cbrt(extents.prod(axis=1)))), width)
