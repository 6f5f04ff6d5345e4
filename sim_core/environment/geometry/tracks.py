"""Where an animated object is at a time."""

import numpy as np

from ...base.arrays import Floats, Ints, interpolate_samples
from ...base.matrices import planar_transforms
from ...base.vectors import rotate_z
from ...scene.model import Scene, Track


def track_rotation_at(scene: Scene, track: Track | None, time: float) -> float:
    """Returns the radians that a track has turned since its first sample. Outside its samples it is still."""
    if track is None:
        return 0.0
    return float(np.interp(scene.frame_at(time), track.frames, track.heading) - track.heading[0])


def track_translation_at(scene: Scene, track: Track | None, time: float) -> Floats:
    """Returns what `move_by_track` adds to a point after rotating it about the origin."""
    return move_by_track(scene, track, time, np.zeros((1, 3)))[0]


def move_by_track(scene: Scene, track: Track | None, time: float, points: Floats) -> Floats:
    """Returns where a track has taken a shape's points (n x 2 or n x 3). A track with axes needs n x 3."""
    if track is None:
        return points
    frame, positions = scene.frame_at(time), track.position[:, : points.shape[1]]
    origin, offsets = interpolate_samples(frame, track.frames, positions), points - positions[0]
    if track.axes is not None:
        axes = interpolate_samples(frame, track.frames, track.axes.reshape(-1, 9)).reshape(3, 3)
        offsets = offsets @ axes.T
    return rotate_z(offsets, track_rotation_at(scene, track, time)) + origin


def track_transforms(track: Track, frames: Floats | Ints) -> Floats:
    """Returns the 4 x 4 matrices that take a shape from a track's first sample to each of these frames."""

    def sampled(samples: Floats) -> Floats:
        columns = samples.reshape(len(samples), -1).T
        return np.column_stack([np.interp(frames, track.frames, column) for column in columns])

    matrices = planar_transforms(np.zeros(len(frames)), sampled(track.heading)[:, 0] - track.heading[0])
    if track.axes is not None:
        matrices[:, :3, :3] = matrices[:, :3, :3] @ sampled(track.axes).reshape(-1, 3, 3)
    matrices[:, :3, 3] = sampled(track.position) - matrices[:, :3, :3] @ track.position[0]
    return matrices
