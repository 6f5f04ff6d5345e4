"""The way in: a document or a file to a `Scene` whose brains' code has been checked too."""

from pathlib import Path

from .brains.machine import compile_brains
from .errors import HanibalError
from .files import PathLike
from .scene.model import Scene
from .scene.read_scene import read_scene
from .scene.text import Document, read_document


def build_scene(document: Document, folder: Path) -> Scene:
    scene = read_scene(document, folder)
    compile_brains(scene)
    return scene


def load_scene(path: PathLike) -> Scene:
    """Reads a TOML or JSON scene file. Raises `HanibalError` for any fault in it."""
    path = Path(path)
    try:
        return build_scene(read_document(path), path.parent)
    except HanibalError as error:
        raise HanibalError(f"{path}: {error}") from None
