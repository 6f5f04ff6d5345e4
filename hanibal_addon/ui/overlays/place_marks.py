"""Builds the lines that show places in the viewport: seats, queues and counters, circles and spots."""

from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ....sim_core.base.arrays import Floats
from ....sim_core.base.errors import HanibalError
from ....sim_core.base.vectors import as_complex
from ....sim_core.scene.imposed_clips import SEAT_FRONT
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
# Outlines, with +X ahead.
_SEAT = np.array([-0.15 - 0.17j, 0.1 - 0.17j, SEAT_FRONT + 0.1, 0.1 + 0.17j, -0.15 + 0.17j, -0.15 - 0.17j])
_COUNTER = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j, -1 - 1j]) * 0.3
_CIRCLE = np.exp(1j * np.linspace(0, 2 * np.pi, 33))


class PlaceMarks(NamedTuple):
    lines: Floats  # n x 2 x 3, in the space of the place's object
    note: str
    is_fault: bool
    finds_seats: bool
    has_furniture: bool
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
    about = parts.finds_seats, bool(parts.furniture), checksum
    try:
        lines, note = _place_lines(read_place_alone(obj, parts, reader))
    except HanibalError as error:
        return PlaceMarks(np.zeros((0, 2, 3)), str(error), True, *about)
    return PlaceMarks(transform_points(lines, safe_inverse(reader.matrix(obj))), note, False, *about)


def _place_lines(place: Place) -> tuple[Floats, str]:
    """Returns the line segments that picture a place, and a note of how many it holds."""
    points, headings = place.points, place.headings
    if isinstance(place.face, tuple):
        headings = np.angle(complex(*place.face[:2]) - as_complex(points))
    if place.kind == "seat":
        tops = points + np.outer(place.slot_heights, [0, 0, 1])
        lines = [_outlines(_SEAT, tops, headings), np.stack([points, tops], axis=1)]
        return np.concatenate(lines), _counted(len(points), "seat")
    return agent_outlines(points, headings, _BODY), _counted(len(points), "spot")


def _outlines(outline: Floats, points: Floats, headings: Floats | None) -> Floats:
    """Returns the segments of an outline on the plan, at each of the points and turned to its heading."""
    turns = np.ones(len(points)) if headings is None else np.exp(1j * headings)
    flat = turns[:, None, None] * np.column_stack([outline[:-1], outline[1:]])
    return (np.stack([flat.real, flat.imag, 0 * flat.real], axis=3) + points[:, None, None]).reshape(-1, 2, 3)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
