"""The part of `api` that adds places: seats, queues, chats and spots."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Collection, Object

from ...sim_core.base import limits
from ...sim_core.base.errors import HanibalError
from ...sim_core.base.values import Range
from ...sim_core.scene.places import Place
from ...sim_core.scene.settings import SettingValue
from ...sim_core.scene_file.common.properties import read_span
from ...sim_core.scene_file.common.table import Table
from ...sim_core.scene_file.places import read_place
from ..blender.stubs import current_context, current_scene
from ..blender.units import metres_per_unit
from ..exchange.common.polylines import is_line
from ..exchange.read.cues import name_context
from ..exchange.write.places import add_slots, new_place_object, store_visit, write_place
from ..properties.access import GOAL_ROLES, role_of, set_goals, settings_of
from ..properties.declared import store_values
from ..properties.environment import SEAT_SPACINGS
from ..tools.seating import make_seats
from . import require
from .arguments import Point, active_collection, as_list, editable_scene, named_arguments, to_plain_data
from .environment import Targets, Wait
from .setting_keywords import checked_settings, takes_settings

Names = str | Sequence[str] | None


@takes_settings(Place)
def add_place(
    kind: str,
    points: Sequence[Point] | None = None,
    *,
    curve: Object | Sequence[Point] | None = None,
    heading: float | Sequence[float] | None = None,
    face: Object | Point | None = None,
    stay: Wait | None = None,
    next: Targets | None = None,
    used_by: Names = None,
    served_by: Names = None,
    clip: Names = None,
    groups: Sequence[str] = (),
    name: str | None = None,
    **settings: SettingValue,
) -> Object:
    """Adds a "seat", a "spot" or a "chat" at points on the floor, or a "queue" along a curve from its head.

    A queue's `points` are its counters. `heading` is in degrees, for all points or for each.
    A "stop" is one point beside a road, at which the vehicles that it is `served_by` halt.
    """
    metres, drawn = metres_per_unit(editable_scene()), curve if isinstance(curve, Object) else None
    name = name or (drawn.name if drawn else str(kind).capitalize())
    is_listed, faced = isinstance(to_plain_data(heading), list), face if isinstance(face, Object) else None
    values: dict[str, Any] = {"points": points, "curve": [[0, 0], [1, 0]] if drawn else curve}
    values["face"] = [0, 0] if faced else face
    given = named_arguments("place", name, **values)
    values = {key: given.points(key) * metres if key in given else None for key in ("points", "curve")}
    values["face"] = given.point("face") * metres if "face" in given else None
    values |= {"kind": kind, "headings" if is_listed else "heading": heading, "groups": groups, **settings}
    place = read_place(
        name, named_arguments("place", name, served_by=served_by, **values), name_context(current_scene())
    )
    span, users, clips, following = _read_visit(name, stay, used_by, clip, next)
    faced = faced and require.unbaked_object(faced, "faced")
    place = replace(place, stay=span, used_by=users, clips=clips, face=None if faced else place.face)
    obj = (
        _queue_along(drawn, place, 1 / metres)
        if drawn
        else new_place_object(place, active_collection(), 1 / metres)
    )
    write_place(obj, place, {}, 1 / metres)
    stored = settings_of(obj).place
    set_goals(stored, following)
    settings_of(obj).entity.groups = ", ".join(place.entity.groups)
    if faced or (place.face is None and heading is None):
        stored.facing, stored.face = "OBJECT" if faced else "USUAL", faced
    return obj


@takes_settings(Place)
def add_seats(
    furniture: Object | Sequence[Object] | Collection,
    *,
    flip: bool = False,
    obstacle: bool = True,
    spacing: float | None = None,
    seat_height: float | None = None,
    face: Object | None = None,
    stay: Wait | None = None,
    next: Targets | None = None,
    used_by: Names = None,
    clip: Names = None,
    groups: Sequence[str] = (),
    **settings: SettingValue,
) -> Object:
    """Finds the seats in furniture, with its children and instances, and returns one place with them all.

    `flip`, `spacing`, `seat_height` and `face` correct what is found. It is an `obstacle` as well.
    """
    chosen = (
        furniture
        if isinstance(furniture, Collection)
        else [require.unbaked_object(obj, "furniture") for obj in as_list(furniture)]
    )
    name = getattr(furniture, "name", "Seats")
    settings |= {"spacing": spacing, "seat_height": seat_height}
    arguments = named_arguments("place", name, flip=flip, obstacle=obstacle, groups=groups, **settings)
    values, group_names = checked_settings(arguments, Place), arguments.texts("groups")
    if values["kind"] != "seat":
        arguments.fail('furniture makes seats. For another "kind", call add_place.')
    spacing = (
        arguments.number("spacing", least=SEAT_SPACINGS[0], most=SEAT_SPACINGS[1])
        if "spacing" in arguments
        else None
    )
    flags = arguments.flag("flip"), arguments.flag("obstacle")
    span, users, clips, following = _read_visit(name, stay, used_by, clip, next)
    faced = face and require.unbaked_object(face, "faced")
    obj = make_seats(editable_scene(), chosen, active_collection(), spacing)
    stored = settings_of(obj).place
    store_values(stored, Place, {key: value for key, value in values.items() if key != "spacing"})
    store_visit(stored, span, users, clips)
    set_goals(stored, following)
    (stored.flip, stored.is_obstacle), stored.use_seat_height = flags, "seat_height" in arguments
    stored.facing, stored.face, stored.use_seat_spacing = "OBJECT" if faced else "USUAL", faced, bool(spacing)
    if spacing:
        stored.seat_spacing_metres = spacing
    settings_of(obj).entity.groups = ", ".join(group_names)
    return obj


def _read_visit(
    name: str, stay: object, used_by: Names, clip: Names, targets: object
) -> tuple[Range | None, tuple[str, ...], tuple[str, ...], list[Object]]:
    """Checks a place's `stay`, `used_by`, `clip` and `next`. Its users may be added later than it is."""
    stay = to_plain_data(stay)
    stay = {"min": stay[0], "max": stay[1]} if isinstance(stay, list) and len(stay) == 2 else stay
    arguments: Table = named_arguments("place", name, stay=stay, used_by=used_by, clip=clip)
    span = read_span(arguments, "stay", Range(0, limits.SECONDS)) if "stay" in arguments else None
    following = [require.role(obj, "a target or a place", *GOAL_ROLES) for obj in as_list(targets)]
    return span, tuple(arguments.texts("used_by")), tuple(arguments.texts("clip")), following


def _queue_along(curve: Object, place: Place, scale: float) -> Object:
    """Makes a curve of the artist's a queue, with its counters."""
    obj = require.editable_object(curve, "a queue")
    if role_of(obj) != "NONE" or not is_line(obj):
        raise HanibalError(f'"{obj.name}" cannot be a queue. Give a curve that has no role.')
    settings_of(obj).role, settings_of(obj).place.kind = "PLACE", "QUEUE"
    headings = np.zeros(len(place.points) + 1) if place.headings is None else place.headings
    current_context().view_layer.update()
    if len(place.points):
        add_slots(obj, obj.matrix_world, place.points, headings, None, scale)
    elif place.headings is not None:
        settings_of(obj).place.turn = headings[0] - obj.matrix_world.to_euler().z
    return obj
