"""Reads places as the tables of a scene file: their settings, their slots and their furniture."""

import math
from pathlib import Path

import numpy as np
from bpy.types import Object

from ....sim_core.base.arrays import Floats
from ....sim_core.base.errors import HanibalError
from ....sim_core.environment.geometry.footprint import ANKLE
from ....sim_core.scene.places import Place
from ....sim_core.scene.settings import settings_in
from ....sim_core.scene_file.common.table import normalize_name
from ....sim_core.scene_file.common.text import Document
from ....sim_core.scene_file.read_scene import read_scene
from ...blender.geometry import is_bare_empty
from ...blender.object_validity import require_present
from ...blender.units import without_float_noise
from ...properties.access import ENTITY_ROLES, label_of_object, public_name, role_of, settings_of
from ...properties.declared import settings_table, typed_value
from ...properties.environment import HanibalPlace
from ..common.place_objects import PlaceParts
from ..geometry.furniture import furniture_geometry, seats_in
from ..geometry.shapes import ShapeReader, mesh_table


def place_settings(place: HanibalPlace) -> Document:
    """Returns the keys that need no evaluation, without those that its kind of place does not have."""
    table = settings_table(place, Place)
    for key, kind in (("seat_height", "SEAT"), ("spacing", "QUEUE")):
        if place.kind != kind:
            del table[key]
    stay = {"min": without_float_noise(place.stay_min), "max": without_float_noise(place.stay_max)}
    clips = (normalize_name(row.clip).strip() for row in (place, *place.other_clips))
    return table | {"stay": stay if place.use_stay else None, "clip": list(filter(None, clips))}


def placeholder_shape(obj: Object) -> Document:
    """Returns a shape that stands in for a place's own, where that is not evaluated."""
    return {"curve": [[0, 0], [1, 0]]} if settings_of(obj).place.kind == "QUEUE" else {"points": [[0, 0]]}


def faced_objects(obj: Object) -> list[Object]:
    """Returns what a place's visitors face, if that is an object."""
    place = settings_of(obj).place
    return [place.face] if place.face and place.facing == "OBJECT" else []


def place_shape(obj: Object, parts: PlaceParts, reader: ShapeReader) -> Document:
    """Returns the keys that say where a place's slots are, how high, and which way they face."""
    place, (points, headings, heights) = settings_of(obj).place, slots_of(obj, parts, reader)
    table = {"points": points if len(points) else None, "seat_heights": heights}
    if place.kind == "QUEUE":
        line = reader.polyline(obj, label_of_object(obj))
        table["curve"] = line[::-1] if place.flip else line
    return table | _facing_table(obj, headings, reader)


def slots_of(obj: Object, parts: PlaceParts, reader: ShapeReader) -> tuple[Floats, Floats, Floats | None]:
    """Returns the points of a place's slots, how they are turned, and any heights of their own."""
    place = settings_of(obj).place
    if not parts.finds_seats:
        heights = _heights_of_slots(place, parts) if place.kind == "SEAT" else None
        return *_slots_by_hand(obj, parts, reader), heights
    spacing = without_float_noise(place.seat_spacing_metres) if place.use_seat_spacing else None
    seats = seats_in(parts, reader, label_of_object(obj), spacing, place.flip)
    heights = np.full(len(seats.points), _seat_height(place)) if place.use_seat_height else seats.heights
    return seats.points, seats.headings, heights


def read_place_alone(obj: Object, parts: PlaceParts, reader: ShapeReader) -> Place:
    """Reads a place as a bake would, but without the things that it names. What it faces is a point."""
    table = place_settings(settings_of(obj).place) | place_shape(obj, parts, reader)
    table["name"] = public_name(obj)
    for faced in faced_objects(obj):
        table["face"] = reader.center(faced)
    return read_scene({"emitter": [{"brain": "idle", "count": 0}], "place": [table]}, Path()).places[0]


def furniture_obstacles(obj: Object, parts: PlaceParts, reader: ShapeReader) -> list[Document]:
    """Returns the obstacle that a place's furniture makes, without parts that have a role of their own."""
    blocking = [part for part in parts.furniture if part == obj or role_of(part) == "NONE"]
    geometry, _ = furniture_geometry(blocking if settings_of(obj).place.is_obstacle else (), reader)
    # Alone, a rug or a floor would be taken for an area to keep off.
    if not geometry.has_edges or np.ptp(geometry.vertices[:, 2]) <= 2 * ANKLE:
        return []
    return [{"name": f"{public_name(obj)} (furniture)", "heeded_by": [], **mesh_table(geometry)}]


def _slots_by_hand(obj: Object, parts: PlaceParts, reader: ShapeReader) -> tuple[Floats, Floats]:
    """Returns the points and headings of a place's slots, or else of its loose vertices, or else its own."""
    place, own = settings_of(obj).place, math.radians(reader.heading(obj))
    if parts.slots:
        headings = np.radians([reader.heading(slot) for slot in parts.slots])
        return np.array([reader.center(slot) for slot in parts.slots]), headings
    if place.kind == "QUEUE":
        return np.zeros((0, 3)), np.array([own])
    if place.kind == "SEAT" and (place.furniture or place.needs_furniture):
        remedy = "Choose a collection with some under Furniture, or delete the place."
        raise HanibalError(f"{label_of_object(obj)} has no furniture of its own left. {remedy}")
    geometry = None if is_bare_empty(obj) else reader.geometry(obj)
    points = reader.center(obj)[None] if geometry is None or geometry.has_edges else geometry.vertices
    return points, np.full(len(points), own)


def _heights_of_slots(place: HanibalPlace, parts: PlaceParts) -> Floats | None:
    """Returns the height at each slot, if any has one of its own."""
    slots = [settings_of(slot).place for slot in parts.slots]
    owners = [slot if slot.use_seat_height else place for slot in slots]
    heights = np.array(list(map(_seat_height, owners)))
    return heights if any(slot.use_seat_height for slot in slots) else None


def _seat_height(owner: HanibalPlace) -> float:
    return typed_value(owner, settings_in(Place)["seat_height"])


def _facing_table(obj: Object, headings: Floats, reader: ShapeReader) -> Document:
    place, label = settings_of(obj).place, label_of_object(obj)
    if place.uses_headings:
        return {"headings": np.degrees(headings + place.turn).round(3)}
    if place.facing != "OBJECT":
        return {}
    if not place.face:
        raise HanibalError(f"{label} has nothing to face. Choose an object under Facing.")
    is_known = role_of(require_present(place.face, f"{label}, Facing")) in ENTITY_ROLES
    return {"face": public_name(place.face) if is_known else reader.center(place.face)}
