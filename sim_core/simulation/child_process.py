"""The script that a child process runs. It calls the `main` of one of the core's modules.

    child_process.py CORE_MODULE CACHE_FOLDERS MODULE ARGUMENT...

Compiled kernels serve only the module name that made them, so the core is imported under the name that it has
in Blender, below empty stand-ins for the packages that only Blender has. With an empty MODULE, the script
only checks that it could do its parent's work.
"""

import importlib
import json
import os
import sys
import types
from pathlib import Path


def main(core_module: str, cache_folders: str, module: str, *arguments: str) -> None:
    """Sets a child process up to share its parent's kernel cache, then runs the `main` of `module`."""
    _add_blender_runtime_folder()
    *parents, _ = core_module.split(".")
    for depth in range(1, len(parents) + 1):
        package = types.ModuleType(".".join(parents[:depth]))
        package.__path__ = [str(Path(__file__).parents[2])]
        sys.modules[package.__name__] = package
    own_folder, *spare_folders = map(Path, json.loads(cache_folders))
    jit = importlib.import_module(f"{core_module}.base.jit")
    jit.use_cache_in(own_folder.parent)
    if jit.cache_folder() != own_folder:
        sys.exit(f"hanibal: a child process cannot run the same kernels as its parent. {jit.load_error()}")
    jit.cache().folders += spare_folders
    if module:
        importlib.import_module(f"{core_module}.{module}").main(*arguments)


def _add_blender_runtime_folder() -> None:
    """Lets modules load Blender's Visual C++ runtime. The parent's PATH serves only python.exe itself."""
    if sys.platform == "win32":
        for folder in map(Path, os.get_exec_path()):
            if folder.name == "blender.crt" and folder.is_dir():
                os.add_dll_directory(str(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
