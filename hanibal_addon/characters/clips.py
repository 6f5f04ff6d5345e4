"""Which actions a rig can play, and which of them stand, walk and run."""

import re
from typing import Any, NamedTuple

import bpy

from ...sim_core.brains.checks import missing_clip
from ...sim_core.errors import Problem, suggestion
from ...sim_core.scene.table import same_spelling
from .. import compat
from ..bake_mark import is_baked
from ..brain_editor.kept_clips import names_of
from ..properties.access import settings_of
from .parts import parts_of, rig_among

_GAIT_WORDS = {
    "idle": ("idle", "idling", "stand", "standing", "survey"),
    "walk": ("walk", "walking"),
    "run": ("run", "running", "jog", "jogging", "gallop"),
}
_BONE_PATH = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"\]')


class ClipSource(NamedTuple):
    action: bpy.types.Action
    slot: Any
    first: float
    last: float


def source_for(action: Any, rig: Any) -> ClipSource | None:
    """With the slot that moves the rig; None where most of the bones that it keys are not the rig's."""
    bones = {bpy.utils.escape_identifier(bone.name) for bone in rig.data.bones}
    best, most = None, 0
    for slot, curves in compat.curves_by_slot(action):
        keyed = {found[1] for curve in curves if (found := _BONE_PATH.match(curve.data_path))}
        if len(keyed & bones) > max(most, len(keyed) // 2):
            first, last = action.frame_range
            # A single pose is held for a frame.
            best, most = (
                ClipSource(action, slot, first, last if last > first else first + 1),
                len(keyed & bones),
            )
    return best


def clips_of(rig: Any) -> list[bpy.types.Action]:
    return [action for action in bpy.data.actions if not is_baked(action) and source_for(action, rig)]


def guess_gaits(rig: Any) -> dict[str, bpy.types.Action | None]:
    """By name. The plainest wins: "Walking_A" over "Walking_Backwards", "Idle" over "Sit_Chair_Idle"."""
    clips = clips_of(rig)
    own = _own_clips(rig)
    guesses = {}
    for gait, words in _GAIT_WORDS.items():
        named = [action for action in clips if set(words) & set(_words_in(action.name))]
        guesses[gait] = min(
            named, key=lambda action: (action not in own, len("".join(_words_in(action.name)))), default=None
        )
    return guesses


def clip_named(name: str, rig: Any, gaits: list[bpy.types.Action]) -> bpy.types.Action | None:
    """A second character's "Wave" is imported as "Wave.001"; one brain's "Wave" means each rig's own."""
    own = _own_clips(rig) | set(gaits)
    named = [action for action in bpy.data.actions if name in names_of(action) and source_for(action, rig)]
    return min(named, key=lambda action: (action not in own, action.name != name), default=None)


def state_clips_of(character: Any) -> dict[str, bpy.types.Action]:
    rows = settings_of(character).character.state_clips
    return {same_spelling(row.name): row.action for row in rows if row.name and row.action}


def missing_clip_problem(character: Any, clip: str, brain: str, state: str) -> Problem | None:
    """A character with no rig is a still, whatever its brain would have it play."""
    rig = rig_among(parts_of(character))
    if rig is None or clip_named(clip, rig, []):
        return None
    return missing_clip(
        brain, state, character.name, clip, suggestion(clip, [each.name for each in clips_of(rig)])
    )


def _own_clips(rig: Any) -> set[Any]:
    """Two imports of one skeleton fit each other's clips, so those that a rig refers to come first."""
    data = rig.animation_data
    return (
        {data.action, *(strip.action for track in data.nla_tracks for strip in track.strips)}
        if data
        else set()
    )


def _words_in(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
