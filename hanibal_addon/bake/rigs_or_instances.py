"""Which agents are rigs, and which instances."""

from collections.abc import Collection, Generator
from typing import Any

import numpy as np

from ...sim_core.agents.heights import STAND_IN
from ...sim_core.base.arrays import Bools, Floats
from ...sim_core.recording.recording import Recording
from ...sim_core.scene.model import Scene
from ..blender.units import metres_per_unit
from ..evaluation.scratch_scene import workbench
from ..properties.access import settings_of
from ..properties.output import MOST_AUTOMATIC_RIGS, distance_limit
from .screen_size import View

_FRAMES_BETWEEN_LOOKS = 4
_OVER_THE_SHOULDER = 2.0  # metres behind the camera that still count as near it
# Of the picture's height. In full HD that is 22 pixels, where a sliding foot does not show.
_SMALLEST_RIG = 0.02


def kind_for(scene: Any, agents: int, asked: str | None = None) -> str:
    kind = asked or settings_of(scene).output.kind
    return kind if kind != "AUTO" else "RIGS" if agents <= MOST_AUTOMATIC_RIGS else "MIXED"


def key_of(recording: Recording, agent: int) -> str:
    return str(recording.random_keys[agent])


def choose_rigs(
    scene: Any, shot: Scene, recording: Recording, kind: str, tied: Collection[int]
) -> Generator[float, None, Bools]:
    """Says of each agent whether it is a rig. `tied` agents are in any output, since something needs them."""
    output, is_rig = settings_of(scene).output, np.full(len(recording.emitter), kind == "RIGS")
    is_rig[list(tied)] = True
    if kind != "MIXED":
        return is_rig
    is_rig |= np.isin(recording.random_keys, np.array([int(each.name) for each in output.picked], np.uint64))
    if output.most_rigs:
        sizes, distances = yield from _closest_views(scene, recording, _heights(shot, recording))
        limit = distance_limit(scene)
        candidates = np.flatnonzero(sizes >= _SMALLEST_RIG if limit is None else distances <= limit)
        # An orthographic camera shows equal agents equally large. The nearest of them come first.
        order = np.lexsort((distances[candidates], -sizes[candidates].round(5)))
        is_rig[candidates[order[: output.most_rigs]]] = True
    return is_rig


def _heights(shot: Scene, recording: Recording) -> Floats:
    """Each agent's, in metres."""
    of_characters = [shot.characters[name].height or STAND_IN for name in recording.character_names]
    return np.array([*of_characters, STAND_IN])[recording.character] * recording.size


def _closest_views(
    scene: Any, recording: Recording, heights: Floats
) -> Generator[float, None, tuple[Floats, Floats]]:
    """Returns each agent's largest size in the picture, and its least distance in front of the camera."""
    cuts = sorted((marker for marker in scene.timeline_markers if marker.camera), key=lambda cut: cut.frame)
    cameras, cut_frames = [cut.camera for cut in cuts] or [scene.camera], [cut.frame for cut in cuts]
    sizes, distances, first = np.zeros(len(heights)), np.full(len(heights), np.inf), recording.first_frame
    if cameras == [None]:
        return sizes, distances
    with workbench(scene, dict.fromkeys(cameras)) as bench:
        for number, chunk in enumerate(recording.storage.chunks):
            frames, agents = range(first, first + chunk.frames), chunk.agents
            for frame in sorted({*frames[::_FRAMES_BETWEEN_LOOKS], frames[-1], *set(cut_frames) & {*frames}}):
                bench.go_to(frame)
                camera = cameras[max(int(np.searchsorted(cut_frames, frame, "right")) - 1, 0)]
                view = View(bench.evaluated(camera), scene, metres_per_unit(scene))
                is_alive = chunk.channels["alive"][frame - first]
                feet = view.from_camera(chunk.channels["offset"][frame - first] + chunk.origin)
                sizes[agents] = np.maximum(sizes[agents], view.sizes(feet, heights[agents]) * is_alive)
                is_near = is_alive & (feet[2] < _OVER_THE_SHOULDER)
                now = np.where(is_near, np.sqrt((feet**2).sum(axis=0)), np.inf)
                distances[agents] = np.minimum(distances[agents], now)
            first += chunk.frames
            yield number / len(recording.storage.chunks)
    return sizes, distances
