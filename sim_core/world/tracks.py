"""Where an animated object is at a time."""

import numpy as np

from ..arrays import Floats, turned
from ..scene.model import Scene, Track


def turn_at(scene: Scene, track: Track | None, time: float) -> float:
    """Radians turned since the first sample. Outside its samples a track holds still."""
    if track is None:
        return 0.0
    return float(
        np.interp(time * scene.fps + scene.first_frame, track.frames, track.heading) - track.heading[0]
    )


def shift_at(scene: Scene, track: Track | None, time: float) -> Floats:
    """What `carried` adds to a point after turning it about the origin."""
    return carried(scene, track, time, np.zeros((1, 3)))[0]


def carried(scene: Scene, track: Track | None, time: float, points: Floats) -> Floats:
    """Points (n x 2 or n x 3) of a shape, where its track has taken them."""
    if track is None:
        return points
    frame = time * scene.fps + scene.first_frame
    axes = track.position.T[: points.shape[1]]
    origin = np.array([np.interp(frame, track.frames, axis) for axis in axes])
    return turned(points - axes[:, 0], turn_at(scene, track, time)) + origin
