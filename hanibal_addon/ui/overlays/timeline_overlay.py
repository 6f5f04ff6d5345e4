"""Draws the frames and the name of each outcome, alarm, blast and note over the Timeline."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from bpy.types import Object, Scene, TimelineMarker

from ....sim_core.animation.playback.imposed import USUAL_ONCE
from ....sim_core.base.errors import HanibalError
from ....sim_core.brains.notes import LONGEST_STOP, REACTION
from ....sim_core.scene_file.common.table import normalize_name
from ...blender import refresh
from ...blender.stubs import current_context, not_none
from ...blender.time_stretching import shot_frames
from ...blender.units import frames_per_second
from ...characters.imposed_clips import imposed_seconds
from ...properties.access import objects_with_role, settings_of
from ...properties.cues import NOTE_KINDS, cue_names
from ...properties.director import frame_range_of, outcomes_in, result_of
from ..common.canvas import Colour, draw_text, fill_box, ui_scale, view_of, width_of_text, zoom_of

_UNJUDGED, _MET, _MISSED = (1.0, 0.8, 0.3, 0.9), (0.35, 0.9, 0.4, 0.9), (1.0, 0.4, 0.35, 0.9)
_NOTE, ALARM_COLOUR = (0.45, 0.7, 1.0, 0.9), (1.0, 0.25, 0.2, 0.9)
BLAST_COLOUR = (1.0, 0.55, 0.0, 0.9)
_TOP, _ROW, _TEXT, _MARK = 24, 13, 11, 3  # pixels

clip_seconds: dict[tuple[str, str], tuple[float, float]] = {}  # by scene and clip, until the next edit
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


def _spans(scene: Scene) -> Iterator[tuple[str, float, float, Colour]]:
    """Yields the name, the first and the last frame, and the colour of each bar."""
    fps, end = frames_per_second(scene), shot_frames(scene)[-1]
    for obj in outcomes_in(scene):
        first, last = frame_range_of(settings_of(obj).outcome, scene)
        yield obj.name, first, last, colour_of(obj)
    for obj in objects_with_role(scene, "BLAST"):
        frame = settings_of(obj).control.frame
        yield obj.name, frame, frame, BLAST_COLOUR
    for obj in objects_with_role(scene, "ALARM"):
        alarm = settings_of(obj).control
        yield obj.name, alarm.frame, max(min(alarm.frame + alarm.lasts * fps, end), alarm.frame), ALARM_COLOUR
    for marker, name in cue_names(scene).items():
        if (cue := settings_of(marker)).kind in NOTE_KINDS and not cue.is_muted:
            yield name, marker.frame, last_frame_of_note(scene, marker), _NOTE


def last_frame_of_note(scene: Scene, marker: TimelineMarker) -> float:
    """Returns about when the last agent is done with a note. One with no known end runs to the shot's."""
    cue, fps = settings_of(marker), frames_per_second(scene)
    if cue.kind != "PLAY" and not cue.use_length:
        return max(shot_frames(scene)[-1], marker.frame)
    whole, way_out = _seconds_of_clip(scene, cue.clip) if cue.kind == "PLAY" else (0, 0)
    seconds = cue.length / fps + way_out if cue.use_length else LONGEST_STOP + whole
    return marker.frame + (REACTION + cue.spread + seconds) * fps


def _seconds_of_clip(scene: Scene, clip: str) -> tuple[float, float]:
    """Returns the most `imposed_seconds` of any character."""
    if (key := (scene.name, clip)) not in clip_seconds:
        found, fps = [], frames_per_second(scene)
        for character in objects_with_role(scene, "CHARACTER"):
            with suppress(HanibalError):  # The bake reports a faulty clip.
                found.append(imposed_seconds(character, normalize_name(clip), fps))
        wholes, ways_out = zip(*found or [(USUAL_ONCE, 0.0)], strict=True)
        clip_seconds[key] = max(wholes), max(ways_out)
    return clip_seconds[key]


def draw_overlay() -> None:
    context = current_context()
    region, scene = context.region, context.scene
    _refresh_if_markers_changed(scene)
    if not_none(context.area).ui_type != "TIMELINE":
        return
    low, high = view_of(region)
    pixel_width, pixel_height = ((high - low) / np.array([region.width, region.height]) * ui_scale()).tolist()
    rows = max(int((region.height / ui_scale() - _TOP) // _ROW), 1)
    spans = [
        (name, first / ui_scale(), last / ui_scale(), colour) for name, first, last, colour in _spans(scene)
    ]
    # A low Timeline has no room for all the names.
    taken = [(number % rows, first, last) for number, (_, first, last, _) in enumerate(spans)]
    for number, (name, first, last, colour) in enumerate(spans):
        row = number % rows
        top = high[1] - (_TOP + row * _ROW) * pixel_height
        left, bottom = first - _MARK * pixel_width, top - (_ROW - 4) * pixel_height
        fill_box(left, top, last + _MARK * pixel_width, bottom, colour)
        # Its name goes to the side that has more room.
        is_before = first - low[0] > high[0] - last
        width = width_of_text(name, _TEXT) * pixel_width
        start = left - 4 * pixel_width - width if is_before else last + (_MARK + 4) * pixel_width
        if not any(row == other and start < end and begin < start + width for other, begin, end in taken):
            taken.append((row, start, start + width))
            draw_text(name, (start, bottom), colour, _TEXT * ui_scale() / zoom_of(region))
