"""What enabling and disabling the extension does."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy

from ..sim_core import jit
from .properties import brain_texts, groups
from .ui import bake_operators, brain_operators, menus, object_panels, setup_operators, shot_panels

_CLASSES = (
    *groups.CLASSES,
    *bake_operators.CLASSES,
    *setup_operators.CLASSES,
    *brain_operators.CLASSES,
    *menus.CLASSES,
    *shot_panels.CLASSES,
    *object_panels.CLASSES,
)
_SETTINGS: tuple[tuple[Any, Any], ...] = (
    (bpy.types.Object, groups.HanibalObject),
    (bpy.types.Scene, groups.HanibalScene),
)
_HOOKS: tuple[tuple[Any, Any], ...] = (
    (bpy.app.handlers.save_pre, brain_texts.before_saving),
    # After any of these, a running bake would hold on to freed data.
    (bpy.app.handlers.load_pre, bake_operators.abandon_bake),
    (bpy.app.handlers.undo_pre, bake_operators.abandon_bake),
    (bpy.app.handlers.redo_pre, bake_operators.abandon_bake),
    (bpy.types.VIEW3D_MT_add, menus.draw_add_entry),
    (bpy.types.TOPBAR_MT_file_import, menus.draw_import_entry),
    (bpy.types.TOPBAR_MT_file_export, menus.draw_export_entry),
)


def register() -> None:
    # The extension's own folder may be read-only. Outside an extension, the core picks a folder itself.
    with suppress(ValueError):
        extension = __name__.removesuffix(".hanibal_addon.registration")
        jit.use_cache_in(Path(bpy.utils.extension_path_user(extension)) / "kernels")
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    props: Any = bpy.props
    for owner, group in _SETTINGS:
        owner.hanibal = props.PointerProperty(type=group)
    for hooks, hook in _HOOKS:
        hooks.append(hook)


def unregister() -> None:
    bake_operators.abandon_bake()
    for hooks, hook in _HOOKS:
        hooks.remove(hook)
    for owner, _ in _SETTINGS:
        del owner.hanibal
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
