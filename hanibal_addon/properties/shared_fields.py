"""Blender properties that several groups of settings share."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from bpy.types import NodeTree, Object, Scene

from ...sim_core.scene.controls import CHANNELS
from ..blender import refresh
from ..blender.props import EnumProperty, FloatProperty, PointerProperty, StringProperty
from ..blender.stubs import Context, Icon, PropertyGroup, current_scene
from ..blender.units import metres_per_unit, without_float_noise
from .access import groups_of, is_brain, objects_with_role, role_of

REFRESHING: dict[str, Any] = {"update": refresh.on_update}
BLEND_FIELD: dict[str, Any] = {"default": 0.3, "soft_max": 2, "step": 5}  # It begins at the usual length.


def menu_items(**entries: str) -> list[tuple[str, str, str, int]]:
    """Returns enum items from keys and their tooltips. Files store an item's position: add new ones last."""
    return [(key, key.replace("_", " ").title(), entries[key], number) for number, key in enumerate(entries)]


def object_field(
    name: str,
    description: str,
    *roles: str,
    types: tuple[str, ...] = (),
    update: Callable[..., None] = refresh.on_update,
) -> Object | None:
    """Declares a pointer to another object, limited to these roles and object types if any are given."""

    def fits(owner: PropertyGroup, obj: Object) -> bool:
        is_wanted = (not roles or role_of(obj) in roles) and (not types or obj.type in types)
        return is_wanted and obj != owner.id_data

    return PointerProperty(Object, name, description, poll=fits, update=update)


def scene_units_field(
    stored: str,
    name: str,
    description: str,
    unit: str = "LENGTH",
    *,
    default: float = 0,
    limits: tuple[float, float] = (0, math.inf),
) -> float:
    """Declares a field that shows `stored`, which is in metres, in the scene's units."""

    def scale_for(owner: PropertyGroup) -> float:
        scene = owner.id_data if isinstance(owner.id_data, Scene) else current_scene()
        return metres_per_unit(scene)

    def show(owner: PropertyGroup) -> float:
        return getattr(owner, stored) / scale_for(owner)

    def store(owner: PropertyGroup, shown: float) -> None:
        metres = round(without_float_noise(shown) * scale_for(owner), 5)
        setattr(owner, stored, min(max(metres, limits[0]), limits[1]))

    return FloatProperty(
        name, description, unit=unit, default=default, min=0, step=1, get=show, set=store, **REFRESHING
    )


def brain_field() -> NodeTree | None:
    """Declares a pointer to one of the file's brains."""
    return PointerProperty(NodeTree, "Brain", "A brain of your own", poll=lambda _, tree: is_brain(tree))


def member_groups_field() -> str:
    """Declares the text field that lists the groups to which an entity or an emitter's agents belong."""
    tooltip = 'Names by which brains find it, as in nearest("food"), separated by commas'
    return StringProperty("Groups", tooltip)


def group_filter_field(name: str, description: str, if_empty: str = "all agents") -> str:
    """Declares a text field that picks agents by their emitters or groups."""

    def known(owner: PropertyGroup, context: Context, typed: str) -> list[str]:
        emitters = objects_with_role(context.scene, "EMITTER")
        return sorted({group for obj in emitters for group in groups_of(obj)})

    tooltip = f"{description}: emitters or their groups, separated by commas. With none, {if_empty}"
    return StringProperty(name, tooltip, search=known, **REFRESHING)


def heeded_by_field() -> str:
    """Declares the text field that limits a control or an obstacle to some emitters or groups."""
    return group_filter_field("Heeded By", "Whom it affects")


def colour_channel_menu() -> str:
    """Declares the menu that chooses which part of a pixel's colour is read."""
    items = menu_items(**{channel.upper(): f"Read each pixel's {channel}" for channel in CHANNELS})
    tooltip = "Which part of the colour"
    return EnumProperty("Channel", tooltip, items=items, default="BRIGHTNESS", **REFRESHING)


class EnumItem(NamedTuple):
    """An item of a menu with icons. Files store its number."""

    key: str
    name: str
    note: str
    icon: Icon
    number: int


def items_by_key(*items: tuple[str, str, str, Icon, int]) -> dict[str, EnumItem]:
    return {item[0]: EnumItem(*item) for item in items}
