"""Properties in a panel: as plain sliders, and as a list in which to declare them."""

from collections.abc import Container

from bpy.types import NodeTree, UILayout

from ...blender.stubs import Context, Icon, PropertyGroup
from ...blender.widgets import draw_lines, draw_list_button
from ...brain_editor.nodes.tree import HanibalBrain
from ...brain_editor.picks.drawing import draw_code
from ...properties.access import CONTROLS, role_of, settings_of
from ...properties.distributions import field_of_option, has_options
from ...properties.object_and_scene import HanibalEntity
from ...properties.property_rows import HanibalProperty, has_override
from .base import RowList, row_at
from .body_widgets import draw_size_source
from .forms import draw_editable_list, draw_fields, draw_range, field_row


def label_of(name: str, unit: str = "") -> str:
    """Returns a property's name as a label: `top_speed` becomes Top Speed, followed by any unit."""
    return name.strip("_").replace("_", " ").title() + (f" ({unit})" if unit else "")


def _draw_value(layout: UILayout, row: HanibalProperty) -> None:
    fields = layout.row(align=True)
    fields.use_property_split = False
    if row.draw.kind != "PLAIN":
        _draw_distribution(fields.column(align=True), row)
    elif row.type == "NUMBER" and "value" in row.keys():  # noqa: SIM118
        for name in ("value", "upper") if row.is_drawn else ("value",):
            fields.prop(row, f'["{name}"]', text="", slider=row.use_range)
    elif row.type in ("VECTOR", "MATRIX"):
        # Blender's own layout for sixteen numbers is one long column.
        width, column = (3 if row.type == "VECTOR" else 4), fields.column(align=True)
        for first in range(0, len(row["value"]), width):
            line = column.row(align=True)
            for index in range(first, first + width):
                line.prop(row, '["value"]', index=index, text="")
    elif row.type == "ENTITY" and (row.text or isinstance(row.id_data, NodeTree)) and not row.entity:
        fields.prop(row, "text", text="", placeholder="Nobody")
    else:
        field = {"BOOLEAN": "enabled", "CHOICE": "choice", "ENTITY": "entity"}.get(row.type, "text")
        fields.prop(row, field, text="")


def _draw_distribution(layout: UILayout, row: HanibalProperty) -> None:
    distribution = row.draw
    if distribution.kind == "NORMAL":
        draw_fields(layout, distribution, "mean", "deviation")
    elif distribution.kind == "MAP":
        layout.prop(distribution, "map", text="")
        if row.type != "VECTOR" or distribution.use_bands:
            source = layout.row(align=True)
            source.prop(distribution, "channel", text="")
            if row.type in ("NUMBER", "VECTOR"):
                source.prop(distribution, "use_bands", toggle=True)
    if has_options(row):
        for index, option in enumerate(distribution.options):
            line = layout.row(align=True)
            text = str(option.enabled) if row.type == "BOOLEAN" else ""
            line.prop(option, field_of_option(row), text=text, toggle=True)
            if distribution.kind == "ONE_OF":
                line.prop(option, "weight")
            draw_list_button(line, distribution, "options", "REMOVE", index, "X")
        draw_list_button(layout, distribution, "options", "ADD", 0, "ADD", text="Value")
    elif row.type == "NUMBER":
        ends = layout.row(align=True)
        ends.prop(distribution, "use_ends", toggle=True)
        for name in ("least", "most") if distribution.use_ends else ():
            ends.prop(distribution, name, text="")


def draw_slider(layout: UILayout, row: HanibalProperty) -> UILayout:
    """Draws a property's label with its value below. Returns the label's row, for buttons."""
    column = layout.column(align=True)
    column.use_property_split = False
    title = column.row(align=True)
    title.label(text=label_of(row.name, row.unit), translate=False)
    if row.type == "BOOLEAN" and row.draw.kind == "PLAIN":
        title.prop(row, "enabled", text="")
    else:
        _draw_value(column, row)
    return title


def draw_overrides(
    layout: UILayout, context: Context, owner: PropertyGroup, items: str, names: Container[str] | None = None
) -> None:
    """Draws sliders that override a brain's or a control's properties, or just those in `names`."""
    is_control = role_of(owner.id_data) in CONTROLS
    for index, row in enumerate(getattr(owner, items)):
        is_overridden = has_override(row)
        if (row.is_exposed or is_overridden) and (names is None or row.name in names):
            if row.name == "radius" and settings_of(owner.id_data).emitter == owner:
                draw_size_source(layout, context, owner.id_data)
            column = layout.column()
            column.alert = not row.followed
            if is_control:
                _draw_value(title := field_row(column, label_of(row.name, row.unit)), row)
            else:
                title = draw_slider(column, row)
            if is_overridden:
                icon: Icon = "LOOP_BACK" if row.followed else "X"
                draw_list_button(title, owner, items, "RESET", index, icon, is_flat=True)
            if settings_of(owner.id_data).emitter == owner and row.type != "MATRIX":
                title.prop(row, "spread", text="", icon_only=True, emboss=False)
            elif not is_control:
                draw_random_toggle(title, row)


def draw_random_toggle(layout: UILayout, row: HanibalProperty) -> None:
    """Draws the button that turns a number into a random range. Other types have none."""
    if row.type == "NUMBER":
        layout.prop(row, "is_drawn", text="", icon="RNDCURVE" if row.is_drawn else "NOCURVE", emboss=False)


class HANIBAL_UL_properties(RowList):
    def draw_row(self, layout: UILayout, item: HanibalProperty) -> None:
        layout.prop(item, "name", text="", emboss=False, icon="COMMUNITY" if item.is_shared else "DOT")
        kind = layout.row()
        kind.alignment, kind.active = "RIGHT", False
        kind.label(text=item.type.title())


def draw_declarations(layout: UILayout, owner: HanibalBrain | HanibalEntity, list_id: str) -> None:
    """Draws the list of properties that `owner` declares, and the settings of the active one."""
    if not owner.properties:
        draw_list_button(layout, owner, "properties", "ADD", 0, "ADD", text="Add Property")
        return
    draw_editable_list(layout, owner, "properties", "active_property", 3, list_id)
    row, is_in_a_brain = row_at(owner.properties, owner.active_property), isinstance(owner, NodeTree)
    if row is None:
        return
    draw_fields(layout, row, "name", "type")
    if row.type == "CHOICE":
        draw_lines(field_row(layout, "Choices").column(), row.choices, "Another choice")
    default = field_row(layout, "Default" if is_in_a_brain else "Value")
    _draw_value(layout if row.type in ("VECTOR", "MATRIX") else default, row)
    if row.type == "NUMBER":
        default.prop(row, "is_drawn", text="", icon="RNDCURVE")
        if is_in_a_brain and row.name == "radius":
            layout.prop(row, "is_automatic")
        draw_range(layout, row, "Slider", "use_range", "low", "high")
    if row.type in ("NUMBER", "VECTOR"):
        draw_range(layout, row, "Cap", "use_cap", "cap_low", "cap_high")
    draw_fields(layout, row, "unit", "note", *(("is_exposed", "is_shared") if is_in_a_brain else ()))


def draw_properties_and_code(layout: UILayout, entity: HanibalEntity, list_id: str) -> None:
    draw_declarations(layout, entity, list_id)
    draw_code(layout, "Perform on every tick", entity, "perform")
