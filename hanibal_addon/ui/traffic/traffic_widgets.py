"""The Active Object panel's fields for lanes, traffic lights and crossings."""

from bpy.types import Object, UILayout

from ....sim_core.scene.settings import settings_in
from ....sim_core.scene.traffic import Crossing, Lane, LightState
from ...blender.stubs import Context
from ...blender.widgets import draw_paragraph
from ...exchange.read.traffic import follows_keys
from ...properties.access import role_of, settings_of
from ...properties.declared import typed_value
from ..common.forms import draw_fields, draw_settings, draw_unplaced_settings, field_row
from ..overlays.street_marks import shown_streets

_KILOMETRES_AN_HOUR = 3.6


def draw_lane(layout: UILayout, context: Context, obj: Object) -> None:
    lane = settings_of(obj).lane
    layout.prop(lane, "direction")
    if lane.direction == "BOTH":
        layout.prop(settings_of(context.scene), "drive_on")
    speed = field_row(layout, "Speed")
    speed.prop(lane, "speed", text="")
    limit = typed_value(lane, settings_in(Lane)["speed"])
    speed.label(text=f" {limit * _KILOMETRES_AN_HOUR:.0f} km/h")
    layout.prop(lane, "width")
    draw_fields(layout.column(heading="Turnings", align=True), lane, "turn_left", "straight_on", "turn_right")
    draw_unplaced_settings(layout, lane, Lane)
    layout.prop(lane, "used_by", placeholder="All vehicles")


def draw_light(layout: UILayout, context: Context, obj: Object) -> None:
    light = settings_of(obj).light
    layout.prop(light, "lane", placeholder="The nearest")
    layout.prop(light, "use_state")
    if follows_keys(obj):
        row = layout.row()
        row.use_property_decorate = True
        row.prop(light, "state")
    else:
        # Whichever light is selected, its fields are those of the lights that time it.
        names = shown_streets.timed_by.get(obj.name, ("", ""))
        of_phase, of_junction = (context.scene.objects.get(name) or obj for name in names)
        if follows_keys(of_phase):
            draw_paragraph(layout, context, f'It shows what "{of_phase.name}" does.', "INFO")
            return
        draw_fields(layout.column(align=True), settings_of(of_phase).light, "green", "amber")
        draw_fields(layout.column(align=True), settings_of(of_junction).light, "red", "offset")


def draw_lamp_buttons(layout: UILayout, obj: Object) -> None:
    """Draws the buttons that make a material a lamp, for a light of the artist's own or a part of one."""
    light: Object | None = obj
    while light and role_of(light) != "LIGHT":
        light = light.parent
    if light and obj.active_material:
        header, body = layout.panel("hanibal lamps", default_closed=True)
        header.label(text="Lamps")
        if body:
            body.label(text=f'"{obj.active_material.name}" glows on:', translate=False)
            row = body.row(align=True)
            for state in LightState:
                row.operator("hanibal.add_lamp", text=state.name.capitalize()).state = state.name


def draw_crossing(layout: UILayout, context: Context, obj: Object) -> None:
    draw_settings(layout, settings_of(obj).crossing, Crossing)
    draw_paragraph(layout, context, "It spans the nearest road. Beside lights, it goes by those.", "INFO")
