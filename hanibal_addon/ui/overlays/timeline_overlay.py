"""Draws each outcome's frames and name over the Timeline, coloured by the last bake."""

import numpy as np
from bpy.types import Object, Scene

from ...blender import refresh
from ...blender.stubs import current_context, not_none
from ...properties.access import settings_of
from ...properties.director import frame_range_of, outcomes_in, result_of
from ..common.canvas import Colour, draw_text, fill_box, ui_scale, view_of, width_of_text, zoom_of

_UNJUDGED, _MET, _MISSED = (1.0, 0.8, 0.3, 0.9), (0.35, 0.9, 0.4, 0.9), (1.0, 0.4, 0.35, 0.9)
_TOP, _ROW, _TEXT, _MARK = 24, 13, 11, 3  # pixels

_markers: dict[str, list[tuple[str, int]]] = {}  # of each scene, as they were last drawn


def colour_of(outcome: Object) -> Colour:
    """Returns an outcome's colour: met, missed, or not judged by the last bake."""
    result = result_of(outcome)
    return _UNJUDGED if not (result and result.wanted) else _MET if result.is_met else _MISSED


def _refresh_if_markers_changed(scene: Scene) -> None:
    """Blender tells no handler when a marker is dragged or deleted, so each redraw compares them."""
    markers = [(marker.name, marker.frame) for marker in scene.timeline_markers]
    if markers != _markers.get(scene.name):
        _markers[scene.name] = markers
        refresh.request()


def draw_overlay() -> None:
    context = current_context()
    region, scene = context.region, context.scene
    _refresh_if_markers_changed(scene)
    if not_none(context.area).ui_type != "TIMELINE":
        return
    low, high = view_of(region)
    pixel_width, pixel_height = ((high - low) / np.array([region.width, region.height]) * ui_scale()).tolist()
    rows = max(int((region.height / ui_scale() - _TOP) // _ROW), 1)
    names: list[tuple[int, float, float]] = []  # A low Timeline has no room for all of them.
    for number, obj in enumerate(outcomes_in(scene)):
        first, last = (frame / ui_scale() for frame in frame_range_of(settings_of(obj).outcome, scene))
        row = number % rows
        top, colour = high[1] - (_TOP + row * _ROW) * pixel_height, colour_of(obj)
        left, bottom = first - _MARK * pixel_width, top - (_ROW - 4) * pixel_height
        fill_box(left, top, last + _MARK * pixel_width, bottom, colour)
        # Its name goes to the side that has more room.
        is_before = first - low[0] > high[0] - last
        width = width_of_text(obj.name, _TEXT) * pixel_width
        start = left - 4 * pixel_width - width if is_before else last + (_MARK + 4) * pixel_width
        if not any(row == other and start < end and begin < start + width for other, begin, end in names):
            names.append((row, start, start + width))
            draw_text(obj.name, (start, bottom), colour, _TEXT * ui_scale() / zoom_of(region))
