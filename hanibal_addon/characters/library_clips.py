"""Lends a humanoid the built-in clips that it lacks. They have no actions: each analysis retargets them."""

import math
from collections.abc import Sequence

from bpy.types import Object

from ...sim_core.animation.retargeting.library import library_index
from ...sim_core.animation.retargeting.library_motion import library_clip_for, library_motion
from ...sim_core.base.arrays import Floats
from ...sim_core.base.errors import HanibalError
from ..properties.access import may_rewrite, settings_of
from ..properties.character import HanibalClip
from .body_mapping import HUMANOID, QUADRUPED, BodyMapping
from .clip_reader import ClipReader
from .clips import LIBRARY_ROLES, ClipSettings, own_rows


def supply_library_clips(
    clips: Sequence[ClipSettings], mapping: BodyMapping, reader: ClipReader, fit: Floats
) -> None:
    """Retargets built-in clips for the reader. `fit` takes the copy to its agent, in metres."""
    shape = mapping.shape(fit)
    if mapping.report.kind == QUADRUPED:
        raise HanibalError(
            f'Character "{reader.name}" is a quadruped, and the built-in clip "{clips[0].library_clip}" is '
            "for humanoids. Under Clips, remove it, or borrow another quadruped's."
        )
    for clip in clips:
        motion, seconds = library_motion(clip.library_clip), library_index()[clip.library_clip].seconds
        if clip.motion == "DISTANCE":
            # Legs swing like pendulums, so short ones take quicker steps.
            seconds *= math.sqrt(shape.body.leg_length / motion.source.body.leg_length)
        reader.supply(clip, mapping.transforms(motion, shape, fit), seconds)


def add_library_row(character: Object, library_clip: str, name: str = "", role: str = "NONE") -> HanibalClip:
    """Adds a built-in clip to a character's list, as one that the artist has chosen."""
    rows, name = settings_of(character).character.clips, name or library_clip
    while name in rows:
        name += "+"
    row = rows.add()
    row.name, row.library_clip, row.role = name, library_clip, role
    return row


def fill_roles(character: Object, kind: str) -> None:
    """Lists a built-in clip for each role that a humanoid lacks, and drops the rest."""
    settings = settings_of(character).character
    owned = {row.role for row in own_rows(character)}
    is_lent = settings.use_library and kind == HUMANOID
    for index in reversed(range(len(settings.clips))):
        row = settings.clips[index]
        if row.is_automatic and (not is_lent or row.role in owned - {"NONE"}):
            settings.clips.remove(index)
    taken = owned | {row.role for row in settings.clips if row.is_automatic}
    lacking = [role for role in LIBRARY_ROLES if is_lent and role not in taken]
    for role in lacking:
        add_library_row(character, library_clip_for(role), role=role).is_automatic = True


def list_lent_clips(character: Object, clips: Sequence[ClipSettings]) -> None:
    """Adds a row for each built-in clip that is played without one, so that the list shows it."""
    rows = settings_of(character).character.clips
    for clip in clips if may_rewrite(character) else ():
        if clip.library_clip and clip.name not in rows:
            add_library_row(character, clip.library_clip, clip.name, clip.role).is_automatic = True
