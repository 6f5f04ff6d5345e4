"""Which clips a character has, and what their names say."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import bpy

from ...sim_core.base.errors import Problem, suggestion
from ...sim_core.brains.state_machine.checks import missing_clip
from ...sim_core.scene_file.common.table import same_spelling
from ..blender.bake_mark import is_baked
from ..blender.units import as_typed
from ..brain_editor.kept_clips import names_of
from ..properties.access import settings_of
from ..properties.sources import parts_of, rig_among
from .posing.curve_mapping import Player, actions_used_by, donor_of, tracks_of

ROLE_WORDS = {
    "IDLE": "idle idling stand standing survey",
    "WALK": "walk walking",
    "RUN": "run running jog jogging gallop sprint",
    "FLAP": "fly flying flap flapping swim swimming",
    "GLIDE": "glide gliding soar soaring coast coasting",
}
ALOFT_ROLES = ("FLAP", "GLIDE")
ALIAS_WORDS = {
    "sit": "sit sitting seated",
    "wave": "wave waving",
    "cheer": "cheer cheering victory",
    "clap": "clap clapping applause",
    "dance": "dance dancing",
    "jump": "jump jumping",
    "attack": "attack punch",
    "hit": "hit hurt",
    "dodge": "dodge dodging roll",
    "die": "die dying death",
    "fly": "fly flying flap",
    "swim": "swim swimming",
}
_GAIT_WORDS = (
    f"{ROLE_WORDS['WALK']} {ROLE_WORDS['RUN']} trot canter sneak sneaking crawl crawling march limp strafe"
)
_LESSER_WORDS = {"pose", "block", "start", "land", "down", "up", "idle"}
LOOP_WORDS = "idle idling loop cycle"


@dataclass(frozen=True)
class Clip:
    """The settings of a row in a character's list, which an action without a row has by default."""

    name: str
    action: Any
    donor: Any
    role: str = "NONE"
    weight: float = 1.0
    play: str = "AUTO"
    motion: str = "AUTO"
    frames: tuple[float, float] | None = None
    fps: float = 0.0
    speed: float = 0.0
    turn: float = 0.0
    contacts: dict[str, str] = field(default_factory=dict)


def clip_in(row: Any, name: str | None = None) -> Clip:
    return Clip(
        name=name or same_spelling(row.name),
        action=row.action,
        donor=row.donor,
        role=row.role,
        play=row.play,
        motion=row.motion,
        frames=(row.first, row.last) if row.use_range else None,
        contacts={contact.name: contact.frames for contact in row.contacts if contact.frames.strip()},
        **{key: as_typed(getattr(row, key)) for key in ("weight", "fps", "speed", "turn")},
    )


def first_with(clips: Sequence[Clip], *roles: str) -> Clip | None:
    """Returns the first clip with the first of these roles that any has."""
    return next((clip for role in roles for clip in clips if clip.role == role), None)


def rows_of(character: Any) -> list[Any]:
    return [row for row in settings_of(character).character.clips if row.action and row.name]


def clip_named(name: str, character: Any) -> Clip | None:
    """A second character's "Wave" is imported as "Wave.001"; one brain's "Wave" means each one's own."""
    rows = rows_of(character)
    for fits in (
        lambda row: same_spelling(row.name) == name,
        lambda row: name in names_of(row.action),
        lambda row: (
            name.casefold() in (same_spelling(row.name).casefold(), same_spelling(row.alias).casefold())
        ),
    ):
        if row := next(filter(fits, rows), None):
            return clip_in(row, name)
    parts = parts_of(character)
    named = actions_for(parts, (action for action in bpy.data.actions if name in names_of(action)))
    return Clip(name, named[0], donor_of(named[0], parts)) if named else None


def actions_for(parts: Sequence[Any], among: Iterable[Any]) -> list[Any]:
    """Those that fit, its own first. Of several that make up one clip, the first stands for all."""
    own, found, covered = own_actions(parts), [], set()
    for action in sorted(among, key=lambda action: action not in own):
        if action not in covered and not is_baked(action) and (tracks := tracks_of(action, parts)):
            found.append(action)
            covered |= {curves[0].id_data for curves in tracks.values()}
    return found


def own_actions(parts: Sequence[Any]) -> set[Any]:
    owners = (
        Player(part, is_shapes).among(parts) for part in range(len(parts)) for is_shapes in (False, True)
    )
    return {action for owner in owners if owner for action in actions_used_by(owner)}


def state_table(character: Any) -> dict[str, dict[str, float]]:
    """Each state's clips, with their weights."""
    table: dict[str, dict[str, float]] = {}
    for row in settings_of(character).character.state_clips:
        if row.name and row.clip:
            weights, clip = table.setdefault(same_spelling(row.name), {}), same_spelling(row.clip)
            weights[clip] = weights.get(clip, 0) + as_typed(row.weight)
    return table


def is_still(character: Any) -> bool:
    """Then it plays nothing, whatever its brain would have it play."""
    return not rows_of(character) and rig_among(parts_of(character)) is None


def missing_clip_problem(character: Any, clip: str, brain: str, state: str) -> Problem | None:
    if clip_named(clip, character) or is_still(character):
        return None
    known = [row.name for row in rows_of(character)]
    return missing_clip(brain, state, character.name, clip, suggestion(clip, known, most=None))


def has_word(name: str, words: str) -> bool:
    return not set(words.split()).isdisjoint(_words_in(name))


def names_a_gait(name: str) -> bool:
    """Whether a name such as "Walk" or "Sneak" says so. "Running Man Dance" does not."""
    return has_word(name, _GAIT_WORDS) and not has_word(name, ALIAS_WORDS["dance"])


def plainest(rows: Sequence[Any], words: str, own: set[Any]) -> Any:
    """Of those with such a word: "Walking_A" rather than "Walking_Backwards"."""
    ranked = words.split()
    lesser = _LESSER_WORDS - ({"idle"} if ranked[0] in ("idle", "sit") else set())

    def rank(row: Any) -> tuple[bool, bool, int, int]:
        found = _words_in(row.name)
        # A word that merely may mean it, such as "standing", comes last.
        sureness = min(ranked.index(word) for word in found if word in ranked) // 2
        return row.action not in own, not lesser.isdisjoint(found), sureness, len("".join(found))

    return min((row for row in rows if has_word(row.name, words)), key=rank, default=None)


def _words_in(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
