"""Measures a character's body, and gives a Height to one that was modelled in the wrong unit."""

from bpy.types import Object, Scene

from ...sim_core.animation.analysis.body_size import measure_body_size
from ...sim_core.animation.analysis.plausible_size import likely_height
from ...sim_core.scene_file.common.text import Document
from ..blender.units import metres_per_unit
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
    size = measure_body_size(analysis.stand.rig, analysis.stand.anatomy, clips)
    return {key: max(round(length * metres, 3), _MIN_LENGTH) for key, length in size._asdict().items()}


def store_body_size(settings: HanibalCharacter, description: Document) -> None:
    """Stores a character's size for the sidebar and overlays, which cannot wait for it to be measured."""
    settings.body = [description[key] for key in _STORED_KEYS]


def stored_body_size(character: Object, metres: float) -> Document:
    """Returns the size that was stored, at the character's present Height. It is empty if none was."""
    settings = settings_of(character).character
    if not (height := settings.body[0]):
        return {}
    scale = settings.height * metres / height or 1
    stored = zip(_STORED_KEYS, settings.body, strict=True)
    return {key: max(round(length * scale, 4), _MIN_LENGTH) for key, length in stored}


def guess_height(settings: HanibalCharacter, analysis: CharacterAnalysis, metres: float) -> bool:
    """Sets the Height of a character that has none, if no creature is of its size. Returns whether it did."""
    rig, anatomy = analysis.stand.rig, analysis.stand.anatomy
    height = None if settings.height else likely_height(rig, anatomy, analysis.idle_pose, metres)
    if height:
        settings.height = settings.guessed_height = height / metres
        settings.modelled_height = rig.height
    return bool(height)


def is_height_guessed(settings: HanibalCharacter) -> bool:
    """Whether the character's height is still the guessed one, and not one that the artist typed."""
    return bool(settings.height and settings.height == settings.guessed_height)


def size_notes(settings: HanibalCharacter, scene: Scene) -> list[str]:
    """Returns a note on the guessed Height, or none once the artist has changed it."""
    if not is_height_guessed(settings):
        return []
    was, now = (each * metres_per_unit(scene) for each in (settings.modelled_height, settings.height))
    note = f"It is {was:.4g} m tall, so its Height was set to {now:.3g} m."
    return [f"{note} A Height of 0 keeps it as modelled."]
