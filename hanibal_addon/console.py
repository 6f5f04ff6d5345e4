"""The entry point of `hanibal-bake`. It loads without Blender, so that it can say what is missing."""

import importlib
import sys
from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the `hanibal` command on the bpy module, outside Blender, and returns its exit status."""
    try:
        importlib.import_module("bpy")
    except ImportError as error:
        print(
            f"hanibal: cannot load Blender's bpy module ({error}). On Python 3.11 or 3.13, install HANIBAL "
            'with its extra, as in pip install ".[blender]". '
            'Or run "blender -c hanibal bake" in a Blender that has the extension.',
            file=sys.stderr,
        )
        return 1
    from . import command_line, registration

    registration.register()
    return command_line.script_command(arguments)
