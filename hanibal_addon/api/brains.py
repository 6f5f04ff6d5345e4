"""The part of `api` that adds, exchanges and checks brains."""

from collections.abc import Callable
from pathlib import Path

from bpy.types import NodeTree

from ...sim_core.base.errors import Problem
from ...sim_core.base.files import PathLike
from ...sim_core.brains.brain_files import load_brains, load_preset, save_brain
from ...sim_core.scene.decision_models import BRAIN_KINDS, STATES
from ...sim_core.scene_file.brains.brain_lookup import presets
from ...sim_core.scene_file.common.table import Table
from ..blender.stubs import current_scene
from ..brain_editor.read import BrainReader
from ..brain_editor.write import new_tree, write_trees
from ..exchange.read.brain_check import check_scene
from ..properties.former_names import store_names
from . import require
from .arguments import resolve_blend_path


def add_brain(preset: str | None = None, *, kind: str | None = None) -> NodeTree:
    """Adds a brain to edit: a copy of a preset, or a small one of the kind "states", "goals" or "fuzzy"."""
    if preset is None:
        return new_tree(Table({"kind": kind}).choice("kind", BRAIN_KINDS, STATES))
    Table({"kind": kind}).refuse("a preset has its own kind", "kind")
    Table({"preset": preset}).reference("preset", presets(), "preset")
    brains = load_preset(preset)
    tree = write_trees(brains)[brains[0].name]
    # The copy draws the preset's random numbers, so that taking the preset's place changes nothing.
    store_names(tree, [tree.name], preset)
    return tree


def import_brain(path: PathLike) -> NodeTree:
    """Adds a brain file's brain, and those that it calls. Faults in their code show in the editor."""
    brains = load_brains(resolve_blend_path(path))
    return write_trees(brains)[brains[0].name]


def export_brain(brain: NodeTree, path: PathLike) -> None:
    """Writes a brain, with those that it calls: TOML or JSON, as the name says."""
    reader = BrainReader()
    name = reader.add(require.brain(brain))
    reader.raise_first_error()
    save_brain(reader.brains(), name, resolve_blend_path(path))


def check_brains() -> list[Problem]:
    """Returns all that is wrong or doubtful in the file's brains, errors first, as the editor shows it."""
    return check_scene(current_scene())


def brain_loader(brain: object, where: str) -> Callable[[], tuple[NodeTree | None, str]]:
    """Checks a preset's name, a brain file or a tree, and changes nothing.

    Returns a function that adds any trees that are needed, and returns (tree, preset).
    """
    if isinstance(brain, Path) or (isinstance(brain, str) and brain.lower().endswith((".toml", ".json"))):
        brains = load_brains(resolve_blend_path(brain))
        return lambda: (write_trees(brains)[brains[0].name], "")
    if isinstance(brain, str):
        preset = Table({"brain": brain}, where).reference("brain", presets(), "preset") or ""
        return lambda: (None, preset)
    tree = None if brain is None else require.brain(brain)
    return lambda: (tree, "")
