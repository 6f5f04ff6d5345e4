"""Colours the overlays of the selected agent: its sight, what it senses and how it steers."""

import colorsys
import functools
from contextlib import suppress

from ...sim_core.base.errors import HanibalError
from ...sim_core.debug.agent_overlays import SENSED, SIGHT, AgentOverlay, agent_overlays_of
from ...sim_core.recording.recording import Recording
from ..blender.stubs import Context
from ..blender.time_stretching import current_frame
from ..properties.stored_recording import index_in_recording, required_recording

Colour = tuple[float, float, float, float]

_COLOURS = {SIGHT: (1.0, 0.85, 0.2, 0.9), SENSED: (1.0, 0.2, 0.15, 1.0), "steer": (1.0, 1.0, 1.0, 1.0)}


def selected_overlays(context: Context) -> list[tuple[AgentOverlay, Colour]]:
    """Returns the active agent's overlays on the current frame, each with its colour, or none."""
    scene = context.scene
    index = index_in_recording(scene, context.view_layer.objects.active)
    with suppress(HanibalError):
        if index is not None:
            return _coloured_overlays(required_recording(scene), index, current_frame(scene))
    return []


@functools.lru_cache(maxsize=1)
def _coloured_overlays(recording: Recording, agent: int, frame: int) -> list[tuple[AgentOverlay, Colour]]:
    overlays = agent_overlays_of(recording, agent, frame)
    patterns = [overlay.name for overlay in overlays if overlay.name not in _COLOURS]
    # From green to pink: yellow and red are the senses'.
    hues = {name: 0.3 + 0.6 * index / max(len(patterns) - 1, 1) for index, name in enumerate(patterns)}
    colours = _COLOURS | {name: (*colorsys.hsv_to_rgb(hue, 0.8, 1), 1.0) for name, hue in hues.items()}
    return [(overlay, colours[overlay.name]) for overlay in overlays]
