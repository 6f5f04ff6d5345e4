"""The Active Object panel's fields for escalators and moving walkways."""

from bpy.types import Object, UILayout

from ....sim_core.scene.moving_ground import Escalator
from ...blender.stubs import Context
from ...blender.widgets import draw_optional, draw_paragraph, draw_warning
from ...properties.access import settings_of
from ...properties.environment import end_vertices
from ..common.forms import draw_fields, draw_settings
from ..overlays.marks import shown


def draw_escalator(layout: UILayout, context: Context, obj: Object) -> None:
    settings, is_built_in = settings_of(obj).escalator, bool(end_vertices(obj))
    if is_built_in:
        draw_fields(layout.column(align=True), settings, "length", "rise")
        if settings.use_landings:
            draw_optional(layout, settings, "landings", "Landings")
    draw_settings(layout, settings, Escalator)
    if (marks := shown.marks.get(obj.name)) and marks.is_fault:
        draw_warning(layout, context, marks.note)
    elif not is_built_in:
        draw_paragraph(layout, context, "Its ends are found in its mesh. The arrows show its way.", "INFO")
