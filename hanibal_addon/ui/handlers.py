"""Keeps trees, sliders and findings up to date with the artist's edits, and with the frame."""

from contextlib import suppress
from typing import Any, cast

import bpy
from bpy.types import Scene

from ...sim_core.base.errors import Problem
from .. import api
from ..bake.memory_estimate import estimate_crowd_sizes
from ..bake.preview import is_previewing
from ..bake.route_check import is_route_check_stale
from ..bake.route_meshes import are_routes_shown
from ..bake.staleness import is_out_of_date
from ..blender.stubs import Context, current_context
from ..brain_editor.nodes import links
from ..brain_editor.nodes.findings import findings
from ..brain_editor.nodes.tree import drawn_destinations
from ..brain_editor.picks.scene_vocabulary import forget_vocabularies
from ..brain_editor.structure import store_display_data
from ..brain_editor.write import set_up_tree
from ..exchange.escalators.objects import update_models
from ..exchange.read.brain_check import update_property_rows
from ..outputs.baked_agents import hide_bake
from ..outputs.rigs.bone_display import show_selected_bones
from ..properties import access
from ..properties.access import objects_with_role, settings_of
from ..properties.output import distance_limit
from ..properties.stored_recording import recording_of
from .common.areas import all_areas, redraw_sidebars, redraw_viewports
from .common.jobs import status
from .common.problems import update_problems
from .controls.paint_operators import remove_finished_canvases
from .overlays.marks import update_marks
from .overlays.place_marks import shown_places, update_place_marks
from .overlays.street_marks import shown_streets, update_street_marks
from .overlays.timeline_overlay import clip_seconds

# Blender's own tools hold on to what they are dragging, and a previewed pose would pass for an edit.
_DRAGGING_OPERATORS = ("NODE_OT_", "TRANSFORM_OT_", "HANIBAL_OT_drag_corner", "HANIBAL_OT_preview_clip")


def _is_job_or_render_running() -> bool:
    return bool(status.job) or cast(Any, bpy.app).is_job_running("RENDER")


def refresh_after_edits() -> bool:
    """Refreshes everything that follows from the artist's edits. Returns False if it has to wait."""
    context = current_context()
    windows = context.window_manager.windows
    # By key, since an operator may have been unregistered while it ran.
    running = (name for window in windows for name in window.modal_operators.keys())  # noqa: SIM118
    if _is_job_or_render_running() or any(name.startswith(_DRAGGING_OPERATORS) for name in running):
        return False
    remove_finished_canvases(context)
    with access.searching_roles_once():
        _refresh(context)
    return True


def _refresh(context: Context) -> None:
    forget_vocabularies()
    drawn_destinations.clear()
    clip_seconds.clear()
    trees = access.brain_trees()
    objects = objects_with_role(context.scene, "EMITTER", "ENTITY", *access.CONTROLS)
    for tree in trees:
        if access.may_rewrite(tree):
            if not tree.format:
                set_up_tree(tree)
            links.tidy(tree)
            store_display_data(tree)
    update_property_rows(objects)
    access.store_emitter_ids(context.scene)
    _enable_stored_distance_limit(context.scene)
    update_models(context.scene)
    show_selected_bones(context)
    # Undoing a slider that was moved during Live would leave the bake hidden.
    if not is_previewing(context.scene):
        hide_bake(context.scene, False)
    has_new_marks = update_marks(context) | update_place_marks(context) | update_street_marks(context)
    if has_new_marks or objects_with_role(context.scene, "OUTCOME"):
        redraw_viewports()
    status.crowd_sizes = estimate_crowd_sizes(context.scene)
    # Edit Mode keeps its changes to itself.
    if not context.mode.startswith("EDIT"):
        has_markers = bool(settings_of(context.scene).check.findings) or are_routes_shown(context.scene)
        status.is_check_stale = has_markers and is_route_check_stale(context.scene)
        status.is_bake_stale = is_out_of_date(context.scene)
    findings.problems, findings.unused = api.check_brains() if trees or objects else [], frozenset()
    faults = (Problem(None, None, marks.note) for marks in shown_places.values() if marks.is_fault)
    checked = {finding.message for finding in settings_of(context.scene).check.findings}
    of_streets = (problem for problem in shown_streets.problems if problem.message not in checked)
    findings.problems = list(dict.fromkeys([*faults, *findings.problems, *of_streets]))
    with suppress(api.HanibalError):
        recording = recording_of(context.scene)
        findings.unused = frozenset(recording.unused if recording else ())
    update_problems(context.scene)
    redraw_sidebars()


def _enable_stored_distance_limit(scene: Scene) -> None:
    """Turns on Rigs Within in a file that was saved with a distance, but without that checkbox."""
    output = settings_of(scene).output
    if access.may_rewrite(scene) and not output.use_distance and distance_limit(scene) is not None:
        output.use_distance = True


@bpy.app.handlers.persistent
def redraw_brain_editors(*_: object) -> None:
    """Redraws the brain editors, which highlight the selected agent's state on each frame."""
    if not bpy.app.background and not _is_job_or_render_running():
        for _window, area in all_areas():
            if area.ui_type == access.BRAIN_TREE:
                area.tag_redraw()
