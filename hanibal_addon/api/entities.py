"""The part of `api` that adds entities, and sets the world up."""

from collections.abc import Mapping, Sequence
from typing import Any

from bpy.types import Object

from ...sim_core.base.errors import suggest_name
from ...sim_core.features.library import current_registry
from ...sim_core.scene_file.common.table import Table
from ...sim_core.scene_file.entities import read_entity, read_world
from ..exchange.common.new_objects import new_role_object
from ..exchange.read.brain_check import update_property_rows
from ..exchange.write.controls import write_entity
from ..properties.access import settings_of
from ..properties.text_lines import store_code
from .arguments import Point, active_collection, editable_scene, named_arguments, to_plain_data


def add_entity(
    location: Point = (0, 0, 0),
    properties: Mapping[str, Object] | None = None,
    *,
    perform: str = "",
    groups: Sequence[str] = (),
    kind: str | None = None,
    name: str = "Entity",
) -> Object:
    """Adds a static entity, or with a `kind` a control entity. `properties` are as in a scene file."""
    table = named_arguments(
        "entity", name, position=location, properties=properties, perform=perform, groups=groups, kind=kind
    )
    entity, kinds = read_entity(name, table), current_registry().controls
    if entity.kind and entity.kind not in kinds:
        table.fail(f'there is no kind "{entity.kind}". {suggest_name(entity.kind, kinds)}')
    obj = new_role_object(name, "ENTITY", None, active_collection())
    obj.location = entity.position
    write_entity(settings_of(obj).entity, entity)
    update_property_rows([obj])
    return obj


def set_world(properties: Mapping[str, Any] | None = None, *, perform: str | None = None) -> None:
    """Declares properties of the world, or declares them anew, and replaces its code if that is given."""
    world = read_world(Table({"properties": to_plain_data(properties), "perform": perform}, "world"))
    if perform is not None:
        store_code(settings_of(editable_scene()).world.perform, "")
    write_entity(settings_of(editable_scene()).world, world)
