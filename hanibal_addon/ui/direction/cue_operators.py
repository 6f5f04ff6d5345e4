"""Adding and removing events, directions and fixes."""

from typing import Any

import bpy

from ... import api
from ...api.direction import agent_of, path_of
from ...blender.props import BoolProperty, EnumProperty, StringProperty
from ...blender.time_stretching import current_frame
from ...properties.access import role_of, settings_of, with_role
from ...properties.cues import CUE_KINDS, agent_in, kind_of, store_agent
from ...properties.rows import copy_row
from ...properties.stored_recording import index_in_recording
from ..common.base import Action, BrainAction, select_only


def active_cue(context: Any) -> Any:
    """The marker, or None."""
    markers, index = context.scene.timeline_markers, settings_of(context.scene).active_cue
    return markers[index] if 0 <= index < len(markers) and kind_of(markers[index]) != "NONE" else None


def active_fix(context: Any) -> Any:
    settings = settings_of(context.scene)
    return settings.fixes[settings.active_fix] if 0 <= settings.active_fix < len(settings.fixes) else None


def selected_agents(context: Any) -> list[int]:
    indices = {index_in_recording(context.scene, obj) for obj in context.selected_objects}
    return sorted(index for index in indices if index is not None)


def _choose_selected(context: Any, cue: Any) -> None:
    chosen = set(map(agent_in, cue.agents))
    for emitter, agent in map(agent_of, selected_agents(context)):
        if agent not in chosen:
            store_agent(cue.agents.add(), emitter, agent)


class HANIBAL_OT_add_cue(BrainAction):
    """Add a marker on this frame that runs code, or directs the selected agents"""

    bl_idname = "hanibal.add_cue"
    bl_label = "Add Event or Direction"
    bl_options: Any = {"UNDO"}

    kind = EnumProperty(
        name="Kind",
        description="An event, or a level of direction",
        items=[
            (kind, kind.title(), CUE_KINDS[kind].note) for kind in ("EVENT", "MOTIVATION", "TASK", "DIRECT")
        ],
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return f"{CUE_KINDS[properties.kind].note}. It is a marker on this frame, for the selected agents"

    def act(self, context: Any) -> None:
        scene, obj = context.scene, context.active_object
        cue = settings_of(scene.timeline_markers.new(CUE_KINDS[self.kind].name, frame=current_frame(scene)))
        cue.kind, settings_of(scene).active_cue = self.kind, len(scene.timeline_markers) - 1
        _choose_selected(context, cue)
        role = role_of(obj) if obj and obj.select_get() else "NONE"
        if role == "EMITTER":
            cue.group = obj.name
        elif role == "ZONE":
            cue.use_zone, cue.zone = True, obj
        cue.is_for_agents = bool(cue.agents or cue.group or cue.zone)


class _OnCue(BrainAction):
    @classmethod
    def why_not(cls, context: Any) -> str | None:
        return None if active_cue(context) else "Choose an event or a direction"


class HANIBAL_OT_remove_cue(_OnCue):
    """Remove this event or direction, with its marker"""

    bl_idname = "hanibal.remove_cue"
    bl_label = "Remove Event or Direction"

    def act(self, context: Any) -> None:
        markers = context.scene.timeline_markers
        markers.remove(active_cue(context))
        left = [index for index, marker in enumerate(markers) if kind_of(marker) != "NONE"]
        settings_of(context.scene).active_cue = max(left, default=0)


class HANIBAL_OT_choose_agents(_OnCue):
    """Have it be for the selected agents, besides any that are listed"""

    bl_idname = "hanibal.choose_agents"
    bl_label = "Add Selected"

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        reason = None if hasattr(context, "hanibal_chooser") else super().why_not(context)
        return reason or (None if selected_agents(context) else "Select baked agents")

    def act(self, context: Any) -> None:
        _choose_selected(
            context, getattr(context, "hanibal_chooser", None) or settings_of(active_cue(context))
        )


def agent_rows(scene: Any) -> dict[str, Any]:
    """One row for each property that any emitter's agents have."""
    return {
        row.name: row for obj in with_role(scene, "EMITTER") for row in settings_of(obj).emitter.properties
    }


class HANIBAL_OT_add_motivation(_OnCue):
    """Have the motivation set this property of its agents"""

    bl_idname = "hanibal.add_motivation"
    bl_label = "Add Property"

    name = StringProperty(name="Property", description="The one that the motivation sets")

    def act(self, context: Any) -> None:
        values, row = settings_of(active_cue(context)).values, agent_rows(context.scene).get(self.name)
        if row and self.name not in values:
            copy_row(row, values.add())


class HANIBAL_OT_add_fix(Action):
    """Change the selected agents alone, in this and every later bake"""

    bl_idname = "hanibal.add_fix"
    bl_label = "Fix Selected"

    hide = BoolProperty(name="Hide", description="Take them out of the shot", options={"SKIP_SAVE"})

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        return None if selected_agents(context) else "Select baked agents, or pick an instance"

    def act(self, context: Any) -> None:
        for index in selected_agents(context):
            api.add_fix(index, hide=self.hide)


class HANIBAL_OT_edit_path(Action):
    """Make this agent's path a curve, and edit it. The next bake follows it"""

    bl_idname = "hanibal.edit_path"
    bl_label = "Edit Path"

    @classmethod
    def why_not(cls, context: Any) -> str | None:
        return None if active_fix(context) else "Choose a fix"

    def act(self, context: Any) -> None:
        fix = active_fix(context)
        if not fix.path:
            fix.path, frames = path_of(agent_in(fix))
            if frames and not fix.use_frames:
                fix.use_frames, (fix.first, fix.last) = True, frames
        context.view_layer.update()
        if not fix.path.visible_get():
            # The curve may be new, so this needs an undo step all the same.
            self.report({"ERROR"}, f'"{fix.path.name}" is hidden. Show it in the Outliner.')
            return
        select_only(context, fix.path)
        bpy.ops.object.mode_set(mode="EDIT")


CLASSES = (
    HANIBAL_OT_add_cue,
    HANIBAL_OT_remove_cue,
    HANIBAL_OT_choose_agents,
    HANIBAL_OT_add_motivation,
    HANIBAL_OT_add_fix,
    HANIBAL_OT_edit_path,
)
