"""The Recolour rows of the Variety panel, and their buttons."""

import numpy as np
from bpy.types import Object, UILayout

from ... import api
from ...blender.props import IntProperty
from ...blender.stubs import Context
from ...blender.widgets import draw_list_button
from ...outputs.recolouring.recipe import colour_distance
from ...properties.access import settings_of
from ...properties.character import RECOLOUR_TOLERANCE, HanibalPalette, HanibalRecolour
from ..common.base import polled_object, row_at
from ..common.forms import draw_fields, field_row
from .character_operators import CharacterOperator


def draw_swatches(layout: UILayout, owner: HanibalPalette | HanibalRecolour) -> None:
    """Draws a palette's colours, with buttons to add and remove one."""
    grid = layout.grid_flow(row_major=True, columns=4, even_columns=True, align=True)
    grid.use_property_split = False
    for swatch in owner.colours:
        grid.prop(swatch, "colour", text="")
    buttons = grid.row(align=True)
    draw_list_button(buttons, owner, "colours", "ADD", 0, "ADD")
    draw_list_button(buttons, owner, "colours", "REMOVE", len(owner.colours) - 1, "REMOVE")


def draw_recolours(layout: UILayout, character: Object) -> None:
    settings = settings_of(character).character
    for index, row in enumerate(settings.recolours):
        box = layout.box().column()
        header = field_row(box, "Recolour")
        header.prop(row, "material", text="", placeholder="All Materials")
        draw_list_button(header, settings, "recolours", "REMOVE", index, "X")
        picked = field_row(box, "One Colour")
        picked.prop(row, "use_colour", text="")
        if row.use_colour:
            picked.prop(row, "colour", text="")
            picked.operator("hanibal.find_colours", text="", icon="VIEWZOOM").index = index
            _draw_found_colours(box, row, index)
            box.prop(row, "tolerance")
        field_row(box, "Vary By").prop(row, "kind", expand=True)
        if row.kind == "PALETTE":
            draw_swatches(box, row)
        else:
            box.prop(row, "hue")
            field_row(box, "Brightness").prop(row, "brightness", text="")
        draw_fields(box, row, "seed")
    layout.operator("hanibal.add_recolour", icon="ADD")


def _draw_found_colours(layout: UILayout, row: HanibalRecolour, index: int) -> None:
    """Draws the colours that were found on the character, each above a button that picks it."""
    strip = layout.row(align=True)
    strip.use_property_split = False
    for number, swatch in enumerate(row.found):
        column, is_picked = strip.column(align=True), swatch.colour[:] == row.colour[:]
        column.prop(swatch, "colour", text="")
        button = column.operator(
            "hanibal.pick_colour", text="\u2022" if is_picked else " ", depress=is_picked
        )
        button.index, button.choice = index, number


def _find_colours(character: Object, row: HanibalRecolour) -> None:
    colours = api.main_colours(character, row.material)
    row.found.clear()
    for colour in colours:
        row.found.add().colour = colour


def _recolour_at(context: Context, index: int) -> HanibalRecolour:
    if row := row_at(settings_of(polled_object(context)).character.recolours, index):
        return row
    raise api.HanibalError(f'"{polled_object(context).name}" has no such row. Press Add Recolour first.')


class HANIBAL_OT_add_recolour(CharacterOperator):
    """Vary a colour or a material of this character from agent to agent. The character is not changed"""

    bl_label = "Add Recolour"

    def run(self, context: Context) -> None:
        api.add_recolour(character := polled_object(context))
        *others, row = settings_of(character).character.recolours
        _find_colours(character, row)
        taken = np.array([other.colour[:] for other in others if other.use_colour]).reshape(-1, 3)
        for swatch in row.found:
            if (colour_distance(taken, np.array(swatch.colour)) > RECOLOUR_TOLERANCE / 2).all():
                row.use_colour, row.colour = True, swatch.colour
                break


class HANIBAL_OT_find_colours(CharacterOperator):
    """List the colours that cover most of this material, or of the character, to pick from"""

    bl_label = "Find Colours"

    index = IntProperty("Row", "Its place among the recolours")

    def run(self, context: Context) -> None:
        _find_colours(polled_object(context), _recolour_at(context, self.index))


class HANIBAL_OT_pick_colour(CharacterOperator):
    """Vary the colour above this button"""

    bl_label = "Pick Colour"

    index = IntProperty("Row", "Its place among the recolours")
    choice = IntProperty("Colour", "Its place among the colours that were found")

    def run(self, context: Context) -> None:
        row = _recolour_at(context, self.index)
        if swatch := row_at(row.found, self.choice):
            row.colour = swatch.colour
