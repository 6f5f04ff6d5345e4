"""What enabling and disabling the extension does."""

import atexit
from typing import Any, clear_overloads

import bpy

from ..sim_core.base import jit
from ..sim_core.features import library
from ..sim_core.scene_file.common.image_files import readers
from . import command_line
from .bake import cache_cleanup, sim_cache
from .blender import refresh
from .blender.user_folders import own_folder
from .brain_editor import kept_clips
from .brain_editor.nodes import (
    behaviour_nodes,
    evaluated_copies,
    expert_nodes,
    fuzzy_terms,
    goal_nodes,
    settings,
    state_nodes,
    tree,
)
from .evaluation import bulk_checksums
from .exchange.common import feature_sets, image_files
from .exchange.read import stable_ids
from .properties import cues, groups, overrides
from .properties.access import BRAIN_TREE
from .tools import director
from .ui import handlers, menus, object_panels
from .ui.bake import (
    bake_operators,
    bake_panels,
    export_operators,
    live_operator,
    output_operators,
    output_panels,
)
from .ui.brain_editor import (
    brain_operators,
    brain_panels,
    editor_overlay,
    editor_panels,
    membership_operators,
    node_panels,
)
from .ui.characters import character_operators, character_panels
from .ui.common import jobs, list_operators, problem_panels, property_widgets
from .ui.debugger import debugger_operators, debugger_panels
from .ui.direction import cue_operators, cue_panels
from .ui.director import contact_sheet, director_operators, director_panels, outcome_operators
from .ui.objects import (
    add_panel,
    control_operators,
    paint_operators,
    ready_operators,
    route_operators,
    setup_operators,
)
from .ui.overlays import timeline_overlay, viewport_overlay

_CLASSES = (
    *groups.CLASSES,
    *settings.CLASSES,
    *tree.CLASSES,
    *state_nodes.CLASSES,
    *goal_nodes.CLASSES,
    *behaviour_nodes.CLASSES,
    *fuzzy_terms.CLASSES,
    *expert_nodes.CLASSES,
    *bake_operators.CLASSES,
    *route_operators.CLASSES,
    *output_operators.CLASSES,
    *setup_operators.CLASSES,
    *ready_operators.CLASSES,
    *control_operators.CLASSES,
    *paint_operators.CLASSES,
    *cue_operators.CLASSES,
    *outcome_operators.CLASSES,
    *director_operators.CLASSES,
    *contact_sheet.CLASSES,
    *live_operator.CLASSES,
    *character_operators.CLASSES,
    *debugger_operators.CLASSES,
    *export_operators.CLASSES,
    *brain_operators.CLASSES,
    *list_operators.CLASSES,
    *property_widgets.CLASSES,
    *membership_operators.CLASSES,
    *editor_panels.CLASSES,
    *node_panels.CLASSES,
    *brain_panels.CLASSES,
    *menus.CLASSES,
    # The sidebar, from top to bottom.
    *add_panel.CLASSES,
    *object_panels.CLASSES,
    *character_panels.CLASSES,
    *bake_panels.CLASSES,
    *problem_panels.CLASSES,
    *debugger_panels.CLASSES,
    *cue_panels.CLASSES,
    *director_panels.CLASSES,
    *output_panels.CLASSES,
)
_SETTINGS: tuple[tuple[Any, Any], ...] = (
    (bpy.types.Object, groups.HanibalObject),
    (bpy.types.Scene, groups.HanibalScene),
    (bpy.types.TimelineMarker, cues.HanibalCue),
)
_HOOKS: tuple[tuple[Any, Any], ...] = (
    (bpy.app.handlers.save_pre, kept_clips.before_saving),
    (bpy.app.handlers.save_pre, overrides.before_saving),
    (bpy.app.handlers.save_pre, stable_ids.remember_all),
    (bpy.app.handlers.load_post, stable_ids.remember_all),
    (bpy.app.handlers.blend_import_post, stable_ids.remember_brains),
    # After any of these, a running bake would hold on to freed data.
    (bpy.app.handlers.load_pre, jobs.abandon_job),
    (bpy.app.handlers.undo_pre, jobs.abandon_job),
    (bpy.app.handlers.redo_pre, jobs.abandon_job),
    (bpy.app.handlers.load_pre, cache_cleanup.delete_spent),
    (bpy.app.handlers.save_pre, cache_cleanup.spare_linked),
    (bpy.app.handlers.load_pre, sim_cache.forget_take),
    (bpy.app.handlers.load_pre, director.forget_runs),
    (bpy.app.handlers.load_pre, bulk_checksums.forget_all),
    (bpy.app.handlers.undo_post, bulk_checksums.forget_all),
    (bpy.app.handlers.redo_post, bulk_checksums.forget_all),
    (bpy.app.handlers.depsgraph_update_post, bulk_checksums.forget_edited),
    (bpy.app.handlers.depsgraph_update_post, refresh.request),
    (bpy.app.handlers.load_post, refresh.start),
    (bpy.app.handlers.undo_post, refresh.request),
    (bpy.app.handlers.redo_post, refresh.request),
    (bpy.app.handlers.frame_change_post, handlers.follow_frame),
    (refresh.tasks, handlers.catch_up),
    (readers, image_files.READER),
    (library.finders, feature_sets.of_enabled_addons),
    (bpy.types.NODE_MT_add, editor_panels.draw_node_entries),
    (bpy.types.NODE_MT_editor_menus, editor_panels.draw_editor_menus),
    (bpy.types.UI_MT_button_context_menu, outcome_operators.draw_field_entries),
    (bpy.types.VIEW3D_MT_editor_menus, bake_panels.draw_header_button),
    (bpy.types.VIEW3D_MT_add, menus.draw_add_entry),
    (bpy.types.TOPBAR_MT_file_import, menus.draw_import_entry),
    (bpy.types.TOPBAR_MT_file_export, menus.draw_export_entry),
    (bpy.types.TOPBAR_MT_file_export, export_operators.draw_export_entries),
)
_shortcuts: list[tuple[Any, Any]] = []
_commands: list[Any] = []


def register() -> None:
    # Outside an extension, the core picks a folder itself.
    if folder := own_folder():
        jit.use_cache_in(folder / "kernels")
    overrides.allow_overrides(groups.CLASSES)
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
    editor_overlay.register()
    viewport_overlay.register()
    timeline_overlay.register()
    _add_shortcuts()
    utils: Any = bpy.utils
    _commands.append(utils.register_cli_command(command_line.COMMAND, command_line.blender_command))
    refresh.start()
    if not bpy.app.binary_path:
        atexit.unregister(_let_the_module_exit)
        atexit.register(_let_the_module_exit)


def _let_the_module_exit() -> None:
    """As a Python module, Blender hangs at exit while anything is registered, or a brain is still loaded."""
    bpy.data.batch_remove(
        [tree for tree in bpy.data.node_groups if tree.bl_idname in (BRAIN_TREE, "NodeTreeUndefined")]
    )
    unregister()
    # The overloads that `typing` remembers keep bpy alive too.
    clear_overloads()


def _add_shortcuts() -> None:
    """Tab is as for node groups. In any other editor the operators cannot run, and the key passes on."""
    context: Any = bpy.context
    if keys := context.window_manager.keyconfigs.addon:
        keymap = keys.keymaps.new(name="Node Editor", space_type="NODE_EDITOR")
        for leave in (False, True):
            shortcut = keymap.keymap_items.new("hanibal.enter_brain", "TAB", "PRESS", ctrl=leave)
            shortcut.properties.leave = leave
            _shortcuts.append((keymap, shortcut))
        _shortcuts.append(
            (keymap, keymap.keymap_items.new("hanibal.drag_corner", "LEFTMOUSE", "PRESS", any=True))
        )


def unregister() -> None:
    if not hasattr(bpy.types.Scene, "hanibal"):
        return
    jobs.abandon_job()
    cache_cleanup.delete_spent()
    sim_cache.forget_take()
    director.forget_runs()
    contact_sheet.forget_previews()
    for hooks, hook in _HOOKS:
        hooks.remove(hook)
    refresh.stop()
    while _commands:
        bpy.utils.unregister_cli_command(_commands.pop())
    while _shortcuts:
        keymap, shortcut = _shortcuts.pop()
        keymap.keymap_items.remove(shortcut)
    editor_overlay.unregister()
    viewport_overlay.unregister()
    timeline_overlay.unregister()
    manager: Any = bpy.types.WindowManager
    del manager.hanibal_search
    for owner, _ in _SETTINGS:
        del owner.hanibal
    evaluated_copies.empty_evaluated_brains()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
