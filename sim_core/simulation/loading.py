"""Loads a `Scene` from a document or a file, and checks its brains' code too."""

from pathlib import Path

from ..base.errors import HanibalError
from ..base.files import PathLike
from ..scene.model import Scene
from ..scene_file.common.text import Document, read_document
from ..scene_file.read_scene import read_scene
from .compiled_scene import compile_scene
from .recorded_properties import properties_to_record


def build_scene(document: Document, folder: Path) -> Scene:
    """Reads and checks a parsed scene document. Paths in it are relative to `folder`."""
    scene = read_scene(document, folder)
    properties_to_record(compile_scene(scene).entity_index, keep_all=False)
    return scene


def load_scene(path: PathLike) -> Scene:
    """Reads a TOML or JSON scene file. Raises `HanibalError` for any fault in it."""
    path = Path(path)
    try:
        return build_scene(read_document(path), path.parent)
    except HanibalError as error:
        raise HanibalError(f"{path}: {error}") from None
