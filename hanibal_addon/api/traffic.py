"""The part of `api` that adds lanes, traffic lights and crossings."""

from collections.abc import Mapping, Sequence

import bpy
from bpy.types import Material, Object

from ...sim_core.base.errors import HanibalError
from ...sim_core.scene.placement import Curve
from ...sim_core.scene.settings import SettingValue
from ...sim_core.scene.traffic import Crossing, Lane, Light, LightState
from ...sim_core.scene_file.common.table import Table
from ...sim_core.scene_file.traffic import read_crossing, read_lane, read_light
from ..blender.units import metres_per_unit
from ..exchange.common.new_objects import new_role_object
from ..exchange.common.polylines import is_line
from ..exchange.write.traffic import new_crossing_object, write_lane, write_light
from ..properties.access import objects_with_role, role_of, settings_of
from ..tools.light_model import light_mesh, make_lamp
from . import require
from .arguments import Point, active_collection, editable_scene, named_arguments
from .setting_keywords import takes_settings


@takes_settings(Lane)
def add_lane(
    curve: Object | Sequence[Point],
    *,
    used_by: str | Sequence[str] = (),
    name: str = "Lane",
    **settings: SettingValue,
) -> Object:
    """Adds a lane: a curve object, or a line through points. With `direction="both"`, it is a two-way road."""
    metres = metres_per_unit(editable_scene())
    obj = require.editable_object(curve, "a lane") if isinstance(curve, Object) else None
    name = obj.name if obj else name
    points = [[0, 0], [10, 0]] if obj else named_arguments("lane", name, curve=curve).points("curve") * metres
    arguments = named_arguments("lane", name, curve=points, used_by=used_by, **settings)
    # Its users may be added later than it is.
    lane = read_lane(name, arguments, arguments.texts("used_by"))
    if obj and (role_of(obj) not in ("NONE", "LANE") or not is_line(obj)):
        raise HanibalError(f'"{obj.name}" cannot be a lane. Give a curve that has no role.')
    obj = obj or new_role_object(name, "LANE", Curve(lane.points), active_collection(), 1 / metres)
    settings_of(obj).role = "LANE"
    write_lane(obj, lane)
    return obj


@takes_settings(Light)
def add_light(
    location: Object | Point,
    *,
    lane: Object | None = None,
    keys: Mapping[str, Sequence[float] | Sequence[str]] | None = None,
    name: str = "Traffic light",
    **settings: SettingValue,
) -> Object:
    """Adds the built-in traffic light at a point, or makes an object of your own one.

    `keys`, such as {"frames": [1, 100], "states": ["red", "green"]}, take the place of its timing.
    """
    obj = require.editable_object(location, "a traffic light") if isinstance(location, Object) else None
    name, lane = obj.name if obj else name, lane and require.role(lane, "a lane", "LANE")
    arguments = named_arguments("light", name, position=[0, 0] if obj else location, keys=keys, **settings)
    light = read_light(name, arguments, _lane_names())
    if obj and role_of(obj) not in ("NONE", "LIGHT"):
        arguments.fail("it has a role already. Give a linked duplicate of it.")
    if not obj:
        obj = bpy.data.objects.new(name, light_mesh(metres_per_unit(editable_scene())))
        obj.location = light.position
        active_collection().objects.link(obj)
    settings_of(obj).role = "LIGHT"
    write_light(obj, light, lane)
    return obj


def add_lamp(material: Material, state: str) -> None:
    """Makes a material glow while the traffic light that it is on shows "red", "amber" or "green"."""
    chosen = Table({"state": state}, "add_lamp").choice("state", [each.name.lower() for each in LightState])
    if not (isinstance(material, Material) and require.not_removed(material).is_editable):
        raise HanibalError(f"{material!r} cannot be a lamp. Give a material of this file.")
    make_lamp(material, LightState[chosen.upper()])


@takes_settings(Crossing)
def add_crossing(location: Point, *, name: str = "Crossing", **settings: SettingValue) -> Object:
    """Adds a crossing over the road that is nearest to a point."""
    metres = metres_per_unit(editable_scene())
    position = named_arguments("crossing", name, location=location).point("location") * metres
    arguments = named_arguments("crossing", name, position=position, **settings)
    return new_crossing_object(read_crossing(name, arguments, _lane_names()), active_collection(), 1 / metres)


def _lane_names() -> list[str]:
    return [obj.name for obj in objects_with_role(editable_scene(), "LANE")]
