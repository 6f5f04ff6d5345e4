"""The part of `api` that takes models in as vehicles."""

import math
from collections.abc import Mapping, Sequence

from bpy.types import Object

from ...sim_core.base.errors import HanibalError
from ...sim_core.scene_file.characters import read_variety
from ..blender.units import metres_per_unit
from ..characters.setup import set_up_character
from ..characters.vehicle_character import find_model, make_vehicle
from ..characters.vehicles.gathering import model_of
from ..properties.access import role_of, settings_of
from ..properties.character_parts import character_root
from ..properties.vehicles.settings import HanibalVehicle
from . import require
from .arguments import as_list, editable_scene, named_arguments
from .characters import changing_character

Objects = Object | Sequence[Object]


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
