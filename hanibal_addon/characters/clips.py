"""Which clips a character has, and what their names say."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

import bpy
from bpy.types import Action, Object

from ...sim_core.animation.retargeting.library import library_index
from ...sim_core.animation.retargeting.library_motion import library_clip_for, library_clip_named
from ...sim_core.base.errors import HanibalError, Problem, suggest_name
from ...sim_core.brains.state_machine.checks import missing_clip
from ...sim_core.scene.actions.pairs import READY
from ...sim_core.scene.character import FOOTWORK_ROLES
from ...sim_core.scene_file.common.table import normalize_name
from ..blender.bake_marks import is_baked
from ..blender.units import without_float_noise
from ..brain_editor.kept_clips import clip_names_of
from ..properties.access import settings_of
from ..properties.character import BORROWED_MARK, HanibalClip
from ..properties.character_parts import is_vehicle, main_armature, parts_of
from .body_mapping import is_humanoid_character
from .posing.curve_mapping import action_owners, actions_used_by, donor_of, map_curves

ROLE_WORDS = {
    "IDLE": "idle idling stand standing survey",
    "WALK": "walk walking",
    "RUN": "run running jog jogging gallop sprint",
    "FLAP": "fly flying flap flapping swim swimming",
    "GLIDE": "glide gliding soar soaring coast coasting",
}
ALOFT_ROLES = ("FLAP", "GLIDE")
LIBRARY_ROLES = ("IDLE", "WALK", "RUN")
ALIAS_WORDS = {
    "sit": "sit sitting seated",
    "wave": "wave waving",
    "cheer": "cheer cheering victory",
    "clap": "clap clapping applause",
    "dance": "dance dancing",
    "jump": "jump jumping",
    "attack": "attack punch",
    "hit": "hit hurt",
    "ready": "ready guard combat fight fighting melee sword",
    "dodge": "dodge dodging roll",
    "die": "die dying death",
    "fly": "fly flying flap",
    "swim": "swim swimming",
}
_OTHER_GAITS = "trot canter sneak sneaking crawl crawling march limp strafe"
_GAIT_WORDS = f"{ROLE_WORDS['WALK']} {ROLE_WORDS['RUN']} {_OTHER_GAITS}"
_LESSER_WORDS = {"pose", "block", "start", "land", "down", "up", "enter", "exit", "idle"}
LOOP_WORDS = "idle idling loop cycle"


@dataclass(frozen=True)
class ClipSettings:
    """The settings of a row in a character's list, which an action without a row has by default."""

    name: str
    action: Action
    donor: Object | None  # the rig that the action was made for, if that is another
    role: str = "NONE"
    weight: float = 1.0
    play: str = "AUTO"
    motion: str = "AUTO"
    frames: tuple[float, float] | None = None
    fps: float = 0.0
    speed: float = 0.0
    turn: float = 0.0
    contacts: dict[str, str] = field(default_factory=dict)
    library_clip: str = ""  # the built-in clip that it plays. Then it has no action.
    is_borrowed: bool = False  # it was retargeted, and so already stands and faces as it should
    footwork: str = ""  # one of `FOOTWORK_ROLES`, if it is to be played as that. Its `role` is then "NONE".
    contact_frame: float | None = None  # these three correct its contact
    reach: float = 0.0
    limb: str = ""


def read_clip_row(row: HanibalClip, name: str | None = None) -> ClipSettings:
    """Returns the settings in a row of a character's clip list, or as a brain plays it under a `name`."""
    is_footwork = row.role.lower() in FOOTWORK_ROLES
    clip = ClipSettings(
        name=name or normalize_name(row.name),
        action=cast(Action, row.action),
        donor=row.donor,
        role="NONE" if is_footwork else row.role,
        footwork=row.role.lower() if is_footwork and name is None else "",
        play=row.play,
        motion=row.motion,
        frames=(row.first, row.last) if row.use_range else None,
        contacts={contact.name: contact.frames for contact in row.contacts if contact.frames.strip()},
        weight=without_float_noise(row.weight),
        fps=without_float_noise(row.fps),
        speed=without_float_noise(row.speed),
        turn=without_float_noise(row.turn),
        contact_frame=without_float_noise(row.contact_frame) if row.use_contact_frame else None,
        reach=without_float_noise(row.reach),
        limb="" if row.limb == "AUTO" else row.limb.lower().replace("_", " "),
    )
    if row.action:
        return replace(clip, is_borrowed=bool(row.action.get(BORROWED_MARK)))
    if not (found := library_clip_named(row.library_clip)):
        hint = suggest_name(row.library_clip, library_index())
        where = f'Character "{row.id_data.name}", clip "{row.name}"'
        raise HanibalError(f'{where}: there is no built-in clip "{row.library_clip}". {hint}')
    return _playing_library_clip(clip, found)


def _playing_library_clip(clip: ClipSettings, name: str) -> ClipSettings:
    """Returns settings that play a built-in clip, as the library says wherever they leave that open."""
    built_in = library_index()[name]
    play = clip.play if clip.play != "AUTO" else built_in.play if clip.role == "NONE" else "LOOP"
    motion = built_in.motion if clip.motion == "AUTO" else clip.motion
    return replace(clip, library_clip=name, is_borrowed=True, play=play, motion=motion)


def lent_clip(name: str, library_clip: str, role: str = "NONE") -> ClipSettings:
    """Returns the settings that play a built-in clip under this name."""
    return _playing_library_clip(ClipSettings(name, cast(Action, None), None, role), library_clip)


def first_with_role(clips: Sequence[ClipSettings], *roles: str) -> ClipSettings | None:
    """Returns the first clip with the first of these roles that any has."""
    return next((clip for role in roles for clip in clips if clip.role == role), None)


def own_rows(character: Object) -> list[HanibalClip]:
    """Returns the rows of a character's clip list that have a name and a clip, but not the automatic ones."""
    rows = settings_of(character).character.clips
    return [row for row in rows if row.name and (row.action or row.library_clip) and not row.is_automatic]


def clip_rows(character: Object) -> list[HanibalClip]:
    """Returns a character's own rows, and then those automatic ones whose name and role they leave free."""
    settings, own = settings_of(character).character, own_rows(character)
    roles, names = {row.role for row in own} - {"NONE"}, {row.name for row in own}
    lent = [row for row in settings.clips if row.is_automatic and row.name and settings.use_library]
    return own + [row for row in lent if row.role not in roles and row.name not in names]


def clip_named(name: str, character: Object) -> ClipSettings | None:
    """Returns the clip that a brain means by a name, or None. A built-in one comes last.

    A second character's "Wave" is imported as "Wave.001"; one brain's "Wave" means each one's own.
    """
    rows = own_rows(character)
    for fits in (
        lambda row: normalize_name(row.name) == name,
        lambda row: row.action and name in clip_names_of(row.action),
        lambda row: name.casefold() in _folded_names(row),
    ):
        if row := next(filter(fits, rows), None):
            return read_clip_row(row, name)
    parts = parts_of(character)
    named = fitting_actions(parts, (action for action in bpy.data.actions if name in clip_names_of(action)))
    if named:
        return ClipSettings(
            name, named[0], donor_of(named[0], parts), is_borrowed=bool(named[0].get(BORROWED_MARK))
        )
    # One who has no guard, and cannot borrow one, stands as it always does.
    idles = (read_clip_row(row, name) for row in rows if name == READY and row.role == "IDLE")
    return _stand_in_for(name, character) or next(idles, None)


def _stand_in_for(name: str, character: Object) -> ClipSettings | None:
    """Returns the built-in clip of this name for a humanoid, unless it has its own by another name."""
    found, rows = library_clip_named(name), clip_rows(character)
    listed = next((row for row in rows if normalize_name(row.name) == name), None)
    if not (listed or (found and may_use_library(character))):
        return None
    meant = {each.casefold() for each in (found, *library_index()[found].aliases)} if found else set()
    for row in own_rows(character):
        if meant & _folded_names(row) or (read_clip_row(row).role == name.upper() != "NONE"):
            return read_clip_row(row, name)
    return read_clip_row(listed) if listed else lent_clip(name, found or "")


def _folded_names(row: HanibalClip) -> set[str]:
    return {normalize_name(text).casefold() for text in (row.name, row.alias)}


def may_use_library(character: Object) -> bool:
    return settings_of(character).character.use_library and is_humanoid_character(character)


def fitting_actions(parts: Sequence[Object], candidates: Iterable[Action]) -> list[Action]:
    """Returns the actions that fit a character, its own first, and only one for each clip."""
    used_actions, found, covered = actions_of_parts(parts), [], set()
    for action in sorted(candidates, key=lambda action: action not in used_actions):
        # A borrowed action is for one rig's proportions, however many have those bones.
        is_unfit = is_baked(action) or (action.get(BORROWED_MARK) and action not in used_actions)
        if action not in covered and not is_unfit and (curve_map := map_curves(action, parts)):
            found.append(action)
            covered |= {curves[0].id_data for curves in curve_map.values()}
    return found


def actions_of_parts(parts: Sequence[Object]) -> set[Action]:
    """Returns the actions that a character's parts and shape keys play, or hold in their NLA."""
    return {action for owner in action_owners(parts).values() for action in actions_used_by(owner)}


def clips_to_bake(character: Object, names: set[str], *, goes_aloft: bool) -> list[ClipSettings]:
    """Returns the clips that have a role, those with these names, and those that State Clips name."""
    rows = clip_rows(character)
    listed = list(map(read_clip_row, rows))
    clips = {clip.name: clip for clip in listed if clip.role != "NONE" and clip.weight}
    if not any(clip.role != "NONE" for clip in listed) and may_use_library(character):
        clips = {
            name: lent_clip(name, name, role) for role in LIBRARY_ROLES for name in [library_clip_for(role)]
        }
    on_foot = {name: clip for name, clip in clips.items() if clip.role not in ALOFT_ROLES}
    clips = clips if goes_aloft else on_foot or clips
    missing = names.union(*state_clip_weights(character).values()) - clips.keys()
    for name in () if is_still(character) else sorted(missing):
        clip = clip_named(name, character)
        if clip is None:
            hint = suggest_name(name, (row.name for row in rows), most=None)
            raise HanibalError(f'Character "{character.name}", State Clips: it has no clip "{name}". {hint}')
        clips[name] = replace(clip, role="NONE")
    for clip in listed if clips and settings_of(character).character.use_foot_lock else ():
        if clip.footwork and clip.weight:
            # A state may play the same action whole, and facing another way.
            name = clip.name
            while name in clips:
                name += "+"
            clips[name] = replace(clip, name=name)
    return list(clips.values())


def state_clip_weights(character: Object) -> dict[str, dict[str, float]]:
    """Returns each state's clips with their weights, from the character's State Clips."""
    table: dict[str, dict[str, float]] = {}
    for row in settings_of(character).character.state_clips:
        if row.name and row.clip:
            weights, clip = table.setdefault(normalize_name(row.name), {}), normalize_name(row.clip)
            weights[clip] = weights.get(clip, 0) + without_float_noise(row.weight)
    return table


def is_still(character: Object) -> bool:
    """Tells whether a character is a vehicle, or has no clips and no rig. It then plays nothing."""
    return is_vehicle(character) or (not clip_rows(character) and main_armature(parts_of(character)) is None)


def missing_clip_problem(character: Object, clip: str, brain: str, state: str) -> Problem | None:
    """Returns the problem to report if an animated character lacks the clip that a state plays."""
    if clip_named(clip, character) or is_still(character):
        return None
    known = [row.name for row in clip_rows(character)]
    hint, settings = suggest_name(clip, known, most=None), settings_of(character).character
    if settings.use_library and settings.slot_fault and library_clip_named(clip):
        hint += f" It could play the built-in one, but {settings.slot_fault}"
        hint += " Give that state one of its own under State Clips."
    return missing_clip(brain, state, character.name, clip, hint)


def has_word(name: str, words: str) -> bool:
    """Tells whether a name such as "FastWalk_01" has any of these space-separated words."""
    return not set(words.split()).isdisjoint(words_in(name))


def is_gait_name(name: str) -> bool:
    """Tells whether a name is a gait's, as "Walk" and "Sneak" are, and "Running Man Dance" is not."""
    return has_word(name, _GAIT_WORDS) and not has_word(name, ALIAS_WORDS["dance"])


def best_named(rows: Sequence[HanibalClip], words: str, used_actions: set[Action]) -> HanibalClip | None:
    """Returns the row whose name best matches these words: "Walking_A" before "Walking_Backwards"."""
    ranked = words.split()
    lesser = _LESSER_WORDS - ({"idle"} if ranked[0] in ("idle", "sit") else set())

    def rank(row: HanibalClip) -> tuple[bool, bool, int, int]:
        found = words_in(row.name)
        # A word that merely may mean the same, such as "standing", comes last.
        sureness = min(ranked.index(word) for word in found if word in ranked) // 2
        return row.action not in used_actions, not lesser.isdisjoint(found), sureness, len("".join(found))

    return min((row for row in rows if has_word(row.name, words)), key=rank, default=None)


def words_in(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
