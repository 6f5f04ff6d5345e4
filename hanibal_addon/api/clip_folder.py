"""The part of `api` that searches the built-in library and the clip folder, and adds their clips."""

import os
import warnings
from contextlib import AbstractContextManager

import bpy
from bpy.types import Object

from ...sim_core.animation.retargeting.library_motion import library_clip_named
from ...sim_core.base.errors import HanibalError, suggest_name
from ...sim_core.base.files import PathLike
from ...sim_core.base.stepwise import run_to_end
from ..characters.clip_folder.adding import add_found_clip, fits
from ..characters.clip_folder.catalogue import FoundClip, refresh_steps, search_clips
from ..characters.clip_folder.preview import ClipPreview, open_preview
from ..properties.preferences import preferences
from . import require
from .arguments import editable_scene


def set_clip_folder(path: PathLike | None) -> list[str]:
    """Sets the clip folder of the preferences, and reads it. Returns a note on each file that was skipped."""
    if not isinstance(path, str | os.PathLike | None):
        raise HanibalError(f"The clip folder is a path, or None for no folder, and not {path!r}.")
    settings, before = preferences(), preferences().clip_folder
    settings.clip_folder = os.path.abspath(os.path.expanduser(bpy.path.abspath(str(path)))) if path else ""
    try:
        return run_to_end(refresh_steps()).notes()
    except HanibalError:
        settings.clip_folder = before
        raise


def find_clips(search: str = "") -> list[FoundClip]:
    """Returns the built-in clips and the clip folder's that match every word. It warns of skipped files."""
    if not isinstance(search, str):
        raise HanibalError(f'Search for clips with a text, such as "sit talk", and not {search!r}.')
    for note in run_to_end(refresh_steps()).notes():
        warnings.warn(note, stacklevel=2)
    return search_clips(search)


def add_clip(character: Object, clip: FoundClip | str) -> str:
    """Adds a clip that was found, or the one of this name, to a character's list. Returns its name there."""
    scene, character = editable_scene(), require.editable(require.role(character, "a character", "CHARACTER"))
    return add_found_clip(character, _found_clip(character, clip), scene)


def preview_clip(character: Object, clip: FoundClip | str) -> AbstractContextManager[ClipPreview]:
    """Within a `with` block, poses the character itself in a clip, by the result's `show(time)`."""
    character = require.role(character, "a character", "CHARACTER")
    return open_preview(character, _found_clip(character, clip), editable_scene())


def _found_clip(character: Object, clip: object) -> FoundClip:
    """Returns the clip that is meant. A name means the folder's before the built-in one."""
    if isinstance(clip, FoundClip):
        return clip
    if not isinstance(clip, str):
        raise HanibalError(f"A clip is a name, or one of the results of find_clips, and not {clip!r}.")
    known, everything = run_to_end(refresh_steps()), search_clips("")
    named = [each for each in known.clips if each.name.casefold() == clip.casefold()]
    built_in = [each for each in everything if each[:2] == (library_clip_named(clip), "")]
    fitting = [each for each in named if fits(character, each)]
    if len(fitting) > 1:
        files = ", ".join(f'"{each.file}"' for each in fitting[:5])
        raise HanibalError(
            f'Several files have a clip "{clip}": {files}. Give one of the results of find_clips.'
        )
    if found := fitting or built_in or named:
        return found[0]
    skipped = [note for note in known.notes() if clip.casefold() in note.casefold()]
    hint = skipped[0] if skipped else suggest_name(clip, {each.name for each in everything})
    raise HanibalError(f'Neither the library nor the clip folder has a clip "{clip}". {hint}')
