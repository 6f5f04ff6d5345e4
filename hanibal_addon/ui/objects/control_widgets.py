"""The Active Object panel's fields for maps, fields, sample maps, steered entities, zones and guides."""

from typing import Any

from ....sim_core.scene.controls import FORMS, KNOBS
from ...blender.widgets import draw_code, draw_fault, list_button
from ...exchange.read.controls import mover_of
from ...properties.access import CONTROLS, role_of, settings_of
from ...tools.live import why_not_driven
from ..common.property_widgets import draw_followers, field_row
from ..common.setting_widgets import draw_settings
from ..overlays.marks import shown


def draw_control(layout: Any, context: Any, obj: Any) -> None:
    role, settings = role_of(obj), settings_of(obj)
    control, knobs = settings.control, set(KNOBS[CONTROLS[role]])
    match role:
        case "MAP" | "SAMPLE_MAP":
            _draw_image(layout, obj)
        case "FIELD":
            _draw_strokes(layout, control)
            cells = layout.column(align=True)
            for index, label in enumerate(("Cells X", "Y")):
                cells.prop(control, "resolution", index=index, text=label)
        case "STEERED":
            layout.prop(control, "follow")
            if not why_not_driven(obj):
                layout.operator("hanibal.live", text="Drive Live", icon="REC")
            elif mover_of(obj).type != "CURVE":
                knobs.clear()
        case "ZONE":
            knobs -= set() if control.effect in ("ATTRACT", "REPEL") else {"strength", "reach"}
    draw_settings(layout, control, FORMS[CONTROLS[role]])
    draw_followers(layout, context, settings.entity, "settings", knobs)
    if role in ("FIELD", "ZONE", "GUIDE"):
        layout.prop(control, "heeded_by", placeholder="All agents")
    layout.prop(settings.entity, "groups")
    for part in ("enter", "leave") if role == "ZONE" else ():
        draw_code(layout, f"When an agent {part}s", getattr(control, part))
    draw_fault_of_marks(layout, context, obj)


def draw_fault_of_marks(layout: Any, context: Any, obj: Any) -> None:
    """What keeps its marks from showing would stop a bake too."""
    if (marks := shown.marks.get(obj.name)) and marks.is_fault:
        draw_fault(layout, context, marks.note, is_error=True)


def _draw_image(layout: Any, obj: Any) -> None:
    if obj.type != "EMPTY":
        return
    if obj.empty_display_type == "IMAGE":
        layout.template_ID(obj, "data", open="image.open")
    if obj.data and obj.data.source == "SEQUENCE":
        frames = layout.column(align=True)
        for name in ("frame_duration", "frame_start", "frame_offset", "use_cyclic", "use_auto_refresh"):
            frames.prop(obj.image_user, name)
    layout.operator("hanibal.paint_map", icon="BRUSH_DATA")


def _draw_strokes(layout: Any, control: Any) -> None:
    buttons = field_row(layout, "Strokes")
    buttons.operator("hanibal.draw_strokes", icon="GREASEPENCIL")
    list_button(buttons, control, "strokes", "ADD", 0, "ADD")
    for index, stroke in enumerate(control.strokes):
        row = field_row(layout, "")
        row.prop(stroke, "object", text="")
        list_button(row, control, "strokes", "REMOVE", index, "X")
