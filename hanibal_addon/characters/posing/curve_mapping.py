"""Which of an action's curves move which of a character's parts."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import bpy
from bpy.types import Action, FCurve, Key, Object

from ...blender import versions
from ...blender.bake_marks import is_baked
from ...blender.keyframes import action_curves
from ...blender.stubs import armature_data, not_none
from ...properties.character_parts import main_armature

BONE_PATH = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"\](.*)')
_SHAPE_PATH = re.compile(r'key_blocks\["((?:[^"\\]|\\.)*)"\]')


class ActionTarget(NamedTuple):
    """What an action can be given to: a part, or its shape keys."""

    part: int
    is_shape_keys: bool = False

    def resolve(self, parts: Sequence[Object]) -> Object | Key:
        """Returns the object or the shape keys that this stands for in one copy of the character."""
        return not_none(shape_keys_of(parts[self.part])) if self.is_shape_keys else parts[self.part]


class _ActionUse(NamedTuple):
    track: str | None  # the NLA track's name, or None for the active action
    action: Action
    slot: versions.Slot


CurveMap = dict[ActionTarget, list[FCurve]]


def shape_keys_of(part: Object) -> Key | None:
    return getattr(part.data, "shape_keys", None)


def action_owners(parts: Sequence[Object]) -> dict[ActionTarget, Object | Key]:
    """Returns all the objects and shape keys of a character, since each can play an action."""
    targets = (ActionTarget(part, is_shapes) for part in range(len(parts)) for is_shapes in (False, True))
    return {target: owner for target in targets if (owner := target.resolve(parts))}


def map_curves(action: Action, parts: Sequence[Object]) -> CurveMap:
    """Returns an action's curves by what they move, or nothing if it is made for something else.

    The curves of other actions that an importer made of the same clip are included.
    """
    owners = action_owners(parts)
    curve_map = _map_one_action(action, owners)
    rig = main_armature(parts)
    if not curve_map or (rig and ActionTarget(parts.index(rig)) not in curve_map and _has_posing_clips(rig)):
        return {}
    uses = {target: _action_uses(owner) for target, owner in owners.items()}
    track_names = {use.track for use in chain(*uses.values()) if use.action == action}
    for target, owner in owners.items():
        for use in uses[target] if target not in curve_map else ():
            if use.track in track_names:
                curve_map |= _map_one_action(use.action, {target: owner})
    return curve_map


def plain_bone_name(name: str) -> str:
    """Returns a bone's name without a namespace, such as Mixamo's "mixamorig:"."""
    return name.rpartition(":")[2]


def actions_used_by(owner: Object | Key) -> set[Action]:
    return {use.action for use in _action_uses(owner)}


def clip_name(action: Action, parts: Sequence[Object]) -> str:
    """Returns an action's name, or its NLA track's if the glTF importer before 4.4 added the object's."""
    tracks = ((use.track, part.name) for part in parts for use in _action_uses(part))
    return next((track for track, name in tracks if action.name == f"{track}_{name}"), None) or action.name


def donor_of(action: Action, parts: Sequence[Object]) -> Object | None:
    """Returns the rig that came with an action from another file, or None."""
    rig = main_armature(parts)
    if rig is None or action in actions_used_by(rig):
        return None
    rigs = (obj for obj in bpy.data.objects if obj.type == "ARMATURE" and not is_baked(obj))
    return next((obj for obj in rigs if obj.data != rig.data and action in actions_used_by(obj)), None)


def _has_posing_clips(rig: Object) -> bool:
    """Tells whether a rig's actions key bones. If not, its clips may be all shape keys."""
    curves = (curve for action in actions_used_by(rig) for curve in action_curves(action))
    return any(BONE_PATH.match(curve.data_path) for curve in curves)


def _action_uses(owner: Object | Key) -> list[_ActionUse]:
    if not (data := owner.animation_data):
        return []
    players: list[tuple[str | None, versions.Player]] = [(None, data)]
    players += [(track.name, strip) for track in data.nla_tracks for strip in track.strips]
    return [_ActionUse(name, each.action, versions.slot_of(each)) for name, each in players if each.action]


def _map_one_action(action: Action, owners: dict[ActionTarget, Object | Key]) -> CurveMap:
    """Gives each of an action's slots to the owner that it fits best."""
    best: dict[ActionTarget, tuple[tuple[int, int], list[FCurve]]] = {}
    for slot, slot_curves in versions.curves_by_slot(action):
        curves = [curve for curve in slot_curves if not curve.mute]
        paths = {curve.data_path for curve in curves}
        keyed = _keyed_names(paths, BONE_PATH), _keyed_names(paths, _SHAPE_PATH)
        fits = {
            target: (_claim_strength(owner, action, slot), _matching_count(owner, *keyed))
            for target, owner in owners.items()
        }
        # Any object could take bare transforms, so there it needs a claim.
        claimed = {target for target in fits if fits[target][0] and not (any(keyed) or target.is_shape_keys)}
        fitting = [target for target, (_, matches) in fits.items() if matches or target in claimed]
        if curves and fitting:
            target = max(fitting, key=fits.__getitem__)
            if target not in best or fits[target] > best[target][0]:
                best[target] = fits[target], curves
    return {target: curves for target, (_, curves) in best.items()}


def _keyed_names(paths: set[str], pattern: re.Pattern[str]) -> set[str]:
    """Returns the names, such as those of bones, that a pattern captures from data paths."""
    matches = map(pattern.match, paths)
    return {bpy.utils.unescape_identifier(match[1]) for match in matches if match}


def _matching_count(owner: Object | Key, bones: set[str], shapes: set[str]) -> int:
    """Returns how many of the keyed bones or shapes an owner has, or 0 unless that is most of them."""
    if isinstance(owner, Key):
        keyed, present = shapes, set(owner.key_blocks.keys())
    else:
        names = armature_data(owner).bones.keys() if owner.type == "ARMATURE" else ()
        keyed, present = set(map(plain_bone_name, bones)), set(map(plain_bone_name, names))
    return len(keyed & present) if 2 * len(keyed & present) > len(keyed) else 0


def _claim_strength(owner: Object | Key, action: Action, slot: versions.Slot) -> int:
    """Returns 2 if an owner plays this slot, 1 if the action or slot is named after it, and else 0."""
    if any(use.action == action and use.slot == slot for use in _action_uses(owner)):
        return 2
    names = {action.name.partition("|")[0], *([slot.name_display] if slot else [])}
    return int(bool(names & {owner.name, getattr(getattr(owner, "user", None), "name", None)}))
