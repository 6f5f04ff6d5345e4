"""Finds the files that a scene or brain file names, in the same way on every operating system."""

import os
from pathlib import Path

from .table import Table, normalize_name


def named_path(table: Table, folder: Path, typed: str) -> Path:
    """Returns a typed path relative to `folder`, with either kind of slash. `find_on_disk` then finds it."""
    if any(character < " " for character in typed):
        table.fail(f"in the path {typed!r}, a backslash has escaped a letter. Write / between its folders.")
    return folder / typed.replace("\\", "/")


def find_on_disk(path: Path) -> Path:
    """Returns the existing path that matches this one but for letter case and the encoding of accents.

    Shots made on Windows and macOS, which overlook these, must run on Linux too. With no match, or several,
    the path is returned unchanged.
    """
    try:
        if path.exists():
            return path
        found = Path(path.anchor)
        for part in path.relative_to(path.anchor).parts:
            found = found / part if (found / part).exists() else _find_ignoring_case(found, part)
    except (OSError, ValueError):
        return path
    return found


def lies_outside(path: Path, folder: Path) -> bool:
    """Tells whether a file is outside a folder and its subfolders, once symbolic links are followed."""
    return not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def absolute_path(path: Path) -> Path:
    """Returns a path with no ".." in it. The file keeps its own name, even if it is a symbolic link."""
    return Path(os.path.realpath(path.parent), path.name)


def _find_ignoring_case(folder: Path, name: str) -> Path:
    name = normalize_name(name)
    alike = [file for file in folder.iterdir() if normalize_name(file.name).casefold() == name.casefold()]
    (only,) = [file for file in alike if normalize_name(file.name) == name] or alike
    return only
