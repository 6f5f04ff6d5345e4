"""The part of `api` that adds vehicles, lanes, traffic lights and crossings."""

import math
from collections.abc import Mapping, Sequence

import bpy
from bpy.types import Material, Object

from ...sim_core.base.errors import HanibalError
from ...sim_core.scene.placement import Curve
from ...sim_core.scene.settings import SettingValue
from ...sim_core.scene.traffic import Crossing, Lane, Light, LightState
from ...sim_core.scene_file.characters import read_variety
from ...sim_core.scene_file.common.table import Table
from ...sim_core.scene_file.traffic import read_crossing, read_lane, read_light
from ..blender.units import metres_per_unit
from ..characters.setup import set_up_character
from ..characters.vehicle_character import find_model, make_vehicle
from ..characters.vehicles.gathering import model_of
from ..exchange.common.new_objects import new_role_object
from ..exchange.common.polylines import is_line
from ..exchange.write.traffic import new_crossing_object, write_lane, write_light
from ..properties.access import objects_with_role, role_of, settings_of
from ..properties.character_parts import character_root
from ..properties.vehicles.settings import HanibalVehicle
from ..tools.light_model import light_mesh, make_lamp
from . import require
from .arguments import Point, active_collection, as_list, editable_scene, named_arguments
from .characters import changing_character
from .setting_keywords import takes_settings

Objects = Object | Sequence[Object]


@takes_settings(Lane)
def add_lane(
    curve: Object | Sequence[Point],
    *,
    used_by: str | Sequence[str] = (),
    name: str = "Lane",
    **settings: SettingValue,
) -> Object:
    """Adds a lane: a curve object, or a line through points. `direction="both"` makes a two-way road."""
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


def add_vehicle(
    model: Objects,
    length: float | None = None,
    *,
    reverse: bool | None = None,
    wheels: Objects | None = None,
    fork: Objects | None = None,
    body: Objects | None = None,
    seats: Sequence[Sequence[float]] | None = None,
    needs_wheels: bool | None = None,
    size: float | Mapping[str, float] | None = None,
) -> Object:
    """Makes a model a vehicle, given any one of its objects or all of them, and returns the character.

    Its agents are `length` metres long, and with 0 as long as it is. Left out, that is 0 unless no vehicle
    could be of its size. The other arguments correct what is found. Called again, it changes what is given.
    """
    scene = editable_scene()
    objects = [character_root(require.unbaked_object(obj, "a vehicle")) for obj in as_list(model)]
    if not objects:
        raise HanibalError("A vehicle needs a model. Give one of its objects.")
    root, loose = model_of(objects, scene)
    if len(set(objects)) == 1:
        root, loose = (role_of(root) == "NONE" and find_model(root, scene, is_asked=True)) or (root, loose)
    flags = {"reverse": reverse, "needs_wheels": needs_wheels}
    arguments = named_arguments("vehicle", root.name, length=length, seats=seats, size=size, **flags)
    if role_of(root) not in ("NONE", "CHARACTER"):
        arguments.fail("it has another role. Choose a model that has none.")
    metres = arguments.number("length", 0, least=0) and arguments.number("length", least=0.01, most=1000)
    with changing_character(root, scene) as character:
        settings = settings_of(character).character
        make_vehicle(character, loose)
        vehicle = settings.vehicle
        for kind, chosen in (("WHEEL", wheels), ("FORK", fork), ("BODY", body)):
            if chosen is not None:
                _declare(vehicle, kind, [require.unbaked_object(obj, "a part") for obj in as_list(chosen)])
        if "needs_wheels" in arguments:
            vehicle.needs_wheels = arguments.flag("needs_wheels")
        turn = math.pi * arguments.flag("reverse") if "reverse" in arguments else None
        variety = read_variety(arguments, "size") if "size" in arguments else None
        set_up_character(character, scene, {}, height=None if length is None else 0, turn=turn, size=variety)
        if metres:
            vehicle.length = metres / metres_per_unit(scene)
        if seats is not None:
            vehicle.use_seats = arguments["seats"] != []
            vehicle.seats.clear()
            for point in arguments.points("seats") if vehicle.use_seats else ():
                vehicle.seats.add().position = point / metres_per_unit(scene)
        if metres or seats is not None:
            set_up_character(character, scene, {})
    return character


def _declare(vehicle: HanibalVehicle, kind: str, objects: list[Object]) -> None:
    """Declares these objects to be of a kind, and no others."""
    for row in vehicle.parts:
        row.kind = "AUTO" if row.kind == kind else row.kind
    for obj in objects:
        row = next((row for row in vehicle.parts if row.part == obj), None) or vehicle.parts.add()
        row.part, row.kind = obj, kind
