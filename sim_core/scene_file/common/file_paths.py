"""The files that a scene or brain file names, found alike on every system."""

import os
from pathlib import Path

from .table import Table, same_spelling


def named_path(table: Table, folder: Path, typed: str) -> Path:
    """As it is typed, from `folder`. `on_disk` then finds it."""
    if any(character < " " for character in typed):
        table.fail(f"in the path {typed!r}, a backslash has escaped a letter. Write / between its folders.")
    return folder / typed.replace("\\", "/")


def on_disk(path: Path) -> Path:
    """Windows and macOS overlook letter case, and macOS splits accents: their shots must run on Linux too.

    What is not there, or has two namesakes, stays as it is.
    """
    try:
        if path.exists():
            return path
        found = Path(path.anchor)
        for part in path.relative_to(path.anchor).parts:
            found = found / part if (found / part).exists() else _namesake(found, part)
    except (OSError, ValueError):
        return path
    return found


def lies_outside(path: Path, folder: Path) -> bool:
    """Tells whether a file is outside a folder and its subfolders, once symbolic links are followed."""
    return not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def absolute_path(path: Path) -> Path:
    """Returns a path with no ".." in it. The file keeps its own name, even if it is a symbolic link."""
    return Path(os.path.realpath(path.parent), path.name)


def _namesake(folder: Path, name: str) -> Path:
    name = same_spelling(name)
    alike = [each for each in folder.iterdir() if same_spelling(each.name).casefold() == name.casefold()]
    (only,) = [each for each in alike if same_spelling(each.name) == name] or alike
    return only
