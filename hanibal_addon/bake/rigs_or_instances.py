"""Decides which agents are baked as rigs, and which as instances."""

from collections.abc import Collection, Generator

import bpy
import numpy as np

from ...sim_core.agents.heights import STAND_IN_HEIGHT
from ...sim_core.base.arrays import Bools, Floats
from ...sim_core.recording.recording import Recording
from ...sim_core.scene.model import Scene
from ..blender.units import metres_per_unit
from ..evaluation.scratch_scene import open_scratch_scene
from ..properties.access import settings_of
from ..properties.output import MOST_AUTOMATIC_RIGS, distance_limit
from .screen_size import CameraView

_SAMPLE_STEP = 4
_OVER_THE_SHOULDER = 2.0  # metres behind the camera that still count as near it
# A share of the picture's height. In full HD that is 22 pixels, where a sliding foot does not show.
_SMALLEST_RIG = 0.02


def output_kind(scene: bpy.types.Scene, agents: int, requested_kind: str | None = None) -> str:
    """Returns "RIGS", "INSTANCES" or "MIXED": the requested kind or the scene's, with AUTO resolved."""
    kind = requested_kind or settings_of(scene).output.kind
    return kind if kind != "AUTO" else "RIGS" if agents <= MOST_AUTOMATIC_RIGS else "MIXED"


def picked_key(recording: Recording, agent: int) -> str:
    """Returns the text under which Keep as Rig remembers an agent from one bake to the next."""
    return str(recording.random_keys[agent])


def choose_rigs(
    scene: bpy.types.Scene, shot: Scene, recording: Recording, kind: str, referenced: Collection[int]
) -> Generator[float, None, Bools]:
    """Returns for each agent whether it is a rig. Those in `referenced` are rigs in any kind of output."""
    output, is_rig = settings_of(scene).output, np.full(len(recording.emitter), kind == "RIGS")
    is_rig[list(referenced)] = True
    if kind != "MIXED":
        return is_rig
    is_rig |= np.isin(recording.random_keys, np.array([int(row.name) for row in output.picked], np.uint64))
    if output.most_rigs:
        sizes, distances = yield from _closest_views(scene, recording, _heights(shot, recording))
        limit = distance_limit(scene)
        candidates = np.flatnonzero(sizes >= _SMALLEST_RIG if limit is None else distances <= limit)
        # An orthographic camera shows equal agents equally large. The nearest of them come first.
        order = np.lexsort((distances[candidates], -sizes[candidates].round(5)))
        is_rig[candidates[order[: output.most_rigs]]] = True
    return is_rig


def _heights(shot: Scene, recording: Recording) -> Floats:
    """Returns each agent's height in metres."""
    character_heights = [
        shot.characters[name].height or STAND_IN_HEIGHT for name in recording.character_names
    ]
    return np.array([*character_heights, STAND_IN_HEIGHT])[recording.character] * recording.size


def _closest_views(
    scene: bpy.types.Scene, recording: Recording, heights: Floats
) -> Generator[float, None, tuple[Floats, Floats]]:
    """Returns each agent's largest size in the picture, and its least distance in front of the camera."""
    cuts = sorted((marker for marker in scene.timeline_markers if marker.camera), key=lambda cut: cut.frame)
    cameras = list(filter(None, [cut.camera for cut in cuts] or [scene.camera]))
    cut_frames = [cut.frame for cut in cuts]
    sizes, distances, first = np.zeros(len(heights)), np.full(len(heights), np.inf), recording.first_frame
    if not cameras:
        return sizes, distances
    with open_scratch_scene(scene, dict.fromkeys(cameras)) as scratch:
        for number, chunk in enumerate(recording.storage.chunks):
            frames, agents = range(first, first + chunk.frames), chunk.agents
            for frame in sorted({*frames[::_SAMPLE_STEP], frames[-1], *set(cut_frames) & {*frames}}):
                scratch.go_to(frame)
                camera = cameras[max(int(np.searchsorted(cut_frames, frame, "right")) - 1, 0)]
                view = CameraView(scratch.evaluated(camera), scene, metres_per_unit(scene))
                is_alive = chunk.channels["alive"][frame - first]
                feet = view.to_camera_space(chunk.channels["offset"][frame - first] + chunk.origin)
                sizes[agents] = np.maximum(
                    sizes[agents], view.screen_heights(feet, heights[agents]) * is_alive
                )
                is_near = is_alive & (feet[2] < _OVER_THE_SHOULDER)
                frame_distances = np.where(is_near, np.sqrt((feet**2).sum(axis=0)), np.inf)
                distances[agents] = np.minimum(distances[agents], frame_distances)
            first += chunk.frames
            yield number / len(recording.storage.chunks)
    return sizes, distances
