"""Building the extension's zips, and using them from a fresh Blender."""

import importlib
import subprocess
import sys
import sysconfig
from pathlib import Path

from . import CHECKOUT

MODULE = "bl_ext.user_default.hanibal"


def build_zip(platform, folder):
    subprocess.run(
        [sys.executable, CHECKOUT / "tools" / "package.py", "--only", platform, "--output", folder],
        check=True,
    )
    return next(folder.glob("*.zip"))


def hide_own_wheels(folder):
    """Leaves this environment with what a downloaded Blender has, so that the zip must bring the rest."""
    packages = Path(sysconfig.get_path("purelib"))
    folder.mkdir(parents=True)
    for entry in packages.iterdir():
        if not entry.name.startswith(
            ("numba", "llvmlite", "rapier3d", "cmaes", "tomlkit", "tqdm", "matplotlib")
        ):
            (folder / entry.name).symlink_to(entry)
    sys.path[sys.path.index(str(packages))] = str(folder)


def install(archive):
    import addon_utils
    import bpy

    bpy.ops.extensions.package_install_files(
        filepath=str(archive), repo="user_default", enable_on_install=True
    )
    # A refused install raises nothing.
    assert addon_utils.check(MODULE) == (True, True)


def installed(module):
    return importlib.import_module(f"{MODULE}.{module}")
