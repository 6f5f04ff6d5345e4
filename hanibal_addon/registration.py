"""Registers and unregisters the extension's classes, properties, handlers, menus and shortcuts."""

import atexit
from collections.abc import Iterator
from contextlib import ExitStack
from importlib import import_module
from pkgutil import walk_packages
from typing import Any

import bpy

from ..sim_core.base import jit
from ..sim_core.features import library
from ..sim_core.scene_file.common.image_files import readers
from . import command_line, ui
from .bake import cache_cleanup, sim_cache, update
from .blender import refresh
from .blender.addon_feature_sets import enabled_feature_sets
from .blender.pick_fields import eyedroppers
from .blender.user_folders import user_folder
from .brain_editor import kept_clips
from .brain_editor.nodes import (
    behaviour_nodes,
    brain_settings,
    evaluated_copies,
    expert_nodes,
    fuzzy_terms,
    goal_nodes,
    state_nodes,
    tree,
)
from .characters import analysis_cache
from .evaluation import bulk_checksums
from .exchange.common import image_files
from .exchange.read import stable_ids
from .properties import cues, object_and_scene, overrides
from .properties.access import BRAIN_TREE
from .tools import director
from .ui import handlers, menus, object_panels
from .ui.bake import bake_panels, output_panels, proxy_handlers
from .ui.brain_editor import brain_panels, editor_overlay, editor_panels, eyedropper, node_panels
from .ui.characters import (
    browsing,
    character_panels,
    clip_operators,
    clip_panels,
    ragdoll_panel,
    slot_panels,
    swing_panel,
    vehicle_panel,
)
from .ui.common import jobs, problem_panels
from .ui.debugger import debugger_panels, detail_panels, reasoning_panels
from .ui.direction import cue_panels
from .ui.director import contact_sheet, director_panels, outcome_operators
from .ui.overlays import timeline_overlay, viewport_overlay
from .ui.trodden import trodden_panel

# A class must be registered before any that points to it.
_DATA_MODULES = (
    *(object_and_scene, browsing, brain_settings, tree),
    *(state_nodes, goal_nodes, behaviour_nodes, fuzzy_terms, expert_nodes),
)
# Panels show in the order of their registration: these are the brain editor's, then the 3D view's.
_PANEL_MODULES = (
    *(editor_panels, node_panels, brain_panels),
    *(object_panels, vehicle_panel, character_panels, clip_panels, slot_panels),
    *(ragdoll_panel, swing_panel, bake_panels, problem_panels),
    *(cue_panels, debugger_panels, reasoning_panels, detail_panels, director_panels, output_panels),
    trodden_panel,
)


def _ui_classes() -> Iterator[type]:
    """Yields the classes named HANIBAL_* of every module in ui/, each module's in the order of definition."""
    modules = [import_module(module.name) for module in walk_packages(ui.__path__, f"{ui.__name__}.")]
    for module in (*(module for module in modules if module not in _PANEL_MODULES), *_PANEL_MODULES):
        for name, cls in vars(module).items():
            if name.startswith("HANIBAL_") and cls.__module__ == module.__name__:
                yield cls


_CLASSES = [*(cls for module in _DATA_MODULES for cls in module.CLASSES), *_ui_classes()]
_SETTINGS: tuple[tuple[Any, type], ...] = (
    (bpy.types.Object, object_and_scene.HanibalObject),
    (bpy.types.Scene, object_and_scene.HanibalScene),
    (bpy.types.TimelineMarker, cues.HanibalCue),
)
# Each pair is a handler list or a menu, and what is appended to it.
_HOOKS: tuple[tuple[Any, object], ...] = (
    *((getattr(bpy.app.handlers, name), clip_operators.stop_preview) for name in clip_operators.PREVIEW_ENDS),
    (bpy.app.handlers.save_pre, update.abandon_updates),
    (bpy.app.handlers.save_pre, kept_clips.before_saving),
    (bpy.app.handlers.save_pre, overrides.drop_group_overrides),
    (bpy.app.handlers.save_pre, stable_ids.store_all_ids),
    (bpy.app.handlers.load_post, stable_ids.store_all_ids),
    (bpy.app.handlers.blend_import_post, stable_ids.store_brain_ids),
    # After any of these, a running bake would hold on to freed data.
    (bpy.app.handlers.load_pre, jobs.abandon_job),
    (bpy.app.handlers.undo_pre, jobs.abandon_job),
    (bpy.app.handlers.redo_pre, jobs.abandon_job),
    (bpy.app.handlers.load_pre, cache_cleanup.delete_unused_caches),
    (bpy.app.handlers.save_pre, cache_cleanup.keep_linked_caches),
    (bpy.app.handlers.load_pre, sim_cache.clear_sim_cache),
    (bpy.app.handlers.load_pre, analysis_cache.clear_analysis_cache),
    (bpy.app.handlers.load_pre, director.forget_runs),
    (bpy.app.handlers.load_pre, bulk_checksums.forget_all),
    (bpy.app.handlers.undo_post, bulk_checksums.forget_all),
    (bpy.app.handlers.redo_post, bulk_checksums.forget_all),
    (bpy.app.handlers.depsgraph_update_post, bulk_checksums.forget_edited),
    (bpy.app.handlers.depsgraph_update_post, refresh.request),
    (bpy.app.handlers.load_post, refresh.start),
    (bpy.app.handlers.undo_post, refresh.request),
    (bpy.app.handlers.redo_post, refresh.request),
    (bpy.app.handlers.frame_change_post, handlers.redraw_brain_editors),
    (bpy.app.handlers.depsgraph_update_pre, proxy_handlers.before_evaluation),
    (bpy.app.handlers.frame_change_pre, proxy_handlers.before_frame_change),
    (bpy.app.handlers.render_init, proxy_handlers.before_rendering),
    (bpy.app.handlers.render_complete, proxy_handlers.after_rendering),
    (bpy.app.handlers.render_cancel, proxy_handlers.after_rendering),
    (bpy.app.handlers.undo_post, proxy_handlers.after_undo),
    (bpy.app.handlers.redo_post, proxy_handlers.after_undo),
    (bpy.app.handlers.save_pre, proxy_handlers.before_saving),
    (bpy.app.handlers.save_post, proxy_handlers.after_saving),
    (bpy.app.handlers.save_post_fail, proxy_handlers.after_saving),
    (bpy.app.handlers.load_post, proxy_handlers.after_loading),
    (refresh.tasks, proxy_handlers.after_edits),
    (refresh.tasks, handlers.refresh_after_edits),
    (eyedroppers, eyedropper),
    (readers, image_files.READER),
    (library.feature_set_finders, enabled_feature_sets),
    (bpy.types.NODE_MT_add, editor_panels.draw_node_entries),
    (bpy.types.NODE_MT_editor_menus, editor_panels.draw_editor_menus),
    (bpy.types.UI_MT_button_context_menu, outcome_operators.draw_field_entries),
    (bpy.types.VIEW3D_MT_editor_menus, bake_panels.draw_header_button),
    (bpy.types.VIEW3D_MT_add, menus.draw_add_entry),
    (bpy.types.TOPBAR_MT_file_import, menus.draw_import_entry),
    (bpy.types.TOPBAR_MT_file_export, menus.draw_export_entry),
)
# Each is an editor, a function that draws over it, and the stage at which it does.
_OVERLAYS: tuple[tuple[Any, object, str], ...] = (
    (bpy.types.SpaceNodeEditor, editor_overlay.draw_go_to_curves, "BACKDROP"),
    (bpy.types.SpaceNodeEditor, editor_overlay.draw_rule_connections, "BACKDROP"),
    (bpy.types.SpaceNodeEditor, editor_overlay.draw_outlines, "POST_PIXEL"),
    (bpy.types.SpaceNodeEditor, editor_overlay.draw_breadcrumbs, "POST_PIXEL"),
    (bpy.types.SpaceView3D, viewport_overlay.draw_overlay, "POST_VIEW"),
    (bpy.types.SpaceDopeSheetEditor, timeline_overlay.draw_overlay, "POST_PIXEL"),
)
_removals = ExitStack()  # Closing it removes the overlays, the shortcuts and the command.


def register() -> None:
    # Outside an extension, the core picks a folder itself.
    if folder := user_folder():
        jit.use_cache_in(folder / "kernels")
    overrides.allow_overrides(object_and_scene.CLASSES)
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    props: Any = bpy.props
    for owner, group in _SETTINGS:
        owner.hanibal = props.PointerProperty(type=group, **overrides.OVERRIDABLE)
    for hooks, hook in _HOOKS:
        hooks.append(hook)
    manager: Any = bpy.types.WindowManager
    manager.hanibal_search = props.StringProperty(
        name="Search", description="Show only the functions that mention this", options={"TEXTEDIT_UPDATE"}
    )
    manager.hanibal_browsing = props.PointerProperty(type=browsing.HanibalBrowsing)
    for editor, draw, stage in _OVERLAYS:
        handler = editor.draw_handler_add(draw, (), "WINDOW", stage)
        _removals.callback(editor.draw_handler_remove, handler, "WINDOW")
    _add_shortcuts()
    utils: Any = bpy.utils
    command = utils.register_cli_command(command_line.COMMAND, command_line.blender_command)
    _removals.callback(utils.unregister_cli_command, command)
    refresh.start()
    if not bpy.app.binary_path:
        atexit.unregister(_unregister_at_exit)
        atexit.register(_unregister_at_exit)


def _unregister_at_exit() -> None:
    """Frees all brains and unregisters. Otherwise Blender as a Python module hangs at exit."""
    idnames = (BRAIN_TREE, "NodeTreeUndefined")
    bpy.data.batch_remove([tree for tree in bpy.data.node_groups if tree.bl_idname in idnames])
    unregister()


def _add_shortcuts() -> None:
    """Makes Tab enter a brain as it does a node group. In other node editors, the key is passed on."""
    context: Any = bpy.context
    if keys := context.window_manager.keyconfigs.addon:
        shortcuts = keys.keymaps.new(name="Node Editor", space_type="NODE_EDITOR").keymap_items
        for leave in (False, True):
            tab = shortcuts.new("hanibal.enter_brain", "TAB", "PRESS", ctrl=leave)
            tab.properties.leave = leave
            _removals.callback(shortcuts.remove, tab)
        click = shortcuts.new("hanibal.drag_corner", "LEFTMOUSE", "PRESS", any=True)
        _removals.callback(shortcuts.remove, click)


def unregister() -> None:
    if not hasattr(bpy.types.Scene, "hanibal"):
        return
    jobs.abandon_job()
    clip_operators.stop_preview()
    update.abandon_updates()
    proxy_handlers.stop()
    cache_cleanup.delete_unused_caches()
    sim_cache.clear_sim_cache()
    analysis_cache.clear_analysis_cache()
    director.forget_runs()
    contact_sheet.forget_previews()
    for hooks, hook in _HOOKS:
        hooks.remove(hook)
    refresh.stop()
    _removals.close()
    viewport_overlay.batches.clear()
    manager: Any = bpy.types.WindowManager
    del manager.hanibal_search, manager.hanibal_browsing
    for owner, _ in _SETTINGS:
        del owner.hanibal
    evaluated_copies.empty_evaluated_brains()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
