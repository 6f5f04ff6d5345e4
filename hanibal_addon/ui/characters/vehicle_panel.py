"""Takes a model in as a vehicle, and shows and corrects what was found of it."""

import math

from ... import api
from ...blender.stubs import Context
from ...blender.widgets import draw_list_button
from ...characters.setup import set_up_character
from ...properties.access import role_of, settings_of
from ...properties.character_parts import is_vehicle
from ..common.base import BaseOperator, RolePanel, polled_object
from ..objects.add_operators import offer_character
from .character_operators import CharacterOperator, active_character


class HANIBAL_OT_add_vehicle(BaseOperator):
    """Use the selected model as a vehicle: find its wheels, its front, its size and its seats"""

    bl_label = "Vehicle from Selected"

    @classmethod
    def disabled_reason(cls, context: Context) -> str | None:
        obj = context.active_object
        is_free = obj and role_of(obj) in ("NONE", "CHARACTER")
        return None if is_free else "Select a model that has no other role"

    def run(self, context: Context) -> None:
        active = polled_object(context)
        others = [obj for obj in context.selected_objects if role_of(obj) == "NONE" and obj.type == "MESH"]
        character = api.add_vehicle([active, *(others if role_of(active) == "NONE" else ())])
        self.warn(api.character_notes(character))
        offer_character(context, character)


class HANIBAL_OT_reverse_vehicle(CharacterOperator):
    """Take its other end for the front"""

    bl_label = "Swap Front and Back"

    def run(self, context: Context) -> None:
        settings = active_character(context)
        for seat in settings.vehicle.seats:
            seat.shares = -seat.shares[0], -seat.shares[1], seat.shares[2]
        turn = round(math.remainder(settings.turn + math.pi, math.tau), 5)
        set_up_character(polled_object(context), context.scene, {}, turn=turn)


class HANIBAL_PT_vehicle(RolePanel):
    bl_label = "Vehicle"
    roles = ("CHARACTER",)

    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) and is_vehicle(polled_object(context))

    def draw(self, context: Context) -> None:
        layout, vehicle = self.form(), settings_of(polled_object(context)).character.vehicle
        layout.prop(vehicle, "is_vehicle")
        layout.prop(vehicle, "needs_wheels")
        for index, row in enumerate(vehicle.parts):
            fields = layout.row(align=True)
            fields.prop(row, "part", text="")
            fields.prop(row, "kind", text="")
            draw_list_button(fields, vehicle, "parts", "REMOVE", index, "X")
        draw_list_button(layout, vehicle, "parts", "ADD", 0, "ADD", text="Name a Part")
        layout.prop(vehicle, "use_seats")
        if vehicle.use_seats:
            for index, seat in enumerate(vehicle.seats):
                fields = layout.row(align=True)
                fields.use_property_split = False
                fields.prop(seat, "position", text="")
                draw_list_button(fields, vehicle, "seats", "REMOVE", index, "X")
            draw_list_button(layout, vehicle, "seats", "ADD", 0, "ADD", text="Add Seat")
