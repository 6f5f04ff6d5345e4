"""Makes the trodden map that a scene's settings ask for."""

from collections.abc import Generator

from bpy.types import Scene

from ....sim_core.recording.recording import Recording
from ....sim_core.scene import model
from ....sim_core.treading.mapping import trodden_map_in_steps
from ....sim_core.treading.trodden_map import TroddenMap
from ...blender.progress import Progress, with_label
from ...blender.units import metres_per_unit, without_float_noise
from ...properties.access import settings_of


def map_steps(scene: Scene, shot: model.Scene, recording: Recording) -> Generator[Progress, None, TroddenMap]:
    """Returns the recording's map, with the cells that the scene asks for."""
    cell = without_float_noise(settings_of(scene).output.trodden_cell * metres_per_unit(scene)) or None
    return (yield from with_label("Mapping trodden ground", trodden_map_in_steps(shot, recording, cell)))
