"""What the artist has corrected of a vehicle, and what was last found of it."""

from collections.abc import Sequence
from typing import Any

import bpy

from ...blender import props
from ...blender.stubs import PropertyGroup, current_scene
from ...blender.units import metres_per_unit


def _height_of(owner: Any) -> float:
    """Returns the height of the agents of the character that holds a group, in the scene's units."""
    character = owner.id_data.hanibal.character
    return character.height or character.body[0] / metres_per_unit(current_scene()) or 1


def _show_position(seat: "HanibalVehicleSeat") -> list[float]:
    return [share * _height_of(seat) for share in seat.shares]


def _store_position(seat: "HanibalVehicleSeat", position: Sequence[float]) -> None:
    seat.shares = [length / _height_of(seat) for length in position]


def _show_length(vehicle: "HanibalVehicle") -> float:
    return vehicle.length_share * _height_of(vehicle)


def _store_length(vehicle: Any, length: float) -> None:
    vehicle.id_data.hanibal.character.height = length / (vehicle.length_share or 1)


class HanibalVehiclePart(PropertyGroup):
    part = props.PointerProperty(
        bpy.types.Object, "Object", "An object of the vehicle. It need not hang from the others"
    )
    kind = props.EnumProperty(
        "Is",
        "What moves it",
        items=[
            ("AUTO", "As Found", "Whatever its shape suggests", 0),
            ("WHEEL", "Wheel", "It rolls, even if it is not round", 1),
            ("FORK", "Fork", "It turns with a single front wheel", 2),
            ("BODY", "Body", "It is fixed to the body, even if it is round", 3),
        ],
    )


class HanibalVehicleSeat(PropertyGroup):
    shares = props.FloatVectorProperty(options={"HIDDEN"})  # of the vehicle's height
    position = props.FloatVectorProperty(
        "Seat",
        "How far ahead of the vehicle's middle, to its left and above the ground the seat is",
        unit="LENGTH",
        step=1,
        options={"SKIP_SAVE"},
        get=_show_position,
        set=_store_position,
    )


class HanibalFoundWheel(PropertyGroup):
    shares = props.FloatVectorProperty(size=4, options={"HIDDEN"})  # ahead, left, radius and width


class HanibalVehicle(PropertyGroup):
    is_vehicle = props.BoolProperty("Vehicle", "Its wheels roll and steer, and it plays no clips")
    needs_wheels = props.BoolProperty(
        "Needs Wheels", "Refuse to bake if none are found. Switch it off for a sledge or a boat", default=True
    )
    length = props.FloatProperty(
        "Length",
        "How long its agents are; 0 keeps it as modelled. This sets its Height",
        unit="LENGTH",
        min=0,
        options={"SKIP_SAVE"},
        get=_show_length,
        set=_store_length,
    )
    parts = props.CollectionProperty(HanibalVehiclePart)
    use_seats = props.BoolProperty("Set Seats", "Use these seats, not those that are found. The first drives")
    seats = props.CollectionProperty(HanibalVehicleSeat)

    # Only for show. The matrix leads from shares of its height to the space of the character's object.
    length_share = props.FloatProperty(options={"HIDDEN"})
    found_wheels = props.CollectionProperty(HanibalFoundWheel, options={"HIDDEN"})
    found_matrix = props.FloatVectorProperty(size=16, options={"HIDDEN"})


CLASSES = (HanibalVehiclePart, HanibalVehicleSeat, HanibalFoundWheel, HanibalVehicle)
