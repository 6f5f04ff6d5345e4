"""The Active Object panel's fields for each kind of control."""

from bpy.types import Object, UILayout

from ....sim_core.scene.controls import CONTROL_PARAMETERS, FORMS
from ...blender.stubs import Context, not_none
from ...blender.widgets import draw_list_button, draw_warning
from ...brain_editor.picks.drawing import draw_code
from ...exchange.read.controls import GROUP_FILTERED_ROLES, mover_of
from ...properties.access import CONTROLS, role_of, settings_of
from ...properties.controls import HanibalControl, alarms_of
from ...properties.property_rows import overridden_values
from ...tools.live import why_not_steerable
from ..common.forms import draw_fields, draw_settings, field_row
from ..common.property_widgets import draw_overrides
from ..overlays.marks import shown
from .paint_operators import image_of


def draw_control(layout: UILayout, context: Context, obj: Object) -> None:
    """Draws the sidebar's settings for a control, such as a map, a zone, an alarm or a blast."""
    role, settings = role_of(obj), settings_of(obj)
    control, parameters = settings.control, set(CONTROL_PARAMETERS[CONTROLS[role]])
    match role:
        case "MAP" | "SAMPLE_MAP":
            _draw_map_image_settings(layout, obj)
        case "FIELD":
            _draw_stroke_list(layout, control)
            cells = layout.column(align=True)
            for index, label in enumerate(("Cells X", "Y")):
                cells.prop(control, "resolution", index=index, text=label)
        case "STEERED":
            layout.prop(control, "follow")
            if not why_not_steerable(obj):
                layout.operator("hanibal.live", text="Drive Live", icon="REC")
            elif mover_of(obj).type != "CURVE":
                parameters.clear()
        case "ZONE":
            parameters -= set() if control.effect in ("ATTRACT", "REPEL") else {"strength", "reach"}
        case "BLAST":
            gets_up = overridden_values(settings.entity.settings).get("get_up")
            parameters -= set() if gets_up else {"down_for"}
    draw_settings(layout, control, FORMS[CONTROLS[role]])
    draw_overrides(layout, context, settings.entity, "settings", parameters)
    if role == "ALARM" and control.response == "FLEE":
        _draw_exits(layout, control)
    if role in GROUP_FILTERED_ROLES:
        layout.prop(control, "heeded_by", placeholder="All agents")
    layout.prop(settings.entity, "groups")
    if role == "BLAST" and not alarms_of(obj):
        layout.operator("hanibal.add_panic", icon="ERROR")
    for part in ("enter", "leave") if role == "ZONE" else ():
        draw_code(layout, f"When an agent {part}s", control, part)
    draw_marks_error(layout, context, obj)


def draw_marks_error(layout: UILayout, context: Context, obj: Object) -> None:
    """Draws the error that keeps an object's viewport marks from showing. It would stop a bake too."""
    if (marks := shown.marks.get(obj.name)) and marks.is_fault:
        draw_warning(layout, context, marks.note, is_error=True)


def _draw_map_image_settings(layout: UILayout, obj: Object) -> None:
    if obj.type != "EMPTY":
        return
    if obj.empty_display_type == "IMAGE":
        layout.template_ID(obj, "data", open="image.open")
    if (image := image_of(obj)) and image.source == "SEQUENCE":
        names = ("frame_duration", "frame_start", "frame_offset", "use_cyclic", "use_auto_refresh")
        draw_fields(layout.column(align=True), not_none(obj.image_user), *names)
    layout.operator("hanibal.paint_map", icon="BRUSH_DATA")


def _draw_exits(layout: UILayout, control: HanibalControl) -> None:
    buttons = field_row(layout, "Exits")
    buttons.label(text="Only these" if any(row.target for row in control.exits) else "All")
    draw_list_button(buttons, control, "exits", "ADD", 0, "ADD")
    for index, exit_row in enumerate(control.exits):
        row = field_row(layout, "")
        row.prop(exit_row, "target", text="")
        draw_list_button(row, control, "exits", "REMOVE", index, "X")


def _draw_stroke_list(layout: UILayout, control: HanibalControl) -> None:
    buttons = field_row(layout, "Strokes")
    buttons.operator("hanibal.draw_strokes", icon="GREASEPENCIL")
    draw_list_button(buttons, control, "strokes", "ADD", 0, "ADD")
    for index, stroke in enumerate(control.strokes):
        row = field_row(layout, "")
        row.prop(stroke, "object", text="")
        draw_list_button(row, control, "strokes", "REMOVE", index, "X")
