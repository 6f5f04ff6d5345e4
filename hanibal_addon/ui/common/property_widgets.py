"""Properties in a panel: as plain sliders, and as a list in which to declare them."""

from typing import Any

import bpy

from ...blender.widgets import draw_code, draw_lines, list_button
from ...properties.access import CONTROLS, role_of, settings_of
from ...properties.draws import field_of_option, has_options
from ...properties.rows import has_own_value
from .body_widgets import draw_size_source


def label_of(name: str, unit: str = "") -> str:
    return name.strip("_").replace("_", " ").title() + (f" ({unit})" if unit else "")


def draw_value(layout: Any, context: Any, row: Any) -> None:
    fields = layout.row(align=True)
    fields.use_property_split = False
    if row.draw.kind != "PLAIN":
        _draw_spread(fields.column(align=True), row)
    elif row.type == "NUMBER" and "value" in row:
        for name in ("value", "upper") if row.is_drawn else ("value",):
            fields.prop(row, f'["{name}"]', text="", slider=row.use_range)
    elif row.type in ("VECTOR", "MATRIX"):
        # Blender's own layout for sixteen numbers is one long column.
        across, column = (3 if row.type == "VECTOR" else 4), fields.column(align=True)
        for first in range(0, len(row["value"]), across):
            line = column.row(align=True)
            for index in range(first, first + across):
                line.prop(row, '["value"]', index=index, text="")
    elif (
        row.type == "ENTITY" and (row.text or isinstance(row.id_data, bpy.types.NodeTree)) and not row.entity
    ):
        fields.prop(row, "text", text="", placeholder="Nobody")
    else:
        fields.prop(
            row, {"BOOLEAN": "enabled", "CHOICE": "choice", "ENTITY": "entity"}.get(row.type, "text"), text=""
        )


def _draw_spread(layout: Any, row: Any) -> None:
    draw = row.draw
    if draw.kind == "NORMAL":
        layout.prop(draw, "mean")
        layout.prop(draw, "deviation")
    elif draw.kind == "MAP":
        layout.prop(draw, "map", text="")
        if row.type != "VECTOR" or draw.use_bands:
            source = layout.row(align=True)
            source.prop(draw, "channel", text="")
            if row.type in ("NUMBER", "VECTOR"):
                source.prop(draw, "use_bands", toggle=True)
    if has_options(row):
        for index, option in enumerate(draw.options):
            line = layout.row(align=True)
            line.prop(
                option,
                field_of_option(row),
                text=str(option.enabled) if row.type == "BOOLEAN" else "",
                toggle=True,
            )
            if draw.kind == "ONE_OF":
                line.prop(option, "weight")
            list_button(line, draw, "options", "REMOVE", index, "X")
        list_button(layout, draw, "options", "ADD", 0, "ADD", text="Value")
    elif row.type == "NUMBER":
        ends = layout.row(align=True)
        ends.prop(draw, "use_ends", toggle=True)
        for name in ("least", "most") if draw.use_ends else ():
            ends.prop(draw, name, text="")


def draw_slider(layout: Any, context: Any, row: Any) -> Any:
    """A label, and below it the value. Gives the label's row, for buttons."""
    column = layout.column(align=True)
    column.use_property_split = False
    title = column.row(align=True)
    title.label(text=label_of(row.name, row.unit), translate=False)
    if row.type == "BOOLEAN" and row.draw.kind == "PLAIN":
        title.prop(row, "enabled", text="")
    else:
        draw_value(column, context, row)
    return title


def draw_followers(layout: Any, context: Any, owner: Any, items: str, names: Any = None) -> None:
    """Rows that follow declarations: those among `names`, if that is given."""
    is_control = role_of(owner.id_data) in CONTROLS
    for index, row in enumerate(getattr(owner, items)):
        is_own = has_own_value(row)
        if (row.is_exposed or is_own) and (names is None or row.name in names):
            if row.name == "radius" and settings_of(owner.id_data).emitter == owner:
                draw_size_source(layout, context, owner.id_data)
            place = layout.column()
            place.alert = not row.followed
            if is_control:
                draw_value(title := field_row(place, label_of(row.name, row.unit)), context, row)
            else:
                title = draw_slider(place, context, row)
            if is_own:
                list_button(
                    title, owner, items, "RESET", index, "LOOP_BACK" if row.followed else "X", is_flat=True
                )
            if settings_of(owner.id_data).emitter == owner and row.type != "MATRIX":
                title.prop(row, "spread", text="", icon_only=True, emboss=False)
            elif row.type == "NUMBER" and not is_control:
                title.prop(
                    row, "is_drawn", text="", icon="RNDCURVE" if row.is_drawn else "NOCURVE", emboss=False
                )


class HANIBAL_UL_properties(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, item: Any, icon: Any, active_data: Any, active_name: Any
    ) -> None:
        layout.prop(item, "name", text="", emboss=False, icon="COMMUNITY" if item.is_shared else "DOT")
        kind = layout.row()
        kind.alignment, kind.active = "RIGHT", False
        kind.label(text=item.type.title())


def draw_declarations(layout: Any, context: Any, owner: Any, list_name: str) -> None:
    if not owner.properties:
        list_button(layout, owner, "properties", "ADD", 0, "ADD", text="Add Property")
        return
    listing = layout.row()
    listing.template_list(
        "HANIBAL_UL_properties", list_name, owner, "properties", owner, "active_property", rows=3
    )
    buttons = listing.column(align=True)
    list_button(buttons, owner, "properties", "ADD", 0, "ADD")
    list_button(buttons, owner, "properties", "REMOVE", owner.active_property, "REMOVE")
    if not 0 <= owner.active_property < len(owner.properties):
        return
    row, is_in_a_brain = owner.properties[owner.active_property], isinstance(owner, bpy.types.NodeTree)
    layout.prop(row, "name")
    layout.prop(row, "type")
    if row.type == "CHOICE":
        draw_lines(field_row(layout, "Choices").column(), row.choices, "Another choice")
    default = field_row(layout, "Default" if is_in_a_brain else "Value")
    draw_value(layout if row.type in ("VECTOR", "MATRIX") else default, context, row)
    if row.type == "NUMBER":
        default.prop(row, "is_drawn", text="", icon="RNDCURVE")
        if is_in_a_brain and row.name == "radius":
            layout.prop(row, "is_automatic")
        draw_ends(layout, row, "Slider", "use_range", "low", "high")
    if row.type in ("NUMBER", "VECTOR"):
        draw_ends(layout, row, "Cap", "use_cap", "cap_low", "cap_high")
    for name in ("unit", "note", "is_exposed", "is_shared") if is_in_a_brain else ("unit", "note"):
        layout.prop(row, name)


def draw_ends(layout: Any, owner: Any, label: str, switch: str, *ends: str) -> None:
    row = field_row(layout, label)
    row.prop(owner, switch, text="")
    fields = row.row(align=True)
    fields.active = getattr(owner, switch)
    for end in ends:
        fields.prop(owner, end, text="")


def draw_entity(layout: Any, context: Any, entity: Any, list_name: str) -> None:
    """Of an entity, a target or the world."""
    draw_declarations(layout, context, entity, list_name)
    draw_code(layout, "Perform on every tick", entity.perform)


def field_row(layout: Any, label: str) -> Any:
    """The place right of a label, as in Blender's own forms."""
    split = layout.split(factor=0.4)
    left, right = split.row(), split.row(align=True)
    left.alignment, right.use_property_split = "RIGHT", False
    left.label(text=label)
    return right


CLASSES = (HANIBAL_UL_properties,)
