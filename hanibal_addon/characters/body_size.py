"""The size of a character's body, as the keys of its table in a scene file."""

from typing import Any

from ...sim_core.animation.analysis.body_size import body_size
from ...sim_core.scene_file.common.text import Document
from ..properties.access import settings_of
from .analysis import Study

_LEAST = 0.002  # metres
_KEPT = ("height", "width", "front", "back")


def body_table(found: Study, metres: float) -> Document:
    """Measures it in its idle and its walk, or else in its other gaits, or else as it is posed."""
    by_role = [(clip.draft.clip.role, clip.poses) for clip in found.clips.values()]
    clips = [poses for role, poses in by_role if role in ("IDLE", "WALK")]
    clips = clips or [poses for role, poses in by_role if role != "NONE"] or [found.pose[None]]
    size = body_size(found.stand.figure, found.stand.anatomy, clips)
    return {key: max(round(length * metres, 3), _LEAST) for key, length in size._asdict().items()}


def keep_measures(settings: Any, description: Document) -> None:
    """Stores a character's size for the sidebar and the marks, which cannot wait for it to be measured."""
    settings.body = [description[key] for key in _KEPT]


def last_measured(character: Any, metres: float) -> Document:
    """Returns the size that was stored, at the character's present Height. It is empty if none was."""
    settings = settings_of(character).character
    if not (height := settings.body[0]):
        return {}
    scale = settings.height * metres / height or 1
    return {
        key: max(round(length * scale, 4), _LEAST) for key, length in zip(_KEPT, settings.body, strict=True)
    }
