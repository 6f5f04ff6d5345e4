"""The Active Object panel's fields for places and their slots."""

from bpy.types import Object, UILayout

from ....sim_core.scene.places import Place
from ...blender.stubs import Context
from ...blender.widgets import draw_optional, draw_paragraph, draw_warning
from ...properties.access import settings_of
from ...properties.environment import HanibalPlace
from ..common.forms import draw_fields, draw_range, draw_unplaced_settings, field_row
from ..objects.environment_widgets import draw_alternatives
from ..overlays.place_marks import PlaceMarks, shown_places
from .place_operators import place_of_active

_ADD_TEXTS = {"QUEUE": "Add Counter", "CHAT": "Add Circle"}


def draw_place(layout: UILayout, context: Context, obj: Object) -> None:
    """Draws where a place's slots are, and then how it is visited."""
    place, marks = settings_of(obj).place, shown_places.get(obj.name)
    layout.prop(place, "kind")
    if place.kind == "STOP":
        _draw_stop(layout, obj)
        return
    if marks and marks.is_fault:
        draw_warning(layout, context, marks.note, is_error=True)
    elif marks:
        field_row(layout, "Room").label(text=marks.note)
    if place.kind == "SEAT":
        _draw_seats(layout, obj, marks)
    elif place.kind == "QUEUE":
        layout.prop(place, "spacing")
        layout.prop(place, "flip", text="Swap Ends")
    if place.kind != "CHAT" or place.facing == "OBJECT":
        _draw_facing(layout, place)
    buttons = layout.row(align=True)
    buttons.operator("hanibal.add_slot", text=_ADD_TEXTS.get(place.kind, "Add Slot"), icon="ADD")
    if marks and marks.finds_seats:
        buttons.operator("hanibal.convert_seats")
    layout.separator()
    draw_range(layout, place, "Stay", "use_stay", "stay_min", "stay_max")
    draw_optional(layout, place, "capacity", "Capacity")
    draw_fields(layout, place, "appeal", "in_use")
    draw_unplaced_settings(layout, place, Place)
    layout.prop(place, "used_by", placeholder="All agents")
    draw_alternatives(layout, place, "clip", "Clip", "Usual")
    draw_alternatives(layout, place, "goal", "Next", "None")
    layout.prop(settings_of(obj).entity, "groups")


def draw_slot(layout: UILayout, context: Context, obj: Object) -> None:
    place = place_of_active(context)
    if place is None:
        draw_warning(layout, context, "It does nothing until a place is its parent.")
        return
    kind = settings_of(place).place.kind
    if kind == "SEAT":
        draw_optional(layout, settings_of(obj).place, "seat_height", "Own Height")
    facing = " Its visitor faces along its X axis." if settings_of(place).place.uses_headings else ""
    draw_paragraph(layout, context, f"Keep it on the floor.{facing}", "INFO")
    buttons = layout.row(align=True)
    buttons.operator("hanibal.add_slot", text=_ADD_TEXTS.get(kind, "Add Slot"), icon="ADD")
    _draw_select_button(buttons, place)


def draw_furniture(layout: UILayout, context: Context, obj: Object) -> None:
    """Draws which place an object is the furniture of, if any."""
    owners = (name for name, marks in shown_places.items() if obj.name_full in marks.furniture)
    place = context.scene.objects.get(next(owners, ""))
    if place and place != obj:
        if obj.is_property_set("hanibal") and settings_of(obj).place.furniture_of == place:
            layout.prop(settings_of(obj).place, "furniture_of")
        _draw_select_button(field_row(layout, "Select"), place)


def _draw_select_button(layout: UILayout, place: Object) -> None:
    button = layout.operator("hanibal.select_place", text=place.name, icon="PINNED", translate=False)
    button.name = place.name


def _draw_stop(layout: UILayout, obj: Object) -> None:
    place = settings_of(obj).place
    layout.prop(place, "served_by", placeholder="Buses")
    draw_range(layout, place, "Halt", "use_stay", "stay_min", "stay_max")
    draw_fields(layout, place, "appeal", "in_use")
    layout.prop(place, "used_by", placeholder="All agents")
    draw_alternatives(layout, place, "clip", "Clip", "Usual")
    draw_alternatives(layout, place, "goal", "Next", "None")
    layout.prop(settings_of(obj).entity, "groups")


def _draw_seats(layout: UILayout, obj: Object, marks: PlaceMarks | None) -> None:
    place = settings_of(obj).place
    if obj.type == "EMPTY" or place.furniture:
        layout.prop(place, "furniture")
    if marks is None or marks.finds_seats:
        draw_optional(layout, place, "seat_spacing", "Spacing")
        draw_optional(layout, place, "seat_height", "Height")
        layout.prop(place, "flip")
    else:
        layout.prop(place, "seat_height", text="Height")
    if marks is None or marks.furniture:
        layout.prop(place, "is_obstacle")


def _draw_facing(layout: UILayout, place: HanibalPlace) -> None:
    layout.prop(place, "facing")
    if place.facing == "OBJECT":
        layout.prop(place, "face")
    elif place.uses_headings:
        layout.prop(place, "turn")
