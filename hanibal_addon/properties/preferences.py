"""The add-on's preferences, which belong to the artist's Blender and to no .blend."""

import os
from pathlib import Path
from typing import Any

import bpy

from ..blender.stubs import current_context

ADDON = __name__.rpartition(".hanibal_addon.")[0]


class _SessionPreferences:
    """Stands in where Hanibal was registered as a Python package, and so has no preferences."""

    clip_folder = ""


_session = _SessionPreferences()


def preferences() -> Any:
    addon = current_context().preferences.addons.get(ADDON)
    return (addon and addon.preferences) or _session


def clip_folder() -> Path | None:
    text = preferences().clip_folder.strip()
    return Path(os.path.abspath(os.path.expanduser(bpy.path.abspath(text)))) if text else None
