"""What an emitter rides, and the marks of seats, in the sidebar."""

from bpy.types import Object, UILayout

from ... import api
from ...blender.stubs import Context
from ...blender.widgets import draw_paragraph
from ...characters.riding.mounts import ridden_by
from ...properties.access import role_of, settings_of
from ..common.base import BaseOperator, polled_object


def draw_rides(layout: UILayout, context: Context, obj: Object) -> None:
    """Draws the field Rides, and once it is in use, whichever further fields suit what is ridden."""
    emitter, ridden = settings_of(obj).emitter, ridden_by(obj)
    layout.prop(emitter, "rides", placeholder=ridden.obj.name if ridden else "Nothing")
    if not ridden:
        return
    header, body = layout.panel("hanibal riding", default_closed=True)
    header.label(text="Riding")
    if not body:
        return
    if emitter.rides and (emitter.bone or any(ridden.bones)):
        body.prop(emitter, "bone", placeholder="Automatic", icon="BONE_DATA")
    if ridden.characters:
        body.prop(emitter, "riders")
    body.prop(emitter, "pose")
    if _creatures_ridden_by(obj):
        body.operator("hanibal.mark_seats", icon="EMPTY_ARROWS")
    elif role_of(ridden.obj) not in ("EMITTER", "CHARACTER"):
        draw_paragraph(body, context, "Each stays where this emitter puts it on that object.", "INFO")


def draw_rider_mark(layout: UILayout, context: Context, obj: Object) -> None:
    mark = settings_of(obj).rider_mark
    layout.prop(mark, "kind")
    if mark.kind == "SEAT":
        layout.prop(mark, "pose")
        draw_paragraph(layout, context, "Duplicate it for another seat. Seats fill in order of name.", "INFO")


def _creatures_ridden_by(obj: Object | None) -> list[Object]:
    ridden = ridden_by(obj) if obj and role_of(obj) == "EMITTER" else None
    mounts = ridden.characters if ridden else []
    return [mount for mount in mounts if not settings_of(mount).character.vehicle.is_vehicle]


class HANIBAL_OT_mark_seats(BaseOperator):
    """Put empties on the mount where its rider sits and holds on. Move them to correct those places"""

    bl_label = "Correct Seat"

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        return (
            None if _creatures_ridden_by(context.active_object) else "Select an emitter that rides an animal"
        )

    def run(self, context: Context) -> None:
        marks = [
            mark for mount in _creatures_ridden_by(polled_object(context)) for mark in api.mark_seats(mount)
        ]
        context.view_layer.update()
        if shown := [mark for mark in marks if mark.visible_get()]:
            for obj in context.selected_objects:
                obj.select_set(False)
            shown[0].select_set(True)
            context.view_layer.objects.active = shown[0]
