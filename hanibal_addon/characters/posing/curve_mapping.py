"""Which of an action's curves move which of a character's parts."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import bpy

from ...blender import versions
from ...blender.bake_mark import is_baked
from ...properties.sources import rig_among

BONE_PATH = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"\](.*)')
_SHAPE_PATH = re.compile(r'key_blocks\["((?:[^"\\]|\\.)*)"\]')


class Player(NamedTuple):
    """What an action can be given to: a part, or its shape keys."""

    part: int
    is_shapes: bool = False

    def among(self, parts: Sequence[Any]) -> Any:
        return getattr(parts[self.part].data, "shape_keys", None) if self.is_shapes else parts[self.part]


Tracks = dict[Player, list[Any]]


def tracks_of(action: Any, parts: Sequence[Any]) -> Tracks:
    """With those of the actions that an importer made of the same clip. Empty if it is for something else."""
    players = [Player(part, is_shapes) for part in range(len(parts)) for is_shapes in (False, True)]
    owners = {player: owner for player in players if (owner := player.among(parts))}
    tracks = _own_tracks(action, owners)
    rig = rig_among(parts)
    if not tracks or (rig and Player(parts.index(rig)) not in tracks and _has_posing_clips(rig)):
        return {}
    labels = {label for owner in owners.values() for label, user in _uses(owner) if user.action == action}
    for player, owner in owners.items():
        for label, user in _uses(owner) if player not in tracks else ():
            if label in labels:
                tracks |= _own_tracks(user.action, {player: owner})
    return tracks


def plain_bone_name(name: str) -> str:
    """Without a namespace, such as Mixamo's."""
    return name.rpartition(":")[2]


def actions_used_by(owner: Any) -> set[Any]:
    return {user.action for _, user in _uses(owner)}


def clip_name(action: Any, parts: Sequence[Any]) -> str:
    """Before 4.4, the glTF importer adds the object's name to an action's, but not to its track's."""
    names = (label for part in parts for label, _ in _uses(part) if action.name == f"{label}_{part.name}")
    return next(names, None) or action.name


def donor_of(action: Any, parts: Sequence[Any]) -> Any:
    """The rig that came with an action from another file."""
    rig = rig_among(parts)
    if rig is None or action in actions_used_by(rig):
        return None
    rigs = (obj for obj in bpy.data.objects if obj.type == "ARMATURE" and not is_baked(obj))
    return next((obj for obj in rigs if obj.data != rig.data and action in actions_used_by(obj)), None)


def _has_posing_clips(rig: Any) -> bool:
    """Otherwise its bones may be for show, and its clips all shape keys."""
    slots = (curves for action in actions_used_by(rig) for _, curves in versions.curves_by_slot(action))
    return any(BONE_PATH.match(curve.data_path) for curves in slots for curve in curves)


def _uses(owner: Any) -> Iterator[tuple[str | None, Any]]:
    """(its NLA track's name, or None for the active one; whatever holds the action)"""
    if data := owner.animation_data:
        users = [(None, data), *((track.name, strip) for track in data.nla_tracks for strip in track.strips)]
        yield from ((label, user) for label, user in users if user.action)


def _own_tracks(action: Any, owners: dict[Player, Any]) -> Tracks:
    best: dict[Player, tuple[tuple[int, int], list[Any]]] = {}
    for slot, curves in versions.curves_by_slot(action):
        curves = [curve for curve in curves if not curve.mute]
        keyed = [
            {
                bpy.utils.unescape_identifier(found[1])
                for curve in curves
                if (found := path.match(curve.data_path))
            }
            for path in (BONE_PATH, _SHAPE_PATH)
        ]
        fits = {
            player: (_claim(owner, action, slot), _fit(owner, *keyed)) for player, owner in owners.items()
        }
        # Any object could take bare transforms, so there it needs a claim.
        fitting = [
            player
            for player, (claim, fit) in fits.items()
            if fit or (claim and not any(keyed) and not player.is_shapes)
        ]
        if curves and fitting:
            player = max(fitting, key=fits.__getitem__)
            best[player] = max(
                best.get(player, ((0, 0), [])), (fits[player], curves), key=lambda each: each[0]
            )
    return {player: curves for player, (_, curves) in best.items()}


def _fit(owner: Any, bones: set[str], shapes: set[str]) -> int:
    """How many of the keyed bones or shapes it has, if that is most of them."""
    if isinstance(owner, bpy.types.Key):
        keyed, own = shapes, set(owner.key_blocks.keys())
    else:
        names = owner.data.bones.keys() if owner.type == "ARMATURE" else ()
        keyed, own = set(map(plain_bone_name, bones)), set(map(plain_bone_name, names))
    return len(keyed & own) if 2 * len(keyed & own) > len(keyed) else 0


def _claim(owner: Any, action: Any, slot: Any) -> int:
    if any(user.action == action and versions.slot_of(user) == slot for _, user in _uses(owner)):
        return 2
    names = {action.name.partition("|")[0], *([slot.name_display] if slot else [])}
    return int(bool(names & {owner.name, getattr(getattr(owner, "user", None), "name", None)}))
