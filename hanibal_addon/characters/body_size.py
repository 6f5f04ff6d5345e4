"""The size of a character's body, as the keys of its table in a scene file."""

from ...sim_core.rigs.girth import body_size
from ...sim_core.scene.text import Document
from .study import Study

_LEAST = 0.002  # metres


def body_table(found: Study, metres: float) -> Document:
    """Measures it in its idle and its walk, or else in its other gaits, or else as it is posed."""
    by_role = [(clip.draft.clip.role, clip.poses) for clip in found.clips.values()]
    clips = [poses for role, poses in by_role if role in ("IDLE", "WALK")]
    clips = clips or [poses for role, poses in by_role if role != "NONE"] or [found.pose[None]]
    size = body_size(found.stand.figure, found.stand.anatomy, clips)
    return {key: max(round(length * metres, 3), _LEAST) for key, length in size._asdict().items()}
