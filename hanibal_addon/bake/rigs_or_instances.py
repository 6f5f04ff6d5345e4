"""Decides which agents are baked as rigs, and which as instances, by how large the camera shows them."""

from collections.abc import Collection, Generator
from typing import cast

import bpy
import numpy as np
from bpy.types import Camera, Object

from ...sim_core.agents.heights import STAND_IN_HEIGHT
from ...sim_core.animation.playback.rides import with_companions
from ...sim_core.base.arrays import Bools, Floats
from ...sim_core.recording.recording import Recording
from ...sim_core.scene.model import Scene
from ..blender.units import metres_per_unit
from ..evaluation.scratch_scene import open_scratch_scene
from ..properties.access import settings_of
from ..properties.output import MOST_AUTOMATIC_RIGS, distance_limit

_SAMPLE_STEP = 4
_OVER_THE_SHOULDER = 2.0  # metres behind the camera that still count as near it
# A share of the picture's height. In full HD that is 22 pixels, where a sliding foot does not show.
_SMALLEST_RIG = 0.02
_HALF_WIDTH = 1 / 8  # of an agent's height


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
    """Returns for each agent whether it is a rig. Those in `referenced` are rigs in any kind of output.

    A rider and its mount are always of one kind, since only then do their poses agree.
    """
    output, is_rig = settings_of(scene).output, np.full(len(recording.emitter), kind == "RIGS")
    is_rig[list(referenced)] = True
    if kind != "MIXED":
        return with_companions(recording, is_rig)
    is_rig |= np.isin(recording.random_keys, np.array([int(row.name) for row in output.picked], np.uint64))
    if output.most_rigs:
        sizes, distances = yield from _closest_views(scene, recording, _heights(shot, recording))
        limit = distance_limit(scene)
        candidates = np.flatnonzero(sizes >= _SMALLEST_RIG if limit is None else distances <= limit)
        # An orthographic camera shows equal agents equally large. The nearest of them come first.
        order = np.lexsort((distances[candidates], -sizes[candidates].round(5)))
        is_rig[candidates[order[: output.most_rigs]]] = True
    return with_companions(recording, is_rig)


def _heights(shot: Scene, recording: Recording) -> Floats:
    """Returns each agent's height in metres."""
    by_character = [shot.characters[name].height or STAND_IN_HEIGHT for name in recording.character_names]
    return np.array([*by_character, STAND_IN_HEIGHT])[recording.character] * recording.size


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
                view = _CameraView(scratch.evaluated(camera), scene)
                is_alive = chunk.channels["alive"][frame - first]
                feet = view.to_camera_space(chunk.channels["offset"][frame - first] + chunk.origin)
                frame_sizes = view.screen_heights(feet, heights[agents]) * is_alive
                sizes[agents] = np.maximum(sizes[agents], frame_sizes)
                is_near = is_alive & (feet[2] < _OVER_THE_SHOULDER)
                frame_distances = np.where(is_near, np.sqrt((feet**2).sum(axis=0)), np.inf)
                distances[agents] = np.minimum(distances[agents], frame_distances)
            first += chunk.frames
            yield number / len(recording.storage.chunks)
    return sizes, distances


class _CameraView:
    """What an evaluated camera sees on one frame. Any other object counts as a camera that sees all round."""

    def __init__(self, camera: Object, scene: bpy.types.Scene) -> None:
        matrix, metres = camera.matrix_world, metres_per_unit(scene)
        self._origin = np.array(matrix.translation) * metres
        self._axes = np.array(matrix.to_quaternion().to_matrix())
        lens = cast(Camera, camera.data)
        self._kind = lens.type if camera.type == "CAMERA" else "PANO"
        if self._kind in ("PERSP", "ORTHO"):
            corners = np.array(lens.view_frame(scene=scene))
            # The frame's corners: at a depth of one metre, or in metres for an orthographic camera.
            corners = corners[:, :2] * (metres if self._kind == "ORTHO" else -1 / corners[0, 2])
            self._low, self._high = corners.min(axis=0)[:, None], corners.max(axis=0)[:, None]
            self._nearest, self._farthest = lens.clip_start * metres, lens.clip_end * metres

    def to_camera_space(self, points: Floats) -> Floats:
        """Converts n x 3 world points to 3 x n points in the camera's space, where it looks down -Z."""
        return self._axes.T @ (points - self._origin).T

    def screen_heights(self, feet: Floats, heights: Floats) -> Floats:
        """Returns how much of the picture's height each agent fills, or less if most of it is outside.

        `feet` are in the camera's space. Nothing is taken to hide an agent.
        """
        if self._kind not in ("PERSP", "ORTHO"):
            return heights / np.maximum(np.sqrt((feet**2).sum(axis=0)), heights) / np.pi
        ends, radii = np.stack([feet, feet + self._axes[2, :, None] * heights]), _HALF_WIDTH * heights
        depths = -ends[:, 2]
        is_in_range = (depths.max(axis=0) > self._nearest) & (depths.min(axis=0) < self._farthest)
        scales = np.ones_like(depths) if self._kind == "ORTHO" else 1 / np.maximum(depths, radii)
        low = ((ends[:, :2] - radii) * scales[:, None]).min(axis=0)
        high = ((ends[:, :2] + radii) * scales[:, None]).max(axis=0)
        shown = (np.minimum(high, self._high) - np.maximum(low, self._low)).clip(0).prod(axis=0)
        share = shown / np.maximum((high - low).prod(axis=0), 1e-12)
        whole = heights * scales.min(axis=0) / (self._high - self._low)[1]
        return whole * np.minimum(2 * share, 1) * is_in_range
