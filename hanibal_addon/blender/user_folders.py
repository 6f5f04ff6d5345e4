"""Where the add-on keeps files of its own."""

from pathlib import Path

import bpy


def user_folder() -> Path | None:
    """Returns a folder in the user's profile, as the extension's may be read-only. None if not installed."""
    try:
        return Path(bpy.utils.extension_path_user(__name__.rpartition(".hanibal_addon.")[0]))
    except ValueError:
        return None
