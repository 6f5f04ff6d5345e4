"""Finds the clips with which a character plays what places, alarms and notes impose on its agents."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from bpy.types import Object

from ...sim_core.animation.playback.imposed import USUAL_ONCE
from ...sim_core.animation.retargeting.library import library_index
from ...sim_core.scene.actions.imposed_clips import GET_UP, SEATED, SIT_DOWN
from ..properties.character import HanibalClip
from .clips import (
    ALIAS_WORDS,
    LOOP_WORDS,
    ClipSettings,
    clip_named,
    has_word,
    is_still,
    lent_clip,
    may_use_library,
    own_rows,
    read_clip_row,
    state_clip_weights,
    words_in,
)

# What a clip's name may add to that of its loop, to be its way in or out.
_WAY_WORDS = {
    "lead_in": ("in", "enter", "start", "begin", "down"),
    "lead_out": ("out", "exit", "end", "stop", "up", "stand up", "get up"),
}
_SEAT_WAYS = {"lead_in": SIT_DOWN, "lead_out": GET_UP}
_CHAIR_WORDS = "chair bench seat stool"


@dataclass
class ImposedSet:
    """What a character needs for the clips that may be imposed on it."""

    clips: dict[str, ClipSettings] = field(default_factory=dict)
    leads: dict[str, dict[str, str]] = field(default_factory=dict)  # by clip: its "lead_in" and "lead_out"
    seated: str = ""  # the loop by which it is fitted to seats, if it may sit

    def added_to(self, others: Sequence[ClipSettings]) -> list[ClipSettings]:
        """Returns other clips along with these, which take the place of any of their names but a gait."""
        clips = {clip.name: clip for clip in others}
        return list(
            (clips | self.clips | {clip.name: clip for clip in others if clip.role != "NONE"}).values()
        )


def imposed_set(character: Object, names: Collection[str]) -> ImposedSet:
    """Returns a character's clips for these names, with their ways in and out. It may lack some."""
    found, table = ImposedSet(), state_clip_weights(character)
    for name in () if is_still(character) else sorted(names):
        if name in table:
            clips = [clip_named(each, character) for each in table[name]]
        else:
            clips = [_seated_clip(character) if name == SEATED else clip_named(name, character)]
        for clip in filter(None, clips):
            found.clips[clip.name] = _on_a_seat(clip) if name == SEATED else replace(clip, role="NONE")
            found.seated = found.seated or clip.name * (name == SEATED)
            # Over a seat's own loop, no clip sits down again.
            is_over_seat = name != SEATED and SEATED in names and _built_in_way(clip, "lead_in") == SIT_DOWN
            for key in () if is_over_seat else _WAY_WORDS:
                if lead := _way_of(character, clip, key, is_seated=name == SEATED):
                    lead = _on_a_seat(lead) if name == SEATED else lead
                    found.clips[lead.name] = replace(lead, role="NONE", play="ONCE")
                    found.leads.setdefault(clip.name, {})[key] = lead.name
    return found


def imposed_seconds(character: Object, name: str, fps: float) -> tuple[float, float]:
    """Returns the most seconds that a character takes for an imposed clip in all, and for its way out."""
    found = imposed_set(character, [name])

    def seconds(each: str) -> float:
        clip = found.clips[each]
        if clip.library_clip:
            return library_index()[clip.library_clip].seconds
        first, last = clip.frames or clip.action.frame_range[:]
        return (last - first) / (clip.fps or fps)

    wholes = (sum(map(seconds, [each, *found.leads.get(each, {}).values()])) for each in found.clips)
    ways_out = (seconds(leads["lead_out"]) for leads in found.leads.values() if "lead_out" in leads)
    return max(wholes, default=USUAL_ONCE), max(ways_out, default=0.0)


def _on_a_seat(clip: ClipSettings) -> ClipSettings:
    """Returns a clip's settings with no root motion, since the seat decides where its agent is."""
    return replace(clip, role="NONE", motion="TIME")


def _seated_clip(character: Object) -> ClipSettings | None:
    """Returns a character's own loop for a chair, or else the built-in one. A "Sit" may be on the floor."""
    filler = {*f"{ALIAS_WORDS['sit']} {LOOP_WORDS} {_CHAIR_WORDS}".split()}
    rows = [row for row in own_rows(character) if row.action and has_word(row.name, ALIAS_WORDS["sit"])]
    loops = [row for row in rows if has_word(row.name, LOOP_WORDS) and _words(row.name) <= filler]
    if row := max(loops, key=lambda row: has_word(row.name, _CHAIR_WORDS), default=None):
        return read_clip_row(row, SEATED)
    return lent_clip(SEATED, SEATED) if may_use_library(character) else None


def _way_of(character: Object, clip: ClipSettings, key: str, *, is_seated: bool) -> ClipSettings | None:
    """Returns a loop's way in or out: from State Clips, or the character's own, or a built-in one."""
    built_in = _built_in_way(clip, key) or _SEAT_WAYS[key] * is_seated
    if chosen := state_clip_weights(character).get(built_in):
        return clip_named(max(chosen, key=chosen.__getitem__), character)
    if row := _own_way(character, clip, key):
        return read_clip_row(row)
    if not (built_in and may_use_library(character)):
        return None
    # Its own clip of that name belongs to another loop, as a "Get Up" from the floor does.
    name = built_in
    while (taken := clip_named(name, character)) and taken.library_clip != built_in:
        name += "+"
    return taken or lent_clip(name, built_in)


def _built_in_way(clip: ClipSettings, key: str) -> str:
    return str(getattr(library_index()[clip.library_clip], key)) if clip.library_clip else ""


def _own_way(character: Object, clip: ClipSettings, key: str) -> HanibalClip | None:
    """Returns the row that is named like an own loop's way in or out, as "Sitting_Enter" is."""
    rows = [row for row in own_rows(character) if row.action] if clip.action else []
    stems = [_words(row.name) - {*LOOP_WORDS.split()} for row in rows if row.action == clip.action]
    wanted = [{*stem, *words.split()} for stem in stems for words in _WAY_WORDS[key]]
    return next((row for row in rows if row.action != clip.action and _words(row.name) in wanted), None)


def _words(name: str) -> set[str]:
    """Returns a name's words, without the rig's name that an importer puts before them."""
    return set(words_in(name.rpartition("|")[2]))
