"""The size of a character's body, as the keys of its table in a scene file."""

from ...sim_core.rigs.girth import body_size
from ...sim_core.scene.text import Document
from .study import Study

_LEAST = 0.002  # metres


def body_table(found: Study, metres: float) -> Document:
    """Measures it in its idle and its walk, a quadruped in its run too, or else in the clips that it has."""
    figure, anatomy = found.stand.figure, found.stand.anatomy
    gaits = ("IDLE", "WALK") if len(anatomy.legs) == 2 else ("IDLE", "WALK", "RUN")
    by_role = [(clip.draft.clip.role, clip.poses) for clip in found.clips.values()]
    clips = [poses for role, poses in by_role if role in gaits] or [poses for _, poses in by_role]
    size = body_size(figure, anatomy, clips or [found.pose[None]])
    return {key: max(round(length * metres, 3), _LEAST) for key, length in size._asdict().items()}
