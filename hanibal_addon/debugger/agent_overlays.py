"""The selected agent's sight, what it senses and how it steers, each with a colour."""

import colorsys
import functools
from contextlib import suppress
from typing import Any

from ...sim_core.base.errors import HanibalError
from ...sim_core.debug.agent_overlays import SENSED, SIGHT, Sketch, sketches_of
from ...sim_core.recording.recording import Recording
from ..blender.time_stretching import current_frame
from ..properties.stored_recording import index_in_recording, required_recording

Colour = tuple[float, float, float, float]

_COLOURS = {SIGHT: (1.0, 0.85, 0.2, 0.9), SENSED: (1.0, 0.2, 0.15, 1.0), "steer": (1.0, 1.0, 1.0, 1.0)}


def selected_sketches(context: Any) -> list[tuple[Sketch, Colour]]:
    scene = context.scene
    index = index_in_recording(scene, context.view_layer.objects.active)
    with suppress(HanibalError):
        return [] if index is None else _coloured(required_recording(scene), index, current_frame(scene))
    return []


@functools.lru_cache(maxsize=1)
def _coloured(recording: Recording, agent: int, frame: int) -> list[tuple[Sketch, Colour]]:
    sketches = sketches_of(recording, agent, frame)
    patterns = [sketch.name for sketch in sketches if sketch.name not in _COLOURS]
    # From green to pink: yellow and red are the senses'.
    hues = {name: 0.3 + 0.6 * place / max(len(patterns) - 1, 1) for place, name in enumerate(patterns)}
    return [
        (sketch, _COLOURS.get(sketch.name) or (*colorsys.hsv_to_rgb(hues[sketch.name], 0.8, 1), 1.0))
        for sketch in sketches
    ]
