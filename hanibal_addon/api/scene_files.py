"""The part of `api` that gives the shot as the core takes it, and exchanges scene files."""

from pathlib import Path

from ...sim_core import Scene, load_scene, save_scene
from ...sim_core.base.files import PathLike
from ...sim_core.base.stepwise import finished
from ..blender.stubs import current_scene
from ..exchange.read.scene import read_alone, read_whole
from ..exchange.read.stable_ids import remember_names
from ..exchange.write.scene import write_scene
from .arguments import absolute, own_scene


def read_scene() -> Scene:
    """Returns the shot as the core takes it."""
    remember_names(scene := current_scene())
    return finished(read_alone(scene)).scene


def export_scene(path: PathLike) -> None:
    """Writes the shot as a scene file: TOML or JSON, as the name says."""
    save_scene(finished(read_whole(current_scene(), with_unused_brains=True)), absolute(path))


def import_scene(path: PathLike) -> list[str]:
    """Adds a scene file's objects in a new collection and sets the timeline. Returns notes on them."""
    return write_scene(load_scene(absolute(path)), own_scene(), Path(path).stem)
