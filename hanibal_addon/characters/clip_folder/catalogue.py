"""The clips that any character can be given: the built-in ones, and those of the clip folder."""

import functools
import re
from collections import Counter
from collections.abc import Generator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from bpy.types import Action

from ....sim_core.animation.retargeting.library import library_index
from ....sim_core.base.errors import HanibalError
from ....sim_core.base.files import open_error_reason
from ....sim_core.base.stepwise import run_to_end
from ...blender.progress import Progress
from ...properties.preferences import clip_folder
from ..borrowing import LentClip
from .clip_cache import Entry, cache_of, entry_path, load_clip, read_entry, remove_entry, stamp_of
from .scanning import read_steps, scan_steps


class FoundClip(NamedTuple):
    name: str
    file: str  # relative to the clip folder, or "" for a built-in clip
    seconds: float
    is_quadruped: bool


@dataclass(eq=False)
class Catalogue:
    """What is known of a folder. A new one is made whenever that changes."""

    is_read: bool = False
    clips: list[FoundClip] = field(default_factory=list)
    faults: dict[str, str] = field(default_factory=dict)  # by file: why it was skipped
    problem: str = ""  # why the sidebar's last scan failed as a whole

    def notes(self) -> list[str]:
        return [
            f'Skipped "{printable(file)}". {printable(fault)}' for file, fault in sorted(self.faults.items())
        ]


def catalogue() -> Catalogue:
    """Returns what the last scan of the clip folder found. A panel may call it: it reads only the cache."""
    return _catalogue_of(clip_folder())


@functools.lru_cache(maxsize=1)
def _catalogue_of(folder: Path | None) -> Catalogue:
    if folder is None or not (cache := cache_of(folder)).is_dir():
        return Catalogue()
    entries = sorted(filter(None, map(read_entry, cache.glob("*.json"))), key=lambda entry: entry.file)
    lone_names = Counter(entry.clips[0]["name"] for entry in entries if len(entry.clips) == 1)

    def name_in(entry: Entry, name: str) -> str:
        """An exporter that gives the one clip of every file the same name says nothing by it."""
        is_shared = len(entry.clips) == 1 and lone_names[name] > 2
        return printable(Path(entry.file).stem.rpartition("@")[2] or name if is_shared else name)

    clips = [
        FoundClip(name_in(entry, row["name"]), entry.file, row["seconds"], row["is_quadruped"])
        for entry in entries
        for row in entry.clips
    ]
    return Catalogue(True, clips, {entry.file: entry.fault for entry in entries if entry.fault})


def refresh_steps(*, retries: bool = False) -> Generator[Progress, None, Catalogue]:
    """Reads the clip folder's new and changed files. With `retries`, also those that were skipped."""
    if (folder := clip_folder()) is None:
        return catalogue()
    for file in catalogue().faults if retries else ():
        remove_entry(entry_path(cache_of(folder), file))
    try:
        unreadable = yield from scan_steps(folder)
    finally:
        _catalogue_of.cache_clear()
    catalogue().faults.update(unreadable)
    return catalogue()


def search_clips(search: str) -> list[FoundClip]:
    """Returns the clips that have every word in their name, other names or file's path, the closest first."""
    library, words, whole = library_index(), _folded(search).split(), _folded(search)
    found = {clip: [clip.file] for clip in catalogue().clips}
    found |= {
        FoundClip(name, "", clip.seconds, False): [*clip.aliases, "built-in"]
        for name, clip in library.items()
    }
    texts = {clip: _folded(" ".join([clip.name, *others])) for clip, others in found.items()}

    def rank(clip: FoundClip) -> tuple[bool, bool, str, bool]:
        name = _folded(clip.name)
        return name != whole, not all(word in name for word in words), name, not clip.file

    return sorted((clip for clip, text in texts.items() if all(word in text for word in words)), key=rank)


def lent_clip(clip: FoundClip, action: Action) -> LentClip:
    """Returns a clip of the folder as its file has it now. `action` stands for the one in that file."""
    if (folder := clip_folder()) is None:
        raise HanibalError(f'No clip folder is set. Choose the one that holds "{clip.file}".')
    try:
        stamp = stamp_of(folder / clip.file)
    except OSError as error:
        reason = f'Cannot read "{folder / clip.file}": {open_error_reason(error)}.'
        raise HanibalError(f"{reason} Put it back, or read the clip folder again.") from None
    if lent := _cached_clip(folder, clip, stamp, action):
        return lent
    run_to_end(read_steps(folder, {clip.file: stamp}))
    _catalogue_of.cache_clear()
    if lent := _cached_clip(folder, clip, stamp, action):
        return lent
    fault = catalogue().faults.get(clip.file, "Search for it again.")
    raise HanibalError(f'"{clip.file}" in the clip folder has no clip "{clip.name}" now. {fault}')


def _cached_clip(folder: Path, clip: FoundClip, stamp: str, action: Action) -> LentClip | None:
    entry = read_entry(path := entry_path(cache_of(folder), clip.file))
    rows = entry.clips if entry and entry.stamp == stamp else []
    for index, row in enumerate(rows):
        if len(rows) == 1 or printable(row["name"]) == clip.name:
            return load_clip(path, index, row | {"name": clip.name}, action)
    return None


def _folded(text: str) -> str:
    return " ".join(re.split(r"[\s_]+", text.casefold())).strip()


def printable(text: str) -> str:
    """Replaces the bytes of a file's name that are in no encoding, which Blender refuses to show."""
    return text.encode(errors="replace").decode()
