"""The size of a character's body, as the keys of its table in a scene file."""

from bpy.types import Object

from ...sim_core.animation.analysis.body_size import body_size
from ...sim_core.scene_file.common.text import Document
from ..properties.access import settings_of
from ..properties.character import HanibalCharacter
from .analysis import CharacterAnalysis

_MIN_LENGTH = 0.002  # metres
_STORED_KEYS = ("height", "width", "front", "back")


def body_table(analysis: CharacterAnalysis, metres: float) -> Document:
    """Returns the body's size in metres, measured in its idle and walk, or other gaits, or its pose."""
    by_role = [(clip.draft.clip.role, clip.poses) for clip in analysis.clips.values()]
    clips = [poses for role, poses in by_role if role in ("IDLE", "WALK")]
    clips = clips or [poses for role, poses in by_role if role != "NONE"] or [analysis.pose[None]]
    size = body_size(analysis.stand.figure, analysis.stand.anatomy, clips)
    return {key: max(round(length * metres, 3), _MIN_LENGTH) for key, length in size._asdict().items()}


def store_body_size(settings: HanibalCharacter, description: Document) -> None:
    """Stores a character's size for the sidebar and overlays, which cannot wait for it to be measured."""
    settings.body = [description[key] for key in _STORED_KEYS]


def last_measured(character: Object, metres: float) -> Document:
    """Returns the size that was stored, at the character's present Height. It is empty if none was."""
    settings = settings_of(character).character
    if not (height := settings.body[0]):
        return {}
    scale = settings.height * metres / height or 1
    return {
        key: max(round(length * scale, 4), _MIN_LENGTH)
        for key, length in zip(_STORED_KEYS, settings.body, strict=True)
    }
