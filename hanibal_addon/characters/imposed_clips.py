"""Finds the clips with which a character plays what places, alarms and notes impose on its agents."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from bpy.types import Object

from ...sim_core.animation.retargeting.library import library_index
from .clips import ClipSettings, clip_named, is_still, state_clip_weights

_KEYS = ("lead_in", "lead_out")


@dataclass
class ImposedSet:
    """What a character needs for the clips that may be imposed on it."""

    clips: dict[str, ClipSettings] = field(default_factory=dict)
    leads: dict[str, dict[str, str]] = field(default_factory=dict)  # by clip: its "lead_in" and "lead_out"


def imposed_set(character: Object, names: Collection[str]) -> ImposedSet:
    """Returns a character's clips for these names, with their ways in and out. It may lack some."""
    found, table = ImposedSet(), state_clip_weights(character)
    for name in () if is_still(character) else sorted(names):
        for clip in filter(None, (clip_named(each, character) for each in table.get(name, [name]))):
            found.clips[clip.name] = replace(clip, role="NONE")
            for key in _KEYS if clip.library_clip else ():
                way = getattr(library_index()[clip.library_clip], key)
                if way and (lead := clip_named(way, character)):
                    found.clips[lead.name] = replace(lead, role="NONE", play="ONCE")
                    found.leads.setdefault(clip.name, {})[key] = lead.name
    return found
