"""Gives clips the roles of back steps, side steps, starts, stops and turns."""

from collections.abc import Collection

from bpy.types import Object

from .analysis import CharacterAnalysis
from .clips import ALIAS_WORDS, has_word, own_rows, read_clip_row

_CONFIRMING_WORDS = {
    "back_step": "back backward backwards bwd reverse",
    "side_step": "strafe strafing side sidestep sideways left right",
    "start": "start starting begin",
    "stop": "stop stopping halt end",
    "turn": "turn turning pivot",
}
# A clip with such a word in its name does more than step, however its feet move.
_OTHER_WORDS = (
    " ".join(ALIAS_WORDS.values()) + " kick melee sword aim aiming shoot block push carry crouch sneak limp"
)


def may_be_footwork(name: str) -> bool:
    """Tells whether a clip is worth measuring for its name alone."""
    return has_word(name, " ".join(_CONFIRMING_WORDS.values())) and not has_word(name, _OTHER_WORDS)


def guess_footwork_roles(
    character: Object, analysis: CharacterAnalysis, names: Collection[str]
) -> dict[str, str]:
    """Returns a role, by name, for those of these clips that move like footwork and have none."""
    roles = {}
    for row in own_rows(character):
        clip = analysis.clips.get(read_clip_row(row).name)
        if clip and row.name in names and row.role == "NONE" and not has_word(row.name, _OTHER_WORDS):
            role, is_plain = clip.draft.likeness
            if role and (is_plain or has_word(row.name, _CONFIRMING_WORDS[role])):
                roles[row.name] = role.upper()
    return roles
