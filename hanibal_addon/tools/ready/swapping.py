"""Puts a character in the place of others, and fits it to their part."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from ....sim_core.base.errors import HanibalError
from ...blender.units import metres_per_unit
from ...characters.agent_template import Needs
from ...characters.body_size import is_height_guessed
from ...characters.clips import clip_named, rows_of
from ...characters.setup import studied
from ...exchange.read.entities import Cast
from ...exchange.read.required_clips import needs_of_brains
from ...properties.access import characters_of, set_characters, settings_of, with_role

_LEEWAY = 1.5  # times as large or as small, beyond which it was not modelled for this shot
_SLIGHT = 0.1  # of its height: no change is worth less


class _Build(NamedTuple):
    height: float
    bulk: float  # the side of a cube with the volume of its box


def usual_characters(scene: Any) -> list[Any]:
    """The commonest first, and then those that play the same actions: the fans, but not the ball."""
    shares: dict[Any, float] = defaultdict(float)
    for emitter in _emitters_in(scene):
        weights = characters_of(emitter)
        for character, weight in weights.items():
            shares[character] += emitter.count * weight / (sum(weights.values()) or 1)
    ranked = sorted(shares, key=shares.__getitem__, reverse=True)
    return [each for each in ranked if each == ranked[0] or _actions_of(each) & _actions_of(ranked[0])]


def swap(new: Any, old: Collection[Any], scene: Any) -> list[str]:
    """With no `old`, it goes to the emitters that have none. Returns notes on how it was fitted."""
    others = [each for each in old if each != new]
    notes = _fit_size(new, others[0], scene) if others else []
    for emitter in _emitters_in(scene):
        weights = characters_of(emitter)
        if weights.keys() & others or not (weights or old):
            kept = {each: weight for each, weight in weights.items() if each not in others}
            share = sum(weights.values()) - sum(kept.values()) if weights else 1
            set_characters(emitter, kept | {new: kept.get(new, 0) + share})
    return notes + _fill_in_clips(new, scene)


def _emitters_in(scene: Any) -> list[Any]:
    return [settings_of(obj).emitter for obj in with_role(scene, "EMITTER") if obj.is_editable]


def _actions_of(character: Any) -> set[Any]:
    return {row.action for row in rows_of(character)}


def _fit_size(new: Any, old: Any, scene: Any) -> list[str]:
    """What the artist has set stays."""
    settings, model = settings_of(new).character, settings_of(old).character
    for key in ("size", "tempo"):
        if tuple(getattr(settings, key)) == (1, 1):
            setattr(settings, key, getattr(model, key))
    try:
        own, wanted = _build_of(new, scene), _build_of(old, scene)
    except HanibalError:  # A fault of the old one may be the reason for the swap.
        return []
    scale = 1.0 if 1 / _LEEWAY < own.height / wanted.height < _LEEWAY else wanted.height / own.height
    if own.bulk and wanted.bulk:
        # At a man's height, a fox or a cartoon would take the room of several.
        scale = float(np.clip(scale, *(wanted.bulk / own.bulk * np.array([1 / _LEEWAY, _LEEWAY]))))
    if (settings.height and not is_height_guessed(settings)) or abs(scale - 1) < _SLIGHT:
        return []
    modelled = settings.modelled_height if settings.height else own.height
    settings.height = own.height * scale
    was, now = (height * metres_per_unit(scene) for height in (modelled, settings.height))
    return [f'"{new.name}" is {was:.2f} m tall. To fit in for "{old.name}", its Height is now {now:.2f} m.']


def _build_of(character: Any, scene: Any) -> _Build:
    with studied(character, scene, _by_calm(character)[:1], is_lenient=False) as found:
        figure = found.stand.figure
        poses = next((clip.poses for clip in found.clips.values()), found.pose[None])
    return _Build(
        figure.height, float(np.median(np.cbrt(np.ptp(figure.flesh_in(poses), axis=1).prod(axis=1))))
    )


def _by_calm(character: Any) -> list[Any]:
    """Its clips' rows: the idle first, and then the walk."""
    return sorted(rows_of(character), key=lambda row: (row.role != "IDLE", row.role != "WALK"))


def _fill_in_clips(character: Any, scene: Any) -> list[str]:
    """Gives it a row for each clip that its brains name and it lacks, so that the shot bakes."""
    try:
        cast = Cast(scene, with_unused_brains=False)
        needs = needs_of_brains(cast, cast.reader.brains())[0].get(character, Needs())
    except HanibalError:  # The list of problems shows it.
        return []
    lacking = sorted(name for name in needs.clips if not clip_named(name, character))
    if not lacking or not rows_of(character):
        return []
    model = _by_calm(character)[0]
    action, donor, fps, is_idle = model.action, model.donor, model.fps, model.role == "IDLE"
    first, last = model.first, model.last
    for name in lacking:
        row = settings_of(character).character.clips.add()
        row.name, row.action, row.donor, row.fps, row.motion = name, action, donor, fps, "TIME"
        # Of a walk, one pose: it would tread on the spot.
        row.use_range, row.first, row.last = True, first, last if is_idle else first + 0.1
        row.play = "LOOP" if is_idle else "ONCE"
    listed = ", ".join(f'"{name}"' for name in lacking)
    return [f'"{character.name}" stands still for {listed}. Choose an action for each under Clips.']
