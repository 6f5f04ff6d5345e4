"""Run as a script: child.py CORE_MODULE CACHE_FOLDER MODULE ARGUMENT... It calls that module's `main`.

numba's cache serves only the module name that wrote it, so the core is imported under the name that it has
in Blender, below empty stand-ins for the packages that only Blender has.
"""

import importlib
import sys
import types
from pathlib import Path


def main(core_module: str, cache_folder: str, module: str, *arguments: str) -> None:
    *parents, _ = core_module.split(".")
    for depth in range(1, len(parents) + 1):
        package = types.ModuleType(".".join(parents[:depth]))
        package.__path__ = [str(Path(__file__).parents[1])]
        sys.modules[package.__name__] = package
    importlib.import_module(f"{core_module}.jit").use_cache_in(Path(cache_folder))
    importlib.import_module(f"{core_module}.{module}").main(*arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
