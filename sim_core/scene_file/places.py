"""Reads and writes places."""

import numpy as np

from ..base import limits
from ..base.arrays import Floats, group_equal_rows
from ..base.errors import format_position
from ..base.values import Range
from ..base.vectors import xy_lengths
from ..scene.places import SEAT_HEIGHTS, Place
from ..scene.settings import settings_in
from .common.properties import read_span, written_value
from .common.settings import degrees, read_settings, written_settings
from .common.shapes import read_curve
from .common.table import Table
from .common.text import Document, one_or_list, without_empty
from .emitters import SceneContext
from .entities import ENTITY_KEYS, entity_keys_document, read_entity_keys, read_entity_or_point, read_heading

_SAME_POINT = 0.01  # metres


def read_place(name: str, table: Table, context: SceneContext) -> Place:
    table.refuse("a place cannot move", "track")
    table.allow_only(
        *("name", "points", "curve", "heading", "headings", "face", "seat_heights"),
        *("stay", "used_by", "served_by", "clip", "next", *settings_in(Place), *ENTITY_KEYS),
    )
    settings = read_settings(table, Place)
    if is_queue := settings["kind"] == "queue":
        curve = _read_line(table)
    else:
        table.refuse('only a place with kind = "queue" has a line', "curve", "spacing")
    if settings["kind"] != "seat":
        table.refuse("only a seat has a height", "seat_height", "seat_heights")
    if settings["kind"] == "chat" and settings["capacity"] == 1:
        table.fail('nobody can chat alone. Raise "capacity" to 2 or more.')
    points = _read_points(table, is_queue)
    if settings["kind"] != "stop":
        table.refuse("only a stop is served by vehicles", "served_by")
    elif len(points) > 1:
        table.fail(f'a stop is one point, and "points" has {len(points):,}. Make a stop of each.')
    following = table.references("next", context.targets, "target or place")
    if name in following:
        table.fail('"next" names the place itself. Name another.')
    face = read_entity_or_point(table, "face", context.entities)
    if face is not None:
        table.refuse('its visitors turn to "face"', "heading", "headings")
    return Place(
        entity=read_entity_keys(name, table, curve[0] if is_queue else points.mean(axis=0), None),
        points=points,
        curve=curve if is_queue else None,
        headings=_read_headings(table, max(len(points), 1)),
        face=face,
        seat_heights=_read_seat_heights(table, len(points)),
        stay=read_span(table, "stay", Range(0, limits.SECONDS)) if "stay" in table else None,
        used_by=table.texts("used_by", like='"Name"'),
        served_by=table.texts("served_by", like='"Name"'),
        clips=tuple(filter(None, table.texts("clip", like='"Phone"'))),
        next=following,
        **settings,
    )


def _read_line(table: Table) -> Floats:
    curve = read_curve(table)
    length = xy_lengths(np.diff(curve, axis=0)).sum()
    if not length:
        table.fail('"curve" runs straight up. Lay it on the floor.')
    if length > limits.QUEUE_METRES:
        table.fail(f'"curve" is {length:,.0f} m long. Shorten it to {limits.QUEUE_METRES:,} m.')
    return curve


def _read_points(table: Table, is_optional: bool) -> Floats:
    if is_optional and "points" not in table:
        return np.zeros((0, 3))
    points = table.points("points", least=0 if is_optional else 1).reshape(-1, 3)
    if len(points) > 1:
        firsts, group = group_equal_rows(np.round(points / _SAME_POINT).astype(np.int64))
        if len(twins := np.flatnonzero(firsts[group] != np.arange(len(points)))):
            table.fail(f'"points" has {format_position(points[twins[0]])} twice. Remove one.')
    return points


def _read_headings(table: Table, count: int) -> Floats | None:
    if "headings" not in table:
        if isinstance(table.get("heading", None), list):
            table.fail('"heading" is one number. For one at each point, write "headings".')
        heading = read_heading(table)
        return None if heading is None else np.full(count, heading)
    table.refuse('"headings" gives each point its own', "heading")
    return np.radians(_read_one_for_each(table, "headings", count, most=3600))


def _read_seat_heights(table: Table, count: int) -> Floats | None:
    if "seat_heights" not in table:
        return None
    heights, (low, high) = _read_one_for_each(table, "seat_heights", count), SEAT_HEIGHTS
    if len(wrong := heights[(heights < low) | (heights > high)]):
        table.fail(f'"seat_heights" holds {wrong[0]:g}. Keep them between {low:g} and {high:g} m.')
    return heights


def _read_one_for_each(table: Table, key: str, count: int, most: float = limits.NUMBER) -> Floats:
    numbers = table.numbers(key, most=most)
    if len(numbers) != count:
        table.fail(f'"{key}" has {len(numbers):,} numbers. Give one for each point, which makes {count:,}.')
    return numbers


def place_document(place: Place) -> Document:
    headings, stay = place.headings, place.stay
    is_uniform = headings is not None and (headings == headings[0]).all()
    return without_empty(
        name=place.name,
        **{"kind": place.kind} | written_settings(place),
        points=place.points.tolist(),
        curve=None if place.curve is None else place.curve.tolist(),
        heading=degrees(headings[0]) if headings is not None and is_uniform else None,
        headings=None if headings is None or is_uniform else degrees(headings),
        face=list(place.face) if isinstance(place.face, tuple) else place.face,
        seat_heights=None if place.seat_heights is None else place.seat_heights.tolist(),
        stay=stay and (stay.min if stay.min == stay.max else written_value(stay)),
        used_by=one_or_list(place.used_by),
        served_by=one_or_list(place.served_by),
        clip=one_or_list(place.clips),
        next=one_or_list(place.next),
        **entity_keys_document(place.entity),
    )
