"""How an emitter's agents each draw a value of their own, beyond a plain range."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from bpy.types import Object

from ...sim_core.base.values import Distribution, Mapped, Normal, OneOf, Range, Value
from ...sim_core.scene_file.common.properties import written_value
from ...sim_core.scene_file.common.text import Document
from ..blender import props
from ..blender.stubs import Context, PropertyGroup
from ..blender.units import without_float_noise
from .access import public_name
from .shared_fields import REFRESHING, colour_channel_menu, menu_items, object_field
from .text_lines import lines_in

if TYPE_CHECKING:
    from .property_rows import HanibalProperty


def _suggest_choices(option: "HanibalOption", context: Context, typed: str) -> list[str]:
    row = option.id_data.path_resolve(option.path_from_id().rpartition(".draw")[0])
    return lines_in(row.choices)


class HanibalOption(PropertyGroup):
    """One of the values that agents draw from. The property's type says which field counts."""

    number = props.FloatProperty("Value", "One of the values that agents get", **REFRESHING)
    enabled = props.BoolProperty("Value", "One of the values that agents get", **REFRESHING)
    vector = props.FloatVectorProperty("Value", "One of the values that agents get", **REFRESHING)
    matrix = props.FloatVectorProperty("Value", "One of the values that agents get", size=16, **REFRESHING)
    text = props.StringProperty(
        "Value", "One of the values that agents get", search=_suggest_choices, **REFRESHING
    )
    weight = props.FloatProperty(
        "Weight", "How likely it is, beside the others", default=1, min=0, **REFRESHING
    )


class HanibalDraw(PropertyGroup):
    kind = props.EnumProperty(items=menu_items(PLAIN="", NORMAL="", ONE_OF="", MAP=""), options={"HIDDEN"})
    mean = props.FloatProperty("Mean", "The middle of the bell curve", **REFRESHING)
    deviation = props.FloatProperty("Deviation", "Two in three lie this near the mean", min=0, **REFRESHING)
    use_ends = props.BoolProperty("Ends", "Give the least and the most", **REFRESHING)
    least = props.FloatProperty("Min", "The least; with a map, what black stands for", **REFRESHING)
    most = props.FloatProperty("Max", "The most; with a map, what white stands for", default=1, **REFRESHING)
    options = props.CollectionProperty(HanibalOption)
    map = object_field("Map", "It is read where the agent is born", "MAP")
    channel = colour_channel_menu()
    use_bands = props.BoolProperty("Bands", "One value for each band from black to white", **REFRESHING)


def has_options(row: "HanibalProperty") -> bool:
    """Tells whether agents draw this property from a list of values."""
    is_banded = row.draw.use_bands or row.type not in ("NUMBER", "VECTOR")
    return row.draw.kind == "ONE_OF" or (row.draw.kind == "MAP" and is_banded)


def field_of_option(row: "HanibalProperty") -> str:
    """Returns the name of the field of `HanibalOption` that holds this row's type of value."""
    fields = {"NUMBER": "number", "BOOLEAN": "enabled", "VECTOR": "vector", "MATRIX": "matrix"}
    return fields.get(row.type, "text")


def distribution_table(row: "HanibalProperty") -> Document:
    """Returns a row's distribution as a scene file writes it."""
    draw = row.draw
    least, most = without_float_noise(draw.least), without_float_noise(draw.most)
    ends = {"min": least, "max": most} if draw.use_ends else {}
    options = {
        "one_of": [_option_as_in_scene_file(getattr(option, field_of_option(row))) for option in draw.options]
    }
    if draw.kind == "NORMAL":
        mean, deviation = without_float_noise(draw.mean), without_float_noise(draw.deviation)
        return {"mean": mean, "deviation": deviation, **ends}
    if draw.kind == "ONE_OF":
        return options | {"weights": [without_float_noise(option.weight) for option in draw.options]}
    source = {"map": public_name(draw.map) if draw.map else "", "channel": draw.channel.lower()}
    return source | (options if has_options(row) else {"channel": "colour"} if row.type == "VECTOR" else ends)


def _option_as_in_scene_file(value: Any) -> Any:
    if isinstance(value, bool | str):
        return value
    if isinstance(value, float):
        return without_float_noise(value)
    return written_value(tuple(map(without_float_noise, value)))


def store_distribution(
    row: "HanibalProperty", distribution: Distribution, objects: Mapping[str, Object]
) -> None:
    """Stores a distribution in a row. `objects` has the parameter maps by name."""
    draw = row.draw
    draw.options.clear()
    ends: Range | None = None
    match distribution:
        case Normal(mean, deviation, ends):
            draw.kind, draw.mean, draw.deviation = "NORMAL", mean, deviation
        case OneOf(options, weights):
            draw.kind = "ONE_OF"
            add_options(row, options, weights)
        case Mapped(name, channel, ends, options):
            draw.kind, draw.map, draw.use_bands = "MAP", objects.get(name), bool(options)
            draw.channel = (channel or "brightness").upper()
            add_options(row, options)
    draw.use_ends = ends is not None
    draw.least, draw.most = ends or (0, 1)


def add_options(row: "HanibalProperty", values: tuple[Value, ...], weights: tuple[float, ...] = ()) -> None:
    """Adds values, with their weights, to those from which a property is drawn at random."""
    for value, weight in zip(values, weights or [1.0] * len(values), strict=True):
        option = row.draw.options.add()
        option.weight = weight
        setattr(option, field_of_option(row), value)


CLASSES = (HanibalOption, HanibalDraw)
