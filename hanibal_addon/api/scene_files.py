"""The part of `api` that gives the shot as the core takes it, and exchanges scene files."""

from pathlib import Path

from ...sim_core import Scene, load_scene, save_scene
from ...sim_core.base.files import PathLike
from ...sim_core.base.stepwise import run_to_end
from ..blender.stubs import current_scene
from ..exchange.read.scene import read_shot_only, read_strictly
from ..exchange.read.stable_ids import store_scene_ids
from ..exchange.write.scene import write_scene
from .arguments import editable_scene, resolve_blend_path


def read_scene() -> Scene:
    """Returns the shot as the core takes it."""
    store_scene_ids(scene := current_scene())
    return run_to_end(read_shot_only(scene)).scene


def export_scene(path: PathLike) -> None:
    """Writes the shot as a scene file: TOML or JSON, as the name says."""
    save_scene(run_to_end(read_strictly(current_scene(), with_unused_brains=True)), resolve_blend_path(path))


def import_scene(path: PathLike) -> list[str]:
    """Adds a scene file's objects in a new collection and sets the timeline. Returns notes on them."""
    return write_scene(load_scene(resolve_blend_path(path)), editable_scene(), Path(path).stem)
