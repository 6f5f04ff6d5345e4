"""Adding and removing events, directions and fixes, and locking a crowd."""

import bpy
from bpy.types import Object, OperatorProperties, Scene

from ... import api
from ...api.direction import new_path_curve, resolve_agent
from ...blender.bake_marks import is_baked
from ...blender.props import BoolProperty, EnumProperty, StringProperty
from ...blender.stubs import Context, not_none
from ...blender.time_stretching import current_frame
from ...blender.units import frames_per_second
from ...properties import cues
from ...properties.access import GOAL_ROLES, objects_with_role, role_of, set_goals, settings_of
from ...properties.cues import CUE_KINDS, AgentSelection, HanibalCue, HanibalFix, cue_kind_of
from ...properties.property_rows import HanibalProperty, copy_row
from ...properties.stored_recording import index_in_recording
from ..common.base import BaseOperator, ButtonOperator, polled_object, row_at, select_only

_KIND_ITEMS = [(kind, item.name, item.note) for kind, item in CUE_KINDS.items() if kind != "NONE"]
_TURN_SECONDS = 4  # for which a new note has agents face or look
_FIRST_CLIP = "Wave"


def active_cue(context: Context) -> bpy.types.TimelineMarker | None:
    """Returns the marker that is active in the Direction panel's list, or None."""
    markers, index = context.scene.timeline_markers, settings_of(context.scene).active_cue
    return markers[index] if 0 <= index < len(markers) and cue_kind_of(markers[index]) != "NONE" else None


def active_fix(context: Context) -> HanibalFix | None:
    return row_at(settings_of(context.scene).fixes, settings_of(context.scene).active_fix)


def selected_agents(context: Context) -> list[int]:
    """Returns the recording's indices of the selected agents."""
    indices = {index_in_recording(context.scene, obj) for obj in context.selected_objects}
    return sorted(index for index in indices if index is not None)


def _add_selected_agents(context: Context, selection: AgentSelection) -> None:
    chosen = set(map(cues.stored_agent_name, selection.agents))
    for emitter, agent in map(resolve_agent, selected_agents(context)):
        if agent not in chosen:
            cues.store_agent(selection.agents.add(), emitter, agent)


def _add_cue(context: Context, kind: str) -> None:
    """Adds a marker on this frame, aimed at the selected agents, emitter or zone."""
    scene, obj = context.scene, context.active_object
    cue = settings_of(scene.timeline_markers.new(CUE_KINDS[kind].name, frame=current_frame(scene)))
    cue.kind, settings_of(scene).active_cue = kind, len(scene.timeline_markers) - 1
    _add_selected_agents(context, cue)
    role = role_of(obj) if obj and obj.select_get() else "NONE"
    if obj and role == "EMITTER":
        cue.group = obj.name
    elif role == "ZONE":
        cue.use_zone, cue.zone = True, obj
    cue.is_for_agents = bool(cue.agents or cue.group or cue.zone)
    if kind in cues.NOTE_KINDS:
        _fill_in_note(context, cue)


def _fill_in_note(context: Context, cue: HanibalCue) -> None:
    """Fills a new note in from the selected objects: whom it is for, its goals, or what they turn to."""
    scene, selected = context.scene, [obj for obj in context.selected_objects if not is_baked(obj)]

    def with_role(*roles: str) -> list[Object]:
        return sorted((obj for obj in selected if role_of(obj) in roles), key=lambda obj: obj.name)

    cue.group = ", ".join(obj.name for obj in with_role("EMITTER"))
    if not cue.zone and (zones := with_role("ZONE")):
        cue.use_zone, cue.zone = True, zones[0]
    if cue.kind == "PLAY":
        cue.clip = _FIRST_CLIP
    elif cue.kind == "GO":
        targets = objects_with_role(scene, "TARGET")
        exits = [obj for obj in targets if settings_of(obj).target.arrival != "REST"]
        set_goals(cue, with_role(*GOAL_ROLES) or exits or targets)
    elif cue.kind in ("FACE", "LOOK"):
        cue.use_length, cue.length = True, max(round(_TURN_SECONDS * frames_per_second(scene)), 1)
        others = [obj for obj in selected if role_of(obj) not in ("EMITTER", "ZONE", "GROUND", "CHARACTER")]
        if others and others[0] != scene.camera:
            cue.turn_to, cue.toward = "OBJECT", others[0]


class HANIBAL_OT_add_cue(ButtonOperator):
    """Add a marker on this frame that runs code, or directs the selected agents"""

    bl_label = "Add Event or Direction"
    bl_options = {"UNDO"}

    kind = EnumProperty("Kind", "An event, or a level of direction", items=_KIND_ITEMS)

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        return f"{CUE_KINDS[properties.kind].note}. It is a marker on this frame, for the selected agents"

    def run(self, context: Context) -> None:
        _add_cue(context, self.kind)


class _CueOperator(ButtonOperator):
    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        return None if active_cue(context) else "Choose an event or a direction"


class HANIBAL_OT_remove_cue(_CueOperator):
    """Remove this event or direction, with its marker"""

    bl_label = "Remove Event or Direction"

    def run(self, context: Context) -> None:
        markers = context.scene.timeline_markers
        markers.remove(not_none(active_cue(context)))
        remaining = [index for index, marker in enumerate(markers) if cue_kind_of(marker) != "NONE"]
        settings_of(context.scene).active_cue = max(remaining, default=0)


class HANIBAL_OT_choose_agents(_CueOperator):
    """Have it be for the selected agents, besides any that are listed"""

    bl_label = "Add Selected"

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        reason = None if hasattr(context, "hanibal_chooser") else super().disabled_reason(context)
        return reason or (None if selected_agents(context) else "Select baked agents")

    def run(self, context: Context) -> None:
        selection = getattr(context, "hanibal_chooser", None) or settings_of(not_none(active_cue(context)))
        _add_selected_agents(context, selection)


def agent_property_rows(scene: Scene) -> dict[str, HanibalProperty]:
    """Returns one row, by name, for each property that any emitter's agents have."""
    emitters = objects_with_role(scene, "EMITTER")
    return {row.name: row for obj in emitters for row in settings_of(obj).emitter.properties}


class HANIBAL_OT_add_motivation(_CueOperator):
    """Have the motivation set this property of its agents"""

    bl_label = "Add Property"

    name = StringProperty("Property", "The one that the motivation sets")

    def run(self, context: Context) -> None:
        values = settings_of(not_none(active_cue(context))).values
        row = agent_property_rows(context.scene).get(self.name)
        if row and self.name not in values:
            copy_row(row, values.add())


class HANIBAL_OT_add_fix(BaseOperator):
    """Change the selected agents alone, in this and every later bake"""

    bl_label = "Fix Selected"

    hide = BoolProperty("Hide", "Take them out of the shot", options={"SKIP_SAVE"})
    fall = BoolProperty("Fall", "Knock them down on this frame", options={"SKIP_SAVE"})

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        return None if selected_agents(context) else "Select baked agents, or pick an instance"

    def run(self, context: Context) -> None:
        for index in selected_agents(context):
            api.add_fix(index, hide=self.hide, fall=current_frame(context.scene) if self.fall else None)


class HANIBAL_OT_edit_path(BaseOperator):
    """Make this agent's path a curve, and edit it. The next bake follows it"""

    bl_label = "Edit Path"

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        return None if active_fix(context) else "Choose a fix"

    def run(self, context: Context) -> None:
        fix = not_none(active_fix(context))
        if not fix.path:
            fix.path, frames = new_path_curve(cues.stored_agent_name(fix))
            if frames and not fix.use_frames:
                fix.use_frames, (fix.first, fix.last) = True, frames
        context.view_layer.update()
        path = not_none(fix.path)
        if not path.visible_get():
            # The curve may be new, so this needs an undo step all the same.
            self.report({"ERROR"}, f'"{path.name}" is hidden. Show it in the Outliner.')
            return
        select_only(context, path)
        bpy.ops.object.mode_set(mode="EDIT")


class HANIBAL_OT_lock_crowd(BaseOperator):
    """Replay this emitter's crowd as in the last bake, and simulate others round it; or no longer"""

    bl_label = "Lock Crowd"

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        obj = context.active_object
        if not obj or role_of(obj) != "EMITTER" or not obj.is_editable:
            return "Select an emitter of this file"
        is_possible = settings_of(obj).emitter.lock or settings_of(context.scene).recording
        return None if is_possible else "Bake first, with Keep for Debugger turned on"

    def run(self, context: Context) -> None:
        obj = polled_object(context)
        (api.unlock if settings_of(obj).emitter.lock else api.lock)(obj)
