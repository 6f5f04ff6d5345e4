"""Where the add-on keeps files of its own."""

from pathlib import Path

import bpy


def own_folder() -> Path | None:
    """In the user's profile, since the extension's own folder may be read-only. None outside an extension."""
    try:
        return Path(
            bpy.utils.extension_path_user(__name__.removesuffix(".hanibal_addon.blender.user_folders"))
        )
    except ValueError:
        return None
