"""The script that a second Blender runs to read clip files. Its last argument is a file of orders."""

import importlib
import importlib.util
import os
import sys
from pathlib import Path
from typing import Any

_PACKAGE = "hanibal"

if __name__ == "__main__":
    spec: Any = importlib.util.spec_from_file_location(_PACKAGE, Path(__file__).parents[3] / "__init__.py")
    sys.modules[_PACKAGE] = package = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    package.register()
    importing = importlib.import_module(f"{_PACKAGE}.hanibal_addon.characters.clip_folder.importing")
    importing.follow_orders(Path(sys.argv[-1]))
    os._exit(0)  # The bpy module may hang at exit once an importer has run.
