"""Run as a script: compile_child.py CORE_MODULE CORE_FOLDER CACHE_FOLDER.

numba's cache serves only the module name that wrote it, so the core is imported under the name that it has
in Blender, below empty stand-ins for the packages that only Blender has.
"""

import importlib
import sys
import types
from pathlib import Path


def main(core_module: str, core_folder: str, cache_folder: str) -> None:
    *parents, _ = core_module.split(".")
    for depth in range(1, len(parents) + 1):
        package = types.ModuleType(".".join(parents[:depth]))
        package.__path__ = [str(Path(core_folder).parent)]
        sys.modules[package.__name__] = package
    importlib.import_module(f"{core_module}.jit").use_cache_in(Path(cache_folder))
    importlib.import_module(f"{core_module}.warm_up").warm_up()


if __name__ == "__main__":
    main(*sys.argv[1:])
