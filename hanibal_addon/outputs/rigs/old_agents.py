"""Makes the objects of the last bake's agents blank, so that they can be written again as new copies are.

Nothing is destroyed until the update is complete: tracks are muted, and actions are kept under other names.
"""

import functools
from collections.abc import Iterable, Iterator, Mapping, Set
from operator import methodcaller
from typing import NamedTuple

from bpy.types import ID, Action, Key, NlaStrip, Object

from ...blender import versions
from ...blender.bake_marks import RETIRED_TRACK, is_baked
from ...blender.job_data import is_removed
from ...blender.keyframes import action_curves
from ...blender.stubs import not_none
from .agent_parts import AgentId
from .clip_library import clip_mark
from .journal import Journal, properties_of, set_properties

Owner = Object | Key  # what plays actions

_DIGESTS = "hanibal_digest"
_RETIRED_PREFIX = "."  # It sorts before agents' names, which keeps Blender's searches for their places short.
# What a bake or the debugger may set or key on an object, apart from what clips do.
_PART_PATHS = ("hide_render", "hide_viewport", "color")
_ROOT_PATHS = ("hide_render", "location", "rotation_euler", "scale")


class Digests(NamedTuple):
    """What an agent was written from."""

    objects: str = ""  # while this stays the same, it can keep the objects below its root
    animation: str = ""  # while both do, it need not be written again


class OldAgent(NamedTuple):
    """An unedited agent of the last bake."""

    parts: dict[str, Object]  # by the name of the character's object; the root's is empty
    digests: Digests
    clips: frozenset[Action]  # the shared actions that its strips play


class LastBake(NamedTuple):
    """What an update may use again."""

    agents: Mapping[AgentId, OldAgent] = {}
    clips: Mapping[str, Action] = {}  # by their marks
    referred: Mapping[
        str, list[ID | None]
    ] = {}  # by the digest of agents' objects: the artist's data in them


def store_digests(root: Object, digests: Digests) -> None:
    root[_DIGESTS] = " ".join(digests)


def digests_of(root: Object) -> Digests:
    """Returns what an agent was written from. Both are empty for an agent of an earlier release."""
    return Digests(*root.get(_DIGESTS, "").split())


def owners_in(objects: Iterable[Object]) -> Iterator[Owner]:
    """Yields those of the objects that have animation data, and likewise the shape keys of their own data."""
    for obj in objects:
        if obj.animation_data:
            yield obj
        if (key := getattr(obj.data, "shape_keys", None)) and key.animation_data and is_baked(key.user):
            yield key


def strips_of(owner: Owner) -> list[NlaStrip]:
    tracks = owner.animation_data.nla_tracks if owner.animation_data else ()
    return [strip for track in tracks for strip in track.strips]


def clips_played_by(objects: Iterable[Object]) -> frozenset[Action]:
    """Returns the actions of clips, which agents share, in the strips of these objects."""
    actions = {strip.action for owner in owners_in(objects) for strip in strips_of(owner)}
    return frozenset(action for action in actions if action and clip_mark(action))


class AgentEraser:
    """Takes from old objects what the last bake wrote on them, in a way that the journal can undo."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._owners: list[Owner] = []
        self._renamed: set[ID] = set()
        self._held: list[Action] = []
        self._paths_in = functools.cache(_animated_paths)
        self._properties_of = functools.cache(properties_of)

    def free_names(self, agent: OldAgent, kept: Iterable[Object]) -> None:
        """Renames an agent's own actions and the objects that it will lose, to free their names."""
        going = set[ID](agent.parts.values()).difference(kept)
        for owner in owners_in(agent.parts.values()):
            played = {not_none(owner.animation_data).action, *(strip.action for strip in strips_of(owner))}
            going.update(action for action in played - agent.clips if action and is_baked(action))
        for data in going - self._renamed:
            self._renamed.add(data)
            self._journal.save_name(data)
            data.rename(_RETIRED_PREFIX + data.name)

    def erase_object(self, obj: Object, original: Object, idle: Action | None, *, is_root: bool) -> None:
        """Makes an object as a new copy of `original` is. `idle` is one of the clips that it will play."""
        self._journal.save_properties(obj)
        set_properties(obj, self._properties_of(original))
        self._erase_animation(obj, original, idle, _ROOT_PATHS if is_root else _PART_PATHS)

    def erase_shape_keys(self, key: Key, original: Key, idle: Action | None) -> None:
        paths = [block.path_from_id("value") for block in key.key_blocks]
        self._erase_animation(key, original, idle, paths)

    def replace_clips(self, owner: Owner, original: Owner, new_clips: Mapping[Action, Action]) -> None:
        """Has an owner's strips play the new action of each of these clips, and changes nothing else."""
        old = [strip.action for strip in strips_of(owner)]
        new = [action and new_clips.get(action, action) for action in old]
        self._journal.reset_values(owner, original, self._paths_of_clips(old) ^ self._paths_of_clips(new))
        self._journal.on_undo(owner, _give_actions, old)
        _give_actions(owner, new)

    def drop_old_animation(self) -> None:
        """Removes the old tracks and lets go of the old actions. This cannot be undone."""
        for owner in self._owners:
            animation = not_none(owner.animation_data)
            for track in [track for track in animation.nla_tracks if track.name == RETIRED_TRACK]:
                animation.nla_tracks.remove(track)
            if not (animation.action or animation.nla_tracks or animation.drivers):
                owner.animation_data_clear()
        for action in self._held:
            action.use_fake_user = False

    def name_remaining_data(self) -> None:
        """Gives their names back to the old objects and actions that the artist's data has kept in use."""
        for data in self._renamed:
            if not is_removed(data):
                data.rename(data.name.removeprefix(_RETIRED_PREFIX))

    def _erase_animation(
        self, owner: Owner, original: Owner, idle: Action | None, paths: Iterable[str]
    ) -> None:
        strips, animation = strips_of(owner), owner.animation_data
        # A channel that is no longer animated would keep the value of the frame that was last shown.
        changed = self._paths_of_clips(strip.action for strip in strips) ^ self._paths_of_clips([idle])
        self._journal.reset_values(owner, original, (*paths, *changed))
        if not animation:
            self._journal.on_undo(owner, methodcaller("animation_data_clear"))
            return
        action, tracks = animation.action, animation.nla_tracks
        if action and not action.use_fake_user:  # Otherwise a purge of unused data would take it.
            self._journal.on_undo(action, setattr, "use_fake_user", False)
            action.use_fake_user = True
            self._held.append(action)
        self._journal.on_undo(
            owner, _restore_animation, action, tracks.keys(), [each.name for each in strips]
        )
        self._owners.append(owner)
        if action:
            animation.action = None
        for track in tracks:
            track.name, track.mute = RETIRED_TRACK, True
        # Blender numbers a new strip whose name any other has.
        for number, strip in enumerate(strips):
            strip.name = f"{_RETIRED_PREFIX}{number}"

    def _paths_of_clips(self, actions: Iterable[Action | None]) -> Set[str]:
        return self._paths_in(frozenset(action for action in set(actions) if action and clip_mark(action)))


def _animated_paths(actions: frozenset[Action]) -> frozenset[str]:
    return frozenset(curve.data_path for action in actions for curve in action_curves(action))


def _give_actions(owner: Owner, actions: list[Action | None]) -> None:
    for strip, action in zip(strips_of(owner), actions, strict=False):
        if action and strip.action != action:
            versions.assign_action(strip, action)


def _restore_animation(owner: Owner, action: Action | None, tracks: list[str], strips: list[str]) -> None:
    """Removes an owner's new tracks, and brings back its old action and its old tracks, with these names."""
    animation = owner.animation_data_create()
    for track in list(animation.nla_tracks)[len(tracks) :]:
        animation.nla_tracks.remove(track)
    for track, name in zip(animation.nla_tracks, tracks, strict=False):
        track.name, track.mute = name, False
    for strip, name in zip(strips_of(owner), strips, strict=False):
        strip.name = name
    if action:
        versions.assign_action(animation, action)
    elif animation.action:
        animation.action = None
