"""Keeps trees, sliders and findings up to date with the artist's edits, and with the frame."""

from contextlib import suppress
from typing import Any

import bpy

from .. import api
from ..bake.sizing import casts_in
from ..brain_editor import links
from ..brain_editor.findings import findings
from ..brain_editor.outline import stamp
from ..brain_editor.write import set_up
from ..debugger.stored import recording_of
from ..exchange.check import update_sliders
from ..guides.fingerprint import fingerprint_of
from ..guides.routes import are_routes_shown
from ..properties.access import CONTROLS, brain_trees, settings_of, settle_emitters, with_role
from .areas import brain_editors, redraw_sidebars, redraw_viewports
from .jobs import status
from .marks import update_marks
from .paint_operators import tidy_canvases

# Blender's own tools hold on to what they are dragging.
_BUSY = ("NODE_OT_", "TRANSFORM_OT_", "HANIBAL_OT_drag_corner")


def _is_occupied() -> bool:
    app: Any = bpy.app
    return bool(status.job) or app.is_job_running("RENDER")


def catch_up() -> bool:
    context: Any = bpy.context
    running = (each.bl_idname for window in context.window_manager.windows for each in window.modal_operators)
    if _is_occupied() or any(name.startswith(_BUSY) for name in running):
        return False
    trees, objects = brain_trees(), with_role(context.scene, "EMITTER", "ENTITY", *CONTROLS)
    for tree in trees:
        if tree.is_editable:
            if not tree.format:
                set_up(tree)
            links.tidy(tree)
            stamp(tree)
    update_sliders(objects)
    settle_emitters(context.scene)
    tidy_canvases(context)
    if update_marks(context) or with_role(context.scene, "OUTCOME"):
        redraw_viewports()
    status.casts = casts_in(context.scene)
    check = settings_of(context.scene).check
    has_guides = bool(check.findings) or are_routes_shown(context.scene)
    status.is_check_stale = has_guides and check.fingerprint != fingerprint_of(context.scene)
    before = (findings.problems, findings.unused)
    findings.problems, findings.unused = api.check_brains() if trees or objects else [], frozenset()
    with suppress(api.HanibalError):
        recording = recording_of(context.scene)
        findings.unused = frozenset(recording.unused if recording else ())
    if objects or trees or has_guides or before != (findings.problems, findings.unused):
        redraw_sidebars()
    return True


@bpy.app.handlers.persistent
def follow_frame(*_: Any) -> None:
    if not bpy.app.background and not _is_occupied():
        for area in brain_editors():
            area.tag_redraw()
