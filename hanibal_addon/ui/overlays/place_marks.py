"""Builds the lines that show places in the viewport: seats, queues and counters, circles and spots."""

from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ....sim_core.base.arrays import Array, Floats
from ....sim_core.base.errors import HanibalError
from ....sim_core.base.vectors import as_complex, forward_of
from ....sim_core.navigation.queue_lanes import STEP, line_directions, line_points
from ....sim_core.places.chat_circles import LARGEST_CIRCLE, RING_RADII
from ....sim_core.places.queue_lines import counter_headings
from ....sim_core.scene.actions.imposed_clips import SEAT_FRONT
from ....sim_core.scene.places import Place
from ...blender.stubs import Context
from ...blender.units import metres_per_unit, transform_points
from ...evaluation.checksums import Checksum
from ...evaluation.scratch_scene import ViewportScene
from ...exchange.common.place_objects import PlaceObjects, PlaceParts, add_place_to_checksum
from ...exchange.geometry.shapes import ShapeReader, safe_inverse
from ...exchange.read.places import read_place_alone
from .marks import agent_outlines

_BODY = 0.2  # metres: the radius of a visitor's ring
_LIFT = np.array([0, 0, 0.015])  # so that a floor or a seat does not hide the lines on it
# Outlines, with +X ahead.
_SEAT = np.array([-0.15 - 0.17j, 0.1 - 0.17j, SEAT_FRONT + 0.1, 0.1 + 0.17j, -0.15 + 0.17j, -0.15 - 0.17j])
_COUNTER = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j, -1 - 1j]) * 0.3
_CIRCLE = np.exp(1j * np.linspace(0, 2 * np.pi, 33))


class PlaceMarks(NamedTuple):
    lines: Floats  # n x 2 x 3, in the space of the place's object
    note: str
    is_fault: bool
    finds_seats: bool
    furniture: frozenset[str]  # the objects' full names
    checksum: str


shown_places: dict[str, PlaceMarks] = {}  # by the object's name


def update_place_marks(context: Context) -> bool:
    """Updates the marks of all places that show. Returns whether any changed."""
    before, metres = dict(shown_places), metres_per_unit(context.scene)
    shown_places.clear()
    changed: dict[Object, tuple[PlaceParts, str]] = {}
    for obj, parts in PlaceObjects(context.scene).parts.items():
        if obj.visible_get():
            checksum = Checksum()
            add_place_to_checksum(checksum, obj, parts)
            checksum.add(metres, [part.visible_get() for part in parts.objects])
            if (old := before.get(obj.name)) and old.checksum == str(checksum):
                shown_places[obj.name] = old
            else:
                changed[obj] = parts, str(checksum)
    if changed:
        instancers = [obj for parts, _ in changed.values() for obj in parts.instancers]
        reader = ShapeReader(ViewportScene(context), metres, instancers)
        shown_places.update({obj.name: _marks_of(obj, *found, reader) for obj, found in changed.items()})
    return bool(changed) or before.keys() != shown_places.keys()


def _marks_of(obj: Object, parts: PlaceParts, checksum: str, reader: ShapeReader) -> PlaceMarks:
    about = parts.finds_seats, frozenset(part.name_full for part in parts.furniture), checksum
    try:
        lines, note = _place_lines(read_place_alone(obj, parts, reader))
    except HanibalError as error:
        return PlaceMarks(np.zeros((0, 2, 3)), str(error), True, *about)
    return PlaceMarks(transform_points(lines + _LIFT, safe_inverse(reader.matrix(obj))), note, False, *about)


def _place_lines(place: Place) -> tuple[Floats, str]:
    """Returns the line segments that picture a place, and a note of how many it holds."""
    points, headings = place.points, place.headings
    if isinstance(place.face, tuple):
        headings = np.angle(complex(*place.face[:2]) - as_complex(points))
    if place.kind == "seat":
        tops = points + np.outer(place.slot_heights, [0, 0, 1])
        lines = [_outlines(_SEAT, tops, headings), np.stack([points, tops], axis=1)]
        return np.concatenate(lines), _counted(len(points), "seat")
    if place.kind == "chat":
        size = min(place.capacity or LARGEST_CIRCLE, LARGEST_CIRCLE)
        bearings = np.tile(2 * np.pi * np.arange(size) / size, len(points))
        members = np.repeat(points, size, axis=0) + RING_RADII[size] * forward_of(bearings)
        lines = [
            _outlines(RING_RADII[size] * _CIRCLE, points, None),
            agent_outlines(members, bearings + np.pi, _BODY),
        ]
        return np.concatenate(lines), f"{_counted(len(points), 'circle')} of up to {size}"
    if place.curve is not None:
        return _queue_lines(place, line_points(place.curve, None), headings)
    return agent_outlines(points, headings, _BODY), _counted(len(points), "spot")


def _queue_lines(place: Place, line: Floats, headings: Floats | None) -> tuple[Floats, str]:
    """Returns a queue's line, those who stand in it, and a square wherever somebody is served."""
    rows = np.arange(0, len(line) - 0.5, place.spacing / STEP).round().astype(int)
    counters = place.points if len(place.points) else line[:1]
    headings = counter_headings(place, line) if headings is None or not len(headings) else headings
    waiting = rows if len(place.points) else rows[1:]
    lines = [
        np.stack([line[:-1], line[1:]], axis=1),
        agent_outlines(line[waiting], np.angle(-line_directions(line)[waiting]), _BODY),
        agent_outlines(counters, headings, _BODY),
        _outlines(_COUNTER, counters, headings),
        np.stack(np.broadcast_arrays(line[:1], counters), axis=1),
    ]
    return np.concatenate(lines), f"{len(waiting):,} in line, {_counted(len(counters), 'counter')}"


def _outlines(outline: Array, points: Floats, headings: Floats | None) -> Floats:
    """Returns the segments of an outline on the plan, at each of the points and turned to its heading."""
    turns = np.ones(len(points)) if headings is None else np.exp(1j * headings)
    flat = turns[:, None, None] * np.column_stack([outline[:-1], outline[1:]])
    return (np.stack([flat.real, flat.imag, 0 * flat.real], axis=3) + points[:, None, None]).reshape(-1, 2, 3)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
