"""Puts a built-in clip, or one of the clip folder, in a character's list."""

import dataclasses
import re
from collections.abc import Iterator
from contextlib import contextmanager

import bpy
from bpy.types import Object, Scene

from ....sim_core.base.errors import HanibalError
from ...blender.job_data import temporary_data
from ...properties.access import settings_of
from ...properties.backup import restored_on_error
from ..body_mapping import QUADRUPED, UNMAPPED, stored_report
from ..borrowing import LentClip, add_borrowed_clips
from ..clips import ALIAS_WORDS, LIBRARY_ROLES, ROLE_WORDS
from ..library_clips import add_library_row
from ..setup import measure_clip
from .catalogue import FoundClip, lent_clip, printable

_FILLER_WORDS = {"loop", "cycle", "fwd", "forward", "forwards"}


def add_found_clip(character: Object, clip: FoundClip, scene: Scene) -> str:
    """Lists a clip and returns its name there. One from the folder becomes an action of this file."""
    settings = settings_of(character).character
    check_fit(character, clip)
    with restored_on_error(settings):
        if clip.file:
            with open_lent_clip(clip) as lent:
                origin, lent = printable(clip.file), _with_plain_meaning(lent)
                [name] = add_borrowed_clips(character, [lent], origin, scene, guesses_roles=False)
        else:
            listed = (row for row in settings.clips if row.library_clip == clip.name)
            row = next(listed, None) or add_library_row(character, clip.name)
            name, row.is_automatic = row.name, False
        measure_clip(character, scene, settings.clips[name])
    settings.active_clip = settings.clips.find(name)
    return name


def _with_plain_meaning(clip: LentClip) -> LentClip:
    """Gives a clip the role or alias that is all of its name: "Walking_A" walks, and "Zombie Walk" waits."""
    words = {*re.findall(r"[^\W\d_]{2,}", clip.settings.name.casefold())} - _FILLER_WORDS

    def meant(meanings: dict[str, str]) -> str:
        return next((key for key, texts in meanings.items() if words and words <= {*texts.split()}), "")

    role = meant({role: ROLE_WORDS[role] for role in LIBRARY_ROLES}) or clip.settings.role
    return clip._replace(
        settings=dataclasses.replace(clip.settings, role=role), alias=clip.alias or meant(ALIAS_WORDS)
    )


def check_fit(character: Object, clip: FoundClip) -> None:
    """Raises unless the character was mapped, and goes on as many legs as the clip."""
    kind, _, fault = stored_report(settings_of(character).character)
    if kind == UNMAPPED:
        raise HanibalError(f'Character "{character.name}", Bone Slots: {fault}')
    if not fits(character, clip):
        has, needs = ("two", "four") if clip.is_quadruped else ("four", "two")
        problem = f'Character "{character.name}" goes on {has} legs, and the clip "{clip.name}" on {needs}.'
        raise HanibalError(f"{problem} Choose another clip.")


def fits(character: Object, clip: FoundClip) -> bool:
    """Tells whether a clip is for this kind of body. Any may be, if an earlier version measured it."""
    kind = settings_of(character).character.body_kind
    return kind in ("", UNMAPPED) or clip.is_quadruped == (kind == QUADRUPED)


@contextmanager
def open_lent_clip(clip: FoundClip) -> Iterator[LentClip]:
    """Yields a clip of the folder. An empty action stands for its own, which is not in this file."""
    with temporary_data() as created:
        created.append(action := bpy.data.actions.new(".Hanibal clip"))
        yield lent_clip(clip, action)
