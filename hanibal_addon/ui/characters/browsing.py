"""What the artist is looking at in Bone Slots and Clip Library. It is kept by the window, and never saved."""

from typing import Any, cast

import bpy
from bpy.types import Object

from ...blender import props
from ...blender.stubs import Context, PropertyGroup
from ...characters.clip_folder.adding import fits
from ...characters.clip_folder.catalogue import FoundClip, catalogue, printable, search_clips
from ...properties.access import settings_of


class HanibalFoundClip(PropertyGroup):
    origin = props.StringProperty(options={"HIDDEN"})


class HanibalBrowsing(PropertyGroup):
    slot = props.StringProperty(default="hips", options={"HIDDEN"})
    has_four_legs = props.BoolProperty("Four Legs", "Show the slots as a quadruped's")
    search = props.StringProperty(
        "Search", "Show only the clips with these words in their name or file", options={"TEXTEDIT_UPDATE"}
    )
    clips = props.CollectionProperty(HanibalFoundClip)
    active_clip = props.IntProperty("Clip", "The one to preview or add")


CLASSES = (HanibalFoundClip, HanibalBrowsing)

_listed: dict[tuple[object, ...], list[FoundClip]] = {}  # the last search and its results


def browsing(context: Context) -> HanibalBrowsing:
    return cast(HanibalBrowsing, cast(Any, context.window_manager).hanibal_browsing)


def listed_clips(context: Context, character: Object) -> list[FoundClip]:
    """Returns the clips that match the search and fit the character, and fills the list's rows with them."""
    state = browsing(context)
    key = catalogue(), state.search, settings_of(character).character.body_kind
    if key not in _listed or len(_listed[key]) != len(state.clips):
        chosen = [clip for clips in _listed.values() for clip in clips[state.active_clip :][:1]]
        is_same_search = any(state.search in old for old in _listed)
        _listed.clear()
        _listed[key] = clips = [clip for clip in search_clips(state.search) if fits(character, clip)]
        state.clips.clear()
        for clip in clips:
            row = state.clips.add()
            row.name, row.origin = clip.name, bpy.path.basename(printable(clip.file))
        kept = (clips.index(clip) for clip in chosen if is_same_search and clip in clips)
        state.active_clip = next(kept, 0)
    return _listed[key]


def chosen_clip(context: Context, character: Object) -> FoundClip | None:
    clips, index = listed_clips(context, character), browsing(context).active_clip
    return clips[index] if 0 <= index < len(clips) else None
