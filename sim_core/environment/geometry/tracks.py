"""Where an animated object is at a time."""

import numpy as np

from ...base.arrays import Floats, row_at
from ...base.vectors import turned
from ...scene.model import Scene, Track


def turn_at(scene: Scene, track: Track | None, time: float) -> float:
    """Radians turned since the first sample. Outside its samples a track holds still."""
    if track is None:
        return 0.0
    return float(np.interp(scene.frame_at(time), track.frames, track.heading) - track.heading[0])


def shift_at(scene: Scene, track: Track | None, time: float) -> Floats:
    """What `carried` adds to a point after turning it about the origin."""
    return carried(scene, track, time, np.zeros((1, 3)))[0]


def carried(scene: Scene, track: Track | None, time: float, points: Floats) -> Floats:
    """Points (n x 2 or n x 3) of a shape, where its track has taken them. Axes need n x 3."""
    if track is None:
        return points
    places = track.position[:, : points.shape[1]]
    origin = row_at(scene.frame_at(time), track.frames, places)
    ways = points - places[0]
    if track.axes is not None:
        ways = ways @ row_at(scene.frame_at(time), track.frames, track.axes.reshape(-1, 9)).reshape(3, 3).T
    return turned(ways, turn_at(scene, track, time)) + origin
